//! A single question about the work so far, asked outside the conversation. Compaction and memory both ask one.

use super::Agent;
use crate::error::Result;
use crate::message::{Message, Role};
use crate::model::ReplyShape;
use crate::model::conversation::Conversation;
use crate::text::brief;
use crate::tokens::Budget;

impl Agent<'_> {
    pub fn ask_once(
        &mut self,
        instructions: &str,
        text: &str,
        max_tokens: Option<usize>,
    ) -> Result<String> {
        let messages = vec![
            Message::new(Role::System, instructions),
            Message::new(Role::User, text),
        ];
        let mut conversation = Conversation::new(self.model.dialect, None, messages);
        let reply = self.model.call(
            &mut conversation,
            ReplyShape {
                max_tokens,
                format: None,
            },
            &mut |_| true,
            self.settings,
            self.record,
        )?;
        Ok(reply.message.content.trim().to_owned())
    }
}

/// The turns as plain text, with each piece kept short.
pub fn transcript(turns: &[Message]) -> String {
    let describe = |message: &Message| {
        let calls: String = message
            .calls
            .iter()
            .map(|call| format!(" [{} {}]", call.name, brief(&call.arguments, 200)))
            .collect();
        format!(
            "{:?}: {}{calls}\n",
            message.role,
            Budget::of_bytes(600).ends(&message.content)
        )
    };
    turns.iter().map(describe).collect()
}
