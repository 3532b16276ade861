//! Reading one response into a reply. A reply is complete only if it has a finish reason and no error; anything else
//! is a failure, however much text came with it.

use super::failure::{Failure, path_advice};
use super::reply::{Chunk, MAX_REPLY_BYTES, Reply, refuse_wide_json};
use super::server::Server;
use super::{Watch, sse};
use crate::error::{Cannot, Error, Result};
use crate::record::raw::RawLog;
use crate::text::{brief, read_bounded};
use crate::{fail, keys};
use std::io::Read;
use std::time::Instant;
use ureq::http::Response;

/// The finish reason of a reply that its watcher has cut off.
pub const STOPPED_BY_WATCHER: &str = "stopped by kodr";

/// Keep-alives show that the connection lives, not that the model does. They buy this many time-outs.
const KEEP_ALIVE_TIMEOUTS: f64 = 5.0;
const MAX_EVENT_VALUES: usize = 50_000;
const MAX_IDLE_BYTES: usize = 16 << 20;

pub struct Receiver<'a> {
    pub server: &'a Server,
    pub raw: &'a mut RawLog,
    pub reply: &'a mut Reply,
    pub watch: Watch<'a>,
    pub complaint: Option<Failure>,
    /// Nothing more that arrives is a part of the reply.
    pub is_over: bool,
}

impl Receiver<'_> {
    pub fn receive(mut self, response: Response<ureq::Body>) -> std::result::Result<(), Failure> {
        let status = response.status().as_u16();
        if status != 200 {
            let retry_after = response
                .headers()
                .get("retry-after")
                .and_then(|value| value.to_str().ok()?.trim().parse().ok());
            let body = Server::error_body(response);
            self.save(
                &body,
                serde_json::from_str::<serde::de::IgnoredAny>(&body).is_ok(),
            )?;
            return Err(Failure {
                wait_seconds: retry_after.filter(|wait| *wait >= 0.0),
                ..self.server.complaint(status, &body)
            });
        }
        let broken = self.read_body(response.into_body().into_reader())?;
        self.reply.finish();
        if let Some(complaint) = self.complaint {
            return Err(complaint);
        }
        let url = &self.server.shown_url;
        match (self.reply.finish_reason.as_deref(), broken) {
            (None, Some(error)) => Err(self.server.connection_failure(error.into())),
            (None, None) => Err(Failure::transient(format!(
                "the reply from {url} was cut: it ended without a finish reason"
            ))),
            (Some(reason), _) if super::finish::is_filtered(reason) => Err(Error::failed(format!(
                "{url} withheld its reply (content_filter); reword the task"
            ))
            .into()),
            (Some(reason), _)
                if reason == STOPPED_BY_WATCHER || super::FinishReason::named(reason).is_some() =>
            {
                Ok(())
            }
            (Some(reason), _) => Err(Failure::transient(format!(
                "{url} ended its reply with \"{reason}\""
            ))),
        }
    }

    /// Returns the error that ended the body early, if one did.
    fn read_body(&mut self, mut body: impl Read) -> Result<Option<std::io::Error>> {
        let (mut parser, mut buffer) = (sse::Parser::default(), [0; 16 * 1024]);
        let (mut opening, mut has_events) = (Vec::new(), false);
        let (mut size, mut idle_bytes, mut idle_since) = (0, 0, Instant::now());
        while self.complaint.is_none()
            && self.reply.finish_reason.as_deref() != Some(STOPPED_BY_WATCHER)
        {
            let bytes = match body.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => &buffer[..count],
                Err(error) => return Ok(Some(error)),
            };
            // The body's first character says what it is. Its Content-Type is not always right.
            if opening.is_empty() && bytes.trim_ascii_start().starts_with(b"{") {
                return match read_bounded(bytes.chain(body), sse::MAX_EVENT_BYTES) {
                    Ok(Some(whole)) => self.take(&whole, false).map(|()| None),
                    Ok(None) => Err(too_large()),
                    Err(error) => Ok(Some(error)),
                };
            }
            if opening.len() < 200 {
                opening.extend(bytes.trim_ascii_start().iter().take(200));
            }
            parser.feed(bytes, &mut |data, is_error| {
                has_events = true;
                self.take(data, is_error)
            })?;
            idle_bytes += bytes.len();
            if self.reply.size > size {
                (size, idle_bytes) = (self.reply.size, 0);
            } else if idle_bytes == bytes.len() {
                idle_since = Instant::now();
            } else if idle_bytes > MAX_IDLE_BYTES
                || idle_since.elapsed().as_secs_f64() > KEEP_ALIVE_TIMEOUTS * self.server.timeout
            {
                fail!(
                    "{} keeps sending, but nothing from the model, past the limit of {} MiB or {KEEP_ALIVE_TIMEOUTS} times --timeout",
                    self.server.shown_url,
                    MAX_IDLE_BYTES >> 20
                );
            }
        }
        if !has_events && opening.starts_with(b"<") {
            let (url, page) = (
                &self.server.shown_url,
                keys::redact(String::from_utf8_lossy(&opening)),
            );
            self.save(&page, false)?;
            fail!(
                "{url} answered with a web page, not a chat reply: \"{}\". {}",
                brief(&page, 80),
                path_advice(url)
            );
        }
        Ok(None)
    }

    /// One event, or a whole response.
    fn take(&mut self, data: &[u8], is_error: bool) -> Result<()> {
        let data = keys::redact(
            std::str::from_utf8(data).map_or_else(|_| String::from_utf8_lossy(data), Into::into),
        );
        if self.is_over || data.trim_ascii().is_empty() {
            return Ok(());
        }
        if data.trim_ascii() == "[DONE]" {
            // Reading on to the end lets the connection be used again, but is not worth a real wait.
            self.server
                .timeouts
                .set_deadline(Some(std::time::Duration::from_millis(50)));
            self.is_over = true;
            return self.save(&data, false);
        }
        refuse_wide_json(data.as_bytes(), MAX_EVENT_VALUES)?;
        let chunk = serde_json::from_str::<Chunk>(&data);
        self.save(&data, chunk.is_ok())?;
        if is_error || chunk.as_ref().is_ok_and(Chunk::reports_error) {
            self.complaint = Some(self.server.complaint(200, &data));
        }
        match chunk {
            Ok(chunk) => self.reply.add(chunk),
            Err(error) => drop(self.complaint.get_or_insert_with(|| {
                Failure::transient(format!(
                    "{} sent \"{}\", which is no chat reply: {error}",
                    self.server.shown_url,
                    brief(&data, 80)
                ))
            })),
        }
        if self.reply.size > MAX_REPLY_BYTES {
            return Err(too_large());
        }
        if self.reply.finish_reason.is_some() {
            self.server
                .timeouts
                .allow_silence(self.server.timeout.min(5.0)); // Only the usage is still to come.
        }
        self.is_over = self.complaint.is_some();
        if !self.is_over && !(self.watch)(self.reply) && self.reply.finish_reason.is_none() {
            (self.reply.finish_reason, self.is_over) = (Some(STOPPED_BY_WATCHER.to_owned()), true);
        }
        Ok(())
    }

    fn save(&mut self, data: &str, is_json: bool) -> Result<()> {
        self.raw
            .add(data, is_json)
            .cannot("write", "raw-response.json")
    }
}

fn too_large() -> Error {
    Error::failed(format!(
        "the reply is over the limit of {} MiB; --max-output-tokens keeps replies shorter",
        MAX_REPLY_BYTES >> 20
    ))
}
