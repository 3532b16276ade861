//! The front end: the only place that prints or reads the terminal. It holds no logic.
//! Standard output carries the result; progress, notices and the bill go to standard error.

pub mod input;
pub mod render;
pub mod reports;
mod screen;

use crate::error::{Error, Result};
use crate::event::{Answer, Event, Frontend, Question};
use crate::run::Outcome;
use crate::settings::OutputSettings;
use crate::text::{brief, some_of, thousands};
use render::Colour::{self, Dim, Green, Plain, Red, Yellow};
use render::harmless;
use screen::{Screen, Stream};
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[derive(Clone, Copy, Default, PartialEq)]
enum Style {
    #[default]
    Human,
    /// Only the result, and errors.
    Quiet,
    /// JSON lines on standard output.
    Events,
}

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
            state.show_diff(Stream::Out, &diff.text)
        } else {
            state.screen.write_bytes(Stream::Out, &diff.text)
        }
        diff.notices
            .iter()
            .for_each(|notice| state.progress(Yellow, notice));
    }

    /// A line that is no part of the result.
    pub fn say(&self, text: &str) {
        self.state().progress(Plain, text);
    }

    pub fn error(&self, error: &Error) {
        self.state().screen.line(
            Stream::Err,
            Red,
            &harmless(&format!("kodr: {}", crate::keys::redact(&error.message))),
        );
    }

    /// The answer, then the diff, then the bill.
    pub fn conclude(&self, outcome: &Outcome, with_diff: bool) {
        let summary = &outcome.summary;
        let (style, prints_json, was_streamed) = {
            let state = self.state();
            (
                state.style,
                state.prints_json,
                state.live_stream() == Some(Stream::Out),
            )
        };
        if style == Style::Events {
            self.print_json(&serde_json::json!({"type": "diff", "text": String::from_utf8_lossy(&outcome.diff.text)}));
            self.print_json(&serde_json::json!({"type": "summary", "summary": summary}));
        } else if prints_json {
            self.print_json(summary);
        } else {
            if let Some(answer) = summary.response.as_ref().filter(|_| !was_streamed) {
                self.state()
                    .screen
                    .line(Stream::Out, Plain, &harmless(answer.trim_end()));
            }
            self.state().screen.end_line();
            if with_diff {
                self.print_diff(&outcome.diff);
            }
        }
        if !summary.changed_by_commands.is_empty() {
            self.notice(&format!(
                "commands changed these files, beyond what the diff shows: {}",
                some_of(&summary.changed_by_commands)
            ));
        }
        match &outcome.error {
            Some(error) => self.error(error),
            None if outcome.exit_code() != 0 => self.error(&Error::failed(
                "the test does not pass; --continue, with the same --test, works on it further",
            )),
            None => {}
        }
        self.say(&render::bill(
            summary.usage,
            summary
                .ledger
                .iter()
                .map(|line| u64::from(line.calls_without_usage))
                .sum(),
        ));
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
    /// standard output is kept apart for a program or a file, the stream counts as progress, and only the answer goes there.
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

impl Frontend for Ui {
    fn event(&self, event: &Event) {
        let mut state = self.state();
        if state.style == Style::Events {
            return state
                .screen
                .write(Stream::Out, Plain, &render::json_line(event));
        }
        match (event, state.live_stream()) {
            (Event::Text { text }, Some(stream)) => {
                state.screen.stream(stream, Plain, &harmless(text))
            }
            (Event::Reasoning { text }, Some(_)) => {
                state.screen.stream(Stream::Err, Dim, &harmless(text))
            }
            (Event::ToolCall { name, subject }, _) => {
                state.progress(Dim, &format!("> {name} {}", brief(subject, 100)))
            }
            (
                Event::ToolResult {
                    error: Some(error), ..
                },
                _,
            ) => state.progress(
                Red,
                &format!("  {}", brief(error.lines().next().unwrap_or(error), 200)),
            ),
            (
                Event::Retry {
                    attempt,
                    seconds,
                    reason,
                },
                _,
            ) => state.progress(Yellow, &format!("retry {attempt} in {seconds} s: {reason}")),
            (
                Event::Compaction {
                    tokens_before,
                    tokens_after,
                },
                _,
            ) => {
                let [before, after] =
                    [tokens_before, tokens_after].map(|tokens| thousands(*tokens as u64));
                state.progress(
                    Dim,
                    &format!("compacted the conversation from about {before} to {after} tokens"),
                );
            }
            (
                Event::Test {
                    command,
                    passed: true,
                    ..
                },
                _,
            ) => state.progress(Green, &format!("test passed: {command}")),
            (
                Event::Test {
                    command, output, ..
                },
                _,
            ) => {
                state.progress(Dim, output);
                state.progress(Red, &format!("test failed: {command}"));
            }
            (Event::Review { text }, _) => state.screen.line(
                Stream::Err,
                Plain,
                &harmless(&format!("Review:\n{}", text.trim())),
            ),
            (Event::Notice { text }, _) => state.progress(Yellow, text),
            _ => {}
        }
    }

    fn waiting(&self, waited: Duration) {
        let mut state = self.state();
        if state.style != Style::Quiet {
            state.screen.show_wait(waited.as_secs());
        }
        state.screen.flush();
    }

    fn approve(&self, question: &Question) -> Result<Answer> {
        let prompt = match question {
            Question::Change { diff } => {
                self.state().show_diff(Stream::Err, diff);
                "Write this? [y]es, [n]o, or say why not: "
            }
            Question::Command { command } if self.state().allowed.contains(*command) => {
                return Ok(Answer::Yes);
            }
            Question::Command { command } => {
                self.state().screen.line(
                    Stream::Err,
                    Plain,
                    &format!("$ {}", harmless(&command.replace('\r', "␍"))),
                );
                "Run this? [y]es, [a]lways this exact command, [n]o, or say why not: "
            }
        };
        let answer = self.ask(prompt)?;
        Ok(match (question, answer.to_lowercase().as_str()) {
            (Question::Command { command }, "a" | "always") => {
                self.state().allowed.insert(command.to_string());
                Answer::Yes
            }
            _ if is_yes(&answer) => Answer::Yes,
            (_, "n" | "no") => Answer::No(String::new()),
            _ => Answer::No(answer),
        })
    }
}
