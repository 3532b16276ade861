//! The /commands of a conversation: one table, and a function for each row.

use super::conversation::Conversation;
use crate::error::Result;
use crate::model::providers;
use crate::record::summary::Summary;
use crate::run::{Job, changes};
use crate::settings::Mode;
use crate::text::thousands;
use crate::ui::{render, reports};
use crate::workspace::draft::Draft;
use crate::{fail, misuse};

/// It is given the rest of the line, which may be empty.
type Handler = fn(&mut Conversation, &str) -> Result<()>;

pub struct Command {
    pub name: &'static str,
    pub argument: &'static str,
    pub about: &'static str,
    pub run: Handler,
}

const fn command(
    name: &'static str,
    argument: &'static str,
    about: &'static str,
    run: Handler,
) -> Command {
    Command {
        name,
        argument,
        about,
        run,
    }
}

impl Command {
    /// Whether `rest` can be its argument. If not, the line is a message that happens to start with its name.
    pub fn takes(&self, rest: &str) -> bool {
        let is_one_word = !rest.contains(char::is_whitespace);
        rest.is_empty() || (is_one_word && !self.argument.is_empty())
    }
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command("/diff", "", "show the latest changes", Conversation::diff),
    command("/apply", "", "write the draft", Conversation::apply),
    command("/undo", "", "take back the latest written changes", Conversation::undo),
    command("/mode", "[MODE]", "list the modes, or switch to one", Conversation::mode),
    command("/model", "[ID]", "list the models, or switch to one", Conversation::model),
    command("/usage", "", "show this chat's bill", Conversation::usage),
    command("/context", "", "print the conversation as the model gets it", Conversation::context),
    command("/compact", "", "shrink the conversation", Conversation::compact),
    command("/new", "", "start a fresh conversation", Conversation::start_afresh),
    command("/help", "", "list the commands", Conversation::help),
];

const NO_CONVERSATION: &str =
    "the conversation is empty; `kodr --show-context` shows what it would start with";

impl Conversation {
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
        self.view.print_diff(&Draft::load(&folder)?.diff());
        Ok(())
    }

    fn apply(&mut self, _: &str) -> Result<()> {
        changes::apply(
            &self.session.store()?,
            &self.latest_changes()?,
            None,
            self.view,
        )
    }

    fn undo(&mut self, _: &str) -> Result<()> {
        let (store, turns) = (self.session.store()?, self.turns()?);
        let id = store.last_applied(&|id| turns.iter().any(|turn| turn.id == *id))?;
        changes::undo(&store, &id, self.view)
    }

    fn usage(&mut self, _: &str) -> Result<()> {
        self.view.print(&(render::bill(self.usage, 0) + "\n"));
        Ok(())
    }

    fn context(&mut self, _: &str) -> Result<()> {
        let Some(history) = self.session.history() else {
            fail!("{NO_CONVERSATION}");
        };
        for message in &history.messages {
            self.view.print(&reports::message_text(message));
        }
        Ok(())
    }

    fn compact(&mut self, _: &str) -> Result<()> {
        if self.session.history().is_none() {
            fail!("{NO_CONVERSATION}");
        }
        self.take_turn(Job::Compact)?;
        Ok(())
    }

    fn model(&mut self, name: &str) -> Result<()> {
        if !name.is_empty() {
            let window = thousands(self.session.switch_model(name)?.window as u64);
            self.view
                .say(&format!("Using {name}, with a window of {window} tokens"));
            return Ok(());
        }
        let current = self
            .session
            .model_name()
            .unwrap_or("the model that the server has ready");
        self.view.print(&format!("Using {current}\n"));
        self.view.print(&reports::models(&providers::list(
            &self.settings.model,
            self.view,
        )?));
        Ok(())
    }

    fn start_afresh(&mut self, _: &str) -> Result<()> {
        let mut message = "A new conversation.".to_owned();
        if let Some(id) = self.session.last_run_id() {
            message += &format!(" `kodr chat -c {id}` returns to the old one.");
        }
        self.session.start_afresh(&self.settings.cwd);
        self.view.say(&message);
        Ok(())
    }

    fn mode(&mut self, name: &str) -> Result<()> {
        if name.is_empty() {
            for mode in Mode::ALL {
                let mark = if mode == self.session.mode() {
                    '*'
                } else {
                    ' '
                };
                self.view
                    .print(&format!("{mark} {:10}{}\n", mode.name(), mode.about()));
            }
            return Ok(());
        }
        let Some(mode) = Mode::named(name.trim_start_matches('-')) else {
            misuse!("there is no mode {name}; give dry-run, rehearse, ask or yes");
        };
        self.set_mode(mode)?;
        self.view
            .say(&format!("Mode {}: {}.", mode.name(), mode.about()));
        Ok(())
    }

    fn help(&mut self, _: &str) -> Result<()> {
        for offer in self.commands() {
            let usage = format!("{} {}", offer.name, offer.argument);
            self.view.print(&format!("{usage:16} {}\n", offer.about));
        }
        Ok(())
    }
}
