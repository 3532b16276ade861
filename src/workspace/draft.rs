//! The draft: every change of a run, as (path, file before, file after). The diff, apply, undo, review and rehearsal
//! all come from it. Each step is saved as it is made, through `draft_log`.

use super::MEMORY_PATH;
use super::disk::File;
use super::draft_log::{Blob, DraftLog, Entry, Side};
use crate::diff::{self, Diff};
use crate::error::Result;
use crate::event::FileChange;
use crate::sort;
use crate::text::encoding::{Utf16, from_utf16};
use crate::text::pieces::Pieces;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Pending,
    /// Apply or undo has begun, so each file may be either before or after.
    Moving,
    /// Some files are applied, by `--only`.
    Partial,
    Applied,
    Undone,
}

#[derive(Clone, Default)]
pub struct Change {
    pub before: Option<File>,
    pub after: Option<File>,
    /// The previous `after`, if kodr was killed while it replaced that on disk.
    pub replaced: Option<File>,
    before_blob: Option<Blob>,
    pub(super) after_blob: Option<Blob>,
    replaced_blob: Option<Blob>,
}

impl Change {
    /// One that is not saved yet.
    pub fn new(before: Option<File>, after: Option<File>) -> Change {
        Change {
            before,
            after,
            ..Change::default()
        }
    }
}

#[derive(Clone, Default)]
pub struct Draft {
    pub changes: BTreeMap<String, Change>,
    pub state: State,
    /// When the state last changed.
    pub moved_at: u64,
    /// The paths that are applied, while the state is `Partial`.
    pub in_place: BTreeSet<String>,
    /// Paths into which apply has merged someone else's edits, so that they are no longer what was tested.
    pub merged: BTreeSet<String>,
    /// For each place that something was moved to, where it was at first. Later changes may have outdated an entry.
    pub(super) moved_from: BTreeMap<String, String>,
    /// Folders that the disk lacked. Undo removes those that are empty.
    pub created_folders: BTreeSet<String>,
    /// Folders that commands or moves made. Apply makes them too, even if no file goes into them.
    pub added_folders: BTreeSet<String>,
    /// Folders that commands or moves removed. Apply removes those that are empty, and undo makes them again.
    pub removed_folders: BTreeSet<String>,
    /// What undo gives back to folders that commands removed or gave another mode.
    pub folder_modes: BTreeMap<String, u32>,
    /// What the run has really changed and undo cannot restore, each with the reason.
    pub irreversible: BTreeMap<String, String>,
    /// A real command has begun, and what it changed is not here yet. In a saved run, kodr was killed then.
    pub is_command_running: bool,
    /// What changed while real commands ran, whether or not it joined the draft.
    pub by_commands: BTreeSet<String>,
    log: DraftLog,
}

impl Draft {
    /// The log alone, without the contents: enough to know the state.
    pub fn load_index(folder: &Path) -> Result<Draft> {
        let mut draft = Draft::in_folder(folder);
        for entry in draft.log.read()? {
            draft.replay(entry);
        }
        Ok(draft)
    }

    pub fn load(folder: &Path) -> Result<Draft> {
        let mut draft = Draft::load_index(folder)?;
        for change in draft.changes.values_mut() {
            change.before = draft.log.read_blob(Side::Before, &change.before_blob)?;
            change.after = draft.log.read_blob(Side::After, &change.after_blob)?;
            // It is removed as soon as the new contents are in place, so it is rightly missing unless kodr was killed.
            change.replaced = draft
                .log
                .read_blob(Side::After, &change.replaced_blob)
                .unwrap_or(None);
        }
        Ok(draft)
    }

    fn in_folder(folder: &Path) -> Draft {
        Draft {
            log: DraftLog::in_folder(folder.to_owned()),
            ..Draft::default()
        }
    }

    fn replay(&mut self, entry: Entry) {
        match entry {
            Entry::Change {
                path,
                before,
                after,
            } => {
                let change = self.changes.entry(path).or_default();
                let number = |blob: &Option<Blob>| blob.as_ref().map(|blob| blob.number);
                if number(&change.after_blob) != number(&after) {
                    change.replaced_blob = std::mem::replace(&mut change.after_blob, after);
                }
                change.before_blob = before;
            }
            Entry::State {
                state,
                microseconds,
            } => (self.state, self.moved_at) = (state, microseconds),
            Entry::InPlace(paths) => self.in_place = paths,
            Entry::Merged(path) => _ = self.merged.insert(path),
            Entry::Moved { from, to } => _ = self.moved_from.insert(to, from),
            Entry::CreatedFolder(path) => _ = self.created_folders.insert(path),
            Entry::AddedFolder(path) => _ = self.added_folders.insert(path),
            Entry::RemovedFolder(path) => {
                // One that the run itself made is none of the user's, and undo must not make it again.
                let was_added = self.added_folders.remove(&path);
                if !was_added && !self.created_folders.contains(&path) {
                    self.removed_folders.insert(path);
                }
            }
            Entry::Folders { added, removed } => {
                (self.added_folders, self.removed_folders) = (added, removed)
            }
            Entry::FolderMode { path, mode } => _ = self.folder_modes.insert(path, mode),
            Entry::Irreversible { path, reason } => _ = self.irreversible.insert(path, reason),
            Entry::CommandRunning(is_running) => self.is_command_running = is_running,
            Entry::ChangedByCommand(path) => _ = self.by_commands.insert(path),
        }
    }

    /// Saves a step, and only then takes it.
    pub(super) fn record(&mut self, entry: Entry) -> Result<()> {
        self.log.append(&entry)?;
        self.replay(entry);
        Ok(())
    }

    /// A new draft in `folder` that starts with this one's changes, and shares their saved contents.
    pub fn carried_to(&self, folder: &Path) -> Result<Draft> {
        let mut draft = Draft::in_folder(folder);
        let mut changes: Vec<(&str, &Change)> = self.effective().collect();
        sort::by_key(&mut changes, |(path, change)| {
            self.age_rank(path, &change.after)
        });
        for (path, change) in changes {
            draft.carry(path, change, &self.log)?;
        }
        draft.reset_folders(&self.added_folders, &self.removed_folders)?;
        for (to, from) in self.moved_from.clone() {
            draft.record(Entry::Moved { from, to })?;
        }
        Ok(draft)
    }

    fn carry(&mut self, path: &str, change: &Change, earlier: &DraftLog) -> Result<()> {
        let twin = |side: Side, blob: &Option<Blob>| {
            blob.as_ref().map(|blob| earlier.blob_path(side, blob))
        };
        let before = self.log.write_blob(
            Side::Before,
            &change.before,
            twin(Side::Before, &change.before_blob),
        )?;
        let after = self.log.write_blob(
            Side::After,
            &change.after,
            twin(Side::After, &change.after_blob),
        )?;
        self.changes.insert(
            path.to_owned(),
            Change::new(change.before.clone(), change.after.clone()),
        );
        self.record(Entry::Change {
            path: path.to_owned(),
            before,
            after,
        })
    }

    /// Sets a change, where no write to the disk follows from it.
    pub(super) fn set(
        &mut self,
        path: &str,
        before: Option<File>,
        after: Option<File>,
    ) -> Result<()> {
        self.announce(path, before, after)?;
        self.forget_replaced(path);
        Ok(())
    }

    /// Sets a change that is about to be written. The previous `after` is kept until `forget_replaced`, since a crash
    /// may leave it on the disk.
    pub(super) fn announce(
        &mut self,
        path: &str,
        before: Option<File>,
        after: Option<File>,
    ) -> Result<()> {
        let known = self.changes.get(path);
        let before_blob = match known {
            Some(change) if change.before == before => change.before_blob.clone(),
            _ => self.log.write_blob(Side::Before, &before, None)?,
        };
        let after_blob = match known {
            Some(change) if change.after == after => change.after_blob.clone(),
            _ => self.log.write_blob(Side::After, &after, None)?,
        };
        self.record(Entry::Change {
            path: path.to_owned(),
            before: before_blob,
            after: after_blob,
        })?;
        let change = self
            .changes
            .get_mut(path)
            .expect("the entry has just been replayed");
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
            let _ = std::fs::remove_file(self.log.blob_path(Side::After, &blob)); // At worst it takes up room.
        }
    }

    pub(super) fn set_state(&mut self, state: State) -> Result<()> {
        self.record(Entry::State {
            state,
            microseconds: crate::clock::microseconds(),
        })
    }

    pub(super) fn note_created_folder(&mut self, path: &str) -> Result<()> {
        // One that the run removed first was the user's, and undo must leave it.
        if self.created_folders.contains(path) || self.removed_folders.contains(path) {
            return Ok(());
        }
        self.record(Entry::CreatedFolder(path.to_owned()))
    }

    pub(super) fn note_added_folder(&mut self, path: &str) -> Result<()> {
        if self.added_folders.contains(path) {
            return Ok(());
        }
        self.record(Entry::AddedFolder(path.to_owned()))
    }

    pub(super) fn note_removed_folder(&mut self, path: &str) -> Result<()> {
        if self.removed_folders.contains(path) && !self.added_folders.contains(path) {
            return Ok(());
        }
        self.record(Entry::RemovedFolder(path.to_owned()))
    }

    pub(super) fn reset_folders(
        &mut self,
        added: &BTreeSet<String>,
        removed: &BTreeSet<String>,
    ) -> Result<()> {
        if self.added_folders == *added && self.removed_folders == *removed {
            return Ok(());
        }
        self.record(Entry::Folders {
            added: added.clone(),
            removed: removed.clone(),
        })
    }

    pub(super) fn note_irreversible(&mut self, path: &str, reason: &str) -> Result<()> {
        self.record(Entry::Irreversible {
            path: path.to_owned(),
            reason: reason.to_owned(),
        })
    }

    /// The saved files that hold the way back for `paths`.
    pub(super) fn saved_files(&self, paths: &mut dyn Iterator<Item = &str>) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for change in paths.filter_map(|path| self.changes.get(path)) {
            files.extend(
                change
                    .before_blob
                    .iter()
                    .map(|blob| self.log.blob_path(Side::Before, blob)),
            );
            files.extend(
                change
                    .after_blob
                    .iter()
                    .map(|blob| self.log.blob_path(Side::After, blob)),
            );
        }
        files.extend(self.log.own_paths());
        files
    }

    pub fn run_folder(&self) -> &Path {
        self.log.folder()
    }

    /// The changes that were not taken back again.
    pub fn effective(&self) -> impl Iterator<Item = (&str, &Change)> {
        let changes = self
            .changes
            .iter()
            .map(|(path, change)| (path.as_str(), change));
        changes.filter(|(_, change)| change.before != change.after)
    }

    /// Whether no file is changed.
    pub fn is_empty(&self) -> bool {
        self.effective().next().is_none()
    }

    /// Whether there is anything for apply or undo to do, or to own up to.
    pub fn has_effect(&self) -> bool {
        let changes_folders = !self.added_folders.is_empty()
            || !self.removed_folders.is_empty()
            || !self.folder_modes.is_empty();
        !self.is_empty()
            || changes_folders
            || !self.irreversible.is_empty()
            || self.is_command_running
    }

    pub fn is_applied(&self) -> bool {
        self.state == State::Applied && !self.is_empty()
    }

    /// The changed files, without kodr's own.
    pub fn files(&self) -> Vec<String> {
        let paths = self.effective().map(|(path, _)| path);
        paths
            .filter(|path| *path != MEMORY_PATH)
            .map(String::from)
            .collect()
    }

    /// What real commands changed, and nothing has changed back.
    pub fn changed_by_commands(&self) -> Vec<String> {
        let is_taken_back = |path: &String| {
            let is_as_before = self
                .changes
                .get(path)
                .is_some_and(|change| change.before == change.after);
            is_as_before && !self.irreversible.contains_key(path)
        };
        self.by_commands
            .iter()
            .filter(|path| !is_taken_back(path))
            .cloned()
            .collect()
    }
}

pub fn file_change<'a>(
    path: &'a str,
    before: &'a Option<File>,
    after: &'a Option<File>,
) -> FileChange<'a> {
    let [before, after] = [before, after].map(|file| file.as_ref().map(|file| file.bytes.pieces()));
    FileChange {
        path,
        before,
        after,
    }
}

pub fn diff_of<'a>(
    changes: impl Iterator<Item = (&'a str, &'a Option<File>, &'a Option<File>)>,
) -> Diff {
    let side = |file: &'a Option<File>| {
        file.as_ref()
            .map(|file| (file.bytes.pieces(), file.git_mode()))
    };
    let mut parts = Vec::new();
    for (path, before, after) in changes {
        match (before, after) {
            // No diff can turn a file into a link: one goes, and the other comes.
            (Some(old), Some(new)) if old.is_link() != new.is_link() => {
                parts.push((path, side(before), None));
                parts.push((path, None, side(after)));
            }
            _ => parts.push((path, side(before), side(after))),
        }
    }
    let mut diff = diff::unified(parts.iter().copied());
    if parts
        .iter()
        .any(|(_, before, after)| is_utf16(before) || is_utf16(after))
    {
        diff.decoded = Some(decoded_diff(&parts));
    }
    diff
}

fn is_utf16(side: &diff::Side) -> bool {
    side.is_some_and(|(bytes, _)| Utf16::of(&bytes.start()).is_some())
}

fn decoded_diff(parts: &[(&str, diff::Side, diff::Side)]) -> Vec<u8> {
    let mut text = Vec::new();
    for &(path, before, after) in parts {
        let mut sides = [before, after];
        let decoded = sides.map(|side| {
            let (bytes, _) = side.filter(|_| is_utf16(&side))?;
            Some(from_utf16(&bytes.joined()).into_owned())
        });
        for (side, decoded) in sides.iter_mut().zip(&decoded) {
            if let (Some((bytes, _)), Some(decoded)) = (side, decoded) {
                *bytes = Pieces::one(decoded);
            }
        }
        text.extend(diff::unified([(path, sides[0], sides[1])].iter().copied()).text);
    }
    text
}
