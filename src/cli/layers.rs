//! Settings from their layers: the default, then the config file, then `KODR_*`, then the command line.

use super::flags::{self, Flag, MODES};
use super::text_file;
use crate::error::Result;
use crate::misuse;
use crate::settings::{Mode, Settings, variable};
use crate::text::{brief, nearest};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

/// Weakest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Source {
    Default,
    ConfigFile,
    Environment,
    CommandLine,
}

pub struct Choice {
    pub flag: &'static Flag,
    pub value: String,
    pub source: Source,
}

impl Choice {
    pub fn origin(&self) -> String {
        match self.source {
            Source::Default => "default".to_owned(),
            Source::ConfigFile => format!(
                "\"{}\" in {}",
                self.flag.name,
                config_path().unwrap_or_default().display()
            ),
            Source::Environment => self.flag.variable(),
            Source::CommandLine => format!("--{}", self.flag.name),
        }
    }

    pub fn is_on_command_line(&self) -> bool {
        self.source == Source::CommandLine
    }

    fn is_on(&self) -> bool {
        super::values::switch(&self.value).unwrap_or(true)
    }
}

/// A relative folder would let the current directory, and so a repository, supply the settings.
pub fn config_path() -> Option<PathBuf> {
    let absolute = |name: &str| {
        variable(name)
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute())
    };
    Some(
        absolute("XDG_CONFIG_HOME")
            .or_else(|| Some(absolute("HOME")?.join(".config")))?
            .join("kodr/config.json"),
    )
}

/// Also returns the choices that are in force.
pub fn resolve(command_line: Vec<Choice>, default_mode: Mode) -> Result<(Settings, Vec<Choice>)> {
    let layer = |source: Source, value: fn(&Flag) -> Option<String>| {
        flags::all().filter_map(move |flag| {
            Some(Choice {
                flag,
                value: value(flag)?,
                source,
            })
        })
    };
    let mut choices: Vec<Choice> = layer(Source::Default, |flag| {
        Some(flag.default.to_owned()).filter(|value| !value.is_empty())
    })
    .collect();
    choices.extend(
        config_path()
            .filter(|path| path.exists())
            .map_or(Ok(Vec::new()), |path| from_config(&path))?,
    );
    choices.extend(layer(Source::Environment, |flag| {
        variable(&flag.variable())
    }));
    choices.extend(command_line);
    drop_overridden(&mut choices);
    refuse_contradictions(&choices)?;

    let mut settings = Settings {
        mode: default_mode,
        ..Settings::default()
    };
    for choice in &choices {
        if let Err(expected) = (choice.flag.set)(&mut settings, &choice.value) {
            misuse!(
                "{}: \"{}\" will not do: {expected}",
                choice.origin(),
                brief(&choice.value, 60)
            );
        }
    }
    let is_misplaced = |choice: &&Choice| {
        choice.flag.name.starts_with("openrouter") && choice.is_on_command_line()
    };
    if let Some(choice) = choices
        .iter()
        .find(is_misplaced)
        .filter(|_| settings.provider != "openrouter")
    {
        misuse!("{} works only with --provider openrouter", choice.origin());
    }
    let routing = settings
        .extra_body
        .get("provider")
        .filter(|_| !settings.openrouter_provider_only.is_empty());
    if routing.is_some_and(|routing| {
        ["only", "order", "allow_fallbacks"]
            .iter()
            .any(|name| routing.get(name).is_some())
    }) {
        misuse!(
            "--extra-body cannot change the routing that --openrouter-provider-only sets; use one of them"
        );
    }
    settings.cwd = match settings.cwd.canonicalize() {
        Ok(folder) if folder.is_dir() => folder,
        _ => misuse!(
            "{} is not a folder; give the workspace with --cwd",
            settings.cwd.display()
        ),
    };
    Ok((settings, choices))
}

fn drop_overridden(choices: &mut Vec<Choice>) {
    // A URL or a model that was meant for one provider must not be used, and sent a key, for another.
    let providers: Vec<(Source, String)> = choices
        .iter()
        .filter(|c| c.flag.name == "provider")
        .map(|c| (c.source, c.value.clone()))
        .collect();
    let Some((top, chosen)) = providers.last() else {
        return;
    };
    let is_for_another = |source: Source| {
        source < *top
            && providers
                .iter()
                .any(|(layer, name)| *layer == source && name != chosen)
    };
    choices.retain(|c| {
        !(["base-url", "model", "review-model", "context-window"].contains(&c.flag.name)
            && is_for_another(c.source))
    });

    let setting = |choice: &Choice| match choice.flag.name {
        "prompt-file" => "prompt",
        "events" => "json",
        name => name.trim_start_matches("no-"),
    };
    let given: Vec<(&str, Source)> = choices
        .iter()
        .map(|choice| (setting(choice), choice.source))
        .collect();
    choices.retain(|choice| {
        !given
            .iter()
            .any(|(name, source)| *name == setting(choice) && *source > choice.source)
    });
}

fn refuse_contradictions(choices: &[Choice]) -> Result<()> {
    for rivals in [
        &MODES[..],
        &["prompt", "prompt-file"],
        &["json", "events"],
        &["show-files", "show-context"],
    ] {
        let given: Vec<&Choice> = choices
            .iter()
            .filter(|c| rivals.contains(&c.flag.name) && (!c.flag.value.is_empty() || c.is_on()))
            .collect();
        if let Some([a, b]) = given
            .windows(2)
            .find(|pair| pair[0].source == pair[1].source && pair[0].flag.name != pair[1].flag.name)
        {
            misuse!(
                "{} and {} contradict each other; give one of them",
                a.origin(),
                b.origin()
            );
        }
    }
    Ok(())
}

fn from_config(path: &Path) -> Result<Vec<Choice>> {
    let (text, shown) = (text_file(&path.to_string_lossy())?, path.display());
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let entries: Map<String, Value> = serde_json::from_str(&text)
        .or_else(|error| misuse!("{shown} is not a JSON object: {error}"))?;
    let mut choices = Vec::new();
    for (key, value) in entries {
        let Some(flag) = flags::named(&key) else {
            let advice = nearest(&key.replace('_', "-"), flags::all().map(|flag| flag.name));
            misuse!(
                "{shown}: there is no setting \"{key}\"; {}",
                advice.map_or("keys are flag names".into(), |name| format!(
                    "did you mean \"{name}\"?"
                ))
            );
        };
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), String::from)
        };
        let values = match &value {
            Value::Null => Vec::new(),
            Value::Array(items) if key == "file" => items.iter().map(text).collect(),
            Value::Array(items) if flag.value == "A,B" => items
                .iter()
                .map(text)
                .reduce(|all, item| all + "," + &item)
                .into_iter()
                .collect(),
            Value::String(_) => vec![text(&value)],
            Value::Bool(_) if flag.value.is_empty() => vec![text(&value)],
            Value::Number(_) if ["", "N", "X", "SECS", "USD"].contains(&flag.value) => {
                vec![text(&value)]
            }
            Value::Object(_) if flag.value == "JSON" => vec![text(&value)],
            _ => misuse!(
                "{shown}: \"{key}\" cannot be {}; it takes {}",
                brief(&text(&value), 60),
                if flag.value.is_empty() {
                    "true or false"
                } else {
                    flag.value
                }
            ),
        };
        choices.extend(values.into_iter().map(|value| Choice {
            flag,
            value,
            source: Source::ConfigFile,
        }));
    }
    Ok(choices)
}
