//! A conversation, whichever front end holds it: one session, and a turn for each message. Each turn is saved as an
//! ordinary run that continues the one before, so everything about runs holds here too.

use super::commands::COMMANDS;
use super::mentions;
use crate::cli::task::{given_changes, task};
use crate::context::pasted::{self, Part, Pasted};
use crate::context::{Attachment, skills};
use crate::diff::Diff;
use crate::error::{Kind, Result};
use crate::event::Frontend;
use crate::message::Usage;
use crate::run::{Job, Outcome, Session};
use crate::settings::{Mode, Settings};
use crate::text::{brief, nearest};
use crate::tokens::END_OF_MARK;
use crate::tools::run_command::only_prepares;
use crate::workspace::Workspace;
use crate::{misuse, prompt};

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

    /// A `!command` has ended, whose output has come as events.
    fn end_command(&self, verdict: &str) {
        self.say(&format!("[{verdict}]"));
    }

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
    /// Whether a person has typed the message. Text from a pipe or a file may be anybody's, so it runs no command
    /// unasked, and attaches nothing from outside the workspace.
    pub is_typed: bool,
    /// These go with the next message.
    pub attachments: Vec<Attachment>,
    /// So do these: the diff of `--changes`, and what the user's own commands have printed.
    pub(super) pasted: Vec<Pasted>,
    /// The runs that `/resume` has just listed.
    pub(super) offered_runs: Vec<String>,
    /// As they were at the start. The mode, the model and the test may since have changed: ask the session.
    pub(super) settings: Settings,
    pub(super) usage: Option<Usage>,
    pub(super) view: &'static dyn View,
}

impl Conversation {
    /// It asks no server, and writes nothing.
    pub fn open(settings: Settings, view: &'static dyn View) -> Result<Conversation> {
        let session = Session::open(&settings, view)?;
        let changes = given_changes(&settings, view)?;
        Ok(Conversation {
            session,
            is_typed: true,
            pasted: changes.into_iter().collect(),
            offered_runs: Vec::new(),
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
        for skill in skills::all(&Workspace::new(&self.settings.cwd)) {
            let name = format!("/{}", skill.name);
            if !offers.iter().any(|offer| offer.name == name) {
                let about = brief(&skill.description, 60);
                offers.push(Offer {
                    name,
                    argument: "[TASK]",
                    about,
                });
            }
        }
        offers
    }

    /// Does what the user has typed: a /command, a !command, or a message for the model.
    pub fn respond(&mut self, text: &str) -> Result<()> {
        let line = text.trim();
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let rest = rest.trim_start();
        if line.is_empty() && self.attachments.is_empty() {
            return Ok(());
        }
        let offered_runs = std::mem::take(&mut self.offered_runs);
        if !offered_runs.is_empty() && line.parse::<usize>().is_ok() {
            return self.resume_one_of(&offered_runs, line);
        }
        // "![a](b.png)", git's "! [rejected] a -> b" and "!= is wrong here" are messages.
        if let Some(script) = text.strip_prefix('!')
            && !script.trim_start().starts_with(['[', '='])
        {
            // Several lines were more likely pasted, from an error or a notebook, and a shell would run each.
            if self.is_typed && !line.contains('\n') {
                return self.run_own_command(script);
            }
            self.view
                .notice("this is sent as a message; a !command is one line, typed at the prompt");
        }
        match COMMANDS.iter().find(|command| command.name == word) {
            Some(command) if command.takes(rest) => (command.run)(self, rest),
            None if self.names_skill(word)? => self.send_with_skill(&word[1..], rest),
            None if rest.is_empty() && looks_like_command(word) => self.refuse_unknown(word),
            // "/tmp is full" and "/new endpoint fails" are messages.
            _ => self.send(text),
        }
    }

    fn names_skill(&self, word: &str) -> Result<bool> {
        match word.strip_prefix('/') {
            None | Some("") => Ok(false),
            Some(name) => Ok(skills::look_up(&self.settings.cwd, name)?.is_some()),
        }
    }

    fn send_with_skill(&mut self, name: &str, text: &str) -> Result<()> {
        self.settings.input.skills.push(name.to_owned());
        let sent = match text {
            "" => self.send(&skills::order_to_follow(name)),
            text => self.send(text),
        };
        self.settings.input.skills.pop();
        sent
    }

    fn refuse_unknown(&self, word: &str) -> Result<()> {
        let offers = self.commands();
        match nearest(word, offers.iter().map(|offer| offer.name.as_str())) {
            Some(name) => misuse!("there is no command {word}; did you mean {name}?"),
            None => misuse!("there is no command {word}; /help lists them"),
        }
    }

    /// `script` is what follows the "!". A second one keeps the command and its output from the model.
    fn run_own_command(&mut self, script: &str) -> Result<()> {
        let is_shared = !script.starts_with('!');
        let script = script.strip_prefix('!').unwrap_or(script).trim();
        if script.is_empty() {
            misuse!("give a command, as in: !git status");
        }
        if self.session.unapplied_draft()?.is_some() {
            self.view
                .notice("this runs on your files, which lack the draft; /apply writes it");
        }
        let finished = match self
            .session
            .run_own_command(script, &self.settings.commands)
        {
            Err(error) if error.kind == Kind::Interrupted => {
                self.view
                    .end_command("stopped, so nothing goes to the model");
                return Err(error);
            }
            other => other?,
        };
        self.view.end_command(&finished.verdict());
        if finished.succeeded() && only_prepares(script) {
            self.view
                .notice("each !command has a new shell, so a cd or a variable does not last");
        }
        if is_shared {
            self.view.say(match finished.output.contains(END_OF_MARK) {
                true => "Its start and its end go with your next message.",
                false => "This goes with your next message.",
            });
            let output = format!("$ {script}\n{}", finished.output);
            self.share(Part {
                name: script.to_owned(),
                text: format!("{}\n[{}]\n", output.trim_end(), finished.verdict()),
            });
        }
        Ok(())
    }

    fn share(&mut self, output: Part) {
        match self.pasted.last_mut() {
            Some(earlier) if earlier.kind == pasted::Kind::Output => earlier.parts.push(output),
            _ => self.pasted.push(Pasted {
                kind: pasted::Kind::Output,
                heading: prompt!("own_commands").to_owned(),
                parts: vec![output],
            }),
        }
    }

    /// Gives `text` to the model, whatever it starts with.
    pub fn send(&mut self, text: &str) -> Result<()> {
        let mut attachments = std::mem::take(&mut self.attachments);
        if text.contains('@') {
            attachments.extend(mentions::attachments(
                text,
                &self.session.workspace_now()?,
                self.is_typed,
                self.view,
            ));
        }
        let mut task = task(text.to_owned(), &self.settings.input, &self.settings.cwd)?;
        let has_given_images = !task.images.is_empty();
        for attachment in attachments {
            task.attach(attachment)?;
        }
        task.pasted = self.pasted.clone();

        let outcome = self.take_turn(Job::Task(&task))?;
        // Until a turn has reached the model, they wait for the next message.
        if outcome.summary.context_tokens.is_some() {
            self.settings.input.files.clear();
            self.pasted.clear();
        } else if has_given_images && outcome.error.is_some_and(|error| error.kind == Kind::Usage) {
            // A model that cannot see would refuse every later message too.
            self.settings.input.files.clear();
            self.view
                .notice("the files of --file are set aside; @PATH attaches one again");
        }
        Ok(())
    }

    pub(super) fn take_turn(&mut self, job: Job) -> Result<Outcome> {
        let outcome = self.session.take_turn(job)?;
        // Under --ask, each change has just been shown.
        let with_diff = self.session.mode() != Mode::Ask && matches!(job, Job::Task(_));
        self.view.end_turn(&outcome, with_diff);
        self.usage = Usage::sum(self.usage, outcome.summary.usage);
        if !outcome.diff.text.is_empty() && !outcome.summary.applied {
            self.view.say("Nothing was written; /apply writes it.");
        }
        Ok(outcome)
    }

    /// For the turns to come. It writes nothing, and says what will become of an unapplied draft.
    pub fn set_mode(&mut self, mode: Mode) -> Result<()> {
        self.tell_of_draft(mode)?;
        self.session.set_mode(mode);
        Ok(())
    }

    /// Under `--yes` no question comes before the draft is written, so it must be seen now.
    pub(super) fn tell_of_draft(&self, mode: Mode) -> Result<()> {
        let Some(draft) = self.session.unapplied_draft()? else {
            return Ok(());
        };
        match mode {
            Mode::Yes => {
                self.view.print_diff(&draft.diff());
                self.view.say("This unapplied draft is written with your next message. /new leaves it behind.");
            }
            Mode::Ask => self
                .view
                .say("Your next message asks first whether to write the unapplied draft."),
            Mode::DryRun | Mode::Rehearse => {}
        }
        Ok(())
    }
}

/// "/hepl" does, and "/etc/hosts" does not.
fn looks_like_command(word: &str) -> bool {
    word.strip_prefix('/').is_some_and(|name| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
    })
}
