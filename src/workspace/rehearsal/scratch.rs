//! The folders that a rehearsal writes to. They are removed when it ends, or after a crash by the next kodr command.

use crate::error::{Cannot, Result};
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

const PREFIX: &str = "rehearsal";
/// The name of a link to the annex, by which a sweep finds it.
const ANNEX_LINK: &str = "annex";

/// A folder in the store.
pub struct Scratch {
    pub folder: PathBuf,
    /// Held while the rehearsal lives, so that an unlocked folder is known to be a crash's leftover.
    _lock: File,
}

/// When a file last changed, by the file system's own clock, which may lag behind the system's or be a server's.
pub type Moment = (i64, i64);

pub fn changed_at(entry: &fs::Metadata) -> Moment {
    (entry.ctime(), entry.ctime_nsec())
}

impl Scratch {
    pub fn create(store: &Path) -> Result<Scratch> {
        let folder = store.join(crate::clock::unique_name(PREFIX));
        let create = || -> io::Result<File> {
            // The store's lock keeps a sweep from seeing the new folder before it is locked.
            let _store = lock(store)?;
            fs::create_dir(&folder)?;
            lock(&folder)
        };
        let lock = create().cannot("create", folder.display())?;
        Ok(Scratch {
            folder,
            _lock: lock,
        })
    }

    /// Makes a private folder in `place`, for what must not lie inside the workspace. It goes when the scratch does.
    pub fn create_annex(&self, place: &Path) -> io::Result<PathBuf> {
        let annex = place.join(annex_name(&self.folder));
        DirBuilder::new().mode(0o700).create(&annex)?;
        symlink(&annex, self.folder.join(ANNEX_LINK))?;
        Ok(annex)
    }

    pub fn now(&self) -> Result<Moment> {
        let path = self.folder.join("clock");
        let written = fs::write(&path, "\n").and_then(|()| path.metadata());
        Ok(changed_at(&written.cannot("write", path.display())?))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_with_annex(&self.folder);
    }
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    file.lock()?;
    Ok(file)
}

fn annex_name(scratch: &Path) -> String {
    let name = scratch.file_name().expect("a scratch folder has a name");
    format!("kodr-{}", name.display())
}

fn remove_with_annex(scratch: &Path) {
    // The link may have arrived with a clone, so it is trusted only if it leads to a folder of the right name.
    if let Ok(annex) = scratch.join(ANNEX_LINK).read_link()
        && annex.ends_with(annex_name(scratch))
    {
        remove_tree(&annex);
    }
    remove_tree(scratch);
}

/// Removes the scratch folders of rehearsals that crashed.
pub fn sweep(store: &Path) {
    for entry in fs::read_dir(store).into_iter().flatten().flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let has_prefix = entry
            .file_name()
            .to_string_lossy()
            .starts_with(&format!("{PREFIX}-"));
        if is_folder
            && has_prefix
            && let Ok(_store) = lock(store)
            && let Ok(scratch) = File::open(entry.path())
            && scratch.try_lock().is_ok()
        {
            remove_with_annex(&entry.path());
        }
    }
}

/// Like `rm -rf`, and also for the folders that overlays and Go leave without permissions. It follows no link.
pub fn remove_tree(path: &Path) {
    if !path.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
        let _ = fs::remove_file(path);
    } else if fs::remove_dir_all(path)
        .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    {
        open_up(path);
        let _ = fs::remove_dir_all(path);
    }
}

fn open_up(folder: &Path) {
    let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            open_up(&entry.path());
        }
    }
}

/// Makes each folder on the way to `path` a real one, so that no link that a command has left is written through.
pub fn make_way(top: &Path, path: &Path) -> io::Result<()> {
    let mut folder = top.to_owned();
    for name in path.parent().into_iter().flatten() {
        folder.push(name);
        if !folder.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
            remove_tree(&folder);
            fs::create_dir(&folder)?;
        }
    }
    Ok(())
}

/// What is at `path` itself. Behind a link there is nothing.
pub fn entry(top: &Path, path: &Path) -> Option<fs::Metadata> {
    let mut folders = path.ancestors().skip(1);
    if folders.any(|folder| top.join(folder).is_symlink()) {
        return None;
    }
    top.join(path).symlink_metadata().ok()
}
