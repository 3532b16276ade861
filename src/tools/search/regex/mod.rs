//! Regular expressions, matched by the C library. `parse` reads the pattern, `alphabet` rewrites it and each line in
//! bytes that the library reads rightly, and `matcher` runs the library where it can do no harm.

mod alphabet;
mod atoms;
mod matcher;
mod parse;
mod set;

pub use parse::{Parsed, parse};

use super::blocks::Block;
use super::needle::Needle;
use crate::error::Result;
use crate::sort;
use crate::text::{BOM, line_end, line_start};
use alphabet::Alphabet;
use matcher::Matcher;
use parse::Token;
use std::ops::Range;

/// In characters, with counts written out. Up to here even the worst pattern is cheap to match in one pass.
const SHORT_PATTERN: usize = 14;

impl Parsed {
    /// The prefilter: a line can match only if it holds one of these.
    pub fn needles(&self) -> Vec<Needle> {
        if self.required.iter().any(String::is_empty) {
            return vec![Needle::new("", false)];
        }
        let texts = self.required.iter();
        texts
            .map(|text| Needle::new(text, self.ignores_case))
            .collect()
    }
}

pub struct Regex {
    needles: Vec<Needle>,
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
            needles: parsed.needles(),
            matcher: Matcher::start(for_short_lines, for_long_lines)?,
            alphabet,
            keeps_carriage_return: parsed.names_carriage_return,
        })
    }

    /// For each line that matches, a position in it near the end of a match.
    pub fn find_in(&mut self, block: &Block) -> Result<Vec<usize>> {
        let lines = self.candidates(block);
        if lines.is_empty() {
            return Ok(Vec::new());
        }
        let mut symbols = Vec::new();
        for line in &lines {
            let characters = block.characters(line.clone());
            symbols.extend(characters.map(|(_, character)| self.alphabet.symbol(character)));
            symbols.push(0);
        }
        let mut positions = Vec::new();
        for (index, end) in self.matcher.matches(&symbols)? {
            let last = block.characters(lines[index].clone()).take(end).last();
            positions.push(last.map_or(lines[index].start, |(position, _)| position));
        }
        Ok(positions)
    }

    /// The lines that pass the prefilter, without their endings.
    fn candidates(&self, block: &Block) -> Vec<Range<usize>> {
        let bytes = block.bytes;
        let mut starts = Vec::new();
        for needle in &self.needles {
            let found = block.find_text(needle);
            starts.extend(found.into_iter().map(|at| line_start(bytes, at)));
        }
        sort::ascending(&mut starts);
        starts.dedup();
        // In a piece of a line, `^` and `$` would match wrongly.
        starts.retain(|start| *start > 0 || !block.is_cut());
        let without_ending = |start: usize| {
            let line = &bytes[start..line_end(bytes, start)];
            let length = match line {
                [text @ .., b'\r', b'\n'] if !self.keeps_carriage_return => text.len(),
                [text @ .., b'\n'] => text.len(),
                _ => line.len(),
            };
            let bom = if line.starts_with(BOM) { BOM.len() } else { 0 };
            start + bom..start + length
        };
        starts.into_iter().map(without_ending).collect()
    }
}
