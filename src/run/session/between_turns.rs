//! What the user does in a session without the model: their own commands, the test, and a return to an earlier run.
//! None of it is saved as a run.

use super::Session;
use crate::error::Result;
use crate::event::{Frontend, Question};
use crate::process::{self, CommandOutput, Limits};
use crate::record::store::{Note, Store};
use crate::run::catch_up;
use crate::run::resume::{ResumedRun, about_earlier_test};
use crate::run::verify;
use crate::settings::{CommandSettings, Mode};
use crate::tools::shell::blank_old_values;
use crate::workspace::Workspace;
use crate::{fail, keys, redact};

impl Session {
    /// The files as the next turn will find them: the disk, under what still waits of the draft.
    pub fn workspace_now(&self) -> Result<Workspace> {
        let mut workspace = self.context.workspace.clone();
        if let Some(id) = self.last_run_id() {
            catch_up::update_draft(&mut workspace, &self.store()?, id)?;
        }
        Ok(workspace)
    }

    /// Goes on from the run `name`. If that cannot be read, the present conversation stays.
    pub fn resume(&mut self, name: &str) -> Result<()> {
        let root = self.context.workspace.root.clone();
        let mut workspace = Workspace::new(&root);
        let run = ResumedRun::load(&self.store()?, name, &mut workspace)?;
        self.start_afresh(&root);
        if let Some(notice) = about_earlier_test(&self.store()?, &run, self.test()) {
            self.sink.notice(&notice);
        }
        self.context.workspace = workspace;
        self.last_run = Some(run);
        Ok(())
    }

    pub fn test(&self) -> Option<&str> {
        self.work.test.as_deref()
    }

    /// Keeps the model from being told of a failure that the user has since tested again, or set aside.
    pub fn forget_test_failure(&self) -> Result<()> {
        match self.last_run_id() {
            Some(id) => Note::TestFailure.save(&self.store()?.run_folder(id), None),
            None => Ok(()),
        }
    }

    /// In `ask` mode, fails unless the user agrees.
    pub fn confirm_command(&self, command: &str) -> Result<()> {
        self.context.confirm(&Question::Command { command })
    }

    /// Runs the test now. The next message tells the model how it went.
    pub fn run_test(&mut self, settings: &CommandSettings) -> Result<()> {
        let Some(command) = self.work.test.clone() else {
            fail!("there is no test yet; give one, as in: /test cargo test");
        };
        let workspace = self.workspace_now()?;
        workspace.learn_secrets();
        // Only a rehearsal can show a command a draft that is not written.
        let output = if self.work.mode.is_real() && !workspace.draft.has_effect() {
            let shell = process::shell(&command, &workspace.root, settings);
            self.run_for_user(shell, Limits::for_test(settings))?
        } else {
            self.rehearse_test(&command, workspace)?
        };
        let context = &self.context;
        verify::announce(
            &command,
            &output,
            &context.workspace.root,
            context.budget,
            self.sink,
        );
        self.about_test = Some(verify::for_first_request(context, &command, Some(&output)));
        self.forget_test_failure()
    }

    fn rehearse_test(&mut self, command: &str, workspace: Workspace) -> Result<CommandOutput> {
        let store = Store::create(&workspace.root)?;
        let context = &mut self.context;
        // The session's own workspace is put back, so that the next turn still finds what has changed, and tells it.
        let own_workspace = std::mem::replace(&mut context.workspace, workspace);
        context.mode = Mode::Rehearse;
        let output = context
            .prepare_shell(&store.folder, true)
            .and_then(|()| context.run_test(command));
        context.mode = self.work.mode;
        context.workspace = own_workspace;
        if output.as_ref().is_ok_and(CommandOutput::succeeded) {
            for caveat in context.shell.caveats() {
                self.sink.notice(caveat);
            }
        }
        output
    }

    /// A command that the user has typed. In every mode it is real, and has their whole environment but the API keys.
    pub fn run_own_command(
        &self,
        script: &str,
        settings: &CommandSettings,
    ) -> Result<CommandOutput> {
        let workspace = &self.context.workspace;
        let mut shell = process::shell(script, &workspace.root, settings);
        let mut passed = Vec::new();
        for (name, value) in std::env::vars_os() {
            // What kodr has set stays, such as TERM: the command has no terminal.
            let is_set = shell.get_envs().any(|(other, _)| other == name);
            // An editor would wait for one until the time-out.
            let is_editor = name == "VISUAL" || name.as_encoded_bytes().ends_with(b"_EDITOR");
            if !is_set && !is_editor && !keys::VARIABLES.iter().any(|key| name == *key) {
                passed.push(name.to_string_lossy().into_owned());
                shell.env(name, value);
            }
        }
        // The output is blanked as it comes, so the secrets must be known first.
        redact::learn_variables(&passed);
        workspace.learn_secrets();
        self.run_for_user(shell, Limits::for_command(settings))
    }

    fn run_for_user(&self, shell: std::process::Command, limits: Limits) -> Result<CommandOutput> {
        let mut finished = process::run(shell, limits, self.sink)?;
        blank_old_values(&mut finished);
        Ok(finished)
    }
}
