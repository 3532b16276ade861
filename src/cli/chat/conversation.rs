//! A conversation, whichever front end holds it: one session, and a turn for each message. Each turn is saved as an
//! ordinary run that continues the one before, so everything about runs holds here too.

use super::commands::COMMANDS;
use crate::cli::task::task;
use crate::context::Attachment;
use crate::diff::Diff;
use crate::error::Result;
use crate::event::Frontend;
use crate::message::Usage;
use crate::misuse;
use crate::run::{Job, Outcome, Session};
use crate::settings::{Mode, Settings};
use crate::text::nearest;

/// What a conversation needs of a front end, beyond a session's events and questions.
pub trait View: Frontend {
    /// The result of a /command, in whole lines.
    fn print(&self, text: &str);

    /// One remark that is no part of a result.
    fn say(&self, text: &str);

    fn print_diff(&self, diff: &Diff);

    /// Whatever went wrong once the turn had begun is in `outcome.error`, and is reported nowhere else.
    /// Without `with_diff`, the user has seen the changes already.
    fn end_turn(&self, outcome: &Outcome, with_diff: bool);

    /// The name and the description of each /command that the front end answers by itself.
    fn own_commands(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }
}

/// A /command, as a list or a menu shows it.
pub struct Offer {
    /// With its slash.
    pub name: String,
    /// Such as "[ID]", or empty.
    pub argument: &'static str,
    pub about: String,
}

pub struct Conversation {
    pub session: Session,
    /// These go with the next message.
    pub attachments: Vec<Attachment>,
    /// As they were at the start. The mode, the model and the test may since have changed: ask the session.
    pub(super) settings: Settings,
    pub(super) usage: Option<Usage>,
    pub(super) view: &'static dyn View,
}

impl Conversation {
    /// It asks no server, and writes nothing.
    pub fn open(settings: Settings, view: &'static dyn View) -> Result<Conversation> {
        Ok(Conversation {
            session: Session::open(&settings, view)?,
            attachments: Vec::new(),
            settings,
            usage: None,
            view,
        })
    }

    /// Every /command, for /help, for completion and for an editor's menu.
    pub fn commands(&self) -> Vec<Offer> {
        let mut offers = Vec::new();
        let mut offer = |name: &str, argument, about: &str| {
            offers.push(Offer {
                name: name.to_owned(),
                argument,
                about: about.to_owned(),
            });
        };
        for command in COMMANDS {
            offer(command.name, command.argument, command.about);
        }
        for (name, about) in self.view.own_commands() {
            offer(name, "", about);
        }
        offers
    }

    /// Does what the user has typed: a /command, or a message for the model.
    pub fn respond(&mut self, text: &str) -> Result<()> {
        let line = text.trim();
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let rest = rest.trim_start();
        if line.is_empty() && self.attachments.is_empty() {
            return Ok(());
        }
        match COMMANDS.iter().find(|command| command.name == word) {
            Some(command) if command.takes(rest) => (command.run)(self, rest),
            None if rest.is_empty() && looks_like_command(word) => self.refuse_unknown(word),
            // "/tmp is full" and "/new endpoint fails" are messages.
            _ => self.send(text),
        }
    }

    fn refuse_unknown(&self, word: &str) -> Result<()> {
        let offers = self.commands();
        match nearest(word, offers.iter().map(|offer| offer.name.as_str())) {
            Some(name) => misuse!("there is no command {word}; did you mean {name}?"),
            None => misuse!("there is no command {word}; /help lists them"),
        }
    }

    /// Gives `text` to the model, whatever it starts with.
    pub fn send(&mut self, text: &str) -> Result<()> {
        let mut attachments = std::mem::take(&mut self.attachments);
        let mut task = task(text.to_owned(), &self.settings.input, &self.settings.cwd)?;
        task.attachments.append(&mut attachments);
        let outcome = self.take_turn(Job::Task(&task))?;
        if outcome.summary.context_tokens.is_some() {
            self.settings.input.files.clear(); // They are in the conversation now.
        }
        Ok(())
    }

    pub(super) fn take_turn(&mut self, job: Job) -> Result<Outcome> {
        let outcome = self.session.take_turn(job)?;
        // Under --ask, each change has just been shown.
        let with_diff = self.session.mode() != Mode::Ask;
        self.view.end_turn(&outcome, with_diff);
        self.usage = Usage::sum(self.usage, outcome.summary.usage);
        if !outcome.diff.text.is_empty() && !outcome.summary.applied {
            self.view.say("Nothing was written; /apply writes it.");
        }
        Ok(outcome)
    }

    /// For the turns to come. It writes nothing, and says what will become of an unapplied draft.
    pub fn set_mode(&mut self, mode: Mode) -> Result<()> {
        let draft = self.session.unapplied_draft()?;
        self.session.set_mode(mode);
        let Some(draft) = draft else {
            return Ok(());
        };
        match mode {
            Mode::Yes => {
                self.view.print_diff(&draft.diff());
                self.view.say("This unapplied draft is written when the next turn begins. /new leaves it behind.");
            }
            Mode::Ask => self
                .view
                .say("The next turn begins by asking whether to write the unapplied draft."),
            Mode::DryRun | Mode::Rehearse => {}
        }
        Ok(())
    }
}

/// "/hepl" does, and "/etc/hosts" does not.
fn looks_like_command(word: &str) -> bool {
    word.strip_prefix('/')
        .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphabetic()))
}
