//! The terminal on standard input.

use super::LINUX;
use std::ffi::{c_int, c_ulong};

/// Large enough for any system's `struct termios`, whose fields kodr never touches.
type Termios = [u64; 32];

unsafe extern "C" {
    safe fn tcflush(fd: c_int, queue: c_int) -> c_int;
    safe fn tcgetattr(fd: c_int, settings: &mut Termios) -> c_int;
    safe fn tcsetattr(fd: c_int, when: c_int, settings: &Termios) -> c_int;
    safe fn cfmakeraw(settings: &mut Termios);
    fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
}

const STDIN: c_int = 0;
const STDERR: c_int = 2;
const TIOCGWINSZ: c_ulong = if LINUX { 0x5413 } else { 0x4008_7468 };
const TCSANOW: c_int = 0;
const TCIFLUSH: c_int = if LINUX { 0 } else { 1 };

/// What was typed before a question appeared is no answer to it.
pub fn discard_typed_input() {
    tcflush(STDIN, TCIFLUSH);
}

/// Runs `read` while the terminal hands over even an unfinished line.
pub fn without_line_editing<T>(read: impl FnOnce() -> T) -> T {
    let mut saved: Termios = [0; 32];
    tcgetattr(STDIN, &mut saved);
    let mut raw = saved;
    cfmakeraw(&mut raw);
    tcsetattr(STDIN, TCSANOW, &raw);
    let result = read();
    tcsetattr(STDIN, TCSANOW, &saved);
    result
}

#[derive(Clone, Copy, PartialEq)]
pub struct TerminalSize {
    pub columns: usize,
    pub rows: usize,
}

/// Of the terminal on standard error, as it is now. One that does not say, such as a serial line, counts as 80 by 24.
pub fn terminal_size() -> TerminalSize {
    let mut size = [0u16; 4];
    // SAFETY: this is `struct winsize`: rows, columns and two sizes in pixels. A failure leaves the zeros.
    unsafe { ioctl(STDERR, TIOCGWINSZ, size.as_mut_ptr()) };
    let or_usual = |told: u16, usual| if told == 0 { usual } else { usize::from(told) };
    TerminalSize {
        columns: or_usual(size[1], 80),
        rows: or_usual(size[0], 24),
    }
}
