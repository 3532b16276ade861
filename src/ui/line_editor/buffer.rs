//! The text that is being written, with its cursor. It knows nothing of terminals.

use super::clusters;
use super::keys::Motion;
use crate::text::line_start;
use crate::ui::width::is_combining;
use std::ops::Range;

#[derive(Default)]
pub struct Buffer {
    pub text: String,
    /// In bytes.
    pub cursor: usize,
    /// For undo, oldest first: where each edit's text is, and what it replaced.
    edits: Vec<(Range<usize>, String)>,
}

impl Buffer {
    pub fn holding(text: &str) -> Buffer {
        Buffer {
            text: text.to_owned(),
            cursor: text.len(),
            edits: Vec::new(),
        }
    }

    /// The one way to change the text. It leaves the cursor after `new`, and returns what was there.
    pub fn replace(&mut self, range: Range<usize>, new: &str) -> String {
        let old = self.splice(range.clone(), new);
        if old != new {
            self.edits.push((range.start..self.cursor, old.clone()));
        }
        old
    }

    fn splice(&mut self, range: Range<usize>, new: &str) -> String {
        let after = self.text.split_off(range.end);
        let old = self.text.split_off(range.start);
        self.text += new;
        self.cursor = self.text.len();
        self.text += &after;
        old
    }

    /// Makes the last edit a part of the one before, if it only added to that. A typed word is then undone whole.
    pub fn join_last_edits(&mut self) {
        if let [.., (earlier, _), (last, old)] = &mut self.edits[..]
            && earlier.end == last.start
            && old.is_empty()
        {
            earlier.end = last.end;
            self.edits.pop();
        }
    }

    pub fn undo(&mut self) {
        if let Some((range, old)) = self.edits.pop() {
            self.splice(range, &old);
        }
    }

    /// Swaps the characters on both sides of the cursor, or the last two of a line.
    pub fn transpose(&mut self) {
        let is_at_end = self.cursor == self.target(Motion::LineEnd);
        let middle = if is_at_end {
            self.target(Motion::Left)
        } else {
            self.cursor
        };
        let (start, end) = (
            clusters::start(&self.text, middle),
            clusters::end(&self.text, middle),
        );
        if start < middle {
            let swapped = self.text[middle..end].to_owned() + &self.text[start..middle];
            self.replace(start..end, &swapped);
        }
    }

    /// Where `motion` leads from the cursor.
    pub fn target(&self, motion: Motion) -> usize {
        let (before, after) = self.text.split_at(self.cursor);
        match motion {
            Motion::Left => clusters::start(&self.text, self.cursor),
            Motion::Right => clusters::end(&self.text, self.cursor),
            Motion::WordLeft => self.word_start(is_in_word),
            Motion::BlankLeft => self.word_start(|character| !character.is_whitespace()),
            Motion::WordRight => self.word_end(),
            Motion::LineStart => line_start(before.as_bytes(), before.len()),
            Motion::LineEnd => self.cursor + after.find('\n').unwrap_or(after.len()),
            Motion::Start => 0,
            Motion::End => self.text.len(),
        }
    }

    fn word_start(&self, is_in_word: fn(char) -> bool) -> usize {
        let before = self.text[..self.cursor].char_indices().rev();
        let word = before
            .skip_while(|(_, c)| !is_in_word(*c))
            .take_while(|(_, c)| is_in_word(*c));
        word.last().map_or(0, |(at, first)| {
            clusters::start(&self.text, at + first.len_utf8())
        })
    }

    fn word_end(&self) -> usize {
        let mut end = self.cursor;
        for is_word in [false, true] {
            while self.text[end..]
                .chars()
                .next()
                .is_some_and(|next| is_in_word(next) == is_word)
            {
                end = clusters::end(&self.text, end);
            }
        }
        end
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || is_combining(character)
}
