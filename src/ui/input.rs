//! Reading what the user types: with the line editor on a terminal, and plainly from a pipe or a dumb terminal.

pub use super::line_editor::{Completer, History};

use super::line_editor::Console;
use super::render::Colour::Yellow;
use super::screen::Stream;
use super::{State, Ui, plain_input};
use crate::error::Result;
use crate::event::Frontend;
use crate::os::{ModeGuard, TerminalMode};
use std::io::{self, IsTerminal};

pub fn is_terminal() -> bool {
    io::stdin().is_terminal()
}

impl State {
    /// `None` where the line editor cannot work.
    pub(super) fn console(&mut self) -> Option<Console<'_>> {
        self.can_edit()
            .then(|| Console::open(&mut self.screen, &mut self.keyboard))
    }

    /// Not behind `| tee`, whose late output would land in the rows that the editor draws again.
    fn can_edit(&self) -> bool {
        is_terminal() && self.screen.has_footer() && self.screen.is_terminal(Stream::Out)
    }
}

impl Ui {
    /// Until the guard is dropped, keys that are typed while kodr works are collected, and not echoed into its output.
    pub fn collect_keys(&self) -> Option<ModeGuard> {
        let mut state = self.state();
        state
            .can_edit()
            .then(|| state.keyboard.take_terminal(TerminalMode::Quiet))
    }

    /// What has been typed ahead will be shown at the next prompt, and not sent until Enter is pressed again.
    pub fn hold_back_typed(&self) {
        self.state().keyboard.set_all_aside();
    }

    /// One message for chat, after `prompt`, which is plain text and may have several lines.
    /// `None` when the user leaves.
    pub fn read_message(
        &self,
        prompt: &str,
        history: &mut History,
        completer: &Completer,
    ) -> Result<Option<String>> {
        // Judged here, or the word for leaving would be the first that the next chat recalls.
        let stays = |text: &String| !["/exit", "/quit"].contains(&text.trim());
        if !self.state().can_edit() {
            return Ok(self
                .read_plainly(prompt, plain_input::message)?
                .filter(stays));
        }
        self.report_on_history(history.load_once());
        let message = {
            let state = &mut *self.state();
            Console::open(&mut state.screen, &mut state.keyboard)
                .read_message(prompt, history, completer)?
                .filter(stays)
        };
        if let Some(message) = &message {
            self.report_on_history(history.add(message));
        }
        Ok(message)
    }

    /// A chat is still of use without its history.
    fn report_on_history(&self, result: Result<()>) {
        if let Err(error) = result {
            self.notice(&format!("messages are not kept for later chats: {error}"));
        }
    }

    /// Shows and keeps a message from elsewhere as if it had been typed, so that Up brings it back if its turn fails.
    pub fn adopt_message(&self, message: &str, history: &mut History) {
        if self.state().can_edit() {
            self.say(message);
            self.report_on_history(history.add(message));
        }
    }

    pub(super) fn read_plainly(
        &self,
        prompt: &str,
        read: fn() -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        self.show_prompt(prompt);
        let text = read();
        if !matches!(text, Ok(Some(_))) {
            self.say(""); // No Enter has ended the prompt's line.
        }
        text
    }

    fn show_prompt(&self, prompt: &str) {
        let screen = &mut self.state().screen;
        screen.end_line();
        screen.write(Stream::Err, Yellow, prompt);
        screen.flush();
        if is_terminal() {
            screen.note_line_ended(); // By the user's Enter.
        }
    }
}
