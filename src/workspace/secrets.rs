//! Finding every secret file, also in ignored folders, which is where secrets usually are. The tools refuse a secret
//! when they meet it; this is for hiding them all from a command, and for knowing a hard link to one.

use super::walk::{Kind, list};
use super::{Workspace, names};
use crate::os;
use crate::settings::variable;
use std::fs;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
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

/// Under the home folder.
const CREDENTIALS: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".password-store",
    ".pki",
    ".mozilla",
    ".config/gcloud",
    ".config/gh",
    ".config/hub",
    ".config/op",
    ".config/rclone",
    ".config/kodr",
    ".config/git/credentials",
    ".config/google-chrome",
    ".config/chromium",
    ".local/share/keyrings",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".m2/settings.xml",
    ".terraform.d",
    ".ollama",
    ".lmstudio/credentials",
    ".cache/huggingface/token",
];

/// What a rehearsed command must not read.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Hidden {
    /// Files and folders, absolute. One may lie inside another, or be a link, or not exist.
    pub paths: Vec<PathBuf>,
    /// Those that belong to the project, as seen from the workspace. A verdict may rest on them.
    pub names: Vec<String>,
}

/// `store` is the .kodr folder.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub fn hidden_from_commands(root: &Path, store: &Path) -> Hidden {
    let mut paths = under(root);
    if paths.iter().any(|path| {
        path.metadata()
            .is_ok_and(|file| file.is_file() && file.nlink() > 1)
    }) {
        let workspace = Workspace::new(root);
        workspace.walk("", &mut |path, kind| {
            paths.extend(
                (kind == Kind::File && workspace.open(path).is_err()).then(|| root.join(path)),
            );
            true
        });
    }
    let inside = paths.iter().filter_map(|path| path.strip_prefix(root).ok());
    let names = inside
        .map(|path| path.to_string_lossy().into_owned())
        .collect();
    if let Some(home) = variable("HOME").and_then(|home| fs::canonicalize(home).ok()) {
        paths.extend(in_folder(&home).0);
        paths.extend(CREDENTIALS.iter().map(|name| home.join(name)));
    }
    paths.push(store.to_owned());
    Hidden { paths, names }
}
