//! Between two turns, the user may apply the draft, undo it, or edit files. This brings the draft up to date with
//! that, and finds what the model must be told.

use crate::error::Result;
use crate::event::Front;
use crate::record::store::{Note, Store};
use crate::text::{fingerprint, some_of};
use crate::tokens::Budget;
use crate::workspace::disk::same_contents;
use crate::workspace::draft::{Change, Draft, State};
use crate::workspace::merge::merge_change;
use crate::workspace::seen::MAX_TRACKED_BYTES;
use crate::workspace::{Workspace, apply};
use crate::{fail, prompt, redact};
use std::collections::BTreeMap;
use std::path::Path;

/// Of a review's findings, and of what has become of the files.
const MAX_NEWS_BYTES: usize = 8192;

/// What the next message must tell the model.
#[derive(Default)]
pub struct News {
    of_files: Option<String>,
    test_failure: Option<String>,
    findings: Option<String>,
}

impl News {
    pub fn sentences(self) -> Vec<String> {
        let mut sentences: Vec<String> = self.of_files.into_iter().collect();
        for (heading, text) in [
            (prompt!("last_failure"), self.test_failure),
            (prompt!("review_findings"), self.findings),
        ] {
            sentences.extend(text.map(|text| format!("{heading}\n{text}")));
        }
        sentences
    }

    /// A run without a message, such as `/compact`, tells the model nothing. So it keeps the news for the next run.
    pub fn pass_on(&self, run_folder: &Path) -> Result<()> {
        Note::UntoldChanges.save(run_folder, self.of_files.as_deref())?;
        Note::TestFailure.save(run_folder, self.test_failure.as_deref())?;
        Note::UntoldReview.save(run_folder, self.findings.as_deref())
    }
}

/// What became of the files that the last turn's draft changed.
#[derive(Default)]
pub struct Fates {
    applied: Vec<String>,
    undone: Vec<String>,
    /// Someone else has edited these elsewhere, and the draft now has both.
    merged: Vec<String>,
    /// Someone else has edited the same lines of these, so the draft's version is dropped.
    outdated: Vec<String>,
    /// The same paths, with those lines.
    overlaps: Vec<String>,
}

/// `id` is the last turn's run. For a preview, nothing is written.
pub fn catch_up(
    workspace: &mut Workspace,
    store: &Store,
    id: &str,
    is_preview: bool,
    front: Front,
) -> Result<News> {
    let fates = update_draft(workspace, store, id)?;
    if !is_preview {
        refuse_overlaps(&fates, store, id)?;
    }
    if !fates.merged.is_empty() {
        let was_tested = store
            .summary(id)
            .is_ok_and(|summary| summary.test.is_some());
        let caveat = if was_tested {
            ", so it is no longer what was tested"
        } else {
            ""
        };
        front.notice(&format!(
            "the draft was merged with your edits in {}{caveat}",
            some_of(&fates.merged)
        ));
    }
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
    changed.extend(fates.merged);

    let folder = store.run_folder(id);
    let mut of_files: Vec<String> = Note::UntoldChanges.read(&folder).into_iter().collect();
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
            of_files.push(format!("{what} {}.", some_of(&paths)));
        }
    }
    let bounded = |text: &str| Budget::of_bytes(MAX_NEWS_BYTES).ends(&redact::text(text.trim()));
    // A new review takes the place of one that still waits.
    let review = store.summary(id).ok().and_then(|summary| summary.review);
    let findings = review.or_else(|| Note::UntoldReview.read(&folder));
    Ok(News {
        of_files: (!of_files.is_empty()).then(|| bounded(&of_files.join(" "))),
        test_failure: Note::TestFailure.read(&folder),
        findings: findings.as_deref().map(bounded),
    })
}

/// Leaves in the draft only what still waits to be applied, merged with the files as they are now.
pub fn update_draft(workspace: &mut Workspace, store: &Store, id: &str) -> Result<Fates> {
    workspace.writes_through = false;
    let mut fates = Fates::default();
    // `kodr apply` and `kodr undo`, perhaps in another terminal, leave their mark in the saved draft.
    let saved = Draft::load_index(&store.run_folder(id))?;
    match saved.state {
        State::Moving => fail!(
            "run {id} is half applied; finish that first, with `kodr apply {id}` or `kodr undo {id}`"
        ),
        State::Applied => fates.applied = std::mem::take(&mut workspace.draft).files(),
        State::Undone => fates.undone = std::mem::take(&mut workspace.draft).files(),
        State::Partial => {
            workspace
                .draft
                .changes
                .retain(|path, _| !saved.in_place.contains(path));
            fates.applied.extend(saved.in_place);
        }
        State::Pending => {}
    }
    apply::confine(workspace)?;

    for changes in workspace.edits_to_carry(apply::Direction::Apply)? {
        fates.merged.push(changes[0].0.clone());
        workspace.draft.changes.extend(changes);
    }
    let mut waiting = BTreeMap::new();
    for (path, change) in workspace.draft.effective() {
        let path = path.to_owned();
        let current = workspace.users_file(&path)?;
        if same_contents(&current, &change.before) {
            waiting.insert(path, change.clone());
            continue;
        }
        let merged = merge_change(&change.before, &change.after, &current);
        if let Some(place) = merged.conflict {
            fates.overlaps.push(format!("{path} ({place})"));
            fates.outdated.push(path);
        } else if merged.file == current {
            fates.applied.push(path); // The user has applied the diff with another tool.
        } else {
            waiting.insert(path.clone(), Change::new(current, merged.file));
            fates.merged.push(path);
        }
    }
    workspace.draft.changes = waiting;
    Ok(fates)
}

/// Nothing is dropped from a draft until the user has been told once, and has asked again.
fn refuse_overlaps(fates: &Fates, store: &Store, id: &str) -> Result<()> {
    if fates.overlaps.is_empty() || store.was_conflict_told(id) {
        return Ok(());
    }
    store.note_conflict_told(id)?;
    fail!(
        "nothing was done: edits made since run {id} overlap its unapplied changes, in {}. Take those edits back, \
         or ask again to go on without the run's version of these files",
        some_of(&fates.overlaps)
    )
}

/// Returns the files that are no longer as the model saw them.
fn forget_changed_files(workspace: &mut Workspace) -> Vec<String> {
    let mut changed = Vec::new();
    let mut contents = Vec::new();
    for (path, seen) in &workspace.seen.files {
        let is_readable = workspace.resolve(path).is_ok_and(|path| {
            workspace.look_in_editor(&path);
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
