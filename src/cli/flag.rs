//! What one row of the flag table can say: the flag's type, the commands that use it, and its rivals.
//! The rules in `parse` and `layers` go by these declarations, and never by a flag's name.

use super::Verb;
use super::values::{self, Parsed};
use crate::settings::{Mode, Settings};
use serde_json::{Map, Value};

pub struct Flag {
    pub name: &'static str,
    pub short: Option<char>,
    pub takes: Takes,
    pub default: Option<&'static str>,
    pub help: &'static str,
    /// On the command line of any other command, the flag is an error.
    pub commands: &'static [Verb],
    /// This command heeds the flag only on its command line, not from the environment or the config file.
    pub must_be_typed_for: Option<Verb>,
    pub rivals: Option<Rivals>,
    /// For `--no-x`, the name of `--x`. Of the two, the last one given wins.
    pub opposite: Option<&'static str>,
    /// Its value makes sense only with the provider that was chosen beside it.
    pub follows_provider: bool,
    pub only_for_provider: Option<&'static str>,
    /// Its value decides which of the config file's `projects` count.
    pub names_workspace: bool,
}

type Set<T> = fn(&mut Settings, T);

/// A flag's type, with the function that stores a value of that type. A string is the value's name in the help.
#[derive(Clone, Copy)]
pub enum Takes {
    /// No value on the command line; true or false in the other layers.
    Switch(Set<bool>),
    /// A switch that selects this mode.
    Mode(Mode),
    /// Any text, even none.
    AnyText(&'static str, Set<String>),
    /// Text that is not blank.
    Text(&'static str, Set<String>),
    /// A path, and each use of the flag adds one more.
    Paths(Set<String>),
    /// Shown without its password.
    Url(Set<String>),
    Provider(Set<String>),
    /// A saved run. It may be left out, and then means the last.
    Run(Set<String>),
    /// Names with commas between them.
    List(Set<Vec<String>>),
    /// The same, for environment variables.
    Variables(Set<Vec<String>>),
    /// A whole number, no less than the one given here.
    Count(u32, Set<u32>),
    /// Zero or more.
    Number(&'static str, Set<f64>),
    /// More than zero.
    Positive(&'static str, Set<f64>),
    RequestFields(Set<Map<String, Value>>),
}

/// Flags that answer the same question. Two in one layer are an error, and a stronger layer's silences a weaker one's.
#[derive(Clone, Copy, PartialEq)]
pub enum Rivals {
    Mode,
    Prompt,
    Format,
    Preview,
}

impl Takes {
    /// What the help calls the value. A switch has none.
    pub fn placeholder(self) -> Option<&'static str> {
        match self {
            Takes::Switch(_) | Takes::Mode(_) => None,
            Takes::AnyText(name, _) | Takes::Text(name, _) => Some(name),
            Takes::Number(name, _) | Takes::Positive(name, _) => Some(name),
            Takes::Paths(_) => Some("PATH"),
            Takes::Url(_) => Some("URL"),
            Takes::Provider(_) => Some("NAME"),
            Takes::Run(_) => Some("[RUN]"),
            Takes::List(_) | Takes::Variables(_) => Some("A,B"),
            Takes::Count(..) => Some("N"),
            Takes::RequestFields(_) => Some("JSON"),
        }
    }

    pub fn is_switch(self) -> bool {
        self.placeholder().is_none()
    }

    /// Whether the next word on the command line is always its value.
    pub fn needs_value(self) -> bool {
        !self.is_switch() && !matches!(self, Takes::Run(_))
    }

    /// Parses `text` and stores it. The error says what was expected.
    pub fn store(self, settings: &mut Settings, text: &str) -> Parsed<()> {
        match self {
            Takes::Switch(set) => set(settings, values::switch(text)?),
            Takes::Mode(mode) => values::mode(&mut settings.work.mode, text, mode)?,
            Takes::AnyText(_, set) | Takes::Run(set) => set(settings, text.to_owned()),
            Takes::Text(_, set) | Takes::Paths(set) => set(settings, values::filled(text)?),
            Takes::Url(set) => set(settings, text.trim().to_owned()),
            Takes::Provider(set) => set(settings, values::provider(text)?),
            Takes::List(set) => set(settings, values::list(text)?),
            Takes::Variables(set) => set(settings, values::variable_names(text)?),
            Takes::Count(minimum, set) => set(settings, values::at_least(minimum, text)?),
            Takes::Number(_, set) => set(settings, values::number(text)?),
            Takes::Positive(_, set) => set(settings, values::positive(text)?),
            Takes::RequestFields(set) => set(settings, values::extra_body(text)?),
        }
        Ok(())
    }
}

/// Starts a row. The methods below add what only some flags have.
pub const fn flag(name: &'static str, commands: &'static [Verb], takes: Takes) -> Flag {
    Flag {
        name,
        short: None,
        takes,
        default: None,
        help: "",
        commands,
        must_be_typed_for: None,
        rivals: None,
        opposite: None,
        follows_provider: false,
        only_for_provider: None,
        names_workspace: false,
    }
}

impl Flag {
    pub const fn help(mut self, text: &'static str) -> Flag {
        self.help = text;
        self
    }

    pub const fn short(mut self, letter: char) -> Flag {
        self.short = Some(letter);
        self
    }

    pub const fn default(mut self, value: &'static str) -> Flag {
        self.default = Some(value);
        self
    }

    pub const fn rivals(mut self, rivals: Rivals) -> Flag {
        self.rivals = Some(rivals);
        self
    }

    pub const fn opposite_of(mut self, name: &'static str) -> Flag {
        self.opposite = Some(name);
        self
    }

    pub const fn must_be_typed_for(mut self, command: Verb) -> Flag {
        self.must_be_typed_for = Some(command);
        self
    }

    pub const fn follows_provider(mut self) -> Flag {
        self.follows_provider = true;
        self
    }

    pub const fn only_for_provider(mut self, provider: &'static str) -> Flag {
        self.only_for_provider = Some(provider);
        self
    }

    pub const fn names_workspace(mut self) -> Flag {
        self.names_workspace = true;
        self
    }

    /// `kodr doctor` takes every flag, since its job is to show what they come to.
    pub fn is_used_by(&self, command: Verb) -> bool {
        command == Verb::Doctor || self.commands.contains(&command)
    }

    /// The same for a flag and for its opposite.
    pub fn setting(&self) -> &'static str {
        self.opposite.unwrap_or(self.name)
    }

    pub fn variable(&self) -> String {
        format!("KODR_{}", self.name.to_uppercase().replace('-', "_"))
    }
}
