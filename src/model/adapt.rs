//! Learning from a server. When it refuses a field that kodr can do without, or cuts replies short by default, the
//! request is changed once, the user is told, and the change lasts for the session.

use super::complaint::{Cause, Complaint};
use super::failure::Failure;
use super::reply::Reply;
use super::request::Request;
use super::{FinishReason, LONG_REPLY, Model};
use crate::error::{Error, Kind, Result};

/// Request fields that only tune the sampling. The user's and the provider's other fields are never left out: one of
/// them could be what keeps a prompt private.
pub const OPTIONAL_SETTINGS: [&str; 2] = ["temperature", "top_p"];

/// In tokens. A reply that ends at just such a length, with no cap asked for, has met the server's default.
/// mlx_lm's is 512.
const DEFAULT_CAPS: [u64; 6] = [128, 256, 512, 1024, 2048, 4096];

#[derive(Clone, Default, PartialEq)]
pub struct Adaptations {
    /// Fields of the request, or of its messages, that the server will not take.
    refused: Vec<String>,
    /// Every reply must go back with a `reasoning_content`, even one that came without.
    pub needs_reasoning_content: bool,
    pub output_cap: OutputCap,
}

/// What to do when nobody has asked for a cap.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum OutputCap {
    /// Send none, until a reply is cut by the server's default.
    #[default]
    Untried,
    Raised,
    /// Send none, whatever happens.
    LeftToServer,
}

impl Adaptations {
    pub fn has_refused(&self, field: &str) -> bool {
        self.refused.iter().any(|refused| refused == field)
    }

    /// Starts from what another model of the same server has found out. Sampling settings are a model's own matter.
    pub fn inherit(&mut self, other: &Adaptations) {
        let of_server = other
            .refused
            .iter()
            .filter(|field| !OPTIONAL_SETTINGS.contains(&field.as_str()));
        self.refused.extend(of_server.cloned());
    }

    /// Returns what has changed, if anything can. Each change is made only once, so that the asking comes to an end.
    fn learn(&mut self, request: &Request, complaint: &Complaint) -> Option<String> {
        if complaint.cause == Some(Cause::MissingReasoning) && !self.needs_reasoning_content {
            self.needs_reasoning_content = true;
            return Some(
                "wants reasoning_content on every reply, so an empty one is sent".to_owned(),
            );
        }
        // No user chose these fields or their values, so to name one at all is to refuse it, in any words.
        let names =
            |field: &str| complaint.cause.is_none() && complaint.first_named(&[field]).is_some();
        let names_own_field = (request.stream_options.is_some() && names("stream_options"))
            || (request.return_progress && names("return_progress"));
        if complaint.cause == Some(Cause::RefusedField) || names_own_field {
            let mut dispensable = dispensable_fields(request);
            dispensable.retain(|field| !self.has_refused(field));
            if let Some(field) = complaint.first_named(&dispensable) {
                self.refused.push(field.to_owned());
                let remedy = match field {
                    "max_tokens" => "max_completion_tokens is sent",
                    "max_completion_tokens" => "max_tokens is sent",
                    "stream" => "replies are asked for whole",
                    _ => "it is left out",
                };
                let has_no_name_left =
                    field == "max_completion_tokens" && self.has_refused("max_tokens");
                if !has_no_name_left {
                    return Some(format!("does not take {field}, so {remedy}"));
                }
            }
        }
        // The raised cap was kodr's own idea, and must not be what ends a run.
        let is_about_cap = complaint
            .first_named(&["max_tokens", "max_completion_tokens"])
            .is_some();
        if self.output_cap == OutputCap::Raised && is_about_cap && !complaint.is_transient() {
            self.output_cap = OutputCap::LeftToServer;
            return Some("does not take the larger output cap, so its own is used".to_owned());
        }
        None
    }
}

/// The fields that were sent, and that the request can do without or give another name.
fn dispensable_fields<'a>(request: &'a Request) -> Vec<&'a str> {
    let own_fields = [
        ("stream_options", request.stream_options.is_some()),
        ("return_progress", request.return_progress),
        ("max_tokens", request.max_tokens.is_some()),
        (
            "max_completion_tokens",
            request.max_completion_tokens.is_some(),
        ),
    ];
    let mut fields = Vec::new();
    for (name, was_sent) in own_fields {
        fields.extend(was_sent.then_some(name));
    }
    for name in OPTIONAL_SETTINGS {
        fields.extend(request.fields.contains_key(name).then_some(name));
    }
    fields.extend(request.conversation.returned_fields());
    // Last, because a complaint about another field may well mention the stream.
    fields.extend(request.stream.then_some("stream"));
    fields
}

impl Model {
    /// Returns what to tell the user, if the next request will differ from the refused one.
    /// A refusal of tools or images is an error for the caller, who may have a way to ask without them.
    pub(super) fn adapt_to_refusal(
        &self,
        request: &Request,
        failure: &Failure,
    ) -> Result<Option<String>> {
        let Some(complaint) = &failure.complaint else {
            return Ok(None);
        };
        let url = &self.server.shown_url;
        if let Some(change) = self.adaptations.borrow_mut().learn(request, complaint) {
            return Ok(Some(format!("{url} {change} from now on")));
        }
        if request.tools.is_some() && complaint.refuses_tools() {
            let message = format!("{} cannot call tools: {}", self.name, complaint.quote(url));
            return Err(Error::new(Kind::BadCall, message));
        }
        if request.conversation.sends_images() && complaint.may_refuse_images() {
            if complaint.cause == Some(Cause::NoImages) {
                self.has_vision.set(Some(false));
            }
            return Err(Error::new(Kind::RefusedImages, complaint.quote(url)));
        }
        Ok(None)
    }

    /// Returns the reason to ask again, if the reply was cut by a cap that nobody wanted.
    pub(super) fn adapt_to_default_cap(&self, request: &Request, reply: &Reply) -> Option<String> {
        let mut adaptations = self.adaptations.borrow_mut();
        let length = reply.usage?.completion_tokens;
        let room = self.window - request.conversation.tokens();
        let met_default = reply.finish_reason() == Some(FinishReason::Length)
            && request.output_cap().is_none()
            && DEFAULT_CAPS.contains(&length)
            && room as u64 > length;
        if !met_default || adaptations.output_cap != OutputCap::Untried {
            return None;
        }
        adaptations.output_cap = OutputCap::Raised;
        Some(format!(
            "{} stops replies at {length} tokens by default, so up to {LONG_REPLY} are asked for from now on \
             (--max-output-tokens)",
            self.server.shown_url
        ))
    }
}
