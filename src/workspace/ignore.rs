//! Ignore files in git's syntax: .gitignore and its kin, and .kodrignore.

use super::glob::{name_matches, path_matches};
use super::names::file_name;
use crate::text::without_bom;
use std::ops::Range;

struct Rule {
    /// Its place in the file's text, without a `!` and the outer slashes.
    pattern: Range<usize>,
    /// It has a slash, so it matches the path from its file's folder. Otherwise it matches a name at any depth.
    is_anchored: bool,
    is_negated: bool,
    is_for_folders: bool,
}

struct IgnoreFile {
    text: Vec<u8>,
    rules: Vec<Rule>,
    /// For each rule, the pairs of bytes that a path must have to match it. Thousands of rules are passed over at one
    /// comparison each, and only the few that are left are really matched.
    needed_pairs: Vec<u128>,
    /// How much of a path is this file's folder.
    folder_length: usize,
}

/// The ignore files in force in one folder, weakest first. Paths are from the top of the repository.
#[derive(Default)]
pub struct Rules {
    files: Vec<IgnoreFile>,
    ignores_case: bool,
}

impl Rules {
    pub fn new(ignores_case: bool) -> Rules {
        Rules {
            files: Vec::new(),
            ignores_case,
        }
    }

    /// Adds the ignore file of `folder`, which is "" or ends in a slash.
    pub fn push(&mut self, folder: &str, contents: &[u8]) {
        let mut text = without_bom(contents).to_owned();
        if self.ignores_case {
            text.make_ascii_lowercase();
        }
        let mut rules = Vec::new();
        let mut start = 0;
        for line in text.split(|byte| *byte == b'\n') {
            rules.extend(parse(line, start));
            start += line.len() + 1;
        }
        let needed_pairs = rules
            .iter()
            .map(|rule| needed_pairs(&text[rule.pattern.clone()]))
            .collect();
        self.files.push(IgnoreFile {
            text,
            rules,
            needed_pairs,
            folder_length: folder.len(),
        });
    }

    pub fn depth(&self) -> usize {
        self.files.len()
    }

    /// On leaving a folder: back to the `depth` from before it.
    pub fn truncate(&mut self, depth: usize) {
        self.files.truncate(depth);
    }

    /// Judges the last name of the path `prefix` + `path`. The last rule that matches decides.
    pub fn ignores(&self, prefix: &str, path: &str, is_folder: bool) -> bool {
        if self.files.iter().all(|file| file.rules.is_empty()) {
            return false;
        }
        let mut path = [prefix, path].concat();
        if self.ignores_case {
            path.make_ascii_lowercase();
        }
        let name = file_name(&path).as_bytes();
        let absent_pairs = !pairs(path.as_bytes());
        for file in self.files.iter().rev() {
            let mut rest = &file.needed_pairs[..];
            while let Some(index) = rest.iter().rposition(|needed| needed & absent_pairs == 0) {
                rest = &rest[..index];
                let rule = &file.rules[index];
                let from_its_folder = &path.as_bytes()[file.folder_length..];
                if (is_folder || !rule.is_for_folders)
                    && rule.matches(&file.text, from_its_folder, name)
                {
                    return !rule.is_negated;
                }
            }
        }
        false
    }
}

impl Rule {
    fn matches(&self, text: &[u8], path: &[u8], name: &[u8]) -> bool {
        let pattern = &text[self.pattern.clone()];
        if !self.is_anchored {
            return name_matches(pattern, name);
        }
        // Splitting both at their slashes costs far more than comparing the pattern's plain start.
        let plain = pattern
            .iter()
            .take_while(|byte| !b"*?[\\".contains(byte))
            .count();
        path.starts_with(&pattern[..plain]) && path_matches(pattern, path)
    }
}

/// `start` is the line's place in its file.
fn parse(line: &[u8], start: usize) -> Option<Rule> {
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    if line.starts_with(b"#") {
        return None;
    }
    let mut end = line.iter().rposition(|byte| *byte != b' ')? + 1;
    // A backslash keeps the space after it, unless it is itself escaped.
    let backslashes = line[..end]
        .iter()
        .rev()
        .take_while(|byte| **byte == b'\\')
        .count();
    if backslashes % 2 == 1 && end < line.len() {
        end += 1;
    }
    let is_negated = line.starts_with(b"!");
    let mut first = usize::from(is_negated);
    let is_for_folders = line[first..end].ends_with(b"/");
    end -= usize::from(is_for_folders);
    let is_anchored = line[first..end].contains(&b'/');
    first += usize::from(line[first..end].starts_with(b"/"));
    (first < end).then_some(Rule {
        pattern: start + first..start + end,
        is_anchored,
        is_negated,
        is_for_folders,
    })
}

/// A set of the pairs of neighbouring bytes, with a bit for each, as in a Bloom filter.
fn pairs(bytes: &[u8]) -> u128 {
    let mut set = 0;
    for pair in bytes.windows(2) {
        set |= 1 << ((usize::from(pair[0]) * 37 + usize::from(pair[1])) % 128);
    }
    set
}

/// Of the plain stretches of a pattern. What lies between brackets is left out, and so is a slash, which `**` may
/// stand in for.
fn needed_pairs(pattern: &[u8]) -> u128 {
    let class_start = pattern
        .iter()
        .position(|byte| *byte == b'[')
        .unwrap_or(pattern.len());
    let class_end = pattern
        .iter()
        .rposition(|byte| *byte == b']')
        .map_or(pattern.len(), |at| at + 1);
    let mut set = 0;
    for outside in [&pattern[..class_start], &pattern[class_end..]] {
        for stretch in outside.split(|byte| b"*?\\/[".contains(byte)) {
            set |= pairs(stretch);
        }
    }
    set
}
