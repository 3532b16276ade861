//! The help and the manual. Both are compiled in, so they work with nothing but the binary.

use super::flag::Flag;
use super::flags::{self, GROUPS};
use super::{COMMANDS, Invocation};
use crate::error::Result;
use crate::misuse;

macro_rules! pages {
    ($($topic:literal),*) => { [$(($topic, include_str!(concat!("../manual/", $topic, ".md")))),*] };
}

pub const TOPICS: &[(&str, &str)] = &pages![
    "usage",
    "chat",
    "editors",
    "settings",
    "providers",
    "context",
    "small-models",
    "mcp",
    "extending",
    "safety",
    "runs",
    "evals",
    "limits",
    "performance",
    "tour",
    "changelog"
];

/// Subjects whose page has another name.
const SUBJECTS: [(&str, &str); 4] = [
    ("skills", "extending"),
    ("hooks", "extending"),
    ("images", "extending"),
    ("acp", "editors"),
];

/// So many fit 80 columns.
const TOPICS_IN_A_ROW: usize = 8;

const EXAMPLES: &str = r#"kodr: a coding agent that shows the diff and the bill before anything changes

Examples:
  kodr "add a --verbose flag"                 a dry run; then: kodr apply
  kodr "fix the parser" --test "cargo test"   a diff that has already passed
  kodr "review my branch" --changes main...
  kodr chat --provider ollama --model qwen3
"#;

pub fn topic_names() -> String {
    let names: Vec<&str> = TOPICS.iter().map(|(topic, _)| *topic).collect();
    names.join(" ")
}

pub fn help(Invocation { words, ui, .. }: Invocation) -> Result<u8> {
    let Some(word) = words.first() else {
        ui.print(&overview());
        return Ok(0);
    };
    // A command that has no page of its own is described under "usage".
    let is_command = COMMANDS.iter().any(|command| command.name == word);
    match page(word).or_else(|| page("usage").filter(|_| is_command)) {
        Some(text) => ui.print(text),
        None => misuse!(
            "there is no topic \"{word}\"; the topics are: {}",
            topic_names()
        ),
    }
    Ok(0)
}

/// The start of a topic's name is enough, or of a subject's.
fn page(wanted: &str) -> Option<&'static str> {
    look_up(TOPICS, wanted).or_else(|| look_up(TOPICS, look_up(&SUBJECTS, wanted)?))
}

fn look_up(table: &[(&str, &'static str)], start: &str) -> Option<&'static str> {
    let (_, value) = table.iter().find(|(name, _)| name.starts_with(start))?;
    Some(value)
}

pub fn overview() -> String {
    let mut text = format!("{EXAMPLES}\nCommands:\n");
    for command in COMMANDS {
        let usage = format!("{} {}", command.name, command.arguments);
        text += &format!("  {usage:24} {}\n", command.about);
    }
    for (group, flags) in GROUPS {
        text += &format!("{group}:\n");
        // `--no-x` shares the line of `--x`.
        for flag in flags.iter().filter(|flag| flag.opposite.is_none()) {
            text += &flag_line(flag);
        }
    }
    text += "\nEach flag is also KODR_<FLAG> and a config key. Topics for `kodr help`:\n";
    for row in TOPICS.chunks(TOPICS_IN_A_ROW) {
        let names: Vec<&str> = row.iter().map(|(topic, _)| *topic).collect();
        text += &format!("  {}\n", names.join(" "));
    }
    text
}

fn flag_line(flag: &Flag) -> String {
    let mut usage = match flag.short {
        Some(letter) => format!("-{letter}, --{}", flag.name),
        None => format!("--{}", flag.name),
    };
    if let Some(opposite) = flags::all().find(|other| other.opposite == Some(flag.name)) {
        usage += &format!(", --{}", opposite.name);
    }
    let mut help = flag.help.to_owned();
    if let Some(placeholder) = flag.takes.placeholder() {
        usage += &format!(" {placeholder}");
        if let Some(default) = flag.default {
            help += &format!(" [{default}]");
        }
    }
    format!("  {usage:28} {help}\n")
}
