//! The lines of a file that a traceback, a compiler or the user points to by number.

use crate::workspace::names::file_name;

/// What stands between a path and a line's number: in most tools, Python, C#, PHP, shells, links and prose.
const BEFORE_NUMBER: [&str; 7] = [
    ":",
    "\", line ",
    "(",
    " on line ",
    ": line ",
    "#L",
    " line ",
];
/// A deep recursion repeats its frames.
const MAX_POINTERS: usize = 32;

pub fn lines_of(path: &str, text: &str) -> Vec<usize> {
    let name = file_name(path);
    let mut lines = Vec::new();
    for (at, _) in text.match_indices(name) {
        let end = at + name.len();
        let Some(line) = number_after(&text[end..]) else {
            continue;
        };
        if is_same_file(&text[..end], path) && !lines.contains(&line) {
            lines.push(line);
        }
        if lines.len() == MAX_POINTERS {
            break;
        }
    }
    lines
}

fn number_after(text: &str) -> Option<usize> {
    BEFORE_NUMBER.iter().find_map(|signs| {
        let rest = text.strip_prefix(signs)?;
        rest.split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    })
}

/// Whether `text` ends with `path`, or with its last folders and its name, as Java's and Go's tools print it.
fn is_same_file(text: &str, path: &str) -> bool {
    let ends_a_name =
        |before: &str| !before.ends_with(|c: char| c.is_alphanumeric() || "_-.".contains(c));
    if let Some(before) = text.strip_suffix(path) {
        return ends_a_name(before);
    }
    path.match_indices('/').any(|(slash, _)| {
        let before = text.strip_suffix(&path[slash + 1..]);
        before.is_some_and(|before| ends_a_name(before) && !before.ends_with('/'))
    })
}
