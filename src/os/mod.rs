//! The only `unsafe` in kodr: the few C calls that std lacks, each behind a safe function.
//! kodr has one thread, so the code that runs between fork and exec may allocate and use files freely.
#![allow(unsafe_code)]

mod bytes;
pub mod files;
mod input;
#[cfg(target_os = "linux")]
pub mod linux;
mod listener;
mod memory;
mod nibbles;
mod poll;
mod regex;
mod signals;
mod sockets;
mod terminal;
mod vector;
mod worker;

pub use bytes::{find, find_byte};
pub use input::has_piped_input;
pub use listener::{
    answer_cancel_if_late, answer_cancel_with, listen, stop_listening, take_standard_streams,
};
pub use memory::return_large_blocks;
pub use nibbles::{NibbleTables, find_by_nibbles};
pub use poll::{Ready, Watch, sleep, wait, wait_any};
pub use regex::PosixRegex;
#[cfg(target_os = "linux")]
pub use signals::pass_term_to;
pub use signals::{
    ProcessGroup, ask_group_to_end, catch_signals, clean_up_soon, despite_interrupt, detach,
    finish_clean_up, forget_ctrl_c, grace, group_exists, interrupted, set_cancelled,
};
pub use sockets::{start_connecting, use_built_in_name_lookup};
pub use terminal::{
    ModeGuard, TerminalMode, TerminalSize, catch_parting_signals, discard_typed_input, interrupt,
    is_in_background, regain_terminal, suspend, terminal_size, without_line_editing,
};
pub use vector::{Probe, count_byte, find_pair};
pub use worker::Worker;

use std::io;

/// A few constants differ between Linux and macOS.
const LINUX: bool = cfg!(target_os = "linux");

/// C reports a failure as a negative result, with the cause in `errno`.
fn check(result: impl Into<i64>) -> io::Result<()> {
    if result.into() < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}
