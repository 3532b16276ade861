//! What Tab completes: /commands, and paths. A path is quoted as its reader needs it: with backslashes for the shell
//! after `!`, and in double quotes elsewhere.

use super::clusters;
use crate::settings::with_home;
use crate::sort;
use crate::workspace::names::file_name;
use crate::workspace::{Workspace, walk};
use std::fs;
use std::path::Path;

const MAX_SHOWN_CHOICES: usize = 30;
/// Tab must answer at once, in a home folder too.
const MAX_SEARCHED_ENTRIES: usize = 20_000;

pub struct Completer<'a> {
    /// Each with its slash. One with a word after it, such as "/mode ask", completes that word too.
    pub commands: &'a [String],
    /// The folder that paths start from.
    pub root: &'a Path,
}

pub(super) struct Completion {
    /// `text` replaces what is between here and the cursor.
    pub start: usize,
    pub text: String,
    /// The choices that are left, or that there are none.
    pub note: String,
}

/// The word before the cursor.
struct Word {
    start: usize,
    /// Without its quotes and backslashes.
    text: String,
    is_quoted: bool,
}

impl Completer<'_> {
    /// `before` is the message up to the cursor.
    pub(super) fn complete(&self, before: &str) -> Completion {
        let mut commands = Vec::new();
        for command in self.commands {
            if command
                .strip_prefix(before)
                .is_some_and(|rest| !rest.contains(' '))
            {
                commands.push(command.clone());
            }
        }
        if !commands.is_empty() {
            let text =
                shared_start(&commands).to_owned() + if commands.len() == 1 { " " } else { "" };
            return Completion {
                start: 0,
                text,
                note: listed(&commands, 0),
            };
        }

        let is_shell = before.starts_with('!');
        let mut word = last_word(before, usize::from(is_shell), is_shell);
        let mut paths = self.paths(&word.text);
        if paths.is_empty()
            && word.is_quoted
            && let Some(space) = before.rfind(' ')
        {
            // The quote opened a quotation, not a name.
            word = last_word(before, space, is_shell);
            paths = self.paths(&word.text);
        }
        let mut folder_bytes = word.text.rfind('/').map_or(0, |slash| slash + 1);
        if paths.is_empty() && folder_bytes == 0 && before[..word.start].ends_with('@') {
            (paths, folder_bytes) = (self.paths_anywhere(&word.text), 0);
        }

        let shared = shared_start(&paths);
        let note = listed(&paths, folder_bytes);
        // Names that match only loosely may share less than what was typed.
        if paths.len() != 1 && !is_loose_start(&word.text, shared) || paths.is_empty() {
            return Completion {
                start: before.len(),
                text: String::new(),
                note,
            };
        }
        let is_whole = paths.len() == 1 && !shared.ends_with('/');
        let mut text = if is_shell {
            for_shell(shared)
        } else {
            for_message(shared, word.is_quoted, is_whole)
        };
        text += if is_whole { " " } else { "" };
        Completion {
            start: word.start,
            text,
            note,
        }
    }

    /// The paths that start with `typed`, or failing that, loosely so. A folder's ends in a slash.
    fn paths(&self, typed: &str) -> Vec<String> {
        let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
        let place = self.root.join(with_home(folder));
        let (mut exact, mut loose) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(place).into_iter().flatten().flatten() {
            let Ok(name) = entry.file_name().into_string() else {
                continue;
            };
            let is_hidden = name.starts_with('.') && start.is_empty();
            if is_hidden || name.contains(char::is_control) || !is_loose_start(start, &name) {
                continue;
            }
            let is_folder = entry
                .file_type()
                .is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()));
            let list = if name.starts_with(start) {
                &mut exact
            } else {
                &mut loose
            };
            list.push(format!(
                "{folder}{name}{}",
                if is_folder { "/" } else { "" }
            ));
        }
        let mut paths = if exact.is_empty() { loose } else { exact };
        sort::ascending(&mut paths);
        paths
    }

    /// After `@`, a file's name is enough, however deep it lies.
    fn paths_anywhere(&self, typed: &str) -> Vec<String> {
        let (mut paths, mut searched) = (Vec::new(), 0);
        Workspace::new(self.root).walk("", &mut |path, kind| {
            if kind == walk::Kind::File && is_loose_start(typed, file_name(path)) {
                paths.push(path.to_owned());
            }
            searched += 1;
            searched < MAX_SEARCHED_ENTRIES
        });
        paths
    }
}

/// Reads `text` from `from`. In a message an apostrophe is no quote, and an `@` is no part of the path.
fn last_word(text: &str, from: usize, is_shell: bool) -> Word {
    let word_at = |start| Word {
        start,
        text: String::new(),
        is_quoted: false,
    };
    let separators = if is_shell { "=<>|;&(`" } else { "@(`" };
    let mut word = word_at(from);
    let mut open_quote = None;
    let mut is_escaped = false;
    for (index, character) in text[from..].char_indices() {
        let is_quote = character == '"' || (is_shell && character == '\'');
        // In a message, these may also be within a name, as in icon@2x.png. Chinese has no space before them.
        let is_separator = separators.contains(character)
            && (is_shell || !word.text.ends_with(|c: char| c.is_ascii()));
        if std::mem::take(&mut is_escaped) {
            word.text.push(character);
        } else if character == '\\' && open_quote != Some('\'') {
            is_escaped = true;
        } else if open_quote == Some(character) {
            open_quote = None;
        } else if open_quote.is_none() && is_quote {
            (open_quote, word.is_quoted) = (Some(character), true);
        } else if open_quote.is_none() && (character.is_whitespace() || is_separator) {
            word = word_at(from + index + character.len_utf8());
        } else {
            word.text.push(character);
        }
    }
    word
}

/// Ignores case, and how an accent is stored: a keyboard sends é as one character, and macOS may save it as two.
fn is_loose_start(typed: &str, name: &str) -> bool {
    let (mut in_typed, mut in_name) = (0, 0);
    while in_typed < typed.len() {
        let first = &typed[in_typed..clusters::end(typed, in_typed)];
        let second = &name[in_name..clusters::end(name, in_name)];
        let is_decomposed = |cluster: &str| cluster.chars().nth(1).is_some();
        let may_be_same = !first.is_ascii()
            && !second.is_ascii()
            && is_decomposed(first) != is_decomposed(second);
        if !may_be_same && !second.to_lowercase().starts_with(&first.to_lowercase()) {
            return false;
        }
        in_typed += first.len();
        in_name += second.len();
    }
    true
}

fn shared_start(choices: &[String]) -> &str {
    let mut shared = choices.first().map_or("", String::as_str);
    for choice in choices {
        while !choice.starts_with(shared) {
            shared = &shared[..clusters::start(shared, shared.len())];
        }
    }
    shared
}

/// Without the first `known_bytes` of each, which they all share.
fn listed(choices: &[String], known_bytes: usize) -> String {
    match choices.len() {
        0 => "Nothing starts with that.".to_owned(),
        1 => String::new(),
        count => {
            // The count comes first, because a small screen shows only the start of the list.
            let mut list = format!("{count} choices:");
            for choice in choices.iter().take(MAX_SHOWN_CHOICES) {
                list = list + "  " + &choice[known_bytes..];
            }
            list + if count > MAX_SHOWN_CHOICES {
                "  …"
            } else {
                ""
            }
        }
    }
}

fn for_shell(path: &str) -> String {
    let (home, rest) = path.split_at(if path.starts_with("~/") { 2 } else { 0 });
    home.to_owned()
        + &escaped(rest, |c| {
            c.is_ascii() && !c.is_alphanumeric() && !"/._-+,:@%".contains(c)
        })
}

/// The quote stays open while the path may go on.
fn for_message(path: &str, is_quoted: bool, is_whole: bool) -> String {
    let is_special = |character| matches!(character, '"' | '\\');
    if !is_quoted
        && !path.contains(|character: char| character.is_whitespace() || is_special(character))
    {
        return path.to_owned();
    }
    format!(
        "\"{}{}",
        escaped(path, is_special),
        if is_whole { "\"" } else { "" }
    )
}

fn escaped(text: &str, is_special: fn(char) -> bool) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if is_special(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
