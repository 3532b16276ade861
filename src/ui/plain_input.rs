//! Reading lines from a pipe, or from a dumb terminal with its own line editing. Every wait notices Ctrl-C.

use super::input::is_terminal;
use super::line_editor::MAX_MESSAGE_BYTES;
use crate::error::{Cannot, Error, Result};
use crate::fail;
use crate::os::{self, Ready};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::time::Duration;

/// The terminal silently drops whatever is typed past this, so a line this long may be incomplete.
const TERMINAL_LINE_BYTES: usize = if cfg!(target_os = "linux") {
    4095
} else {
    1023
};
/// Lines that follow each other more quickly than this were pasted.
const PASTE_GAP: Duration = Duration::from_millis(40);

/// Up to the next newline. With `longest_gap`, only what arrives without a longer pause. It reads a byte at a time,
/// past std's buffer, so that what has not been asked for stays where `poll` can see it.
fn read_line(longest_gap: Option<Duration>) -> Result<Vec<u8>> {
    let descriptor = io::stdin().as_fd().try_clone_to_owned();
    let mut source = File::from(descriptor.cannot("read", "standard input")?);
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        let is_ready = os::wait(
            0,
            Ready::ToRead,
            longest_gap.unwrap_or(Duration::from_millis(100)),
        );
        if os::interrupted() {
            return Err(Error::interrupted());
        }
        if line.len() > MAX_MESSAGE_BYTES {
            fail!(
                "a line of input is over the limit of {} MiB",
                MAX_MESSAGE_BYTES >> 20
            );
        }
        let mut byte = [0];
        match is_ready.then(|| source.read(&mut byte)) {
            Some(Ok(1)) => line.push(byte[0]),
            // A terminal that has gone away gives an error, which is the end of input too.
            Some(_) => break,
            None if longest_gap.is_some() => break,
            None => {}
        }
    }
    Ok(line)
}

/// `None` at the end of input.
pub fn line() -> Result<Option<String>> {
    read_line(None)
        .map(|line| (!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
}

/// One message for chat: a line, or a pasted block. `None` at the end of input.
pub fn message() -> Result<Option<String>> {
    let mut bytes = read_line(None)?;
    if bytes.is_empty() {
        return Ok(None);
    }
    while is_terminal() {
        let more = read_line(Some(PASTE_GAP))?;
        if more.is_empty() {
            // A paste's last line may have no newline. It waits in the terminal, and the user's Enter ends it.
            let unfinished = os::without_line_editing(|| read_line(Some(Duration::ZERO)))?;
            if !unfinished.is_empty() {
                bytes.extend(unfinished);
                bytes.extend(read_line(None)?);
            }
            break;
        }
        bytes.extend(more);
    }
    if is_terminal()
        && bytes
            .split(|byte| *byte == b'\n')
            .any(|line| line.len() >= TERMINAL_LINE_BYTES)
    {
        return Err(Error::usage(format!(
            "a line reached the terminal's limit of {TERMINAL_LINE_BYTES} bytes and may have been cut, so nothing \
             was sent; use /edit"
        )));
    }
    Ok(Some(String::from_utf8_lossy(&bytes).trim_end().to_owned()))
}
