//! The words of a prompt, and a scanner that finds them all in one pass over a file.

use crate::text::is_among;

/// One bit for each in a `u64`.
pub const MAX_TERMS: usize = 64;

const STOP_WORDS: &str = "the and for with that this from when not are was were has have had but can will should would could \
    into than then them they there their its our you your all any also only just more some such what which where why how \
    does did don doesn use using used add adds added fix fixes fixed make makes please instead now via out about after \
    before feat chore";

pub struct Terms {
    /// Lower-case stems. Each matches any word, or part of an identifier, that starts with it.
    pub stems: Vec<String>,
    /// For each byte, a 0 bit wherever it may stand among the first four bytes of a term in one of eight buckets.
    masks: Box<[u64; 256]>,
}

impl Terms {
    pub fn of(prompt: &str) -> Terms {
        let words = || {
            prompt
                .split(is_separator)
                .map(|word| word.trim_matches(['-', '_']))
        };
        // A whole identifier says more than its parts, so those come first in a long prompt.
        let identifiers = words()
            .filter(|word| word.len() <= 64 && parts(word).nth(1).is_some())
            .take(MAX_TERMS / 2)
            .map(str::to_ascii_lowercase);
        let is_useful =
            |part: &String| (3..=64).contains(&part.len()) && !is_among(part, STOP_WORDS);
        let plain = words()
            .flat_map(parts)
            .map(str::to_ascii_lowercase)
            .filter(is_useful)
            .map(|word| stem(&word).to_owned());
        let mut stems: Vec<String> = Vec::new();
        for stem in identifiers.chain(plain) {
            if stems.len() == MAX_TERMS {
                break;
            } else if !stems.contains(&stem) {
                stems.push(stem);
            }
        }
        let mut masks = Box::new([u64::from(u32::MAX); 256]);
        for (index, stem) in stems.iter().enumerate() {
            for position in 0..4 {
                let fits = |byte: usize| {
                    stem.as_bytes()
                        .get(position)
                        .is_none_or(|wanted| wanted.eq_ignore_ascii_case(&(byte as u8)))
                };
                (0..256)
                    .filter(|byte| fits(*byte))
                    .for_each(|byte| masks[byte] &= !(1 << (8 * position + index % 8)));
            }
        }
        Terms { stems, masks }
    }

    /// Calls `found` with a term's index and its offset, for each occurrence, in order.
    ///
    /// This is the shift-or method: `state` has a byte for each of the last eight offsets, and a bit in it stays 0
    /// while that offset may still start a term of that bucket. Most text is passed over five bytes at a time.
    pub fn scan(&self, text: &[u8], found: &mut dyn FnMut(usize, usize)) {
        let (groups, rest) = text.as_chunks::<5>();
        let mut padded = [[b'\n'; 5]; 2];
        padded[0][..rest.len()].copy_from_slice(rest);
        let (mut state, mut end) = (u64::MAX, 0);
        for groups in [groups, &padded] {
            for &[a, b, c, d, e] in groups {
                let mask = |byte: u8| self.masks[usize::from(byte)];
                state = state << 40
                    | mask(a) << 32
                    | mask(b) << 24
                    | mask(c) << 16
                    | mask(d) << 8
                    | mask(e);
                end += 5;
                if !state >> 24 != 0 {
                    self.verify(text, end, !state >> 24, found);
                }
            }
        }
    }

    #[inline(never)]
    fn verify(
        &self,
        text: &[u8],
        end: usize,
        mut candidates: u64,
        found: &mut dyn FnMut(usize, usize),
    ) {
        while candidates != 0 {
            let bit = candidates.ilog2() as usize;
            candidates ^= 1 << bit;
            let start = end - 4 - bit / 8;
            if start >= text.len() || !starts_part(text, start) {
                continue;
            }
            let mut index = bit % 8;
            while let Some(stem) = self.stems.get(index) {
                // Three letters start too many unrelated words, so such a term must be the whole word, or its plural.
                let goes_on = || {
                    text.get(start + 3)
                        .is_some_and(|next| next.is_ascii_lowercase() && *next != b's')
                };
                let word = text.get(start..start + stem.len());
                if word.is_some_and(|word| word.eq_ignore_ascii_case(stem.as_bytes()))
                    && (stem.len() > 3 || !goes_on())
                {
                    found(index, start);
                }
                index += 8;
            }
        }
    }
}

/// Whether a word, or a part of an identifier such as parseHTTPHeader, starts here.
fn starts_part(text: &[u8], at: usize) -> bool {
    let Some(before) = at.checked_sub(1).map(|before| text[before]) else {
        return true;
    };
    let ends_acronym = || text.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    !before.is_ascii_alphabetic()
        || (text[at].is_ascii_uppercase() && (before.is_ascii_lowercase() || ends_acronym()))
}

/// Chinese and Japanese have no spaces, so their characters part the identifiers that stand between them.
fn is_separator(character: char) -> bool {
    !(character.is_alphanumeric() || "_-".contains(character)) || character >= '\u{2E80}'
}

fn parts(identifier: &str) -> impl Iterator<Item = &str> {
    identifier.split(['_', '-']).flat_map(|word| {
        let starts = (1..word.len()).filter(|&at| {
            word.as_bytes()[at].is_ascii_uppercase() && starts_part(word.as_bytes(), at)
        });
        starts
            .chain([word.len()])
            .scan(0, |from, to| Some(&word[std::mem::replace(from, to)..to]))
    })
}

/// Cuts off an English ending, so that "parsing" finds "parse" and "parser".
fn stem(word: &str) -> &str {
    const ENDINGS: [&str; 13] = [
        "ations", "ation", "ions", "ion", "ing", "ies", "ers", "er", "ed", "es", "ly", "s", "e",
    ];
    let long_enough = |ending: &&str| {
        word.strip_suffix(ending)
            .filter(|stem| stem.len() >= 4 || (*ending == "s" && stem.len() == 3))
    };
    ENDINGS.iter().find_map(long_enough).unwrap_or(word)
}
