//! The body of a unified diff: each stretch of changes, with a few equal lines around it.

use super::lcs::{self, Replacement};
use crate::text::pieces::Pieces;
use crate::text::{count_newlines, line_end, line_start, lines};
use std::ops::Range;

const CONTEXT_LINES: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub added: usize,
    pub removed: usize,
    /// A stretch was too long to compare.
    pub fell_back: bool,
}

pub fn write(text: &mut Vec<u8>, old: Pieces, new: Pieces) -> Tally {
    let old = &*old.joined();
    if old.is_empty() && !new.is_empty() {
        return write_new_file(text, &new.joined());
    }
    let (start, end) = shared_ends(old, new);
    let skipped_lines = count_newlines(&old[..start]);
    let old: Vec<&[u8]> = lines(&old[start..old.len() - end]).collect();
    let new = new.get(start..new.len() - end);
    let new: Vec<&[u8]> = lines(&new).collect();
    let comparison = lcs::compare(&old, &new);

    let mut tally = Tally {
        fell_back: comparison.fell_back,
        ..Tally::default()
    };
    let share_context =
        |a: &Replacement, b: &Replacement| b.old.start - a.old.end <= 2 * CONTEXT_LINES;
    for hunk in comparison.replacements.chunk_by(share_context) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let leading = first.old.start.min(CONTEXT_LINES);
        let trailing = (old.len() - last.old.end).min(CONTEXT_LINES);
        let label = |from: usize, to: usize| {
            range_label(skipped_lines + from - leading..skipped_lines + to + trailing)
        };
        let old_label = label(first.old.start, last.old.end);
        let new_label = label(first.new.start, last.new.end);
        text.extend_from_slice(format!("@@ -{old_label} +{new_label} @@\n").as_bytes());

        let mut position = first.old.start - leading;
        for replacement in hunk {
            write_lines(text, b' ', &old[position..replacement.old.start]);
            write_lines(text, b'-', &old[replacement.old.clone()]);
            write_lines(text, b'+', &new[replacement.new.clone()]);
            position = replacement.old.end;
            tally.removed += replacement.old.len();
            tally.added += replacement.new.len();
        }
        write_lines(text, b' ', &old[position..position + trailing]);
    }
    tally
}

/// There is nothing to compare, so its lines are never all listed in memory.
fn write_new_file(text: &mut Vec<u8>, contents: &[u8]) -> Tally {
    let added = lines(contents).count();
    text.extend_from_slice(format!("@@ -0,0 +{} @@\n", range_label(0..added)).as_bytes());
    for line in lines(contents) {
        write_lines(text, b'+', &[line]);
    }
    Tally {
        added,
        ..Tally::default()
    }
}

/// How many bytes at each end are equal and too far from a change to be its context. They are never split into lines,
/// so a small edit in a huge file costs little.
fn shared_ends(old: &[u8], new: Pieces) -> (usize, usize) {
    let mut start = line_start(old, new.equal_at_start(&Pieces::one(old)));
    // The comparison takes equal lines from the front first, so the end is sought only in what that leaves.
    let left = old.len().min(new.len()) - start;
    let mut end = old.len() - new.equal_at_end(&Pieces::one(old), left);

    for _ in 0..=CONTEXT_LINES {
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
