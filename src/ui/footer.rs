//! The rows under the text, which are drawn again and again: a running command's last lines, and the status line.
//!
//! The cursor always goes back to where the text ends. So taking the rows down is "erase from here on", which needs
//! no count of rows that a resize could make wrong.

use super::render::{Colour, TAB_STOP, fitted};
use super::width;
use crate::os::{self, TerminalSize};

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
/// A row down in the same column, scrolling if need be.
const INDEX: &str = "\x1bD";
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";
/// It steps right first, because tmux saves the screen to its history if that is erased from the corner.
const ERASE_ONWARDS: &str = "\x1b[K\x1b[C\x1b[J\x1b[D";

/// Its text is harmless, and has no tab or newline.
pub type Row = (Colour, String);

pub struct Footer {
    size: TerminalSize,
    rows: Vec<Row>,
    is_up: bool,
    /// Where the text ends. `None` if a resize has moved that.
    column: Option<usize>,
}

impl Footer {
    pub fn new() -> Footer {
        Footer {
            size: os::terminal_size(),
            rows: Vec::new(),
            is_up: false,
            column: Some(0),
        }
    }

    pub fn measure(&mut self) -> TerminalSize {
        let size = os::terminal_size();
        if size.columns != self.size.columns && self.column != Some(0) {
            self.column = None;
        }
        self.size = size;
        size
    }

    /// Returns what takes the old rows down, if they differ.
    pub fn set(&mut self, rows: Vec<Row>) -> String {
        if rows == self.rows {
            return String::new();
        }
        self.rows = rows;
        self.take_down()
    }

    pub fn take_down(&mut self) -> String {
        match (std::mem::take(&mut self.is_up), self.column) {
            (false, _) => String::new(),
            // The terminal may have echoed a key, such as ^C.
            (true, Some(0)) => ["\r", ERASE_ONWARDS].concat(),
            (true, _) => ERASE_ONWARDS.to_owned(),
        }
    }

    /// Notes that `text` is about to be written, and returns what takes the rows down if they are in its way.
    /// Most pieces of a reply only lengthen their row, and cost no drawing.
    pub fn make_way_for(&mut self, text: &str) -> String {
        let last_line = text.rsplit('\n').next().unwrap_or(text);
        let has_newline = last_line.len() < text.len();
        let mut leaves_row = has_newline || self.column == Some(0);
        let mut column = if has_newline { Some(0) } else { self.column };
        if let Some(column) = &mut column {
            leaves_row |= self.advance(column, last_line);
        }
        let erasure = if leaves_row || !self.has_room_after(column) {
            self.take_down()
        } else {
            String::new()
        };
        self.column = column;
        erasure
    }

    /// Returns whether the line wraps.
    fn advance(&self, column: &mut usize, line: &str) -> bool {
        let (mut wraps, mut is_in_style) = (false, false);
        for character in line.chars() {
            if is_in_style || character == '\x1b' {
                is_in_style = character != 'm';
            } else if character == '\t' {
                *column = (*column + 1)
                    .next_multiple_of(TAB_STOP)
                    .min(self.size.columns - 1)
                    .max(*column);
            } else {
                let width = width::of_char(character);
                if *column + width > self.size.columns {
                    (*column, wraps) = (0, true);
                }
                *column += width;
            }
        }
        wraps
    }

    pub fn note_line_ended(&mut self) {
        self.column = Some(0);
    }

    /// At the right edge a terminal remembers that it owes a wrap. A move forgets that, and a letter would be lost.
    fn has_room_after(&self, column: Option<usize>) -> bool {
        column.is_some_and(|column| column + 2 < self.size.columns)
    }

    /// Returns what draws the rows, unless they are up already.
    pub fn put_up(&mut self, has_colour: bool) -> String {
        // What scrolls off the top could never be erased.
        let rows = &self.rows[self.rows.len().saturating_sub(self.size.rows - 1)..];
        if self.is_up || rows.is_empty() || !self.has_room_after(self.column) {
            return String::new();
        }
        self.is_up = true;
        let starts_below = self.column != Some(0);
        let rows_below = rows.len() - usize::from(!starts_below);
        // Any scrolling comes first, since the saved place is one on the screen and not in the text.
        let mut drawing = INDEX.repeat(rows_below) + &"\x1b[A".repeat(rows_below);
        drawing.extend([SAVE_CURSOR, WRAP_OFF]);
        for (index, (colour, text)) in rows.iter().enumerate() {
            if index > 0 || starts_below {
                drawing += "\r\n";
            }
            let text = fitted(text, self.size.columns - 1);
            drawing += &if has_colour {
                colour.around(&text)
            } else {
                text
            };
        }
        drawing + WRAP_ON + RESTORE_CURSOR
    }
}
