//! The one model call. Build, heal, review, memory and compaction all come through `Model::call`, so budgets, retries
//! and the bill are handled in one place, for failed attempts too. Nothing above this asks which provider it has.
//!
//! On the way out are `conversation`, `wire` and `request`. On the way back are `receive`, `sse`, `chunk` and `reply`.
//! Where servers differ, that is a row of a table: in `finish`, `complaint`, `adapt` or `thinking`.

mod adapt;
mod chunk;
mod complaint;
pub mod conversation;
mod envelope;
mod failure;
mod finish;
pub mod http;
pub mod json;
mod limits;
pub mod providers;
pub mod proxy;
mod receive;
pub mod reply;
mod request;
pub mod server;
pub mod sse;
mod thinking;
pub mod transport;
mod wire;

pub use finish::FinishReason;

use crate::error::{Cannot, Error, Kind, Result};
use crate::event::{Event, Live};
use crate::message::{Fields, Message};
use crate::misuse;
use crate::record::Record;
use crate::settings::ModelSettings;
use crate::text::thousands;
use adapt::Adaptations;
use conversation::{Conversation, Dialect, tokens_of};
use failure::Failure;
use reply::Reply;
use request::Request;
use server::Server;
use std::cell::{Cell, RefCell};
use std::time::Instant;

/// In tokens: the most that is kept free for a reply, unless the user asks for more.
const LONG_REPLY: usize = 8192;

/// Sees the reply after each chunk, and returns whether to read on.
pub type Watch<'a> = &'a mut dyn FnMut(&Reply) -> bool;

/// A reply that has ended.
pub struct Completion {
    pub message: Message,
    pub finish_reason: FinishReason,
}

pub struct Model {
    pub name: String,
    /// In tokens, for the request and the reply together.
    pub window: usize,
    pub dialect: Dialect,
    /// Whether the model can call tools, if the server says.
    pub has_tools: Option<bool>,
    /// `None` until there is an image to send. Only then is the server asked.
    has_vision: Cell<Option<bool>>,
    server: Server,
    settings: ModelSettings,
    /// The provider's and the user's request fields.
    fields: Fields,
    /// Left alone, the server would let a reply push the prompt out of the window.
    caps_replies: bool,
    /// The server is known to take `return_progress`. Others refuse a request with a field that they do not know.
    reports_progress: Cell<bool>,
    /// In a cell, because all the agents of a session share the model, and each gains from what another has learnt.
    adaptations: RefCell<Adaptations>,
    /// Those of the model that `with_other` last lent, with its name. That model is connected anew for each turn.
    others_adaptations: RefCell<Option<(String, Adaptations)>>,
}

impl Model {
    /// How many tokens a request may have, leaving room for the reply.
    pub fn prompt_limit(&self) -> usize {
        let for_reply = match self.settings.max_output_tokens {
            Some(wanted) => wanted.min(self.window / 2),
            None => LONG_REPLY.min(self.window / 5),
        };
        self.window - for_reply
    }

    /// Whether the server is on this machine.
    pub fn is_local(&self) -> bool {
        http::is_loopback(&self.server.uri)
    }

    pub fn require_tools(&self) -> Result<()> {
        if self.has_tools == Some(false) {
            misuse!(
                "{} cannot call tools on this server; use --no-tools, or choose another model",
                self.name
            );
        }
        Ok(())
    }

    /// Asks for the next message. The error is a `Kind::BadCall` if the server will not take the conversation's tools.
    pub fn call(
        &self,
        conversation: &mut Conversation,
        max_tokens: Option<usize>,
        watch: Watch,
        record: &mut Record,
    ) -> Result<Completion> {
        self.check_fits(conversation)?;
        let mut reply = Reply::new(0);
        let mut retries = 0;
        loop {
            limits::check_budget(&self.settings, record)?;
            conversation.encode(&self.adaptations.borrow());
            let request = self.request(conversation, max_tokens);

            let started = Instant::now();
            let outcome = self.attempt(&request, &mut reply, watch, record);
            self.account(conversation, &reply, &outcome, started, record)?;

            match outcome {
                Ok(finish_reason) => {
                    let Some(reason) = self.adapt_to_default_cap(&request, &reply) else {
                        conversation.calibrate(reply.usage);
                        conversation.bind_signatures(&mut reply.message);
                        let (used, size) = (
                            conversation.tokens() + tokens_of(&reply.message),
                            self.window,
                        );
                        record
                            .front()
                            .event(&Event::Live(Live::Window { used, size }));
                        return Ok(Completion {
                            message: reply.message,
                            finish_reason,
                        });
                    };
                    let attempt = reply.attempt + 1;
                    record.front().event(&Event::Retry {
                        attempt,
                        seconds: 0.0,
                        reason: &reason,
                    });
                }
                // A changed request is a new one, so it uses up no retry.
                Err(failure) => match self.adapt_to_refusal(&request, &failure)? {
                    Some(change) => record.front().notice(&change),
                    None => {
                        retries += 1;
                        limits::wait_to_retry(failure, retries, &self.settings, record)?;
                    }
                },
            }
            reply = Reply::new(reply.attempt + 1);
        }
    }

    /// Some servers cut an overlong prompt without a word, so none is sent.
    fn check_fits(&self, conversation: &Conversation) -> Result<()> {
        let (size, limit) = (conversation.tokens(), self.prompt_limit());
        if size <= limit {
            return Ok(());
        }
        let [size, limit, window] =
            [size, limit, self.window].map(|tokens| thousands(tokens as u64));
        let cure = match conversation.sends_images() {
            true => "give fewer images",
            false => "shorten the task",
        };
        let message = format!(
            "the request needs about {size} tokens, and the window of {window} leaves {limit} for it. Nothing more \
             can be freed: {cure}, or use a larger window"
        );
        Err(Error::new(Kind::Overflow, message))
    }

    /// Sends the request once. What arrives is left in `reply` even after a failure, since it has been paid for.
    fn attempt(
        &self,
        request: &Request,
        reply: &mut Reply,
        watch: Watch,
        record: &mut Record,
    ) -> std::result::Result<FinishReason, Failure> {
        let url = self.server.api("/chat/completions");
        record.front().event(&Event::Live(Live::Request));
        let response = request.with_body(|body| self.server.send(&url, Some(body)));
        let status = response
            .as_ref()
            .ok()
            .map(|response| response.status().as_u16());
        record.raw.begin_reply(status);
        let response = response?;
        // Where the flags left nothing to ask the server, this is the first sign of what it is.
        if response
            .headers()
            .get("server")
            .is_some_and(|name| name == "llama.cpp")
        {
            self.reports_progress.set(true);
        }
        let outcome = receive::receive(response, &self.server, record, reply, watch);
        self.server.timeouts.set_deadline(None);
        outcome
    }

    /// Puts an attempt's time and tokens on the record.
    fn account(
        &self,
        conversation: &Conversation,
        reply: &Reply,
        outcome: &std::result::Result<FinishReason, Failure>,
        started: Instant,
        record: &mut Record,
    ) -> Result<()> {
        // Whole milliseconds, so that the sum prints as a short number.
        let milliseconds =
            record.summary.model_seconds * 1e3 + started.elapsed().as_millis() as f64;
        record.summary.model_seconds = milliseconds.round() / 1e3;

        let error = outcome
            .as_ref()
            .err()
            .map(|failure| failure.error.message.as_str());
        record
            .raw
            .end_reply(error)
            .cannot("write", "raw-response.json")?;

        let model_has_worked = outcome.is_ok() || reply.size > 0 || reply.usage.is_some();
        if model_has_worked {
            let spent = match reply.usage {
                Some(usage) => usage.total_tokens,
                // Without an estimate, --max-tokens would never stop a server that does not count.
                None => (conversation.tokens() + tokens_of(&reply.message)) as u64,
            };
            record.tokens_spent = record.tokens_spent.saturating_add(spent);
            record.charge(&self.name, reply.usage);
        }
        // The usage comes last, so a reply that broke off says nothing about whether the server reports costs.
        let is_whole = matches!(outcome, Ok(FinishReason::Complete | FinishReason::Length));
        let cost = reply.usage.and_then(|usage| usage.cost);
        record.has_unpriced_reply |= is_whole && cost.is_none();
        Ok(())
    }
}
