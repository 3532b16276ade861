//! What a run tells its front end, and what it may ask of it. Nothing below `ui` prints or reads the terminal.

use crate::error::Result;
use crate::message::Usage;
use serde::Serialize;
use std::time::Duration;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event<'a> {
    Start {
        id: &'a str,
        provider: &'a str,
        model: &'a str,
        window: usize,
    },
    Phase {
        phase: &'a str,
    },
    Text {
        text: &'a str,
    },
    Reasoning {
        text: &'a str,
    },
    ToolCall {
        name: &'a str,
        subject: &'a str,
    },
    ToolResult {
        name: &'a str,
        error: Option<&'a str>,
    },
    /// One attempt at a model call has ended, in success or not.
    Usage {
        phase: &'a str,
        model: &'a str,
        usage: Option<Usage>,
    },
    Retry {
        attempt: u32,
        seconds: f64,
        reason: &'a str,
    },
    Compaction {
        tokens_before: usize,
        tokens_after: usize,
    },
    Test {
        command: &'a str,
        passed: bool,
        output: &'a str,
    },
    Review {
        text: &'a str,
    },
    Notice {
        text: &'a str,
    },
}

pub enum Question<'a> {
    Change { diff: &'a [u8] },
    Command { command: &'a str },
}

pub enum Answer {
    Yes,
    /// With the user's reason, which may be empty.
    No(String),
}

/// `Sync`, because the HTTP transport reports its waits, and ureq asks that of a transport.
pub trait Frontend: Sync {
    fn event(&self, event: &Event);

    /// kodr is about to wait on a server or a command: the moment to flush output and to show progress.
    fn waiting(&self, waited: Duration);

    fn approve(&self, question: &Question) -> Result<Answer>;

    fn notice(&self, text: &str) {
        self.event(&Event::Notice { text });
    }
}

pub type Front = &'static dyn Frontend;
