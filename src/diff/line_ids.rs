//! Numbers for lines, so that comparing two costs one instruction. This is most of the work of a large diff, which is
//! why it has a hash table of its own: std's takes several times as long.

use std::hash::{BuildHasher, RandomState};

/// A line of the old text has the number, from 1, of the first line that equals it.
pub type LineId = u32;

/// For every new line that the old text lacks. New lines are compared only with old ones, so they can share it.
const NOT_IN_OLD: LineId = 0;

/// An open-addressing table of the old text's distinct lines.
struct Table<'a> {
    lines: &'a [&'a [u8]],
    slots: Vec<Slot>,
    /// Random, so that no file can be made to collide and take quadratic time. The ids do not depend on it.
    seed: u64,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    id: LineId,
    /// Rules out most other lines without a look at their text.
    hash: u32,
}

pub fn assign(old: &[&[u8]], new: &[&[u8]]) -> (Vec<LineId>, Vec<LineId>) {
    let mut table = Table {
        lines: old,
        slots: vec![Slot::default(); (old.len() * 3 / 2 + 1).next_power_of_two()],
        seed: RandomState::new().hash_one(0u8) | 1,
    };
    // Hashed in a pass of their own, so that the processor can wait for several slots at once in the next.
    let mut old_ids: Vec<u32> = old.iter().map(|line| table.hash(line)).collect();
    for (index, hash_then_id) in old_ids.iter_mut().enumerate() {
        let hash = *hash_then_id;
        let slot = table.slot(old[index], hash);
        if slot.id == NOT_IN_OLD {
            *slot = Slot {
                id: index as LineId + 1,
                hash,
            };
        }
        *hash_then_id = slot.id;
    }

    let mut new_ids = Vec::with_capacity(new.len());
    // Most new lines are simply the next old one, which saves looking them up.
    let mut expected = 0;
    for line in new {
        if old.get(expected) == Some(line) {
            new_ids.push(old_ids[expected]);
            expected += 1;
        } else {
            let id = table.slot(line, table.hash(line)).id;
            new_ids.push(id);
            expected = id as usize;
        }
    }
    (old_ids, new_ids)
}

impl Table<'_> {
    /// The slot that has `line`, or else the free one where it belongs.
    fn slot(&mut self, line: &[u8], hash: u32) -> &mut Slot {
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let slot = self.slots[index];
            if slot.id == NOT_IN_OLD
                || (slot.hash == hash && self.lines[slot.id as usize - 1] == line)
            {
                return &mut self.slots[index];
            }
            index = (index + 1) & mask;
        }
    }

    /// Eight bytes at a time, each mixed in by a wide multiplication that is folded onto itself.
    fn hash(&self, line: &[u8]) -> u32 {
        let mix = |state: u64, word: u64| {
            let product = u128::from(state ^ word) * 0x9E37_79B9_7F4A_7C15;
            product as u64 ^ (product >> 64) as u64
        };
        let (words, rest) = line.as_chunks::<8>();
        let mut state = self.seed;
        for word in words {
            state = mix(state, u64::from_le_bytes(*word));
        }
        let mut last_word = 1;
        for &byte in rest {
            last_word = last_word << 8 | u64::from(byte);
        }
        mix(state, last_word) as u32
    }
}
