//! The workspace as a rehearsed command sees it. `overlay` and `copy` are the two ways to make one, and everything
//! else in a rehearsal is the same for both.

use super::relocation::Relocation;
use super::scratch::entry;
use crate::error::Result;
use crate::event::Front;
use crate::os::linux::mounts::is_opaque;
use crate::process::confinement::Setup;
use crate::process::{CommandOutput, Limits};
use crate::workspace::disk::{self, File};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub trait View {
    fn layer(&self) -> Layer<'_>;

    /// `None` if commands see the workspace at its own path.
    fn relocation(&self) -> Option<&Relocation>;

    /// The other places that commands can write to.
    fn areas(&self) -> Vec<Area>;

    /// Replaces the list of what commands must not read.
    fn hide(&mut self, paths: Vec<PathBuf>);

    /// Brings in what the user has saved since the last command. Returns whether the layer had to be written.
    fn catch_up(&mut self, front: Front) -> Result<bool>;

    fn run(
        &self,
        command: Command,
        setup: Setup,
        limits: Limits,
        front: Front,
    ) -> Result<CommandOutput>;

    /// Runs a command, as confined as any, on the user's own files without the draft.
    fn run_on_original(
        &self,
        command: Command,
        limits: Limits,
        front: Front,
    ) -> Result<CommandOutput>;

    /// Drops all that has been written. `written` has each such path in the workspace.
    fn reset(&mut self, written: &mut dyn Iterator<Item = &Path>) -> Result<()>;
}

/// A writable place outside the workspace.
pub struct Area {
    /// The real folder, if there is one.
    pub folder: Option<PathBuf>,
    /// Where its writes are stored.
    pub upper: PathBuf,
    /// Tools make its contents again when they are missing, so a test's own use of it decides nothing.
    pub is_cache: bool,
}

/// Where the view's files are stored, for reading them from outside.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub upper: &'a Path,
    /// The folder that shows through wherever `upper` has nothing.
    pub lower: Option<&'a Path>,
}

impl<'a> Layer<'a> {
    /// The one of the two folders in which a command finds `path`, if it does.
    pub fn holder_of(&self, path: &str) -> Option<&'a Path> {
        let mut lower = self.lower;
        let mut so_far = self.upper.to_owned();
        let mut is_folder = true;
        for name in path.split('/') {
            if !is_folder {
                return None;
            }
            so_far.push(name);
            let Ok(found) = so_far.symlink_metadata() else {
                return lower.filter(|lower| entry(lower, Path::new(path)).is_some());
            };
            // An overlay marks a deletion with a whiteout, which is a character device.
            if found.file_type().is_char_device() {
                return None;
            }
            is_folder = found.is_dir();
            if is_folder && is_opaque(&so_far) {
                lower = None;
            }
        }
        Some(self.upper)
    }

    pub fn entry(&self, path: &str) -> Option<std::fs::Metadata> {
        self.holder_of(path)?.join(path).symlink_metadata().ok()
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.entry(path).is_some_and(|found| found.is_dir())
    }

    /// `None` for anything but a file or a link, since a draft can hold nothing else.
    pub fn read(&self, path: &str) -> Result<Option<File>> {
        let is_file = self
            .entry(path)
            .is_some_and(|found| found.is_file() || found.is_symlink());
        match self.holder_of(path) {
            Some(folder) if is_file => disk::read(folder, path),
            _ => Ok(None),
        }
    }
}
