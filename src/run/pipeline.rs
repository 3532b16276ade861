//! The steps of one turn, in order: build, verify and heal, review, memory.

use super::first_request::FirstRequest;
use super::resume::Known;
use super::{Job, format, memory, review, verify};
use crate::agent::files::Wanted;
use crate::agent::history::{History, ReplyFormat, save_history};
use crate::agent::{Agent, Environment, stuck};
use crate::context::{Request, Task};
use crate::diff::Diff;
use crate::error::{Kind, Result};
use crate::event::{Phase, Question};
use crate::record::journal::Entry;
use crate::record::shared;
use crate::settings::{ContextSettings, Mode, WorkSettings};
use crate::tools::{Access, ToolSet, mcp};
use crate::workspace::apply::{self, Direction};
use crate::workspace::draft::file_change;
use crate::workspace::fork::Fork;
use crate::{fail, misuse};
use std::borrow::Cow;

pub struct Pipeline<'a> {
    pub env: Environment<'a>,
    pub work: &'a WorkSettings,
    pub context_settings: ContextSettings,
    /// The conversation before this turn, and what has happened since.
    pub earlier: &'a History,
    pub news: Vec<String>,
    /// Of `earlier`, and of `history` once there is one.
    pub known: Known,
    pub format: ReplyFormat,
    /// `None` if the model cannot call their tools.
    pub mcp: Option<&'a mcp::Servers>,
    /// What to tell the model of the test, if this session has run it already.
    pub about_test: Option<String>,
    pub last_write_failed: bool,
    /// What the task asks for, should the model have no tools.
    pub wanted: Wanted,
    /// The conversation as this turn leaves it, once it has one.
    pub history: Option<History>,
}

impl Pipeline<'_> {
    pub fn run(&mut self, job: Job) -> Result<()> {
        // Only a task needs the draft on disk. Nobody expects a review to write it.
        if self.work.mode.is_real() && matches!(job, Job::Task(_)) {
            self.start_writing_through()?;
        }
        self.inherit()?;
        match job {
            Job::Task(task) => self.build(task)?,
            Job::Compact => return self.compact(),
            Job::Review(diff) => return self.only_review(diff),
        }
        if self.work.review || self.work.review_model.is_some() {
            self.optional_phase(Phase::Review, |pipeline, history| {
                pipeline.review_draft(history)
            })?;
        }
        if self.work.memory {
            self.optional_phase(Phase::Memory, |pipeline, history| {
                memory::propose(&mut pipeline.env, history)
            })?;
        }
        Ok(())
    }

    fn build(&mut self, task: &Task) -> Result<()> {
        if let Some(image) = task.images.first()
            && !self.env.model.can_see()?
        {
            misuse!(
                "{} has no vision on this server, so it cannot see the image {}. Leave the image out, or choose \
                 another model (llama-server also needs --mmproj)",
                self.env.model.name,
                image.name
            );
        }
        let start = self.env.context.workspace.fork();
        let (about_test, test_fails) = match (&self.work.test, &self.about_test) {
            (Some(command), None) => verify::baseline(&mut self.env, command)?,
            (Some(_), Some(text)) => (text.clone(), false),
            (None, _) => (String::new(), false),
        };
        self.wanted = match Wanted::by(task) {
            // "Can you fix it?" leaves no doubt once a test has failed.
            Wanted::Either if test_fails && !task.has_diff() => Wanted::Change,
            wanted => wanted,
        };
        let built = match self.build_in_format(task, &about_test) {
            Err(error) if error.kind == Kind::BadCall => {
                self.env.front().notice(&format!(
                    "{error}, so it is asked for plain code (--no-tools)"
                ));
                self.format = ReplyFormat::Files;
                if self
                    .mcp
                    .take()
                    .is_some_and(|servers| !servers.all().is_empty())
                {
                    self.env.front().notice(mcp::LEFT_OUT);
                }
                self.env.context.workspace.seen = start.seen.clone();
                // Starting over does not make good an edit that has failed.
                let had_failed = self.last_write_failed;
                let built = self.build_in_format(task, &about_test);
                self.last_write_failed |= had_failed;
                built
            }
            other => other,
        };
        built.and_then(|()| self.check_earned(&start))
    }

    fn build_in_format(&mut self, task: &Task, about_test: &str) -> Result<()> {
        let first = self.first_request(task, about_test)?;
        // With a test to pass, even a question is a call for a repair. A review of the user's changes is not.
        if self.wanted == Wanted::Answer && self.guards_tests() && !task.has_diff() {
            self.wanted = Wanted::Either;
        }
        if let Some(command) = &self.work.test {
            return self.attempts(&first, command);
        }
        if self.work.attempts > Some(1) {
            self.env.front().notice(
                "without --test nothing says that an attempt has failed, so there is only one",
            );
        }
        self.env.record.enter_phase(Phase::Build);
        let answer = self.with_agent(first.history, first.inherited, |agent| agent.work())?;
        self.env.record.summary.response = Some(answer);
        Ok(())
    }

    /// A model says "done" whatever became of its edits, so the draft has the last word.
    fn check_earned(&self, start: &Fork) -> Result<()> {
        let workspace = &self.env.context.workspace;
        if self
            .env
            .record
            .summary
            .test
            .is_some_and(|test| !test.passed)
        {
            return Ok(()); // The test has said so already.
        }
        if let Some(broken) = workspace.broken_since(start) {
            return Err(stuck(&format!("the model left {broken}")));
        }
        let has_changes =
            !workspace.changed_since(start).is_empty() || !workspace.draft.irreversible.is_empty();
        if self.last_write_failed && !has_changes {
            return Err(stuck(
                "the model's last edit failed, and nothing was changed",
            ));
        }
        // A test that has passed says more than this.
        if self.last_write_failed && self.env.record.summary.test.is_none() {
            self.env
                .front()
                .notice("the model's last edit failed, so the change may not be complete");
        }
        Ok(())
    }

    fn compact(&mut self) -> Result<()> {
        self.save_context("")?;
        self.with_agent(self.earlier.clone(), self.earlier.messages.len(), |agent| {
            agent.compact(agent.tokens())?;
            Ok(())
        })
    }

    fn review_draft(&mut self, history: &History) -> Result<()> {
        let draft = &self.env.context.workspace.draft;
        if draft.files().is_empty() {
            self.env.front().notice("there is no change to review");
            return Ok(());
        }
        let (diff, reviewer) = (draft.diff(), self.work.review_model.as_deref());
        review::review(&mut self.env, history, &diff, reviewer)
    }

    /// The run holds the conversation as it was, so that it can be continued like any other.
    fn only_review(&mut self, diff: &Diff) -> Result<()> {
        self.save_context("")?;
        self.with_agent(
            self.earlier.clone(),
            self.earlier.messages.len(),
            |_| Ok(()),
        )?;
        self.env.record.enter_phase(Phase::Review);
        review::review(
            &mut self.env,
            self.earlier,
            diff,
            self.work.review_model.as_deref(),
        )
    }

    fn first_request(&mut self, task: &Task, about_test: &str) -> Result<FirstRequest> {
        let window = Some(self.env.model.window);
        let request = Request {
            task,
            settings: self.context_settings,
            has_tools: self.format == ReplyFormat::ToolCalls,
            about_test,
            is_small_model: self.is_small_model(),
            window,
        };
        let first = FirstRequest::new(
            self.earlier,
            &self.news,
            request,
            &mut self.env.context.workspace,
        );
        for notice in &first.notices {
            self.env.front().notice(notice);
        }
        self.env.context.skills = first.skills.clone();
        self.save_context(&first.new_context)?;
        Ok(first)
    }

    /// The earlier conversation is only pointed to, or a long chat would save it again with every turn.
    fn save_context(&self, new_context: &str) -> Result<()> {
        let record = &self.env.record;
        let pointer = match &record.summary.continues {
            Some(id) => format!("[This follows the conversation of run {id}.]\n\n"),
            None => String::new(),
        };
        record.save("context.md", (pointer + new_context).as_bytes())
    }

    /// Lets an agent `work` on `history`, whose first `inherited` messages are the earlier conversation's.
    pub(super) fn with_agent<T>(
        &mut self,
        history: History,
        inherited: usize,
        work: impl FnOnce(&mut Agent) -> Result<T>,
    ) -> Result<T> {
        let earlier = self.earlier.tasks.len();
        self.env.record.append(&Entry::Setup {
            earlier,
            tasks: Cow::Borrowed(&history.tasks[earlier..]),
            tools: history.format == ReplyFormat::ToolCalls,
        })?;
        self.save_history(&history, inherited)?;
        self.env.record.summary.tools = Some(history.format == ReplyFormat::ToolCalls);

        let tools = self.tools();
        let guards_tests = self.guards_tests();
        let mut agent = Agent::new(self.env.lend(), tools, history);
        // A second attempt does not go on from the first.
        let goes_on = self.history.is_none() && inherited == self.earlier.messages.len();
        if let Some(sent) = self.known.sent.take().filter(|_| goes_on) {
            agent.go_on_from(sent);
        }
        agent.guards_tests = guards_tests;
        agent.wanted = self.wanted;
        agent.may_change_over = self.work.tools.is_none();
        let result = work(&mut agent);
        self.last_write_failed = agent.progress.last_write_failed;
        agent.env.record.summary.context_tokens = Some(agent.tokens());
        let (history, sent) = agent.into_history();
        (self.history, self.known.sent) = (Some(history), Some(sent));
        result
    }

    pub(super) fn save_history(&mut self, history: &History, inherited: usize) -> Result<()> {
        save_history(
            self.env.record,
            inherited,
            &history.messages,
            &mut self.env.context.workspace.seen,
        )
    }

    pub(super) fn is_small_model(&self) -> bool {
        format::is_small_model(self.format, self.work.tools)
    }

    fn guards_tests(&self) -> bool {
        self.is_small_model() && self.work.test.is_some()
    }

    fn tools(&self) -> ToolSet {
        let mut allowed = vec![Access::Read, Access::Write, Access::External];
        if self.work.mode != Mode::DryRun {
            allowed.push(Access::Command);
        }
        if self.work.allow_fetch {
            allowed.push(Access::Network);
        }
        let mut tools = ToolSet::new(&allowed);
        if let Some(servers) = self.mcp {
            servers.register(&mut tools, self.env.model.window);
        }
        tools
    }

    /// Gives this run the earlier conversation, in logs that it shares with the run before.
    fn inherit(&mut self) -> Result<()> {
        let record = &self.env.record;
        let Some(id) = &record.summary.continues else {
            return Ok(());
        };
        let (folder, earlier_folder) = (&record.folder, &record.folder.with_file_name(id));
        let History {
            messages, tasks, ..
        } = self.earlier;
        let [of_messages, of_tasks] = self.known.logged;
        self.known.logged = [
            shared::write(
                folder,
                earlier_folder,
                shared::MESSAGES,
                messages,
                of_messages,
            )?,
            shared::write(folder, earlier_folder, shared::TASKS, tasks, of_tasks)?,
        ];
        Ok(())
    }

    /// A continued run may bring an unapplied draft, which must be on disk before real commands can make sense.
    fn start_writing_through(&mut self) -> Result<()> {
        let context = &mut *self.env.context;
        if context.workspace.draft.has_effect() {
            let diff = context.workspace.draft.diff();
            let changes = context.workspace.draft.effective();
            let files: Vec<_> = changes
                .map(|(path, change)| file_change(path, &change.before, &change.after))
                .collect();
            match context.confirm(&Question::Change {
                diff: diff.readable(),
                files: &files,
            }) {
                Err(error) if error.kind == Kind::Declined => {
                    fail!(
                        "the earlier run's changes stay unapplied; continue with --dry-run to go on working in its \
                         draft"
                    )
                }
                other => other?,
            }
            let applied = apply::run(&mut context.workspace, Direction::Apply, None);
            context.workspace.deliver_notices(context.front);
            applied?;
        }
        context.workspace.writes_through = true;
        Ok(())
    }

    /// The work is done by now, and a failure of what follows must not lose it.
    fn optional_phase(
        &mut self,
        phase: Phase,
        step: fn(&mut Pipeline, &History) -> Result<()>,
    ) -> Result<()> {
        let history = self
            .history
            .take()
            .expect("the build has left a conversation");
        self.env.record.enter_phase(phase);
        let result = step(self, &history);
        self.history = Some(history);
        match result {
            Err(error) if error.kind != Kind::Interrupted => {
                let reason = format!("the {} step did not finish: {error}", phase.name());
                self.env.front().notice(&reason);
                self.env.record.summary.unfinished.push(reason);
                Ok(())
            }
            other => other,
        }
    }
}
