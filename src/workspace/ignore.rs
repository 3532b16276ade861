//! Git's ignore rules, without git. Matching never backtracks more than one wildcard, so no pattern can make it slow.

use super::disk::open_plain;
use crate::text::{decode, read_bounded};
use std::path::Path;

pub const MAX_IGNORE_FILE_BYTES: usize = 1 << 20;

struct Rule {
    /// The pattern, split at its slashes. Without a slash, it is one part that matches a name at any depth.
    parts: Vec<String>,
    anchored: bool,
    negated: bool,
    folders_only: bool,
    /// How much of a path is the folder of this rule's file.
    base: usize,
}

/// The rules in force in one folder, weakest first.
#[derive(Default)]
pub struct Rules {
    rules: Vec<Rule>,
    /// The way from the top of the repository to the workspace, such as "crates/cli/".
    prefix: String,
}

impl Rules {
    /// The rules that come from outside the workspace's own .gitignore files.
    pub fn above(root: &Path) -> Rules {
        let mut rules = Rules::default();
        let Some(top) = root.ancestors().find(|folder| folder.join(".git").exists()) else {
            return rules;
        };
        let read = |path: &Path| {
            open_plain(path)
                .and_then(|file| read_bounded(file, MAX_IGNORE_FILE_BYTES))
                .ok()
                .flatten()
        };
        rules.add(
            "",
            &read(&top.join(".git/info/exclude")).unwrap_or_default(),
        );
        for name in root.strip_prefix(top).unwrap_or(root) {
            rules.add(
                "",
                &read(&top.join(&rules.prefix).join(".gitignore")).unwrap_or_default(),
            );
            let name = name.to_string_lossy();
            if rules.ignores(&name, true) {
                return Rules::default(); // The repository disowns this folder, but the user chose to work in it.
            }
            rules.prefix = format!("{}{name}/", rules.prefix);
        }
        rules
    }

    /// Adds the ignore file of `folder`, which is "" or ends in a slash.
    pub fn add(&mut self, folder: &str, contents: &[u8]) {
        let base = self.prefix.len() + folder.len();
        self.rules.extend(
            decode(contents)
                .lines()
                .filter_map(|line| parse(line, base)),
        );
    }

    pub fn count(&self) -> usize {
        self.rules.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.rules.truncate(count);
    }

    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        if self.rules.is_empty() {
            return false;
        }
        let path = format!("{}{path}", self.prefix);
        let name = super::names::file_name(&path);
        let matches = |rule: &&Rule| {
            let last = rule.parts.last().map_or("", String::as_str);
            (is_folder || !rule.folders_only)
                && name_matches(last.as_bytes(), name.as_bytes())
                && (!rule.anchored || path_matches(&rule.parts, &path[rule.base..]))
        };
        self.rules
            .iter()
            .rev()
            .find(matches)
            .is_some_and(|rule| !rule.negated)
    }
}

fn parse(line: &str, base: usize) -> Option<Rule> {
    let trimmed = line.trim_end_matches(' ');
    let line = if trimmed.ends_with('\\') && trimmed.len() < line.len() {
        &line[..=trimmed.len()]
    } else {
        trimmed
    };
    let (negated, line) = line
        .strip_prefix('!')
        .map_or((false, line), |rest| (true, rest));
    let (folders_only, line) = line
        .strip_suffix('/')
        .map_or((false, line), |rest| (true, rest));
    if line.is_empty() || (line.starts_with('#') && !negated) {
        return None;
    }
    let mut parts: Vec<String> = line
        .strip_prefix('/')
        .unwrap_or(line)
        .split('/')
        .map(String::from)
        .collect();
    if parts.last().is_some_and(|last| is_any_depth(last)) {
        parts.push("*".to_owned()); // "a/**" is what is inside a, not a itself.
    }
    Some(Rule {
        parts,
        anchored: line.contains('/'),
        negated,
        folders_only,
        base,
    })
}

fn is_any_depth(part: &str) -> bool {
    part.len() > 1 && part.bytes().all(|byte| byte == b'*')
}

fn path_matches(parts: &[String], path: &str) -> bool {
    let one = |parts: &[String], name: &&str| {
        name_matches(parts[0].as_bytes(), name.as_bytes()).then_some(1)
    };
    wildcard_match(
        parts,
        &path.split('/').collect::<Vec<_>>(),
        |part| is_any_depth(part),
        one,
    )
}

fn name_matches(pattern: &[u8], name: &[u8]) -> bool {
    // Most patterns end in a plain letter, which settles most names at once.
    if pattern
        .last()
        .is_some_and(|last| last.is_ascii_alphanumeric() && Some(last) != name.last())
    {
        return false;
    }
    let one = |pattern: &[u8], byte: &u8| match pattern {
        [b'?', ..] => Some(1),
        [b'[', class @ ..] => class_matches(class, *byte).map(|length| length + 1),
        [b'\\', rest @ ..] => (rest.first() == Some(byte)).then_some(2),
        _ => (pattern[0] == *byte).then_some(1),
    };
    wildcard_match(pattern, name, |&byte| byte == b'*', one)
}

/// Serves both `*` among bytes and `**` among folders. `one` says how much of the pattern matches a single item.
fn wildcard_match<P, T>(
    pattern: &[P],
    items: &[T],
    is_star: impl Fn(&P) -> bool,
    one: impl Fn(&[P], &T) -> Option<usize>,
) -> bool {
    let (mut at, mut item, mut last_star) = (0, 0, None);
    while item < items.len() {
        if pattern.get(at).is_some_and(&is_star) {
            at += 1;
            last_star = Some((at, item));
        } else if let Some(length) = (at < pattern.len())
            .then(|| one(&pattern[at..], &items[item]))
            .flatten()
        {
            (at, item) = (at + length, item + 1);
        } else if let Some((after_star, swallowed)) = last_star {
            (at, item) = (after_star, swallowed + 1);
            last_star = Some((at, item));
        } else {
            return false;
        }
    }
    pattern[at..].iter().all(is_star)
}

/// For what follows a `[`: the length of the class with its `]`, if `byte` is in it.
fn class_matches(class: &[u8], byte: u8) -> Option<usize> {
    let negated = matches!(class.first(), Some(b'!' | b'^'));
    let start = usize::from(negated);
    let (mut at, mut found) = (start, false);
    loop {
        let (holds, length) = match &class[at..] {
            [] => return None,
            [b']', ..] if at > start => return (found != negated).then_some(at + 1),
            [b'[', b':', rest @ ..] => {
                let name = &rest[..crate::os::find(rest, b":]")?];
                (named_class_holds(name, byte), name.len() + 4)
            }
            [b'\\', literal, ..] => (*literal == byte, 2),
            [low, b'-', high, ..] if *high != b']' => {
                ((*low..=*high).contains(&byte) || *low == byte, 3)
            }
            [literal, ..] => (*literal == byte, 1),
        };
        found |= holds;
        at += length;
    }
}

fn named_class_holds(name: &[u8], byte: u8) -> bool {
    match name {
        b"digit" => byte.is_ascii_digit(),
        b"xdigit" => byte.is_ascii_hexdigit(),
        b"alpha" => byte.is_ascii_alphabetic(),
        b"alnum" => byte.is_ascii_alphanumeric(),
        b"upper" => byte.is_ascii_uppercase(),
        b"lower" => byte.is_ascii_lowercase(),
        b"punct" => byte.is_ascii_punctuation(),
        b"space" | b"blank" => byte.is_ascii_whitespace(),
        _ => false,
    }
}
