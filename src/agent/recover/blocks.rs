//! Finding the calls in a reply, and how each is set in the text around it.

use super::markers::runs_on;
use super::names::mentions_tool;
use super::opening::{LOOKAHEAD, OPENING_BYTES, opens_bare_call, opens_call};
use super::reader::{FENCE, Reader};
use crate::message::Call;
use crate::text::{head, tail};
use crate::tools::ToolSet;
use crate::tools::envelope::{ARGUMENT_KEYS, NAME_KEYS};
use crate::tools::json::eat;
use std::ops::Range;

/// What lies between one of these pairs is quoted: code, a comment or a thought.
const ASIDES: [(&str, &str); 6] = [
    (FENCE, FENCE),
    ("~~~", "~~~"),
    ("<!--", "-->"),
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
];
const QUOTATION_MARKS: [char; 10] = ['`', '"', '\'', '“', '”', '„', '«', '»', '「', '」'];

/// A false start is read again from its next byte, or a stray quote could swallow a real call. This bounds how often
/// the text is read in all.
const MAX_PASSES: usize = 16;
/// A short reply is cheap to read, however often.
const FREE_BYTES: usize = 1 << 20;

/// One or more calls in a row.
pub struct Block {
    pub range: Range<usize>,
    /// `None` for a call that was begun, but cannot be read.
    pub calls: Option<Vec<Call>>,
    pub setting: Setting,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// In a model's own markup.
    Marked,
    /// Bare or in a fence, which is also how data is shown.
    Plain,
    /// In quotation marks, in a sentence, or in other code.
    Quoted,
}

/// Ends at the first call after which the model should have stopped.
pub fn blocks(text: &str, tools: &ToolSet) -> Vec<Block> {
    let mut scan = Scan {
        text,
        tools,
        aside_end: 0,
        bytes_read: 0,
    };
    let mut blocks = Vec::new();
    let mut at = text.len() - text.trim_start().len();
    let mut starts_line = true;
    while at < text.len() {
        if scan.is_spent(0) {
            // A call may lie in the rest, so the reply must not pass for an answer.
            blocks.push(broken(at..text.len()));
            break;
        }
        let next = match scan.block_at(at, starts_line) {
            Some(block) => {
                let end = block.range.end;
                let is_last = block.setting != Setting::Quoted && runs_on(&text[end..]);
                blocks.push(block);
                if is_last {
                    break;
                }
                end.max(at + 1)
            }
            None => scan.pass(at),
        };
        (at, starts_line) = next_candidate(text, next);
    }
    blocks
}

/// The next place where a call or an aside may start, and whether only space comes before it on its line.
fn next_candidate(text: &str, from: usize) -> (usize, bool) {
    let bytes = text.as_bytes();
    let mut starts_line = bytes[from - 1] == b'\n';
    for (at, byte) in bytes.iter().enumerate().skip(from) {
        if byte.is_ascii_whitespace() {
            starts_line |= *byte == b'\n';
        } else if starts_line || *byte == b'~' || OPENING_BYTES.contains(byte) {
            return (at, starts_line);
        }
    }
    (text.len(), false)
}

fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}

fn broken(range: Range<usize>) -> Block {
    Block {
        range,
        calls: None,
        setting: Setting::Plain,
    }
}

struct Scan<'a> {
    text: &'a str,
    tools: &'a ToolSet,
    /// Up to here, the text is inside an aside.
    aside_end: usize,
    bytes_read: usize,
}

impl Scan<'_> {
    /// Whether the text has been read as often as it may be, with `more` bytes that are not counted yet.
    fn is_spent(&self, more: usize) -> bool {
        self.bytes_read + more > MAX_PASSES * self.text.len() + FREE_BYTES
    }

    fn block_at(&mut self, start: usize, starts_line: bool) -> Option<Block> {
        let rest = &self.text[start..];
        let is_in_aside = start < self.aside_end;
        if is_in_aside && rest.starts_with(FENCE) {
            return None; // It closes a fence, and opens none.
        }
        // In a JSON call the name may come too late for `opens_call` to see.
        let may_be_call = match rest.as_bytes()[0] {
            b'{' => true,
            byte if OPENING_BYTES.contains(&byte) => opens_call(rest, self.tools),
            _ => starts_line && !is_in_aside && opens_bare_call(rest, self.tools),
        };
        if !may_be_call {
            return None;
        }

        let mut reader = Reader::new(rest, self.tools);
        let first_calls = reader.next_calls();
        let is_marked = reader.is_marked;
        let calls = first_calls.map(|calls| self.with_following(calls, &mut reader));
        let length = rest.len() - reader.rest.len();
        self.bytes_read += length + reader.bytes_skimmed;
        let range = start..start + length;
        let is_quoted = is_in_aside || self.is_set_as_quotation(&range, calls.is_some(), is_marked);

        let Some(calls) = calls else {
            let is_begun = self.is_begun(&range, is_marked, starts_line);
            return (is_begun && !is_quoted).then(|| broken(range));
        };
        // A fence that goes on after the call holds other code too. The call is found again inside it.
        if reader.is_in_fence && !is_marked && !is_blank(reader.rest) {
            return None;
        }
        let is_in_plain_fence = rest.starts_with(FENCE) && !rest.starts_with("```tool_");
        let setting = if is_quoted {
            Setting::Quoted
        } else if is_marked && !is_in_plain_fence {
            Setting::Marked
        } else {
            Setting::Plain
        };
        // An example of a call to somebody else's tool is just text. Alone, it is a call to a tool that kodr lacks.
        let is_ours = calls
            .iter()
            .any(|call| self.tools.named(&call.name).is_some());
        let is_alone = self.text[..start].trim_end().is_empty() && is_blank(reader.rest);
        (setting == Setting::Marked || is_ours || is_alone).then_some(Block {
            range,
            calls: Some(calls),
            setting,
        })
    }

    /// Adds the calls that follow with no words between.
    fn with_following(&mut self, mut calls: Vec<Call>, reader: &mut Reader) -> Vec<Call> {
        while !runs_on(reader.rest) && !self.is_spent(reader.bytes_skimmed) {
            let mut ahead = *reader;
            let _ = eat(&mut ahead.rest, ",") || eat(&mut ahead.rest, ";");
            let is_opened =
                opens_call(ahead.rest, self.tools) || opens_bare_call(ahead.rest, self.tools);
            let Some(more) = is_opened.then(|| ahead.next_calls()).flatten() else {
                self.bytes_read += reader.rest.len() - ahead.rest.len();
                break;
            };
            calls.extend(more);
            *reader = ahead;
        }
        calls
    }

    /// Whether unreadable text sets out to be a call, and does not just mention a marker.
    fn is_begun(&self, range: &Range<usize>, is_marked: bool, starts_line: bool) -> bool {
        let start = head(&self.text[range.start..], 2 * LOOKAHEAD);
        let what_was_read = head(start, range.len());
        if is_marked {
            let is_only_words = what_was_read.ends_with(|c: char| c == '.' || c.is_alphanumeric())
                && !what_was_read.contains('{');
            let is_cut = is_blank(&self.text[range.end..]) && !is_only_words;
            return starts_line || is_cut || mentions_tool(what_was_read, self.tools);
        }
        if opens_bare_call(start, self.tools) {
            // With a string in it, it is no mere mention such as `read_file(path)`.
            return what_was_read.contains(['"', '\'']) && mentions_tool(what_was_read, self.tools);
        }
        let quoted: Vec<&str> = start.split('"').skip(1).step_by(2).take(3).collect();
        let [key, name, next_key] = quoted[..] else {
            return false;
        };
        NAME_KEYS.contains(&key)
            && mentions_tool(name, self.tools)
            && ARGUMENT_KEYS.contains(&next_key)
    }

    fn is_set_as_quotation(
        &self,
        range: &Range<usize>,
        is_readable: bool,
        is_marked: bool,
    ) -> bool {
        let before = tail(&self.text[..range.start], 300);
        let line_before = before.rsplit('\n').next().unwrap_or(before);
        let after = head(&self.text[range.end..], 300);
        let line_after = after.split('\n').next().unwrap_or(after);

        let is_closed = !is_readable || line_after.starts_with(QUOTATION_MARKS);
        let is_in_marks = line_before.ends_with(QUOTATION_MARKS) && is_closed;
        let is_block_quote = line_before.trim_start().starts_with('>');
        let is_indented_code = before.ends_with("\n\n    ") && !before.trim().is_empty();
        let has_words = |text: &str| text.contains(char::is_alphanumeric);
        let is_in_sentence = !is_marked && has_words(line_before) && has_words(line_after);
        is_in_marks || is_block_quote || is_indented_code || is_in_sentence
    }

    /// Moves past a place where no call starts, and notes an aside that starts there.
    fn pass(&mut self, at: usize) -> usize {
        let rest = &self.text[at..];
        let ticks = rest.bytes().take_while(|byte| *byte == b'`').count();
        let aside = ASIDES.iter().find(|(open, _)| rest.starts_with(open));
        if let Some(&(open, close)) = aside.filter(|_| at >= self.aside_end) {
            // A longer fence may hold shorter ones.
            let (open, close) = match ticks {
                0 => (open, close),
                _ => (&rest[..ticks], &rest[..ticks]),
            };
            match rest[open.len()..].find(close) {
                Some(inside) => self.aside_end = at + open.len() + inside + close.len(),
                None => self.bytes_read += rest.len(),
            }
        }
        at + ticks.max(1)
    }
}
