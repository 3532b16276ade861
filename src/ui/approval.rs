//! Asking the user before a change or a command. A line answers, and on a terminal so does one key.

use super::render::Colour::Plain;
use super::render::harmless;
use super::screen::Stream;
use super::{Ui, plain_input};
use crate::error::Result;
use crate::event::{Answer, Question};
use crate::os;
use std::collections::BTreeSet;

/// What the user does not want to be asked about again.
#[derive(Default)]
pub struct Allowed {
    /// Commands and calls, word for word as they were shown.
    lines: BTreeSet<String>,
    all_edits: bool,
}

enum Choice {
    Once(Answer),
    Always,
}

impl Ui {
    pub(super) fn ask_approval(&self, question: &Question) -> Result<Answer> {
        match question {
            Question::Change { diff, .. } => self.approve_change(diff),
            Question::Command { command } => {
                self.approve_line(format!("$ {command}"), "this exact command")
            }
            Question::Call { call } => self.approve_line(format!("> {call}"), "this exact call"),
        }
    }

    fn approve_change(&self, diff: &[u8]) -> Result<Answer> {
        // Even if all edits are allowed, since a chat that asks shows no diff at the end of its turn.
        self.state().show_diff(Stream::Err, diff);
        if !self.state().allowed.all_edits {
            match self.choose("Write this?", "all", "edits from now on")? {
                Choice::Once(answer) => return Ok(answer),
                Choice::Always => self.state().allowed.all_edits = true,
            }
        }
        Ok(Answer::Yes)
    }

    /// `what` says what a lasting yes covers.
    fn approve_line(&self, line: String, what: &str) -> Result<Answer> {
        if self.state().allowed.lines.contains(&line) {
            return Ok(Answer::Yes);
        }
        // A carriage return would otherwise vanish from a command that the user is about to trust.
        let shown = harmless(&line.replace('\r', "␍")).into_owned();
        self.state().screen.line(Stream::Err, Plain, &shown);
        match self.choose("Run this?", "always", what)? {
            Choice::Once(answer) => return Ok(answer),
            Choice::Always => self.state().allowed.lines.insert(line),
        };
        Ok(Answer::Yes)
    }

    /// From now on, kodr asks about everything again.
    pub fn forget_allowed(&self) {
        self.state().allowed = Allowed::default();
    }

    /// `always` is the word for the lasting yes, and `what` says what that covers.
    fn choose(&self, question: &str, always: &'static str, what: &str) -> Result<Choice> {
        let rest = &always[1..];
        let question = format!("{question} [y]es, [a]{rest} {what}, [n]o, or say why not: ");
        // Anything but yes is a no, and anything but "no" is also the reason.
        let typed = self.ask(&question, &["yes", always, "no"])?;
        Ok(match typed.to_lowercase().as_str() {
            word if word == "a" || word == always => Choice::Always,
            "y" | "yes" => Choice::Once(Answer::Yes),
            "n" | "no" => Choice::Once(Answer::No(String::new())),
            _ => Choice::Once(Answer::No(typed)),
        })
    }

    pub fn confirm(&self, question: &str) -> Result<bool> {
        let typed = self.ask(&format!("{question} [y/N] "), &["yes", "no"])?;
        Ok(matches!(typed.to_lowercase().as_str(), "y" | "yes"))
    }

    /// On a terminal, each of `words` needs only its first letter. What was typed before the question is no answer.
    fn ask(&self, question: &str, words: &[&'static str]) -> Result<String> {
        if let Some(mut console) = self.state().console() {
            return Ok(console.ask(question, words)?.trim().to_owned());
        }
        os::discard_typed_input();
        let line = self.read_plainly(question, plain_input::line)?;
        Ok(line.as_deref().unwrap_or("no").trim().to_owned())
    }
}
