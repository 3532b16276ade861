//! `kodr run`, with `--show-files` and `--show-context`.

use super::Invocation;
use super::task::{given_changes, given_prompt, mention_unread_input, task};
use crate::error::Result;
use crate::event::Frontend;
use crate::record::store::Store;
use crate::run::first_request::FirstRequest;
use crate::run::{Job, Outcome, Session, changes};
use crate::settings::{Mode, OutputSettings};
use crate::ui::{self, Ui, reports};
use crate::{misuse, os, prompt};
use std::path::Path;

pub fn run(invocation: Invocation) -> Result<u8> {
    let prompt = given_prompt(&invocation)?;
    let Invocation { settings, ui, .. } = invocation;
    let only_shows = settings.output.show_files || settings.output.show_context;
    let prompt = match prompt {
        Some(prompt) => prompt,
        None if settings.input.continue_run.is_some() => prompt!("go_on").to_owned(),
        None if only_shows => String::new(),
        None => misuse!(
            "there is no task. Give one, as in: kodr \"fix the failing test\". `kodr --help` says more"
        ),
    };
    let was_input_mentioned = mention_unread_input(&settings.input, ui);
    let mut task = task(prompt, &settings.input, &settings.cwd)?;
    task.pasted.extend(given_changes(&settings, ui)?);
    let mut session = Session::open(&settings, ui)?;
    if only_shows {
        let with_mcp = settings.output.show_context && !settings.mcp.servers.is_empty();
        if with_mcp {
            os::catch_signals(); // So that Ctrl-C leaves no server behind.
        }
        show(&session.preview(&task, with_mcp)?, settings.output, ui);
        return Ok(0);
    }
    if settings.work.mode == Mode::Ask && !ui::input::is_terminal() {
        misuse!("--ask needs a terminal to ask on; use --yes, or a dry run and then `kodr apply`");
    }

    os::catch_signals();
    let _keys = (settings.work.mode == Mode::Ask).then(|| ui.collect_keys());
    let outcome = session.take_turn(Job::Task(&task))?;
    drop(session); // The sandbox need not wait for the user's answer.
    ui.conclude(&outcome, true);
    // The program before the pipe may have been slow to print.
    if !was_input_mentioned {
        mention_unread_input(&settings.input, ui);
    }
    offer_to_apply(&outcome, &settings.cwd, ui)?;
    Ok(outcome.exit_code())
}

fn show(request: &FirstRequest, output: OutputSettings, ui: &Ui) {
    for notice in &request.notices {
        ui.notice(notice);
    }
    if output.show_files {
        for entry in &request.files {
            ui.print(&reports::file_line(entry));
        }
    } else {
        ui.print_exactly(&request.whole_context());
        if let Some(schemas) = &request.mcp_schemas {
            ui.print(&format!("\n[The tools of MCP servers:]\n{schemas}\n"));
        }
    }
}

fn offer_to_apply(outcome: &Outcome, root: &Path, ui: &'static Ui) -> Result<()> {
    let summary = &outcome.summary;
    if summary.applied || outcome.diff.text.is_empty() {
        if outcome.error.is_none() {
            ui.say(if summary.applied {
                "Written. `kodr undo` takes it back."
            } else {
                "No file was edited."
            });
        }
        return Ok(());
    }
    if ui.is_attended() && !os::interrupted() && ui.confirm("Apply this diff?")? {
        return changes::apply(&Store::open(root)?, &summary.id, None, ui);
    }
    let mut command = format!("kodr apply {}", summary.id);
    if std::env::current_dir().is_ok_and(|here| here != root) {
        // Quoted, since the user will paste it into a shell.
        command += &format!(" --cwd '{}'", root.to_string_lossy().replace('\'', "'\\''"));
    }
    ui.say(&format!("Nothing was written. To apply it: {command}"));
    Ok(())
}
