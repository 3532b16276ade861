//! How a draft is saved. Contents go to numbered files in `before/` and `after/` that are never rewritten, and only
//! then does a line in `draft.jsonl` point to them. So a crash at any moment leaves a draft that was once true.

use super::disk::{self, File};
use super::draft::State;
use super::identity::Identity;
use crate::error::{Cannot, Result};
use crate::fail;
use crate::text::to_json;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

pub const LOG: &str = "draft.jsonl";

/// A line of the log. For a path or the state, the last line wins.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Change {
        path: String,
        before: Option<Blob>,
        after: Option<Blob>,
    },
    State {
        state: State,
        microseconds: u64,
    },
    /// Comes before the state `Partial`.
    InPlace(BTreeSet<String>),
    Merged(String),
    /// The paths of a folder end in a slash.
    Moved {
        from: String,
        to: String,
    },
    CreatedFolder(String),
    AddedFolder(String),
    RemovedFolder(String),
    /// In the place of all added and removed folders so far.
    Folders {
        added: BTreeSet<String>,
        removed: BTreeSet<String>,
    },
    FolderMode {
        path: String,
        mode: u32,
    },
    Irreversible {
        path: String,
        reason: String,
    },
    CommandRunning(bool),
    ChangedByCommand(String),
}

/// Where a file's contents are, and what else must be known to restore it.
#[derive(Clone, Deserialize, Serialize)]
pub struct Blob {
    pub number: usize,
    size: usize,
    mode: u32,
    #[serde(flatten)]
    identity: Identity,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Before,
    After,
}

#[derive(Clone, Default)]
pub struct DraftLog {
    /// The run folder, once there is one.
    folder: PathBuf,
    last_blob: usize,
}

impl DraftLog {
    pub fn in_folder(folder: PathBuf) -> DraftLog {
        DraftLog {
            folder,
            last_blob: 0,
        }
    }

    pub fn read(&mut self) -> Result<Vec<Entry>> {
        let path = self.folder.join(LOG);
        let log = match disk::open_plain(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.cannot("read", path.display())?,
        };
        if [Side::Before, Side::After]
            .iter()
            .any(|side| self.side_folder(*side).is_symlink())
        {
            fail!(
                "{} is damaged: it has a link in the place of a folder",
                self.folder.display()
            );
        }
        let mut entries = Vec::new();
        for line in BufReader::new(log).split(b'\n') {
            let line = line.cannot("read", path.display())?;
            // A crash may have torn the line in the middle of a character.
            let line = String::from_utf8_lossy(&line);
            let is_torn =
                || serde_json::from_str::<IgnoredAny>(&line).is_err_and(|error| error.is_eof());
            match serde_json::from_str(&line) {
                Ok(entry) => entries.push(entry),
                Err(_) if is_torn() => {} // Torn by a crash: what it announced never happened.
                Err(error) => fail!("{} is damaged: {error}", path.display()),
            }
        }
        for entry in &entries {
            if let Entry::Change { before, after, .. } = entry {
                for blob in before.iter().chain(after) {
                    self.last_blob = self.last_blob.max(blob.number);
                }
            }
        }
        Ok(entries)
    }

    pub fn append(&self, entry: &Entry) -> Result<()> {
        let path = self.folder.join(LOG);
        let append = || -> io::Result<()> {
            let mut log = OpenOptions::new()
                .read(true)
                .append(true)
                .create(true)
                .open(&path)?;
            // A torn line has no ending, and must not swallow this one.
            let mut last = [b'\n'];
            log.read_at(&mut last, log.metadata()?.len().saturating_sub(1))?;
            let fresh_line = if last == [b'\n'] { "" } else { "\n" };
            log.write_all(format!("{fresh_line}{}\n", to_json(entry)).as_bytes())
        };
        append().cannot("write", path.display())
    }

    /// `twin` is a saved file that has these contents already. Contents are never rewritten, so a hard link shares
    /// them safely, and outlives the other run's folder.
    pub fn write_blob(
        &mut self,
        side: Side,
        file: &Option<File>,
        twin: Option<PathBuf>,
    ) -> Result<Option<Blob>> {
        let Some(file) = file else {
            return Ok(None);
        };
        self.last_blob = self.last_blob.wrapping_add(1);
        let blob = Blob {
            number: self.last_blob,
            size: file.bytes.len(),
            mode: file.mode,
            identity: file.identity.clone(),
        };
        let path = self.blob_path(side, &blob);
        let write = || -> io::Result<()> {
            fs::create_dir_all(self.side_folder(side))?;
            // A crash may have left a file that no line points to. It could be a link, so it is never written through.
            let _ = fs::remove_file(&path);
            if twin.is_some_and(|twin| fs::hard_link(twin, &path).is_ok()) {
                return Ok(());
            }
            file.bytes
                .pieces()
                .write_to(&mut fs::File::create_new(&path)?)
        };
        write().cannot("write", path.display())?;
        Ok(Some(blob))
    }

    pub fn read_blob(&self, side: Side, blob: &Option<Blob>) -> Result<Option<File>> {
        let Some(blob) = blob else {
            return Ok(None);
        };
        let path = self.blob_path(side, blob);
        let limit = blob.size.min(disk::MAX_FILE_BYTES as usize * 2);
        let read = disk::open_plain(&path)
            .and_then(|file| disk::read_sized(&mut (&file).take(limit as u64 + 1), limit));
        let bytes = match read {
            Ok(bytes) if bytes.len() == blob.size => bytes,
            Err(error) if error.kind() == ErrorKind::OutOfMemory => fail!(
                "{} does not fit in memory. Free some, and try again",
                path.display()
            ),
            _ => fail!(
                "{} is missing or damaged, so this run's changes cannot be used",
                path.display()
            ),
        };
        Ok(Some(File {
            identity: blob.identity.clone().without_privileges(),
            ..File::new(bytes, blob.mode)
        }))
    }

    pub fn blob_path(&self, side: Side, blob: &Blob) -> PathBuf {
        self.side_folder(side).join(blob.number.to_string())
    }

    /// The log, and the folders that name it and the contents.
    pub fn own_paths(&self) -> [PathBuf; 4] {
        [
            self.side_folder(Side::Before),
            self.side_folder(Side::After),
            self.folder.join(LOG),
            self.folder.clone(),
        ]
    }

    pub fn folder(&self) -> &std::path::Path {
        &self.folder
    }

    fn side_folder(&self, side: Side) -> PathBuf {
        self.folder.join(match side {
            Side::Before => "before",
            Side::After => "after",
        })
    }
}
