//! Putting a reply's calls right, however they came, so that the history holds clean names, valid JSON and unique ids.

use super::names::{is_no_name, without_control_tokens};
use super::reader::{Reader, tool_of};
use super::tag::Tag;
use crate::message::{Call, Message};
use crate::text::fingerprint;
use crate::tools::{Access, CheckedCall, ToolSet};
use std::collections::BTreeSet;

/// Servers refuse a history with a longer one.
const LONGEST_NAME: usize = 64;

/// Repairs the message's calls, and drops those that only repeat an earlier one.
pub fn prepare(message: &mut Message, tools: &ToolSet, history: &[Message]) -> Vec<CheckedCall> {
    let is_in_history = |id: &str| history.iter().any(|earlier| earlier.call_id == id);
    let mut used_ids = BTreeSet::new();
    let mut prepared = Vec::new();
    for mut call in std::mem::take(&mut message.calls) {
        let place = (history.len() << 20 | prepared.len()) as u64;
        let mut seed = fingerprint(call.name.as_bytes()) ^ place;
        while call.id.is_empty() || used_ids.contains(&call.id) || is_in_history(&call.id) {
            seed = fingerprint(&seed.to_le_bytes());
            // Mistral's template demands exactly nine letters and digits.
            call.id = format!("c{:08x}", seed >> 32);
        }
        let checked = check(&mut call, tools);
        if !is_repeat(&checked, &prepared) {
            used_ids.insert(call.id.clone());
            message.calls.push(call);
            prepared.push(checked);
        }
    }
    prepared
}

/// Small models stutter, and an edit that adds a line would add it each time.
fn is_repeat(call: &CheckedCall, earlier: &[CheckedCall]) -> bool {
    let is_same = |other: &CheckedCall| other.fingerprint == call.fingerprint;
    let Some(position) = earlier.iter().rposition(is_same) else {
        return false;
    };
    // After a change, the same call is a new one, as in "test, edit, test".
    let renews = |between: &CheckedCall| match call.access() {
        Some(Access::Read) => between.access() != Some(Access::Read),
        Some(Access::Write) => {
            between.is_write && between.name != call.name && between.subject() == call.subject()
        }
        _ => between.is_write,
    };
    !earlier[position + 1..].iter().any(renews)
}

/// Repairs `call` in place.
pub fn check(call: &mut Call, tools: &ToolSet) -> CheckedCall {
    let sent_name = call.name.clone();
    if tools.named(&call.name).is_none() {
        repair_name(call, tools);
    }
    let tool = match tools.named(&call.name) {
        None if is_no_name(&call.name) => tools.only_one_taking(&call.arguments),
        None => tools.external(&call.name),
        named => named,
    };
    let is_allowed = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    call.name = match tool {
        Some(tool) => tool.name.to_string(),
        None => call
            .name
            .chars()
            .filter(is_allowed)
            .take(LONGEST_NAME)
            .collect(),
    };
    if call.name.is_empty() {
        call.name = "unnamed".to_owned();
    }
    let mut checked = tools.check(call);
    checked.is_repaired |= checked.is_runnable() && call.name != sent_name;
    checked
}

/// For a name that markers, or even the arguments, have leaked into.
fn repair_name(call: &mut Call, tools: &ToolSet) {
    let joined = without_control_tokens(&call.name);
    if tools.named(joined.trim()).is_some() {
        call.name = joined.trim().to_owned();
        return;
    }
    let mut reader = Reader::new(call.name.trim_start_matches("assistant"), tools);
    reader.is_marked = true;
    let whole_call = { reader }
        .next_calls()
        .and_then(|calls| calls.into_iter().next());
    reader.skip_opening();
    let mut name = match Tag::at(reader.rest) {
        Some(tag) => tool_of(&tag, tools).unwrap_or(tag.name).to_owned(),
        None => reader.name().to_owned(),
    };
    if ["", "{}"].contains(&call.arguments.trim()) {
        if let Some(inside) = whole_call {
            (name, call.arguments) = (inside.name, inside.arguments);
        } else if let Some(arguments) = reader.arguments(&name, true) {
            call.arguments = arguments.encoded();
        }
    }
    call.name = name;
}
