//! Which lines two texts share: their longest common subsequence (LCS).
//!
//! The textbook table takes quadratic time, so cheaper steps go first, as in a patience diff: equal ends are trimmed,
//! and lines that occur once on each side split the rest. The table never passes `MAX_LINES` a side.

use super::line_ids::{self, LineId};
use std::ops::Range;

pub const MAX_LINES: usize = 2000;
/// A table this small is filled at once, which gives the shortest diff.
const SMALL_TABLE: usize = 64 * 64;
/// Each split rereads its stretch, so a bound on depth keeps the whole job linear.
const MAX_DEPTH: usize = 16;

/// Lines of the old text that give way to lines of the new one. Either side may be empty.
pub struct Replacement {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

#[derive(Default)]
pub struct Comparison {
    /// In order, and with at least one shared line between any two.
    pub replacements: Vec<Replacement>,
    /// A stretch was too long for the table, and counts as all removed and all added.
    pub fell_back: bool,
}

/// Where a shared line is, counted from the start of the stretch on each side.
#[derive(Clone, Copy)]
struct Match {
    old: u32,
    new: u32,
}

/// How often a line occurs in the stretch at hand.
#[derive(Clone, Copy, Default)]
struct Occurrences {
    in_old: u8,
    in_new: u8,
    last_in_new: u32,
}

struct Splitter<'a> {
    old: &'a [LineId],
    new: &'a [LineId],
    /// By line id. All zero between uses, so that a small stretch does not pay for the size of the file.
    occurrences: Vec<Occurrences>,
    result: Comparison,
}

pub fn compare(old: &[&[u8]], new: &[&[u8]]) -> Comparison {
    let (old_ids, new_ids) = line_ids::assign(old, new);
    let mut splitter = Splitter {
        old: &old_ids,
        new: &new_ids,
        occurrences: vec![Occurrences::default(); old.len() + 1],
        result: Comparison::default(),
    };
    splitter.split(0..old.len(), 0..new.len(), 0);
    splitter.result
}

impl Splitter<'_> {
    fn split(&mut self, mut old: Range<usize>, mut new: Range<usize>, depth: usize) {
        self.trim_equal_ends(&mut old, &mut new);
        if old.is_empty() || new.is_empty() {
            return self.replace(old, new);
        }
        let (old_ids, new_ids) = (&self.old[old.clone()], &self.new[new.clone()]);
        let fits_table = old.len().max(new.len()) <= MAX_LINES;
        let is_small = fits_table && old.len() * new.len() <= SMALL_TABLE;
        if !is_small && depth < MAX_DEPTH {
            let anchors = longest_chain(&self.unique_matches(old_ids, new_ids));
            if !anchors.is_empty() {
                return for_each_gap(&anchors, old, new, &mut |old, new| {
                    self.split(old, new, depth + 1)
                });
            }
        }
        if fits_table {
            let shared = longest_common_subsequence(old_ids, new_ids);
            for_each_gap(&shared, old, new, &mut |old, new| self.replace(old, new));
        } else {
            self.result.fell_back = true;
            self.replace(old, new);
        }
    }

    fn trim_equal_ends(&self, old: &mut Range<usize>, new: &mut Range<usize>) {
        let both_have_lines =
            |old: &Range<usize>, new: &Range<usize>| !old.is_empty() && !new.is_empty();
        while both_have_lines(old, new) && self.old[old.start] == self.new[new.start] {
            old.start += 1;
            new.start += 1;
        }
        while both_have_lines(old, new) && self.old[old.end - 1] == self.new[new.end - 1] {
            old.end -= 1;
            new.end -= 1;
        }
    }

    fn replace(&mut self, old: Range<usize>, new: Range<usize>) {
        if !old.is_empty() || !new.is_empty() {
            self.result.replacements.push(Replacement { old, new });
        }
    }

    /// The lines that occur exactly once on each side, in the old side's order.
    fn unique_matches(&mut self, old: &[LineId], new: &[LineId]) -> Vec<Match> {
        for &id in old {
            let line = &mut self.occurrences[id as usize];
            line.in_old = line.in_old.saturating_add(1);
        }
        for (position, &id) in new.iter().enumerate() {
            let line = &mut self.occurrences[id as usize];
            line.in_new = line.in_new.saturating_add(1);
            line.last_in_new = position as u32;
        }
        let mut matches = Vec::new();
        for (position, &id) in old.iter().enumerate() {
            let line = self.occurrences[id as usize];
            if line.in_old == 1 && line.in_new == 1 {
                matches.push(Match {
                    old: position as u32,
                    new: line.last_in_new,
                });
            }
        }
        for &id in old.iter().chain(new) {
            self.occurrences[id as usize] = Occurrences::default();
        }
        matches
    }
}

/// Hands over what lies before, between and after the shared lines of a stretch.
fn for_each_gap(
    shared: &[Match],
    old: Range<usize>,
    new: Range<usize>,
    take: &mut dyn FnMut(Range<usize>, Range<usize>),
) {
    let (mut old_from, mut new_from) = (old.start, new.start);
    for line in shared {
        let old_at = old.start + line.old as usize;
        let new_at = new.start + line.new as usize;
        if old_from < old_at || new_from < new_at {
            take(old_from..old_at, new_from..new_at);
        }
        (old_from, new_from) = (old_at + 1, new_at + 1);
    }
    take(old_from..old.end, new_from..new.end);
}

/// The most matches that are in order on the new side too, by patience sorting.
fn longest_chain(matches: &[Match]) -> Vec<Match> {
    // `ends[n]` is the match that ends the best chain of n + 1 found so far.
    let mut ends: Vec<u32> = Vec::new();
    let mut previous: Vec<Option<u32>> = Vec::with_capacity(matches.len());
    for (index, next) in matches.iter().enumerate() {
        let comes_before = |end: &u32| matches[*end as usize].new < next.new;
        // Few lines move, so nearly every match extends the longest chain, and needs no search.
        if ends.last().is_none_or(comes_before) {
            previous.push(ends.last().copied());
            ends.push(index as u32);
        } else {
            let length = ends.partition_point(comes_before);
            previous.push(ends[..length].last().copied());
            ends[length] = index as u32;
        }
    }
    let mut chain = Vec::with_capacity(ends.len());
    let mut link = ends.last().copied();
    while let Some(index) = link {
        chain.push(matches[index as usize]);
        link = previous[index as usize];
    }
    chain.reverse();
    chain
}

/// The textbook table, filled from the end. Two rows of lengths are enough, with one bit a cell for the way back.
fn longest_common_subsequence(old: &[LineId], new: &[LineId]) -> Vec<Match> {
    let words_per_row = new.len().div_ceil(64);
    let mut skip_old = vec![0u64; old.len() * words_per_row];
    let mut row = vec![0u16; new.len() + 1];
    let mut below = vec![0u16; new.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            row[j] = if old[i] == new[j] {
                below[j + 1] + 1
            } else {
                below[j].max(row[j + 1])
            };
            skip_old[i * words_per_row + j / 64] |= u64::from(below[j] >= row[j + 1]) << (j % 64);
        }
        std::mem::swap(&mut row, &mut below);
    }

    let mut shared = Vec::new();
    let (mut i, mut j) = (0, 0);
    while i < old.len() && j < new.len() {
        if old[i] == new[j] {
            shared.push(Match {
                old: i as u32,
                new: j as u32,
            });
            i += 1;
            j += 1;
        } else if skip_old[i * words_per_row + j / 64] >> (j % 64) & 1 == 1 {
            i += 1;
        } else {
            j += 1;
        }
    }
    shared
}
