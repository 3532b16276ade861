//! Between a file's bytes and an editor's text. Editors decode a file, and many drop its carriage returns, its byte
//! order mark or its last newline. None of that is the user's typing, and none of it may reach the file.

use super::contents::Contents;
use super::disk::File;
use super::edit::{ending_at, with_ending};
use crate::diff::lcs;
use crate::text::encoding::{encoded_like, from_utf16, may_be_inside_character};
use crate::text::{BOM, fingerprint, lines, without_bom};

const MARK: char = '\u{feff}';

fn plain(text: &str) -> String {
    with_ending(text.trim_start_matches(MARK), "\n")
}

/// The same for two texts that differ only in what editors drop. Some also add a blank line at the end.
pub fn essence(text: &str) -> u64 {
    fingerprint(plain(text).trim_end_matches('\n').as_bytes())
}

/// `file` with `text` in it. Its encoding stays, and so does each line that is the same, with its own ending.
pub fn with_text(file: &File, text: &str) -> File {
    let old = from_utf16(&file.bytes);
    let body = without_bom(&old);
    let (old_text, mut new_text) = (plain(&file.text()), plain(text));
    if old_text.ends_with('\n') && !new_text.ends_with('\n') && !new_text.is_empty() {
        new_text.push('\n');
    }
    let [as_saved, old_lines, new_lines] = [body, old_text.as_bytes(), new_text.as_bytes()]
        .map(|bytes| lines(bytes).collect::<Vec<_>>());

    let mut bytes = Vec::new();
    if old.starts_with(BOM) {
        bytes.extend(BOM);
    }
    let ending = ending_at(body, 0);
    let mut done = 0;
    for change in lcs::compare(&old_lines, &new_lines).replacements {
        bytes.extend(as_saved[done..change.old.start].concat());
        let typed = new_lines[change.new].concat();
        bytes.extend(with_ending(&String::from_utf8_lossy(&typed), ending).as_bytes());
        done = change.old.end;
    }
    bytes.extend(as_saved[done..].concat());
    File {
        bytes: Contents::new(encoded_like(&file.bytes, bytes)),
        ..file.clone()
    }
}

/// The text of `file`, for an editor that gave `shown` for it. One that keeps carriage returns or the mark in its text
/// gets them back.
pub fn for_editor(file: &File, shown: &str) -> String {
    let mut text = file.text().into_owned();
    if !shown.is_empty() && !shown.contains("\r\n") {
        text = with_ending(&text, "\n");
    }
    if shown.starts_with(MARK) {
        text.insert(0, MARK);
    }
    text
}

/// For a file that is not UTF-8: whether `text` can be those bytes, decoded. Only the ASCII can be compared, since the
/// editor does not say which encoding it has assumed.
pub fn is_shown_as(bytes: &[u8], text: &str) -> bool {
    let counts = |byte: &u8| byte.is_ascii() && *byte != b'\r';
    let mut shown = text.trim_end().bytes().filter(counts).peekable();
    for (position, byte) in bytes.trim_ascii_end().iter().enumerate() {
        let is_found = !counts(byte) || shown.next_if_eq(byte).is_some();
        if !is_found && !may_be_inside_character(bytes, position) {
            return false;
        }
    }
    shown.next().is_none()
}
