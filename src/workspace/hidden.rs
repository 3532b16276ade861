//! What a rehearsal hides from its commands. How it is hidden is the sandbox's business.

use super::Workspace;
use super::git::{Repository, top_of};
use super::secret_files::{CREDENTIAL_PATHS, HOME_FOLDERS};
use super::secrets::{Search, is_secret_entry, sorted};
use super::walk::Kind;
use crate::settings::{config_folder, state_folder, variable};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// What a rehearsed command must not read.
pub struct Hidden {
    /// Files and folders, absolute. One may lie inside another, or be a link, or not exist.
    pub paths: Vec<PathBuf>,
    /// Those that belong to the project, as seen from the workspace. A verdict may rest on them.
    pub names: Vec<String>,
}

/// Also learns the values in the secret files, since those that git tracks stay readable. `store` is the .kodr folder.
pub fn hidden_from_commands(root: &Path, store: &Path) -> Hidden {
    let workspace = Workspace::new(root);
    let search = Search::thorough(&workspace);
    search.learn();

    let mut repositories = Repositories::default();
    let mut paths = Vec::new();
    for secret in &search.secrets {
        repositories.untracked_parts(secret, &mut paths);
    }
    paths.extend(hard_links(&workspace, &paths));
    for path in search.hidden {
        // Otherwise `git diff` would print all of the emptied file, as lines that were removed.
        if let Some((repository, name)) = repositories.around(&path)
            && repository.tracks(&name) != Ok(false)
            && !paths.contains(&repository.objects_folder())
        {
            paths.push(repository.objects_folder());
        }
        paths.push(path);
    }
    let names = paths.iter().map(|path| workspace.name_of(path)).collect();

    paths.extend(in_home_folder());
    paths.extend(config_folder());
    // Chat's history there has what the user typed in every other workspace.
    paths.extend(state_folder().ok());
    paths.push(store.to_owned());
    Hidden { paths, names }
}

/// The other names of these secret files. That takes a walk, but only in the rare case that there are any.
fn hard_links(workspace: &Workspace, secrets: &[PathBuf]) -> Vec<PathBuf> {
    let has_other_names = |path: &PathBuf| {
        path.metadata()
            .is_ok_and(|file| file.is_file() && file.nlink() > 1)
    };
    let mut links = Vec::new();
    if secrets.iter().any(has_other_names) {
        workspace.walk("", &mut |path, kind| {
            if kind == Kind::File && workspace.open(path).is_err() {
                links.push(workspace.root.join(path));
            }
            true
        });
    }
    links
}

/// The home folder is too large to search, so this is its top, and the places that programs are known to use.
fn in_home_folder() -> Vec<PathBuf> {
    let Some(home) = variable("HOME").and_then(|home| fs::canonicalize(home).ok()) else {
        return Vec::new();
    };
    let known = CREDENTIAL_PATHS.iter().chain(HOME_FOLDERS);
    let mut paths: Vec<PathBuf> = known.map(|name| home.join(name)).collect();
    for (name, kind) in sorted(&home).into_iter().flatten() {
        if is_secret_entry(&home, &name, kind, true) {
            paths.push(home.join(name));
        }
    }
    paths
}

/// The repository and its submodules, each opened once.
#[derive(Default)]
struct Repositories(Vec<Repository>);

impl Repositories {
    /// The repository that `path` is in, and the path from its top.
    fn around(&mut self, path: &Path) -> Option<(&Repository, String)> {
        let top = top_of(path.parent()?)?;
        if !self.0.iter().any(|repository| repository.top == top) {
            self.0.push(Repository::open(top));
        }
        let repository = self.0.iter().find(|repository| repository.top == top)?;
        Some((
            repository,
            path.strip_prefix(top).ok()?.to_str()?.to_owned(),
        ))
    }

    /// A file that git tracks stays whole: it is usually a test's fixture, and git would print it anyway.
    fn untracked_parts(&mut self, secret: &Path, untracked: &mut Vec<PathBuf>) {
        // What counts for a link is its target, since that is what would be read.
        let Ok(target) = fs::canonicalize(secret) else {
            return;
        };
        let around = self.around(&target);
        let is_tracked =
            around.is_some_and(|(repository, name)| repository.tracks(&name) == Ok(true));
        if !is_tracked {
            return untracked.push(secret.to_owned());
        }
        if !secret.is_symlink() {
            for (name, _) in sorted(secret).into_iter().flatten() {
                self.untracked_parts(&secret.join(name), untracked);
            }
        }
    }
}
