//! The front end: the only place that prints or reads the terminal. It holds no logic.
//! Standard output carries the result; progress, notices and the bill go to standard error.

mod conclusion;
mod frontend;
pub mod input;
mod line_editor;
pub mod render;
pub mod reports;
mod screen;
mod tables;
pub mod width;

use crate::error::{Error, Result};
use crate::settings::OutputSettings;
use render::Colour::{self, Plain, Red, Yellow};
use render::harmless;
use screen::{Screen, Stream};
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy, Default, PartialEq)]
enum Style {
    #[default]
    Human,
    /// Only the result, and errors.
    Quiet,
    /// JSON lines on standard output.
    Events,
}

/// There is one thread. The mutex is only for the `Sync` that a front end must have.
pub struct Ui(Mutex<State>);

struct State {
    screen: Screen,
    style: Style,
    prints_json: bool,
    /// Commands that the user has allowed "always", word for word.
    allowed: BTreeSet<String>,
}

impl Ui {
    pub fn start() -> &'static Ui {
        Box::leak(Box::new(Ui(Mutex::new(State {
            screen: Screen::new(),
            style: Style::Human,
            prints_json: false,
            allowed: BTreeSet::new(),
        }))))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn configure(&self, settings: OutputSettings) {
        let mut state = self.state();
        state.prints_json = settings.json;
        state.style = if settings.events {
            Style::Events
        } else if settings.quiet {
            Style::Quiet
        } else {
            Style::Human
        };
    }

    /// A command's result.
    pub fn print(&self, text: &str) {
        self.state()
            .screen
            .write(Stream::Out, Plain, &harmless(text));
    }

    pub fn print_json(&self, value: &impl serde::Serialize) {
        self.state()
            .screen
            .write(Stream::Out, Plain, &render::json_line(value));
    }

    /// Exact for a program that reads it, and harmless on a terminal.
    pub fn print_exactly(&self, text: &str) {
        let screen = &mut self.state().screen;
        screen.write(
            Stream::Out,
            Plain,
            &if screen.is_terminal(Stream::Out) {
                harmless(text)
            } else {
                text.into()
            },
        );
    }

    pub fn print_diff(&self, diff: &crate::diff::Diff) {
        let mut state = self.state();
        if state.screen.is_terminal(Stream::Out) {
            state.show_diff(Stream::Out, diff.readable())
        } else {
            state.screen.write_bytes(Stream::Out, &diff.text)
        }
        for notice in &diff.notices {
            state.progress(Yellow, notice);
        }
    }

    /// A line that is no part of the result.
    pub fn say(&self, text: &str) {
        self.state().progress(Plain, text);
    }

    pub fn error(&self, error: &Error) {
        let text = format!("kodr: {}", crate::keys::redact(&error.message));
        self.state().screen.line(Stream::Err, Red, &harmless(&text));
    }

    /// Whether a person is there who has just seen the result.
    pub fn is_attended(&self) -> bool {
        let state = self.state();
        let is_for_people = state.style == Style::Human && !state.prints_json;
        is_for_people
            && input::is_terminal()
            && state.screen.is_terminal(Stream::Out)
            && state.screen.is_terminal(Stream::Err)
    }

    pub fn show_prompt(&self, prompt: &str) {
        let screen = &mut self.state().screen;
        screen.end_line();
        screen.write(Stream::Err, Yellow, prompt);
        screen.flush();
        if input::is_terminal() {
            screen.note_line_ended(); // By the user's Enter.
        }
    }

    /// What was typed before the question appeared is no answer to it.
    pub fn ask(&self, question: &str) -> Result<String> {
        crate::os::discard_typed_input();
        self.show_prompt(question);
        let answer = input::line();
        if !matches!(answer, Ok(Some(_))) {
            self.say("");
        }
        Ok(answer?.unwrap_or_default().trim().to_owned())
    }

    /// Returns an error if the result could not be written. A reader that has gone away, as `head` does, is none.
    pub fn finish(&self) -> Result<()> {
        self.state().screen.finish()
    }
}

pub fn is_yes(answer: &str) -> bool {
    ["y", "yes"].contains(&answer.to_lowercase().as_str())
}

impl State {
    /// Where a reply is shown while it arrives. It may yet be cut, or turn out to be a remark between two calls. So if
    /// standard output is kept apart for a program or a file, the stream counts as progress, and only the answer
    /// goes there.
    fn live_stream(&self) -> Option<Stream> {
        let stream = if self.screen.is_terminal(Stream::Out) || self.screen.is_shared() {
            Stream::Out
        } else {
            Stream::Err
        };
        (self.style == Style::Human && !self.prints_json).then_some(stream)
    }

    fn progress(&mut self, colour: Colour, text: &str) {
        if self.style != Style::Quiet {
            self.screen.line(Stream::Err, colour, &harmless(text));
        }
    }

    fn show_diff(&mut self, stream: Stream, diff: &[u8]) {
        self.screen.end_line();
        for (colour, line) in render::diff_lines(diff) {
            self.screen.line(stream, colour, &line);
        }
    }
}
