//! The commands on saved runs. None of them calls a model.

use super::Invocation;
use crate::error::Result;
use crate::event::Frontend;
use crate::os;
use crate::record::store::Store;
use crate::record::{incident, journal, stats};
use crate::run::changes::{self, RealTest};
use crate::ui::reports;
use crate::workspace::draft::Draft;

impl Invocation {
    fn store(&self) -> Result<Store> {
        let store = Store::open(&self.settings.cwd)?;
        incident::report_new(&store, self.ui);
        Ok(store)
    }

    fn run_name(&self) -> &str {
        self.words.first().map_or("last", String::as_str)
    }

    /// Ctrl-C must not stop a write half way.
    fn prepare_to_write(&self) -> Result<Store> {
        os::catch_signals();
        self.store()
    }

    fn print_summary_if_asked(&self, store: &Store, id: &str) -> Result<u8> {
        if self.settings.output.json {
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
    if call.settings.output.stat {
        call.ui.print(&diff.stat());
    } else {
        call.ui.print_diff(&diff);
    }
    if diff.text.is_empty() {
        call.ui.say(&format!("Run {id} changed no files."));
    }
    Ok(0)
}

pub fn show(call: Invocation) -> Result<u8> {
    let store = call.store()?;
    let id = store.find(call.run_name())?;
    if !call.settings.output.json {
        let folder = store.run_folder(&id);
        journal::read(&folder, &mut |entry| {
            call.ui.print(&reports::transcript_part(&entry))
        })?;
        call.ui.print_diff(&Draft::load(&folder)?.diff());
        // A run that is still going has a transcript so far, but no summary.
        incident::refuse_running(&store, &id)?;
        call.ui
            .print(&reports::transcript_end(&store.summary(&id)?));
    }
    call.print_summary_if_asked(&store, &id)
}

pub fn apply(call: Invocation) -> Result<u8> {
    let settings = &call.settings.commands;
    let command = call.settings.work.test.as_deref();
    let test = command.map(|command| RealTest { command, settings });
    let store = call.prepare_to_write()?;
    let id = store.find(call.run_name())?;
    let applied = changes::apply_only(&store, &id, &call.settings.input.only, test, call.ui);
    // A script gets the summary also when the test has failed.
    applied.and(call.print_summary_if_asked(&store, &id))
}

pub fn undo(call: Invocation) -> Result<u8> {
    let store = call.prepare_to_write()?;
    let id = if call.run_name() == "last" {
        store.last_applied(&|_| true)?
    } else {
        store.find(call.run_name())?
    };
    changes::undo(&store, &id, call.ui)?;
    call.print_summary_if_asked(&store, &id)
}

pub fn history(call: Invocation) -> Result<u8> {
    let mut count = 0;
    let damaged = stats::each_summary(&call.store()?, &mut |id, summary| {
        count += 1;
        if call.settings.output.json {
            call.ui.print_json(&summary)
        } else {
            call.ui.print(&reports::history_line(id, &summary))
        }
    });
    for damage in &damaged {
        call.ui.notice(damage);
    }
    if count == 0 {
        call.ui.say("There are no runs in this workspace yet.");
    }
    Ok(0)
}

pub fn stats(call: Invocation) -> Result<u8> {
    let stats = stats::gather(&call.store()?);
    for damage in &stats.damaged {
        call.ui.notice(damage);
    }
    if call.settings.output.json {
        call.ui.print_json(&stats)
    } else {
        call.ui.print(&reports::stats(&stats))
    }
    Ok(0)
}
