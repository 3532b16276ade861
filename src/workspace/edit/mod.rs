//! Landing an `edit_file` call. An exact match comes first; after that only drift in form is forgiven, never a
//! difference in words. The match must be unique, and no byte outside it changes.

mod drift;
mod miss;
mod quotes;
mod readings;
mod shift;

pub use readings::split_number;

use crate::error::Result;
use crate::fail;
use crate::os::{find, find_byte};
use crate::text::encoding::may_be_inside_character;
use crate::text::pieces::Pieces;
use crate::text::{count_newlines, line_end, line_start, without_bom};
use readings::{Reading, readings};
use std::ops::Range;

/// Of the places where an ambiguous edit matches.
const MAX_REPORTED: usize = 8;
/// Forgiving drift needs a second copy of the file.
const MAX_DRIFT_BYTES: usize = 16 << 20;

/// Bytes of the file, and what takes their place.
struct Patch {
    range: Range<usize>,
    text: Vec<u8>,
}

/// Only the part of the file that an edit concerns, so that a large file is not copied.
pub struct Edited {
    /// The old file's lines from the one before the first replacement to the one after the last.
    pub place: Range<usize>,
    /// Those lines as they are now.
    pub lines: Vec<u8>,
    pub replacements: usize,
    /// Where the first replacement lies in `lines`.
    pub first: Range<usize>,
    /// Where the text that it replaced ended, counted from the start of `place`.
    pub first_replaced_until: usize,
}

impl Edited {
    /// All of the new file. `file` is the old one.
    pub fn within<'a>(&'a self, file: &'a [u8]) -> Pieces<'a> {
        Pieces::spliced(file, self.place.clone(), &self.lines)
    }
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
    let is_legacy = std::str::from_utf8(file).is_err();
    if is_legacy && !(old.is_ascii() && new.is_ascii()) {
        fail!(
            "the file is not UTF-8 (perhaps Latin-1), so old_string and new_string must be plain ASCII"
        );
    }
    let body = without_bom(file);
    let (old, new) = (without_copied_bom(old), without_copied_bom(new));
    for reading in readings(old, new) {
        let patches = patches_for(&reading, body, replace_all)?;
        if patches.is_empty() {
            continue;
        }
        if !replace_all {
            refuse_ambiguous(body, &patches)?;
        }
        if is_legacy {
            refuse_split_character(body, &patches)?;
        }
        return splice(file, &patches);
    }
    if old.ends_with('\n') && !body.ends_with(b"\n") && body.len() <= MAX_DRIFT_BYTES {
        return with_final_newline_lent(file, old, new, replace_all);
    }
    fail!("old_string is not in the file. {}", miss::advice(body, old))
}

fn without_copied_bom(text: &str) -> &str {
    match text.strip_prefix('\u{feff}') {
        Some("") | None => text,
        Some(rest) => rest,
    }
}

fn line_number(body: &[u8], patch: &Patch) -> String {
    (count_newlines(&body[..patch.range.start]) + 1).to_string()
}

fn refuse_ambiguous(body: &[u8], patches: &[Patch]) -> Result<()> {
    if patches.len() > 1 {
        let reported = patches.iter().take(MAX_REPORTED);
        let places: Vec<String> = reported.map(|patch| line_number(body, patch)).collect();
        fail!(
            "old_string matches more than once (lines {}). Add neighbouring lines to it, or set replace_all",
            places.join(", ")
        );
    }
    Ok(())
}

/// kodr does not know the encoding, so it refuses the edit: skipping the match could as well miss a real one.
fn refuse_split_character(body: &[u8], patches: &[Patch]) -> Result<()> {
    let is_doubtful = |patch: &&Patch| may_be_inside_character(body, patch.range.start);
    if let Some(patch) = patches.iter().find(is_doubtful) {
        fail!(
            "the file is not UTF-8, and the match in line {} may be half of a character. Use a longer old_string",
            line_number(body, patch)
        );
    }
    Ok(())
}

/// The model assumes a final newline that the file lacks. It is lent for the match, and taken off again.
fn with_final_newline_lent(file: &[u8], old: &str, new: &str, replace_all: bool) -> Result<Edited> {
    let ending = ending_at(file, file.len()).as_bytes();
    let mut edited = apply(&[file, ending].concat(), old, new, replace_all)?;
    if edited.place.end > file.len() {
        edited.place.end = file.len();
        let length = edited
            .lines
            .strip_suffix(ending)
            .unwrap_or(&edited.lines)
            .len();
        edited.lines.truncate(length);
        edited.first = edited.first.start.min(length)..edited.first.end.min(length);
        edited.first_replaced_until = edited.first_replaced_until.min(edited.place.len());
    }
    Ok(edited)
}

fn patches_for(reading: &Reading, body: &[u8], replace_all: bool) -> Result<Vec<Patch>> {
    let Reading { old, new, .. } = reading;
    if is_conversion(old, new) {
        let mut patches = exact(body, old.as_bytes(), new, replace_all);
        for patch in &mut patches {
            patch.text = new.as_bytes().to_vec();
        }
        if !patches.is_empty() {
            return Ok(patches);
        }
    }
    let mut patches = exact(body, old.as_bytes(), new, replace_all);
    if patches.is_empty() && old.contains('\n') {
        let other_ending = if old.contains("\r\n") { "\n" } else { "\r\n" };
        let (old, new) = (with_ending(old, other_ending), with_ending(new, "\n"));
        patches = exact(body, old.as_bytes(), &new, replace_all);
    }
    if body.len() <= MAX_DRIFT_BYTES {
        match &patches[..] {
            [] => patches = drift::matches(body, old, new, replace_all)?,
            // A match that starts in the middle of an indentation is drift too: its other new lines need shifting.
            [only]
                if old.starts_with([' ', '\t'])
                    && body[..only.range.start].last().is_some_and(is_blank) =>
            {
                if let Ok(drifted) = drift::matches(body, old, new, replace_all)
                    && drifted.len() == 1
                {
                    patches = drifted;
                }
            }
            _ => {}
        }
    }
    if reading.whole_lines {
        patches.retain(|patch| covers_lines(body, &patch.range, old.ends_with('\n')));
    }
    Ok(patches)
}

/// New text usually takes the file's line endings. An edit that changes nothing else must be about them.
fn is_conversion(old: &str, new: &str) -> bool {
    (old.contains('\r') || new.contains('\r')) && with_ending(old, "\n") == with_ending(new, "\n")
}

fn is_blank(byte: &u8) -> bool {
    b" \t".contains(byte)
}

/// Whether only space lies between `range` and the edges of its lines.
fn covers_lines(body: &[u8], range: &Range<usize>, has_its_newline: bool) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| b"\r\n".contains(byte));
    let before = body[..range.start].iter().rfind(|byte| !is_blank(byte));
    let after = body[range.end..].iter().find(|byte| !is_blank(byte));
    is_edge(before) && (has_its_newline || is_edge(after))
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

/// The patches' ranges are counted from the end of the file's BOM.
fn splice(file: &[u8], patches: &[Patch]) -> Result<Edited> {
    let bom = file.len() - without_bom(file).len();
    let (first, last) = (&patches[0], &patches[patches.len() - 1]);
    let start = line_start(
        file,
        line_start(file, bom + first.range.start).saturating_sub(1),
    );
    let end = line_end(file, line_end(file, bom + last.range.end));

    let added: usize = patches.iter().map(|patch| patch.text.len()).sum();
    let mut lines = Vec::new();
    if (file.len() + added) as u64 > 2 * super::disk::MAX_FILE_BYTES
        || lines.try_reserve_exact(end - start + added).is_err()
    {
        fail!("the edited file would be too large for memory");
    }
    let mut copied = start;
    for patch in patches {
        lines.extend_from_slice(&file[copied..bom + patch.range.start]);
        lines.extend_from_slice(&patch.text);
        copied = bom + patch.range.end;
    }
    lines.extend_from_slice(&file[copied..end]);
    let first_start = bom + first.range.start - start;
    Ok(Edited {
        place: start..end,
        lines,
        replacements: patches.len(),
        first: first_start..first_start + first.text.len(),
        first_replaced_until: first_start + first.range.len(),
    })
}
