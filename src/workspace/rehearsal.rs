//! Rehearsal: a command sees the workspace with the draft in place, and can change nothing real.
//!
//! Before each command, every path that the draft or an earlier command has touched is set to what the draft says.
//! So a test always runs against exactly the draft, while ignored build output stays and keeps builds incremental.

use super::disk::{self, File};
use super::secrets::{Hidden, hidden_from_commands};
use super::walk::Kind;
use super::{MEMORY_PATH, Workspace};
use crate::error::{Cannot, Result};
use crate::event::Front;
use crate::fail;
use crate::os::linux::is_opaque;
use crate::process::sandbox::{Sandbox, remove_scratch};
use crate::process::{self, CommandOutput, Limits};
use crate::settings::CommandSettings;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What one command may add to the draft. More is nearly always build output that nobody has ignored.
const MAX_FILES: usize = 5000;
const MAX_BYTES: usize = 32 << 20;

pub struct Rehearsal {
    sandbox: Sandbox,
    scratch: PathBuf,
    /// Held while this rehearsal lives, so that an unlocked scratch folder is known to be a crash's leftover.
    _lock: fs::File,
    touched: BTreeSet<String>,
    secrets: Vec<String>,
    /// What commands have written that cannot join the draft.
    left_out: BTreeSet<String>,
}

impl Rehearsal {
    /// Proves that confinement works here, by running an empty command in it. `store` is the .kodr folder.
    pub fn start(
        root: &Path,
        store: &Path,
        settings: &CommandSettings,
        front: Front,
    ) -> Result<Rehearsal> {
        let attempt = || -> Result<Rehearsal> {
            let Hidden { paths, names } = hidden_from_commands(root, store);
            let scratch = store.join(crate::clock::unique_name("rehearsal"));
            let sandbox = Sandbox::new(root, &scratch, paths)?;
            let rehearsal = Rehearsal {
                sandbox,
                _lock: claim(store, &scratch)?,
                scratch,
                touched: BTreeSet::new(),
                secrets: names,
                left_out: BTreeSet::new(),
            };
            let probe = rehearsal.sandbox.run(
                process::shell(":", root, settings),
                || Ok(()),
                Limits::for_command(settings),
                front,
            )?;
            if !probe.succeeded() {
                fail!(
                    "an empty command gave {}: {}",
                    probe.verdict(),
                    probe.output.trim()
                );
            }
            Ok(rehearsal)
        };
        attempt().map_err(super::cannot_rehearse)
    }

    /// Looks again for what must be hidden.
    pub fn find_secrets(&mut self, root: &Path, store: &Path) -> Result<()> {
        let Hidden { paths, names } = hidden_from_commands(root, store);
        self.sandbox = Sandbox::new(root, &self.scratch, paths)?;
        self.secrets = names;
        Ok(())
    }

    pub fn run(
        &mut self,
        command: Command,
        workspace: &Workspace,
        limits: Limits,
        front: Front,
    ) -> Result<CommandOutput> {
        self.touched.extend(
            workspace
                .draft
                .changes
                .keys()
                .filter(|path| *path != MEMORY_PATH)
                .cloned(),
        );
        let mut wanted = Vec::new();
        for path in &self.touched {
            wanted.push((path.clone(), workspace.read(path)?));
        }
        wanted.sort_by_key(|(_, file)| file.is_some()); // Deletions first: they may clear the way.
        let root = workspace.root.clone();
        let furnish = move || {
            wanted
                .iter()
                .try_for_each(|(path, file)| put(&root, path, file))
        };
        self.sandbox.run(command, furnish, limits, front)
    }

    /// The workspace's files that read as empty.
    pub fn secrets(&self) -> &[String] {
        &self.secrets
    }

    pub fn left_out(&self) -> &BTreeSet<String> {
        &self.left_out
    }

    /// After a test: what it left behind is put right before the next command. Returns the user's files that it changed.
    pub fn discard_changes(&mut self, workspace: &Workspace) -> Vec<String> {
        let (paths, _) = self.survey(workspace);
        let is_changed = |path: &String| {
            let current = workspace.read(path).ok();
            current
                .zip(self.as_left(workspace, path).ok())
                .is_some_and(|(current, left)| !looks_the_same(&current, &left))
        };
        paths
            .into_iter()
            .filter(|path| workspace.is_file(path))
            .filter(is_changed)
            .collect()
    }

    /// A surveyed path as the last command left it. What is no file in the upper folder is a whiteout, or under one.
    fn as_left(&self, workspace: &Workspace, path: &str) -> Result<Option<File>> {
        let upper = self.sandbox.upper(&workspace.root);
        let is_there = upper
            .join(path)
            .symlink_metadata()
            .is_ok_and(|found| found.is_file() || found.is_symlink());
        if is_there {
            disk::read(&upper, path)
        } else {
            Ok(None)
        }
    }

    /// After the model's command: what it changed joins the draft. Returns those paths.
    pub fn keep_changes(&mut self, workspace: &mut Workspace) -> Result<Vec<String>> {
        let (paths, removed_folders) = self.survey(workspace);
        let (mut changes, mut bytes) = (Vec::new(), 0);
        for path in paths {
            let next = self.as_left(workspace, &path)?;
            let current = workspace.read(&path)?;
            if looks_the_same(&current, &next) {
                continue;
            }
            bytes += next.as_ref().map_or(0, |file| file.bytes.len());
            changes.push((path, current, next));
            if changes.len() > MAX_FILES || bytes > MAX_BYTES {
                fail!(
                    "its changes were dropped: they pass the limit of {MAX_FILES} files or {} MiB. Put build output in .gitignore",
                    MAX_BYTES >> 20
                );
            }
        }
        removed_folders
            .iter()
            .try_for_each(|folder| workspace.draft.note_removed_folder(folder))?;
        changes
            .into_iter()
            .map(|(path, current, next)| workspace.change(&path, current, next).map(|()| path))
            .collect()
    }

    /// Every path that is not ignored and may differ inside the rehearsal, and the folders that are gone there.
    fn survey(&mut self, workspace: &Workspace) -> (BTreeSet<String>, Vec<String>) {
        let upper = self.sandbox.upper(&workspace.root);
        let (mut paths, mut covered, mut removed_folders) =
            (BTreeSet::new(), Vec::new(), Vec::new());
        workspace.walk_layer(&upper, &mut |path, kind| {
            match kind {
                Kind::File | Kind::Link => drop(paths.insert(path.to_owned())),
                Kind::Special => covered.push(path.to_owned()),
                Kind::Skipped(_) => drop(self.left_out.insert(path.to_owned())),
                Kind::Folder if is_opaque(&upper.join(path)) => covered.push(path.to_owned()),
                _ => {}
            }
            true
        });
        covered.extend(
            paths
                .iter()
                .filter(|path| workspace.is_folder(path))
                .cloned(),
        );
        covered.sort();
        // One walk of the real tree finds all that the whiteouts and opaque folders hide.
        let is_covered = |path: &str| {
            Path::new(path).ancestors().any(|above| {
                covered
                    .binary_search_by(|other| other.as_str().cmp(&above.to_string_lossy()))
                    .is_ok()
            })
        };
        if !covered.is_empty() {
            Workspace::new(&workspace.root).walk("", &mut |path, kind| {
                match kind {
                    Kind::File | Kind::Link if is_covered(path) => {
                        paths.insert(path.to_owned());
                    }
                    Kind::Folder if is_covered(path) && !upper.join(path).is_dir() => {
                        removed_folders.push(path.to_owned())
                    }
                    _ => {}
                }
                true
            });
        }
        // A file that only the draft has leaves no whiteout when it is removed.
        let is_new = |path: &&String| {
            workspace
                .draft
                .changes
                .get(*path)
                .is_some_and(|change| change.before.is_none())
        };
        paths.extend(self.touched.iter().filter(is_new).cloned());
        self.touched.extend(paths.iter().cloned());
        (paths, removed_folders)
    }
}

impl Drop for Rehearsal {
    fn drop(&mut self) {
        remove_scratch(&self.scratch);
    }
}

/// Of the permissions, only the executable bit can be shown in a diff, so only that counts.
fn looks_the_same(first: &Option<File>, second: &Option<File>) -> bool {
    disk::same_contents(first, second)
        && first.as_ref().map(File::git_mode) == second.as_ref().map(File::git_mode)
}

/// Inside the sandbox. An unchanged file is left alone, so that its time stamp triggers no rebuild.
fn put(root: &Path, path: &str, wanted: &Option<File>) -> Result<()> {
    let current = disk::read(root, path).unwrap_or(None);
    if looks_the_same(&current, wanted) {
        return Ok(());
    }
    let full = root.join(path);
    let result = match wanted {
        None => fs::remove_file(&full),
        Some(file) => {
            let _ = fs::remove_dir_all(&full);
            fs::create_dir_all(full.parent().unwrap_or(root))
                .and_then(|()| disk::create(&full, file))
        }
    };
    result.cannot("put into the rehearsal", path)
}

/// The store's lock keeps a sweep from seeing the new folder before it is locked.
fn claim(store: &Path, scratch: &Path) -> Result<fs::File> {
    let locked = |folder: &Path| fs::File::open(folder).and_then(|file| file.lock().map(|()| file));
    let create =
        || locked(store).and_then(|_store| fs::create_dir(scratch).and_then(|()| locked(scratch)));
    create().cannot("create", scratch.display())
}

/// Removes the scratch folders of rehearsals that crashed.
pub fn sweep(store: &Path) {
    for entry in fs::read_dir(store).into_iter().flatten().flatten() {
        let is_scratch = entry
            .file_name()
            .to_string_lossy()
            .starts_with("rehearsal-")
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_scratch
            && let (Ok(store), Ok(scratch)) = (fs::File::open(store), fs::File::open(entry.path()))
            && store.lock().is_ok()
            && scratch.try_lock().is_ok()
        {
            remove_scratch(&entry.path());
        }
    }
}
