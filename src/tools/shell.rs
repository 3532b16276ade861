//! Where commands run. With `--yes` and `--ask` they are real, and what they change is captured. In every
//! other mode they are rehearsed, and there is no way from there to a real command.

use super::ToolContext;
use crate::error::Result;
use crate::event::Question;
use crate::process::{self, CommandOutput, Limits};
use crate::settings::{CommandSettings, Mode};
use crate::text::{fingerprint, some_of};
use crate::workspace::Workspace;
use crate::workspace::capture::{Capture, Purpose};
use crate::workspace::fork::Fork;
use crate::workspace::rehearsal::{Captured, Rehearsal};
use crate::{fail, prompt};
use std::path::Path;

/// It lasts for the session, so that what a rehearsed build leaves behind serves the next turn too.
pub struct Shell {
    place: Place,
    settings: CommandSettings,
    commands_run: usize,
}

enum Place {
    /// A dry run without `--test` or `--after-edit`, or a session before its first turn.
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

    /// For each thing beside the diff that the last test's pass may rest on, a sentence.
    pub fn caveats(&self) -> &[String] {
        match &self.place {
            Place::Rehearsed(rehearsal) => rehearsal.caveats(),
            _ => &[],
        }
    }

    /// For a model that can run commands.
    pub fn about_rehearsal(&self) -> &'static str {
        if self.settings.allow_network {
            prompt!("rehearsed_with_network")
        } else {
            prompt!("rehearsed")
        }
    }
}

impl ToolContext {
    /// Before each turn. Fails if the turn would need a rehearsal, and none is possible. `store` is the .kodr folder.
    pub fn prepare_shell(&mut self, store: &Path, has_test: bool) -> Result<()> {
        let has_after_edit = self
            .hooks
            .prepare(&self.shell.settings, &self.workspace.root);
        // The test runs before the first request, which is where these are otherwise learnt.
        if has_test && self.mode.is_real() {
            self.workspace.learn_secrets();
        }
        let (root, shell) = (&self.workspace.root, &mut self.shell);
        match (self.mode, &mut shell.place) {
            (Mode::Ask | Mode::Yes, Place::Real(_)) => {}
            (Mode::Ask | Mode::Yes, place) => *place = Place::Real(Box::default()),
            (Mode::DryRun, _) if !has_test && !has_after_edit => {}
            // The user may have saved a new secret since the last turn.
            (_, Place::Rehearsed(rehearsal)) => rehearsal.find_secrets()?,
            (_, place) => {
                let rehearsal = Rehearsal::start(root, store, &shell.settings, self.front)?;
                if let Some(reason) = rehearsal.reason_for_copy() {
                    self.front.notice(&format!(
                        "rehearsing in a private copy, since {reason}; \
                         `kodr doctor` says what that does not cover"
                    ));
                }
                *place = Place::Rehearsed(Box::new(rehearsal));
            }
        }
        Ok(())
    }

    /// Takes the work to `fork`, so that the next command sees nothing of what has been dropped.
    pub fn switch_to(&mut self, fork: &Fork) -> Result<()> {
        let result = self.workspace.switch_to(fork);
        self.workspace.deliver_notices(self.front);
        result?;
        // Build output too: it may have been built from a file that is now dropped.
        match &mut self.shell.place {
            Place::Rehearsed(rehearsal) => rehearsal.reset(),
            _ => Ok(()),
        }
    }

    /// Differs from an earlier value if the model may have changed anything since. A command counts, even one that
    /// changed no source file: it may have installed what the test lacked.
    pub fn progress(&self) -> (u64, usize) {
        (
            fingerprint(&self.workspace.draft.diff().text),
            self.shell.commands_run,
        )
    }

    /// Also says, a line each, what became of the files that the command changed.
    pub(super) fn run_for_model(&mut self, script: &str) -> Result<(CommandOutput, String)> {
        let (mut finished, captured) = match &mut self.shell.place {
            Place::Rehearsed(rehearsal) => {
                rehearsal.run_for_model(script, &[], &mut self.workspace, self.front)?
            }
            _ => {
                let limits = Limits::for_command(&self.shell.settings);
                let (finished, changed) =
                    self.run_for_real(script, limits, Purpose::ModelsCommand)?;
                (
                    finished,
                    Captured {
                        changed,
                        warnings: Vec::new(),
                    },
                )
            }
        };
        self.shell.commands_run += 1;
        blank_old_values(&mut finished);

        let mut report = String::new();
        if !captured.changed.is_empty() {
            report += &format!("\nIt changed: {}", some_of(&captured.changed));
        }
        for warning in &captured.warnings {
            self.front.notice(warning);
            report += &format!("\n{warning}");
        }
        Ok((finished, report))
    }

    pub fn run_test(&mut self, script: &str) -> Result<CommandOutput> {
        let limits = Limits::for_test(&self.shell.settings);
        let mut finished = match &mut self.shell.place {
            Place::Rehearsed(rehearsal) => {
                rehearsal.run_test(script, &self.workspace, self.front)?
            }
            _ => self.run_for_real(script, limits, Purpose::Test)?.0,
        };
        blank_old_values(&mut finished);
        Ok(finished)
    }

    /// For another program's work on the model's behalf. In a real mode, what it does to the workspace joins the
    /// draft, as for a command.
    pub(super) fn capturing<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.shell.commands_run += 1;
        let Place::Real(capture) = &mut self.shell.place else {
            return work();
        };
        let (result, changed) =
            capture.around(&mut self.workspace, Purpose::ModelsCommand, work)?;
        self.workspace.learn_secrets_among(&changed);
        Ok(result)
    }

    /// Runs `--after-edit` with `path` as `$1`. It is the user's own command, so they are not asked.
    pub(super) fn run_hook(&mut self, script: &str, path: &str) -> Result<CommandOutput> {
        let mut finished = match &mut self.shell.place {
            Place::Rehearsed(rehearsal) => {
                let (finished, captured) =
                    rehearsal.run_for_model(script, &[path], &mut self.workspace, self.front)?;
                for warning in captured.warnings {
                    self.workspace.notify(format!("--after-edit: {warning}"));
                }
                finished
            }
            _ => {
                let limits = Limits::for_command(&self.shell.settings);
                self.run_unasked(script, &[path], limits, Purpose::ModelsCommand)?
                    .0
            }
        };
        blank_old_values(&mut finished);
        Ok(finished)
    }

    /// Also gives the files that the command changed.
    fn run_for_real(
        &mut self,
        script: &str,
        limits: Limits,
        purpose: Purpose,
    ) -> Result<(CommandOutput, Vec<String>)> {
        self.confirm(&Question::Command { command: script })?;
        self.run_unasked(script, &[], limits, purpose)
    }

    fn run_unasked(
        &mut self,
        script: &str,
        arguments: &[&str],
        limits: Limits,
        purpose: Purpose,
    ) -> Result<(CommandOutput, Vec<String>)> {
        let Place::Real(capture) = &mut self.shell.place else {
            fail!("commands do not run in this mode");
        };
        let (workspace, front) = (&mut self.workspace, self.front);
        let mut command = process::shell(script, &workspace.root, &self.shell.settings);
        command.args(arguments);
        let result = capture.around(workspace, purpose, || process::run(command, limits, front));
        workspace.deliver_notices(front);
        let (mut finished, changed) = result?;
        // The command may have made a secret file, and printed what it put there.
        if workspace.learn_secrets_among(&changed) {
            finished.output = crate::redact::text(finished.output).into_owned();
        }
        Ok((finished, changed))
    }
}

pub fn blank_old_values(finished: &mut CommandOutput) {
    if Workspace::learn_secrets_in_diffs(&finished.output) {
        finished.output = crate::redact::text(finished.output.as_str()).into_owned();
    }
}
