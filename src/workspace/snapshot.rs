//! A copy of every file that is not ignored, so that undo can restore what a real command overwrites or deletes.
//!
//! The first scan copies the files into one nameless file, which the system frees when kodr ends, however it ends.
//! Later scans work as `git status` does: they read only the files whose size, times or inode have changed.

use super::disk::{self, File};
use super::identity::Identity;
use super::walk::{self, Kind};
use super::{Workspace, secret_files};
use crate::error::{Cannot, Result};
use crate::text::{fingerprint, folders_above};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

pub const MAX_WATCHED_FILES: usize = 200_000;
pub const MAX_SAVED_FILE_BYTES: u64 = 16 << 20;
const MAX_SAVED_BYTES: u64 = 512 << 20;

pub const TOO_LARGE: &str = "it is over the 16 MiB that are saved of a file";
pub const SECRET: &str = "it is secret, and no secret is saved";
const NO_ROOM: &str = "there was no room to save it; the limit is 512 MiB in all";
const UNREADABLE: &str = "it could not be read";
const UNWATCHED: &str = "it was not watched before the command";

/// The walk's reasons for skipping what nobody misses. All else that it skips is watched, though not saved.
const DISPOSABLE: [&str; 4] = [
    "internal",
    walk::IGNORED,
    "dependencies or cache",
    "virtual environment or cache",
];

pub struct Snapshot {
    files: HashMap<String, Watched>,
    /// With their modes.
    folders: BTreeMap<String, u32>,
    /// Paths that the last walk did not go into.
    skipped: BTreeSet<String>,
    pub is_complete: bool,
    /// The size and fingerprint of each secret file, by which a copy under another name is known.
    secrets: BTreeSet<(usize, u64)>,
    pack: fs::File,
    pack_bytes: u64,
    /// When the last scan began, in microseconds. It also marks the files that this scan has met.
    scanned_at: u64,
}

struct Watched {
    /// `None` if the file was so new that a further write might not have changed its times.
    stamp: Option<Stamp>,
    contents: Contents,
    met_at: u64,
}

/// Size, inode, and the time of the last change, which no program can set.
#[derive(Clone, Copy, Default, PartialEq)]
struct Stamp(u64, u64, i64, i64);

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
        let create = || -> io::Result<fs::File> {
            let pack = OpenOptions::new()
                .read(true)
                .write(true)
                .create_new(true)
                .open(&path)?;
            fs::remove_file(&path)?;
            Ok(pack)
        };
        Ok(Snapshot {
            files: HashMap::new(),
            folders: BTreeMap::new(),
            skipped: BTreeSet::new(),
            is_complete: false,
            secrets: BTreeSet::new(),
            pack: create().cannot("create", path.display())?,
            pack_bytes: 0,
            scanned_at: 0,
        })
    }

    /// Brings the copy up to date, and tells what has changed since the last scan.
    pub fn scan(&mut self, workspace: &Workspace) -> Differences {
        let now = crate::clock::microseconds().max(self.scanned_at + 1);
        let mut scan = Scan {
            last_scan: std::mem::replace(&mut self.scanned_at, now),
            snapshot: self,
            workspace,
            found: Differences::default(),
        };
        let (mut folders, mut skipped) = (BTreeMap::new(), BTreeSet::new());
        let mut count = 0;
        let is_complete = workspace.walk("", &mut |path, kind| {
            let metadata = || fs::symlink_metadata(workspace.root.join(path)).ok();
            match kind {
                Kind::File | Kind::Link => scan.look(path, metadata(), None),
                Kind::Folder => {
                    folders.extend(metadata().map(|folder| (path.to_owned(), folder.mode())))
                }
                Kind::Skipped(reason) if DISPOSABLE.contains(&reason) => {
                    skipped.insert(path.trim_end_matches('/').to_owned());
                }
                Kind::Skipped(walk::SECRET) => scan.look(path, metadata(), Some(SECRET)),
                Kind::Skipped(reason) => scan.look(path, metadata(), Some(reason)),
                Kind::Special => {}
            }
            count += 1;
            count < MAX_WATCHED_FILES
        });
        scan.look_at_the_rest();
        scan.compare_folders(&folders);

        let found = scan.found;
        (self.folders, self.skipped, self.is_complete) = (folders, skipped, is_complete);
        found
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
                let mut bytes = vec![0; *size];
                self.pack
                    .read_exact_at(&mut bytes, *offset)
                    .map_err(|_| UNREADABLE)?;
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
        let mut of_this_size = self.secrets.range((size, 0)..=(size, u64::MAX)).peekable();
        size > 0
            && of_this_size.peek().is_some()
            && self.secrets.contains(&(size, fingerprint(&file.bytes)))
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
        if hidden.is_some()
            || secret_files::refuse_private_key(&full_path.to_string_lossy(), &file.bytes).is_err()
        {
            self.secrets
                .insert((file.bytes.len(), fingerprint(&file.bytes)));
            return Some(Contents::Unsaved(hidden.unwrap_or(SECRET)));
        }
        if known.is_some_and(|known| self.load(known).is_ok_and(|known| known == file)) {
            return None;
        }
        let (offset, size) = (self.pack_bytes, file.bytes.len());
        if offset + size as u64 > MAX_SAVED_BYTES
            || self.pack.write_all_at(&file.bytes, offset).is_err()
        {
            return Some(Contents::Unsaved(NO_ROOM));
        }
        self.pack_bytes += size as u64;
        Some(Contents::Saved {
            offset,
            size,
            mode: file.mode,
            identity: file.identity,
        })
    }
}

/// A scan that is under way. The snapshot's folders and skipped paths are still those of the last one.
struct Scan<'a> {
    snapshot: &'a mut Snapshot,
    workspace: &'a Workspace,
    last_scan: u64,
    found: Differences,
}

impl Scan<'_> {
    fn look(&mut self, path: &str, metadata: Option<Metadata>, hidden: Option<&'static str>) {
        let now = self.snapshot.scanned_at;
        // A name that is not UTF-8 cannot be looked at, so all that is known is whether it is there.
        let stamp = metadata.as_ref().map_or(Stamp::default(), |metadata| {
            Stamp(
                metadata.len(),
                metadata.ino(),
                metadata.ctime(),
                metadata.ctime_nsec(),
            )
        });
        let mut known = None;
        if let Some(watched) = self.snapshot.files.get_mut(path) {
            watched.met_at = now;
            if watched.stamp == Some(stamp) {
                return;
            }
            known = Some(watched.contents.clone());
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
                contents,
                met_at: now,
            },
        );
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
                    if let Some(watched) = self.snapshot.files.remove(&path) {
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

impl Stamp {
    /// File times come from a clock that lags by a tick, and some file systems keep only every other second.
    fn may_be_after(self, microseconds: u64) -> bool {
        let Stamp(_, _, seconds, nanoseconds) = self;
        let slack = if nanoseconds == 0 { 2_000_000 } else { 20_000 };
        seconds
            .saturating_mul(1_000_000)
            .saturating_add(nanoseconds / 1000 + slack)
            >= microseconds as i64
    }
}
