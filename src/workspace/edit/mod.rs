//! Landing an `edit_file` call. An exact match comes first; after that only drift in form is forgiven, never a
//! difference in words. The match must be unique, and no byte outside it changes.

mod drift;

use crate::error::Result;
use crate::os::{find, find_byte};
use crate::text::{count_newlines, line_end, line_start, lines, numbered_line, without_bom};
use crate::{fail, text};
use std::ops::Range;

/// Forgiving drift needs a second copy of the file.
const MAX_DRIFT_BYTES: usize = 16 << 20;

/// Bytes of the file, and what takes their place.
struct Patch {
    range: Range<usize>,
    text: Vec<u8>,
}

pub struct Edited {
    pub bytes: Vec<u8>,
    pub replacements: usize,
    /// Where the first replacement lies in `bytes`.
    pub first: Range<usize>,
}

pub fn apply(file: &[u8], old: &str, new: &str, replace_all: bool) -> Result<Edited> {
    if old.is_empty() {
        fail!(
            "old_string is empty. Give existing lines to replace, or use write_file for a new file"
        );
    }
    if old == new {
        fail!("old_string and new_string are the same, so nothing would change");
    }
    if !(old.is_ascii() && new.is_ascii()) && std::str::from_utf8(file).is_err() {
        fail!(
            "the file is not UTF-8 (perhaps Latin-1), so old_string and new_string must be plain ASCII"
        );
    }
    let body = without_bom(file);
    let bom = &file[..file.len() - body.len()];
    let [old, new] = [old, new].map(|text| {
        text.strip_prefix('\u{feff}')
            .filter(|rest| !rest.is_empty())
            .unwrap_or(text)
    });
    for reading in readings(old, new) {
        let patches = reading.matches(body, replace_all)?;
        if patches.len() > 1 && !replace_all {
            let number =
                |patch: &Patch| (count_newlines(&body[..patch.range.start]) + 1).to_string();
            let places = patches
                .iter()
                .take(MAX_REPORTED)
                .map(number)
                .collect::<Vec<_>>()
                .join(", ");
            fail!(
                "old_string matches more than once (lines {places}). Add neighbouring lines to it, or set replace_all"
            );
        }
        if !patches.is_empty() {
            return splice(bom, body, &patches);
        }
    }
    if old.ends_with('\n') && !body.ends_with(b"\n") && body.len() <= MAX_DRIFT_BYTES {
        // The model assumes a final newline that the file lacks. It is lent for the match, and taken off again.
        let ending = ending_at(body, body.len()).as_bytes();
        let mut edited = apply(&[file, ending].concat(), old, new, replace_all)?;
        edited.bytes.truncate(
            edited
                .bytes
                .strip_suffix(ending)
                .map_or(edited.bytes.len(), <[u8]>::len),
        );
        edited.first =
            edited.first.start.min(edited.bytes.len())..edited.first.end.min(edited.bytes.len());
        return Ok(edited);
    }
    fail!(
        "old_string is not in the file. {}",
        nearest_lines(body, old)
    )
}

const MAX_REPORTED: usize = 8;

/// One thing that the model may have meant.
struct Reading {
    old: String,
    new: String,
    /// With its numbers taken off, "9090:80" would match inside "8080:80". So such a reading must match whole lines.
    whole_lines: bool,
}

/// Most literal first.
fn readings(old: &str, new: &str) -> Vec<Reading> {
    let reading = |old: String, new: String| Reading {
        old,
        new,
        whole_lines: false,
    };
    let mut readings = vec![reading(old.to_owned(), new.to_owned())];
    if old.lines().all(|line| without_number(line).is_some()) {
        let strip = |text: &str| {
            text.split_inclusive('\n')
                .map(|line| without_number(line).unwrap_or(line))
                .collect()
        };
        let first_number = |text: &'_ str| {
            text.trim_start()
                .split(|c: char| !c.is_ascii_digit())
                .next()
                .map(String::from)
        };
        let new = if first_number(old) == first_number(new) {
            strip(new)
        } else {
            new.to_owned()
        };
        readings.push(Reading {
            old: strip(old),
            new,
            whole_lines: true,
        });
    }
    if old.contains('\\') {
        // Real line breaks show that a text's line breaks were escaped only once.
        let undo = |text: &str| {
            if text.contains('\n') {
                text.replace("\\\"", "\"")
            } else {
                unescape(text)
            }
        };
        readings.push(reading(
            undo(old),
            if new.contains('\n') && !old.contains('\n') {
                new.to_owned()
            } else {
                undo(new)
            },
        ));
    }
    readings.retain(|reading| !reading.old.is_empty());
    readings
}

impl Reading {
    fn matches(&self, body: &[u8], replace_all: bool) -> Result<Vec<Patch>> {
        let Reading {
            old,
            new,
            whole_lines,
        } = self;
        let mut patches = exact(body, old.as_bytes(), new, replace_all);
        if patches.is_empty() && old.contains('\n') {
            let other_ending = with_ending(old, if old.contains("\r\n") { "\n" } else { "\r\n" });
            patches = exact(
                body,
                other_ending.as_bytes(),
                &with_ending(new, "\n"),
                replace_all,
            );
        }
        let is_blank = |byte: Option<&u8>| byte.is_some_and(|byte| b" \t".contains(byte));
        // A match that starts in the middle of an indentation is drift too: its other new lines need shifting.
        let splits_indent = matches!(&patches[..], [only] if is_blank(old.as_bytes().first()) && is_blank(body[..only.range.start].last()));
        if (patches.is_empty() || splits_indent) && body.len() <= MAX_DRIFT_BYTES {
            let drifted = drift::matches(body, old, new, replace_all);
            if patches.is_empty() || drifted.as_ref().is_ok_and(|drifted| drifted.len() == 1) {
                patches = drifted?;
            }
        }
        let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| b"\r\n".contains(byte));
        patches.retain(|Patch { range, .. }| {
            let solid = |byte: &&u8| !is_blank(Some(byte));
            !whole_lines
                || (is_edge(body[..range.start].iter().rfind(solid))
                    && (old.ends_with('\n') || is_edge(body[range.end..].iter().find(solid))))
        });
        Ok(patches)
    }
}

/// The line without a copied "12: ", "12\t", "12| " or "12→".
fn without_number(line: &str) -> Option<&str> {
    let digits = line.trim_start_matches(' ');
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let separators = [": ", ":", "\t", " | ", " |", "| ", "|", "→"];
    separators
        .iter()
        .find_map(|separator| rest.strip_prefix(separator))
        .filter(|_| rest.len() < digits.len())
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

fn exact(body: &[u8], old: &[u8], new: &str, replace_all: bool) -> Vec<Patch> {
    let mut patches = Vec::new();
    let mut endings = Endings::default();
    let mut from = 0;
    while let Some(start) = find(&body[from..], old).map(|offset| from + offset) {
        // An old text that opens with a bare newline must not split a CRLF in two.
        let splits_ending = old[0] == b'\n' && start > from && body[start - 1] == b'\r';
        let range = start - usize::from(splits_ending)..start + old.len();
        // A model that has copied carriage returns knows the file's endings, even mixed ones.
        let is_literal = old.contains(&b'\r') && new.contains('\r');
        let text = if is_literal {
            new.to_owned()
        } else {
            with_ending(new, endings.at(body, start))
        };
        patches.push(Patch {
            range,
            text: text.into_bytes(),
        });
        // Overlapping matches make an edit ambiguous too.
        from = start + if replace_all { old.len() } else { 1 };
        if !replace_all && patches.len() == MAX_REPORTED {
            break;
        }
    }
    patches
}

/// Remembers the last answer, so that many matches on one long line do not each search for its end.
#[derive(Default)]
struct Endings {
    valid_until: usize,
    ending: &'static str,
}

impl Endings {
    fn at(&mut self, body: &[u8], position: usize) -> &'static str {
        if position >= self.valid_until {
            (self.valid_until, self.ending) = (line_end(body, position), ending_at(body, position));
        }
        self.ending
    }
}

/// The ending of the line at `position`, or of the one before it if it has none.
pub fn ending_at(body: &[u8], position: usize) -> &'static str {
    let newline = find_byte(&body[position..], b'\n')
        .map_or_else(|| line_start(body, position), |at| position + at + 1);
    if body[..newline].ends_with(b"\r\n") {
        "\r\n"
    } else {
        "\n"
    }
}

pub fn with_ending(text: &str, ending: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', ending)
}

fn splice(bom: &[u8], body: &[u8], patches: &[Patch]) -> Result<Edited> {
    let size = bom.len() + body.len() + patches.iter().map(|patch| patch.text.len()).sum::<usize>();
    let mut bytes = Vec::new();
    if size as u64 > 2 * super::disk::MAX_FILE_BYTES || bytes.try_reserve_exact(size).is_err() {
        fail!("the edited file would be too large for memory");
    }
    bytes.extend_from_slice(bom);
    let mut copied = 0;
    for patch in patches {
        bytes.extend_from_slice(&body[copied..patch.range.start]);
        bytes.extend_from_slice(&patch.text);
        copied = patch.range.end;
    }
    bytes.extend_from_slice(&body[copied..]);
    let start = bom.len() + patches[0].range.start;
    Ok(Edited {
        bytes,
        replacements: patches.len(),
        first: start..start + patches[0].text.len(),
    })
}

/// The stretch of the file that shares most words with `old`. Similarity only ever chooses what to show.
fn nearest_lines(body: &[u8], old: &str) -> String {
    let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && byte.is_ascii();
    let wanted: std::collections::BTreeSet<&[u8]> = old
        .as_bytes()
        .split(is_separator)
        .filter(|word| !word.is_empty())
        .collect();
    let weight = |line: &[u8]| -> usize {
        let words = line[..line.len().min(400)].split(is_separator);
        words
            .filter(|word| wanted.contains(word))
            .map(<[u8]>::len)
            .sum()
    };
    let height = old.lines().count().clamp(1, 20);
    let weights: Vec<usize> = lines(&body[..body.len().min(MAX_DRIFT_BYTES)])
        .map(weight)
        .collect();
    let sums = weights
        .windows(height.min(weights.len()).max(1))
        .map(|window| window.iter().sum::<usize>());
    match sums.enumerate().rev().max_by_key(|(_, sum)| *sum) {
        Some((first, 1..)) => {
            let shown = lines(body)
                .enumerate()
                .skip(first.saturating_sub(1))
                .take(height + 2);
            let shown: String = shown
                .map(|(index, line)| numbered_line(index + 1, line))
                .collect();
            format!(
                "The nearest lines are below; copy from them exactly, without the numbers.\n{shown}"
            )
        }
        _ => format!(
            "Nothing in it is like \"{}\"; read the file again.",
            text::brief(old, 40)
        ),
    }
}
