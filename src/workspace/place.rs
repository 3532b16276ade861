//! Getting one file into its place in the user's tree: where it is staged, what may be in its way, and its time.

use super::disk::{self, File};
use crate::error::Result;
use crate::fail;
use crate::os;
use crate::text::folders_above;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// What each path of one commit is to become.
pub type Targets<'a> = BTreeMap<&'a str, &'a Option<File>>;

/// The nearest folder above `path` that exists and stays, so that the rename is within one file system.
pub fn staging_folder<'a>(root: &Path, path: &'a str, targets: &Targets) -> &'a str {
    let stays = |folder: &&str| !targets.contains_key(folder) && is_real_folder(&root.join(folder));
    folders_above(path).take_while(stays).last().unwrap_or("")
}

fn is_real_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|entry| entry.is_dir())
}

/// Refuses a new file's path if a file or link stands where a folder must be, or a folder with files where it must be.
pub fn check_free(root: &Path, path: &str, targets: &Targets) -> Result<()> {
    let blocks = |folder: &&str| match targets.get(folder) {
        Some(target) => target.is_some(),
        None => matches!(disk::entry(root, folder), Ok(Some(entry)) if !entry.is_dir()),
    };
    let obstacle = match folders_above(path).find(blocks) {
        Some(folder) => Some(folder.to_owned()),
        None if matches!(disk::entry(root, path), Ok(Some(_))) => {
            first_kept_file(root, path, targets)
        }
        None => None,
    };
    match obstacle {
        Some(obstacle) => fail!("nothing was written: {obstacle} is in the way of {path}"),
        None => Ok(()),
    }
}

fn first_kept_file(root: &Path, folder: &str, targets: &Targets) -> Option<String> {
    for entry in fs::read_dir(root.join(folder)).ok()?.flatten() {
        let path = format!("{folder}/{}", entry.file_name().display());
        let kept = if is_real_folder(&entry.path()) {
            first_kept_file(root, &path, targets)
        } else {
            let is_deleted = targets
                .get(path.as_str())
                .is_some_and(|target| target.is_none());
            (!is_deleted).then_some(path)
        };
        if kept.is_some() {
            return kept;
        }
    }
    None
}

/// Makes the folders that `path` lacks, and moves `staged` there. Fails if someone else has made the file meanwhile.
pub fn move_to_new(staged: &Path, root: &Path, path: &str) -> io::Result<()> {
    for folder in folders_above(path) {
        // Not `create_dir_all`, which would follow a link.
        if !is_real_folder(&root.join(folder)) {
            fs::create_dir(root.join(folder))?;
        }
    }
    let destination = root.join(path);
    remove_empty_tree(&destination);
    match os::files::rename_to_new(staged, &destination) {
        Err(error) if error.kind() == ErrorKind::Unsupported => fs::rename(staged, destination),
        other => other,
    }
}

/// A tree that has only folders left in it may give way to a file.
fn remove_empty_tree(folder: &Path) {
    if !is_real_folder(folder) {
        return;
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        remove_empty_tree(&entry.path());
    }
    let _ = fs::remove_dir(folder); // If something lives there, the rename fails and says so.
}

/// Makes `staged` and `destination` trade places, so that the old file can still be looked at.
pub fn exchange(staged: &Path, destination: &Path) -> io::Result<()> {
    match os::files::exchange(staged, destination) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {}
        other => return other,
    }
    // NFS has no exchange, so a second name holds on to the old file. Without hard links either, a copy does.
    let old = staged.with_extension("old.tmp");
    let _ = fs::remove_file(&old);
    if fs::hard_link(destination, &old).is_err() {
        fs::copy(destination, &old)?;
    }
    fs::rename(staged, destination)?;
    fs::rename(old, staged)
}

/// Dates `staged` now, as it goes to `destination`. With the time of its staging, or the file system's coarse clock,
/// it might not be newer than what was built from the old file, and `make` would see nothing to do.
pub fn stamp_as_new(staged: &Path, destination: &Path) {
    wait_for_python_cache(destination);
    if let Ok(file) = fs::File::open(staged) {
        let _ = file.set_modified(SystemTime::now()); // Only an owner may; it then keeps the time of its writing.
    }
}

/// Python trusts its cache while a source has the same size and the same whole second. So if both the source and the
/// cache are from this very second, the new file waits for the next.
fn wait_for_python_cache(source: &Path) {
    if source.extension().is_none_or(|extension| extension != "py") {
        return;
    }
    let second_of = |path: &Path| fs::metadata(path).ok().map(|entry| entry.mtime() as u64);
    let Some(cached) = second_of(&source.with_file_name("__pycache__")) else {
        return;
    };
    if second_of(source).is_some_and(|written| written != cached) {
        return;
    }
    while crate::clock::microseconds() / 1_000_000 == cached {
        os::wait(-1, os::Ready::ToRead, Duration::from_millis(20));
    }
}
