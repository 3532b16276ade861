//! The `.kodr` folder and the runs in it. It may have arrived with a clone, so no link in it is followed.

use super::journal;
use super::summary::{FORMAT, Summary};
use crate::error::{Cannot, Error, Result};
use crate::sort;
use crate::text::{decode, read_bounded};
use crate::workspace::draft::{Draft, State};
use crate::workspace::{disk, draft_log};
use crate::{clock, fail, misuse};
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

const MAX_NOTE_BYTES: usize = 16 * 1024;
const CONFLICT_TOLD: &str = "conflict-told";

pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    /// Writes nothing.
    pub fn open(root: &Path) -> Result<Store> {
        let store = Store {
            folder: root.join(".kodr"),
        };
        for path in [store.folder.clone(), store.runs(), store.live()] {
            if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_dir()) {
                fail!(
                    "{} is a link or a file, and kodr keeps its runs only in a real folder; remove it",
                    path.display()
                );
            }
        }
        Ok(store)
    }

    pub fn create(root: &Path) -> Result<Store> {
        let store = Store::open(root)?;
        let prepare = || -> io::Result<()> {
            // Private, since runs hold copies of the user's files.
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(store.runs())?;
            fs::create_dir_all(store.live())?;
            if fs::metadata(&store.folder)?.permissions().mode() & 0o077 != 0 {
                fs::set_permissions(&store.folder, Permissions::from_mode(0o700))?;
            }
            match fs::File::create_new(store.folder.join(".gitignore")) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
                created => created?.write_all(b"*\n"),
            }
        };
        prepare().cannot("create", store.folder.display())?;
        Ok(store)
    }

    /// The workspace that the runs belong to.
    pub fn root(&self) -> &Path {
        self.folder
            .parent()
            .expect("the folder is the workspace's path and one more name")
    }

    fn runs(&self) -> PathBuf {
        self.folder.join("runs")
    }

    /// Holds an empty file for each run that has not ended, so that a new run need not look through all the old ones.
    pub(super) fn live(&self) -> PathBuf {
        self.folder.join("live")
    }

    pub fn run_folder(&self, id: &str) -> PathBuf {
        self.runs().join(id)
    }

    /// Oldest first.
    pub fn ids(&self) -> Vec<String> {
        // Before the first run there is no such folder.
        let Ok(entries) = fs::read_dir(self.runs()) else {
            return Vec::new();
        };
        let mut ids = Vec::new();
        for entry in entries.flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && let Ok(id) = entry.file_name().into_string()
            {
                ids.push(id);
            }
        }
        sort::ascending(&mut ids);
        ids
    }

    /// Newest first. A run dated in the future was not made here, and must never pass for the last one.
    fn past_ids(&self) -> impl Iterator<Item = String> {
        let now = clock::stamp();
        self.ids()
            .into_iter()
            .rev()
            .filter(move |id| clock::is_stamp(id) && *id <= now)
    }

    /// `name` is an id or "last".
    pub fn find(&self, name: &str) -> Result<String> {
        self.find_where(name, |_| true)
    }

    /// The same, where only a run whose id passes `may_be_last` counts as the last.
    pub fn find_where(&self, name: &str, may_be_last: impl Fn(&str) -> bool) -> Result<String> {
        if name == "last" {
            return match self.past_ids().find(|id| may_be_last(id)) {
                Some(id) => Ok(id),
                None => fail!(
                    "there is no run in {} yet; start one with: kodr \"your task\"",
                    self.folder.display()
                ),
            };
        }
        if !self.ids().iter().any(|id| id == name) {
            misuse!("there is no run {name} in this workspace; `kodr prompt-history` lists them");
        }
        Ok(name.to_owned())
    }

    /// A run that failed before its first request has none.
    pub fn has_conversation(&self, id: &str) -> bool {
        let context = self.run_folder(id).join("context.md");
        context.metadata().is_ok_and(|file| file.len() > 0)
    }

    /// The run whose changes were written most recently and are still in place.
    pub fn last_applied(&self, is_eligible: &dyn Fn(&String) -> bool) -> Result<String> {
        let now = clock::microseconds();
        let mut applied = Vec::new();
        for id in self.past_ids().filter(is_eligible) {
            if let Some(time) = self.applied_at(&id).filter(|time| *time <= now) {
                applied.push((time, id));
            }
        }
        sort::ascending(&mut applied);
        while let Some((_, id)) = applied.pop() {
            // A run that cannot be read is not passed over: undo would then take back the wrong one.
            let draft = Draft::load(&self.run_folder(&id)).map_err(|error| {
                Error::failed(format!(
                    "{error}. To undo an earlier run, name it; `kodr prompt-history` lists them"
                ))
            })?;
            // One that took all of its own edits back has nothing to undo.
            if draft.has_effect() || !self.changed_but_never_saved(&id, &draft).is_empty() {
                return Ok(id);
            }
        }
        fail!("there is nothing to undo: no changes are in place")
    }

    /// When a run last changed the user's files, if those changes may still be in place.
    fn applied_at(&self, id: &str) -> Option<u64> {
        let folder = self.run_folder(id);
        let written_at = |name: &str| {
            let time = fs::symlink_metadata(folder.join(name))
                .and_then(|file| file.modified())
                .ok()?;
            Some(time.duration_since(UNIX_EPOCH).ok()?.as_micros() as u64)
        };
        let Ok(draft) = Draft::load_index(&folder) else {
            return written_at(draft_log::LOG);
        };
        match draft.state {
            State::Applied | State::Partial | State::Moving => Some(draft.moved_at),
            State::Pending if !self.changed_but_never_saved(id, &draft).is_empty() => {
                written_at(journal::FILE)
            }
            State::Pending | State::Undone => None,
        }
    }

    /// kodr 0.1.0 named what real commands changed in the summary, and kept no way back for it.
    pub fn changed_but_never_saved(&self, id: &str, draft: &Draft) -> Vec<String> {
        let Ok(summary) = self.summary(id) else {
            return Vec::new();
        };
        let mut paths = summary.changed_by_commands;
        paths.retain(|path| !draft.by_commands.contains(path) && !draft.changes.contains_key(path));
        paths
    }

    /// Whether the user has been told that edits of their own overlap this run's draft.
    pub fn was_conflict_told(&self, id: &str) -> bool {
        self.run_folder(id).join(CONFLICT_TOLD).exists()
    }

    pub fn note_conflict_told(&self, id: &str) -> Result<()> {
        disk::replace(&self.run_folder(id).join(CONFLICT_TOLD), &|_| Ok(()))
    }

    pub fn summary(&self, id: &str) -> Result<Summary> {
        let path = self.run_folder(id).join("summary.json");
        let text = disk::open_plain(&path)
            .and_then(io::read_to_string)
            .cannot("read", path.display())?;
        match serde_json::from_str::<Summary>(&text) {
            Ok(summary) if summary.format == FORMAT => Ok(summary),
            Ok(summary) => {
                fail!(
                    "{} has format {}, and this kodr reads format {FORMAT}",
                    path.display(),
                    summary.format
                )
            }
            Err(error) => fail!("{} is damaged: {error}", path.display()),
        }
    }

    pub fn save_summary(&self, id: &str, summary: &Summary) -> Result<()> {
        disk::replace(&self.run_folder(id).join("summary.json"), &|file| {
            super::write_json_line(file, summary)
        })
    }
}

/// A small file in a run's folder, which the run that continues it tells the model.
#[derive(Clone, Copy)]
pub enum Note {
    /// What the run's last test printed, if it failed.
    TestFailure,
    UntoldChanges,
    UntoldReview,
}

impl Note {
    fn path(self, run_folder: &Path) -> PathBuf {
        run_folder.join(match self {
            Note::TestFailure => "test-failure.txt",
            Note::UntoldChanges => "untold-changes.txt",
            Note::UntoldReview => "untold-review.txt",
        })
    }

    pub fn read(self, run_folder: &Path) -> Option<String> {
        let file = disk::open_plain(&self.path(run_folder)).ok()?;
        let bytes = read_bounded(file, MAX_NOTE_BYTES).ok()??;
        Some(decode(&bytes).into_owned())
    }

    /// `None` removes it.
    pub fn save(self, run_folder: &Path, text: Option<&str>) -> Result<()> {
        let path = self.path(run_folder);
        match text {
            Some(text) => disk::replace(&path, &|mut file| file.write_all(text.as_bytes())),
            None => {
                let _ = fs::remove_file(&path); // Most often there is none.
                Ok(())
            }
        }
    }
}
