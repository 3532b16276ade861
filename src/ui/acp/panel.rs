//! One session's place in the editor, as a front end: each event becomes an update.

use super::call::Call;
use super::connection;
use super::markup::{fenced, remark, text_block};
use super::object::{Object, object};
use crate::error::Result;
use crate::event::{Answer, Event, Frontend, Live, Question};
use crate::message::Usage;
use crate::record::sessions;
use crate::text::thousands;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub struct Panel {
    pub session: String,
    pub root: PathBuf,
    /// The editor's name for the root, which may be a link. It finds its buffers only under that name.
    pub known_as: PathBuf,
    /// There is one thread. The mutex is only for the `Sync` that a front end must have.
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    /// The call that is running.
    pub call: Option<Call>,
    /// What the user has allowed "always": these commands, word for word, and perhaps every edit.
    pub allowed_commands: BTreeSet<String>,
    pub allows_edits: bool,
    /// The mode has been changed since the turn began, to `ask` or not.
    wants_questions: Option<bool>,
    /// Text has been shown since the last call, and whatever is said next would run on from it.
    is_in_paragraph: bool,
    /// A cancel has been answered, and its turn has yet to end.
    is_answered: bool,
    is_reply_under_way: bool,
    pub usage: Option<Usage>,
    /// How the last turn ended, if not well.
    failure: Option<crate::error::Error>,
}

impl Panel {
    pub fn new(session: String, root: PathBuf, known_as: PathBuf) -> &'static Panel {
        Box::leak(Box::new(Panel {
            session,
            root,
            known_as,
            state: Mutex::default(),
        }))
    }

    /// It must not be held while kodr serves other requests, which may show something here.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `path` is from the root, or absolute.
    pub(super) fn in_editor(&self, path: &Path) -> PathBuf {
        self.known_as
            .join(path.strip_prefix(&self.root).unwrap_or(path))
    }

    pub fn update(&self, kind: &str, fields: &Object) {
        connection::update(&self.session, kind, fields);
    }

    pub(super) fn chunk(&self, kind: &str, text: &str) {
        if !text.is_empty() {
            self.update(kind, &object().with("content", &text_block(text)));
        }
    }

    /// Markdown of kodr's own, set apart from the model's words.
    fn paragraph(&self, text: &str) {
        let was_in_paragraph = std::mem::take(&mut self.state().is_in_paragraph);
        let gap = if was_in_paragraph { "\n\n" } else { "" };
        self.chunk("agent_message_chunk", &format!("{gap}{text}\n"));
    }

    pub fn print(&self, language: &str, text: &str) {
        self.paragraph(&fenced(language, text));
    }

    fn reply(&self, text: &str) {
        let mut state = self.state();
        let follows_other_reply = state.is_in_paragraph && !state.is_reply_under_way;
        (state.is_in_paragraph, state.is_reply_under_way) = (true, true);
        if follows_other_reply {
            self.chunk("agent_message_chunk", "\n\n");
        }
        connection::stream(&self.session, "agent_message_chunk", text);
    }

    pub(super) fn begin_call(&self, call: Call) {
        self.end_call(false, "");
        self.update("tool_call", &call.fields("in_progress", ""));
        let mut state = self.state();
        (state.call, state.is_in_paragraph) = (Some(call), false);
    }

    /// For what happens outside the model's calls, such as the test. Returns whether it has begun one.
    pub(super) fn ensure_call(&self, title: &str, kind: &'static str) -> bool {
        let is_needed = self.state().call.is_none();
        if is_needed {
            self.begin_call(Call::new(title, kind));
        }
        is_needed
    }

    /// `text` takes the place of the output so far, unless it is empty.
    pub fn end_call(&self, has_worked: bool, text: &str) {
        let Some(call) = self.state().call.take() else {
            return;
        };
        let text = match text {
            _ if has_worked && call.speaks_for_itself() => "",
            "" => &call.output,
            text => text,
        };
        let status = if has_worked { "completed" } else { "failed" };
        self.update("tool_call_update", &call.fields(status, text));
    }

    pub fn forget_allowed_edits(&self) {
        self.state().allows_edits = false;
    }

    /// For the rest of the turn.
    pub fn set_questions(&self, are_wanted: bool) {
        self.state().wants_questions = Some(are_wanted);
    }

    pub fn note_failure(&self, error: crate::error::Error) {
        self.state().failure = Some(error);
    }

    pub fn take_failure(&self) -> Option<crate::error::Error> {
        self.state().failure.take()
    }

    /// Leaves no call running, as a cancel would.
    pub fn end_prompt(&self) {
        self.end_call(false, "");
        let mut state = self.state();
        (state.is_in_paragraph, state.wants_questions) = (false, None);
        state.is_answered = false;
    }

    /// The same while the turn is still finding out what its command has changed.
    pub fn end_prompt_early(&self) {
        self.end_prompt();
        self.state().is_answered = true;
    }

    fn show_live(&self, live: &Live) {
        match live {
            Live::Change(change) => {
                // There may be thousands, and one call limits how much is kept of them.
                if self.state().is_answered {
                    self.ensure_call("Changes of the stopped command", "execute");
                }
                let is_own_call = self.ensure_call(&format!("Write {}", change.path), "edit");
                if let Some(call) = &mut self.state().call {
                    call.add_change(&self.known_as, change);
                }
                if is_own_call {
                    self.end_call(true, "");
                }
            }
            Live::Output {
                skipped,
                lines,
                unfinished,
            } => {
                self.ensure_call("Command", "execute");
                if let Some(call) = &mut self.state().call {
                    call.add_output(*skipped, lines);
                    let so_far = format!("{}{unfinished}", call.output);
                    self.update("tool_call_update", &call.fields("in_progress", &so_far));
                }
            }
            Live::Window { used, size } => {
                let mut fields = object().with("used", used).with("size", size);
                let cost = self.state().usage.and_then(|usage| usage.cost);
                if let Some(cost) = cost.filter(|cost| cost.is_finite()) {
                    let cost = object().with("amount", &cost).text("currency", "USD");
                    fields = fields.with("cost", &cost);
                }
                self.update("usage_update", &fields);
            }
            Live::Request => self.state().is_reply_under_way = false,
            // A server that never pauses would otherwise leave its text unsent, and other requests unanswered.
            _ => connection::meanwhile(),
        }
    }
}

impl Frontend for Panel {
    fn event(&self, event: &Event) {
        match event {
            Event::Start { id, .. } => {
                if let Err(error) = sessions::mark(&self.root, id, &self.session) {
                    self.notice(&format!(
                        "{error}, so the editor may not find this turn again"
                    ));
                }
            }
            Event::Text { text } => self.reply(text),
            Event::Reasoning { text } => {
                connection::stream(&self.session, "agent_thought_chunk", text)
            }
            Event::ToolCall {
                name,
                subject,
                access,
                path,
                ..
            } => {
                let mut call = Call::to_tool(name, subject, *access);
                if let Some(path) = path {
                    call.locate(&self.known_as, &self.in_editor(Path::new(path)));
                }
                self.begin_call(call);
            }
            Event::ToolResult { error, text, .. } => self.end_call(error.is_none(), text),
            Event::Test {
                command,
                passed,
                output,
            } => {
                let test = Call::new(&format!("Test: {command}"), "execute");
                self.ensure_call(&test.title, "execute");
                if let Some(call) = &mut self.state().call {
                    call.title = test.title;
                }
                self.end_call(*passed, output);
            }
            Event::Usage { usage, .. } => {
                let mut state = self.state();
                state.usage = Usage::sum(state.usage, *usage);
            }
            Event::Retry {
                attempt,
                seconds,
                reason,
            } => self.notice(&format!("retry {attempt} in {seconds} s: {reason}")),
            Event::Compaction {
                tokens_before,
                tokens_after,
            } => self.notice(&format!(
                "compacted the conversation from about {} to {} tokens",
                thousands(*tokens_before as u64),
                thousands(*tokens_after as u64)
            )),
            Event::Review { text } => self.paragraph(&format!("**Review**\n\n{}\n", text.trim())),
            Event::Notice { text } => self.paragraph(&remark(&crate::keys::redact(*text))),
            Event::Live(live) => self.show_live(live),
            // The test that runs before the first request has no event of its own, only a notice.
            Event::Phase { .. } => self.end_call(true, ""),
        }
    }

    fn waiting(&self, _: Duration) {
        connection::meanwhile();
    }

    fn approve(&self, question: &Question) -> Result<Answer> {
        self.ask_permission(question)
    }

    fn wants_questions(&self) -> Option<bool> {
        // A change of mode may be waiting to be served.
        connection::meanwhile();
        self.state().wants_questions
    }
}
