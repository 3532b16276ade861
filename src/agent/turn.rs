//! One turn: a request that fits the window, and what its reply amounts to.

use super::guard::Fault;
use super::recover::{self, CheckedCall, Found};
use super::watcher::StreamWatcher;
use super::{Agent, files_reply};
use crate::error::{Kind, Result};
use crate::message::Message;
use crate::model::reply::Reply;
use crate::model::{ReplyShape, STOPPED_BY_WATCHER};
use crate::prompt;
use crate::text::head;

/// What stays in the history of a reply that was of no use.
const KEPT_OF_FAULT: usize = 400;
const SMALLEST_CEILING: usize = 2000;

pub enum Turn {
    Answer(String),
    Calls(Vec<CheckedCall>),
    Unfinished(Fault),
}

impl Agent<'_> {
    /// Returns the reply as it goes into the history, and what to do about it.
    pub(super) fn ask(&mut self) -> Result<(Message, Turn)> {
        let wants_files = !self.settings.tools && !self.is_aside;
        let mut watcher = StreamWatcher::new(self.record.front, !self.is_aside, !wants_files);
        let Reply {
            mut message,
            finish_reason,
            ..
        } = self.call_model(wants_files, &mut watcher)?;
        watcher.note_end(&message.content);
        let turn = match finish_reason.as_deref() {
            // No call runs from a reply that was cut, not even one that looks whole.
            Some("length" | "max_tokens") => Turn::Unfinished(Fault::Cut),
            Some(STOPPED_BY_WATCHER) => Turn::Unfinished(Fault::Repeating),
            _ if wants_files => files_reply::land(self, &mut message)?,
            _ => self.interpret(&mut message),
        };
        match &turn {
            Turn::Answer(answer) => watcher.show_rest(answer),
            Turn::Calls(_) => watcher.show_rest(&message.content),
            Turn::Unfinished(_) => {
                let kept = head(message.content.trim(), KEPT_OF_FAULT);
                message = Message::new(
                    message.role,
                    if kept.is_empty() {
                        prompt!("stopped")
                    } else {
                        kept
                    },
                );
            }
        }
        Ok((message, turn))
    }

    fn call_model(&mut self, wants_files: bool, watcher: &mut StreamWatcher) -> Result<Reply> {
        self.toolbox.workspace.seen.deliver();
        let limit = self
            .model
            .prompt_limit(self.settings)
            .min(self.conversation.ceiling);
        if self.conversation.tokens() > limit {
            self.compact(limit)?;
        }
        let mut shape = ReplyShape {
            max_tokens: None,
            format: wants_files.then_some(files_reply::RESPONSE_FORMAT),
        };
        let mut has_overflowed = false;
        loop {
            let outcome = self.model.call(
                &mut self.conversation,
                shape,
                &mut |reply| watcher.see(reply),
                self.settings,
                self.record,
            );
            match outcome.as_ref().err().map(|error| error.kind) {
                Some(Kind::Overflow) if !has_overflowed && self.shrink_after_overflow()? => {
                    has_overflowed = true
                }
                Some(Kind::Rejected) if shape.format.take().is_some() => self
                    .record
                    .notice("the server refused the JSON schema; asking without it")?,
                _ => return outcome,
            }
        }
    }

    /// The server counts more tokens than kodr does, or has a smaller window than kodr was told. That is remembered,
    /// unless the request was too small for any real window to have refused it.
    fn shrink_after_overflow(&mut self) -> Result<bool> {
        let limit = self.conversation.tokens() * 3 / 4;
        if limit > SMALLEST_CEILING {
            self.conversation.ceiling = limit;
            self.toolbox.fit_results_to(limit);
        }
        self.compact(limit)
    }

    fn interpret(&mut self, message: &mut Message) -> Turn {
        let found = if self.settings.tools {
            recover::from_text(message)
        } else {
            Found::Nothing
        };
        let calls = recover::prepare(message, &self.offer, self.conversation.messages());
        let recovered = calls
            .iter()
            .filter(|call| found == Found::Calls || call.is_repaired)
            .count();
        self.record.summary.recovered_calls += recovered as u32;
        if found == Found::Quotation && calls.is_empty() {
            self.record
                .front
                .notice("the reply shows a tool call without making it, so that was not run");
        }
        match found {
            _ if !calls.is_empty() => Turn::Calls(calls),
            Found::Broken => Turn::Unfinished(Fault::BrokenCall),
            _ if message.content.trim().is_empty() => Turn::Unfinished(Fault::Empty),
            _ => Turn::Answer(message.content.clone()),
        }
    }
}
