//! Headings, emphasis and code, as an answer streams. A terminal cannot take text back, so a marker is held until its
//! partner shows that it is one. That wait is bounded, which keeps the whole job linear.
//!
//! It is stricter than CommonMark, because answers are full of bare code: `__init__`, `2*3*4` and `*.rs` must stay.

/// In bytes: how long a span may be. A marker whose partner is further off is shown as it was written.
const LONGEST_SPAN: usize = 300;

// The terminal's codes, each of which adds to those before it.
const BOLD: &str = ";1";
const DIM: &str = ";2";
const ITALIC: &str = ";3";
const TITLE: &str = ";1;4";
const CODE: &str = ";36";

#[derive(Default)]
pub struct Markdown {
    /// What cannot be shown until more has come.
    held: String,
    /// `None` at the start of a line.
    line: Option<Line>,
    /// The character before `held`, in this line.
    previous: Option<char>,
    /// The character and the length of the fence that is open.
    fence: Option<(char, usize)>,
    /// In a paragraph or a list, an indented line is more of the same. Anywhere else it is code.
    is_in_paragraph: bool,
    is_in_list: bool,
}

/// A kind of line, with its style.
#[derive(Clone, Copy)]
enum Line {
    Prose(&'static str),
    Verbatim(&'static str),
}

/// What a run of `*`, `_` or backticks turns out to be.
enum Marker {
    /// Its partner starts so many bytes after its end.
    Opens(usize),
    Literal,
    Undecided,
}

impl Markdown {
    /// All of a text at once.
    pub fn styled(text: &str) -> String {
        let mut markdown = Markdown::default();
        markdown.push(text) + &markdown.release()
    }

    /// Returns what can be shown now. `text` must already be harmless.
    pub fn push(&mut self, text: &str) -> String {
        self.held += text;
        self.render(false)
    }

    /// Returns what was held back.
    pub fn release(&mut self) -> String {
        self.render(true)
    }

    fn render(&mut self, is_end: bool) -> String {
        let mut held = std::mem::take(&mut self.held);
        let (mut shown, mut done) = (String::new(), 0);
        for with_ending in held.split_inclusive('\n') {
            let text = with_ending.trim_end_matches('\n');
            let has_newline = text.len() < with_ending.len();
            done += self.render_line(text, has_newline || is_end, &mut shown);
            if has_newline {
                shown.push('\n');
                done += 1;
                (self.line, self.previous) = (None, None);
            }
        }
        held.drain(..done);
        self.held = held;
        shown
    }

    /// Returns how much of `text` is dealt with, which is all of it if the line `is_whole`.
    fn render_line(&mut self, text: &str, is_whole: bool, shown: &mut String) -> usize {
        let (line, start) = match self.line {
            Some(line) => (line, 0),
            None if !is_whole && text.len() < LONGEST_SPAN && needs_more_to_tell(text) => return 0,
            None => self.begin_line(text),
        };
        self.line = Some(line);
        match line {
            Line::Verbatim(style) => {
                paint(text, style, shown);
                text.len()
            }
            Line::Prose(style) => {
                let text = &text[start..];
                let done = render_spans(text, self.previous, is_whole, style, shown);
                self.previous = text[..done].chars().next_back().or(self.previous);
                start + done
            }
        }
    }

    /// Returns the line's kind, and how many bytes at its start are only markup.
    fn begin_line(&mut self, text: &str) -> (Line, usize) {
        let words = text.trim_start();
        let sign = words.chars().next().unwrap_or(' ');
        let after_signs = words.trim_start_matches(sign);
        let count = words.len() - after_signs.len();

        if let Some((fence, length)) = self.fence {
            if sign == fence && count >= length && after_signs.trim().is_empty() {
                self.fence = None;
                return (Line::Verbatim(DIM), 0);
            }
            return (Line::Verbatim(CODE), 0);
        }
        let follows_prose = std::mem::take(&mut self.is_in_paragraph);
        if words.is_empty() {
            return (Line::Prose(""), 0);
        }
        if matches!(sign, '`' | '~') && count >= 3 && !after_signs.contains('`') {
            self.fence = Some((sign, count));
            return (Line::Verbatim(DIM), 0);
        }
        if text.starts_with("    ") || text.starts_with('\t') {
            if !follows_prose && !self.is_in_list {
                return (Line::Verbatim(CODE), 0);
            }
        } else {
            self.is_in_list = is_list_item(words) || (self.is_in_list && text.starts_with(' '));
        }
        if text.starts_with('#') && count <= 6 && after_signs.starts_with(' ') {
            return (
                Line::Prose(if count <= 2 { TITLE } else { BOLD }),
                count + 1,
            );
        }
        self.is_in_paragraph = true;
        (Line::Prose(""), 0)
    }
}

/// Whether the start of a line could still become a fence, a heading or an item of a list.
fn needs_more_to_tell(text: &str) -> bool {
    let words = text.trim_start();
    let is_sign = |c: char| c.is_ascii_digit() || "#-+*.)`~".contains(c);
    words.chars().all(is_sign) || words.starts_with("```") || words.starts_with("~~~")
}

fn is_list_item(words: &str) -> bool {
    let after_number = words.trim_start_matches(|c: char| c.is_ascii_digit());
    let signs: &[char] = if after_number.len() < words.len() {
        &['.', ')']
    } else {
        &['-', '+', '*']
    };
    after_number
        .strip_prefix(signs)
        .is_some_and(|rest| rest.starts_with(' '))
}

/// Returns how much of `text` is dealt with. `previous` is the character before it.
fn render_spans(
    text: &str,
    previous: Option<char>,
    is_whole: bool,
    style: &str,
    shown: &mut String,
) -> usize {
    let (mut done, mut at) = (0, 0);
    while let Some(offset) = text
        .bytes()
        .skip(at)
        .position(|byte| matches!(byte, b'*' | b'_' | b'`'))
    {
        let start = at + offset;
        let marker = run_at(text, start);
        at = start + marker.len();
        let before = text[..start].chars().next_back().or(previous);
        match judge(marker, before, &text[at..], is_whole) {
            Marker::Literal => {}
            Marker::Undecided => {
                paint(&text[done..start], style, shown);
                return start;
            }
            Marker::Opens(length) => {
                paint(&text[done..start], style, shown);
                render_inside(marker, &text[at..at + length], style, shown);
                at += length + marker.len();
                done = at;
            }
        }
    }
    paint(&text[done..], style, shown);
    text.len()
}

fn render_inside(marker: &str, inside: &str, outer_style: &str, shown: &mut String) {
    let added = match marker {
        "*" | "_" => ITALIC,
        "**" => BOLD,
        "***" => ";1;3",
        _ => return paint(inside, &[outer_style, CODE].concat(), shown),
    };
    render_spans(inside, None, true, &[outer_style, added].concat(), shown);
}

/// The byte at `start`, with its repeats.
fn run_at(text: &str, start: usize) -> &str {
    let rest = &text.as_bytes()[start..];
    let length = rest.iter().take_while(|byte| **byte == rest[0]).count();
    &text[start..start + length]
}

/// `rest` is what has come of the line after `marker`.
fn judge(marker: &str, before: Option<char>, rest: &str, is_whole: bool) -> Marker {
    let is_code = marker.starts_with('`');
    // A marker that follows its like is the rest of a run that was too long to be one.
    if marker.len() > 3 || before.is_some_and(|c| c == '\\' || marker.starts_with(c)) {
        return Marker::Literal;
    }
    if !is_code && !may_open(marker, before, rest.chars().next()) {
        return Marker::Literal;
    }
    let mut is_inside_code = false;
    let mut at = 0;
    while at < rest.len().min(LONGEST_SPAN) {
        if !matches!(rest.as_bytes()[at], b'*' | b'_' | b'`') {
            at += 1;
            continue;
        }
        // Cut, so that a long run is not counted again for each marker before it.
        let run = run_at(crate::text::head(rest, LONGEST_SPAN + 4), at);
        let (inside, after) = (&rest[..at], rest[at + run.len()..].chars().next());
        if after.is_none() && !is_whole {
            return Marker::Undecided;
        }
        if run == marker && (is_code || (!is_inside_code && may_close(marker, inside, after))) {
            return Marker::Opens(at);
        }
        // Another opener, as in `*args and *rest`. Any partner to come is that one's.
        if run == marker && !is_inside_code && inside.ends_with(' ') {
            return Marker::Literal;
        }
        is_inside_code ^= run.starts_with('`');
        at += run.len();
    }
    if is_whole || rest.len() >= LONGEST_SPAN {
        Marker::Literal
    } else {
        Marker::Undecided
    }
}

fn may_open(marker: &str, before: Option<char>, after: Option<char>) -> bool {
    let is_glob_or_operator =
        |c: char| c.is_whitespace() || (marker.len() == 1 && "./,)=".contains(c));
    !marker.starts_with("__")
        && before.is_none_or(|c| is_outside_word(c, marker, "([\"'|"))
        && !after.is_some_and(is_glob_or_operator)
}

fn may_close(marker: &str, inside: &str, after: Option<char>) -> bool {
    // As in `**/tests/**`.
    let is_glob = inside.starts_with('/') && inside.ends_with('/');
    !inside.is_empty()
        && !inside.ends_with(char::is_whitespace)
        && !is_glob
        && after.is_none_or(|c| is_outside_word(c, marker, ".,;:!?)]\"'|-"))
}

/// Chinese and Japanese put no space around a star. An underscore beside any letter is a part of a name.
fn is_outside_word(neighbour: char, marker: &str, punctuation: &str) -> bool {
    if neighbour.is_ascii() {
        neighbour.is_whitespace() || punctuation.contains(neighbour)
    } else {
        marker != "_" || !neighbour.is_alphanumeric()
    }
}

/// Each piece ends its own style, so whatever interrupts the answer finds the terminal plain.
fn paint(text: &str, style: &str, shown: &mut String) {
    if style.is_empty() || text.is_empty() {
        *shown += text;
    } else {
        shown.extend(["\x1b[", &style[1..], "m", text, "\x1b[0m"]);
    }
}
