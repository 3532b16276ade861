//! Whether a file's brackets and quotes balance. That is far less than parsing, but it needs no compiler, and it is
//! how a model's edit most often breaks a file. It errs towards silence: what it cannot follow, it does not judge.

mod languages;
mod scanner;

use super::disk::File;
use crate::text::count_newlines;
use scanner::{Scanner, Stop};

/// A larger file is data, and checking it would slow each edit.
const MAX_CHECKED_BYTES: usize = 4 << 20;

/// What is wrong with `after`, if `before` was sound. A file that never balanced is beyond this check.
pub fn newly_broken(path: &str, before: &[u8], after: &[u8]) -> Option<String> {
    let language = languages::of(path)?;
    if before.len().max(after.len()) > MAX_CHECKED_BYTES {
        return None;
    }
    let Err(Stop::Broken { at, problem }) = Scanner::new(language, after).run() else {
        return None;
    };
    Scanner::new(language, before).run().ok()?;
    Some(format!(
        "line {}: {problem}",
        count_newlines(&after[..at]) + 1
    ))
}

/// The same for the two sides of a change. A new file was sound while it was empty.
pub fn broken_by_change(path: &str, before: &Option<File>, after: &Option<File>) -> Option<String> {
    // The size is judged here too, since a slice of a large edited file would be a copy of it.
    let is_checked = |file: &&File| !file.is_link() && file.bytes.len() <= MAX_CHECKED_BYTES;
    let after = after.as_ref().filter(is_checked)?;
    newly_broken(
        path,
        before.as_ref().map_or(&[], |file| &file.bytes),
        &after.bytes,
    )
}

/// For each line, how many brackets, strings and comments are open at its start. `None` if that cannot be told.
pub fn nesting(path: &str, text: &str) -> Option<Vec<usize>> {
    Scanner::new(languages::of(path)?, text.as_bytes())
        .run()
        .ok()
}
