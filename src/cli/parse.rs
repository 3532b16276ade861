//! The command line, on lexopt. A flag's value is the next word, whatever that looks like.

use super::flag::Flag;
use super::flags;
use super::layers::{Choice, Source};
use crate::error::{Error, Result};
use crate::text::nearest;
use crate::{clock, misuse};
use lexopt::{Arg, Parser, ValueExt};
use std::ffi::OsStr;

#[derive(Default)]
pub struct CommandLine {
    pub words: Vec<String>,
    pub choices: Vec<Choice>,
    pub wants_help: bool,
    pub wants_version: bool,
}

impl From<lexopt::Error> for Error {
    fn from(error: lexopt::Error) -> Error {
        Error::usage(format!("{error}; see `kodr --help`"))
    }
}

pub fn command_line() -> Result<CommandLine> {
    let mut parser = Parser::from_env();
    let mut line = CommandLine::default();
    while let Some(argument) = parser.next()? {
        let is_long = matches!(argument, Arg::Long(_));
        let flag = match argument {
            Arg::Value(word) => {
                line.words.push(word.string()?);
                continue;
            }
            Arg::Long("help") | Arg::Short('h') => {
                line.wants_help = true;
                break;
            }
            Arg::Long("version") | Arg::Short('V') => {
                line.wants_version = true;
                break;
            }
            Arg::Long(name) => flags::named(name).ok_or_else(|| unknown(&format!("--{name}")))?,
            Arg::Short(letter) => {
                let found = flags::all().find(|flag| flag.short == Some(letter));
                found.ok_or_else(|| unknown(&format!("-{letter}")))?
            }
        };
        let value = value(flag, is_long, &mut parser)?;
        line.choices.push(Choice {
            flag,
            value,
            source: Source::CommandLine,
        });
    }
    Ok(line)
}

fn value(flag: &Flag, is_long: bool, parser: &mut Parser) -> Result<String> {
    if flag.takes.is_switch() {
        return Ok("true".to_owned());
    }
    if flag.takes.needs_value() {
        return Ok(parser.value()?.string()?);
    }
    // What is left is a run that may be left out. In `-cy`, the rest of the word is more flags.
    if is_long && let Some(attached) = parser.optional_value() {
        return Ok(attached.string()?);
    }
    let next_word = parser
        .try_raw_args()
        .and_then(|mut words| words.next_if(names_run));
    match next_word {
        Some(run) => Ok(run.string()?),
        None => Ok("last".to_owned()),
    }
}

/// Any other word after `-c` is the task.
fn names_run(word: &OsStr) -> bool {
    word.to_str()
        .is_some_and(|word| word == "last" || clock::is_stamp(word))
}

fn unknown(flag: &str) -> Error {
    let guess = nearest(
        flag.trim_start_matches('-'),
        flags::all().map(|flag| flag.name),
    );
    let advice = match guess {
        // One letter is near to too much.
        Some(name) if flag.len() > 2 => format!("did you mean --{name}?"),
        _ => "see `kodr --help`. For a task that starts with a dash, use -p".to_owned(),
    };
    Error::usage(format!("there is no flag {flag}; {advice}"))
}

/// Fails if there are more than `count` words after the command.
pub fn at_most(count: usize, words: &[String]) -> Result<()> {
    match words.get(count) {
        Some(extra) => {
            misuse!("\"{extra}\" is one word too many; put a task in quotes, or see `kodr --help`")
        }
        None => Ok(()),
    }
}
