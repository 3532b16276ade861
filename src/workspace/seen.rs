//! What the model has been shown of each file. It may replace a file only if it has seen all of it, as it is now.

use crate::text::fingerprint;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// No window holds a larger file, so none is tracked.
pub const MAX_TRACKED_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct SeenFile {
    pub fingerprint: u64,
    /// How many lines from the start were shown, with no gap.
    lines: usize,
    whole: bool,
    /// The read that completed it is in the same reply, so the model has yet to see the result.
    #[serde(skip)]
    is_on_its_way: bool,
}

#[derive(Clone, Default)]
pub struct SeenFiles {
    pub files: BTreeMap<String, SeenFile>,
    /// Paths whose sight the journal does not have yet.
    pub unsaved: Vec<String>,
}

impl SeenFiles {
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
        let blank = SeenFile {
            fingerprint: fingerprint(contents),
            lines: 0,
            whole: false,
            is_on_its_way: false,
        };
        let mut seen_file = self
            .files
            .get(path)
            .copied()
            .filter(|old| old.fingerprint == blank.fingerprint)
            .unwrap_or(blank);
        if shown.start <= seen_file.lines {
            seen_file.lines = seen_file.lines.max(shown.end);
            seen_file.is_on_its_way |= to_the_end && !seen_file.whole && !shown.is_empty();
            seen_file.whole |= to_the_end;
        }
        self.files.insert(path.to_owned(), seen_file);
        self.unsaved.push(path.to_owned());
    }

    pub fn is_whole(&self, path: &str, contents: &[u8]) -> bool {
        self.files.get(path).is_some_and(|seen_file| {
            seen_file.whole
                && !seen_file.is_on_its_way
                && seen_file.fingerprint == fingerprint(contents)
        })
    }

    /// A request is about to take the latest results to the model.
    pub fn deliver(&mut self) {
        self.files
            .values_mut()
            .for_each(|seen_file| seen_file.is_on_its_way = false);
    }

    pub fn mark_all_unsaved(&mut self) {
        self.unsaved = self.files.keys().cloned().collect();
    }
}
