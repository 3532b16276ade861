//! The user's own files when a command starts. The user keeps working, and may save, delete or rename any of them.

use super::scratch::{Moment, changed_at, entry};
use crate::workspace::names::file_name;
use crate::workspace::walk::{self, Kind};
use crate::workspace::{Workspace, kodrignore};
use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub struct UsersFiles {
    listed_at: Moment,
    paths: BTreeSet<String>,
    /// The last change to a file that is hidden from commands, or that says what is.
    pub last_secret_change: Option<Moment>,
}

impl UsersFiles {
    pub fn list(root: &Path, now: Moment) -> UsersFiles {
        let (mut paths, mut last_secret_change) = (BTreeSet::new(), None);
        Workspace::new(root).walk("", &mut |path, kind| {
            let is_rules = || kodrignore::is_its_name(file_name(path));
            match kind {
                Kind::File | Kind::Link | Kind::Folder => {
                    paths.insert(path.to_owned());
                }
                Kind::Skipped(reason)
                    if [walk::SECRET, walk::HIDDEN].contains(&reason) || is_rules() =>
                {
                    let changed = root
                        .join(path)
                        .metadata()
                        .ok()
                        .map(|found| changed_at(&found));
                    last_secret_change = last_secret_change.max(changed);
                }
                _ => {}
            }
            true
        });
        UsersFiles {
            listed_at: now,
            paths,
            last_secret_change,
        }
    }

    /// Whether the user has saved or deleted `path` since. A deletion leaves no time behind, which is why there is a
    /// list.
    pub fn has_changed(&self, root: &Path, path: &str) -> bool {
        match entry(root, Path::new(path)) {
            Some(found) => !found.is_dir() && changed_at(&found) > self.listed_at,
            None => self.paths.contains(path),
        }
    }

    /// As `mv` and `cp -p` leave a file.
    pub fn is_dated_earlier(&self, file: &Metadata) -> bool {
        (file.mtime(), file.mtime_nsec()) < self.listed_at
    }
}
