//! The user's own files when a command starts. The user keeps working, and may save, delete or rename any of them.

use super::scratch::{Moment, changed_at, entry};
use crate::workspace::names::file_name;
use crate::workspace::walk::{self, Kind};
use crate::workspace::{Workspace, kodrignore};
use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct UsersFiles {
    /// When the last command started.
    checked_at: Moment,
    files: BTreeSet<String>,
    folders: BTreeSet<String>,
    /// What is hidden from commands, and the files that say what is.
    hidden: Vec<PathBuf>,
}

impl UsersFiles {
    /// Before each command. No name comes or goes without its folder's time changing, so a walk is seldom needed.
    pub fn refresh(&mut self, root: &Path, now: Moment) {
        let is_as_listed = |folder: &Path| {
            folder
                .metadata()
                .is_ok_and(|found| changed_at(&found) < self.checked_at)
        };
        if !is_as_listed(root)
            || !self
                .folders
                .iter()
                .all(|folder| is_as_listed(&root.join(folder)))
        {
            *self = UsersFiles::list(root);
        }
        self.checked_at = now;
    }

    fn list(root: &Path) -> UsersFiles {
        let mut listed = UsersFiles::default();
        Workspace::new(root).walk("", &mut |path, kind| {
            match kind {
                Kind::File | Kind::Link => {
                    listed.files.insert(path.to_owned());
                }
                Kind::Folder => {
                    listed.folders.insert(path.to_owned());
                }
                Kind::Skipped(walk::SECRET | walk::HIDDEN) => listed.hidden.push(root.join(path)),
                _ if kodrignore::is_its_name(file_name(path)) => {
                    listed.hidden.push(root.join(path))
                }
                _ => {}
            }
            true
        });
        listed
    }

    pub fn has_secret_newer_than(&self, moment: Moment) -> bool {
        let is_newer = |path: &PathBuf| {
            path.metadata()
                .is_ok_and(|found| changed_at(&found) >= moment)
        };
        self.hidden.iter().any(is_newer)
    }

    /// Whether the user has saved or deleted `path` since the command started. A deletion leaves no time behind, which
    /// is why there is a list.
    pub fn has_changed(&self, root: &Path, path: &str) -> bool {
        match entry(root, Path::new(path)) {
            Some(found) => !found.is_dir() && changed_at(&found) > self.checked_at,
            None => self.files.contains(path) || self.folders.contains(path),
        }
    }

    /// Whether the file's time is from before the command, as `mv` and `cp -p` leave it.
    pub fn is_dated_earlier(&self, file: &Metadata) -> bool {
        (file.mtime(), file.mtime_nsec()) < self.checked_at
    }
}
