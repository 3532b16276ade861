//! Where commands run. With `--yes` and `--ask` they are real, and what they change is captured. In every
//! other mode they are rehearsed, and there is no way from there to a real command.

use super::ToolContext;
use crate::error::Result;
use crate::event::Question;
use crate::process::{self, CommandOutput, Limits};
use crate::settings::{CommandSettings, Mode};
use crate::text::{fingerprint, some_of};
use crate::workspace::capture::{Capture, Purpose};
use crate::workspace::fork::Fork;
use crate::workspace::rehearsal::Rehearsal;
use std::path::Path;

/// What a command prints when it meets one of a rehearsal's limits.
const SIGNS_OF_LIMITS: &str = "read-only file system|network is unreachable|could not resolve|couldn't resolve|\
    name resolution|enotfound|eai_again|connection refused|cross-device|value too large|permission denied|resource busy|\
    .env|.pem|.sock|offline";

/// It lasts for the session, so that what a rehearsed build leaves behind serves the next turn too.
pub struct Shell {
    place: Place,
    settings: CommandSettings,
    commands_run: usize,
}

enum Place {
    /// A dry run without `--test`, or a session before its first turn.
    Nowhere,
    Rehearsed(Box<Rehearsal>),
    Real(Box<Capture>),
}

impl Shell {
    pub fn new(settings: CommandSettings) -> Shell {
        Shell {
            place: Place::Nowhere,
            settings,
            commands_run: 0,
        }
    }

    /// Drops the sandbox, with all that commands have left in it.
    pub fn reset(&mut self) {
        self.place = Place::Nowhere;
    }
}

impl ToolContext {
    /// Before each turn. Fails if the turn would need a rehearsal, and none is possible. `store` is the .kodr folder.
    pub fn prepare_shell(&mut self, store: &Path, has_test: bool) -> Result<()> {
        // The test runs before the first request, which is where these are otherwise learnt.
        if has_test && self.mode.is_real() {
            self.workspace.learn_secrets();
        }
        let (root, shell) = (&self.workspace.root, &mut self.shell);
        match (self.mode, &mut shell.place) {
            (Mode::Ask | Mode::Yes, Place::Real(_)) => {}
            (Mode::Ask | Mode::Yes, place) => *place = Place::Real(Box::default()),
            (Mode::DryRun, _) if !has_test => {}
            // The user may have saved a new secret since the last turn.
            (_, Place::Rehearsed(rehearsal)) => rehearsal.find_secrets(root, store)?,
            (_, place) => {
                *place = Place::Rehearsed(Box::new(Rehearsal::start(
                    root,
                    store,
                    &shell.settings,
                    self.front,
                )?))
            }
        }
        Ok(())
    }

    /// Takes the work to `fork`, so that the next command sees nothing of what has been dropped.
    pub fn switch_to(&mut self, fork: &Fork) -> Result<()> {
        let result = self.workspace.switch_to(fork);
        self.workspace.deliver_notices(self.front);
        result
    }

    /// Differs from an earlier value if the model may have changed anything since. A command counts, even one that
    /// changed no source file: it may have installed what the test lacked.
    pub fn progress(&self) -> (u64, usize) {
        (
            fingerprint(&self.workspace.draft.diff().text),
            self.shell.commands_run,
        )
    }

    /// Also says what became of the files that the command changed.
    pub(super) fn run_for_model(&mut self, script: &str) -> Result<(CommandOutput, String)> {
        let limits = Limits::for_command(&self.shell.settings);
        let (finished, mut changed) = self.execute(script, limits, Purpose::ModelsCommand)?;
        self.shell.commands_run += 1;
        let mut warning = None;
        if let Place::Rehearsed(rehearsal) = &mut self.shell.place {
            let known = rehearsal.left_out().clone();
            match rehearsal.keep_changes(&mut self.workspace) {
                Ok(kept) => changed = kept,
                Err(error) => warning = Some(format!("The command ran, but {error}")),
            }
            let left_out = some_of(rehearsal.left_out().difference(&known));
            if !left_out.is_empty() {
                warning.get_or_insert(format!(
                    "Ignored, internal or secret, and so not in the diff: {left_out}"
                ));
            }
        }
        warning
            .iter()
            .for_each(|warning| self.front.notice(warning));
        let changes = (!changed.is_empty()).then(|| format!("It changed: {}", some_of(&changed)));
        Ok((
            finished,
            changes
                .into_iter()
                .chain(warning)
                .map(|line| format!("\n{line}"))
                .collect(),
        ))
    }

    pub fn run_test(&mut self, script: &str) -> Result<CommandOutput> {
        let (mut finished, _) = self.execute(
            script,
            Limits::for_test(&self.shell.settings),
            Purpose::Test,
        )?;
        if let Place::Rehearsed(rehearsal) = &mut self.shell.place {
            let changed = rehearsal.discard_changes(&self.workspace);
            if !changed.is_empty() {
                self.front.notice(&format!(
                    "the test itself changed {}; that is not in the diff",
                    some_of(&changed)
                ));
            }
            let hidden = some_of(rehearsal.secrets());
            if !hidden.is_empty() {
                // A pass is as much in doubt as a failure: a test may skip what it has no settings for.
                self.workspace.notify(format!(
                    "the test's verdict may rest on files that a rehearsal hides: {hidden}"
                ));
                self.workspace.deliver_notices(self.front);
                if !finished.succeeded() {
                    finished.output += &format!(
                        "\n[In this rehearsal, these secret files read as empty: {hidden}]"
                    );
                }
            }
        }
        Ok(finished)
    }

    /// Also gives the files that a real command changed.
    fn execute(
        &mut self,
        script: &str,
        limits: Limits,
        purpose: Purpose,
    ) -> Result<(CommandOutput, Vec<String>)> {
        self.confirm(&Question::Command { command: script })?;
        let ToolContext {
            workspace,
            shell,
            front,
            ..
        } = self;
        let command = process::shell(script, &workspace.root, &shell.settings);
        match &mut shell.place {
            Place::Nowhere => crate::fail!("commands do not run in this mode"),
            Place::Rehearsed(rehearsal) => {
                let mut finished = rehearsal.run(command, workspace, limits, *front)?;
                let output = finished.output.to_lowercase();
                if !finished.succeeded()
                    && SIGNS_OF_LIMITS.split('|').any(|sign| output.contains(sign))
                {
                    finished.output += &format!("\n{}", crate::prompt!("rehearsal_limits"));
                }
                Ok((finished, Vec::new()))
            }
            Place::Real(capture) => {
                let result =
                    capture.around(workspace, purpose, || process::run(command, limits, *front));
                workspace.deliver_notices(*front);
                let (mut finished, changed) = result?;
                if workspace.learn_secrets_among(&changed) {
                    finished.output = crate::redact::text(finished.output).into_owned();
                }
                Ok((finished, changed))
            }
        }
    }
}
