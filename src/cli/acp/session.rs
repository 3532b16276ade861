//! One session of an editor: a conversation, with the mode, the model and the commands that the editor offers for it.

use crate::cli::chat::conversation::{Conversation, View};
use crate::cli::chat::mentions;
use crate::cli::task::checked_attachment;
use crate::context::Attachment;
use crate::diff::Diff;
use crate::error::{Error, Kind, Result};
use crate::event::{Front, Frontend};
use crate::model::providers;
use crate::redact::Secrets;
use crate::run::Outcome;
use crate::settings::{Mode, ModelSettings, Settings};
use crate::text::brief;
use crate::ui::acp::blocks::{self, Given, field};
use crate::ui::acp::object::{Object, object};
use crate::ui::acp::panel::Panel;
use crate::ui::reports;
use crate::workspace::Workspace;
use crate::workspace::secret_files::refuse_private_key;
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
            Err(_) => self.panel.notice(&format!(
                "mode {name} begins with your next message; this turn goes on as it began, unless you stop it"
            )),
        }
        self.show_mode(mode);
        Ok(())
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

    pub fn prompt(&self, blocks: &Value) -> Result<Object> {
        let read = blocks::read(blocks, &self.panel.root);
        let mut prompt = read.map_err(|error| Error::usage(error.message))?;
        let result = self.work(&mut |conversation| {
            self.attach(std::mem::take(&mut prompt.files), conversation)?;
            match prompt.is_typed {
                true => conversation.respond(&prompt.text),
                false => conversation.send(&prompt.text),
            }
        });
        let failure = self.panel.end_prompt();
        if os::interrupted() {
            return Ok(stopped("cancelled"));
        }
        // What is no fault of kodr's or of the server's is said in the conversation, as chat says it.
        let (reason, error) = match (result, failure) {
            (Ok(()), None) => return Ok(stopped("end_turn")),
            (Err(error), _) if prompt.is_typed && prompt.text.starts_with('/') => {
                ("end_turn", error)
            }
            (Err(error), _) | (_, Some(error)) => match error.kind {
                Kind::Budget if error.message.contains("--max-turns") => {
                    ("max_turn_requests", error)
                }
                Kind::Budget => ("max_tokens", error),
                Kind::Stuck => ("end_turn", error),
                _ => return Err(error),
            },
        };
        self.panel.notice(&error.message);
        Ok(stopped(reason))
    }

    fn attach(&self, files: Vec<Given>, conversation: &mut Conversation) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let workspace = conversation.session.workspace_now()?;
        for file in files {
            match as_attachment(file, &workspace) {
                Ok(attachment) => add_under_own_name(attachment, &mut conversation.attachments),
                Err(error) => self.panel.notice(&format!("not attached: {error}")),
            }
        }
        Ok(())
    }
}

/// Only the first of two with one name would be sent, and two selections from a file may have the same.
fn add_under_own_name(mut new: Attachment, attachments: &mut Vec<Attachment>) {
    if attachments
        .iter()
        .any(|other| other.name == new.name && other.bytes != new.bytes)
    {
        new.name = format!("{} ({})", new.name, attachments.len() + 1);
    }
    attachments.push(new);
}

/// An editor may attach whichever file is open, so the rules are those of `@path`, and no secret file is sent.
fn as_attachment(file: Given, workspace: &Workspace) -> Result<Attachment> {
    let path = file.path.map(|path| path.to_string_lossy().into_owned());
    let Some(bytes) = file.bytes else {
        return mentions::read(
            workspace,
            &path.expect("a link without a path is only named"),
        );
    };
    if let Some(path) = path {
        mentions::resolve(workspace, &path)?;
    }
    refuse_private_key(&file.name, &bytes)?;
    checked_attachment(file.name.clone(), bytes, &file.name)
}

pub fn stopped(reason: &str) -> Object {
    object().text("stopReason", reason)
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
