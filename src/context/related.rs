//! A change to one block often needs one to another that uses the same names: the field that it sets, the function that
//! it calls. So a block gains from the good matches with which it shares names, the more the rarer those names are.

use super::blocks::Blocks;
use crate::text::fingerprint;

/// Shorter words are mostly keywords and counters.
const SHORTEST_NAME: usize = 4;
/// Names are told apart by a hash. With a slot for so many bytes of text, few share one.
const BYTES_PER_SLOT: usize = 8;

#[derive(Clone, Copy, Default)]
struct Name {
    /// How many blocks use it, and their odds together.
    blocks: f32,
    odds: f32,
    /// Counting from 1, so that a block is counted once.
    last_block: u32,
}

/// For each block, the mean odds of the other blocks that use its names, where the file's mean is 1.
pub fn odds_of_related(blocks: &Blocks, odds: &[f32]) -> Vec<f32> {
    let mut names = vec![Name::default(); blocks.text.len() / BYTES_PER_SLOT + 1];
    let mut slots_by_block = Vec::new();
    for (index, block) in blocks.list.iter().enumerate() {
        let text = &blocks.text.as_bytes()[block.bytes.clone()];
        let words = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        let mut slots = Vec::new();
        for word in words.filter(|word| word.len() >= SHORTEST_NAME) {
            let slot = fingerprint(word) as usize % names.len();
            let name = &mut names[slot];
            if name.last_block as usize <= index {
                name.last_block = index as u32 + 1;
                name.blocks += 1.0;
                name.odds += odds[index];
                slots.push(slot);
            }
        }
        slots_by_block.push(slots);
    }

    let mean_odds = odds.iter().sum::<f32>() / odds.len() as f32;
    let mut related = Vec::new();
    for (slots, own_odds) in slots_by_block.iter().zip(odds) {
        let of_others = |slot: &usize| (names[*slot].odds - own_odds) / names[*slot].blocks;
        // With something added, a block of one name does not owe everything to it.
        let count = slots.len() as f32 + 3.0;
        related.push(slots.iter().map(of_others).sum::<f32>() / count / mean_odds);
    }
    related
}
