//! The keys that have been pressed and not yet used. They are collected while the model works too, so none is lost,
//! and those that came before a question are set aside, so none answers it.

use super::MAX_MESSAGE_BYTES;
use super::keys::{Decoder, Key, Motion};
use crate::os::{self, Ready, TerminalMode};
use crate::ui::render::harmless;
use crate::ui::width;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::time::{Duration, Instant};

/// Bytes that follow each other more quickly than this were pasted.
const PASTE_GAP: Duration = Duration::from_millis(5);
const LONGEST_KEY_BYTES: usize = 16;
/// Keys that follow each other more quickly than this are parts of one text.
const TYPING_GAP: Duration = Duration::from_millis(500);
const PREVIEW_LABEL: &str = "typed: ";
const PREVIEWED_KEYS: usize = 400;

#[derive(Default)]
pub struct Keyboard {
    decoder: Decoder,
    last_arrival: Option<Instant>,
    waiting: VecDeque<Key>,
    /// For the next message.
    set_aside: VecDeque<Key>,
    /// When the last key that was set aside arrived, unless that was Enter.
    last_typing: Option<Instant>,
    /// When a single key last answered a question.
    pub(super) last_answer: Option<Instant>,
    /// What Ctrl-Y brings back. It lasts from one message to the next.
    pub(super) cut_text: String,
}

impl Keyboard {
    /// Until the guard is dropped, the terminal is in `mode`.
    pub fn take_terminal(&mut self, mode: TerminalMode) -> os::ModeGuard {
        let was_usual = TerminalMode::current() == TerminalMode::Usual;
        let guard = mode.enter();
        if was_usual && let Some(mut burst) = read_burst(Duration::ZERO) {
            // The terminal's own editing has already translated Enter and Ctrl-D.
            for byte in &mut burst {
                match byte {
                    b'\n' => *byte = b'\r',
                    0 => *byte = 0x04,
                    _ => {}
                }
            }
            self.decode(&burst);
        }
        guard
    }

    /// Takes in what arrives within `limit`. Returns whether anything did.
    pub(super) fn listen(&mut self, limit: Duration) -> bool {
        if let Some(burst) = read_burst(limit) {
            self.decode(&burst);
            return true;
        }
        let silence = self
            .last_arrival
            .map_or(Duration::ZERO, |time| time.elapsed());
        if self
            .decoder
            .patience()
            .is_some_and(|patience| silence > patience)
        {
            self.decoder.give_up(&mut self.waiting);
        }
        false
    }

    fn decode(&mut self, burst: &[u8]) {
        if burst.is_empty() {
            return self.waiting.push_back(Key::HangUp);
        }
        self.last_arrival = Some(Instant::now());
        self.decoder.feed(burst, &mut self.waiting);
    }

    /// While the model works. The terminal holds only 4 KB, and a Ctrl-C behind more than that would not get through.
    pub fn read_ahead(&mut self) {
        if TerminalMode::current() == TerminalMode::Usual
            || self.waiting.back() == Some(&Key::HangUp)
        {
            return;
        }
        os::regain_terminal();
        self.listen(Duration::ZERO);
        // Escape stops the turn too. Ctrl-C is a key here only if it came while the terminal was still in raw mode.
        if let Some(index) = self
            .waiting
            .iter()
            .position(|key| matches!(key, Key::Escape | Key::CtrlC))
        {
            self.waiting.remove(index);
            os::interrupt();
        }
    }

    /// A row with the end of what has been typed ahead, so that nobody has to type blind. Empty if there is nothing.
    pub fn preview(&self, columns: usize) -> String {
        let mut text = String::new();
        let count = self.set_aside.len() + self.waiting.len();
        for key in self
            .set_aside
            .iter()
            .chain(&self.waiting)
            .skip(count.saturating_sub(PREVIEWED_KEYS))
        {
            match key {
                Key::Char(character) => text.push(*character),
                Key::Paste(_) => text += "[paste]",
                Key::Enter | Key::Newline => text.push('↵'),
                Key::Erase(Motion::Left) => drop(text.pop()),
                Key::Erase(Motion::LineStart) => {
                    text.truncate(text.rfind('↵').map_or(0, |at| at + '↵'.len_utf8()))
                }
                Key::Erase(Motion::BlankLeft) => {
                    text.truncate(text.trim_end().rfind(' ').map_or(0, |at| at + 1))
                }
                _ => {}
            }
        }
        let text = harmless(&text);
        let mut room = columns.saturating_sub(PREVIEW_LABEL.len() + 1);
        let fitting = text.char_indices().rev().map_while(|(at, character)| {
            room = room.checked_sub(width::of_char(character))?;
            Some(at)
        });
        fitting.last().map_or(String::new(), |start| {
            PREVIEW_LABEL.to_owned() + &text[start..]
        })
    }

    pub(super) fn next(&mut self) -> Option<Key> {
        self.waiting.pop_front()
    }

    pub(super) fn put_back(&mut self, key: Key) {
        self.waiting.push_front(key);
    }

    /// Keeps all that has been typed for the next message, where it will wait for a fresh Enter.
    pub fn set_all_aside(&mut self) {
        self.read_ahead();
        while let Some(key) = self.next() {
            self.set_aside(key);
        }
    }

    pub(super) fn set_aside(&mut self, key: Key) {
        let is_enter = key == Key::Enter;
        self.last_typing = self.last_arrival.filter(|_| !is_enter);
        if !is_enter {
            self.set_aside.push_back(key);
        } else if !self.set_aside.is_empty() {
            self.set_aside.push_back(Key::Newline);
        }
    }

    pub(super) fn bring_back(&mut self) {
        if self.waiting.is_empty() && self.set_aside.back() == Some(&Key::Newline) {
            self.set_aside.pop_back();
        }
        while let Some(key) = self.set_aside.pop_back() {
            self.waiting.push_front(key);
        }
        self.last_typing = None;
    }

    /// The user is in the middle of a text, and may not have seen that a question has come up.
    pub(super) fn is_typing(&self) -> bool {
        self.last_typing
            .is_some_and(|time| time.elapsed() < TYPING_GAP)
    }

    pub(super) fn has_unfinished_text(&self) -> bool {
        self.last_typing.is_some()
    }

    /// Whether no key waits, and none comes within `limit`.
    pub(super) fn stays_silent(&mut self, limit: Duration) -> bool {
        self.waiting.is_empty() && self.decoder.patience().is_none() && !self.listen(limit)
    }
}

/// What arrives within `limit`, and all that follows it without a pause. Empty if the terminal has gone away.
fn read_burst(limit: Duration) -> Option<Vec<u8>> {
    if os::is_in_background() {
        os::sleep(limit);
        return None;
    }
    if !os::wait(0, Ready::ToRead, limit) {
        return None;
    }
    let mut burst = Vec::new();
    // Larger than std's buffer, which is then not used. Bytes in there would be hidden from `wait`.
    let mut piece = [0; 16 * 1024];
    while let Ok(length @ 1..) = io::stdin().read(&mut piece) {
        burst.extend_from_slice(&piece[..length]);
        let may_be_paste =
            burst.len() > LONGEST_KEY_BYTES || matches!(burst.last(), Some(b'\r' | b'\n'));
        if !may_be_paste
            || burst.len() > 2 * MAX_MESSAGE_BYTES
            || !os::wait(0, Ready::ToRead, PASTE_GAP)
        {
            break;
        }
    }
    Some(burst)
}
