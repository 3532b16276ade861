//! The config file: a JSON object whose keys are the names of flags.

use super::flag::{Flag, Takes};
use super::layers::{Choice, Source};
use super::{flags, text_file};
use crate::error::{Error, Result};
use crate::misuse;
use crate::settings::config_folder;
use crate::text::{brief, nearest};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

pub fn path() -> Option<PathBuf> {
    config_folder().map(|folder| folder.join("config.json"))
}

/// None, if there is no file.
pub fn choices() -> Result<Vec<Choice>> {
    let Some(path) = path().filter(|path| path.exists()) else {
        return Ok(Vec::new());
    };
    let text = text_file(&path.to_string_lossy())?;
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let entries: Map<String, Value> = match serde_json::from_str(&text) {
        Ok(entries) => entries,
        Err(error) => misuse!("{} is not a JSON object: {error}", path.display()),
    };

    let mut choices = Vec::new();
    for (key, json) in entries {
        let flag = flags::named(&key)
            .or(super::mcp_config::flag_for(&key))
            .ok_or_else(|| unknown_key(&path, &key))?;
        let Some(values) = as_typed(flag, &json) else {
            misuse!(
                "{}: \"{key}\" cannot be {}; it takes {}",
                path.display(),
                brief(&as_text(&json), 60),
                flag.takes.placeholder().unwrap_or("true or false")
            );
        };
        for value in values {
            choices.push(Choice {
                flag,
                value,
                source: Source::ConfigFile(path.clone()),
            });
        }
    }
    Ok(choices)
}

/// The value as it would be typed, once for each use of the flag. `None` if its JSON type does not suit the flag.
fn as_typed(flag: &Flag, json: &Value) -> Option<Vec<String>> {
    match (json, flag.takes) {
        (Value::Null, _) => Some(Vec::new()),
        (Value::Array(items), Takes::Paths(_)) => Some(items.iter().map(as_text).collect()),
        (Value::Array(items), Takes::List(_) | Takes::Variables(_)) => {
            let names: Vec<String> = items.iter().map(as_text).collect();
            Some(if names.is_empty() {
                Vec::new()
            } else {
                vec![names.join(",")]
            })
        }
        (Value::String(_), _)
        | (Value::Bool(_) | Value::Number(_), Takes::Switch(_) | Takes::Mode(_))
        | (Value::Number(_), Takes::Count(..) | Takes::Number(..) | Takes::Positive(..))
        | (Value::Object(_), Takes::RequestFields(_)) => Some(vec![as_text(json)]),
        _ => None,
    }
}

fn as_text(json: &Value) -> String {
    match json {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn unknown_key(path: &Path, key: &str) -> Error {
    let advice = match nearest(&key.replace('_', "-"), flags::all().map(|flag| flag.name)) {
        Some(name) => format!("did you mean \"{name}\"?"),
        None => "keys are flag names".to_owned(),
    };
    Error::usage(format!(
        "{}: there is no setting \"{key}\"; {advice}",
        path.display()
    ))
}
