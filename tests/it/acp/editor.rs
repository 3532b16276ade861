//! A scripted editor. It starts `kodr acp`, and fails the test on any line of output that is not JSON-RPC.

use crate::support::*;
use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

/// What the editor does with a text that it is sent, beside putting it in the buffer.
#[derive(Clone, Copy)]
pub enum Saving {
    AsSent,
    Never,
    Formatted(fn(&str) -> String),
    Refused,
    /// It neither takes the text nor answers.
    Stalled,
}

pub struct Editor {
    pub child: Child,
    input: Option<ChildStdin>,
    /// It has no room, so an editor that takes no message has stopped reading.
    lines: Receiver<String>,
    root: PathBuf,
    last_id: u64,
    /// All that kodr has sent.
    pub heard: Vec<Value>,
    /// The ids of the options to choose. With none left, a question stays open.
    pub choices: VecDeque<&'static str>,
    /// The open files. Any other is read from the disk, and shown as editors do, with no CR or BOM.
    pub buffers: BTreeMap<PathBuf, String>,
    pub saving: Saving,
    pub fails_to_read: bool,
    /// A file and its new text, which the user types while the next write is saved.
    pub typed_during_write: Option<(&'static str, &'static str)>,
}

impl Editor {
    /// One that lends no buffers.
    pub fn start(project: &Project, server: &Server, flags: &[&str]) -> Editor {
        Editor::offering(project, server, flags, json!({}))
    }

    pub fn with_buffers(project: &Project, server: &Server, flags: &[&str]) -> Editor {
        let both = json!({"readTextFile": true, "writeTextFile": true});
        Editor::offering(project, server, flags, both)
    }

    pub fn offering(project: &Project, server: &Server, flags: &[&str], fs: Value) -> Editor {
        let mut command = project.command(server, &[&["acp"], flags].concat());
        // No session may depend on where kodr was started.
        command
            .current_dir(&project.home)
            .stdin(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = sync_channel(0);
        std::thread::spawn(move || {
            output
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        let mut editor = Editor {
            input: child.stdin.take(),
            child,
            lines,
            root: project.root.clone(),
            last_id: 0,
            heard: Vec::new(),
            choices: VecDeque::new(),
            buffers: BTreeMap::new(),
            saving: Saving::AsSent,
            fails_to_read: false,
            typed_during_write: None,
        };
        let hello = editor.ask(
            "initialize",
            json!({"protocolVersion": 2, "clientCapabilities": {"fs": fs}}),
        );
        assert_eq!(hello["result"]["protocolVersion"], 1);
        editor
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_bytes(format!("{message}\n").as_bytes());
    }

    /// Returns the request's id.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.answer_to(id)
    }

    pub fn answer_to(&mut self, id: u64) -> Value {
        self.until(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn question(&mut self) -> Value {
        self.until(|message| message["method"] == "session/request_permission")
    }

    /// The first message that `is_wanted`, among those heard or those to come.
    pub fn until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(message) = self.heard.iter().find(|message| is_wanted(message)) {
            return message.clone();
        }
        loop {
            let line = self.lines.recv_timeout(Duration::from_secs(60));
            let line = line.unwrap_or_else(|error| panic!("{error}, after {:#?}", self.heard));
            let message: Value = serde_json::from_str(&line).expect(&line);
            assert_eq!(message["jsonrpc"], "2.0");
            self.heard.push(message.clone());
            self.serve(&message);
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn serve(&mut self, request: &Value) {
        let params = &request["params"];
        let path = Path::new(params["path"].as_str().unwrap_or(""));
        let result = match request["method"].as_str() {
            Some("session/request_permission") => match self.choices.pop_front() {
                Some(id) => Some(json!({"outcome": {"outcome": "selected", "optionId": id}})),
                None => return,
            },
            Some("fs/read_text_file") => self.read(path).map(|text| json!({"content": text})),
            Some("fs/write_text_file") if matches!(self.saving, Saving::Stalled) => return,
            Some("fs/write_text_file") => self.write(path, params["content"].as_str().unwrap()),
            _ => return,
        };
        self.send(match result {
            Some(result) => json!({"id": request["id"], "result": result}),
            None => json!({"id": request["id"], "error": {"code": -32603, "message": "not today"}}),
        });
    }

    fn read(&self, path: &Path) -> Option<String> {
        let on_disk = || {
            let text = kodr::text::decode(&std::fs::read(path).ok()?).into_owned();
            Some(text.replace("\r\n", "\n"))
        };
        let text = self.buffers.get(path).cloned().or_else(on_disk);
        text.filter(|_| !self.fails_to_read)
    }

    fn write(&mut self, path: &Path, text: &str) -> Option<Value> {
        if let Some((other, typed)) = self.typed_during_write.take() {
            self.type_in(other, typed);
        }
        let text = match self.saving {
            Saving::Refused => return None,
            Saving::Formatted(format) => format(text),
            _ => text.to_owned(),
        };
        if !matches!(self.saving, Saving::Never) {
            std::fs::write(path, &text).unwrap();
        }
        self.buffers.insert(path.to_owned(), text);
        Some(Value::Null)
    }

    pub fn type_in(&mut self, path: &str, text: &str) {
        self.buffers.insert(self.root.join(path), text.to_owned());
    }

    pub fn buffer(&self, path: &str) -> &str {
        &self.buffers[&self.root.join(path)]
    }

    /// A new session in the project.
    pub fn session(&mut self) -> String {
        self.session_in(&self.root.clone())
    }

    pub fn session_in(&mut self, folder: &Path) -> String {
        let answer = self.ask("session/new", json!({"cwd": folder, "mcpServers": []}));
        let id = answer["result"]["sessionId"].as_str();
        id.unwrap_or_else(|| panic!("{answer}")).to_owned()
    }

    pub fn load(&mut self, session: &str) -> Value {
        self.ask(
            "session/load",
            json!({"sessionId": session, "cwd": self.root, "mcpServers": []}),
        )
    }

    pub fn begin(&mut self, session: &str, text: &str) -> u64 {
        let blocks = json!([{"type": "text", "text": text}]);
        self.request(
            "session/prompt",
            json!({"sessionId": session, "prompt": blocks}),
        )
    }

    #[track_caller]
    pub fn ends(&mut self, id: u64, reason: &str) {
        let answer = self.answer_to(id);
        assert_eq!(
            answer["result"]["stopReason"],
            reason,
            "{answer}\n{}",
            self.said()
        );
    }

    #[track_caller]
    pub fn prompt(&mut self, session: &str, text: &str) {
        let id = self.begin(session, text);
        self.ends(id, "end_turn");
    }

    pub fn cancel(&mut self, session: &str) {
        self.send(json!({"method": "session/cancel", "params": {"sessionId": session}}));
    }

    /// Sends `text`, and cancels its turn while the first write waits for an answer.
    pub fn cancel_at_write(&mut self, session: &str, text: &str) {
        self.saving = Saving::Stalled;
        let id = self.begin(session, text);
        self.until(|message| message["method"] == "fs/write_text_file");
        self.cancel(session);
        self.ends(id, "cancelled");
    }

    pub fn updates(&self, kind: &str) -> Vec<&Value> {
        let updates = self
            .heard
            .iter()
            .map(|message| &message["params"]["update"]);
        updates
            .filter(|update| update["sessionUpdate"] == kind)
            .collect()
    }

    pub fn chunks(&self, kind: &str) -> String {
        let updates = self.updates(kind).into_iter();
        updates
            .map(|update| update["content"]["text"].as_str().unwrap())
            .collect()
    }

    pub fn said(&self) -> String {
        self.chunks("agent_message_chunk")
    }

    /// Each tool call as its last update has left it.
    pub fn calls(&self) -> Vec<Value> {
        let updates = self.updates("tool_call_update");
        let last_of = |call: &&Value| {
            let last = updates
                .iter()
                .rfind(|update| update["toolCallId"] == call["toolCallId"]);
            Value::clone(last.unwrap_or(call))
        };
        self.updates("tool_call").iter().map(last_of).collect()
    }

    pub fn count(&self, method: &str) -> usize {
        self.heard
            .iter()
            .filter(|message| message["method"] == method)
            .count()
    }

    /// Closes kodr's input, reads no more, and returns the exit code.
    pub fn leave(&mut self) -> Option<i32> {
        self.input = None;
        self.exit_code()
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
