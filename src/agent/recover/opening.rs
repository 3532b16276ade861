//! Where a call may start. The stream watcher asks this too, so that markup is not shown as if it were the answer.

use super::markers::{Marker, marker};
use super::names::{is_name_character, is_tool_name, local_name, mentions_tool};
use super::reader::{FENCE, PRINT, tool_of};
use super::tag::Tag;
use crate::text::head;
use crate::tools::ToolSet;
use crate::tools::envelope::{ARGUMENT_KEYS, ENVELOPE_KEYS, NAME_KEYS};
use crate::tools::json::{eat, take_while};
use crate::workspace::names::is_one_of;

/// Markup starts with one of these bytes, and `opens_call` looks at most this far.
pub const OPENING_BYTES: [u8; 4] = *b"<[{`";
pub const LOOKAHEAD: usize = 56;

/// A fence in any other language holds code.
const FENCE_LANGUAGES: [&str; 5] = ["", "json", "xml", "python", "tool"];

pub fn opens_call(text: &str, tools: &ToolSet) -> bool {
    let mut rest = head(text, LOOKAHEAD);
    let is_fenced = rest.starts_with(FENCE) && marker(rest).is_none();
    if is_fenced {
        take_while(&mut rest, |c| c == '`');
        if !is_one_of(take_while(&mut rest, is_name_character), &FENCE_LANGUAGES) {
            return false;
        }
        rest = rest.trim_start();
    }
    if let Some((kind, _)) = marker(rest) {
        return kind != Marker::Closing;
    }
    if let Some(tag) = Tag::at(rest) {
        return tool_of(&tag, tools).is_some();
    }
    let is_list = eat(&mut rest, "[");
    if !eat(&mut rest, "{") {
        return (is_list || is_fenced) && opens_bare_call(rest, tools);
    }
    let first_key = take_while(
        &mut rest.trim_start().trim_start_matches(['"', '\'']),
        |c| c.is_ascii_alphanumeric() || c == '_',
    );
    let key_lists: [&[&str]; 4] = [&NAME_KEYS, &ARGUMENT_KEYS, &ENVELOPE_KEYS, &["tool_calls"]];
    key_lists.iter().any(|keys| keys.contains(&first_key)) || mentions_tool(rest, tools)
}

/// For the start of a line, where a name may come first: a server has stripped the marker, or the model has none.
pub fn opens_bare_call(text: &str, tools: &ToolSet) -> bool {
    if matches!(marker(text), Some((Marker::Opening | Marker::Between, _))) {
        return true;
    }
    let mut rest = text.strip_prefix(PRINT).unwrap_or(text);
    let name = local_name(take_while(&mut rest, is_name_character), tools);
    let has_arguments =
        rest.starts_with('(') || rest.trim_start().starts_with(['{', '[', '<', '`']);
    has_arguments && is_tool_name(name, tools)
}
