//! Bytes that need not lie together. An edited file is the old one's start, the new text and the old one's end, so it
//! can be compared, diffed and written without a second copy in memory.

use crate::os::find_byte;
use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Pieces<'a>([&'a [u8]; 3]);

impl<'a> Pieces<'a> {
    pub fn one(bytes: &'a [u8]) -> Pieces<'a> {
        Pieces([bytes, &[], &[]])
    }

    /// `old`, with `text` where `place` was.
    pub fn spliced(old: &'a [u8], place: Range<usize>, text: &'a [u8]) -> Pieces<'a> {
        Pieces([&old[..place.start], text, &old[place.end..]])
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|piece| piece.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What there is of `range`. It is a copy only if it crosses from one piece into another.
    pub fn get(&self, range: Range<usize>) -> Cow<'a, [u8]> {
        let mut offset = 0;
        let parts = self.0.map(|piece| {
            let within = |position: usize| position.saturating_sub(offset).min(piece.len());
            let part = &piece[within(range.start)..within(range.end)];
            offset += piece.len();
            part
        });
        match parts {
            [only, [], []] | [[], only, []] | [[], [], only] => Cow::Borrowed(only),
            _ => Cow::Owned(parts.concat()),
        }
    }

    /// Enough to tell the encoding, and whether it is binary.
    pub fn start(&self) -> Cow<'a, [u8]> {
        self.get(0..super::SNIFFED_BYTES)
    }

    pub fn looks_binary(&self) -> bool {
        super::looks_binary(&self.start())
    }

    pub fn joined(&self) -> Cow<'a, [u8]> {
        self.get(0..self.len())
    }

    /// How many bytes at the start are the same in both.
    pub fn equal_at_start(&self, other: &Pieces) -> usize {
        let most = self.len().min(other.len());
        longest_run(most, &|run| self.get(run.clone()) == other.get(run))
    }

    /// How many of the last `most` bytes are the same in both, counted from the end.
    pub fn equal_at_end(&self, other: &Pieces, most: usize) -> usize {
        let from_end = |run: &Range<usize>, length: usize| length - run.end..length - run.start;
        longest_run(most, &|run| {
            self.get(from_end(&run, self.len())) == other.get(from_end(&run, other.len()))
        })
    }

    pub fn has_byte(&self, byte: u8) -> bool {
        self.0.iter().any(|piece| find_byte(piece, byte).is_some())
    }

    pub fn reader(&self) -> impl Read + use<'a> {
        let [first, second, third] = self.0;
        first.chain(second).chain(third)
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        // For one huge write, Linux takes huge blocks of fresh memory, which a virtual machine is slow to provide.
        const WRITE_BYTES: usize = 128 << 10;
        for piece in self.0 {
            for part in piece.chunks(WRITE_BYTES) {
                out.write_all(part)?;
            }
        }
        Ok(())
    }
}

impl PartialEq for Pieces<'_> {
    fn eq(&self, other: &Pieces) -> bool {
        self.len() == other.len() && self.equal_at_start(other) == self.len()
    }
}

/// How far from zero, up to `most`, every stretch is equal. Long steps are fast, and short ones then find the byte.
fn longest_run(most: usize, is_equal: &dyn Fn(Range<usize>) -> bool) -> usize {
    let mut length = 0;
    for step in [1 << 16, 1 << 12, 1 << 8, 1 << 4, 1] {
        while length + step <= most && is_equal(length..length + step) {
            length += step;
        }
    }
    length
}
