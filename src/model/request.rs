//! The body of a chat request.

use super::adapt::{OPTIONAL_SETTINGS, OutputCap};
use super::conversation::Conversation;
use super::json::only;
use super::{LONG_REPLY, Model};
use crate::message::Fields;
use crate::text::to_json;
use serde::Serialize;
use serde_json::value::RawValue;

#[derive(Serialize)]
pub struct Request<'a> {
    model: &'a str,
    pub stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream_options: Option<StreamOptions>,
    /// Asks llama-server to tell how far it has come in the prompt.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub return_progress: bool,
    /// The output cap has two names. Ollama knows only the first, and OpenAI's reasoning models only the second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_completion_tokens: Option<usize>,
    #[serde(flatten)]
    pub fields: Fields,
    /// Raw, because a map would sort the keys of the schemas, and models were trained on them in one order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<&'a RawValue>,
    /// Empty, and last. `with_body` fills it from the conversation.
    messages: [(); 0],
    #[serde(skip)]
    pub conversation: &'a Conversation,
}

#[derive(Serialize)]
pub struct StreamOptions {
    /// Without it, a stream tells no usage.
    include_usage: bool,
}

impl Request<'_> {
    /// Lends out the body in pieces. The messages are encoded already, and may be megabytes that are not worth a copy.
    pub fn with_body<T>(&self, send: impl FnOnce(&[&[u8]]) -> T) -> T {
        let json = to_json(self);
        let (start, end) = json.as_bytes().split_at(json.len() - "]}".len());
        send(&[start, self.conversation.encoded(), end])
    }

    pub fn output_cap(&self) -> Option<usize> {
        self.max_tokens.or(self.max_completion_tokens)
    }
}

impl Model {
    /// Sets a field of every request. A provider calls it for what only its own server knows.
    pub(super) fn set_field(&mut self, name: &str, value: impl Serialize) {
        let value = serde_json::to_value(value).expect("kodr's own types are valid as JSON");
        self.fields.insert(name.to_owned(), value);
    }

    pub(super) fn request<'a>(
        &'a self,
        conversation: &'a Conversation,
        max_tokens: Option<usize>,
    ) -> Request<'a> {
        let adaptations = self.adaptations.borrow();
        let takes = |name: &str| !adaptations.has_refused(name);

        let mut fields = only(&self.fields, &|name, _| {
            takes(name) || !OPTIONAL_SETTINGS.contains(&name)
        });

        let cap = self.output_cap(conversation, max_tokens);
        let mut uses_new_name = !takes("max_tokens");
        if cap.is_some() {
            // A cap from --extra-body is a part of `cap` by now. Its name is kept, unless kodr depends on the cap.
            fields.remove("max_tokens");
            let user_chose_new_name = fields.remove("max_completion_tokens").is_some();
            uses_new_name |=
                user_chose_new_name && !self.caps_replies && takes("max_completion_tokens");
        }

        let stream = self.settings.stream && takes("stream");
        let asks_for_usage = stream && takes("stream_options");
        let return_progress = stream
            && self.reports_progress.get()
            && takes("return_progress")
            && !fields.contains_key("return_progress");
        Request {
            return_progress,
            model: &self.name,
            stream,
            stream_options: asks_for_usage.then_some(StreamOptions {
                include_usage: true,
            }),
            max_tokens: cap.filter(|_| !uses_new_name),
            max_completion_tokens: cap.filter(|_| uses_new_name),
            fields,
            tools: conversation.tools(),
            messages: [],
            conversation,
        }
    }

    /// The smallest cap that anyone has asked for. `None` leaves it to the server.
    fn output_cap(&self, conversation: &Conversation, max_tokens: Option<usize>) -> Option<usize> {
        let in_extra_body = |name: &str| Some(self.fields.get(name)?.as_u64()? as usize);
        let asked = [
            max_tokens,
            self.settings.max_output_tokens,
            in_extra_body("max_tokens"),
            in_extra_body("max_completion_tokens"),
        ];
        let cap = match asked.into_iter().flatten().min() {
            Some(cap) => cap,
            None if self.caps_replies => self.window,
            None if self.adaptations.borrow().output_cap == OutputCap::Raised => LONG_REPLY,
            None => return None,
        };
        // vLLM refuses a request whose prompt and cap together are more than the window.
        Some(cap.min(self.window - conversation.tokens()))
    }
}
