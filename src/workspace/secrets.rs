//! Finding every secret file, also in ignored folders, which is where secrets usually are. The tools refuse a secret
//! when they meet it; this is for hiding them all from a command, and for knowing a hard link to one.

use super::names;
use super::walk::{Kind, list};
use crate::os;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The secrets directly in `folder`, and the folders there that may hold more.
pub fn in_folder(folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut secrets, mut folders) = (Vec::new(), Vec::new());
    for (name, kind) in list(folder).unwrap_or_default() {
        let path = folder.join(&name);
        if names::is_secret(&path.to_string_lossy())
            || (kind == Kind::File && names::may_hold_key(&name) && holds_key(folder, &name))
        {
            secrets.push(path);
        } else if kind == Kind::Folder
            && !names::is_internal(&name)
            && !names::is_dependency_folder(&name)
        {
            folders.push(path);
        }
    }
    (secrets, folders)
}

fn holds_key(folder: &Path, name: &str) -> bool {
    let mut start = Vec::with_capacity(8192);
    let _ =
        fs::File::open(folder.join(name)).and_then(|file| file.take(8192).read_to_end(&mut start));
    names::refuse_private_key(name, &start).is_err()
}

pub fn under(root: &Path) -> Vec<PathBuf> {
    let is_generated = |folder: &Path| {
        names::GENERATED_MARKS
            .iter()
            .any(|mark| folder.join(mark).exists())
    };
    let (mut found, mut waiting) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = waiting.pop().filter(|_| !os::interrupted()) {
        let (secrets, folders) = in_folder(&folder);
        // A virtual environment may be called .env, and is no secret.
        found.extend(secrets.into_iter().filter(|secret| !is_generated(secret)));
        waiting.extend(folders.into_iter().filter(|folder| !is_generated(folder)));
    }
    found
}
