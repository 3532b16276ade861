//! Signs that a snippet's version of an item is only a part of it, and so must not take its place.

use super::has_stand_in;
use super::outline::{Kind, words};
use super::pairing::{Level, Uses, pair};

/// Whether a member is missing that has a name, or a body as a test in a group has.
pub fn leaves_out_member(file: &Level, snippet: &Level) -> bool {
    let Ok(pairs) = pair(file, snippet, &Uses::new(file, snippet)) else {
        // Overloads cannot be told apart, so only their number shows it.
        return snippet.code_count() < file.code_count();
    };
    let is_shorter = snippet.code_count() < file.code_count();
    (0..file.items.len())
        .filter(|old| !pairs.contains(&Some(*old)))
        .any(|old| {
            let has_body = file.items[old].kind == Kind::Statement
                && file.code(old)[0].contains('(')
                && file.code(old)[0].contains('{');
            file.items[old].name.is_some() || (has_body && is_shorter)
        })
}

/// A function may well get shorter, but one that loses most of a long body, or has dots for a part of it, or stops
/// short, is a sketch.
pub fn is_abridged(old: &[&str], new: &[&str]) -> bool {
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

/// Entries without names cannot be merged one by one.
pub fn is_shorter_table(file: &Level, snippet: &Level) -> bool {
    snippet.code_count() < file.code_count()
        && file.items.iter().all(|item| item.kind != Kind::Definition)
}

/// Whether a function comes only as the frame around functions inside it, as a class does around a method.
pub fn has_only_some_inner_functions(
    file: &Level,
    old: usize,
    snippet: &Level,
    new: usize,
) -> bool {
    let (Some(had), Some(has)) = (
        file.source.inside(&file.items[old]),
        snippet.source.inside(&snippet.items[new]),
    ) else {
        return false;
    };
    let (had, has) = (
        Level::new(file.source, had),
        Level::new(snippet.source, has),
    );
    let is_inner = |name| had.items.iter().any(|old| old.name == name);
    has.code_count() < had.code_count()
        && has
            .items
            .iter()
            .all(|item| item.kind == Kind::Definition && is_inner(item.name))
}

/// Whether a list, a type or a statement such as a shell's `case` loses most of its lines, or some of them to a
/// comment. Unlike a function, these seldom get shorter for being mended.
pub fn has_only_some_entries(file: &Level, old: usize, snippet: &Level, new: usize) -> bool {
    let (Some(had), Some(has)) = (
        file.source.inside(&file.items[old]),
        snippet.source.inside(&snippet.items[new]),
    ) else {
        return false;
    };
    let header = file.code(old)[0];
    let is_type = !header.contains('(')
        && words(header).any(|word| ["struct", "enum", "type"].contains(&word));
    let loses_most = 2 * has.len() < had.len();
    match file.items[old].kind {
        Kind::Statement => loses_most,
        Kind::Definition if !is_type => false,
        Kind::Import | Kind::Comment => false,
        Kind::Definition | Kind::Assignment => {
            loses_most || has_stand_in(file.code(old), snippet.code(new))
        }
    }
}
