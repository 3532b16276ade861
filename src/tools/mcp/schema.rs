//! A tool's JSON schema, rebuilt from the few keywords that every model server understands. llama-server turns the
//! schemas into one grammar, and refuses every request if a single `pattern` or `$ref` is beyond it. Ollama drops
//! `$ref` and `oneOf`. What is left out here, the MCP server still checks.

use crate::redact;
use crate::text::brief;
use crate::tools::arguments::{Kind, Parameter};
use crate::tools::json::Json;
use serde_json::{Map, Value};
use std::collections::BTreeSet;

const TYPES: [&str; 7] = [
    "string", "number", "boolean", "object", "array", "integer", "null",
];
/// What a value without a type may be. Some chat templates fail on a schema that has no type at all.
const COMMON_TYPES: usize = 5;
/// For a list that does not say what it holds, which OpenAI refuses.
const ANY_ITEM: &str =
    r#"{"anyOf":[{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"object"}]}"#;
/// Of one object.
const MAX_FIELDS: usize = 500;
/// References can make a small schema endless, or huge. Past these, an object's fields are no longer spelled out.
const MAX_DEPTH: usize = 10;
const MAX_BYTES: usize = 64 * 1024;
/// What each schema counts for, beside its texts.
const BYTES_PER_SCHEMA: usize = 32;

struct Cleaner<'a> {
    root: &'a Value,
    /// The references that are being followed.
    open: Vec<&'a str>,
    room: usize,
}

/// The schemas that all apply to one value: its own first, then those of its `$ref` and its `allOf`.
#[derive(Default)]
struct Parts<'a> {
    all: Vec<&'a Value>,
    /// Its `$ref` is to a type that holds it, as in a tree. That is spelled out only once.
    is_recursive: bool,
}

struct Field {
    name: String,
    schema: Json,
    is_required: bool,
}

pub fn parameters(input_schema: &Value) -> Vec<Parameter> {
    let mut cleaner = Cleaner {
        root: input_schema,
        open: Vec::new(),
        room: MAX_BYTES,
    };
    let mut parts = Parts::default();
    cleaner.gather(input_schema, &mut parts, 0);
    let required = parts.required();
    // Servers take only a plain object at the top, so the fields of alternatives all become optional ones.
    for choice in parts.choices() {
        cleaner.gather(choice, &mut parts, 0);
    }
    let fields = cleaner.fields(&parts, &required, 0);
    let parameter = |field: Field| Parameter {
        required: field.is_required,
        name: field.name.into(),
        aliases: &[],
        kind: Kind::Any,
        is_hidden: false,
        schema: Some(field.schema),
    };
    fields.into_iter().map(parameter).collect()
}

impl<'a> Parts<'a> {
    fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.all.iter().find_map(|part| part.get(keyword))
    }

    fn required(&self) -> Vec<&'a str> {
        let names = self.all.iter().flat_map(|part| items(&part["required"]));
        names.filter_map(Value::as_str).take(MAX_FIELDS).collect()
    }

    fn choices(&self) -> &'a [Value] {
        self.get("anyOf").or(self.get("oneOf")).map_or(&[], items)
    }

    fn values(&self) -> &'a [Value] {
        match self.get("const") {
            Some(only) => std::slice::from_ref(only),
            None => self.get("enum").map_or(&[], items),
        }
    }

    /// Those that it states, or else the one that its other keywords imply.
    fn types(&self) -> Vec<&'static str> {
        let stated = match self.get("type") {
            Some(Value::Array(types)) => types.as_slice(),
            Some(only) => std::slice::from_ref(only),
            None => &[],
        };
        let is_implied = |name: &str| match name {
            "object" if self.is_recursive || self.get("properties").is_some() => true,
            "array" if self.get("items").is_some() => true,
            _ => self.values().iter().any(|value| type_of(value) == name),
        };
        let is_meant = |name: &&str| match stated {
            [] => is_implied(name),
            _ => stated.iter().any(|stated| stated == name),
        };
        TYPES.into_iter().filter(is_meant).collect()
    }
}

impl<'a> Cleaner<'a> {
    fn gather(&mut self, schema: &'a Value, parts: &mut Parts<'a>, depth: usize) {
        parts.all.push(schema);
        if !self.spend(BYTES_PER_SCHEMA) || depth > MAX_DEPTH {
            return;
        }
        if let Some(reference) = schema["$ref"].as_str()
            && let Some(target) = reference
                .strip_prefix('#')
                .and_then(|path| self.root.pointer(path))
        {
            if self.open.contains(&reference) {
                parts.is_recursive = true;
            } else {
                self.open.push(reference);
                self.gather(target, parts, depth + 1);
            }
        }
        for part in items(&schema["allOf"]) {
            self.gather(part, parts, depth + 1);
        }
    }

    fn spend(&mut self, bytes: usize) -> bool {
        self.room = self.room.saturating_sub(bytes);
        self.room > 0
    }

    fn clean(&mut self, schema: &'a Value, is_required: bool, depth: usize) -> Json {
        let open_before = self.open.len();
        let mut parts = Parts::default();
        self.gather(schema, &mut parts, 0);
        let mut choices = self.choices(&parts, depth);
        self.open.truncate(open_before);

        // Python's optional values are all "this or null". Leaving one out says the same, in fewer tokens.
        let is_null = |choice: &Json| choice.get(&["type"]).and_then(Json::text) == Some("null");
        if !is_required && !choices.iter().all(is_null) {
            choices.retain(|choice| !is_null(choice));
        }
        choices.dedup();
        let mut entries = match &mut choices[..] {
            [Json::Map(only)] => std::mem::take(only),
            _ => vec![("anyOf".to_owned(), Json::List(choices))],
        };
        for keyword in ["description", "default"] {
            let is_usable =
                |value: &&Value| value.is_string() || (keyword == "default" && is_plain(value));
            if let Some(value) = parts.get(keyword).filter(is_usable) {
                entries.retain(|(key, _)| key != keyword);
                entries.extend(self.copy(value).map(|value| (keyword.to_owned(), value)));
            }
        }
        // The format may be all that says how to write a date.
        if let (None, Some(Value::String(format))) = (parts.get("description"), parts.get("format"))
        {
            entries.retain(|(key, _)| key != "description");
            entries.push(("description".to_owned(), Json::Text(brief(format, 40))));
        }
        Json::Map(entries)
    }

    /// What the value may be: a schema for each of its alternatives, or of its types.
    fn choices(&mut self, parts: &Parts<'a>, depth: usize) -> Vec<Json> {
        let mut choices = Vec::new();
        let mut types = parts.types();
        // Beside fields or a simple type, alternatives only narrow those down.
        let is_open = parts.get("properties").is_none() && matches!(types[..], [] | ["object"]);
        if is_open && depth < MAX_DEPTH && self.room > 0 {
            for choice in parts.choices() {
                let cleaned = self.clean(choice, true, depth + 1);
                match cleaned.get(&["anyOf"]) {
                    Some(Json::List(inner)) => choices.extend_from_slice(inner),
                    _ => choices.push(cleaned),
                }
            }
        }
        if choices.is_empty() {
            if types.is_empty() {
                types = TYPES[..COMMON_TYPES].to_vec();
            }
            choices.extend(
                types
                    .into_iter()
                    .map(|name| self.of_type(name, parts, depth)),
            );
        }
        choices
    }

    fn of_type(&mut self, name: &str, parts: &Parts<'a>, depth: usize) -> Json {
        let mut entries = vec![("type".to_owned(), Json::Text(name.to_owned()))];
        let mut add = |keyword: &str, value: Json| entries.push((keyword.to_owned(), value));
        let goes_deeper = depth < MAX_DEPTH && self.room > 0;
        match name {
            "array" => match parts.get("items").filter(|items| {
                goes_deeper && items.as_object().is_some_and(|items| !items.is_empty())
            }) {
                Some(items) => add("items", self.clean(items, true, depth + 1)),
                None => add("items", Json::parse(ANY_ITEM).expect("it is JSON")),
            },
            "object" if goes_deeper => {
                let (mut fields, mut names) = (Vec::new(), Vec::new());
                for field in self.fields(parts, &parts.required(), depth + 1) {
                    if field.is_required {
                        names.push(Json::Text(field.name.clone()));
                    }
                    fields.push((field.name, field.schema));
                }
                let has_fields = !fields.is_empty();
                // With no `properties` a grammar allows any fields, and with empty ones, none.
                if has_fields {
                    add("properties", Json::Map(fields));
                }
                if !names.is_empty() {
                    add("required", Json::List(names));
                }
                match parts.get("additionalProperties") {
                    Some(Value::Object(others)) if others.is_empty() && !has_fields => {}
                    Some(others @ Value::Object(_)) => {
                        add("additionalProperties", self.clean(others, true, depth + 1))
                    }
                    Some(Value::Bool(true)) if has_fields => {
                        add("additionalProperties", Json::Literal("true".into()))
                    }
                    _ => {}
                }
            }
            "object" | "null" => {}
            _ => {
                let fits = |value: &&Value| {
                    type_of(value) == name || (name == "integer" && value.is_i64())
                };
                let values: Option<Vec<Json>> = parts
                    .values()
                    .iter()
                    .filter(fits)
                    .map(|value| self.copy(value))
                    .collect();
                if let Some(values) = values.filter(|values| !values.is_empty()) {
                    add("enum", Json::List(values));
                }
            }
        }
        Json::Map(entries)
    }

    /// The required ones come first and in their own order, since a grammar makes the model write them so.
    fn fields(&mut self, parts: &Parts<'a>, required: &[&str], depth: usize) -> Vec<Field> {
        let objects = || {
            parts
                .all
                .iter()
                .filter_map(|part| part["properties"].as_object())
        };
        let mut all = Vec::new();
        for name in required {
            all.extend(objects().find_map(|object| object.get_key_value(*name)));
        }
        let required_count = all.len();
        all.extend(objects().flat_map(Map::iter).take(MAX_FIELDS));

        let mut seen: BTreeSet<&str> = BTreeSet::new();
        let mut fields = Vec::new();
        for (position, (name, schema)) in all.into_iter().enumerate() {
            if fields.len() < MAX_FIELDS && seen.insert(name) {
                self.spend(name.len());
                let is_required = position < required_count;
                fields.push(Field {
                    name: name.clone(),
                    schema: self.clean(schema, is_required, depth),
                    is_required,
                });
            }
        }
        fields
    }

    /// A text, a number or a boolean, if there is room for it.
    fn copy(&mut self, value: &Value) -> Option<Json> {
        match value {
            Value::String(text) => self
                .spend(text.len() + 1)
                .then(|| Json::Text(redact::text(text).into_owned())),
            other => self.spend(1).then(|| Json::Literal(other.to_string())),
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_plain(value: &Value) -> bool {
    value.is_number() || value.is_boolean()
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
