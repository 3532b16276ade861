//! Progress bars. A terminal draws each frame over the last, and so does this, or thousands of frames would push a
//! command's real output out of the result.

use crate::os::find_byte;
use crate::text::line_start;

const BACKSPACE: u8 = 0x08;
const ESCAPE: u8 = 0x1B;
/// How far back a program can draw over its output.
const SCREEN_BYTES: usize = 8 * 1024;
/// A line with so few carriage returns is kept whole. It may be the error of a script that was saved with CRLF.
const KEPT_RETURNS: usize = 2;
const LONGEST_CODE: usize = 32;

#[derive(Default)]
pub struct Screen {
    text: Vec<u8>,
    /// The start of an escape code whose end has yet to come.
    unfinished: Vec<u8>,
    /// The cursor is back at the start of the line, so the next text replaces that line.
    has_returned: bool,
    /// How often it has gone back in this line.
    returns: usize,
    pub redraws: usize,
}

impl Screen {
    /// Passes to `settled` whatever can no longer be drawn over.
    pub fn write(&mut self, bytes: &[u8], settled: &mut dyn FnMut(&[u8])) {
        let is_plain = [b'\r', BACKSPACE, ESCAPE]
            .iter()
            .all(|byte| find_byte(bytes, *byte).is_none());
        if is_plain && self.unfinished.is_empty() {
            self.print(bytes);
        } else {
            let input = [&std::mem::take(&mut self.unfinished), bytes].concat();
            let mut rest = &input[..];
            while !rest.is_empty() {
                rest = &rest[self.step(rest)..];
            }
        }
        let excess = self.text.len().saturating_sub(SCREEN_BYTES);
        settled(&self.text[..excess]);
        self.text.drain(..excess);
    }

    pub fn into_rest(self) -> Vec<u8> {
        [self.text, self.unfinished].concat()
    }

    /// Takes one control or one stretch of text, and gives its length.
    fn step(&mut self, input: &[u8]) -> usize {
        match input {
            [b'\r', ..] => self.has_returned = true,
            [BACKSPACE, ..] => {
                while self
                    .text
                    .pop_if(|last| *last != b'\n')
                    .is_some_and(|byte| byte & 0xC0 == 0x80)
                {}
            }
            [ESCAPE] => self.unfinished = input.to_vec(),
            [ESCAPE, b'[', rest @ ..] => {
                let numbers = rest
                    .iter()
                    .take(LONGEST_CODE)
                    .take_while(|byte| (b' '..=b'?').contains(byte))
                    .count();
                match input.get(..numbers + 3) {
                    Some(code) => self.obey(code),
                    None => self.unfinished = input.to_vec(),
                }
                return input.len().min(numbers + 3);
            }
            _ => {
                let is_text = |byte: &&u8| ![b'\r', BACKSPACE, ESCAPE].contains(byte);
                let length = 1 + input[1..].iter().take_while(is_text).count();
                self.print(&input[..length]);
                return length;
            }
        }
        1
    }

    fn obey(&mut self, code: &[u8]) {
        match &code[2..] {
            b"G" | b"0G" | b"1G" | b"2K" => {
                (self.has_returned, self.returns) = (true, KEPT_RETURNS)
            }
            // The line is erased by the next frame. The last frame is worth keeping.
            b"K" | b"0K" | b"J" | b"0J" | b"?25l" | b"?25h" => {}
            [count @ .., b'A' | b'F'] => {
                let count = str::from_utf8(count)
                    .ok()
                    .and_then(|count| count.parse().ok());
                for _ in 0..count.unwrap_or(1u8) {
                    self.erase_line();
                    self.text.pop();
                }
                self.erase_line();
                self.has_returned = false;
            }
            // A colour is no new frame.
            [.., b'm'] if self.has_returned => {}
            _ => self.print(code),
        }
    }

    fn print(&mut self, text: &[u8]) {
        if !text.is_empty() && std::mem::take(&mut self.has_returned) {
            self.returns += 1;
            // CRLF stays too, since the model may be looking for it.
            if text[0] == b'\n' || self.returns <= KEPT_RETURNS {
                self.text.push(b'\r');
            } else {
                self.erase_line();
            }
        }
        if find_byte(text, b'\n').is_some() {
            self.returns = 0;
        }
        self.text.extend_from_slice(text);
    }

    fn erase_line(&mut self) {
        let start = line_start(&self.text, self.text.len());
        self.redraws += usize::from(start < self.text.len());
        self.text.truncate(start);
    }
}
