//! Counting tokens without the model's tokenizer. The estimate errs on the high side, because some servers cut an
//! overlong prompt without a word.

use crate::text::{head, tail};

/// Bytes divided by three is far too low for numbers, hashes and scripts other than Latin. So each byte is priced,
/// in eighths of a token, by how likely it is to start a token after the byte before it.
pub fn estimate(text: &str) -> usize {
    let mut previous = NEWLINE;
    let mut eighths = 0;
    for byte in text.bytes() {
        let class = CLASSES[usize::from(byte)];
        eighths += usize::from(PRICES[previous][class]);
        previous = class;
    }
    eighths.div_ceil(8)
}

const NEWLINE: usize = 6;

/// A row for the class of the byte before, a column for the class of this byte.
#[rustfmt::skip]
const PRICES: [[u8; 9]; 9] = [
    //vowel, consonant, rare letter, capital, digit, space, newline, symbol, non-ASCII
    [2, 0, 3, 10, 8, 1, 8, 8, 8],
    [0, 2, 7, 10, 8, 1, 8, 8, 8],
    [1, 8, 5, 10, 8, 1, 8, 8, 8],
    [2, 4, 6, 5, 8, 1, 8, 8, 8],
    [8, 8, 8, 8, 8, 2, 8, 8, 8],
    [7, 7, 7, 7, 15, 1, 8, 7, 7],
    [8, 8, 8, 8, 8, 2, 6, 8, 8],
    [8, 8, 8, 8, 8, 1, 8, 6, 8],
    [8, 8, 8, 8, 8, 1, 8, 8, 6],
];

static CLASSES: [usize; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a' | b'e' | b'i' | b'o' | b'u' => 0,
            b'j' | b'k' | b'q' | b'v' | b'w' | b'x' | b'z' => 2,
            b'a'..=b'z' => 1,
            b'A'..=b'Z' => 3,
            b'0'..=b'9' => 4,
            b' ' => 5,
            b'\n' | b'\r' | b'\t' => NEWLINE,
            0x80.. => 8,
            _ => 7,
        };
        byte += 1;
    }
    classes
};

pub const END_OF_MARK: &str = " bytes left out]\n";

/// How many bytes `text` stands for. It may have been cut before, and the mark of that cut counts for what it hides.
fn bytes_behind(text: &str) -> u64 {
    let mut bytes = text.len() as u64;
    for (end, _) in text.match_indices(END_OF_MARK) {
        let before = text[..end].trim_end_matches(|c: char| c.is_ascii_digit());
        let digits = &text[before.len()..end];
        if let (true, Ok(hidden)) = (before.ends_with("\n["), digits.parse()) {
            let mark = "\n[".len() + digits.len() + END_OF_MARK.len();
            bytes = bytes.saturating_sub(mark as u64).saturating_add(hidden);
        }
    }
    bytes
}

/// Space for text, in bytes and in tokens. Whichever runs out first ends it.
#[derive(Clone, Copy)]
pub struct Budget {
    pub bytes: usize,
    pub tokens: usize,
}

impl Budget {
    pub fn of_bytes(bytes: usize) -> Budget {
        Budget {
            bytes,
            tokens: usize::MAX,
        }
    }

    pub fn of_tokens(tokens: usize) -> Budget {
        Budget {
            bytes: usize::MAX,
            tokens,
        }
    }

    pub fn holds(self, text: &str) -> bool {
        // No byte is priced at two tokens, so a short text needs no estimate.
        text.len() <= self.bytes && (text.len() <= self.tokens / 2 || estimate(text) <= self.tokens)
    }

    pub fn spend(&mut self, text: &str) {
        self.bytes = self.bytes.saturating_sub(text.len());
        self.tokens = self.tokens.saturating_sub(estimate(text));
    }

    /// Spends what `text` needs, if that much is left.
    pub fn take(&mut self, text: &str) -> bool {
        if text.len() > self.bytes {
            return false;
        }
        let Some(tokens) = self.tokens.checked_sub(estimate(text)) else {
            return false;
        };
        *self = Budget {
            bytes: self.bytes - text.len(),
            tokens,
        };
        true
    }

    pub fn divided_by(self, parts: usize) -> Budget {
        Budget {
            bytes: self.bytes / parts,
            tokens: self.tokens / parts,
        }
    }

    pub fn scaled(self, share: f32) -> Budget {
        Budget {
            bytes: (self.bytes as f32 * share) as usize,
            tokens: (self.tokens as f32 * share) as usize,
        }
    }

    pub fn at_most(self, bytes: usize) -> Budget {
        Budget {
            bytes: self.bytes.min(bytes),
            ..self
        }
    }

    /// As much of the start of `text` as fits.
    pub fn head(self, text: &str) -> &str {
        self.shrink(text, head)
    }

    /// `text` if it fits; otherwise its start and its end, around a mark that says how much is missing.
    pub fn ends(self, text: &str) -> String {
        if self.holds(text) {
            return text.to_owned();
        }
        let mut budget = self;
        budget.spend("\n[0000000000 bytes left out]\n");
        let start = budget.divided_by(2).head(text);
        let end = budget.divided_by(2).shrink(&text[start.len()..], tail);
        let missing = bytes_behind(&text[start.len()..text.len() - end.len()]);
        format!("{start}\n[{missing}{END_OF_MARK}{end}")
    }

    fn shrink(self, text: &str, cut: fn(&str, usize) -> &str) -> &str {
        let mut kept = cut(text, self.bytes);
        loop {
            let tokens = estimate(kept);
            if tokens <= self.tokens {
                return kept;
            }
            // Tokens are spread unevenly, so one cut in proportion may not be enough.
            let length = kept.len() as u64 * self.tokens as u64 / tokens as u64;
            kept = cut(kept, length as usize);
        }
    }
}
