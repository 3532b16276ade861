//! The terminal on standard input.

use super::LINUX;
use std::ffi::c_int;

/// Large enough for any system's `struct termios`, whose fields kodr never touches.
type Termios = [u64; 32];

unsafe extern "C" {
    safe fn tcflush(fd: c_int, queue: c_int) -> c_int;
    safe fn tcgetattr(fd: c_int, settings: &mut Termios) -> c_int;
    safe fn tcsetattr(fd: c_int, when: c_int, settings: &Termios) -> c_int;
    safe fn cfmakeraw(settings: &mut Termios);
}

const STDIN: c_int = 0;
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
