//! The front end: the only place that prints or reads the terminal. It holds no logic.
//! Standard output carries the result; progress, notices and the bill go to standard error.

pub mod acp;
mod activity;
mod approval;
mod changed_words;
mod conclusion;
mod footer;
mod frontend;
pub mod input;
mod line_editor;
pub mod markdown;
mod output_tail;
mod plain_input;
mod prompt;
pub mod render;
pub mod reports;
mod screen;
mod status;
mod tables;
pub mod width;

use crate::error::{Error, Result};
use crate::settings::OutputSettings;
use activity::Activity;
use approval::Allowed;
use line_editor::Keyboard;
use markdown::Markdown;
use render::Colour::{self, Green, Plain, Red, Yellow};
use render::harmless;
use screen::{Screen, Stream};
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
    activity: Activity,
    /// The reply that is streaming.
    answer: Markdown,
    keyboard: Keyboard,
    allowed: Allowed,
}

impl Ui {
    pub fn start() -> &'static Ui {
        Box::leak(Box::new(Ui(Mutex::new(State {
            screen: Screen::new(),
            style: Style::Human,
            prints_json: false,
            activity: Activity::default(),
            answer: Markdown::default(),
            keyboard: Keyboard::default(),
            allowed: Allowed::default(),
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
        let mut state = self.state();
        state.settle();
        state.screen.line(Stream::Err, Red, &harmless(&text));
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

    /// Returns an error if the result could not be written. A reader that has gone away, as `head` does, is none.
    pub fn finish(&self) -> Result<()> {
        self.state().screen.finish()
    }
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

    fn stream_answer(&mut self, text: &str) {
        let Some(stream) = self.live_stream() else {
            return;
        };
        let mut text = harmless(text);
        if self.screen.has_colour(stream) {
            text = self.answer.push(&text).into();
        }
        self.screen.stream(stream, Plain, &text);
    }

    /// Shows the words that were waiting for a marker's partner, since something is about to be written after them.
    fn release_answer(&mut self) {
        let held = self.answer.release();
        if let Some(stream) = self.live_stream().filter(|_| !held.is_empty()) {
            self.screen.stream(stream, Plain, &held);
        }
    }

    /// A fence that one reply leaves open must not colour the next.
    fn end_answer(&mut self) {
        self.release_answer();
        self.answer = Markdown::default();
    }

    /// A model's text that was not streamed.
    fn show_prose(&mut self, stream: Stream, text: &str) {
        let mut text = harmless(text);
        if self.screen.has_colour(stream) {
            text = Markdown::styled(&text).into();
        }
        self.screen.line(stream, Plain, &text);
    }

    fn show_diff(&mut self, stream: Stream, diff: &[u8]) {
        self.screen.end_line();
        let mut stretch = Vec::new();
        let mut lines = render::diff_lines(diff).peekable();
        // "\ No newline at end of file" may stand between a removed line and its successor.
        let is_change = |(colour, text): &(Colour, String)| {
            matches!(colour, Red | Green) || text.starts_with('\\')
        };
        while let Some(line) = lines.next() {
            stretch.push(line);
            if lines.peek().is_some_and(is_change) {
                continue;
            }
            if self.screen.has_colour(stream) {
                changed_words::mark(&mut stretch);
            }
            for (colour, text) in stretch.drain(..) {
                self.screen.line(stream, colour, &text);
            }
        }
    }
}
