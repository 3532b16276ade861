//! What tells that a file has changed, without a byte of it being read.

use super::MAX_WATCHED_FILES;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    size: u64,
    pub inode: u64,
    /// The time of the last change, which no program can set, in seconds and nanoseconds.
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(root: &Path, path: &str, metadata: &Metadata) -> Stamp {
        let mut stamp = Stamp {
            size: metadata.len(),
            inode: metadata.ino(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        };
        if metadata.is_dir() {
            stamp.add_contents(root.join(path));
        }
        stamp
    }

    /// The same for a file or a link in a folder that is open, which is quicker. `None` if it is not to be had so.
    #[cfg(target_os = "linux")]
    pub fn in_folder(folder: &fs::File, name: &str) -> Option<Stamp> {
        let found = crate::os::linux::status::status_in(folder, name).ok()?;
        Some(Stamp {
            size: found.size,
            inode: found.inode,
            changed: (found.changed_seconds, found.changed_nanoseconds.into()),
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn in_folder(_: &fs::File, _: &str) -> Option<Stamp> {
        None
    }

    /// A hidden folder is watched as one, and its own time says nothing of a write to a file in it.
    fn add_contents(&mut self, folder: PathBuf) {
        let mut waiting = vec![folder];
        let mut count = 0;
        while let Some(folder) = waiting.pop().filter(|_| count < MAX_WATCHED_FILES) {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                // It may have vanished since it was listed.
                let Ok(found) = entry.metadata() else {
                    continue;
                };
                self.size = self.size.wrapping_add(found.len());
                self.changed = self.changed.max((found.ctime(), found.ctime_nsec()));
                if found.is_dir() {
                    waiting.push(entry.path());
                }
                count += 1;
            }
        }
    }

    /// File times come from a clock that lags by a tick, and some file systems keep only every other second.
    pub fn may_be_after(self, microseconds: u64) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let slack = if nanoseconds == 0 { 2_000_000 } else { 20_000 };
        seconds
            .saturating_mul(1_000_000)
            .saturating_add(nanoseconds / 1000 + slack)
            >= microseconds as i64
    }
}
