//! Unified diffs of bytes. `patch -p0` and `git apply -p0` turn before into after exactly, whatever the encoding.

mod lcs;

use crate::text::{count_newlines, line_end, line_start, lines};
use lcs::MAX_LINES;
use std::ops::Range;

const CONTEXT: usize = 3;
const PLAIN_FILE: u32 = 0o100644;

/// One side of a change: the contents, and the mode as git writes it. `None` is a file that does not exist.
pub type Side<'a> = Option<(&'a [u8], u32)>;

#[derive(Default)]
pub struct Diff {
    pub text: Vec<u8>,
    pub notices: Vec<String>,
}

pub fn unified<'a>(changes: impl Iterator<Item = (&'a str, Side<'a>, Side<'a>)>) -> Diff {
    let mut diff = Diff::default();
    // Files with git's headers go last: a plain header after one of them would be read as a part of it.
    let mut with_git_headers = Vec::new();
    for (path, before, after) in changes {
        let header = git_header(path, before, after);
        let text = if header.is_some() {
            &mut with_git_headers
        } else {
            &mut diff.text
        };
        text.extend(header.unwrap_or_default().bytes());
        let [old, new] = [before, after].map(|side| side.map_or(&[][..], |(bytes, _)| bytes));
        if old == new {
            continue;
        }
        let tab = if path.contains(' ') { "\t" } else { "" };
        let [from, to] = [before, after]
            .map(|side| side.map_or("/dev/null".to_owned(), |_| quoted(path, false) + tab));
        text.extend(format!("--- {from}\n+++ {to}\n").bytes());
        if write_hunks(text, old, new) {
            diff.notices.push(format!(
                "{path}: a changed stretch is over the diff's limit of {} lines, so it shows as all removed and all added",
                crate::text::thousands(MAX_LINES as u64)
            ));
        }
    }
    diff.text.append(&mut with_git_headers);
    diff
}

/// The extended header for what a plain diff cannot say: an empty file that comes or goes, or a mode.
fn git_header(path: &str, before: Side, after: Side) -> Option<String> {
    let detail = match (before, after) {
        (None, Some(([], mode))) => format!("new file mode {mode:o}\nindex 0000000..e69de29\n"),
        (Some(([], mode)), None) => format!("deleted file mode {mode:o}\nindex e69de29..0000000\n"),
        (None, Some((_, mode))) if mode != PLAIN_FILE => format!("new file mode {mode:o}\n"),
        (Some((_, mode)), None) if mode != PLAIN_FILE => format!("deleted file mode {mode:o}\n"),
        (Some((_, old)), Some((_, new))) if old != new => {
            format!("old mode {old:o}\nnew mode {new:o}\n")
        }
        _ => return None,
    };
    Some(format!("diff --git {0} {0}\n{detail}", quoted(path, true)))
}

/// C-style quoting, for a name that would otherwise break its header line.
fn quoted(path: &str, quote_spaces: bool) -> String {
    let is_special = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    if !path.contains(is_special) && path.trim() == path && !(quote_spaces && path.contains(' ')) {
        return path.to_owned();
    }
    let escape = |c: char| {
        if is_special(c) {
            format!("\\{:03o}", c as u32)
        } else {
            c.to_string()
        }
    };
    format!("\"{}\"", path.chars().map(escape).collect::<String>())
}

/// Returns whether a stretch was too long to compare.
fn write_hunks(text: &mut Vec<u8>, old: &[u8], new: &[u8]) -> bool {
    let (start, end) = shared_ends(old, new);
    let skipped = count_newlines(&old[..start]);
    let old: Vec<&[u8]> = lines(&old[start..old.len() - end]).collect();
    let new: Vec<&[u8]> = lines(&new[start..new.len() - end]).collect();
    let comparison = lcs::compare(&old, &new);
    for hunk in comparison
        .replacements
        .chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT)
    {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (lead, trail) = (
            first.old.start.min(CONTEXT),
            (old.len() - last.old.end).min(CONTEXT),
        );
        let span =
            |from: usize, to: usize| range_label(skipped + from - lead..skipped + to + trail);
        let (old_span, new_span) = (
            span(first.old.start, last.old.end),
            span(first.new.start, last.new.end),
        );
        text.extend(format!("@@ -{old_span} +{new_span} @@\n").bytes());
        let mut position = first.old.start - lead;
        for replacement in hunk {
            write_lines(text, b' ', &old[position..replacement.old.start]);
            write_lines(text, b'-', &old[replacement.old.clone()]);
            write_lines(text, b'+', &new[replacement.new.clone()]);
            position = replacement.old.end;
        }
        write_lines(text, b' ', &old[position..position + trail]);
    }
    comparison.fell_back
}

/// How many bytes at each end are equal and too far from a change to be its context. They are never split into lines,
/// so a small edit in a huge file costs little.
fn shared_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    const BLOCK: usize = 256;
    let equal_blocks = old
        .chunks_exact(BLOCK)
        .zip(new.chunks_exact(BLOCK))
        .take_while(|(a, b)| a == b)
        .count();
    let mut start = line_start(old, equal_blocks * BLOCK);
    // The comparison takes equal lines from the front first, so the end is sought only in what that leaves.
    let front = lines(&old[start..])
        .zip(lines(&new[start..]))
        .take_while(|(a, b)| a == b);
    let changed = start + front.map(|(line, _)| line.len()).sum::<usize>();
    let backwards = old[changed..]
        .rchunks_exact(BLOCK)
        .zip(new[changed..].rchunks_exact(BLOCK));
    let mut end = old.len() - backwards.take_while(|(a, b)| a == b).count() * BLOCK;
    for _ in 0..=CONTEXT {
        start = line_start(old, start.saturating_sub(1));
        end = line_end(old, end);
    }
    (start, old.len() - end)
}

fn range_label(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn write_lines(text: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for line in lines {
        text.push(sign);
        text.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            text.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}
