//! Reading a reply: what does it amount to? Nothing here acts; that is for the loop alone.

use super::Agent;
use super::files::{self, Files};
use super::guard::Fault;
use super::history::ReplyFormat;
use super::recover::{self, Found};
use crate::message::Message;
use crate::model::FinishReason;
use crate::prompt;
use crate::text::counted;
use crate::tools::skill_files::Skill;
use crate::tools::{Access, CheckedCall};

pub enum Turn {
    Answer(String),
    Calls(Vec<CheckedCall>),
    /// From a model without tools.
    Files(Files),
    /// Such a model asks for a skill's text.
    Skill(Skill),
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
            (FinishReason::Complete, ReplyFormat::Files) if self.calls_external_tool(message) => {
                self.read_calls(message)
            }
            (FinishReason::Complete, ReplyFormat::Files) => self.read_files(message),
            (FinishReason::Complete, ReplyFormat::ToolCalls) => self.read_calls(message),
        }
    }

    /// A small model changes files by plain code, with that format's guards, but may have MCP tools beside it.
    fn calls_external_tool(&self, message: &Message) -> bool {
        if !self.tools.has_external() {
            return false;
        }
        let mut read = message.clone();
        let found = recover::from_text(&mut read, &self.tools);
        if read.calls.is_empty() {
            return matches!(found, Found::Broken | Found::Unclear)
                && !message.content.contains("```");
        }
        read.calls.iter_mut().all(|call| {
            recover::check(call, &self.tools);
            self.tools
                .named(&call.name)
                .is_none_or(|tool| tool.access == Access::External)
        })
    }

    fn read_calls(&mut self, message: &mut Message) -> Turn {
        let found = recover::from_text(message, &self.tools);
        if !self.env.model.dialect.template_drops_calls {
            message.as_written = None;
        }
        if !message.calls.is_empty() {
            return Turn::Calls(self.prepare_calls(message, found == Found::Calls));
        }
        match found {
            Found::Broken => return Turn::Unfinished(Fault::BrokenCall),
            // Asked to send the call alone or to answer, the model has quoted it again. So that is its answer.
            Found::Quotation if self.was_told(prompt!("nudge_unclear_call")) => self
                .env
                .front()
                .notice("the answer quotes a tool call, which was not run"),
            Found::Quotation | Found::Unclear => return Turn::Unfinished(Fault::UnclearCall),
            Found::Nothing | Found::Calls => {}
        }

        // Markdown's emphasis may close after the last sign.
        let text = message.content.trim_end().trim_end_matches(['*', '_']);
        // Dots may also be a manner of speaking, so they are questioned only once.
        let trails_off = (text.ends_with("...") || text.ends_with('…'))
            && !self.was_told(prompt!("nudge_announcement"));
        if message.content.trim().is_empty() {
            Turn::Unfinished(Fault::Empty)
        } else if text.ends_with([':', '：']) || trails_off {
            Turn::Unfinished(Fault::Announcement)
        } else {
            Turn::Answer(message.content.clone())
        }
    }

    fn prepare_calls(&mut self, message: &mut Message, were_text: bool) -> Vec<CheckedCall> {
        let sent = message.calls.len();
        let calls = recover::prepare(message, &self.tools, self.conversation.messages());
        if calls.len() < sent {
            // The model's own text would show it the repeats again, as calls that got no result.
            message.as_written = None;
            let repeats = counted(sent - calls.len(), "repeated call");
            self.env
                .front()
                .notice(&format!("skipped {repeats} in the model's reply"));
        }
        let recovered = calls.iter().filter(|call| were_text || call.is_repaired);
        self.env.record.summary.recovered_calls += recovered.count() as u32;
        calls
    }

    /// Whether the reply that is being read answers `nudge`.
    fn was_told(&self, nudge: &str) -> bool {
        let last = self.conversation.messages().last();
        last.is_some_and(|message| message.content == nudge)
    }
}
