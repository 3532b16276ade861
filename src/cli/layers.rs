//! Settings from their layers: the default, the config file, its projects, `KODR_*`, and the command line.

use super::flag::{Flag, Takes};
use super::{Command, Verb, config, flags, mcp_config, values};
use crate::error::Result;
use crate::misuse;
use crate::settings::{Mode, Settings, variable};
use crate::text::brief;
use std::path::{Path, PathBuf};

/// What `--openrouter-provider-only` sets in the request's `provider` field.
const ROUTING_FIELDS: [&str; 3] = ["only", "order", "allow_fallbacks"];

/// Weakest first.
#[derive(Clone, PartialEq, PartialOrd)]
pub enum Source {
    Default,
    ConfigFile(PathBuf),
    /// One of the file's `projects`. The deeper of two folders is the stronger.
    Project {
        depth: usize,
        folder: String,
        file: PathBuf,
    },
    Environment,
    CommandLine,
}

/// One value that one layer gives for one flag.
#[derive(Clone)]
pub struct Choice {
    pub flag: &'static Flag,
    pub value: String,
    pub source: Source,
}

impl Choice {
    /// Where the user would look to change it.
    pub fn origin(&self) -> String {
        match &self.source {
            Source::Default => "default".to_owned(),
            Source::ConfigFile(path) => format!("\"{}\" in {}", self.flag.name, path.display()),
            Source::Project { folder, file, .. } => {
                format!("\"{}\" for {folder} in {}", self.flag.name, file.display())
            }
            Source::Environment => self.flag.variable(),
            Source::CommandLine => format!("--{}", self.flag.name),
        }
    }

    pub fn is_on_command_line(&self) -> bool {
        self.source == Source::CommandLine
    }

    /// A switch that is set to false contradicts nothing.
    fn is_in_effect(&self) -> bool {
        !self.flag.takes.is_switch() || values::switch(&self.value) != Ok(false)
    }

    fn is_rival_of(&self, other: &Choice) -> bool {
        let is_same_question = self.flag.rivals.is_some() && self.flag.rivals == other.flag.rivals;
        let is_other_flag = self.flag.setting() != other.flag.setting();
        is_same_question && is_other_flag && self.is_in_effect() && other.is_in_effect()
    }

    fn overrides(&self, other: &Choice) -> bool {
        let is_same_setting = self.flag.setting() == other.flag.setting();
        self.source > other.source && (is_same_setting || self.is_rival_of(other))
    }
}

/// Also returns the choices that are in force.
pub fn resolve(command: &Command, command_line: Vec<Choice>) -> Result<(Settings, Vec<Choice>)> {
    refuse_unused(command, &command_line)?;
    let mut choices = layer(Source::Default, |flag| flag.default.map(String::from));
    choices.extend(config::choices()?);
    choices.extend(layer(Source::Environment, |flag| {
        variable(&flag.variable())
    }));
    choices.retain(|choice| choice.flag.must_be_typed_for != Some(command.verb));
    choices.extend(command_line);
    drop_other_projects(&mut choices);

    drop_other_providers(&mut choices);
    let mcp_servers = mcp_config::take_servers(&mut choices);
    let given = choices.clone();
    choices.retain(|choice| !given.iter().any(|other| other.overrides(choice)));
    refuse_contradictions(&choices)?;

    let mut settings = Settings::default();
    if command.verb == Verb::Chat {
        settings.work.mode = Mode::Ask;
    }
    for choice in &choices {
        if let Err(expected) = choice.flag.takes.store(&mut settings, &choice.value) {
            misuse!(
                "{}: \"{}\" will not do: {expected}",
                choice.origin(),
                brief(&choice.value, 60)
            );
        }
    }
    check_against_provider(&settings, &choices)?;
    if flags::named(mcp_config::FLAG).is_some_and(|flag| flag.is_used_by(command.verb)) {
        mcp_config::load(&mcp_servers, &choices, &settings.cwd, &mut settings.mcp)?;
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

fn layer(source: Source, value_of: fn(&Flag) -> Option<String>) -> Vec<Choice> {
    let mut choices = Vec::new();
    for flag in flags::all() {
        if let Some(value) = value_of(flag) {
            choices.push(Choice {
                flag,
                value,
                source: source.clone(),
            });
        }
    }
    choices
}

/// A flag that is passed over would be a promise not kept: `kodr apply --dry-run` must not write.
/// The other layers serve every command, so they may hold more than this one uses.
pub fn refuse_unused(command: &Command, command_line: &[Choice]) -> Result<()> {
    let is_unused = |choice: &&Choice| !choice.flag.is_used_by(command.verb);
    if let Some(unused) = command_line.iter().find(is_unused) {
        misuse!(
            "kodr {} does not use {}; leave it out{}",
            command.name,
            unused.origin(),
            command.advice
        );
    }
    Ok(())
}

/// Keeps those whose folder holds the workspace.
fn drop_other_projects(choices: &mut Vec<Choice>) {
    let workspace = choices.iter().rfind(|choice| choice.flag.names_workspace);
    // A workspace that does not exist is in no project, and is refused later.
    let workspace = workspace.and_then(|choice| Path::new(&choice.value).canonicalize().ok());
    choices.retain(|choice| match (&choice.source, &workspace) {
        (Source::Project { folder, .. }, Some(workspace)) => workspace.starts_with(folder),
        (Source::Project { .. }, None) => false,
        _ => true,
    });
}

/// A URL or a model that was meant for one provider must not be used, and sent a key, for another.
fn drop_other_providers(choices: &mut Vec<Choice>) {
    let is_provider = |choice: &&Choice| matches!(choice.flag.takes, Takes::Provider(_));
    let providers: Vec<Choice> = choices.iter().filter(is_provider).cloned().collect();
    let Some(chosen) = providers.last() else {
        return;
    };
    choices.retain(|choice| {
        let is_project = matches!(choice.source, Source::Project { .. });
        // A project that names no provider means the one that the rest of the file names.
        let meant = providers.iter().rfind(|other| {
            let is_in_file = other.source != Source::Default && other.source < choice.source;
            other.source == choice.source || (is_project && is_in_file)
        });
        let is_for_other = meant.is_some_and(|meant| {
            meant.source < chosen.source
                && values::provider(&meant.value) != values::provider(&chosen.value)
        });
        !(choice.flag.follows_provider && is_for_other)
    });
}

fn refuse_contradictions(choices: &[Choice]) -> Result<()> {
    for (index, first) in choices.iter().enumerate() {
        if let Some(second) = choices[index..]
            .iter()
            .find(|other| other.is_rival_of(first))
        {
            misuse!(
                "{} and {} contradict each other; give one of them",
                first.origin(),
                second.origin()
            );
        }
    }
    Ok(())
}

fn check_against_provider(settings: &Settings, choices: &[Choice]) -> Result<()> {
    let model = &settings.model;
    for choice in choices.iter().filter(|choice| choice.is_on_command_line()) {
        if let Some(provider) = choice.flag.only_for_provider
            && provider != model.provider
        {
            misuse!("{} works only with --provider {provider}", choice.origin());
        }
    }
    if let Some(routing) = model.extra_body.get("provider")
        && !model.openrouter_provider_only.is_empty()
        && ROUTING_FIELDS
            .iter()
            .any(|name| routing.get(name).is_some())
    {
        misuse!(
            "--extra-body cannot change the routing that --openrouter-provider-only sets; use one of them"
        );
    }
    Ok(())
}
