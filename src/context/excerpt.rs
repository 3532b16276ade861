//! Choosing the stretches of one or several files that are worth their bytes, and writing them with line numbers.
//!
//! It is an auction. Each block offers its chance of being the place to change, for each byte that it costs. The best
//! offers of all files are taken, until the room is gone or the offers fall under a floor.

use super::layout::Layout;
use super::matches::Matches;
use crate::sort;
use crate::text::count_newlines;
use crate::tokens::{Budget, estimate};
use crate::workspace::snippet::outline::Kind;
use std::ops::Range;

/// A file's first stretch: its least bytes, and what it is worth that the model sees the file at all, if a sight of the
/// very place is worth 1.
const OPENING: (usize, f32) = (450, 0.4);
/// Enough for a model that will open the file if the lines look right, as it would after a search.
const GLIMPSE: (usize, f32) = (100, 0.14);
/// For each byte of a line that is given by its number: more than any guess. So a range is sent from its start.
const POINTED_WORTH: f32 = 0.01;
/// A file with less of a chance seldom gets more than its first stretch.
const LIKELY: f32 = 0.05;
/// A longer definition is never offered as one piece.
const LONGEST_WHOLE_DEFINITION: usize = 4096;
/// Of the way from a file's median score to its best.
const STANDING_OUT: f32 = 0.4;

/// Who will read the excerpts.
#[derive(Clone, Copy)]
pub struct Reader {
    pub layout: Layout,
    /// A small model is given only the stretches that stand out, however much room is left.
    pub is_small_model: bool,
}

/// One file in the auction.
pub struct Excerpt<'a> {
    matches: Matches<'a>,
    /// That this is the file.
    chance: f32,
    /// Its tags or fences, which its first stretch pays for.
    wrapping: String,
    /// As long as any that it may need, with the line break that a stretch may lack at its end.
    heading: String,
    /// How many more bytes it may take.
    room: usize,
    is_chosen: Vec<bool>,
    chosen_bytes: usize,
    /// It made an offer above the floor.
    pub is_relevant: bool,
}

struct Offer {
    file: usize,
    blocks: Range<usize>,
    /// For each byte.
    worth: f32,
    may_open_file: bool,
}

/// `files` are sorted best first. Offers under `floor` are not taken, even if there is room.
pub fn choose(files: &mut [Excerpt], reader: Reader, floor: f32, budget: &mut Budget) {
    let mut offers = Vec::new();
    for (file, excerpt) in files.iter_mut().enumerate() {
        let earlier = offers.len();
        excerpt.make_offers(reader, &mut |blocks, worth, is_enough| {
            if worth >= floor {
                offers.push(Offer {
                    file,
                    blocks,
                    worth,
                    // In a tiny budget, a few lines of the best file are better than nothing.
                    may_open_file: is_enough || file == 0,
                });
            }
        });
        excerpt.is_relevant = offers.len() > earlier;
    }
    sort::by(&mut offers, |a, b| b.worth.total_cmp(&a.worth));
    for offer in offers {
        let excerpt = &mut files[offer.file];
        if offer.may_open_file || !excerpt.is_empty() {
            excerpt.take(offer.blocks, budget);
        }
    }
}

impl<'a> Excerpt<'a> {
    pub fn new(
        matches: Matches<'a>,
        chance: f32,
        wrapping: String,
        max_bytes: usize,
    ) -> Excerpt<'a> {
        let lines = count_newlines(matches.blocks.text.as_bytes()) + 1;
        Excerpt {
            heading: heading(lines, lines) + "\n",
            is_chosen: vec![false; matches.blocks.list.len()],
            matches,
            chance,
            wrapping,
            room: max_bytes,
            chosen_bytes: 0,
            is_relevant: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.chosen_bytes == 0
    }

    pub fn is_whole(&self) -> bool {
        self.chosen_bytes == self.matches.blocks.text.len()
    }

    /// Takes the rest of a file of which most is taken already, since a whole file may be rewritten and needs no read.
    pub fn round_up(&mut self, budget: &mut Budget) {
        if !self.is_whole() && self.chosen_bytes * 5 >= self.matches.blocks.text.len() * 3 {
            self.take(0..self.is_chosen.len(), budget);
        }
    }

    /// Calls `offer` with blocks, their worth for each byte, and whether they are enough to be all that is shown.
    fn make_offers(&self, reader: Reader, offer: &mut dyn FnMut(Range<usize>, f32, bool)) {
        let scores = self.matches.scores();
        let chances = self.matches.chances_per_byte(&scores, self.chance > LIKELY);
        let Some(best) = (0..scores.len())
            .rev()
            .max_by(|a, b| scores[*a].total_cmp(&scores[*b]))
        else {
            return;
        };
        // A model without tools replies with whole definitions or files, and may replace only what it was shown.
        let needs_whole = reader.layout == Layout::Fences;
        if needs_whole {
            let worth = self.chance / self.matches.blocks.text.len() as f32;
            offer(0..scores.len(), worth, true);
        }
        let mut offer_stretch = |blocks: Range<usize>, worth: f32, is_enough: bool| {
            if needs_whole {
                offer(
                    self.with_whole_definitions(&blocks),
                    self.chance * worth,
                    is_enough,
                );
            }
            offer(blocks, self.chance * worth, is_enough);
        };
        let (bytes, worth) = if needs_whole || reader.is_small_model {
            OPENING
        } else {
            GLIMPSE
        };
        let opening = self.opening(best, bytes, &scores);
        offer_stretch(opening, chances[best] + worth / bytes as f32, true);
        for blocks in &self.matches.pointed {
            for block in blocks.clone() {
                offer_stretch(block..block + 1, POINTED_WORTH, true);
            }
        }
        let least = if reader.is_small_model {
            standing_out(&scores)
        } else {
            0.0
        };
        for block in (0..scores.len()).filter(|block| scores[*block] >= least) {
            offer_stretch(block..block + 1, chances[block], false);
        }
    }

    /// Grows from the best block towards the better neighbour.
    fn opening(&self, best: usize, least_bytes: usize, scores: &[f32]) -> Range<usize> {
        let mut blocks = best..best + 1;
        while blocks.len() < scores.len()
            && self.matches.blocks.text_of(&blocks).len() < least_bytes
        {
            let above = blocks.start.checked_sub(1).map(|above| &scores[above]);
            if blocks.end == scores.len() || above > scores.get(blocks.end) {
                blocks.start -= 1;
            } else {
                blocks.end += 1;
            }
        }
        blocks
    }

    fn with_whole_definitions(&self, blocks: &Range<usize>) -> Range<usize> {
        let around = |block: usize| {
            let part = self.matches.blocks.part_of(block);
            let bytes = self.matches.blocks.text_of(&part.blocks).len();
            if part.kind == Kind::Definition && bytes <= LONGEST_WHOLE_DEFINITION {
                part.blocks.clone()
            } else {
                block..block + 1
            }
        };
        around(blocks.start).start..around(blocks.end - 1).end
    }

    /// Takes all of `blocks`, or none if they do not fit.
    fn take(&mut self, blocks: Range<usize>, budget: &mut Budget) {
        // The stretches that these blocks touch become one, so their headings are paid back.
        let around = blocks.start.saturating_sub(1)..self.is_chosen.len().min(blocks.end + 1);
        let runs = self.is_chosen[around].chunk_by(|a, b| a == b);
        let joined = runs.filter(|run| run[0]).count();
        let heading = &self.heading;
        let mut left = Budget {
            bytes: budget.bytes + joined * heading.len(),
            tokens: budget.tokens + joined * estimate(heading),
        };
        if !left.take(heading) || (self.is_empty() && !left.take(&self.wrapping)) {
            return;
        }
        let mut new_bytes = 0;
        for block in blocks.clone().filter(|block| !self.is_chosen[*block]) {
            let text = self.matches.blocks.text_of(&(block..block + 1));
            new_bytes += text.len();
            if !left.take(text) {
                return;
            }
        }
        let Some(room) = self
            .room
            .saturating_add(joined * heading.len())
            .checked_sub(new_bytes + heading.len())
        else {
            return;
        };
        self.is_chosen[blocks].fill(true);
        self.chosen_bytes += new_bytes;
        (self.room, *budget) = (room, left);
    }

    /// The chosen stretches, in the file's order.
    pub fn text(&self) -> String {
        let mut text = String::new();
        let mut block = 0;
        for run in self.is_chosen.chunk_by(|a, b| a == b) {
            if run[0] {
                let stretch = self.matches.blocks.text_of(&(block..block + run.len()));
                let first = self.matches.blocks.list[block].first_line;
                text += &heading(first, first + stretch.lines().count() - 1);
                text += stretch;
                if !stretch.ends_with('\n') {
                    text.push('\n');
                }
            }
            block += run.len();
        }
        text
    }
}

fn heading(first_line: usize, last_line: usize) -> String {
    format!("[lines {first_line}-{last_line}]\n")
}

/// The least score of a block that stands out. It is measured from the median, since some words are in every block.
fn standing_out(scores: &[f32]) -> f32 {
    let mut sorted = scores.to_vec();
    sort::by(&mut sorted, f32::total_cmp);
    let (median, best) = (sorted[sorted.len() / 2], sorted[sorted.len() - 1]);
    median + STANDING_OUT * (best - median)
}
