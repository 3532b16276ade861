//! Small helpers for bytes and text. File contents stay bytes everywhere; they become text only to be shown.

pub mod encoding;
pub mod pieces;

use crate::os::find_byte;
use crate::redact;
use encoding::{Utf16, from_utf16};
use std::borrow::Cow;
use std::io::{self, Read};

pub const BOM: &[u8] = b"\xEF\xBB\xBF";
const SNIFFED_BYTES: usize = 8000;

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM).unwrap_or(bytes)
}

/// A file's text, to be shown. It may be UTF-16; a byte that is not UTF-8 becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match from_utf16(bytes) {
        Cow::Borrowed(bytes) => String::from_utf8_lossy(without_bom(bytes)),
        Cow::Owned(utf8) => String::from_utf8_lossy(without_bom(&utf8))
            .into_owned()
            .into(),
    }
}

/// Git's test: a NUL near the start. UTF-16 is full of zero bytes, so there it takes two in a row.
pub fn looks_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    match Utf16::of(start) {
        Some(_) => start.as_chunks().0.contains(&[0, 0]),
        None => find_byte(start, 0).is_some(),
    }
}

/// Lines with their endings.
pub fn lines(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let line;
        (line, bytes) = bytes.split_at(line_end(bytes, 0));
        (!line.is_empty()).then_some(line)
    })
}

/// Where the line that holds `position` starts.
pub fn line_start(bytes: &[u8], position: usize) -> usize {
    bytes[..position]
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |newline| newline + 1)
}

/// Where the line after the one that holds `position` starts.
pub fn line_end(bytes: &[u8], position: usize) -> usize {
    find_byte(&bytes[position..], b'\n').map_or(bytes.len(), |newline| position + newline + 1)
}

pub fn count_newlines(bytes: &[u8]) -> usize {
    crate::os::count_byte(bytes, b'\n')
}

/// At most `limit` bytes from the start, cut on a character boundary.
pub fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// At most `limit` bytes from the end, cut on a character boundary.
pub fn tail(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// One short line, with a mark if anything was left out.
pub fn brief(text: &str, limit: usize) -> String {
    let kept = head(text.trim(), limit);
    let mark = if kept.len() < text.trim().len() {
        "…"
    } else {
        ""
    };
    let kept = redact::part(text.trim().as_bytes(), 0..kept.len());
    kept.split_whitespace().collect::<Vec<_>>().join(" ") + mark
}

/// A line of a file as the model sees it beside its number.
pub fn numbered_line(number: usize, line: &[u8]) -> String {
    const LONGEST: usize = 400;
    let line = without_bom(line);
    let shown = redact::part(line, 0..line.len().min(LONGEST));
    format!(
        "{number}: {}{}\n",
        shown.trim_end_matches(['\r', '\n']),
        if line.len() > LONGEST { "…" } else { "" }
    )
}

/// For the path a/b/c: a, then a/b.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

/// Everything in `source`, or `None` if that is more than `limit` bytes.
pub fn read_bounded(source: impl Read, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= limit).then_some(bytes))
}

/// FNV-1a. Fingerprints are saved, so they cannot come from std's hasher, which may change.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3)
    })
}

pub fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        thousands(count as u64),
        if count == 1 { "" } else { "s" }
    )
}

/// The first few of `names`, and how many more there are.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    const MOST_SHOWN: usize = 20;
    let mut names = names.into_iter();
    let shown = names
        .by_ref()
        .take(MOST_SHOWN)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// How many single-byte edits turn one name into the other, ignoring case.
pub fn edit_distance(first: &str, second: &str) -> usize {
    // Levenshtein's table, a row at a time: `row[j]` is the distance to the first `j` bytes of `second`.
    let mut row: Vec<usize> = (0..=second.len()).collect();
    for (i, a) in first.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, b) in second.bytes().enumerate() {
            let replaced = diagonal + usize::from(!a.eq_ignore_ascii_case(&b));
            diagonal = row[j + 1];
            row[j + 1] = replaced.min(row[j] + 1).min(diagonal + 1);
        }
    }
    row[second.len()]
}

/// The candidate that `word` is probably a slip for.
pub fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = head(word, 64);
    let distance = |candidate: &&str| edit_distance(word, candidate);
    let is_start = |candidate: &&str| word.len() > 2 && candidate.starts_with(word);
    candidates
        .filter(|candidate| distance(candidate) <= 2 || is_start(candidate))
        .min_by_key(distance)
}

/// For kodr's own types, which have no map with odd keys, and so cannot fail to be JSON.
pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("kodr's own types are valid as JSON")
}
