//! `--before-tool`: the user's policy. It runs for real in every mode, on the user's files and never on the draft.
//! It fails closed: only exit code 0 lets a call go ahead.

use super::is_own_answer;
use crate::error::{Cannot, Error, Kind, Result};
use crate::process::{self, CommandOutput, Limits};
use crate::text::{brief, to_json};
use crate::tools::arguments::Arguments;
use crate::tools::json::Json;
use crate::tools::{Access, Tool, ToolContext, move_file};
use crate::{fail, os};
use std::fs;

impl ToolContext {
    /// Fails unless the policy allows the call. It sees the stand-ins that the model wrote, and not the secrets.
    pub(in crate::tools) fn before_tool(
        &mut self,
        tool: &Tool,
        arguments: &Arguments,
    ) -> Result<()> {
        let Some(hook) = &self.hooks.before_tool else {
            return Ok(());
        };
        let outcome = self
            .check_policy_is_unchanged()
            .and_then(|()| self.run_policy(&hook.command, tool, arguments));
        let trouble = match outcome {
            Ok(finished) => {
                // A policy may keep a log or a count in a file that it names.
                for script in self
                    .hooks
                    .before_tool
                    .iter_mut()
                    .flat_map(|hook| &mut hook.scripts)
                {
                    script.refresh();
                }
                let reason = match finished.output.trim() {
                    "" => finished.verdict(),
                    output => output.to_owned(),
                };
                match finished.code() {
                    Some(0) => return Ok(()),
                    code if !is_own_answer(code) => {
                        format!("{} [{}]", brief(&finished.output, 400), finished.verdict())
                    }
                    _ => {
                        let message =
                            format!("refused by the user's policy (--before-tool): {reason}");
                        return Err(Error::new(Kind::Declined, message));
                    }
                }
            }
            Err(error) if os::interrupted() => return Err(error),
            Err(error) => error.message,
        };
        let message = format!(
            "--before-tool cannot run, so the call is refused: {}",
            trouble.trim_start()
        );
        self.workspace.notify(message.clone());
        Err(Error::failed(message))
    }

    fn run_policy(
        &self,
        script: &str,
        tool: &Tool,
        arguments: &Arguments,
    ) -> Result<CommandOutput> {
        let (name, arguments) = (to_json(&tool.name), self.with_real_paths(tool, arguments));
        // A file and not a pipe, so that a policy which reads little or none of a large call blocks nobody.
        let path = self.workspace.draft.run_folder().join("call.json");
        let input = fs::write(
            &path,
            format!("{{\"tool\":{name},\"arguments\":{arguments}}}\n"),
        )
        .and_then(|()| fs::File::open(&path))
        .and_then(|input| fs::remove_file(&path).map(|()| input))
        .cannot("write", path.display())?;

        let mut command = process::trusted(process::usual_shell());
        command
            .args(["-c", "--", script])
            .current_dir(&self.workspace.root);
        process::run_with_input(
            command,
            input,
            Limits::lasting(self.hooks.timeout),
            self.front,
        )
    }

    /// The arguments as JSON. A rule about `db/schema.sql` must hold for `./src/../db/schema.sql`, and for a link.
    fn with_real_paths(&self, tool: &Tool, arguments: &Arguments) -> String {
        let workspace = &self.workspace;
        let mut entries = arguments.entries().to_vec();
        for (name, value) in &mut entries {
            if let ("path" | "to", Json::Text(path), Access::Read | Access::Write) =
                (name.as_str(), value, tool.access)
            {
                let resolved = match (&*tool.name, name.as_str()) {
                    ("move_file", "to") => workspace
                        .resolve_entry(arguments.text("path"))
                        .and_then(|from| {
                            move_file::destination(
                                workspace,
                                &from,
                                path,
                                workspace.is_folder(&from),
                            )
                        }),
                    ("delete_file" | "move_file", _) => workspace.resolve_entry(path),
                    _ => workspace.resolve(path),
                };
                // A path that cannot be resolved is one that the tool refuses, or a skill's.
                match resolved {
                    Ok(root) if root.is_empty() => *path = ".".to_owned(),
                    Ok(resolved) => *path = resolved,
                    Err(_) => {}
                }
            }
        }
        Json::Map(entries).encoded()
    }

    /// A real command can reach what the file tools cannot.
    pub(super) fn check_policy_is_unchanged(&self) -> Result<()> {
        let mut scripts = self.hooks.before_tool.iter().flat_map(|hook| &hook.scripts);
        match scripts.find(|script| script.has_changed()) {
            Some(script) => fail!(
                "{}, which --before-tool uses, has changed since kodr started. Check it, and start kodr again",
                script.name
            ),
            None => Ok(()),
        }
    }

    pub(in crate::tools) fn refuse_change_to_policy(&self, path: &str) -> Result<()> {
        let mut scripts = self.hooks.before_tool.iter().flat_map(|hook| &hook.scripts);
        if scripts.any(|script| script.is(&self.workspace.root.join(path))) {
            fail!(
                "{path} is a part of the user's policy (--before-tool), which tools do not change"
            );
        }
        Ok(())
    }
}
