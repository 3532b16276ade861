//! A command's output on its way to the user, while it runs. It is passed on in batches, each of bounded size, so a
//! flood costs the display no more than a trickle does.

use crate::event::{Event, Front, Live};
use crate::redact;
use crate::text::{count_newlines, line_end, line_start};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(50);
const BATCH_BYTES: usize = 16 * 1024;
/// What is kept from before a batch. Only its first line says what a private key is, and that may lie so far back.
const CONTEXT_BYTES: usize = 8 * 1024;

pub struct LiveOutput {
    front: Front,
    /// The end of the output.
    recent: Vec<u8>,
    /// How much of `recent` has been passed on as whole lines, or passed over.
    done: usize,
    skipped_lines: usize,
    has_news: bool,
    sent_at: Instant,
}

impl LiveOutput {
    pub fn new(front: Front) -> LiveOutput {
        LiveOutput {
            front,
            recent: Vec::new(),
            done: 0,
            skipped_lines: 0,
            has_news: false,
            sent_at: Instant::now(),
        }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.has_news |= !bytes.is_empty();
        self.recent.extend_from_slice(bytes);
        let start = self.recent.len().saturating_sub(BATCH_BYTES);
        if start > self.done {
            // A batch starts with a line, unless it is all one line.
            let next_line =
                Some(line_end(&self.recent, start)).filter(|end| *end < self.recent.len());
            let start = next_line.unwrap_or(start);
            self.skipped_lines += count_newlines(&self.recent[self.done..start]);
            self.done = start;
        }
        let unneeded = self.done.saturating_sub(CONTEXT_BYTES);
        self.recent.drain(..unneeded);
        self.done -= unneeded;
    }

    pub fn send_if_due(&mut self) {
        if self.has_news && self.sent_at.elapsed() >= INTERVAL {
            self.send();
        }
    }

    pub fn finish(&mut self) {
        if self.recent.last().is_some_and(|last| *last != b'\n') {
            self.add(b"\n");
        }
        if self.has_news {
            self.send();
        }
    }

    fn send(&mut self) {
        let (recent, end) = (&self.recent, self.recent.len());
        let last_line = line_start(recent, end).max(self.done);
        redact::learn_private_keys(recent);
        self.front.event(&Event::Live(Live::Output {
            skipped: std::mem::take(&mut self.skipped_lines),
            lines: &redact::part(recent, self.done..last_line),
            unfinished: &redact::part(recent, last_line..end),
        }));
        (self.done, self.has_news, self.sent_at) = (last_line, false, Instant::now());
    }
}
