//! `kodr chat`: a conversation on the terminal. This file reads the messages and shows the results; what a message
//! does is in `conversation`.

mod commands;
pub mod conversation;
mod earlier;
pub mod mentions;

use super::Invocation;
use super::editor;
use super::task::given_prompt;
use crate::diff::Diff;
use crate::error::{Kind, Result};
use crate::model::providers;
use crate::run::Outcome;
use crate::settings::Mode;
use crate::ui::input::{self, Completer, History};
use crate::ui::{Ui, reports};
use crate::{fail, os};
use conversation::{Conversation, View};
use std::path::Path;

pub fn chat(invocation: Invocation) -> Result<u8> {
    let mut first_message = given_prompt(&invocation)?;
    let Invocation { settings, ui, .. } = invocation;
    providers::check(&settings.model, ui)?;
    let root = settings.cwd.clone();
    let mut conversation = Conversation::open(settings, ui)?;
    let last_run = conversation.session.last_run_id();
    let continuing = last_run.map_or(String::new(), |id| format!(", continuing run {id}"));
    ui.say(&format!(
        "kodr chat{continuing}. /help lists the commands; Ctrl-C stops a turn, and Ctrl-D leaves."
    ));

    os::catch_signals();
    let keys = ui.collect_keys();
    // The line editor's prompt names the model. If none is found now, the first message looks again.
    if keys.is_some() && first_message.is_none() && conversation.session.model_name().is_none() {
        report(ui, conversation.session.find_model());
    }
    let mut history = History::of(&root);
    loop {
        // Ctrl-C stops only a turn. SIGTERM and SIGHUP are not forgotten, and end the chat.
        os::forget_ctrl_c();
        if os::interrupted() {
            return Ok(130);
        }
        conversation.is_typed = first_message.is_none() && input::is_terminal();
        let message = match first_message.take() {
            Some(message) => Ok(Some(message)),
            None => read_message(ui, &conversation, &mut history, &root),
        };
        let mode = conversation.session.mode();
        let result = match message {
            Ok(Some(text)) if text.trim() == "/edit" => {
                send_from_editor(ui, &mut conversation, &mut history)
            }
            Ok(Some(text)) => conversation.respond(&text),
            Ok(None) => return Ok(0),
            Err(error) => Err(error),
        };
        report(ui, result);
        if conversation.session.mode() != mode {
            ui.forget_allowed();
        }
        // Whoever stops a turn may no longer want the message that was to follow it.
        if os::interrupted() {
            ui.hold_back_typed();
        }
    }
}

/// No error ends a chat.
fn report(ui: &Ui, result: Result<()>) {
    if let Err(error) = result
        && error.kind != Kind::Interrupted
    {
        ui.error(&error);
    }
}

/// `None` when the user leaves.
fn read_message(
    ui: &Ui,
    conversation: &Conversation,
    history: &mut History,
    root: &Path,
) -> Result<Option<String>> {
    let mut commands: Vec<String> = conversation
        .commands()
        .into_iter()
        .map(|offer| offer.name)
        .collect();
    for mode in Mode::ALL {
        commands.push(format!("/mode {}", mode.name()));
    }
    let completer = Completer {
        commands: &commands,
        root,
    };
    ui.read_message(&ui.chat_prompt(&conversation.session), history, &completer)
}

fn send_from_editor(ui: &Ui, conversation: &mut Conversation, history: &mut History) -> Result<()> {
    let text = editor::write_message()?;
    if text.trim().is_empty() {
        fail!("the message is empty, so nothing was sent");
    }
    ui.adopt_message(text.trim_end(), history);
    conversation.send(text.trim_end())
}

impl View for Ui {
    fn print(&self, text: &str) {
        Ui::print(self, text);
    }

    fn say(&self, text: &str) {
        Ui::say(self, text);
    }

    fn print_diff(&self, diff: &Diff) {
        Ui::print_diff(self, diff);
    }

    fn end_turn(&self, outcome: &Outcome, with_diff: bool) {
        self.conclude(outcome, with_diff);
        if let Some(gauge) = reports::gauge(&outcome.summary) {
            self.say(&gauge);
        }
    }

    fn end_command(&self, verdict: &str) {
        self.end_own_command(verdict);
    }

    fn own_commands(&self) -> &'static [(&'static str, &'static str)] {
        &[("/edit", "write a message in $EDITOR"), ("/exit", "leave")]
    }
}
