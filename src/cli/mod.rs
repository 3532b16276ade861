//! The commands. Each reads its settings, calls down into the library, and hands the result to the front end.

mod chat;
mod doctor;
mod eval;
pub mod flags;
pub mod help;
mod layers;
mod models;
mod parse;
mod run;
mod saved;
mod values;

use crate::error::Result;
use crate::misuse;
use crate::settings::{Mode, Settings};
use crate::text::{decode, looks_binary, nearest, read_bounded};
use crate::ui::Ui;
use layers::Choice;

const MAX_TEXT_FILE_BYTES: usize = 1 << 20;

/// What a command is given.
pub struct Invocation {
    /// Those after the command's name.
    words: Vec<String>,
    settings: Settings,
    choices: Vec<Choice>,
    ui: &'static Ui,
}

pub struct Command {
    pub name: &'static str,
    arguments: &'static str,
    about: &'static str,
    /// Returns the exit code.
    run: fn(Invocation) -> Result<u8>,
}

#[rustfmt::skip]
pub const COMMANDS: [Command; 13] = [
    Command { name: "run", arguments: "PROMPT", about: "do a task, and show the diff and the bill", run: run::run },
    Command { name: "chat", arguments: "[PROMPT]", about: "work in a conversation", run: chat::chat },
    Command { name: "diff", arguments: "[RUN]", about: "print a run's changes", run: saved::diff },
    Command { name: "show", arguments: "[RUN]", about: "print a run's transcript", run: saved::show },
    Command { name: "apply", arguments: "[RUN]", about: "write them; with --test, only if it passes", run: saved::apply },
    Command { name: "undo", arguments: "[RUN]", about: "take them back", run: saved::undo },
    Command { name: "prompt-history", arguments: "", about: "list the runs", run: saved::history },
    Command { name: "stats", arguments: "", about: "add up outcomes, tokens and cost", run: saved::stats },
    Command { name: "models", arguments: "[load|unload ID]", about: "list the server's models", run: models::models },
    Command { name: "doctor", arguments: "", about: "check the settings, the server and rehearsal", run: doctor::doctor },
    Command { name: "eval", arguments: "DIR", about: "score models (--model A,B) on a folder of tasks", run: eval::eval },
    Command { name: "help", arguments: "[TOPIC]", about: "read the manual", run: help::help },
    Command { name: "completions", arguments: "SHELL", about: "print completions for bash, zsh or fish", run: help::completions },
];

pub fn main(ui: &'static Ui) -> Result<u8> {
    let mut line = parse::command_line()?;
    if line.wants_version {
        ui.print(concat!("kodr ", env!("CARGO_PKG_VERSION"), "\n"));
        return Ok(0);
    }
    if line.wants_help {
        line.words = vec!["help".to_owned()];
    }
    let named = line
        .words
        .first()
        .and_then(|word| COMMANDS.iter().find(|command| command.name == word));
    if named.is_some() {
        line.words.remove(0);
    } else if let Some(word) = line.words.first().filter(|word| {
        is_bare_word(word) && !line.choices.iter().any(|c| c.flag.name == "continue")
    }) {
        let advice = nearest(word, COMMANDS.iter().map(|command| command.name))
            .map_or(String::new(), |name| {
                format!(" Did you mean `kodr {name}`?")
            });
        let task = line.words.join(" ");
        misuse!(
            "there is no command \"{word}\".{advice} To give a task, put it in quotes: kodr run \"{task}\""
        );
    }
    let command = named.unwrap_or(&COMMANDS[0]);
    parse::at_most(command.arguments.split_whitespace().count(), &line.words)?;
    // The help must work even when the settings are broken.
    let (settings, choices) = match command.name {
        "help" | "completions" => Default::default(),
        name => layers::resolve(
            line.choices,
            if name == "chat" {
                Mode::Ask
            } else {
                Mode::DryRun
            },
        )?,
    };
    ui.configure(&settings);
    (command.run)(Invocation {
        words: line.words,
        settings,
        choices,
        ui,
    })
}

/// More likely a mistyped command than a task. Scripts without spaces, such as Chinese, are tasks.
fn is_bare_word(word: &str) -> bool {
    word.is_ascii() && !word.is_empty() && !word.contains(char::is_whitespace)
}

/// A prompt or a config file. The path "-" is standard input.
fn text_file(path: &str) -> Result<String> {
    let bytes = match open(path).and_then(|file| read_bounded(file, MAX_TEXT_FILE_BYTES)) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => {
            misuse!(
                "{path} is over the limit of {} MiB for a prompt or a config file",
                MAX_TEXT_FILE_BYTES >> 20
            )
        }
        Err(error) => misuse!("cannot read {path}: {error}"),
    };
    if looks_binary(&bytes) || std::str::from_utf8(&bytes).is_err() {
        misuse!("{path} is not UTF-8 text (perhaps Latin-1 or UTF-16); save it as UTF-8");
    }
    Ok(decode(&bytes).replace("\r\n", "\n"))
}

fn open(path: &str) -> std::io::Result<Box<dyn std::io::Read>> {
    Ok(if path == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path)?)
    })
}
