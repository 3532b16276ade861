//! Where in one file the prompt's words are, and from that, each block's chance of being what the task is about.
//! The weights were fitted to the lines that real commits changed (`kodr help context`).

use super::blocks::Blocks;
use super::pointers::Lines;
use super::related::odds_of_related;
use super::shape::{Shape, logic_of, shapes_of};
use super::terms::{Terms, has, sum_of};
use crate::workspace::snippet::outline::Kind;
use std::ops::Range;

/// A word of the file's own path has found the file. It says little about the place in it.
const PATH_TERM_FACTOR: f32 = 0.15;
/// A match in a comment or an import counts for this much less than one in code.
const ASIDE_DISCOUNT: f32 = 0.5;
/// A change is usually near a match, not on it. Each pair is the share of a block's score that passes to the next
/// block, and the weight of the result: one for the lines next to a match, one for its wider surroundings.
const NEARNESS: [(f32, f32); 2] = [(0.4, 2.2), (0.9, 0.27)];
/// For each block of the definition whose name the prompt spells best.
const NAME_WEIGHT: f32 = 1.6;
/// The score of a line that a traceback points to, where the best match by words has less than 1.
const POINTED_SCORE: f32 = 2.0;
/// For sharing names with the good matches.
const RELATED_WEIGHT: f32 = 0.33;
/// How steeply a block's odds follow its score.
const SCORE_POWER: i32 = 4;
/// The share of a block's chance that passes to the next. It makes few long stretches out of many short ones.
const SMOOTHING: f32 = 0.3;
/// The share of the chance that is spread evenly, since many changes lie far from any match.
const EVEN_SHARE: f32 = 0.1;

pub struct Matches<'a> {
    pub blocks: Blocks<'a>,
    shapes: Vec<Shape>,
    is_about_comments: bool,
    /// What each term says about a place in this file.
    weights: Vec<f32>,
    /// A set of terms for each block.
    in_block: Vec<u64>,
    in_part: Vec<PartMatch>,
    /// The blocks with a line that the prompt or the test gives by its number.
    pub pointed: Vec<Range<usize>>,
}

#[derive(Clone, Copy, Default)]
struct PartMatch {
    terms: u64,
    in_name: u64,
    /// How many letters of its name those spell, and whether one of them is all of it.
    letters: usize,
    is_whole_name: bool,
}

impl<'a> Matches<'a> {
    pub fn new(
        path: &str,
        text: &'a str,
        terms: &Terms,
        weights: &[f32],
        pointers: &[Lines],
    ) -> Matches<'a> {
        let blocks = Blocks::of(path, text);
        let mut in_block = vec![0; blocks.list.len()];
        let mut in_part = vec![PartMatch::default(); blocks.parts.len()];
        let mut block = 0;
        terms.scan(text.as_bytes(), &mut |term, at| {
            while blocks.list[block].bytes.end <= at {
                block += 1;
            }
            in_block[block] |= 1 << term;
            let part = &mut in_part[blocks.list[block].part];
            part.terms |= 1 << term;
            let (name, stem) = (&blocks.part_of(block).name, &terms.stems[term]);
            if name.contains(&at) {
                part.in_name |= 1 << term;
                // A stem lacks its ending, and the underscore after it.
                part.letters += stem.len() + 2;
                part.is_whole_name |= stem.len() == name.len();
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
        let mut in_file = weights.to_vec();
        terms.scan(path.as_bytes(), &mut |term, _| {
            in_file[term] = weights[term] * PATH_TERM_FACTOR
        });
        Matches {
            pointed,
            shapes: shapes_of(&blocks),
            blocks,
            is_about_comments: terms.is_about_comments,
            weights: in_file,
            in_block,
            in_part,
        }
    }

    pub fn is_pointed_to(&self) -> bool {
        self.pointed.iter().any(|blocks| !blocks.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        !self.is_pointed_to() && self.in_block.iter().all(|terms| *terms == 0)
    }

    pub fn logic(&self) -> f32 {
        logic_of(&self.blocks, &self.shapes)
    }

    /// The weight of the most terms that stand together.
    pub fn best_block(&self) -> f32 {
        highest(self.in_block.len(), &|block| {
            self.block_score(block, &self.weights)
        })
    }

    /// The same for a whole definition.
    pub fn best_part(&self) -> f32 {
        highest(self.in_part.len(), &|part| {
            sum_of(self.in_part[part].terms, &self.weights)
        })
    }

    pub fn best_name(&self) -> f32 {
        highest(self.in_part.len(), &|part| self.name_score(part))
    }

    /// Whether the file defines a name of several words that the prompt gives as it is, such as `retry_header`.
    pub fn defines_identifier(&self) -> bool {
        let is_given = |part: &PartMatch| part.is_whole_name && part.in_name.count_ones() > 1;
        self.in_part.iter().any(is_given)
    }

    fn block_score(&self, block: usize, weights: &[f32]) -> f32 {
        let aside = match self.blocks.part_of(block).kind {
            Kind::Import => 1.0,
            _ if self.is_about_comments => 0.0,
            _ => self.shapes[block].comment_share,
        };
        sum_of(self.in_block[block], weights) * (1.0 - ASIDE_DISCOUNT * aside)
    }

    /// "retry header" spells all of `retry_header`, and says little of `parse_retry_header_list`.
    fn name_score(&self, part: usize) -> f32 {
        let found = self.in_part[part];
        let spelled = found.letters as f32 / (self.blocks.parts[part].name.len() + 1) as f32;
        sum_of(found.in_name, &self.weights) * spelled.min(1.0).powi(2)
    }

    /// For each block, how near it is to what the prompt says. Zero is far from any match.
    pub fn scores(&self) -> Vec<f32> {
        let own = self.own_scores();
        let best_name = self.best_name() + 0.5;
        let mut scores = Vec::new();
        for block in &self.blocks.list {
            scores.push(NAME_WEIGHT * self.name_score(block.part) / best_name);
        }
        for (passed_on, weight) in NEARNESS {
            for (score, near) in scores.iter_mut().zip(spread(&own, passed_on)) {
                *score += weight * near;
            }
        }
        scores
    }

    /// A term counts for more the rarer it is in the workspace, and in this file.
    fn own_scores(&self) -> Vec<f32> {
        let mut weights = self.weights.clone();
        for (term, weight) in weights.iter_mut().enumerate() {
            let blocks_with_it = self.in_block.iter().filter(|set| has(**set, term)).count();
            *weight /= (blocks_with_it.max(1) as f32).sqrt();
        }
        let score = |block| self.block_score(block, &weights);
        // With something added, a file's best match stays weak if it is weak.
        let best = highest(self.in_block.len(), &score) + 0.6;
        let mut scores = Vec::new();
        for block in 0..self.in_block.len() {
            scores.push(score(block) / best);
        }
        for blocks in &self.pointed {
            scores[blocks.clone()].fill(POINTED_SCORE);
        }
        scores
    }

    /// For each block, the chance that one of its bytes is the place to change, if this is the file.
    /// To find related blocks takes a pass over every word, which is spent only on a file that `is_likely`.
    pub fn chances_per_byte(&self, scores: &[f32], is_likely: bool) -> Vec<f32> {
        let odds_of = |score: f32| (1.0 + score).powi(SCORE_POWER);
        let by_words: Vec<f32> = scores.iter().copied().map(odds_of).collect();
        let related = match is_likely && self.blocks.is_code {
            true => odds_of_related(&self.blocks, &by_words),
            false => vec![0.0; scores.len()],
        };
        let (mut odds, mut sizes) = (Vec::new(), Vec::new());
        for (index, block) in self.blocks.list.iter().enumerate() {
            let by_shape = self.shapes[index].odds(&self.blocks, index, self.is_about_comments);
            let score = scores[index] + RELATED_WEIGHT * (1.0 + related[index]).ln();
            odds.push(odds_of(score) * by_shape);
            sizes.push(block.bytes.len() as f32);
        }
        let all_odds: f32 = odds.iter().sum();
        let even = EVEN_SHARE / self.blocks.text.len() as f32;
        let mut chances = spread(&odds, SMOOTHING);
        for (chance, bytes) in chances.iter_mut().zip(spread(&sizes, SMOOTHING)) {
            *chance = even + (1.0 - EVEN_SHARE) * *chance / all_odds / bytes;
        }
        chances
    }
}

fn highest(count: usize, score_at: &dyn Fn(usize) -> f32) -> f32 {
    (0..count).map(score_at).fold(0.0, f32::max)
}

/// Each value, with what reaches it from those above and below. A share of it is `passed_on` at each step.
fn spread(values: &[f32], passed_on: f32) -> Vec<f32> {
    let mut sums = values.to_vec();
    let (mut from_above, mut from_below) = (0.0, 0.0);
    for downwards in 0..values.len() {
        let upwards = values.len() - 1 - downwards;
        sums[downwards] += from_above;
        sums[upwards] += from_below;
        from_above = (from_above + values[downwards]) * passed_on;
        from_below = (from_below + values[upwards]) * passed_on;
    }
    sums
}
