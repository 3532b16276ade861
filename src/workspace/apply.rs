//! Apply, undo, and edits that are written as they come. Each merges the draft with the files as they are now, and
//! hands the result to `commit`. The merged change is saved first, so after a crash either command finishes the job.

use super::commit::{self, Failure, Move};
use super::disk::{self, File, same_contents};
use super::draft::{Change, Draft, State};
use super::draft_log::Entry;
use super::merge::merge_change;
use super::renames::Rename;
use super::{MEMORY_PATH, Workspace, folders};
use crate::error::{Cannot, Error, Kind, Result};
use crate::fail;
use crate::text::some_of;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// How often a plan is made again because a file was saved while it was carried out.
const MAX_TRIES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Apply,
    Undo,
    /// Undo after a failed test: the draft is again one that waits to be applied.
    Withdraw,
}

#[derive(Default)]
pub struct Shifted {
    /// The paths whose files changed.
    pub written: BTreeSet<String>,
    /// Those of them that also have someone else's edits.
    pub merged: BTreeSet<String>,
    /// The paths that an earlier apply had written.
    pub were_in_place: BTreeSet<String>,
}

/// Moves the disk to one side of the draft, for all of its paths or `only` for some.
pub fn run(
    workspace: &mut Workspace,
    direction: Direction,
    only: Option<&BTreeSet<String>>,
) -> Result<Shifted> {
    let _lock = lock(&workspace.root)?;
    confine(workspace)?;
    let mut in_place = paths_in_place(workspace)?;
    let mut paths: BTreeSet<String> = match only {
        Some(paths) => paths.clone(),
        None => workspace
            .draft
            .effective()
            .map(|(path, _)| path.to_owned())
            .collect(),
    };
    if direction != Direction::Apply {
        paths.retain(|path| in_place.contains(path));
    } else if workspace.draft.state == State::Partial {
        // The user may have worked on in the part that is applied, which must not hold up the rest.
        paths.retain(|path| !in_place.contains(path));
    }
    let mut shifted = shift(workspace, direction, &paths)?;
    shifted.were_in_place = in_place.clone();

    match direction {
        Direction::Apply => in_place.append(&mut paths),
        _ => in_place.retain(|path| !paths.contains(path)),
    }
    let is_all_in_place = workspace
        .draft
        .effective()
        .all(|(path, _)| in_place.contains(path));
    let state = match direction {
        Direction::Apply if is_all_in_place => State::Applied,
        Direction::Undo if in_place.is_empty() => State::Undone,
        Direction::Withdraw if in_place.is_empty() => State::Pending,
        _ => State::Partial,
    };
    match state {
        State::Applied => folders::apply(workspace)?,
        State::Partial => {
            if direction == Direction::Apply {
                folders::finish_moves(&workspace.root, &mut workspace.draft)?;
            }
            workspace.draft.record(Entry::InPlace(in_place))?
        }
        _ => folders::undo(workspace)?,
    }
    workspace.draft.set_state(state)?;
    Ok(shifted)
}

/// The paths that an earlier apply has written. It also clears away what a killed one has left.
fn paths_in_place(workspace: &Workspace) -> Result<BTreeSet<String>> {
    let draft = &workspace.draft;
    let mut paths = BTreeSet::new();
    if matches!(draft.state, State::Pending | State::Undone) {
        return Ok(paths);
    }
    for (path, change) in draft.effective() {
        commit::clear_leftovers(&workspace.root, path);
        let is_in_place = match draft.state {
            State::Partial => draft.in_place.contains(path),
            State::Moving => disk::read(&workspace.root, path)? != change.before,
            _ => true,
        };
        if is_in_place {
            paths.insert(path.to_owned());
        }
    }
    Ok(paths)
}

fn shift(
    workspace: &mut Workspace,
    direction: Direction,
    paths: &BTreeSet<String>,
) -> Result<Shifted> {
    let mut tries = 0;
    let mut carried = BTreeSet::new();
    loop {
        carry_edits(workspace, direction, paths, &mut carried)?;
        let moves = plan(workspace, direction, paths)?;
        let mut shifted = save_merges(&mut workspace.draft, direction, &moves)?;
        shifted.merged.extend(carried.iter().cloned());
        tries += 1;
        match write(workspace, &moves, State::Moving)? {
            None => {
                tell_of_read_only(workspace, &moves);
                return Ok(shifted);
            }
            Some(path) if tries == MAX_TRIES => {
                fail!("nothing was written: {path} keeps changing; try again")
            }
            Some(_) => {}
        }
    }
}

/// Adds to `carried` each moved file that gets edits which the user made at its other place.
fn carry_edits(
    workspace: &mut Workspace,
    direction: Direction,
    paths: &BTreeSet<String>,
    carried: &mut BTreeSet<String>,
) -> Result<()> {
    for changes in workspace.edits_to_carry(direction)? {
        let destination = changes[0].0.clone();
        if changes.iter().all(|(path, _)| paths.contains(path)) {
            for (path, change) in changes {
                workspace.draft.set(&path, change.before, change.after)?;
            }
            workspace.draft.record(Entry::Merged(destination.clone()))?;
            carried.insert(destination);
        }
    }
    Ok(())
}

fn tell_of_read_only(workspace: &mut Workspace, moves: &[Move]) {
    let was_read_only = |step: &&Move| step.from.as_ref().is_some_and(File::is_read_only);
    let names = some_of(moves.iter().filter(was_read_only).map(|step| &step.path));
    if !names.is_empty() {
        workspace
            .notices
            .push(format!("read-only, and changed all the same: {names}"));
    }
}

/// The side of a change that the disk should have, and the side that it is to get.
pub(super) fn sides(change: &Change, direction: Direction) -> (&Option<File>, &Option<File>) {
    match direction {
        Direction::Apply => (&change.before, &change.after),
        Direction::Undo | Direction::Withdraw => (&change.after, &change.before),
    }
}

fn plan(
    workspace: &Workspace,
    direction: Direction,
    paths: &BTreeSet<String>,
) -> Result<Vec<Move>> {
    let (mut moves, mut conflicts) = (Vec::new(), Vec::new());
    for Rename { from, to, .. } in workspace.draft.renames() {
        // Taken singly, the two halves would bring back a file that the user has deleted.
        if direction == Direction::Apply
            && paths.contains(from)
            && workspace.users_file(from)?.is_none()
            && workspace.users_file(to)?.is_none()
        {
            conflicts.push(format!("{from} (it is gone)"));
        }
    }
    for path in paths {
        let change = &workspace.draft.changes[path];
        let (mut from, to) = sides(change, direction);
        let current = workspace.users_file(path)?;
        if change.replaced.is_some() && same_contents(&current, &change.replaced) {
            from = &change.replaced;
        }
        let merged = merge_change(from, to, &current);
        if let Some(place) = merged.conflict {
            conflicts.push(format!("{path} ({place})"));
        } else if merged.file != current || workspace.had_unsaved_text(path) {
            moves.push(Move {
                path: path.clone(),
                from: current,
                to: merged.file,
            });
        }
    }
    if conflicts.is_empty() {
        return Ok(moves);
    }
    let places = some_of(&conflicts);
    let message = match direction {
        Direction::Apply => format!(
            "nothing was written: edits made since the run overlap its changes, in {places}. Take those edits back, \
             write other files with `kodr apply --only PATH`, or have the work redone with --continue"
        ),
        _ => format!(
            "nothing was undone: later edits overlap the run's changes, and would be lost, in {places}. \
             `kodr diff` shows what to revert by hand"
        ),
    };
    Err(Error::new(Kind::Conflict, message))
}

/// Makes each merged change the draft's own, so that the way back leads to the file as it is now, byte for byte.
fn save_merges(draft: &mut Draft, direction: Direction, moves: &[Move]) -> Result<Shifted> {
    let mut shifted = Shifted::default();
    for Move { path, from, to } in moves {
        shifted.written.insert(path.clone());
        if same_contents(to, sides(&draft.changes[path], direction).1) {
            continue;
        }
        match direction {
            Direction::Apply => draft.set(path, from.clone(), to.clone())?,
            _ => draft.set(path, to.clone(), from.clone())?,
        }
        draft.record(Entry::Merged(path.clone()))?;
        shifted.merged.insert(path.clone());
    }
    Ok(shifted)
}

/// Commits `moves`, with the draft in `state`. If someone saved one of the files meanwhile, nothing is changed, and
/// its path is returned.
fn write(workspace: &mut Workspace, moves: &[Move], state: State) -> Result<Option<String>> {
    let draft = &mut workspace.draft;
    let (earlier_state, earlier_time) = (draft.state, draft.moved_at);
    // Set first, so that after a kill either command knows that there may be staged files to clear away.
    draft.set_state(state)?;
    let outcome = match workspace.commit(moves) {
        Ok(()) => return Ok(None),
        Err(Failure::Raced(path)) => Ok(Some(path)),
        Err(Failure::Refused(error)) => Err(error),
        Err(Failure::HalfDone(error)) => {
            fail!(
                "{error}. Each file is whole; `kodr apply` finishes the job and `kodr undo` takes it back"
            )
        }
    };
    // With its old time, since that gives the order of undo. If even this fails, the first error says more.
    let restored = workspace.draft.record(Entry::State {
        state: earlier_state,
        microseconds: earlier_time,
    });
    outcome.and_then(|path| restored.map(|()| path))
}

/// One edit or move under `--yes` or `--ask`.
pub(super) fn write_through(workspace: &mut Workspace, moves: &[Move]) -> Result<()> {
    let _lock = lock(&workspace.root)?;
    let mut ways_back = Vec::new();
    for Move { path, from, to } in moves {
        let before = way_back(&mut workspace.draft, path, from)?;
        workspace.draft.announce(path, before.clone(), to.clone())?;
        ways_back.push(before);
    }
    let outcome = write(workspace, moves, State::Applied);
    for (Move { path, from, to }, before) in moves.iter().zip(ways_back) {
        match outcome {
            Ok(None) => workspace.draft.forget_replaced(path),
            // An editor may have saved it before the rest failed, and then undo must know of it.
            Err(_)
                if to
                    .iter()
                    .any(|to| disk::holds(&workspace.root.join(path), to)) => {}
            _ => workspace.draft.set(path, before, from.clone())?,
        }
    }
    match outcome? {
        Some(path) => fail!("{path} changed a moment ago; read it again"),
        None => Ok(()),
    }
}

/// What undo must make of a file that holds `current`: that, less the run's changes. So whatever the user has saved
/// since the run's last write is kept.
pub(super) fn way_back(
    draft: &mut Draft,
    path: &str,
    current: &Option<File>,
) -> Result<Option<File>> {
    let Some(change) = draft.changes.get(path) else {
        return Ok(current.clone());
    };
    let merged = merge_change(&change.after, &change.before, current);
    if merged.conflict.is_some() {
        draft.note_irreversible(
            path,
            "you edited lines that the run had changed, and those stay as you saved them",
        )?;
    }
    Ok(merged.file)
}

/// A saved draft may have come with a clone, so its paths are trusted no more than a model's.
pub fn confine(workspace: &Workspace) -> Result<()> {
    // A link that the draft makes or removes may stand where a folder was or will be. It is looked past here, and
    // `commit` writes nothing by way of it.
    let mut without_links = Workspace::new(&workspace.root);
    for (path, change) in workspace.draft.effective() {
        if change.before.iter().chain(&change.after).any(File::is_link) {
            without_links
                .draft
                .changes
                .insert(path.to_owned(), Change::default());
        }
    }
    for (path, _) in workspace
        .draft
        .effective()
        .filter(|(path, _)| *path != MEMORY_PATH)
    {
        if path.is_empty() || without_links.resolve_entry(path)? != path {
            fail!("nothing was written: {path} does not lead straight to a file in the workspace");
        }
    }
    Ok(())
}

/// Two runs that check and write at once could each miss the other's change.
fn lock(root: &Path) -> Result<fs::File> {
    let folder = fs::File::open(root.join(".kodr")).cannot("open", ".kodr")?;
    let _ = folder.lock(); // Some network file systems have no locks.
    Ok(folder)
}
