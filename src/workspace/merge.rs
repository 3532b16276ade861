//! Making a change to a file that someone else has edited in the meantime. Apply, undo, `--continue` and fresh
//! attempts all ask this one question, with the sides in another order.

use super::contents::Contents;
use super::disk::{File, same_contents};
use crate::diff::merge::merge;
use crate::text::looks_binary;
use std::ops::Range;

const MAX_NAMED_STRETCHES: usize = 10;

pub struct MergedFile {
    /// Wherever the two overlap, it is as it is now.
    pub file: Option<File>,
    /// Where they overlap, in words, if they do.
    pub conflict: Option<String>,
}

/// Makes the change that leads `from` one file `to` another, in the file as it is `now`.
pub fn merge_change(from: &Option<File>, to: &Option<File>, now: &Option<File>) -> MergedFile {
    let mut file = if same_contents(now, from) {
        to.clone()
    } else if same_contents(now, to) || same_contents(from, to) {
        now.clone()
    } else {
        return merge_contents(from, to, now);
    };
    if let (Some(file), Some(from), Some(to), Some(now)) = (&mut file, from, to, now)
        && file.is_link() == now.is_link()
        && from.is_link() == to.is_link()
    {
        file.mode = merged_mode(from, to, now);
    }
    MergedFile {
        file,
        conflict: None,
    }
}

fn merge_contents(from: &Option<File>, to: &Option<File>, now: &Option<File>) -> MergedFile {
    let conflict = |what: &str| MergedFile {
        file: now.clone(),
        conflict: Some(what.to_owned()),
    };
    let (from, to, current) = match (from, to, now) {
        (None, _, _) => return conflict("it exists now"),
        (_, None, _) => return conflict("it would be deleted"),
        (_, _, None) => return conflict("it is gone"),
        (Some(from), Some(to), Some(current)) => (from, to, current),
    };
    if [from, to, current]
        .iter()
        .any(|file| file.is_link() || looks_binary(&file.bytes))
    {
        return conflict("only text can be merged");
    }
    let merged = merge(&from.bytes, &current.bytes, &to.bytes);
    let file = File {
        bytes: Contents::new(merged.bytes),
        mode: merged_mode(from, to, current),
        identity: current.identity.clone(),
    };
    let conflict = (!merged.conflicts.is_empty()).then(|| name_lines(&merged.conflicts));
    MergedFile {
        file: Some(file),
        conflict,
    }
}

/// The user's own chmod stands, but for the bits that the change itself is about.
fn merged_mode(from: &File, to: &File, now: &File) -> u32 {
    let changed_bits = from.mode ^ to.mode;
    (now.mode & !changed_bits) | (to.mode & changed_bits)
}

/// "line 3", or "lines 3, 7-9".
fn name_lines(stretches: &[Range<usize>]) -> String {
    let mut names = Vec::new();
    for lines in stretches.iter().take(MAX_NAMED_STRETCHES) {
        names.push(match lines.len() {
            0 | 1 => format!("{}", lines.start + 1),
            _ => format!("{}-{}", lines.start + 1, lines.end),
        });
    }
    let is_one_line = stretches.len() == 1 && stretches[0].len() <= 1;
    let noun = if is_one_line { "line" } else { "lines" };
    let more = if stretches.len() > MAX_NAMED_STRETCHES {
        " and more"
    } else {
        ""
    };
    format!("{noun} {}{more}", names.join(", "))
}
