//! The one model call. Build, heal, review, memory and compaction all come through `Model::call`, so budgets, retries
//! and the bill are handled in one place, for failed attempts too. Nothing above this module asks which provider it has.

pub mod conversation;
mod failure;
mod finish;
pub mod http;
pub mod providers;
mod receive;
pub mod reply;
pub mod server;
pub mod sse;
mod thinking;
pub mod transport;

pub use finish::FinishReason;

use crate::error::{Cannot, Error, Kind, Result};
use crate::event::Event;
use crate::os::{self, Ready};
use crate::record::Record;
use crate::settings::ModelSettings;
use crate::text::thousands;
use conversation::{Conversation, Dialect, tokens_of};
use failure::Failure;
use receive::Receiver;
use reply::Reply;
use serde_json::{Map, Value, json};
use server::Server;
use std::time::{Duration, Instant};

const LONGEST_WAIT_SECONDS: f64 = 120.0;

/// Sees the reply after each chunk, and returns whether to read on.
pub type Watch<'a> = &'a mut dyn FnMut(&Reply) -> bool;

/// A reply that has ended.
pub struct Completion {
    pub message: crate::message::Message,
    pub finish_reason: FinishReason,
}

pub struct Model {
    pub name: String,
    /// In tokens, for the request and the reply together.
    pub window: usize,
    pub dialect: Dialect,
    /// Whether the model can call tools, if the server says.
    pub has_tools: Option<bool>,
    server: Server,
    settings: ModelSettings,
    /// The provider's and the user's request fields.
    fields: Map<String, Value>,
    /// Left alone, the server would let a reply push the prompt out of the window.
    caps_replies: bool,
}

impl Model {
    /// How many tokens a request may have, leaving room for the reply.
    pub fn prompt_limit(&self) -> usize {
        let settings = &self.settings;
        self.window
            - settings
                .max_output_tokens
                .map_or((self.window / 5).min(8192), |wanted| {
                    wanted.min(self.window / 2)
                })
    }

    /// Whether the server is on this machine.
    pub fn is_local(&self) -> bool {
        http::is_loopback(&self.server.uri)
    }

    pub fn require_tools(&self) -> Result<()> {
        if self.has_tools == Some(false) {
            crate::misuse!(
                "{} cannot call tools on this server; use --no-tools, or choose another model",
                self.name
            );
        }
        Ok(())
    }

    pub fn call(
        &self,
        conversation: &mut Conversation,
        max_tokens: Option<usize>,
        watch: Watch,
        record: &mut Record,
    ) -> Result<Completion> {
        let settings = &self.settings;
        let (size, limit) = (conversation.tokens(), self.prompt_limit());
        if size > limit {
            let [size, limit, window] =
                [size, limit, self.window].map(|tokens| thousands(tokens as u64));
            let message = format!(
                "the request needs about {size} tokens, and the window of {window} leaves {limit} for it. Nothing more \
                 can be freed: shorten the task, or use a larger window"
            );
            return Err(Error::new(Kind::Overflow, message));
        }
        let head = self.request_head(conversation, max_tokens, settings);
        let mut reply = Reply::new(0);
        loop {
            check_budget(settings, record)?;
            let started = Instant::now();
            let outcome = self.attempt(
                &[head.as_bytes(), conversation.encoded(), b"]}"],
                &mut reply,
                watch,
                record,
            );
            record.summary.model_seconds =
                (record.summary.model_seconds * 1e3 + started.elapsed().as_millis() as f64).round()
                    / 1e3;
            record
                .raw
                .end_reply(
                    outcome
                        .as_ref()
                        .err()
                        .map(|failure| &*failure.error.message),
                )
                .cannot("write", "raw-response.json")?;
            if outcome.is_ok() || reply.size > 0 || reply.usage.is_some() {
                let spent = reply
                    .usage
                    .map_or((size + tokens_of(&reply.message)) as u64, |usage| {
                        usage.total_tokens
                    });
                record.tokens_spent = record.tokens_spent.saturating_add(spent);
                record.charge(&self.name, reply.usage);
            }
            let Err(failure) = outcome else {
                conversation.calibrate(reply.usage.map_or(0, |usage| usage.prompt_tokens));
                let named = reply.finish_reason.as_deref().and_then(FinishReason::named);
                return Ok(Completion {
                    message: reply.message,
                    finish_reason: named.unwrap_or(FinishReason::StoppedByWatcher),
                });
            };
            reply = Reply::new(reply.attempt + 1);
            wait_to_retry(failure, reply.attempt, settings, record)?;
        }
    }

    /// All of the request's JSON that comes before the first message.
    fn request_head(
        &self,
        conversation: &Conversation,
        max_tokens: Option<usize>,
        settings: &ModelSettings,
    ) -> String {
        let mut fields = self.fields.clone();
        fields.extend([
            ("model".to_owned(), json!(self.name)),
            ("stream".to_owned(), json!(settings.stream)),
        ]);
        if settings.stream {
            fields.insert("stream_options".to_owned(), json!({"include_usage": true}));
        }
        let asked = fields
            .get("max_tokens")
            .and_then(Value::as_u64)
            .map(|tokens| tokens as usize);
        let wanted = asked
            .into_iter()
            .chain(settings.max_output_tokens)
            .chain(max_tokens)
            .min();
        if let Some(cap) = wanted.or(self.caps_replies.then_some(self.window)) {
            fields.insert(
                "max_tokens".to_owned(),
                json!(cap.min(self.window - conversation.tokens())),
            );
        }
        let mut head = Value::Object(fields).to_string();
        head.pop(); // The closing brace.
        if let Some(tools) = &conversation.tools {
            head = head + ",\"tools\":" + tools;
        }
        head + ",\"messages\":["
    }

    fn attempt(
        &self,
        body: &[&[u8]],
        reply: &mut Reply,
        watch: Watch,
        record: &mut Record,
    ) -> std::result::Result<(), Failure> {
        let response = self
            .server
            .send(&self.server.api("/chat/completions"), Some(body));
        record.raw.begin_reply(
            response
                .as_ref()
                .ok()
                .map(|response| response.status().as_u16()),
        );
        let receiver = Receiver {
            server: &self.server,
            raw: &mut record.raw,
            reply,
            watch,
            complaint: None,
            is_over: false,
        };
        let outcome = receiver.receive(response?);
        self.server.timeouts.set_deadline(None);
        outcome
    }
}

fn check_budget(settings: &ModelSettings, record: &Record) -> Result<()> {
    let cost = record.summary.usage.and_then(|usage| usage.cost);
    let message = match (settings.max_tokens, settings.max_cost, cost) {
        _ if os::interrupted() => return Err(Error::interrupted()),
        (Some(limit), ..) if record.tokens_spent >= limit => {
            let how = if record.summary.usage.is_none() { "by estimate, " } else { "" };
            format!("stopped by --max-tokens {limit}: {how}{} are spent", thousands(record.tokens_spent))
        }
        (_, Some(limit), Some(cost)) if cost >= limit => format!("stopped by --max-cost {limit}: ${cost:.4} is spent"),
        (_, Some(_), None) if record.summary.turns > 0 => {
            "stopped, because the server reports no cost and so --max-cost cannot be kept; use --max-tokens".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Error::new(Kind::Budget, message))
}

/// Returns the failure's error if there is to be no further attempt.
fn wait_to_retry(
    failure: Failure,
    attempt: u32,
    settings: &ModelSettings,
    record: &mut Record,
) -> Result<()> {
    let seconds = failure
        .wait_seconds
        .unwrap_or(0.25 * f64::from(1u32 << attempt.min(7)));
    if !failure.is_transient || attempt > settings.retries {
        return Err(failure.error);
    }
    if seconds > LONGEST_WAIT_SECONDS {
        crate::fail!(
            "{}. It asks for a wait of {seconds} seconds, over the limit of {LONGEST_WAIT_SECONDS}",
            failure.error
        );
    }
    record.summary.retries += 1;
    record.front().event(&Event::Retry {
        attempt,
        seconds,
        reason: &failure.error.message,
    });
    let started = Instant::now();
    while started.elapsed().as_secs_f64() < seconds && !os::interrupted() {
        record.front().waiting(started.elapsed());
        os::wait(-1, Ready::ToRead, Duration::from_millis(25));
    }
    Ok(())
}
