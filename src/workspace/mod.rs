//! The user's files as the model sees them: the disk, with the draft laid over it.
//! Every path passes `resolve` before it is used, and only `commit` writes to the user's files.

pub mod apply;
pub mod capture;
mod commit;
pub mod contents;
pub mod disk;
pub mod draft;
pub mod draft_log;
pub mod edit;
mod editor_text;
mod folders;
pub mod fork;
pub mod git;
pub mod glob;
#[cfg(target_os = "linux")]
mod hidden;
mod identity;
mod ignore;
mod kodrignore;
pub mod merge;
pub mod names;
mod paths;
mod place;
#[cfg_attr(not(target_os = "linux"), path = "no_rehearsal.rs")]
pub mod rehearsal;
pub mod renames;
pub mod secret_files;
mod secrets;
pub mod seen;
mod snapshot;
pub mod snippet;
pub mod syntax;
mod through_editor;
pub mod unsaved;
pub mod walk;

use crate::error::{Cannot, Error, Kind, Result};
use crate::event::Front;
use crate::fail;
use crate::text::encoding::from_utf16;
use crate::text::folders_above;
use commit::Move;
use disk::File;
use draft::{Change, Draft};
use seen::SeenFiles;
use std::cell::{OnceCell, RefCell};
use std::fs;
use std::io::{Cursor, Read};
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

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
    /// What the user has yet to be told about writes to the disk.
    notices: Vec<String>,
    /// What a look at the files has found wrong, each with whether the user has been told. Every walk finds it again.
    findings: RefCell<Vec<(String, bool)>>,
    top: OnceCell<PathBuf>,
    /// Alive only while someone holds it, since a user may replace the whole folder between two turns.
    open_root: RefCell<Weak<fs::File>>,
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
            notices: Vec::new(),
            findings: RefCell::default(),
            top: OnceCell::new(),
            open_root: RefCell::default(),
            secret_inodes: OnceCell::new(),
        }
    }

    pub fn deliver_notices(&mut self, front: Front) {
        for notice in self.take_notices() {
            front.notice(&notice);
        }
    }

    pub fn take_notices(&mut self) -> Vec<String> {
        for (finding, is_told) in self.findings.get_mut() {
            if !std::mem::replace(is_told, true) {
                self.notices.push(finding.clone());
            }
        }
        std::mem::take(&mut self.notices)
    }

    /// The user is told this once, however often it is found.
    pub fn notify(&self, finding: String) {
        let mut findings = self.findings.borrow_mut();
        if !findings.iter().any(|(known, _)| *known == finding) {
            findings.push((finding, false));
        }
    }

    /// The top of the repository that the workspace is in, or else its own root.
    pub fn top(&self) -> &Path {
        self.top
            .get_or_init(|| git::top_of(&self.root).unwrap_or(&self.root).to_owned())
    }

    /// The changes that lie over the disk, and whose paths start with `prefix`.
    fn pending_under<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a String, &'a Change)> {
        let onwards = self
            .draft
            .changes
            .range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        onwards.take_while(move |(path, _)| !self.writes_through && path.starts_with(prefix))
    }

    fn pending(&self, path: &str) -> Option<&Change> {
        if self.writes_through {
            return None;
        }
        self.draft.changes.get(path)
    }

    /// What the disk has at `path`, unless the draft has removed a link above it. That link is still on the disk, and
    /// `resolve` no longer follows it, so it could lead anywhere.
    fn on_disk(&self, path: &str) -> Option<fs::Metadata> {
        if self.is_behind_removed_link(path) {
            return None;
        }
        fs::symlink_metadata(self.root.join(path)).ok()
    }

    fn is_behind_removed_link(&self, path: &str) -> bool {
        let is_removed_link =
            |folder: &str| self.pending(folder).is_some() && self.root.join(folder).is_symlink();
        !self.draft.changes.is_empty() && folders_above(path).any(is_removed_link)
    }

    /// The whole file, or `None` if there is none.
    pub fn read(&self, path: &str) -> Result<Option<File>> {
        let Some(change) = self.pending(path) else {
            return self.users_file(path);
        };
        if let Some(file) = &change.after {
            file.bytes.join().cannot("read", path)?;
        }
        Ok(change.after.clone())
    }

    /// The same as git or a command would find it, which is without an editor's unsaved text.
    fn read_saved(&self, path: &str) -> Result<Option<File>> {
        match self.pending(path) {
            Some(change) => Ok(change.after.clone()),
            None => disk::read(&self.root, path),
        }
    }

    pub fn is_folder(&self, path: &str) -> bool {
        let prefix = format!("{path}/");
        if self
            .pending_under(&prefix)
            .any(|(_, change)| change.after.is_some())
        {
            return true;
        }
        let is_removed = !self.writes_through
            && self.draft.removed_folders.contains(path)
            && !self.draft.added_folders.contains(path);
        !is_removed
            && self.pending(path).is_none()
            && self.on_disk(path).is_some_and(|found| found.is_dir())
    }

    /// Whether opening `path` is safe: a FIFO would block, and a device could be endless.
    pub fn is_file(&self, path: &str) -> bool {
        match self.pending(path) {
            Some(change) => change.after.as_ref().is_some_and(|file| !file.is_link()),
            None => self.on_disk(path).is_some_and(|found| found.is_file()),
        }
    }

    /// While the result is kept, `open` starts at the root and not above it, which shows when every file is opened.
    #[must_use]
    pub fn hold_root(&self) -> Option<Rc<fs::File>> {
        let root = Rc::new(fs::File::open(&self.root).ok()?);
        self.open_root.replace(Rc::downgrade(&root));
        Some(root)
    }

    /// A reader and the size, for a path that `is_file` or a walk has vouched for.
    pub fn open(&self, path: &str) -> Result<(Box<dyn Read + '_>, u64)> {
        if let Some(file) = self.pending(path).and_then(|change| change.after.as_ref()) {
            let reader = file.bytes.pieces().reader();
            return Ok((Box::new(reader), file.bytes.len() as u64));
        }
        if self.is_behind_removed_link(path) {
            fail!("{path} does not exist");
        }
        let opened = match self.open_root.borrow().upgrade() {
            Some(root) => crate::os::files::open_in(&root, path),
            None => fs::File::open(self.root.join(path)),
        };
        let file = opened.cannot("read", path)?;
        let found = file.metadata().cannot("read", path)?;
        if found.nlink() > 1 && self.secret_inodes().contains(&(found.dev(), found.ino())) {
            fail!("{path} is a link to a secret file, which kodr does not show to a model");
        }
        if self.had_unsaved_text(path)
            && let Some(unsaved) = self.users_file(path)?
        {
            let size = unsaved.bytes.len() as u64;
            return Ok((Box::new(Cursor::new(unsaved.bytes.to_vec())), size));
        }
        Ok((Box::new(file), found.len()))
    }

    /// Fills `buffer` with up to `limit` bytes from the start of a file that the model may see. Gives its full size.
    pub fn read_start(&self, path: &str, limit: usize, buffer: &mut Vec<u8>) -> Result<u64> {
        let (mut reader, size) = self.open(path)?;
        // `read_to_end` would start with 8 KiB, and so take two calls or more for a file that needs one.
        *buffer = vec![0; size.min(limit as u64) as usize];
        let mut filled = 0;
        while filled < buffer.len() {
            match reader.read(&mut buffer[filled..]).cannot("read", path)? {
                0 => buffer.truncate(filled),
                count => filled += count,
            }
        }
        secret_files::refuse_private_key(path, &from_utf16(buffer))?;
        Ok(size)
    }

    fn secret_inodes(&self) -> &[(u64, u64)] {
        self.secret_inodes.get_or_init(|| {
            let found = secrets::Search::thorough(self)
                .secrets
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
        self.change_all(vec![Move {
            path: path.to_owned(),
            from: current,
            to: next,
        }])
    }

    fn change_all(&mut self, moves: Vec<Move>) -> Result<()> {
        if self.writes_through {
            return apply::write_through(self, &moves);
        }
        for Move { path, from, to } in moves {
            let before = match self.draft.changes.get(&path) {
                Some(change) => change.before.clone(),
                None => from,
            };
            self.draft.set(&path, before, to)?;
        }
        Ok(())
    }
}

fn cannot_rehearse(cause: Error) -> Error {
    if cause.kind == Kind::Interrupted {
        return cause;
    }
    Error::usage(format!(
        "rehearsal is not possible here: {cause}. kodr never runs a dry run's commands unconfined. Use --ask or --yes, \
         or leave out --test and --after-edit and then run `kodr apply --test COMMAND`. `kodr doctor` says more"
    ))
}
