//! Matching when the words are right but the form has drifted: line endings, trailing space, curly quotes, tabs for
//! spaces, or the same change of indentation on every line. The new text is then put into the file's own form.

use super::quotes::{has_curly_quotes, straightened, with_files_quotes};
use super::shift::Shift;
use super::{Patch, ending_at};
use crate::error::Result;
use crate::fail;
use crate::os::find;
use crate::text::{count_newlines, line_end};
use std::collections::HashMap;
use std::ops::Range;

/// Each candidate is examined line by line, so their number is bounded.
const MAX_CANDIDATES: usize = 200;

/// One line of either text: indentation, words, and the space that trails them.
#[derive(Clone, Copy)]
struct Line<'a> {
    whole: &'a [u8],
    indent: &'a [u8],
    words: &'a [u8],
}

impl Line<'_> {
    fn ends_in_space(self) -> bool {
        self.indent.len() + self.words.len() < self.whole.len()
    }
}

fn split_lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    text.split(|&byte| byte == b'\n').map(|line| {
        let whole = line.strip_suffix(b"\r").unwrap_or(line);
        let rest = whole.trim_ascii_start();
        Line {
            whole,
            indent: &whole[..whole.len() - rest.len()],
            words: rest.trim_ascii_end(),
        }
    })
}

/// The text with all form taken out. It has the same lines, so a match in it can be traced back.
fn bare(text: &[u8]) -> Vec<u8> {
    let mut bare = Vec::with_capacity(text.len() + 1);
    for line in split_lines(text) {
        bare.extend(straightened(line.words).map(|(_, byte)| byte));
        bare.push(b'\n');
    }
    bare.pop();
    bare
}

pub fn matches(body: &[u8], old: &str, new: &str, replace_all: bool) -> Result<Vec<Patch>> {
    let (haystack, needle) = (bare(body), bare(old.as_bytes()));
    if needle.trim_ascii().is_empty() {
        return Ok(Vec::new());
    }
    let old: Vec<Line> = split_lines(old.as_bytes()).collect();
    let (first, last) = (old[0], old[old.len() - 1]);
    // Space at an edge of the old text shows that its words were not cut from the middle of a line.
    let must_start_line = !first.indent.is_empty();
    let must_end_line = last.ends_in_space();
    let (mut aligned, mut shifted) = (Vec::new(), Vec::new());
    // The last line passed, in the bare text and in the file.
    let (mut bare_line, mut file_line, mut from, mut candidates) = (0, 0, 0, 0);
    while let Some(start) = find(&haystack[from..], &needle).map(|offset| from + offset) {
        candidates += 1;
        if candidates > MAX_CANDIDATES {
            fail!(
                "old_string is not in the file exactly, and resembles too many places. Copy it exactly"
            );
        }
        let end = start + needle.len();
        for _ in 0..count_newlines(&haystack[bare_line..start]) {
            (bare_line, file_line) = (line_end(&haystack, bare_line), line_end(body, file_line));
        }
        from = start + 1;
        let ends_line = haystack.get(end).is_none_or(|&byte| byte == b'\n');
        if (must_start_line && start > bare_line)
            || (must_end_line && !ends_line)
            || splits_word(&haystack, start)
            || splits_word(&haystack, end)
        {
            continue;
        }
        let Some(place) = Place::of(body, file_line, start - bare_line, &old) else {
            continue;
        };
        let patches = if place.shift.is_nothing {
            &mut aligned
        } else {
            &mut shifted
        };
        patches.extend(place.patch(new));
    }
    // A match at the very depth that the model wrote is the one that it meant.
    let mut patches = if aligned.is_empty() { shifted } else { aligned };
    if replace_all {
        patches.dedup_by(|next, kept| next.range.start < kept.range.end);
    }
    Ok(patches)
}

/// Without this, "limit = 10" would match in "limit = 100".
fn splits_word(text: &[u8], at: usize) -> bool {
    let is_word =
        |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    is_word(text[..at].last()) && is_word(text.get(at))
}

/// A match in the file, and how its form differs from the old text's.
struct Place<'a> {
    old: &'a [Line<'a>],
    range: Range<usize>,
    /// The lines of `range`, one for each old line.
    matched: Vec<Line<'a>>,
    /// Of each line. Added lines take the last one.
    endings: Vec<&'static str>,
    shift: Shift,
    /// The range takes in the first line's indentation.
    starts_line: bool,
    /// The model has made the file's straight quotes curly.
    must_straighten: bool,
}

impl<'a> Place<'a> {
    /// For a match that starts `column` bare bytes into the words of the line at `line_offset`. `None` if the
    /// indentation differs in a way that is not uniform.
    fn of(
        body: &'a [u8],
        line_offset: usize,
        column: usize,
        old: &'a [Line<'a>],
    ) -> Option<Place<'a>> {
        let found: Vec<Line> = split_lines(&body[line_offset..]).take(old.len()).collect();
        let shift_from = |first: usize| {
            let pairs = old.iter().zip(&found).skip(first);
            let worded = pairs.filter(|(old, _)| !old.words.is_empty());
            let indents: Vec<_> = worded
                .map(|(old, found)| (old.indent, found.indent))
                .collect();
            Shift::between(&indents, body)
        };
        // The first line's indentation counts only if the old text has it, or lacks that of every line alike.
        let may_start_line = column == 0 && !old[0].words.is_empty();
        let (shift, starts_line) = match may_start_line.then(|| shift_from(0)) {
            Some(Some(shift)) => (shift, true),
            _ if old[0].indent.is_empty() => (shift_from(1)?, false),
            _ => return None,
        };

        let offset_of = |part: &[u8]| part.as_ptr().addr() - body.as_ptr().addr();
        let past = |line: Line, bare_bytes: usize| {
            let next = straightened(line.words).nth(bare_bytes);
            offset_of(line.words) + next.map_or(line.words.len(), |(offset, _)| offset)
        };
        let start = if starts_line {
            line_offset
        } else {
            past(found[0], column)
        };
        let (old_last, found_last) = (*old.last()?, *found.last()?);
        let end = match straightened(old_last.words).count() {
            0 => offset_of(found_last.whole),
            length if old.len() == 1 => past(found_last, column + length),
            length => past(found_last, length),
        };
        let text = body.get(start..end)?;
        let ended_lines = found[..(found.len() - 1).max(1)].iter();
        Some(Place {
            old,
            range: start..end,
            matched: split_lines(text).collect(),
            endings: ended_lines
                .map(|line| ending_at(body, offset_of(line.whole)))
                .collect(),
            shift,
            starts_line,
            must_straighten: old.iter().any(|line| has_curly_quotes(line.words))
                && !has_curly_quotes(text),
        })
    }

    /// `new` in the file's form. `None` if the shift would push a line past the margin.
    fn patch(&self, new: &str) -> Option<Patch> {
        // A line that the edit leaves alone keeps the file's own bytes, also if it has moved. The first and the last
        // may be only parts of a line, so they count only in their own places.
        let last_old = self.old.len() - 1;
        let inner = self.old.iter().zip(&self.matched).take(last_old).skip(1);
        let moved: HashMap<&[u8], &Line> = inner.map(|(old, real)| (old.whole, real)).collect();

        let new: Vec<Line> = split_lines(new.as_bytes()).collect();
        let mut text = Vec::new();
        for (index, line) in new.iter().enumerate() {
            let is_last = index + 1 == new.len();
            let is_old_line =
                |at: usize| self.old.get(at).is_some_and(|old| old.whole == line.whole);
            let original = if is_old_line(index) {
                self.matched.get(index)
            } else if is_last && index > 0 && last_old > 0 && is_old_line(last_old) {
                self.matched.last()
            } else {
                moved.get(line.whole).copied()
            };
            match original {
                Some(original) => text.extend_from_slice(original.whole),
                None if line.words.is_empty() => {}
                None => text.extend(self.changed_line(line, index, is_last)?),
            }
            if !is_last {
                text.extend(self.endings[index.min(self.endings.len() - 1)].bytes());
            }
        }
        Some(Patch {
            range: self.range.clone(),
            text,
        })
    }

    fn changed_line(&self, line: &Line, index: usize, is_last: bool) -> Option<Vec<u8>> {
        let mut text = if index == 0 && !self.starts_line {
            line.indent.to_vec()
        } else {
            self.shift.apply(line.indent)?
        };
        // The space at the end of the old text was not matched, so the file's own is still there.
        let rest = if is_last && self.old.last()?.ends_in_space() {
            line.words
        } else {
            &line.whole[line.indent.len()..]
        };
        let replaced = self.old.get(index).zip(self.matched.get(index));
        match replaced.and_then(|(old, real)| with_files_quotes(rest, old.words, real.words)) {
            Some(requoted) => text.extend(requoted),
            None if self.must_straighten => text.extend(straightened(rest).map(|(_, byte)| byte)),
            None => text.extend_from_slice(rest),
        }
        Some(text)
    }
}
