//! A copy of every file that is not ignored, so that undo can restore what a real command overwrites or deletes.
//!
//! The first scan copies the files into one nameless file, which the system frees when kodr ends, however it ends.
//! Later scans work as `git status` does: they read only the files whose size, times or inode have changed.

mod pack;
mod scan;
mod stamp;

use super::disk::{self, File};
use super::identity::Identity;
use super::secret_files;
use crate::error::{Cannot, Result};
use crate::text::fingerprint;
use pack::Pack;
use stamp::Stamp;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

pub const MAX_WATCHED_FILES: usize = 200_000;
pub const MAX_SAVED_FILE_BYTES: u64 = 16 << 20;

pub const TOO_LARGE: &str = "it is over the 16 MiB that are saved of a file";
pub const SECRET: &str = "it is secret, and no secret is saved";
const RULES: &str = "kodr does not write a .kodrignore";
const NO_ROOM: &str = "there was no room to save it; the limit is 512 MiB in all";
const UNREADABLE: &str = "it could not be read";

pub struct Snapshot {
    /// Sorted much as the walk is, so that a scan reads its way through the memory. A hash map is twice as slow.
    files: BTreeMap<String, Watched>,
    /// With their modes.
    folders: BTreeMap<String, u32>,
    /// Paths that the last walk did not go into.
    skipped: BTreeSet<String>,
    pub is_complete: bool,
    /// The size and fingerprint of each secret file, by which a copy under another name is known. Sorted.
    secrets: Vec<(usize, u64)>,
    pack: Pack,
    /// When the last scan began, in microseconds. It also marks the files that this scan has met.
    scanned_at: u64,
    /// When the first scan began, by the file system's clock, if that keeps times of birth.
    born: Option<SystemTime>,
}

struct Watched {
    /// `None` if the file was so new that a further write might not have changed its times.
    stamp: Option<Stamp>,
    inode: u64,
    contents: Contents,
    met_at: u64,
}

#[derive(Clone)]
pub enum Contents {
    Saved {
        offset: u64,
        size: usize,
        mode: u32,
        identity: Identity,
    },
    /// With the reason.
    Unsaved(&'static str),
}

#[derive(Default)]
pub struct Differences {
    /// Each with what it held at the scan before, if it existed.
    pub files: BTreeMap<String, Option<Contents>>,
    pub new_folders: Vec<String>,
    pub removed_folders: Vec<String>,
    /// The modes that folders had before they were removed or given another.
    pub lost_folder_modes: Vec<(String, u32)>,
}

impl Snapshot {
    /// It is empty until its first scan.
    pub fn new(root: &Path) -> Result<Snapshot> {
        let path = root
            .join(".kodr")
            .join(crate::clock::unique_name("snapshot"));
        let pack = Pack::create(&path).cannot("create", path.display())?;
        Ok(Snapshot {
            born: pack.born(),
            files: BTreeMap::new(),
            folders: BTreeMap::new(),
            skipped: BTreeSet::new(),
            is_complete: false,
            secrets: Vec::new(),
            pack,
            scanned_at: 0,
        })
    }

    /// The error is the reason why the contents are not to be had.
    pub fn load(&self, contents: &Contents) -> std::result::Result<File, &'static str> {
        match contents {
            Contents::Unsaved(reason) => Err(reason),
            Contents::Saved {
                offset,
                size,
                mode,
                identity,
            } => {
                let bytes = self.pack.read(*offset, *size).map_err(|_| UNREADABLE)?;
                Ok(File {
                    identity: identity.clone(),
                    ..File::new(bytes, *mode)
                })
            }
        }
    }

    /// Why the file at `path` was left out by the last scan, if that was not just for lack of room.
    pub fn why_hidden(&self, path: &str) -> Option<&'static str> {
        match self.files.get(path)?.contents {
            Contents::Unsaved(reason) if ![TOO_LARGE, NO_ROOM].contains(&reason) => Some(reason),
            _ => None,
        }
    }

    pub fn is_copy_of_secret(&self, file: &File) -> bool {
        let size = file.bytes.len();
        let has_its_size = self.secrets.binary_search_by_key(&size, |secret| secret.0);
        let secret = || (size, fingerprint(&file.bytes));
        size > 0 && has_its_size.is_ok() && self.secrets.binary_search(&secret()).is_ok()
    }

    /// `known` is what the file held at the last scan. `hidden` is the walk's reason for skipping it.
    /// Returns `None` if it holds the same now.
    fn save(
        &mut self,
        full_path: &Path,
        metadata: &Metadata,
        known: Option<&Contents>,
        hidden: Option<&'static str>,
    ) -> Option<Contents> {
        let read = if metadata.len() > MAX_SAVED_FILE_BYTES {
            Err(TOO_LARGE)
        } else if metadata.is_file() || metadata.is_symlink() {
            disk::read_found(full_path, metadata).map_err(|_| UNREADABLE)
        } else {
            Err(UNREADABLE)
        };
        let file = match read {
            Ok(file) => file,
            Err(reason) => return Some(Contents::Unsaved(hidden.unwrap_or(reason))),
        };
        // Its text is no secret, and a .dockerignore may well have the same.
        if hidden == Some(RULES) {
            return Some(Contents::Unsaved(RULES));
        }
        if hidden.is_some()
            || secret_files::refuse_private_key(&full_path.to_string_lossy(), &file.bytes).is_err()
        {
            let secret = (file.bytes.len(), fingerprint(&file.bytes));
            if let Err(place) = self.secrets.binary_search(&secret) {
                self.secrets.insert(place, secret);
            }
            return Some(Contents::Unsaved(hidden.unwrap_or(SECRET)));
        }
        if known.is_some_and(|known| self.load(known).is_ok_and(|known| known == file)) {
            return None;
        }
        let Some(offset) = self.pack.add(&file.bytes) else {
            return Some(Contents::Unsaved(NO_ROOM));
        };
        Some(Contents::Saved {
            offset,
            size: file.bytes.len(),
            mode: file.mode,
            identity: file.identity,
        })
    }
}
