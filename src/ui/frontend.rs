//! The terminal as a session's front end: it shows events, and puts questions to the user.

use super::render::Colour::{Dim, Green, Plain, Red, Yellow};
use super::render::{harmless, json_line};
use super::screen::Stream;
use super::{State, Style, Ui, is_yes};
use crate::error::Result;
use crate::event::{Answer, Event, Frontend, Question};
use crate::text::{brief, thousands};
use std::time::Duration;

impl Frontend for Ui {
    fn event(&self, event: &Event) {
        let mut state = self.state();
        if state.style != Style::Events {
            state.show(event);
        } else if !matches!(event, Event::Live(_)) {
            state.screen.write(Stream::Out, Plain, &json_line(event));
        }
    }

    fn waiting(&self, waited: Duration) {
        let mut state = self.state();
        state.show_activity(waited);
        state.screen.flush();
    }

    fn approve(&self, question: &Question) -> Result<Answer> {
        match question {
            Question::Change { diff, .. } => {
                self.state().show_diff(Stream::Err, diff);
                Ok(as_answer(
                    self.ask("Write this? [y]es, [n]o, or say why not: ")?,
                ))
            }
            Question::Command { command } => self.approve_command(command),
        }
    }
}

impl Ui {
    fn approve_command(&self, command: &str) -> Result<Answer> {
        if self.state().allowed.contains(command) {
            return Ok(Answer::Yes);
        }
        // A carriage return would otherwise vanish from a command that the user is about to trust.
        let shown = format!("$ {}", harmless(&command.replace('\r', "␍")));
        self.state().screen.line(Stream::Err, Plain, &shown);
        let typed =
            self.ask("Run this? [y]es, [a]lways this exact command, [n]o, or say why not: ")?;
        if ["a", "always"].contains(&typed.to_lowercase().as_str()) {
            self.state().allowed.insert(command.to_owned());
            return Ok(Answer::Yes);
        }
        Ok(as_answer(typed))
    }
}

/// Anything but yes is a no, and anything but "no" is also the reason.
fn as_answer(typed: String) -> Answer {
    if is_yes(&typed) {
        Answer::Yes
    } else if ["n", "no"].contains(&typed.to_lowercase().as_str()) {
        Answer::No(String::new())
    } else {
        Answer::No(typed)
    }
}

impl State {
    fn show(&mut self, event: &Event) {
        match event {
            Event::Text { text } => return self.stream_answer(text),
            Event::Live(live) => return self.note(live),
            // The last few characters of a reply may come after its usage.
            Event::Usage { .. } => return self.activity.request = None,
            _ => self.release_answer(),
        }
        match event {
            Event::Reasoning { text } => {
                if self.live_stream().is_some() {
                    self.screen.stream(Stream::Err, Dim, &harmless(text));
                }
            }
            Event::Phase { phase } => {
                self.settle();
                self.activity.phase = *phase;
            }
            Event::ToolCall { name, subject, .. } => self.begin_call(name, subject),
            Event::ToolResult {
                error: Some(error),
                outcome,
                ..
            } => {
                self.end_call(Red, outcome);
                let first_line = error.lines().next().unwrap_or(error);
                self.progress(Red, &format!("  {}", brief(first_line, 200)));
            }
            Event::ToolResult { outcome, .. } => self.end_call(Dim, outcome),
            Event::Retry {
                attempt,
                seconds,
                reason,
            } => {
                self.settle();
                self.progress(Yellow, &format!("retry {attempt} in {seconds} s: {reason}"));
            }
            Event::Compaction {
                tokens_before,
                tokens_after,
            } => {
                let (before, after) = (
                    thousands(*tokens_before as u64),
                    thousands(*tokens_after as u64),
                );
                self.progress(
                    Dim,
                    &format!("compacted the conversation from about {before} to {after} tokens"),
                );
            }
            Event::Test {
                command,
                passed: true,
                ..
            } => {
                self.fold_test_output();
                self.progress(Green, &format!("test passed: {command}"));
            }
            Event::Test {
                command, output, ..
            } => {
                // `output` is the part that matters, which the last lines may not be.
                self.drop_output();
                self.progress(Dim, output);
                self.progress(Red, &format!("test failed: {command}"));
            }
            // A part of the result, so `--quiet` keeps it.
            Event::Review { text } => {
                self.show_prose(Stream::Err, &format!("Review:\n{}", text.trim()))
            }
            Event::Notice { text } => self.progress(Yellow, text),
            Event::Start { .. } | Event::Text { .. } | Event::Live(_) | Event::Usage { .. } => {}
        }
    }
}
