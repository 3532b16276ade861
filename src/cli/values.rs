//! Parsing the values of flags. An error says what was expected; the caller adds where the value came from.

use crate::keys;
use crate::model::providers;
use crate::settings::Mode;
use serde_json::{Map, Value};

pub type Parsed<T> = Result<T, String>;

/// Request fields that `--extra-body` must not replace, since kodr could then not read the reply.
const OWN_FIELDS: [&str; 5] = ["messages", "model", "tools", "stream", "stream_options"];
/// In OpenRouter's `provider` field. Only a flag that says so may weaken them.
const PRIVACY_FIELDS: [&str; 2] = ["zdr", "data_collection"];

pub fn switch(value: &str) -> Parsed<bool> {
    match value.trim().to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err("expected true or false (1 or 0)".into()),
    }
}

/// Switching off the mode that is in force leaves the safest one.
pub fn mode(current: &mut Mode, value: &str, mode: Mode) -> Parsed<()> {
    if switch(value)? {
        *current = mode;
    } else if *current == mode {
        *current = Mode::DryRun;
    }
    Ok(())
}

pub fn provider(value: &str) -> Parsed<String> {
    match providers::named(&value.trim().to_lowercase()) {
        Ok(provider) => Ok(provider.name.to_owned()),
        Err(error) => Err(error.message),
    }
}

pub fn at_least(minimum: u32, value: &str) -> Parsed<u32> {
    match value.trim().parse() {
        Ok(number) if number >= minimum => Ok(number),
        _ => Err(format!(
            "expected a whole number from {minimum} to {}",
            u32::MAX
        )),
    }
}

pub fn number(value: &str) -> Parsed<f64> {
    match value.trim().parse::<f64>() {
        Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
        _ => Err("expected a number such as 0.5".into()),
    }
}

pub fn positive(value: &str) -> Parsed<f64> {
    match number(value) {
        Ok(number) if number > 0.0 => Ok(number),
        _ => Err("expected a number above 0".into()),
    }
}

pub fn filled(value: &str) -> Parsed<String> {
    if value.trim().is_empty() {
        return Err("expected a value".into());
    }
    Ok(value.to_owned())
}

pub fn list(value: &str) -> Parsed<Vec<String>> {
    let names: Vec<String> = value
        .split(',')
        .map(|name| name.trim().to_owned())
        .collect();
    if names.iter().any(String::is_empty) {
        return Err("expected names with commas between them".into());
    }
    Ok(names)
}

pub fn variable_names(value: &str) -> Parsed<Vec<String>> {
    let names = list(value)?;
    for name in &names {
        if name.contains(['=', '\0']) {
            return Err("expected names only; set the values in kodr's own environment".into());
        }
        if keys::VARIABLES.contains(&name.as_str()) {
            return Err(format!(
                "{name} is a model server's key, and is never given to a command"
            ));
        }
    }
    Ok(names)
}

pub fn extra_body(value: &str) -> Parsed<Map<String, Value>> {
    let fields: Map<String, Value> =
        serde_json::from_str(value).map_err(|error| format!("expected a JSON object ({error})"))?;
    if let Some(own) = OWN_FIELDS.iter().find(|name| fields.contains_key(**name)) {
        return Err(format!("kodr sets \"{own}\" itself"));
    }
    if let Some(routing) = fields.get("provider") {
        let sets_privacy = PRIVACY_FIELDS
            .iter()
            .any(|name| routing.get(name).is_some());
        if sets_privacy || !routing.is_object() {
            return Err(
                "it cannot replace the privacy settings; use --openrouter-no-zdr or \
                        --openrouter-allow-data-collection"
                    .into(),
            );
        }
    }
    Ok(fields)
}
