//! One pass over source code that steps over comments and strings, and pairs the brackets between them.

use super::languages::{BlockComments, Dialect, Language, Quote};
use crate::os::find;
use crate::text::{count_newlines, line_end};

/// After these, a value comes next, so a slash starts a regular expression and does not divide.
const BEFORE_A_VALUE: &[u8] = b"(,=:[!&|?{};+-*%<>~^";
const WORDS_BEFORE_A_VALUE: [&[u8]; 8] = [
    b"return", b"typeof", b"case", b"yield", b"await", b"in", b"of", b"default",
];
/// On the stack, the `${` of a template.
const PLACEHOLDER: u8 = b'$';

pub enum Stop {
    Broken {
        at: usize,
        problem: String,
    },
    /// The text uses something that the scanner cannot follow.
    Unsure,
}

type Step = Result<(), Stop>;

pub struct Scanner<'a> {
    language: &'a Language,
    text: &'a [u8],
    at: usize,
    /// The open brackets, each with its offset.
    open: Vec<(u8, usize)>,
    /// The last piece that was neither space nor a comment.
    previous: &'a [u8],
    /// For each line so far, how much was open at its start.
    nesting: Vec<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(language: &'a Language, text: &'a [u8]) -> Scanner<'a> {
        Scanner {
            language,
            text,
            at: 0,
            open: Vec::new(),
            previous: b";",
            nesting: vec![0],
        }
    }

    /// Gives the nesting of each line, if the text balances.
    pub fn run(mut self) -> Result<Vec<usize>, Stop> {
        if self.text.starts_with(b"#!/") {
            self.skip_to_line_end();
        }
        while let Some(&byte) = self.text.get(self.at) {
            if byte.is_ascii_whitespace() {
                self.at += 1;
                self.nesting
                    .extend((byte == b'\n').then_some(self.open.len()));
                continue;
            }
            let (start, depth) = (self.at, self.open.len());
            if !self.skip_comment()? {
                self.read_piece(byte)?;
                self.previous = &self.text[start..self.at];
            }
            let lines_inside = count_newlines(&self.text[start..self.at]);
            self.nesting
                .extend(std::iter::repeat_n(depth + 1, lines_inside));
        }
        match self.open.pop() {
            Some((PLACEHOLDER, at)) => Err(never_closed("`${`", at)),
            Some((bracket, at)) => Err(never_closed(
                &format!("the bracket `{}`", char::from(bracket)),
                at,
            )),
            None => Ok(self.nesting),
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// Up to the newline, which is left for `run` to count.
    fn skip_to_line_end(&mut self) {
        let end = line_end(self.text, self.at);
        self.at = if self.text[..end].ends_with(b"\n") {
            end - 1
        } else {
            end
        };
    }

    /// Returns whether there was one.
    fn skip_comment(&mut self) -> Result<bool, Stop> {
        if self
            .rest()
            .starts_with(self.language.line_comment.as_bytes())
        {
            self.skip_to_line_end();
            return Ok(true);
        }
        let kind = self.language.block_comments;
        if kind == BlockComments::None || !self.rest().starts_with(b"/*") {
            return Ok(false);
        }
        let start = self.at;
        let mut depth = 1;
        self.at += 2;
        while depth > 0 {
            match self.rest() {
                [] => return Err(never_closed("a comment", start)),
                [b'*', b'/', ..] => (depth, self.at) = (depth - 1, self.at + 2),
                [b'/', b'*', ..] if kind == BlockComments::Nested => {
                    (depth, self.at) = (depth + 1, self.at + 2)
                }
                _ => self.at += 1,
            }
        }
        Ok(true)
    }

    /// A string, a word, a bracket or another sign.
    fn read_piece(&mut self, byte: u8) -> Step {
        let quotes = self.language.quotes;
        if let Some(quote) = quotes
            .iter()
            .find(|quote| self.rest().starts_with(quote.mark.as_bytes()))
        {
            return self.skip_string(quote);
        }
        if is_word_byte(byte) {
            return self.read_word();
        }
        let start = self.at;
        self.at += 1;
        match (byte, self.language.dialect) {
            (b'(' | b'[' | b'{', _) => self.open.push((byte, start)),
            (b')' | b']' | b'}', _) => return self.close(byte, start),
            (b'\'', Dialect::Characters | Dialect::C | Dialect::Rust) => self.skip_character(),
            (b'#', Dialect::C) => return self.skip_directive(),
            (b'`', Dialect::JavaScript) => return self.skip_template(start),
            (b'/', Dialect::JavaScript) if self.expects_value() => self.skip_regex(),
            // In JSX, the text between tags may hold anything.
            (b'<', Dialect::JavaScript) if self.expects_value() && self.previous != b"<" => {
                return Err(Stop::Unsure);
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, closing: u8, at: usize) -> Step {
        let problem = match (self.open.pop(), closing) {
            (Some((b'(', _)), b')') | (Some((b'[', _)), b']') | (Some((b'{', _)), b'}') => {
                return Ok(());
            }
            (Some((PLACEHOLDER, start)), b'}') => return self.skip_template(start),
            (Some((opening, start)), _) => {
                let line = count_newlines(&self.text[..start]) + 1;
                format!(
                    "does not match the `{}` of line {line}",
                    char::from(opening)
                )
            }
            (None, _) => "closes nothing".to_owned(),
        };
        Err(Stop::Broken {
            at,
            problem: format!("the bracket `{}` {problem}", char::from(closing)),
        })
    }

    fn read_word(&mut self) -> Step {
        let start = self.at;
        self.at += self
            .rest()
            .iter()
            .take_while(|byte| is_word_byte(**byte))
            .count();
        let word = &self.text[start..self.at];
        match self.language.dialect {
            Dialect::Rust if matches!(word, b"r" | b"br" | b"cr") => self.skip_raw_string(),
            // C++'s raw strings choose their own delimiter.
            Dialect::C if word.ends_with(b"R") && self.rest().starts_with(b"\"") => {
                Err(Stop::Unsure)
            }
            _ => Ok(()),
        }
    }

    fn skip_string(&mut self, quote: &Quote) -> Step {
        let start = self.at;
        self.at += quote.mark.len();
        while !self.rest().starts_with(quote.mark.as_bytes()) {
            self.at += match self.rest() {
                [b'\\', b'\r', b'\n', ..] if quote.has_escapes => 3,
                [b'\\', _, ..] if quote.has_escapes => 2,
                [byte, ..] if *byte != b'\n' || quote.spans_lines => 1,
                _ => return Err(never_closed(&format!("the quote {}", quote.mark), start)),
            };
        }
        self.at += quote.mark.len();
        Ok(())
    }

    /// After the `r` of Rust's `r#"…"#`.
    fn skip_raw_string(&mut self) -> Step {
        let hashes = self.rest().iter().take_while(|byte| **byte == b'#').count();
        let Some(inside) = self.rest()[hashes..].strip_prefix(b"\"") else {
            return Ok(()); // Just a name.
        };
        let closing = [b"\"", &self.rest()[..hashes]].concat();
        let length = find(inside, &closing).ok_or_else(|| never_closed("a raw string", self.at))?;
        self.at += 2 * closing.len() + length;
        Ok(())
    }

    /// After a `'`, which may also start a lifetime or part the digits of a number.
    fn skip_character(&mut self) {
        self.at += match self.rest() {
            [b'\\', _, rest @ ..] => rest
                .iter()
                .take(10)
                .position(|byte| *byte == b'\'')
                .map_or(0, |end| end + 3),
            [_, b'\'', ..] => 2,
            _ => 0,
        };
    }

    /// After a `#`. Brackets in a macro need not balance, and each branch of an `#if` may open the same one.
    fn skip_directive(&mut self) -> Step {
        let directive = self.rest().trim_ascii_start();
        if directive.starts_with(b"el") || directive.starts_with(b"if 0") {
            return Err(Stop::Unsure);
        }
        let mut end = self.at;
        loop {
            // Looked for once a line, however many comments that has.
            if end <= self.at {
                end = line_end(self.text, self.at);
            }
            let line = &self.text[self.at..end];
            if let Some(comment) = find(line, b"/*") {
                self.at += comment;
                self.skip_comment()?;
            } else if line.ends_with(b"\n") && line.trim_ascii_end().ends_with(b"\\") {
                self.at += line.len();
            } else {
                self.skip_to_line_end();
                return Ok(());
            }
        }
    }

    /// Inside a template: up to its end, or to the next `${`, after which there is code again.
    fn skip_template(&mut self, start: usize) -> Step {
        loop {
            match self.rest() {
                [] => return Err(never_closed("the quote `", start)),
                [b'`', ..] => {
                    self.at += 1;
                    return Ok(());
                }
                [b'$', b'{', ..] => {
                    self.open.push((PLACEHOLDER, self.at));
                    self.at += 2;
                    return Ok(());
                }
                [b'\\', _, ..] => self.at += 2,
                _ => self.at += 1,
            }
        }
    }

    fn expects_value(&self) -> bool {
        match self.previous {
            [sign] if BEFORE_A_VALUE.contains(sign) => true,
            piece => piece.ends_with(b"${") || WORDS_BEFORE_A_VALUE.contains(&piece),
        }
    }

    /// After a slash. If no other ends it on this line, it was a division after all.
    fn skip_regex(&mut self) {
        // The bound keeps a long line of slashes from being read again for each.
        const LONGEST: usize = 2000;
        let (mut in_class, mut is_escaped) = (false, false);
        for (offset, byte) in self.rest().iter().take(LONGEST).enumerate() {
            match byte {
                b'\n' => return,
                _ if is_escaped => is_escaped = false,
                b'\\' => is_escaped = true,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class => {
                    self.at += offset + 1;
                    return;
                }
                _ => {}
            }
        }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn never_closed(what: &str, at: usize) -> Stop {
    Stop::Broken {
        at,
        problem: format!("{what} is never closed"),
    }
}
