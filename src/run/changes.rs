//! Applying and undoing a saved run. No model is called, and nothing but the run's draft is trusted or used.

use super::verify::Report;
use crate::error::{Kind, Result};
use crate::event::Front;
use crate::record::incident;
use crate::record::store::Store;
use crate::settings::CommandSettings;
use crate::text::{counted, nearest, some_of};
use crate::tokens::Budget;
use crate::workspace::Workspace;
use crate::workspace::apply::{self, Direction, Shifted};
use crate::workspace::capture::{Capture, Purpose};
use crate::workspace::draft::{Draft, State};
use crate::workspace::walk::is_within;
use crate::{fail, misuse, process};
use std::collections::BTreeSet;
use std::path::{Component, Path};

/// A test that runs for real, once the changes are written.
pub struct RealTest<'a> {
    pub command: &'a str,
    pub settings: &'a CommandSettings,
}

struct SavedRun<'a> {
    store: &'a Store,
    id: &'a str,
    workspace: Workspace,
    front: Front,
}

/// With a `test`, the changes stay only if it passes.
pub fn apply(store: &Store, id: &str, test: Option<RealTest>, front: Front) -> Result<()> {
    apply_only(store, id, &[], test, front)
}

/// `only` names files or folders. If it names none, all is applied.
pub fn apply_only(
    store: &Store,
    id: &str,
    only: &[String],
    test: Option<RealTest>,
    front: Front,
) -> Result<()> {
    let mut run = SavedRun::load(store, id, front)?;
    if !run.workspace.draft.has_effect() {
        fail!("run {id} changed no files; `kodr prompt-history` lists the others");
    }
    let was_applied = run.workspace.draft.state == State::Applied;
    let selected = run.select(only)?;
    let shifted = run.shift(Direction::Apply, selected.as_ref())?;
    run.tell_of_apply(&shifted, was_applied, test.is_some());
    match test {
        Some(test) => run.keep_if_passes(&test, &shifted),
        None => Ok(()),
    }
}

pub fn undo(store: &Store, id: &str, front: Front) -> Result<()> {
    let mut run = SavedRun::load(store, id, front)?;
    let never_saved = store.changed_but_never_saved(id, &run.workspace.draft);
    let is_in_place = match run.workspace.draft.state {
        State::Pending => !never_saved.is_empty(),
        State::Undone => false,
        State::Moving | State::Partial | State::Applied => true,
    };
    if !run.workspace.draft.has_effect() && never_saved.is_empty() {
        fail!("run {id} changed no files; `kodr prompt-history` lists the others");
    }
    if !is_in_place {
        fail!("run {id} is not applied, so there is nothing to undo");
    }
    let shifted = run.shift(Direction::Undo, None)?;

    let draft = &run.workspace.draft;
    let mut left: Vec<String> = draft
        .irreversible
        .iter()
        .map(|(path, reason)| format!("{path} ({reason})"))
        .collect();
    left.extend(
        never_saved
            .iter()
            .map(|path| format!("{path} (this run saved nothing that commands changed)")),
    );
    if draft.is_command_running {
        left.push("whatever its last command changed (kodr was killed during it)".to_owned());
    }
    let extent = if left.is_empty() { "" } else { "part of " };
    front.notice(&format!(
        "undid {extent}run {id}: {}",
        names(&shifted.written)
    ));
    run.tell_of_undo(&shifted);
    if !left.is_empty() {
        fail!(
            "not undone: {}. The next `kodr undo` goes on to the run before",
            some_of(&left)
        );
    }
    Ok(())
}

impl<'a> SavedRun<'a> {
    fn load(store: &'a Store, id: &'a str, front: Front) -> Result<SavedRun<'a>> {
        incident::refuse_running(store, id)?;
        let mut workspace = Workspace::new(store.root());
        workspace.draft = Draft::load(&store.run_folder(id))?;
        workspace.writes_through = true;
        Ok(SavedRun {
            store,
            id,
            workspace,
            front,
        })
    }

    /// The draft's paths that lie in any of `places`. `None` is all.
    fn select(&self, places: &[String]) -> Result<Option<BTreeSet<String>>> {
        if places.is_empty() {
            return Ok(None);
        }
        let paths = || self.workspace.draft.effective().map(|(path, _)| path);
        let mut selected = BTreeSet::new();
        for place in places {
            let relative = from_root(self.store.root(), place);
            let mut inside = paths().filter(|path| is_within(path, &relative)).peekable();
            if inside.peek().is_none() {
                let advice = match nearest(&relative, paths()) {
                    Some(path) => format!("did you mean {path}?"),
                    None => "`kodr diff --stat` lists its files".to_owned(),
                };
                misuse!(
                    "nothing was written: run {} does not change {place}; {advice}",
                    self.id
                );
            }
            selected.extend(inside.map(String::from));
        }
        self.workspace.draft.complete_renames(&mut selected);
        Ok(Some(selected))
    }

    fn shift(&mut self, direction: Direction, only: Option<&BTreeSet<String>>) -> Result<Shifted> {
        let result = apply::run(&mut self.workspace, direction, only);
        self.workspace.deliver_notices(self.front);
        let shifted = match result {
            Err(error) if error.kind == Kind::Conflict && direction == Direction::Apply => {
                self.store.note_conflict_told(self.id)?;
                return Err(error);
            }
            other => other?,
        };
        // A run that was killed a moment ago has no summary yet. It gets one from its draft.
        if let Ok(mut summary) = self.store.summary(self.id) {
            summary.files = self.workspace.draft.files();
            summary.applied = self.workspace.draft.is_applied();
            self.store.save_summary(self.id, &summary)?;
        }
        Ok(shifted)
    }

    fn tell_of_apply(&self, shifted: &Shifted, was_applied: bool, will_test: bool) {
        let (id, draft) = (self.id, &self.workspace.draft);
        let written = names(&shifted.written);
        self.front.notice(&if draft.state == State::Partial {
            let rest = draft
                .effective()
                .filter(|(path, _)| !draft.in_place.contains(*path))
                .count();
            format!(
                "applied part of run {id}: {written}. `kodr apply` writes the other {}",
                counted(rest, "file")
            )
        } else if shifted.written.is_empty() && (was_applied || !draft.is_empty()) {
            format!("run {id} is already applied")
        } else {
            format!("applied run {id}: {written}. `kodr undo` takes it back")
        });

        let merged: Vec<&String> = draft.merged.intersection(&shifted.written).collect();
        if !merged.is_empty() {
            self.front.notice(&format!(
                "merged with your edits in {}",
                some_of(merged.iter().copied())
            ));
        }
        let was_tested = self
            .store
            .summary(id)
            .is_ok_and(|summary| summary.test.is_some());
        let is_as_tested = draft.merged.is_empty() && draft.state == State::Applied;
        if was_tested && !is_as_tested && !will_test {
            self.front.notice(
                "the result is not what was tested; `kodr apply --test COMMAND` tests it as it is",
            );
        }
    }

    fn tell_of_undo(&self, shifted: &Shifted) {
        let draft = &self.workspace.draft;
        if !shifted.merged.is_empty() {
            self.front.notice(&format!(
                "your later edits are kept in {}",
                some_of(&shifted.merged)
            ));
        }
        let (mut taken_back, mut by_test) = (Vec::new(), Vec::new());
        for path in draft.changed_by_commands() {
            if shifted.written.contains(&path) {
                taken_back.push(path);
            } else if !draft.changes.contains_key(&path) && !draft.irreversible.contains_key(&path)
            {
                by_test.push(path);
            }
        }
        // The user may have saved one of these files just then, and must know where that edit has gone.
        if !taken_back.is_empty() {
            self.front.notice(&format!(
                "that includes what changed in {} while commands ran; `kodr apply {}` restores it",
                some_of(&taken_back),
                self.id
            ));
        }
        if !by_test.is_empty() {
            self.front.notice(&format!(
                "what changed while the test ran stays as it is: {}",
                some_of(&by_test)
            ));
        }
    }

    fn keep_if_passes(&mut self, test: &RealTest, applied: &Shifted) -> Result<()> {
        let id = self.id;
        let passed = self.run_test(test);
        if let Ok(true) = passed {
            return Ok(());
        }
        // Changes that were in place before this command are not this command's to take back.
        if applied.written.is_empty() {
            passed?;
            fail!("the test failed; `kodr undo {id}` takes the run back");
        }
        let mut own = applied.written.clone();
        let paths = self
            .workspace
            .draft
            .effective()
            .map(|(path, _)| path.to_owned());
        own.extend(paths.filter(|path| !applied.were_in_place.contains(path)));
        match self.shift(Direction::Withdraw, Some(&own)) {
            Ok(withdrawn) => self.tell_of_undo(&withdrawn),
            Err(error) => fail!("the test did not pass, and {error}"),
        }
        passed?;
        fail!(
            "the test failed, so run {id} was undone; its draft is kept for `kodr --continue {id}`"
        )
    }

    fn run_test(&mut self, test: &RealTest) -> Result<bool> {
        let (root, front) = (self.store.root(), self.front);
        // A failure is saved for a run that continues this one, and is cut before that.
        self.workspace.learn_secrets();
        let command = process::shell(test.command, root, test.settings);
        let run = || process::run(command, process::Limits::for_test(test.settings), front);
        let captured = Capture::default().around(&mut self.workspace, Purpose::Test, run);
        self.workspace.deliver_notices(front);
        let (output, _) = captured?;
        let report = Report {
            root,
            run_folder: &self.store.run_folder(self.id),
            front,
        };
        let failure = report.of(test.command, &output, Budget::of_bytes(usize::MAX))?;
        Ok(failure.is_none())
    }
}

/// A path as people type it, such as ./src/ or an absolute one, in the draft's form.
fn from_root(root: &Path, typed: &str) -> String {
    let path = Path::new(typed);
    let components = path.strip_prefix(root).unwrap_or(path).components();
    let relative: std::path::PathBuf = components
        .filter(|part| *part != Component::CurDir)
        .collect();
    relative.to_string_lossy().into_owned()
}

fn names(paths: &BTreeSet<String>) -> String {
    match paths.len() {
        0 => "no file had to change".to_owned(),
        count => format!("{} ({})", counted(count, "file"), some_of(paths)),
    }
}
