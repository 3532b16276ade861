//! Applying and undoing a saved run. No model is called, and nothing but the run's draft is trusted or used.

use super::verify::Report;
use crate::error::Result;
use crate::event::Front;
use crate::record::incident;
use crate::record::store::Store;
use crate::settings::CommandSettings;
use crate::text::{counted, some_of};
use crate::tokens::Budget;
use crate::workspace::Workspace;
use crate::workspace::apply::{self, Direction};
use crate::workspace::draft::{Draft, State};
use crate::{fail, process};

/// A test that runs for real, once the changes are written.
pub struct RealTest<'a> {
    pub command: &'a str,
    pub settings: &'a CommandSettings,
}

/// With a `test`, the changes stay only if it passes.
pub fn apply(store: &Store, id: &str, test: Option<RealTest>, front: Front) -> Result<()> {
    let mut workspace = load(store, id)?;
    let written = shift(store, id, &mut workspace, Direction::Apply)?;
    front.notice(&match written {
        0 => format!("run {id} is already applied"),
        _ => format!(
            "applied run {id}: {}. `kodr undo` takes it back",
            names(&workspace)
        ),
    });
    let Some(test) = test else {
        return Ok(());
    };
    let passed = test.passes(store, id, front);
    if let Ok(true) = passed {
        return Ok(());
    }
    // Changes that were in place before this command are not this command's to take back.
    if written == 0 {
        passed?;
        fail!("the test failed; `kodr undo {id}` takes the run back");
    }
    if let Err(error) = shift(store, id, &mut workspace, Direction::Withdraw) {
        fail!("the test did not pass, and {error}");
    }
    passed?;
    fail!("the test failed, so run {id} was undone; its draft is kept for `kodr --continue {id}`")
}

impl RealTest<'_> {
    fn passes(&self, store: &Store, id: &str, front: Front) -> Result<bool> {
        let command = process::shell(self.command, store.root(), self.settings);
        let output = process::run(command, process::Limits::for_test(self.settings), front)?;
        let budget = Budget::of_bytes(usize::MAX);
        let report = Report {
            root: store.root(),
            run_folder: &store.run_folder(id),
            front,
        };
        let failure = report.of(self.command, &output, budget)?;
        Ok(failure.is_none())
    }
}

pub fn undo(store: &Store, id: &str, front: Front) -> Result<()> {
    let mut workspace = load(store, id)?;
    if matches!(workspace.draft.state, State::Pending | State::Undone) {
        fail!("run {id} is not applied, so there is nothing to undo");
    }
    shift(store, id, &mut workspace, Direction::Undo)?;
    front.notice(&format!("undid run {id}: {}", names(&workspace)));
    let by_commands = store
        .summary(id)
        .map(|summary| summary.changed_by_commands)
        .unwrap_or_default();
    let (rewritten, left): (Vec<&String>, Vec<&String>) = by_commands
        .iter()
        .partition(|path| workspace.draft.changes.contains_key(*path));
    if !rewritten.is_empty() {
        front.notice(&format!(
            "that took back what changed in {} while its commands ran too; `kodr apply {id}` restores it",
            some_of(rewritten)
        ));
    }
    if !left.is_empty() {
        front.notice(&format!(
            "what its commands changed stays as it is: {}",
            some_of(left)
        ));
    }
    Ok(())
}

fn load(store: &Store, id: &str) -> Result<Workspace> {
    incident::refuse_running(store, id)?;
    let mut workspace = Workspace::new(store.root());
    workspace.draft = Draft::load(&store.run_folder(id))?;
    if workspace.draft.is_empty() {
        fail!("run {id} changed no files; `kodr prompt-history` lists the others");
    }
    Ok(workspace)
}

fn shift(
    store: &Store,
    id: &str,
    workspace: &mut Workspace,
    direction: Direction,
) -> Result<usize> {
    let written = apply::run(workspace, direction)?;
    if let Ok(mut summary) = store.summary(id) {
        summary.applied = direction == Direction::Apply;
        store.save_summary(id, &summary)?;
    }
    Ok(written)
}

fn names(workspace: &Workspace) -> String {
    let paths: Vec<String> = workspace
        .draft
        .effective()
        .map(|(path, _)| path.to_owned())
        .collect();
    format!("{} ({})", counted(paths.len(), "file"), some_of(&paths))
}
