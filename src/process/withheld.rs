//! A command gets few of the user's variables. If it fails for want of another, the model must not try to fix the code,
//! nor the user believe it broken. Nothing reports such a want, so this looks for signs of one.

use crate::event::Front;
use crate::keys;
use crate::text::{read_bounded, some_of};
use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// The start of a variable's name, and in lower case what programs print when they lack it.
#[rustfmt::skip]
const SIGNS: &[(&str, &[&str])] = &[
    ("LD_LIBRARY_PATH", &["shared object", "shared librar"]),
    ("DYLD_", &["library not loaded"]),
    ("SSH_AUTH_SOCK", &["publickey", "authentication agent"]),
    ("PKG_CONFIG_", &["pkg-config"]),
    ("CLASSPATH", &["classnotfound", "noclassdeffound", "load main class"]),
    ("DISPLAY", &["open display"]),
    ("DOCKER_", &["docker daemon"]),
    ("AWS_", &["credentials"]),
    ("GOOGLE_APPLICATION_", &["credentials"]),
    ("GIT_AUTHOR_", &["who you are"]),
    ("GIT_COMMITTER_", &["who you are"]),
    ("PGHOST", &["pgsql"]),
    ("KUBECONFIG", &["connection to the server"]),
    ("NODE_EXTRA_CA_CERTS", &["certificate"]),
    ("REQUESTS_CA_BUNDLE", &["certificate"]),
    ("HTTP_PROXY", SIGNS_OF_NO_ROUTE),
    ("HTTPS_PROXY", SIGNS_OF_NO_ROUTE),
];
const SIGNS_OF_NO_ROUTE: &[&str] = &[
    "not resolve",
    "name resolution",
    "enotfound",
    "eai_again",
    "unreachable",
];
/// A shell sets these itself.
const SET_BY_SHELL: &[&str] = &[
    "_", "PWD", "OLDPWD", "SHLVL", "HOSTNAME", "COLUMNS", "LINES",
];
const MAX_SCRIPT_FILES: usize = 8;
const MAX_SCRIPT_BYTES: usize = 64 * 1024;

thread_local! {
    /// The user needs to hear of each only once.
    static TOLD: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// The variables that kodr has and a command lacks.
pub struct Withheld {
    names: Vec<String>,
    arguments: String,
    folder: PathBuf,
}

impl Withheld {
    pub fn from(command: &Command) -> Withheld {
        let mut names = Vec::new();
        for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
            let is_given = command.get_envs().any(|(given, _)| given == name.as_str());
            let is_kodrs = name.starts_with("KODR_") || keys::VARIABLES.contains(&name.as_str());
            if !is_given && !is_kodrs && !SET_BY_SHELL.contains(&name.as_str()) {
                names.push(name);
            }
        }
        let arguments: Vec<_> = command
            .get_args()
            .map(|argument| argument.to_string_lossy())
            .collect();
        Withheld {
            names,
            arguments: arguments.join(" "),
            folder: command
                .get_current_dir()
                .map_or(PathBuf::new(), PathBuf::from),
        }
    }

    /// For the `output` of a failure: a sentence, if one of the variables may be its cause.
    pub fn explain(mut self, output: &str, front: Front) -> Option<String> {
        let (script, lower_case) = (self.script(), output.to_ascii_lowercase());
        self.names.retain(|name| {
            let upper_case = name.to_ascii_uppercase();
            let signs = SIGNS
                .iter()
                .filter(|(start, _)| upper_case.starts_with(start));
            let has_sign = signs
                .flat_map(|(_, signs)| *signs)
                .any(|sign| lower_case.contains(sign));
            has_sign || is_named(name, output) || is_named(name, &script)
        });
        let (names, first) = (some_of(&self.names), self.names.first()?.clone());
        TOLD.with_borrow_mut(|told| {
            if !self.names.iter().all(|name| told.contains(name)) {
                front.notice(&format!(
                    "that command was not given your {names}; if it needs that, add --env {first}"
                ));
                told.append(&mut self.names);
            }
        });
        Some(format!(
            "[kodr withholds {names} from commands. If that is the cause, the user must add --env {first}.]"
        ))
    }

    /// The command line, and the small files that it names. A script may read a variable and fail without a word.
    fn script(&self) -> String {
        let mut script = self.arguments.clone();
        let paths = self
            .arguments
            .split_whitespace()
            .map(|word| self.folder.join(word));
        for path in paths.filter(|path| path.is_file()).take(MAX_SCRIPT_FILES) {
            if let Ok(Some(bytes)) =
                fs::File::open(path).and_then(|file| read_bounded(file, MAX_SCRIPT_BYTES))
            {
                script = script + "\n" + &String::from_utf8_lossy(&bytes);
            }
        }
        script
    }
}

/// A name such as `CI` or `name` is also a plain word, and counts only after a `$` or in quotes.
fn is_named(name: &str, text: &str) -> bool {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let is_distinct = name.contains('_') || (name.len() > 3 && !name.contains(char::is_lowercase));
    text.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let is_whole = !before.ends_with(is_in_word) && !after.starts_with(is_in_word);
        // A script that sets it does not lack it.
        is_whole
            && !after.starts_with('=')
            && (is_distinct || before.ends_with(['$', '{', '\'', '"']))
    })
}
