//! Plain data for a conversation with a model. This is the saved form; `model::conversation` makes the wire form.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    User,
    #[default]
    Assistant,
    Tool,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Message {
    pub role: Role,
    pub content: String,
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
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// JSON text.
    pub arguments: String,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Reasoning {
    pub text: String,
    pub form: ReasoningForm,
    /// OpenRouter's signed blocks, which must go back unedited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Vec<Value>>,
}

impl Reasoning {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.details.is_none()
    }
}

/// How reasoning arrived. It goes back the same way, because each server discards the other ways.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReasoningForm {
    #[default]
    ReasoningContent,
    Reasoning,
    ThinkTags,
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

fn add_known<T: Copy>(first: Option<T>, second: Option<T>, add: impl Fn(T, T) -> T) -> Option<T> {
    first
        .zip(second)
        .map(|(a, b)| add(a, b))
        .or(first)
        .or(second)
}
