//! Where a snippet meets the code that it left out. A model writes the imports and exports as if its snippet were the
//! whole file, so after a merge they may repeat the file's own, or have lost some.

use super::Refusal;
use super::imports::{Import, fold_repeats};
use super::intent;
use super::name_list::{NameList, local_name, outer_name};
use super::outline::{Item, Kind, Source, words};
use crate::workspace::names::{file_name, stem};
use std::collections::BTreeSet;

pub struct Seams<'a> {
    path: &'a str,
    file: Text<'a>,
    snippet: Text<'a>,
}

impl<'a> Seams<'a> {
    pub fn new(path: &'a str, file: &'a str, snippet: &'a str) -> Seams<'a> {
        Seams {
            path,
            file: Text::new(path, file),
            snippet: Text::new(path, snippet),
        }
    }

    /// `merged` is what landing the snippet made of the file.
    pub fn mend(&self, task: &str, merged: &str) -> Result<String, Refusal> {
        let (file, snippet, merged) = (&self.file, &self.snippet, Text::new(self.path, merged));
        let mut codes = merged.codes.clone();
        refuse_imported_definition(file, &merged)?;
        let is_old = |import: &Import| file.codes.iter().any(|code| code == import.code);
        let (old, new): (Vec<Import>, Vec<Import>) = merged.imports().into_iter().partition(is_old);
        fold_repeats(&old, &new, &mut codes);
        restore_exports(task, file, snippet, &merged, &mut codes);

        let (mut lines, mut copied) = (Vec::<&str>::new(), 0);
        for (item, code) in merged.items.iter().zip(&codes) {
            lines.extend(&merged.source.lines[copied..item.header]);
            if !code.is_empty() {
                lines.push(code);
            }
            copied = item.lines.end;
        }
        lines.extend(&merged.source.lines[copied..]);
        Ok(lines.join("\n") + "\n")
    }

    /// Whether the snippet lacks only the other half of each name that `merged` both imports and defines. A file looks
    /// so when a function has moved out of it, or into it.
    pub fn is_whole_but_for_clashes(&self, merged: &str) -> bool {
        let (snippet, merged) = (&self.snippet, Text::new(self.path, merged));
        let clashes = merged.clashes();
        let own_name = stem(file_name(self.path));
        let is_accounted_for = |(item, code): (&Item, &String)| match item.kind {
            Kind::Comment => true,
            // A file that imports from itself comes of a block that mixes two.
            Kind::Import if words(code).any(|word| clashes.contains(&word)) => {
                !snippet.codes.contains(code) || !words(code).any(|word| word == own_name)
            }
            _ => {
                snippet.codes.contains(code)
                    || item.name.is_some_and(|name| clashes.contains(&name))
            }
        };
        snippet.clashes().is_empty() && merged.items.iter().zip(&merged.codes).all(is_accounted_for)
    }

    /// For the forms that `mend` cannot repair, such as `module.exports = fresh`, or a script's last lines. Gives a
    /// definition that stays in the file, and that the code outside the functions has stopped using. A snippet that
    /// still uses others like it has been written with the whole file in mind.
    pub fn lost_use(&self, merged: &str) -> Option<String> {
        let (file, snippet, merged) = (&self.file, &self.snippet, Text::new(self.path, merged));
        if let Some(name) = overridden_export(file, snippet) {
            return Some(name.to_owned());
        }
        let has_definition = snippet.items.iter().any(is_function_or_type);
        let mut left_out = file.words_of(&is_loose);
        left_out.retain(|name| merged.defines(name) && !snippet.defines(name));
        if !has_definition || !left_out.is_disjoint(&snippet.words_of(&is_loose)) {
            return None;
        }
        let still_used = merged.words_of(&is_loose);
        // A script's last lines may move into a function, but an export or a table's entry cannot.
        let called = snippet.words_of(&is_function_or_type);
        let listed = file.words_of(&|item| is_loose(item) && item.name.is_some());
        let is_lost = |name: &&str| {
            !still_used.contains(name) && (listed.contains(name) || !called.contains(name))
        };
        left_out.into_iter().find(is_lost).map(str::to_owned)
    }
}

/// A first `module.exports = …` throws away whatever the file has put on `exports`.
fn overridden_export<'a>(file: &Text<'a>, snippet: &Text) -> Option<&'a str> {
    if file.find("module.exports").is_some() {
        return None;
    }
    let list = &snippet.codes[snippet.find("module.exports")?];
    let names = file.items.iter().filter_map(|item| item.name);
    let mut exported =
        names.filter_map(|name| name.trim_start_matches("module.").strip_prefix("exports."));
    exported.find(|name| !words(list).any(|word| word == *name))
}

/// An assignment or a statement.
fn is_loose(item: &Item) -> bool {
    !is_function_or_type(item) && !matches!(item.kind, Kind::Comment | Kind::Import)
}

/// `export default { a, b }` and `export type { A }` only look like one.
fn is_function_or_type(item: &Item) -> bool {
    item.kind == Kind::Definition && !matches!(item.name, Some("default" | "type"))
}

fn is_export_list(item: &Item, code: &str) -> bool {
    matches!(item.name, Some("module.exports" | "__all__"))
        || (code.starts_with("export ") && matches!(item.name, Some("export" | "default" | "type")))
}

/// A text's outermost items, and the code of each.
struct Text<'a> {
    source: Source<'a>,
    items: Vec<Item<'a>>,
    codes: Vec<String>,
    /// The names of its functions and types.
    defined: BTreeSet<&'a str>,
}

impl<'a> Text<'a> {
    fn new(path: &str, text: &'a str) -> Text<'a> {
        let source = Source::new(path, text);
        let items = source.items(source.all());
        let codes = items
            .iter()
            .map(|item| source.code(item).join("\n"))
            .collect();
        let mut defined = BTreeSet::new();
        for item in items.iter().filter(|item| is_function_or_type(item)) {
            defined.extend(item.name);
        }
        Text {
            defined,
            source,
            items,
            codes,
        }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.items.iter().position(|item| item.name == Some(name))
    }

    fn defines(&self, name: &str) -> bool {
        self.defined.contains(name)
    }

    fn words_of(&self, is_meant: &dyn Fn(&Item) -> bool) -> BTreeSet<&'a str> {
        let items = self.items.iter().filter(|item| is_meant(item));
        let lines = items.flat_map(|item| self.source.code(item));
        lines.flat_map(|line| words(line)).collect()
    }

    /// The names that it both imports and defines. In Rust, a module and a function may have one name.
    fn clashes(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for import in self.imports() {
            if !import.code.contains("::") {
                names.extend(import.entries.iter().map(|entry| local_name(entry)));
            }
            // JavaScript's `import a from "m"` and `const a = require("m")`.
            if import.code.contains(['"', '\'']) {
                names.extend(import.code.split([' ', ',']).nth(1));
            }
        }
        names.retain(|name| self.defines(name));
        names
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

/// JavaScript would not start, and in Python one of the two would silently hide the other.
fn refuse_imported_definition(file: &Text, merged: &Text) -> Result<(), Refusal> {
    let known = file.clashes();
    match merged.clashes().iter().find(|name| !known.contains(name)) {
        Some(name) => Err(Refusal::ImportedAndDefined(name.to_string())),
        None => Ok(()),
    }
}

/// A list of exports that has only what the snippet defines is as partial as the snippet.
/// What stays in the file stays in it.
fn restore_exports(task: &str, file: &Text, snippet: &Text, merged: &Text, codes: &mut [String]) {
    // Where the rest is only copied, the list is the change.
    let is_new = |(item, code): (&Item, &String)| {
        item.name.is_some() && !is_export_list(item, code) && !file.codes.contains(code)
    };
    if !snippet.items.iter().zip(&snippet.codes).any(is_new) {
        return;
    }
    let olds = file.items.iter().zip(&file.codes);
    for (item, old_code) in olds.filter(|(item, code)| is_export_list(item, code)) {
        let Some(new) = item.name.and_then(|name| merged.find(name)) else {
            continue;
        };
        let new_code = &merged.codes[new];
        let (Some(had), Some(has)) = (NameList::of(old_code), NameList::of(new_code)) else {
            continue;
        };
        let (mut entries, sent) = (had.entries(), has.entries());
        let is_own = |entry: &&str| snippet.find(local_name(entry)).is_some();
        if sent.is_empty() || !sent.iter().all(is_own) || merged.codes.contains(old_code) {
            continue;
        }
        if !had.has_frame_of(&has) {
            // What is passed on from another file has a statement of its own.
            if had.tail.contains("from") && !entries.iter().any(is_own) {
                codes[new] = format!("{old_code}\n{new_code}");
            }
            continue;
        }
        // The snippet has the last word on its own names, on one that it has renamed, and on what the task takes away.
        let is_named =
            |entry: &&str| !is_own(entry) && intent::may_take_away(task, local_name(entry));
        if intent::may_hide(task) && !entries.iter().any(is_named) {
            continue;
        }
        let is_settled = |entry: &&str| {
            let name = local_name(entry);
            is_own(entry)
                || is_named(entry)
                || (file.find(name).is_some() && merged.find(name).is_none())
                || sent.iter().any(|new| outer_name(new) == outer_name(entry))
        };
        entries.retain(|entry| sent.contains(entry) || !is_settled(entry));
        if entries.iter().any(|entry| !sent.contains(entry)) {
            let mut added = sent;
            added.retain(|entry| !entries.contains(entry));
            codes[new] = had.holding(&[entries, added].concat());
        }
    }
}
