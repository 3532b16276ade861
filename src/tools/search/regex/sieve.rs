//! What a line must have before the C library is asked about it: some plain text, and the pattern's outline.
//!
//! The outline is the sets that every match goes through, in order. Whatever is optional only lets a match linger at
//! the set before it. So a line may pass and not match, but none that matches is held back.

use super::parse::{Parsed, Token};
use super::set::{Category, Set};
use crate::text::BOM;
use crate::tools::search::needle::Needle;

/// To the outline, each of these is one character. The second is no UTF-8, so only a set that holds U+FFFD takes it.
const ANY_LETTER: u8 = 0xC2;
const UNKNOWN: u8 = 0xFF;

/// Each set of the outline is a place, with a bit of its own in these masks. The method is known as shift-and.
pub struct Sieve {
    /// A match holds one of these.
    pub needles: Vec<Needle>,
    /// For each byte, the places that it leads into, and those that it lets a match stay at.
    steps: Box<[(u64, u64); 256]>,
    /// The first and the last place of each alternative. With no last place, everything passes.
    starts: u64,
    ends: u64,
}

impl Sieve {
    pub fn of(parsed: &Parsed) -> Sieve {
        let mut sieve = Sieve {
            needles: needles(parsed),
            steps: Box::new([(0, 0); 256]),
            starts: 0,
            ends: 0,
        };
        let mut depth = 0;
        let alternatives: Vec<&[Token]> = (parsed.tokens)
            .split(|token| depth_at(token, &mut depth) == 0 && *token == Token::Syntax("|"))
            .collect();
        let room = u64::BITS as usize / alternatives.len();
        for (index, tokens) in alternatives.into_iter().enumerate() {
            let first = 1 << (index * room);
            let last = sieve.add_outline(parsed, tokens, first, room);
            if last == 0 {
                sieve.ends = 0;
                break;
            }
            sieve.allow(&|_| true, 0, last);
            sieve.starts |= first;
            sieve.ends |= last;
        }
        sieve
    }

    /// Uses at most `room` places, from `first` on. Returns the last of them, or 0 if every set is optional.
    fn add_outline(&mut self, parsed: &Parsed, tokens: &[Token], first: u64, room: usize) -> u64 {
        let (mut place, mut depth, mut count) = (0, 0, 0);
        for token in tokens {
            if count == room {
                break;
            }
            let next = first << count;
            match (*token, depth_at(token, &mut depth)) {
                (Token::Set(index), 0) => self.add_set(parsed, index, next, next),
                (Token::Set(index), _) => {
                    self.add_set(parsed, index, 0, place);
                    continue;
                }
                (Token::Syntax("^"), 0) if count == 0 => {
                    self.allow(&|byte| byte == b'\n', next, 0);
                    self.allow(&|byte| BOM.contains(&byte), 0, next);
                }
                (Token::Syntax("$"), 0) => {
                    self.allow(&|byte| byte == b'\r' || byte == b'\n', next, 0);
                    return next;
                }
                _ => continue,
            }
            (place, count) = (next, count + 1);
        }
        place
    }

    /// A set that is optional `enters` no place, and its characters all stay at the `place` before it.
    fn add_set(&mut self, parsed: &Parsed, index: usize, enters: u64, place: u64) {
        let set: &Set = &parsed.sets[index];
        // A secret counts as one U+FFFD, and may be any bytes.
        if set.holds(char::REPLACEMENT_CHARACTER, Category::Other) {
            return self.allow(&|byte| byte != b'\n', enters, place);
        }
        let holds_ascii = |mut byte: u8| {
            if parsed.ignores_case {
                byte.make_ascii_lowercase();
            }
            byte.is_ascii() && byte != b'\n' && set.holds(byte.into(), Category::Other)
        };
        self.allow(&holds_ascii, enters, place & !enters);
        // Such a character has several bytes.
        if set.goes_beyond_ascii() {
            self.allow(&|byte| !byte.is_ascii() && byte != UNKNOWN, enters, place);
        }
    }

    fn allow(&mut self, is_meant: &dyn Fn(u8) -> bool, enters: u64, stays: u64) {
        for (byte, step) in (0..=u8::MAX).zip(&mut *self.steps) {
            if is_meant(byte) {
                *step = (step.0 | enters, step.1 | stays);
            }
        }
    }

    /// For whole lines as they are saved, with their secrets.
    pub fn passes(&self, lines: &[u8]) -> bool {
        let has_text = |needle: &Needle| needle.find(lines, 0).is_some();
        self.needles.iter().any(has_text) && self.has_outline(lines)
    }

    /// For a line as the pattern sees it, so that nothing depends on what a secret holds.
    pub fn has_outline_in(&self, characters: &mut dyn Iterator<Item = (usize, char)>) -> bool {
        let as_byte = |(_, character): (usize, char)| match character {
            '\0'..='\x7f' => character as u8,
            char::REPLACEMENT_CHARACTER => UNKNOWN,
            _ => ANY_LETTER,
        };
        self.has_outline(&characters.map(as_byte).collect::<Vec<u8>>())
    }

    pub fn has_outline(&self, lines: &[u8]) -> bool {
        if self.ends == 0 {
            return true;
        }
        // The places that some match has come to. Any byte stays at a last place, so a look now and then will do.
        let mut reached = self.advance(0, b"\n");
        for bytes in lines.chunks(256) {
            reached = self.advance(reached, bytes);
            if reached & self.ends != 0 {
                return true;
            }
        }
        self.advance(reached, b"\n") & self.ends != 0
    }

    fn advance(&self, mut reached: u64, bytes: &[u8]) -> u64 {
        for &byte in bytes {
            let (enters, stays) = self.steps[usize::from(byte)];
            reached = (reached << 1 | self.starts) & enters | reached & stays;
        }
        reached
    }
}

fn needles(parsed: &Parsed) -> Vec<Needle> {
    if parsed.required.iter().any(String::is_empty) {
        return vec![Needle::new("", false)];
    }
    let texts = parsed.required.iter();
    texts
        .map(|text| Needle::new(text, parsed.ignores_case))
        .collect()
}

/// Keeps count of the open groups.
fn depth_at(token: &Token, depth: &mut usize) -> usize {
    match token {
        Token::Syntax("(") => *depth += 1,
        Token::Syntax(syntax) if syntax.starts_with(')') => *depth -= 1,
        _ => {}
    }
    *depth
}
