//! One file on disk, read or written whole. No link is followed here: a link is a file whose bytes are its target.

use super::contents::Contents;
use super::identity::Identity;
use crate::error::{Cannot, Result};
use crate::fail;
use crate::text::folders_above;
use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

/// A file that is changed is held in memory, and more than once if it is changed again.
pub const MAX_FILE_BYTES: u64 = 128 << 20;

pub const PLAIN: u32 = 0o100644;
const EXECUTABLE: u32 = 0o100755;
const LINK: u32 = 0o120000;
const TYPE_BITS: u32 = 0o170000;

#[derive(Clone)]
pub struct File {
    pub bytes: Contents,
    /// The type and the permissions, as in `st_mode`.
    pub mode: u32,
    pub identity: Identity,
}

impl PartialEq for File {
    fn eq(&self, other: &File) -> bool {
        self.mode == other.mode && self.bytes == other.bytes
    }
}

impl File {
    pub fn new(bytes: Vec<u8>, mode: u32) -> File {
        File::holding(Contents::new(bytes), mode)
    }

    pub fn holding(bytes: Contents, mode: u32) -> File {
        File {
            bytes,
            mode,
            identity: Identity::default(),
        }
    }

    pub fn is_link(&self) -> bool {
        self.mode & TYPE_BITS == LINK
    }

    pub fn is_read_only(&self) -> bool {
        !self.is_link() && self.mode & 0o200 == 0
    }

    pub fn text(&self) -> Cow<'_, str> {
        crate::text::decode(&self.bytes)
    }

    /// Of the permissions, git knows only whether the owner may execute.
    pub fn git_mode(&self) -> u32 {
        if self.is_link() {
            LINK
        } else if self.mode & 0o100 != 0 {
            EXECUTABLE
        } else {
            PLAIN
        }
    }
}

/// Equal but for permissions, which are the user's to change at any time.
pub fn same_contents(first: &Option<File>, second: &Option<File>) -> bool {
    match (first, second) {
        (Some(first), Some(second)) => {
            first.is_link() == second.is_link() && first.bytes == second.bytes
        }
        (first, second) => first.is_none() && second.is_none(),
    }
}

/// What is at `path` itself. Behind a link there is nothing, or a link that gives way to a folder would seem to hold
/// that folder's files already.
pub fn entry(root: &Path, path: &str) -> io::Result<Option<Metadata>> {
    if folders_above(path).any(|folder| root.join(folder).is_symlink()) {
        return Ok(None);
    }
    match fs::symlink_metadata(root.join(path)) {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// `None` if there is no such file, or if it is a folder.
pub fn read(root: &Path, path: &str) -> Result<Option<File>> {
    let metadata = match entry(root, path).cannot("read", path)? {
        Some(metadata) if !metadata.is_dir() => metadata,
        _ => return Ok(None),
    };
    if !metadata.is_file() && !metadata.is_symlink() {
        fail!("{path} is not a regular file");
    }
    if metadata.len() > MAX_FILE_BYTES {
        fail!(
            "{path} is over the limit of {} MiB for a file that is changed",
            MAX_FILE_BYTES >> 20
        );
    }
    read_found(&root.join(path), &metadata)
        .map(Some)
        .cannot("read", path)
}

/// For a regular file or a link, of which `metadata` is the caller's own look.
pub fn read_found(path: &Path, metadata: &Metadata) -> io::Result<File> {
    if metadata.is_symlink() {
        return Ok(File::new(
            fs::read_link(path)?.into_os_string().into_vec(),
            LINK,
        ));
    }
    let file = fs::File::open(path)?;
    let bytes = read_sized(
        &mut (&file).take(MAX_FILE_BYTES + 1),
        metadata.len() as usize,
    )?;
    Ok(File {
        identity: Identity::of(&file, metadata),
        ..File::new(bytes, metadata.mode())
    })
}

/// Reads to the end of `file`, which is expected after `size` bytes.
pub fn read_sized(file: &mut dyn Read, size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // On a small machine, this is an error to report. `with_capacity` would abort.
    bytes.try_reserve_exact(size)?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether `path` has these contents. It is read in pieces, so a large file is not held once more.
pub fn holds(path: &Path, expected: &File) -> bool {
    let compare = || -> io::Result<bool> {
        if expected.is_link() {
            return Ok(fs::read_link(path)?.as_os_str().as_bytes() == &expected.bytes[..]);
        }
        let mut file = open_plain(path)?;
        let mut buffer = vec![0; (expected.bytes.len() + 1).min(64 * 1024)];
        let mut compared = 0;
        loop {
            let length = file.read(&mut buffer)?;
            if length == 0 {
                return Ok(compared == expected.bytes.len());
            }
            if expected.bytes.pieces().get(compared..compared + length) != &buffer[..length] {
                return Ok(false);
            }
            compared += length;
        }
    };
    compare().is_ok_and(|is_same| is_same)
}

/// A file of kodr's own, which may have arrived with a clone: a link in its place is refused, not followed.
pub fn open_plain(path: &Path) -> io::Result<fs::File> {
    if !fs::symlink_metadata(path)?.is_file() {
        return Err(io::Error::other("it is a link, or not a regular file"));
    }
    fs::File::open(path)
}

/// Makes a new file at `path`, first removing a leftover.
pub fn create(path: &Path, file: &File) -> io::Result<()> {
    let _ = fs::remove_file(path);
    create_new(path, file)?;
    Ok(())
}

/// A file that came from the disk gets its identity and its exact mode; a brand new one follows the umask.
/// Returns whether all of the identity could be given.
pub fn create_new(path: &Path, file: &File) -> io::Result<bool> {
    if file.is_link() {
        symlink(OsStr::from_bytes(&file.bytes), path)?;
        return Ok(true);
    }
    let is_brand_new = file.identity.owner.is_none();
    let first_mode = match file.mode {
        PLAIN if is_brand_new => 0o666,
        mode if is_brand_new => mode & 0o777,
        // Private until it has its group and its ACL, which the mode's bits are meant for.
        _ => 0o600,
    };
    let mut created = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(first_mode)
        .open(path)?;
    file.bytes.pieces().write_to(&mut created)?;
    if is_brand_new {
        return Ok(true);
    }
    let is_whole = file.identity.give_to(&created);
    created.set_permissions(Permissions::from_mode(file.mode & 0o7777))?;
    Ok(is_whole)
}

/// Replaces one of kodr's own files in a single step.
pub fn replace(path: &Path, write: &dyn Fn(&fs::File) -> io::Result<()>) -> Result<()> {
    let temporary = path.with_extension("tmp");
    let _ = fs::remove_file(&temporary);
    let steps = || -> io::Result<()> {
        write(&fs::File::create_new(&temporary)?)?;
        fs::rename(&temporary, path)
    };
    steps().cannot("write", path.display())
}

/// Returns once these files and folders would survive a power cut. Links, and paths that are not there, need nothing.
pub fn sync_all(paths: &[PathBuf]) -> Result<()> {
    // Each wait for the disk takes milliseconds. One for the whole file system also waits for other programs' writes,
    // so it pays only for many files.
    #[cfg(target_os = "linux")]
    if paths.len() > 32 {
        return sync_file_systems(paths);
    }
    for path in paths {
        let metadata = match fs::symlink_metadata(path) {
            Ok(metadata) if !metadata.is_symlink() => metadata,
            _ => continue,
        };
        // A file that its owner may not read cannot be opened for this.
        if metadata.mode() & 0o400 != 0 {
            fs::File::open(path)
                .and_then(|file| file.sync_all())
                .cannot("save", path.display())?;
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn sync_file_systems(paths: &[PathBuf]) -> Result<()> {
    // kodr has made each of these itself, so it is on its folder's file system.
    let mut folders = std::collections::BTreeSet::new();
    let mut devices = Vec::new();
    for folder in paths.iter().filter_map(|path| path.parent()) {
        if !folders.insert(folder.as_os_str().as_bytes()) {
            continue;
        }
        let mut sync = || -> io::Result<()> {
            let device = fs::metadata(folder)?.dev();
            if !devices.contains(&device) {
                devices.push(device);
                crate::os::files::sync_file_system(&fs::File::open(folder)?)?;
            }
            Ok(())
        };
        sync().cannot("save", folder.display())?;
    }
    Ok(())
}
