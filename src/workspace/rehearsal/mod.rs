//! Rehearsal: a command sees the workspace with the draft in place, and can change nothing real.
//!
//! Each command goes through the same steps. `staging` sets the `view` to the user's files plus the draft. The command
//! runs, confined. A `snapshot` tells what it wrote, and `survey` sorts that. `capture` puts the model's changes into
//! the draft, and what no draft can hold is remembered in `leftovers`, to be named beside a pass.

mod capture;
mod copy;
mod git_guard;
mod hints;
mod leftovers;
mod overlay;
mod real_paths;
mod relocation;
mod scratch;
mod snapshot;
mod staging;
mod survey;
mod users_files;
mod view;

pub use capture::Captured;
pub use scratch::sweep;

use super::Workspace;
use super::capture::Purpose;
use super::secrets::{Hidden, hidden_from_commands};
use crate::error::{Error, Kind, Result};
use crate::event::Front;
use crate::fail;
use crate::process::{self, CommandOutput, Limits};
use crate::settings::CommandSettings;
use crate::text::some_of;
use copy::PrivateCopy;
use hints::Hints;
use leftovers::{Leftover, Leftovers, WatchedArea};
use overlay::Overlays;
use scratch::{Moment, Scratch};
use snapshot::Snapshot;
use staging::Staging;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use survey::{Survey, Surveyor};
use users_files::UsersFiles;
use view::View;

pub struct Rehearsal {
    root: PathBuf,
    settings: CommandSettings,
    view: Box<dyn View>,
    /// Why the view is a private copy, if it is one.
    reason_for_copy: Option<String>,
    /// The project's files that read as empty.
    secrets: Vec<String>,
    secrets_found_at: Moment,
    /// The .kodr folder.
    store: PathBuf,
    users_files: UsersFiles,
    staging: Staging,
    /// The view's layer as the last command left it, and every path in it that has been written.
    snapshot: Snapshot,
    written: BTreeSet<PathBuf>,
    areas: Vec<WatchedArea>,
    left_by_model: Leftovers,
    left_by_tests: Leftovers,
    /// What the last test's pass may rest on.
    caveats: Vec<String>,
    hints: Hints,
    scratch: Scratch,
}

/// What one command wrote.
struct Writes {
    survey: Survey,
    outside: Vec<Leftover>,
    touches_git: bool,
}

impl Rehearsal {
    /// Takes the first confinement that works here. `store` is the .kodr folder.
    pub fn start(
        root: &Path,
        store: &Path,
        settings: &CommandSettings,
        front: Front,
    ) -> Result<Rehearsal> {
        let scratch = Scratch::create(store).map_err(super::cannot_rehearse)?;
        let secrets_found_at = scratch.now()?;
        let Hidden { paths, names } = hidden_from_commands(root, store);
        let prove = |mut view: Box<dyn View>| {
            view.hide(paths.clone());
            let command = process::shell(":", root, settings);
            let probe = view.run(
                command,
                Box::new(|| Ok(())),
                Limits::for_command(settings),
                front,
            )?;
            if !probe.succeeded() {
                fail!(
                    "an empty command gave {}: {}",
                    probe.verdict(),
                    probe.output.trim()
                );
            }
            Ok(view)
        };
        let with_overlays = || {
            prove(Box::new(Overlays::new(
                root,
                &scratch.folder,
                settings.allow_network,
            )?))
        };
        let with_copy = || {
            prove(Box::new(PrivateCopy::new(
                root,
                &scratch,
                settings.allow_network,
            )?))
        };
        let (view, reason_for_copy) = match with_overlays() {
            Ok(view) => (view, None),
            Err(error) if error.kind == Kind::Interrupted => return Err(error),
            Err(first) => {
                let both =
                    |second: Error| Error::new(second.kind, format!("{first}, and {second}"));
                let view = with_copy().map_err(|second| super::cannot_rehearse(both(second)))?;
                (view, Some(first.message))
            }
        };
        Ok(Rehearsal {
            root: root.to_owned(),
            settings: settings.clone(),
            hints: Hints::new(reason_for_copy.is_some(), settings.allow_network),
            areas: view.areas().into_iter().map(WatchedArea::new).collect(),
            view,
            reason_for_copy,
            secrets: names,
            secrets_found_at,
            store: store.to_owned(),
            users_files: UsersFiles::default(),
            staging: Staging::default(),
            snapshot: Snapshot::default(),
            written: BTreeSet::new(),
            left_by_model: Leftovers::default(),
            left_by_tests: Leftovers::default(),
            caveats: Vec::new(),
            scratch,
        })
    }

    pub fn reason_for_copy(&self) -> Option<&str> {
        self.reason_for_copy.as_deref()
    }

    /// Looks again for what must be hidden.
    pub fn find_secrets(&mut self) -> Result<()> {
        self.secrets_found_at = self.scratch.now()?;
        let Hidden { paths, names } = hidden_from_commands(&self.root, &self.store);
        self.view.hide(paths);
        self.secrets = names;
        Ok(())
    }

    /// Drops all that commands have left, build output included.
    pub fn reset(&mut self) -> Result<()> {
        self.view
            .reset(&mut self.written.iter().map(PathBuf::as_path))?;
        self.written.clear();
        self.snapshot = Snapshot::of_layer(self.view.layer().upper);
        self.areas = self
            .view
            .areas()
            .into_iter()
            .map(WatchedArea::new)
            .collect();
        self.staging = Staging::default();
        self.left_by_model = Leftovers::default();
        self.left_by_tests = Leftovers::default();
        Ok(())
    }

    /// What the command changes joins the draft. `arguments` become `$1` and so on.
    pub fn run_for_model(
        &mut self,
        script: &str,
        arguments: &[&str],
        workspace: &mut Workspace,
        front: Front,
    ) -> Result<(CommandOutput, Captured)> {
        let (mut finished, writes) =
            self.run(script, arguments, workspace, Purpose::ModelsCommand, front)?;
        self.translate(&mut finished);
        let mut named_secrets = self.secrets.clone();
        named_secrets.retain(|secret| finished.output.contains(secret) || script.contains(secret));
        self.hints.explain(&mut finished, &named_secrets, front);
        let captured = self.keep(script, writes, workspace, front)?;
        Ok((finished, captured))
    }

    /// What the test changes is thrown away.
    pub fn run_test(
        &mut self,
        script: &str,
        workspace: &Workspace,
        front: Front,
    ) -> Result<CommandOutput> {
        let (mut finished, writes) = self.run(script, &[], workspace, Purpose::Test, front)?;
        let changed = self.changed_by_test(&writes.survey)?;
        if !changed.is_empty() {
            front.notice(&format!(
                "the test itself changed {}; that is not in the diff",
                some_of(&changed)
            ));
        }
        let mut left_now = writes.outside;
        for name in &writes.survey.left_out {
            left_now.push(Leftover::in_workspace(name, &self.root, self.view.layer()));
        }
        self.caveats = self.find_caveats(script, &finished, &left_now, workspace);
        for leftover in left_now {
            self.left_by_tests.add(leftover);
        }

        self.translate(&mut finished);
        self.hints.explain(&mut finished, &self.secrets, front);
        self.hints.explain_if_lasting(&finished, front);
        Ok(finished)
    }

    /// For each thing beside the diff that the last test's pass may rest on, a sentence.
    pub fn caveats(&self) -> &[String] {
        &self.caveats
    }

    fn shell(&self, shell: &str, script: &str) -> Command {
        let mut command = process::in_shell(shell, script, &self.root, &self.settings);
        // Otherwise a mere `git status` writes to .git, and every later pass would have to name that.
        command.env("GIT_OPTIONAL_LOCKS", "0");
        // An overlay is a file system of its own, at whose edge git would stop looking for the repository.
        command.env("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
        command
    }

    fn run(
        &mut self,
        script: &str,
        arguments: &[&str],
        workspace: &Workspace,
        purpose: Purpose,
        front: Front,
    ) -> Result<(CommandOutput, Writes)> {
        let limits = match purpose {
            Purpose::ModelsCommand => Limits::for_command(&self.settings),
            Purpose::Test => Limits::for_test(&self.settings),
        };
        self.users_files.refresh(&self.root, self.scratch.now()?);
        if self
            .users_files
            .has_secret_newer_than(self.secrets_found_at)
        {
            self.find_secrets()?;
        }
        let has_news = self.view.catch_up(front)?;
        if has_news {
            self.snapshot = Snapshot::of_layer(self.view.layer().upper);
        }
        let setup = self
            .staging
            .plan(workspace, purpose, has_news, &*self.view)?;
        let mut command = self.shell(process::usual_shell(), script);
        command.args(arguments);
        let finished = self.view.run(command, setup, limits, front);
        // After Ctrl-C too: a chat goes on, and its next command must not take these writes for its own.
        let mut writes = None;
        crate::os::despite_interrupt(|| writes = Some(self.find_writes(workspace)));
        let writes = writes.expect("the clean-up has run");
        match finished {
            Ok(finished) => Ok((finished, writes)),
            Err(error) => {
                self.note_leftovers(&writes.survey, writes.outside, &mut Captured::default());
                Err(error)
            }
        }
    }

    fn find_writes(&mut self, workspace: &Workspace) -> Writes {
        let layer = self.view.layer();
        let earlier = std::mem::replace(&mut self.snapshot, Snapshot::of_layer(layer.upper));
        let written = self.snapshot.changed_since(&earlier);
        let surveyor = Surveyor {
            workspace,
            layer,
            staging: &self.staging,
            secrets: &self.secrets,
        };
        let mut survey = surveyor.survey(&written);
        self.track_all(&mut survey);

        let mut touches_git = written.iter().any(|path| git_guard::is_in_git_folder(path));
        self.written.extend(written);
        let mut outside = Vec::new();
        for area in &mut self.areas {
            let written = area.take_writes();
            // The repository of a subfolder or of a worktree lies outside the workspace.
            touches_git |= written.iter().any(|path| git_guard::is_in_git_folder(path));
            outside.extend(area.leftovers(&written));
        }
        Writes {
            survey,
            outside,
            touches_git,
        }
    }

    fn find_caveats(
        &self,
        script: &str,
        finished: &CommandOutput,
        left_now: &[Leftover],
        workspace: &Workspace,
    ) -> Vec<String> {
        let mut caveats = Vec::new();
        let mut note = |sentence: &str, names: &[String]| {
            if !names.is_empty() {
                caveats.push(format!("{sentence}: {}", some_of(names)));
            }
        };
        let by_model: Vec<String> = self
            .left_by_model
            .present()
            .map(|leftover| leftover.name.clone())
            .collect();
        note(
            "the pass may rest on what the model's commands wrote, which apply does not deliver",
            &by_model,
        );

        // What this test has written again is its own output, and the user's own run of it will make that too.
        let names_now: BTreeSet<&str> = left_now
            .iter()
            .map(|leftover| leftover.name.as_str())
            .collect();
        let mut by_tests = Vec::new();
        for leftover in self
            .left_by_tests
            .present()
            .filter(|leftover| !leftover.is_cache)
        {
            if !names_now.contains(leftover.name.as_str()) || self.staging.has_dropped_a_file {
                by_tests.push(leftover.name.clone());
            }
        }
        note(
            "the pass may rest on what earlier runs of the test left, which apply does not deliver",
            &by_tests,
        );
        note(
            "the test's verdict may rest on files that a rehearsal hides",
            &self.secrets,
        );

        note(
            "the test ran without your new edits, which overlap the draft's, in",
            &self.staging.overlapped,
        );

        // A test can pass by failing to read, as `! grep` does, or by finding an old file, as `test -e` does.
        if self.view.relocation().is_some() && finished.succeeded() {
            note(
                "the test ran in a private copy, and could not read what it names by the real path, where it finds \
                 your files without the draft; see",
                &real_paths::places_with_real_path(workspace, script, &finished.output),
            );
        }
        caveats
    }

    /// The model knows the files by their real paths.
    fn translate(&self, finished: &mut CommandOutput) {
        if let Some(relocation) = self.view.relocation() {
            let output = relocation.outward(finished.output.as_bytes());
            finished.output = String::from_utf8_lossy(&output).into_owned();
        }
    }
}
