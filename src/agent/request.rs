//! Asking the model: a request that fits the window, and a reply that is shown as it arrives.

use super::history::ReplyFormat;
use super::turn::Turn;
use super::watcher::StreamWatcher;
use super::{Agent, files};
use crate::error::{Kind, Result};
use crate::message::Message;
use crate::model::ReplyShape;
use crate::model::reply::Reply;
use crate::prompt;
use crate::text::head;

/// What stays in the history of a reply that was of no use. More would cost tokens, and invite a repeat.
const KEPT_OF_FAULT: usize = 400;
/// In tokens. No real window refuses a request as small as this.
const SMALLEST_CEILING: usize = 2000;

impl Agent<'_> {
    /// Returns the reply as it goes into the history, and what to do about it.
    pub(super) fn ask(&mut self) -> Result<(Message, Turn)> {
        let mut watcher = StreamWatcher::new(self.env.front(), self.tools.clone(), self.format);
        let Reply {
            mut message,
            finish_reason,
            ..
        } = self.call_model(&mut watcher)?;
        watcher.note_end(&message.content);
        let turn = self.read_reply(&mut message, finish_reason.as_deref());
        match &turn {
            Turn::Answer(_) | Turn::Calls(_) => watcher.show_rest(&message.content),
            Turn::Files(_) => {}
            Turn::Unfinished(_) => {
                // Some servers refuse a history with an empty message in it.
                let kept = match head(message.content.trim(), KEPT_OF_FAULT) {
                    "" => prompt!("stopped"),
                    start => start,
                };
                message = Message::new(message.role, kept);
            }
        }
        Ok((message, turn))
    }

    /// The text of one reply, whatever it is.
    pub(super) fn reply_once(&mut self, max_tokens: Option<usize>) -> Result<String> {
        let shape = ReplyShape {
            max_tokens,
            format: None,
        };
        let reply = self.env.model.call(
            &mut self.conversation,
            shape,
            &mut |_| true,
            self.env.record,
        )?;
        Ok(reply.message.content.trim().to_owned())
    }

    fn call_model(&mut self, watcher: &mut StreamWatcher) -> Result<Reply> {
        self.env.context.workspace.seen.deliver();
        let limit = self.env.model.prompt_limit().min(self.conversation.ceiling);
        if self.conversation.tokens() > limit {
            self.compact(limit)?;
        }
        let mut shape = ReplyShape {
            max_tokens: None,
            format: (self.format == ReplyFormat::Files).then_some(files::RESPONSE_FORMAT),
        };
        let mut has_overflowed = false;
        loop {
            let outcome = self.env.model.call(
                &mut self.conversation,
                shape,
                &mut |reply| watcher.see(reply),
                self.env.record,
            );
            match outcome.as_ref().err().map(|error| error.kind) {
                Some(Kind::Overflow) if !has_overflowed && self.shrink_after_overflow()? => {
                    has_overflowed = true
                }
                Some(Kind::Rejected) if shape.format.take().is_some() => self
                    .env
                    .front()
                    .notice("the server refused the JSON schema; asking without it"),
                _ => return outcome,
            }
        }
    }

    /// The server counts more tokens than kodr does, or has a smaller window than kodr was told. That is remembered
    /// for the rest of the conversation. Returns whether anything was freed.
    fn shrink_after_overflow(&mut self) -> Result<bool> {
        let limit = self.conversation.tokens() * 3 / 4;
        if limit > SMALLEST_CEILING {
            self.conversation.ceiling = limit;
            self.env.context.fit_results_to(limit);
        }
        self.compact(limit)
    }
}
