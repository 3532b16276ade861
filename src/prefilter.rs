//! One quick pass that finds where any of many words may start. The caller then compares at those few places.
//!
//! Words are spread over eight buckets, and are known by their first four bytes.

use crate::os::{NibbleTables, find_by_nibbles};

pub const BUCKETS: usize = 8;
const KNOWN_BYTES: usize = 4;

pub struct Prefilter {
    /// For each byte value: a 0 bit for each position and bucket in which some word has that byte.
    masks: Box<[u64; 256]>,
    /// The same, less exactly, in the form that vector instructions can look up.
    nibbles: [NibbleTables; KNOWN_BYTES],
}

impl Default for Prefilter {
    fn default() -> Prefilter {
        Prefilter {
            masks: Box::new([u64::from(u32::MAX); 256]),
            nibbles: Default::default(),
        }
    }
}

impl Prefilter {
    /// The word goes into bucket `index % BUCKETS`.
    pub fn add(&mut self, index: usize, word: &[u8]) {
        for position in 0..KNOWN_BYTES {
            let bytes = match word.get(position) {
                Some(&byte) => byte..=byte,
                // Anything may follow a short word.
                None => 0..=u8::MAX,
            };
            let bucket = index % BUCKETS;
            for byte in bytes.map(usize::from) {
                self.masks[byte] &= !(1 << (BUCKETS * position + bucket));
                self.nibbles[position].low[byte % 16] |= 1 << bucket;
                self.nibbles[position].high[byte / 16] |= 1 << bucket;
            }
        }
    }

    /// Calls `candidate` with a bucket and an offset, in order of the offsets.
    pub fn scan(&self, text: &[u8], candidate: &mut dyn FnMut(usize, usize)) {
        let tested = find_by_nibbles(text, &self.nibbles, &mut |start| {
            let mask = |position: usize| {
                self.masks[usize::from(text[start + position])] >> (BUCKETS * position)
            };
            let survivors = !(mask(0) | mask(1) | mask(2) | mask(3)) & 0xFF;
            report(survivors, start + KNOWN_BYTES, text.len(), candidate);
        });
        self.shift_or(text, tested, candidate);
    }

    /// `state` has a byte for each of the last eight offsets, and a bit in it stays 0 while that offset may still start
    /// a word of that bucket. So most text is passed over five bytes at a time.
    fn shift_or(&self, text: &[u8], from: usize, candidate: &mut dyn FnMut(usize, usize)) {
        let (groups, rest) = text[from..].as_chunks::<5>();
        let mut padded = [[b'\n'; 5]; 2];
        padded[0][..rest.len()].copy_from_slice(rest);
        let mask = |byte: u8| self.masks[usize::from(byte)];
        let mut state = u64::MAX;
        let mut end = from;
        for groups in [groups, &padded] {
            for &[a, b, c, d, e] in groups {
                state = state << 40
                    | mask(a) << 32
                    | mask(b) << 24
                    | mask(c) << 16
                    | mask(d) << 8
                    | mask(e);
                end += 5;
                let survivors = !state >> 24;
                if survivors != 0 {
                    report(survivors, end, text.len(), candidate);
                }
            }
        }
    }
}

/// Kept out of line, so that the loop above stays in registers.
#[inline(never)]
fn report(mut survivors: u64, end: usize, length: usize, candidate: &mut dyn FnMut(usize, usize)) {
    while survivors != 0 {
        let bit = survivors.ilog2() as usize;
        survivors ^= 1 << bit;
        let start = end - KNOWN_BYTES - bit / BUCKETS;
        if start < length {
            candidate(bit % BUCKETS, start);
        }
    }
}
