//! Watches a reply as it streams: passes its text on, holds back what may be a call's markup, and stops a model that
//! has begun to repeat itself. Each byte is looked at a bounded number of times.

use super::history::ReplyFormat;
use super::recover::{LOOKAHEAD, OPENING_BYTES, opens_call};
use crate::event::{Event, Front};
use crate::model::reply::Reply;
use crate::os::find;
use crate::tools::ToolSet;

/// Text is a loop if one of these spans at its end is a single piece, four or more times over.
const SPANS: [usize; 2] = [3 * 1024, 16 * 1024];

pub struct StreamWatcher {
    front: Front,
    tools: ToolSet,
    format: ReplyFormat,
    attempt: u32,
    /// How much of the text has been passed on.
    shown: usize,
    is_holding: bool,
    reasoning_shown: usize,
    /// The lengths of the text and the reasoning when they were last checked for loops.
    checked: [usize; 2],
}

impl StreamWatcher {
    pub fn new(front: Front, tools: ToolSet, format: ReplyFormat) -> StreamWatcher {
        let is_holding = format == ReplyFormat::Files;
        StreamWatcher {
            front,
            tools,
            format,
            attempt: 0,
            shown: 0,
            is_holding,
            reasoning_shown: 0,
            checked: [0; 2],
        }
    }

    /// Returns whether to read on.
    pub fn see(&mut self, reply: &Reply) -> bool {
        let (text, reasoning) = (&reply.message.content, &reply.message.reasoning.text);
        if reply.attempt != self.attempt
            || text.len() < self.shown
            || reasoning.len() < self.reasoning_shown
        {
            *self = StreamWatcher::new(self.front, self.tools.clone(), self.format);
            self.attempt = reply.attempt;
        }
        if let Some(new) = reasoning
            .get(self.reasoning_shown..)
            .filter(|new| !new.is_empty())
        {
            self.front.event(&Event::Reasoning { text: new });
        }
        self.reasoning_shown = reasoning.len();
        if !self.is_holding {
            let end = self.safe_end(text);
            self.show(text.get(self.shown..end).unwrap_or_default());
        }
        // Held text may be a file's content, which may well repeat itself for a while.
        let spans = &SPANS[usize::from(self.is_holding)..];
        let is_stuck =
            repeats(text, self.checked[0], spans) || repeats(reasoning, self.checked[1], &SPANS);
        self.checked = [text.len(), reasoning.len()];
        !is_stuck
    }

    /// Where the text stops being certainly prose.
    fn safe_end(&mut self, text: &str) -> usize {
        for (at, byte) in text.bytes().enumerate().skip(self.shown) {
            if OPENING_BYTES.contains(&byte) {
                self.is_holding = opens_call(&text[at..], &self.tools);
                if self.is_holding || text.len() - at < LOOKAHEAD {
                    return at;
                }
            }
        }
        text.len()
    }

    fn show(&mut self, text: &str) {
        if !text.is_empty() {
            self.front.event(&Event::Text { text });
        }
        self.shown += text.len();
    }

    /// `text` is the reply's text once it has ended, when a thought may have been taken off its front.
    pub fn note_end(&mut self, text: &str) {
        self.shown = self
            .shown
            .saturating_sub(self.checked[0].saturating_sub(text.len()));
    }

    /// Shows what was held back of `prose`, which is the text without its calls and template tokens.
    pub fn show_rest(&mut self, prose: &str) {
        self.show(prose.get(self.shown..).unwrap_or_default());
    }
}

fn repeats(text: &str, checked: usize, spans: &[usize]) -> bool {
    spans.iter().any(|&span| {
        let is_due = text.len() >= span && text.len() / (span / 2) > checked / (span / 2);
        let Some(end) = is_due.then(|| &text.as_bytes()[text.len() - span..]) else {
            return false;
        };
        // A loop's last words have been said before, which is far cheaper to rule out than a period.
        find(&end[..span - 1], &end[span - 32..]).is_some() && shortest_period(end) <= span / 4
    })
}

/// By the Knuth-Morris-Pratt table: `borders[i]` is the longest proper prefix of `bytes[..=i]` that also ends it.
fn shortest_period(bytes: &[u8]) -> usize {
    let mut borders = vec![0u16; bytes.len()];
    let mut border = 0;
    for (index, byte) in bytes.iter().enumerate().skip(1) {
        while border > 0 && bytes[border] != *byte {
            border = usize::from(borders[border - 1]);
        }
        border += usize::from(bytes[border] == *byte);
        borders[index] = border as u16;
    }
    bytes.len() - border
}
