//! The one flag table. The parser, the environment, the config file, the help and the completions all read it.

use super::values::{
    Parsed, at_least, extra_body, filled, list, mode, number, positive, size, switch,
    variable_names,
};
use crate::model::providers;
use crate::settings::{Mode, Settings};

pub struct Flag {
    pub name: &'static str,
    pub short: Option<char>,
    /// What the value is called in the help. Empty for a switch.
    pub value: &'static str,
    /// Empty for none.
    pub default: &'static str,
    pub help: &'static str,
    /// A switch's value is "true" on the command line, and may be false in the other layers.
    pub set: Setter,
}

type Setter = fn(&mut Settings, &str) -> Parsed<()>;

const fn flag(
    name: &'static str,
    value: &'static str,
    default: &'static str,
    help: &'static str,
    set: Setter,
) -> Flag {
    Flag {
        name,
        short: None,
        value,
        default,
        help,
        set,
    }
}

impl Flag {
    const fn or(self, short: char) -> Flag {
        Flag {
            short: Some(short),
            ..self
        }
    }

    pub fn variable(&self) -> String {
        format!("KODR_{}", self.name.to_uppercase().replace('-', "_"))
    }
}

/// Stores a parsed value in a field of the settings.
macro_rules! set {
    ($field:ident = |$value:ident| $parsed:expr) => {
        |settings, $value| {
            settings.$field = $parsed;
            Ok(())
        }
    };
}

pub const MODES: [&str; 4] = ["dry-run", "rehearse", "ask", "yes"];

pub fn all() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|(_, flags)| flags.iter())
}

pub fn named(name: &str) -> Option<&'static Flag> {
    all().find(|flag| flag.name == name)
}

#[rustfmt::skip]
pub const GROUPS: [(&str, &[Flag]); 6] = [
    ("Task", &[
        flag("prompt", "TEXT", "", "the task, whatever it starts with", set!(prompt = |v| Some(v.into()))).or('p'),
        flag("prompt-file", "PATH", "", "read the task from a file; - is standard input", set!(prompt_file = |v| Some(v.into()))),
        flag("cwd", "DIR", ".", "the workspace", set!(cwd = |v| v.into())),
        flag("continue", "[RUN]", "", "go on from a saved run and its draft", set!(continue_run = |v| Some(v.into()))).or('c'),
        flag("test", "COMMAND", "", "must pass; a failure goes back to the model", set!(test = |v| Some(filled(v)?))),
        flag("review", "", "", "have the diff reviewed in a fresh conversation", set!(review = |v| switch(v)?)),
        flag("review-model", "ID", "", "the same, by another model", set!(review_model = |v| Some(filled(v)?))),
        flag("memory", "", "", "propose lessons for .kodr/MEMORY.md", set!(memory = |v| switch(v)?)),
    ]),
    ("Mode", &[
        flag("dry-run", "", "", "keep edits in the draft (the default)", |s, v| mode(s, v, Mode::DryRun)),
        flag("rehearse", "", "", "the same, with commands in a sandbox", |s, v| mode(s, v, Mode::Rehearse)),
        flag("ask", "", "", "confirm each edit and command (chat's default)", |s, v| mode(s, v, Mode::Ask)),
        flag("yes", "", "", "write edits and run commands unasked", |s, v| mode(s, v, Mode::Yes)).or('y'),
        flag("env", "A,B", "", "more variables for commands", |s, v| variable_names(v).map(|names| s.env.extend(names))),
        flag("allow-fetch", "", "", "let the model fetch public web pages", set!(allow_fetch = |v| switch(v)?)),
    ]),
    ("Model", &[
        flag("provider", "NAME", "lmstudio", "also: ollama, openrouter, generic", set!(provider = |v| providers::named(&v.trim().to_lowercase()).map_err(|e| e.message)?.name.into())),
        flag("base-url", "URL", "", "the server, usually ending in /v1", set!(base_url = |v| Some(v.trim().into()))),
        flag("model", "ID", "", "without it, the model that is loaded", set!(model = |v| Some(filled(v.trim())?))),
        flag("context-window", "N", "", "in tokens; without it, the server is asked", set!(context_window = |v| Some(size(1, v)?))),
        flag("stream", "", "true", "stream replies", set!(stream = |v| switch(v)?)),
        flag("no-stream", "", "", "", set!(stream = |v| !switch(v)?)),
        flag("tools", "", "true", "tool calls, or whole files as JSON", set!(tools = |v| switch(v)?)),
        flag("no-tools", "", "", "", set!(tools = |v| !switch(v)?)),
        flag("reasoning", "", "", "switch thinking on or off", set!(reasoning = |v| Some(switch(v)?))),
        flag("no-reasoning", "", "", "", set!(reasoning = |v| switch(v)?.then_some(false))),
        flag("temperature", "X", "", "without it, the server's or the model's own", set!(temperature = |v| Some(number(v)?))),
        flag("extra-body", "JSON", "", "more request fields, such as top_p", set!(extra_body = |v| extra_body(v)?)),
        flag("system-prompt-file", "PATH", "", "replaces the base prompt", set!(system_prompt_file = |v| Some(v.into()))),
        flag("openrouter-provider-only", "A,B", "", "only these, in this order", set!(openrouter_provider_only = |v| list(v)?)),
        flag("openrouter-no-zdr", "", "", "allow endpoints that retain data", set!(openrouter_no_zdr = |v| switch(v)?)),
        flag("openrouter-allow-data-collection", "", "", "allow those that collect it", set!(openrouter_allow_data_collection = |v| switch(v)?)),
    ]),
    ("Context", &[
        flag("file", "PATH", "", "send it first; repeats; - is standard input", |s, v| filled(v).map(|path| s.files.push(path))),
        flag("show-files", "", "", "list what would be sent, and why", set!(show_files = |v| switch(v)?)),
        flag("show-context", "", "", "print what would be sent", set!(show_context = |v| switch(v)?)),
        flag("no-agents-md", "", "", "leave out AGENTS.md", set!(no_agents_md = |v| switch(v)?)),
        flag("max-file-bytes", "N", "20480", "the most sent of one file", set!(max_file_bytes = |v| size(0, v)?)),
        flag("max-context-bytes", "N", "81920", "the most sent in all", set!(max_context_bytes = |v| size(0, v)?)),
    ]),
    ("Limits", &[
        flag("max-turns", "N", "50", "model turns in the run", set!(max_turns = |v| at_least(1, v)?)),
        flag("max-tokens", "N", "", "tokens in the run", set!(max_tokens = |v| Some(at_least(1, v)?))),
        flag("max-cost", "USD", "", "cost of the run", set!(max_cost = |v| Some(positive(v)?))),
        flag("max-output-tokens", "N", "", "tokens in one reply", set!(max_output_tokens = |v| Some(size(1, v)?))),
        flag("timeout", "SECS", "600", "silence from the server", set!(timeout = |v| positive(v)?)),
        flag("retries", "N", "3", "further tries of a failed request", set!(retries = |v| at_least(0, v)?)),
        flag("command-timeout", "SECS", "600", "one command", set!(command_timeout = |v| positive(v)?)),
        flag("heal-turns", "N", "3", "rounds to fix a failing --test", set!(heal_turns = |v| at_least(0, v)?)),
        flag("repeats", "N", "1", "runs of each task in eval", set!(repeats = |v| at_least(1, v)?)),
    ]),
    ("Output", &[
        flag("json", "", "", "print the result as JSON", set!(json = |v| switch(v)?)),
        flag("events", "", "", "stream JSON lines", set!(events = |v| switch(v)?)),
        flag("quiet", "", "", "print only the result", set!(quiet = |v| switch(v)?)),
    ]),
];
