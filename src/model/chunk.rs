//! A reply as it arrives: one event of a stream, or a whole response. Any field may be null or absent.

use super::json::Loose;
use crate::message::{Fields, ReasoningBlock, Usage};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt;

/// Fields that only describe a reply or a call. Every other that kodr does not know is kept, and goes back.
const NOT_SENT_BACK: [&str; 10] = [
    "role",
    "type",
    "index",
    "tool_call_id",
    "annotations", // OpenAI and OpenRouter.
    "audio",
    "channel",  // Groq, which refuses it in a request.
    "token_id", // Together.
    "logprobs",
    "function_call", // The older form of a call. It never runs, and would go back without its result.
];

#[derive(Deserialize)]
pub struct Chunk<'a> {
    #[serde(borrow)]
    pub choices: Option<Vec<Choice<'a>>>,
    pub usage: Loose<ReportedUsage>,
    error: Option<IgnoredAny>,
    /// Old vLLM puts an error's fields at the top.
    message: Option<IgnoredAny>,
    /// llama-server's, if the request has `return_progress`.
    prompt_progress: Loose<Box<Fields>>,
}

#[derive(Deserialize)]
pub struct Choice<'a> {
    /// Boxed, as is `message`, because moving them costs more than all else that is done with a small chunk.
    #[serde(borrow)]
    pub delta: Option<Box<Delta<'a>>>,
    /// A whole response has this in the place of `delta`.
    #[serde(borrow)]
    pub message: Option<Box<Delta<'a>>>,
    pub finish_reason: Option<String>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Delta<'a> {
    #[serde(borrow)]
    pub content: Option<Content<'a>>,
    /// OpenAI's models put their words here when they decline.
    pub refusal: Option<String>,
    pub reasoning: Option<String>,
    pub reasoning_content: Option<String>,
    pub reasoning_details: Option<Vec<ReasoningBlock>>,
    #[serde(borrow)]
    pub tool_calls: Option<Vec<CallFragment<'a>>>,
    #[serde(flatten)]
    pub extra: Fields,
}

pub enum Content<'a> {
    /// Borrowed, unless it has an escape.
    Text(Cow<'a, str>),
    /// Mistral's way.
    Parts(Vec<Part<'a>>),
}

#[derive(Deserialize)]
pub struct Part<'a> {
    pub text: Option<String>,
    #[serde(borrow)]
    pub thinking: Option<Content<'a>>,
}

#[derive(Deserialize)]
pub struct CallFragment<'a> {
    pub index: Option<i64>,
    pub id: Option<String>,
    #[serde(borrow)]
    pub function: Option<Function<'a>>,
    #[serde(flatten)]
    pub extra: Fields,
}

#[derive(Default, Deserialize)]
pub struct Function<'a> {
    pub name: Option<String>,
    /// A string of JSON, or from some servers the JSON itself.
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    #[serde(flatten)]
    pub extra: Fields,
}

#[derive(Deserialize)]
pub struct ReportedUsage {
    prompt_tokens: Loose<u64>,
    completion_tokens: Loose<u64>,
    total_tokens: Loose<u64>,
    prompt_tokens_details: Loose<PromptDetails>,
    cost: Loose<f64>,
    /// OpenRouter used the user's own key at the provider ("bring your own key").
    is_byok: Loose<bool>,
    cost_details: Loose<CostDetails>,
}

#[derive(Deserialize)]
struct PromptDetails {
    cached_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct CostDetails {
    upstream_inference_cost: Option<f64>,
}

impl Chunk<'_> {
    /// In tokens: how much of the prompt has been read, cached or not, and how long it is.
    pub fn prompt_progress(&self) -> Option<(u64, u64)> {
        let progress = self.prompt_progress.0.as_ref()?;
        let count = |name: &str| progress.get(name)?.as_u64();
        Some((count("processed")?, count("total")?))
    }

    /// The text, if it is all that this chunk adds to a reply, and is borrowed. Every field is named, so that a new
    /// one cannot be overlooked.
    pub fn only_text(&self) -> Option<&str> {
        let Chunk {
            choices: Some(choices),
            usage: Loose(None),
            error: None,
            message: None,
            prompt_progress: Loose(None),
        } = self
        else {
            return None;
        };
        let [
            Choice {
                delta: Some(delta),
                message: None,
                finish_reason: None,
                error: None,
            },
        ] = &choices[..]
        else {
            return None;
        };
        let Delta {
            content: Some(Content::Text(Cow::Borrowed(text))),
            refusal: None,
            reasoning: None,
            reasoning_content: None,
            reasoning_details: None,
            tool_calls: None,
            extra,
        } = &**delta
        else {
            return None;
        };
        let has_more = extra.iter().any(|(name, value)| is_sent_back(name, value));
        (!has_more).then_some(text)
    }

    pub fn reports_error(&self) -> bool {
        let is_elsewhere = match &self.choices {
            Some(choices) => choices.iter().any(|choice| choice.error.is_some()),
            None => self.message.is_some(),
        };
        self.error.is_some() || is_elsewhere
    }
}

/// For a field that kodr does not know. Many servers send every field of their schema in every chunk, mostly as null.
pub fn is_sent_back(name: &str, value: &Value) -> bool {
    !value.is_null() && !NOT_SENT_BACK.contains(&name)
}

impl ReportedUsage {
    /// `None` for all zeros, which is how some servers say that they did not count.
    pub fn counted(self) -> Option<Usage> {
        let prompt_tokens = self.prompt_tokens.0.unwrap_or(0);
        let completion_tokens = self.completion_tokens.0.unwrap_or(0);
        let total_tokens = match self.total_tokens.0 {
            Some(total @ 1..) => total,
            _ => prompt_tokens.saturating_add(completion_tokens),
        };
        let mut cost = self.cost.0.filter(|cost| *cost >= 0.0);
        // Then `cost` is only OpenRouter's fee, and the provider bills the rest. Otherwise it includes that already.
        if self.is_byok.0 == Some(true) {
            let upstream = self
                .cost_details
                .0
                .and_then(|details| details.upstream_inference_cost);
            // Without that figure the cost is unknown, and the fee alone would let --max-cost be overrun.
            cost = upstream.map(|upstream| upstream.max(0.0) + cost.unwrap_or(0.0));
        }
        let usage = Usage {
            prompt_tokens,
            completion_tokens,
            total_tokens,
            cached_tokens: self
                .prompt_tokens_details
                .0
                .and_then(|details| details.cached_tokens),
            cost,
        };
        (total_tokens > 0 || cost > Some(0.0)).then_some(usage)
    }
}

/// By hand, because serde's `untagged` would copy every piece of text once more, and its errors name no cause.
impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Content<'a>, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("text, or a list of parts")
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Content<'de>, E> {
        Ok(Content::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Content<'de>, E> {
        Ok(Content::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, parts: A) -> Result<Content<'de>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(parts)).map(Content::Parts)
    }
}
