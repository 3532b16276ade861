//! Landing a snippet: code that a model wrote with no word of where in the file it goes. It may be the whole file, or
//! a few functions. A part replaces that part or is refused, and never replaces the whole.

mod header;
mod imports;
mod insertion;
mod intent;
mod merge;
mod name_list;
mod omissions;
pub mod outline;
mod pairing;
mod seams;
mod visibility;

pub use outline::words;
pub use seams::Seams;

use crate::sort;
use merge::Patch;
use outline::{Kind, Source};
use std::collections::BTreeSet;
use std::fmt::{self, Display};

/// A text this short has no parts to speak of.
const TINY_LINES: usize = 3;
const TINY_BYTES: usize = 32;
/// Pairing compares each item of the snippet with each of the file.
const MAX_LINES: usize = 20_000;
const MAX_SNIPPET_LINES: usize = 4000;

pub struct Landed {
    /// The file's new text.
    pub text: String,
    /// How many of the snippet's lines were found to belong to this file. Zero, if it only adds.
    pub evidence: usize,
    /// The file's lines that give way, which the model should have seen.
    pub replaced: Vec<String>,
    /// The snippet left out something of the file, which stays.
    pub is_partial: bool,
    /// What a snippet that looks like a copy of the file leaves out: each name, with its lines. It stays too.
    pub left_out: Vec<(String, String)>,
}

impl Landed {
    pub fn whole(file: &str, snippet: &str, evidence: usize) -> Landed {
        Landed {
            text: snippet.to_owned(),
            evidence,
            replaced: file.lines().map(str::to_owned).collect(),
            is_partial: false,
            left_out: Vec::new(),
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    NoPlace,
    /// With the name that the file has more than once.
    Ambiguous(String),
    /// With the first line of the definition.
    Abridged(String),
    /// With the name.
    ImportedAndDefined(String),
    TooLong,
    /// It has the marks of another way to edit.
    Markers,
}

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Refusal::NoPlace => write!(
                formatter,
                "it is unclear where these lines go. Send whole functions, or the whole file"
            ),
            Refusal::Ambiguous(name) => write!(
                formatter,
                "it has more than one {name}. Send it with its class, or send the whole file"
            ),
            Refusal::Abridged(header) => {
                write!(formatter, "much of `{header}` is left out. Send all of it")
            }
            Refusal::ImportedAndDefined(name) => write!(
                formatter,
                "it would both import {name} and define it. Send each file by itself, under its name. \
                 Only if one of the two is to go, send the whole file without it"
            ),
            Refusal::Markers => write!(
                formatter,
                "it has <<<<<<< marks. Send only the new code, or a diff"
            ),
            Refusal::TooLong => write!(
                formatter,
                "a block may have {MAX_SNIPPET_LINES} lines, and its file {MAX_LINES}. Send a diff"
            ),
        }
    }
}

/// Both texts have plain newlines. `is_source` says whether the file is code, and so has definitions to go by.
pub fn land(path: &str, is_source: bool, file: &str, snippet: &str) -> Result<Landed, Refusal> {
    land_for("", path, is_source, file, snippet)
}

/// The same, where a `task` may show that the snippet leaves out an `export` on purpose.
pub fn land_for(
    task: &str,
    path: &str,
    is_source: bool,
    file: &str,
    snippet: &str,
) -> Result<Landed, Refusal> {
    if file.lines().count() > MAX_LINES || snippet.lines().count() > MAX_SNIPPET_LINES {
        return Err(Refusal::TooLong);
    }
    let has_markers = |text: &str| text.lines().any(|line| line.starts_with("<<<<<<<"));
    if has_markers(snippet) && !has_markers(file) {
        return Err(Refusal::Markers);
    }
    let (old, new) = (Source::new(path, file), Source::new(path, snippet));
    let whole = |evidence: usize| Landed::whole(file, snippet, evidence);
    let has_definitions = is_source && old.items(old.all()).iter().any(|item| item.name.is_some());
    if !has_definitions && is_whole_text(&old.lines, &new.lines) {
        return Ok(whole(shared_lines(&old.lines, &new.lines)));
    }

    let merged = if is_source {
        merge::merge(task, &old, &new)
    } else {
        Err(Refusal::NoPlace)
    };
    match merged {
        // Then the model's own order and spacing stand too.
        Ok(merge)
            if !merge.keeps_some && outline::indentation(snippet) == outline::indentation(file) =>
        {
            Ok(whole(merge.evidence))
        }
        Ok(merge) => {
            let left_out = merge.left_out.into_iter().filter(|_| merge.copies_some);
            Ok(Landed {
                left_out: left_out
                    .map(|(name, lines)| (name, old.lines[lines].join("\n")))
                    .collect(),
                ..patched(&old, merge.patches, merge.evidence)
            })
        }
        Err(Refusal::NoPlace) => {
            let patch = between_anchors(&old.lines, &new.lines).ok_or(Refusal::NoPlace)?;
            Ok(patched(&old, vec![patch], new.lines.len()))
        }
        Err(refusal) => Err(refusal),
    }
}

/// Whether the snippet defines anything, as against showing a call or some output.
pub fn has_definition(path: &str, snippet: &str) -> bool {
    let source = Source::new(path, snippet);
    source
        .items(source.all())
        .iter()
        .any(|item| item.kind == Kind::Definition)
}

/// The names that the snippet defines or assigns to.
pub fn names<'a>(path: &str, snippet: &'a str) -> Vec<&'a str> {
    let source = Source::new(path, snippet);
    source
        .items(source.all())
        .iter()
        .filter_map(|item| item.name)
        .collect()
}

/// Whether a snippet that has no place in the file is long enough to be a rewrite of all of it.
pub fn may_be_rewrite(path: &str, is_source: bool, file: &str, snippet: &str) -> bool {
    let (old, new): (Vec<&str>, Vec<&str>) = (file.lines().collect(), snippet.lines().collect());
    !(is_source && has_definition(path, file))
        && outline::indentation(snippet) == outline::indentation(file)
        && 10 * filled(&new) >= 8 * filled(&old)
        && 2 * snippet.len() >= file.len()
        && !has_stand_in(&old, &new)
}

fn filled(lines: &[&str]) -> usize {
    lines.iter().filter(|line| !line.trim().is_empty()).count()
}

/// Whether lines have gone and a comment has come, which may stand for them.
fn has_stand_in(old: &[&str], new: &[&str]) -> bool {
    let code = |lines: &[&str]| {
        filled(lines)
            - lines
                .iter()
                .filter(|line| outline::is_comment(line))
                .count()
    };
    code(new) < code(old) && outline::has_new_comment(old, new)
}

/// Whether the first and the last entry are the same ones. Brackets alone do not show that: any part of a JSON file
/// has them.
fn has_same_ends(old: &[&str], new: &[&str]) -> bool {
    let ends = |lines: &[&str]| {
        let mut keys = lines
            .iter()
            .filter_map(|line| words(line).next().map(str::to_owned));
        (keys.next(), keys.next_back())
    };
    old.first() == new.first() && old.last() == new.last() && ends(old) == ends(new)
}

/// For text without definitions: it is about as long as the file, and is either much like it or tiny.
fn is_whole_text(old: &[&str], new: &[&str]) -> bool {
    let (old_count, new_count) = (filled(old), filled(new));
    let is_alike =
        pairing::likeness(old, new) >= 0.6 && 2 * shared_lines(old, new) + TINY_LINES >= old_count;
    // One long line, as of minified JSON, does have parts.
    let (old_bytes, new_bytes) = (old.concat().len(), new.concat().len());
    let is_tiny = (old_count <= 1
        || (old_count <= TINY_LINES
            && new_count == old_count
            && pairing::likeness(old, new) > 0.0))
        && (old_bytes <= TINY_BYTES || 3 * new_bytes >= old_bytes);
    // A shorter text must show that it has both ends of the file.
    let has_both_ends = 10 * new_count >= 8 * old_count && has_same_ends(old, new);
    ((new_count >= old_count && (is_alike || is_tiny)) || has_both_ends) && !has_stand_in(old, new)
}

fn shared_lines(old: &[&str], new: &[&str]) -> usize {
    let known: BTreeSet<&str> = old.iter().map(|line| line.trim()).collect();
    new.iter()
        .filter(|line| !line.trim().is_empty() && known.contains(line.trim()))
        .count()
}

/// A stretch whose first and last lines each occur once in the file replaces what lies between them there.
fn between_anchors(old: &[&str], new: &[&str]) -> Option<Patch> {
    let only_place = |wanted: &&str| {
        let mut places = (0..old.len()).filter(|index| old[*index].trim_end() == wanted.trim_end());
        places.next().filter(|_| places.next().is_none())
    };
    let (first, last) = (only_place(new.first()?)?, only_place(new.last()?)?);
    // A snippet that is much shorter than that stretch has skipped its middle.
    let is_complete = first <= last && 10 * (new.len() + 1) >= 8 * (last + 1 - first);
    let stretch = old.get(first..=last)?;
    let is_sure = new.len() >= stretch.len() || has_same_ends(stretch, new);
    (is_complete && is_sure && !has_stand_in(stretch, new)).then(|| Patch {
        old: first..last + 1,
        new: new.iter().map(|line| line.to_string()).collect(),
    })
}

fn patched(old: &Source, mut patches: Vec<Patch>, evidence: usize) -> Landed {
    // The sort is stable, so new items at one place keep their order.
    sort::by_key(&mut patches, |patch| (patch.old.start, patch.old.end));
    let mut lines: Vec<&str> = Vec::new();
    let mut replaced = Vec::new();
    let mut copied = 0;
    for patch in &patches {
        lines.extend(&old.lines[copied..patch.old.start]);
        lines.extend(patch.new.iter().map(String::as_str));
        replaced.extend(
            old.lines[patch.old.clone()]
                .iter()
                .map(|line| line.to_string()),
        );
        copied = patch.old.end;
    }
    lines.extend(&old.lines[copied..]);
    Landed {
        text: lines.join("\n") + "\n",
        evidence,
        replaced,
        is_partial: true,
        left_out: Vec::new(),
    }
}
