//! What the model has been shown of each file. It may replace a file only if it has seen all of it, as it is now.

use crate::text::fingerprint;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// No window holds a larger file, so none is tracked.
pub const MAX_TRACKED_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Sight {
    pub fingerprint: u64,
    /// How many lines from the start were shown, with no gap.
    lines: usize,
    whole: bool,
    /// The read that completed it is in the same reply, so the model has yet to see the result.
    #[serde(skip)]
    is_on_its_way: bool,
}

#[derive(Clone, Default)]
pub struct Seen {
    pub files: BTreeMap<String, Sight>,
    /// Paths whose sight the journal does not have yet.
    pub unsaved: Vec<String>,
}

impl Seen {
    pub fn note_whole(&mut self, path: &str, contents: &[u8]) {
        self.note_lines(path, contents, 0..0, true);
    }

    /// `shown` counts from zero. Page after page adds up to the whole file.
    pub fn note_lines(
        &mut self,
        path: &str,
        contents: &[u8],
        shown: std::ops::Range<usize>,
        to_the_end: bool,
    ) {
        if contents.len() > MAX_TRACKED_BYTES {
            return;
        }
        let blank = Sight {
            fingerprint: fingerprint(contents),
            lines: 0,
            whole: false,
            is_on_its_way: false,
        };
        let mut sight = self
            .files
            .get(path)
            .copied()
            .filter(|old| old.fingerprint == blank.fingerprint)
            .unwrap_or(blank);
        if shown.start <= sight.lines {
            sight.lines = sight.lines.max(shown.end);
            sight.is_on_its_way |= to_the_end && !sight.whole && !shown.is_empty();
            sight.whole |= to_the_end;
        }
        self.files.insert(path.to_owned(), sight);
        self.unsaved.push(path.to_owned());
    }

    pub fn is_whole(&self, path: &str, contents: &[u8]) -> bool {
        self.files.get(path).is_some_and(|sight| {
            sight.whole && !sight.is_on_its_way && sight.fingerprint == fingerprint(contents)
        })
    }

    /// A request is about to take the latest results to the model.
    pub fn deliver(&mut self) {
        self.files
            .values_mut()
            .for_each(|sight| sight.is_on_its_way = false);
    }

    pub fn mark_all_unsaved(&mut self) {
        self.unsaved = self.files.keys().cloned().collect();
    }
}
