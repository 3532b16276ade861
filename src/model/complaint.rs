//! What a server says when it will not answer: finding its words in any shape of body, and what they mean.

use super::json::{self, Loose};
use crate::text::{brief, head};
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    MalformedCall,
    Overflow,
    NoTools,
    NoImages,
    /// OpenRouter has no provider left that meets the request's terms.
    NoEndpoints,
    NoCredit,
    WrongPath,
    MissingReasoning,
    /// The request has a field that the server does not take. `Complaint::first_named` tells which.
    RefusedField,
}

/// A piece of a server's message or error code, in lower case, and what it means. The first match counts.
#[rustfmt::skip]
const PHRASES: &[(&str, Cause)] = &[
    ("tool_use_failed", Cause::MalformedCall),                // Groq
    ("error parsing tool call", Cause::MalformedCall),        // Ollama

    ("exceed_context_size", Cause::Overflow),                 // llama-server
    ("exceeds the available context", Cause::Overflow),       // llama-server
    ("context_length_exceeded", Cause::Overflow),             // OpenAI, Azure, Groq, OpenRouter
    ("exceeds the context", Cause::Overflow),                 // OpenAI
    ("maximum context length", Cause::Overflow),              // vLLM, DeepSeek, Mistral
    ("longer than the maximum model length", Cause::Overflow), // vLLM
    ("longer than the models context", Cause::Overflow),      // SGLang
    ("tokens + max_new_tokens must be", Cause::Overflow),     // Together, TGI
    ("longer than the context length", Cause::Overflow),      // Ollama
    ("context size has been exceeded", Cause::Overflow),      // LM Studio
    ("trying to keep the first", Cause::Overflow),            // LM Studio
    (">= n_ctx", Cause::Overflow),                            // LM Studio
    ("greater than the context length", Cause::Overflow),     // LM Studio
    ("reached context length", Cause::Overflow),              // LM Studio, in the middle of a reply
    ("exceeds the maximum number of tokens", Cause::Overflow), // Gemini
    ("prompt is too long", Cause::Overflow),                  // Anthropic

    ("not support tools", Cause::NoTools),                    // Ollama
    ("support tool use", Cause::NoTools),                     // OpenRouter
    ("--enable-auto-tool-choice", Cause::NoTools),            // vLLM
    ("--jinja", Cause::NoTools),                              // llama-server
    ("not support function calling", Cause::NoTools),         // DeepSeek
    ("function calling is not enabled", Cause::NoTools),      // Gemini, Mistral
    ("tool calling is not supported", Cause::NoTools),        // Groq

    ("image input", Cause::NoImages),                         // llama-server, OpenRouter
    ("not support multimodal", Cause::NoImages),              // Ollama
    ("not support images", Cause::NoImages),                  // LM Studio

    ("no endpoints", Cause::NoEndpoints),
    ("no_endpoints", Cause::NoEndpoints),
    ("privacy_restricted", Cause::NoEndpoints),
    ("no allowed providers", Cause::NoEndpoints),
    ("data policy", Cause::NoEndpoints),

    ("insufficient_quota", Cause::NoCredit),                  // OpenAI, under a 429 that no wait will mend

    ("unexpected endpoint", Cause::WrongPath),                // LM Studio, under a 200
    ("invalid url", Cause::WrongPath),                        // OpenAI
    ("unknown request url", Cause::WrongPath),                // Groq
    ("no route matched", Cause::WrongPath),                   // Mistral

    ("must be passed back", Cause::MissingReasoning),         // DeepSeek
    ("missing reasoning_content", Cause::MissingReasoning),   // DeepSeek

    ("unsupported", Cause::RefusedField),                     // OpenAI, Groq
    ("not support", Cause::RefusedField),
    ("unrecognized", Cause::RefusedField),                    // Azure
    ("unknown", Cause::RefusedField),                         // Gemini
    ("unexpected", Cause::RefusedField),
    ("extra_forbidden", Cause::RefusedField),                 // Mistral, and any other server built on Pydantic
    ("not permitted", Cause::RefusedField),
    ("not allowed", Cause::RefusedField),
];

/// The whole message of a 404 that a web framework gives for a path that it does not know.
const STOCK_404S: [&str; 4] = [
    "not found",
    "file not found",
    "resource not found",
    "404 page not found",
];

/// Errors are wrapped in errors, and some hold another's JSON as text. No real one is deeper than this.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub struct Complaint {
    /// 200 for an error inside a reply.
    pub status: u16,
    pub cause: Option<Cause>,
    /// Gemini gives the wait before a retry here, and not in a header.
    pub wait_seconds: Option<f64>,
    /// For the user to read, outermost first.
    messages: Vec<String>,
    /// Codes and types.
    labels: Vec<String>,
    /// The request's fields that it points at, such as "messages[2].reasoning".
    paths: Vec<String>,
}

/// One object of an error's body, with every field that some server uses. Others are passed over, since they may
/// quote the prompt or the reply, and any words can be in those.
#[derive(Deserialize)]
struct Layer<'a> {
    // Each of these is a text, another layer, or a list of them.
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    choices: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    msg: Option<&'a RawValue>,
    detail: Option<&'a RawValue>,
    details: Option<&'a RawValue>,
    availability: Option<&'a RawValue>,
    /// OpenRouter's own message is only "Provider returned error". The provider's is in `metadata.raw`.
    metadata: Option<&'a RawValue>,
    provider_name: Option<&'a RawValue>,
    raw: Option<&'a RawValue>,

    r#type: Loose<String>,
    code: Loose<String>,
    error_type: Loose<String>,
    param: Loose<String>,
    /// Pydantic's path to a field, as names and numbers.
    loc: Loose<Vec<&'a RawValue>>,
    /// Such as "45.8s".
    #[serde(rename = "retryDelay")]
    retry_delay: Loose<String>,
}

impl Complaint {
    pub fn read(status: u16, body: &str) -> Complaint {
        let mut complaint = Complaint {
            status,
            ..Complaint::default()
        };
        if let Ok(json) = serde_json::from_str(body) {
            complaint.collect(json, 0);
        }
        let is_structured = !complaint.messages.is_empty();
        if !is_structured {
            complaint.messages.push(body.to_owned());
        }
        complaint.cause = complaint.find_cause(is_structured);
        if complaint.wait_seconds.is_none() {
            complaint.wait_seconds = wait_in_words(&complaint.message());
        }
        complaint
    }

    fn collect(&mut self, json: &RawValue, depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        if let Some(text) = json::parse::<String>(json) {
            let known = self.messages.len();
            if let Ok(inner) = serde_json::from_str(&text) {
                self.collect(inner, depth + 1);
            }
            if self.messages.len() == known && !text.is_empty() {
                self.messages.push(text);
            }
        } else if let Some(items) = json::parse::<Vec<&RawValue>>(json) {
            for item in items {
                self.collect(item, depth + 1);
            }
        } else if let Some(layer) = json::parse::<Layer>(json) {
            self.collect_layer(layer, depth);
        }
    }

    fn collect_layer(&mut self, layer: Layer, depth: usize) {
        for label in [layer.r#type, layer.code, layer.error_type] {
            self.labels.extend(label.0);
        }
        self.paths.extend(layer.param.0);
        if let Some(steps) = layer.loc.0 {
            let steps: Vec<&str> = steps
                .iter()
                .map(|step| step.get().trim_matches('"'))
                .collect();
            self.paths.push(steps.join("."));
            // Pydantic's message does not say which field it is about.
            self.messages.push(steps.join("."));
        }
        if let Some(delay) = layer.retry_delay.0 {
            self.wait_seconds = parse_seconds(delay.trim_end_matches('s'));
        }
        #[rustfmt::skip]
        let inner = [
            layer.error, layer.choices, layer.message, layer.msg, layer.detail, layer.details, layer.availability,
            layer.metadata, layer.provider_name, layer.raw,
        ];
        for json in inner.into_iter().flatten() {
            self.collect(json, depth + 1);
        }
    }

    fn find_cause(&self, is_structured: bool) -> Option<Cause> {
        let message = self.message();
        // Without its quotation marks, so that a phrase is found however a field's name is marked in it.
        let words = format!("{} {}", head(&message, 8000), self.labels.join(" "));
        let words = words.to_lowercase().replace(['`', '\'', '"'], "");
        let row = PHRASES.iter().find(|(phrase, _)| words.contains(phrase));

        // A server that knows the path explains its 404 in JSON: mlx_lm gives one for a template's error.
        let is_stock = STOCK_404S.contains(&message.trim().to_lowercase().as_str());
        let is_unexplained = is_stock || (!is_structured && !words.contains("model"));
        match (row, self.status) {
            (Some((_, Cause::RefusedField)) | None, 405) => Some(Cause::WrongPath),
            (Some((_, Cause::RefusedField)) | None, 404) if is_unexplained => {
                Some(Cause::WrongPath)
            }
            (_, 402) => Some(Cause::NoCredit),
            // Its words are everyday ones, as in "unexpected end of stream".
            (Some((_, Cause::RefusedField)), status) if !matches!(status, 400 | 422) => None,
            (row, _) => row.map(|(_, cause)| *cause),
        }
    }

    fn message(&self) -> String {
        self.messages.join(": ")
    }

    /// Who said what, for an error message.
    pub fn quote(&self, url: &str) -> String {
        let message = brief(&self.message(), 600);
        match self.status {
            200 => format!("{url} reported an error: \"{message}\""),
            status => format!("{url} answered {status}: \"{message}\""),
        }
    }

    /// Whether the same request may fare better later.
    pub fn is_transient(&self) -> bool {
        self.cause.is_none() && matches!(self.status, 200 | 408 | 429 | 500..)
    }

    /// llama-server gives this answer to every request until its model is in memory.
    pub fn is_loading(&self) -> bool {
        self.status == 503 && self.message().to_lowercase().contains("loading model")
    }

    pub fn refuses_tools(&self) -> bool {
        match self.cause {
            Some(Cause::RefusedField) => self.first_named(&["tools"]).is_some(),
            cause => cause == Some(Cause::NoTools),
        }
    }

    /// For a request that had images. Servers have many words for one that they cannot read, and some name none.
    pub fn may_refuse_images(&self) -> bool {
        let names_them = self
            .first_named(&["image", "images", "image_url"])
            .is_some();
        match self.cause {
            Some(Cause::NoImages) => true,
            None | Some(Cause::RefusedField) => {
                matches!(self.status, 400 | 413 | 415 | 422)
                    || (matches!(self.status, 200 | 500) && names_them)
            }
            Some(_) => false,
        }
    }

    /// The first of `fields` that the server points at. Only if it points at none does its message count.
    pub fn first_named<'a>(&self, fields: &[&'a str]) -> Option<&'a str> {
        // A hyphen joins, so that a model called "coder-tools-7b" names no field.
        let is_separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
        for text in [self.paths.join(" "), self.message()] {
            let words: Vec<&str> = head(&text, 8000).split(is_separator).collect();
            if let Some(field) = fields.iter().find(|field| words.contains(field)) {
                return Some(field);
            }
        }
        None
    }
}

/// As in OpenAI's and Groq's "Please try again in 1.75s", or "in 250ms".
fn wait_in_words(message: &str) -> Option<f64> {
    let (_, rest) = message.split_once("try again in ")?;
    let wait = rest.split(' ').next()?.trim_end_matches(['.', ',']);
    match wait.strip_suffix("ms") {
        Some(milliseconds) => Some(parse_seconds(milliseconds)? / 1000.0),
        None => parse_seconds(wait.strip_suffix('s')?),
    }
}

pub fn parse_seconds(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|seconds| *seconds >= 0.0)
}
