//! Merging a snippet into a file, item by item. What the snippet has replaces its twin or is added. What it leaves out
//! stays, since a model leaves out far more than it means to delete.

use super::Refusal;
use super::outline::{Kind, Source, indentation};
use super::pairing::{Level, Pairs, is_orphaned, likeness, pair};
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
}

pub fn merge<'a>(file: &'a Source<'a>, snippet: &'a Source<'a>) -> Result<Merge, Refusal> {
    let mut merge = Merge::default();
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
        let is_known = item.name.is_some() && file.items.iter().any(|old| old.name == item.name);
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
    if shared_name(top).is_some() {
        return Ok(None);
    }
    let insides = top.items.iter().filter_map(|item| top.source.members(item));
    let mut homes: Vec<Level> = insides.map(|lines| Level::new(top.source, lines)).collect();
    // A new method has no twin, but shows by its indentation or its `self` that it is one.
    let is_member = snippet.items.iter().any(|item| {
        let header = snippet.source.lines[item.header];
        item.kind == Kind::Definition
            && (!indentation(header).is_empty() || header.contains("self"))
    });
    if homes.iter().any(|home| shared_name(home).is_some()) || !is_member {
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
        let pairs = pair(file, snippet).map_err(|name| Refusal::Ambiguous(name.to_owned()))?;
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
                .filter(|old| is_orphaned(file, **old, snippet)),
        );
        self.keeps_some |= replaced.len() < left_out.len();
        for old in replaced {
            self.patches.push(Patch {
                old: file.items[old].lines.clone(),
                new: Vec::new(),
            });
        }
        for (new, pair) in pairs.iter().enumerate() {
            match *pair {
                Some(old) => self.replace(file, old, snippet, new, depth)?,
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
        // The file's own comments and decorators stay, unless the snippet brings as many.
        let (old_above, new_above) = (
            old_item.lines.start..old_item.header,
            new_item.lines.start..new_item.header,
        );
        if new_above.len() >= old_above.len() {
            self.patches.push(Patch {
                old: old_above,
                new: moved(new_above),
            });
        } else {
            self.keeps_some = true;
        }

        if depth < MAX_DEPTH
            && let Some(old_inside) = file.source.members(old_item)
            && let Some(new_inside) = snippet.source.members(new_item)
        {
            let members = (
                Level::new(file.source, old_inside.clone()),
                Level::new(snippet.source, new_inside.clone()),
            );
            if leaves_out_named(&members.0, &members.1) {
                self.patches.push(Patch {
                    old: old_item.header..old_inside.start,
                    new: moved(new_item.header..new_inside.start),
                });
                return self.level(&members.0, &members.1, depth + 1);
            }
        }
        if is_abridged(file.code(old), snippet.code(new)) {
            return Err(Refusal::Abridged(file.code(old)[0].trim().to_owned()));
        }
        self.patches.push(Patch {
            old: old_item.header..old_item.lines.end,
            new: moved(new_item.header..new_item.lines.end),
        });
        Ok(())
    }
}

fn leaves_out_named(file: &Level, snippet: &Level) -> bool {
    let mut names = file.items.iter().filter_map(|item| item.name);
    names.any(|name| !snippet.items.iter().any(|item| item.name == Some(name)))
}

/// A function may well get shorter, but one that loses most of a long body, or has dots for a part of it, or stops short, is a sketch.
fn is_abridged(old: &[&str], new: &[&str]) -> bool {
    let is_dots = |line: &&str| {
        let text = line.trim_start_matches([' ', '\t', '#', '/', '*']);
        let is_spread = line.trim_start().starts_with("...") && line.trim() != "...";
        (text.starts_with("...") || text.starts_with('…')) && !is_spread
    };
    let has_new_dots = new.iter().filter(|line| is_dots(line)).count()
        > old.iter().filter(|line| is_dots(line)).count();
    // It ends on a line from the middle of the old body, and says nothing of what came after that.
    let rest_of_old = old
        .iter()
        .rposition(|line| Some(line.trim()) == new.last().map(|last| last.trim()));
    let stops_short = rest_of_old
        .is_some_and(|end| old.len() > end + 2 && !old[end].trim().starts_with("return"));
    has_new_dots || stops_short || (old.len() > new.len() + 12 && old.len() > 2 * new.len())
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

/// A new item goes beside the neighbour that it has in the snippet, or else after the last of its kind.
fn insertion(file: &Level, snippet: &Level, new: usize, pairs: &Pairs) -> Patch {
    let item = &snippet.items[new];
    let is_import = |old: &usize| file.items[*old].kind == Kind::Import;
    let last_of = |kind: Kind| file.items.iter().rposition(|old| old.kind == kind);
    let previous = pairs[..new].iter().rev().flatten().copied().next();
    let next = pairs[new..].iter().flatten().copied().next();
    // The index of the file's item that it goes before.
    let place = match (item.kind, previous, next) {
        (Kind::Import, ..) => {
            last_of(Kind::Import).map_or_else(|| after_preamble(file), |old| old + 1)
        }
        // A definition right after the imports may need what the file defines further down.
        (_, Some(previous), _) if !is_import(&previous) => previous + 1,
        (_, _, Some(next)) => next,
        _ => last_of(Kind::Definition).map_or(file.items.len(), |old| old + 1),
    };

    let neighbour = file
        .items
        .get(place.saturating_sub(1))
        .map_or("", |old| file.source.lines[old.header]);
    let mut lines = reindented(
        &snippet.source.lines[item.lines.clone()],
        snippet.code(new)[0],
        neighbour,
    );
    let blank_lines = match new.checked_sub(1) {
        _ if item.kind == Kind::Import && last_of(Kind::Import).is_some() => 0,
        Some(above) if item.kind != Kind::Import => {
            item.lines.start - snippet.items[above].lines.end
        }
        _ => usual_gap(file),
    };
    let gap = std::iter::repeat_n(String::new(), blank_lines);
    let at = match place.checked_sub(1) {
        Some(above) => {
            lines.splice(0..0, gap);
            file.items[above].lines.end
        }
        None => {
            lines.extend(gap);
            file.items.first().map_or(0, |first| first.lines.start)
        }
    };
    Patch {
        old: at..at,
        new: lines,
    }
}

/// Past a licence, a `#!` line or a module's docstring, which must stay first.
fn after_preamble(file: &Level) -> usize {
    let is_preamble = |old: &usize| {
        file.items[*old].kind == Kind::Comment || file.code(*old)[0].starts_with(['"', '\''])
    };
    (0..file.items.len()).take_while(is_preamble).count()
}

/// How many blank lines the file puts above a definition.
fn usual_gap(file: &Level) -> usize {
    let above_definition = file
        .items
        .windows(2)
        .find(|pair| pair[1].kind == Kind::Definition);
    above_definition.map_or(1, |pair| pair[1].lines.start - pair[0].lines.end)
}

/// `lines`, moved from the indentation of the line `from` to that of the line `to`.
fn reindented(lines: &[&str], from: &str, to: &str) -> Vec<String> {
    let (from, to) = (indentation(from), indentation(to));
    let moved = |line: &&str| match line.strip_prefix(from) {
        Some(rest) if !rest.trim().is_empty() => format!("{to}{rest}"),
        _ => line.to_string(),
    };
    lines.iter().map(moved).collect()
}
