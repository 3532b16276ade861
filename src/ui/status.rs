//! The status line: what the model is doing, and how fast.

use crate::event::Phase;
use crate::text::{brief, counted};
use std::time::{Duration, Instant};

/// A line that is up for less would only flicker.
const BEFORE_SHOWN: Duration = Duration::from_millis(500);
/// After such a silence, the speed so far no longer says what is going on.
const STALL: Duration = Duration::from_secs(3);
const SHORTEST_SAMPLE: Duration = Duration::from_millis(300);

/// One request, while it is under way.
pub struct Status {
    sent_at: Instant,
    /// In tokens: how much of the prompt has been read, and its length.
    prompt: Option<(u64, u64)>,
    /// The first and the latest sight of the reply. The time that the prompt took is no part of the speed.
    reply: Option<(Sample, Sample)>,
    tool: String,
}

#[derive(Clone, Copy)]
struct Sample {
    at: Instant,
    tokens: usize,
}

impl Status {
    pub fn start() -> Status {
        Status {
            sent_at: Instant::now(),
            prompt: None,
            reply: None,
            tool: String::new(),
        }
    }

    pub fn note_reading(&mut self, done: u64, total: u64) {
        self.prompt = Some((done.min(total), total));
    }

    pub fn note_writing(&mut self, tokens: usize, tool: Option<&str>) {
        let latest = Sample {
            at: Instant::now(),
            tokens,
        };
        self.reply = Some((self.reply.map_or(latest, |(first, _)| first), latest));
        self.tool.clear();
        self.tool += crate::text::head(tool.unwrap_or(""), 64);
    }

    /// What matters most comes first, since a narrow terminal cuts the end.
    pub fn line(&self, phase: Phase) -> Option<String> {
        let elapsed = self.sent_at.elapsed();
        if elapsed < BEFORE_SHOWN {
            return None;
        }
        let doing = match (self.reply, self.prompt) {
            (Some((first, latest)), _) => self.about_reply(first, latest),
            (None, Some((done, total @ 1..))) => {
                let percent = (100.0 * done as f64 / total as f64) as u64;
                format!(
                    "reading {percent}% of {}, {}s",
                    counted(total as usize, "token"),
                    elapsed.as_secs()
                )
            }
            _ => waiting(elapsed)?,
        };
        // What these other agents write is not shown, so this is the only sign of them.
        Some(if phase.is_users_conversation() {
            doing
        } else {
            format!("{}: {doing}", phase.name())
        })
    }

    fn about_reply(&self, first: Sample, latest: Sample) -> String {
        let mut text = counted(latest.tokens, "token");
        let (silence, sampled) = (latest.at.elapsed(), latest.at - first.at);
        if silence >= STALL {
            text = format!("waiting {}s after {text}", silence.as_secs());
        } else if sampled >= SHORTEST_SAMPLE {
            let speed = latest.tokens.saturating_sub(first.tokens) as f64 / sampled.as_secs_f64();
            text = format!("{speed:.1} tokens/s, {text}");
        }
        match self.tool.as_str() {
            "" => text,
            tool => format!("{text} of {}", brief(tool, 64)),
        }
    }
}

/// For a wait of which nothing more is known.
pub fn waiting(waited: Duration) -> Option<String> {
    (waited.as_secs() > 0).then(|| format!("waiting {}s", waited.as_secs()))
}
