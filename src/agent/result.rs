//! A tool's result as a message, with all that rides on it: images, a skill to keep, and a folder's instructions.

use super::Agent;
use crate::message::Message;
use crate::tools::ToolResult;

impl Agent<'_> {
    /// `id` is the call's.
    pub(super) fn message_for(&mut self, id: &str, result: ToolResult) -> Message {
        let mut message = Message::result(id, result.text);
        message.images = std::mem::take(&mut self.env.context.images);
        if std::mem::take(&mut self.env.context.keeps_result) && result.error.is_none() {
            message.attachments.push(message.content.clone());
        }
        if result.error.is_some() {
            message.content.insert_str(0, "Error: ");
        }
        message.content += &self.instructions_for(result.path.as_deref());
        message
    }
}
