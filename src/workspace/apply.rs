//! Apply and undo: the only code that writes to the user's files.
//!
//! All files are checked, then all new contents are staged beside them, then the way back is made durable, and only
//! then is each renamed into place. So every file is wholly old or wholly new at every moment, and after a crash
//! either command finishes the job.

use super::disk::{self, File, same_contents};
use super::draft::State;
use super::{MEMORY_PATH, Workspace};
use crate::error::{Cannot, Result};
use crate::fail;
use crate::text::{fingerprint, some_of};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A path, and what it is to become.
type Move = (String, Option<File>);

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Apply,
    Undo,
    /// Undo after a failed test: the draft is again one that waits to be applied.
    Withdraw,
}

/// Moves the disk to one side of the draft, and returns how many files that changed.
pub fn run(workspace: &mut Workspace, direction: Direction) -> Result<usize> {
    let _lock = lock(&workspace.root)?;
    let moves = plan(workspace, direction)?;
    let (state, emptied) = match direction {
        Direction::Apply => (State::Applied, workspace.draft.removed_folders.clone()),
        Direction::Undo => (State::Undone, workspace.draft.created_folders.clone()),
        Direction::Withdraw => (State::Pending, workspace.draft.created_folders.clone()),
    };
    commit(workspace, &moves, State::Moving)?;
    let disk_only = Workspace::new(&workspace.root);
    for folder in emptied
        .iter()
        .rev()
        .filter_map(|folder| disk_only.resolve_entry(folder).ok())
    {
        let _ = fs::remove_dir(workspace.root.join(folder)); // It fails, rightly, if something else lives there.
    }
    workspace.draft.set_state(state)?;
    Ok(moves.len())
}

/// One edit under `--yes` or `--ask`.
pub(super) fn write_through(
    workspace: &mut Workspace,
    path: &str,
    current: Option<File>,
    next: Option<File>,
) -> Result<()> {
    let _lock = lock(&workspace.root)?;
    if !same_contents(&disk::read(&workspace.root, path)?, &current) {
        fail!("{path} changed on disk a moment ago; read it again");
    }
    // If someone else has changed the file since kodr's last write, the way back leads to their version.
    let own = workspace
        .draft
        .changes
        .get(path)
        .filter(|change| same_contents(&change.after, &current));
    let before = own.map_or(current.clone(), |change| change.before.clone());
    workspace.draft.set(path, before.clone(), next.clone())?;
    if let Err(error) = commit(workspace, &[(path.to_owned(), next)], State::Applied) {
        workspace.draft.set(path, before, current)?;
        return Err(error);
    }
    workspace.draft.forget_replaced(path);
    Ok(())
}

/// The files that are still as kodr wrote them.
pub fn untouched_since_written(workspace: &Workspace) -> Vec<String> {
    let is_untouched = |path: &str, written: &Option<File>| {
        disk::read(&workspace.root, path).is_ok_and(|now| same_contents(&now, written))
    };
    workspace
        .draft
        .effective()
        .filter(|(path, change)| is_untouched(path, &change.after))
        .map(|(path, _)| path.to_owned())
        .collect()
}

/// Keeps undo possible after one of the model's commands, a formatter say, has rewritten a file that kodr wrote.
pub fn adopt_rewrite(workspace: &mut Workspace, path: &str) -> Result<()> {
    if let Some(change) = workspace.draft.changes.get(path)
        && let Ok(current) = disk::read(&workspace.root, path)
        && !same_contents(&current, &change.after)
    {
        workspace.draft.set(path, change.before.clone(), current)?;
        workspace.draft.forget_replaced(path);
    }
    Ok(())
}

/// Two runs that check and write at once could each miss the other's change.
fn lock(root: &Path) -> Result<fs::File> {
    let folder = fs::File::open(root.join(".kodr")).cannot("open", ".kodr")?;
    let _ = folder.lock(); // Some network file systems have no locks.
    Ok(folder)
}

fn plan(workspace: &Workspace, direction: Direction) -> Result<Vec<Move>> {
    let draft = &workspace.draft;
    let may_be_done =
        direction != Direction::Apply || matches!(draft.state, State::Moving | State::Applied);
    let (mut moves, mut conflicts) = (Vec::new(), Vec::new());
    for (path, change) in draft.effective() {
        confine(workspace, path)?;
        staging_path(&workspace.root, path); // Clears leftovers, also for a file that needs no move.
        let (from, to) = match direction {
            Direction::Apply => (&change.before, &change.after),
            _ => (&change.after, &change.before),
        };
        let current = disk::read(&workspace.root, path)?;
        let is_replaced = change.replaced.is_some() && same_contents(&current, &change.replaced);
        if same_contents(&current, from) || is_replaced {
            let mut target = to.clone();
            // The user's own chmod stands, unless the change is about the mode.
            if let (Some(target), Some(from), Some(current)) = (&mut target, from, &current)
                && target.mode == from.mode
            {
                target.mode = current.mode;
            }
            moves.push((path.to_owned(), target));
        } else if !(may_be_done && same_contents(&current, to)) {
            conflicts.push(path.to_owned());
        }
    }
    if conflicts.is_empty() {
        return Ok(moves);
    }
    let names = some_of(&conflicts);
    match direction {
        Direction::Apply => fail!(
            "nothing was written: {names} changed since the run read it. Put that back (`kodr undo`, if another run did it), or have the work redone with --continue"
        ),
        _ => fail!(
            "nothing was undone: {names} changed after kodr wrote it, and that edit would be lost. `kodr diff` shows what to revert by hand"
        ),
    }
}

/// A saved draft may have come with a clone, so its paths are trusted no more than a model's.
pub fn confine(workspace: &Workspace, path: &str) -> Result<()> {
    if path == MEMORY_PATH {
        return Ok(());
    }
    let resolved = Workspace::new(&workspace.root).resolve_entry(path)?;
    // No file may be written by way of a link that the same draft makes.
    let is_link = |folder: &str| {
        let sides = workspace
            .draft
            .changes
            .get(folder)
            .map(|change| [&change.before, &change.after]);
        sides.into_iter().flatten().flatten().any(File::is_link)
    };
    if resolved != path || path.is_empty() || folders_of(path).any(is_link) {
        fail!("nothing was written: {path} does not lead straight to a file in the workspace");
    }
    Ok(())
}

/// For a/b/c: a, then a/b.
fn folders_of(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

fn commit(workspace: &mut Workspace, moves: &[Move], state: State) -> Result<()> {
    let root = workspace.root.clone();
    let (mut staged, state_before) = (Vec::new(), workspace.draft.state);
    // Set first, so that after a kill either command knows that there may be staged files to clear away.
    workspace.draft.set_state(state)?;
    let mut prepare = || -> Result<()> {
        for (path, target) in moves {
            let Some(target) = target else { continue };
            check_place(&root, path, moves)?;
            for folder in folders_of(path).filter(|folder| !root.join(folder).is_dir()) {
                workspace.draft.note_created_folder(folder)?;
            }
            let temporary = staging_path(&root, path);
            staged.push((temporary.clone(), path));
            let original = fs::symlink_metadata(root.join(path))
                .ok()
                .filter(fs::Metadata::is_file);
            disk::create(&temporary, &in_place_of(original, target)).cannot("write", path)?;
        }
        staged
            .iter()
            .try_for_each(|(temporary, path)| disk::sync(temporary).cannot("write", path))?;
        for (path, _) in moves.iter().filter(|(_, target)| target.is_none()) {
            // A deletion needs a writable folder too. Finding that out now keeps the job all or nothing.
            let probe = staging_path(&root, path);
            fs::File::create_new(&probe)
                .and_then(|_| fs::remove_file(&probe))
                .cannot("delete", path)?;
        }
        workspace
            .draft
            .sync(moves.iter().map(|(path, _)| path.as_str()))
    };
    let prepared = prepare().inspect_err(|_| drop(workspace.draft.set_state(state_before)));
    let result = prepared.and_then(|()| swap_in(&root, moves, &staged));
    if result.is_err() {
        staged
            .iter()
            .for_each(|(temporary, _)| drop(fs::remove_file(temporary)));
    }
    result
}

/// A replaced file keeps its owner. Set-id bits are kept too, but a draft, which may be a stranger's, can add none.
fn in_place_of(original: Option<fs::Metadata>, target: &File) -> File {
    let mode = target.mode & (0o170777 | original.as_ref().map_or(0, MetadataExt::mode));
    File {
        mode,
        owner: original
            .map(|found| (found.uid(), found.gid()))
            .or(target.owner),
        ..target.clone()
    }
}

fn swap_in(root: &Path, moves: &[Move], staged: &[(PathBuf, &String)]) -> Result<()> {
    let swap = || -> Result<()> {
        for (path, _) in moves.iter().filter(|(_, target)| target.is_none()) {
            fs::remove_file(root.join(path)).cannot("delete", path)?;
        }
        for (temporary, path) in staged {
            let destination = root.join(path);
            remove_emptied(&destination);
            let folder = destination.parent().unwrap_or(root);
            fs::create_dir_all(folder)
                .and_then(|()| fs::rename(temporary, &destination))
                .cannot("write", path)?;
        }
        Ok(())
    };
    swap().or_else(|error| {
        fail!("{error}. Each file is whole; `kodr apply` finishes the job and `kodr undo` takes it back")
    })
}

/// Refuses a path where a file stands in the place of a folder, or a folder in the place of the file.
fn check_place(root: &Path, path: &str, moves: &[Move]) -> Result<()> {
    let is_deleted = |full: &Path| {
        moves
            .iter()
            .any(|(other, target)| target.is_none() && root.join(other) == full)
    };
    let blocking_file = folders_of(path)
        .map(|folder| root.join(folder))
        .find(|folder| folder.is_file() && !is_deleted(folder));
    let blocking_entry = first_kept_file(&root.join(path), &is_deleted);
    match blocking_file.or(blocking_entry) {
        Some(obstacle) => fail!(
            "nothing was written: {} is in the way of {path}",
            obstacle.display()
        ),
        None => Ok(()),
    }
}

/// What is in `path`, if that is a real folder.
fn children(path: &Path) -> impl Iterator<Item = PathBuf> {
    (!path.is_symlink())
        .then(|| fs::read_dir(path))
        .into_iter()
        .flatten()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn first_kept_file(folder: &Path, is_deleted: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
    children(folder).find_map(|child| match child.symlink_metadata() {
        Ok(found) if found.is_dir() => first_kept_file(&child, is_deleted),
        _ => (!is_deleted(&child)).then_some(child),
    })
}

/// A tree that has only folders left in it may give way to a file.
fn remove_emptied(folder: &Path) {
    children(folder).for_each(|child| remove_emptied(&child));
    let _ = fs::remove_dir(folder);
}

/// In the nearest folder that exists, so that the rename stays on one file system. The name depends only on the path,
/// which lets this clear away what a killed attempt left.
fn staging_path(root: &Path, path: &str) -> PathBuf {
    let name = format!(".kodr-{:016x}.tmp", fingerprint(path.as_bytes()));
    let folders = std::iter::once("")
        .chain(folders_of(path))
        .map(|folder| root.join(folder));
    let places: Vec<PathBuf> = folders
        .take_while(|folder| folder.is_dir())
        .map(|folder| folder.join(&name))
        .collect();
    places
        .iter()
        .for_each(|leftover| drop(fs::remove_file(leftover)));
    places
        .into_iter()
        .next_back()
        .unwrap_or_else(|| root.join(name))
}
