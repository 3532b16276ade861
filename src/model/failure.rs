//! A request that has failed: whether to try again, and what the user can do about it.

use super::complaint::{Cause, Complaint};
use crate::error::{Error, Kind};

pub struct Failure {
    pub error: Error,
    pub is_transient: bool,
    /// How long the server asks kodr to wait before it tries again.
    pub wait_seconds: Option<f64>,
    /// What the server said, if it said anything.
    pub complaint: Option<Box<Complaint>>,
}

impl Failure {
    pub fn transient(message: String) -> Failure {
        Failure {
            is_transient: true,
            ..Error::failed(message).into()
        }
    }

    /// `base_url` is the one to show.
    pub fn from_complaint(complaint: Complaint, base_url: &str, key_variable: &str) -> Failure {
        let kind = match (complaint.cause, complaint.status) {
            (Some(Cause::Overflow), _) => Kind::Overflow,
            (Some(Cause::NoEndpoints | Cause::NoCredit | Cause::WrongPath), _) => Kind::Failed,
            (_, 400 | 422) => Kind::Rejected,
            _ => Kind::Failed,
        };
        let advice = advice(&complaint, base_url, key_variable);
        Failure {
            error: Error::new(kind, format!("{}. {advice}", complaint.quote(base_url))),
            is_transient: complaint.is_transient(),
            wait_seconds: complaint.wait_seconds,
            complaint: Some(Box::new(complaint)),
        }
    }

    pub fn is_loading(&self) -> bool {
        self.complaint.as_deref().is_some_and(Complaint::is_loading)
    }

    pub fn cause(&self) -> Option<Cause> {
        self.complaint.as_ref()?.cause
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure {
            error,
            is_transient: false,
            wait_seconds: None,
            complaint: None,
        }
    }
}

fn advice(complaint: &Complaint, base_url: &str, key_variable: &str) -> String {
    let advice = match (complaint.cause, complaint.status) {
        (Some(Cause::WrongPath), _) => return path_advice(base_url),
        (Some(Cause::Overflow), _) => {
            "Give the real window with --context-window, or raise it on the server"
        }
        (Some(Cause::NoImages), _) => "Leave the image out, or choose a model that can see",
        (Some(Cause::NoCredit), _) => "Add credit, or raise the key's limit",
        (Some(Cause::NoEndpoints), _) => {
            "kodr asks OpenRouter for zero data retention and no data collection. Choose another model, widen \
             --openrouter-provider-only, or relax that with --openrouter-no-zdr or --openrouter-allow-data-collection"
        }
        (_, 300..=399) => "kodr follows no redirect; give the final address as --base-url",
        (_, 401 | 403) => return format!("Check the key in {key_variable}"),
        _ if complaint.is_transient() => "Look at the server's log, or try again with --continue",
        _ => "Check --model against `kodr models`, and the settings with `kodr doctor`",
    };
    advice.to_owned()
}

pub fn path_advice(base_url: &str) -> String {
    let root = base_url.trim_end_matches("/chat/completions");
    match (is_api_root(root), root == base_url) {
        (true, true) => "Check --base-url and --provider with `kodr doctor`".to_owned(),
        (true, false) => {
            format!("The base URL ends before /chat/completions: try --base-url {root}")
        }
        (false, _) => format!("The base URL usually ends in /v1: try --base-url {root}/v1"),
    }
}

/// Whether a base URL has a usual form: /v1 for most servers, or /openai for Gemini and Azure.
pub fn is_api_root(base_url: &str) -> bool {
    base_url.ends_with("/v1")
        || base_url.ends_with("/openai")
        || base_url.contains("/openai/deployments/")
}
