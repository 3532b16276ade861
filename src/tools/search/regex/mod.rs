//! Regular expressions, matched by the C library. `parse` reads the pattern, `sieve` spares the library most lines,
//! `alphabet` rewrites the pattern and the rest in bytes that the library reads rightly, and `matcher` runs the library
//! where it can do no harm.

mod alphabet;
mod atoms;
mod matcher;
mod parse;
mod set;
mod sieve;

pub use parse::parse;
pub use sieve::Sieve;

use super::blocks::Block;
use crate::error::Result;
use crate::sort;
use crate::text::{BOM, line_end, line_start};
use alphabet::Alphabet;
use matcher::Matcher;
use parse::Token;
use std::ops::Range;

/// In characters, with counts written out. Up to here even the worst pattern is cheap to match in one pass.
const SHORT_PATTERN: usize = 14;

pub struct Regex {
    alphabet: Alphabet,
    matcher: Matcher,
    /// Otherwise the carriage return of CRLF is no part of a line, so that `$` works in such files.
    keeps_carriage_return: bool,
}

impl Regex {
    pub fn new(pattern: &str) -> Result<Regex> {
        let parsed = parse(pattern)?;
        let alphabet = Alphabet::of(&parsed)?;
        let posix = alphabet.spell(&parsed.tokens);
        // The library tries each start in turn, so with `*` a line costs the square of its length. This form takes one
        // pass, though its memory may double with each character of the pattern.
        let in_one_pass = [b"^.*(", &posix[..], b")"].concat();
        let for_long_lines = if parsed.has_endless_repeat {
            &in_one_pass
        } else {
            &posix
        };
        let is_character = |token: &&Token| matches!(token, Token::Set(_));
        let is_short = parsed.tokens.iter().filter(is_character).count() <= SHORT_PATTERN;
        let for_short_lines = if is_short && !posix.starts_with(b"^") {
            &in_one_pass
        } else {
            &posix
        };
        Ok(Regex {
            matcher: Matcher::start(for_short_lines, for_long_lines)?,
            alphabet,
            keeps_carriage_return: parsed.names_carriage_return,
        })
    }

    /// For each line that matches, a position in it near the end of a match. Each alternative has its sieve.
    pub fn find_in(&mut self, block: &Block, sieves: &[&Sieve]) -> Result<Vec<usize>> {
        let lines = self.candidates(block, sieves);
        if lines.is_empty() {
            return Ok(Vec::new());
        }
        let mut symbols = Vec::new();
        for line in &lines {
            let bytes = &block.bytes[line.clone()];
            if bytes.is_ascii() && !block.has_secret_in(line) {
                symbols.extend(bytes.iter().map(|&byte| self.alphabet.symbol(byte.into())));
            } else {
                let characters = block.characters(line.clone());
                symbols.extend(characters.map(|(_, character)| self.alphabet.symbol(character)));
            }
            symbols.push(0);
        }
        let mut positions = Vec::new();
        for (index, end) in self.matcher.matches(&symbols)? {
            let last = block.characters(lines[index].clone()).take(end).last();
            positions.push(last.map_or(lines[index].start, |(position, _)| position));
        }
        Ok(positions)
    }

    /// The lines that pass some sieve.
    fn candidates(&self, block: &Block, sieves: &[&Sieve]) -> Vec<Range<usize>> {
        let bytes = block.bytes;
        let mut starts = Vec::new();
        for sieve in sieves {
            for at in sieve.needles.iter().flat_map(|text| block.find_text(text)) {
                let start = line_start(bytes, at);
                let line = self.without_ending(bytes, start);
                let passes = match block.has_secret_in(&line) {
                    true => sieve.has_outline_in(&mut block.characters(line)),
                    false => sieve.has_outline(&bytes[line]),
                };
                if passes {
                    starts.push(start);
                }
            }
        }
        sort::ascending(&mut starts);
        starts.dedup();
        // In a piece of a line, `^` and `$` would match wrongly.
        starts.retain(|start| *start > 0 || !block.is_cut());
        let lines = starts.into_iter();
        lines
            .map(|start| self.without_ending(bytes, start))
            .collect()
    }

    fn without_ending(&self, bytes: &[u8], start: usize) -> Range<usize> {
        let line = &bytes[start..line_end(bytes, start)];
        let length = match line {
            [text @ .., b'\r', b'\n'] if !self.keeps_carriage_return => text.len(),
            [text @ .., b'\n'] => text.len(),
            _ => line.len(),
        };
        let bom = if line.starts_with(BOM) { BOM.len() } else { 0 };
        start + bom..start + length
    }
}
