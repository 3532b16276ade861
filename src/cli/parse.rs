//! The command line, on lexopt. A flag's value is the next word, whatever that looks like.

use super::flags::{self, Flag};
use super::layers::{Choice, Source};
use crate::error::{Error, Result};
use crate::text::nearest;
use crate::{clock, misuse};
use lexopt::{Arg, Parser, ValueExt};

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
    let (mut parser, mut line) = (Parser::from_env(), CommandLine::default());
    while let Some(argument) = parser.next()? {
        let flag = match argument {
            Arg::Value(word) => {
                line.words.push(word.string()?);
                continue;
            }
            Arg::Long("help") | Arg::Short('h') => {
                return Ok(CommandLine {
                    wants_help: true,
                    ..line
                });
            }
            Arg::Long("version") | Arg::Short('V') => {
                return Ok(CommandLine {
                    wants_version: true,
                    ..line
                });
            }
            Arg::Long(name) => flags::named(name).ok_or_else(|| unknown(&format!("--{name}")))?,
            Arg::Short(letter) => flags::all()
                .find(|flag| flag.short == Some(letter))
                .ok_or_else(|| unknown(&format!("-{letter}")))?,
        };
        let is_long = matches!(argument, Arg::Long(_));
        line.choices.push(Choice {
            flag,
            value: value(flag, is_long, &mut parser)?,
            source: Source::CommandLine,
        });
    }
    Ok(line)
}

fn value(flag: &Flag, is_long: bool, parser: &mut Parser) -> Result<String> {
    if flag.value.is_empty() {
        return Ok("true".to_owned());
    }
    if flag.name != "continue" {
        return Ok(parser.value()?.string()?);
    }
    let names_run = |word: &std::ffi::OsStr| {
        word.to_str()
            .is_some_and(|word| word == "last" || clock::is_stamp(word))
    };
    let attached = if is_long {
        parser.optional_value()
    } else {
        None
    };
    let run = attached.or_else(|| parser.try_raw_args()?.next_if(names_run));
    Ok(run.map_or(Ok("last".to_owned()), ValueExt::string)?)
}

fn unknown(flag: &str) -> Error {
    let advice = match nearest(
        flag.trim_start_matches('-'),
        flags::all().map(|flag| flag.name),
    )
    .filter(|_| flag.len() > 2)
    {
        Some(name) => format!("did you mean --{name}?"),
        None => "see `kodr --help`. For a task that starts with a dash, use -p".to_owned(),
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
