//! Plain data for a conversation with a model. This is the saved form; `model::wire` makes the form that is sent.

pub mod base64;
pub mod image;
mod location;

pub use image::Image;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Fields of a JSON object that kodr does not interpret, and so keeps whole.
pub type Fields = Map<String, Value>;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    User,
    #[default]
    Assistant,
    Tool,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Message {
    pub role: Role,
    /// The text part, which comes first. Most messages have no other.
    pub content: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// The parts of `content` that hold a skill, or a `--file` which no tool can read. Compaction keeps them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    /// The reply as the model wrote it, if its calls were recovered from that text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_written: Option<String>,
    /// In a tool's result, the call that it answers.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub call_id: String,
    #[serde(skip_serializing_if = "Reasoning::is_empty")]
    pub reasoning: Reasoning,
    /// What else the server put in its reply. It may want that back.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub extra: Fields,
    /// If the reply has signed blocks, a fingerprint of the conversation that came before it. The signatures hold
    /// for that conversation alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signed_after: Option<u64>,
}

impl Message {
    pub fn new(role: Role, content: impl Into<String>) -> Message {
        Message {
            role,
            content: content.into(),
            ..Message::default()
        }
    }

    pub fn result(call_id: &str, content: impl Into<String>) -> Message {
        Message {
            call_id: call_id.to_owned(),
            ..Message::new(Role::Tool, content)
        }
    }

    /// A copy with a shorter text, and with no images or thoughts. It keeps what a server insists on getting back.
    pub fn shortened_to(&self, content: String) -> Message {
        let call_signatures = |blocks: &Vec<ReasoningBlock>| {
            let signatures = blocks
                .iter()
                .filter(|block| block.signs_one_of(&self.calls));
            signatures.cloned().collect()
        };
        Message {
            calls: self.calls.clone(),
            call_id: self.call_id.clone(),
            reasoning: Reasoning {
                text: String::new(),
                form: self.reasoning.form,
                details: self.reasoning.details.as_ref().map(call_signatures),
            },
            extra: self.extra.clone(),
            ..Message::new(self.role, content)
        }
    }

    /// Takes out what only the model that wrote it can accept: one model's signature is an error to another.
    pub fn make_portable(&mut self) {
        if self.reasoning.details.is_some()
            || self.reasoning.form == Some(ReasoningForm::ThinkingParts)
        {
            self.reasoning = Reasoning::default();
        }
        self.extra.clear();
        for call in &mut self.calls {
            call.extra.clear();
        }
        // The next model may be one that can see.
        for image in &mut self.images {
            image.is_hidden = false;
        }
    }

    /// Those that go to the model.
    pub fn shown_images(&self) -> impl Iterator<Item = &Image> {
        self.images.iter().filter(|image| !image.is_hidden)
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// JSON text.
    pub arguments: String,
    /// What else the server put on the call. Gemini refuses a call that comes back without its signature.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub extra: Fields,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Reasoning {
    pub text: String,
    /// Set even if the text is empty, because DeepSeek wants its empty field back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<ReasoningForm>,
    /// OpenRouter's `reasoning_details`. An empty list goes back too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Vec<ReasoningBlock>>,
}

impl Reasoning {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.form.is_none() && self.details.is_none()
    }
}

/// How reasoning arrived. It goes back the same way, because each server discards the other ways.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReasoningForm {
    ReasoningContent,
    Reasoning,
    ThinkTags,
    /// As parts of the content, which is Mistral's way.
    ThinkingParts,
}

/// One item of `reasoning_details`. It must go back unedited, nulls and unknown fields too, so it is not a struct.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct ReasoningBlock(pub Fields);

impl ReasoningBlock {
    /// An absent field reads as empty, as does a null.
    fn field(&self, name: &str) -> &str {
        self.0.get(name).and_then(Value::as_str).unwrap_or("")
    }

    pub fn is_text(&self) -> bool {
        self.field("type") == "reasoning.text"
    }

    fn is_encrypted(&self) -> bool {
        self.field("type") == "reasoning.encrypted"
    }

    pub fn is_signed(&self) -> bool {
        self.is_encrypted() || !self.field("signature").is_empty()
    }

    /// Anthropic and Gemini reject their own text if its signature never arrived.
    pub fn lacks_its_signature(&self) -> bool {
        let format = self.field("format");
        let needs_one = format.starts_with("anthropic") || format.starts_with("google");
        self.is_text() && needs_one && !self.is_signed()
    }

    /// Gemini's signatures belong to a call, not to the conversation before it, and must stay with that call.
    pub fn signs_one_of(&self, calls: &[Call]) -> bool {
        let is_geminis = self.is_encrypted() && self.field("format").starts_with("google");
        let is_for = |call: &Call| is_geminis || call.id == self.field("id");
        self.is_signed() && calls.iter().any(is_for)
    }

    /// Adds the next piece of a streamed text block. Returns how many bytes that added.
    pub fn join(&mut self, next: &ReasoningBlock) -> usize {
        let mut added = 0;
        for name in ["text", "signature", "format"] {
            let more = next.field(name);
            // Only the text comes in pieces. Of the others, the first counts.
            if more.is_empty() || (name != "text" && !self.field(name).is_empty()) {
                continue;
            }
            match self.0.entry(name).or_insert(Value::Null) {
                Value::String(text) => text.push_str(more),
                absent => *absent = more.into(),
            }
            added += more.len();
        }
        added
    }
}

/// What a server charged. A figure that it did not report is `None`, never zero.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    pub total_tokens: u64,
    pub cached_tokens: Option<u64>,
    pub cost: Option<f64>,
}

impl Usage {
    /// The only place where usage is added up.
    pub fn sum(first: Option<Usage>, second: Option<Usage>) -> Option<Usage> {
        add_known(first, second, |a, b| Usage {
            prompt_tokens: a.prompt_tokens.saturating_add(b.prompt_tokens),
            completion_tokens: a.completion_tokens.saturating_add(b.completion_tokens),
            total_tokens: a.total_tokens.saturating_add(b.total_tokens),
            cached_tokens: add_known(a.cached_tokens, b.cached_tokens, u64::saturating_add),
            // Rounded, so that 0.1 + 0.2 is billed as 0.3.
            cost: add_known(a.cost, b.cost, |x, y| ((x + y) * 1e12).round() / 1e12),
        })
    }
}

fn add_known<T>(first: Option<T>, second: Option<T>, add: impl Fn(T, T) -> T) -> Option<T> {
    match (first, second) {
        (Some(first), Some(second)) => Some(add(first, second)),
        (first, second) => first.or(second),
    }
}
