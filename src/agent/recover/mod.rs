//! Recovering calls that arrive as text or damaged. A recovered call enters the history as an ordinary one.
//! `blocks` finds the markup, `markup` reads it, and `intent` decides whether the model meant a call, or only spoke of one.

mod blocks;
mod intent;
mod markup;

pub use markup::{LOOKAHEAD, OPENING_BYTES, opens_call};

use crate::message::{Call, Message};
use crate::text::fingerprint;
use crate::tools::{CheckedCall, ToolSet};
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
pub fn from_text(message: &mut Message, tools: &ToolSet) -> Found {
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
    let reading = intent::read(text, is_thought, tools);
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

/// Repairs `call` in place, so that the history holds a clean name and valid JSON whatever was sent.
pub fn check(call: &mut Call, tools: &ToolSet) -> CheckedCall {
    let sent_name = call.name.clone();
    if tools.named(&call.name).is_none() {
        markup::repair_name(call, tools);
    }
    let is_allowed = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    call.name = match tools.named(&call.name) {
        Some(tool) => tool.name.to_string(),
        None => call.name.chars().filter(is_allowed).take(64).collect(),
    };
    if call.name.is_empty() {
        call.name = "unnamed".to_owned();
    }
    let mut checked = tools.check(call);
    checked.is_repaired |= checked.is_runnable() && call.name != sent_name;
    checked
}

pub fn prepare(message: &mut Message, tools: &ToolSet, history: &[Message]) -> Vec<CheckedCall> {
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
        prepared.push(check(call, tools));
    }
    prepared
}
