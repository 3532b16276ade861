//! How a run ended, and the last files of its folder. These are written however it ended.

use crate::diff::Diff;
use crate::error::{Error, Result};
use crate::os;
use crate::record::store::Store;
use crate::record::summary::{Status, Summary};
use crate::record::{Record, shared};
use crate::tools::ToolContext;

pub struct Outcome {
    pub summary: Summary,
    pub diff: Diff,
    pub error: Option<Error>,
}

impl Outcome {
    pub fn exit_code(&self) -> u8 {
        match &self.error {
            Some(error) => error.exit_code(),
            None if self.summary.status == Status::Complete => 0,
            None => 1,
        }
    }
}

pub(super) fn conclude(
    mut record: Record,
    context: &ToolContext,
    store: &Store,
    result: Result<()>,
) -> Outcome {
    let error = match result.and_then(|()| record.check_journal()) {
        Ok(()) => None,
        // Whatever broke after Ctrl-C broke because of it.
        Err(_) if os::interrupted() => Some(Error::interrupted()),
        Err(error) => Some(error),
    };
    let draft = &context.workspace.draft;
    let mut summary = std::mem::take(&mut record.summary);
    summary.status = match (&error, summary.test) {
        (Some(error), _) => Status::after(error.kind),
        (None, Some(test)) if !test.passed => Status::TestFailed,
        (None, _) => Status::Complete,
    };
    summary.error = error.as_ref().map(|error| error.message.clone());
    summary.files = draft.files();
    summary.applied = draft.is_applied();
    summary.changed_by_commands = draft.changed_by_commands();

    let diff = draft.diff();
    let saved = save_files(&record, store, &summary, &diff);
    Outcome {
        summary,
        diff,
        error: error.or(saved.err()),
    }
}

/// Each is tried, whatever became of the others. The summary goes last, since it marks the run as finished.
fn save_files(record: &Record, store: &Store, summary: &Summary, diff: &Diff) -> Result<()> {
    let has_context = record.folder.join("context.md").exists();
    let context = if has_context {
        Ok(())
    } else {
        record.save("context.md", b"")
    };
    let response = record.save(
        "response.md",
        summary.response.as_deref().unwrap_or("").as_bytes(),
    );
    let earlier_folder = summary.continues.as_ref().map(|id| store.run_folder(id));
    let changes = shared::save_whole(
        &record.folder,
        earlier_folder.as_deref(),
        "changes.diff",
        &diff.text,
    );
    let summary = store.save_summary(&summary.id, summary);
    context.and(response).and(changes).and(summary)
}
