//! `kodr chat`: one session, and a turn for each message. Each turn is saved as an ordinary run that continues the one
//! before, so everything about runs holds here too.

use super::Invocation;
use super::editor;
use super::task::{given_prompt, task};
use crate::error::{Kind, Result};
use crate::message::Usage;
use crate::model::providers;
use crate::record::summary::Summary;
use crate::run::{Job, Session, changes};
use crate::settings::{InputSettings, Mode, ModelSettings};
use crate::text::{nearest, thousands};
use crate::ui::{Ui, input, render, reports};
use crate::workspace::draft::Draft;
use crate::{fail, misuse, os};
use std::path::PathBuf;

/// A /command.
struct Action {
    name: &'static str,
    about: &'static str,
    takes_word: bool,
    /// It is given that word, or "".
    run: fn(&mut Chat, &str) -> Result<()>,
}

const fn action(
    name: &'static str,
    about: &'static str,
    run: fn(&mut Chat, &str) -> Result<()>,
) -> Action {
    Action {
        name,
        about,
        takes_word: false,
        run,
    }
}

#[rustfmt::skip]
const ACTIONS: &[Action] = &[
    action("/diff", "show the latest changes", Chat::diff),
    action("/apply", "write the draft", Chat::apply),
    action("/undo", "take back the latest written changes", Chat::undo),
    action("/usage", "show this chat's bill", Chat::usage),
    action("/context", "print the conversation as the model gets it", Chat::context),
    action("/compact", "shrink the conversation", Chat::compact),
    Action { takes_word: true, ..action("/model", "list the models; /model ID switches", Chat::model) },
    action("/new", "start a fresh conversation", Chat::start_afresh),
    action("/edit", "write a message in $EDITOR", Chat::edit),
    action("/help", "show this. Ctrl-C stops a turn, and Ctrl-D leaves", Chat::help),
];

const NO_CONVERSATION: &str =
    "the conversation is empty; `kodr --show-context` shows what it would start with";

struct Chat {
    session: Session,
    root: PathBuf,
    mode: Mode,
    input: InputSettings,
    server: ModelSettings,
    usage: Option<Usage>,
    ui: &'static Ui,
}

pub fn chat(invocation: Invocation) -> Result<u8> {
    let mut first_message = given_prompt(&invocation)?;
    let Invocation { settings, ui, .. } = invocation;
    providers::check(&settings.model, ui)?;
    let session = Session::open(&settings, ui)?;
    let continuing = session
        .last_run_id()
        .map_or(String::new(), |id| format!(", continuing run {id}"));
    ui.say(&format!(
        "kodr chat{continuing}. /help lists the commands; Ctrl-D leaves."
    ));

    os::catch_signals();
    let mut chat = Chat {
        session,
        root: settings.cwd,
        mode: settings.work.mode,
        input: settings.input,
        server: settings.model,
        usage: None,
        ui,
    };
    loop {
        // Ctrl-C stops only a turn. SIGTERM and SIGHUP are not forgotten, and end the chat.
        os::forget_ctrl_c();
        if os::interrupted() {
            return Ok(130);
        }
        let message = match first_message.take() {
            Some(message) => Ok(Some(message)),
            None => chat.read_message(),
        };
        let result = match message {
            Ok(Some(text)) => chat.respond(&text),
            Ok(None) => return Ok(0),
            Err(error) => Err(error),
        };
        if let Err(error) = result
            && error.kind != Kind::Interrupted
        {
            ui.error(&error);
        }
    }
}

impl Chat {
    /// `None` when the user leaves.
    fn read_message(&self) -> Result<Option<String>> {
        self.ui.show_prompt("kodr> ");
        let message = input::message();
        if !matches!(message, Ok(Some(_))) {
            self.ui.say(""); // No Enter has ended the prompt's line.
        }
        Ok(message?.filter(|text| !["/exit", "/quit"].contains(&text.trim())))
    }

    fn respond(&mut self, text: &str) -> Result<()> {
        let words: Vec<&str> = text.split_whitespace().take(3).collect();
        let action = ACTIONS
            .iter()
            .find(|action| words.first() == Some(&action.name));
        match (action, &words[..]) {
            (_, []) => Ok(()),
            (Some(action), [_]) => (action.run)(self, ""),
            (Some(action), [_, word]) if action.takes_word => (action.run)(self, word),
            (None, [word]) if looks_like_action(word) => {
                match nearest(word, ACTIONS.iter().map(|action| action.name)) {
                    Some(name) => misuse!("there is no command {word}; did you mean {name}?"),
                    None => misuse!("there is no command {word}; /help lists them"),
                }
            }
            // "/tmp is full" and "/new endpoint fails" are messages.
            _ => self.send(text),
        }
    }

    fn send(&mut self, text: &str) -> Result<()> {
        let task = task(text.to_owned(), &self.input, &self.root)?;
        self.take_turn(Job::Task(&task))
    }

    fn take_turn(&mut self, job: Job) -> Result<()> {
        let outcome = self.session.take_turn(job)?;
        let summary = &outcome.summary;
        // Under --ask, each change has just been shown.
        self.ui.conclude(&outcome, self.mode != Mode::Ask);
        self.usage = Usage::sum(self.usage, summary.usage);
        if let Some(gauge) = reports::gauge(summary) {
            self.ui.say(&gauge);
            self.input.files.clear(); // They are in the conversation now.
        }
        if !outcome.diff.text.is_empty() && !summary.applied {
            self.ui.say("Nothing was written; /apply writes it.");
        }
        Ok(())
    }

    /// The runs of this conversation, newest first.
    fn turns(&self) -> Result<Vec<Summary>> {
        let store = self.session.store()?;
        let mut turns = Vec::new();
        let mut next = self.session.last_run_id().map(String::from);
        while let Some(id) = next
            && let Ok(turn) = store.summary(&id)
        {
            // Only ever backwards, or a run from a clone could make this a loop.
            next = turn.continues.clone().filter(|earlier| *earlier < id);
            turns.push(turn);
        }
        Ok(turns)
    }

    /// The run to show or to apply.
    fn latest_changes(&self) -> Result<String> {
        let store = self.session.store()?;
        for (age, turn) in self.turns()?.into_iter().enumerate() {
            let draft = Draft::load(&store.run_folder(&turn.id))?;
            // An unapplied draft is carried from turn to turn, so only the latest turn's counts.
            if draft.is_applied() || (age == 0 && !draft.is_empty()) {
                return Ok(turn.id);
            }
        }
        fail!("this conversation has no changes")
    }

    fn diff(&mut self, _: &str) -> Result<()> {
        let folder = self.session.store()?.run_folder(&self.latest_changes()?);
        self.ui.print_diff(&Draft::load(&folder)?.diff());
        Ok(())
    }

    fn apply(&mut self, _: &str) -> Result<()> {
        changes::apply(
            &self.session.store()?,
            &self.latest_changes()?,
            None,
            self.ui,
        )
    }

    fn undo(&mut self, _: &str) -> Result<()> {
        let (store, turns) = (self.session.store()?, self.turns()?);
        let id = store.last_applied(&|id| turns.iter().any(|turn| turn.id == *id))?;
        changes::undo(&store, &id, self.ui)
    }

    fn usage(&mut self, _: &str) -> Result<()> {
        self.ui.print(&(render::bill(self.usage, 0) + "\n"));
        Ok(())
    }

    fn context(&mut self, _: &str) -> Result<()> {
        let Some(history) = self.session.history() else {
            fail!("{NO_CONVERSATION}");
        };
        for message in &history.messages {
            self.ui.print(&reports::message_text(message));
        }
        Ok(())
    }

    fn compact(&mut self, _: &str) -> Result<()> {
        if self.session.history().is_none() {
            fail!("{NO_CONVERSATION}");
        }
        self.take_turn(Job::Compact)
    }

    fn model(&mut self, name: &str) -> Result<()> {
        if !name.is_empty() {
            let window = thousands(self.session.switch_model(name)?.window as u64);
            self.ui
                .say(&format!("Using {name}, with a window of {window} tokens"));
            return Ok(());
        }
        let current = self
            .session
            .model_name()
            .unwrap_or("the model that the server has ready");
        self.ui.print(&format!("Using {current}\n"));
        self.ui
            .print(&reports::models(&providers::list(&self.server, self.ui)?));
        Ok(())
    }

    fn start_afresh(&mut self, _: &str) -> Result<()> {
        let mut message = "A new conversation.".to_owned();
        if let Some(id) = self.session.last_run_id() {
            message += &format!(" `kodr chat -c {id}` returns to the old one.");
        }
        self.session.start_afresh(&self.root);
        self.ui.say(&message);
        Ok(())
    }

    fn edit(&mut self, _: &str) -> Result<()> {
        let text = editor::write_message()?;
        if text.trim().is_empty() {
            fail!("the message is empty, so nothing was sent");
        }
        self.send(text.trim_end())
    }

    fn help(&mut self, _: &str) -> Result<()> {
        for Action { name, about, .. } in ACTIONS {
            self.ui.print(&format!("{name:10}{about}\n"));
        }
        Ok(())
    }
}

/// "/hepl" does, and "/etc/hosts" does not.
fn looks_like_action(word: &str) -> bool {
    word.strip_prefix('/')
        .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphabetic()))
}
