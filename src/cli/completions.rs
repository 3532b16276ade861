//! `kodr completions`: a script for each shell, made from the tables of commands and flags.

use super::flag::Flag;
use super::{COMMANDS, Invocation, flags, help};
use crate::error::Result;
use crate::misuse;
use crate::model::providers::PROVIDERS;

pub fn completions(Invocation { words, ui, .. }: Invocation) -> Result<u8> {
    let script = match words.first().map(String::as_str) {
        Some("bash") => bash(),
        Some("zsh") => zsh(),
        Some("fish") => fish(),
        _ => misuse!("expected `kodr completions bash`, zsh or fish"),
    };
    ui.print(&script);
    Ok(0)
}

fn command_names() -> String {
    let names: Vec<&str> = COMMANDS.iter().map(|command| command.name).collect();
    names.join(" ")
}

/// Words after which only certain others make sense.
fn followers() -> [(&'static str, String); 4] {
    let providers: Vec<&str> = PROVIDERS.iter().map(|provider| provider.name).collect();
    [
        ("--provider", providers.join(" ")),
        ("help", help::topic_names()),
        ("completions", "bash zsh fish".into()),
        ("models", "load unload".into()),
    ]
}

/// Without the characters that mean something to a shell.
fn description(flag: &Flag) -> String {
    flag.help.replace(['\'', '[', ']', ':'], "")
}

fn bash() -> String {
    let commands = command_names();
    let mut cases = String::new();
    for (word, next) in followers() {
        cases += &format!("    {word}) words='{next}' ;;\n");
    }
    let flags: String = flags::all()
        .map(|flag| format!("--{} ", flag.name))
        .collect();
    format!(
        r#"_kodr() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  [[ $COMP_CWORD == 1 ]] && words='{commands}'
  case ${{COMP_WORDS[COMP_CWORD-1]}} in
{cases}  esac
  [[ $word == -* ]] && words='{flags}--help --version'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _kodr kodr
"#
    )
}

fn zsh() -> String {
    let commands = command_names();
    let mut cases = String::new();
    for (word, next) in followers() {
        cases += &format!("    {word}) compadd {next}; return ;;\n");
    }
    let mut specs = String::new();
    for flag in flags::all() {
        let value = match flag.takes.placeholder() {
            Some(name) if flag.takes.needs_value() => format!(":{name}:_files"),
            _ => String::new(),
        };
        specs += &format!("    '*--{}[{}]{value}' \\\n", flag.name, description(flag));
    }
    // The last line lets the script be sourced, as well as be found on the fpath.
    format!(
        r#"#compdef kodr
_kodr() {{
  case $words[CURRENT-1] in
{cases}  esac
  _arguments \
{specs}    '1:command:({commands})' '*:file:_files'
}}
if [[ $funcstack[1] == _kodr ]]; then _kodr "$@"; else compdef _kodr kodr; fi
"#
    )
}

fn fish() -> String {
    let mut script = format!(
        "complete -c kodr -n __fish_use_subcommand -f -a '{}'\n",
        command_names()
    );
    for (word, next) in followers() {
        script += &match word.strip_prefix("--") {
            Some(flag) => format!("complete -c kodr -l {flag} -x -a '{next}'\n"),
            None => {
                format!("complete -c kodr -n '__fish_seen_subcommand_from {word}' -f -a '{next}'\n")
            }
        };
    }
    for flag in flags::all() {
        script += &format!("complete -c kodr -l {}", flag.name);
        if let Some(letter) = flag.short {
            script += &format!(" -s {letter}");
        }
        if flag.takes.needs_value() {
            script += " -r";
        }
        script += &format!(" -d '{}'\n", description(flag));
    }
    script
}
