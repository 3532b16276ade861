//! Parsing the values of flags. An error says what was expected; the caller adds where the value came from.

use crate::keys;
use crate::settings::{Mode, Settings};
use serde_json::{Map, Value};

pub type Parsed<T> = Result<T, String>;

pub fn switch(value: &str) -> Parsed<bool> {
    match value.trim().to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err("expected true or false (1 or 0)".into()),
    }
}

pub fn mode(settings: &mut Settings, value: &str, mode: Mode) -> Parsed<()> {
    if switch(value)? {
        settings.mode = mode;
    } else if settings.mode == mode {
        settings.mode = Mode::DryRun;
    }
    Ok(())
}

pub fn at_least<T: From<u32>>(minimum: u32, value: &str) -> Parsed<T> {
    let number = value
        .trim()
        .parse::<u32>()
        .ok()
        .filter(|number| *number >= minimum);
    number
        .map(T::from)
        .ok_or_else(|| format!("expected a whole number from {minimum} to {}", u32::MAX))
}

pub fn size(minimum: u32, value: &str) -> Parsed<usize> {
    at_least::<u32>(minimum, value).map(|number| number as usize)
}

pub fn number(value: &str) -> Parsed<f64> {
    value
        .trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("expected a number such as 0.5".into())
}

pub fn positive(value: &str) -> Parsed<f64> {
    number(value)
        .ok()
        .filter(|number| *number > 0.0)
        .ok_or("expected a number above 0".into())
}

pub fn filled(value: &str) -> Parsed<String> {
    if value.trim().is_empty() {
        Err("expected a value".into())
    } else {
        Ok(value.to_owned())
    }
}

pub fn list(value: &str) -> Parsed<Vec<String>> {
    value
        .split(',')
        .map(|item| {
            filled(item.trim()).map_err(|_| "expected names with commas between them".into())
        })
        .collect()
}

pub fn variable_names(value: &str) -> Parsed<Vec<String>> {
    let names = list(value)?;
    match names
        .iter()
        .find(|name| name.contains(['=', '\0']) || keys::VARIABLES.contains(&name.as_str()))
    {
        Some(name) if name.contains(['=', '\0']) => {
            Err("expected names only; set the values in kodr's own environment".into())
        }
        Some(name) => Err(format!(
            "{name} is a model server's key, and is never given to a command"
        )),
        None => Ok(names),
    }
}

pub fn extra_body(value: &str) -> Parsed<Map<String, Value>> {
    let fields: Map<String, Value> =
        serde_json::from_str(value).map_err(|error| format!("expected a JSON object ({error})"))?;
    if let Some(own) = ["messages", "model", "tools", "stream", "stream_options"]
        .iter()
        .find(|name| fields.contains_key(**name))
    {
        return Err(format!("kodr sets \"{own}\" itself"));
    }
    let touches_privacy = |routing: &Value| {
        !routing.is_object()
            || ["zdr", "data_collection"]
                .iter()
                .any(|name| routing.get(name).is_some())
    };
    if fields.get("provider").is_some_and(touches_privacy) {
        return Err(
            "it cannot replace the privacy settings; use --openrouter-no-zdr or --openrouter-allow-data-collection"
                .into(),
        );
    }
    Ok(fields)
}
