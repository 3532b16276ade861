//! The result of a search: lines as `path:number: text` for as long as they fit, and then the notes.

use super::blocks::Block;
use crate::redact;
use crate::text::{count_newlines, line_end, line_start};
use crate::tokens::Budget;
use std::collections::BTreeSet;
use std::ops::Range;

/// Of a longer line, this much around the match is shown.
const SHOWN_BYTES: usize = 360;
const MORE: &str = "[There are more matches; narrow the pattern or the path.]";

pub struct Report {
    budget: Budget,
    left: Budget,
    lines: Vec<String>,
    /// `path:number` of each, since several readings of a pattern may find one line.
    shown: BTreeSet<String>,
    /// Goes before the next line, if there is one.
    heading: &'static str,
    pub is_full: bool,
    pub notes: Vec<String>,
}

impl Report {
    pub fn new(budget: Budget) -> Report {
        Report {
            budget,
            left: budget,
            lines: Vec::new(),
            shown: BTreeSet::new(),
            heading: "",
            is_full: false,
            notes: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && !self.is_full
    }

    /// Sets the lines that follow apart from those so far.
    pub fn start_section(&mut self, heading: &'static str) {
        if !self.is_empty() {
            self.heading = heading;
        }
    }

    /// Shows the line at each of `positions`, which ascend.
    pub fn add(&mut self, path: &str, block: &Block, positions: &[usize]) {
        let bytes = block.bytes;
        let (mut number, mut counted) = (block.first_line, 0);
        for &at in positions {
            number += count_newlines(&bytes[counted..at]);
            counted = at;
            let place = format!("{path}:{number}");
            if self.is_full || !self.shown.insert(place.clone()) {
                continue;
            }
            let text = excerpt(bytes, line_start(bytes, at)..line_end(bytes, at), at);
            let line = format!("{}{place}: {text}\n", std::mem::take(&mut self.heading));
            if self.left.take(&line) {
                self.lines.push(line);
            } else {
                self.is_full = true;
            }
        }
    }

    pub fn into_text(mut self) -> String {
        let mut notes = self.notes.join("\n");
        let mut left = self.budget;
        left.spend(&notes);
        let fitting = self.lines.iter().take_while(|line| left.take(line)).count();
        if self.is_full || fitting < self.lines.len() {
            self.lines.truncate(fitting);
            notes = format!("{MORE}\n{notes}");
        }
        self.lines.concat() + notes.trim_end()
    }
}

fn excerpt(bytes: &[u8], line: Range<usize>, at: usize) -> String {
    let end_of_text = line.start + bytes[line.clone()].trim_ascii_end().len();
    let latest_start = end_of_text.saturating_sub(SHOWN_BYTES);
    let mut start = at
        .saturating_sub(SHOWN_BYTES / 2)
        .min(latest_start)
        .max(line.start);
    let mut end = end_of_text.min(start + SHOWN_BYTES);
    // No cut goes through a character, which has at most three bytes after its first.
    for (cut, limit) in [(&mut start, line.start), (&mut end, end_of_text)] {
        if *cut != limit {
            let rest = bytes[*cut..end_of_text].iter().take(3);
            *cut += rest.take_while(|byte| **byte & 0xC0 == 0x80).count();
        }
    }
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    let text = redact::part(bytes, start..end);
    let text = text.trim_start_matches('\u{feff}');
    format!(
        "{}{text}{}",
        mark(start > line.start),
        mark(end < end_of_text)
    )
}
