//! A text to look for. Its two rarest bytes are sought first, many places at a time, and only there is it compared.

use crate::os::{self, Probe};

/// The usual bytes of code and prose, the commonest first.
const COMMON_BYTES: &[u8] = b" etrsnaiolcdu_pm(),f.h=g\"b;y:v-/w\tkx";
/// A capital and its small letter differ in this bit.
const CASE_BIT: u8 = 0x20;

pub struct Needle {
    text: Vec<u8>,
    /// In ASCII.
    ignores_case: bool,
    /// `None` for the empty text, which is everywhere.
    probes: Option<[Probe; 2]>,
}

impl Needle {
    pub fn new(text: &str, ignores_case: bool) -> Needle {
        let mut text = text.as_bytes().to_vec();
        if ignores_case {
            text.make_ascii_lowercase();
        }
        let rarest = |other: Option<usize>| {
            let offsets = (0..text.len()).filter(|offset| Some(*offset) != other);
            offsets.max_by_key(|&offset| rarity(text[offset]))
        };
        let ignored_bits = if ignores_case { CASE_BIT } else { 0 };
        let probe = |offset: usize| Probe {
            offset,
            byte: text[offset] | ignored_bits,
            ignored_bits,
        };
        let probes =
            rarest(None).map(|first| [probe(first), probe(rarest(Some(first)).unwrap_or(first))]);
        Needle {
            text,
            ignores_case,
            probes,
        }
    }

    pub fn length(&self) -> usize {
        self.text.len()
    }

    /// The first place in `bytes` that is not before `from`.
    pub fn find(&self, bytes: &[u8], mut from: usize) -> Option<usize> {
        let Some(probes) = &self.probes else {
            return (from < bytes.len()).then_some(from);
        };
        loop {
            let at = from + os::find_pair(bytes.get(from..)?, probes)?;
            let found = bytes.get(at..at + self.text.len())?;
            if found == self.text || (self.ignores_case && found.eq_ignore_ascii_case(&self.text)) {
                return Some(at);
            }
            from = at + 1;
        }
    }
}

fn rarity(byte: u8) -> usize {
    match byte {
        // All the letters of a script start with the same few bytes.
        0xC0.. => 0,
        _ => os::find_byte(COMMON_BYTES, byte).unwrap_or(COMMON_BYTES.len()),
    }
}
