//! `kodr run`, with `--show-files` and `--show-context`.

use super::{Invocation, open, text_file};
use crate::context::{Attachment, MAX_REQUESTED_BYTES, Task};
use crate::error::Result;
use crate::event::Frontend;
use crate::model::providers;
use crate::record::store::Store;
use crate::run::opening::FirstRequest;
use crate::run::resume::ResumedRun;
use crate::run::{Job, Outcome, changes, execute};
use crate::settings::{Mode, Settings};
use crate::text::{looks_binary, read_bounded};
use crate::ui::{self, Ui, reports};
use crate::workspace::Workspace;
use crate::{misuse, os, prompt};

pub fn run(invocation: Invocation) -> Result<u8> {
    let prompt = given_prompt(&invocation)?;
    let Invocation { settings, ui, .. } = invocation;
    let only_shows = settings.show_files || settings.show_context;
    let prompt = match prompt {
        Some(prompt) => prompt,
        None if settings.continue_run.is_some() => prompt!("go_on").to_owned(),
        None if only_shows => String::new(),
        None => misuse!(
            "there is no task. Give one, as in: kodr \"fix the failing test\". `kodr --help` says more"
        ),
    };
    let task = task(prompt, &settings)?;
    if only_shows {
        return show(&task, &settings, ui).map(|()| 0);
    }
    if settings.mode == Mode::Ask && !ui::input::is_terminal() {
        misuse!("--ask needs a terminal to ask on; use --yes, or a dry run and then `kodr apply`");
    }
    os::catch_signals();
    let outcome = execute(Job::Task(&task), &settings, &mut None, ui)?;
    ui.conclude(&outcome, true);
    offer_to_apply(&outcome, &settings, ui)?;
    Ok(outcome.exit_code())
}

pub fn given_prompt(
    Invocation {
        words,
        settings,
        choices,
        ..
    }: &Invocation,
) -> Result<Option<String>> {
    let has_prompt_flag = choices
        .iter()
        .any(|c| c.flag.name.starts_with("prompt") && c.is_on_command_line());
    let inputs = settings
        .files
        .iter()
        .chain(&settings.prompt_file)
        .chain(&settings.system_prompt_file);
    if inputs.filter(|path| *path == "-").count() > 1 {
        misuse!("standard input can be read only once; give - to just one flag");
    }
    if has_prompt_flag && !words.is_empty() {
        misuse!("there are two prompts; give one, in quotes if it has spaces");
    }
    match (
        words.first().or(settings.prompt.as_ref()),
        &settings.prompt_file,
    ) {
        (None, Some(path)) => match text_file(path)? {
            text if text.trim().is_empty() => {
                misuse!("--prompt-file {path} is empty, so there is no task")
            }
            text => Ok(Some(text)),
        },
        (prompt, _) => Ok(prompt.cloned()),
    }
}

pub fn task(prompt: String, settings: &Settings) -> Result<Task> {
    let attachments = settings
        .files
        .iter()
        .map(|path| attachment(path, settings))
        .collect::<Result<_>>()?;
    Ok(Task {
        prompt,
        attachments,
        system_prompt: settings
            .system_prompt_file
            .as_deref()
            .map(text_file)
            .transpose()?,
    })
}

/// A relative path is looked for in the workspace first, then in the current folder.
fn attachment(path: &str, settings: &Settings) -> Result<Attachment> {
    let in_workspace = settings.cwd.join(path);
    let source = if path != "-" && in_workspace.exists() {
        in_workspace.to_string_lossy().into_owned()
    } else {
        path.to_owned()
    };
    let bytes = match open(&source).and_then(|file| read_bounded(file, MAX_REQUESTED_BYTES)) {
        Ok(Some(bytes)) if looks_binary(&bytes) => {
            misuse!("--file {path} is binary or UTF-16; kodr sends only text, as UTF-8")
        }
        Ok(Some(bytes)) => bytes,
        Ok(None) => misuse!(
            "--file {path} is over the limit of {} MiB; name it in the task, and the model can read parts",
            MAX_REQUESTED_BYTES >> 20
        ),
        Err(error) => misuse!("cannot read --file {path}: {error}"),
    };
    let real = std::path::Path::new(&source)
        .canonicalize()
        .ok()
        .filter(|_| path != "-");
    let name = match real
        .as_ref()
        .and_then(|real| real.strip_prefix(&settings.cwd).ok())
    {
        Some(relative) => relative.to_string_lossy().into_owned(),
        None if path == "-" => "(standard input)".to_owned(),
        None => path.to_owned(),
    };
    Ok(Attachment { name, bytes })
}

/// Calls no model and writes nothing.
fn show(task: &Task, settings: &Settings, ui: &'static Ui) -> Result<()> {
    let model = match settings.context_window {
        Some(window) => Some((settings.model.clone().unwrap_or_default(), window)),
        None => providers::check(settings, ui)
            .and_then(|()| providers::connect(settings.model.as_deref(), settings, ui))
            .map(|model| (model.name, model.window))
            .inspect_err(|error| ui.notice(&error.message))
            .ok(),
    };
    if model.is_none() {
        ui.notice("no server gave a window, so only the byte budgets apply here; --context-window gives one");
    }
    let mut earlier = ResumedRun::load(&Store::open(&settings.cwd)?, settings, ui)?;
    let mut workspace: Workspace = earlier.take_workspace(&settings.cwd);
    let opening = FirstRequest::new(
        Some(task),
        earlier,
        &mut workspace,
        settings,
        model
            .as_ref()
            .map(|(name, window)| (name.as_str(), *window)),
    );
    opening.notices.iter().for_each(|notice| ui.notice(notice));
    if settings.show_files {
        opening
            .files
            .iter()
            .for_each(|entry| ui.print(&reports::file_line(entry)));
    } else {
        ui.print_exactly(&opening.context_text());
    }
    Ok(())
}

fn offer_to_apply(outcome: &Outcome, settings: &Settings, ui: &'static Ui) -> Result<()> {
    let id = &outcome.summary.id;
    if outcome.diff.text.is_empty() || outcome.summary.applied {
        if outcome.error.is_none() {
            ui.say(if outcome.summary.applied {
                "Written. `kodr undo` takes it back."
            } else {
                "No file was edited."
            });
        }
        return Ok(());
    }
    if ui.is_attended() && !os::interrupted() && ui::is_yes(&ui.ask("Apply this diff? [y/N] ")?) {
        return changes::apply(&Store::open(&settings.cwd)?, id, None, settings, ui);
    }
    let elsewhere = std::env::current_dir().is_ok_and(|here| here != settings.cwd);
    let cwd = if elsewhere {
        format!(
            " --cwd '{}'",
            settings.cwd.to_string_lossy().replace('\'', "'\\''")
        )
    } else {
        String::new()
    };
    ui.say(&format!(
        "Nothing was written. To apply it: kodr apply {id}{cwd}"
    ));
    Ok(())
}
