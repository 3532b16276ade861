//! A stamp for everything under a folder, ignored or not. Two snapshots tell what was written between them, without
//! a byte being read.

use crate::os::linux::mounts::is_opaque;
use crate::text::fingerprint;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Snapshot {
    /// By path from the top, so a folder comes before what is in it.
    pub stamps: BTreeMap<OsString, u64>,
}

impl Snapshot {
    /// `enter` is given each folder's full path, and says whether to look inside.
    pub fn of(top: &Path, enter: &dyn Fn(&Path, &Metadata) -> bool) -> Snapshot {
        let mut stamps = BTreeMap::new();
        let mut waiting = vec![PathBuf::new()];
        while let Some(folder) = waiting.pop() {
            for entry in fs::read_dir(top.join(&folder))
                .into_iter()
                .flatten()
                .flatten()
            {
                // It may have vanished since it was listed.
                let Ok(metadata) = entry.metadata() else {
                    continue;
                };
                let path = folder.join(entry.file_name());
                if metadata.is_dir() && enter(&entry.path(), &metadata) {
                    waiting.push(path.clone());
                }
                stamps.insert(path.into_os_string(), stamp(&entry, &metadata));
            }
        }
        Snapshot { stamps }
    }

    /// For a folder of kodr's own. What a command has locked is opened first, or its files would seem to be deleted.
    pub fn of_layer(top: &Path) -> Snapshot {
        let unlock = |folder: &Path, metadata: &Metadata| {
            if metadata.mode() & 0o700 != 0o700 {
                let _ =
                    fs::set_permissions(folder, Permissions::from_mode(metadata.mode() | 0o700));
            }
            true
        };
        if let Ok(metadata) = top.metadata() {
            unlock(top, &metadata);
        }
        Snapshot::of(top, &unlock)
    }

    /// The paths that were removed since `earlier`, and then those that were made or changed.
    pub fn changed_since(&self, earlier: &Snapshot) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        // Backwards, so that a folder's files come before it.
        for path in earlier.stamps.keys().rev() {
            if !self.stamps.contains_key(path) {
                changed.push(path.into());
            }
        }
        for (path, stamp) in &self.stamps {
            if earlier.stamps.get(path) != Some(stamp) {
                changed.push(path.into());
            }
        }
        changed
    }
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
