//! The /commands of a conversation: one table, and a function for each row.

use super::conversation::Conversation;
use super::earlier;
use crate::diff::Diff;
use crate::error::Result;
use crate::model::providers;
use crate::record::incident;
use crate::record::summary::Summary;
use crate::run::{Job, changes};
use crate::settings::Mode;
use crate::text::{brief, thousands};
use crate::ui::{render, reports};
use crate::workspace::draft::{Change, Draft, State};
use crate::{fail, misuse};
use std::collections::BTreeMap;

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
        match self.argument {
            "" => rest.is_empty(),
            // A slip such as "/mode dry run" must not go to the model, in the mode that the user meant to leave.
            "[COMMAND]" | "[MODE]" => !rest.contains('\n'),
            _ => !rest.contains(char::is_whitespace),
        }
    }
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command("/diff", "", "show the latest changes", Conversation::diff),
    command("/apply", "", "write the draft", Conversation::apply),
    command("/undo", "", "take back the latest written changes", Conversation::undo),
    command("/test", "[COMMAND]", "run the test; set it; or /test off", Conversation::test),
    command("/review", "", "have this conversation's changes reviewed", Conversation::review),
    command("/mode", "[MODE]", "list the modes, or switch to one", Conversation::mode),
    command("/model", "[ID]", "list the models, or switch to one", Conversation::model),
    command("/usage", "", "show this chat's bill", Conversation::usage),
    command("/context", "", "print the conversation as the model gets it", Conversation::context),
    command("/compact", "", "shrink the conversation", Conversation::compact),
    command("/new", "", "start a fresh conversation", Conversation::start_afresh),
    command("/resume", "[N]", "return to an earlier conversation", Conversation::resume),
    command("/help", "", "list the commands", Conversation::help),
];

const MAX_OFFERED_RUNS: usize = 20;
const NO_CONVERSATION: &str =
    "the conversation is empty; `kodr --show-context` shows what it would start with";

impl Conversation {
    /// The runs of this conversation, newest first.
    pub fn turns(&self) -> Result<Vec<Summary>> {
        Ok(earlier::turns(
            &self.session.store()?,
            self.session.last_run_id(),
        ))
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

    fn test(&mut self, command: &str) -> Result<()> {
        if command == "off" {
            self.session.set_test(None);
            self.view.say("No test is run from now on.");
            return self.session.forget_test_failure();
        }
        if !command.is_empty() {
            if !self.is_typed {
                self.session.confirm_command(command)?;
            }
            self.session.set_test(Some(command.to_owned()));
            self.view
                .say("This test ends each turn from now on; /test off stops that.");
        }
        self.session.run_test(&self.settings.commands)
    }

    fn review(&mut self, _: &str) -> Result<()> {
        let diff = self.all_changes()?;
        if diff.text.is_empty() {
            fail!(
                "this conversation has no changes; to have your own reviewed, send `!git diff` and then ask"
            );
        }
        self.take_turn(Job::Review(&diff))?;
        Ok(())
    }

    /// What the turns together have written, and what waits in the draft.
    fn all_changes(&self) -> Result<Diff> {
        let store = self.session.store()?;
        let mut changes: BTreeMap<String, Change> = BTreeMap::new();
        for (age, turn) in self.turns()?.iter().enumerate() {
            let draft = Draft::load(&store.run_folder(&turn.id))?;
            for (path, change) in draft.effective() {
                // What a turn left unwritten was carried on to the next.
                let is_written = draft.state == State::Applied || draft.in_place.contains(path);
                if draft.state != State::Undone && (is_written || age == 0) {
                    // The newest turn comes first, so it gives the file's end, and the oldest its start.
                    let whole = changes
                        .entry(path.to_owned())
                        .or_insert_with(|| change.clone());
                    whole.before = change.before.clone();
                }
            }
        }
        let mut draft = Draft::default();
        draft.changes = changes;
        Ok(draft.diff())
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
            message += &format!(" /resume, or `kodr chat -c {id}`, returns to the old one.");
        }
        self.session.start_afresh(&self.settings.cwd);
        self.view.say(&message);
        Ok(())
    }

    fn resume(&mut self, choice: &str) -> Result<()> {
        let store = self.session.store()?;
        // This gives a chat that was killed the summary by which it is found.
        incident::report_new(&store, self.view);
        let mut runs = earlier::latest_runs(&store, MAX_OFFERED_RUNS + 2);
        runs.retain(|id| Some(id.as_str()) != self.session.last_run_id());
        let has_more = runs.len() > MAX_OFFERED_RUNS;
        runs.truncate(MAX_OFFERED_RUNS);
        if !choice.is_empty() {
            return self.resume_one_of(&runs, choice);
        }
        if runs.is_empty() {
            fail!("this workspace has no other conversation");
        }
        for (index, id) in runs.iter().enumerate() {
            self.view.print(&format!(
                "{:2}. {}\n",
                index + 1,
                earlier::describe(&store, id)
            ));
        }
        if has_more {
            self.view
                .say("`kodr prompt-history` lists the older runs, and /resume takes an id too.");
        }
        self.view
            .say("Type a number to return to that conversation.");
        self.offered_runs = runs;
        Ok(())
    }

    /// `choice` is a number in the list of `runs`, or the id of any run.
    pub(super) fn resume_one_of(&mut self, runs: &[String], choice: &str) -> Result<()> {
        let name = match choice.parse::<usize>() {
            Ok(number) if (1..=runs.len()).contains(&number) => &runs[number - 1],
            Ok(_) => misuse!("there is no conversation {choice}; /resume lists them"),
            Err(_) => choice,
        };
        self.session.resume(name)?;
        self.view.say("Back in that conversation.");
        // The last turn may have been a review, or may have been stopped.
        let turns = self.turns()?;
        if let Some((prompt, answer)) = turns
            .iter()
            .find_map(|turn| Some((&turn.prompt, turn.response.as_ref()?)))
        {
            self.view.say(&format!(
                "You: {}\nThe model: {}",
                brief(prompt, 200),
                brief(answer, 400)
            ));
        }
        self.tell_of_draft(self.session.mode())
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
