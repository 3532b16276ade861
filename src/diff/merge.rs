//! The three-way merge. Each side is compared with the base that both started from. A stretch of the base that one
//! side edited takes that side's lines. One that both edited, and not alike, is a conflict.

use super::lcs;
use crate::sort;
use crate::text::lines;
use std::ops::Range;

pub struct Merged {
    /// With our lines wherever there is a conflict.
    pub bytes: Vec<u8>,
    /// Lines of our side, counted from zero.
    pub conflicts: Vec<Range<usize>>,
}

/// One side's replacement of some lines of the base.
struct Edit {
    /// All lines of the base that the edit may concern.
    reach: Range<usize>,
    /// How many lines longer it makes the text.
    growth: isize,
    is_ours: bool,
    /// Each line gives way to one line, so a neighbouring edit cannot be about the same lines.
    is_line_for_line: bool,
}

pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Merged {
    let [base, ours, theirs] = [base, ours, theirs].map(|text| lines(text).collect::<Vec<_>>());
    let mut edits = edits_of(&base, &ours, true);
    edits.append(&mut edits_of(&base, &theirs, false));
    sort::by_key(&mut edits, |edit| (edit.reach.start, edit.reach.end));

    let mut merged = Merged {
        bytes: Vec::new(),
        conflicts: Vec::new(),
    };
    // How far each of the three texts has been dealt with.
    let (mut in_base, mut in_ours, mut in_theirs) = (0, 0, 0);
    let mut remaining = &edits[..];
    while !remaining.is_empty() {
        let (count, stretch) = first_group(remaining);
        let group;
        (group, remaining) = remaining.split_at(count);

        let untouched = &base[in_base..stretch.start];
        merged.add(untouched);
        let version = |position: usize, is_ours: bool| {
            let growth: isize = group
                .iter()
                .filter(|edit| edit.is_ours == is_ours)
                .map(|edit| edit.growth)
                .sum();
            let start = position + untouched.len();
            start..start + stretch.len().saturating_add_signed(growth)
        };
        let (our_range, their_range) = (version(in_ours, true), version(in_theirs, false));
        (in_base, in_ours, in_theirs) = (stretch.end, our_range.end, their_range.end);

        let (original, our_lines, their_lines) = (
            &base[stretch],
            &ours[our_range.clone()],
            &theirs[their_range],
        );
        if our_lines == original {
            merged.add(their_lines);
            continue;
        }
        merged.add(our_lines);
        if their_lines != original && their_lines != our_lines {
            merged.conflicts.push(our_range);
        }
    }
    merged.add(&base[in_base..]);
    merged
}

impl Merged {
    fn add(&mut self, lines: &[&[u8]]) {
        for line in lines {
            self.bytes.extend_from_slice(line);
        }
    }
}

fn edits_of(base: &[&[u8]], side: &[&[u8]], is_ours: bool) -> Vec<Edit> {
    let replacements = lcs::compare(base, side).replacements;
    let mut edits = Vec::new();
    for (index, lcs::Replacement { old, new }) in replacements.iter().enumerate() {
        // Among repeated lines, an addition or a removal fits in several places, and the comparison has picked one
        // at random. It reaches over all of them; or else the same edit on both sides could be made twice.
        let mut reach = old.clone();
        if old.is_empty() || new.is_empty() {
            let (text, moved) = if old.is_empty() {
                (side, new)
            } else {
                (base, old)
            };
            let floor = index
                .checked_sub(1)
                .map_or(0, |previous| replacements[previous].old.end);
            let ceiling = replacements
                .get(index + 1)
                .map_or(base.len(), |next| next.old.start);
            let slides_up = |by: &usize| text[moved.start - by] == text[moved.end - by];
            let slides_down = |by: &usize| text[moved.start + by] == text[moved.end + by];
            reach.start -= (1..=old.start - floor).take_while(slides_up).count();
            reach.end += (0..ceiling - old.end).take_while(slides_down).count();
        }
        // Whatever followed a line without an ending would be joined to it.
        let ends_its_line = side[new.clone()]
            .last()
            .is_none_or(|line| line.ends_with(b"\n"));
        edits.push(Edit {
            reach,
            growth: new.len() as isize - old.len() as isize,
            is_ours,
            is_line_for_line: old.len() == new.len() && ends_its_line,
        });
    }
    edits
}

/// How many of the first edits must be judged together, and the lines of the base that they cover.
fn first_group(edits: &[Edit]) -> (usize, Range<usize>) {
    let mut stretch = edits[0].reach.clone();
    let mut has_clear_end = edits[0].is_line_for_line;
    let mut count = 1;
    while let Some(next) = edits.get(count) {
        let overlaps = next.reach.start < stretch.end;
        // Edits that only touch may still collide: a line added to the end of a function that the other side removes.
        let collides = next.reach.start == stretch.end && !has_clear_end && !next.is_line_for_line;
        if !overlaps && !collides {
            break;
        }
        if next.reach.end > stretch.end {
            stretch.end = next.reach.end;
            has_clear_end = next.is_line_for_line;
        } else if next.reach.end == stretch.end {
            has_clear_end &= next.is_line_for_line;
        }
        count += 1;
    }
    (count, stretch)
}
