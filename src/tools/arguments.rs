//! A call's arguments, checked against its tool's parameters. Other spellings and types are accepted where they can
//! mean only one thing; anything else is an error that tells the model what to send.

use super::envelope::{self, ARGUMENT_KEYS, NAME_KEYS};
use super::json::Json;
use super::strict_json::is_valid_object;
use super::{Access, Tool};
use crate::error::Result;
use crate::text::{brief, fingerprint, to_json};
use crate::{fail, sort};
use std::borrow::Cow;

pub struct Parameter {
    pub name: Cow<'static, str>,
    /// Without case or punctuation.
    pub aliases: &'static [&'static str],
    pub kind: Kind,
    pub required: bool,
    /// Honoured if it is sent, but left out of the schema, where it would cost tokens in every request.
    pub is_hidden: bool,
    /// An external tool's own JSON schema for it, which is sent in place of the `kind`.
    pub schema: Option<Json>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Text whose surrounding space means nothing.
    Name,
    Text,
    Integer,
    Boolean,
    /// Whatever the parameter's schema says. The tool checks the value itself.
    Any,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Name | Kind::Text => "string",
            Kind::Integer => "integer",
            Kind::Boolean => "boolean",
            Kind::Any => "value",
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
        schema: None,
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

/// In the order in which the model is meant to write them.
pub struct Arguments(Vec<(String, Json)>);

impl Arguments {
    /// Also gives the arguments as valid JSON, if what the model sent needed repair.
    pub fn read(tool: &Tool, sent: &str) -> Result<(Arguments, Option<String>)> {
        let is_valid = is_valid_object(sent);
        let (entries, mut is_repaired) = entries_of(tool, sent)?;
        let mut values = Vec::new();
        for (key, value) in entries {
            let Some(parameter) = parameter_named(tool, &key) else {
                // A schema may allow more than it lists, and only the tool knows.
                if tool.access == Access::External {
                    values.push((key, value));
                } else {
                    refuse_if_it_matters(tool, &key, &value)?;
                }
                continue;
            };
            let Some((value, is_converted)) = convert(parameter, value)? else {
                continue;
            };
            is_repaired |= is_converted || key != parameter.name;
            values.push((parameter.name.to_string(), value));
        }
        let arguments = Arguments::in_order(tool, values)?;
        for parameter in &tool.parameters {
            if parameter.required && arguments.get(&parameter.name).is_none() {
                fail!(
                    "{} needs the argument {}, so nothing was done",
                    tool.name,
                    parameter.name
                );
            }
        }
        let repaired = (is_repaired || !is_valid).then(|| arguments.encoded());
        Ok((arguments, repaired))
    }

    fn in_order(tool: &Tool, mut values: Vec<(String, Json)>) -> Result<Arguments> {
        let place = |name: &str| tool.parameters.iter().position(|known| known.name == name);
        sort::by_key(&mut values, |(name, _)| {
            (place(name).unwrap_or(usize::MAX), name.clone())
        });
        values.dedup();
        if let Some(pair) = values.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let name = brief(&pair[0].0, 60);
            fail!("{name} was given twice, with different values");
        }
        Ok(Arguments(values))
    }

    /// As JSON. The same call always gives the same text.
    pub fn encoded(&self) -> String {
        let pair =
            |(name, value): &(String, Json)| format!("{}:{}", to_json(name), value.encoded());
        let pairs: Vec<String> = self.0.iter().map(pair).collect();
        format!("{{{}}}", pairs.join(","))
    }

    /// The same for the same call, however it was spelled. Long text is not copied for it.
    pub fn fingerprint(&self) -> u64 {
        let mut sum = 0u64;
        for (name, value) in &self.0 {
            let of_value = match value.text() {
                Some(text) => fingerprint(text.as_bytes()),
                None => !fingerprint(value.encoded().as_bytes()),
            };
            sum = (sum ^ fingerprint(name.as_bytes()))
                .rotate_left(7)
                .wrapping_add(of_value);
        }
        sum
    }

    pub fn entries(&self) -> &[(String, Json)] {
        &self.0
    }

    pub fn get(&self, name: &str) -> Option<&Json> {
        let entry = self.0.iter().find(|(key, _)| key == name);
        entry.map(|(_, value)| value)
    }

    /// Empty if it was left out.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).and_then(Json::text).unwrap_or("")
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        match self.get(name)? {
            Json::Literal(number) => number.parse().ok(),
            _ => None,
        }
    }

    /// Every text in the arguments, however deep, to be changed in place.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::new();
        let mut waiting: Vec<&mut Json> = self.0.iter_mut().map(|(_, value)| value).collect();
        while let Some(value) = waiting.pop() {
            match value {
                Json::Text(text) => texts.push(text),
                Json::List(items) => waiting.extend(items),
                Json::Map(entries) => waiting.extend(entries.iter_mut().map(|(_, value)| value)),
                Json::Literal(_) => {}
            }
        }
        texts
    }

    pub fn is_set(&self, name: &str) -> bool {
        matches!(self.get(name), Some(Json::Literal(word)) if word == "true")
    }

    /// What the call is about, for the line that the user sees.
    pub fn subject(&self, tool: &Tool) -> &str {
        tool.parameters
            .first()
            .map_or("", |first| self.text(&first.name))
    }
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
fn convert(parameter: &Parameter, value: Json) -> Result<Option<(Json, bool)>> {
    if let Some(schema) = &parameter.schema {
        return Ok(Some(convert_for_schema(schema, value)));
    }
    let was_text = value.text().is_some();
    let converted = match (parameter.kind, value) {
        (_, Json::Literal(word)) if word == "null" => return Ok(None),
        (Kind::Text, text @ Json::Text(_)) => return Ok(Some((text, false))),
        (Kind::Name, Json::Text(text)) => return Ok(Some((Json::Text(text.trim().into()), false))),
        (Kind::Name | Kind::Text, Json::Literal(word)) => Some(Json::Text(word)),
        // A list of strings may be a JSON file, or the file's lines. It is refused, not guessed at.
        (Kind::Text, Json::List(items)) if items.iter().all(|item| item.text().is_some()) => None,
        // The content of a JSON file, sent as JSON.
        (Kind::Text, structure) if parameter.name == "content" => {
            let text = serde_json::to_string_pretty(&structure).ok();
            text.map(|text| Json::Text(text + "\n"))
        }
        (_, Json::Text(word)) if ["", "null", "None"].contains(&word.trim()) => return Ok(None),
        (Kind::Integer, Json::Text(word) | Json::Literal(word)) => {
            whole_number(&word).map(|number| Json::Literal(number.to_string()))
        }
        (Kind::Boolean, Json::Text(word) | Json::Literal(word)) => {
            let flag = word.trim().to_lowercase().parse::<bool>();
            flag.ok().map(|flag| Json::Literal(flag.to_string()))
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
    let is_converted = was_text || value.text().is_some();
    Ok(Some((value, is_converted)))
}

/// In a call that is written as tags, every value is text, even a list. What else is wrong, the tool will say.
fn convert_for_schema(schema: &Json, value: Json) -> (Json, bool) {
    let is_string = |schema: &Json| schema.get(&["type"]).and_then(Json::text) == Some("string");
    let takes_text = match schema.get(&["anyOf"]) {
        Some(Json::List(choices)) => choices.iter().any(is_string),
        _ => is_string(schema),
    };
    let converted = match &value {
        Json::Text(text) if !takes_text => Json::parse(text),
        Json::Literal(word) if word != "null" && is_string(schema) => {
            Some(Json::Text(word.clone()))
        }
        _ => None,
    };
    converted.map_or((value, false), |converted| (converted, true))
}

/// Models also write 10 as 10.0.
fn whole_number(word: &str) -> Option<u64> {
    let number: f64 = word.trim().parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}
