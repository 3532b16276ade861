//! Reading one response into a reply. A reply is complete only if it has a finish reason that says so, and no error;
//! anything else is a failure, however much text came with it.

use super::chunk::Chunk;
use super::complaint::{Cause, parse_seconds};
use super::envelope::Envelope;
use super::failure::{Failure, path_advice};
use super::reply::{Ending, MAX_REPLY_BYTES, Reply};
use super::server::Server;
use super::{FinishReason, Watch, finish, json, sse};
use crate::error::{Cannot, Error, Result};
use crate::event::{Event, Front, Live};
use crate::record::Record;
use crate::record::raw::RawLog;
use crate::text::{brief, read_bounded};
use crate::{fail, keys};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::io::{self, Read};
use std::time::{Duration, Instant};
use ureq::http::Response;

/// Keep-alives show that the connection lives, not that the model does. They buy this many time-outs.
const KEEP_ALIVE_TIMEOUTS: f64 = 5.0;
const MAX_IDLE_BYTES: usize = 16 << 20;
const MAX_EVENT_VALUES: usize = 50_000;
const MAX_ERROR_BYTES: u64 = 64 * 1024;
/// Enough of a body to tell a web page by, and to quote it.
const OPENING_BYTES: usize = 200;
/// After the finish reason only the usage is still to come, which takes the model no time.
const SECONDS_FOR_USAGE: f64 = 5.0;

pub fn receive(
    response: Response<ureq::Body>,
    server: &Server,
    record: &mut Record,
    reply: &mut Reply,
    watch: Watch,
) -> std::result::Result<FinishReason, Failure> {
    let mut receiver = Receiver {
        server,
        front: record.front(),
        raw: &mut record.raw,
        reply,
        watch,
        failure: None,
        is_over: false,
        is_reading_prompt: false,
        envelope: None,
    };
    let mut broken_by = None;
    if response.status() == 200 {
        broken_by = receiver.read_body(&mut response.into_body().into_reader())?;
        receiver.reply.finish();
    } else {
        receiver.read_refusal(response)?;
    }
    receiver.verdict(broken_by)
}

struct Receiver<'a> {
    server: &'a Server,
    front: Front,
    raw: &'a mut RawLog,
    reply: &'a mut Reply,
    watch: Watch<'a>,
    failure: Option<Failure>,
    /// Nothing more that arrives is a part of the reply.
    is_over: bool,
    is_reading_prompt: bool,
    /// That of the last chunk.
    envelope: Option<Envelope>,
}

impl Receiver<'_> {
    fn verdict(self, broken_by: Option<io::Error>) -> std::result::Result<FinishReason, Failure> {
        let url = &self.server.shown_url;
        let failure = match (self.failure, &self.reply.ending, broken_by) {
            // The fault is the model's. Told of it, it does better than it would with the same request again.
            (Some(failure), ..) if failure.cause() == Some(Cause::MalformedCall) => {
                return Ok(FinishReason::MalformedCall);
            }
            (Some(failure), ..) => failure,
            (None, Some(Ending::Known(reason)), _) => return Ok(*reason),
            (None, Some(Ending::Failed(name)), _) if finish::is_filtered(name) => Error::failed(
                format!("{url} withheld its reply ({name}); reword the task"),
            )
            .into(),
            (None, Some(Ending::Failed(name)), _) => Failure::transient(format!(
                "{url} ended its reply with \"{}\", which does not mean finished. Look at the server's log, or try \
                 again with --continue",
                brief(name, 80)
            )),
            (None, None, Some(error)) => self.server.connection_failure(error.into()),
            (None, None, None) => Failure::transient(format!(
                "the reply from {url} was cut: it ended without a finish reason"
            )),
        };
        Err(failure)
    }

    fn read_refusal(&mut self, response: Response<ureq::Body>) -> Result<()> {
        let status = response.status().as_u16();
        let header = |name: &str| response.headers().get(name)?.to_str().ok();
        let retry_after = header("retry-after").and_then(parse_seconds);
        let mut body = match header("location") {
            Some(location) => format!("moved to {location} ").into_bytes(),
            None => Vec::new(),
        };
        // The status is the news. If the body breaks off, what came of it will do.
        let _ = response
            .into_body()
            .into_reader()
            .take(MAX_ERROR_BYTES)
            .read_to_end(&mut body);
        let body = as_text(&body);
        self.save(&body, serde_json::from_str::<&RawValue>(&body).is_ok())?;

        let mut failure = self.server.refusal(status, &body);
        failure.wait_seconds = retry_after.or(failure.wait_seconds);
        self.failure = Some(failure);
        Ok(())
    }

    /// Returns the error that ended the body early, if one did.
    fn read_body(&mut self, body: &mut dyn Read) -> Result<Option<io::Error>> {
        let mut parser = sse::Parser::default();
        let mut buffer = [0; 16 * 1024];
        let mut opening = Vec::new();
        let mut has_events = false;
        let mut idle = None;
        while self.failure.is_none()
            && self.reply.finish_reason() != Some(FinishReason::StoppedByWatcher)
        {
            let bytes = match body.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => &buffer[..count],
                Err(error) => return Ok(Some(error)),
            };
            // The body's first character says what it is. Its Content-Type is not always right.
            if opening.is_empty() && matches!(bytes.trim_ascii_start().first(), Some(b'{' | b'[')) {
                return self.read_whole(&mut bytes.chain(body));
            }
            if opening.len() < OPENING_BYTES {
                opening.extend(bytes.trim_ascii_start().iter().take(OPENING_BYTES));
            }
            let size_before = self.reply.size;
            parser.feed(bytes, &mut |data, is_error| {
                has_events = true;
                self.take(data, is_error)
            })?;
            if self.reply.size > size_before {
                idle = None;
                self.report_writing();
            } else {
                let (since, idle_bytes) = idle.get_or_insert_with(|| (Instant::now(), 0));
                *idle_bytes += bytes.len();
                self.check_idle(*since, *idle_bytes)?;
            }
        }
        if !has_events && opening.starts_with(b"<") {
            let (url, page) = (&self.server.shown_url, as_text(&opening));
            self.save(&page, false)?;
            fail!(
                "{url} answered with a web page, not a chat reply: \"{}\". {}",
                brief(&page, 80),
                path_advice(url)
            );
        }
        Ok(None)
    }

    /// Once for each read, which in a fast stream holds many chunks.
    fn report_writing(&self) {
        // A chat template's own opening, such as a line break, comes with the first report of progress.
        if self.is_reading_prompt {
            return;
        }
        self.front.event(&Event::Live(Live::Writing {
            tokens: self.reply.estimated_tokens(),
            tool: self
                .reply
                .message
                .calls
                .last()
                .map(|call| call.name.as_str()),
        }));
    }

    fn read_whole(&mut self, body: &mut dyn Read) -> Result<Option<io::Error>> {
        match read_bounded(body, sse::MAX_EVENT_BYTES) {
            Ok(Some(whole)) => self.take(&whole, false).map(|()| None),
            Ok(None) => Err(too_large()),
            Err(error) => Ok(Some(error)),
        }
    }

    fn check_idle(&self, since: Instant, bytes: usize) -> Result<()> {
        if bytes > MAX_IDLE_BYTES
            || since.elapsed().as_secs_f64() > KEEP_ALIVE_TIMEOUTS * self.server.timeout
        {
            fail!(
                "{} keeps sending, but nothing from the model, past the limit of {} MiB or {KEEP_ALIVE_TIMEOUTS} \
                 times --timeout",
                self.server.shown_url,
                MAX_IDLE_BYTES >> 20
            );
        }
        Ok(())
    }

    /// One event, or a whole response.
    fn take(&mut self, data: &[u8], is_error: bool) -> Result<()> {
        let data = as_text(data);
        if self.is_over || data.trim_ascii().is_empty() {
            return Ok(());
        }
        if data.trim_ascii() == "[DONE]" {
            // Reading on to the end lets the connection be used again, but is not worth a real wait.
            self.server
                .timeouts
                .set_deadline(Some(Duration::from_millis(50)));
            self.is_over = true;
            return self.save(&data, false);
        }
        self.take_chunk(&data, is_error)?;
        if self.reply.size > MAX_REPLY_BYTES {
            return Err(too_large());
        }
        if self.failure.is_some() {
            self.is_over = true;
            return Ok(());
        }
        let reads_on = (self.watch)(self.reply);
        if self.reply.ending.is_some() {
            self.server
                .timeouts
                .allow_silence(self.server.timeout.min(SECONDS_FOR_USAGE));
        } else if !reads_on {
            self.reply.ending = Some(Ending::Known(FinishReason::StoppedByWatcher));
            self.is_over = true;
        }
        Ok(())
    }

    fn take_chunk(&mut self, data: &str, is_error: bool) -> Result<()> {
        json::refuse_wide(data, MAX_EVENT_VALUES)?;
        if !is_error && let Some(content) = self.envelope.as_ref().and_then(|last| last.open(data))
        {
            self.reply.add_only(content);
            return self.save(data, true);
        }
        let chunk = serde_json::from_str::<Chunk>(data);
        self.save(data, chunk.is_ok())?;
        let reports_error = match &chunk {
            Ok(chunk) => chunk.reports_error(),
            Err(_) => data.starts_with('['), // Gemini wraps its errors in a list.
        };
        if is_error || reports_error {
            self.failure = Some(self.server.refusal(200, data));
        }
        match chunk {
            // Also after an error, since the chunk may have the usage.
            Ok(chunk) => {
                self.envelope = Envelope::of(data, &chunk);
                let progress = chunk.prompt_progress();
                self.is_reading_prompt = progress.is_some();
                if let Some((done, total)) = progress {
                    self.front
                        .event(&Event::Live(Live::Reading { done, total }));
                }
                self.reply.add(chunk)
            }
            Err(error) if self.failure.is_none() => {
                let (url, start) = (&self.server.shown_url, brief(data, 80));
                let message = format!("{url} sent \"{start}\", which is no chat reply: {error}");
                self.failure = Some(Failure::transient(message));
            }
            Err(_) => {}
        }
        Ok(())
    }

    fn save(&mut self, data: &str, is_json: bool) -> Result<()> {
        self.raw
            .add(data, is_json)
            .cannot("write", "raw-response.json")
    }
}

/// A server may quote the key that it was sent, so that is blanked before anything else sees the text.
pub fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is much the faster, and nearly always passes.
    match std::str::from_utf8(bytes) {
        Ok(text) => keys::redact(text),
        Err(_) => keys::redact(String::from_utf8_lossy(bytes)),
    }
}

fn too_large() -> Error {
    Error::failed(format!(
        "the reply is over the limit of {} MiB; --max-output-tokens keeps replies shorter",
        MAX_REPLY_BYTES >> 20
    ))
}
