//! Asking the model: a request that fits the window, and a reply that is shown as it arrives.

use super::Agent;
use super::guard::Fault;
use super::turn::Turn;
use super::watcher::StreamWatcher;
use crate::error::{Kind, Result};
use crate::message::Message;
use crate::model::{Completion, FinishReason};
use crate::text::head;
use crate::{fail, prompt};

/// What stays in the history of a reply that was of no use. More would cost tokens, and invite a repeat.
const KEPT_OF_FAULT: usize = 400;
/// In tokens. No real window refuses a request as small as this.
const SMALLEST_CEILING: usize = 2000;

impl Agent<'_> {
    /// Returns the reply as it goes into the history, and what to do about it.
    pub(super) fn ask(&mut self) -> Result<(Message, Turn)> {
        let mut watcher = StreamWatcher::new(self.env.front(), self.tools.clone(), self.format);
        let Completion {
            mut message,
            finish_reason,
        } = self.call_model(&mut watcher)?;
        watcher.note_end(&message.content);
        let turn = self.read_reply(&mut message, finish_reason);
        match &turn {
            Turn::Answer(_) | Turn::Calls(_) => watcher.show_rest(&message.content),
            Turn::Files(files) if files.is_json() => {}
            Turn::Skill(_) => {}
            Turn::Files(_) => watcher.show_rest(&message.content),
            Turn::Unfinished(Fault::Announcement) => watcher.show_rest(&message.content),
            // The model is asked to send this call again, so it must see all of it.
            Turn::Unfinished(Fault::UnclearCall) => {}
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

    /// The text of one reply. It may be cut only if the caller has asked for that, with `max_tokens`.
    pub(super) fn reply_once(&mut self, max_tokens: Option<usize>) -> Result<String> {
        let reply = self.env.model.call(
            &mut self.conversation,
            max_tokens,
            &mut |_| true,
            self.env.record,
        )?;
        if reply.finish_reason != FinishReason::Complete && max_tokens.is_none() {
            fail!("the model did not finish its reply");
        }
        Ok(reply.message.content.trim().to_owned())
    }

    fn call_model(&mut self, watcher: &mut StreamWatcher) -> Result<Completion> {
        self.env.context.workspace.seen.deliver();
        self.hide_images_from_blind_model()?;
        let limit = self.env.model.prompt_limit().min(self.conversation.ceiling);
        if self.conversation.tokens() > limit {
            self.compact(limit)?;
        }
        let mut has_overflowed = false;
        loop {
            let (model, record) = (self.env.model, &mut *self.env.record);
            match model.call(
                &mut self.conversation,
                None,
                &mut |reply| watcher.see(reply),
                record,
            ) {
                // Once only: a second overflow shows that compaction is no cure.
                Err(error) if error.kind == Kind::Overflow && !has_overflowed => {
                    if !self.shrink_after_overflow()? {
                        return Err(error);
                    }
                    has_overflowed = true;
                }
                Err(error) if error.kind == Kind::RefusedImages => {
                    self.after_refused_images(&error)?
                }
                // The server takes no tools, and the user has left kodr no other way to ask.
                Err(error) if error.kind == Kind::BadCall && !self.may_change_over => {
                    fail!("{error}. Use --no-tools, or choose another model")
                }
                outcome => return outcome,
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
