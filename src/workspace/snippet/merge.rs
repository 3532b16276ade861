//! Merging a snippet into a file, item by item. What the snippet has replaces its twin or is added. What it leaves out
//! stays, since a model leaves out far more than it means to delete.

use super::Refusal;
use super::insertion::{insertion, reindented};
use super::omissions::{
    has_only_some_entries, has_only_some_inner_functions, is_abridged, is_shorter_table,
    leaves_out_member,
};
use super::outline::{Item, Kind, Source, docstring, has_new_comment, indentation, start_of_body};
use super::pairing::{
    GO_IMPORTS, Level, Pairs, Uses, imports_still_used, is_orphaned, likeness, pair,
};
use super::visibility::Visibility;
use std::ops::Range;

/// Statements this much alike may be two versions of the same ones.
const ALIKE: f32 = 0.4;
/// Classes inside classes.
const MAX_DEPTH: usize = 8;

/// Lines of the file, and what takes their place.
pub struct Patch {
    pub old: Range<usize>,
    pub new: Vec<String>,
}

#[derive(Default)]
pub struct Merge {
    pub patches: Vec<Patch>,
    /// How many of the snippet's lines were found to belong to this file.
    pub evidence: usize,
    /// Whether anything of the file is missing from the snippet.
    pub keeps_some: bool,
    /// The named items that are missing from it.
    pub left_out: Vec<(String, Range<usize>)>,
    /// It repeats a definition as it is, which a model does when it copies out a whole file.
    pub copies_some: bool,
    visibility: Visibility,
}

pub fn merge<'a>(
    task: &str,
    file: &'a Source<'a>,
    snippet: &'a Source<'a>,
) -> Result<Merge, Refusal> {
    let mut merge = Merge {
        visibility: Visibility::of(task, file, snippet),
        ..Merge::default()
    };
    let (top, snippet) = (
        Level::new(file, file.all()),
        Level::new(snippet, snippet.all()),
    );
    let home = home_of(&top, &snippet)?;
    if is_from_inside(home.as_ref().unwrap_or(&top), &snippet, home.is_some()) {
        return Err(Refusal::NoPlace);
    }
    merge.level(home.as_ref().unwrap_or(&top), &snippet, 0)?;
    merge.keeps_some |= home.is_some();
    Ok(merge)
}

/// Whether the snippet is a stretch from inside a function, whose lines must not be added beside the functions.
fn is_from_inside(file: &Level, snippet: &Level, is_in_class: bool) -> bool {
    let depth_of = |level: &Level, index: usize| indentation(level.code(index)[0]).len();
    let is_nested_in_file = |header: &str| {
        let is_item = (0..file.items.len()).any(|old| file.code(old)[0].trim() == header);
        !is_item && file.source.lines.iter().any(|line| line.trim() == header)
    };
    (0..snippet.items.len()).any(|new| {
        let item = &snippet.items[new];
        // An indented assignment is to a local variable, even if the file has a global one of that name.
        let is_local = item.kind == Kind::Assignment && depth_of(snippet, new) > 0 && !is_in_class;
        let is_known =
            !is_local && item.name.is_some() && file.items.iter().any(|old| old.name == item.name);
        let is_member = is_in_class && item.kind == Kind::Definition;
        let is_indented = depth_of(snippet, new) > 0 && !is_member;
        let is_stray = !matches!(item.kind, Kind::Comment | Kind::Import)
            && !is_known
            && (is_indented || is_nested_in_file(snippet.code(new)[0].trim()));
        is_stray || depth_of(snippet, new) < depth_of(snippet, 0)
    })
}

/// A method often comes without its class. Gives the inside of the one class that has it, unless the top level does.
fn home_of<'a>(top: &Level<'a>, snippet: &Level<'a>) -> Result<Option<Level<'a>>, Refusal> {
    let shared_name = |level: &Level<'a>| {
        let definitions = snippet
            .items
            .iter()
            .filter(|item| item.kind == Kind::Definition);
        definitions
            .filter_map(|item| item.name)
            .find(|name| level.items.iter().any(|old| old.name == Some(name)))
    };
    let insides = top.items.iter().filter_map(|item| top.source.members(item));
    let mut homes: Vec<Level> = insides.map(|lines| Level::new(top.source, lines)).collect();
    // A new method has no twin, but shows by its indentation or its `self` that it is one.
    let is_method = |item: &Item| {
        let header = snippet.source.lines[item.header];
        item.kind == Kind::Definition
            && (!indentation(header).is_empty() || header.contains("self"))
    };
    let is_in_class = homes.iter().any(|home| shared_name(home).is_some());
    // A function and a method may have one name.
    let mut definitions = snippet
        .items
        .iter()
        .filter(|item| item.kind == Kind::Definition);
    if shared_name(top).is_some() && !(is_in_class && definitions.all(is_method)) {
        return Ok(None);
    }
    if is_in_class || !snippet.items.iter().any(is_method) {
        homes.retain(|home| shared_name(home).is_some());
    }
    match &homes[..] {
        [] | [_] => Ok(homes.pop()),
        [first, ..] => {
            Err(shared_name(first)
                .map_or(Refusal::NoPlace, |name| Refusal::Ambiguous(name.to_owned())))
        }
    }
}

impl Merge {
    fn level<'a>(
        &mut self,
        file: &Level<'a>,
        snippet: &Level<'a>,
        depth: usize,
    ) -> Result<(), Refusal> {
        let uses = Uses::new(file, snippet);
        let pairs =
            pair(file, snippet, &uses).map_err(|name| Refusal::Ambiguous(name.to_owned()))?;
        let is_definition = |new: usize| snippet.items[new].kind == Kind::Definition;
        let is_code = |new: usize| !matches!(snippet.items[new].kind, Kind::Comment | Kind::Import);
        // Loose lines with nothing to hold on to could belong anywhere, such as inside a function.
        if depth == 0
            && !(0..pairs.len())
                .any(|new| is_definition(new) || (is_code(new) && pairs[new].is_some()))
        {
            return Err(Refusal::NoPlace);
        }
        let left_out: Vec<usize> = (0..file.items.len())
            .filter(|old| !pairs.contains(&Some(*old)))
            .collect();
        let mut replaced = replaced_statements(file, snippet, &pairs, &left_out)?;
        replaced.extend(
            left_out
                .iter()
                .filter(|old| is_orphaned(file, **old, &uses)),
        );
        self.keeps_some |= replaced.len() < left_out.len();
        for item in left_out.iter().map(|old| &file.items[*old]) {
            self.left_out
                .extend(item.name.map(|name| (name.to_owned(), item.lines.clone())));
        }
        for old in replaced {
            self.patches.push(Patch {
                old: file.items[old].lines.clone(),
                new: Vec::new(),
            });
        }
        for (new, pair) in pairs.iter().enumerate() {
            match *pair {
                Some(old) => self.replace(file, old, snippet, new, &uses, depth)?,
                // A comment on its own is the model's aside, such as "the rest is unchanged".
                None if snippet.items[new].kind == Kind::Comment => {}
                None => self.patches.push(insertion(file, snippet, new, &pairs)),
            }
        }
        Ok(())
    }

    fn replace<'a>(
        &mut self,
        file: &Level<'a>,
        old: usize,
        snippet: &Level<'a>,
        new: usize,
        uses: &Uses,
        depth: usize,
    ) -> Result<(), Refusal> {
        let (old_item, new_item) = (&file.items[old], &snippet.items[new]);
        let moved = |lines: Range<usize>| {
            reindented(
                &snippet.source.lines[lines],
                snippet.code(new)[0],
                file.code(old)[0],
            )
        };
        if !matches!(old_item.kind, Kind::Import | Kind::Comment) {
            self.evidence += snippet.code(new).len();
        }
        self.copies_some |=
            old_item.kind == Kind::Definition && file.code(old) == snippet.code(new);
        let abridged = || Refusal::Abridged(file.code(old)[0].trim().to_owned());

        // The file's own comments stay unless the snippet brings as many, and so do its decorators.
        let (old_comments, old_decorators) = file.source.above(old_item);
        let (new_comments, new_decorators) = snippet.source.above(new_item);
        let is_known = |line: &&str| {
            file.source.lines[old_decorators.clone()]
                .iter()
                .any(|old| old.trim() == line.trim())
        };
        if new_decorators.len() < old_decorators.len()
            && !snippet.source.lines[new_decorators.clone()]
                .iter()
                .all(is_known)
        {
            return Err(abridged());
        }
        for (old, new) in [
            (old_comments, new_comments),
            (old_decorators, new_decorators),
        ] {
            if new.len() >= old.len() {
                self.patches.push(Patch {
                    old,
                    new: moved(new),
                });
            } else {
                self.keeps_some = true;
            }
        }

        let mut lines = moved(new_item.header..new_item.lines.end);
        self.keeps_some |= self.visibility.restore(file.code(old), &mut lines);
        if file.code(old)[0].trim() == GO_IMPORTS && snippet.code(new)[0].trim() == GO_IMPORTS {
            let kept = imports_still_used(file.code(old), snippet.code(new), uses);
            self.keeps_some |= !kept.is_empty();
            lines.splice(1..1, kept);
        } else if depth < MAX_DEPTH
            && let Some(old_inside) = file.source.members(old_item)
            && let Some(new_inside) = snippet.source.members(new_item)
        {
            let members = (
                Level::new(file.source, old_inside.clone()),
                Level::new(snippet.source, new_inside.clone()),
            );
            if leaves_out_member(&members.0, &members.1) {
                self.patches.push(Patch {
                    old: old_item.header..old_inside.start,
                    new: lines[..new_inside.start - new_item.header].to_vec(),
                });
                return self.level(&members.0, &members.1, depth + 1);
            }
            if is_shorter_table(&members.0, &members.1)
                && (2 * members.1.code_count() < members.0.code_count()
                    || has_new_comment(file.code(old), snippet.code(new)))
            {
                return Err(abridged());
            }
        } else if has_only_some_inner_functions(file, old, snippet, new)
            || has_only_some_entries(file, old, snippet, new)
        {
            return Err(abridged());
        }
        let mut had = file.code(old).to_vec();
        // A docstring that is left out stays, as a comment above would.
        if old_item.kind == Kind::Definition
            && let Some(text) = docstring(&had)
            && docstring(snippet.code(new)).is_none()
            && let Some(body) = start_of_body(snippet.code(new))
        {
            let kept: Vec<&str> = had.drain(text).collect();
            lines.splice(body..body, reindented(&kept, kept[0], &lines[body]));
            self.keeps_some = true;
        }
        if old_item.kind != Kind::Import && is_abridged(&had, snippet.code(new)) {
            return Err(abridged());
        }
        self.patches.push(Patch {
            old: old_item.header..old_item.lines.end,
            new: lines,
        });
        Ok(())
    }
}

/// Statements have no name to be known by. Those that the snippet leaves out give way to its new ones only if it has
/// all the file's named items, and the new statements are like the old and about as long.
fn replaced_statements(
    file: &Level,
    snippet: &Level,
    pairs: &Pairs,
    left_out: &[usize],
) -> Result<Vec<usize>, Refusal> {
    let old: Vec<usize> = left_out
        .iter()
        .copied()
        .filter(|old| file.items[*old].kind == Kind::Statement)
        .collect();
    let new = (0..pairs.len()).filter(|new| {
        pairs[*new].is_none()
            && !matches!(
                snippet.items[*new].kind,
                Kind::Comment | Kind::Import | Kind::Definition
            )
    });
    let old_lines: Vec<&str> = old
        .iter()
        .flat_map(|old| file.code(*old))
        .copied()
        .collect();
    let new_lines: Vec<&str> = new.flat_map(|new| snippet.code(new)).copied().collect();
    if likeness(&old_lines, &new_lines) < ALIKE {
        return Ok(Vec::new());
    }
    let has_all_named = left_out.iter().all(|old| file.items[*old].name.is_none());
    if has_all_named && 3 * new_lines.len() >= 2 * old_lines.len() {
        Ok(old)
    } else {
        Err(Refusal::NoPlace)
    }
}
