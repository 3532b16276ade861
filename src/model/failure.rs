//! What a server's complaint means: whether to try again, and what the user can do about it.

use crate::error::{Error, Kind};
use crate::text::brief;
use serde_json::Value;

pub struct Failure {
    pub error: Error,
    pub is_transient: bool,
    /// From a Retry-After header.
    pub wait_seconds: Option<f64>,
}

impl Failure {
    pub fn transient(message: String) -> Failure {
        Failure {
            error: Error::failed(message),
            is_transient: true,
            wait_seconds: None,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure {
            error,
            is_transient: false,
            wait_seconds: None,
        }
    }
}

const OVERFLOW_PHRASES: [&str; 9] = [
    "exceed_context_size",
    "context_length_exceeded",
    "maximum context length",
    "exceeds the available context",
    "exceeds the context",
    "context size has been exceeded",
    "trying to keep the first",
    ">= n_ctx",
    "prompt is too long",
];
const NO_TOOLS_PHRASES: [&str; 4] = [
    "not support tools",
    "support tool use",
    "--enable-auto-tool-choice",
    "--jinja",
];

/// `status` is 200 for an error inside a reply. `base_url` is the one to show.
pub fn from_complaint(status: u16, body: &str, base_url: &str, key_variable: &str) -> Failure {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let error = [&json["error"], &json["choices"][0]["error"], &json]
        .into_iter()
        .find(|error| !error.is_null());
    let said = error
        .and_then(|error| error.as_str().or(error["message"].as_str()))
        .unwrap_or(body);
    let lower = crate::text::head(body, 8000).to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let is_wrong_path = mentions(&["unexpected endpoint"])
        || (matches!(status, 404 | 405) && !mentions(&["model", "endpoints"]));

    let mut is_transient = false;
    let (kind, advice) = if mentions(&OVERFLOW_PHRASES) {
        (
            Kind::Overflow,
            "Give the real window with --context-window, or raise it on the server".to_owned(),
        )
    } else if mentions(&NO_TOOLS_PHRASES) {
        (
            Kind::Failed,
            "This server or model cannot call tools; use --no-tools, or choose another model"
                .to_owned(),
        )
    } else if mentions(&[
        "no endpoints",
        "no_endpoints",
        "privacy_restricted",
        "no allowed providers",
        "data policy",
    ]) {
        let advice = "kodr asks OpenRouter for zero data retention and no data collection. Choose another model, widen \
            --openrouter-provider-only, or relax that with --openrouter-no-zdr or --openrouter-allow-data-collection";
        (Kind::Failed, advice.to_owned())
    } else if is_wrong_path {
        (Kind::Failed, path_advice(base_url))
    } else {
        is_transient = matches!(status, 200 | 408 | 429 | 500..);
        let kind = if matches!(status, 400 | 422) {
            Kind::Rejected
        } else {
            Kind::Failed
        };
        let advice = match status {
            300..=399 => {
                "kodr follows no redirect; give the final address as --base-url".to_owned()
            }
            401 | 403 => format!("Check the key in {key_variable}"),
            402 => "Add credit, or raise the key's limit".to_owned(),
            _ if is_transient => {
                "Look at the server's log, or try again with --continue".to_owned()
            }
            _ => "Check --model against `kodr models`, and the settings with `kodr doctor`"
                .to_owned(),
        };
        (kind, advice)
    };
    let verb = if status == 200 {
        "reported an error".to_owned()
    } else {
        format!("answered {status}")
    };
    let message = format!("{base_url} {verb}: \"{}\". {advice}", brief(said, 600));
    Failure {
        error: Error::new(kind, message),
        is_transient,
        wait_seconds: None,
    }
}

pub fn path_advice(base_url: &str) -> String {
    if base_url.ends_with("/v1") {
        "Check --base-url and --provider with `kodr doctor`".to_owned()
    } else {
        format!(
            "The base URL usually ends in /v1: try --base-url {}/v1",
            base_url
                .trim_end_matches("/chat/completions")
                .trim_end_matches("/v1")
        )
    }
}
