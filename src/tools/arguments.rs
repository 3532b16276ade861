//! A call's arguments, checked against its tool's parameters. Other spellings and types are accepted where they can
//! mean only one thing; anything else is an error that tells the model what to send.

use super::Tool;
use super::json::Json;
use crate::error::Result;
use crate::fail;
use serde_json::{Map, Value};
use std::borrow::Cow;

pub struct Parameter {
    pub name: Cow<'static, str>,
    /// Without case or punctuation.
    pub aliases: &'static [&'static str],
    pub kind: Kind,
    pub required: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Text whose surrounding space means nothing.
    Name,
    Text,
    Integer,
    Boolean,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Name | Kind::Text => "string",
            Kind::Integer => "integer",
            Kind::Boolean => "boolean",
        }
    }
}

pub const fn required(
    name: &'static str,
    kind: Kind,
    aliases: &'static [&'static str],
) -> Parameter {
    Parameter {
        name: Cow::Borrowed(name),
        aliases,
        kind,
        required: true,
    }
}

pub const fn optional(
    name: &'static str,
    kind: Kind,
    aliases: &'static [&'static str],
) -> Parameter {
    Parameter {
        name: Cow::Borrowed(name),
        aliases,
        kind,
        required: false,
    }
}

const PATH_ALIASES: &[&str] = &[
    "filepath",
    "file",
    "filename",
    "targetfile",
    "relativepath",
    "absolutepath",
    "dir",
    "directory",
    "dirpath",
    "folder",
];
pub const PATH: Parameter = required("path", Kind::Name, PATH_ALIASES);
pub const OPTIONAL_PATH: Parameter = optional("path", Kind::Name, PATH_ALIASES);

/// Whether `word` is `name` or one of its aliases, in any case and with any punctuation.
pub fn goes_by(word: &str, name: &str, aliases: &[&str]) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes()
            .filter(|byte| !b"_- ".contains(byte))
            .map(|byte| byte.to_ascii_lowercase())
    }
    word == name
        || std::iter::once(name)
            .chain(aliases.iter().copied())
            .any(|known| letters(word).eq(letters(known)))
}

pub struct Arguments(Map<String, Value>);

impl Arguments {
    /// Also gives the arguments as valid JSON, if what the model sent needed repair.
    pub fn read(tool: &Tool, sent: &str) -> Result<(Arguments, Option<String>)> {
        let mut is_repaired = false;
        let mut json = if sent.trim().is_empty() {
            Some(Json::Map(Vec::new()))
        } else {
            Json::parse(sent)
        };
        for _ in 0..2 {
            json = match json {
                Some(Json::Text(encoded_again)) => Json::parse(&encoded_again),
                Some(outer)
                    if outer.get(&["arguments", "parameters"]).is_some()
                        && outer.get(&["path"]).is_none() =>
                {
                    outer.get(&["arguments", "parameters"]).cloned()
                }
                _ => break,
            };
            is_repaired = true;
        }
        let Some(Json::Map(entries)) = json else {
            fail!(
                "the arguments are cut short, or not a JSON object, so nothing was done. Send the call again, whole"
            );
        };
        let mut values = Map::new();
        for (key, value) in entries {
            let Some(parameter) = tool
                .parameters
                .iter()
                .find(|p| goes_by(&key, &p.name, p.aliases))
            else {
                // Extra arguments are harmless, except the one that would make a write mean something else.
                let asks_to_append = (key == "append" && value.encoded().contains("true"))
                    || (key == "mode" && value.text().is_some_and(|mode| mode.starts_with('a')));
                if asks_to_append {
                    fail!("{} cannot append; use edit_file", tool.name);
                }
                continue;
            };
            let Some((value, is_converted)) = convert(parameter, value)? else {
                continue;
            };
            is_repaired |= is_converted || key != parameter.name;
            if values
                .get(&*parameter.name)
                .is_some_and(|earlier| *earlier != value)
            {
                fail!("{} was given twice, with different values", parameter.name);
            }
            values.insert(parameter.name.to_string(), value);
        }
        if let Some(missing) = tool
            .parameters
            .iter()
            .find(|p| p.required && !values.contains_key(&*p.name))
        {
            fail!(
                "{} needs the argument {}, so nothing was done",
                tool.name,
                missing.name
            );
        }
        let repaired = (is_repaired || !is_valid_object(sent))
            .then(|| in_declared_order(&tool.parameters, &values));
        Ok((Arguments(values), repaired))
    }

    /// Empty if it was left out.
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.0
            .get(name)
            .and_then(Value::as_u64)
            .map(|number| number as usize)
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.0.get(name) == Some(&Value::Bool(true))
    }

    /// What the call is about, for the line that the user sees.
    pub fn subject(&self, tool: &Tool) -> &str {
        tool.parameters
            .first()
            .map_or("", |first| self.text(&first.name))
    }
}

/// Servers refuse every later request of a history that has anything else as arguments.
pub fn is_valid_object(arguments: &str) -> bool {
    serde_json::from_str::<Value>(arguments).is_ok_and(|value| value.is_object())
}

/// The value in the parameter's type, and whether it came in another. `None` for null.
fn convert(parameter: &Parameter, value: Json) -> Result<Option<(Value, bool)>> {
    let was_text = value.text().is_some();
    let converted = match (parameter.kind, value) {
        (_, Json::Literal(word)) if word == "null" => return Ok(None),
        (Kind::Text, Json::Text(text)) => return Ok(Some((text.into(), false))),
        (Kind::Name, Json::Text(text)) => return Ok(Some((text.trim().into(), false))),
        (Kind::Name | Kind::Text, Json::Literal(word)) => Some((word.into(), true)),
        // A list of strings may be a JSON file, or the file's lines. It is refused, not guessed at.
        (Kind::Text, Json::List(items)) if items.iter().all(|item| item.text().is_some()) => None,
        (Kind::Text, structure) if parameter.name == "content" => {
            serde_json::to_string_pretty(&structure)
                .ok()
                .map(|text| ((text + "\n").into(), true))
        }
        (Kind::Integer | Kind::Boolean, Json::Text(word))
            if ["", "null", "None"].contains(&word.trim()) =>
        {
            return Ok(None);
        }
        (Kind::Integer, Json::Text(word) | Json::Literal(word)) => word
            .trim()
            .parse::<f64>()
            .ok()
            .filter(|n| *n >= 0.0 && n.fract() == 0.0)
            .map(|n| ((n as u64).into(), was_text)),
        (Kind::Boolean, Json::Text(word) | Json::Literal(word)) => word
            .trim()
            .to_lowercase()
            .parse::<bool>()
            .ok()
            .map(|flag| (flag.into(), was_text)),
        _ => None,
    };
    match converted {
        Some(converted) => Ok(Some(converted)),
        None => fail!(
            "{} must be a JSON {}, so nothing was done",
            parameter.name,
            parameter.kind.name()
        ),
    }
}

/// The arguments as JSON, in the order in which the model is meant to write them.
fn in_declared_order(parameters: &[Parameter], values: &Map<String, Value>) -> String {
    let mut pairs = Vec::new();
    for parameter in parameters {
        if let Some(value) = values.get(&*parameter.name) {
            pairs.push(format!("{}:{value}", crate::text::to_json(&parameter.name)));
        }
    }
    format!("{{{}}}", pairs.join(","))
}
