//! Which lines two texts share. The LCS table never passes `MAX_LINES` a side: cheaper tests split the problem first.

use std::collections::HashMap;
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

pub struct Comparison<'a> {
    old: &'a [&'a [u8]],
    new: &'a [&'a [u8]],
    pub replacements: Vec<Replacement>,
    /// A stretch was too long for the table, and counts as all removed and all added.
    pub fell_back: bool,
}

pub fn compare<'a>(old: &'a [&'a [u8]], new: &'a [&'a [u8]]) -> Comparison<'a> {
    let mut comparison = Comparison {
        old,
        new,
        replacements: Vec::new(),
        fell_back: false,
    };
    comparison.split(0..old.len(), 0..new.len(), 0);
    comparison
}

impl Comparison<'_> {
    fn split(&mut self, mut old: Range<usize>, mut new: Range<usize>, depth: usize) {
        while !old.is_empty() && !new.is_empty() && self.old[old.start] == self.new[new.start] {
            (old.start, new.start) = (old.start + 1, new.start + 1);
        }
        while !old.is_empty() && !new.is_empty() && self.old[old.end - 1] == self.new[new.end - 1] {
            (old.end, new.end) = (old.end - 1, new.end - 1);
        }
        if old.is_empty() || new.is_empty() {
            return self.replace(old, new);
        }
        let (old_ids, new_ids) = number_lines(&self.old[old.clone()], &self.new[new.clone()]);
        let worth_splitting = old.len().saturating_mul(new.len()) > SMALL_TABLE
            || old.len().max(new.len()) > MAX_LINES;
        let anchors = if worth_splitting && depth < MAX_DEPTH {
            anchors(&old_ids, &new_ids)
        } else {
            Vec::new()
        };
        let is_split = !anchors.is_empty();
        let shared = if is_split {
            anchors
        } else if old.len().max(new.len()) <= MAX_LINES {
            longest_common_subsequence(&old_ids, &new_ids)
        } else {
            self.fell_back = true;
            Vec::new()
        };
        drop((old_ids, new_ids));
        let (mut old_from, mut new_from) = (old.start, new.start);
        for (i, j) in shared.into_iter().chain([(old.len(), new.len())]) {
            let (old_gap, new_gap) = (old_from..old.start + i, new_from..new.start + j);
            (old_from, new_from) = (old_gap.end + 1, new_gap.end + 1);
            if is_split {
                self.split(old_gap, new_gap, depth + 1)
            } else {
                self.replace(old_gap, new_gap)
            }
        }
    }

    fn replace(&mut self, old: Range<usize>, new: Range<usize>) {
        if !old.is_empty() || !new.is_empty() {
            self.replacements.push(Replacement { old, new });
        }
    }
}

/// Gives equal lines equal numbers, so that later comparisons cost one instruction.
fn number_lines<'a>(old: &[&'a [u8]], new: &[&'a [u8]]) -> (Vec<u32>, Vec<u32>) {
    let mut numbers: HashMap<&[u8], u32> = HashMap::new();
    let mut number = |line: &&'a [u8]| {
        let next = numbers.len() as u32;
        *numbers.entry(line).or_insert(next)
    };
    (
        old.iter().map(&mut number).collect(),
        new.iter().map(&mut number).collect(),
    )
}

/// The longest in-order chain of lines that occur exactly once on each side.
fn anchors(old: &[u32], new: &[u32]) -> Vec<(usize, usize)> {
    let mut counts = vec![(0u8, 0u8, 0u32); old.len() + new.len()]; // In old, in new, and where in new.
    for &id in old {
        counts[id as usize].0 = counts[id as usize].0.saturating_add(1);
    }
    for (j, &id) in new.iter().enumerate() {
        let (in_old, in_new, _) = counts[id as usize];
        counts[id as usize] = (in_old, in_new.saturating_add(1), j as u32);
    }
    // Patience sorting: `ends[n]` is the link that ends the best chain of n + 1 lines found so far.
    let mut links: Vec<(usize, usize, Option<usize>)> = Vec::new();
    let mut ends: Vec<usize> = Vec::new();
    for (i, &id) in old.iter().enumerate() {
        let (1, 1, j) = counts[id as usize] else {
            continue;
        };
        let length = ends.partition_point(|&link| links[link].1 < j as usize);
        links.push((
            i,
            j as usize,
            length.checked_sub(1).map(|shorter| ends[shorter]),
        ));
        match ends.get_mut(length) {
            Some(end) => *end = links.len() - 1,
            None => ends.push(links.len() - 1),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&link| links[link].2);
    let mut chain: Vec<(usize, usize)> = backwards
        .map(|link| (links[link].0, links[link].1))
        .collect();
    chain.reverse();
    chain
}

/// The textbook table, filled from the end. Two rows of lengths are enough, with one bit a cell for the way back.
fn longest_common_subsequence(old: &[u32], new: &[u32]) -> Vec<(usize, usize)> {
    let words = new.len().div_ceil(64);
    let mut skip_old = vec![0u64; old.len() * words];
    let (mut row, mut below) = (vec![0u16; new.len() + 1], vec![0u16; new.len() + 1]);
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            row[j] = if old[i] == new[j] {
                below[j + 1] + 1
            } else {
                below[j].max(row[j + 1])
            };
            skip_old[i * words + j / 64] |= u64::from(below[j] >= row[j + 1]) << (j % 64);
        }
        std::mem::swap(&mut row, &mut below);
    }
    let (mut shared, mut i, mut j) = (Vec::new(), 0, 0);
    while i < old.len() && j < new.len() {
        if old[i] == new[j] {
            shared.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if skip_old[i * words + j / 64] >> (j % 64) & 1 == 1 {
            i += 1;
        } else {
            j += 1;
        }
    }
    shared
}
