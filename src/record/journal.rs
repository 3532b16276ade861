//! `journal.jsonl`: a run's messages and events, one a line, only ever appended. Compaction is one more entry.

use super::summary::Summary;
use crate::error::{Cannot, Result};
use crate::fail;
use crate::message::{Message, Usage};
use crate::workspace::disk;
use crate::workspace::seen::SeenFile;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

pub const FILE: &str = "journal.jsonl";
const MAX_LINE_BYTES: u64 = 64 << 20;

/// The lines that kodr reads back. The other lines are events, as `--events` prints them.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Entry<'a> {
    #[serde(rename = "type")]
    pub kind: Cow<'a, str>,
    /// "run": the summary as it stood at the start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Cow<'a, Summary>>,
    /// "message": one more in the conversation. "aside": one in a side conversation, such as the review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Cow<'a, Message>>,
    /// "history": the whole conversation, as compaction or an earlier run left it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<Cow<'a, [Message]>>,
    /// "setup": what the user has asked for, oldest first, and whether the model has tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Cow<'a, [String]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<bool>,
    /// "seen": how much of a file the model has been shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen: Option<(Cow<'a, str>, SeenFile)>,
    /// Fields of events.
    #[serde(skip_serializing)]
    pub phase: String,
    #[serde(skip_serializing)]
    pub model: Option<String>,
    #[serde(skip_serializing)]
    pub usage: Option<Usage>,
    #[serde(skip_serializing)]
    pub text: String,
}

impl<'a> Entry<'a> {
    pub fn of(kind: &'a str) -> Entry<'a> {
        Entry {
            kind: kind.into(),
            ..Entry::default()
        }
    }
}

/// Hands over each entry in turn. A last line that a crash has torn is left out.
pub fn read(folder: &Path, take: &mut dyn FnMut(Entry<'static>)) -> Result<()> {
    let path = folder.join(FILE);
    let mut reader = BufReader::new(disk::open_plain(&path).cannot("read", path.display())?);
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        reader
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .cannot("read", path.display())?;
        match serde_json::from_slice(&line) {
            Ok(entry) => take(entry),
            Err(_) if reader.fill_buf().is_ok_and(<[u8]>::is_empty) => break,
            Err(error) => fail!("line {number} of {} is damaged: {error}", path.display()),
        }
    }
    Ok(())
}
