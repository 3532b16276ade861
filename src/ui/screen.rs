//! The two output streams. Text is gathered and written only when kodr is about to wait, so a fast stream costs few
//! system calls and a slow one still appears at once. The order between the streams is kept.

use super::render::Colour::{self, Plain};
use crate::error::{Cannot, Result};
use crate::os::{self, Ready};
use crate::settings::variable;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

const BUFFER_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Err,
}

pub struct Screen {
    is_terminal: [bool; 2],
    is_shared: bool,
    has_colour: bool,
    can_move_cursor: bool,
    buffer: Vec<u8>,
    buffered_for: Stream,
    /// Where, and in what colour, a line has been begun and not ended.
    open_line: Option<(Stream, Colour)>,
    /// The seconds that the progress note shows, if it is up.
    shown_wait: Option<u64>,
    failure: Option<io::Error>,
}

impl Screen {
    pub fn new() -> Screen {
        let identity = |fd: BorrowedFd| {
            File::from(fd.try_clone_to_owned().ok()?)
                .metadata()
                .map(|file| (file.dev(), file.ino()))
                .ok()
        };
        let can_move_cursor = variable("TERM").as_deref() != Some("dumb");
        Screen {
            is_terminal: [io::stdout().is_terminal(), io::stderr().is_terminal()],
            is_shared: identity(io::stdout().as_fd()) == identity(io::stderr().as_fd()),
            has_colour: can_move_cursor && variable("NO_COLOR").is_none(),
            can_move_cursor,
            buffer: Vec::new(),
            buffered_for: Stream::Out,
            open_line: None,
            shown_wait: None,
            failure: None,
        }
    }

    pub fn is_terminal(&self, stream: Stream) -> bool {
        self.is_terminal[stream as usize]
    }

    /// Both streams go to one place, as with `2>&1`.
    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    pub fn write_bytes(&mut self, stream: Stream, bytes: &[u8]) {
        if self.shown_wait.take().is_some() {
            self.write_bytes(Stream::Err, b"\x1b[K");
        }
        for piece in bytes.chunks(BUFFER_BYTES) {
            if stream != self.buffered_for || self.buffer.len() >= BUFFER_BYTES {
                self.flush();
            }
            self.buffered_for = stream;
            self.buffer.extend_from_slice(piece);
        }
    }

    /// `text` must already be harmless.
    pub fn write(&mut self, stream: Stream, colour: Colour, text: &str) {
        if colour != Plain && self.has_colour && self.is_terminal(stream) {
            self.write_bytes(
                stream,
                format!("\x1b[{}m{text}\x1b[0m", colour as u8).as_bytes(),
            );
        } else {
            self.write_bytes(stream, text.as_bytes());
        }
        if !text.is_empty() {
            self.open_line = (!text.ends_with('\n')).then_some((stream, colour));
        }
    }

    /// A piece of running text. Text of another kind starts on a line of its own.
    pub fn stream(&mut self, stream: Stream, colour: Colour, text: &str) {
        if self.open_line.is_some_and(|open| open != (stream, colour)) {
            self.end_line();
        }
        self.write(stream, colour, text);
    }

    pub fn line(&mut self, stream: Stream, colour: Colour, text: &str) {
        self.end_line();
        self.write(stream, colour, text);
        self.write(stream, Plain, "\n");
    }

    pub fn end_line(&mut self) {
        if let Some((stream, _)) = self.open_line {
            self.write(stream, Plain, "\n");
        }
    }

    pub fn note_line_ended(&mut self) {
        self.open_line = None;
    }

    /// Shows the time waited just past the cursor, without moving that or wrapping the line.
    pub fn show_wait(&mut self, seconds: u64) {
        if seconds > 0
            && self.shown_wait != Some(seconds)
            && self.is_terminal(Stream::Err)
            && self.can_move_cursor
        {
            self.write_bytes(
                Stream::Err,
                format!("\x1b7\x1b[?7l [waiting {seconds}s]\x1b[?7h\x1b8").as_bytes(),
            );
            self.shown_wait = Some(seconds);
        }
    }

    pub fn flush(&mut self) {
        let written = match self.buffered_for {
            Stream::Err => write_patiently(io::stderr(), &self.buffer).or(Ok(())),
            Stream::Out => write_patiently(io::stdout(), &self.buffer),
        };
        self.failure = self.failure.take().or(written
            .err()
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe));
        self.buffer.clear();
    }

    pub fn finish(&mut self) -> Result<()> {
        self.write_bytes(Stream::Err, b""); // Takes the progress note down.
        self.flush();
        self.failure
            .take()
            .map_or(Ok(()), Err)
            .cannot("write", "standard output")
    }
}

/// A reader that has stalled must not keep kodr from ending on a signal. A ready pipe takes 4,096 bytes at once.
fn write_patiently(mut stream: impl Write + AsRawFd, bytes: &[u8]) -> io::Result<()> {
    for piece in bytes.chunks(4096) {
        while !os::wait(
            stream.as_raw_fd(),
            Ready::ToWrite,
            Duration::from_millis(50),
        ) {
            if os::interrupted() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
        }
        stream.write_all(piece).and_then(|()| stream.flush())?;
    }
    Ok(())
}
