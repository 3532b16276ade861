//! Drawing the prompt and the text below the conversation. It remembers what is on the screen, and writes only the
//! rows that differ, so a key costs the same few bytes however long the message is.

use super::layout::{self, visible};
use crate::os::{self, TerminalSize};
use crate::text::head;
use crate::ui::render::Colour::{self, Dim, Plain, Yellow};
use crate::ui::screen::{Screen, Stream};
use crate::ui::width;

/// While wrapping is off, a row that the terminal finds wider than kodr does still takes one row.
const WRAPPING_OFF: &str = "\x1b[?7l";
const WRAPPING_ON: &str = "\x1b[?7h";
const ERASE_ROW: &str = "\r\x1b[K";
/// From the second column, because tmux takes an erase from the top corner for `clear`, and saves the screen.
const ERASE_FROM_ROW: &str = "\r \x1b[J\r\x1b[K";
const ERASE_SCREEN: &str = "\x1b[H\x1b[2J";

/// What is to be shown.
pub struct Frame<'a> {
    pub prompt: &'a str,
    pub text: &'a str,
    pub cursor: usize,
    /// Shown below the text.
    pub note: &'a str,
}

#[derive(PartialEq)]
struct Row {
    text: String,
    /// For the first `coloured_bytes` of it.
    colour: Colour,
    coloured_bytes: usize,
}

pub struct Painter<'a> {
    screen: &'a mut Screen,
    size: TerminalSize,
    drawn: Vec<Row>,
    /// Where the terminal's cursor is: an index into `drawn`, and a place in that row's text.
    row: usize,
    offset: usize,
    /// Of a text that is taller than the screen, the rows that have scrolled off the top.
    scrolled: usize,
}

impl Painter<'_> {
    pub fn new(screen: &mut Screen) -> Painter<'_> {
        screen.end_line();
        screen.flush();
        Painter {
            screen,
            size: os::terminal_size(),
            drawn: Vec::new(),
            row: 0,
            offset: 0,
            scrolled: 0,
        }
    }

    pub fn is_resized(&self) -> bool {
        os::terminal_size() != self.size
    }

    pub fn draw(&mut self, frame: &Frame) {
        if self.is_resized() {
            self.erase();
        }
        let (rows, cursor_row, offset) = self.lay_out(frame);
        self.send(WRAPPING_OFF);
        for (index, row) in rows.iter().enumerate() {
            match self.drawn.get(index) {
                Some(old) if old == row => {}
                Some(old) if self.is_only_longer(index, old, row) => {
                    self.write(row, row.text.len())
                }
                _ => {
                    self.go_to(index, ERASE_ROW);
                    self.write(row, row.text.len());
                }
            }
        }
        if rows.len() < self.drawn.len() {
            self.go_to(rows.len(), ERASE_FROM_ROW);
        }
        // Writing the start of the row again puts the cursor right by the terminal's own idea of widths. An input
        // method shows its candidates there.
        if (self.row, self.offset) != (cursor_row, offset) {
            self.go_to(cursor_row, "\r");
            self.write(&rows[cursor_row], offset);
        }
        self.send(WRAPPING_ON);
        self.screen.note_line_ended(); // These rows are erased, or ended, by the painter alone.
        self.screen.flush();
        self.drawn = rows;
    }

    /// The usual case of typing at the end, which needs only the new characters.
    fn is_only_longer(&self, index: usize, old: &Row, new: &Row) -> bool {
        (self.row, self.offset) == (index, old.text.len())
            && (old.colour, old.coloured_bytes) == (new.colour, new.coloured_bytes)
            && new.text.strip_prefix(&old.text).is_some_and(str::is_ascii)
    }

    /// The rows that fit on the screen, with the cursor's row and its place in that.
    fn lay_out(&mut self, frame: &Frame) -> (Vec<Row>, usize, usize) {
        let TerminalSize {
            columns,
            rows: height,
        } = self.size;
        let whole = frame.prompt.to_owned() + frame.text;
        let ranges = layout::rows(&whole, columns);
        let cursor = frame.prompt.len() + frame.cursor;
        let cursor_row = layout::row_of(&ranges, cursor);

        // Rows that left the top of the screen could never be redrawn, so only a window of the text is shown.
        let mut note = frame.note.to_owned();
        if note.is_empty() && ranges.len() > height {
            note = format!("[row {} of {}]", cursor_row + 1, ranges.len());
        }
        let mut note_ranges = layout::rows(&note, columns);
        note_ranges.truncate(if note.is_empty() { 0 } else { height / 2 });
        let shown = ranges.len().min(height - note_ranges.len());
        let least_scrolled = (cursor_row + 1).saturating_sub(shown);
        self.scrolled = self
            .scrolled
            .max(least_scrolled)
            .min(cursor_row)
            .min(ranges.len() - shown);

        let mut rows = Vec::new();
        for range in &ranges[self.scrolled..][..shown] {
            let text = &whole[range.clone()];
            let of_prompt = head(text, frame.prompt.len().saturating_sub(range.start));
            rows.push(Row {
                text: visible(text),
                colour: Yellow,
                coloured_bytes: visible(of_prompt).len(),
            });
        }
        for range in note_ranges {
            let text = visible(&note[range]);
            rows.push(Row {
                coloured_bytes: text.len(),
                text,
                colour: Dim,
            });
        }
        let offset = visible(&whole[ranges[cursor_row].start..cursor]).len();
        (rows, cursor_row - self.scrolled, offset)
    }

    /// Leaves the whole text in the conversation. Here the terminal wraps it, so that it can be copied as it was typed.
    pub fn finish(&mut self, frame: &Frame) {
        self.erase();
        self.screen
            .write(Stream::Err, Yellow, &visible(frame.prompt));
        self.screen
            .write(Stream::Err, Plain, &(visible(frame.text) + "\n"));
        self.screen.flush();
    }

    fn erase(&mut self) {
        let size = os::terminal_size();
        if size.columns < self.size.columns {
            self.row = self.row_after_narrowing(size.columns);
        }
        self.size = size;
        if !self.drawn.is_empty() {
            self.go_to(0, ERASE_FROM_ROW);
        }
        self.drawn.clear();
    }

    pub fn clear_screen(&mut self) {
        self.erase();
        self.send(ERASE_SCREEN);
    }

    /// For when others have written to the terminal. The next frame is drawn whole, where the cursor now is.
    pub fn forget(&mut self) {
        self.drawn.clear();
        self.row = 0;
    }

    /// Terminals fold the rows that no longer fit, and keep the cursor on its character.
    fn row_after_narrowing(&self, columns: usize) -> usize {
        let folds = |text: &str| width::of_text(text).saturating_sub(1) / columns;
        let Some(current) = self.drawn.get(self.row) else {
            return 0;
        };
        let above: usize = self.drawn[..self.row]
            .iter()
            .map(|row| 1 + folds(&row.text))
            .sum();
        above + folds(&current.text[..current.text.ceil_char_boundary(self.offset + 1)])
    }

    /// `then` must leave the cursor at the start of the row.
    fn go_to(&mut self, row: usize, then: &str) {
        if row < self.row {
            self.send(&format!("\x1b[{}A", self.row - row));
        } else {
            // Unlike the code for "down", a newline scrolls at the foot of the screen.
            self.send(&"\n".repeat(row - self.row));
        }
        self.send(then);
        (self.row, self.offset) = (row, 0);
    }

    /// From the cursor up to `end`.
    fn write(&mut self, row: &Row, end: usize) {
        let middle = row.coloured_bytes.max(self.offset).min(end);
        if middle > self.offset {
            self.screen
                .write(Stream::Err, row.colour, &row.text[self.offset..middle]);
        }
        self.screen
            .write(Stream::Err, Plain, &row.text[middle..end]);
        self.offset = end;
    }

    fn send(&mut self, code: &str) {
        self.screen.write_bytes(Stream::Err, code.as_bytes());
    }
}
