//! `kodr acp`: the loop that answers an editor's requests. Each session is a conversation, as in `kodr chat`.
//!
//! One turn runs at a time. While it waits, the requests that need no turn are answered, and the others queue.

mod saved;
mod servers;
mod session;

use super::layers::{self, Choice, Source};
use super::{COMMANDS, Invocation, Verb, flags};
use crate::error::{Error, Kind, Result};
use crate::event::Frontend;
use crate::jsonrpc::{Failure, INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND};
use crate::settings::Settings;
use crate::text::brief;
use crate::ui::acp::blocks::field;
use crate::ui::acp::buffers::Buffers;
use crate::ui::acp::connection::{self, Answer, Request};
use crate::ui::acp::object::{Object, object};
use crate::ui::{Ui, input};
use crate::workspace::unsaved;
use crate::{clock, keys, misuse, os};
use serde_json::Value;
use session::EditorSession;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

/// A signal that comes just before a wait is noticed after this.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

const CAPABILITIES: &str = concat!(
    r#"{"loadSession":true,"promptCapabilities":{"image":true,"audio":false,"embeddedContext":true},"#,
    r#""mcpCapabilities":{"http":true,"sse":false},"sessionCapabilities":{"list":{},"resume":{},"close":{}}}"#
);

struct Server {
    /// The flags of `kodr acp`. The other layers are read anew for each session, since they depend on its folder.
    typed: Vec<Choice>,
    started_in: PathBuf,
    sessions: RefCell<Vec<Rc<EditorSession>>>,
    buffers: Buffers,
    /// Standard error, which editors keep as a log.
    log: &'static Ui,
}

pub fn acp(invocation: Invocation) -> Result<u8> {
    let Invocation {
        settings,
        mut choices,
        ui,
        ..
    } = invocation;
    if input::is_terminal() {
        ui.say("kodr acp speaks to an editor, which starts it. `kodr help editors` has the settings; Ctrl-D leaves.");
    }
    choices.retain(Choice::is_on_command_line);
    let server: &'static Server = Box::leak(Box::new(Server {
        typed: choices,
        started_in: settings.cwd,
        sessions: RefCell::default(),
        buffers: Buffers::default(),
        log: ui,
    }));
    let meanwhile: &'static dyn Fn() = Box::leak(Box::new(|| server.serve_during_turn()));

    connection::open()?;
    os::catch_signals();
    while !os::interrupted() {
        match connection::take_request() {
            Some(request) if needs_turn(&request) => server.work_on(&request, meanwhile),
            Some(request) => server.serve(&request),
            None if connection::is_open() => connection::pause(server.announce_commands()),
            None => break,
        }
    }
    // This ends their MCP servers and their sandboxes.
    server.sessions.take();
    connection::close()?;
    Ok(if os::interrupted() { 130 } else { 0 })
}

/// Switching the model may load it, which takes as long as a turn.
fn needs_turn(request: &Request) -> bool {
    match request.method.as_str() {
        "session/prompt" => !request.is_cancelled,
        "session/set_config_option" => request.params["configId"] == session::MODEL,
        _ => false,
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let code = if error.kind == Kind::Usage {
            INVALID_PARAMS
        } else {
            INTERNAL_ERROR
        };
        Failure::new(code, keys::redact(error.message))
    }
}

impl Server {
    fn work_on(&'static self, request: &Request, meanwhile: &'static dyn Fn()) {
        let session = match self.session(&request.params) {
            Ok(session) => session,
            Err(failure) => return connection::respond(request, Err(failure)),
        };
        connection::begin_work(session.id(), meanwhile);
        unsaved::connect(self.buffers.for_turn(session.panel));
        let answer = match request.method.as_str() {
            "session/prompt" => {
                let (panel, id) = (session.panel, request.id.clone());
                os::answer_cancel_with(Some(Box::new(move || {
                    panel.end_prompt_early();
                    connection::respond_early(&id, &session::stopped("cancelled"));
                })));
                session.prompt(&request.params["prompt"])
            }
            _ => session.set_model(&request.params),
        };
        unsaved::connect(None);
        os::answer_cancel_with(None);
        connection::end_work(request, answer.map_err(Failure::from));
        os::finish_clean_up();
    }

    fn serve_during_turn(&self) {
        // The turn may be waiting for the editor's answer, and kodr asks only one thing at a time.
        let editor = unsaved::connect(None);
        while !os::interrupted()
            && let Some(request) = connection::take_request()
        {
            let Ok(session) = self.session(&request.params) else {
                self.serve(&request);
                continue;
            };
            let replaces_it = matches!(
                &*request.method,
                "session/load" | "session/resume" | "session/close"
            );
            if needs_turn(&request) || (replaces_it && session.is_busy()) {
                let is_to_be_told = !request.is_deferred && !session.is_busy();
                connection::defer(request);
                if is_to_be_told {
                    session
                        .panel
                        .notice("this waits until the turn in another session has ended");
                }
            } else {
                self.serve(&request);
            }
        }
        self.announce_commands();
        unsaved::connect(editor);
    }

    /// For a request that needs no turn.
    fn serve(&self, request: &Request) {
        connection::respond(request, self.answer(request));
    }

    fn answer(&self, request: &Request) -> Answer<Object> {
        let params = &request.params;
        Ok(match request.method.as_str() {
            "initialize" => self.initialize(params)?,
            "session/new" => self.new_session(params)?,
            "session/load" => self.load(params, true)?,
            "session/resume" => self.load(params, false)?,
            "session/list" => self.list(params)?,
            "session/set_mode" => {
                self.session(params)?
                    .choose_mode(field(params, "modeId")?)?;
                object()
            }
            "session/set_config_option" => self.session(params)?.set_option(params)?,
            "session/close" => {
                self.forget(self.session(params)?.id());
                object()
            }
            // It has taken effect as it came in.
            "session/cancel" => object(),
            // It was cancelled before its turn began.
            "session/prompt" => self
                .session(params)
                .map(|_| session::stopped("cancelled"))?,
            other => {
                let message = format!("kodr has no method {}", brief(other, 100));
                return Err(Failure::new(METHOD_NOT_FOUND, message));
            }
        })
    }

    /// The answer is version 1, whichever the editor asks for. It may then leave.
    fn initialize(&self, params: &Value) -> Result<Object> {
        if params["protocolVersion"].is_null() {
            misuse!("\"protocolVersion\" is missing");
        }
        self.buffers.learn(params);
        let info = object()
            .text("name", "kodr")
            .text("version", env!("CARGO_PKG_VERSION"));
        Ok(object()
            .with("protocolVersion", &1)
            .with("agentCapabilities", &CAPABILITIES)
            .with("agentInfo", &info)
            .list("authMethods", &[]))
    }

    fn new_session(&self, params: &Value) -> Result<Object> {
        let session = EditorSession::open(
            clock::stamp(),
            field(params, "cwd")?,
            self.settings_for(params)?,
            self.log,
        )?;
        let answer = object().text("sessionId", session.id());
        Ok(answer.and(&self.keep(session)))
    }

    /// Returns its modes and options.
    fn keep(&self, session: EditorSession) -> Object {
        let choices = session.introduce();
        self.forget(session.id());
        self.sessions.borrow_mut().push(Rc::new(session));
        choices
    }

    fn forget(&self, id: &str) {
        self.sessions
            .borrow_mut()
            .retain(|session| session.id() != id);
    }

    fn session(&self, params: &Value) -> Answer<Rc<EditorSession>> {
        let id = field(params, "sessionId")?;
        let sessions = self.sessions.borrow();
        let found = sessions.iter().find(|session| session.id() == id);
        found.cloned().ok_or_else(|| {
            let message = format!(
                "session {} is not open; start a new one, or load it",
                brief(id, 60)
            );
            Failure::new(INVALID_PARAMS, message)
        })
    }

    /// Those that `kodr chat` would have in the session's folder, and the editor's MCP servers.
    fn settings_for(&self, params: &Value) -> Result<Settings> {
        let mut choices = self.typed.clone();
        choices.push(Choice {
            flag: flags::named("cwd").expect("it is in the table"),
            value: folder(params)?.to_string_lossy().into_owned(),
            source: Source::CommandLine,
        });
        let chat = COMMANDS.iter().find(|command| command.verb == Verb::Chat);
        let (mut settings, _) = layers::resolve(chat.expect("it is in the table"), choices)?;
        settings.input.continue_run = None;
        servers::add(&params["mcpServers"], &mut settings.mcp.servers)?;
        Ok(settings)
    }

    /// Returns how long kodr may wait before it must call this again.
    fn announce_commands(&self) -> Duration {
        let sessions = self.sessions.borrow().clone();
        let waits = sessions
            .iter()
            .filter_map(|session| session.announce_commands_if_due());
        waits.min().unwrap_or(LONGEST_PAUSE)
    }
}

fn folder(params: &Value) -> Result<PathBuf> {
    let given = Path::new(field(params, "cwd")?);
    match given.canonicalize() {
        Ok(folder) if given.is_absolute() && folder.is_dir() => Ok(folder),
        _ => misuse!(
            "\"cwd\" must be the absolute path of a folder on the machine where kodr runs, and {} is not",
            brief(&given.to_string_lossy(), 200)
        ),
    }
}
