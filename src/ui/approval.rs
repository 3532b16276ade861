//! Asking the user before a change or a command. On a terminal one key answers; elsewhere a line does.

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
        let start = format!("{question} [y]es, [a]{} {what}, [n]o, or", &always[1..]);
        if let Some(mut console) = self.state().console() {
            let question = format!("{start} no with a [r]eason: ");
            // Escape in the reason leads back to the question.
            loop {
                let answer = match console.choose(&question, &["yes", always, "no", "reason"])? {
                    "yes" => Some(Answer::Yes),
                    "no" => Some(Answer::No(String::new())),
                    "reason" => console.read_answer("No, because: ")?.map(Answer::No),
                    _ => return Ok(Choice::Always),
                };
                if let Some(answer) = answer {
                    return Ok(Choice::Once(answer));
                }
            }
        }
        // Anything but yes is a no, and anything but "no" is also the reason.
        let typed = self.ask_plainly(&format!("{start} say why not: "))?;
        Ok(match typed.to_lowercase().as_str() {
            word if word == "a" || word == always => Choice::Always,
            "y" | "yes" => Choice::Once(Answer::Yes),
            "n" | "no" => Choice::Once(Answer::No(String::new())),
            _ => Choice::Once(Answer::No(typed)),
        })
    }

    pub fn confirm(&self, question: &str) -> Result<bool> {
        let question = format!("{question} [y/N] ");
        if let Some(mut console) = self.state().console() {
            return Ok(console.choose(&question, &["yes", "no"])? == "yes");
        }
        Ok(matches!(
            self.ask_plainly(&question)?.to_lowercase().as_str(),
            "y" | "yes"
        ))
    }

    /// What was typed before the question appeared is no answer to it.
    fn ask_plainly(&self, question: &str) -> Result<String> {
        os::discard_typed_input();
        let line = self.read_plainly(question, plain_input::line)?;
        Ok(line.as_deref().unwrap_or("no").trim().to_owned())
    }
}
