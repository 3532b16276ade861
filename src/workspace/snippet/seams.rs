//! Where a snippet meets the code that it left out. A model writes the imports and exports as if its snippet were the
//! whole file, so after a merge they may repeat the file's own, or have lost some.

use super::Refusal;
use super::name_list::{NameList, local_name, split_entries};
use super::outline::{Item, Kind, Source, words};
use std::collections::BTreeSet;

/// `merged` is what landing `snippet` made of `file`.
pub fn mend(path: &str, file: &str, snippet: &str, merged: &str) -> Result<String, Refusal> {
    let [file, snippet, merged] = [file, snippet, merged].map(|text| Text::new(path, text));
    let mut codes = merged.codes.clone();
    refuse_imported_definition(&file, &merged)?;
    fold_repeated_imports(&file, &merged, &mut codes);
    restore_exports(&file, &snippet, &merged, &mut codes);

    let mut lines = merged.source.lines.clone();
    // From the end, so that the earlier items stay where they are.
    for (item, code) in merged.items.iter().zip(&codes).rev() {
        let code = Some(code.as_str()).filter(|code| !code.is_empty());
        lines.splice(item.header..item.lines.end, code);
    }
    Ok(lines.join("\n") + "\n")
}

/// For the forms that `mend` cannot repair, such as `module.exports = fresh`, or a script's last lines. Gives a
/// definition that stays in the file, and that the code outside the functions has stopped using. A snippet that still
/// uses others like it has been written with the whole file in mind.
pub fn lost_use(path: &str, file: &str, snippet: &str, merged: &str) -> Option<String> {
    let [file, snippet, merged] = [file, snippet, merged].map(|text| Text::new(path, text));
    let has_definition = snippet.items.iter().any(is_function_or_type);
    let mut left_out = file.loose_words();
    left_out.retain(|name| merged.defines(name) && !snippet.defines(name));
    if !has_definition || !left_out.is_disjoint(&snippet.loose_words()) {
        return None;
    }
    let still_used = merged.loose_words();
    let lost = left_out.into_iter().find(|name| !still_used.contains(name));
    lost.map(str::to_owned)
}

/// `export default { a, b }` only looks like one.
fn is_function_or_type(item: &Item) -> bool {
    item.kind == Kind::Definition && item.name != Some("default")
}

/// A text's outermost items, and the code of each.
struct Text<'a> {
    source: Source<'a>,
    items: Vec<Item<'a>>,
    codes: Vec<String>,
}

impl<'a> Text<'a> {
    fn new(path: &str, text: &'a str) -> Text<'a> {
        let source = Source::new(path, text);
        let items = source.items(source.all());
        let codes = items
            .iter()
            .map(|item| source.code(item).join("\n"))
            .collect();
        Text {
            source,
            items,
            codes,
        }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.items.iter().position(|item| item.name == Some(name))
    }

    fn defines(&self, name: &str) -> bool {
        self.items
            .iter()
            .any(|item| is_function_or_type(item) && item.name == Some(name))
    }

    /// Those of its assignments and statements.
    fn loose_words(&self) -> BTreeSet<&'a str> {
        let is_loose = |item: &&Item| {
            !is_function_or_type(item) && !matches!(item.kind, Kind::Comment | Kind::Import)
        };
        let lines = self
            .items
            .iter()
            .filter(is_loose)
            .flat_map(|item| self.source.code(item));
        lines.flat_map(|line| words(line)).collect()
    }

    /// One under an attribute, such as Rust's `#[cfg(test)]`, does not always hold, and so is left alone.
    fn imports(&self) -> Vec<Import<'_>> {
        let mut imports = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            if item.kind == Kind::Import && self.source.above(item).1.is_empty() {
                imports.push(Import::new(index, &self.codes[index]));
            }
        }
        imports
    }
}

struct Import<'a> {
    index: usize,
    code: &'a str,
    entries: Vec<&'a str>,
    /// All the rest of the statement, in a form that does not depend on its style.
    origin: String,
    /// The same without JavaScript's default import: the `React,` in `import React, { useState }`.
    origin_of_entries: String,
}

impl<'a> Import<'a> {
    fn new(index: usize, code: &'a str) -> Import<'a> {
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

/// JavaScript would not start, and in Python one of the two would silently hide the other. In Rust, a module and a
/// function may have one name.
fn refuse_imported_definition(file: &Text, merged: &Text) -> Result<(), Refusal> {
    let clashes = |text: &Text| {
        let imports = text.imports();
        let names = imports
            .iter()
            .filter(|import| !import.code.contains("::"))
            .flat_map(|import| &import.entries);
        let defined = names
            .map(|entry| local_name(entry))
            .filter(|name| text.defines(name));
        defined.map(str::to_owned).collect::<Vec<String>>()
    };
    let known = clashes(file);
    match clashes(merged)
        .into_iter()
        .find(|name| !known.contains(name))
    {
        Some(name) => Err(Refusal::ImportedAndDefined(name)),
        None => Ok(()),
    }
}

/// A name that is imported twice is an error in JavaScript and in Rust. So a new import that repeats one gives its
/// other names to the list that has it, and goes.
fn fold_repeated_imports(file: &Text, merged: &Text, codes: &mut [String]) {
    let (old, new): (Vec<Import>, Vec<Import>) = merged
        .imports()
        .into_iter()
        .partition(|import| file.codes.iter().any(|code| code == import.code));
    for import in &new {
        let siblings: Vec<&Import> = old.iter().filter(|old| old.has_origin_of(import)).collect();
        let mut missing = import.entries.clone();
        missing.retain(|entry| !siblings.iter().any(|old| old.entries.contains(entry)));
        let repeats = missing.len() < import.entries.len() || import.entries.is_empty();
        let host = siblings.iter().find(|old| NameList::of(old.code).is_some());
        if repeats
            && let Some(host) = host
            && let Some(list) = NameList::of(&codes[host.index])
        {
            codes[host.index] = list.holding(&[list.entries(), missing].concat());
            codes[import.index].clear();
        }
    }
}

/// A list that has only what the snippet defines is as partial as the snippet. What stays in the file stays in it.
fn restore_exports(file: &Text, snippet: &Text, merged: &Text, codes: &mut [String]) {
    // Where the functions are only copied, the list is the change.
    let is_new =
        |(item, code): (&Item, &String)| is_function_or_type(item) && !file.codes.contains(code);
    if !snippet.items.iter().zip(&snippet.codes).any(is_new) {
        return;
    }
    for (old, item) in file.items.iter().enumerate() {
        if !is_function_or_type(item)
            && let Some(had) = NameList::of(&file.codes[old])
            && let Some(new) = item.name.and_then(|name| merged.find(name))
            && let Some(has) = NameList::of(&merged.codes[new]).map(|list| list.entries())
            && !has.is_empty()
            && has
                .iter()
                .all(|entry| snippet.find(local_name(entry)).is_some())
        {
            // The snippet has the last word on its own names, and on one that it has renamed.
            let is_settled = |name: &str| {
                snippet.find(name).is_some()
                    || (file.find(name).is_some() && merged.find(name).is_none())
            };
            let mut entries = had.entries();
            entries.retain(|entry| has.contains(entry) || !is_settled(local_name(entry)));
            if entries.iter().any(|entry| !has.contains(entry)) {
                let added: Vec<&str> = has
                    .into_iter()
                    .filter(|entry| !entries.contains(entry))
                    .collect();
                codes[new] = had.holding(&[entries, added].concat());
            }
        }
    }
}
