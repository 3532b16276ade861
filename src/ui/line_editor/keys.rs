//! Turning a terminal's bytes into keys. A key may arrive in pieces, and terminals spell the same key in many ways.
//! A sequence that is not known is dropped whole, so no part of it becomes text.

use super::MAX_MESSAGE_BYTES;
use crate::os::find;
use std::collections::VecDeque;
use std::time::Duration;

const ESC: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
/// Nobody types this much between two reads.
const SURELY_PASTED_BYTES: usize = 1024;
/// Escape is a key, and also the start of most others. Only a pause tells them apart.
const ESCAPE_PATIENCE: Duration = Duration::from_millis(300);
const SEQUENCE_PATIENCE: Duration = Duration::from_secs(1);

/// Named for what it does, so Ctrl-B and the left arrow are one key.
#[derive(Clone, PartialEq)]
pub enum Key {
    Char(char),
    Paste(String),
    Enter,
    Newline,
    Tab,
    Escape,
    Move(Motion),
    /// Removes the text that the motion passes over.
    Erase(Motion),
    Up,
    Down,
    Search,
    Yank,
    Transpose,
    Undo,
    ClearScreen,
    CtrlC,
    CtrlD,
    CtrlG,
    CtrlZ,
    /// The terminal has gone away.
    HangUp,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Left,
    Right,
    WordLeft,
    WordRight,
    /// Back to a blank, so over a whole path.
    BlankLeft,
    LineStart,
    LineEnd,
    Start,
    End,
}

use Key::{Erase, Move};
use Motion::*;

#[derive(Default)]
pub struct Decoder {
    /// The start of a key, or a paste so far.
    pending: Vec<u8>,
    is_in_paste: bool,
}

impl Decoder {
    /// `burst` is what arrived without a pause.
    pub fn feed(&mut self, burst: &[u8], keys: &mut VecDeque<Key>) {
        if self.is_in_paste && burst == b"\x03" {
            // The way out of a paste whose end was lost.
            self.give_up(keys);
            self.is_in_paste = false;
            return;
        }
        let mut bytes = std::mem::take(&mut self.pending);
        let searched = bytes.len().saturating_sub(PASTE_END.len());
        bytes.extend_from_slice(burst);
        if self.is_in_paste && find(&bytes[searched..], PASTE_END).is_none() {
            // Keep only enough of a huge paste for the editor to refuse it. CRLF counts as one byte there.
            let excess = 2 * MAX_MESSAGE_BYTES + 2..bytes.len().saturating_sub(PASTE_END.len());
            if !excess.is_empty() {
                bytes.drain(excess);
            }
            self.pending = bytes;
            return;
        }
        let mut rest = &bytes[..];
        if !self.is_in_paste && is_unmarked_paste(rest) {
            let text = match rest {
                [text @ .., b'\r' | b'\n'] => text,
                _ => rest,
            };
            keys.push_back(paste(text));
            rest = &rest[text.len()..];
        }
        while let Some(length) = self.take_one(rest, keys) {
            rest = &rest[length..];
        }
        self.pending = rest.to_vec();
        // A line feed by itself is Ctrl-J. One that comes with text is a program's Enter, as from pexpect's sendline.
        let ends_line = matches!(burst, [.., before, b'\n'] if *before != ESC);
        if ends_line
            && !self.is_in_paste
            && let Some(key @ Key::Newline) = keys.back_mut()
        {
            *key = Key::Enter;
        }
    }

    /// Returns how many bytes it used, or `None` if more are needed.
    fn take_one(&mut self, bytes: &[u8], keys: &mut VecDeque<Key>) -> Option<usize> {
        if self.is_in_paste {
            let length = find(bytes, PASTE_END)?;
            keys.push_back(paste(&bytes[..length]));
            self.is_in_paste = false;
            return Some(length + PASTE_END.len());
        }
        if bytes.starts_with(PASTE_START) {
            self.is_in_paste = true;
            return Some(PASTE_START.len());
        }
        let (key, length) = match *bytes.first()? {
            ESC => escaped(bytes)?,
            // Some terminals send both for Enter.
            b'\r' if bytes.get(1) == Some(&b'\n') => (Some(Key::Enter), 2),
            byte if byte.is_ascii_control() => (control(byte), 1),
            _ => {
                character(bytes).map(|(character, length)| (Some(Key::Char(character)), length))?
            }
        };
        keys.extend(key);
        Some(length)
    }

    /// How long to wait for the rest of what has begun, before `give_up`.
    pub fn patience(&self) -> Option<Duration> {
        match self.pending[..] {
            [] => None,
            [ESC] | [ESC, ESC] if !self.is_in_paste => Some(ESCAPE_PATIENCE),
            _ => Some(SEQUENCE_PATIENCE),
        }
    }

    /// A paste that has stalled is shown, but stays a paste: its next line break must not send anything.
    pub fn give_up(&mut self, keys: &mut VecDeque<Key>) {
        let mut bytes = std::mem::take(&mut self.pending);
        if self.is_in_paste {
            let is_begun_end = |length: &usize| bytes.ends_with(&PASTE_END[..*length]);
            let held = (1..PASTE_END.len()).find(is_begun_end).unwrap_or(0);
            self.pending = bytes.split_off(bytes.len() - held);
            keys.extend((!bytes.is_empty()).then(|| paste(&bytes)));
            return;
        }
        match bytes[..] {
            [ESC] | [ESC, ESC] => keys.push_back(Key::Escape),
            [] | [ESC, ..] => {}
            _ => keys.push_back(Key::Char(char::REPLACEMENT_CHARACTER)),
        }
    }
}

/// Where the terminal does not mark pastes, one is known by text that follows a line break at once.
fn is_unmarked_paste(bytes: &[u8]) -> bool {
    let is_break = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    let has_second_line = bytes
        .iter()
        .skip_while(|byte| **byte != b'\r')
        .any(|byte| !is_break(byte));
    (has_second_line || bytes.len() >= SURELY_PASTED_BYTES) && bytes.iter().all(is_text)
}

fn paste(bytes: &[u8]) -> Key {
    Key::Paste(
        String::from_utf8_lossy(bytes)
            .replace("\r\n", "\n")
            .replace('\r', "\n"),
    )
}

/// With its length. A byte that is not UTF-8 becomes U+FFFD, so that the user sees it.
fn character(bytes: &[u8]) -> Option<(char, usize)> {
    let start = &bytes[..bytes.len().min(4)];
    if let Some(character) = start.utf8_chunks().next()?.valid().chars().next() {
        return Some((character, character.len_utf8()));
    }
    let bad_bytes = str::from_utf8(start).err()?.error_len()?;
    Some((char::REPLACEMENT_CHARACTER, bad_bytes))
}

fn control(byte: u8) -> Option<Key> {
    // Ctrl clears one bit of a letter. This gives the letter back, and `?` for the Backspace key.
    Some(match byte ^ 0x40 {
        b'A' => Move(LineStart),
        b'B' => Move(Left),
        b'C' => Key::CtrlC,
        b'D' => Key::CtrlD,
        b'E' => Move(LineEnd),
        b'F' => Move(Right),
        b'G' => Key::CtrlG,
        b'H' | b'?' => Erase(Left),
        b'I' => Key::Tab,
        b'J' => Key::Newline,
        b'K' => Erase(LineEnd),
        b'L' => Key::ClearScreen,
        b'M' => Key::Enter,
        b'N' => Key::Down,
        b'P' => Key::Up,
        b'R' => Key::Search,
        b'T' => Key::Transpose,
        b'U' => Erase(LineStart),
        b'W' => Erase(BlankLeft),
        b'Y' => Key::Yank,
        b'Z' => Key::CtrlZ,
        b'[' => Key::Escape,
        b'_' => Key::Undo,
        _ => return None,
    })
}

fn alt(byte: u8) -> Option<Key> {
    Some(match byte.to_ascii_lowercase() {
        b'b' => Move(WordLeft),
        b'f' => Move(WordRight),
        b'd' => Erase(WordRight),
        b'<' => Move(Start),
        b'>' => Move(End),
        0x08 | 0x7f => Erase(WordLeft),
        b'\r' | b'\n' => Key::Newline,
        _ => return None,
    })
}

/// What starts with Escape: its key if that is known, and its length. `None` if more bytes are needed.
fn escaped(bytes: &[u8]) -> Option<(Option<Key>, usize)> {
    Some(match bytes[1..] {
        [] | [ESC] | [ESC, b'['] | [b'[', b'['] => return None,
        // rxvt and macOS's Terminal put an Escape before an arrow for Alt.
        [ESC, b'[' | b'O', arrow @ b'A'..=b'D', ..] => (named("", arrow, true), 4),
        // The function keys of Linux's console.
        [b'[', b'[', ..] => (None, 4),
        [b'[' | b'O', ..] => sequence(bytes)?,
        // A terminal's reply to some program's question. It ends with BEL, or with Escape and a backslash.
        [b']' | b'P' | b'_' | b'^', ..] => {
            (None, 2 + bytes[2..].iter().position(u8::is_ascii_control)?)
        }
        [byte, ..] if alt(byte).is_some() || byte.is_ascii_graphic() => (alt(byte), 2),
        _ => (Some(Key::Escape), 1),
    })
}

/// `ESC [` or `ESC O`, then numbers, then one byte that names the key.
fn sequence(bytes: &[u8]) -> Option<(Option<Key>, usize)> {
    // rxvt also ends keys with `$`, which the standard uses only before `y`, in a report that starts with `?`.
    let is_inner = |byte: &u8| (0x20..0x40).contains(byte) && (*byte != b'$' || bytes[2] == b'?');
    let end = 2 + bytes[2..].iter().position(|byte| !is_inner(byte))?;
    let last = bytes[end];
    if !last.is_ascii_graphic() {
        return Some((None, end)); // It was cut short, and another key follows.
    }
    let key = match (bytes[1], last) {
        (b'O', b'M') => Some(Key::Enter), // On the keypad.
        _ => named(&String::from_utf8_lossy(&bytes[2..end]), last, last == b'^'),
    };
    Some((key, end + 1))
}

fn named(numbers: &str, last: u8, has_modifier: bool) -> Option<Key> {
    let number = |index| numbers.split(';').nth(index)?.parse::<usize>().ok();
    let modifiers = number(1).unwrap_or(1).saturating_sub(1);
    let is_far = has_modifier || modifiers & (ALT | CTRL | META) != 0;
    let either = |near, far| if is_far { far } else { near };
    Some(match (last, number(0)) {
        (b'A', _) => Key::Up,
        (b'B', _) => Key::Down,
        (b'C', _) => Move(either(Right, WordRight)),
        (b'D', _) => Move(either(Left, WordLeft)),
        (b'c', None) if numbers.is_empty() => Move(WordRight),
        (b'd', None) => Move(WordLeft),
        (b'H', _) | (b'~' | b'^' | b'$', Some(1 | 7)) => Move(either(LineStart, Start)),
        (b'F', _) | (b'~' | b'^' | b'$', Some(4 | 8)) => Move(either(LineEnd, End)),
        (b'~' | b'^', Some(3)) => Erase(either(Right, WordRight)),
        (b'~', Some(5)) => Move(Start),
        (b'~', Some(6)) => Move(End),
        (b'~', Some(27)) => return modified(number(2)?, modifiers),
        (b'u', Some(code)) => return modified(code, modifiers),
        _ => return None,
    })
}

const SHIFT: usize = 1;
const ALT: usize = 2;
const CTRL: usize = 4;
const META: usize = 8;

/// An ordinary key by its number, as terminals send it that can tell Shift-Enter from Enter.
fn modified(code: usize, modifiers: usize) -> Option<Key> {
    let byte = u8::try_from(code).ok().filter(u8::is_ascii)?;
    match byte {
        b'\r' if modifiers & (SHIFT | ALT | CTRL) != 0 => Some(Key::Newline),
        0x7f if modifiers & CTRL != 0 => Some(Erase(WordLeft)),
        _ if modifiers & ALT != 0 => alt(byte),
        _ if byte.is_ascii_control() => control(byte),
        _ if modifiers & CTRL != 0 => control(byte.to_ascii_uppercase() ^ 0x40),
        _ => Some(Key::Char(char::from(byte))),
    }
}
