//! The draft: every change of a run, as (path, file before, file after). The diff, apply, undo, review and rehearsal
//! all come from it.
//!
//! It is saved as it changes. Contents go to numbered files in `before/` and `after/` that are never rewritten, and
//! only then does a line in `draft.jsonl` point to them. So a crash at any moment leaves a draft that was once true.

use super::MEMORY_PATH;
use super::disk::{self, File};
use crate::diff::{self, Diff};
use crate::error::{Cannot, Result};
use crate::fail;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const LOG: &str = "draft.jsonl";

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Pending,
    /// Apply or undo has begun, so each file may be either before or after.
    Moving,
    Applied,
    Undone,
}

#[derive(Clone, Default)]
pub struct Change {
    pub before: Option<File>,
    pub after: Option<File>,
    /// The previous `after`, if kodr was killed while it replaced that on disk.
    pub replaced: Option<File>,
    saved: [Option<Blob>; 2],
    replaced_blob: Option<Blob>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Blob {
    number: usize,
    size: usize,
    mode: u32,
    owner: Option<(u32, u32)>,
}

/// A line of the log. For a path or the state, the last line wins.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Change {
        path: String,
        before: Option<Blob>,
        after: Option<Blob>,
    },
    State {
        state: State,
        microseconds: u64,
    },
    CreatedFolder(String),
    RemovedFolder(String),
}

#[derive(Clone, Default)]
pub struct Draft {
    pub changes: BTreeMap<String, Change>,
    pub state: State,
    /// When the state last changed.
    pub moved_at: u64,
    /// Undo removes these if they are empty, and apply the next.
    pub created_folders: BTreeSet<String>,
    pub removed_folders: BTreeSet<String>,
    /// The run folder, once there is one.
    folder: PathBuf,
    next_blob: usize,
}

impl Draft {
    /// The log alone, without the contents: enough to know the state.
    pub fn load_index(folder: &Path) -> Result<Draft> {
        let mut draft = Draft {
            folder: folder.to_owned(),
            ..Draft::default()
        };
        let path = folder.join(LOG);
        let log = match disk::open_plain(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(draft),
            other => other.cannot("read", path.display())?,
        };
        for line in BufReader::new(log).split(b'\n') {
            let line = line.cannot("read", path.display())?;
            let is_torn = || {
                serde_json::from_slice::<serde::de::IgnoredAny>(&line)
                    .is_err_and(|error| error.is_eof())
            };
            match serde_json::from_slice(&line) {
                Ok(entry) => draft.replay(entry),
                Err(_) if is_torn() => {} // Torn by a crash: what it announced never happened.
                Err(error) => fail!("{} is damaged: {error}", path.display()),
            }
        }
        Ok(draft)
    }

    pub fn load(folder: &Path) -> Result<Draft> {
        let mut draft = Draft::load_index(folder)?;
        for change in draft.changes.values_mut() {
            change.before = read_blob(folder, "before", change.saved[0])?;
            change.after = read_blob(folder, "after", change.saved[1])?;
            change.replaced = read_blob(folder, "after", change.replaced_blob).unwrap_or(None);
        }
        Ok(draft)
    }

    fn replay(&mut self, entry: Entry) {
        match entry {
            Entry::Change {
                path,
                before,
                after,
            } => {
                let change = self.changes.entry(path).or_default();
                change.replaced_blob = change.saved[1];
                change.saved = [before, after];
            }
            Entry::State {
                state,
                microseconds,
            } => (self.state, self.moved_at) = (state, microseconds),
            Entry::CreatedFolder(path) => drop(self.created_folders.insert(path)),
            Entry::RemovedFolder(path) => drop(self.removed_folders.insert(path)),
        }
    }

    /// A new draft in `folder` that starts with this one's changes.
    pub fn carried_to(&self, folder: &Path) -> Result<Draft> {
        let mut draft = Draft {
            folder: folder.to_owned(),
            ..Draft::default()
        };
        for (path, change) in self.effective() {
            draft.carry(path, change, &self.folder)?;
        }
        self.removed_folders
            .iter()
            .try_for_each(|path| draft.note_removed_folder(path))?;
        Ok(draft)
    }

    /// Contents are never rewritten, so a hard link shares them safely, and outlives the earlier run's folder.
    fn carry(&mut self, path: &str, change: &Change, earlier_folder: &Path) -> Result<()> {
        let mut saved = [None; 2];
        for (index, (side, file)) in [("before", &change.before), ("after", &change.after)]
            .into_iter()
            .enumerate()
        {
            let earlier = change.saved[index].map(|blob| blob_path(earlier_folder, side, blob));
            saved[index] = self.write_blob(side, file, earlier.as_deref())?;
        }
        let [before, after] = saved;
        self.log(Entry::Change {
            path: path.to_owned(),
            before,
            after,
        })?;
        let carried = Change {
            saved,
            replaced: None,
            replaced_blob: None,
            ..change.clone()
        };
        self.changes.insert(path.to_owned(), carried);
        Ok(())
    }

    pub(super) fn set(
        &mut self,
        path: &str,
        before: Option<File>,
        after: Option<File>,
    ) -> Result<()> {
        let saved_before = match self.changes.get(path) {
            Some(change) if change.before == before => change.saved[0],
            _ => self.write_blob("before", &before, None)?,
        };
        let saved_after = self.write_blob("after", &after, None)?;
        self.log(Entry::Change {
            path: path.to_owned(),
            before: saved_before,
            after: saved_after,
        })?;
        let change = self.changes.entry(path.to_owned()).or_default();
        change.replaced = std::mem::replace(&mut change.after, after);
        change.before = before;
        Ok(())
    }

    pub(super) fn forget_replaced(&mut self, path: &str) {
        let Some(change) = self.changes.get_mut(path) else {
            return;
        };
        change.replaced = None;
        if let Some(blob) = change.replaced_blob.take() {
            let _ = fs::remove_file(blob_path(&self.folder, "after", blob));
        }
    }

    pub(super) fn set_state(&mut self, state: State) -> Result<()> {
        self.log(Entry::State {
            state,
            microseconds: crate::clock::microseconds(),
        })
    }

    pub(super) fn note_created_folder(&mut self, path: &str) -> Result<()> {
        if self.created_folders.contains(path) {
            Ok(())
        } else {
            self.log(Entry::CreatedFolder(path.to_owned()))
        }
    }

    pub(super) fn note_removed_folder(&mut self, path: &str) -> Result<()> {
        if self.removed_folders.contains(path) {
            Ok(())
        } else {
            self.log(Entry::RemovedFolder(path.to_owned()))
        }
    }

    /// Makes the way back for these paths survive a power cut.
    pub(super) fn sync<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Result<()> {
        let blobs = paths
            .filter_map(|path| self.changes.get(path))
            .flat_map(|change| {
                ["before", "after"]
                    .into_iter()
                    .zip(change.saved)
                    .filter_map(|(side, blob)| Some(blob_path(&self.folder, side, blob?)))
            });
        let rest = ["before", "after", LOG, "."]
            .map(|name| self.folder.join(name))
            .into_iter()
            .filter(|path| path.exists());
        blobs
            .chain(rest)
            .try_for_each(|path| disk::sync(&path).cannot("save", path.display()))
    }

    /// `twin` is a saved file that has these contents already.
    fn write_blob(
        &mut self,
        side: &str,
        file: &Option<File>,
        twin: Option<&Path>,
    ) -> Result<Option<Blob>> {
        let Some(file) = file else { return Ok(None) };
        self.next_blob += 1;
        let blob = Blob {
            number: self.next_blob,
            size: file.bytes.len(),
            mode: file.mode,
            owner: file.owner,
        };
        let path = blob_path(&self.folder, side, blob);
        fs::create_dir_all(self.folder.join(side)).cannot("write", path.display())?;
        let is_shared = twin.is_some_and(|twin| fs::hard_link(twin, &path).is_ok());
        if !is_shared {
            fs::write(&path, &*file.bytes).cannot("write", path.display())?;
        }
        Ok(Some(blob))
    }

    fn log(&mut self, entry: Entry) -> Result<()> {
        let path = self.folder.join(LOG);
        let append = || -> io::Result<()> {
            let mut log = OpenOptions::new()
                .read(true)
                .append(true)
                .create(true)
                .open(&path)?;
            let mut last = [b'\n'];
            log.read_at(&mut last, log.metadata()?.len().saturating_sub(1))?;
            let fresh_line = if last == [b'\n'] { "" } else { "\n" };
            log.write_all(format!("{fresh_line}{}\n", serde_json::to_string(&entry)?).as_bytes())
        };
        append().cannot("write", path.display())?;
        self.replay(entry);
        Ok(())
    }

    /// The changes that were not taken back again.
    pub fn effective(&self) -> impl Iterator<Item = (&str, &Change)> {
        self.changes
            .iter()
            .filter(|(_, change)| change.before != change.after)
            .map(|(path, change)| (&**path, change))
    }

    pub fn is_empty(&self) -> bool {
        self.effective().next().is_none()
    }

    pub fn is_applied(&self) -> bool {
        self.state == State::Applied && !self.is_empty()
    }

    /// The user's own files among them.
    pub fn files(&self) -> Vec<String> {
        self.effective()
            .map(|(path, _)| path.to_owned())
            .filter(|path| path != MEMORY_PATH)
            .collect()
    }

    pub fn diff(&self) -> Diff {
        diff_of(
            self.effective()
                .map(|(path, change)| (path, &change.before, &change.after)),
        )
    }
}

pub fn diff_of<'a>(
    changes: impl Iterator<Item = (&'a str, &'a Option<File>, &'a Option<File>)>,
) -> Diff {
    let side =
        |file: &'a Option<File>| file.as_ref().map(|file| (&file.bytes[..], file.git_mode()));
    diff::unified(
        changes.flat_map(|(path, before, after)| match (before, after) {
            // No diff can turn a file into a link: one goes, and the other comes.
            (Some(old), Some(new)) if old.is_link() != new.is_link() => {
                vec![(path, side(before), None), (path, None, side(after))]
            }
            _ => vec![(path, side(before), side(after))],
        }),
    )
}

fn blob_path(folder: &Path, side: &str, blob: Blob) -> PathBuf {
    folder.join(side).join(blob.number.to_string())
}

fn read_blob(folder: &Path, side: &str, blob: Option<Blob>) -> Result<Option<File>> {
    let Some(blob) = blob else { return Ok(None) };
    match disk::read(folder, &format!("{side}/{}", blob.number))? {
        Some(file)
            if !file.is_link()
                && !folder.join(side).is_symlink()
                && file.bytes.len() == blob.size =>
        {
            Ok(Some(File {
                mode: blob.mode,
                owner: blob.owner,
                ..file
            }))
        }
        _ => fail!(
            "{} is missing or damaged, so this run's changes cannot be used",
            blob_path(folder, side, blob).display()
        ),
    }
}
