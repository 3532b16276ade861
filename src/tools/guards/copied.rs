//! What a model copies by mistake from the way that text was shown or sent: kodr's own notes, line numbers, escapes,
//! and the sign for a character that could not be shown.

use super::{Doubt, Replacement};
use crate::os::find;
use crate::prompt;
use crate::text::brief;
use crate::workspace::edit::split_number;
use crate::workspace::names::ends_with_one_of;
use std::collections::BTreeSet;

/// A telling part of each note that kodr puts among or after a file's lines. `#` stands for a number.
const NOTES: [&str; 12] = [
    "[Lines #-# of a #-byte file",
    "[Line # is too long to show",
    "[lines #-#]",
    "[# bytes left out]",
    "[The file is empty.]",
    "[There are more matches;",
    "[truncated]",
    prompt!("dropped"),
    prompt!("nudge_loop"),
    "follow. Keep to them for the files in its folder",
    "truncated=\"only a part of its # bytes\">",
    "(only a part of its # bytes)",
];
/// Fewer numbered lines in a row are no listing.
const SHORTEST_LISTING: usize = 3;

/// No model means these. Source code writes them as escapes.
pub fn unwritable_character(change: &Replacement) -> Option<Doubt> {
    let adds = |character: char| {
        change.new.matches(character).count() > change.old.matches(character).count()
    };
    if adds('\0') {
        return doubt_of(
            "the text has a raw NUL character, which would make the file binary",
            "Write it as an escape, such as \\0.",
        );
    }
    if adds(char::REPLACEMENT_CHARACTER) {
        return doubt_of(
            "the text has U+FFFD, which stands for a letter of a file that is not UTF-8",
            "That letter would be lost. Keep that file, or copy it with cp.",
        );
    }
    None
}

pub fn doubt(change: &Replacement) -> Option<Doubt> {
    if let Some(line) = added_note(change) {
        let problem = format!(
            "\"{}\" is a note from kodr, not the file's text",
            brief(line, 80)
        );
        return doubt_of(
            &problem,
            "Leave it out, and read any lines that it stands for.",
        );
    }
    if has_line_numbers(change) {
        return doubt_of(
            "the lines start with line numbers",
            "Send them without the numbers.",
        );
    }
    if is_escaped_twice(change) {
        return doubt_of(
            "the text has \\n or \\\" written out, so it was escaped twice",
            "Send it with real line breaks and quotes.",
        );
    }
    None
}

fn doubt_of(problem: &str, advice: &'static str) -> Option<Doubt> {
    Some(Doubt {
        problem: problem.to_owned(),
        advice,
    })
}

fn added_note<'a>(change: &Replacement<'a>) -> Option<&'a str> {
    // Nearly no text has one, and a search of all of it is quicker than a look at each line.
    let may_be_there = |note: &&str| {
        let longest_part = note.split('#').max_by_key(|part| part.len());
        longest_part.is_some_and(|part| find(change.new.as_bytes(), part.as_bytes()).is_some())
    };
    if !NOTES.iter().any(may_be_there) {
        return None;
    }
    let has_note = |line: &&str| {
        let between_numbers: Vec<&str> = line
            .split(|c: char| c.is_ascii_digit())
            .filter(|part| !part.is_empty())
            .collect();
        let shape = between_numbers.join("#");
        NOTES.iter().any(|note| shape.contains(note))
    };
    let old: BTreeSet<&str> = change.old.lines().filter(has_note).collect();
    change
        .new
        .lines()
        .filter(has_note)
        .find(|line| !old.contains(line))
}

/// Data is numbered too, so numbers that count up need a second sign: they are on every line, or they are the very
/// numbers of the edited lines, or the lines behind them are in the file already.
fn has_line_numbers(change: &Replacement) -> bool {
    let is_numbered = |line: &str| split_number(line).is_some();
    if !change.new.lines().any(is_numbered) {
        return false;
    }
    let old_numbered = change.old.lines().filter(|line| is_numbered(line)).count();
    if 2 * old_numbered > change.old.lines().count() {
        return false;
    }
    let old: BTreeSet<&str> = change
        .old
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let lines: Vec<&str> = change.new.trim_end_matches('\n').lines().collect();
    let numbered: Vec<Option<(usize, &str)>> =
        lines.iter().map(|line| split_number(line)).collect();
    let counts_up =
        |first: &Option<(usize, &str)>, next: &Option<(usize, &str)>| match (first, next) {
            (Some((first, _)), Some((next, _))) => first.checked_add(1) == Some(*next),
            _ => false,
        };
    numbered.chunk_by(counts_up).any(|run| {
        let Some((first_number, _)) = run[0] else {
            return false;
        };
        let is_everything = run.len() == lines.len();
        let known = run
            .iter()
            .flatten()
            .filter(|(_, text)| old.contains(text.trim()))
            .count();
        let is_table = ends_with_one_of(change.path, &[".tsv", ".csv"]);
        let is_listing = run.len() >= SHORTEST_LISTING
            && ((is_everything && !is_table) || 2 * known >= run.len());
        is_listing || (is_everything && change.edited_line == Some(first_number))
    })
}

fn is_escaped_twice(change: &Replacement) -> bool {
    let (old, new) = (change.old, change.new);
    if !new.contains('\\') {
        return false;
    }
    let escaped_quotes = new.matches("\\\"").count();
    let has_no_bare_quote = escaped_quotes >= 2 && escaped_quotes == new.matches('"').count();
    if has_no_bare_quote && !old.contains("\\\"") {
        return true;
    }
    // Real line breaks show that the text's line breaks were escaped only once.
    if new.trim_end().contains('\n') {
        return false;
    }
    let flattens_file = change.edited_line.is_none()
        && change.lines_in_file(2) > 1
        && new.matches("\\n").count() > 1;
    flattens_file || unquoted_line_breaks(new) > unquoted_line_breaks(old)
}

/// Counts each `\n` that is outside any string, and stands where a line could end.
fn unquoted_line_breaks(text: &str) -> usize {
    let can_end_line = |byte: u8| {
        byte.is_ascii_alphanumeric() || !byte.is_ascii() || b";:,.!{}])>\"'".contains(&byte)
    };
    let (mut count, mut quote) = (0, None);
    // The two bytes before this one, without escapes.
    let mut previous = [b' '; 2];
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        if byte == b'\\' {
            match bytes.next() {
                _ if quote.is_some() => {}
                Some(b'n') => count += usize::from(can_end_line(previous[1])),
                Some(b'r' | b't' | b'"' | b'\'' | b'\\') | None => {}
                // Any other backslash shows a Windows path, a regular expression or TeX.
                Some(_) => return 0,
            }
            continue;
        }
        // "it's" opens no string, but Python's f'…' does.
        let is_apostrophe = byte == b'\'' && previous.iter().all(u8::is_ascii_alphanumeric);
        if quote == Some(byte) {
            quote = None;
        } else if quote.is_none() && b"\"'`".contains(&byte) && !is_apostrophe {
            quote = Some(byte);
        }
        previous = [previous[1], byte];
    }
    count
}
