//! Forks of the draft. A fork is the state of the work at one moment, and the workspace can be taken back to it, or
//! forward to it again. It shares the files' contents with the draft, so it costs next to nothing to keep or to drop.

use super::disk::{File, same_contents};
use super::seen::SeenFiles;
use super::{Workspace, syntax};
use crate::error::Result;
use crate::fail;
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Fork {
    /// What the draft made of each path that it had.
    files: BTreeMap<String, Option<File>>,
    /// What the model had been shown.
    pub seen: SeenFiles,
}

impl Workspace {
    pub fn fork(&self) -> Fork {
        let changes = self.draft.changes.iter();
        let files = changes
            .map(|(path, change)| (path.clone(), change.after.clone()))
            .collect();
        Fork {
            files,
            seen: self.seen.clone(),
        }
    }

    /// The paths that the work has changed since `fork`, each with what it was then.
    pub fn changed_since(&self, fork: &Fork) -> Vec<(String, Option<File>)> {
        let mut changed = Vec::new();
        // A path never leaves the draft during a run, so the draft has all of the fork's.
        for (path, change) in &self.draft.changes {
            let then = fork.files.get(path).unwrap_or(&change.before);
            if *then != change.after {
                changed.push((path.clone(), then.clone()));
            }
        }
        changed
    }

    /// The first file that the work since `fork` has left unbalanced, and how.
    pub fn broken_since(&self, fork: &Fork) -> Option<String> {
        self.changed_since(fork)
            .into_iter()
            .find_map(|(path, then)| {
                let problem =
                    syntax::broken_by_change(&path, &then, &self.draft.changes[&path].after)?;
                Some(format!("{path} with a syntax error, in {problem}"))
            })
    }

    /// Makes the work what it was at `fork`. Where edits are written as they come, that is written too.
    pub fn switch_to(&mut self, fork: &Fork) -> Result<()> {
        let mut steps = Vec::new();
        for (path, wanted) in self.changed_since(fork) {
            let current = self.read(&path)?;
            if !same_contents(&current, &self.draft.changes[&path].after) {
                fail!("{path} has changed since kodr wrote it, and that edit would be lost");
            }
            steps.push((path, current, wanted));
        }
        // Deletions go first, since a file may stand where a folder is wanted.
        steps.sort_by_key(|(_, _, wanted)| wanted.is_some());
        for (path, current, wanted) in steps {
            self.change(&path, current, wanted)?;
        }
        // A folder that was made for a dropped file goes with it. One that holds anything else stays.
        for folder in self
            .draft
            .created_folders
            .iter()
            .rev()
            .filter(|_| self.writes_through)
        {
            let _ = std::fs::remove_dir(self.root.join(folder));
        }
        self.seen = fork.seen.clone();
        Ok(())
    }
}
