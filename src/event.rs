//! What a run tells its front end, and what it may ask of it. Nothing below `ui` prints or reads the terminal.

use crate::error::Result;
use crate::message::Usage;
use crate::text::pieces::Pieces;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// As `--events` prints it, and as the journal saves it. What is marked `skip` is only for a live display.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event<'a> {
    /// The model was found.
    Start {
        id: &'a str,
        provider: &'a str,
        model: &'a str,
        window: usize,
    },
    Phase {
        phase: Phase,
    },
    /// The next piece of a reply.
    Text {
        text: &'a str,
    },
    Reasoning {
        text: &'a str,
    },
    ToolCall {
        name: &'a str,
        subject: &'a str,
        /// The model's own, so another conversation may use it again.
        id: &'a str,
        /// `None` if the call cannot run.
        access: Option<Access>,
        /// As the model wrote it.
        path: Option<&'a str>,
    },
    ToolResult {
        name: &'a str,
        error: Option<&'a str>,
        id: &'a str,
        /// What came of it, such as "12 lines", "+3 -1" or "exit code 1".
        outcome: &'a str,
        /// What the model is told, with its secrets blanked.
        #[serde(skip)]
        text: &'a str,
    },
    /// One request to the model has ended, in success or not.
    Usage {
        phase: Phase,
        model: &'a str,
        usage: Option<Usage>,
    },
    /// The request will be sent again, so the text of its reply so far does not count.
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
    #[serde(skip)]
    Live(Live<'a>),
}

/// What is too bulky or too fleeting to be printed or saved.
pub enum Live<'a> {
    /// A tool or the model's command has changed a file, in the draft or on disk.
    Change(FileChange<'a>),
    /// What a command has printed since the last such event, with its secrets blanked. It may hold control characters.
    Output {
        /// How many lines of a flood were passed over, just before `lines`.
        skipped: usize,
        /// Whole lines, each with its newline.
        lines: &'a str,
        /// The line that is still being written, which the next event replaces. Show it, but never keep it: half of
        /// a secret is not recognised.
        unfinished: &'a str,
    },
    /// In tokens: how much of the window the user's conversation takes.
    Window { used: usize, size: usize },
    /// A request is on its way to the model.
    Request,
    /// In tokens: how far the server has come in the prompt. Few servers tell.
    Reading { done: u64, total: u64 },
    /// More of the reply has come.
    Writing {
        /// An estimate, of the whole reply so far.
        tokens: usize,
        /// The tool that the model is writing a call to.
        tool: Option<&'a str>,
    },
}

/// A file's exact bytes. `None` is a file that does not exist.
#[derive(Clone, Copy)]
pub struct FileChange<'a> {
    /// From the workspace's root.
    pub path: &'a str,
    pub before: Option<Pieces<'a>>,
    pub after: Option<Pieces<'a>>,
}

/// What a tool may do, which decides the modes and the agents that have it.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    Write,
    Command,
    Network,
    /// Another program's tool, which may do anything. It decides at each call whether the mode lets it run.
    External,
}

/// The step of a run that is under way.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Setup,
    Build,
    Test,
    Heal,
    Compaction,
    Review,
    Memory,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Phase::Setup => "setup",
            Phase::Build => "build",
            Phase::Test => "test",
            Phase::Heal => "heal",
            Phase::Compaction => "compaction",
            Phase::Review => "review",
            Phase::Memory => "memory",
        }
    }

    /// Whether the model is in the user's own conversation, which is streamed and can be continued.
    /// The other phases each start an agent of their own.
    pub fn is_users_conversation(self) -> bool {
        !matches!(self, Phase::Compaction | Phase::Review | Phase::Memory)
    }
}

/// What `--ask` wants confirmed.
pub enum Question<'a> {
    Change {
        diff: &'a [u8],
        files: &'a [FileChange<'a>],
    },
    Command {
        command: &'a str,
    },
    /// A tool's name and arguments. A lasting yes to it must not cover a command of the same words.
    Call {
        call: &'a str,
    },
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

    /// Whether the user wants to be asked, if they have changed their mind since the turn began.
    fn wants_questions(&self) -> Option<bool> {
        None
    }

    fn notice(&self, text: &str) {
        self.event(&Event::Notice { text });
    }
}

/// A front end lives as long as the process, so any part can keep a handle to it.
pub type Front = &'static dyn Frontend;
