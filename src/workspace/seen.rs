//! What the model has been shown of each file. It may replace a file only if it has seen all of it, as it is now.
//! Likewise, it may insist on a change only once it has seen why that was refused.

use super::contents::Contents;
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
    /// A fingerprint of each change that a guard has refused, oldest first.
    refusals: Vec<u64>,
    /// How many of them the model has been sent.
    refusals_delivered: usize,
}

impl SeenFiles {
    pub fn note_whole(&mut self, path: &str, contents: &[u8]) {
        self.note_lines(path, contents, 0..0, true);
    }

    /// Who has seen all of a file, and then a change to it, has seen all of the result.
    pub fn note_edit(&mut self, path: &str, edited: &Contents, was_seen_whole: bool) {
        // The size is judged here too, since a slice of a large edited file would be a copy of it.
        if edited.len() <= MAX_TRACKED_BYTES {
            self.note_lines(path, edited, 0..0, was_seen_whole);
        }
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
        let fingerprint = fingerprint(contents);
        let mut seen_file = match self.files.get(path) {
            Some(earlier) if earlier.fingerprint == fingerprint => *earlier,
            // What was shown of other contents counts for nothing.
            _ => SeenFile {
                fingerprint,
                lines: 0,
                whole: false,
                is_on_its_way: false,
            },
        };
        if shown.start <= seen_file.lines {
            seen_file.lines = seen_file.lines.max(shown.end);
            seen_file.is_on_its_way |= to_the_end && !seen_file.whole && !shown.is_empty();
            seen_file.whole |= to_the_end;
        }
        self.files.insert(path.to_owned(), seen_file);
        self.unsaved.push(path.to_owned());
    }

    pub fn note_move(&mut self, from: &str, to: &str) {
        if let Some(seen_file) = self.files.remove(from) {
            self.files.insert(to.to_owned(), seen_file);
            self.unsaved.retain(|path| path != from);
            self.unsaved.push(to.to_owned());
        }
    }

    pub fn is_whole(&self, path: &str, contents: &[u8]) -> bool {
        self.files.get(path).is_some_and(|seen_file| {
            seen_file.whole
                && !seen_file.is_on_its_way
                && seen_file.fingerprint == fingerprint(contents)
        })
    }

    pub fn note_refusal(&mut self, change: u64) {
        self.refusals.push(change);
    }

    pub fn knows_refusal(&self, change: u64) -> bool {
        self.refusals[..self.refusals_delivered].contains(&change)
    }

    /// Whether a change was refused earlier in the reply whose calls are running.
    pub fn has_refusal_on_its_way(&self) -> bool {
        self.refusals.len() > self.refusals_delivered
    }

    /// A request is about to take the latest results to the model.
    pub fn deliver(&mut self) {
        for seen_file in self.files.values_mut() {
            seen_file.is_on_its_way = false;
        }
        self.refusals_delivered = self.refusals.len();
    }

    pub fn mark_all_unsaved(&mut self) {
        self.unsaved = self.files.keys().cloned().collect();
    }
}
