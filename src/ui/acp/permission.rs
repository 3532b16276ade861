//! A question under `--ask`, as the editor's request for permission. Only a clear yes is a yes.

use super::connection;
use super::object::object;
use super::panel::Panel;
use crate::error::{Error, Result};
use crate::event::{Answer, Question};
use crate::text::brief;
use crate::ui::render::harmless;
use crate::{fail, os};
use std::time::Duration;

const ONCE: &str = "allow_once";
const ALWAYS: &str = "allow_always";
const NO: &str = "reject_once";

impl Panel {
    pub(super) fn ask_permission(&self, question: &Question) -> Result<Answer> {
        let is_allowed = match question {
            Question::Change { files, .. } => {
                let is_own_call = self.ensure_call("Write these changes", "edit");
                if let Some(call) = &mut self.state().call {
                    call.propose(&self.known_as, files);
                }
                let is_allowed = self.allows_change()?;
                if is_own_call {
                    self.end_call(is_allowed, "");
                }
                is_allowed
            }
            Question::Command { command } => self.allows_command("command", command)?,
            Question::Call { call } => self.allows_command("call", call)?,
        };
        Ok(if is_allowed {
            Answer::Yes
        } else {
            Answer::No(String::new())
        })
    }

    fn allows_change(&self) -> Result<bool> {
        if self.state().allows_edits {
            return Ok(true);
        }
        let choice = self.choose("Allow all edits in this session", "")?;
        self.state().allows_edits = choice == ALWAYS;
        Ok(choice != NO)
    }

    /// `kind` is "command" or "call".
    fn allows_command(&self, kind: &str, command: &str) -> Result<bool> {
        let key = format!("{kind} {command}");
        let is_own_call = self.ensure_call(command, "execute");
        if self.state().allowed_commands.contains(&key) {
            return Ok(true);
        }
        // Some editors show only the title, so it has all of the command. A carriage return must not vanish from it.
        let shown = harmless(&command.replace('\r', "␍")).into_owned();
        if let Some(call) = &mut self.state().call {
            call.title = shown.replace('\n', " ⏎ ");
        }
        let choice = self.choose(&format!("Always allow this exact {kind}"), &shown)?;
        if choice == ALWAYS {
            self.state().allowed_commands.insert(key);
        }
        if choice == NO && is_own_call {
            self.end_call(false, "");
        }
        Ok(choice != NO)
    }

    /// About the call that is running. Each option's id is its kind.
    fn choose(&self, always: &str, text: &str) -> Result<&'static str> {
        let fields = |status: &str, text: &str| {
            let state = self.state();
            state
                .call
                .as_ref()
                .expect("a question has a call")
                .fields(status, text)
        };
        let options = [(ONCE, "Allow"), (ALWAYS, always), (NO, "Reject")].map(|(kind, name)| {
            object()
                .text("optionId", kind)
                .text("name", name)
                .text("kind", kind)
        });
        let params = object()
            .with("toolCall", &fields("pending", text))
            .list("options", &options);
        let result = match connection::ask("session/request_permission", &params, Duration::MAX)? {
            Ok(result) => result,
            Err(failure) => fail!(
                "nothing was done, since the editor could not ask the user: {}",
                brief(&failure.message, 200)
            ),
        };
        let outcome = &result["outcome"];
        if outcome["outcome"] == "cancelled" {
            os::set_cancelled(true);
            return Err(Error::interrupted());
        }
        let is_chosen = |id: &&str| outcome["outcome"] == "selected" && outcome["optionId"] == *id;
        let choice = [ONCE, ALWAYS].into_iter().find(is_chosen).unwrap_or(NO);
        if choice != NO {
            self.update("tool_call_update", &fields("in_progress", ""));
        }
        Ok(choice)
    }
}
