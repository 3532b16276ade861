//! What lasts from turn to turn: the model, the workspace with its draft, the sandbox and the conversation.
//! `run`, `chat` and `eval` each open a session, and `take_turn` is the one way that any of them gets work done.

mod between_turns;

use super::catch_up::{News, catch_up};
use super::first_request::FirstRequest;
use super::format;
use super::outcome::{self, Outcome};
use super::pipeline::Pipeline;
use super::resume::{ResumedRun, history_for};
use crate::agent::Environment;
use crate::agent::files::Wanted;
use crate::agent::history::{History, ReplyFormat};
use crate::context::{Request, Task};
use crate::diff::Diff;
use crate::error::Result;
use crate::event::{Event, Front, Frontend};
use crate::model::{Model, providers};
use crate::record::sink::Sink;
use crate::record::store::Store;
use crate::record::summary::{FORMAT, Summary};
use crate::record::{Record, incident};
use crate::settings::{ContextSettings, Mode, ModelSettings, Settings, WorkSettings};
use crate::tools::shell::Shell;
use crate::tools::{ToolContext, mcp};
use crate::workspace::Workspace;
use crate::workspace::draft::{Draft, State};
use crate::{prompt, redact};
use std::cell::RefCell;
use std::time::Instant;

#[derive(Clone, Copy)]
pub enum Job<'a> {
    Task(&'a Task),
    /// Only shrink the conversation.
    Compact,
    /// Only have this diff reviewed.
    Review(&'a Diff),
}

pub struct Session {
    model_settings: ModelSettings,
    context_settings: ContextSettings,
    work: WorkSettings,
    sink: &'static Sink,
    /// Found when it is first needed, and then kept, with its connection.
    model: Option<Model>,
    /// What the user was last told of why the model has no tools.
    format_notice: RefCell<String>,
    context: ToolContext,
    mcp: mcp::Servers,
    last_run: Option<ResumedRun>,
    /// What the next message says of the test: nothing, once the model knows it. `None` until it has been run.
    about_test: Option<String>,
    /// The mode of the last turn that this session took in this conversation.
    last_mode: Option<Mode>,
}

impl Session {
    /// Reads the run that is to be continued, if there is one. It asks no server, and writes nothing.
    pub fn open(settings: &Settings, front: Front) -> Result<Session> {
        let sink = Sink::before(front);
        Store::open(&settings.cwd)?;
        let workspace = Workspace::new(&settings.cwd);
        let shell = Shell::new(settings.commands.clone());
        let mut context = ToolContext::new(workspace, shell, settings.work.mode, sink);
        context.sends_instructions = !settings.context.no_agents_md;
        let mut session = Session {
            model_settings: settings.model.clone(),
            context_settings: settings.context,
            work: settings.work.clone(),
            sink,
            model: None,
            format_notice: RefCell::default(),
            context,
            mcp: mcp::Servers::new(settings, sink),
            last_run: None,
            about_test: None,
            last_mode: None,
        };
        if let Some(name) = &settings.input.continue_run {
            session.resume(name)?;
        }
        Ok(session)
    }

    /// An error here means that no run was begun. What goes wrong later is in the outcome.
    pub fn take_turn(&mut self, job: Job) -> Result<Outcome> {
        let started = Instant::now();
        providers::check(&self.model_settings, self.sink)?;
        let store = Store::create(&self.context.workspace.root)?;
        incident::report_new(&store, self.sink);
        self.context
            .prepare_shell(&store.folder, self.work.test.is_some())?;

        let workspace_before = self.context.workspace.clone();
        let last_id = self.last_run_id().map(String::from);
        let outcome = self.record_turn(job, &store, started);
        // A turn that never reached the model leaves the session where the last one did.
        if self.last_run_id() == last_id.as_deref() {
            self.context.workspace = workspace_before;
        }
        outcome
    }

    fn record_turn(&mut self, job: Job, store: &Store, started: Instant) -> Result<Outcome> {
        let news = self.catch_up(store, false)?;
        let mut record = Record::start(store, self.blank_summary(job), self.sink)?;
        if !matches!(job, Job::Task(_)) {
            news.pass_on(&record.folder)?;
        }
        let mut news = news.sentences();
        news.extend(self.news_of_mode().map(String::from));
        let workspace = &mut self.context.workspace;
        workspace.draft = workspace.draft.carried_to(&record.folder)?;

        let result = self.run_pipeline(job, news, &mut record);
        if let Some(notice) = redact::take_notice() {
            self.sink.notice(&notice);
        }
        record.summary.seconds = Some(started.elapsed().as_millis() as f64 / 1000.0);
        Ok(outcome::conclude(record, &self.context, store, result))
    }

    /// Asks the server for the model, unless that has been done.
    pub fn find_model(&mut self) -> Result<()> {
        if self.model.is_none() {
            self.model = Some(connect(&self.model_settings, self.sink)?);
        }
        Ok(())
    }

    fn run_pipeline(&mut self, job: Job, news: Vec<String>, record: &mut Record) -> Result<()> {
        self.find_model()?;
        let model = self.model.as_ref().expect("it has just been found");
        let format = self.format_for(model)?;
        record.summary.model = Some(model.name.clone());
        record.summary.window = Some(model.window);
        self.sink.event(&Event::Start {
            id: &record.summary.id,
            provider: &self.model_settings.provider,
            model: &model.name,
            window: model.window,
        });
        self.context.fit_results_to(model.window);
        let takes_mcp = format::takes_mcp_tools(format, self.work.tools, model);
        self.mcp.prepare(takes_mcp)?;

        let id = record.summary.id.clone();
        let (earlier, known) = history_for(self.last_run.as_ref(), Some(&model.name));
        let mut pipeline = Pipeline {
            env: Environment {
                model,
                context: &mut self.context,
                record,
                max_turns: self.work.max_turns,
            },
            work: &self.work,
            context_settings: self.context_settings,
            earlier: &earlier,
            known,
            news,
            format,
            mcp: takes_mcp.then_some(&self.mcp),
            about_test: self.about_test.clone(),
            last_write_failed: false,
            wanted: Wanted::Answer,
            history: None,
        };
        let result = pipeline.run(job);
        if let Some(history) = pipeline.history {
            let mut known = pipeline.known;
            // Compaction rewrites the past, and so do new instructions.
            if record.inherited.get() < earlier.messages.len() {
                known.logged = Default::default();
            }
            if matches!(job, Job::Task(_)) {
                self.last_mode = Some(self.work.mode);
                if record.summary.test.is_some() || self.about_test.is_some() {
                    self.about_test = Some(String::new());
                }
            }
            self.last_run = Some(ResumedRun {
                id,
                history,
                known: known.into(),
                model: Some(model.name.clone()),
                test_command: record.summary.test_command.clone(),
            });
        }
        result
    }

    /// The request that `task` would start with. It sends no chat request, and writes nothing. `with_mcp` starts the
    /// MCP servers, for their tools.
    pub fn preview(mut self, task: &Task, with_mcp: bool) -> Result<FirstRequest> {
        let mut name = self.model_settings.name.clone();
        let mut window = self.model_settings.context_window;
        let mut format = match self.work.tools {
            Some(false) => ReplyFormat::Files,
            _ => ReplyFormat::ToolCalls,
        };
        let mut takes_mcp = format == ReplyFormat::ToolCalls;
        if window.is_none() {
            let checked = providers::check(&self.model_settings, self.sink);
            match checked.and_then(|()| connect(&self.model_settings, self.sink)) {
                Ok(model) => {
                    format = self.format_for(&model)?;
                    takes_mcp = format::takes_mcp_tools(format, self.work.tools, &model);
                    (name, window) = (Some(model.name), Some(model.window));
                }
                Err(error) => {
                    self.sink.notice(&error.message);
                    self.sink.notice(
                        "no server gave a window, so only the byte budgets apply here; --context-window gives one",
                    );
                }
            }
        }
        if self.work.test.is_some() {
            self.sink.notice("the test is not run for this, so its output and the files that it names are left out");
        }
        let news = self.catch_up(&self.store()?, true)?.sentences();
        let (earlier, _) = history_for(self.last_run.as_ref(), name.as_deref());
        let request = Request {
            task,
            settings: self.context_settings,
            has_tools: format == ReplyFormat::ToolCalls,
            about_test: "",
            is_small_model: format::is_small_model(format, self.work.tools),
            window,
        };
        let mut first = FirstRequest::new(&earlier, &news, request, &mut self.context.workspace);
        if with_mcp {
            self.mcp.prepare(takes_mcp)?;
            first.mcp_schemas = self.mcp.schemas(window.unwrap_or(usize::MAX));
        }
        self.mcp.deliver_notices();
        first.notices.extend(redact::take_notice());
        Ok(first)
    }

    fn format_for(&self, model: &Model) -> Result<ReplyFormat> {
        let same_model = self
            .last_run
            .as_ref()
            .filter(|run| run.model.as_ref() == Some(&model.name));
        // A chat would say it again at every turn.
        let tell = |notice: &str| {
            if self.format_notice.replace(notice.to_owned()) != notice {
                self.sink.notice(notice);
            }
        };
        format::choose(
            self.work.tools,
            same_model.map(|run| run.history.format),
            model,
            &tell,
        )
    }

    fn catch_up(&mut self, store: &Store, is_preview: bool) -> Result<News> {
        match &self.last_run {
            Some(run) => catch_up(
                &mut self.context.workspace,
                store,
                &run.id,
                is_preview,
                self.sink,
            ),
            None => Ok(News::default()),
        }
    }

    /// A model goes by what it has learnt earlier in the conversation, such as that it cannot run commands.
    fn news_of_mode(&self) -> Option<&'static str> {
        let has_tools = self.history()?.format == ReplyFormat::ToolCalls;
        let (before, now) = (self.last_mode?, self.work.mode);
        let is_same_for_model = before == now || (before.is_real() && now.is_real());
        if is_same_for_model || !has_tools {
            return None;
        }
        Some(match now {
            Mode::DryRun => prompt!("mode/dry_run"),
            Mode::Rehearse => self.context.shell.about_rehearsal(),
            Mode::Ask | Mode::Yes => prompt!("mode/real"),
        })
    }

    fn blank_summary(&self, job: Job) -> Summary {
        let prompt = match job {
            Job::Task(task) => redact::text(&task.prompt).into_owned(),
            Job::Compact => "/compact".to_owned(),
            Job::Review(_) => "/review".to_owned(),
        };
        Summary {
            format: FORMAT,
            prompt,
            provider: self.model_settings.provider.clone(),
            model: self.model_settings.name.clone(),
            test_command: self
                .test()
                .map(|command| redact::text(command).into_owned()),
            continues: self.last_run_id().map(String::from),
            ..Summary::default()
        }
    }

    pub fn store(&self) -> Result<Store> {
        Store::open(&self.context.workspace.root)
    }

    pub fn last_run_id(&self) -> Option<&str> {
        self.last_run.as_ref().map(|run| run.id.as_str())
    }

    pub fn history(&self) -> Option<&History> {
        self.last_run.as_ref().map(|run| &run.history)
    }

    /// `None` until the server has been asked, unless the user named one.
    pub fn model_name(&self) -> Option<&str> {
        match &self.model {
            Some(model) => Some(&model.name),
            None => self.model_settings.name.as_deref(),
        }
    }

    /// How much of the window the conversation took at the end of its last turn. `None` if that is not on record.
    pub fn percent_full(&self) -> Option<usize> {
        let Some(id) = self.last_run_id() else {
            return Some(0);
        };
        let summary = self.store().and_then(|store| store.summary(id)).ok()?;
        let window = self
            .model
            .as_ref()
            .map(|model| model.window)
            .or(summary.window)?;
        summary
            .context_tokens?
            .saturating_mul(100)
            .checked_div(window)
    }

    pub fn mode(&self) -> Mode {
        self.work.mode
    }

    /// For the turns to come. An unapplied draft is kept, and a turn in a real mode begins by writing it.
    pub fn set_mode(&mut self, mode: Mode) {
        // A mode that promises to change nothing must be left with no way to a real command.
        if mode.is_real() != self.work.mode.is_real() {
            self.context.shell.reset();
        }
        self.work.mode = mode;
        self.context.mode = mode;
    }

    /// The last turn's draft, if any of it still waits to be applied.
    pub fn unapplied_draft(&self) -> Result<Option<Draft>> {
        let Some(id) = self.last_run_id() else {
            return Ok(None);
        };
        // As saved, since that is where `apply` and `undo` leave their mark.
        let draft = Draft::load(&self.store()?.run_folder(id))?;
        let is_waiting =
            matches!(draft.state, State::Pending | State::Partial) && draft.has_effect();
        Ok(is_waiting.then_some(draft))
    }

    pub fn set_test(&mut self, command: Option<String>) {
        self.work.test = command;
        self.about_test = None;
    }

    pub fn switch_model(&mut self, name: &str) -> Result<&Model> {
        let mut model = providers::connect(Some(name), &self.model_settings, self.sink)?;
        if let Some(earlier) = &self.model {
            model.learn_from(earlier);
        }
        self.model_settings.name = Some(name.to_owned());
        Ok(self.model.insert(model))
    }

    /// Leaves the conversation and its draft behind, and keeps the model. `root` is the workspace from now on.
    pub fn start_afresh(&mut self, root: &std::path::Path) {
        self.last_run = None;
        self.last_mode = None;
        self.about_test = None;
        self.context.workspace = Workspace::new(root);
        self.context.shell.reset();
    }
}

fn connect(settings: &ModelSettings, front: Front) -> Result<Model> {
    providers::connect(settings.name.as_deref(), settings, front)
}
