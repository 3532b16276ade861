//! What `--continue` takes from a saved run: its conversation and its unapplied draft. Never a server, a mode or a
//! command, since a run folder may have arrived with a clone.

use crate::error::Result;
use crate::event::Front;
use crate::fail;
use crate::message::Message;
use crate::record::store::Store;
use crate::record::{incident, journal};
use crate::settings::Settings;
use crate::text::{fingerprint, some_of};
use crate::workspace::disk::{self, same_contents};
use crate::workspace::draft::{Draft, State};
use crate::workspace::seen::{MAX_TRACKED_BYTES, SeenFiles};
use crate::workspace::{Workspace, apply};
use std::path::Path;

/// The default is no earlier run at all.
#[derive(Default)]
pub struct ResumedRun {
    pub id: Option<String>,
    pub messages: Vec<Message>,
    pub tasks: Vec<String>,
    pub model: Option<String>,
    pub had_tools: bool,
    /// What the model must be told has happened since.
    pub news: Vec<String>,
    draft: Draft,
    seen: SeenFiles,
}

/// A run that failed before its first request has no conversation to continue.
pub fn find(store: &Store, name: &str) -> Result<String> {
    store.find_where(name, |folder| {
        folder
            .join("context.md")
            .metadata()
            .is_ok_and(|found| found.len() > 0)
    })
}

impl ResumedRun {
    pub fn load(store: &Store, settings: &Settings, front: Front) -> Result<ResumedRun> {
        let mut earlier = ResumedRun::default();
        let Some(name) = &settings.continue_run else {
            return Ok(earlier);
        };
        let id = find(store, name)?;
        incident::refuse_running(store, &id)?;
        let folder = store.run_folder(&id);
        journal::read(&folder, &mut |entry| match &*entry.kind {
            "start" => earlier.model = entry.model,
            "setup" => {
                (earlier.tasks, earlier.had_tools) = (
                    entry.tasks.unwrap_or_default().into_owned(),
                    entry.tools == Some(true),
                )
            }
            "message" => earlier
                .messages
                .extend(entry.message.map(|message| message.into_owned())),
            "history" => {
                (earlier.messages, earlier.seen) = (
                    entry.messages.unwrap_or_default().into_owned(),
                    SeenFiles::default(),
                )
            }
            _ => earlier.seen.files.extend(
                entry
                    .seen
                    .map(|(path, seen_file)| (path.into_owned(), seen_file)),
            ),
        })?;
        if earlier.messages.is_empty() {
            fail!(
                "run {id} ended before its first request, so there is nothing to continue; start it again"
            );
        }
        earlier.take_over(Draft::load(&folder)?, &id, &settings.cwd, front)?;
        earlier.news.extend(
            store
                .test_failure(&id)
                .map(|output| format!("{}\n{output}", crate::prompt!("last_failure"))),
        );
        earlier.id = Some(id);
        Ok(earlier)
    }

    /// Keeps what is still valid of the draft and of what the model has seen, and notes the rest as news.
    fn take_over(&mut self, draft: Draft, id: &str, root: &Path, front: Front) -> Result<()> {
        let files = draft.files();
        let mut workspace = Workspace::new(root);
        let (mut applied, mut undone, mut outdated) = (Vec::new(), Vec::new(), Vec::new());
        match draft.state {
            State::Moving => {
                fail!(
                    "run {id} is half applied; finish that first, with `kodr apply {id}` or `kodr undo {id}`"
                )
            }
            State::Applied => applied = files,
            State::Undone => undone = files,
            State::Pending => {
                workspace.draft = draft;
                for (path, change) in workspace.draft.effective() {
                    apply::confine(&workspace, path)?;
                    match disk::read(root, path)? {
                        now if same_contents(&now, &change.before) => {}
                        now if same_contents(&now, &change.after) => applied.push(path.to_owned()),
                        _ => outdated.push(path.to_owned()),
                    }
                }
                workspace.draft.changes.retain(|path, change| {
                    change.before != change.after
                        && !applied.contains(path)
                        && !outdated.contains(path)
                });
            }
        }
        if !outdated.is_empty() {
            let names = some_of(&outdated);
            front.notice(&format!(
                "{names} changed on disk, so the draft's version is not carried on; `kodr diff {id}` still shows it"
            ));
        }
        let (mut changed, mut contents) = (Vec::new(), Vec::new());
        self.seen.files.retain(|path, seen_file| {
            let is_readable = workspace.resolve(path).is_ok_and(|path| {
                workspace.is_file(&path)
                    && workspace
                        .read_start(&path, MAX_TRACKED_BYTES, &mut contents)
                        .is_ok()
            });
            let is_same = is_readable && fingerprint(&contents) == seen_file.fingerprint;
            let is_explained = workspace.draft.changes.contains_key(path)
                || undone.contains(path)
                || outdated.contains(path);
            changed.extend((!is_same && !is_explained).then(|| path.clone()));
            is_same
        });
        for (paths, what) in [
            (applied, "Your changes were applied to"),
            (undone, "The user has undone your changes to"),
            (
                outdated,
                "Your unapplied edits were dropped, because someone else changed",
            ),
            (changed, "These files changed, so read them again:"),
        ] {
            self.news
                .extend((!paths.is_empty()).then(|| format!("{what} {}.", some_of(&paths))));
        }
        self.draft = workspace.draft;
        Ok(())
    }

    /// The workspace as the earlier run left it.
    pub fn take_workspace(&mut self, root: &Path) -> Workspace {
        let mut workspace = Workspace::new(root);
        (workspace.draft, workspace.seen) = (
            std::mem::take(&mut self.draft),
            std::mem::take(&mut self.seen),
        );
        workspace
    }
}
