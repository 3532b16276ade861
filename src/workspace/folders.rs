//! The folders that a draft makes and removes, once its files are in place. No folder that holds anything is removed.

use super::Workspace;
use super::draft::Draft;
use super::draft_log::Entry;
use crate::error::{Cannot, Result};
use crate::text::{folders_above, some_of};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub fn apply(workspace: &mut Workspace) -> Result<()> {
    let Workspace { root, draft, .. } = workspace;
    for folder in draft.added_folders.clone() {
        if make(root, &folder)? {
            draft.note_created_folder(&folder)?;
        }
    }
    finish_moves(root, draft)?;
    // Backwards, so that each folder comes after those inside it.
    for folder in draft.removed_folders.iter().rev() {
        if !draft.added_folders.contains(folder) {
            remove_if_empty(root, folder);
        }
    }
    tell_of_remains(workspace);
    Ok(())
}

/// What the user has put into a folder since the run does not move with it.
fn tell_of_remains(workspace: &mut Workspace) {
    let draft = &workspace.draft;
    let mut remains = Vec::new();
    for from in draft.moved_from.values() {
        if let Some(folder) = from.strip_suffix('/')
            && draft.removed_folders.contains(folder)
            && !draft.added_folders.contains(folder)
            && workspace.root.join(folder).is_dir()
            && !draft
                .changes
                .iter()
                .any(|(path, change)| change.after.is_some() && path.starts_with(from))
        {
            remains.push(from.clone());
        }
    }
    if !remains.is_empty() {
        let notice = format!(
            "newer files were not moved, and stay in {}",
            some_of(&remains)
        );
        workspace.notices.push(notice);
    }
}

/// For each moved folder whose new place has been made. With `--only`, that may be some of them.
pub fn finish_moves(root: &Path, draft: &mut Draft) -> Result<()> {
    // Backwards, so that each folder comes after those inside it.
    for (to, from) in draft.moved_from.clone().into_iter().rev() {
        if let (Some(from), Some(to)) = (from.strip_suffix('/'), to.strip_suffix('/'))
            && draft.created_folders.contains(to)
        {
            pass_on_mode(root, draft, from, to)?;
            if draft.removed_folders.contains(from) && !draft.added_folders.contains(from) {
                remove_if_empty(root, from);
            }
        }
    }
    Ok(())
}

/// The same for the folders of one move that has just been written. Each has its old path and its new one.
pub fn relocate(workspace: &mut Workspace, folders: &[(String, String)]) -> Result<()> {
    let Workspace { root, draft, .. } = workspace;
    for (from, to) in folders {
        if make(root, to)? {
            draft.note_created_folder(to)?;
        }
        pass_on_mode(root, draft, from, to)?;
    }
    for (from, _) in folders.iter().rev() {
        remove_if_empty(root, from);
    }
    Ok(())
}

/// A private folder must still be private after its move, and after undo has made it again.
fn pass_on_mode(root: &Path, draft: &mut Draft, from: &str, to: &str) -> Result<()> {
    if is_usable(root, from)
        && let Ok(old) = fs::metadata(root.join(from))
    {
        let mode = old.permissions().mode();
        if !draft.folder_modes.contains_key(from) {
            draft.record(Entry::FolderMode {
                path: from.to_owned(),
                mode,
            })?;
        }
        set_mode(root, to, mode)?;
    }
    Ok(())
}

fn set_mode(root: &Path, folder: &str, mode: u32) -> Result<()> {
    if is_usable(root, folder) && root.join(folder).is_dir() {
        fs::set_permissions(root.join(folder), Permissions::from_mode(mode & 0o3777))
            .cannot("set the mode of", folder)?;
    }
    Ok(())
}

pub fn undo(workspace: &Workspace) -> Result<()> {
    let Workspace { root, draft, .. } = workspace;
    for folder in draft.created_folders.iter().rev() {
        remove_if_empty(root, folder);
    }
    for folder in &draft.removed_folders {
        make(root, folder)?;
    }
    for (folder, mode) in draft.folder_modes.iter().rev() {
        set_mode(root, folder, *mode)?;
    }
    Ok(())
}

fn remove_if_empty(root: &Path, folder: &str) {
    if is_usable(root, folder) {
        let _ = fs::remove_dir(root.join(folder)); // It fails, rightly, if something else lives there.
    }
}

/// Returns whether it had to be made.
fn make(root: &Path, folder: &str) -> Result<bool> {
    if !is_usable(root, folder) || root.join(folder).exists() {
        return Ok(false);
    }
    fs::create_dir_all(root.join(folder)).cannot("create", folder)?;
    Ok(true)
}

/// A saved draft may have come with a clone, so the path must be confined. And a file or link that has its name stays.
fn is_usable(root: &Path, folder: &str) -> bool {
    let is_confined = Workspace::new(root)
        .resolve_entry(folder)
        .is_ok_and(|resolved| resolved == folder);
    let is_file =
        |path: &str| fs::symlink_metadata(root.join(path)).is_ok_and(|entry| !entry.is_dir());
    is_confined && !folder.is_empty() && !folders_above(folder).chain([folder]).any(is_file)
}
