//! The client of the Model Context Protocol: a session's servers, and their tools as ordinary tools.
//!
//! `start` gets each server's `listing`. `tool` makes a tool of each entry, with `schema` and `content`. It calls
//! through `client`, whose `connection` speaks the protocol over `stdio` or `http`. `finder` stands in for tools that
//! would take too much of the window.

mod client;
mod connection;
mod content;
mod finder;
mod http;
mod listing;
mod schema;
mod start;
mod stdio;
mod tool;
mod transport;
mod variables;

use super::registry::schemas_of;
use super::{Access, Tool, ToolSet};
use crate::error::{Error, Result};
use crate::event::Front;
use crate::settings::{CommandSettings, McpSettings, Settings};
use crate::tokens;
use client::Client;
use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

/// The schemas may take about 5% of the window. That is a sixteenth by kodr's estimate, which runs high on JSON.
const PARTS_OF_WINDOW: usize = 16;
/// OpenAI refuses a request with more than 128 tools, whatever the window.
const MAX_LISTED_TOOLS: usize = 100;
/// Where other agents look for a project's servers.
const PROJECT_FILE: &str = ".mcp.json";

pub const LEFT_OUT: &str = "the model has no tools, so the MCP servers are not used";

/// Nothing runs until `start`, and nothing is left running once this is dropped.
pub struct Servers {
    servers: Vec<Server>,
    /// For the user, at the first turn.
    notices: Vec<String>,
    was_left_out: bool,
    seconds_to_start: f64,
    front: Front,
}

pub struct Server {
    pub name: String,
    pub tools: Vec<Rc<Tool>>,
    /// Why it has no tools.
    pub failure: Option<Error>,
    is_failure_told: bool,
    /// It is not started before this. `None` if its entry is at fault, which no later try can mend.
    next_try: Option<Instant>,
    /// As the user wrote it.
    allow: Vec<String>,
    /// The full names of the tools that `allow` names.
    pub allowed: Vec<String>,
    client: Rc<RefCell<Client>>,
}

/// What every server of a session is run with.
#[derive(Clone)]
struct Surroundings {
    workspace: PathBuf,
    commands: CommandSettings,
    front: Front,
}

impl Servers {
    /// Their secrets are blanked from here on, since the file that names them may be sent to the model.
    pub fn new(settings: &Settings, front: Front) -> Servers {
        let McpSettings {
            servers: given,
            notices,
            ..
        } = &settings.mcp;
        let surroundings = Surroundings {
            workspace: settings.cwd.clone(),
            commands: settings.commands.clone(),
            front,
        };
        let mut servers: Vec<Server> = Vec::new();
        for server in given {
            let (transport, failure) = match variables::resolve(server, &settings.cwd) {
                Ok(transport) => (transport, None),
                Err(error) => (server.transport.clone(), Some(error)),
            };
            let client = Client::new(&server.name, transport, surroundings.clone());
            servers.retain(|earlier| earlier.name != server.name);
            servers.push(Server {
                name: server.name.clone(),
                tools: Vec::new(),
                next_try: failure.is_none().then(Instant::now),
                failure,
                is_failure_told: false,
                allow: server.allow.clone(),
                allowed: Vec::new(),
                client: Rc::new(RefCell::new(client)),
            });
        }
        let mut notices = notices.clone();
        notices.extend(about_project_file(settings));
        Servers {
            servers,
            notices,
            was_left_out: false,
            seconds_to_start: settings.mcp.timeout.min(settings.commands.timeout),
            front,
        }
    }

    pub fn all(&self) -> &[Server] {
        &self.servers
    }

    /// Before each turn. Servers are started only for a model that can call them.
    pub fn prepare(&mut self, can_call: bool) -> Result<()> {
        if can_call {
            self.start()?;
            for server in &mut self.servers {
                if let Some(error) = &server.failure
                    && !std::mem::replace(&mut server.is_failure_told, true)
                {
                    self.notices
                        .push(format!("going on without some tools, since {error}"));
                }
            }
        } else if !self.servers.is_empty() && !std::mem::replace(&mut self.was_left_out, true) {
            self.notices.push(LEFT_OUT.to_owned());
        }
        self.deliver_notices();
        Ok(())
    }

    /// Each is told once.
    pub fn deliver_notices(&mut self) {
        for notice in self.notices.drain(..) {
            self.front.notice(&notice);
        }
    }

    fn tools(&self) -> impl Iterator<Item = &Rc<Tool>> {
        self.servers.iter().flat_map(|server| &server.tools)
    }

    /// The tool that is sent in place of the others, if they cost too much for this window.
    pub fn finder(&self, window: usize) -> Option<Rc<Tool>> {
        let tools: Vec<Rc<Tool>> = self.tools().cloned().collect();
        let cost = tokens_of(&tools);
        let is_too_many = tools.len() > MAX_LISTED_TOOLS;
        if !is_too_many && cost <= window / PARTS_OF_WINDOW {
            return None;
        }
        let finder = Rc::new(finder::tool(&self.servers));
        (tokens_of(std::slice::from_ref(&finder)) < cost).then_some(finder)
    }

    pub fn register(&self, set: &mut ToolSet, window: usize) {
        set.register_external(&mut self.tools(), self.finder(window));
    }

    /// What they add to the request's `tools`.
    pub fn schemas(&self, window: usize) -> Option<String> {
        let mut set = ToolSet::new(&[Access::External]);
        self.register(&mut set, window);
        set.schemas()
    }
}

impl Drop for Servers {
    /// All are told first, so that they take their time side by side.
    fn drop(&mut self) {
        for server in &self.servers {
            server.client.borrow_mut().hang_up();
        }
    }
}

/// What their schemas add to each request.
pub fn tokens_of(tools: &[Rc<Tool>]) -> usize {
    schemas_of(&mut tools.iter()).map_or(0, |schemas| tokens::estimate(&schemas))
}

/// A file that came with a clone must start nothing, but a user who expects it to should learn why it did not.
fn about_project_file(settings: &Settings) -> Option<String> {
    let path = settings.cwd.join(PROJECT_FILE);
    if !path.exists() || settings.input.continue_run.is_some() {
        return None;
    }
    let real_path = path.canonicalize().ok()?;
    let is_this_file =
        |named: &String| std::fs::canonicalize(named).is_ok_and(|named| named == real_path);
    if settings.mcp.files.iter().any(is_this_file) {
        return None;
    }
    Some(format!(
        "this workspace has a {PROJECT_FILE}, whose servers are not started; if you trust it, name it with --mcp-config"
    ))
}
