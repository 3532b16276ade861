//! Recovering calls that arrive as text or damaged. A recovered call enters the history as an ordinary one.
//! `blocks` finds the calls, `reader` reads them with the table in `markers`, and `intent` decides whether the model
//! meant them. `repair` then puts every call right, also one that the server has parsed.

mod blocks;
mod intent;
mod markers;
mod names;
mod opening;
mod reader;
mod repair;
mod tag;

pub use opening::{LOOKAHEAD, OPENING_BYTES, opens_call};
pub use repair::{check, prepare};

use crate::message::{Call, Message};
use crate::tools::ToolSet;
use intent::Intent;
use markers::Marker;

#[derive(Debug, PartialEq)]
pub enum Found {
    Nothing,
    Calls,
    /// The model began a call, but it is cut short or cannot be read.
    Broken,
    /// A call can be read, but its place leaves a doubt whether it was meant.
    Unclear,
    /// A call is set as a quotation.
    Quotation,
}

/// Moves calls out of the message's text and into its `calls`. The text up to their end is kept in `as_written`.
pub fn from_text(message: &mut Message, tools: &ToolSet) -> Found {
    if let Some(answer) = markers::without_framing(&message.content) {
        message.content = answer.to_owned();
    }
    if !message.calls.is_empty() {
        beside_parsed_calls(message, tools);
        return Found::Nothing;
    }
    match intent::of_reply(&message.content, tools) {
        Intent::Meant(calls, place) => {
            message.calls = calls;
            message.as_written = Some(message.content[..place.end].to_owned());
            keep_before(&mut message.content, place.start);
            Found::Calls
        }
        Intent::Unclear(end) => {
            message.content.truncate(end);
            Found::Unclear
        }
        Intent::Quoted => Found::Quotation,
        Intent::Broken => Found::Broken,
        Intent::NoCall => from_reasoning(message, tools),
    }
}

fn from_reasoning(message: &mut Message, tools: &ToolSet) -> Found {
    let Intent::Meant(calls, place) = intent::of_reasoning(&message.reasoning.text, tools) else {
        return Found::Nothing;
    };
    // The answer may take the call back, or report it as done.
    if !message.content.trim().is_empty() {
        return Found::Quotation;
    }
    message.calls = calls;
    keep_before(&mut message.reasoning.text, place.start);
    Found::Calls
}

/// A server that has parsed calls may leave a copy of them in the text, or one that it missed, or an invented result.
fn beside_parsed_calls(message: &mut Message, tools: &ToolSet) {
    if let Intent::Meant(in_text, place) = intent::of_reply(&message.content, tools) {
        // Two parsers may differ over a newline in a value, so a copy is known by its tool and subject.
        let identity = |call: &Call| {
            let checked = check(&mut call.clone(), tools);
            (checked.subject().to_owned(), checked.name)
        };
        let parsed: Vec<_> = message.calls.iter().map(identity).collect();
        let missed = in_text
            .into_iter()
            .filter(|call| !parsed.contains(&identity(call)));
        message.calls.extend(missed);
        keep_before(&mut message.content, place.start);
    }
    let text = &message.content;
    let starts_result =
        |at: &usize| matches!(markers::marker(&text[*at..]), Some((Marker::Result, _)));
    if let Some(start) = text
        .match_indices(['<', '['])
        .map(|(at, _)| at)
        .find(starts_result)
    {
        keep_before(&mut message.content, start);
    }
}

fn keep_before(text: &mut String, position: usize) {
    text.truncate(text[..position].trim_end().len());
}
