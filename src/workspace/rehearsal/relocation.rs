//! A private copy is not at the workspace's own path. Where that path is known to be written down, it is changed to
//! the copy's; and whatever comes out of the copy is changed back, so that neither model nor draft sees the copy's.

use crate::os::{find, find_byte};
use crate::workspace::disk::File;
use crate::workspace::names::GENERATED_MARKS;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A launcher is a few lines. Larger files in `bin` are programs.
pub const MAX_RELOCATED_BYTES: u64 = 256 * 1024;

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

    /// Whether `text` has the path of the real workspace in it.
    pub fn names_original(&self, text: &str) -> bool {
        self.inward(text.as_bytes()) != text.as_bytes()
    }

    /// A link into the workspace must lead into the copy. Other files of the project must be tested as they are.
    pub fn file_inward(&self, mut file: File) -> File {
        if file.is_link() {
            file.bytes = Arc::new(self.inward(&file.bytes));
        }
        file
    }

    pub fn file_outward(&self, mut file: File) -> File {
        file.bytes = Arc::new(self.outward(&file.bytes));
        file
    }
}

/// Whether an installer wrote absolute paths into this file: an editable install, or the launcher of a program.
pub fn is_made_by_installer(file: &Path) -> bool {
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
