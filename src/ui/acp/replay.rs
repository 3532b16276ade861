//! Showing a saved conversation again, for `session/load`. It comes from the journals, so it is what the user saw, even
//! where the model's own history has since been compacted.

use super::call::Call;
use super::panel::Panel;
use crate::error::Result;
use crate::event::{Event, Frontend, Live};
use crate::message::Usage;
use crate::record::journal;
use crate::record::store::Store;
use crate::record::summary::Summary;
use crate::workspace::draft::{Draft, State, file_change};
use serde_json::Value;

impl Panel {
    /// `turns` are the conversation's runs, newest first.
    pub fn replay(&self, store: &Store, turns: &[Summary]) -> Result<()> {
        for (age, turn) in turns.iter().enumerate().rev() {
            self.chunk("user_message_chunk", &turn.prompt);
            let folder = store.run_folder(&turn.id);
            let mut verdict = None;
            journal::read_as_json(&folder, &mut |line| self.replay_line(&line, &mut verdict))?;
            self.end_call(verdict == Some(true), "");
            self.replay_changes(&Draft::load(&folder)?, age == 0);
            if let Some(error) = &turn.error {
                self.notice(error);
            }
            self.end_prompt();
            let mut state = self.state();
            state.usage = Usage::sum(state.usage, turn.usage);
        }
        if let Some(last) = turns.first()
            && let (Some(used), Some(size)) = (last.context_tokens, last.window)
        {
            self.event(&Event::Live(Live::Window { used, size }));
        }
        Ok(())
    }

    /// A call's `verdict` is on one line, and its text on the next, if the model was sent any.
    fn replay_line(&self, line: &Value, verdict: &mut Option<bool>) {
        let message = &line["message"];
        if let Some(has_worked) = verdict.take() {
            let result = if message["role"] == "tool" {
                text(&message["content"])
            } else {
                ""
            };
            self.end_call(has_worked, result);
        }
        match text(&line["type"]) {
            "message" if message["role"] == "assistant" => {
                self.event(&Event::Live(Live::Request));
                self.chunk("agent_thought_chunk", text(&message["reasoning"]["text"]));
                let text = text(&message["content"]);
                if !text.is_empty() {
                    self.event(&Event::Text { text });
                }
            }
            "tool_call" => {
                let mut call = Call::to_tool(text(&line["name"]), text(&line["subject"]), None);
                if let Some(path) = line["path"].as_str() {
                    call.locate(&self.known_as, &self.in_editor(path.as_ref()));
                }
                self.begin_call(call);
            }
            "tool_result" => *verdict = Some(line["error"].is_null()),
            "test" => self.event(&Event::Test {
                command: text(&line["command"]),
                passed: line["passed"] == true,
                output: text(&line["output"]),
            }),
            "review" => self.event(&Event::Review {
                text: text(&line["text"]),
            }),
            "notice" => self.notice(text(&line["text"])),
            _ => {}
        }
    }

    /// A run keeps each file's first and last version, so its changes are shown together.
    fn replay_changes(&self, draft: &Draft, is_last_turn: bool) {
        let title = match draft.state {
            _ if draft.is_empty() => return,
            // The next turn has carried it on.
            State::Pending if !is_last_turn => return,
            State::Pending => "The draft, not applied",
            State::Moving | State::Partial => "The changes, partly applied",
            State::Applied => "The changes",
            State::Undone => "The changes, since undone",
        };
        let mut call = Call::new(title, "edit");
        for (path, change) in draft.effective() {
            call.add_change(
                &self.known_as,
                &file_change(path, &change.before, &change.after),
            );
        }
        self.begin_call(call);
        self.end_call(true, "");
    }
}

/// A field that an older kodr did not save reads as empty.
fn text(field: &Value) -> &str {
    field.as_str().unwrap_or("")
}
