//! The inventory that packing starts from: every file of the workspace, and which of them the prompt names.

use super::Attachment;
use super::instructions::is_instruction_file;
use super::pointers::endings;
use super::terms::is_unspaced;
use crate::text::head;
use crate::tools::list_files::MAX_ENTRIES;
use crate::workspace::Workspace;
use crate::workspace::names::{file_name, is_build_folder, packed_only_when_named};
use crate::workspace::walk::{Kind, is_within};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// A bare name that fits more files than this, such as mod.rs, names none of them.
const MAX_NAMESAKES: usize = 3;
/// So many of the last folders of an absolute path may be the workspace's.
const MAX_FOREIGN_DEPTH: usize = 12;
/// How far into the prompt a path with a space in it is looked for. Each such path costs a search.
const MAX_SEARCHED_PROMPT_BYTES: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Packed,
    Truncated,
    Listed,
    Skipped,
}

/// A line of `--show-files`.
pub struct Entry {
    pub path: String,
    pub state: State,
    pub bytes: u32,
    pub reason: Cow<'static, str>,
    /// It may be packed without being named.
    pub is_candidate: bool,
}

impl Entry {
    pub fn new(path: &str, state: State, reason: &'static str) -> Entry {
        Entry {
            path: path.to_owned(),
            state,
            bytes: 0,
            reason: reason.into(),
            is_candidate: false,
        }
    }

    /// Says what has become of the file, and how many of its `bytes` were packed.
    pub fn settle(&mut self, state: State, bytes: usize, reason: &str) {
        self.state = state;
        self.bytes = bytes as u32;
        self.reason = reason.to_owned().into();
    }
}

pub const OVER_BUDGET: &str = "over the budget";
pub const BUILD_OUTPUT: &str = "build output: packed only when named";

#[derive(Default)]
pub struct Inventory {
    pub entries: Vec<Entry>,
    /// Indexes of the files that the prompt names.
    named: Vec<usize>,
    /// What was skipped inside build folders, and so has no entry: the path and the reason.
    skipped_in_builds: Vec<(String, &'static str)>,
    pub reached_limit: bool,
}

/// An entry's index, and its contents if the user gave it with `--file`.
pub type Requested<'a> = (usize, Option<&'a Attachment>);

/// Finds the files that a prompt names.
pub struct Mentions<'a> {
    prompt: &'a str,
    words: BTreeSet<&'a str>,
    /// The last name in each word. One look here rules out nearly every path of the workspace.
    file_names: BTreeSet<&'a str>,
    /// For each word that is only the end of a path, such as `parser.rs`: the entries that end so.
    namesakes: BTreeMap<&'a str, Vec<usize>>,
}

pub fn inventory(workspace: &Workspace, prompt: &str) -> Inventory {
    let mut mentions = Mentions::new(prompt, workspace);
    let mut inventory = Inventory::default();
    let mut build_folder: Option<String> = None;
    let mut visited = 0;
    let is_complete = workspace.walk("", &mut |path, kind| {
        let index = inventory.entries.len();
        let is_named = matches!(kind, Kind::File | Kind::Link) && mentions.has_in_full(path);
        let is_in_build = build_folder
            .as_ref()
            .is_some_and(|folder| is_within(path, folder));
        match kind {
            Kind::Skipped(reason) if is_in_build => {
                inventory.skipped_in_builds.push((path.to_owned(), reason))
            }
            _ if is_in_build && !is_named => {}
            Kind::Folder if is_build_folder(file_name(path)) => {
                inventory.entries.push(Entry::new(
                    &format!("{path}/"),
                    State::Skipped,
                    BUILD_OUTPUT,
                ));
                build_folder = Some(path.to_owned());
            }
            _ => {
                inventory.entries.extend(entry_for(path, kind));
                if is_named {
                    inventory.named.push(index);
                } else if kind == Kind::File {
                    mentions.note_if_namesake(path, index);
                }
            }
        }
        visited += 1;
        visited < MAX_ENTRIES
    });
    inventory.reached_limit = !is_complete;

    for (word, indexes) in mentions.namesakes {
        let is_a_whole_path = inventory
            .named
            .iter()
            .any(|index| inventory.entries[*index].path == word);
        if indexes.len() <= MAX_NAMESAKES && !is_a_whole_path {
            inventory.named.extend(indexes);
        }
    }
    inventory
}

/// Sets free the paths that `Mentions` would miss: in “quotes”, amid Chinese or Japanese, or after `../`.
pub fn with_paths_apart(prompt: &str) -> String {
    let mut apart = String::new();
    for character in prompt.replace("../", " ").chars() {
        let is_in_path =
            character.is_ascii() || (character.is_alphanumeric() && !is_unspaced(character));
        apart.push(if is_in_path { character } else { ' ' });
    }
    apart
}

fn entry_for(path: &str, kind: Kind) -> Option<Entry> {
    Some(match kind {
        Kind::Folder => return None,
        Kind::Special => Entry::new(path, State::Skipped, "not a regular file"),
        Kind::Skipped(reason) => Entry::new(path, State::Skipped, reason),
        Kind::Link => Entry::new(path, State::Listed, "link: packed only when named"),
        Kind::File => match packed_only_when_named(path) {
            Some(reason) => Entry::new(path, State::Listed, reason),
            None => Entry {
                is_candidate: true,
                ..Entry::new(path, State::Listed, OVER_BUDGET)
            },
        },
    })
}

impl<'a> Mentions<'a> {
    pub fn new(prompt: &'a str, workspace: &Workspace) -> Mentions<'a> {
        let root = format!("{}/", workspace.root.display());
        let is_separator = |c: char| c.is_whitespace() || "\"'`,;:()<>[]{}*".contains(c);
        let mut words = BTreeSet::new();
        for word in prompt.split(is_separator) {
            let word = word.trim_end_matches(['.', '!', '?']);
            let word = word.trim_start_matches('@').trim_start_matches("./");
            let word = word.split("#L").next().unwrap_or(word);
            let word = word.strip_prefix(&root).unwrap_or(word);
            words.insert(word);
            // A traceback from a container or from CI has the workspace's files under another root.
            if word.starts_with('/') {
                let folders = word.rmatch_indices('/').skip(1).take(MAX_FOREIGN_DEPTH);
                words.extend(folders.map(|(slash, _)| &word[slash + 1..]));
            }
        }
        let mut file_names = BTreeSet::new();
        file_names.extend(words.iter().map(|word| file_name(word)));
        Mentions {
            file_names,
            prompt: head(prompt, MAX_SEARCHED_PROMPT_BYTES),
            words,
            namesakes: BTreeMap::new(),
        }
    }

    fn has_in_full(&self, path: &str) -> bool {
        // A path with a separator in it is no single word of the prompt.
        let has_separator = path.bytes().any(|byte| matches!(byte, b' ' | b'(' | b'['));
        self.words.contains(path) || (has_separator && self.prompt.contains(path))
    }

    /// Whether a word is the path or its end, however many files end so.
    pub fn has_end_of(&self, path: &str) -> bool {
        self.word_for_end_of(path).is_some()
    }

    fn word_for_end_of(&self, path: &str) -> Option<&'a str> {
        if !self.file_names.contains(file_name(path)) {
            return None;
        }
        // Without a dot, a word such as "build" is more likely to be English.
        let mut endings = endings(path).filter(|ending| ending.contains('.'));
        endings.find_map(|ending| self.words.get(ending).copied())
    }

    fn note_if_namesake(&mut self, path: &str, index: usize) {
        if let Some(word) = self.word_for_end_of(path) {
            self.namesakes.entry(word).or_default().push(index);
        }
    }
}

impl Inventory {
    /// The paths that the walk left out, with its reasons.
    pub fn skipped(&self) -> impl Iterator<Item = (&str, &str)> {
        let entries = self
            .entries
            .iter()
            .filter(|entry| entry.state == State::Skipped);
        let in_builds = self
            .skipped_in_builds
            .iter()
            .map(|(path, reason)| (path.as_str(), *reason));
        entries
            .map(|entry| (entry.path.as_str(), &*entry.reason))
            .chain(in_builds)
    }

    /// Instructions are sent as such, so they are not packed among the files too. A deeper one may still be named.
    pub fn set_instructions_aside(&mut self, workspace: &Workspace, are_left_out: bool) {
        for (index, entry) in self.entries.iter_mut().enumerate() {
            if entry.state != State::Listed || !is_instruction_file(workspace, &entry.path) {
                continue;
            }
            let is_deeper = entry.path.contains('/');
            *entry = if is_deeper && !are_left_out {
                Entry::new(
                    &entry.path,
                    State::Listed,
                    "instructions, sent with the first work in its folder",
                )
            } else {
                Entry::new(&entry.path, State::Skipped, "--no-agents-md")
            };
            if !is_deeper {
                self.named.retain(|named| *named != index);
            }
        }
    }

    /// What the user asked for, each file once. An attachment that the walk did not reach gets an entry of its own.
    pub fn requested<'a>(&mut self, attachments: &'a [Attachment]) -> Vec<Requested<'a>> {
        let mut requested = Vec::new();
        for attachment in attachments {
            let known = self
                .entries
                .iter()
                .position(|entry| entry.path == attachment.name);
            let index = known.unwrap_or(self.entries.len());
            if known.is_none() {
                self.entries
                    .push(Entry::new(&attachment.name, State::Listed, OVER_BUDGET));
            }
            requested.push((index, Some(attachment)));
        }
        requested.extend(self.named.iter().map(|index| (*index, None)));
        let mut seen = BTreeSet::new();
        requested.retain(|(index, _)| seen.insert(*index));
        requested
    }
}
