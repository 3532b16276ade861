//! Which item of a snippet stands for which item of the file. Surer signs are tried first, and each item is paired
//! once.

use super::outline::{Item, Kind, Source, words};
use std::collections::BTreeSet;

/// Words of an import that are not what it imports.
const IMPORT_KEYWORDS: [&str; 9] = [
    "import", "from", "as", "use", "const", "let", "var", "require", "self",
];

/// Go's imports are one item, with a line for each.
pub const GO_IMPORTS: &str = "import (";

/// One level of a text, such as a whole file or the inside of a class.
pub struct Level<'a> {
    pub source: &'a Source<'a>,
    pub items: Vec<Item<'a>>,
}

impl<'a> Level<'a> {
    pub fn new(source: &'a Source<'a>, lines: std::ops::Range<usize>) -> Level<'a> {
        Level {
            source,
            items: source.items(lines),
        }
    }

    pub fn code(&self, index: usize) -> &[&'a str] {
        self.source.code(&self.items[index])
    }

    pub fn code_count(&self) -> usize {
        code_of(self).count()
    }

    pub fn words(&self, index: usize) -> impl Iterator<Item = &'a str> {
        self.code(index).iter().flat_map(|line| words(line))
    }
}

/// Which words are in use where. It is worked out once for a level, since each import and each new name asks.
pub struct Uses<'a> {
    /// The snippet has a twin for all the code of the file.
    has_all_code: bool,
    in_file: BTreeSet<&'a str>,
    in_snippet: BTreeSet<&'a str>,
    /// In the code that the file has after the merge.
    in_result: BTreeSet<&'a str>,
}

impl<'a> Uses<'a> {
    pub fn new(file: &'a Level, snippet: &'a Level) -> Uses<'a> {
        Uses {
            has_all_code: kept_code(file, snippet).next().is_none(),
            in_file: code_of(file).flat_map(|old| file.words(old)).collect(),
            in_snippet: (0..snippet.items.len())
                .flat_map(|new| snippet.words(new))
                .collect(),
            in_result: words_in_result(file, snippet).collect(),
        }
    }
}

/// For each item of the snippet, the index of the file's item that it stands for.
pub type Pairs = Vec<Option<usize>>;

/// The error is the name that could mean more than one item.
pub fn pair<'a>(file: &Level<'a>, snippet: &Level<'a>, uses: &Uses) -> Result<Pairs, &'a str> {
    let mut pairs: Pairs = vec![None; snippet.items.len()];
    let mut is_taken = vec![false; file.items.len()];
    let signs: [&dyn Fn(usize, usize) -> bool; 5] = [
        &|old, new| same_code(file, old, snippet, new),
        &|old, new| same_header(file, old, snippet, new),
        &|old, new| same_name(file, old, snippet, new),
        &|old, new| renamed(file, old, snippet, new, uses),
        &|old, new| same_import(file, old, snippet, new, uses),
    ];
    for (rank, sign) in signs.into_iter().enumerate() {
        for (new, pair) in pairs
            .iter_mut()
            .enumerate()
            .filter(|(_, pair)| pair.is_none())
        {
            let mut candidates =
                (0..file.items.len()).filter(|old| !is_taken[*old] && sign(*old, new));
            let Some(old) = candidates.next() else {
                continue;
            };
            // Of two items with the very same code, either will do.
            if rank > 0 && candidates.next().is_some() {
                match snippet.items[new].name {
                    Some(name) => return Err(name),
                    None => continue,
                }
            }
            *pair = Some(old);
            is_taken[old] = true;
        }
    }
    Ok(pairs)
}

fn same_code(file: &Level, old: usize, snippet: &Level, new: usize) -> bool {
    let (old, new) = (file.code(old), snippet.code(new));
    old.len() == new.len()
        && old
            .iter()
            .zip(new)
            .all(|(old, new)| old.trim() == new.trim())
}

fn same_header(file: &Level, old: usize, snippet: &Level, new: usize) -> bool {
    let header = file.code(old)[0].trim();
    header == snippet.code(new)[0].trim()
        && (file.items[old].kind != Kind::Import || header == GO_IMPORTS)
        && file.items[old].name == snippet.items[new].name
}

fn same_name(file: &Level, old: usize, snippet: &Level, new: usize) -> bool {
    let (old_item, new_item) = (&file.items[old], &snippet.items[new]);
    old_item.name.is_some()
        && old_item.name == new_item.name
        && file.source.role(old_item) == snippet.source.role(new_item)
        && !is_new_overload(file, old, snippet, new)
}

/// A new overload hands its work to the old one. In that one's place, it would call only itself.
fn is_new_overload(file: &Level, old: usize, snippet: &Level, new: usize) -> bool {
    let calls_namesake = |level: &Level, index: usize| {
        let name = level.items[index].name;
        let mentions = level.words(index).filter(|word| Some(*word) == name);
        mentions.count() > 1 || level.code(index).iter().any(|line| line.contains("this("))
    };
    file.source.has_overloads
        && file.code(old)[0].contains('(')
        && calls_namesake(snippet, new)
        && !calls_namesake(file, old)
}

/// The same body under a new name, where the snippet has no use left for the old one. A body that is only alike is
/// not enough: a new function often resembles its neighbour.
fn renamed(file: &Level, old: usize, snippet: &Level, new: usize, uses: &Uses) -> bool {
    let (Some(old_name), Some(new_name)) = (file.items[old].name, snippet.items[new].name) else {
        return false;
    };
    let (old_code, new_code) = (file.code(old), snippet.code(new));
    let is_same_line = |(old, new): (&&str, &&str)| {
        old.trim() == new.trim()
            || (new.contains(new_name) && old.trim() == new.trim().replace(new_name, old_name))
    };
    file.items[old].kind == Kind::Definition
        && old_code.len() == new_code.len()
        && !uses.in_snippet.contains(old_name)
        && old_code.iter().zip(new_code).rev().all(is_same_line)
}

/// An import from the same place, which drops no name that the snippet or the rest of the file still uses.
fn same_import(file: &Level, old: usize, snippet: &Level, new: usize, uses: &Uses) -> bool {
    if file.items[old].kind != Kind::Import || snippet.items[new].kind != Kind::Import {
        return false;
    }
    let kept: BTreeSet<&str> = snippet.words(new).collect();
    let dropped: Vec<&str> = file
        .words(old)
        .filter(|word| !kept.contains(word))
        .collect();
    // Three words: `from shapes import` has them in common, and `import os` and `import re` do not.
    if !dropped.is_empty() && file.words(old).count() - dropped.len() < 3 {
        return false;
    }
    // A snippet with all of the file's code is right about its imports, if it only takes a name off one.
    let only_drops = kept.is_subset(&file.words(old).collect());
    if only_drops && uses.has_all_code {
        return true;
    }
    !dropped.iter().any(|word| uses.in_result.contains(word))
}

/// An import that is left out by a snippet with all of the file's code, and whose last use that removes.
pub fn is_orphaned(file: &Level, old: usize, uses: &Uses) -> bool {
    // The words of an `#include` are no names.
    if file.items[old].kind != Kind::Import
        || file.code(old)[0].starts_with('#')
        || !uses.has_all_code
    {
        return false;
    }
    let names: Vec<&str> = file
        .words(old)
        .filter(|word| !IMPORT_KEYWORDS.contains(word) && uses.in_file.contains(word))
        .collect();
    !names.is_empty() && !names.iter().any(|name| uses.in_result.contains(name))
}

/// The lines of Go's imports that the snippet leaves out, and that the file will still need.
pub fn imports_still_used(old: &[&str], new: &[&str], uses: &Uses) -> Vec<String> {
    let sent: BTreeSet<&str> = new.iter().map(|line| line.trim()).collect();
    let is_needed = |line: &&&str| {
        // An import named `_` is there for its effects.
        let is_for_effects = !uses.has_all_code && line.trim().starts_with('_');
        !sent.contains(line.trim())
            && (is_for_effects || words(line).any(|word| uses.in_result.contains(word)))
    };
    old.iter()
        .filter(is_needed)
        .map(|line| line.to_string())
        .collect()
}

/// The items that are neither imports nor comments.
fn code_of(level: &Level) -> impl Iterator<Item = usize> {
    (0..level.items.len())
        .filter(|index| !matches!(level.items[*index].kind, Kind::Import | Kind::Comment))
}

/// Those of the file's that the snippet has no twin for.
fn kept_code(file: &Level, snippet: &Level) -> impl Iterator<Item = usize> {
    let has_twin = |old: usize| {
        (0..snippet.items.len())
            .any(|new| same_name(file, old, snippet, new) || same_header(file, old, snippet, new))
    };
    code_of(file).filter(move |old| !has_twin(*old))
}

fn words_in_result<'a>(file: &'a Level, snippet: &'a Level) -> impl Iterator<Item = &'a str> {
    let in_snippet = code_of(snippet).flat_map(|new| snippet.words(new));
    // A class that has a twin may still keep members that the snippet leaves out.
    let classes = code_of(file).filter(|old| file.source.members(&file.items[*old]).is_some());
    in_snippet.chain(
        kept_code(file, snippet)
            .chain(classes)
            .flat_map(|old| file.words(old)),
    )
}

/// The share of their distinct words that two stretches have in common, from 0 to 1.
pub fn likeness(first: &[&str], second: &[&str]) -> f32 {
    let first: BTreeSet<&str> = first.iter().flat_map(|line| words(line)).collect();
    let second: BTreeSet<&str> = second.iter().flat_map(|line| words(line)).collect();
    2.0 * first.intersection(&second).count() as f32 / (first.len() + second.len()).max(1) as f32
}
