//! A message as it is sent. These types borrow, since a message may hold a whole file, and their fields go out in the
//! order of their declaration, which is the order that chat templates print and models were trained on.

use super::adapt::Adaptations;
use super::conversation::Dialect;
use super::json::only;
use crate::message::{Call, Fields, Image, Message, ReasoningBlock, ReasoningForm, Role};
use crate::prompt;
use serde::Serialize;
use serde_json::Value;
use std::borrow::Cow;
use std::io::Write;

/// All that decides a message's form, apart from the message.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub dialect: Dialect,
    pub adaptations: &'a Adaptations,
    /// What comes before the message is what came before it when its blocks were signed.
    pub signatures_hold: bool,
}

#[derive(Serialize)]
struct WireMessage<'a> {
    role: Role,
    content: Content<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_details: Option<Vec<&'a ReasoningBlock>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<WireCall<'a>>,
    #[serde(flatten)]
    extra: Fields,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text {
        text: Cow<'a, str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<CacheControl>,
    },
    ImageUrl {
        image_url: ImageUrl,
    },
    Thinking {
        thinking: Vec<Part<'a>>,
    },
}

#[derive(Serialize)]
struct ImageUrl {
    url: String,
}

/// Asks the server to cache the prompt up to here.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum CacheControl {
    Ephemeral,
}

#[derive(Serialize)]
struct WireCall<'a> {
    id: &'a str,
    r#type: &'static str,
    function: WireFunction<'a>,
    #[serde(flatten)]
    extra: Fields,
}

#[derive(Serialize)]
struct WireFunction<'a> {
    name: &'a str,
    arguments: &'a str,
    #[serde(flatten)]
    extra: Fields,
}

pub fn encode(message: &Message, style: Style, json: &mut dyn Write) {
    let takes = |field: &str| !style.adaptations.has_refused(field);
    let thought = message.reasoning.text.as_str();
    let form = reasoning_form(message, style.dialect);
    let must_have_field =
        style.adaptations.needs_reasoning_content && message.role == Role::Assistant;
    let has_reasoning_content = form == Some(ReasoningForm::ReasoningContent) || must_have_field;

    let is_stale = |value: &Value| !style.signatures_hold && holds_signed_block(value);
    let extra = only(&message.extra, &|name, value| {
        takes(name) && !is_stale(value)
    });

    let wire = WireMessage {
        role: message.role,
        content: content(message, form, style.dialect),
        reasoning_content: (has_reasoning_content && takes("reasoning_content")).then_some(thought),
        reasoning: (form == Some(ReasoningForm::Reasoning) && takes("reasoning"))
            .then_some(thought),
        reasoning_details: details(message, style).filter(|_| takes("reasoning_details")),
        tool_call_id: (message.role == Role::Tool).then_some(&message.call_id),
        tool_calls: message
            .calls
            .iter()
            .map(|call| wire_call(call, style))
            .collect(),
        extra,
    };
    serde_json::to_writer(json, &wire).expect("kodr's own types are valid as JSON");
}

/// How the text of the reasoning goes back, if it does.
fn reasoning_form(message: &Message, dialect: Dialect) -> Option<ReasoningForm> {
    use ReasoningForm::*;
    let reasoning = &message.reasoning;
    let is_in_blocks = reasoning
        .details
        .as_ref()
        .is_some_and(|blocks| !blocks.is_empty());
    if is_in_blocks {
        return None;
    }
    if reasoning.text.is_empty() {
        // DeepSeek refuses a call whose `reasoning_content` is missing, even if that was empty.
        let needs_empty_field =
            reasoning.form == Some(ReasoningContent) && !dialect.has_only_reasoning_field;
        return needs_empty_field.then_some(ReasoningContent);
    }
    match reasoning.form {
        Some(form @ (ThinkTags | ThinkingParts)) => Some(form),
        _ if dialect.has_only_reasoning_field => Some(Reasoning),
        // Reasoning that came between other marks has no form. The chat template puts those back around this field.
        form => form.or(Some(ReasoningContent)),
    }
}

fn content(message: &Message, form: Option<ReasoningForm>, dialect: Dialect) -> Content<'_> {
    let thought = &message.reasoning.text;
    let mut text = if dialect.template_drops_calls {
        with_calls_as_text(message)
    } else {
        Cow::from(&message.content)
    };
    if form == Some(ReasoningForm::ThinkTags) {
        text = format!("<think>{thought}</think>\n\n{text}").into();
    }
    for image in message.images.iter().filter(|image| image.is_hidden) {
        *text.to_mut() += &image.note_of_absence();
    }
    // A result's images go in `carriers_of_images`.
    let has_images = message.role == Role::User && message.shown_images().next().is_some();
    let has_thinking_part = form == Some(ReasoningForm::ThinkingParts);
    let is_cached = message.role == Role::System && dialect.marks_cached_parts;
    // A plain string wherever possible: Ollama makes a message of each part, and loses a result's call id.
    if !has_thinking_part && !is_cached && !has_images {
        return Content::Text(text);
    }

    let mut parts = Vec::new();
    if has_thinking_part {
        let thinking = vec![Part::Text {
            text: thought.into(),
            cache_control: None,
        }];
        parts.push(Part::Thinking { thinking });
    }
    // Some servers refuse an empty text part.
    let text_part = |text: &str| {
        (!text.is_empty()).then(|| Part::Text {
            text: text.to_owned().into(),
            cache_control: is_cached.then_some(CacheControl::Ephemeral),
        })
    };
    // The images follow their labels, and the task follows them. SmolVLM does not answer a question that comes first.
    let end_of_label = |image: &Image| Some(text.rfind(&image.label())? + image.label().len());
    let labels_end = message.shown_images().filter_map(end_of_label).max();
    let (before, after) = text.split_at(labels_end.unwrap_or(text.len()));
    parts.extend(text_part(before));
    for image in message.shown_images() {
        let url = image.data_url();
        parts.push(Part::ImageUrl {
            image_url: ImageUrl { url },
        });
    }
    parts.extend(text_part(after));
    Content::Parts(parts)
}

/// The messages that bring the images of the results which `messages` end with. Servers take an image only from the
/// user, and strict templates let the user speak only after the assistant.
pub fn carriers_of_images(messages: &[Message]) -> Vec<Message> {
    let caller = messages
        .iter()
        .rposition(|message| message.role != Role::Tool);
    let results = &messages[caller.map_or(0, |index| index + 1)..];
    let mut carrier = Message::new(Role::User, "");
    for image in results.iter().flat_map(Message::shown_images) {
        carrier.content += &image.label();
        carrier.images.push(image.clone());
    }
    if carrier.images.is_empty() {
        return Vec::new();
    }
    vec![
        Message::new(Role::Assistant, prompt!("image_wanted")),
        carrier,
    ]
}

/// In the model's own markup if kodr saw that. If the server parsed the calls, in Hermes's, which most templates teach.
fn with_calls_as_text(message: &Message) -> Cow<'_, str> {
    if let Some(as_written) = &message.as_written {
        return as_written.into();
    }
    let mut text = Cow::from(&message.content);
    for Call {
        name, arguments, ..
    } in &message.calls
    {
        let separator = if text.is_empty() { "" } else { "\n" };
        // This is text for the model to imitate, so it has the spaces that templates print and serde would not.
        let call = format!(r#"{{"name": "{name}", "arguments": {arguments}}}"#);
        *text.to_mut() += &format!("{separator}<tool_call>\n{call}\n</tool_call>");
    }
    text
}

fn wire_call<'a>(call: &'a Call, style: Style) -> WireCall<'a> {
    let takes = |field: &str| !style.adaptations.has_refused(field);
    let extra = only(&call.extra, &|name, _| takes(name) && name != "function");
    let in_function = match call.extra.get("function") {
        Some(Value::Object(fields)) => only(fields, &|name, _| takes(name)),
        _ => Fields::new(),
    };
    WireCall {
        id: &call.id,
        r#type: "function",
        function: WireFunction {
            name: &call.name,
            arguments: &call.arguments,
            extra: in_function,
        },
        extra,
    }
}

/// The blocks of reasoning that the server will accept.
fn details<'a>(message: &'a Message, style: Style) -> Option<Vec<&'a ReasoningBlock>> {
    let mut blocks: Vec<&ReasoningBlock> = message.reasoning.details.as_ref()?.iter().collect();
    // A summary is of no use without the signed block that it sums up, so they go together.
    if !style.signatures_hold && blocks.iter().any(|block| block.is_signed()) {
        blocks.retain(|block| block.signs_one_of(&message.calls));
    }
    blocks.retain(|block| !block.lacks_its_signature());
    blocks.dedup(); // A block that was streamed twice is refused.
    Some(blocks)
}

pub fn has_signed_blocks(message: &Message) -> bool {
    let mut blocks = message.reasoning.details.iter().flatten();
    blocks.any(ReasoningBlock::is_signed) || message.extra.values().any(holds_signed_block)
}

/// Gateways pass Anthropic's blocks on in a list of their own naming, such as `thinking_blocks`.
fn holds_signed_block(field: &Value) -> bool {
    let mut blocks = field.as_array().into_iter().flatten();
    blocks.any(|block| block.get("signature").is_some())
}

/// The names of the fields that `encode` adds only because a server sent them.
pub fn returned_fields(message: &Message, dialect: Dialect) -> Vec<&str> {
    let mut names = Vec::new();
    match reasoning_form(message, dialect) {
        Some(ReasoningForm::ReasoningContent) => names.push("reasoning_content"),
        Some(ReasoningForm::Reasoning) => names.push("reasoning"),
        _ => {}
    }
    if message.reasoning.details.is_some() {
        names.push("reasoning_details");
    }
    names.extend(message.extra.keys().map(String::as_str));
    for (name, value) in message.calls.iter().flat_map(|call| &call.extra) {
        match value {
            Value::Object(fields) if name == "function" => {
                names.extend(fields.keys().map(String::as_str))
            }
            _ => names.push(name),
        }
    }
    names
}
