//! Recovering calls that arrive as text or damaged. A recovered call enters the history as an ordinary one.
//! `blocks` finds the markup, `markup` reads it, and `intent` decides whether the model meant a call, or only spoke of one.

mod blocks;
mod intent;
mod markup;

pub use markup::{LOOKAHEAD, OPENING_BYTES, opens_call};

use crate::error::Result;
use crate::message::{Call, Message};
use crate::text::fingerprint;
use crate::tools::arguments::{Arguments, is_valid_object};
use crate::tools::json::Json;
use crate::tools::{self, Tool, ToolSet};
use std::collections::BTreeSet;

#[derive(Debug, PartialEq)]
pub enum Found {
    Nothing,
    Calls,
    /// The model began a call, but it is cut short, cannot be read, or may not have been meant.
    Broken,
    /// The reply shows a call without making it.
    Quotation,
}

/// Moves calls out of the message's text and into its `calls`.
pub fn from_text(message: &mut Message) -> Found {
    if let Some(answer) = markup::without_framing(&message.content) {
        message.content = answer.to_owned();
    }
    // A call in the reasoning counts only if it ends the reasoning, and nothing else was said.
    let is_thought = message.content.trim().is_empty() && message.calls.is_empty();
    let text = if is_thought {
        &mut message.reasoning.text
    } else {
        &mut message.content
    };
    let reading = intent::read(text, is_thought);
    if reading.is_unclear {
        return Found::Broken;
    } else if reading.calls.is_empty() {
        return if reading.has_quotation && !is_thought {
            Found::Quotation
        } else {
            Found::Nothing
        };
    }
    *text = reading.prose;
    if !message.calls.is_empty() {
        return Found::Nothing; // The server has parsed them, and left a copy in the text.
    }
    message.calls = reading.calls;
    Found::Calls
}

/// A call that is ready to run, or the error to answer it with.
pub struct CheckedCall {
    pub id: String,
    pub name: String,
    pub checked: Result<(&'static Tool, Arguments)>,
    pub is_repaired: bool,
    pub fingerprint: u64,
}

impl CheckedCall {
    /// Repairs `call` in place, so that the history holds a clean name and valid JSON whatever was sent.
    pub fn new(call: &mut Call, offer: &ToolSet) -> CheckedCall {
        let sent_name = call.name.clone();
        if tools::named(&call.name).is_none() {
            markup::repair_name(call);
        }
        let tool = tools::named(&call.name);
        let is_allowed = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
        call.name = tool.map_or_else(
            || call.name.chars().filter(is_allowed).take(64).collect(),
            |tool| tool.name.to_owned(),
        );
        if call.name.is_empty() {
            call.name = "unnamed".to_owned();
        }
        let mut is_repaired = call.name != sent_name;
        let fingerprint =
            fingerprint(call.name.as_bytes()) ^ fingerprint(call.arguments.as_bytes());
        let checked = offer.find(&call.name).and_then(|tool| {
            let (arguments, repaired) = Arguments::read(tool, &call.arguments)?;
            if let Some(repaired) = repaired {
                is_repaired |= !std::mem::replace(&mut call.arguments, repaired).is_empty();
            }
            Ok((tool, arguments))
        });
        // The lenient parser goes first, because only it bounds the number of values.
        if checked.is_err()
            && !(Json::parse(&call.arguments).is_some() && is_valid_object(&call.arguments))
        {
            call.arguments = "{}".to_owned();
        }
        CheckedCall {
            id: call.id.clone(),
            name: call.name.clone(),
            is_repaired: is_repaired && checked.is_ok(),
            checked,
            fingerprint,
        }
    }
}

pub fn prepare(message: &mut Message, offer: &ToolSet, history: &[Message]) -> Vec<CheckedCall> {
    let mut used: BTreeSet<String> = BTreeSet::new();
    let mut prepared = Vec::new();
    for call in &mut message.calls {
        let is_taken =
            |id: &str| used.contains(id) || history.iter().any(|earlier| earlier.call_id == id);
        let mut seed =
            fingerprint(call.name.as_bytes()) ^ (history.len() << 20 | prepared.len()) as u64;
        while call.id.is_empty() || is_taken(&call.id) {
            seed = fingerprint(&seed.to_le_bytes());
            call.id = format!("c{:08x}", seed >> 32); // Mistral's template demands exactly nine letters and digits.
        }
        used.insert(call.id.clone());
        prepared.push(CheckedCall::new(call, offer));
    }
    prepared
}
