//! Streamable HTTP: each message is a POST, and a request is answered with JSON or with a stream of events.

use super::transport::{Fault, Outcome, SECONDS_FOR_FAREWELL, Transport, Wait};
use crate::error::Error;
use crate::event::Front;
use crate::jsonrpc::{Failure, MAX_LINE_BYTES};
use crate::model::transport::Timeouts;
use crate::model::{http, proxy, sse};
use crate::os;
use crate::text::{brief, decode, read_bounded};
use std::io::{self, Read};
use std::time::Duration;
use ureq::http::{Request, Response, Uri};
use ureq::{Agent, Body, BodyReader, SendBody};

/// Before a stream that the server has closed early is taken up again.
const PAUSE_TO_RESUME: Duration = Duration::from_millis(500);

pub struct Http {
    uri: Uri,
    headers: Vec<(String, String)>,
    agent: Agent,
    timeouts: Timeouts,
    session: Option<String>,
    version: Option<&'static str>,
    /// What has come for the open request, newest first.
    messages: Vec<Vec<u8>>,
    stream: Option<BodyReader<'static>>,
    events: sse::Parser,
}

impl Http {
    pub fn new(url: &str, headers: &[(String, String)], front: Front) -> Outcome<Http> {
        let unusable = |error: Error| Fault::Broken(format!("cannot be reached: {error}"));
        let uri = http::parse_url(url).map_err(unusable)?;
        let proxy = proxy::proxy_for(&uri).map_err(unusable)?;
        let timeouts = Timeouts::new(front);
        Ok(Http {
            agent: http::agent(&uri, proxy, timeouts.clone(), |_| true).map_err(unusable)?,
            uri,
            headers: headers.to_vec(),
            timeouts,
            session: None,
            version: None,
            messages: Vec::new(),
            stream: None,
            events: sse::Parser::default(),
        })
    }

    /// It is never sent twice, since the server may have acted on it.
    fn exchange(&mut self, method: &str, body: &str, wait: &Wait) -> Outcome<Response<Body>> {
        let mut request = Request::builder().method(method).uri(&self.uri);
        let own = [
            ("Accept", Some("application/json, text/event-stream")),
            (
                "Content-Type",
                Some("application/json").filter(|_| method == "POST"),
            ),
            ("Mcp-Session-Id", self.session.as_deref()),
            ("MCP-Protocol-Version", self.version),
            (
                "Last-Event-ID",
                self.events.last_id().filter(|_| method == "GET"),
            ),
        ];
        for (name, value) in own {
            if let Some(value) = value {
                request = request.header(name, value);
            }
        }
        for (name, value) in &self.headers {
            if !own.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)) {
                request = request.header(name.as_str(), value.trim());
            }
        }
        let request = match method {
            "POST" => {
                request
                    .header("Content-Length", body.len())
                    .body(SendBody::from_owned_reader(io::Cursor::new(
                        body.to_owned(),
                    )))
            }
            _ => request.body(SendBody::none()),
        };
        let request = request.map_err(|cause| {
            Fault::Broken(format!("has \"headers\" that cannot be sent: {cause}"))
        })?;
        self.limit_to(wait);
        let response = self
            .agent
            .run(request)
            .map_err(|cause| self.lost(&cause.into_io(), wait))?;
        match response.status().as_u16() {
            200..300 => Ok(response),
            404 if self.session.take().is_some() => Err(Fault::SessionEnded),
            _ => Err(self.refusal(response)),
        }
    }

    /// It goes from a copy, since it may be sent after this connection is gone.
    fn tell_soon(&self, method: &'static str, body: String) {
        let mut copy = Http {
            uri: self.uri.clone(),
            headers: self.headers.clone(),
            agent: self.agent.clone(),
            timeouts: self.timeouts.clone(),
            session: self.session.clone(),
            version: self.version,
            messages: Vec::new(),
            stream: None,
            events: sse::Parser::default(),
        };
        os::clean_up_soon(Box::new(move || {
            _ = copy.exchange(method, &body, &Wait::lasting(SECONDS_FOR_FAREWELL));
            // Otherwise dropping the copy would end the session.
            copy.session.take();
        }));
    }

    fn limit_to(&self, wait: &Wait) {
        let left = (wait.seconds - wait.started.elapsed().as_secs_f64()).max(0.0);
        self.timeouts
            .set_deadline(Duration::try_from_secs_f64(left).ok());
    }

    /// Without its password, path and query, any of which may be the credential.
    fn shown_address(&self) -> String {
        format!("{}:{}", http::host(&self.uri), http::port(&self.uri))
    }

    fn lost(&self, cause: &io::Error, wait: &Wait) -> Fault {
        let address = self.shown_address();
        let advice = match cause.to_string().contains("certificate") {
            true => "For a private authority, set SSL_CERT_FILE to its PEM file",
            false => "Check that it runs, and its \"url\"",
        };
        let unreachable =
            Fault::Broken(format!("cannot be reached at {address}: {cause}. {advice}"));
        wait.check().err().unwrap_or(unreachable)
    }

    fn refusal(&self, response: Response<Body>) -> Fault {
        let (address, status) = (self.shown_address(), response.status());
        let advice = match status.as_u16() {
            401 | 403 => {
                "Give it a token in its \"headers\"; kodr cannot sign in with OAuth".to_owned()
            }
            300..=399 => {
                let location =
                    header(&response, "location").unwrap_or("the final address".to_owned());
                format!(
                    "kodr follows no redirect; give {} as its \"url\"",
                    brief(&location, 200)
                )
            }
            404 | 405 => {
                "Check its \"url\", which usually ends in /mcp; the older SSE transport will not do"
                    .to_owned()
            }
            _ => "Look at its log".to_owned(),
        };
        let mut body = Vec::new();
        // The status is the error. What can be read of the body only adds to it.
        let _ = response
            .into_body()
            .into_reader()
            .take(4096)
            .read_to_end(&mut body);
        let said = format!("{status} {}", brief(&decode(&body), 300));
        // The session is still good. A new one would lose its state, and ask yet more of the server.
        if status == 429 {
            return Fault::Refused(Failure::new(429, said));
        }
        Fault::Broken(format!(
            "at {address} answered {}. {advice}",
            said.trim_end()
        ))
    }

    fn take_answer(&mut self, response: Response<Body>, wait: &mut Wait) -> Outcome<()> {
        let is_stream = header(&response, "content-type")
            .is_some_and(|kind| kind.to_ascii_lowercase().contains("text/event-stream"));
        let reader = response.into_body().into_reader();
        if is_stream {
            self.stream = Some(reader);
            return Ok(());
        }
        let Some(message) =
            read_bounded(reader, MAX_LINE_BYTES).map_err(|cause| self.lost(&cause, wait))?
        else {
            let limit = MAX_LINE_BYTES >> 20;
            return Err(Fault::Broken(format!(
                "sent a message over the limit of {limit} MiB"
            )));
        };
        wait.count(message.len())?;
        self.messages.push(message);
        Ok(())
    }

    /// A server that gives its events ids may close the stream at any time, and keeps the rest for a GET.
    fn resume(&mut self, wait: &mut Wait) -> Outcome<()> {
        if self.events.last_id().is_none() {
            return Err(Fault::Broken(format!(
                "at {} ended its reply without an answer. Check its \"url\" and its log",
                self.shown_address()
            )));
        }
        self.events.start_over();
        os::sleep(PAUSE_TO_RESUME);
        wait.check()?;
        let response = self.exchange("GET", "", wait)?;
        self.take_answer(response, wait)
    }

    fn read_events(&mut self, mut stream: BodyReader<'static>, wait: &mut Wait) -> Outcome<()> {
        let mut buffer = [0; 32 * 1024];
        let count = match stream.read(&mut buffer) {
            Ok(count) if count > 0 => count,
            // Whether it was closed or cut, it is resumed if it can be.
            _ => return wait.check(),
        };
        self.stream = Some(stream);
        wait.count(count)?;
        let fed = self.events.feed(&buffer[..count], &mut |data, _| {
            self.messages.push(data.to_vec());
            Ok(())
        });
        self.messages.reverse();
        fed.map_err(|error| Fault::Broken(format!("failed: {error}")))
    }
}

fn header(response: &Response<Body>, name: &str) -> Option<String> {
    Some(decode(response.headers().get(name)?.as_bytes()).into_owned())
}

/// For what follows a request that the server has taken: that request must not be sent again.
fn after_request(fault: Fault) -> Fault {
    match fault {
        Fault::SessionEnded => Fault::Broken("ended the session before it had answered".to_owned()),
        other => other,
    }
}

impl Transport for Http {
    fn send(&mut self, line: &str, is_request: bool, wait: &mut Wait) -> Outcome<()> {
        if !is_request {
            return self
                .exchange("POST", line, wait)
                .map(drop)
                .map_err(after_request);
        }
        (self.stream, self.events) = (None, sse::Parser::default());
        self.messages.clear();
        let response = self.exchange("POST", line, wait)?;
        if self.session.is_none() {
            self.session = header(&response, "mcp-session-id");
        }
        self.take_answer(response, wait)
    }

    fn send_farewell(&mut self, line: &str) {
        self.tell_soon("POST", line.to_owned());
    }

    fn receive(&mut self, wait: &mut Wait) -> Outcome<Vec<u8>> {
        loop {
            if let Some(message) = self.messages.pop() {
                return Ok(message);
            }
            match self.stream.take() {
                Some(stream) => self.read_events(stream, wait)?,
                None => self.resume(wait).map_err(after_request)?,
            }
        }
    }

    fn use_version(&mut self, version: &'static str) {
        self.version = Some(version);
    }
}

impl Drop for Http {
    /// A server that is not told keeps the session for a while, which does no harm.
    fn drop(&mut self) {
        self.stream = None;
        if self.session.is_some() {
            self.tell_soon("DELETE", String::new());
        }
    }
}
