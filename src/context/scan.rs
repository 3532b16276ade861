//! The inventory that packing starts from: every file of the workspace, and which of them the prompt names.

use crate::tools::list_files::MAX_ENTRIES;
use crate::workspace::Workspace;
use crate::workspace::names::{file_name, is_build_folder, packed_only_when_named};
use crate::workspace::walk::{Kind, is_within};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// A bare name that fits more files than this, such as mod.rs, names none of them.
const MAX_NAMESAKES: usize = 3;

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
}

pub const BUILD_OUTPUT: &str = "build output: packed only when named";

#[derive(Default)]
pub struct Inventory {
    pub entries: Vec<Entry>,
    /// Indexes of the files that the prompt names.
    pub named: Vec<usize>,
    pub reached_limit: bool,
}

pub fn inventory(workspace: &Workspace, prompt: &str) -> Inventory {
    let root = format!("{}/", workspace.root.display());
    let words = prompt.split(|c: char| c.is_whitespace() || "\"'`,;:()<>[]{}*".contains(c));
    let words = words.map(|word| {
        word.trim_end_matches(['.', '!', '?'])
            .trim_start_matches('@')
            .trim_start_matches("./")
    });
    let words: BTreeSet<&str> = words
        .map(|word| word.strip_prefix(&root).unwrap_or(word))
        .collect();
    let is_named_in_full = |path: &str| {
        words.contains(path)
            || (path.contains([' ', '(', '[']) && crate::text::head(prompt, 8192).contains(path))
    };

    let (mut entries, mut named, mut visited) = (Vec::new(), Vec::new(), 0);
    let mut namesakes: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    let mut build_folder: Option<String> = None;
    let is_complete = workspace.walk("", &mut |path, kind| {
        let in_build_folder = build_folder
            .as_ref()
            .is_some_and(|folder| is_within(path, folder));
        let is_named = matches!(kind, Kind::File | Kind::Link) && is_named_in_full(path);
        named.extend(is_named.then_some(entries.len()));
        match kind {
            _ if in_build_folder && !is_named => {}
            Kind::Folder if is_build_folder(file_name(path)) => {
                entries.push(Entry::new(
                    &format!("{path}/"),
                    State::Skipped,
                    BUILD_OUTPUT,
                ));
                build_folder = Some(path.to_owned());
            }
            Kind::Folder => {}
            Kind::Special => entries.push(Entry::new(path, State::Skipped, "not a regular file")),
            Kind::Skipped(reason) => entries.push(Entry::new(path, State::Skipped, reason)),
            Kind::Link => entries.push(Entry::new(
                path,
                State::Listed,
                "link: packed only when named",
            )),
            Kind::File => {
                let mut endings = path
                    .match_indices('/')
                    .filter_map(|(slash, _)| words.get(&path[slash + 1..]));
                if let Some(word) = endings
                    .find(|word| word.contains('.'))
                    .filter(|_| !is_named)
                {
                    namesakes.entry(word).or_default().push(entries.len());
                }
                let restriction = packed_only_when_named(path);
                let entry = Entry::new(
                    path,
                    State::Listed,
                    restriction.unwrap_or("over the budget"),
                );
                entries.push(Entry {
                    is_candidate: restriction.is_none(),
                    ..entry
                });
            }
        }
        visited += 1;
        visited < MAX_ENTRIES
    });
    namesakes.retain(|word, indexes| {
        indexes.len() <= MAX_NAMESAKES && !named.iter().any(|index| entries[*index].path == *word)
    });
    named.extend(namesakes.into_values().flatten());
    Inventory {
        entries,
        named,
        reached_limit: !is_complete,
    }
}
