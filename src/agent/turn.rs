//! Reading a reply: what does it amount to? Nothing here acts; that is for the loop alone.

use super::Agent;
use super::files::{self, Files};
use super::guard::Fault;
use super::history::ReplyFormat;
use super::recover::{self, Found};
use crate::message::Message;
use crate::model::FinishReason;
use crate::tools::CheckedCall;

pub enum Turn {
    Answer(String),
    Calls(Vec<CheckedCall>),
    /// From a model without tools.
    Files(Files),
    Unfinished(Fault),
}

impl Agent<'_> {
    /// Also tidies `message` for the history: calls that came as text become its calls.
    pub(super) fn read_reply(
        &mut self,
        message: &mut Message,
        finish_reason: FinishReason,
    ) -> Turn {
        match (finish_reason, self.format) {
            // No call runs from a reply that was cut, not even one that looks whole.
            (FinishReason::Length, _) => Turn::Unfinished(Fault::Cut),
            (FinishReason::MalformedCall, _) => Turn::Unfinished(Fault::BrokenCall),
            (FinishReason::StoppedByWatcher, ReplyFormat::Files)
                if files::keep_first_round(message) =>
            {
                self.read_files(message)
            }
            (FinishReason::StoppedByWatcher, _) => Turn::Unfinished(Fault::Repeating),
            (FinishReason::Complete, ReplyFormat::Files) => self.read_files(message),
            (FinishReason::Complete, ReplyFormat::ToolCalls) => self.read_calls(message),
        }
    }

    fn read_calls(&mut self, message: &mut Message) -> Turn {
        let as_written = self
            .env
            .model
            .dialect
            .template_drops_calls
            .then(|| message.content.clone());
        let found = recover::from_text(message, &self.tools);
        // A call that was found in the reasoning is not in that text.
        if found == Found::Calls {
            message.as_written = as_written.filter(|text| *text != message.content);
        }
        let calls = recover::prepare(message, &self.tools, self.conversation.messages());
        let recovered = calls
            .iter()
            .filter(|call| found == Found::Calls || call.is_repaired);
        self.env.record.summary.recovered_calls += recovered.count() as u32;
        if !calls.is_empty() {
            return Turn::Calls(calls);
        }
        if found == Found::Quotation {
            self.env
                .front()
                .notice("the reply shows a tool call without making it, so that was not run");
        }
        if found == Found::Broken {
            Turn::Unfinished(Fault::BrokenCall)
        } else if message.content.trim().is_empty() {
            Turn::Unfinished(Fault::Empty)
        } else {
            Turn::Answer(message.content.clone())
        }
    }
}
