//! Unified diffs of bytes. `patch -p0` and `git apply -p0` turn before into after exactly, whatever the encoding.

mod hunks;
pub mod lcs;
mod line_ids;
pub mod merge;

use crate::text::pieces::Pieces;
use crate::text::{counted, folders_above, thousands};
use hunks::Tally;
use std::collections::BTreeSet;

const PLAIN_FILE: u32 = 0o100644;

/// One side of a change: the contents, and the mode as git writes it. `None` is a file that does not exist.
pub type Side<'a> = Option<(Pieces<'a>, u32)>;

#[derive(Default)]
pub struct Diff {
    /// Exact, for `patch` and `git apply`.
    pub text: Vec<u8>,
    /// The same with UTF-16 files as UTF-8, if it has any.
    pub decoded: Option<Vec<u8>>,
    pub notices: Vec<String>,
    files: Vec<FileStat>,
}

struct FileStat {
    path: String,
    /// What the numbers do not say, or "".
    remark: &'static str,
    tally: Tally,
}

pub fn unified<'a>(changes: impl Iterator<Item = (&'a str, Side<'a>, Side<'a>)>) -> Diff {
    let mut diff = Diff::default();
    // Files with git's headers go last: a plain header after one of them would be read as a part of it.
    let mut git_text = Vec::new();
    let mut paths_in_git_text = BTreeSet::new();
    for (path, before, after) in changes {
        // What takes the place of a link must stay behind the link's removal, so it needs such a header too.
        let must_follow = folders_above(path)
            .chain([path])
            .any(|place| paths_in_git_text.contains(place));
        let text = if must_follow || needs_git_header(before, after) {
            git_text.extend_from_slice(git_header(path, before, after).as_bytes());
            paths_in_git_text.insert(path);
            &mut git_text
        } else {
            &mut diff.text
        };
        let tally = write_file(text, [path, path], before, after);
        diff.note_file(path, remark(before, after), tally);
    }
    diff.text.append(&mut git_text);
    diff
}

/// A file that has moved, with whatever else has changed in it.
pub fn rename(from: &str, to: &str, before: Side, after: Side) -> Diff {
    let header = format!(
        "diff --git {} {}\n{}rename from {}\nrename to {}\n",
        quoted(from, true),
        quoted(to, true),
        detail(before, after),
        quoted(from, false),
        quoted(to, false)
    );
    let mut diff = Diff {
        text: header.into_bytes(),
        ..Diff::default()
    };
    let tally = write_file(&mut diff.text, [from, to], before, after);
    diff.note_file(&format!("{from} => {to}"), "moved", tally);
    diff
}

/// How many lines are added, and how many removed.
pub fn count_changed_lines(old: Pieces, new: Pieces) -> (usize, usize) {
    let tally = hunks::write(&mut Vec::new(), old, new);
    (tally.added, tally.removed)
}

impl Diff {
    /// For a person or a model. The bytes of UTF-16 would tell them nothing, and would hide a secret from blanking.
    pub fn readable(&self) -> &[u8] {
        self.decoded.as_ref().unwrap_or(&self.text)
    }

    /// Only a part with git's headers may follow another such part.
    pub fn append(&mut self, mut part: Diff) {
        if self.decoded.is_some() || part.decoded.is_some() {
            let decoded = self.decoded.get_or_insert_with(|| self.text.clone());
            decoded.extend_from_slice(part.readable());
        }
        self.text.append(&mut part.text);
        self.notices.append(&mut part.notices);
        self.files.append(&mut part.files);
    }

    fn note_file(&mut self, path: &str, remark: &'static str, tally: Tally) {
        if tally.fell_back {
            self.notices.push(format!(
                "{path}: a changed stretch is over the diff's limit of {} lines, \
                 so it shows as all removed and all added",
                thousands(lcs::MAX_LINES as u64)
            ));
        }
        match self.files.last_mut() {
            // A file that replaces a link, or the other way round, is a removal and then an addition.
            Some(removal) if removal.path == path => {
                removal.remark = "type changed";
                removal.tally.added = tally.added;
            }
            _ => self.files.push(FileStat {
                path: path.to_owned(),
                remark,
                tally,
            }),
        }
    }

    /// A line for each file, with how many lines it gains and loses, and then the totals.
    pub fn stat(&self) -> String {
        const WIDEST: usize = 60;
        let Some(longest) = self
            .files
            .iter()
            .map(|file| file.path.chars().count())
            .max()
        else {
            return String::new();
        };
        let width = longest.min(WIDEST);
        let mut text = String::new();
        let (mut added, mut removed) = (0, 0);
        for FileStat {
            path,
            remark,
            tally,
        } in &self.files
        {
            let line = format!(
                "{path:width$} | +{} -{} {remark}",
                tally.added, tally.removed
            );
            text += line.trim_end();
            text.push('\n');
            added += tally.added;
            removed += tally.removed;
        }
        text + &format!(
            "{}, +{added} -{removed}\n",
            counted(self.files.len(), "file")
        )
    }
}

fn remark(before: Side, after: Side) -> &'static str {
    match (before, after) {
        (None, _) => "new",
        (_, None) => "deleted",
        (Some((_, old)), Some((_, new))) if old != new => "mode changed",
        _ if is_binary(before) || is_binary(after) => "binary",
        _ => "",
    }
}

pub fn is_binary(side: Side) -> bool {
    contents(side).looks_binary()
}

fn contents(side: Side<'_>) -> Pieces<'_> {
    side.map_or(Pieces::default(), |(bytes, _)| bytes)
}

fn write_file(text: &mut Vec<u8>, [from, to]: [&str; 2], before: Side, after: Side) -> Tally {
    if contents(before) == contents(after) {
        return Tally::default();
    }
    let name = |path: &str, side: Side| match side {
        None => "/dev/null".to_owned(),
        // Without the tab, `patch` would end the name at its first space.
        Some(_) if path.contains(' ') => quoted(path, false) + "\t",
        Some(_) => quoted(path, false),
    };
    text.extend_from_slice(
        format!("--- {}\n+++ {}\n", name(from, before), name(to, after)).as_bytes(),
    );
    hunks::write(text, contents(before), contents(after))
}

/// A plain diff cannot tell of a mode, nor of an empty file that comes or goes.
fn needs_git_header(before: Side, after: Side) -> bool {
    match (before, after) {
        (None, Some((bytes, mode))) | (Some((bytes, mode)), None) => {
            bytes.is_empty() || mode != PLAIN_FILE
        }
        (Some((_, old)), Some((_, new))) => old != new,
        (None, None) => false,
    }
}

fn git_header(path: &str, before: Side, after: Side) -> String {
    format!(
        "diff --git {0} {0}\n{1}",
        quoted(path, true),
        detail(before, after)
    )
}

/// What git's header says of the file itself.
fn detail(before: Side, after: Side) -> String {
    // e69de29 is git's name for no bytes. `patch` needs it to tell an empty file from none.
    match (before, after) {
        (None, Some((bytes, mode))) if bytes.is_empty() => {
            format!("new file mode {mode:o}\nindex 0000000..e69de29\n")
        }
        (Some((bytes, mode)), None) if bytes.is_empty() => {
            format!("deleted file mode {mode:o}\nindex e69de29..0000000\n")
        }
        (None, Some((_, mode))) => format!("new file mode {mode:o}\n"),
        (Some((_, mode)), None) => format!("deleted file mode {mode:o}\n"),
        (Some((_, old)), Some((_, new))) if old != new => {
            format!("old mode {old:o}\nnew mode {new:o}\n")
        }
        _ => String::new(),
    }
}

/// C-style quoting, for a name that would otherwise break its header line.
fn quoted(path: &str, quote_spaces: bool) -> String {
    let is_special = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    let has_risky_space = path.trim() != path || (quote_spaces && path.contains(' '));
    if !path.contains(is_special) && !has_risky_space {
        return path.to_owned();
    }
    let mut text = String::from('"');
    for c in path.chars() {
        if is_special(c) {
            text += &format!("\\{:03o}", c as u32);
        } else {
            text.push(c);
        }
    }
    text + "\""
}
