//! One scan of the workspace: which files and folders differ from the snapshot.

use super::stamp::Stamp;
use super::{Contents, Differences, MAX_WATCHED_FILES, RULES, SECRET, Snapshot, Watched};
use crate::text::folders_above;
use crate::workspace::walk::{self, Kind};
use crate::workspace::{Workspace, disk, kodrignore, names};
use crate::{os, sort};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;

const UNWATCHED: &str = "it was not watched before the command";
const MOVED_IN: &str = "it was moved here from a place that is not watched";
const HISTORY: &str = "git's own files are not saved";

/// The walk's reasons for skipping what nobody misses. All else that it skips is watched, though not saved.
const DISPOSABLE: [&str; 4] = [
    "internal",
    walk::IGNORED,
    "dependencies or cache",
    "virtual environment or cache",
];

impl Snapshot {
    /// Brings the copy up to date, and tells what has changed since the last scan.
    pub fn scan(&mut self, workspace: &Workspace) -> Differences {
        let now = crate::clock::microseconds().max(self.scanned_at + 1);
        let mut scan = Scan {
            last_scan: std::mem::replace(&mut self.scanned_at, now),
            snapshot: self,
            workspace,
            found: Differences::default(),
            arrived: Vec::new(),
            departed: Vec::new(),
            open_folder: None,
        };
        let (mut folders, mut skipped) = (BTreeMap::new(), BTreeSet::new());
        let mut count = 0;
        let is_complete = workspace.walk("", &mut |path, kind| {
            let metadata = || fs::symlink_metadata(workspace.root.join(path)).ok();
            os::answer_cancel_if_late(0);
            match kind {
                Kind::File | Kind::Link if scan.is_unchanged(path) == Some(true) => {}
                Kind::File | Kind::Link => scan.look(path, metadata(), None),
                Kind::Folder => {
                    folders.extend(metadata().map(|folder| (path.to_owned(), folder.mode())))
                }
                Kind::Skipped(_) if kodrignore::is_its_name(names::file_name(path)) => {
                    scan.look(path, metadata(), Some(RULES))
                }
                Kind::Skipped(reason) => {
                    skipped.insert(path.trim_end_matches('/').to_owned());
                    match reason {
                        walk::SECRET => scan.look(path, metadata(), Some(SECRET)),
                        _ if DISPOSABLE.contains(&reason) => {}
                        _ => scan.look(path, metadata(), Some(reason)),
                    }
                }
                Kind::Special => {}
            }
            count += 1;
            count < MAX_WATCHED_FILES
        });
        scan.look_at_the_rest();
        scan.keep_what_was_moved_in();
        scan.find_lost_repositories();
        scan.compare_folders(&folders);

        let found = scan.found;
        (self.folders, self.skipped, self.is_complete) = (folders, skipped, is_complete);
        found
    }
}

/// A scan that is under way. The snapshot's folders and skipped paths are still those of the last one.
struct Scan<'a> {
    snapshot: &'a mut Snapshot,
    workspace: &'a Workspace,
    last_scan: u64,
    found: Differences,
    /// Files at a new path that are older than the first scan, with their inodes.
    arrived: Vec<(String, u64)>,
    /// The inodes of the watched files that have changed or gone.
    departed: Vec<u64>,
    /// The folder of the last file that was asked about.
    open_folder: Option<(String, fs::File)>,
}

impl Scan<'_> {
    /// All that a scan does for nearly every file. Unless the answer is yes, the file needs a `look`.
    fn is_unchanged(&mut self, path: &str) -> Option<bool> {
        let watched = self.snapshot.files.get_mut(path)?;
        let name = names::file_name(path);
        let folder = &path[..path.len() - name.len()];
        if self
            .open_folder
            .as_ref()
            .is_none_or(|(open, _)| open != folder)
        {
            // The path ends in a slash, so this opens nothing but a folder.
            let opened = fs::File::open(self.workspace.root.join(folder)).ok()?;
            self.open_folder = Some((folder.to_owned(), opened));
        }
        let (_, folder) = self.open_folder.as_ref()?;
        let is_unchanged = watched.stamp? == Stamp::in_folder(folder, name)?;
        if is_unchanged {
            watched.met_at = self.snapshot.scanned_at;
        }
        Some(is_unchanged)
    }

    fn look(&mut self, path: &str, metadata: Option<Metadata>, hidden: Option<&'static str>) {
        let now = self.snapshot.scanned_at;
        // A name that is not UTF-8 cannot be looked at, so all that is known is whether it is there.
        let stamp = metadata.as_ref().map_or(Stamp::default(), |metadata| {
            Stamp::of(&self.workspace.root, path, metadata)
        });
        os::answer_cancel_if_late(metadata.as_ref().map_or(0, Metadata::len));
        let inode = stamp.inode;
        let mut known = None;
        if let Some(watched) = self.snapshot.files.get_mut(path) {
            watched.met_at = now;
            if watched.stamp == Some(stamp) {
                return;
            }
            known = Some(watched.contents.clone());
            self.departed.push(watched.inode);
        }
        // A hard link to a secret is one too, and `open` knows those.
        let has_other_names = metadata
            .as_ref()
            .is_some_and(|file| file.is_file() && file.nlink() > 1);
        let is_secrets_twin = has_other_names && self.workspace.open(path).is_err();
        let hidden = hidden.or(is_secrets_twin.then_some(SECRET));
        let fresh = match (&metadata, hidden) {
            (Some(metadata), _) => self.snapshot.save(
                &self.workspace.root.join(path),
                metadata,
                known.as_ref(),
                hidden,
            ),
            (None, Some(reason)) => Some(Contents::Unsaved(reason)),
            (None, None) => return, // It has gone since the walk listed it.
        };
        if fresh.is_some() && self.last_scan > 0 {
            if known.is_some() || self.was_watched(path) {
                self.found.files.insert(path.to_owned(), known.clone());
                if known.is_none() && metadata.is_some_and(|file| self.is_only_name_of_old(&file)) {
                    self.arrived.push((path.to_owned(), inode));
                }
            } else if stamp.may_be_after(self.last_scan) {
                self.found
                    .files
                    .insert(path.to_owned(), Some(Contents::Unsaved(UNWATCHED)));
            }
        }
        let contents = fresh
            .or(known)
            .expect("only known contents can be the same");
        let can_be_compared = matches!(contents, Contents::Saved { .. });
        let stamp = (!can_be_compared || !stamp.may_be_after(now)).then_some(stamp);
        self.snapshot.files.insert(
            path.to_owned(),
            Watched {
                stamp,
                inode,
                contents,
                met_at: now,
            },
        );
    }

    fn is_only_name_of_old(&self, file: &Metadata) -> bool {
        let births = file.created().ok().zip(self.snapshot.born);
        file.nlink() == 1 && births.is_some_and(|(own, snapshots)| own < snapshots)
    }

    /// After `mv ignored.db data.db`, the new name is all that is left of the user's file, so undo must not delete it.
    fn keep_what_was_moved_in(&mut self) {
        sort::ascending(&mut self.departed);
        for (path, inode) in std::mem::take(&mut self.arrived) {
            if self.departed.binary_search(&inode).is_err() {
                self.found
                    .files
                    .insert(path, Some(Contents::Unsaved(MOVED_IN)));
            }
        }
    }

    /// A .git is not watched. But after `rm -r library`, undo must not say that all is back.
    fn find_lost_repositories(&mut self) {
        for path in &self.snapshot.skipped {
            if names::file_name(path) == ".git"
                && matches!(disk::entry(&self.workspace.root, path), Ok(None))
            {
                self.found
                    .files
                    .insert(path.clone(), Some(Contents::Unsaved(HISTORY)));
            }
        }
    }

    /// Whether the last scan would have met `path`. If a command changes .gitignore, the files that come into view are
    /// not new, and undo must not delete them.
    fn was_watched(&self, path: &str) -> bool {
        let was_skipped = folders_above(path)
            .chain([path])
            .any(|place| self.snapshot.skipped.contains(place));
        (self.snapshot.is_complete && !was_skipped)
            || self.workspace.draft.changes.contains_key(path)
    }

    /// What the walk has not met is gone, or is ignored. The draft's own files are watched even then.
    fn look_at_the_rest(&mut self) {
        let Snapshot {
            files, scanned_at, ..
        } = &*self.snapshot;
        let unmet = files
            .iter()
            .filter(|(_, watched)| watched.met_at != *scanned_at);
        let mut paths: Vec<String> = unmet.map(|(path, _)| path.clone()).collect();
        paths.extend(
            self.workspace
                .draft
                .changes
                .keys()
                .filter(|path| !files.contains_key(*path))
                .cloned(),
        );
        for path in paths {
            match disk::entry(&self.workspace.root, &path) {
                Ok(Some(metadata)) if !metadata.is_dir() => {
                    let hidden = self.snapshot.why_hidden(&path);
                    self.look(&path, Some(metadata), hidden);
                }
                Err(_) => {} // Its folder cannot be read for now, which is not to say that it is gone.
                _ => {
                    // A hidden folder that has come into view has not changed.
                    let is_uncovered = path
                        .strip_suffix('/')
                        .is_some_and(|folder| !self.is_gone(folder));
                    if let Some(watched) = self.snapshot.files.remove(&path)
                        && !is_uncovered
                    {
                        self.departed.push(watched.inode);
                        self.found.files.insert(path, Some(watched.contents));
                    }
                }
            }
        }
    }

    fn compare_folders(&mut self, folders: &BTreeMap<String, u32>) {
        for path in folders.keys() {
            if !self.snapshot.folders.contains_key(path) && self.was_watched(path) {
                self.found.new_folders.push(path.clone());
            }
        }
        for (path, mode) in &self.snapshot.folders {
            match folders.get(path) {
                Some(present_mode) if present_mode == mode => continue,
                Some(_) => {}
                None if self.is_gone(path) => self.found.removed_folders.push(path.clone()),
                None => continue, // It is ignored now.
            }
            self.found.lost_folder_modes.push((path.clone(), *mode));
        }
    }

    fn is_gone(&self, folder: &str) -> bool {
        let entry = disk::entry(&self.workspace.root, folder);
        entry.is_ok_and(|entry| entry.is_none_or(|entry| !entry.is_dir()))
    }
}
