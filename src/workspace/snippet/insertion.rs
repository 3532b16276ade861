//! Where an item goes that the file does not have yet, and with what spacing.

use super::merge::Patch;
use super::outline::{Kind, indentation};
use super::pairing::{Level, Pairs};

/// A new item goes beside the neighbour that it has in the snippet, or else after the last of its kind.
pub fn insertion(file: &Level, snippet: &Level, new: usize, pairs: &Pairs) -> Patch {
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
pub fn reindented(lines: &[&str], from: &str, to: &str) -> Vec<String> {
    let (from, to) = (indentation(from), indentation(to));
    let moved = |line: &&str| match line.strip_prefix(from) {
        Some(rest) if !rest.trim().is_empty() => format!("{to}{rest}"),
        _ => line.to_string(),
    };
    lines.iter().map(moved).collect()
}
