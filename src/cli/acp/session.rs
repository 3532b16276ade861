//! One session of an editor: a conversation, with the mode, the model and the commands that the editor offers for it.

mod prompt;

pub use prompt::stopped;

use crate::cli::chat::conversation::{Conversation, View};
use crate::diff::Diff;
use crate::error::{Error, Result};
use crate::event::{Front, Frontend};
use crate::model::providers;
use crate::redact::Secrets;
use crate::run::Outcome;
use crate::settings::{Mode, ModelSettings, Settings};
use crate::text::brief;
use crate::ui::acp::blocks::field;
use crate::ui::acp::object::{Object, object};
use crate::ui::acp::panel::Panel;
use crate::ui::reports;
use crate::{misuse, os};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

const MODE: &str = "mode";
pub const MODEL: &str = "model";
/// Stands for the model until the server has been asked which one it has ready.
const SERVERS_CHOICE: &str = "auto";
/// A session must open even if the server is silent. Its first turn will say what is wrong.
const SECONDS_FOR_LISTING: f64 = 2.0;
/// Zed drops an update that comes just after the answer that opens a session.
const DELAY_FOR_COMMANDS: Duration = Duration::from_millis(100);

pub struct EditorSession {
    pub panel: &'static Panel,
    /// Borrowed for the whole of a turn. The other fields are what can be read or chosen meanwhile.
    conversation: RefCell<Conversation>,
    secrets: RefCell<Secrets>,
    /// As the editor has last been told.
    mode: Cell<Mode>,
    /// The one that the running turn began in.
    mode_of_turn: Cell<Option<Mode>>,
    model: RefCell<String>,
    models: Vec<String>,
    commands_due: Cell<Option<Instant>>,
}

impl EditorSession {
    /// `folder` is the workspace as the editor names it.
    pub fn open(id: String, folder: &str, settings: Settings, log: Front) -> Result<EditorSession> {
        let panel = Panel::new(id, settings.cwd.clone(), folder.into());
        let models = list_models(&settings.model, log);
        let mut secrets = Secrets::of(&settings.cwd, &settings.commands.env);
        secrets.swap();
        let conversation = Conversation::open(settings, panel);
        secrets.swap();
        let conversation = conversation?;
        Ok(EditorSession {
            panel,
            secrets: RefCell::new(secrets),
            mode: Cell::new(conversation.session.mode()),
            mode_of_turn: Cell::new(None),
            model: RefCell::new(model_of(&conversation)),
            models,
            commands_due: Cell::new(None),
            conversation: RefCell::new(conversation),
        })
    }

    pub fn id(&self) -> &str {
        &self.panel.session
    }

    pub fn is_busy(&self) -> bool {
        self.conversation.try_borrow_mut().is_err()
    }

    pub fn replay(&self) -> Result<()> {
        let conversation = self.conversation.borrow();
        self.panel
            .replay(&conversation.session.store()?, &conversation.turns()?)
    }

    /// The modes and the options, for the answer that opens the session. The commands follow it.
    pub fn introduce(&self) -> Object {
        self.commands_due
            .set(Some(Instant::now() + DELAY_FOR_COMMANDS));
        let modes = object()
            .text("currentModeId", self.mode.get().name())
            .list("availableModes", &modes("id"));
        object().with("modes", &modes).and(&self.options())
    }

    fn options(&self) -> Object {
        let current = self.model.borrow();
        let unlisted = Some(&*current).filter(|model| !self.models.contains(model));
        let mut models = Vec::new();
        for model in unlisted.into_iter().chain(&self.models) {
            models.push(object().text("value", model).text("name", model));
        }
        let options = [
            select(MODE, "Mode", self.mode.get().name(), &modes("value")),
            select(MODEL, "Model", &current, &models),
        ];
        object().list("configOptions", &options)
    }

    /// Returns how long it is until they are due, if they have yet to be sent.
    pub fn announce_commands_if_due(&self) -> Option<Duration> {
        let left = self
            .commands_due
            .get()?
            .checked_duration_since(Instant::now());
        if left.is_none() {
            self.announce_commands();
        }
        // A wait is rounded down to whole milliseconds.
        left.map(|left| left + Duration::from_millis(1))
    }

    fn announce_commands(&self) {
        if self.commands_due.take().is_none() {
            return;
        }
        let mut commands = Vec::new();
        for offer in self.conversation.borrow().commands() {
            let name = offer.name.trim_start_matches('/');
            let command = object()
                .text("name", name)
                .text("description", &offer.about);
            commands.push(match offer.argument {
                "" => command,
                hint => command.with("input", &object().text("hint", hint)),
            });
        }
        let fields = object().list("availableCommands", &commands);
        self.panel.update("available_commands_update", &fields);
    }

    /// For any option but the model.
    pub fn set_option(&self, params: &Value) -> Result<Object> {
        match field(params, "configId")? {
            MODE => self.choose_mode(field(params, "value")?)?,
            other => misuse!(
                "there is no option {}; give {MODE} or {MODEL}",
                brief(other, 60)
            ),
        }
        Ok(self.options())
    }

    pub fn choose_mode(&self, name: &str) -> Result<()> {
        let Some(mode) = Mode::named(name) else {
            misuse!(
                "there is no mode {}; give dry-run, rehearse, ask or yes",
                brief(name, 60)
            );
        };
        if mode == self.mode.get() {
            return Ok(());
        }
        match self.conversation.try_borrow_mut() {
            Ok(mut conversation) => conversation.set_mode(mode)?,
            Err(_) => self.change_mode_of_turn(mode),
        }
        self.show_mode(mode);
        Ok(())
    }

    /// A turn keeps its tools and its sandbox, but it must do nothing more that the user has just forbidden.
    fn change_mode_of_turn(&self, mode: Mode) {
        let Some(began_in) = self.mode_of_turn.get() else {
            return;
        };
        let name = mode.name();
        match (began_in, mode) {
            (Mode::Ask | Mode::Yes, Mode::Ask | Mode::Yes) => {
                self.panel.set_questions(mode == Mode::Ask)
            }
            (Mode::Ask | Mode::Yes, _) | (Mode::Rehearse, Mode::DryRun) => {
                os::set_cancelled(true);
                // A change may be about to be made, and its question is what notices the stop.
                self.panel.set_questions(true);
                self.panel.notice(&format!(
                    "the turn is stopped, since it cannot go on in mode {name}"
                ));
            }
            _ if mode == began_in => {}
            _ => self
                .panel
                .notice(&format!("mode {name} begins with your next message")),
        }
    }

    /// In both of the protocol's ways, since an editor may show one and set the other.
    fn show_mode(&self, mode: Mode) {
        self.mode.set(mode);
        self.panel.forget_allowed_edits();
        self.panel.update(
            "current_mode_update",
            &object().text("currentModeId", mode.name()),
        );
        self.panel.update("config_option_update", &self.options());
    }

    pub fn set_model(&self, params: &Value) -> Result<Object> {
        let name = field(params, "value")?;
        if name != *self.model.borrow() {
            if !self.models.is_empty() && !self.models.iter().any(|model| model == name) {
                misuse!(
                    "{} is not among the models on offer; /model ID takes any",
                    brief(name, 100)
                );
            }
            self.work(&mut |conversation| conversation.session.switch_model(name).map(drop))?;
        }
        Ok(self.options())
    }

    /// Lends the conversation with its own secrets in force, and then tells the editor what has changed.
    fn work(&self, job: &mut dyn FnMut(&mut Conversation) -> Result<()>) -> Result<()> {
        self.announce_commands();
        let mut conversation = self.conversation.borrow_mut();
        let mode_before = conversation.session.mode();
        self.secrets.borrow_mut().swap();
        let result = job(&mut conversation);
        self.secrets.borrow_mut().swap();

        let model = model_of(&conversation);
        if self.model.replace(model.clone()) != model {
            self.panel.update("config_option_update", &self.options());
        }
        match conversation.session.mode() {
            // By /mode.
            mode if mode != mode_before => self.show_mode(mode),
            // By the editor, during the turn. If the draft cannot be read, the choice must still hold.
            mode if mode != self.mode.get() => {
                let told = conversation.set_mode(self.mode.get());
                conversation.session.set_mode(self.mode.get());
                told?
            }
            _ => {}
        }
        result
    }
}

fn model_of(conversation: &Conversation) -> String {
    conversation
        .session
        .model_name()
        .unwrap_or(SERVERS_CHOICE)
        .to_owned()
}

fn list_models(settings: &ModelSettings, log: Front) -> Vec<String> {
    let mut settings = settings.clone();
    settings.timeout = settings.timeout.min(SECONDS_FOR_LISTING);
    match providers::list(&settings, log) {
        Ok(models) => {
            let can_chat = models
                .into_iter()
                .filter(|model| model.kind != Some("embedding"));
            can_chat.map(|model| model.id).collect()
        }
        Err(error) => {
            log.notice(&format!("no other model is offered: {error}"));
            Vec::new()
        }
    }
}

/// The protocol's two ways to offer them differ in the name of the `key`.
fn modes(key: &str) -> [Object; 4] {
    Mode::ALL.map(|mode| {
        let named = object().text(key, mode.name()).text("name", mode.name());
        named.text("description", mode.about())
    })
}

fn select(id: &str, name: &str, current: &str, options: &[Object]) -> Object {
    object()
        .text("id", id)
        .text("name", name)
        .text("category", id)
        .text("type", "select")
        .text("currentValue", current)
        .list("options", options)
}

impl View for Panel {
    fn print(&self, text: &str) {
        Panel::print(self, "", text);
    }

    fn say(&self, text: &str) {
        self.notice(text);
    }

    fn print_diff(&self, diff: &Diff) {
        Panel::print(self, "diff", &String::from_utf8_lossy(diff.readable()));
    }

    fn end_command(&self, verdict: &str) {
        self.end_call(true, "");
        self.notice(verdict);
    }

    fn end_turn(&self, outcome: &Outcome, with_diff: bool) {
        self.end_call(false, "");
        // Each edit has come with its call. What is left of them after a fresh attempt, or for /apply, has not.
        let summary = &outcome.summary;
        if with_diff
            && !outcome.diff.text.is_empty()
            && (!summary.applied || summary.attempts > Some(1))
        {
            self.print_diff(&outcome.diff);
        }
        if let Some(notice) = reports::beyond_the_diff(summary) {
            self.notice(&notice);
        }
        match &outcome.error {
            Some(error) => self.note_failure(Error::new(error.kind, &error.message)),
            None if outcome.exit_code() != 0 => self.notice("the test does not pass"),
            None => {}
        }
    }
}
