//! `journal.jsonl`: a run's messages and events, one a line, only ever appended. Compaction is one more entry.

use super::summary::Summary;
use crate::error::{Cannot, Result};
use crate::event::Phase;
use crate::fail;
use crate::message::{Message, Usage};
use crate::workspace::disk;
use crate::workspace::seen::SeenFile;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

pub const FILE: &str = "journal.jsonl";
const MAX_LINE_BYTES: u64 = 64 << 20;

/// A line of the journal. It borrows when it is written, since a message may hold a whole file.
#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", try_from = "Line")]
pub enum Entry<'a> {
    /// The summary as it stood at the start, from which that of a crashed run is rebuilt.
    Run {
        summary: Box<Summary>,
    },
    /// What the user has asked for, oldest first, and whether the model has tools.
    /// The first `earlier` tasks of the shared log come before those that are here.
    Setup {
        earlier: usize,
        tasks: Cow<'a, [String]>,
        tools: bool,
    },
    /// One more in the conversation.
    Message {
        message: Cow<'a, Message>,
    },
    /// One in the conversation of another agent, such as the reviewer. It is never continued.
    Aside {
        message: Cow<'a, Message>,
    },
    /// The whole conversation, in the place of all before it.
    /// The first `earlier` messages of the shared log come before those that are here.
    History {
        earlier: usize,
        messages: Cow<'a, [Message]>,
    },
    /// How much of a file the model has been shown. `None` is a file that it has since lost sight of.
    Seen {
        seen: Option<(Cow<'a, str>, SeenFile)>,
    },

    // The events that kodr reads back. They are written as `Event`, which has more fields.
    Start {
        model: String,
    },
    Phase {
        phase: Phase,
    },
    Usage {
        phase: Phase,
        model: String,
        usage: Option<Usage>,
    },
    Notice {
        text: String,
    },
    OtherEvent,
}

/// Every field that an entry can have. To read a tagged enum itself, serde would copy each line first, and the binary
/// would hold a second reader for messages and summaries.
#[derive(Deserialize)]
struct Line {
    r#type: String,
    summary: Option<Box<Summary>>,
    #[serde(default)]
    earlier: usize,
    tasks: Option<Vec<String>>,
    tools: Option<bool>,
    message: Option<Message>,
    messages: Option<Vec<Message>>,
    seen: Option<(String, SeenFile)>,
    model: Option<String>,
    phase: Option<Phase>,
    usage: Option<Usage>,
    text: Option<String>,
}

impl TryFrom<Line> for Entry<'_> {
    type Error = &'static str;

    fn try_from(line: Line) -> std::result::Result<Self, &'static str> {
        const LACKING: &str = "it lacks a field that its type needs";
        let earlier = line.earlier;
        Ok(match line.r#type.as_str() {
            "run" => Entry::Run {
                summary: line.summary.ok_or(LACKING)?,
            },
            "setup" => Entry::Setup {
                earlier,
                tasks: line.tasks.ok_or(LACKING)?.into(),
                tools: line.tools.ok_or(LACKING)?,
            },
            "message" => Entry::Message {
                message: Cow::Owned(line.message.ok_or(LACKING)?),
            },
            "aside" => Entry::Aside {
                message: Cow::Owned(line.message.ok_or(LACKING)?),
            },
            "history" => Entry::History {
                earlier,
                messages: line.messages.ok_or(LACKING)?.into(),
            },
            "seen" => Entry::Seen {
                seen: line.seen.map(|(path, seen)| (path.into(), seen)),
            },
            "start" => Entry::Start {
                model: line.model.ok_or(LACKING)?,
            },
            "phase" => Entry::Phase {
                phase: line.phase.ok_or(LACKING)?,
            },
            "usage" => Entry::Usage {
                phase: line.phase.ok_or(LACKING)?,
                model: line.model.ok_or(LACKING)?,
                usage: line.usage,
            },
            "notice" => Entry::Notice {
                text: line.text.ok_or(LACKING)?,
            },
            _ => Entry::OtherEvent,
        })
    }
}

/// Hands over each entry of the run in `folder`.
pub fn read(folder: &Path, take: &mut dyn FnMut(Entry<'static>)) -> Result<()> {
    read_lines(&folder.join(FILE), usize::MAX, take)
}

/// The same, with every field of every event.
pub fn read_as_json(folder: &Path, take: &mut dyn FnMut(serde_json::Value)) -> Result<()> {
    read_lines(&folder.join(FILE), usize::MAX, take)
}

/// Hands over the values of the first `count` lines. A last line that a crash has torn is left out.
pub(super) fn read_lines<T: DeserializeOwned>(
    path: &Path,
    count: usize,
    take: &mut dyn FnMut(T),
) -> Result<()> {
    let mut reader = BufReader::new(disk::open_plain(path).cannot("read", path.display())?);
    let mut line = Vec::new();
    for number in 1..=count {
        line.clear();
        let mut bounded = reader.by_ref().take(MAX_LINE_BYTES);
        bounded
            .read_until(b'\n', &mut line)
            .cannot("read", path.display())?;
        // A crash may have torn the line in the middle of a character.
        match serde_json::from_str(&String::from_utf8_lossy(&line)) {
            Ok(value) => take(value),
            Err(_) if reader.fill_buf().is_ok_and(<[u8]>::is_empty) => break,
            Err(error) => fail!("line {number} of {} is damaged: {error}", path.display()),
        }
    }
    Ok(())
}
