//! Reading a regular expression as models write it, in the syntax of Perl, Python and ripgrep. POSIX would take `\d`
//! for a `d`. So each construct is either translated or refused, and none reaches the C library as it came.

use super::set::Set;
use crate::error::Result;
use crate::fail;

const MAX_DEPTH: usize = 50;
/// With each count written out, as the C library does too.
const MAX_TOKENS: usize = 5000;

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    /// In POSIX's spelling.
    Syntax(&'static str),
    /// An index into the pattern's sets.
    Set(usize),
}

#[derive(Default)]
pub struct Parsed {
    pub tokens: Vec<Token>,
    pub sets: Vec<Set>,
    /// Every match holds one of these texts. It is `[""]` if nothing is known.
    pub required: Vec<String>,
    pub ignores_case: bool,
    pub has_word_edge: bool,
    pub has_endless_repeat: bool,
    pub names_carriage_return: bool,
}

/// What the parser has just read.
pub(super) enum Atom {
    Character(char),
    Set(Set),
    /// A place between characters, in POSIX's spelling.
    Anchor(&'static str),
}

pub(super) struct Parser<'a> {
    pub rest: &'a str,
    pub parsed: Parsed,
}

pub fn parse(pattern: &str) -> Result<Parsed> {
    let mut parser = Parser {
        rest: pattern,
        parsed: Parsed::default(),
    };
    parser.parsed.required = parser.alternatives(0)?;
    if !parser.rest.is_empty() {
        fail!("a ) closes nothing; write \\) for the character");
    }
    Ok(parser.parsed)
}

impl Parser<'_> {
    pub fn take(&mut self, start: &str) -> bool {
        let rest = self.rest.strip_prefix(start);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    pub fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn emit(&mut self, syntax: &'static str) {
        self.parsed.tokens.push(Token::Syntax(syntax));
    }

    /// This and the functions below it return the texts of which a match needs one.
    fn alternatives(&mut self, depth: usize) -> Result<Vec<String>> {
        let start = self.parsed.tokens.len();
        let mut required = self.sequence(depth)?;
        // Only a choice needs its brackets, and the sieve takes whatever is in brackets for optional.
        let needs_brackets = depth > 0 && self.rest.starts_with('|');
        while self.take("|") {
            self.emit("|");
            required.append(&mut self.sequence(depth)?);
        }
        if needs_brackets {
            self.parsed.tokens.insert(start, Token::Syntax("("));
            self.emit(")");
        }
        Ok(required)
    }

    fn sequence(&mut self, depth: usize) -> Result<Vec<String>> {
        let mut best = vec![String::new()];
        // The plain characters that have just come in a row.
        let mut run = String::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            if self.flags()? {
                continue;
            }
            let start = self.parsed.tokens.len();
            let (mut required, mut plain) = (vec![String::new()], None);
            if self.take("(") {
                required = self.group(depth + 1)?;
            } else {
                match self.atom()? {
                    // Some escape every bracket. As the start of a word, this could never match.
                    Atom::Anchor("\\<") if run.ends_with(char::is_alphanumeric) => {
                        fail!("\\< is the start of a word; write < for the character")
                    }
                    Atom::Anchor(anchor) => {
                        self.emit(anchor);
                        continue;
                    }
                    Atom::Set(set) => self.emit_set(set),
                    Atom::Character(character) => plain = self.emit_character(character)?,
                }
            }
            let (least, most) = self.count()?;
            self.repeat(start, least, most)?;
            if least > 0 {
                run.extend(plain);
                keep_better(&mut best, required);
                keep_better(&mut best, vec![run.clone()]);
            }
            if plain.is_none() || (least, most) != (1, Some(1)) {
                run.clear();
            }
        }
        Ok(best)
    }

    /// Reads the likes of `(?i)`, and returns whether there was one. Within one line, `m`, `s` and `u` change nothing.
    fn flags(&mut self) -> Result<bool> {
        let inside = self
            .rest
            .strip_prefix("(?")
            .and_then(|rest| rest.split_once(')'));
        let are_known =
            |flags: &str| !flags.is_empty() && flags.chars().all(|c| "imsu".contains(c));
        let Some((flags, rest)) = inside.filter(|(flags, _)| are_known(flags)) else {
            return Ok(false);
        };
        if flags.contains('i') && !self.parsed.ignores_case {
            if !self.parsed.sets.is_empty() {
                fail!("(?i) must stand at the start");
            }
            self.parsed.ignores_case = true;
        }
        self.rest = rest;
        Ok(true)
    }

    fn group(&mut self, depth: usize) -> Result<Vec<String>> {
        if depth > MAX_DEPTH {
            fail!("its groups are over the limit of {MAX_DEPTH} deep");
        }
        if ["?=", "?!", "?<=", "?<!"]
            .iter()
            .any(|start| self.take(start))
        {
            fail!("look-ahead and look-behind are not supported; match that text too");
        }
        // Nothing is captured, so a name means nothing.
        if self.take("?P<") || self.take("?<") {
            while self.next().is_some_and(|character| character != '>') {}
        } else if !self.take("?:") && self.take("?") {
            fail!("of the forms with (?, only (?: and a leading (?i) are supported");
        }
        // Whoever writes `start()` means a call.
        if self.take(")") {
            fail!("() is an empty group; write \\(\\) for the characters");
        }
        let required = self.alternatives(depth)?;
        if !self.take(")") {
            fail!("a ( is not closed; write \\( for the character");
        }
        Ok(required)
    }

    fn emit_set(&mut self, mut set: Set) {
        if self.parsed.ignores_case {
            set.add_small_letters();
        }
        let sets = &mut self.parsed.sets;
        let index = sets
            .iter()
            .position(|other| *other == set)
            .unwrap_or(sets.len());
        if index == sets.len() {
            sets.push(set);
        }
        self.parsed.tokens.push(Token::Set(index));
    }

    /// Gives the character back if the prefilter can look for its bytes.
    fn emit_character(&mut self, character: char) -> Result<Option<char>> {
        // In `\r?\n` too: the model expects to match across lines.
        if character == '\n' {
            fail!("a match lies within one line, so \\n cannot be in it; $ is the end of a line");
        }
        self.parsed.names_carriage_return |= character == '\r';
        let mut set = Set::default();
        set.add_range(character, character);
        self.emit_set(set);
        let has_other_forms = character == char::REPLACEMENT_CHARACTER
            || (self.parsed.ignores_case && !character.is_ascii());
        Ok((!has_other_forms).then_some(character))
    }

    /// How often the last thing comes, at least and at most.
    fn count(&mut self) -> Result<(usize, Option<usize>)> {
        let count = if self.take("*") {
            (0, None)
        } else if self.take("+") {
            (1, None)
        } else if self.take("?") {
            (0, Some(1))
        } else if let Some(count) = self.count_in_braces() {
            count
        } else {
            return Ok((1, Some(1)));
        };
        // A lazy repeat matches the same lines as a greedy one.
        self.take("?");
        if count.1.is_some_and(|most| most < count.0) {
            fail!("a count in {{ }} runs backwards");
        }
        Ok(count)
    }

    /// Braces around anything else are characters, as they are in code.
    pub fn count_in_braces(&mut self) -> Option<(usize, Option<usize>)> {
        let (inside, rest) = self.rest.strip_prefix('{')?.split_once('}')?;
        let count = match inside.split_once(',') {
            None => (inside.parse().ok()?, inside.parse().ok()),
            Some((least, "")) => (least.parse().ok()?, None),
            Some(("", most)) => (0, Some(most.parse().ok()?)),
            Some((least, most)) => (least.parse().ok()?, Some(most.parse().ok()?)),
        };
        self.rest = rest;
        Some(count)
    }

    /// Repeats the tokens from `start` on: `x{2,4}` becomes `xx(x(x)?)?`. glibc's own copies would lose their anchors.
    fn repeat(&mut self, start: usize, least: usize, most: Option<usize>) -> Result<()> {
        let once = self.parsed.tokens.split_off(start);
        let copies = most.unwrap_or(least.saturating_add(1));
        for copy in 0..copies {
            if copy >= least {
                self.emit("(");
            }
            self.parsed.tokens.extend_from_slice(&once);
            if self.parsed.tokens.len() > MAX_TOKENS {
                fail!("its repeats are too large; use smaller counts, or * and +");
            }
        }
        for _ in least..copies {
            self.emit(if most.is_some() { ")?" } else { ")*" });
        }
        self.parsed.has_endless_repeat |= most.is_none();
        Ok(())
    }
}

/// The longer the shortest of the texts, the fewer lines pass the prefilter.
fn keep_better(best: &mut Vec<String>, other: Vec<String>) {
    let shortest = |texts: &[String]| texts.iter().map(String::len).min();
    if shortest(&other) > shortest(best) {
        *best = other;
    }
}
