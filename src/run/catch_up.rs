//! Between two turns, the user may apply the draft, undo it, or edit files. This brings the draft up to date with
//! that, and finds what the model must be told.

use crate::error::Result;
use crate::event::Front;
use crate::record::store::Store;
use crate::text::{fingerprint, some_of};
use crate::workspace::disk::{self, same_contents};
use crate::workspace::draft::{Draft, State};
use crate::workspace::seen::MAX_TRACKED_BYTES;
use crate::workspace::{Workspace, apply};
use crate::{fail, prompt};

/// What became of the files that the last turn's draft changed.
#[derive(Default)]
struct Fates {
    applied: Vec<String>,
    undone: Vec<String>,
    /// Someone else has changed these, so the draft's version is dropped.
    outdated: Vec<String>,
}

/// `id` is the last turn's run. Returns the news for the model, a sentence each.
pub fn catch_up(
    workspace: &mut Workspace,
    store: &Store,
    id: &str,
    front: Front,
) -> Result<Vec<String>> {
    let fates = update_draft(workspace, store, id)?;
    if !fates.outdated.is_empty() {
        let names = some_of(&fates.outdated);
        front.notice(&format!(
            "{names} changed on disk, so the draft's version is not carried on; `kodr diff {id}` still shows it"
        ));
    }
    let mut changed = forget_changed_files(workspace);
    changed.retain(|path| {
        let is_explained = fates.undone.contains(path) || fates.outdated.contains(path);
        !is_explained && !workspace.draft.changes.contains_key(path)
    });

    let mut news = Vec::new();
    for (paths, what) in [
        (fates.applied, "Your changes were applied to"),
        (fates.undone, "The user has undone your changes to"),
        (
            fates.outdated,
            "Your unapplied edits were dropped, because someone else changed",
        ),
        (changed, "These files changed, so read them again:"),
    ] {
        if !paths.is_empty() {
            news.push(format!("{what} {}.", some_of(&paths)));
        }
    }
    if let Some(output) = store.test_failure(id) {
        news.push(format!("{}\n{output}", prompt!("last_failure")));
    }
    Ok(news)
}

/// Leaves in the draft only what still waits to be applied.
fn update_draft(workspace: &mut Workspace, store: &Store, id: &str) -> Result<Fates> {
    workspace.writes_through = false;
    let mut fates = Fates::default();
    // `kodr apply` and `kodr undo`, perhaps in another terminal, leave their mark in the saved draft.
    match Draft::load_index(&store.run_folder(id))?.state {
        State::Moving => {
            fail!(
                "run {id} is half applied; finish that first, with `kodr apply {id}` or `kodr undo {id}`"
            )
        }
        State::Applied => fates.applied = std::mem::take(&mut workspace.draft).files(),
        State::Undone => fates.undone = std::mem::take(&mut workspace.draft).files(),
        State::Pending => {}
    }
    for (path, change) in workspace.draft.effective() {
        apply::confine(workspace, path)?;
        let on_disk = disk::read(&workspace.root, path)?;
        if same_contents(&on_disk, &change.before) {
            continue;
        }
        // The user may have applied the diff with another tool.
        let fate = if same_contents(&on_disk, &change.after) {
            &mut fates.applied
        } else {
            &mut fates.outdated
        };
        fate.push(path.to_owned());
    }
    workspace.draft.changes.retain(|path, change| {
        change.before != change.after
            && !fates.applied.contains(path)
            && !fates.outdated.contains(path)
    });
    Ok(fates)
}

/// Returns the files that are no longer as the model saw them.
fn forget_changed_files(workspace: &mut Workspace) -> Vec<String> {
    let mut changed = Vec::new();
    let mut contents = Vec::new();
    for (path, seen) in &workspace.seen.files {
        let is_readable = workspace.resolve(path).is_ok_and(|path| {
            workspace.is_file(&path)
                && workspace
                    .read_start(&path, MAX_TRACKED_BYTES, &mut contents)
                    .is_ok()
        });
        if !is_readable || fingerprint(&contents) != seen.fingerprint {
            changed.push(path.clone());
        }
    }
    for path in &changed {
        workspace.seen.files.remove(path);
    }
    changed
}
