//! A call's arguments, checked against its tool's parameters. Other spellings and types are accepted where they can
//! mean only one thing; anything else is an error that tells the model what to send.

use super::Tool;
use super::envelope::{self, ARGUMENT_KEYS, NAME_KEYS};
use super::json::Json;
use crate::error::Result;
use crate::fail;
use crate::text::{brief, to_json};
use serde_json::{Map, Value};
use std::borrow::Cow;

pub struct Parameter {
    pub name: Cow<'static, str>,
    /// Without case or punctuation.
    pub aliases: &'static [&'static str],
    pub kind: Kind,
    pub required: bool,
    /// Honoured if it is sent, but left out of the schema, where it would cost tokens in every request.
    pub is_hidden: bool,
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
        is_hidden: false,
    }
}

pub const fn optional(
    name: &'static str,
    kind: Kind,
    aliases: &'static [&'static str],
) -> Parameter {
    let mut parameter = required(name, kind, aliases);
    parameter.required = false;
    parameter
}

/// Other agents have a model explain its call in one of these. They change nothing, so they alone may be dropped.
const REMARKS: &[&str] = &[
    "explanation",
    "reason",
    "reasoning",
    "justification",
    "thought",
    "thoughts",
    "comment",
];
/// Arguments of other agents' tools, each with the value that asks for what kodr does anyway.
const DEFAULTS: [(&str, &str); 6] = [
    ("encoding", "utf-8"),
    ("encoding", "utf8"),
    ("append", "false"),
    ("mode", "w"),
    ("overwrite", "true"),
    ("is_background", "false"),
];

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
        let (entries, mut is_repaired) = entries_of(tool, sent)?;
        let mut values = Map::new();
        for (key, value) in entries {
            let Some(parameter) = parameter_named(tool, &key) else {
                refuse_if_it_matters(tool, &key, &value)?;
                continue;
            };
            let Some((value, is_converted)) = convert(parameter, value)? else {
                continue;
            };
            is_repaired |= is_converted || key != parameter.name;
            let earlier = values.get(&*parameter.name);
            if earlier.is_some_and(|earlier| *earlier != value) {
                fail!("{} was given twice, with different values", parameter.name);
            }
            values.insert(parameter.name.to_string(), value);
        }
        for parameter in &tool.parameters {
            if parameter.required && !values.contains_key(&*parameter.name) {
                fail!(
                    "{} needs the argument {}, so nothing was done",
                    tool.name,
                    parameter.name
                );
            }
        }
        let arguments = Arguments(values);
        let repaired = (is_repaired || !is_valid_object(sent)).then(|| arguments.encoded(tool));
        Ok((arguments, repaired))
    }

    /// As JSON, in the order in which the model is meant to write them. The same call always gives the same text.
    pub fn encoded(&self, tool: &Tool) -> String {
        let mut pairs = Vec::new();
        for parameter in &tool.parameters {
            if let Some(value) = self.0.get(&*parameter.name) {
                pairs.push(format!("{}:{value}", to_json(&parameter.name)));
            }
        }
        format!("{{{}}}", pairs.join(","))
    }

    /// Empty if it was left out.
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).and_then(Value::as_str).unwrap_or("")
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.0
            .get(name)
            .and_then(Value::as_u64)
            .map(|number| number as usize)
    }

    /// Every argument that is text, to be changed in place.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::new();
        for value in self.0.values_mut() {
            if let Value::String(text) = value {
                texts.push(text);
            }
        }
        texts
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

/// The keys and values that were sent, and whether they had to be unwrapped.
fn entries_of(tool: &Tool, sent: &str) -> Result<(Vec<(String, Json)>, bool)> {
    let json = match sent.trim() {
        "" => Some(Json::Map(Vec::new())),
        sent => Json::parse(sent),
    };
    let mut entries = json.and_then(envelope::as_object);
    let is_foreign =
        |key: &str, keys: &[&str]| keys.contains(&key) && parameter_named(tool, key).is_none();
    let is_wrapper = |(key, value): &(String, Json)| {
        is_foreign(key, &ARGUMENT_KEYS) && envelope::as_object(value.clone()).is_some()
    };
    let wrapped = entries.take_if(|entries| entries.iter().any(is_wrapper));
    let was_wrapped = wrapped.is_some();
    if let Some(mut outer) = wrapped {
        outer.retain(|(key, _)| !is_foreign(key, &NAME_KEYS));
        entries = envelope::as_object(envelope::contents(outer));
    }
    match entries {
        Some(entries) => Ok((entries, was_wrapped)),
        None => fail!(
            "the arguments are cut short, or not one JSON object, so nothing was done. Send the call again, whole"
        ),
    }
}

fn parameter_named<'a>(tool: &'a Tool, key: &str) -> Option<&'a Parameter> {
    let parameters = || tool.parameters.iter();
    let by_own_name = parameters().find(|parameter| parameter.name == key);
    by_own_name
        .or_else(|| parameters().find(|parameter| goes_by(key, &parameter.name, parameter.aliases)))
}

/// Without its `dry_run` or its `append`, a call would do something that the model did not ask for.
fn refuse_if_it_matters(tool: &Tool, key: &str, value: &Json) -> Result<()> {
    let word = match value {
        Json::Text(word) | Json::Literal(word) => Some(word.as_str()),
        _ => None,
    };
    let is_default = |(name, default): &(&str, &str)| {
        goes_by(key, name, &[]) && word.is_some_and(|word| word.eq_ignore_ascii_case(default))
    };
    let is_unset = matches!(word, Some("" | "null"));
    if is_unset || goes_by(key, "description", REMARKS) || DEFAULTS.iter().any(is_default) {
        return Ok(());
    }
    let names: Vec<&str> = tool
        .parameters
        .iter()
        .map(|parameter| &*parameter.name)
        .collect();
    fail!(
        "{} has no argument {}, so nothing was done. Its arguments are: {}",
        tool.name,
        brief(key, 40),
        names.join(", ")
    )
}

/// The value in the parameter's type, and whether it came in another. `None` if it stands for no value.
fn convert(parameter: &Parameter, value: Json) -> Result<Option<(Value, bool)>> {
    let was_text = value.text().is_some();
    let converted: Option<Value> = match (parameter.kind, value) {
        (_, Json::Literal(word)) if word == "null" => return Ok(None),
        (Kind::Text, Json::Text(text)) => return Ok(Some((text.into(), false))),
        (Kind::Name, Json::Text(text)) => return Ok(Some((text.trim().into(), false))),
        (Kind::Name | Kind::Text, Json::Literal(word)) => Some(word.into()),
        // A list of strings may be a JSON file, or the file's lines. It is refused, not guessed at.
        (Kind::Text, Json::List(items)) if items.iter().all(|item| item.text().is_some()) => None,
        // The content of a JSON file, sent as JSON.
        (Kind::Text, structure) if parameter.name == "content" => {
            let text = serde_json::to_string_pretty(&structure).ok();
            text.map(|text| (text + "\n").into())
        }
        (_, Json::Text(word)) if ["", "null", "None"].contains(&word.trim()) => return Ok(None),
        (Kind::Integer, Json::Text(word) | Json::Literal(word)) => {
            whole_number(&word).map(Value::from)
        }
        (Kind::Boolean, Json::Text(word) | Json::Literal(word)) => {
            let flag = word.trim().to_lowercase().parse::<bool>();
            flag.ok().map(Value::from)
        }
        _ => None,
    };
    let Some(value) = converted else {
        fail!(
            "{} must be a JSON {}, so nothing was done",
            parameter.name,
            parameter.kind.name()
        );
    };
    let is_converted = was_text || value.is_string();
    Ok(Some((value, is_converted)))
}

/// Models also write 10 as 10.0.
fn whole_number(word: &str) -> Option<u64> {
    let number: f64 = word.trim().parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}
