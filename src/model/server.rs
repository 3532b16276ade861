//! One model server: its address, its key, and requests to it. The key goes to this address and nowhere else.

use super::failure::{self, Failure};
use super::http;
use super::transport::Timeouts;
use crate::error::{Error, Result};
use crate::event::Front;
use crate::text::read_bounded;
use crate::{keys, misuse, os};
use serde_json::Value;
use std::io::{ErrorKind, Read};
use std::time::Duration;
use ureq::http::{Response, Uri};

const MAX_PROBE_BYTES: usize = 16 << 20;
const MAX_PROBE_VALUES: usize = 300_000;
const MAX_ERROR_BYTES: u64 = 64 * 1024;

pub struct Server {
    pub uri: Uri,
    /// Without any password, for messages.
    pub shown_url: String,
    pub(super) timeouts: Timeouts,
    pub(super) timeout: f64,
    base_url: String,
    key: Option<String>,
    key_variable: &'static str,
    agent: ureq::Agent,
}

impl Server {
    pub fn new(
        base_url: &str,
        key_variable: &'static str,
        timeout: f64,
        front: Front,
    ) -> Result<Server> {
        let base_url = base_url.trim_end_matches('/').to_owned();
        let uri = http::parse_url(&base_url)?;
        let key = keys::key(key_variable);
        if key
            .as_ref()
            .is_some_and(|key| !key.bytes().all(|byte| (b' '..=b'~').contains(&byte)))
        {
            misuse!("{key_variable} has a character that no key has; copy the key again");
        }
        let timeouts = Timeouts::new(front);
        let agent = http::agent(&uri, http::proxy_for(&uri)?, timeouts.clone(), |_| true)?;
        Ok(Server {
            uri,
            shown_url: http::without_password(&base_url),
            timeouts,
            timeout,
            base_url,
            key,
            key_variable,
            agent,
        })
    }

    /// A path under the base URL, such as "/models".
    pub fn api(&self, path: &str) -> String {
        format!("{}{path}", self.base_url)
    }

    /// A path beside /v1, where servers keep their own endpoints.
    pub fn native(&self, path: &str) -> String {
        format!("{}{path}", self.base_url.trim_end_matches("/v1"))
    }

    /// A POST if there is a body, otherwise a GET.
    pub(super) fn send(
        &self,
        url: &str,
        body: Option<&[&[u8]]>,
    ) -> std::result::Result<Response<ureq::Body>, Failure> {
        self.timeouts.allow_silence(self.timeout);
        let mut request = ureq::http::Request::builder()
            .uri(url)
            .method(if body.is_some() { "POST" } else { "GET" });
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let sent = match body {
            // The pieces are sent one after another, which spares a copy of the whole conversation.
            Some(pieces) => {
                let length: usize = pieces.iter().map(|piece| piece.len()).sum();
                let empty: Box<dyn Read> = Box::new(std::io::empty());
                let mut reader = pieces
                    .iter()
                    .fold(empty, |reader, piece| Box::new(reader.chain(*piece)));
                let request = request
                    .header("Content-Type", "application/json")
                    .header("Content-Length", length);
                request
                    .body(ureq::SendBody::from_reader(&mut reader))
                    .map(|request| self.agent.run(request))
            }
            None => request
                .body(ureq::SendBody::none())
                .map(|request| self.agent.run(request)),
        };
        sent.unwrap_or_else(|error| Err(error.into()))
            .map_err(|error| self.connection_failure(error))
    }

    /// Asks one of the server's own endpoints. An error inside a 200 is an error: LM Studio answers unknown paths so.
    pub fn ask(&self, url: &str, body: Option<Value>) -> Result<Value> {
        let body = body.map(|body| body.to_string());
        let pieces = body.as_ref().map(|body| [body.as_bytes()]);
        let response = self
            .send(url, pieces.as_ref().map(|pieces| &pieces[..]))
            .map_err(|failure| failure.error)?;
        let status = response.status().as_u16();
        let bytes = read_bounded(response.into_body().into_reader(), MAX_PROBE_BYTES);
        let bytes = bytes
            .map_err(|error| self.connection_failure(error.into()).error)?
            .unwrap_or_default();
        super::reply::refuse_wide_json(&bytes, MAX_PROBE_VALUES)?;
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(json) if status == 200 && json["error"].is_null() => Ok(json),
            _ => Err(self
                .complaint(status, &keys::redact(String::from_utf8_lossy(&bytes)))
                .error),
        }
    }

    /// Like `ask`, for an answer that takes no work: a server that hangs on it must not hold up the run for long.
    pub fn probe(&self, url: &str, body: Option<Value>) -> Result<Value> {
        self.timeouts.set_deadline(Some(Duration::from_secs(10)));
        let answer = self.ask(url, body);
        self.timeouts.set_deadline(None);
        answer
    }

    /// Whether anything answers there, short of refusing the key. A GET starts no chat.
    pub fn has_chat_endpoint(&self) -> bool {
        self.send(&self.api("/chat/completions"), None)
            .is_ok_and(|response| !matches!(response.status().as_u16(), 401 | 403))
            && self.base_url.ends_with("/v1")
    }

    pub(super) fn error_body(response: Response<ureq::Body>) -> String {
        let mut bytes = Vec::new();
        if let Some(location) = response.headers().get("location") {
            bytes.extend([b"moved to ", location.as_bytes(), b" "].concat());
        }
        let _ = response
            .into_body()
            .into_reader()
            .take(MAX_ERROR_BYTES)
            .read_to_end(&mut bytes);
        keys::redact(String::from_utf8_lossy(&bytes)).into_owned()
    }

    pub(super) fn complaint(&self, status: u16, body: &str) -> Failure {
        failure::from_complaint(status, body, &self.shown_url, self.key_variable)
    }

    pub(super) fn connection_failure(&self, error: ureq::Error) -> Failure {
        use ErrorKind::*;
        let url = &self.shown_url;
        let kind = if let ureq::Error::Io(cause) = &error {
            Some(cause.kind())
        } else {
            None
        };
        let is_unknown_host = matches!(error, ureq::Error::HostNotFound);
        let is_garbled = matches!(error, ureq::Error::Protocol(_));
        let cause = error.into_io().to_string();
        let message = match kind {
            _ if os::interrupted() => return Error::interrupted().into(),
            Some(ConnectionReset | ConnectionAborted | BrokenPipe | UnexpectedEof) => {
                return Failure::transient(format!("the connection to {url} was cut ({cause})"));
            }
            _ if is_garbled => {
                return Failure::transient(format!("{url} sent broken HTTP ({cause})"));
            }
            Some(TimedOut) => format!(
                "{url} was silent for too long; if it is only slow, raise --timeout from {} seconds",
                self.timeout
            ),
            _ if cause.contains("certificate") => {
                format!(
                    "cannot trust {url}: {cause}. For a private authority, set SSL_CERT_FILE to its PEM file"
                )
            }
            _ if is_unknown_host => {
                format!("cannot find the host of {url}; check --base-url and the network")
            }
            _ => format!(
                "cannot reach {url}: {cause}. Start the server, or name another with --provider or --base-url; \
                 `kodr doctor` shows which local servers answer"
            ),
        };
        Error::failed(message).into()
    }
}
