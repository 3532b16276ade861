//! The commands. Each reads its settings, calls down into the library, and hands the result to the front end.

mod acp;
mod chat;
mod completions;
mod config;
mod doctor;
mod editor;
mod eval;
pub mod flag;
pub mod flags;
pub mod help;
mod layers;
mod mcp_config;
mod models;
mod parse;
mod run;
mod saved;
mod task;
mod values;

use crate::error::Result;
use crate::misuse;
use crate::settings::Settings;
use crate::text::{decode, looks_binary, nearest, read_bounded};
use crate::ui::Ui;
use flag::Takes;
use layers::Choice;
use parse::CommandLine;

const MAX_TEXT_FILE_BYTES: usize = 1 << 20;

/// What a command is given.
pub struct Invocation {
    /// Those after the command's name.
    words: Vec<String>,
    settings: Settings,
    choices: Vec<Choice>,
    ui: &'static Ui,
}

/// How the flag table names a command.
#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Run,
    Chat,
    Acp,
    Diff,
    Show,
    Apply,
    Undo,
    History,
    Stats,
    Models,
    Doctor,
    Eval,
    Help,
    Completions,
}

/// Returns the exit code.
type Handler = fn(Invocation) -> Result<u8>;

pub struct Command {
    verb: Verb,
    pub name: &'static str,
    arguments: &'static str,
    about: &'static str,
    /// Ends the error about a flag that the command does not use.
    advice: &'static str,
    run: Handler,
}

const fn command(verb: Verb, name: &'static str, arguments: &'static str, run: Handler) -> Command {
    Command {
        verb,
        name,
        arguments,
        about: "",
        advice: "",
        run,
    }
}

impl Command {
    const fn about(mut self, text: &'static str) -> Command {
        self.about = text;
        self
    }

    const fn writes_for_real(mut self) -> Command {
        self.advice = ". It writes for real; `kodr diff` only shows the changes";
        self
    }
}

/// The first is the one that may be left out.
#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command(Verb::Run, "run", "PROMPT", run::run)
        .about("do a task, and show the diff and the bill"),
    command(Verb::Chat, "chat", "[PROMPT]", chat::chat)
        .about("work in a conversation"),
    command(Verb::Acp, "acp", "", acp::acp)
        .about("be the agent in an editor"),
    command(Verb::Diff, "diff", "[RUN]", saved::diff)
        .about("print a run's changes"),
    command(Verb::Show, "show", "[RUN]", saved::show)
        .about("print a run's transcript"),
    command(Verb::Apply, "apply", "[RUN]", saved::apply)
        .about("write them; with --test, only if it passes").writes_for_real(),
    command(Verb::Undo, "undo", "[RUN]", saved::undo)
        .about("take them back").writes_for_real(),
    command(Verb::History, "prompt-history", "", saved::history)
        .about("list the runs"),
    command(Verb::Stats, "stats", "", saved::stats)
        .about("add up outcomes, tokens and cost"),
    command(Verb::Models, "models", "[load|unload ID]", models::models)
        .about("list the server's models"),
    command(Verb::Doctor, "doctor", "", doctor::doctor)
        .about("check the settings, the server and rehearsal"),
    command(Verb::Eval, "eval", "DIR", eval::eval)
        .about("score models (--model A,B) on a folder of tasks"),
    command(Verb::Help, "help", "[TOPIC]", help::help)
        .about("read the manual"),
    command(Verb::Completions, "completions", "SHELL", completions::completions)
        .about("print completions for bash, zsh or fish"),
];

/// Returns the exit code.
pub fn main(ui: &'static Ui) -> Result<u8> {
    let mut line = parse::command_line()?;
    if line.wants_version {
        ui.print(concat!("kodr ", env!("CARGO_PKG_VERSION"), "\n"));
        return Ok(0);
    }
    if line.wants_help {
        ui.print(&help::overview());
        return Ok(0);
    }
    let command = take_command(&mut line)?;
    parse::at_most(command.arguments.split_whitespace().count(), &line.words)?;

    // The help must work even when the settings are broken.
    let (settings, choices) = if matches!(command.verb, Verb::Help | Verb::Completions) {
        layers::refuse_unused(command, &line.choices)?;
        (Settings::default(), Vec::new())
    } else {
        layers::resolve(command, line.choices)?
    };
    ui.configure(settings.output);
    crate::redact::start(&settings.cwd, &settings.commands.env);
    (command.run)(Invocation {
        words: line.words,
        settings,
        choices,
        ui,
    })
}

/// Takes the command's name off the front of the words. Without one, they are the task for `run`.
fn take_command(line: &mut CommandLine) -> Result<&'static Command> {
    let Some(word) = line.words.first() else {
        return Ok(&COMMANDS[0]);
    };
    if let Some(command) = COMMANDS.iter().find(|command| command.name == word) {
        line.words.remove(0);
        return Ok(command);
    }
    // In a conversation, one word such as "yes" is an ordinary message.
    let continues = line
        .choices
        .iter()
        .any(|choice| matches!(choice.flag.takes, Takes::Run(_)));
    if is_bare_word(word) && !continues {
        let advice = match nearest(word, COMMANDS.iter().map(|command| command.name)) {
            Some(name) => format!(" Did you mean `kodr {name}`?"),
            None => String::new(),
        };
        let task = line.words.join(" ");
        misuse!(
            "there is no command \"{word}\".{advice} To give a task, put it in quotes: kodr run \"{task}\""
        );
    }
    Ok(&COMMANDS[0])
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
    if path == "-" {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(std::fs::File::open(path)?))
}
