//! The two pipes to the editor. Input is taken in by `on_input`, which any wait may call, so that a cancel is heard in
//! the middle of a turn. It only sorts what has come: requests wait in a queue until someone takes them.

use super::object::{Object, object};
use super::outbox::Outbox;
use crate::error::{Cannot, Error, Result};
use crate::fail;
use crate::jsonrpc::{self, Failure, INVALID_REQUEST, Lines, Message};
use crate::os::{self, Ready};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

/// A pipe that is ready takes this much without blocking.
const PIPE_BYTES: usize = 4096;
const READ_BYTES: usize = 64 * 1024;
/// Requests that wait their turn, and answers that the editor has not read.
const MAX_BACKLOG_BYTES: usize = 64 << 20;
/// What a request counts for at least, which bounds the length of the queue.
const LEAST_REQUEST_BYTES: usize = 16 * 1024;
const SLICE: Duration = Duration::from_millis(100);
/// How long kodr stays, at its end, for an editor that is not reading.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);

pub type Answer<T> = std::result::Result<T, Failure>;

pub struct Request {
    pub id: Value,
    pub method: String,
    pub params: Value,
    /// A cancel for its session has come while it waited, or the editor has gone.
    pub is_cancelled: bool,
    /// It was taken during a turn, and put back.
    pub is_deferred: bool,
    bytes: usize,
}

#[derive(Default)]
struct Connection {
    /// Each is `None` once the editor has closed it.
    input: Option<File>,
    output: Option<File>,
    lines: Lines,
    requests: Vec<Request>,
    /// Something has come since the last `pause`.
    has_news: bool,
    outbox: Outbox,
    /// kodr asks one thing at a time. This is the id of the last, and its answer.
    last_asked: u64,
    answer: Option<Answer<Value>>,
    /// The session whose turn is under way.
    at_work_for: Option<String>,
    is_flooded: bool,
}

thread_local! {
    /// It is never borrowed across a wait, since the wait may call `on_input`.
    static CONNECTION: RefCell<Connection> = RefCell::default();
    static MEANWHILE: Cell<Option<&'static dyn Fn()>> = const { Cell::new(None) };
}

pub fn open() -> Result<()> {
    let (input, output) = os::take_standard_streams().cannot("use", "standard input and output")?;
    os::listen(input.as_raw_fd(), on_input);
    CONNECTION.with_borrow_mut(|connection| {
        connection.input = Some(input);
        connection.output = Some(output);
    });
    Ok(())
}

pub fn is_open() -> bool {
    CONNECTION.with_borrow(|connection| connection.input.is_some())
}

/// Writes what is left, as long as the editor goes on reading.
pub fn close() -> Result<()> {
    os::stop_listening();
    while write_piece(PATIENCE_AT_EXIT) == Some(true) {}
    if CONNECTION.with_borrow(|connection| connection.is_flooded) {
        fail!(
            "the editor has sent more than kodr can keep waiting: the limit is {} MiB, or {} requests",
            MAX_BACKLOG_BYTES >> 20,
            MAX_BACKLOG_BYTES / LEAST_REQUEST_BYTES
        );
    }
    Ok(())
}

fn on_input() {
    CONNECTION.with_borrow_mut(Connection::take_in);
}

impl Connection {
    fn take_in(&mut self) {
        let Some(input) = &mut self.input else {
            return;
        };
        self.has_news = true;
        let mut bytes = vec![0; READ_BYTES];
        match input.read(&mut bytes) {
            Ok(count @ 1..) => self.lines.feed(&bytes[..count]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => {
                self.lines.feed(b"\n"); // The last line may lack its own.
                self.hang_up();
            }
        }
        loop {
            match self.lines.next_line() {
                Ok(Some(line)) => self.sort(&line),
                Ok(None) => break,
                Err(error) => self.refuse_line(&Failure::new(INVALID_REQUEST, error.message)),
            }
        }
        let waiting: usize = self.requests.iter().map(|request| request.bytes).sum();
        if waiting + self.outbox.unsent().len() > MAX_BACKLOG_BYTES {
            self.is_flooded = true;
            self.hang_up();
        }
    }

    fn sort(&mut self, line: &[u8]) {
        // An editor may put a Latin-1 file into its answer as it is. An answer that is dropped would be waited for.
        let as_answer = |failure| match Message::parse(String::from_utf8_lossy(line).as_bytes()) {
            Ok(answer @ Message::Response { .. }) => Ok(answer),
            _ => Err(failure),
        };
        match Message::parse(line).or_else(as_answer) {
            Ok(Message::Request { id, .. })
                if id.is_array() || id.is_object() || id.is_boolean() =>
            {
                self.refuse_line(&Failure::new(
                    INVALID_REQUEST,
                    "an id is a number or a string",
                ))
            }
            Ok(Message::Request { id, method, params }) => {
                if method == "session/close" || method == "session/cancel" {
                    self.cancel(&params["sessionId"]);
                }
                self.requests.push(Request {
                    id,
                    method,
                    params,
                    is_cancelled: false,
                    is_deferred: false,
                    bytes: line.len().max(LEAST_REQUEST_BYTES),
                });
            }
            Ok(Message::Notification { method, params }) if method == "session/cancel" => {
                self.cancel(&params["sessionId"])
            }
            Ok(Message::Response { id, outcome }) if id.as_u64() == Some(self.last_asked) => {
                self.answer = Some(outcome)
            }
            // A notification that kodr has no use for, or an answer that it has stopped waiting for.
            Ok(_) => {}
            Err(failure) => self.refuse_line(&failure),
        }
    }

    fn refuse_line(&mut self, failure: &Failure) {
        self.outbox.post(&jsonrpc::failure(&Value::Null, failure));
    }

    fn cancel(&mut self, session: &Value) {
        let Some(session) = session.as_str() else {
            return;
        };
        if self.at_work_for.as_deref() == Some(session) {
            os::set_cancelled(true);
        }
        for request in &mut self.requests {
            request.is_cancelled |= request.params["sessionId"] == session;
        }
    }

    /// The editor has gone. The turn ends as after a cancel, which saves the run and ends its commands.
    fn hang_up(&mut self) {
        os::stop_listening();
        self.input = None;
        if self.at_work_for.is_some() {
            os::set_cancelled(true);
        }
    }

    /// The output must be ready.
    fn write(&mut self) {
        let Some(output) = &mut self.output else {
            return;
        };
        let unsent = self.outbox.unsent();
        match output.write(&unsent[..unsent.len().min(PIPE_BYTES)]) {
            Ok(count) => self.outbox.mark_sent(count),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(_) => {
                self.output = None;
                self.outbox.close();
                self.hang_up();
            }
        }
    }
}

/// Whether the editor took some more within `limit`. `None` if there is nothing to write.
fn write_piece(limit: Duration) -> Option<bool> {
    let fd = CONNECTION.with_borrow_mut(|connection| {
        let output = connection.output.as_ref();
        output
            .filter(|_| !connection.outbox.unsent().is_empty())
            .map(File::as_raw_fd)
    })?;
    let is_ready = os::wait(fd, Ready::ToWrite, limit);
    if is_ready {
        CONNECTION.with_borrow_mut(Connection::write);
    }
    Some(is_ready)
}

/// An editor that stops reading holds the work up, so that no output piles up. It cannot hold up a cancel: then the
/// rest stays in the outbox, to go later and in order.
fn flush() {
    loop {
        let may_wait = is_open() && !os::interrupted();
        match write_piece(if may_wait { SLICE } else { Duration::ZERO }) {
            Some(has_written) if has_written || may_wait => {}
            _ => return,
        }
    }
}

fn send(line: &str) {
    CONNECTION.with_borrow_mut(|connection| connection.outbox.post(line));
    flush();
}

pub fn respond(request: &Request, answer: Answer<Object>) {
    send(&match answer {
        Ok(result) => jsonrpc::success(&request.id, &result.to_string()),
        Err(failure) => jsonrpc::failure(&request.id, &failure),
    });
}

pub fn update(session: &str, kind: &str, fields: &Object) {
    CONNECTION.with_borrow_mut(|connection| connection.outbox.update(session, kind, fields));
    flush();
}

/// A piece of a reply. It goes with the next message or pause, so pieces that have arrived together leave as one.
pub fn stream(session: &str, kind: &'static str, text: &str) {
    CONNECTION.with_borrow_mut(|connection| connection.outbox.gather(session, kind, text));
}

/// Asks the editor something about the session at work. The outer error means that no answer has come.
pub fn ask(method: &str, fields: &Object, patience: Duration) -> Result<Answer<Value>> {
    if os::interrupted() {
        return Err(Error::interrupted());
    }
    let line = CONNECTION.with_borrow_mut(|connection| {
        connection.last_asked += 1;
        connection.answer = None;
        let session = connection.at_work_for.as_ref();
        let params = object().text("sessionId", session.expect("only a turn asks"));
        jsonrpc::request(
            connection.last_asked,
            method,
            &params.and(fields).to_string(),
        )
    });
    send(&line);
    let started = Instant::now();
    loop {
        meanwhile();
        if os::interrupted() {
            return Err(Error::interrupted());
        }
        if let Some(answer) = CONNECTION.with_borrow_mut(|connection| connection.answer.take()) {
            return Ok(answer);
        }
        if started.elapsed() > patience {
            fail!(
                "the editor has not answered in {} seconds",
                patience.as_secs()
            );
        }
        pause(SLICE);
    }
}

/// Waits for the editor to say anything.
pub fn pause(limit: Duration) {
    flush();
    if !CONNECTION.with_borrow_mut(|connection| std::mem::take(&mut connection.has_news)) {
        os::sleep(limit);
    }
}

/// The oldest request. During a turn, those that were put back are passed over, unless they have been cancelled since.
pub fn take_request() -> Option<Request> {
    CONNECTION.with_borrow_mut(|connection| {
        let is_idle = connection.at_work_for.is_none();
        let is_due = |request: &Request| is_idle || !request.is_deferred || request.is_cancelled;
        let position = connection.requests.iter().position(is_due)?;
        let mut request = connection.requests.remove(position);
        request.is_cancelled |= connection.input.is_none();
        Some(request)
    })
}

/// Puts a request back, for when the turn has ended.
pub fn defer(mut request: Request) {
    (request.is_deferred, request.is_cancelled) = (true, false);
    CONNECTION.with_borrow_mut(|connection| connection.requests.push(request));
}

/// Until `end_work`, a cancel for `session` interrupts, and `serve` is called now and then to answer other requests.
pub fn begin_work(session: &str, serve: &'static dyn Fn()) {
    CONNECTION.with_borrow_mut(|connection| {
        connection.at_work_for = Some(session.to_owned());
        connection.outbox.resume(session);
    });
    os::set_cancelled(!is_open());
    MEANWHILE.set(Some(serve));
}

/// Answers the request at work before its turn has ended. The protocol then allows no update until the next prompt.
pub fn respond_early(id: &Value, result: &Object) {
    send(&jsonrpc::success(id, &result.to_string()));
    CONNECTION
        .with_borrow_mut(|connection| connection.outbox.paused = connection.at_work_for.clone());
}

/// Answers the request at work, unless that has been done.
pub fn end_work(request: &Request, answer: Answer<Object>) {
    let is_answered = CONNECTION.with_borrow_mut(|connection| {
        connection.at_work_for = None;
        connection.outbox.end_pause()
    });
    os::set_cancelled(false);
    MEANWHILE.set(None);
    if !is_answered {
        respond(request, answer);
    }
}

/// For the moments of a turn when nothing is half done.
pub fn meanwhile() {
    // It is taken out while it runs, since it may wait too.
    if let Some(serve) = MEANWHILE.take() {
        serve();
        MEANWHILE.set(Some(serve));
    }
    flush();
}
