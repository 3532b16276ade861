//! Where commands run. With `--yes` and `--ask` they are real, and the files that they change are named. In every
//! other mode they are rehearsed, and there is no way from there to a real command.

use super::ToolContext;
use crate::error::Result;
use crate::event::{Front, Question};
use crate::process::{self, CommandOutput, Limits};
use crate::settings::{CommandSettings, Mode};
use crate::text::{fingerprint, some_of, thousands};
use crate::workspace::fork::Fork;
use crate::workspace::rehearsal::Rehearsal;
use crate::workspace::walk::Kind;
use crate::workspace::{Workspace, apply};
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const MAX_WATCHED_FILES: usize = 200_000;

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
    Real {
        changed: BTreeSet<String>,
    },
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

    pub fn changed_for_real(&self) -> Vec<String> {
        match &self.place {
            Place::Real { changed } => changed.iter().cloned().collect(),
            _ => Vec::new(),
        }
    }
}

impl ToolContext {
    /// Before each turn. Fails if the turn would need a rehearsal, and none is possible. `store` is the .kodr folder.
    pub fn prepare_shell(&mut self, store: &Path, has_test: bool) -> Result<()> {
        let (root, shell) = (&self.workspace.root, &mut self.shell);
        match (self.mode, &mut shell.place) {
            (Mode::Ask | Mode::Yes, place) => {
                *place = Place::Real {
                    changed: BTreeSet::new(),
                }
            }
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
        let changed = self.shell.changed_for_real();
        if self.shell.commands_run > 0 && !changed.is_empty() {
            crate::fail!(
                "commands have changed {}, which kodr cannot take back",
                some_of(&changed)
            );
        }
        self.workspace.switch_to(fork)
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
        let own_files = if self.workspace.writes_through {
            apply::untouched_since_written(&self.workspace)
        } else {
            Vec::new()
        };
        let outcome = self.execute(script, Limits::for_command(&self.shell.settings));
        own_files
            .iter()
            .try_for_each(|path| apply::adopt_rewrite(&mut self.workspace, path))?;
        let (finished, mut changed) = outcome?;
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
        let (mut finished, _) = self.execute(script, Limits::for_test(&self.shell.settings))?;
        if let Place::Rehearsed(rehearsal) = &mut self.shell.place {
            let changed = rehearsal.discard_changes(&self.workspace);
            if !changed.is_empty() {
                self.front.notice(&format!(
                    "the test itself changed {}; that is not in the diff",
                    some_of(&changed)
                ));
            }
            if !finished.succeeded() && !rehearsal.secrets().is_empty() {
                finished.output += &format!(
                    "\n[In this rehearsal, these secret files read as empty: {}]",
                    some_of(rehearsal.secrets())
                );
            }
        }
        Ok(finished)
    }

    /// Also gives the files that a real command changed.
    fn execute(&mut self, script: &str, limits: Limits) -> Result<(CommandOutput, Vec<String>)> {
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
            Place::Real { changed } => {
                let before = stamps(workspace, *front);
                let finished = process::run(command, limits, *front);
                let mut after = BTreeMap::new();
                crate::os::despite_interrupt(|| after = stamps(workspace, *front));
                let differs = |path: &&String| before.get(*path) != after.get(*path);
                let paths: BTreeSet<String> = before
                    .keys()
                    .chain(after.keys())
                    .filter(differs)
                    .cloned()
                    .collect();
                changed.extend(paths.iter().cloned());
                Ok((finished?, paths.into_iter().collect()))
            }
        }
    }
}

/// A number for each file that is not ignored, which changes whenever the file does.
fn stamps(workspace: &Workspace, front: Front) -> BTreeMap<String, u64> {
    let mut stamps = BTreeMap::new();
    workspace.walk("", &mut |path, kind| {
        if matches!(kind, Kind::File | Kind::Link | Kind::Skipped("secret"))
            && let Ok(found) = workspace.root.join(path).symlink_metadata()
        {
            let facts = [
                found.ctime() as u64,
                found.ctime_nsec() as u64,
                found.len(),
                found.ino(),
                found.mode().into(),
            ];
            stamps.insert(
                path.to_owned(),
                fingerprint(facts.map(u64::to_le_bytes).as_flattened()),
            );
        }
        stamps.len() < MAX_WATCHED_FILES
    });
    if stamps.len() == MAX_WATCHED_FILES {
        front.notice(&format!(
            "only the first {} files are watched for changes by commands",
            thousands(MAX_WATCHED_FILES as u64)
        ));
    }
    stamps
}
