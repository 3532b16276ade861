//! The lines of a file that a traceback, a compiler or the user points to by number.

use super::terms::is_unspaced;
use crate::text::{head, tail};
use crate::workspace::names::file_name;
use std::ops::RangeInclusive;

/// What joins a path to a line's number: in most tools, C# and links.
const SIGNS: [&str; 3] = [":", "(", "#L"];
/// How the word before a line's number starts, in Python, PHP, shells and prose.
#[rustfmt::skip]
const LINE_WORDS: [&str; 9] = ["line", "Line", "Zeile", "ligne", "línea", "linha", "riga", "строк", "第"];
/// What joins the first line of a range to its last.
const RANGE_SIGNS: [&str; 6] = ["-L", "-", "–", "..", " - ", " to "];
/// How far from the path such a word is looked for, as in "line 12 of src/a.py".
const NEAR_BYTES: usize = 80;
/// A deep recursion repeats its frames.
const MAX_POINTERS: usize = 32;

pub type Lines = RangeInclusive<usize>;

pub fn lines_of(path: &str, text: &str) -> Vec<Lines> {
    let name = file_name(path);
    let mut pointed = Vec::new();
    for (at, _) in text.match_indices(name) {
        let (before, after) = text.split_at(at + name.len());
        // a.c is not a.cpp.
        if after.starts_with(|c: char| c.is_ascii_alphanumeric()) || !is_same_file(before, path) {
            continue;
        }
        if let Some(lines) = lines_beside(before, after).filter(|lines| !pointed.contains(lines)) {
            pointed.push(lines);
        }
        if pointed.len() == MAX_POINTERS {
            break;
        }
    }
    pointed
}

/// `before` ends with a path, and `after` follows it.
fn lines_beside(before: &str, after: &str) -> Option<Lines> {
    let joined = |sign: &&str| lines_at(after.strip_prefix(sign)?);
    SIGNS
        .iter()
        .find_map(joined)
        .or_else(|| lines_in_words(head(after, NEAR_BYTES).split('\n').next()?))
        .or_else(|| lines_in_words(tail(before, NEAR_BYTES).rsplit('\n').next()?))
}

fn lines_in_words(text: &str) -> Option<Lines> {
    for word in LINE_WORDS {
        for (at, _) in text.match_indices(word) {
            // "deadline 30" is no line.
            if text[..at].ends_with(|c: char| c.is_ascii_alphabetic()) {
                continue;
            }
            let after_word = text[at..].trim_start_matches(char::is_alphabetic);
            if let Some(lines) = lines_at(after_word.trim_start()) {
                return Some(lines);
            }
        }
    }
    None
}

/// The number or the range that `text` starts with.
fn lines_at(text: &str) -> Option<Lines> {
    let (first, rest) = number_at(text)?;
    let end_of_range = |sign: &&str| number_at(rest.strip_prefix(sign)?);
    let last = RANGE_SIGNS.iter().find_map(end_of_range);
    Some(first..=last.map_or(first, |(last, _)| last.max(first)))
}

fn number_at(text: &str) -> Option<(usize, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

/// Whether `text` ends with `path`, or with its last folders and its name. A bare name, as Java's and Go's tools print
/// it, counts unless it follows another folder.
fn is_same_file(text: &str, path: &str) -> bool {
    let is_in_name = |c: char| (c.is_alphanumeric() && !is_unspaced(c)) || "_-.".contains(c);
    for ending in endings(path) {
        if let Some(before) = text.strip_suffix(ending) {
            let is_bare = ending != path && !ending.contains('/');
            let follows_folder = before.ends_with('/') && !before.ends_with("./");
            return !(before.ends_with(is_in_name) || (is_bare && follows_folder));
        }
    }
    false
}

/// `a/b/c`, `b/c` and `c`.
pub fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1))
}
