//! The stretches of a long file that match the prompt, in the file's order and with their line numbers.

use super::terms::Terms;
use crate::text::{count_newlines, line_end};
use crate::tokens::Budget;

/// The file is judged in blocks of whole lines of about this size. Only a very long line is split.
const BLOCK_BYTES: usize = 120;
/// The share of a block's score that passes to the next one: a change is usually near a match, not on it.
const SPREAD: f32 = 0.85;
const HEADING: &str = "[lines 00000-00000]\n";

/// `None` if nothing matches, or no matching block fits.
pub fn matching(text: &str, terms: &Terms, rarities: &[f32], mut budget: Budget) -> Option<String> {
    let bytes = text.as_bytes();
    let next_start = |start: &usize| {
        (*start < bytes.len()).then(|| {
            let longest = text.floor_char_boundary(start + 8 * BLOCK_BYTES);
            line_end(&bytes[..longest], (start + BLOCK_BYTES).min(longest))
        })
    };
    let starts: Vec<usize> = std::iter::successors(Some(0), next_start).collect();
    let block = |index: usize| &text[starts[index]..starts[index + 1]];
    let scores = spread(own_scores(bytes, &starts, terms, rarities));
    if scores.iter().all(|score| *score == 0.0) {
        return None;
    }
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    let mut is_chosen = vec![false; scores.len()];
    for index in order {
        let joins_stretch =
            (index > 0 && is_chosen[index - 1]) || is_chosen.get(index + 1) == Some(&true);
        let mut left = budget;
        if (joins_stretch || left.take(HEADING)) && left.take(block(index)) {
            (budget, is_chosen[index]) = (left, true);
        }
    }

    let (mut excerpt, mut index, mut line) = (String::new(), 0, 1);
    for run in is_chosen.chunk_by(|a, b| a == b) {
        let stretch = &text[starts[index]..starts[index + run.len()]];
        if run[0] {
            excerpt += &format!(
                "[lines {line}-{}]\n{stretch}",
                line + stretch.lines().count() - 1
            );
            excerpt += if stretch.ends_with('\n') { "" } else { "\n" };
        }
        (index, line) = (index + run.len(), line + count_newlines(stretch.as_bytes()));
    }
    (!excerpt.is_empty()).then_some(excerpt)
}

/// A term counts for more the rarer it is in the workspace, and in this file.
fn own_scores(bytes: &[u8], starts: &[usize], terms: &Terms, rarities: &[f32]) -> Vec<f32> {
    let mut present = vec![0u64; starts.len() - 1];
    terms.scan(bytes, &mut |term, at| {
        present[starts.partition_point(|start| *start <= at) - 1] |= 1 << term
    });
    let weight = |term: usize| {
        let blocks = present.iter().filter(|bits| *bits & 1 << term != 0).count() as f32;
        rarities.get(term).unwrap_or(&1.0) / blocks.max(1.0).sqrt()
    };
    let weights: Vec<f32> = (0..terms.stems.len()).map(weight).collect();
    present
        .iter()
        .map(|bits| {
            weights
                .iter()
                .enumerate()
                .filter(|(term, _)| bits & 1 << term != 0)
                .map(|(_, weight)| weight)
                .sum()
        })
        .collect()
}

fn spread(own: Vec<f32>) -> Vec<f32> {
    let mut scores = own.clone();
    let (mut from_above, mut from_below) = (0.0, 0.0);
    for (index, mirrored) in (0..own.len()).zip((0..own.len()).rev()) {
        scores[index] += from_above;
        scores[mirrored] += from_below;
        (from_above, from_below) = (
            (from_above + own[index]) * SPREAD,
            (from_below + own[mirrored]) * SPREAD,
        );
    }
    scores
}
