//! The agent loop: ask the model, run the tools that it calls, and go round again until it answers.
//! The conversation only grows, except in compaction, and is always one that any chat template accepts.

mod compaction;
mod files_reply;
mod guard;
pub mod history;
pub mod question;
pub mod recover;
mod turn;
mod watcher;

use crate::error::{Error, Kind, Result};
use crate::event::Event;
use crate::message::{Message, Role};
use crate::model::Model;
use crate::model::conversation::Conversation;
use crate::record::Record;
use crate::settings::Settings;
use crate::tools::{ToolContext, ToolSet};
use crate::{keys, os};
use guard::LoopGuard;
use recover::CheckedCall;
use turn::Turn;

pub struct Agent<'a> {
    pub settings: &'a Settings,
    pub model: &'a Model,
    pub record: &'a mut Record,
    pub toolbox: &'a mut ToolContext,
    pub offer: ToolSet,
    pub conversation: Conversation,
    /// What the user has asked for, oldest first. Compaction keeps these word for word.
    pub tasks: Vec<String>,
    /// A side conversation, such as the review: it is saved, but neither streamed nor continued.
    pub is_aside: bool,
}

impl Agent<'_> {
    /// Returns the model's answer.
    pub fn work(&mut self) -> Result<String> {
        let mut guard = LoopGuard::default();
        loop {
            if self.record.summary.turns >= self.settings.max_turns {
                return Err(Error::new(
                    Kind::Budget,
                    format!("stopped by --max-turns {}", self.settings.max_turns),
                ));
            }
            let (reply, turn) = self.ask()?;
            self.record.summary.turns += 1;
            self.add(reply)?;
            match turn {
                Turn::Answer(answer) => return Ok(answer),
                Turn::Calls(calls) => self.act(calls, &mut guard)?,
                Turn::Unfinished(fault) => {
                    let nudge = guard.after_fault(fault, self.record)?;
                    self.add(Message::new(Role::User, nudge))?;
                }
            }
        }
    }

    /// Runs the calls of one reply in order, and answers each.
    fn act(&mut self, calls: Vec<CheckedCall>, guard: &mut LoopGuard) -> Result<()> {
        let count = calls.len();
        for (position, call) in (1..).zip(calls) {
            let id = call.id.clone();
            guard.note(call.fingerprint);
            let mut result = self
                .run_tool(call)?
                .unwrap_or_else(|error| format!("Error: {error}"));
            guard.note(crate::text::fingerprint(result.as_bytes()));
            // A nudge rides on the last result, because some templates allow no user message after one.
            let verdict = if position == count {
                guard.after_calls(self.record)
            } else {
                Ok(None)
            };
            if let Ok(Some(nudge)) = verdict {
                result = format!("{result}\n\n{nudge}");
            }
            self.add(Message::result(&id, result))?;
            verdict?;
        }
        Ok(())
    }

    /// The outer error ends the run. The inner one is the tool's, and goes back to the model.
    fn run_tool(&mut self, call: CheckedCall) -> Result<std::result::Result<String, String>> {
        if os::interrupted() {
            return Err(Error::interrupted());
        }
        let name = call.name.as_str();
        let subject = call
            .checked
            .as_ref()
            .map_or("", |(tool, arguments)| arguments.subject(tool));
        self.record.emit(&Event::ToolCall { name, subject })?;
        let outcome = call
            .checked
            .and_then(|(tool, arguments)| self.toolbox.run(tool, &arguments));
        if os::interrupted() && outcome.is_err() {
            return Err(Error::interrupted());
        }
        let outcome = outcome
            .map_err(|error| keys::redact(self.toolbox.budget.ends(&error.message)).into_owned());
        self.record.emit(&Event::ToolResult {
            name,
            error: outcome.as_ref().err().map(String::as_str),
        })?;
        Ok(outcome)
    }
}
