//! Standard input, when it is no terminal.

use super::LINUX;
use std::ffi::{c_int, c_ulong};
use std::io::{self, IsTerminal};

unsafe extern "C" {
    fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
}

const FIONREAD: c_ulong = if LINUX { 0x541B } else { 0x4004_667F };

/// Whether bytes wait in a pipe or a file. It takes none of them. `poll` could not tell them from the end of input.
pub fn has_piped_input() -> bool {
    let mut waiting: c_int = 0;
    // SAFETY: this request writes one int. A failure, as on /dev/null, leaves the zero.
    unsafe { ioctl(0, FIONREAD, &raw mut waiting) };
    waiting > 0 && !io::stdin().is_terminal()
}
