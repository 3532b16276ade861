//! The agent loop: ask the model, run the tools that it calls, and go round again until it answers.
//! The conversation only grows, except in compaction, and is always one that any chat template accepts.

mod compaction;
mod environment;
pub mod files;
pub mod guard;
pub mod history;
mod images;
mod progress;
pub mod recover;
mod repetition;
mod request;
mod result;
mod skills;
mod turn;
mod watcher;

pub use environment::Environment;
pub use guard::stuck;

use crate::error::Result;
use crate::message::{Message, Role};
use crate::model::conversation::Conversation;
use crate::tools::{CheckedCall, ToolSet};
use guard::{Fault, LoopGuard};
use history::ReplyFormat;
use progress::Progress;
use turn::Turn;

/// One conversation, with its own tools. The builder, the reviewer and the summariser are all agents.
pub struct Agent<'a> {
    pub env: Environment<'a>,
    tools: ToolSet,
    format: ReplyFormat,
    conversation: Conversation,
    /// What the user has asked for, oldest first. Compaction keeps these word for word.
    tasks: Vec<String>,
    pub progress: Progress,
    /// Stop as soon as its calls keep failing, because there is another way to try.
    pub may_change_over: bool,
    /// Plain code from this agent may not change a test along with the code that it tests.
    pub guards_tests: bool,
    /// What the blocks of code in a reply without tools are taken for.
    pub wanted: files::Wanted,
}

impl Agent<'_> {
    /// Returns the model's answer.
    pub fn work(&mut self) -> Result<String> {
        let mut guard = LoopGuard::new(self.env.front());
        loop {
            self.env.check_turns()?;
            let (reply, turn) = self.ask()?;
            self.env.record.summary.turns += 1;
            self.add(reply)?;

            let fault = match turn {
                Turn::Answer(answer) => return Ok(answer),
                Turn::Calls(calls) => {
                    self.run_calls(calls, &mut guard)?;
                    self.check_calls()?;
                    continue;
                }
                Turn::Skill(skill) => {
                    self.send_skill(&skill, &mut guard)?;
                    continue;
                }
                Turn::Files(files) => match self.write_files(files)? {
                    Ok(answer) => return Ok(answer),
                    Err(fault) => fault,
                },
                Turn::Unfinished(fault) => fault,
            };
            match fault {
                Fault::BrokenCall => self.check_calls()?,
                // It has been asked once already, so it cannot send a call alone.
                Fault::UnclearCall if guard.has_just_seen(&fault) => self.change_over()?,
                _ => {}
            }
            // The guard fails once nudging has not helped, which ends the loop.
            let nudge = guard.after_fault(fault)?;
            self.add(Message::new(Role::User, nudge))?;
        }
    }

    /// Runs the calls of one reply in order, and answers each.
    fn run_calls(&mut self, calls: Vec<CheckedCall>, guard: &mut LoopGuard) -> Result<()> {
        let mut calls = calls.into_iter().peekable();
        while let Some(mut call) = calls.next() {
            call.more_writes_follow = calls.peek().is_some_and(|next| next.is_write);
            let id = call.id.clone();
            guard.note_call(&call);
            let result = self.env.context.dispatch(call)?;
            guard.note_result(&result);
            self.progress.note_result(&result);
            let mut message = self.message_for(&id, result);
            // A nudge rides on the last result, because some templates allow no user message after one.
            let is_last = calls.peek().is_none();
            let verdict = if is_last {
                guard.after_calls()
            } else {
                Ok(None)
            };
            if let Ok(Some(nudge)) = verdict {
                message.content += &format!("\n\n{nudge}");
            }
            // The result is added even if the guard stops the run, so that it can be continued.
            self.add(message)?;
            verdict?;
        }
        Ok(())
    }
}
