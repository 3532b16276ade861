//! Changes to the conversation. Each reaches the journal first, so that a run can be continued from any point.

use super::Agent;
use crate::error::Result;
use crate::message::{Message, Role};
use crate::prompt;
use crate::record::journal::Entry;
use std::borrow::Cow;

impl Agent<'_> {
    pub fn add(&mut self, message: Message) -> Result<()> {
        let kind = if self.is_aside { "aside" } else { "message" };
        self.record.append(&Entry {
            message: Some(Cow::Borrowed(&message)),
            ..Entry::of(kind)
        })?;
        self.conversation.push(message);
        self.save_sights()
    }

    pub fn replace_history(&mut self, messages: Vec<Message>) -> Result<()> {
        if !self.is_aside {
            self.record.append(&Entry {
                messages: Some(Cow::Borrowed(&messages)),
                ..Entry::of("history")
            })?;
        }
        self.conversation.replace(messages);
        self.toolbox.workspace.seen.mark_all_unsaved();
        self.save_sights()
    }

    fn save_sights(&mut self) -> Result<()> {
        let seen = &mut self.toolbox.workspace.seen;
        for path in std::mem::take(&mut seen.unsaved)
            .into_iter()
            .filter(|_| !self.is_aside)
        {
            let seen_file = seen.files.get(&path).copied();
            self.record.append(&Entry {
                seen: seen_file.map(|seen_file| (path.into(), seen_file)),
                ..Entry::of("seen")
            })?;
        }
        Ok(())
    }
}

/// What a stopped conversation lacks before the user can speak again: a result for every call, and a last word from
/// the assistant. Strict templates refuse a history without them.
pub fn closing(messages: &[Message]) -> Vec<Message> {
    let results = messages
        .iter()
        .rev()
        .take_while(|message| message.role == Role::Tool)
        .count();
    let unanswered = messages
        .iter()
        .nth_back(results)
        .into_iter()
        .flat_map(|message| message.calls.iter().skip(results));
    let mut closing: Vec<Message> = unanswered
        .map(|call| Message::result(&call.id, prompt!("not_run")))
        .collect();
    if closing
        .last()
        .or(messages.last())
        .is_some_and(|last| matches!(last.role, Role::User | Role::Tool))
    {
        closing.push(Message::new(Role::Assistant, prompt!("stopped")));
    }
    closing
}
