//! The commands on saved runs. None of them calls a model.

use super::Invocation;
use crate::error::Result;
use crate::event::Frontend;
use crate::record::store::Store;
use crate::record::{incident, journal, stats};
use crate::run::changes;
use crate::ui::reports;
use crate::workspace::draft::Draft;
use crate::{misuse, os};

impl Invocation {
    fn store(&self) -> Result<Store> {
        let store = Store::open(&self.settings.cwd)?;
        incident::report_new(&store, self.ui);
        Ok(store)
    }

    fn run_name(&self) -> &str {
        self.words.first().map_or("last", String::as_str)
    }

    /// These commands write for real, so a flag that promises otherwise must not be passed over.
    fn prepare_to_write(&self) -> Result<Store> {
        let promises = |name: &str| ["dry-run", "rehearse", "ask"].contains(&name);
        if let Some(choice) = self
            .choices
            .iter()
            .find(|c| c.is_on_command_line() && promises(c.flag.name))
        {
            misuse!(
                "apply and undo write for real, and take no {}; `kodr diff` shows the changes",
                choice.origin()
            );
        }
        os::catch_signals();
        self.store()
    }

    fn print_summary_if_asked(&self, store: &Store, id: &str) -> Result<u8> {
        if self.settings.json {
            self.ui.print_json(&store.summary(id)?);
        }
        Ok(0)
    }
}

/// Computed from the draft, which is what apply writes; the saved changes.diff could say anything.
pub fn diff(call: Invocation) -> Result<u8> {
    let store = call.store()?;
    let id = store.find(call.run_name())?;
    let diff = Draft::load(&store.run_folder(&id))?.diff();
    call.ui.print_diff(&diff);
    if diff.text.is_empty() {
        call.ui.say(&format!("Run {id} changed no files."));
    }
    Ok(0)
}

pub fn show(call: Invocation) -> Result<u8> {
    let store = call.store()?;
    let id = store.find(call.run_name())?;
    if !call.settings.json {
        journal::read(&store.run_folder(&id), &mut |entry| {
            call.ui.print(&reports::transcript_part(&entry))
        })?;
        call.ui
            .print_diff(&Draft::load(&store.run_folder(&id))?.diff());
        incident::refuse_running(&store, &id)?;
        call.ui
            .print(&reports::transcript_end(&store.summary(&id)?));
    }
    call.print_summary_if_asked(&store, &id)
}

pub fn apply(call: Invocation) -> Result<u8> {
    // A standing test is set for sandboxed runs. Here it would run for real, so it must be asked for.
    let is_asked_for = call
        .choices
        .iter()
        .any(|choice| choice.flag.name == "test" && choice.is_on_command_line());
    let test = call.settings.test.as_deref().filter(|_| is_asked_for);
    let store = call.prepare_to_write()?;
    let id = store.find(call.run_name())?;
    let applied = changes::apply(&store, &id, test, &call.settings, call.ui);
    applied.and(call.print_summary_if_asked(&store, &id))
}

pub fn undo(call: Invocation) -> Result<u8> {
    let store = call.prepare_to_write()?;
    let id = if call.run_name() == "last" {
        store.last_applied(&|_| true)?
    } else {
        store.find(call.run_name())?
    };
    changes::undo(&store, &id, &call.settings, call.ui)?;
    call.print_summary_if_asked(&store, &id)
}

pub fn history(call: Invocation) -> Result<u8> {
    let mut count = 0;
    let damaged = stats::each_summary(&call.store()?, &mut |id, summary| {
        count += 1;
        if call.settings.json {
            call.ui.print_json(&summary)
        } else {
            call.ui.print(&reports::history_line(id, &summary))
        }
    });
    damaged.iter().for_each(|damage| call.ui.notice(damage));
    if count == 0 {
        call.ui.say("There are no runs in this workspace yet.");
    }
    Ok(0)
}

pub fn stats(call: Invocation) -> Result<u8> {
    let stats = stats::gather(&call.store()?);
    stats
        .damaged
        .iter()
        .for_each(|damage| call.ui.notice(damage));
    if call.settings.json {
        call.ui.print_json(&stats)
    } else {
        call.ui.print(&reports::stats(&stats))
    }
    Ok(0)
}
