//! Verify and heal. The test runs before the model starts and whenever it stops, and only its exit code says whether
//! the work passed.

use super::failure::{is_same, severity, what_matters};
use super::test_files::changed_tests;
use crate::agent::files::Wanted;
use crate::agent::history::ReplyFormat;
use crate::agent::{Agent, Environment};
use crate::error::{Error, Kind, Result};
use crate::event::{Event, Front, Phase};
use crate::message::{Message, Role};
use crate::process::CommandOutput;
use crate::prompt;
use crate::record::store::Note;
use crate::record::summary::TestOutcome;
use crate::settings::Mode;
use crate::tokens::Budget;
use crate::tools::ToolContext;
use crate::workspace::fork::Fork;
use crate::workspace::names::file_name;
use std::path::Path;

/// Of a failure, for a model that can look further by itself.
const FAILURE_BYTES: usize = 6000;
/// For a small model, and for the first request, where the files themselves say most of it.
const SHORT_FAILURE_BYTES: usize = 1200;

/// A test that did not pass.
#[derive(Clone)]
pub struct Failure {
    /// In words for the model.
    pub text: String,
    pub severity: usize,
}

impl Failure {
    /// In the test's output, which starts after the line with the command.
    fn names_one_of(&self, paths: &[String]) -> bool {
        let output = self.text.split_once('\n').map_or("", |(_, output)| output);
        let mut words = output.split(|c: char| c.is_whitespace() || "/:\"'(),".contains(c));
        words.any(|word| paths.iter().any(|path| file_name(path) == word))
    }
}

/// Runs the test on the user's files as they are. Returns what the first request says of it, and whether it fails.
pub fn baseline(env: &mut Environment, command: &str) -> Result<(String, bool)> {
    env.record.enter_phase(Phase::Test);
    let output = match env.context.run_test(command) {
        Ok(output) => Some(output),
        Err(error) if error.kind == Kind::Declined => None,
        Err(error) => return Err(not_run(error)),
    };
    match output.as_ref().map(CommandOutput::succeeded) {
        Some(true) => env.front().notice("before any change, the test passes"),
        Some(false) => env.front().notice("before any change, the test fails"),
        None => {}
    }
    let fails = output.as_ref().is_some_and(|output| !output.succeeded());
    Ok((
        for_first_request(env.context, command, output.as_ref()),
        fails,
    ))
}

/// Without an `output`, the user did not let the test run.
pub fn for_first_request(
    context: &ToolContext,
    command: &str,
    output: Option<&CommandOutput>,
) -> String {
    let text = match output {
        Some(output) if output.succeeded() => {
            format!("The test `{command}` passes now, and must still pass when you are done.")
        }
        Some(output) => {
            let budget = context.budget.at_most(SHORT_FAILURE_BYTES);
            let end = what_matters(&output.output, &context.workspace.root, budget);
            format!(
                "The test `{command}` must pass when you are done. Now it fails:\n{end}\n[{}]",
                output.verdict()
            )
        }
        None => format!("The test `{command}` must pass when you are done."),
    };
    match context.mode {
        Mode::Rehearse => format!("{text}\n{}", context.shell.about_rehearsal()),
        _ => text,
    }
}

/// One attempt: the agent works, and is given the failure back while that seems to help.
pub struct Healing<'a> {
    pub command: &'a str,
    pub max_rounds: u32,
    /// A fresh attempt is to come, so healing gives way as soon as it repeats itself.
    pub can_start_afresh: bool,
    /// Heal only a failure that points into the changed files, such as a crash or a compiler's error. A small model
    /// mends those. Given a wrong result, it only rewords its mistake, and a fresh attempt does better.
    pub only_where_pointed: bool,
    /// How the work fails now, once it has been tested.
    pub failure: Option<Failure>,
}

impl Healing<'_> {
    pub fn run(&mut self, agent: &mut Agent) -> Result<()> {
        let mut drafts_tried = Vec::new();
        let mut rounds = 0;
        let mut failed_work = Vec::new();
        loop {
            let worked = agent
                .work()
                .map(|answer| agent.env.record.summary.add_to_response(&answer));
            // What a stuck model or a spent budget leaves behind is tested too.
            if worked
                .as_ref()
                .is_err_and(|error| !matches!(error.kind, Kind::Budget | Kind::Stuck))
            {
                return worked;
            }
            let draft = agent.env.context.progress();
            if drafts_tried.last() == Some(&draft) {
                agent
                    .env
                    .front()
                    .notice("the model changed nothing in this round, so healing stops");
                return worked;
            }
            let earlier_failure = self.failure.take();
            self.failure = self.verify(agent, rounds)?;
            self.qualify(&mut agent.env, &failed_work);
            let Some(failure) = &self.failure else {
                return worked;
            };
            if worked.is_err() || rounds == self.max_rounds {
                return worked;
            }
            if self.only_where_pointed
                && !failure.names_one_of(&agent.env.context.workspace.draft.files())
            {
                return Ok(());
            }
            let fails_as_before =
                earlier_failure.is_some_and(|earlier| is_same(&earlier.text, &failure.text));
            if drafts_tried.contains(&draft) || (fails_as_before && self.can_start_afresh) {
                agent
                    .env
                    .front()
                    .notice("the model is going round in circles, so healing stops");
                return Ok(());
            }
            drafts_tried.push(draft);
            failed_work.push(agent.env.context.workspace.fork());

            rounds += 1;
            agent.env.record.summary.test = Some(TestOutcome {
                passed: false,
                heal_turns: rounds,
            });
            agent.env.record.enter_phase(Phase::Heal);
            // If the task left it open, it is now clear that a change is needed.
            if agent.wanted == Wanted::Either {
                agent.wanted = Wanted::AnswerAndChange;
            }
            agent.add(Message::new(
                Role::User,
                format!("{}\n{}", prompt!("heal"), failure.text),
            ))?;
        }
    }

    fn verify(&self, agent: &mut Agent, heal_turns: u32) -> Result<Option<Failure>> {
        let bytes = match agent.format() {
            ReplyFormat::ToolCalls => FAILURE_BYTES,
            ReplyFormat::Files => SHORT_FAILURE_BYTES,
        };
        let env = &mut agent.env;
        env.record.enter_phase(Phase::Test);
        let output = env.context.run_test(self.command).map_err(not_run)?;
        let report = Report {
            root: &env.context.workspace.root,
            run_folder: &env.record.folder,
            front: env.front(),
        };
        let failure = report.of(self.command, &output, env.context.budget.at_most(bytes))?;
        env.record.summary.test = Some(TestOutcome {
            passed: failure.is_none(),
            heal_turns,
        });
        Ok(failure)
    }

    /// Says, beside the verdict, what it may rest on other than a fix.
    fn qualify(&self, env: &mut Environment, failed_work: &[Fork]) {
        let mut caveats = Vec::new();
        caveats.extend(changed_tests(
            &env.context.workspace,
            self.command,
            failed_work,
        ));
        if self.failure.is_none() {
            caveats.extend_from_slice(env.context.shell.caveats());
        }
        for caveat in &caveats {
            env.front().notice(caveat);
        }
        env.record.summary.caveats = caveats;
    }
}

fn not_run(error: Error) -> Error {
    Error::new(error.kind, format!("the test did not run: {error}"))
}

/// Tells the user how a test went. Returns the part of its output that was shown.
pub fn announce(
    command: &str,
    output: &CommandOutput,
    root: &Path,
    budget: Budget,
    front: Front,
) -> String {
    let shown = what_matters(&output.output, root, budget.at_most(FAILURE_BYTES));
    let shown = format!("{shown}\n[{}]", output.verdict());
    front.event(&Event::Test {
        command,
        passed: output.succeeded(),
        output: shown.trim_start(),
    });
    shown
}

/// Where a test's verdict goes.
pub struct Report<'a> {
    pub root: &'a Path,
    pub run_folder: &'a Path,
    pub front: Front,
}

impl Report<'_> {
    /// Tells the user how a test went. A failure is also saved, for a run that continues this one.
    pub fn of(
        &self,
        command: &str,
        output: &CommandOutput,
        budget: Budget,
    ) -> Result<Option<Failure>> {
        let shown = announce(command, output, self.root, budget, self.front);
        let failure = (!output.succeeded()).then(|| Failure {
            text: format!("$ {command}\n{shown}"),
            severity: severity(&output.output),
        });
        Note::TestFailure.save(
            self.run_folder,
            failure.as_ref().map(|failure| failure.text.as_str()),
        )?;
        Ok(failure)
    }
}
