//! What a real command changes joins the draft, so that the diff shows it and undo restores it.
//!
//! The files are scanned before the command too, so that what the user has saved until then stays the user's. Nothing
//! says who wrote a file while the command ran. For the model's commands, it is taken to be the command. A test runs
//! for long and seldom writes, so there it is taken to be the user, unless it looks like a formatter's work.

use super::Workspace;
use super::apply::way_back;
use super::disk::{self, File, same_contents};
use super::draft::{Draft, State};
use super::draft_log::Entry;
use super::merge::merge_change;
use super::snapshot::{self, Contents, Differences, Snapshot};
use crate::error::{Cannot, Error, Result};
use crate::os;
use crate::text::{folders_above, some_of, thousands};
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// What one command may add to the draft, which is held in memory.
const MAX_CAPTURED_BYTES: usize = 256 << 20;
const TOO_MUCH: &str = "one command changed more than 256 MiB";
/// How far the times of files may lag behind the clock.
const CLOCK_TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    ModelsCommand,
    Test,
}

/// It lasts for the session, since only the first scan is costly.
#[derive(Default)]
pub struct Capture {
    snapshot: Option<Snapshot>,
}

impl Capture {
    /// Calls `run`, and also returns the paths that changed meanwhile. The draft must be on the disk.
    pub fn around<T>(
        &mut self,
        workspace: &mut Workspace,
        purpose: Purpose,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let snapshot = self.prepare(workspace, purpose)?;
        let started = SystemTime::now();
        let output = run();
        // A command that Ctrl-C has stopped may have done half of its work.
        let mut differences = Differences::default();
        os::despite_interrupt(|| differences = snapshot.scan(workspace));
        let changed = differences.files.keys().cloned().collect();
        if !workspace.draft.run_folder().exists() {
            save_draft_again(workspace)?;
        }
        record(workspace, snapshot, differences, purpose, started)?;
        Ok((output?, changed))
    }

    fn prepare(&mut self, workspace: &mut Workspace, purpose: Purpose) -> Result<&mut Snapshot> {
        let is_first = self.snapshot.is_none();
        let snapshot = match &mut self.snapshot {
            Some(snapshot) => snapshot,
            none => none.insert(Snapshot::new(&workspace.root)?),
        };
        let saved_by_user: Vec<String> = snapshot.scan(workspace).files.into_keys().collect();
        // The command may print a secret that the user has saved since the turn began.
        if is_first {
            workspace.learn_secrets();
        }
        workspace.learn_secrets_among(&saved_by_user);
        if os::interrupted() {
            return Err(Error::interrupted());
        }
        if is_first && !snapshot.is_complete {
            workspace.notices.push(format!(
                "only the first {} files are watched, so undo may not cover all that commands change",
                thousands(snapshot::MAX_WATCHED_FILES as u64)
            ));
        }
        if workspace.draft.state != State::Partial {
            workspace.draft.set_state(State::Applied)?;
        }
        if purpose == Purpose::ModelsCommand {
            workspace.draft.record(Entry::CommandRunning(true))?;
        }
        Ok(snapshot)
    }
}

/// `git clean -x` removes .kodr along with the user's untracked files, which is just when undo is wanted most.
fn save_draft_again(workspace: &mut Workspace) -> Result<()> {
    let lost = workspace.draft.clone();
    let folder = lost.run_folder();
    let make_folder = || {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
        disk::create(
            &workspace.root.join(".kodr/.gitignore"),
            &File::new(b"*\n".into(), disk::PLAIN),
        )
    };
    make_folder().cannot("create", folder.display())?;

    let draft = &mut workspace.draft;
    *draft = Draft::load_index(folder)?;
    for (path, change) in &lost.changes {
        draft.set(path, change.before.clone(), change.after.clone())?;
    }
    for path in &lost.created_folders {
        draft.note_created_folder(path)?;
    }
    draft.reset_folders(&lost.added_folders, &lost.removed_folders)?;
    for (path, reason) in &lost.irreversible {
        draft.note_irreversible(path, reason)?;
    }
    draft.set_state(State::Applied)?;
    let notice = "the command removed kodr's saved runs; this run can still be undone, but not continued later";
    workspace.notices.push(notice.to_owned());
    Ok(())
}

fn record(
    workspace: &mut Workspace,
    snapshot: &Snapshot,
    differences: Differences,
    purpose: Purpose,
    started: SystemTime,
) -> Result<()> {
    let mut room = MAX_CAPTURED_BYTES;
    let (mut unsaved, mut left_alone) = (Vec::new(), Vec::new());
    for (path, earlier) in differences.files {
        os::answer_cancel_if_late(0);
        workspace
            .draft
            .record(Entry::ChangedByCommand(path.clone()))?;
        match (
            purpose,
            both_sides(workspace, snapshot, &path, earlier, &mut room),
        ) {
            (Purpose::ModelsCommand, Ok((was, now))) => {
                let had_a_version = was.is_some() || workspace.draft.changes.contains_key(&path);
                if had_a_version
                    && !same_contents(&was, &now)
                    && now.as_ref().is_some_and(|file| !file.is_link())
                {
                    date_now_if_older(&workspace.root.join(&path), started);
                }
                adopt(workspace, &path, &was, now)?
            }
            (Purpose::ModelsCommand, Err(reason)) => {
                workspace.draft.note_irreversible(&path, reason)?;
                unsaved.push(format!("{path} ({reason})"));
            }
            (Purpose::Test, Ok((was, now))) => {
                if !adopt_after_test(workspace, &path, &was, now)? {
                    left_alone.push(path);
                }
            }
            (Purpose::Test, Err(_)) => left_alone.push(path),
        }
    }
    if !unsaved.is_empty() {
        workspace.notices.push(format!(
            "the command changed what undo cannot restore: {}",
            some_of(&unsaved)
        ));
    }
    if !left_alone.is_empty() {
        let names = some_of(&left_alone);
        workspace.notices.push(format!(
            "{names} changed while the test ran; that is not in the diff, and undo keeps it"
        ));
    }
    if purpose == Purpose::Test {
        return Ok(());
    }

    let draft = &mut workspace.draft;
    for folder in &differences.new_folders {
        draft.note_created_folder(folder)?;
        draft.note_added_folder(folder)?;
    }
    for folder in &differences.removed_folders {
        draft.note_removed_folder(folder)?;
    }
    for (path, mode) in differences.lost_folder_modes {
        if !draft.folder_modes.contains_key(&path) && !draft.created_folders.contains(&path) {
            draft.record(Entry::FolderMode { path, mode })?;
        }
    }
    draft.record(Entry::CommandRunning(false))
}

/// `mv` and `cp -p` bring new contents with an old time, and the test would then pass on what was built before.
fn date_now_if_older(path: &Path, started: SystemTime) {
    let modified = path.metadata().and_then(|file| file.modified());
    if modified.is_ok_and(|modified| modified + CLOCK_TICK < started) {
        // Only a file's owner may, and another's file stays as the command left it.
        let _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    }
}

/// A changed file as it was and as it is, or else the reason why it cannot join the draft.
fn both_sides(
    workspace: &Workspace,
    snapshot: &Snapshot,
    path: &str,
    earlier: Option<Contents>,
    room: &mut usize,
) -> std::result::Result<(Option<File>, Option<File>), &'static str> {
    if let Some(reason) = snapshot.why_hidden(path) {
        return Err(reason);
    }
    if workspace
        .draft
        .irreversible
        .get(path)
        .is_some_and(|reason| reason == snapshot::SECRET)
    {
        return Err(snapshot::SECRET);
    }
    // One such path in the draft would make undo refuse all of it.
    let is_behind_link = folders_above(path).any(|folder| workspace.root.join(folder).is_symlink());
    if !is_behind_link
        && !workspace
            .resolve_entry(path)
            .is_ok_and(|resolved| resolved == path)
    {
        return Err("kodr does not write there");
    }
    if *room == 0 {
        return Err(TOO_MUCH);
    }
    let was = earlier
        .map(|contents| snapshot.load(&contents))
        .transpose()?;
    let size = disk::entry(&workspace.root, path)
        .ok()
        .flatten()
        .map_or(0, |entry| entry.len());
    // One that was small enough to save can be restored, however it has grown.
    if was.is_none() && size > snapshot::MAX_SAVED_FILE_BYTES {
        return Err(snapshot::TOO_LARGE);
    }
    let now = disk::read(&workspace.root, path)
        .map_err(|_| "it is too large, or is no regular file now")?;
    // The diff goes to the reviewer, and `cp .env notes.txt` must not put a secret there.
    if now
        .as_ref()
        .is_some_and(|file| snapshot.is_copy_of_secret(file))
    {
        return Err(snapshot::SECRET);
    }
    for file in was.iter().chain(&now) {
        *room = room.saturating_sub(file.bytes.len());
    }
    Ok((was, now))
}

fn adopt(
    workspace: &mut Workspace,
    path: &str,
    was: &Option<File>,
    now: Option<File>,
) -> Result<()> {
    workspace.note_lag(path, was, &now);
    let before = way_back(&mut workspace.draft, path, was)?;
    workspace.draft.set(path, before, now)
}

/// Takes into the draft only a formatter's work, and what would block undo. Returns whether there was any.
fn adopt_after_test(
    workspace: &mut Workspace,
    path: &str,
    was: &Option<File>,
    now: Option<File>,
) -> Result<bool> {
    let draft = &mut workspace.draft;
    if draft.state == State::Partial && !draft.in_place.contains(path) {
        return Ok(false);
    }
    if differs_only_in_layout(was, &now) {
        adopt(workspace, path, was, now)?;
        return Ok(true);
    }
    if !draft.changes.contains_key(path) {
        return Ok(false);
    }
    let before = way_back(draft, path, was)?;
    let before_with_edits = merge_change(was, &now, &before);
    if before_with_edits.conflict.is_none() {
        return Ok(false);
    }
    draft.set(path, before_with_edits.file, now)?;
    Ok(true)
}

fn differs_only_in_layout(was: &Option<File>, now: &Option<File>) -> bool {
    /// What formatters add and remove, beside white space.
    const PUNCTUATION: &[u8] = b",;'\"()";
    let (Some(was), Some(now)) = (was, now) else {
        return false;
    };
    let is_substance = |byte: &&u8| !byte.is_ascii_whitespace() && !PUNCTUATION.contains(byte);
    was.mode == now.mode
        && was
            .bytes
            .iter()
            .filter(is_substance)
            .eq(now.bytes.iter().filter(is_substance))
}
