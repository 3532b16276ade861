//! Earlier messages, kept across chats in one private file of the user's. Each line of it is a JSON array of the
//! workspace and the message.
//!
//! One press of Enter sends a recalled message, or runs it if it starts with `!`. So the file is never one that a
//! repository could have brought along.

use crate::error::{Cannot, Result};
use crate::settings::state_folder;
use crate::text::{line_end, lines, read_bounded};
use crate::workspace::Workspace;
use crate::{fail, os, redact};
use serde_json::Value;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// At this size, the older half is dropped.
const MAX_FILE_BYTES: usize = 512 * 1024;
/// A pasted log must not push out weeks of messages. It can still be recalled in its own chat.
const MAX_SAVED_MESSAGE_BYTES: usize = 16 * 1024;
const LOCK_TRIES: usize = 200;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

pub struct History {
    /// Oldest first. Those of this workspace come after all others, so that they are recalled first.
    pub(super) messages: Vec<String>,
    root: PathBuf,
    is_loaded: bool,
    knows_secrets: bool,
    /// `None` before loading, and after a failure, so that the user is told only once.
    path: Option<PathBuf>,
}

impl History {
    /// For a chat in the workspace `root`. Nothing is read until the line editor is used.
    pub fn of(root: &Path) -> History {
        History {
            messages: Vec::new(),
            root: root.to_owned(),
            is_loaded: false,
            knows_secrets: false,
            path: None,
        }
    }

    pub(in crate::ui) fn load_once(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_loaded, true) {
            return Ok(());
        }
        let path = place(&self.root)?;
        let saved = open_locked(&path).and_then(|file| read(&file));
        let mut from_here = Vec::new();
        for line in lines(&saved.cannot("read", path.display())?) {
            // A crash may have left half a line.
            let Ok(entry) = serde_json::from_str::<Value>(&String::from_utf8_lossy(line)) else {
                continue;
            };
            let is_from_here = entry[0].as_str() == self.root.to_str();
            let list = if is_from_here {
                &mut from_here
            } else {
                &mut self.messages
            };
            list.extend(entry[1].as_str().map(String::from));
        }
        self.messages.append(&mut from_here);
        self.messages.dedup();
        self.path = Some(path);
        Ok(())
    }

    /// As in a shell, a message that starts with a space is not saved.
    pub(in crate::ui) fn add(&mut self, message: &str) -> Result<()> {
        if message.is_empty() || self.messages.last().is_some_and(|last| last == message) {
            return Ok(());
        }
        self.messages.push(message.to_owned());
        if message.starts_with(' ')
            || message.len() > MAX_SAVED_MESSAGE_BYTES
            || sets_secret(message)
        {
            return Ok(());
        }
        if let Some(path) = self.path.take() {
            // Each turn learns the workspace's secrets, but the first message is saved before any turn.
            if !std::mem::replace(&mut self.knows_secrets, true) {
                Workspace::new(&self.root).learn_secrets();
            }
            let [root, message] =
                [self.root.to_string_lossy(), redact::text(message)].map(Value::from);
            append(&path, &format!("[{root},{message}]\n")).cannot("write", path.display())?;
            self.path = Some(path);
        }
        Ok(())
    }
}

/// As in `!DB_PASSWORD=… make`. Blanking would miss it, since such a value is in no file and has no telltale shape.
fn sets_secret(message: &str) -> bool {
    let mut settings = message
        .split_whitespace()
        .filter_map(|word| word.split_once('='));
    settings.any(|(name, value)| {
        let name = name.trim_start_matches(['!', '-']);
        redact::secret_in(
            name,
            value.trim_matches(['"', '\'']),
            redact::Scope::SecretNames,
        )
        .is_some()
    })
}

/// Makes the folder. The file is named like a shell's history, which the model's tools refuse as a secret.
fn place(root: &Path) -> Result<PathBuf> {
    let folder = state_folder()?;
    let existing = folder.ancestors().find_map(|path| path.canonicalize().ok());
    if existing.is_some_and(|path| path.starts_with(root)) && root.join(".git").exists() {
        fail!(
            "{} is inside this repository; set XDG_STATE_HOME to a folder outside it",
            folder.display()
        );
    }
    let made = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder);
    made.cannot("create", folder.display())?;
    Ok(folder.join(".chat_history"))
}

/// The lock keeps two chats from writing at once, and lasts until the file is closed.
fn open_locked(path: &Path) -> io::Result<File> {
    // What git checks out is readable by others, or is a link.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file() || found.mode() & 0o077 != 0) {
        return Err(io::Error::other(
            "it is not a private, regular file; remove it, or give it mode 600",
        ));
    }
    let file = OpenOptions::new()
        .read(true)
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)?;
    // Not a plain wait: a chat that was suspended with the lock must not freeze this one.
    for _ in 0..LOCK_TRIES {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => os::sleep(LOCK_PAUSE),
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
    }
    Err(io::Error::other("another chat keeps it locked"))
}

fn read(mut file: &File) -> io::Result<Vec<u8>> {
    file.rewind()?;
    read_bounded(file, 2 * MAX_FILE_BYTES)?.ok_or(io::Error::other(
        "it is larger than kodr lets it grow; remove it",
    ))
}

fn append(path: &Path, line: &str) -> io::Result<()> {
    let mut file = open_locked(path)?;
    if file.metadata()?.len() as usize + line.len() > MAX_FILE_BYTES {
        // In place, because another chat may be waiting for the lock on this very file.
        let saved = read(&file)?;
        file.set_len(0)?;
        file.write_all(&saved[line_end(&saved, saved.len() / 2)..])?;
    }
    file.write_all(line.as_bytes())
}
