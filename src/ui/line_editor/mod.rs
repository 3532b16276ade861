//! The line editor. Bytes become `keys`, which wait in the `keyboard`. The `editor` applies them to a `buffer`, and
//! the `painter` draws that. A `question` takes one key instead. This file has the loop that both share.

mod buffer;
mod clusters;
mod completion;
mod editor;
mod history;
mod keyboard;
mod keys;
mod layout;
mod painter;
mod question;

pub use completion::Completer;
pub use history::History;
pub use keyboard::Keyboard;

use super::screen::Screen;
use crate::error::{Error, Result};
use crate::os::{self, ModeGuard, TerminalMode};
use keys::Key;
use painter::{Frame, Painter};
use std::time::Duration;

pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// How often the wait for a key looks at the terminal's size.
const TICK: Duration = Duration::from_millis(100);

/// The terminal in raw mode, for as long as one message or one question takes.
pub struct Console<'a> {
    keyboard: &'a mut Keyboard,
    painter: Painter<'a>,
    _raw_mode: ModeGuard,
}

impl<'a> Console<'a> {
    pub fn open(screen: &'a mut Screen, keyboard: &'a mut Keyboard) -> Console<'a> {
        let painter = Painter::new(screen);
        let _raw_mode = keyboard.take_terminal(TerminalMode::Raw);
        Console {
            keyboard,
            painter,
            _raw_mode,
        }
    }

    /// Shows `frame` while it waits. Keys that are already there are not drawn one by one.
    fn next_key(&mut self, frame: &Frame) -> Result<Key> {
        let mut is_drawn = false;
        loop {
            if os::interrupted() {
                self.painter.finish(frame);
                return Err(Error::interrupted());
            }
            if os::regain_terminal() {
                self.painter.forget();
                is_drawn = false;
            }
            match self.keyboard.next() {
                Some(Key::CtrlZ) => {
                    self.painter.finish(frame);
                    os::suspend();
                }
                Some(Key::ClearScreen) => {
                    self.painter.clear_screen();
                    is_drawn = false;
                }
                Some(key) => return Ok(key),
                None => {
                    if (!is_drawn || self.painter.is_resized()) && !os::is_in_background() {
                        self.painter.draw(frame);
                        is_drawn = true;
                    }
                    self.keyboard.listen(TICK);
                }
            }
        }
    }

    /// Ctrl-C at a question stops the turn, as it would a moment earlier or later.
    fn interrupt(&mut self, frame: &Frame) -> Error {
        self.painter.finish(frame);
        os::interrupt();
        Error::interrupted()
    }
}
