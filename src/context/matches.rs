//! Where in one file the prompt's words are, and from that, each block's chance of being what the task is about.
//! The weights were fitted to the lines that real commits changed (`kodr help context`).

use super::blocks::Blocks;
use super::pointers::Lines;
use super::terms::{Terms, has, sum_of};
use crate::workspace::snippet::outline::Kind;
use std::ops::Range;

/// A change is usually near a match, not on it. Each pair is the share of a block's score that passes to the next
/// block, and the weight of the result: one for the lines next to a match, one for its wider surroundings.
const NEARNESS: [(f32, f32); 2] = [(0.5, 3.5), (0.85, 0.5)];
/// For each block of the definition whose name the prompt spells best.
const NAME_WEIGHT: f32 = 2.6;
/// The score of a line that a traceback points to, where the best match by words has less than 1.
const POINTED_SCORE: f32 = 2.0;
/// New code often needs an import, and often goes at the end of the file.
const IMPORT_FACTOR: f32 = 2.0;
const LAST_BLOCK_FACTOR: f32 = 3.5;
/// The share of the chance that is spread evenly, since many changes lie far from any match.
const EVEN_SHARE: f32 = 0.4;

pub struct Matches<'a> {
    pub blocks: Blocks<'a>,
    /// What each term says about a file.
    weights: Vec<f32>,
    /// A set of terms for each block.
    in_block: Vec<u64>,
    /// One for each part.
    in_name: Vec<NameMatch>,
    /// The blocks with a line that the prompt or the test gives by its number.
    pub pointed: Vec<Range<usize>>,
}

#[derive(Clone, Copy, Default)]
struct NameMatch {
    terms: u64,
    letters: usize,
}

impl<'a> Matches<'a> {
    pub fn new(
        blocks: Blocks<'a>,
        terms: &Terms,
        weights: &[f32],
        pointers: &[Lines],
    ) -> Matches<'a> {
        let mut in_block = vec![0; blocks.list.len()];
        let mut in_name = vec![NameMatch::default(); blocks.parts.len()];
        let mut block = 0;
        terms.scan(blocks.text.as_bytes(), &mut |term, at| {
            while blocks.list[block].bytes.end <= at {
                block += 1;
            }
            in_block[block] |= 1 << term;
            if blocks.part_of(block).name.contains(&at) {
                let name = &mut in_name[blocks.list[block].part];
                name.terms |= 1 << term;
                // A stem lacks its ending, and the underscore after it.
                name.letters += terms.stems[term].len() + 2;
            }
        });
        let blocks_up_to = |line: usize| {
            blocks
                .list
                .partition_point(|block| block.first_line <= line)
        };
        let mut pointed = Vec::new();
        for lines in pointers {
            pointed
                .push(blocks_up_to(*lines.start()).saturating_sub(1)..blocks_up_to(*lines.end()));
        }
        Matches {
            pointed,
            blocks,
            weights: weights.to_vec(),
            in_block,
            in_name,
        }
    }

    pub fn is_pointed_to(&self) -> bool {
        self.pointed.iter().any(|blocks| !blocks.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        !self.is_pointed_to() && self.in_block.iter().all(|terms| *terms == 0)
    }

    /// The weight of the most terms that stand together.
    pub fn best_block(&self) -> f32 {
        let weight = |terms: &u64| sum_of(*terms, &self.weights);
        self.in_block.iter().map(weight).fold(0.0, f32::max)
    }

    pub fn best_name(&self) -> f32 {
        let scores = (0..self.in_name.len()).map(|part| self.name_score(part));
        scores.fold(0.0, f32::max)
    }

    /// "retry header" spells all of `retry_header`, and says little of `parse_retry_header_list`.
    fn name_score(&self, part: usize) -> f32 {
        let NameMatch { terms, letters } = self.in_name[part];
        let spelled = letters as f32 / (self.blocks.parts[part].name.len() + 1) as f32;
        sum_of(terms, &self.weights) * spelled.min(1.0).powi(2)
    }

    /// For each block, how near it is to what the prompt says. Zero is far from any match.
    pub fn scores(&self) -> Vec<f32> {
        let own = self.own_scores();
        let best_name = self.best_name() + 0.5;
        let by_name = |part| NAME_WEIGHT * self.name_score(part) / best_name;
        let mut scores: Vec<f32> = self
            .blocks
            .list
            .iter()
            .map(|block| by_name(block.part))
            .collect();
        for (passed_on, weight) in NEARNESS {
            let (mut from_above, mut from_below) = (0.0, 0.0);
            for downwards in 0..own.len() {
                let upwards = own.len() - 1 - downwards;
                scores[downwards] += weight * (own[downwards] + from_above);
                scores[upwards] += weight * from_below;
                from_above = (from_above + own[downwards]) * passed_on;
                from_below = (from_below + own[upwards]) * passed_on;
            }
        }
        scores
    }

    /// A term counts for more the rarer it is in the workspace, and in this file.
    fn own_scores(&self) -> Vec<f32> {
        let mut weights = self.weights.clone();
        for (term, weight) in weights.iter_mut().enumerate() {
            let blocks_with_it = self.in_block.iter().filter(|set| has(**set, term)).count();
            *weight = (*weight + 0.3) / (blocks_with_it.max(1) as f32).sqrt();
        }
        let mut scores: Vec<f32> = self
            .in_block
            .iter()
            .map(|terms| sum_of(*terms, &weights))
            .collect();
        // With something added, a file's best match stays weak if it is weak.
        let best = scores.iter().copied().fold(0.0, f32::max) + 0.8;
        scores.iter_mut().for_each(|score| *score /= best);
        for blocks in &self.pointed {
            scores[blocks.clone()].fill(POINTED_SCORE);
        }
        scores
    }

    /// For each block, the chance that one of its bytes is the place to change, if this is the file. They add up to 1.
    pub fn chances_per_byte(&self, scores: &[f32]) -> Vec<f32> {
        let mut chances = Vec::new();
        let mut total = 0.0;
        for (index, block) in self.blocks.list.iter().enumerate() {
            let bytes = block.bytes.len() as f32;
            let mut chance = (1.0 + scores[index]).powi(3) * bytes.sqrt();
            if self.blocks.part_of(index).kind == Kind::Import {
                chance *= IMPORT_FACTOR;
            }
            if index + 1 == scores.len() {
                chance *= LAST_BLOCK_FACTOR;
            }
            total += chance;
            chances.push(chance / bytes);
        }
        let even = EVEN_SHARE / self.blocks.text.len() as f32;
        for chance in &mut chances {
            *chance = even + (1.0 - EVEN_SHARE) * *chance / total;
        }
        chances
    }
}
