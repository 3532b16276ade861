//! Reading JSON from servers that agree on little, and may send too much.

use crate::error::Result;
use crate::fail;
use crate::message::Fields;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// A field whose type differs from server to server. Any type but `T` counts as absent, so that one odd field does
/// not cost the whole reply.
#[derive(Clone, Copy)]
pub struct Loose<T>(pub Option<T>);

impl<T> Default for Loose<T> {
    fn default() -> Loose<T> {
        Loose(None)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Loose<T> {
    fn deserialize<D: Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Loose<T>, D::Error> {
        let raw = Option::<&RawValue>::deserialize(deserializer)?;
        Ok(Loose(raw.and_then(parse)))
    }
}

/// `None` if the JSON is no `T`.
pub fn parse<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}

/// A copy of the fields that are wanted.
pub fn only(fields: &Fields, is_wanted: &dyn Fn(&str, &Value) -> bool) -> Fields {
    let mut wanted = Fields::new();
    for (name, value) in fields {
        if is_wanted(name, value) {
            wanted.insert(name.clone(), value.clone());
        }
    }
    wanted
}

/// Parsed JSON takes up to a hundred times the memory of its text, so the values are counted first.
pub fn refuse_wide(json: &str, limit: usize) -> Result<()> {
    if json.len() <= limit {
        return Ok(());
    }
    let mut values = 0;
    let mut is_in_string = false;
    let mut is_escaped = false;
    for byte in json.bytes() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b',' | b'{' | b'[' if !is_in_string => values += 1,
            _ => {}
        }
    }
    if values > limit {
        fail!("the server sent JSON with more than the limit of {limit} values");
    }
    Ok(())
}
