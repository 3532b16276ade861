//! The start and the end of a stream of any length. A command that prints without end must not fill the memory.

use super::live::LiveOutput;
use super::redraws::Screen;
use crate::redact;
use crate::text::counted;
use std::collections::VecDeque;
use std::io::{self, PipeReader, Read};

pub struct BoundedOutput {
    /// From each end.
    kept_bytes: usize,
    start: Vec<u8>,
    end: VecDeque<u8>,
    bytes_left_out: u64,
    /// `None` if the user is not shown this command.
    pub live: Option<LiveOutput>,
    /// The newest output, while it may still be drawn over. `None` keeps every frame.
    pub screen: Option<Screen>,
}

impl BoundedOutput {
    pub fn new(kept_bytes: usize) -> BoundedOutput {
        BoundedOutput {
            kept_bytes,
            start: Vec::new(),
            end: VecDeque::new(),
            bytes_left_out: 0,
            live: None,
            screen: None,
        }
    }

    /// Reads once. Returns false at the end of the stream.
    pub fn read_from(&mut self, pipe: &mut PipeReader) -> io::Result<bool> {
        let mut buffer = [0; 32 * 1024];
        let count = pipe.read(&mut buffer)?;
        if let Some(live) = &mut self.live {
            live.add(&buffer[..count]);
        }
        match self.screen.take() {
            Some(mut screen) => {
                screen.write(&buffer[..count], &mut |settled| self.keep(settled));
                self.screen = Some(screen);
            }
            None => self.keep(&buffer[..count]),
        }
        Ok(count > 0)
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room_at_start = self.kept_bytes - self.start.len();
        let (first, rest) = bytes.split_at(bytes.len().min(room_at_start));
        self.start.extend_from_slice(first);
        self.end.extend(rest);

        let excess = self.end.len().saturating_sub(self.kept_bytes);
        self.end.drain(..excess);
        self.bytes_left_out += excess as u64;
    }

    /// With its secrets blanked.
    pub fn into_text(mut self) -> String {
        let Some(screen) = self.screen.take() else {
            return self.ends();
        };
        let redraws = screen.redraws;
        self.keep(&screen.into_rest());
        let text = self.ends();
        // A file with bare carriage returns looks like a progress bar, and must not lose its lines in silence.
        match redraws {
            0 => text,
            _ => format!(
                "{}\n[{} left out]",
                text.trim_end(),
                counted(redraws, "redrawn line")
            ),
        }
    }

    fn ends(self) -> String {
        let (mut start, end) = (self.start, Vec::from(self.end));
        if self.bytes_left_out == 0 {
            start.extend(end);
            return redact::part(&start, 0..start.len()).into_owned();
        }
        // Half of a secret may lie next to the gap, where nothing shows what it is. So the gap is widened.
        let margin = redact::MARGIN.min(self.kept_bytes);
        format!(
            "{}\n[{} bytes left out]\n{}",
            redact::part(&start, 0..start.len() - margin),
            self.bytes_left_out + 2 * margin as u64,
            redact::part(&end, margin..end.len())
        )
    }
}
