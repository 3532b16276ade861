//! Replies from a model without tools, which hold the files themselves. Each file becomes a call to an ordinary tool,
//! and so meets that tool's guards.

mod json;

use super::Agent;
use super::guard::Fault;
use super::turn::Turn;
use crate::error::Result;
use crate::event::Event;
use crate::message::{Call, Message};
use crate::prompt;
use crate::text::counted;

/// Holds the model to the format, on servers that can. It is kept as text, since the order of its keys matters.
pub const RESPONSE_FORMAT: &str = include_str!("../../prompts/files_format.json");

pub struct Files {
    writes: Vec<Call>,
    answer: String,
}

pub fn read(message: &mut Message) -> Turn {
    message.calls.clear();
    if message.content.trim().is_empty() {
        // With a schema, LM Studio may deliver the JSON as reasoning.
        message.content = std::mem::take(&mut message.reasoning.text);
        if !message.content.trim_end().ends_with(['}', '`']) {
            return Turn::Unfinished(Fault::Empty);
        }
    }
    let Some(object) = json::read(&message.content) else {
        return Turn::Unfinished(Fault::Files(prompt!("nudge_files").to_owned()));
    };
    let write = |file: &crate::tools::json::Json| Call {
        id: String::new(),
        name: "write_file".to_owned(),
        arguments: file.encoded(),
    };
    Turn::Files(Files {
        writes: object.files.iter().map(write).collect(),
        answer: object.answer,
    })
}

impl Agent<'_> {
    /// Gives the answer, or what to tell the model about the files that were refused.
    pub(super) fn write_files(
        &mut self,
        files: Files,
    ) -> Result<std::result::Result<String, Fault>> {
        let outcome = match files.writes.len() {
            0 => "No change: the model gave no files.".to_owned(),
            count => format!("The model gave {}.", counted(count, "file")),
        };
        let mut errors = Vec::new();
        for mut call in files.writes {
            let result = self.env.context.dispatch(self.tools.check(&mut call))?;
            if result.error.is_some() {
                errors.push(result.text);
            }
        }
        if !errors.is_empty() {
            return Ok(Err(Fault::Files(format!(
                "{}\n{}",
                prompt!("nudge_refused_files"),
                errors.join("\n")
            ))));
        }
        // The outcome is always stated, since a model may claim a change that it did not make.
        let answer = format!("{}\n\n{outcome}", files.answer)
            .trim_start()
            .to_owned();
        self.env.front().event(&Event::Text { text: &answer });
        Ok(Ok(answer))
    }
}
