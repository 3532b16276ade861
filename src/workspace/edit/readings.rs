//! What an edit may mean: its text as sent, without copied line numbers, or without doubled escapes.

use super::miss::{INVISIBLE, escape_of};

/// What listings put between a line's number and its text. Of two that start alike, the longer comes first.
const NUMBER_SEPARATORS: [&str; 8] = [": ", ":", "\t", " | ", " |", "| ", "|", "→"];

pub struct Reading {
    pub old: String,
    pub new: String,
    /// With its numbers taken off, "9090:80" would match inside "8080:80". So such a reading must match whole lines.
    pub whole_lines: bool,
}

/// Most literal first.
pub fn readings(old: &str, new: &str) -> Vec<Reading> {
    let literal = Reading {
        old: old.to_owned(),
        new: new.to_owned(),
        whole_lines: false,
    };
    let all = [
        Some(literal),
        without_numbers(old, new),
        without_escapes(old, new),
    ];
    all.into_iter()
        .flatten()
        .filter(|reading| !reading.old.is_empty())
        .collect()
}

/// The number and the text of a line such as "12: x", "12\tx", "12| x" or "12→x".
pub fn split_number(line: &str) -> Option<(usize, &str)> {
    let line = line.trim_start_matches(' ');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = line[..line.len() - rest.len()].parse().ok()?;
    let text = NUMBER_SEPARATORS
        .iter()
        .find_map(|separator| rest.strip_prefix(separator))?;
    Some((number, text))
}

fn without_numbers(old: &str, new: &str) -> Option<Reading> {
    if !old.lines().all(|line| split_number(line).is_some()) {
        return None;
    }
    let strip = |text: &str| -> String {
        let lines = text.split_inclusive('\n');
        lines
            .map(|line| split_number(line).map_or(line, |(_, text)| text))
            .collect()
    };
    // Numbers in the new text are the listing's only if they start where the old text's do.
    let first_number = |text: &str| split_number(text.trim_start()).map(|(number, _)| number);
    let is_new_numbered = first_number(old) == first_number(new);
    Some(Reading {
        old: strip(old),
        new: if is_new_numbered {
            strip(new)
        } else {
            new.to_owned()
        },
        whole_lines: true,
    })
}

fn without_escapes(old: &str, new: &str) -> Option<Reading> {
    if !old.contains('\\') {
        return None;
    }
    // Real line breaks show that a text's line breaks were escaped only once.
    let undo = |text: &str| {
        let text = with_invisible_characters(text);
        if text.contains('\n') {
            text.replace("\\\"", "\"")
        } else {
            unescape(&text)
        }
    };
    let is_new_sound = new.contains('\n') && !old.contains('\n');
    Some(Reading {
        old: undo(old),
        new: if is_new_sound {
            with_invisible_characters(new)
        } else {
            undo(new)
        },
        whole_lines: false,
    })
}

/// A refusal shows these as escapes, and the model may copy them so.
fn with_invisible_characters(text: &str) -> String {
    let mut text = text.to_owned();
    for (character, _) in INVISIBLE {
        text = text.replace(&escape_of(character), &character.to_string());
    }
    text
}

fn unescape(text: &str) -> String {
    let once = |part: &str| {
        part.replace("\\n", "\n")
            .replace("\\r", "\r")
            .replace("\\t", "\t")
            .replace("\\\"", "\"")
    };
    text.split("\\\\").map(once).collect::<Vec<_>>().join("\\")
}
