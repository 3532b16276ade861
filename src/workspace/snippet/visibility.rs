//! A model that mends a function often leaves off its `export` or `pub`, which would hide it from its users.

use super::intent;
use super::outline::{Source, first_word, indentation, words};
use std::collections::BTreeSet;

const DEFAULT_EXPORT: &str = "export default ";
const OPENINGS: [&str; 7] = [
    DEFAULT_EXPORT,
    "export ",
    "pub ",
    "pub(crate) ",
    "pub(super) ",
    "public ",
    "protected ",
];
const VISIBILITY_WORDS: [&str; 6] = ["export", "exports", "pub", "public", "protected", "private"];
/// These take the place of an opening in C#, Kotlin, Swift or a shell. Elsewhere they are common words.
const OTHER_OPENINGS: [&str; 5] = ["internal", "fileprivate", "open", "readonly", "declare"];

#[derive(Default)]
pub struct Visibility {
    /// The task or the snippet speaks of who may use what, so nothing has been forgotten.
    is_deliberate: bool,
    /// The snippet does more than take openings off the file's lines.
    has_new_line: bool,
}

impl Visibility {
    pub fn of(task: &str, file: &Source, snippet: &Source) -> Visibility {
        let mut known = BTreeSet::new();
        for line in &file.lines {
            known.insert(split_opening(line).1);
        }
        let speaks_of_it = |line: &&str| words(line).any(|word| VISIBILITY_WORDS.contains(&word));
        let is_new = |line: &&str| !line.trim().is_empty() && !known.contains(line.trim());
        Visibility {
            is_deliberate: intent::may_hide(task) || snippet.lines.iter().any(speaks_of_it),
            has_new_line: snippet.lines.iter().any(is_new),
        }
    }

    /// Gives `new` the opening of `old`, if it has merely forgotten that. Returns whether it had.
    pub fn restore(&self, old: &[&str], new: &mut Vec<String>) -> bool {
        let (opening, header) = split_opening(old[0]);
        let is_same_line = |(old, new): (&&str, &String)| old.trim() == new.trim();
        let is_only_change = !self.has_new_line
            && header == new[0].trim()
            && old.len() == new.len()
            && old.iter().zip(&*new).skip(1).all(is_same_line);
        let keyword = first_word(new[0].trim_start());
        if opening.is_empty()
            || self.is_deliberate
            || is_only_change
            || OTHER_OPENINGS.contains(&keyword)
        {
            return false;
        }
        // `export default const` is no JavaScript.
        if opening == DEFAULT_EXPORT && ["const", "let", "var"].contains(&keyword) {
            let name = words(&new[0]).nth(1).unwrap_or(keyword);
            new.push(format!("{opening}{name};"));
        } else {
            let at = indentation(&new[0]).len();
            new[0].insert_str(at, opening);
        }
        true
    }
}

/// The opening, which may be empty, and the rest of the line.
fn split_opening(line: &str) -> (&str, &str) {
    let line = line.trim();
    let opening = OPENINGS
        .into_iter()
        .find(|opening| line.starts_with(opening));
    line.split_at(opening.map_or(0, str::len))
}
