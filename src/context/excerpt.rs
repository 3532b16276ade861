//! The stretches of a long file that match the prompt, in the file's order and with their line numbers.

use super::terms::{Terms, has};
use crate::sort;
use crate::text::{count_newlines, line_end};
use crate::tokens::Budget;

/// The file is judged in blocks of whole lines of about this size. Only a very long line is split.
const BLOCK_BYTES: usize = 120;
/// The share of a block's score that passes to the next one: a change is usually near a match, not on it.
const SPREAD: f32 = 0.85;
/// Of the way from the median score to the best.
const STANDING_OUT: f32 = 0.4;
/// As long as a real heading usually is, to reserve its room.
const HEADING: &str = "[lines 00000-00000]\n";

/// `None` if nothing matches, or no matching block fits. `idf` is empty if the files have not been ranked.
/// With `only_the_best`, the budget is not filled up with weak matches.
pub fn matching(
    text: &str,
    terms: &Terms,
    idf: &[f32],
    budget: Budget,
    only_the_best: bool,
) -> Option<String> {
    let borders = block_borders(text);
    let scores = spread(&own_scores(text, &borders, terms, idf));
    if scores.iter().all(|score| *score == 0.0) {
        return None;
    }
    let floor = if only_the_best {
        floor_of_the_best(&scores)
    } else {
        0.0
    };
    let is_chosen = choose(text, &borders, &scores, floor, budget);
    let excerpt = join(text, &borders, &is_chosen);
    (!excerpt.is_empty()).then_some(excerpt)
}

/// Where each block starts, and then where the last one ends.
fn block_borders(text: &str) -> Vec<usize> {
    let mut borders = vec![0];
    let mut start = 0;
    while start < text.len() {
        let furthest = text.floor_char_boundary(start + 8 * BLOCK_BYTES);
        start = line_end(
            &text.as_bytes()[..furthest],
            (start + BLOCK_BYTES).min(furthest),
        );
        borders.push(start);
    }
    borders
}

/// A term counts for more the rarer it is in the workspace, and in this file.
fn own_scores(text: &str, borders: &[usize], terms: &Terms, idf: &[f32]) -> Vec<f32> {
    let mut terms_in_block = vec![0u64; borders.len() - 1];
    terms.scan(text.as_bytes(), &mut |term, at| {
        let block = borders.partition_point(|start| *start <= at) - 1;
        terms_in_block[block] |= 1 << term;
    });
    let mut scores = vec![0.0; terms_in_block.len()];
    for term in 0..terms.stems.len() {
        let blocks_with_it = terms_in_block.iter().filter(|set| has(**set, term)).count() as f32;
        let weight = idf.get(term).unwrap_or(&1.0) / blocks_with_it.max(1.0).sqrt();
        for (score, set) in scores.iter_mut().zip(&terms_in_block) {
            if has(*set, term) {
                *score += weight;
            }
        }
    }
    scores
}

fn spread(own: &[f32]) -> Vec<f32> {
    let mut scores = own.to_vec();
    let (mut from_above, mut from_below) = (0.0, 0.0);
    for downwards in 0..own.len() {
        let upwards = own.len() - 1 - downwards;
        scores[downwards] += from_above;
        scores[upwards] += from_below;
        from_above = (from_above + own[downwards]) * SPREAD;
        from_below = (from_below + own[upwards]) * SPREAD;
    }
    scores
}

/// The least score of a block that stands out. It is measured from the median, since some words are in every block.
fn floor_of_the_best(scores: &[f32]) -> f32 {
    let mut sorted = scores.to_vec();
    sort::by(&mut sorted, f32::total_cmp);
    let (median, best) = (sorted[sorted.len() / 2], sorted[sorted.len() - 1]);
    median + STANDING_OUT * (best - median)
}

/// The best blocks that fit. One that starts a new stretch pays for its heading too.
fn choose(
    text: &str,
    borders: &[usize],
    scores: &[f32],
    floor: f32,
    mut budget: Budget,
) -> Vec<bool> {
    let mut best_first: Vec<usize> = (0..scores.len()).collect();
    best_first.retain(|index| scores[*index] >= floor);
    sort::by(&mut best_first, |a, b| scores[*b].total_cmp(&scores[*a]));
    let mut is_chosen = vec![false; scores.len()];
    for index in best_first {
        let joins_stretch =
            (index > 0 && is_chosen[index - 1]) || is_chosen.get(index + 1) == Some(&true);
        let mut left = budget;
        if (joins_stretch || left.take(HEADING))
            && left.take(&text[borders[index]..borders[index + 1]])
        {
            budget = left;
            is_chosen[index] = true;
        }
    }
    is_chosen
}

fn join(text: &str, borders: &[usize], is_chosen: &[bool]) -> String {
    let mut excerpt = String::new();
    let mut block = 0;
    let mut line = 1;
    for run in is_chosen.chunk_by(|a, b| a == b) {
        let stretch = &text[borders[block]..borders[block + run.len()]];
        if run[0] {
            let last_line = line + stretch.lines().count() - 1;
            excerpt += &format!("[lines {line}-{last_line}]\n{stretch}");
            if !stretch.ends_with('\n') {
                excerpt.push('\n');
            }
        }
        block += run.len();
        line += count_newlines(stretch.as_bytes());
    }
    excerpt
}
