//! The protocol over either transport: the handshake, and one request at a time. What the server sends meanwhile is
//! dealt with while the answer is awaited.

use super::transport::{Fault, Outcome, SECONDS_FOR_FAREWELL, Transport, Wait};
use crate::jsonrpc::{self, Failure, Message};
use crate::model::json::refuse_wide;
use crate::text::brief;
use crate::tools::json::Json;
use serde_json::Value;

/// Newest first. The revisions after these have no handshake, but most servers that know them still accept one.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// In one message.
const MAX_VALUES: usize = 500_000;

pub struct Connection {
    pub transport: Box<dyn Transport>,
    last_id: u64,
    pub is_initialized: bool,
    pub has_tools: bool,
    /// The server has said so since its tools were last listed.
    pub have_tools_changed: bool,
    /// The last request was given up.
    may_be_stuck: bool,
    /// The wait for the last request was put aside, for another server's turn.
    is_request_open: bool,
}

impl Connection {
    pub fn over(transport: Box<dyn Transport>) -> Connection {
        Connection {
            transport,
            last_id: 0,
            is_initialized: false,
            has_tools: true,
            have_tools_changed: false,
            may_be_stuck: false,
            is_request_open: false,
        }
    }

    pub fn is_alive(&mut self, seconds: f64) -> bool {
        if !self.may_be_stuck {
            return !self.transport.has_ended();
        }
        let answer = self.request("ping", "{}", &mut Wait::lasting(seconds));
        matches!(answer, Ok(_) | Err(Fault::Refused(_)))
    }

    /// kodr declares no capability, so a server cannot ask for files, for the model or for the user.
    pub fn shake_hands(&mut self, wait: &mut Wait) -> Outcome<()> {
        let client = concat!(
            r#"{"name":"kodr","version":""#,
            env!("CARGO_PKG_VERSION"),
            r#""}"#
        );
        let newest = VERSIONS[0];
        let params = format!(
            r#"{{"protocolVersion":"{newest}","capabilities":{{}},"clientInfo":{client}}}"#
        );
        let result = self.request("initialize", &params, wait)?;
        let chosen = &result["protocolVersion"];
        let Some(version) = VERSIONS.into_iter().find(|known| chosen == known) else {
            let (chosen, known) = (brief(&chosen.to_string(), 40), VERSIONS.join(", "));
            return Err(Fault::Broken(format!(
                "speaks version {chosen} of the protocol, and kodr speaks {known}"
            )));
        };
        self.transport.use_version(version);
        self.transport.send(
            &jsonrpc::notification("notifications/initialized", "{}"),
            false,
            wait,
        )?;
        self.has_tools = !result["capabilities"]["tools"].is_null();
        self.is_initialized = true;
        Ok(())
    }

    pub fn request(&mut self, method: &str, params: &str, wait: &mut Wait) -> Outcome<Value> {
        let mut sent = Ok(());
        if !self.is_request_open {
            self.last_id += 1;
            let line = jsonrpc::request(self.last_id, method, params);
            sent = self.transport.send(&line, true, wait);
        }
        let outcome = sent.and_then(|()| self.await_answer(wait));
        self.is_request_open = matches!(outcome, Err(Fault::TurnEnded));
        self.may_be_stuck = matches!(outcome, Err(Fault::GaveUp));
        // Otherwise the tool would go on working. The protocol forbids it for the handshake.
        if self.may_be_stuck && self.is_initialized {
            let params = format!(r#"{{"requestId":{}}}"#, self.last_id);
            let line = jsonrpc::notification("notifications/cancelled", &params);
            self.transport.send_farewell(&line);
        }
        outcome
    }

    /// Reads what has come since the last answer, which may be that the tools have changed.
    pub fn catch_up(&mut self) {
        let mut wait = Wait::lasting(SECONDS_FOR_FAREWELL);
        while wait.check().is_ok()
            && let Some(line) = self.transport.receive_now()
        {
            // No request is open, so nothing can fail by it.
            let _ = self.take_in(&line, &mut wait);
        }
    }

    /// Gives the result, if `line` is the answer to the last request.
    fn take_in(&mut self, line: &[u8], wait: &mut Wait) -> Outcome<Option<Value>> {
        let text = String::from_utf8_lossy(line);
        refuse_wide(&text, MAX_VALUES)
            .map_err(|error| Fault::Broken(format!("failed: {error}")))?;
        // The revision 2025-03-26 lets a server send several messages as one list.
        if text.starts_with('[')
            && let Ok(Value::Array(batch)) = serde_json::from_str(&text)
        {
            let mut result = None;
            for message in batch {
                result = self.take_message(&message.to_string(), wait)?.or(result);
            }
            return Ok(result);
        }
        self.take_message(&text, wait)
    }

    fn take_message(&mut self, text: &str, wait: &mut Wait) -> Outcome<Option<Value>> {
        match read(text, self.last_id)? {
            // Some servers give the number back as a string.
            Some(Message::Response { id, outcome })
                if id == self.last_id || id.as_str() == Some(&self.last_id.to_string()) =>
            {
                return outcome.map(Some).map_err(Fault::Refused);
            }
            // An error has no id if the server could not read the request. But a careless one also says that it knows
            // no such method when it gets a notification.
            Some(Message::Response {
                id: Value::Null,
                outcome: Err(failure),
            }) if failure.code != jsonrpc::METHOD_NOT_FOUND => {
                return Err(Fault::Refused(failure));
            }
            // Such as the late answer to a request that was given up.
            Some(Message::Response { .. }) => {}
            Some(Message::Request { id, method, .. }) => {
                let unknown = Failure::new(jsonrpc::METHOD_NOT_FOUND, "kodr does not offer that");
                let answer = match method.as_str() {
                    "ping" => jsonrpc::success(&id, "{}"),
                    _ => jsonrpc::failure(&id, &unknown),
                };
                self.transport.send(&answer, false, wait)?;
            }
            Some(Message::Notification { method, .. }) => {
                self.have_tools_changed |= method == "notifications/tools/list_changed";
            }
            None => self.transport.note(text.as_bytes()),
        }
        Ok(None)
    }

    fn await_answer(&mut self, wait: &mut Wait) -> Outcome<Value> {
        loop {
            wait.check()?;
            let line = self.transport.receive(wait)?;
            wait.count_line()?;
            if let Some(result) = self.take_in(&line, wait)? {
                return Ok(result);
            }
        }
    }
}

/// `None` for a line that is no message: many servers print a greeting or a log to the wrong stream.
fn read(text: &str, awaited: u64) -> Outcome<Option<Message>> {
    match Message::parse(text.as_bytes()) {
        Ok(message) => Ok(Some(message)),
        // A log in JSON may well quote a message.
        Err(_) if serde_json::from_str::<Value>(text).is_ok_and(|json| json["id"] != awaited) => {
            Ok(None)
        }
        // It may be the answer, and to pass over it would be to wait in vain.
        Err(failure) if text.starts_with('{') && text.contains("\"jsonrpc\"") => {
            // JavaScript may cut a text inside an emoji, and send the half as an escape that stands for nothing.
            let mended =
                Json::parse(text).and_then(|json| Message::parse(json.encoded().as_bytes()).ok());
            let unreadable = || {
                Fault::Broken(format!(
                    "sent {}, which is {}",
                    brief(text, 100),
                    failure.message
                ))
            };
            mended.map(Some).ok_or_else(unreadable)
        }
        Err(_) => Ok(None),
    }
}
