//! Paths that would create a file by mistake: a slip in the path of a file that exists makes a second one beside it,
//! and the model believes that it has changed the first.

use crate::error::Result;
use crate::fail;
use crate::workspace::Workspace;
use std::fs;
use std::ops::RangeInclusive;

/// Only a shell knows what these stand for.
const HOME_FOLDERS: [&str; 3] = ["$HOME", "${HOME}", "%USERPROFILE%"];
/// A diff puts these before its paths.
const DIFF_PREFIXES: [&str; 2] = ["a", "b"];
/// Markdown's marks, and quotes.
const WRAPPERS: [char; 9] = ['`', '*', '"', '\'', '<', '>', '“', '”', '|'];
/// The characters that a decomposed name adds to the letter before them.
const MARKS: [RangeInclusive<char>; 4] = [
    '\u{300}'..='\u{36f}',   // Accents
    '\u{653}'..='\u{655}',   // Arabic madda and hamza
    '\u{1160}'..='\u{11ff}', // The vowels and endings of Korean syllables
    '\u{3099}'..='\u{309a}', // Japanese voicing marks
];

impl Workspace {
    /// For the resolved path of a file that does not exist yet.
    pub fn refuse_misspelled(&self, path: &str) -> Result<()> {
        let first = path.split('/').next().unwrap_or(path);
        let is_home = HOME_FOLDERS.contains(&first)
            || first == "~"
            || (first.starts_with('~') && first != path);
        if is_home && !self.is_folder(first) {
            fail!(
                "{path} is in a home folder, outside the workspace; use a path relative to the workspace"
            );
        }
        let is_link = path.starts_with('[') && path.contains("](");
        let is_heading_or_item = path.starts_with("# ") || path.starts_with("- ");
        let is_wrapped =
            path.starts_with(WRAPPERS) || path.ends_with(WRAPPERS) || path.ends_with(':');
        if is_wrapped || is_link || is_heading_or_item {
            fail!("the path {path} has quotes or Markdown around it; send the path alone");
        }
        Ok(())
    }

    /// What exists, and was probably meant by the resolved path of a file that does not.
    pub fn lookalike(&self, path: &str) -> Option<String> {
        let in_other_spelling = [
            path.replace('\\', "/"),
            path.trim_matches(['[', ']', '(', ')', '_', '@']).to_owned(),
            path.split(':').next().unwrap_or(path).to_owned(), // As in src/main.rs:12.
        ];
        let is_file = |other: &String| self.resolve(other).is_ok_and(|other| self.is_file(&other));
        let found = in_other_spelling.into_iter().find(is_file);
        found
            .or_else(|| self.without_stray_prefix(path))
            .or_else(|| self.in_other_letters(path))
    }

    /// A prefix is stray if it is a diff's, or the end of the workspace's own path.
    fn without_stray_prefix(&self, path: &str) -> Option<String> {
        for (slash, _) in path.match_indices('/') {
            let (prefix, rest) = (&path[..slash], &path[slash + 1..]);
            let is_new = !self.is_folder(prefix);
            let is_stray = self.root.ends_with(prefix)
                || (is_new && (DIFF_PREFIXES.contains(&prefix) || prefix == "workspace"));
            let is_in_folder = rest
                .split_once('/')
                .is_some_and(|(folder, _)| self.is_folder(folder));
            if is_stray && (self.is_file(rest) || (is_new && is_in_folder)) {
                return Some(rest.to_owned());
            }
        }
        None
    }

    /// The path, if its first name that does not exist differs from another only by case or Unicode form.
    fn in_other_letters(&self, path: &str) -> Option<String> {
        let mut start = 0;
        for name in path.split('/') {
            let end = start + name.len();
            if !self.is_folder(&path[..end]) {
                let folder = &path[..start];
                let exists = |other: &str| self.is_file(other) || self.is_folder(other);
                let mut names = self.names_in(folder).into_iter();
                let twin = names.find(|other| {
                    looks_the_same(name, other) && exists(&format!("{folder}{other}"))
                })?;
                return Some(format!("{folder}{twin}{}", &path[end..]));
            }
            start = end + 1;
        }
        None
    }

    /// `folder` is "" or ends in a slash. Ignored files count too, so this is no walk.
    fn names_in(&self, folder: &str) -> Vec<String> {
        // A folder that only the draft has cannot be read from the disk.
        let on_disk = fs::read_dir(self.root.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<String> = on_disk
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        for (path, _) in self.pending_under(folder) {
            names.extend(path[folder.len()..].split('/').next().map(String::from));
        }
        names
    }
}

/// macOS stores "é" as "e" and an accent, while models write one character. std has no table of such pairs, so here a
/// letter with marks matches any single letter outside ASCII. A false match costs only one question.
fn looks_the_same(first: &str, second: &str) -> bool {
    let (first, second) = (letters(first), letters(second));
    let is_alike = |(one, other): (&Letter, &Letter)| match (one.has_marks, other.has_marks) {
        (true, false) => !other.base.is_ascii(),
        (false, true) => !one.base.is_ascii(),
        _ => one.base == other.base,
    };
    first.len() == second.len() && first.iter().zip(&second).all(is_alike)
}

struct Letter {
    base: char,
    has_marks: bool,
}

/// In lower case.
fn letters(name: &str) -> Vec<Letter> {
    let mut letters: Vec<Letter> = Vec::new();
    for character in name.to_lowercase().chars() {
        let is_mark = MARKS.iter().any(|marks| marks.contains(&character));
        match letters.last_mut() {
            Some(last) if is_mark => last.has_marks = true,
            _ => letters.push(Letter {
                base: character,
                has_marks: false,
            }),
        }
    }
    letters
}
