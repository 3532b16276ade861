//! Forks of the draft. A fork is the state of the work at one moment, and the workspace can be taken back to it, or
//! forward to it again. It shares the files' contents with the draft, so it costs next to nothing to keep or to drop.

use super::commit::Move;
use super::disk::File;
use super::draft::{Change, diff_of};
use super::merge::merge_change;
use super::seen::SeenFiles;
use super::{Workspace, folders, syntax};
use crate::error::{Cannot, Result};
use crate::fail;
use crate::sort;
use crate::text::some_of;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone)]
pub struct Fork {
    changes: BTreeMap<String, Change>,
    added_folders: BTreeSet<String>,
    removed_folders: BTreeSet<String>,
    /// What the model had been shown.
    pub seen: SeenFiles,
}

impl Workspace {
    pub fn fork(&self) -> Fork {
        Fork {
            changes: self.draft.changes.clone(),
            added_folders: self.draft.added_folders.clone(),
            removed_folders: self.draft.removed_folders.clone(),
            seen: self.seen.clone(),
        }
    }

    /// The paths that the work has changed since `fork`, each with what it was then.
    pub fn changed_since(&self, fork: &Fork) -> Vec<(String, Option<File>)> {
        let mut changed = Vec::new();
        // A path never leaves the draft during a run, so the draft has all of the fork's.
        for (path, change) in &self.draft.changes {
            let then = fork
                .changes
                .get(path)
                .map_or(&change.before, |then| &then.after);
            if *then != change.after {
                changed.push((path.clone(), then.clone()));
            }
        }
        changed
    }

    /// The first file that the work since `fork` has left unbalanced, and how.
    pub fn broken_since(&self, fork: &Fork) -> Option<String> {
        let renames = self.draft.renames();
        for (path, mut then) in self.changed_since(fork) {
            // A moved file is not new, and may never have balanced.
            if then.is_none()
                && let Some(rename) = renames.iter().find(|rename| rename.to == path)
            {
                then = Some(rename.before.clone());
            }
            if let Some(problem) =
                syntax::broken_by_change(&path, &then, &self.draft.changes[&path].after)
            {
                return Some(format!("{path} with a syntax error, in {problem}"));
            }
        }
        None
    }

    /// Makes the work what it was at `fork`. Where edits are written as they come, that is written too, and what the
    /// user has saved in the meantime is kept.
    pub fn switch_to(&mut self, fork: &Fork) -> Result<()> {
        if !self.draft.irreversible.is_empty() {
            fail!(
                "kodr cannot take back what has changed in {}",
                some_of(self.draft.irreversible.keys())
            );
        }
        let mut moves = Vec::new();
        for (path, _) in self.changed_since(fork) {
            moves.push(self.move_to(fork, path)?);
        }
        self.save_what_commands_did(&moves)?;
        // Deletions go first, since a file may stand where a folder is wanted.
        sort::by_key(&mut moves, |step| step.to.is_some());
        for Move { path, from, to } in moves {
            if from != to {
                self.change(&path, from, to)?;
            }
        }
        if self.writes_through {
            folders::undo(self)?;
        }
        self.draft
            .reset_folders(&fork.added_folders, &fork.removed_folders)?;
        if self.writes_through {
            folders::apply(self)?;
        }
        self.seen = fork.seen.clone();
        Ok(())
    }

    /// Takes the present work out of the file, which leaves the user's own version, and puts the fork's work in.
    fn move_to(&self, fork: &Fork, path: String) -> Result<Move> {
        let current = self.read(&path)?;
        let change = &self.draft.changes[&path];
        let mut merged = merge_change(&change.after, &change.before, &current);
        if let (None, Some(then)) = (&merged.conflict, fork.changes.get(&path)) {
            merged = merge_change(&then.before, &then.after, &merged.file);
        }
        if let Some(place) = merged.conflict {
            fail!("{path} has changed since kodr wrote it ({place}), and that edit would be lost");
        }
        Ok(Move {
            path,
            from: current,
            to: merged.file,
        })
    }

    /// An edit that the user saved while a command ran counts as the command's. So that is never dropped for good.
    fn save_what_commands_did(&mut self, moves: &[Move]) -> Result<()> {
        let by_commands: Vec<&Move> = moves
            .iter()
            .filter(|step| self.draft.by_commands.contains(&step.path))
            .collect();
        if by_commands.is_empty() {
            return Ok(());
        }
        let diff = diff_of(
            by_commands
                .iter()
                .map(|step| (step.path.as_str(), &step.to, &step.from)),
        );
        let path = self
            .draft
            .run_folder()
            .join(format!("dropped-{}.diff", crate::clock::stamp()));
        std::fs::write(&path, diff.text).cannot("write", path.display())?;
        self.notices.push(format!(
            "this takes back what changed in {} while commands ran; if any of that was yours, it is in {}",
            some_of(by_commands.iter().map(|step| &step.path)),
            path.strip_prefix(&self.root).unwrap_or(&path).display()
        ));
        Ok(())
    }
}
