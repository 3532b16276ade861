//! One file on disk, read or written whole. Links are never followed here: a link is a file whose bytes are its target.

use crate::error::{Cannot, Result};
use crate::fail;
use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown, symlink};
use std::path::Path;
use std::sync::Arc;

/// An edit holds a file twice, before and after.
pub const MAX_FILE_BYTES: u64 = 128 << 20;

pub const PLAIN: u32 = 0o100644;
const LINK: u32 = 0o120000;

#[derive(Clone)]
pub struct File {
    pub bytes: Arc<Vec<u8>>,
    /// The type and the permissions, as in `st_mode`.
    pub mode: u32,
    /// User and group, for a file that came from the disk.
    pub owner: Option<(u32, u32)>,
}

impl PartialEq for File {
    fn eq(&self, other: &File) -> bool {
        self.mode == other.mode && self.bytes == other.bytes
    }
}

impl File {
    pub fn new(bytes: Vec<u8>, mode: u32) -> File {
        File {
            bytes: Arc::new(bytes),
            mode,
            owner: None,
        }
    }

    pub fn is_link(&self) -> bool {
        self.mode & 0o170000 == LINK
    }

    pub fn text(&self) -> Cow<'_, str> {
        crate::text::decode(&self.bytes)
    }

    pub fn git_mode(&self) -> u32 {
        match self.mode {
            _ if self.is_link() => LINK,
            mode if mode & 0o100 != 0 => 0o100755,
            _ => PLAIN,
        }
    }
}

/// Equal but for permissions, which are the user's to change at any time.
pub fn same_contents(first: &Option<File>, second: &Option<File>) -> bool {
    let [first, second] =
        [first, second].map(|side| side.as_ref().map(|file| (file.is_link(), &file.bytes)));
    first == second
}

/// `None` if there is no such file, or if it is a folder.
pub fn read(root: &Path, path: &str) -> Result<Option<File>> {
    let full = root.join(path);
    let found = match fs::symlink_metadata(&full) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other.cannot("read", path)?,
    };
    if found.is_dir() {
        Ok(None)
    } else if found.is_symlink() {
        Ok(Some(File::new(
            fs::read_link(&full)
                .cannot("read", path)?
                .into_os_string()
                .into_vec(),
            LINK,
        )))
    } else if !found.is_file() {
        fail!("{path} is not a regular file")
    } else if found.len() > MAX_FILE_BYTES {
        fail!(
            "{path} is over the limit of {} MiB for a file that is changed",
            MAX_FILE_BYTES >> 20
        )
    } else {
        let owner = Some((found.uid(), found.gid()));
        Ok(Some(File {
            owner,
            ..File::new(fs::read(&full).cannot("read", path)?, found.mode())
        }))
    }
}

/// A file of kodr's own, which may have arrived with a clone: a link in its place is refused, not followed.
pub fn open_plain(path: &Path) -> io::Result<fs::File> {
    if !fs::symlink_metadata(path)?.is_file() {
        return Err(io::Error::other("it is a link, or not a regular file"));
    }
    fs::File::open(path)
}

/// Makes a new file at `path`, first removing a leftover. A file with an owner gets that and its exact mode; a brand
/// new one follows the umask.
pub fn create(path: &Path, file: &File) -> io::Result<()> {
    let _ = fs::remove_file(path);
    if file.is_link() {
        return symlink(OsStr::from_bytes(&file.bytes), path);
    }
    let mode = if file.mode == PLAIN && file.owner.is_none() {
        0o666
    } else {
        file.mode & 0o777
    };
    let mut created = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)?;
    created.write_all(&file.bytes)?;
    if let Some((user, group)) = file.owner {
        let _ = fchown(&created, Some(user), Some(group)); // Only root may give a file away.
        created.set_permissions(Permissions::from_mode(file.mode & 0o7777))?;
    }
    Ok(())
}

/// Replaces one of kodr's own files in a single step.
pub fn replace(path: &Path, write: &dyn Fn(&fs::File) -> io::Result<()>) -> Result<()> {
    let temporary = path.with_extension("tmp");
    let _ = fs::remove_file(&temporary);
    let written = fs::File::create_new(&temporary).and_then(|file| write(&file));
    written
        .and_then(|()| fs::rename(&temporary, path))
        .cannot("write", path.display())
}

/// Returns once the file or folder would survive a power cut.
pub fn sync(path: &Path) -> io::Result<()> {
    if path.is_symlink() {
        Ok(())
    } else {
        fs::File::open(path)?.sync_all()
    }
}
