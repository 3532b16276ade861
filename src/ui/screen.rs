//! The two output streams. Text is gathered and written only when kodr is about to wait, so a fast stream costs few
//! system calls and a slow one still appears at once. The order between the streams is kept.

use super::footer::{Footer, Row};
use super::render::Colour::{self, Plain};
use crate::error::{Cannot, Result};
use crate::os::{self, Ready, TerminalSize};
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
    footer: Footer,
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
        if can_move_cursor && io::stderr().is_terminal() {
            os::catch_parting_signals();
        }
        Screen {
            is_terminal: [io::stdout().is_terminal(), io::stderr().is_terminal()],
            is_shared: identity(io::stdout().as_fd()) == identity(io::stderr().as_fd()),
            has_colour: can_move_cursor && variable("NO_COLOR").is_none(),
            can_move_cursor,
            buffer: Vec::new(),
            buffered_for: Stream::Out,
            open_line: None,
            footer: Footer::new(),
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

    pub fn has_colour(&self, stream: Stream) -> bool {
        self.has_colour && self.is_terminal(stream)
    }

    /// Whether standard error is a terminal on which rows can be drawn again.
    pub fn has_footer(&self) -> bool {
        self.can_move_cursor && self.is_terminal(Stream::Err)
    }

    pub fn write_bytes(&mut self, stream: Stream, bytes: &[u8]) {
        let erasure = self.footer.take_down();
        self.gather(Stream::Err, erasure.as_bytes());
        self.gather(stream, bytes);
    }

    fn gather(&mut self, stream: Stream, bytes: &[u8]) {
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
        if text.is_empty() {
            return;
        }
        let erasure = if self.has_footer() && self.is_terminal(stream) {
            self.footer.make_way_for(text)
        } else {
            self.footer.take_down()
        };
        self.gather(Stream::Err, erasure.as_bytes());
        if colour != Plain && self.has_colour(stream) {
            self.gather(stream, colour.around(text).as_bytes());
        } else {
            self.gather(stream, text.as_bytes());
        }
        self.open_line = (!text.ends_with('\n')).then_some((stream, colour));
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

    /// Afterwards the cursor is at the start of a row, with nothing under it.
    pub fn end_line(&mut self) {
        self.write_bytes(Stream::Err, b"");
        if let Some((stream, _)) = self.open_line {
            self.write(stream, Plain, "\n");
        }
    }

    pub fn is_line_open(&self, stream: Stream, colour: Colour) -> bool {
        self.open_line == Some((stream, colour))
    }

    pub fn note_line_ended(&mut self) {
        self.open_line = None;
        self.footer.note_line_ended();
    }

    pub fn measure(&mut self) -> TerminalSize {
        self.footer.measure()
    }

    pub fn set_footer(&mut self, rows: Vec<Row>) {
        let erasure = self.footer.set(rows);
        self.gather(Stream::Err, erasure.as_bytes());
    }

    /// It stays up until some text needs its place.
    pub fn show_footer(&mut self) {
        let drawing = self.footer.put_up(self.has_colour);
        self.gather(Stream::Err, drawing.as_bytes());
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
        self.write_bytes(Stream::Err, b""); // Takes the footer down.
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
