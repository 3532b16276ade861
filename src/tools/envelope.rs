//! The object that models wrap around a call's arguments, as in `{"name": …, "arguments": {…}}`.

use super::json::Json;

pub const NAME_KEYS: [&str; 5] = ["name", "tool", "tool_name", "function", "action"];
pub const ARGUMENT_KEYS: [&str; 7] = [
    "arguments",
    "parameters",
    "args",
    "input",
    "params",
    "action_input",
    "tool_input",
];
/// These are about the call, and say nothing to the tool.
pub const ENVELOPE_KEYS: [&str; 5] = ["id", "type", "index", "call_id", "tool_call_id"];

/// The arguments in an envelope whose name has been taken out. An argument that has slipped out beside the others
/// joins them, so that it is not dropped.
pub fn contents(mut entries: Vec<(String, Json)>) -> Json {
    let is_wrapper = |(key, _): &(String, Json)| ARGUMENT_KEYS.contains(&key.as_str());
    let Some(position) = entries.iter().position(is_wrapper) else {
        // Where the arguments stand beside the name, an "id" or a "type" may be one of them.
        entries.retain(|(key, value)| key != "type" || value.text() != Some("function"));
        return Json::Map(entries);
    };
    let (key, wrapped) = entries.remove(position);
    entries.retain(|(key, _)| !ENVELOPE_KEYS.contains(&key.as_str()));
    match as_object(wrapped.clone()) {
        Some(mut arguments) => {
            arguments.append(&mut entries);
            Json::Map(arguments)
        }
        None if entries.is_empty() => wrapped,
        None => {
            entries.push((key, wrapped));
            Json::Map(entries)
        }
    }
}

/// The entries of an object, also of one that was encoded again as a string, or put in a list.
pub fn as_object(json: Json) -> Option<Vec<(String, Json)>> {
    match json {
        Json::Map(entries) => Some(entries),
        Json::Literal(word) if word == "null" => Some(Vec::new()),
        Json::Literal(_) => None,
        Json::Text(encoded) if encoded.trim().is_empty() => Some(Vec::new()),
        // Each decoding needs twice the backslashes of the last, so this cannot go deep.
        Json::Text(encoded) => as_object(Json::parse(&encoded)?),
        Json::List(mut items) => {
            items.dedup();
            match items.pop() {
                None => Some(Vec::new()),
                Some(only) if items.is_empty() => as_object(only),
                Some(_) => None,
            }
        }
    }
}
