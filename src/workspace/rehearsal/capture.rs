//! Capture, the second half: what the model's command changed joins the draft, and what the test changed does not.

use super::git_guard::{self, Place};
use super::leftovers::Leftover;
use super::staging::{drafted, modified_at, will_be_folder};
use super::survey::{Survey, enclosing};
use super::{Rehearsal, Writes};
use crate::error::Result;
use crate::event::Front;
use crate::fail;
use crate::process::Limits;
use crate::sort;
use crate::text::some_of;
use crate::workspace::Workspace;
use crate::workspace::disk::{File, same_contents};
use std::time::SystemTime;

/// What one command may add to the draft. More is nearly always build output that nobody has ignored.
const MAX_FILES: usize = 5000;
const MAX_BYTES: usize = 32 << 20;

pub struct Change {
    pub path: String,
    /// The user's own version.
    pub original: Option<File>,
    /// What the command found, and what it left.
    pub before: Option<File>,
    pub after: Option<File>,
    modified: SystemTime,
}

/// What became of a command's writes.
#[derive(Default)]
pub struct Captured {
    /// The paths that joined the draft.
    pub changed: Vec<String>,
    /// A sentence for each thing that did not.
    pub warnings: Vec<String>,
}

impl Captured {
    fn warn_of(&mut self, paths: &[String], sentence: &str) {
        if !paths.is_empty() {
            self.warnings
                .push(format!("{sentence}: {}", some_of(paths)));
        }
    }
}

impl Rehearsal {
    /// After the model's command.
    pub(super) fn keep(
        &mut self,
        script: &str,
        writes: Writes,
        workspace: &mut Workspace,
        front: Front,
    ) -> Result<Captured> {
        let Writes {
            mut survey,
            outside,
            touches_git,
        } = writes;
        let mut captured = Captured::default();
        self.note_leftovers(&survey, outside, &mut captured);

        let mut changes = match self.read_changes(&survey, workspace, &mut captured) {
            Ok(changes) => changes,
            Err(error) => {
                captured
                    .warnings
                    .push(format!("The command ran, but {error}"));
                return Ok(captured);
            }
        };
        // `git clean` writes nothing to .git.
        if touches_git || git_guard::has_git_replace_files(script) {
            let wiped = git_guard::wiped_work(script, &changes, &|place, script| {
                self.ask_git(place, script, front)
            })?;
            if !wiped.is_empty() {
                // The files go back as new versions, since the command may have built something from git's.
                for change in changes {
                    self.staging
                        .set(&change.path, change.after, SystemTime::now());
                }
                captured.warn_of(&wiped, crate::prompt!("git_taken_back"));
                return Ok(captured);
            }
        }

        captured
            .changed
            .extend(changes.iter().map(|change| change.path.clone()));
        // The draft remembers this order, and apply gives the files their times by it.
        sort::by_key(&mut changes, |change| change.modified);
        for change in changes {
            let found = self.view.layer().entry(&change.path);
            if found.is_some_and(|file| self.users_files.is_dated_earlier(&file))
                && !same_contents(&change.before, &change.after)
            {
                self.staging.backdated.insert(change.path.clone());
            }
            self.staging
                .set(&change.path, change.after.clone(), change.modified);
            workspace.change(&change.path, change.before, change.after)?;
        }
        // A folder that the user has removed meanwhile is still in the view, and is not the command's.
        survey
            .new_folders
            .retain(|folder| !self.users_files.has_changed(&self.root, folder));
        self.keep_folders(&survey, workspace, &mut captured)?;
        Ok(captured)
    }

    /// A diff shows only files, but a test may need an empty folder, so the draft holds those too.
    fn keep_folders(
        &self,
        survey: &Survey,
        workspace: &mut Workspace,
        captured: &mut Captured,
    ) -> Result<()> {
        for folder in &self.staging.folders {
            let (is_there, was_there) = (
                self.view.layer().is_folder(folder),
                will_be_folder(workspace, folder),
            );
            let inside = format!("{folder}/");
            let has_files = workspace
                .pending_under(&inside)
                .any(|(_, change)| change.after.is_some());
            // Any other folder is the test's, and is still there only for the ignored files in it.
            let is_made = survey.new_folders.contains(folder)
                || workspace.draft.removed_folders.contains(folder);
            if is_there && !was_there && is_made && !has_files {
                workspace.draft.note_added_folder(folder)?;
                captured.changed.push(inside);
            } else if !is_there && (was_there || survey.removed_folders.contains(folder)) {
                workspace.draft.note_removed_folder(folder)?;
            }
        }
        Ok(())
    }

    pub(super) fn note_leftovers(
        &mut self,
        survey: &Survey,
        outside: Vec<Leftover>,
        captured: &mut Captured,
    ) {
        let mut news = Vec::new();
        for name in &survey.left_out {
            if self
                .left_by_model
                .add(Leftover::in_workspace(name, &self.root, self.view.layer()))
            {
                news.push(name.clone());
            }
        }
        captured.warn_of(&news, "Ignored, internal or secret, and so not in the diff");

        news.clear();
        for leftover in outside {
            let (name, is_cache) = (leftover.name.clone(), leftover.is_cache);
            if self.left_by_model.add(leftover) && !is_cache {
                news.push(name);
            }
        }
        captured.warn_of(&news, "Outside the workspace, and so not in the diff");
    }

    fn read_changes(
        &mut self,
        survey: &Survey,
        workspace: &Workspace,
        captured: &mut Captured,
    ) -> Result<Vec<Change>> {
        let (mut changes, mut bytes) = (Vec::new(), 0);
        let (mut saved_meanwhile, mut other_modes) = (Vec::new(), Vec::new());
        for path in &survey.files {
            let before = self.staging.track(&self.root, path)?;
            let after = self.read_as_left(path)?;
            let is_drafted = drafted(workspace, path).is_some();
            if looks_the_same(&before, &after) {
                other_modes.extend((before != after && !is_drafted).then(|| path.clone()));
                continue;
            }
            // The command may have worked on the older version, and its result would then take the user's edit back.
            // A drafted file is safe: the draft knows what it started from, and `apply` merges.
            if !is_drafted && self.users_files.has_changed(&self.root, path) {
                // An overlay shows the user's edit at once, and then nothing of the command's is lost.
                if !looks_the_same(&after, &workspace.read_saved(path)?) {
                    saved_meanwhile.push(path.clone());
                }
                self.staging.set(path, after, SystemTime::now());
                continue;
            }
            bytes += after.as_ref().map_or(0, |file| file.bytes.len());
            let original = match workspace.draft.changes.get(path) {
                Some(change) if is_drafted => change.before.clone(),
                _ => before.clone(),
            };
            changes.push(Change {
                path: path.clone(),
                original,
                before,
                after,
                modified: modified_at(self.view.layer().upper, path),
            });
            if changes.len() > MAX_FILES || bytes > MAX_BYTES {
                let limit = format!("{MAX_FILES} files or {} MiB", MAX_BYTES >> 20);
                fail!(
                    "its changes were dropped: they pass the limit of {limit}. Put build output in .gitignore"
                );
            }
        }
        captured.warn_of(&saved_meanwhile, crate::prompt!("saved_meanwhile"));
        captured.warn_of(
            &other_modes,
            "Of a mode, a draft holds only the executable bit, so these are as before",
        );
        Ok(changes)
    }

    /// After the test. The next command's staging puts its changes right. Returns the project's files that it changed.
    pub(super) fn changed_by_test(&mut self, survey: &Survey) -> Result<Vec<String>> {
        let mut changed = Vec::new();
        for path in &survey.files {
            let before = self.staging.track(&self.root, path)?;
            // One that cannot be read now has changed too.
            if before.is_some()
                && !self
                    .read_as_left(path)
                    .is_ok_and(|after| looks_the_same(&before, &after))
            {
                changed.push(path.clone());
            }
        }
        Ok(changed)
    }

    /// Has staging watch over all that the command touched, whether or not it joins the draft.
    pub(super) fn track_all(&mut self, survey: &mut Survey) {
        for path in survey.files.clone() {
            // One that is too large to hold, or unreadable, cannot be put back.
            if self.staging.track(&self.root, &path).is_err() {
                survey.files.remove(&path);
                survey.left_out.insert(path);
            }
        }
        let folders = survey.new_folders.iter().chain(&survey.removed_folders);
        self.staging.folders.extend(folders.cloned());
        for path in &survey.replaced {
            if self.root.join(path).is_dir() && enclosing(&self.staging.covered, path).is_none() {
                self.staging.covered.insert(path.clone());
            }
        }
    }

    fn read_as_left(&self, path: &str) -> Result<Option<File>> {
        let file = self.view.layer().read(path)?;
        Ok(match self.view.relocation() {
            Some(relocation) => file.map(|file| relocation.file_outward(file)),
            None => file,
        })
    }

    fn ask_git(&self, place: Place, script: &str, front: Front) -> Result<Option<String>> {
        // Not bash, whose warning about a missing locale would become a part of the answer.
        let (command, limits) = (
            self.shell(crate::process::POSIX_SHELL, script),
            Limits::for_test(&self.settings).unshown(),
        );
        let answer = match place {
            Place::AsCommandLeftIt => self.view.run(command, Box::new(|| Ok(())), limits, front)?,
            Place::Original => self.view.run_on_original(command, limits, front)?,
        };
        let is_whole = answer.output.len() < limits.kept_bytes;
        Ok((answer.succeeded() && is_whole).then_some(answer.output))
    }
}

/// Of the permissions, only the executable bit can be shown in a diff, so only that counts.
fn looks_the_same(first: &Option<File>, second: &Option<File>) -> bool {
    same_contents(first, second)
        && first.as_ref().map(File::git_mode) == second.as_ref().map(File::git_mode)
}
