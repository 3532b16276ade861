//! The config file: a JSON object whose keys are the names of flags. Its `projects` holds one such for each folder.

use super::flag::{Flag, Takes};
use super::layers::{Choice, Source};
use super::{flags, text_file};
use crate::error::{Error, Result};
use crate::misuse;
use crate::settings::{config_folder, with_home};
use crate::text::{brief, nearest};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

const PROJECTS_EXAMPLE: &str = r#"{"~/app": {"test": "cargo test"}}"#;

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
    let mut entries: Map<String, Value> = match serde_json::from_str(&text) {
        Ok(entries) => entries,
        Err(error) => misuse!("{} is not a JSON object: {error}", path.display()),
    };

    let projects = entries.remove("projects");
    let place = path.display().to_string();
    let mut choices = choices_in(&entries, &place, &Source::ConfigFile(path.clone()))?;
    match projects {
        Some(Value::Object(projects)) => choices.extend(of_projects(&projects, &path)?),
        None | Some(Value::Null) => {}
        Some(_) => misuse!("{place}: \"projects\" takes an object, such as {PROJECTS_EXAMPLE}"),
    }
    Ok(choices)
}

/// Those of every project, outer folders first. All are checked, so that a slip shows before it matters.
fn of_projects(projects: &Map<String, Value>, file: &Path) -> Result<Vec<Choice>> {
    let mut choices = Vec::new();
    for (key, entries) in projects {
        let place = format!("{}, project {key}", file.display());
        let Value::Object(entries) = entries else {
            misuse!("{place}: give it an object, as in {PROJECTS_EXAMPLE}");
        };
        let Some(folder) = project_folder(key) else {
            misuse!("{place}: the folder must start with / or ~/");
        };
        let source = Source::Project {
            depth: folder.components().count(),
            folder: folder.to_string_lossy().into_owned(),
            file: file.to_owned(),
        };
        let own = choices_in(entries, &place, &source)?;
        if own.iter().any(|choice| choice.flag.names_workspace) {
            misuse!("{place}: the workspace chooses the project, so a project cannot set \"cwd\"");
        }
        // Each goes after those that it outranks.
        let position = choices.partition_point(|choice: &Choice| choice.source <= source);
        choices.splice(position..position, own);
    }
    Ok(choices)
}

/// Free of links, as the workspace is. `None` for a relative path, which any repository could make its own.
fn project_folder(key: &str) -> Option<PathBuf> {
    let folder = PathBuf::from(with_home(key));
    // One file may serve several machines, so a folder that is not here is no error.
    folder
        .is_absolute()
        .then(|| folder.canonicalize().unwrap_or(folder))
}

/// `place` is where the user would look for these `entries`.
fn choices_in(entries: &Map<String, Value>, place: &str, source: &Source) -> Result<Vec<Choice>> {
    let mut choices = Vec::new();
    for (key, json) in entries {
        let flag = flags::named(key)
            .or(super::mcp_config::flag_for(key))
            .ok_or_else(|| unknown_key(place, key))?;
        let Some(values) = as_typed(flag, json) else {
            misuse!(
                "{place}: \"{key}\" cannot be {}; it takes {}",
                brief(&as_text(json), 60),
                flag.takes.placeholder().unwrap_or("true or false")
            );
        };
        for value in values {
            choices.push(Choice {
                flag,
                value,
                source: source.clone(),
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

fn unknown_key(place: &str, key: &str) -> Error {
    let advice = match nearest(
        &key.replace('_', "-"),
        flags::all().map(|flag| flag.name).chain(["projects"]),
    ) {
        Some(name) => format!("did you mean \"{name}\"?"),
        None => "keys are flag names".to_owned(),
    };
    Error::usage(format!("{place}: there is no setting \"{key}\"; {advice}"))
}
