//! One server, as its tools see it: a list and a call. A connection that fails is dropped, with an error that says what
//! became of the server, and the next call makes a new one.

use super::Surroundings;
use super::connection::Connection;
use super::http::Http;
use super::stdio::Stdio;
use super::transport::{Fault, Outcome, Transport, Wait};
use crate::error::{Error, Result};
use crate::jsonrpc::{Failure, INVALID_PARAMS};
use crate::settings::McpTransport;
use crate::text::{brief, to_json};
use crate::{os, redact};
use serde_json::Value;

const SECONDS_FOR_PING: f64 = 5.0;

pub struct Client {
    name: String,
    address: McpTransport,
    surroundings: Surroundings,
    connection: Option<Connection>,
    has_listed: bool,
}

impl Client {
    pub fn new(name: &str, address: McpTransport, surroundings: Surroundings) -> Client {
        Client {
            name: name.to_owned(),
            address,
            surroundings,
            connection: None,
            has_listed: false,
        }
    }

    pub fn is_program(&self) -> bool {
        matches!(self.address, McpTransport::Stdio(_))
    }

    fn launch(&mut self) -> Outcome<()> {
        if self.connection.is_some() {
            return Ok(());
        }
        let transport: Box<dyn Transport> = match &self.address {
            McpTransport::Stdio(program) => Box::new(Stdio::start(program, &self.surroundings)?),
            McpTransport::Http { url, headers } => {
                Box::new(Http::new(url, headers, self.surroundings.front)?)
            }
        };
        self.connection = Some(Connection::over(transport));
        Ok(())
    }

    pub fn hang_up(&mut self) {
        if let Some(connection) = &mut self.connection {
            connection.transport.hang_up();
        }
    }

    pub fn disconnect(&mut self) {
        self.connection = None;
    }

    pub fn needs_list(&mut self) -> bool {
        match &mut self.connection {
            Some(connection) if self.has_listed => {
                connection.catch_up();
                connection.have_tools_changed
            }
            _ => !self.has_listed,
        }
    }

    /// `None` if the server has only prompts or resources.
    pub fn list_page(&mut self, params: &str, wait: &mut Wait) -> Outcome<Option<Value>> {
        if std::mem::take(&mut self.has_listed) {
            self.drop_if_lost();
        }
        match self.request("tools/list", params, wait) {
            Err(Fault::Refused(_))
                if self.connection.as_ref().is_some_and(|open| !open.has_tools) =>
            {
                Ok(None)
            }
            page => page.map(Some),
        }
    }

    pub fn note_listed(&mut self) {
        self.has_listed = true;
        if let Some(connection) = &mut self.connection {
            connection.have_tools_changed = false;
        }
    }

    /// `arguments` is a JSON object.
    pub fn call(&mut self, tool: &str, arguments: &str) -> Result<Value> {
        self.drop_if_lost();
        let mut wait = Wait::lasting(self.surroundings.commands.timeout);
        let params = format!(r#"{{"name":{},"arguments":{arguments}}}"#, to_json(&tool));
        let result = self.request("tools/call", &params, &mut wait);
        result.map_err(|fault| {
            let is_usable =
                self.is_initialized() && matches!(fault, Fault::GaveUp | Fault::Refused(_));
            let error = self.explain(fault, &wait);
            if !is_usable {
                self.disconnect();
            }
            error
        })
    }

    /// A server may have exited since the last call, or still be stuck in it. Starting afresh costs it its state, such
    /// as an open page, so the user is told.
    fn drop_if_lost(&mut self) {
        let seconds = SECONDS_FOR_PING.min(self.surroundings.commands.timeout);
        if !self
            .connection
            .as_mut()
            .is_some_and(|open| open.is_alive(seconds))
            && !os::interrupted()
        {
            self.disconnect();
            self.surroundings.front.notice(&format!(
                "the MCP server {} was lost; starting afresh with it",
                self.name
            ));
        }
    }

    fn request(&mut self, method: &str, params: &str, wait: &mut Wait) -> Outcome<Value> {
        match self.connected(wait)?.request(method, params, wait) {
            Err(Fault::SessionEnded) => {
                self.disconnect();
                self.connected(wait)?.request(method, params, wait)
            }
            outcome => outcome,
        }
    }

    fn connected(&mut self, wait: &mut Wait) -> Outcome<&mut Connection> {
        self.launch()?;
        let connection = self.connection.as_mut().expect("it has just been launched");
        if !connection.is_initialized {
            connection.shake_hands(wait)?;
        }
        Ok(connection)
    }

    fn is_initialized(&self) -> bool {
        self.connection
            .as_ref()
            .is_some_and(|open| open.is_initialized)
    }

    /// Other agents start a server in the workspace, and an entry that was written for them may rely on it.
    fn may_lack_workspace(&self) -> bool {
        let McpTransport::Stdio(program) = &self.address else {
            return false;
        };
        match &self.connection {
            _ if program.cwd.is_some() => false,
            Some(connection) => !connection.is_initialized,
            None => program.command.contains('/') && !program.command.starts_with('/'),
        }
    }

    pub fn explain(&mut self, fault: Fault, wait: &Wait) -> Error {
        let may_lack_workspace = matches!(fault, Fault::Broken(_)) && self.may_lack_workspace();
        let last_words = match (&fault, &mut self.connection) {
            // The fault is the caller's, and the log would only cost tokens.
            (
                Fault::Refused(Failure {
                    code: INVALID_PARAMS,
                    ..
                }),
                _,
            ) => String::new(),
            (_, Some(connection)) => connection.transport.last_words(),
            (_, None) => String::new(),
        };
        let what = match fault {
            _ if os::interrupted() => return Error::interrupted(),
            Fault::GaveUp | Fault::TurnEnded => {
                let is_command_timeout = wait.seconds == self.surroundings.commands.timeout;
                let flag = if is_command_timeout {
                    "--command-timeout"
                } else {
                    "--mcp-timeout"
                };
                format!(
                    "timed out: it did not answer in {} s ({flag})",
                    wait.seconds
                )
            }
            Fault::Refused(Failure { code, message }) => {
                format!("answered with error {code}: {}", brief(&message, 2000))
            }
            Fault::SessionEnded => "answered 404 to a session that it had just begun".to_owned(),
            Fault::Broken(what) => what,
        };
        let mut message = format!("the MCP server {} {}", self.name, redact::text(what));
        if !last_words.is_empty() {
            message += &format!("\nIts output ended with:\n{last_words}");
        }
        if may_lack_workspace {
            message += "\nIt starts outside the workspace. If it must run in one that you trust, give it \
                        \"cwd\": \".\"";
        }
        Error::failed(message)
    }
}
