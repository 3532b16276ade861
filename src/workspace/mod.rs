//! The user's files as the model sees them: the disk, with the draft laid over it.
//! Every path passes `resolve` before it is used, and only `apply` writes to the user's files.

pub mod apply;
pub mod disk;
pub mod draft;
pub mod edit;
pub mod fork;
mod ignore;
pub mod names;
mod paths;
#[cfg_attr(not(target_os = "linux"), path = "no_rehearsal.rs")]
pub mod rehearsal;
mod secrets;
pub mod seen;
pub mod snippet;
pub mod syntax;
pub mod walk;

use crate::error::{Cannot, Error, Kind, Result};
use crate::fail;
use disk::File;
use draft::{Change, Draft};
use seen::SeenFiles;
use std::cell::OnceCell;
use std::fs;
use std::io::{Cursor, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The one file under `.kodr` that a draft may hold. kodr proposes its text; no tool can reach it.
pub const MEMORY_PATH: &str = ".kodr/MEMORY.md";

#[derive(Clone)]
pub struct Workspace {
    /// Absolute, and free of links.
    pub root: PathBuf,
    pub draft: Draft,
    pub seen: SeenFiles,
    /// Edits are written as they come, so the disk is the whole truth and the draft is only the way back.
    pub writes_through: bool,
    /// Device and inode of every secret file that has another hard link.
    secret_inodes: OnceCell<Vec<(u64, u64)>>,
}

impl Workspace {
    pub fn new(root: &Path) -> Workspace {
        Workspace {
            root: root.to_owned(),
            draft: Draft::default(),
            seen: SeenFiles::default(),
            writes_through: false,
            secret_inodes: OnceCell::new(),
        }
    }

    /// The changes that lie over the disk, from `prefix` onwards.
    fn pending_under<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a String, &'a Change)> {
        let onwards = self.draft.changes.range::<str, _>((
            std::ops::Bound::Included(prefix),
            std::ops::Bound::Unbounded,
        ));
        onwards.take_while(move |(path, _)| !self.writes_through && path.starts_with(prefix))
    }

    fn pending(&self, path: &str) -> Option<&Change> {
        self.draft
            .changes
            .get(path)
            .filter(|_| !self.writes_through)
    }

    /// The whole file, or `None` if there is none.
    pub fn read(&self, path: &str) -> Result<Option<File>> {
        match self.pending(path) {
            Some(change) => Ok(change.after.clone()),
            None => disk::read(&self.root, path),
        }
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.pending_under(&format!("{path}/"))
            .any(|(_, change)| change.after.is_some())
            || (self.pending(path).is_none()
                && fs::symlink_metadata(self.root.join(path)).is_ok_and(|found| found.is_dir()))
    }

    /// Whether opening `path` is safe: a FIFO would block, and a device could be endless.
    pub fn is_file(&self, path: &str) -> bool {
        match self.pending(path) {
            Some(change) => change.after.as_ref().is_some_and(|file| !file.is_link()),
            None => fs::symlink_metadata(self.root.join(path)).is_ok_and(|found| found.is_file()),
        }
    }

    /// A reader and the size, for a path that `is_file` or a walk has vouched for.
    pub fn open(&self, path: &str) -> Result<(Box<dyn Read + '_>, u64)> {
        if let Some(Change {
            after: Some(file), ..
        }) = self.pending(path)
        {
            return Ok((
                Box::new(Cursor::new(&file.bytes[..])),
                file.bytes.len() as u64,
            ));
        }
        let file = fs::File::open(self.root.join(path)).cannot("read", path)?;
        let found = file.metadata().cannot("read", path)?;
        if found.nlink() > 1 && self.secret_inodes().contains(&(found.dev(), found.ino())) {
            fail!("{path} is a link to a secret file, which kodr does not show to a model");
        }
        Ok((Box::new(file), found.len()))
    }

    /// Fills `buffer` with up to `limit` bytes from the start of a file that the model may see, and gives its full size.
    pub fn read_start(&self, path: &str, limit: usize, buffer: &mut Vec<u8>) -> Result<u64> {
        let (reader, size) = self.open(path)?;
        let wanted = size.min(limit as u64);
        buffer.clear();
        buffer.reserve(wanted as usize);
        reader
            .take(wanted)
            .read_to_end(buffer)
            .cannot("read", path)?;
        names::refuse_private_key(path, buffer)?;
        Ok(size)
    }

    fn secret_inodes(&self) -> &[(u64, u64)] {
        self.secret_inodes.get_or_init(|| {
            let found = secrets::under(&self.root)
                .into_iter()
                .filter_map(|path| fs::metadata(path).ok());
            found
                .filter(|file| file.is_file() && file.nlink() > 1)
                .map(|file| (file.dev(), file.ino()))
                .collect()
        })
    }

    /// Replaces `current`, which `read` returned, with `next`.
    pub fn change(&mut self, path: &str, current: Option<File>, next: Option<File>) -> Result<()> {
        if self.writes_through {
            return apply::write_through(self, path, current, next);
        }
        let before = self
            .draft
            .changes
            .get(path)
            .map_or(current, |change| change.before.clone());
        self.draft.set(path, before, next)?;
        self.draft.forget_replaced(path);
        Ok(())
    }
}

fn cannot_rehearse(cause: Error) -> Error {
    if cause.kind == Kind::Interrupted {
        return cause;
    }
    Error::usage(format!(
        "rehearsal is not possible here: {cause}. kodr never runs a dry run's commands unconfined. Use --ask or --yes, \
         or leave out --test and then run `kodr apply --test COMMAND`. `kodr doctor` says more"
    ))
}
