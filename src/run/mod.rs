//! The pipeline of one run: build, verify and heal, review, memory. However it ends, the run folder is completed and
//! the summary tells the truth, whatever the model claimed.

pub mod changes;
pub mod eval;
mod memory;
pub mod opening;
pub mod resume;
mod review;
mod verify;

use crate::agent::Agent;
use crate::context::Task;
use crate::diff::Diff;
use crate::error::{Error, Kind, Result};
use crate::event::{Answer, Event, Front, Question};
use crate::model::conversation::Conversation;
use crate::model::{Model, providers};
use crate::record::journal::Entry;
use crate::record::store::Store;
use crate::record::summary::{FORMAT, Status, Summary};
use crate::record::{Record, incident};
use crate::settings::{Mode, Settings};
use crate::tools::shell::Shell;
use crate::tools::{ToolContext, ToolSet};
use crate::workspace::apply::{self, Direction};
use crate::{fail, keys, os};
use opening::FirstRequest;
use resume::ResumedRun;
use std::borrow::Cow;
use std::time::Instant;

pub enum Job<'a> {
    Task(&'a Task),
    /// Only shrink the conversation that is continued.
    Compact,
}

pub struct Outcome {
    pub summary: Summary,
    pub diff: Diff,
    pub error: Option<Error>,
}

impl Outcome {
    pub fn exit_code(&self) -> u8 {
        self.error.as_ref().map_or(
            u8::from(self.summary.status != Status::Complete),
            Error::exit_code,
        )
    }
}

/// `model` keeps the connection for a caller that makes several runs. An error here means that no run was begun.
pub fn execute(
    job: Job,
    settings: &Settings,
    model: &mut Option<Model>,
    front: Front,
) -> Result<Outcome> {
    let started = Instant::now();
    providers::check(settings, front)?;
    let store = Store::create(&settings.cwd)?;
    incident::report_new(&store, front);
    let mut earlier = ResumedRun::load(&store, settings, front)?;
    let shell = Shell::start(&settings.cwd, &store.folder, settings, front)?;

    let summary = Summary {
        format: FORMAT,
        prompt: if let Job::Task(task) = job {
            keys::redact(&task.prompt).into_owned()
        } else {
            "/compact".to_owned()
        },
        provider: settings.provider.clone(),
        model: settings.model.clone(),
        continues: earlier.id.clone(),
        ..Summary::default()
    };
    let mut record = Record::start(&store, summary, front)?;
    let mut workspace = earlier.take_workspace(&settings.cwd);
    workspace.draft = workspace.draft.carried_to(&record.folder)?;
    let mut toolbox = ToolContext::new(workspace, shell, settings, front);

    let result = pipeline(job, earlier, settings, model, &mut record, &mut toolbox);
    record.summary.seconds = Some(started.elapsed().as_millis() as f64 / 1000.0);
    Ok(finish(record, &toolbox, &store, result))
}

fn pipeline(
    job: Job,
    earlier: ResumedRun,
    settings: &Settings,
    model: &mut Option<Model>,
    record: &mut Record,
    toolbox: &mut ToolContext,
) -> Result<()> {
    let model = match model {
        Some(model) => model,
        None => model.insert(providers::connect(
            settings.model.as_deref(),
            settings,
            record.front,
        )?),
    };
    (record.summary.model, record.summary.window) = (Some(model.name.clone()), Some(model.window));
    record.emit(&Event::Start {
        id: &record.summary.id,
        provider: &settings.provider,
        model: &model.name,
        window: model.window,
    })?;
    toolbox.fit_results_to(model.window);

    let task = if let Job::Task(task) = job {
        Some(task)
    } else {
        None
    };
    let opening = FirstRequest::new(
        task,
        earlier,
        &mut toolbox.workspace,
        settings,
        Some((&model.name, model.window)),
    );
    opening
        .notices
        .iter()
        .try_for_each(|notice| record.notice(notice))?;
    if settings.mode.is_real() {
        start_writing_through(toolbox)?;
    }
    record.save("context.md", opening.context_text().as_bytes())?;
    let FirstRequest {
        messages, tasks, ..
    } = opening;
    record.append(&Entry {
        tasks: Some(Cow::Borrowed(&tasks)),
        tools: Some(settings.tools),
        ..Entry::of("setup")
    })?;

    let offer = ToolSet::for_task(settings);
    let conversation = Conversation::new(model.dialect, offer.schemas(), Vec::new());
    let mut agent = Agent {
        settings,
        model,
        record,
        toolbox,
        offer,
        conversation,
        tasks,
        is_aside: false,
    };
    agent.replace_history(messages)?;
    let result = if task.is_some() {
        phases(&mut agent)
    } else {
        agent.compact(agent.conversation.tokens()).map(drop)
    };
    agent.record.summary.context_tokens = Some(agent.conversation.tokens());
    result
}

fn phases(agent: &mut Agent) -> Result<()> {
    let settings = agent.settings;
    agent.record.enter_phase("build")?;
    match &settings.test {
        Some(command) => verify::build_verify_and_heal(agent, command)?,
        None => agent.record.summary.response = Some(agent.work()?),
    }
    if settings.review || settings.review_model.is_some() {
        optional_phase(agent, "review", review::review)?;
    }
    if settings.memory {
        optional_phase(agent, "memory", memory::propose)?;
    }
    Ok(())
}

/// The work is done by now, and a failure of what follows must not lose it.
fn optional_phase(
    agent: &mut Agent,
    phase: &'static str,
    work: fn(&mut Agent) -> Result<()>,
) -> Result<()> {
    agent.record.enter_phase(phase)?;
    match work(agent) {
        Err(error) if error.kind != Kind::Interrupted => {
            let reason = format!("the {phase} step did not finish: {error}");
            agent.record.summary.unfinished.push(reason.clone());
            agent.record.notice(&reason)
        }
        other => other,
    }
}

/// A continued run may bring an unapplied draft, which must be on disk before real commands can make sense.
fn start_writing_through(toolbox: &mut ToolContext) -> Result<()> {
    if !toolbox.workspace.draft.is_empty() {
        let diff = toolbox.workspace.draft.diff().text;
        if toolbox.settings.mode == Mode::Ask
            && !matches!(
                toolbox.front.approve(&Question::Change { diff: &diff })?,
                Answer::Yes
            )
        {
            fail!(
                "the earlier run's changes stay unapplied; continue with --dry-run to go on working in its draft"
            );
        }
        apply::run(&mut toolbox.workspace, Direction::Apply)?;
    }
    toolbox.workspace.writes_through = true;
    Ok(())
}

fn finish(mut record: Record, toolbox: &ToolContext, store: &Store, result: Result<()>) -> Outcome {
    let draft = &toolbox.workspace.draft;
    let diff = draft.diff();
    let mut error = result.err().map(|error| {
        if os::interrupted() {
            Error::interrupted()
        } else {
            error
        }
    });
    let summary = &mut record.summary;
    summary.status = match (&error, summary.test) {
        (Some(error), _) => Status::after(error.kind),
        (None, Some(test)) if !test.passed => Status::TestFailed,
        (None, _) => Status::Complete,
    };
    summary.error = error.as_ref().map(|error| error.message.clone());
    summary.files = draft.files();
    summary.applied = draft.is_applied();
    summary.changed_by_commands = toolbox.shell.changed_for_real();

    let summary = std::mem::take(&mut record.summary);
    let saved = [
        if record.folder.join("context.md").exists() {
            Ok(())
        } else {
            record.save("context.md", b"")
        },
        record.save(
            "response.md",
            summary.response.as_deref().unwrap_or_default().as_bytes(),
        ),
        record.save("changes.diff", &diff.text),
        store.save_summary(&summary.id, &summary),
    ];
    error = error.or(saved.into_iter().find_map(Result::err));
    Outcome {
        summary,
        diff,
        error,
    }
}
