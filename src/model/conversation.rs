//! A conversation in its wire form, and its size in tokens. Each message is encoded once and then only appended to,
//! so every request extends the one before it byte for byte, and the server's prompt cache holds.

use super::adapt::Adaptations;
use super::wire::{self, Style};
use crate::message::{Image, Message, Role, Usage};
use crate::text::fingerprint;
use crate::tokens::estimate;
use serde_json::value::RawValue;

/// What a chat template adds around each message, and around each call.
const TOKENS_PER_ITEM: usize = 12;

/// Where servers differ in the messages that they take.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Dialect {
    /// The server takes reasoning back only in the field `reasoning`, whichever way it came.
    pub has_only_reasoning_field: bool,
    /// The model caches only parts that carry a mark.
    pub marks_cached_parts: bool,
    /// The chat template prints only a message's text, so a model would never see its own calls.
    pub template_drops_calls: bool,
}

pub struct Conversation {
    messages: Vec<Message>,
    /// The tool schemas as a JSON array, if any tools are offered.
    tools: Option<Box<RawValue>>,
    dialect: Dialect,
    encoding: Encoding,
    /// A size in tokens that the server's refusals have taught kodr to stay under.
    pub ceiling: usize,
    estimated: usize,
    /// The estimate at the last request that the server counted, and the true count's ratio to it.
    counted: usize,
    ratio: f64,
}

/// The first `count` messages as JSON, with commas between them.
#[derive(Default)]
struct Encoding {
    json: Vec<u8>,
    count: usize,
    adaptations: Adaptations,
    /// The JSON up to the latest signed message: its length and its fingerprint. No byte is hashed again and again.
    signed_length: usize,
    signed_fingerprint: u64,
}

impl Conversation {
    pub fn new(dialect: Dialect, tools: Option<String>, messages: Vec<Message>) -> Conversation {
        let mut conversation = Conversation {
            messages: Vec::new(),
            tools: tools.map(|json| RawValue::from_string(json).expect("the schemas are JSON")),
            dialect,
            encoding: Encoding::default(),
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

    /// What is left is of use only to `go_on_from`.
    pub fn take_messages(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.messages)
    }

    /// Spares encoding the messages of `earlier` again. This conversation must start with them.
    pub fn go_on_from(&mut self, earlier: Conversation) {
        let has_same_tools = self.tools().map(RawValue::get) == earlier.tools().map(RawValue::get);
        if has_same_tools && self.dialect == earlier.dialect {
            self.encoding = earlier.encoding;
        }
    }

    pub fn push(&mut self, message: Message) {
        self.estimated += tokens_of(&message);
        self.messages.push(message);
    }

    pub fn replace(&mut self, messages: Vec<Message>) {
        self.estimated = self.tool_tokens() + messages.iter().map(tokens_of).sum::<usize>();
        self.counted = 0;
        self.messages = messages;
        self.encoding = Encoding::default();
    }

    pub fn sends_images(&self) -> bool {
        self.messages
            .iter()
            .any(|message| message.shown_images().next().is_some())
    }

    pub(super) fn tools(&self) -> Option<&RawValue> {
        self.tools.as_deref()
    }

    /// A message is encoded only when it is first sent: the last answer never is, and compaction may come first.
    pub(super) fn encode(&mut self, adaptations: &Adaptations) {
        if self.encoding.adaptations != *adaptations {
            self.encoding = Encoding {
                adaptations: adaptations.clone(),
                ..Encoding::default()
            };
        }
        for (index, message) in self.messages.iter().enumerate().skip(self.encoding.count) {
            let mut signatures_hold = false;
            if let Some(signed_after) = message.signed_after {
                let prefix = self.fingerprint();
                signatures_hold = prefix == signed_after;
                self.encoding.signed_fingerprint = prefix;
                self.encoding.signed_length = self.encoding.json.len();
            }
            let json = &mut self.encoding.json;
            if !json.is_empty() {
                json.push(b',');
            }
            let style = Style {
                dialect: self.dialect,
                adaptations,
                signatures_hold,
            };
            wire::encode(message, style, json);
            let next = self.messages.get(index + 1);
            if next.is_none_or(|next| next.role != Role::Tool) {
                for carrier in wire::carriers_of_images(&self.messages[..=index]) {
                    json.push(b',');
                    wire::encode(&carrier, style, json);
                }
            }
        }
        self.encoding.count = self.messages.len();
    }

    /// What `encode` has made.
    pub(super) fn encoded(&self) -> &[u8] {
        &self.encoding.json
    }

    /// Anthropic signs a block of reasoning together with the tools and messages before it, and refuses it after any
    /// others. So a signed reply notes what it followed. Compaction, another system prompt and other tools all show
    /// as another fingerprint, and none of them needs to know about signatures.
    pub(super) fn bind_signatures(&self, reply: &mut Message) {
        if wire::has_signed_blocks(reply) {
            reply.signed_after = Some(self.fingerprint());
        }
    }

    /// Of the tools, and of the messages that are encoded so far.
    fn fingerprint(&self) -> u64 {
        let encoding = &self.encoding;
        let earlier = match self.tools() {
            Some(tools) if encoding.signed_length == 0 => fingerprint(tools.get().as_bytes()),
            _ => encoding.signed_fingerprint,
        };
        earlier.rotate_left(7) ^ fingerprint(&encoding.json[encoding.signed_length..])
    }

    /// The fields that the messages have only because a server sent them.
    pub(super) fn returned_fields(&self) -> impl Iterator<Item = &str> {
        self.messages
            .iter()
            .flat_map(|message| wire::returned_fields(message, self.dialect))
    }

    pub fn tool_tokens(&self) -> usize {
        self.tools().map_or(0, |tools| estimate(tools.get()))
    }

    /// The size of the next request. What the server has not counted yet may be denser, and is never scaled down.
    pub fn tokens(&self) -> usize {
        (self.counted as f64 * self.ratio) as usize + self.scaled(self.estimated - self.counted)
    }

    /// The cautious size of text that the server has not counted.
    pub fn scaled(&self, estimated: usize) -> usize {
        (estimated as f64 * self.ratio.max(1.0)) as usize
    }

    /// Corrects the estimate by the server's count of the request just sent.
    pub(super) fn calibrate(&mut self, usage: Option<Usage>) {
        let Some(usage) = usage else { return };
        let ratio = usage.prompt_tokens as f64 / self.estimated as f64;
        // A count that is far off is of something else, such as only the tokens that were not cached.
        if (0.3..3.0).contains(&ratio) {
            self.counted = self.estimated;
            self.ratio = ratio.max(0.6);
        }
    }
}

pub fn tokens_of(message: &Message) -> usize {
    let mut tokens =
        TOKENS_PER_ITEM + estimate(&message.content) + estimate(&message.reasoning.text);
    for call in &message.calls {
        // Templates print the arguments as JSON again, with spaces and a wrapper.
        tokens += 2 * TOKENS_PER_ITEM + estimate(&call.name) + estimate(&call.arguments);
    }
    tokens + message.images.iter().map(Image::tokens).sum::<usize>()
}
