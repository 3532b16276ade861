//! Replies from a model without tools, which hold the files themselves. Plain code in a fence is what a small model
//! writes best: nothing in it is escaped, and nothing must be copied exactly. Each file becomes a call to an ordinary
//! tool, and so meets that tool's guards.

mod calls;
mod diff;
mod fences;
mod json;
mod parts;
mod plan;
mod question;
mod target;

pub use json::starts_object;

use super::Agent;
use super::guard::Fault;
use super::recover::{self, Found};
use super::turn::Turn;
use crate::error::Result;
use crate::event::Event;
use crate::message::{Call, Message};
use crate::prompt;
use crate::text::{counted, some_of};
use plan::{Plan, Planner};
pub use question::{Wanted, asks_for_commit_message};
use std::collections::BTreeSet;
use target::Targets;

/// A linter may object to code that the model never touched. So after these rounds the files stand as they are.
const MAX_ROUNDS_FOR_CHECK: u32 = 2;

pub struct Files {
    plan: Plan,
    /// What the model said.
    text: String,
    /// The text is from inside JSON, which was held back from the screen.
    is_json: bool,
}

impl Files {
    pub fn is_json(&self) -> bool {
        self.is_json
    }
}

fn call(tool: &str, arguments: String) -> Call {
    Call {
        name: tool.to_owned(),
        arguments,
        ..Call::default()
    }
}

/// Cuts a reply that went round in circles back to its first round. Returns whether a whole block is left.
pub fn keep_first_round(message: &mut Message) -> bool {
    let blocks = fences::read(&message.content).blocks;
    let mut earlier = BTreeSet::new();
    let Some(first_repeat) = blocks
        .iter()
        .position(|block| !earlier.insert(block.code.as_str()))
    else {
        return false;
    };
    let end = blocks[first_repeat - 1].end;
    message.content.truncate(end);
    true
}

impl Agent<'_> {
    pub(super) fn read_files(&mut self, message: &mut Message) -> Turn {
        message.calls.clear();
        if let Some(skill) = self.skill_asked_for(&message.content) {
            return Turn::Skill(skill);
        }
        if message.content.trim().is_empty() {
            // LM Studio may deliver the JSON as reasoning.
            if json::read(&message.reasoning.text).is_none() {
                return Turn::Unfinished(Fault::Empty);
            }
            message.content = std::mem::take(&mut message.reasoning.text);
        }
        match json::read(&message.content) {
            Some(object) => {
                let calls = object
                    .files
                    .iter()
                    .map(|file| call("write_file", file.encoded()))
                    .collect();
                Turn::Files(Files {
                    plan: Plan {
                        calls,
                        ..Plan::default()
                    },
                    text: object.answer,
                    is_json: true,
                })
            }
            None if json::is_attempted(&message.content) => {
                Turn::Unfinished(Fault::Files(prompt!("nudge_files").to_owned()))
            }
            None => self.read_fences(message),
        }
    }

    fn read_fences(&mut self, message: &Message) -> Turn {
        let text = &message.content;
        let fenced = fences::read(text);
        if fenced.is_unclosed {
            return Turn::Unfinished(Fault::Files(prompt!("nudge_files").to_owned()));
        }
        let task = self.tasks.last().map_or("", String::as_str);
        let targets = Targets {
            workspace: &self.env.context.workspace,
            task,
        };
        let mut planner = Planner::new(targets, self.conversation.messages());
        planner.add_all(fenced.blocks, self.wanted == Wanted::Change);
        let mut plan = planner.finish(self.guards_tests);
        // An answer quotes parts of files. To refuse those would press the model for a change that nobody asked for.
        if self.wanted == Wanted::Answer || (self.wanted == Wanted::Either && plan.calls.is_empty())
        {
            plan = Plan {
                is_only_shown: !plan.calls.is_empty() || !plan.refusals.is_empty(),
                unplaced: plan.unplaced,
                ..Plan::default()
            };
        }

        // A call is of no use to a model without tools, and it is no answer either.
        if plan.calls.is_empty()
            && matches!(
                recover::from_text(&mut message.clone(), &self.tools),
                Found::Calls | Found::Broken | Found::Unclear
            )
        {
            return Turn::Unfinished(Fault::Files(prompt!("nudge_files").to_owned()));
        }
        // Such blocks may be a change that went wrong, or a part of an answer. Where structure leaves a doubt, the
        // model is asked, once.
        let does_nothing = plan.calls.is_empty() && plan.refusals.is_empty();
        let is_in_doubt =
            does_nothing && self.wanted.needs_change() && (plan.unplaced > 0 || plan.is_echo);
        if is_in_doubt && !std::mem::replace(&mut self.progress.was_asked_again, true) {
            let nudge = if plan.is_echo {
                prompt!("nudge_unchanged")
            } else {
                prompt!("nudge_unnamed")
            };
            return Turn::Unfinished(Fault::Files(nudge.to_owned()));
        }
        Turn::Files(Files {
            plan,
            text: text.trim().to_owned(),
            is_json: false,
        })
    }

    /// Gives the answer, or what to tell the model about the files that were refused.
    pub(super) fn write_files(
        &mut self,
        files: Files,
    ) -> Result<std::result::Result<String, Fault>> {
        let Plan {
            calls,
            mut refusals,
            unplaced,
            spared_tests,
            is_only_shown,
            ..
        } = files.plan;
        let start = self.env.context.workspace.fork();
        let count = calls.len();
        let mut failed_check = None;
        for (index, mut call) in calls.into_iter().enumerate() {
            let mut call = self.tools.check(&mut call);
            call.more_writes_follow = index + 1 < count;
            let result = self.env.context.dispatch(call)?;
            self.progress.note_result(&result);
            if result.error.is_some() || result.has_warning {
                refusals.push(result.text);
            } else if result.fails_check {
                failed_check = Some(result.text);
            }
        }
        if !refusals.is_empty() {
            self.progress.note_refused_write();
            refusals.extend(failed_check);
            return Ok(Err(Fault::Files(format!(
                "{}\n{}",
                prompt!("nudge_refused_files"),
                refusals.join("\n")
            ))));
        }

        if let Some(text) = failed_check
            && self.progress.rounds_for_check < MAX_ROUNDS_FOR_CHECK
        {
            self.progress.rounds_for_check += 1;
            return Ok(Err(Fault::FailedCheck(format!(
                "{text}\n{}",
                prompt!("nudge_failed_check")
            ))));
        }

        // A commit message may go straight to git, so nothing is added to a plain answer.
        if self.wanted == Wanted::Answer && count == 0 && !is_only_shown && !files.is_json {
            return Ok(Ok(files.text));
        }
        // Otherwise the outcome is stated, since a model may claim a change that it did not make.
        let changed = self.env.context.workspace.changed_since(&start).len();
        let mut outcome = match changed {
            0 if self.progress.has_written => {
                "No further change: the model gave no more code for a file.".to_owned()
            }
            0 => "No change: the model gave no new code for a file.".to_owned(),
            _ => format!("The model changed {}.", counted(changed, "file")),
        };
        if is_only_shown {
            outcome =
                "No change: the task was read as a question. To have this code written, ask for the change."
                    .to_owned();
        }
        if unplaced > 0 {
            outcome += &format!(
                " Not written: {} under no file's name.",
                counted(unplaced, "block")
            );
        }
        if !spared_tests.is_empty() {
            outcome += &format!(
                " Not written: its change to {}; to allow that, name the test in the task.",
                some_of(&spared_tests)
            );
        }
        let answer = format!("{}\n\n{outcome}", files.text)
            .trim_start()
            .to_owned();
        let unshown = if files.is_json { &answer } else { &outcome };
        self.env.front().event(&Event::Text {
            text: &format!("\n{unshown}"),
        });
        Ok(Ok(answer))
    }
}
