//! Capture, the first half: sorting the paths that a command wrote into what a draft can hold, and what it cannot.

use super::scratch::entry;
use super::staging::{Staging, drafted};
use super::view::Layer;
use crate::os::linux::mounts::is_opaque;
use crate::workspace::Workspace;
use crate::workspace::walk::Kind;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Survey {
    /// Files and links that may differ from what the command found.
    pub files: BTreeSet<String>,
    /// Folders that the user has, and the view no longer does.
    pub removed_folders: BTreeSet<String>,
    /// Folders that the view has, and the user does not.
    pub new_folders: BTreeSet<String>,
    /// The user's files and folders that were removed or replaced whole.
    pub replaced: BTreeSet<String>,
    /// What was written but is ignored, internal, secret or special. A folder's path ends in a slash.
    pub left_out: BTreeSet<String>,
}

pub struct Surveyor<'a> {
    pub workspace: &'a Workspace,
    pub layer: Layer<'a>,
    pub staging: &'a Staging,
    /// The workspace's paths that read as empty.
    pub secrets: &'a [String],
}

impl Surveyor<'_> {
    pub fn survey(&self, written: &[PathBuf]) -> Survey {
        let mut survey = Survey::default();
        // It takes a walk, which a command that has written nothing can be spared.
        let skipped = LazyCell::new(|| self.skipped_in_layer());
        for path in written {
            let name = path.to_string_lossy().into_owned();
            if drafted(self.workspace, &name).is_some() && !self.is_users_folder(&name) {
                // What the draft holds is delivered, even if git ignores it.
                self.note_if_new_folder(name, &mut survey);
            } else if let Some(outermost) = enclosing(&skipped, &name) {
                // Staging makes the folders above a drafted file, and that is no command's doing.
                if !self.staging.folders.contains(&name) {
                    survey.left_out.insert(outermost.clone());
                }
            } else if path.to_str().is_none() || name.contains(char::is_control) {
                survey.left_out.insert(name.escape_debug().to_string());
            } else {
                self.sort_in(name, &mut survey);
            }
        }
        self.look_under_replaced(&mut survey);
        // A file that staging makes and the command removes is in neither snapshot.
        for path in self.staging.paths() {
            if drafted(self.workspace, path).is_some() || enclosing(&skipped, path).is_none() {
                survey.files.insert(path.clone());
            }
        }
        survey
    }

    fn skipped_in_layer(&self) -> BTreeSet<String> {
        // The command saw an emptied secret, so what it made of one must never replace the real one.
        let mut skipped: BTreeSet<String> = self.secrets.iter().cloned().collect();
        self.workspace
            .walk_layer(self.layer.upper, &mut |path, kind| {
                if matches!(kind, Kind::Skipped(_)) {
                    skipped.insert(path.to_owned());
                }
                true
            });
        skipped
    }

    fn is_users_folder(&self, path: &str) -> bool {
        entry(&self.workspace.root, Path::new(path)).is_some_and(|found| found.is_dir())
    }

    fn note_if_new_folder(&self, path: String, survey: &mut Survey) {
        if self.layer.is_folder(&path) && !self.is_users_folder(&path) {
            survey.new_folders.insert(path);
        }
    }

    fn sort_in(&self, path: String, survey: &mut Survey) {
        let found = self.layer.entry(&path);
        let is_file = found
            .as_ref()
            .is_some_and(|found| found.is_file() || found.is_symlink());
        let is_folder = found.as_ref().is_some_and(|found| found.is_dir());
        let is_replaced = match entry(&self.workspace.root, Path::new(&path)) {
            Some(original) if original.is_dir() => {
                !is_folder || is_opaque(&self.layer.upper.join(&path))
            }
            Some(_) => !is_file && !self.staging.is_tracked(&path),
            None => false,
        };
        if is_replaced {
            survey.replaced.insert(path.clone());
        }
        if is_file {
            survey.files.insert(path);
        } else if is_folder {
            self.note_if_new_folder(path, survey);
        } else if found.is_some() {
            survey.left_out.insert(path);
        }
    }

    /// One whiteout can hide a whole tree, and only the user's own files say what was in it, and what is ignored.
    fn look_under_replaced(&self, survey: &mut Survey) {
        if survey.replaced.is_empty() {
            return;
        }
        Workspace::new(&self.workspace.root).walk("", &mut |path, kind| {
            let plain_path = path.trim_end_matches('/');
            if enclosing(&survey.replaced, plain_path).is_none() {
                return true;
            }
            let is_secret = self.secrets.iter().any(|secret| secret == plain_path);
            let set = match kind {
                Kind::File | Kind::Link if !is_secret => &mut survey.files,
                Kind::Folder if self.layer.is_folder(path) => return true,
                Kind::Folder => &mut survey.removed_folders,
                _ => &mut survey.left_out,
            };
            set.insert(path.to_owned());
            true
        });
    }
}

/// The member of `set` that is `path` or the outermost folder above it, with or without a final slash.
pub fn enclosing<'a>(set: &'a BTreeSet<String>, path: &str) -> Option<&'a String> {
    let as_folder = format!("{path}/");
    let mut slashes = as_folder.match_indices('/').map(|(index, _)| index);
    slashes.find_map(|slash| {
        set.get(&as_folder[..slash])
            .or(set.get(&as_folder[..=slash]))
    })
}
