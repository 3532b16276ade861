//! Writing files while an editor is connected. The editor gets each text first, so that its buffer cannot undo the
//! change at the next save. Then `commit` finishes whatever the editor has left undone or has put in another form.
//! So the disk, the buffer and the draft end up alike, whether or not the editor saves.

use super::Workspace;
use super::commit::{self, Failure, Move};
use super::disk::{self, File, PLAIN, same_contents};
use super::editor_text::{essence, for_editor, with_text};
use super::unsaved::{self, Buffer, Editor, can_travel, is_text};
use crate::error::{Cannot, Error, Result};
use crate::fail;
use crate::text::{fingerprint, folders_above};
use std::fs;
use std::io::Write;

type Committed<T> = std::result::Result<T, Failure>;

/// How one file is to be written.
struct Route<'a> {
    wanted: &'a Move,
    on_disk: Option<File>,
    /// What the editor is sent. `None` is straight to the disk.
    text: Option<String>,
    /// What the editor holds until then.
    shown: String,
    had_unsaved_text: bool,
}

impl Workspace {
    /// Each move starts from the file as the user has it, unsaved text included.
    pub(super) fn commit(&mut self, moves: &[Move]) -> Committed<()> {
        let Some(editor) = unsaved::editor() else {
            return commit::commit(&self.root, &mut self.draft, moves, &mut self.notices);
        };
        // Every refusal comes before the first write.
        let mut routes = Vec::new();
        for wanted in moves {
            routes.push(self.route(wanted, editor, moves.len() == 1)?);
        }
        let mut paths = moves.iter().map(|step| step.path.as_str());
        disk::sync_all(&self.draft.saved_files(&mut paths)).map_err(Failure::Refused)?;

        let mut has_begun = false;
        match self.follow_routes(&routes, editor, &mut has_begun) {
            Err(Failure::Refused(error)) if has_begun => Err(Failure::HalfDone(error)),
            Err(Failure::Raced(path)) if has_begun => Err(Failure::HalfDone(Error::failed(
                format!("{path} changed while kodr wrote the files"),
            ))),
            other => other,
        }
    }

    fn route<'a>(
        &self,
        wanted: &'a Move,
        editor: &dyn Editor,
        is_alone: bool,
    ) -> Committed<Route<'a>> {
        let path = &wanted.path;
        let on_disk = disk::read(&self.root, path).map_err(Failure::Refused)?;
        let buffer = self.buffer(path, &on_disk).map_err(Failure::Refused)?;
        let (users_file, shown, had_unsaved_text) = match buffer {
            Buffer::OutOfReach => (on_disk.clone(), None, false),
            Buffer::Saved { text } => (on_disk.clone(), Some(text), false),
            Buffer::Unsaved { text, file } => (Some(file), Some(text), true),
            Buffer::Unusable => (on_disk.clone(), None, true),
        };
        // The user may have gone on typing while a question waited.
        if !same_contents(&users_file, &wanted.from) {
            return Err(Failure::Raced(path.clone()));
        }
        // A new file has no buffer to keep in step. Among others, as in a move, it is better written with them or not.
        let is_for_editor =
            editor.can_write(had_unsaved_text) && (is_alone || wanted.from.is_some());
        let text = match (&wanted.to, &shown) {
            (Some(to), Some(shown)) if is_for_editor && self.suits_editor(wanted, to) => {
                Some(for_editor(to, shown))
            }
            _ => None,
        };
        if had_unsaved_text && text.is_none() {
            return Err(Failure::Refused(Error::failed(format!(
                "{path} has unsaved text in the editor, which kodr cannot change there. The user must save it first"
            ))));
        }
        Ok(Route {
            wanted,
            on_disk,
            text,
            shown: shown.unwrap_or_default(),
            had_unsaved_text,
        })
    }

    /// An editor would follow a link, and would give a new file the usual permissions.
    fn suits_editor(&self, wanted: &Move, to: &File) -> bool {
        let is_folder_or_free = |folder: &str| {
            !fs::symlink_metadata(self.root.join(folder)).is_ok_and(|found| !found.is_dir())
        };
        let is_plain_new_file = || to.mode == PLAIN && !self.root.join(&wanted.path).exists();
        can_travel(to)
            && folders_above(&wanted.path).all(is_folder_or_free)
            && (wanted.from.is_some() || is_plain_new_file())
    }

    fn follow_routes(
        &mut self,
        routes: &[Route],
        editor: &dyn Editor,
        has_begun: &mut bool,
    ) -> Committed<()> {
        let mut rest = Vec::new();
        for route in routes {
            let Move { path, to, .. } = route.wanted;
            // Saving the files before it has taken time, in which the user may have typed in this one.
            if *has_begun
                && route.text.is_some()
                && self.route(route.wanted, editor, false)?.shown != route.shown
            {
                return Err(Failure::Raced(path.clone()));
            }
            let mut step = Move {
                path: path.clone(),
                from: route.on_disk.clone(),
                to: to.clone(),
            };
            if let Some(text) = &route.text {
                let copy = self.keep_disks_version(route).map_err(Failure::Refused)?;
                self.send(route, text, editor).map_err(Failure::Refused)?;
                *has_begun = true;
                self.look_at_saved(&mut step).map_err(Failure::Refused)?;
                if let Some(copy) = copy {
                    self.notices.push(format!(
                        "your unsaved text in {path} is saved with this change; what the disk had is in {copy}"
                    ));
                }
            }
            if step.from != step.to {
                rest.push(step);
            }
        }
        commit::commit(&self.root, &mut self.draft, &rest, &mut self.notices)?;
        for route in routes.iter().filter(|route| route.text.is_none()) {
            self.note_lag(&route.wanted.path, &route.on_disk, &route.wanted.to);
        }
        Ok(())
    }

    /// Unsaved text may be older than the file on disk, and the editor does not say so. Undo goes back only to that
    /// text, so the disk's version would be nowhere. Returns the copy's path from the root.
    fn keep_disks_version(&self, route: &Route) -> Result<Option<String>> {
        let (true, Some(file)) = (route.had_unsaved_text, &route.on_disk) else {
            return Ok(None);
        };
        let name = format!("overwritten-{:016x}", fingerprint(&file.bytes));
        let copy = self.draft.run_folder().join(name);
        disk::replace(&copy, &|mut out| out.write_all(&file.bytes))?;
        let from_root = copy.strip_prefix(&self.root).unwrap_or(&copy);
        Ok(Some(from_root.display().to_string()))
    }

    fn send(&mut self, route: &Route, text: &str, editor: &dyn Editor) -> Result<()> {
        let Move { path, from, to } = route.wanted;
        // Not every editor makes folders, and undo must know of them.
        let mut made = Vec::new();
        for folder in folders_above(path) {
            let absolute = self.root.join(folder);
            if !absolute.exists() {
                self.draft.note_created_folder(folder)?;
                fs::create_dir(&absolute).cannot("create", folder)?;
                made.push(absolute);
            }
        }
        match editor.write(&self.root.join(path), text) {
            Ok(true) => self.note_agreement(path, text),
            // As after a cancel. The editor may yet save the text, so the change must count as made, or undo would not
            // know of it.
            Ok(false) => {
                let held = from.as_ref().map(|file| with_text(file, &route.shown));
                self.note_agreement(path, &route.shown);
                self.note_lag(path, &held, to);
                self.notices.push(format!(
                    "{path} is written, but the editor has not confirmed that; reload it there"
                ));
            }
            Err(error) => {
                for folder in made.iter().rev() {
                    let _ = fs::remove_dir(folder); // At worst an empty folder stays.
                }
                fail!("{path} was not written: {error}");
            }
        }
        Ok(())
    }

    /// Makes `step` what is left to do. If the editor has saved another text, as a formatter does, that one stands.
    fn look_at_saved(&mut self, step: &mut Move) -> Result<()> {
        let path = &step.path;
        let now = disk::read(&self.root, path)?;
        let has_saved = !same_contents(&now, &step.from);
        if let (true, Some(saved), Some(sent)) = (has_saved, &now, &step.to) {
            let mut kept = sent.clone();
            if is_text(saved) && essence(&saved.text()) != essence(&sent.text()) {
                kept = with_text(sent, &saved.text());
                self.notices
                    .push(format!("the editor changed {path} further as it saved it"));
            }
            if step.from.is_none() {
                kept.mode = saved.mode; // By the user's umask.
            }
            let change = &self.draft.changes[path];
            if change.after == step.to {
                self.draft
                    .set(path, change.before.clone(), Some(kept.clone()))?;
            }
            step.to = Some(kept);
        }
        step.from = now;
        Ok(())
    }
}
