//! What `--continue` takes from a saved run: its conversation and its unapplied draft. Never a server, a mode or a
//! command, since a run folder may have arrived with a clone.

use crate::agent::history::{History, ReplyFormat};
use crate::error::Result;
use crate::message::{Message, Role};
use crate::model::conversation::Conversation;
use crate::record::journal::{self, Entry};
use crate::record::store::Store;
use crate::record::{images, incident, shared};
use crate::text::brief;
use crate::workspace::Workspace;
use crate::workspace::draft::Draft;
use crate::workspace::seen::SeenFiles;
use crate::{fail, redact};
use std::borrow::Cow;
use std::cell::Cell;

/// The run that the next turn continues.
pub struct ResumedRun {
    pub id: String,
    pub history: History,
    pub known: Cell<Known>,
    /// The model that it talked to.
    pub model: Option<String>,
    /// Its `--test`, only ever to be shown.
    pub test_command: Option<String>,
}

/// Work on a conversation that its next turn need not do again. Without it, each turn would cost more than the last.
#[derive(Default)]
pub struct Known {
    /// How much of the messages, and of the tasks, the run's shared logs hold.
    pub logged: [shared::Extent; 2],
    /// The messages as they were last sent.
    pub sent: Option<Conversation>,
}

impl ResumedRun {
    /// `name` is an id or "last". The run's draft, and what its model had seen, go into `workspace`.
    pub fn load(store: &Store, name: &str, workspace: &mut Workspace) -> Result<ResumedRun> {
        // A run that failed before its first request has no conversation, and must not hide the one before it.
        let id = store.find_where(name, |id| store.has_conversation(id))?;
        incident::refuse_running(store, &id)?;
        let folder = store.run_folder(&id);

        let mut own = History::default();
        let (mut earlier_tasks, mut earlier_messages) = (0, 0);
        let mut seen_files = SeenFiles::default();
        let (mut last_model, mut test_command) = (None, None);
        journal::read(&folder, &mut |entry| match entry {
            // A run that was killed has no summary but this one.
            Entry::Run { summary } => test_command = summary.test_command,
            Entry::Start { model } => last_model = Some(model),
            Entry::Setup {
                earlier,
                tasks,
                tools,
            } => {
                earlier_tasks = earlier;
                own.tasks = tasks.into_owned();
                own.format = if tools {
                    ReplyFormat::ToolCalls
                } else {
                    ReplyFormat::Files
                };
            }
            Entry::History { earlier, messages } => {
                earlier_messages = earlier;
                own.messages = messages.into_owned();
                seen_files = SeenFiles::default();
            }
            Entry::Message { message } => own.messages.push(message.into_owned()),
            Entry::Seen {
                seen: Some((path, file)),
            } => {
                seen_files.files.insert(path.into_owned(), file);
            }
            _ => {}
        })?;

        let mut history = History {
            messages: shared::read(&folder, shared::MESSAGES, earlier_messages)?,
            tasks: shared::read(&folder, shared::TASKS, earlier_tasks)?,
            format: own.format,
        };
        history.messages.append(&mut own.messages);
        history.tasks.append(&mut own.tasks);
        if history.messages.is_empty() {
            fail!(
                "run {id} ended before its first request, so there is nothing to continue; start it again"
            );
        }
        images::load(&folder, &mut history.messages, workspace);
        workspace.draft = Draft::load(&folder)?;
        workspace.seen = seen_files;
        Ok(ResumedRun {
            id,
            history,
            known: Cell::default(),
            model: last_model,
            test_command,
        })
    }
}

/// The conversation so far, made ready for `model` to go on with, and what is known of it.
pub fn history_for<'a>(
    last_run: Option<&'a ResumedRun>,
    model: Option<&str>,
) -> (Cow<'a, History>, Known) {
    let Some(run) = last_run else {
        return Default::default();
    };
    let is_same_model = run.model.as_deref() == model;
    let is_answer = |last: &Message| last.role == Role::Assistant && last.calls.is_empty();
    if is_same_model && run.history.messages.last().is_some_and(is_answer) {
        return (Cow::Borrowed(&run.history), run.known.take());
    }
    let mut history = run.history.clone();
    if !is_same_model {
        history.messages.iter_mut().for_each(Message::make_portable);
    }
    history.close();
    (Cow::Owned(history), Known::default())
}

/// For the user, if `run` had a test other than the `present` one. They may take the work for still tested.
pub fn about_earlier_test(
    store: &Store,
    run: &ResumedRun,
    present: Option<&str>,
) -> Option<String> {
    let id = &run.id;
    let earlier = match (&run.test_command, present) {
        (Some(earlier), Some(present)) if *earlier == redact::text(present) => return None,
        (Some(earlier), _) => format!(" ({})", brief(earlier, 200)),
        // Before 0.3.0 the command was not saved.
        (None, None)
            if store
                .summary(id)
                .is_ok_and(|summary| summary.test.is_some()) =>
        {
            String::new()
        }
        (None, _) => return None,
    };
    Some(format!(
        "the --test of run {id}{earlier} is not being run; give it again to have the work tested"
    ))
}
