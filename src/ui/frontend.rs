//! The terminal as a session's front end: it shows events, and puts questions to the user.

use super::render::Colour::{Dim, Green, Plain, Red, Yellow};
use super::render::{harmless, json_line};
use super::screen::Stream;
use super::{State, Style, Ui};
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
        state.keyboard.read_ahead();
        state.show_activity(waited);
        state.screen.flush();
    }

    fn approve(&self, question: &Question) -> Result<Answer> {
        self.ask_approval(question)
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
