//! The last lines of a running command, as plain text.

use super::footer::Row;
use super::render::Colour::Dim;
use super::render::{harmless, without_tabs};
use crate::redact;
use crate::text::{count_newlines, counted, head};

pub const KEPT_LINES: usize = 100;
const LONGEST_LINE: usize = 2000;

#[derive(Default)]
pub struct OutputTail {
    lines: Vec<String>,
    unfinished: String,
    /// How many lines came before `lines`.
    earlier: usize,
}

impl OutputTail {
    pub fn add(&mut self, skipped: usize, lines: &str, unfinished: &str) {
        let unwanted = count_newlines(lines.as_bytes()).saturating_sub(KEPT_LINES);
        if skipped + unwanted > 0 {
            // What is kept must have no gap in it.
            self.earlier += self.lines.len() + skipped + unwanted;
            self.lines.clear();
        }
        self.lines
            .extend(lines.lines().skip(unwanted).map(as_last_drawn));
        let excess = self.lines.len().saturating_sub(KEPT_LINES);
        self.lines.drain(..excess);
        self.earlier += excess;
        self.unfinished = as_last_drawn(unfinished);
    }

    /// The last `most` lines, under a count of the others.
    pub fn rows(&self, most: usize) -> Vec<Row> {
        let mut lines: Vec<&String> = self.lines.iter().chain([&self.unfinished]).collect();
        while lines.pop_if(|line| line.trim().is_empty()).is_some() {}
        let first = lines.len().saturating_sub(most);
        let mut rows = Vec::new();
        if self.earlier + first > 0 {
            rows.push((
                Dim,
                format!("  | … {}", counted(self.earlier + first, "earlier line")),
            ));
        }
        for line in &lines[first..] {
            // Blanked again, since a command may make a secret file, of which kodr learns only at its end.
            let text = without_tabs(&harmless(&redact::text(line.as_str())));
            // The bar keeps a command from passing its words off as kodr's.
            rows.push((Dim, format!("  | {text}").trim_end().to_owned()));
        }
        rows
    }
}

/// A progress bar's last frame, without the codes for colours and erasing, which some programs print even to a pipe.
fn as_last_drawn(line: &str) -> String {
    let mut frames = line.rsplit('\r').map(without_codes);
    let frame = frames.find(|frame| !frame.is_empty()).unwrap_or_default();
    match head(&frame, LONGEST_LINE) {
        start if start.len() < frame.len() => format!("{start}…"),
        _ => frame,
    }
}

fn without_codes(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        // A code is some numbers and signs, and then one letter.
        let mut rest = piece.trim_start_matches(|c| matches!(c, ' '..='?')).chars();
        rest.next();
        plain += rest.as_str();
    }
    plain
}
