//! A stamp for everything under a folder, ignored or not. Two snapshots tell what was written between them, without
//! a byte being read.

use crate::os::linux::mounts::is_opaque;
use crate::text::fingerprint;
use crate::{os, sort};
use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// A hidden path has this in place of its own stamp, so that it changes when it becomes hidden, or ceases to be.
pub const HIDDEN: u64 = u64::MAX;

/// Names or paths, each with its stamp.
type Listing = Vec<(OsString, u64)>;

#[derive(Default)]
pub struct Snapshot {
    /// Sorted by folder. Each is in the order that the system gave, and is most often the same as the last time.
    listings: Vec<(OsString, Listing)>,
}

impl Snapshot {
    /// `hidden` are full paths, which are not looked into. `prepare` is called before any other folder is.
    pub fn of(top: &Path, hidden: &[PathBuf], prepare: &dyn Fn(&Path, &Metadata)) -> Snapshot {
        let mut listings = Vec::new();
        let mut waiting = vec![PathBuf::new()];
        while let Some(folder) = waiting.pop() {
            let full_path = top.join(&folder);
            let mut listing = Listing::new();
            let mut hidden_here = hidden.iter().collect::<Vec<_>>();
            hidden_here.retain(|path| path.parent() == Some(&full_path));
            for entry in fs::read_dir(full_path).into_iter().flatten().flatten() {
                os::answer_cancel_if_late(0);
                // It may have vanished since it was listed.
                let Ok(metadata) = entry.metadata() else {
                    continue;
                };
                let name = entry.file_name();
                if hidden_here.iter().any(|path| path.ends_with(&name)) {
                    listing.push((name, HIDDEN));
                    continue;
                }
                if metadata.is_dir() {
                    prepare(&entry.path(), &metadata);
                    waiting.push(folder.join(&name));
                }
                listing.push((name, stamp(&entry, &metadata)));
            }
            listings.push((folder.into_os_string(), listing));
        }
        sort::by(&mut listings, |a, b| a.0.cmp(&b.0));
        Snapshot { listings }
    }

    /// For a folder of kodr's own. What a command has locked is opened first, or its files would seem to be deleted.
    pub fn of_layer(top: &Path) -> Snapshot {
        let unlock = |folder: &Path, metadata: &Metadata| {
            if metadata.mode() & 0o700 != 0o700 {
                let _ =
                    fs::set_permissions(folder, Permissions::from_mode(metadata.mode() | 0o700));
            }
        };
        if let Ok(metadata) = top.metadata() {
            unlock(top, &metadata);
        }
        Snapshot::of(top, &[], &unlock)
    }

    /// The paths that were removed since `earlier`, and then those that were made or changed, each with its stamp.
    pub fn differences_from(&self, earlier: &Snapshot) -> Vec<(PathBuf, Option<u64>)> {
        let (before, now) = (earlier.stamps_unlike(self), self.stamps_unlike(earlier));
        let mut differences = Vec::new();
        // Backwards, so that a folder's files come before it.
        for (path, _) in before.iter().rev() {
            if find(&now, path).is_none() {
                differences.push((path.into(), None));
            }
        }
        for (path, stamp) in &now {
            if find(&before, path) != Some(stamp) {
                differences.push((path.into(), Some(*stamp)));
            }
        }
        differences
    }

    pub fn changed_since(&self, earlier: &Snapshot) -> Vec<PathBuf> {
        let differences = self.differences_from(earlier);
        differences.into_iter().map(|(path, _)| path).collect()
    }

    /// Forgets the paths that `other` lacks.
    pub fn keep_those_in(&mut self, other: &Snapshot) {
        let present = other.stamps_unlike(&Snapshot::default());
        for (folder, listing) in &mut self.listings {
            listing.retain(|(name, _)| find(&present, &path_of(folder, name)).is_some());
        }
    }

    /// All that is in the folders whose listing is not the same in `other`. It is sorted by path, so a folder
    /// comes before what is in it.
    fn stamps_unlike(&self, other: &Snapshot) -> Listing {
        let mut stamps = Listing::new();
        for (folder, listing) in &self.listings {
            if find(&other.listings, folder) != Some(listing) {
                for (name, stamp) in listing {
                    stamps.push((path_of(folder, name), *stamp));
                }
            }
        }
        sort::by(&mut stamps, |a, b| a.0.cmp(&b.0));
        stamps
    }
}

fn find<'a, T>(sorted: &'a [(OsString, T)], path: &OsString) -> Option<&'a T> {
    let index = sorted.binary_search_by(|(other, _)| other.cmp(path)).ok()?;
    Some(&sorted[index].1)
}

fn path_of(folder: &OsString, name: &OsString) -> OsString {
    Path::new(folder).join(name).into_os_string()
}

fn stamp(entry: &fs::DirEntry, metadata: &Metadata) -> u64 {
    // A folder's times change with its entries, which have stamps of their own.
    if metadata.is_dir() {
        return u64::from(is_opaque(&entry.path()));
    }
    // No program can set the time of the last change, so that one catches even `cp -p`.
    let facts = [
        metadata.ctime(),
        metadata.ctime_nsec(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.len() as i64,
        metadata.ino() as i64,
    ];
    fingerprint(facts.map(i64::to_le_bytes).as_flattened())
}
