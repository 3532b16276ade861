//! Where commands run. With `--yes` and `--ask` they are real, and the files that they change are named. In every
//! other mode they are rehearsed, and there is no way from there to a real command.

use super::Toolbox;
use crate::error::Result;
use crate::event::Front;
use crate::process::{self, Finished, Limits};
use crate::settings::{Mode, Settings};
use crate::text::{fingerprint, thousands};
use crate::workspace::rehearsal::Rehearsal;
use crate::workspace::walk::Kind;
use crate::workspace::{Workspace, apply};
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const MAX_WATCHED_FILES: usize = 200_000;

/// What a command prints when it meets one of a rehearsal's limits.
const SIGNS_OF_LIMITS: [&str; 14] = [
    "read-only file system",
    "network is unreachable",
    "could not resolve",
    "couldn't resolve",
    "name resolution",
    "enotfound",
    "eai_again",
    "connection refused",
    "cross-device",
    "value too large",
    "permission denied",
    ".env",
    ".sock",
    "offline",
];

pub enum Shell {
    /// A dry run without `--test`.
    None,
    Rehearsed(Rehearsal),
    Real {
        changed: BTreeSet<String>,
    },
}

impl Shell {
    pub fn start(root: &Path, store: &Path, settings: &Settings, front: Front) -> Result<Shell> {
        Ok(match settings.mode {
            Mode::Ask | Mode::Yes => Shell::Real { changed: BTreeSet::new() },
            Mode::DryRun if settings.test.is_none() => Shell::None,
            Mode::DryRun | Mode::Rehearse => Shell::Rehearsed(Rehearsal::start(root, store, settings, front)?),
        })
    }

    pub fn changed_for_real(&self) -> Vec<String> {
        if let Shell::Real { changed } = self { changed.iter().cloned().collect() } else { Vec::new() }
    }
}

impl Toolbox {
    /// Differs from an earlier value if the model may have changed anything since. A command counts, even one that
    /// changed no source file: it may have installed what the test lacked.
    pub fn progress(&self) -> (u64, usize) {
        (fingerprint(&self.workspace.draft.diff().text), self.commands_run)
    }

    /// Also gives the files that the command changed. In a rehearsal, those join the draft.
    pub(super) fn run_for_model(&mut self, script: &str) -> Result<(Finished, Result<Vec<String>>)> {
        let (finished, changed) = self.execute(script, Limits::for_command(&self.settings))?;
        self.commands_run += 1;
        match &mut self.shell {
            Shell::Rehearsed(rehearsal) => Ok((finished, rehearsal.keep_changes(&mut self.workspace))),
            _ => Ok((finished, Ok(changed))),
        }
    }

    pub fn run_test(&mut self, script: &str) -> Result<Finished> {
        let (finished, _) = self.execute(script, Limits::for_test(&self.settings))?;
        if let Shell::Rehearsed(rehearsal) = &mut self.shell {
            rehearsal.discard_changes(&self.workspace);
        }
        Ok(finished)
    }

    fn execute(&mut self, script: &str, limits: Limits) -> Result<(Finished, Vec<String>)> {
        let Toolbox { workspace, settings, front, .. } = self;
        let command = process::shell(script, &workspace.root, settings);
        match &mut self.shell {
            Shell::None => crate::fail!("commands do not run in this mode"),
            Shell::Rehearsed(rehearsal) => {
                let mut finished = rehearsal.run(command, workspace, limits, *front)?;
                let output = finished.output.to_lowercase();
                if !finished.succeeded() && SIGNS_OF_LIMITS.iter().any(|sign| output.contains(sign)) {
                    finished.output += concat!("\n", include_str!("../prompts/rehearsal_limits.md"));
                }
                Ok((finished, Vec::new()))
            }
            Shell::Real { changed } => {
                let before = stamps(workspace, *front);
                let own_files = apply::untouched_since_written(workspace);
                let finished = process::run(command, limits, *front);
                let mut after = BTreeMap::new();
                crate::os::despite_interrupt(|| after = stamps(workspace, *front));
                let differs = |path: &&String| before.get(*path) != after.get(*path);
                let paths: BTreeSet<String> = before.keys().chain(after.keys()).filter(differs).cloned().collect();
                own_files.iter().try_for_each(|path| apply::adopt_rewrite(workspace, path))?;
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
            let facts =
                [found.ctime() as u64, found.ctime_nsec() as u64, found.len(), found.ino(), found.mode().into()];
            stamps.insert(path.to_owned(), fingerprint(facts.map(u64::to_le_bytes).as_flattened()));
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
