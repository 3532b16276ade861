//! Matching when the words are right but the form has drifted: line endings, trailing space, curly quotes, tabs for
//! spaces, or the same change of indentation on every line. The new text is then put into the file's own form.

use super::{Patch, ending_at};
use crate::error::Result;
use crate::fail;
use crate::os::find;
use crate::text::{count_newlines, line_end};
use std::collections::HashMap;

/// Each candidate is examined line by line, so their number is bounded.
const MAX_CANDIDATES: usize = 200;

/// One line of either text: indentation, words, and the space that trails them.
#[derive(Clone, Copy)]
struct Line<'a> {
    whole: &'a [u8],
    indent: &'a [u8],
    words: &'a [u8],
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

/// The straight form of the quote that `bytes` starts with, if that is a curly one (three bytes in UTF-8).
fn curly_quote(bytes: &[u8]) -> Option<u8> {
    match bytes {
        [0xE2, 0x80, 0x98 | 0x99, ..] => Some(b'\''),
        [0xE2, 0x80, 0x9C | 0x9D, ..] => Some(b'"'),
        _ => None,
    }
}

/// Each byte with curly quotes made straight, and the offset that it came from.
fn straightened(bytes: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (start, quote) = (at, curly_quote(bytes.get(at..)?));
        at += if quote.is_some() { 3 } else { 1 };
        Some((start, quote.or(bytes.get(start).copied())?))
    })
}

fn has_curly_quotes(bytes: &[u8]) -> bool {
    straightened(bytes).count() < bytes.len()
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
    let must_end_line = end_has_space(last);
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
        let is_word = |at: usize| {
            haystack
                .get(at)
                .is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        let splits_word = |at: usize| at > 0 && is_word(at - 1) && is_word(at);
        if (must_start_line && start > bare_line)
            || (must_end_line && !ends_line)
            || splits_word(start)
            || splits_word(end)
        {
            continue;
        }
        if let Some((patch, is_aligned)) = fit(body, file_line, start - bare_line, &old, new) {
            if is_aligned {
                aligned.push(patch)
            } else {
                shifted.push(patch)
            }
        }
    }
    let mut patches = if aligned.is_empty() { shifted } else { aligned };
    if replace_all {
        patches.dedup_by(|next, kept| next.range.start < kept.range.end);
    }
    Ok(patches)
}

/// The patch for a match that starts `column` bare bytes into the words of the line at `line_offset`, and whether its
/// indentation was already right. `None` if the indentation differs in a way that is not uniform.
fn fit(
    body: &[u8],
    line_offset: usize,
    column: usize,
    old: &[Line],
    new: &str,
) -> Option<(Patch, bool)> {
    let found: Vec<Line> = split_lines(&body[line_offset..]).take(old.len()).collect();
    let offset_of = |part: &[u8]| part.as_ptr().addr() - body.as_ptr().addr();
    let past = |line: Line, bare_bytes: usize| {
        offset_of(line.words)
            + straightened(line.words)
                .nth(bare_bytes)
                .map_or(line.words.len(), |(offset, _)| offset)
    };
    let pairs = |skip: usize| {
        let worded = old
            .iter()
            .zip(&found)
            .skip(skip)
            .filter(|(old, _)| !old.words.is_empty());
        worded
            .map(|(old, found)| (old.indent, found.indent))
            .collect::<Vec<_>>()
    };
    // The first line's indentation counts only if the old text has it, or lacks that of every line alike.
    let whole_first = (column == 0 && !old[0].words.is_empty())
        .then(|| Shift::between(&pairs(0), body))
        .flatten();
    let is_first_whole = whole_first.is_some();
    let shift = whole_first.or_else(|| {
        old[0]
            .indent
            .is_empty()
            .then(|| Shift::between(&pairs(1), body))
            .flatten()
    })?;

    let (old_last, found_last) = (*old.last()?, *found.last()?);
    let start = if is_first_whole {
        line_offset
    } else {
        past(found[0], column)
    };
    let end = match straightened(old_last.words).count() {
        0 => offset_of(found_last.whole),
        length => past(found_last, length + if old.len() == 1 { column } else { 0 }),
    };
    let matched: Vec<Line> = split_lines(body.get(start..end)?).collect();
    let straighten =
        old.iter().any(|line| has_curly_quotes(line.words)) && !has_curly_quotes(&body[start..end]);

    // A line that the edit leaves alone keeps the file's own bytes.
    let inner = 1..old.len().saturating_sub(1);
    let kept: HashMap<&[u8], &[u8]> = inner
        .filter_map(|i| Some((old[i].whole, matched.get(i)?.whole)))
        .collect();
    let new: Vec<Line> = split_lines(new.as_bytes()).collect();
    let endings: Vec<&str> = found[..(found.len() - 1).max(1)]
        .iter()
        .map(|line| ending_at(body, offset_of(line.whole)))
        .collect();
    let mut text = Vec::new();
    for (index, line) in new.iter().enumerate() {
        let is_last = index + 1 == new.len();
        let unchanged = match index {
            _ if old.get(index).is_some_and(|old| old.whole == line.whole) => {
                matched.get(index).map(|line| line.whole)
            }
            _ if is_last && index > 0 && old.len() > 1 && line.whole == old_last.whole => {
                matched.last().map(|line| line.whole)
            }
            _ => kept.get(line.whole).copied(),
        };
        if let Some(original) = unchanged {
            text.extend_from_slice(original);
        } else if !line.words.is_empty() {
            let continues_line = index == 0 && !is_first_whole;
            text.extend(if continues_line {
                line.indent.to_vec()
            } else {
                shift.apply(line.indent)?
            });
            let rest = if is_last && end_has_space(old_last) {
                line.words
            } else {
                &line.whole[line.indent.len()..]
            };
            match old
                .get(index)
                .zip(matched.get(index))
                .and_then(|(old, real)| with_files_quotes(rest, old.words, real.words))
            {
                Some(requoted) => text.extend(requoted),
                None if straighten => text.extend(straightened(rest).map(|(_, byte)| byte)),
                None => text.extend_from_slice(rest),
            }
        }
        if !is_last {
            text.extend(endings[index.min(endings.len() - 1)].bytes());
        }
    }
    Some((
        Patch {
            range: start..end,
            text,
        },
        shift.is_nothing,
    ))
}

/// If a changed line has the same quotes as the old one that the model sent, each becomes the file's own.
fn with_files_quotes(new: &[u8], sent: &[u8], real: &[u8]) -> Option<Vec<u8>> {
    fn quotes(line: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
        let length = |at: usize| {
            if curly_quote(&line[at..]).is_some() {
                3
            } else {
                1
            }
        };
        straightened(line)
            .filter(|(_, byte)| b"'\"".contains(byte))
            .map(move |(at, _)| (at, &line[at..at + length(at)]))
    }
    if !quotes(new)
        .map(|(_, quote)| quote)
        .eq(quotes(sent).map(|(_, quote)| quote))
    {
        return None;
    }
    let (mut line, mut copied) = (Vec::new(), 0);
    for ((at, quote), (_, own)) in quotes(new).zip(quotes(real)) {
        line.extend([&new[copied..at], own].concat());
        copied = at + quote.len();
    }
    Some([&line, &new[copied..]].concat())
}

fn end_has_space(line: Line) -> bool {
    line.indent.len() + line.words.len() < line.whole.len()
}

/// How the model's indentation maps to the file's.
struct Shift {
    tab_width: usize,
    columns: isize,
    uses_tabs: bool,
    is_nothing: bool,
}

impl Shift {
    /// From pairs of (model's, file's) indentation, if one shift explains them all.
    fn between(pairs: &[(&[u8], &[u8])], body: &[u8]) -> Option<Shift> {
        let is_nothing = pairs.iter().all(|(sent, real)| sent == real);
        let uses_tabs = match pairs.iter().find(|(_, real)| !real.is_empty()) {
            Some((_, real)) => real.starts_with(b"\t"),
            None => find(body, b"\n\t").is_some() && find(body, b"\n  ").is_none(),
        };
        let with_tab_width = |tab_width: usize| {
            let mut shifts = pairs
                .iter()
                .map(|(sent, real)| width(real, tab_width) - width(sent, tab_width));
            let columns = shifts.next().unwrap_or(0);
            shifts.all(|other| other == columns).then_some(Shift {
                tab_width,
                columns,
                uses_tabs,
                is_nothing,
            })
        };
        [4, 2, 8, 3]
            .into_iter()
            .filter_map(with_tab_width)
            .min_by_key(|shift| shift.columns != 0)
    }

    fn apply(&self, indent: &[u8]) -> Option<Vec<u8>> {
        if self.is_nothing {
            return Some(indent.to_vec());
        }
        let columns = usize::try_from(width(indent, self.tab_width) + self.columns).ok()?;
        let tabs = if self.uses_tabs {
            columns / self.tab_width
        } else {
            0
        };
        Some(
            [
                b"\t".repeat(tabs),
                b" ".repeat(columns - tabs * self.tab_width),
            ]
            .concat(),
        )
    }
}

fn width(indent: &[u8], tab_width: usize) -> isize {
    indent
        .iter()
        .map(|&byte| if byte == b'\t' { tab_width as isize } else { 1 })
        .sum()
}
