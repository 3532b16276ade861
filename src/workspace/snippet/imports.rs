//! An import as the names that it lists and the place that they come from.

use super::name_list::{NameList, split_entries};

pub struct Import<'a> {
    /// Which of its file's items it is.
    index: usize,
    pub code: &'a str,
    pub entries: Vec<&'a str>,
    /// All the rest of the statement, in a form that does not depend on its style.
    origin: String,
    /// The same without JavaScript's default import: the `React,` in `import React, { useState }`.
    origin_of_entries: String,
}

impl<'a> Import<'a> {
    pub fn new(index: usize, code: &'a str) -> Import<'a> {
        let (head, entries, tail) = if let Some(list) = NameList::of(code) {
            (list.head, list.entries(), list.tail)
        } else if let Some((head, list)) = code.split_once(" import ").or(code.rsplit_once("::")) {
            (head, split_entries(list.trim_end_matches(';')), "")
        } else {
            (code, Vec::new(), "")
        };
        let origin = |head: &str| {
            [head, tail]
                .concat()
                .replace(|c: char| " \t\n'\",;{}".contains(c), "")
                .trim_end_matches(':')
                .to_owned()
        };
        let has_default = head.starts_with("import ") && head.contains(',');
        Import {
            index,
            code,
            entries,
            origin: origin(head),
            origin_of_entries: origin(if has_default { "import" } else { head }),
        }
    }

    fn has_origin_of(&self, other: &Import) -> bool {
        self.origin == other.origin || self.origin_of_entries == other.origin
    }
}

/// A name that is imported twice is an error in JavaScript and in Rust. So a new import that repeats one gives its
/// other names to the list that has it, and goes. Where no list can take them, it keeps just those names.
/// `codes` has the text of each of the file's items.
pub fn fold_repeats(old: &[Import], new: &[Import], codes: &mut [String]) {
    for import in new {
        // Go's `import "fmt"`, beside a group that has it.
        let line = import.code.strip_prefix("import ");
        if old
            .iter()
            .any(|old| old.code.lines().any(|grouped| Some(grouped.trim()) == line))
        {
            codes[import.index].clear();
            continue;
        }
        let is_sibling = |old: &&Import| old.has_origin_of(import) || import.has_origin_of(old);
        let siblings: Vec<&Import> = old.iter().filter(is_sibling).collect();
        let mut missing = import.entries.clone();
        missing.retain(|entry| !siblings.iter().any(|old| old.entries.contains(entry)));
        let repeats = missing.len() < import.entries.len() || import.entries.is_empty();
        let host = siblings
            .iter()
            .find(|old| old.has_origin_of(import) && NameList::of(old.code).is_some());
        if repeats
            && let Some(host) = host
            && let Some(list) = NameList::of(&codes[host.index])
        {
            codes[host.index] = list.holding(&[list.entries(), missing].concat());
            codes[import.index].clear();
        } else if missing.len() < import.entries.len()
            && let Some(list) = NameList::of(import.code)
        {
            let has_default = import.origin != import.origin_of_entries;
            codes[import.index] = if missing.is_empty() && !has_default {
                String::new()
            } else {
                list.holding(&missing)
            };
        }
    }
}
