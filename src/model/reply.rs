//! Assembling one reply. A whole response is treated as a stream of one chunk, so both give the same result.

use super::FinishReason;
use super::chunk::{CallFragment, Chunk, Content, Delta, ReportedUsage, is_sent_back};
use super::json;
use super::thinking::Splitter;
use crate::keys;
use crate::message::{Call, Fields, Message, ReasoningBlock, ReasoningForm, Usage};
use serde_json::Value;
use serde_json::value::RawValue;

pub const MAX_REPLY_BYTES: usize = 10 << 20;
/// What each call and each object adds to the reply's size, beyond its text.
const BYTES_PER_ITEM: usize = 1024;

#[derive(Default)]
pub struct Reply {
    pub message: Message,
    pub(super) ending: Option<Ending>,
    pub usage: Option<Usage>,
    /// Grows whenever the model has produced something.
    pub size: usize,
    /// Counts from zero. A watcher starts over when it changes.
    pub attempt: u32,
    /// How many deltas have come, from the first that held something.
    deltas: usize,
    /// The server's index of each of the message's calls.
    indexes: Vec<Option<i64>>,
    splitter: Splitter,
}

pub(super) enum Ending {
    Known(FinishReason),
    /// The server's own word for it.
    Failed(String),
}

impl Reply {
    pub(super) fn new(attempt: u32) -> Reply {
        Reply {
            attempt,
            ..Reply::default()
        }
    }

    pub(super) fn finish_reason(&self) -> Option<FinishReason> {
        match self.ending {
            Some(Ending::Known(reason)) => Some(reason),
            _ => None,
        }
    }

    pub(super) fn add(&mut self, chunk: Chunk) {
        if let Some(usage) = chunk.usage.0.and_then(ReportedUsage::counted) {
            self.usage = Some(usage);
        }
        let Some(choice) = chunk.choices.and_then(|choices| choices.into_iter().next()) else {
            return;
        };
        if let Some(name) = choice.finish_reason.filter(|name| !name.is_empty()) {
            self.note_ending(name);
        }
        let has_delta = choice.delta.is_some();
        if let Some(delta) = choice.delta {
            self.add_delta(*delta, false);
            self.deltas += usize::from(self.size > 0);
        }
        // Some servers send both: in a stream the message repeats the deltas, and otherwise the delta is empty.
        if let Some(whole) = choice.message
            && (!has_delta || self.size == 0)
        {
            self.add_delta(*whole, true);
        }
    }

    /// For a chunk that has nothing else.
    pub(super) fn add_only(&mut self, content: Content) {
        self.add_content(content, false);
        self.deltas += usize::from(self.size > 0);
    }

    /// Servers count only at the end. A local one sends a token at a time, and a hosted one often several.
    pub(super) fn estimated_tokens(&self) -> usize {
        const BYTES_PER_LONG_TOKEN: usize = 5;
        let message = &self.message;
        let arguments: usize = message.calls.iter().map(|call| call.arguments.len()).sum();
        let bytes = message.content.len() + message.reasoning.text.len() + arguments;
        self.deltas.max(bytes / BYTES_PER_LONG_TOKEN)
    }

    /// After the last chunk.
    pub(super) fn finish(&mut self) {
        std::mem::take(&mut self.splitter).finish(&mut self.message);
        // Each chunk was redacted as it came, but a key could have been split between two.
        for text in [&mut self.message.content, &mut self.message.reasoning.text] {
            *text = keys::redact(std::mem::take(text)).into_owned();
        }
    }

    fn note_ending(&mut self, name: String) {
        // A gateway's own closing "stop" does not make good a reply that was cut.
        if self.ending.is_none() || self.finish_reason() == Some(FinishReason::Complete) {
            self.ending = Some(match FinishReason::named(&name) {
                Some(reason) => Ending::Known(reason),
                None => Ending::Failed(name),
            });
        }
    }

    fn add_delta(&mut self, delta: Delta, is_whole: bool) {
        // A server that fills both fields puts the same text in them.
        match (delta.reasoning_content, delta.reasoning) {
            (Some(text), _) if !text.is_empty() => {
                self.add_thought(&text, ReasoningForm::ReasoningContent)
            }
            (_, Some(text)) if !text.is_empty() => {
                self.add_thought(&text, ReasoningForm::Reasoning)
            }
            (Some(_), _) if self.message.reasoning.text.is_empty() => {
                self.message
                    .reasoning
                    .form
                    .get_or_insert(ReasoningForm::ReasoningContent);
            }
            _ => {}
        }
        if let Some(blocks) = delta.reasoning_details {
            self.add_details(blocks);
        }
        if let Some(content) = delta.content {
            self.add_content(content, false);
        }
        if let Some(text) = delta.refusal {
            self.add_content(Content::Text(text.into()), false);
        }
        for fragment in delta.tool_calls.into_iter().flatten() {
            self.add_fragment(fragment, is_whole);
        }
        self.size += keep_unknown(&mut self.message.extra, delta.extra);
    }

    fn add_thought(&mut self, text: &str, form: ReasoningForm) {
        self.size += text.len();
        self.message.reasoning.text.push_str(text);
        self.message.reasoning.form = Some(form);
    }

    fn add_content(&mut self, content: Content, is_thought: bool) {
        match content {
            Content::Text(text) if is_thought => {
                self.add_thought(&text, ReasoningForm::ThinkingParts)
            }
            Content::Text(text) => {
                self.size += text.len();
                self.splitter.push(&text, &mut self.message);
            }
            Content::Parts(parts) => {
                for part in parts {
                    if let Some(thinking) = part.thinking {
                        self.add_content(thinking, true);
                    }
                    if let Some(text) = part.text {
                        self.add_content(Content::Text(text.into()), is_thought);
                    }
                }
            }
        }
    }

    fn add_fragment(&mut self, fragment: CallFragment, is_whole: bool) {
        // Only the first fragment of a call has an id and a name, and that one may have no arguments.
        let function = fragment.function.unwrap_or_default();
        let piece = Call {
            id: fragment.id.unwrap_or_default(),
            name: function.name.unwrap_or_default(),
            arguments: function.arguments.map_or(String::new(), arguments_text),
            extra: fragment.extra,
        };
        self.size += piece.name.len() + piece.arguments.len();

        let calls = &mut self.message.calls;
        let has_same_index =
            |index: &Option<i64>| fragment.index.is_none() || *index == fragment.index;
        let position = match self.indexes.iter().rposition(has_same_index) {
            Some(position) if !is_whole && continues(&calls[position], &piece) => position,
            _ => {
                self.size += BYTES_PER_ITEM + piece.id.len();
                self.indexes.push(fragment.index);
                calls.push(Call::default());
                calls.len() - 1
            }
        };

        let call = &mut calls[position];
        if call.id.is_empty() {
            call.id = piece.id;
        }
        // Names come in pieces, or whole with every fragment.
        if call.name != piece.name {
            call.name.push_str(&piece.name);
        }
        call.arguments.push_str(&piece.arguments);
        let mut unknown = piece.extra;
        if !function.extra.is_empty() {
            unknown.insert("function".to_owned(), Value::Object(function.extra));
        }
        self.size += keep_unknown(&mut call.extra, unknown);
    }

    /// OpenRouter's rule: a text block joins a text block just before it; the others stay as they come.
    fn add_details(&mut self, blocks: Vec<ReasoningBlock>) {
        let details = self.message.reasoning.details.get_or_insert_default();
        for block in blocks {
            match details.last_mut() {
                Some(last) if last.is_text() && block.is_text() => self.size += last.join(&block),
                _ => {
                    self.size += size_of_fields(&block.0);
                    details.push(block);
                }
            }
        }
    }
}

fn arguments_text(raw: &RawValue) -> String {
    json::parse(raw).unwrap_or_else(|| raw.get().to_owned())
}

/// Some servers give every call index 0, or none. So a new id starts a new call, as does a second whole one.
fn continues(call: &Call, piece: &Call) -> bool {
    let has_new_id = !piece.id.is_empty() && !call.id.is_empty() && piece.id != call.id;
    let starts_afresh = !piece.name.is_empty() && piece.arguments.starts_with('{');
    let is_second = starts_afresh && is_complete(&call.arguments);
    !has_new_id && !is_second
}

fn is_complete(arguments: &str) -> bool {
    arguments.ends_with('}') && serde_json::from_str::<&RawValue>(arguments).is_ok()
}

/// Returns by how much `kept` has grown.
fn keep_unknown(kept: &mut Fields, unknown: Fields) -> usize {
    if unknown.is_empty() {
        return 0;
    }
    join_fields(kept, json::only(&unknown, &is_sent_back))
}

/// Joins the pieces of fields whose meaning kodr does not know, in the way that all streamed fields are joined.
fn join_fields(kept: &mut Fields, pieces: Fields) -> usize {
    let mut growth = 0;
    for (name, piece) in pieces {
        let size = size_of(&piece);
        growth += match (kept.get_mut(&name), piece) {
            (None, piece) => {
                let size = size + name.len();
                kept.insert(name, piece);
                size
            }
            // A field that is repeated whole is no new piece.
            (Some(known), piece) if *known == piece || piece.is_null() => 0,
            (Some(Value::Object(known)), Value::Object(more)) => join_fields(known, more),
            (Some(Value::String(known)), Value::String(more)) => {
                known.push_str(&more);
                more.len()
            }
            (Some(Value::Array(known)), Value::Array(more)) => {
                known.extend(more);
                size - size_of(&Value::Null)
            }
            (Some(known), piece) => size.saturating_sub(size_of(&std::mem::replace(known, piece))),
        };
    }
    growth
}

/// Roughly the memory that a value takes, which for many small ones is far more than their text.
fn size_of(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size_of).sum(),
        Value::Object(fields) => size_of_fields(fields),
        _ => 0,
    };
    std::mem::size_of::<Value>() + inside
}

fn size_of_fields(fields: &Fields) -> usize {
    let sizes = fields
        .iter()
        .map(|(name, value)| name.len() + size_of(value));
    BYTES_PER_ITEM + sizes.sum::<usize>()
}
