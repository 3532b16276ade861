//! The lines of private keys in a text: in a PEM block, in a string with `\n` written out, or in string literals that
//! code joins. The BEGIN and END lines are no secret, and tell the model what it is looking at.

use super::stand_in;
use crate::os::{find, find_byte};
use crate::text::{line_end, line_start};
use std::ops::Range;

const LONGEST_KEY: usize = 16 * 1024;
/// A line of a key has 64 or 70 characters. No name in code is as long as half of that, and mixed like base64.
const SHORTEST_FULL_LINE: usize = 32;
/// Headers, or a short last line and a checksum, may lie between a marker and the nearest full line.
const MOST_OTHER_LINES: usize = 4;

/// `-----BEGIN RSA PRIVATE KEY-----`, or its END.
struct Marker {
    place: Range<usize>,
    is_begin: bool,
}

pub fn lines_in(text: &[u8]) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut done = 0;
    let mut markers = markers(text).into_iter().peekable();
    while let Some(Marker { place, is_begin }) = markers.next() {
        let closes = |next: &Marker| {
            is_begin && !next.is_begin && next.place.start < place.end + LONGEST_KEY
        };
        if let Some(end) = markers.next_if(closes) {
            whole_key(text, place.end..end.place.start, &mut lines);
            done = end.place.end;
            continue;
        }
        // Output such as that of `head` or `tail` has only one end of the key.
        if is_begin {
            let next = markers.peek().map_or(text.len(), |next| next.place.start);
            start_of_key(
                text,
                place.end..next.min(place.end + LONGEST_KEY),
                &mut lines,
            );
        } else {
            let earliest = done.max(place.start.saturating_sub(LONGEST_KEY));
            end_of_key(text, earliest.min(place.start)..place.start, &mut lines);
        }
        done = place.end;
    }
    lines
}

fn markers(text: &[u8]) -> Vec<Marker> {
    let mut markers: Vec<Marker> = Vec::new();
    let mut from = 0;
    // The V of PRIVATE is a rare letter, and a search for one byte is many times quicker than one for a word.
    while let Some(offset) = find_byte(&text[from..], b'V') {
        let at = from + offset;
        from = at + 1;
        let endings: [&[u8]; 2] = [b"VATE KEY-----", b"VATE KEY BLOCK-----"];
        let Some(ending) = endings.iter().find(|ending| text[at..].starts_with(ending)) else {
            continue;
        };
        let last_end = markers.last().map_or(0, |last| last.place.end);
        let near = at.saturating_sub(32).max(last_end).min(at);
        for (opening, is_begin) in [("-----BEGIN ", true), ("-----END ", false)] {
            if let Some(start) = find(&text[near..at], opening.as_bytes()) {
                let place = near + start..at + ending.len();
                markers.push(Marker { place, is_begin });
                break;
            }
        }
    }
    markers
}

fn whole_key(text: &[u8], body: Range<usize>, lines: &mut Vec<Range<usize>>) {
    let bytes = &text[body.clone()];
    // Code that makes or parses keys has both markers too, and what lies between them is not the key.
    let starts_a_line = matches!(bytes, [b'\n' | b'\r', ..] | [b'\\', b'n' | b'r', ..]);
    // In a search's result, each line has a file's name before it, and they may be from different files.
    let mut before_end = bytes
        .iter()
        .rev()
        .skip_while(|byte| b" \t+-#>".contains(byte));
    let ends_a_line = matches!(
        (before_end.next(), before_end.next()),
        (Some(b'\n'), _) | (Some(b'n'), Some(b'\\'))
    );
    if starts_a_line && ends_a_line && !bytes.iter().any(|byte| b"(){};$%\"'`".contains(byte)) {
        for line in runs(text, body, |byte| !b"\r\n".contains(&byte)) {
            lines.extend(without_indentation(text, line));
        }
        return;
    }
    let words = runs(text, body, is_base64);
    let mut follows_full_line = false;
    for word in words.into_iter().filter(|word| word.len() >= 4) {
        let is_full = is_full_line(&text[word.clone()]);
        // A key's last line is shorter than the others.
        let is_last = follows_full_line && word.len() % 4 == 0;
        follows_full_line = is_full;
        if is_full || is_last {
            lines.push(word);
        }
    }
}

/// `None` for a line that gives nothing away, such as the dots in a manual.
fn without_indentation(text: &[u8], line: Range<usize>) -> Option<Range<usize>> {
    let bytes = text[line.clone()].trim_ascii_end();
    let indentation = bytes.iter().position(|byte| is_base64(*byte))?;
    let has_substance = bytes
        .iter()
        .filter(|byte| byte.is_ascii_alphanumeric())
        .count()
        >= 2;
    let is_blanked = find(bytes, stand_in::OPENING.as_bytes()).is_some();
    (has_substance && !is_blanked).then_some(line.start + indentation..line.start + bytes.len())
}

fn start_of_key(text: &[u8], within: Range<usize>, lines: &mut Vec<Range<usize>>) {
    let text = &text[..within.end];
    let mut at = within.start;
    let mut other_lines = 0;
    while at < within.end && other_lines <= MOST_OTHER_LINES {
        let end = line_end(text, at);
        other_lines += usize::from(!full_lines(text, at..end, lines));
        at = end;
    }
}

fn end_of_key(text: &[u8], within: Range<usize>, lines: &mut Vec<Range<usize>>) {
    let bytes = &text[within.clone()];
    let mut end = bytes.len();
    let mut other_lines = 0;
    while end > 0 && other_lines <= MOST_OTHER_LINES {
        let start = line_start(bytes, end - 1);
        other_lines += usize::from(!full_lines(
            text,
            within.start + start..within.start + end,
            lines,
        ));
        end = start;
    }
}

/// Returns whether there were any.
fn full_lines(text: &[u8], within: Range<usize>, lines: &mut Vec<Range<usize>>) -> bool {
    let before = lines.len();
    let words = runs(text, within, is_base64).into_iter();
    lines.extend(words.filter(|word| is_full_line(&text[word.clone()])));
    lines.len() > before
}

fn is_full_line(word: &[u8]) -> bool {
    let has = |is_kind: fn(&u8) -> bool| word.iter().any(is_kind);
    word.len() >= SHORTEST_FULL_LINE && has(u8::is_ascii_uppercase) && has(u8::is_ascii_digit)
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// The longest stretches of bytes that `belong`. A written-out `\n` or `\r` parts them.
fn runs(text: &[u8], within: Range<usize>, belongs: fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut at = within.start;
    while at < within.end {
        if matches!(text[at..], [b'\\', b'n' | b'r', ..]) {
            at += 2;
            continue;
        }
        if belongs(text[at]) {
            match runs.last_mut() {
                Some(last) if last.end == at => last.end += 1,
                _ => runs.push(at..at + 1),
            }
        }
        at += 1;
    }
    runs
}
