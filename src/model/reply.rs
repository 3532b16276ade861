//! Assembling one reply. A whole response is treated as a stream of one chunk, so both give the same result.
//! Any field may be null or absent.

use super::thinking::Splitter;
use crate::message::{Call, Message, ReasoningBlock, ReasoningForm, Usage};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub const MAX_REPLY_BYTES: usize = 10 << 20;
/// What each call and reasoning block adds to the reply's size, beyond its text.
const BYTES_PER_ITEM: usize = 1024;

#[derive(Deserialize)]
pub struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Value>,
    error: Option<Box<RawValue>>,
    /// Old vLLM puts an error's fields at the top.
    message: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    /// Boxed, so that the many chunks of a stream, which have none, stay small.
    #[serde(borrow)]
    message: Option<Box<Delta<'a>>>,
    finish_reason: Option<String>,
    error: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    content: Option<String>,
    reasoning: Option<String>,
    reasoning_content: Option<String>,
    reasoning_details: Option<Vec<ReasoningBlock>>,
    #[serde(borrow)]
    tool_calls: Option<Vec<Fragment<'a>>>,
}

#[derive(Deserialize)]
struct Fragment<'a> {
    index: Option<i64>,
    id: Option<String>,
    #[serde(borrow)]
    function: Option<Function<'a>>,
}

#[derive(Default, Deserialize)]
struct Function<'a> {
    name: Option<String>,
    /// A string of JSON, or from some servers the JSON itself.
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

impl Chunk<'_> {
    pub fn reports_error(&self) -> bool {
        let in_choice = |choice: &Choice| choice.error.is_some();
        self.error.is_some()
            || self
                .choices
                .as_ref()
                .map_or(self.message.is_some(), |choices| {
                    choices.iter().any(in_choice)
                })
    }
}

#[derive(Default)]
pub struct Reply {
    pub message: Message,
    pub finish_reason: Option<String>,
    pub usage: Option<Usage>,
    /// Grows whenever the model has produced something.
    pub size: usize,
    /// Counts from zero. A watcher starts over when it changes.
    pub attempt: u32,
    /// The server's index of each of the message's calls.
    indexes: Vec<Option<i64>>,
    splitter: Splitter,
}

impl Reply {
    pub fn new(attempt: u32) -> Reply {
        Reply {
            attempt,
            ..Reply::default()
        }
    }

    pub fn add(&mut self, chunk: Chunk) {
        self.usage = chunk.usage.as_ref().and_then(read_usage).or(self.usage);
        let Some(choice) = chunk.choices.and_then(|choices| choices.into_iter().next()) else {
            return;
        };
        if choice
            .finish_reason
            .as_ref()
            .is_some_and(|reason| !reason.is_empty())
        {
            self.finish_reason = choice.finish_reason;
        }
        let is_whole = choice.delta.is_none();
        let Some(delta) = choice.delta.or(choice.message.map(|whole| *whole)) else {
            return;
        };
        let thoughts = [
            (delta.reasoning_content, ReasoningForm::ReasoningContent),
            (delta.reasoning, ReasoningForm::Reasoning),
        ];
        // A server that fills both fields puts the same text in them.
        if let Some((Some(text), form)) = thoughts
            .into_iter()
            .find(|(text, _)| text.as_ref().is_some_and(|text| !text.is_empty()))
        {
            self.size += text.len();
            self.message.reasoning.text.push_str(&text);
            self.message.reasoning.form = Some(form);
        }
        if let Some(details) = delta.reasoning_details {
            self.add_details(details);
        }
        if let Some(text) = delta.content {
            self.size += text.len();
            self.splitter.push(&text, &mut self.message);
        }
        for fragment in delta.tool_calls.unwrap_or_default() {
            self.add_fragment(fragment, is_whole);
        }
    }

    pub fn finish(&mut self) {
        std::mem::take(&mut self.splitter).finish(&mut self.message);
        // Each chunk was redacted as it came, but a key could have been split between two.
        for text in [&mut self.message.content, &mut self.message.reasoning.text] {
            *text = crate::keys::redact(std::mem::take(text)).into_owned();
        }
    }

    fn add_fragment(&mut self, fragment: Fragment, is_whole: bool) {
        let (id, function) = (
            fragment.id.unwrap_or_default(),
            fragment.function.unwrap_or_default(),
        );
        let name = function.name.unwrap_or_default();
        let as_text = |raw: &RawValue| {
            serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().to_owned())
        };
        let arguments: String = function.arguments.map(as_text).unwrap_or_default();
        self.size += name.len() + arguments.len();

        let calls = &mut self.message.calls;
        // Some servers give every call index 0, or none. So a new id starts a new call, as does a second whole one.
        let continues = |call: &Call| {
            let is_second =
                !name.is_empty() && arguments.starts_with('{') && is_complete(&call.arguments);
            (id.is_empty() || call.id.is_empty() || id == call.id) && !is_second && !is_whole
        };
        let open = self
            .indexes
            .iter()
            .rposition(|index| fragment.index.is_none() || *index == fragment.index);
        let position = open
            .filter(|&position| continues(&calls[position]))
            .unwrap_or_else(|| {
                self.size += BYTES_PER_ITEM + id.len();
                self.indexes.push(fragment.index);
                calls.push(Call::default());
                calls.len() - 1
            });
        let call = &mut calls[position];
        if call.id.is_empty() {
            call.id = id;
        }
        if call.name != name {
            call.name.push_str(&name); // Names come in pieces, or whole with every fragment.
        }
        call.arguments.push_str(&arguments);
    }

    /// OpenRouter's rule: a text block joins a text block just before it; the others stay as they come.
    fn add_details(&mut self, blocks: Vec<ReasoningBlock>) {
        let details = self.message.reasoning.details.get_or_insert_default();
        for block in blocks {
            match details.last_mut() {
                Some(last) if last.is_text() && block.is_text() => self.size += last.join(&block),
                _ => {
                    self.size += BYTES_PER_ITEM + crate::text::to_json(&block).len();
                    details.push(block);
                }
            }
        }
    }
}

fn is_complete(arguments: &str) -> bool {
    arguments.ends_with('}') && serde_json::from_str::<&RawValue>(arguments).is_ok()
}

/// All zeros is how some servers say that they did not count.
fn read_usage(usage: &Value) -> Option<Usage> {
    let [prompt_tokens, completion_tokens, total] =
        ["prompt_tokens", "completion_tokens", "total_tokens"]
            .map(|field| usage[field].as_u64().unwrap_or(0));
    let total_tokens = if total > 0 {
        total
    } else {
        prompt_tokens.saturating_add(completion_tokens)
    };
    let cost = usage["cost"].as_f64().filter(|cost| *cost >= 0.0);
    let cached_tokens = usage["prompt_tokens_details"]["cached_tokens"].as_u64();
    (total_tokens > 0 || cost > Some(0.0)).then_some(Usage {
        prompt_tokens,
        completion_tokens,
        total_tokens,
        cached_tokens,
        cost,
    })
}

/// Parsed JSON takes up to a hundred times the memory of its text, so the values are counted first.
pub fn refuse_wide_json(json: &[u8], limit: usize) -> crate::error::Result<()> {
    let (mut values, mut in_string, mut is_escaped) = (0, false, false);
    for byte in if json.len() > limit { json } else { &[] } {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            b',' => values += usize::from(!in_string),
            _ => {}
        }
    }
    if values > limit {
        crate::fail!("the server sent JSON with more than the limit of {limit} values");
    }
    Ok(())
}
