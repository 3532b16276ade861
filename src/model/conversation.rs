//! A conversation in its wire form, and its size in tokens. Each message is encoded once and then only appended to,
//! so every request extends the one before it byte for byte, and the server's prompt cache holds.

use crate::message::{Message, Reasoning, ReasoningBlock, ReasoningForm, Role};
use crate::tokens::estimate;
use serde::Serialize;
use serde_json::json;
use std::borrow::Cow;

/// What a chat template adds around each message, and around each call.
const TOKENS_PER_ITEM: usize = 12;

/// Where servers differ in the messages that they take.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// The one field in which the server takes reasoning back, if it is known to have just one.
    pub reasoning_field: Option<&'static str>,
    /// The model caches only parts that carry a mark.
    pub marks_cached_parts: bool,
    /// The chat template prints only a message's text, so a model would never see its own calls.
    pub template_drops_calls: bool,
}

pub struct Conversation {
    messages: Vec<Message>,
    dialect: Dialect,
    /// The first `encoded_count` messages as JSON, with commas between them.
    encoded: Vec<u8>,
    encoded_count: usize,
    /// The tool schemas as a JSON array, if any tools are offered.
    pub(super) tools: Option<String>,
    /// A size in tokens that the server's refusals have taught kodr to stay under.
    pub ceiling: usize,
    estimated: usize,
    /// The estimate at the last request that the server counted, and the true count's ratio to it.
    counted: usize,
    ratio: f64,
}

impl Conversation {
    pub fn new(dialect: Dialect, tools: Option<String>, messages: Vec<Message>) -> Conversation {
        let mut conversation = Conversation {
            messages: Vec::new(),
            dialect,
            encoded: Vec::new(),
            encoded_count: 0,
            tools,
            ceiling: usize::MAX,
            estimated: 0,
            counted: 0,
            ratio: 1.0,
        };
        conversation.replace(messages);
        conversation
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn into_messages(self) -> Vec<Message> {
        self.messages
    }

    pub fn push(&mut self, message: Message) {
        self.estimated += tokens_of(&message);
        self.messages.push(message);
    }

    pub fn replace(&mut self, messages: Vec<Message>) {
        (self.messages, self.encoded, self.encoded_count) = (Vec::new(), Vec::new(), 0);
        (self.estimated, self.counted) = (self.tool_tokens(), 0);
        messages.into_iter().for_each(|message| self.push(message));
    }

    /// A message is encoded only when it is first sent: the last answer never is, and compaction may come first.
    pub(super) fn encoded(&mut self) -> &[u8] {
        for message in &self.messages[self.encoded_count..] {
            self.encoded
                .extend((!self.encoded.is_empty()).then_some(b','));
            encode(message, self.dialect, &mut self.encoded);
        }
        self.encoded_count = self.messages.len();
        &self.encoded
    }

    pub fn tool_tokens(&self) -> usize {
        self.tools.as_deref().map_or(0, estimate)
    }

    /// The size of the next request. What the server has not counted yet may be denser, and is never scaled down.
    pub fn tokens(&self) -> usize {
        (self.counted as f64 * self.ratio) as usize + self.scaled(self.estimated - self.counted)
    }

    /// The cautious size of text that the server has not counted.
    pub fn scaled(&self, estimated: usize) -> usize {
        (estimated as f64 * self.ratio.max(1.0)) as usize
    }

    /// Corrects the estimate by the server's count of the request just sent, unless that count cannot be right.
    pub(super) fn calibrate(&mut self, prompt_tokens: u64) {
        let ratio = prompt_tokens as f64 / self.estimated as f64;
        if (0.3..3.0).contains(&ratio) {
            (self.counted, self.ratio) = (self.estimated, ratio.max(0.6));
        }
    }
}

pub fn tokens_of(message: &Message) -> usize {
    // Templates print the arguments as JSON again, with spaces and a wrapper.
    let calls = message
        .calls
        .iter()
        .map(|call| 2 * TOKENS_PER_ITEM + estimate(&call.name) + estimate(&call.arguments));
    TOKENS_PER_ITEM
        + estimate(&message.content)
        + estimate(&message.reasoning.text)
        + calls.sum::<usize>()
}

/// Written piece by piece, since a message may hold a whole file that is not worth copying.
fn encode(message: &Message, dialect: Dialect, out: &mut Vec<u8>) {
    fn put(out: &mut Vec<u8>, before: &str, value: &(impl Serialize + ?Sized)) {
        out.extend_from_slice(before.as_bytes());
        let _ = serde_json::to_writer(out, value); // Writing to memory cannot fail.
    }
    let Reasoning {
        text: thought,
        form,
        details,
    } = &message.reasoning;
    let form = (!thought.is_empty() && details.as_ref().is_none_or(Vec::is_empty))
        .then_some(form.unwrap_or(ReasoningForm::ReasoningContent));
    let content = if dialect.template_drops_calls {
        with_calls_as_text(message)
    } else {
        Cow::from(&message.content)
    };
    put(out, "{\"role\":", &message.role);
    // Content is a plain string wherever possible: Ollama makes a message of each part of an array.
    if message.role == Role::System && dialect.marks_cached_parts {
        put(
            out,
            ",\"content\":",
            &json!([{"type": "text", "text": message.content, "cache_control": {"type": "ephemeral"}}]),
        );
    } else if form == Some(ReasoningForm::ThinkTags) {
        put(
            out,
            ",\"content\":",
            &format!("<think>{thought}</think>\n\n{content}"),
        );
    } else {
        put(out, ",\"content\":", &content);
    }
    if let Some(form) = form.filter(|form| *form != ReasoningForm::ThinkTags) {
        let arrived_in = if form == ReasoningForm::Reasoning {
            "reasoning"
        } else {
            "reasoning_content"
        };
        put(
            out,
            &format!(",\"{}\":", dialect.reasoning_field.unwrap_or(arrived_in)),
            thought,
        );
    }
    if let Some(details) = details {
        put(out, ",\"reasoning_details\":", &returnable(details));
    }
    if message.role == Role::Tool {
        put(out, ",\"tool_call_id\":", &message.call_id);
    }
    for (index, call) in message.calls.iter().enumerate() {
        put(
            out,
            if index == 0 {
                ",\"tool_calls\":[{\"id\":"
            } else {
                "}},{\"id\":"
            },
            &call.id,
        );
        put(
            out,
            ",\"type\":\"function\",\"function\":{\"name\":",
            &call.name,
        );
        put(out, ",\"arguments\":", &call.arguments);
    }
    out.extend_from_slice(if message.calls.is_empty() {
        b"}"
    } else {
        b"}}]}"
    });
}

/// In the model's own markup if kodr saw that. If the server parsed the calls, in Hermes's, which most templates teach.
fn with_calls_as_text(message: &Message) -> Cow<'_, str> {
    if let Some(as_written) = &message.as_written {
        return as_written.into();
    }
    let mut text = Cow::from(&message.content);
    for call in &message.calls {
        let separator = if text.is_empty() { "" } else { "\n" };
        let json = format!(
            "{{\"name\": \"{}\", \"arguments\": {}}}",
            call.name, call.arguments
        );
        text.to_mut()
            .push_str(&format!("{separator}<tool_call>\n{json}\n</tool_call>"));
    }
    text
}

/// Anthropic and Gemini reject their own text blocks if the signature never arrived, and any block sent twice.
fn returnable(details: &[ReasoningBlock]) -> Vec<&ReasoningBlock> {
    let mut kept: Vec<_> = details
        .iter()
        .filter(|block| !block.lacks_its_signature())
        .collect();
    kept.dedup();
    kept
}
