//! JSON-RPC 2.0 with one message a line, as both MCP and ACP speak it. Nothing here reads or writes a descriptor.

use crate::error::Result;
use crate::fail;
use crate::os::find_byte;
use crate::text::{to_json, without_bom};
use serde_json::Value;

/// An image travels as base64, inside one line.
pub const MAX_LINE_BYTES: usize = 16 << 20;

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const INTERNAL_ERROR: i64 = -32603;

/// An `id` is a number or a string, and each side has its own. `params` is null if there were none.
pub enum Message {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    /// It gets no answer.
    Notification { method: String, params: Value },
    Response {
        id: Value,
        outcome: std::result::Result<Value, Failure>,
    },
}

/// The `error` of a response.
pub struct Failure {
    pub code: i64,
    pub message: String,
}

impl Failure {
    pub fn new(code: i64, message: impl Into<String>) -> Failure {
        Failure {
            code,
            message: message.into(),
        }
    }

    fn read(error: &Value) -> Failure {
        let code = error["code"].as_i64().unwrap_or(INTERNAL_ERROR);
        match (error["message"].as_str(), &error["data"]) {
            (Some(message), Value::Null) => Failure::new(code, message),
            // The message is often only the code's name, with the cause in the data.
            (Some(message), data) => Failure::new(code, format!("{message}: {data}")),
            (None, _) => Failure::new(code, error.to_string()),
        }
    }
}

impl Message {
    /// The failure is what a server answers such a line with, under a null id.
    pub fn parse(line: &[u8]) -> std::result::Result<Message, Failure> {
        let mut fields = match serde_json::from_slice(without_bom(line)) {
            Ok(Value::Object(fields)) => fields,
            Ok(_) => return Err(Failure::new(INVALID_REQUEST, "not a JSON object")),
            Err(error) => return Err(Failure::new(PARSE_ERROR, format!("not JSON: {error}"))),
        };
        let params = fields.remove("params").unwrap_or(Value::Null);
        let result = fields.remove("result");
        let error = fields.remove("error").filter(|error| !error.is_null());
        let outcome = error.map(|error| Err(Failure::read(&error)));
        let outcome = outcome.or(result.map(Ok));
        match (fields.remove("id"), fields.remove("method"), outcome) {
            (Some(id), Some(Value::String(method)), _) => {
                Ok(Message::Request { id, method, params })
            }
            (None, Some(Value::String(method)), _) => Ok(Message::Notification { method, params }),
            (Some(id), None, Some(outcome)) => Ok(Message::Response { id, outcome }),
            _ => Err(Failure::new(INVALID_REQUEST, "not a JSON-RPC message")),
        }
    }
}

// These four each give one line, with its newline. `params` and `result` are JSON text on one line, as from `to_json`.

pub fn request(id: u64, method: &str, params: &str) -> String {
    line(&format!(
        r#""id":{id},"method":"{method}","params":{params}"#
    ))
}

pub fn notification(method: &str, params: &str) -> String {
    line(&format!(r#""method":"{method}","params":{params}"#))
}

pub fn success(id: &Value, result: &str) -> String {
    line(&format!(r#""id":{id},"result":{result}"#))
}

pub fn failure(id: &Value, failure: &Failure) -> String {
    let (code, message) = (failure.code, to_json(&failure.message));
    line(&format!(
        r#""id":{id},"error":{{"code":{code},"message":{message}}}"#
    ))
}

fn line(fields: &str) -> String {
    format!("{{\"jsonrpc\":\"2.0\",{fields}}}\n")
}

/// Cuts a stream into lines, wherever its reads happen to end. Take every line after each `feed`.
#[derive(Default)]
pub struct Lines {
    bytes: Vec<u8>,
    /// Where the next line starts.
    start: usize,
    /// No newline lies between `start` and here, so a long line is searched only once.
    searched: usize,
    /// The line was too long, and the rest of it is dropped as it comes.
    is_skipping: bool,
}

impl Lines {
    pub fn feed(&mut self, bytes: &[u8]) {
        self.bytes.drain(..self.start);
        self.searched -= self.start;
        self.start = 0;
        self.bytes.extend_from_slice(bytes);
    }

    /// The next whole line that is not blank. One that is too long is one error, and the lines after it can be read.
    pub fn next_line(&mut self) -> Result<Option<Vec<u8>>> {
        loop {
            let newline = find_byte(&self.bytes[self.searched..], b'\n');
            let end = newline.map_or(self.bytes.len(), |offset| self.searched + offset + 1);
            self.searched = end;
            let line = &self.bytes[self.start..end];
            if self.is_skipping || line.len() > MAX_LINE_BYTES {
                self.start = end;
                let was_reported = std::mem::replace(&mut self.is_skipping, newline.is_none());
                if !was_reported {
                    fail!(
                        "a message is over the limit of {} MiB",
                        MAX_LINE_BYTES >> 20
                    );
                }
            } else if newline.is_some() {
                self.start = end;
                if !line.trim_ascii().is_empty() {
                    return Ok(Some(line.trim_ascii().to_vec()));
                }
            }
            if newline.is_none() {
                return Ok(None);
            }
        }
    }
}
