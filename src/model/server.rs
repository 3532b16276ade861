//! One model server: its address, its key, and requests to it. The key goes to this address and nowhere else.

use super::complaint::Complaint;
use super::failure::{Failure, is_api_root};
use super::receive::as_text;
use super::transport::Timeouts;
use super::{http, json, limits, proxy};
use crate::error::{Error, Result};
use crate::event::Front;
use crate::text::{brief, read_bounded};
use crate::{keys, misuse, os};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::cell::Cell;
use std::io::{ErrorKind, Read};
use std::time::Duration;
use ureq::SendBody;
use ureq::http::{Request, Response, Uri};

const MAX_ANSWER_BYTES: usize = 16 << 20;
const MAX_ANSWER_VALUES: usize = 300_000;
const PROBE_LIMIT: Duration = Duration::from_secs(10);
const SECONDS_BETWEEN_PROBES: f64 = 0.25;

type Answer = std::result::Result<String, Failure>;

pub struct Server {
    pub uri: Uri,
    /// For messages. It has no password and no query, since either may be a secret.
    pub shown_url: String,
    pub(super) timeouts: Timeouts,
    pub(super) timeout: f64,
    /// The base URL in two parts, because paths go between them. Azure needs `?api-version=` on every request.
    base_url: String,
    query: Option<String>,
    is_azure: bool,
    key: Option<String>,
    key_variable: &'static str,
    agent: ureq::Agent,
    front: Front,
    /// How much longer probes may wait for a server that is still loading its model.
    pub(super) seconds_for_loading: Cell<f64>,
}

impl Server {
    pub fn new(
        url: &str,
        key_variable: &'static str,
        timeout: f64,
        front: Front,
    ) -> Result<Server> {
        let uri = http::parse_url(url)?;
        let query = uri
            .query()
            .filter(|query| !query.is_empty())
            .map(String::from);
        let mut base_url = url[..url.find(['?', '#']).unwrap_or(url.len())].trim_end_matches('/');
        let is_azure = is_azure(&uri);
        if is_azure {
            // Its portal shows the whole address of a deployment, and people paste that.
            base_url = base_url.trim_end_matches("/chat/completions");
        }

        let key = keys::key(key_variable);
        // A line break in it would add a header.
        let is_printable = |key: &String| key.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        if !key.iter().all(is_printable) {
            misuse!("{key_variable} has a character that no key has; copy the key again");
        }
        let timeouts = Timeouts::new(front);
        let agent = http::agent(&uri, proxy::proxy_for(&uri)?, timeouts.clone(), |_| true)?;
        Ok(Server {
            uri,
            shown_url: http::without_password(base_url),
            timeouts,
            timeout,
            base_url: base_url.to_owned(),
            query,
            is_azure,
            key,
            key_variable,
            agent,
            front,
            seconds_for_loading: Cell::new(0.0),
        })
    }

    /// A path under the base URL, such as "/models".
    pub(super) fn api(&self, path: &str) -> String {
        self.url(&self.base_url, path)
    }

    /// A path beside /v1, where servers keep their own endpoints.
    pub(super) fn native(&self, path: &str) -> String {
        self.url(self.base_url.trim_end_matches("/v1"), path)
    }

    fn url(&self, root: &str, path: &str) -> String {
        match &self.query {
            Some(query) if path.contains('?') => format!("{root}{path}&{query}"),
            Some(query) => format!("{root}{path}?{query}"),
            None => format!("{root}{path}"),
        }
    }

    /// A POST if there is a body, otherwise a GET.
    pub(super) fn send(
        &self,
        url: &str,
        body: Option<&[&[u8]]>,
    ) -> std::result::Result<Response<ureq::Body>, Failure> {
        self.timeouts.allow_silence(self.timeout);
        let connections_before = self.timeouts.connections_opened();
        let mut sent = self.send_once(url, body);
        // A server may close a kept connection just as it is used again; llama-server does after a stream. That is
        // no fault, and the failed connection is gone now, so the second try opens a new one.
        let was_kept = self.timeouts.connections_opened() == connections_before;
        if was_kept && sent.as_ref().is_err_and(is_cut) {
            sent = self.send_once(url, body);
        }
        sent.map_err(|error| self.connection_failure(error))
    }

    fn send_once(
        &self,
        url: &str,
        body: Option<&[&[u8]]>,
    ) -> std::result::Result<Response<ureq::Body>, ureq::Error> {
        let mut request = Request::builder().uri(url);
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
            // Azure reads an API key only from here, and a sign-in token only from the other.
            if self.is_azure {
                request = request.header("api-key", key);
            }
        }
        let Some(pieces) = body else {
            return self.agent.run(request.body(SendBody::none())?);
        };
        let mut reader: Box<dyn Read> = Box::new(std::io::empty());
        for piece in pieces {
            reader = Box::new(reader.chain(*piece));
        }
        let length: usize = pieces.iter().map(|piece| piece.len()).sum();
        let request = request
            .method("POST")
            .header("Content-Type", "application/json")
            .header("Content-Length", length);
        self.agent
            .run(request.body(SendBody::from_reader(&mut reader))?)
    }

    /// Asks one of the server's own endpoints for work that may take as long as a reply, such as loading a model.
    pub(super) fn ask<T: DeserializeOwned>(&self, url: &str, body: Option<&str>) -> Result<T> {
        self.parse(self.answer_text(url, body))
    }

    /// Like `ask`, for an answer that takes no work: a server that hangs on it must not hold up the run for long.
    pub(super) fn probe<T: DeserializeOwned>(&self, url: &str, body: Option<&str>) -> Result<T> {
        self.parse(self.answer_once_loaded(url, body))
    }

    fn parse<T: DeserializeOwned>(&self, answer: Answer) -> Result<T> {
        let answer = answer.map_err(|failure| failure.error)?;
        serde_json::from_str(&answer).map_err(|error| self.unreadable(&answer, &error))
    }

    /// Without the wait, kodr would guess a window that the server is about to state.
    fn answer_once_loaded(&self, url: &str, body: Option<&str>) -> Answer {
        let mut has_said_so = false;
        loop {
            self.timeouts.set_deadline(Some(PROBE_LIMIT));
            let answer = self.answer_text(url, body);
            self.timeouts.set_deadline(None);

            let seconds_left = self.seconds_for_loading.get();
            if seconds_left <= 0.0 || !answer.as_ref().is_err_and(Failure::is_loading) {
                return answer;
            }
            if !has_said_so {
                self.front
                    .notice(&format!("waiting for {} to load its model", self.shown_url));
                has_said_so = true;
            }
            self.seconds_for_loading
                .set(seconds_left - SECONDS_BETWEEN_PROBES);
            limits::pause(SECONDS_BETWEEN_PROBES, self.front);
            if os::interrupted() {
                return Err(Error::interrupted().into());
            }
        }
    }

    fn answer_text(&self, url: &str, body: Option<&str>) -> Answer {
        #[derive(Deserialize)]
        struct Envelope {
            error: Option<IgnoredAny>,
        }
        let response = match body {
            Some(body) => self.send(url, Some(&[body.as_bytes()]))?,
            None => self.send(url, None)?,
        };
        let status = response.status().as_u16();
        let read = read_bounded(response.into_body().into_reader(), MAX_ANSWER_BYTES);
        let Some(bytes) = read.map_err(|error| self.connection_failure(error.into()))? else {
            let (url, limit) = (&self.shown_url, MAX_ANSWER_BYTES >> 20);
            let message = format!("{url} sent an answer over the limit of {limit} MiB");
            return Err(Error::failed(message).into());
        };
        let answer = as_text(&bytes).into_owned();
        json::refuse_wide(&answer, MAX_ANSWER_VALUES)?;
        // LM Studio answers a path that it does not know with an error inside a 200.
        let holds_error = answer.trim_start().starts_with('{')
            && serde_json::from_str(&answer)
                .is_ok_and(|envelope: Envelope| envelope.error.is_some());
        if status != 200 || holds_error {
            return Err(self.refusal(status, &answer));
        }
        Ok(answer)
    }

    fn unreadable(&self, answer: &str, error: &serde_json::Error) -> Error {
        Error::failed(format!(
            "{} sent \"{}\", which kodr cannot read: {error}. Check --base-url and --provider",
            self.shown_url,
            brief(answer, 80)
        ))
    }

    /// Whether anything answers there, short of refusing the key. A GET starts no chat.
    pub fn has_chat_endpoint(&self) -> bool {
        let answer = self.send(&self.api("/chat/completions"), None);
        let is_let_in =
            answer.is_ok_and(|response| !matches!(response.status().as_u16(), 401 | 403));
        is_let_in && is_api_root(&self.base_url)
    }

    pub(super) fn refusal(&self, status: u16, body: &str) -> Failure {
        Failure::from_complaint(
            Complaint::read(status, body),
            &self.shown_url,
            self.key_variable,
        )
    }

    pub(super) fn connection_failure(&self, error: ureq::Error) -> Failure {
        if os::interrupted() {
            return Error::interrupted().into();
        }
        let url = &self.shown_url;
        let message = match error {
            error if is_cut(&error) => {
                return Failure::transient(format!(
                    "the connection to {url} was cut ({})",
                    error.into_io()
                ));
            }
            ureq::Error::Protocol(cause) => {
                return Failure::transient(format!("{url} sent broken HTTP ({cause})"));
            }
            ureq::Error::Io(cause) if cause.kind() == ErrorKind::TimedOut => format!(
                "{url} was silent for too long; if it is only slow, raise --timeout from {} seconds",
                self.timeout
            ),
            ureq::Error::HostNotFound => {
                format!("cannot find the host of {url}; check --base-url and the network")
            }
            error => unreachable_message(url, &error.into_io().to_string()),
        };
        Error::failed(message).into()
    }
}

fn unreachable_message(url: &str, cause: &str) -> String {
    if cause.contains("certificate") {
        return format!(
            "cannot trust {url}: {cause}. For a private authority, set SSL_CERT_FILE to its PEM file"
        );
    }
    format!(
        "cannot reach {url}: {cause}. Start the server, or name another with --provider or --base-url; \
         `kodr doctor` shows which local servers answer"
    )
}

fn is_cut(error: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    let ureq::Error::Io(cause) = error else {
        return false;
    };
    matches!(
        cause.kind(),
        ConnectionReset | ConnectionAborted | BrokenPipe | UnexpectedEof
    )
}

/// The host is not enough to go by, since firms put a gateway of their own before it.
fn is_azure(uri: &Uri) -> bool {
    uri.path().contains("/openai/deployments/")
        || uri
            .query()
            .is_some_and(|query| query.contains("api-version="))
        || http::host(uri).ends_with(".azure.com")
}
