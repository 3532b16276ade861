//! The help, the manual and the completions. All are compiled in, so they work with nothing but the binary.

use super::flags::{self, Flag, GROUPS};
use super::{COMMANDS, Invocation};
use crate::error::Result;
use crate::misuse;

macro_rules! pages {
    ($($topic:literal),*) => { [$(($topic, include_str!(concat!("../manual/", $topic, ".md")))),*] };
}

pub const TOPICS: [(&str, &str); 11] = pages![
    "usage",
    "settings",
    "providers",
    "context",
    "safety",
    "runs",
    "evals",
    "limits",
    "performance",
    "tour",
    "changelog"
];

const EXAMPLES: &str = r#"kodr: a coding agent that shows the diff and the bill before anything changes

Examples:
  kodr "add a --verbose flag"                 a dry run; then: kodr apply
  kodr "fix the parser" --test "cargo test"   a diff that has already passed
  git diff | kodr "review this" --file -
  kodr chat --provider ollama --model qwen3
"#;

fn topic_names() -> String {
    TOPICS.map(|(topic, _)| topic).join(" ")
}

pub fn help(Invocation { words, ui, .. }: Invocation) -> Result<u8> {
    let is_command = |word: &str| COMMANDS.iter().any(|command| command.name == word);
    let page = |wanted: &str| {
        TOPICS
            .into_iter()
            .find(|(topic, _)| topic.starts_with(wanted))
            .map(|(_, text)| text)
    };
    match words.first().map(String::as_str) {
        None => ui.print(&overview()),
        Some(word) => match page(word).or_else(|| page("usage").filter(|_| is_command(word))) {
            Some(text) => ui.print(text),
            None => misuse!(
                "there is no topic \"{word}\"; the topics are: {}",
                topic_names()
            ),
        },
    }
    Ok(0)
}

fn overview() -> String {
    let mut text = format!("{EXAMPLES}\nCommands:\n");
    for command in &COMMANDS {
        text += &format!(
            "  {:24} {}\n",
            format!("{} {}", command.name, command.arguments),
            command.about
        );
    }
    for (group, flags) in GROUPS {
        text += &format!("{group}:\n");
        // A flag without help is the other half of the one before it.
        for flag in flags.iter().filter(|flag| !flag.help.is_empty()) {
            let short = flag
                .short
                .map_or(String::new(), |letter| format!("-{letter}, "));
            let opposite = flags::named(&format!("no-{}", flag.name))
                .map_or(String::new(), |other| format!(", --{}", other.name));
            let default = if flag.value.is_empty() || flag.default.is_empty() {
                String::new()
            } else {
                format!(" [{}]", flag.default)
            };
            text += &format!(
                "  {:28} {}{default}\n",
                format!("{short}--{}{opposite} {}", flag.name, flag.value).trim_end(),
                flag.help
            );
        }
    }
    format!(
        "{text}\nEach flag is also KODR_<FLAG> and a key of the config file. Topics: {}\n",
        topic_names().replacen(' ', "\n", 1)
    )
}

pub fn completions(Invocation { words, ui, .. }: Invocation) -> Result<u8> {
    ui.print(&match words.first().map(String::as_str) {
        Some("bash") => bash(),
        Some("zsh") => zsh(),
        Some("fish") => fish(),
        _ => misuse!("expected `kodr completions bash`, zsh or fish"),
    });
    Ok(0)
}

fn command_names() -> String {
    COMMANDS.map(|command| command.name).join(" ")
}

/// Words after which only certain others make sense.
fn followers() -> [(&'static str, String); 4] {
    let providers = crate::model::providers::PROVIDERS
        .map(|provider| provider.name)
        .join(" ");
    [
        ("--provider", providers),
        ("help", topic_names()),
        ("completions", "bash zsh fish".into()),
        ("models", "load unload".into()),
    ]
}

/// Without the characters that mean something to a shell.
fn description(flag: &Flag) -> String {
    flag.help.replace(['\'', '[', ']', ':'], "")
}

fn bash() -> String {
    let cases: String = followers()
        .map(|(word, next)| format!("    {word}) words='{next}' ;;\n"))
        .concat();
    let names: Vec<String> = flags::all()
        .map(|flag| format!("--{}", flag.name))
        .collect();
    format!(
        "_kodr() {{\n  local word=${{COMP_WORDS[COMP_CWORD]}} words=\n  [[ $COMP_CWORD == 1 ]] && words='{}'\n  \
         case ${{COMP_WORDS[COMP_CWORD-1]}} in\n{cases}  esac\n  [[ $word == -* ]] && words='{} --help --version'\n  \
         COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}}\ncomplete -o default -F _kodr kodr\n",
        command_names(),
        names.join(" ")
    )
}

fn zsh() -> String {
    let cases: String = followers()
        .map(|(word, next)| format!("    {word}) compadd {next}; return ;;\n"))
        .concat();
    let spec = |flag: &Flag| {
        let value = if flag.value.is_empty() || flag.value.starts_with('[') {
            String::new()
        } else {
            format!(":{}:_files", flag.value)
        };
        format!("    '*--{}[{}]{value}' \\\n", flag.name, description(flag))
    };
    format!(
        "#compdef kodr\n_kodr() {{\n  case $words[CURRENT-1] in\n{cases}  esac\n  _arguments \\\n{}    '1:command:({})' '*:file:_files'\n}}\n\
         if [[ $funcstack[1] == _kodr ]]; then _kodr \"$@\"; else compdef _kodr kodr; fi\n",
        flags::all().map(spec).collect::<String>(),
        command_names()
    )
}

fn fish() -> String {
    let mut text = format!(
        "complete -c kodr -n __fish_use_subcommand -f -a '{}'\n",
        command_names()
    );
    for (word, next) in followers() {
        text += &match word.strip_prefix("--") {
            Some(flag) => format!("complete -c kodr -l {flag} -x -a '{next}'\n"),
            None => {
                format!("complete -c kodr -n '__fish_seen_subcommand_from {word}' -f -a '{next}'\n")
            }
        };
    }
    for flag in flags::all() {
        let short = flag
            .short
            .map_or(String::new(), |letter| format!(" -s {letter}"));
        let takes_value = if flag.value.is_empty() || flag.value.starts_with('[') {
            ""
        } else {
            " -r"
        };
        text += &format!(
            "complete -c kodr -l {}{short}{takes_value} -d '{}'\n",
            flag.name,
            description(flag)
        );
    }
    text
}
