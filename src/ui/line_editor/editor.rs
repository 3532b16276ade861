//! What each key does to a message.

use super::buffer::Buffer;
use super::keys::{Key, Motion};
use super::painter::Frame;
use super::{Completer, Console, History, MAX_MESSAGE_BYTES, layout};
use crate::error::Result;
use crate::os;
use std::ops::Range;

struct Editor<'a> {
    prompt: &'a str,
    buffer: Buffer,
    /// Shown until the next key.
    note: String,
    last_key: Key,
    /// The column that Up and Down keep to, across shorter rows.
    column: usize,
    history: &'a [String],
    /// Which message of the history is shown. One past its end is the new one.
    recalled: usize,
    /// The messages that the user has moved away from, as they were left.
    visited: Vec<(usize, Buffer)>,
    /// No other key has come since a message was recalled.
    is_browsing: bool,
}

impl Console<'_> {
    /// `None` when the user leaves.
    pub fn read_message(
        &mut self,
        prompt: &str,
        history: &History,
        completer: &Completer,
    ) -> Result<Option<String>> {
        self.keyboard.bring_back();
        self.edit(prompt, &history.messages, Some(completer))
    }

    /// `None` after Escape or Ctrl-D.
    pub(super) fn read_answer(&mut self, prompt: &str) -> Result<Option<String>> {
        self.edit(prompt, &[], None)
    }

    fn edit(
        &mut self,
        prompt: &str,
        history: &[String],
        completer: Option<&Completer>,
    ) -> Result<Option<String>> {
        let mut editor = Editor {
            prompt,
            buffer: Buffer::default(),
            note: String::new(),
            last_key: Key::Enter,
            column: 0,
            history,
            recalled: history.len(),
            visited: Vec::new(),
            is_browsing: false,
        };
        let is_answer = completer.is_none();
        let is_sent = loop {
            let mut key = self.next_key(&editor.frame())?;
            editor.note.clear();
            if key == Key::Search && !is_answer {
                key = self.search(&mut editor)?;
            }
            match (&key, completer) {
                (Key::Enter, _) if editor.last_key == Key::Char('\\') => editor.continue_line(),
                (Key::Enter, _) | (Key::Newline, None) => break true,
                (Key::HangUp, _) => break false,
                // It may have been meant as the next message, so Ctrl-Y can bring it back there.
                (Key::Escape, None) => {
                    self.keyboard.cut_text = editor.buffer.replace(0..editor.buffer.text.len(), "");
                    break false;
                }
                (Key::CtrlD, _) if editor.buffer.text.is_empty() => break false,
                (Key::CtrlC, None) => return Err(self.interrupt(&editor.frame())),
                (Key::Tab, Some(completer)) => editor.complete(completer),
                _ => editor.press(&key, &mut self.keyboard.cut_text),
            }
            editor.is_browsing &= matches!(key, Key::Up | Key::Down);
            editor.last_key = key;
        };
        self.painter.finish(&editor.frame());
        Ok(is_sent.then(|| editor.buffer.text.trim_end().to_owned()))
    }

    /// Ctrl-R. Returns the key that ended the search, which then acts on the message that was found.
    fn search(&mut self, editor: &mut Editor) -> Result<Key> {
        let first_shown = editor.recalled;
        let mut query = String::new();
        let mut is_found = true;
        loop {
            let prompt = format!(
                "({}: {query}) ",
                if is_found { "search" } else { "not found" }
            );
            let key = self.next_key(&Frame {
                prompt: &prompt,
                ..editor.frame()
            })?;
            let mut end = editor.history.len();
            match key {
                Key::Char(character) => query.push(character),
                Key::Paste(text) => query += &text,
                Key::Erase(Motion::Left) => drop(query.pop()),
                Key::Search => end = editor.recalled,
                Key::CtrlC | Key::CtrlG => {
                    editor.recall(first_shown);
                    return Ok(Key::Escape);
                }
                // What is shown is not what was asked for, so it is not sent.
                Key::Enter if !is_found => return Ok(Key::Escape),
                Key::Tab => return Ok(Key::Escape),
                other => {
                    editor.last_key = Key::Search;
                    return Ok(other);
                }
            }
            let wanted = query.to_lowercase();
            let is_match = |message: &String| {
                let is_repeat = end < editor.history.len() && *message == editor.buffer.text;
                !is_repeat && message.to_lowercase().contains(&wanted)
            };
            let found = editor.history[..end].iter().rposition(is_match);
            is_found = found.is_some();
            editor.recall(found.unwrap_or(editor.recalled));
        }
    }
}

impl Editor<'_> {
    fn frame(&self) -> Frame<'_> {
        Frame {
            prompt: self.prompt,
            text: &self.buffer.text,
            cursor: self.buffer.cursor,
            note: &self.note,
        }
    }

    fn press(&mut self, key: &Key, cut_text: &mut String) {
        match key {
            Key::Char(character) => {
                self.insert(character.encode_utf8(&mut [0; 4]));
                if matches!(self.last_key, Key::Char(_)) && *character != ' ' {
                    self.buffer.join_last_edits();
                }
            }
            Key::Paste(text) => self.insert(text),
            Key::Newline => self.insert("\n"),
            Key::Yank => self.insert(cut_text),
            Key::Move(motion) => self.buffer.cursor = self.buffer.target(*motion),
            Key::Erase(motion) => self.erase(*motion, cut_text),
            Key::CtrlD => self.erase(Motion::Right, cut_text),
            Key::Up | Key::Down => self.go_up_or_down(*key == Key::Up),
            Key::Transpose => self.buffer.transpose(),
            Key::Undo => self.buffer.undo(),
            Key::CtrlC if self.buffer.text.is_empty() => self.note += "Ctrl-D leaves.",
            Key::CtrlC => {
                *cut_text = self.buffer.replace(0..self.buffer.text.len(), "");
                self.visited.clear();
                self.recalled = self.history.len();
                self.note += "Ctrl-Y brings that back.";
            }
            _ => {}
        }
    }

    fn insert(&mut self, text: &str) {
        self.replace(self.buffer.cursor..self.buffer.cursor, text);
    }

    fn replace(&mut self, range: Range<usize>, text: &str) {
        if self.buffer.text.len() - range.len() + text.len() > MAX_MESSAGE_BYTES {
            self.note += "That was left out: a message is limited to 1 MiB. Save it in a file, and name the file.";
        } else {
            self.buffer.replace(range, text);
        }
    }

    /// A backslash and Enter start a new line on any terminal. A shell command needs to keep the backslash.
    fn continue_line(&mut self) {
        let cursor = self.buffer.cursor;
        let is_dropped =
            self.buffer.text[..cursor].ends_with('\\') && !self.buffer.text.starts_with('!');
        self.replace(cursor - usize::from(is_dropped)..cursor, "\n");
    }

    fn erase(&mut self, motion: Motion, cut_text: &mut String) {
        let cursor = self.buffer.cursor;
        // At the edge of a line, the line break goes.
        let target = match (motion, self.buffer.target(motion)) {
            (Motion::LineStart, target) if target == cursor => self.buffer.target(Motion::Left),
            (Motion::LineEnd, target) if target == cursor => self.buffer.target(Motion::Right),
            (_, target) => target,
        };
        let erased = self
            .buffer
            .replace(cursor.min(target)..cursor.max(target), "");
        // Several cuts in a row come back as one.
        let is_cut = |motion| !matches!(motion, Motion::Left | Motion::Right);
        if is_cut(motion) && !erased.is_empty() {
            if !matches!(self.last_key, Key::Erase(last) if is_cut(last)) {
                cut_text.clear();
            }
            cut_text.insert_str(if target < cursor { 0 } else { cut_text.len() }, &erased);
        }
    }

    /// Through the rows of the message, and past its first or last row through the history.
    fn go_up_or_down(&mut self, is_up: bool) {
        let step = |index: usize| {
            if is_up {
                index.checked_sub(1)
            } else {
                Some(index + 1)
            }
        };
        let whole = self.prompt.to_owned() + &self.buffer.text;
        let rows = layout::rows(&whole, os::terminal_size().columns);
        let cursor = self.prompt.len() + self.buffer.cursor;
        let row = layout::row_of(&rows, cursor);
        if self.is_browsing || !matches!(self.last_key, Key::Up | Key::Down) {
            self.column = layout::width_of(&whole[rows[row].start..cursor]);
        }
        let of_text = layout::row_of(&rows, self.prompt.len())..rows.len();
        if let Some(next) = step(row).filter(|next| of_text.contains(next) && !self.is_browsing) {
            let position = layout::position_at(&whole, &rows, next, self.column);
            self.buffer.cursor = position.saturating_sub(self.prompt.len());
        } else if let Some(index) = step(self.recalled).filter(|index| *index <= self.history.len())
        {
            self.recall(index);
            self.is_browsing = true;
        }
    }

    fn recall(&mut self, index: usize) {
        self.visited
            .push((self.recalled, std::mem::take(&mut self.buffer)));
        self.recalled = index;
        if let Some(place) = self
            .visited
            .iter()
            .position(|(visited, _)| *visited == index)
        {
            self.buffer = self.visited.swap_remove(place).1;
        } else if let Some(message) = self.history.get(index) {
            self.buffer = Buffer::holding(message);
        }
    }

    fn complete(&mut self, completer: &Completer) {
        let (start, cursor) = (self.buffer.target(Motion::LineStart), self.buffer.cursor);
        // At the start of a further line, Tab is for indenting code.
        if start > 0 && self.buffer.text[start..cursor].trim().is_empty() {
            return self.insert("\t");
        }
        let completion = completer.complete(&self.buffer.text[..cursor]);
        self.note = completion.note;
        self.replace(completion.start..cursor, &completion.text);
    }
}
