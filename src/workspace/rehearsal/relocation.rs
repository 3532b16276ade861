//! A private copy is not at the workspace's own path. Where that path is known to be written down, it is changed to
//! the copy's; and whatever comes out of the copy is changed back, so that neither model nor draft sees the copy's.

use crate::os::{find, find_byte};
use crate::workspace::contents::Contents;
use crate::workspace::disk::{File, MAX_FILE_BYTES};
use crate::workspace::names::{GENERATED_MARKS, ends_with_one_of};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Where build tools list the sources. Landlock cannot stop them from asking a real file's time, so with its real path
/// they would find the old program up to date, and that would pass.
#[rustfmt::skip]
const BUILD_FILE_ENDINGS: &[&str] = &[
    "Makefile", "Makefile2", ".mk", ".make", ".d", ".Po", ".Plo", ".ninja", ".cmake", "CMakeCache.txt", "config.status",
];
/// A launcher is a few lines. Larger files in `bin` are programs.
const MAX_LAUNCHER_BYTES: u64 = 256 * 1024;

pub struct Relocation {
    pub original: PathBuf,
    pub copy: PathBuf,
}

impl Relocation {
    pub fn inward(&self, text: &[u8]) -> Vec<u8> {
        replace_path(text, &self.original, &self.copy)
    }

    pub fn outward(&self, text: &[u8]) -> Vec<u8> {
        replace_path(text, &self.copy, &self.original)
    }

    /// Code is left as it is: in a workspace at /app, the text "/app" may well be no path.
    pub fn file_inward(&self, path: &Path, mut file: File) -> File {
        if file.is_link() || is_build_file(path) {
            file.bytes = Contents::new(self.inward(&file.bytes));
        }
        file
    }

    pub fn file_outward(&self, mut file: File) -> File {
        file.bytes = Contents::new(self.outward(&file.bytes));
        file
    }
}

/// Whether the workspace's path, if this file has it, must become the copy's.
pub fn holds_paths(file: &Path, size: u64) -> bool {
    (size <= MAX_FILE_BYTES && is_build_file(file))
        || (size <= MAX_LAUNCHER_BYTES && is_made_by_installer(file))
}

fn is_build_file(path: &Path) -> bool {
    ends_with_one_of(&path.to_string_lossy(), BUILD_FILE_ENDINGS)
}

/// An editable install, or the launcher of a program.
fn is_made_by_installer(file: &Path) -> bool {
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else {
        return false;
    };
    let name = name.as_bytes();
    if folder.ends_with("site-packages") {
        return name.ends_with(b".pth")
            || name.ends_with(b".egg-link")
            || name.starts_with(b"__editable__");
    }
    let is_in_environment = || {
        GENERATED_MARKS
            .iter()
            .any(|mark| folder.with_file_name(mark).exists())
    };
    folder.ends_with("node_modules/.bin") || (folder.ends_with("bin") && is_in_environment())
}

pub fn has_path(text: &[u8], path: &Path) -> bool {
    replace_path(text, path, Path::new("")).len() != text.len()
}

/// Only whole paths count: /app is neither in /apple nor in /srv/app.
fn replace_path(text: &[u8], from: &Path, to: &Path) -> Vec<u8> {
    // A binary file has offsets in it, which a change of length would break.
    if find_byte(text, 0).is_some() {
        return text.to_vec();
    }
    let (from, to) = (from.as_os_str().as_bytes(), to.as_os_str().as_bytes());
    let is_in_name = |byte: &u8| {
        byte.is_ascii_alphanumeric() || !byte.is_ascii() || matches!(byte, b'_' | b'-' | b'.')
    };
    let mut replaced = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = find(rest, from) {
        replaced.extend_from_slice(&rest[..start]);
        rest = &rest[start + from.len()..];
        let is_whole =
            !replaced.last().is_some_and(is_in_name) && !rest.first().is_some_and(is_in_name);
        replaced.extend_from_slice(if is_whole { to } else { from });
    }
    replaced.extend_from_slice(rest);
    replaced
}
