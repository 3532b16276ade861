//! Watches a reply as it streams: passes its text on, holds back what may be a call's markup, and stops a model that
//! has begun to repeat itself. Each byte is looked at a bounded number of times.

use super::files::starts_object;
use super::history::ReplyFormat;
use super::recover::{LOOKAHEAD, OPENING_BYTES, opens_call};
use super::repetition::{Content, has_begun_to_repeat};
use crate::event::{Event, Front};
use crate::model::reply::Reply;
use crate::tools::ToolSet;

pub struct StreamWatcher {
    front: Front,
    tools: ToolSet,
    format: ReplyFormat,
    seen: Seen,
}

/// How far the watcher has come in the reply. A retry starts it over.
#[derive(Default)]
struct Seen {
    attempt: u32,
    text: usize,
    reasoning: usize,
    /// How much of the text has been passed on.
    shown: usize,
    /// The rest may be markup, so it waits for the end of the reply.
    is_holding: bool,
}

impl StreamWatcher {
    pub fn new(front: Front, tools: ToolSet, format: ReplyFormat) -> StreamWatcher {
        StreamWatcher {
            front,
            tools,
            format,
            seen: Seen::default(),
        }
    }

    /// Returns whether to read on.
    pub fn see(&mut self, reply: &Reply) -> bool {
        let (text, reasoning) = (&reply.message.content, &reply.message.reasoning.text);
        if reply.attempt != self.seen.attempt
            || text.len() < self.seen.shown
            || reasoning.len() < self.seen.reasoning
        {
            self.seen = Seen {
                attempt: reply.attempt,
                ..Seen::default()
            };
        }
        if let Some(new) = reasoning
            .get(self.seen.reasoning..)
            .filter(|new| !new.is_empty())
        {
            self.front.event(&Event::Reasoning { text: new });
        }
        if !self.seen.is_holding {
            let end = self.end_of_prose(text);
            self.show_rest(&text[..end]);
        }
        let content = if self.seen.is_holding {
            Content::Markup
        } else {
            Content::Prose
        };
        let is_stuck = has_begun_to_repeat(text, self.seen.text, content)
            || has_begun_to_repeat(reasoning, self.seen.reasoning, Content::Prose);
        self.seen.text = text.len();
        self.seen.reasoning = reasoning.len();
        !is_stuck
    }

    /// Where the text stops being certainly prose.
    fn end_of_prose(&mut self, text: &str) -> usize {
        for (at, byte) in text.bytes().enumerate().skip(self.seen.shown) {
            if !OPENING_BYTES.contains(&byte) {
                continue;
            }
            let rest = &text[at..];
            self.seen.is_holding = match self.format {
                ReplyFormat::ToolCalls => opens_call(rest, &self.tools),
                ReplyFormat::Files => {
                    starts_object(rest)
                        || (self.tools.has_external() && opens_call(rest, &self.tools))
                }
            };
            // With too little after it, it cannot be told yet.
            if self.seen.is_holding || rest.len() < LOOKAHEAD {
                return at;
            }
        }
        text.len()
    }

    /// `text` is the reply's text once it has ended, when a thought may have been taken off its front.
    pub fn note_end(&mut self, text: &str) {
        let taken_off = self.seen.text.saturating_sub(text.len());
        self.seen.shown = self.seen.shown.saturating_sub(taken_off);
    }

    /// Shows what has not been shown of `prose`. At the end, that is the text without its calls and template tokens,
    /// which may be shorter than what has been shown.
    pub fn show_rest(&mut self, prose: &str) {
        if let Some(text) = prose.get(self.seen.shown..).filter(|text| !text.is_empty()) {
            self.front.event(&Event::Text { text });
            self.seen.shown = prose.len();
        }
    }
}
