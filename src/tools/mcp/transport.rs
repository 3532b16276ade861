//! What the two ways of reaching a server have in common, and the bounds that each keeps to.

use crate::jsonrpc::Failure;
use crate::os;
use std::time::{Duration, Instant};

/// While one answer is awaited. Beyond this, the server is flooding.
const MAX_BYTES: usize = 64 << 20;
const MAX_LINES: usize = 100_000;
/// How long one server is waited for while others are starting too.
pub const TURN: Duration = Duration::from_millis(10);
/// For a message that gets no answer, and whose loss does no harm.
pub const SECONDS_FOR_FAREWELL: f64 = 1.0;

pub trait Transport {
    /// `line` is one message. Only for a request is anything read back.
    fn send(&mut self, line: &str, is_request: bool, wait: &mut Wait) -> Outcome<()>;

    /// A notification that an interrupt must not skip, and whose loss does no harm.
    fn send_farewell(&mut self, line: &str) {
        _ = self.send(line, false, &mut Wait::lasting(SECONDS_FOR_FAREWELL));
    }

    /// The next message, or a line that should have been one.
    fn receive(&mut self, wait: &mut Wait) -> Outcome<Vec<u8>>;

    /// The handshake has settled on this.
    fn use_version(&mut self, _version: &'static str) {}

    /// Keeps a line that was no message, for `last_words`.
    fn note(&mut self, _line: &[u8]) {}

    /// What the server has printed last, with its secrets blanked.
    fn last_words(&mut self) -> String {
        String::new()
    }

    /// Like `receive`, but only what has come already.
    fn receive_now(&mut self) -> Option<Vec<u8>> {
        None
    }

    fn has_ended(&mut self) -> bool {
        false
    }

    /// Lets the server begin to stop, which dropping the transport then waits for.
    fn hang_up(&mut self) {}
}

pub type Outcome<T> = std::result::Result<T, Fault>;

/// Why a request has no result.
pub enum Fault {
    /// The time is up, or the user has interrupted. The connection is still good.
    GaveUp,
    /// It is another server's turn. The request is still open, and making it again only goes on waiting.
    TurnEnded,
    /// The server answered with an error.
    Refused(Failure),
    /// The server no longer knows this session, and so has not run the request.
    SessionEnded,
    /// The connection is of no more use. The text goes on from "the MCP server NAME".
    Broken(String),
}

/// How long one piece of work may take, and how much the server has sent for it.
pub struct Wait {
    pub started: Instant,
    pub seconds: f64,
    bytes: usize,
    lines: usize,
    turn_ends: Option<Instant>,
}

impl Wait {
    pub fn lasting(seconds: f64) -> Wait {
        Wait {
            started: Instant::now(),
            seconds,
            bytes: 0,
            lines: 0,
            turn_ends: None,
        }
    }

    pub fn check(&self) -> Outcome<()> {
        if os::interrupted() || self.started.elapsed().as_secs_f64() >= self.seconds {
            return Err(Fault::GaveUp);
        }
        Ok(())
    }

    pub fn begin_turn(&mut self) {
        self.turn_ends = Some(Instant::now() + TURN);
    }

    /// Only for a transport that can take a wait up again.
    pub fn check_turn(&self) -> Outcome<()> {
        match self.turn_ends {
            Some(end) if Instant::now() >= end => Err(Fault::TurnEnded),
            _ => Ok(()),
        }
    }

    pub fn count_line(&mut self) -> Outcome<()> {
        self.lines += 1;
        if self.lines > MAX_LINES {
            return Err(Fault::Broken(format!(
                "sent more than the limit of {MAX_LINES} lines, and no answer"
            )));
        }
        Ok(())
    }

    pub fn count(&mut self, bytes: usize) -> Outcome<()> {
        self.bytes += bytes;
        if self.bytes > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(Fault::Broken(format!(
                "sent more than the limit of {limit} MiB, and no answer"
            )));
        }
        Ok(())
    }
}
