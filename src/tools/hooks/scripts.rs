//! The files that a hook is made of. A model that could rewrite one unnoticed would be its own judge.

use crate::settings::with_home;
use crate::text::{decode, fingerprint, read_bounded};
use crate::tools::ToolContext;
use crate::workspace::names::{extension, file_name, stem};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Their arguments are mostly words to match or to print, which may well be the name of a file that is to be edited.
const NOT_RUNNING_THEIR_ARGUMENTS: [&str; 10] = [
    "grep", "egrep", "rg", "echo", "printf", "test", "[", "[[", "case", "tee",
];
const SHELL_WORDS: [&str; 7] = ["!", "{", "if", "then", "elif", "else", "do"];
/// A larger file is a compiled program, and is known by its size and time.
const MAX_SCRIPT_BYTES: usize = 1 << 20;

pub struct Script {
    /// As the command has it.
    pub name: String,
    path: PathBuf,
    text: String,
    fingerprint: Option<u64>,
}

impl Script {
    /// Takes the file as it is now for the user's own version.
    pub fn refresh(&mut self) {
        self.fingerprint = look_at(&self.path).1;
    }

    pub fn has_changed(&self) -> bool {
        look_at(&self.path).1 != self.fingerprint
    }

    /// `file` is absolute. It may be the link that the command names, or what that leads to.
    pub fn is(&self, file: &Path) -> bool {
        self.path == file || self.path.canonicalize().is_ok_and(|real| real == file)
    }

    /// By the file's name, or for Python by the name that would import it.
    fn mentions(&self, path: &str) -> bool {
        let name = file_name(path);
        let mut words = self.text.split(|c: char| !c.is_alphanumeric() && c != '_');
        self.text.contains(name)
            || (extension(name) == "py" && words.any(|word| word == stem(name)))
    }
}

/// A file's text, and its fingerprint if it is a regular file.
fn look_at(path: &Path) -> (String, Option<u64>) {
    let Some(found) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
        return (String::new(), None);
    };
    match fs::File::open(path).and_then(|file| read_bounded(file, MAX_SCRIPT_BYTES)) {
        Ok(Some(bytes)) => (decode(&bytes).into_owned(), Some(fingerprint(&bytes))),
        _ => (String::new(), Some(found.len() ^ found.ctime() as u64)),
    }
}

/// The files that exist, and that `command` may run or take its rules from.
pub fn named_by(command: &str, root: &Path) -> Vec<Script> {
    let mut scripts = Vec::new();
    for mut words in simple_commands(command) {
        words.retain(|word| !SHELL_WORDS.contains(&word.as_str()));
        let takes_words = words
            .first()
            .is_some_and(|program| NOT_RUNNING_THEIR_ARGUMENTS.contains(&program.as_str()));
        let mut previous = "";
        for word in &words {
            // As in `grep -qf rules.txt`.
            let follows_file_option = previous.starts_with('-') && previous.ends_with('f');
            if previous != ">" && (!takes_words || follows_file_option) {
                let path = path_of(word, root);
                if let (text, fingerprint @ Some(_)) = look_at(&path) {
                    scripts.push(Script {
                        name: word.clone(),
                        path,
                        text,
                        fingerprint,
                    });
                }
            }
            previous = word;
        }
    }
    scripts
}

fn path_of(word: &str, root: &Path) -> PathBuf {
    // As in `--rules=policy.toml`.
    let word = word.rsplit('=').next().unwrap_or(word);
    match word.split_once('/') {
        Some(("$HOME" | "${HOME}", rest)) => root.join(with_home(&format!("~/{rest}"))),
        Some(("$PWD" | "${PWD}", rest)) => root.join(rest),
        _ => root.join(with_home(word)),
    }
}

/// The words of each command in a line of shell, without their quotes. A `>` is a word of its own.
fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let mut quote = None;
    let mut characters = line.chars().chain(['\n']);
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (None, '\\') => word.extend(characters.next()),
            (None, ' ' | '\t' | '<' | '>' | ';' | '&' | '|' | '(' | ')' | '`' | '\n') => {
                if !word.is_empty() {
                    words.push(std::mem::take(&mut word));
                }
                match character {
                    ' ' | '\t' | '<' => {}
                    '>' => words.push(">".to_owned()),
                    _ => commands.push(std::mem::take(&mut words)),
                }
            }
            _ if quote == Some(character) => quote = None,
            _ => word.push(character),
        }
    }
    commands
}

impl ToolContext {
    /// Tells the user of a change by the model that may change what a hook does, now or once the draft is applied.
    pub(super) fn tell_if_part_of_hook(&self, path: &str) {
        let file = self.workspace.root.join(path);
        let hooks = [
            ("--before-tool", &self.hooks.before_tool),
            ("--after-edit", &self.hooks.after_edit),
        ];
        for (flag, hook) in hooks {
            let mut scripts = hook.iter().flat_map(|hook| &hook.scripts);
            if scripts.any(|script| script.is(&file) || script.mentions(path)) {
                self.workspace.notify(format!(
                    "the model has changed {path}, which {flag} may use; look at that change"
                ));
            }
        }
    }
}
