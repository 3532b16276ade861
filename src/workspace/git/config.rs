//! The settings that decide which files git sees, from the system's, the user's and the repository's files.

use super::read_settings;
use crate::settings::{variable, with_home};
use crate::text::decode;
use crate::workspace::glob::path_matches;
use std::path::{Path, PathBuf};

/// Files may include each other in a circle.
const MAX_FILES: usize = 64;

pub struct Config {
    /// A relative path is from the top of the work tree.
    pub excludes_file: Option<PathBuf>,
    pub ignores_case: bool,
    /// The length of an object's name in the index.
    pub hash_bytes: usize,
}

struct Reader<'a> {
    config: Config,
    git_folder: &'a Path,
    files_read: usize,
}

impl Config {
    pub fn read(git_folder: &Path, common_folder: &Path) -> Config {
        let in_home = |name: &str| variable("HOME").map(|home| Path::new(&home).join(name));
        let in_xdg = |name: &str| match variable("XDG_CONFIG_HOME") {
            Some(folder) => Some(Path::new(&folder).join(name)),
            None => Some(in_home(".config")?.join(name)),
        };
        // Weakest first.
        let mut files = Vec::new();
        if !variable("GIT_CONFIG_NOSYSTEM").is_some_and(|value| is_true(&value)) {
            files.push(Some(
                variable("GIT_CONFIG_SYSTEM")
                    .unwrap_or("/etc/gitconfig".into())
                    .into(),
            ));
        }
        match variable("GIT_CONFIG_GLOBAL") {
            Some(file) => files.push(Some(file.into())),
            None => files.extend([in_xdg("git/config"), in_home(".gitconfig")]),
        }
        files.push(Some(common_folder.join("config")));
        files.push(Some(git_folder.join("config.worktree")));

        let mut reader = Reader {
            config: Config {
                excludes_file: in_xdg("git/ignore"),
                ignores_case: false,
                hash_bytes: 20,
            },
            git_folder,
            files_read: 0,
        };
        for file in files.iter().flatten() {
            reader.read(file);
        }
        reader.config
    }
}

impl Reader<'_> {
    fn read(&mut self, file: &Path) {
        self.files_read += 1;
        // Git too goes on without a file that it may not read.
        let (Ok(Some(contents)), true) = (read_settings(file), self.files_read <= MAX_FILES) else {
            return;
        };
        let folder = file.parent().unwrap_or(file);
        let text = decode(&contents).replace("\r\n", "\n").replace("\\\n", "");
        let mut section = String::new();
        let mut subsection = String::new();
        for mut line in text.lines().map(str::trim) {
            // A setting may follow its section's name on the same line.
            if let Some(header) = line.strip_prefix('[') {
                let Some((header, rest)) = header.split_once("\"]").or(header.split_once(']'))
                else {
                    continue;
                };
                let (name, quoted) = header.split_once('"').unwrap_or((header, ""));
                section = name.trim().to_ascii_lowercase();
                subsection = quoted.to_owned();
                line = rest;
            }
            let (key, value) = line.split_once('=').unwrap_or((line, "true"));
            let value = unquoted(value);
            match (section.as_str(), key.trim().to_ascii_lowercase().as_str()) {
                ("core", "excludesfile") => {
                    self.config.excludes_file = Some(with_home(&value).into())
                }
                ("core", "ignorecase") => self.config.ignores_case = is_true(&value),
                ("extensions", "objectformat") if value == "sha256" => self.config.hash_bytes = 32,
                ("include", "path") => self.read(&folder.join(with_home(&value))),
                ("includeif", "path") if self.holds(&subsection, folder) => {
                    self.read(&folder.join(with_home(&value)))
                }
                _ => {}
            }
        }
    }

    /// The condition of an `includeIf` in a file in `folder`.
    fn holds(&self, condition: &str, folder: &Path) -> bool {
        let Some((kind, pattern)) = condition.split_once(':') else {
            return false;
        };
        let mut pattern = with_home(pattern);
        if pattern.ends_with('/') {
            pattern += "**";
        }
        if kind == "onbranch" {
            let Ok(Some(head)) = read_settings(&self.git_folder.join("HEAD")) else {
                return false;
            };
            let branch = head.trim_ascii().strip_prefix(b"ref: refs/heads/");
            return branch.is_some_and(|branch| path_matches(pattern.as_bytes(), branch));
        }
        if let Some(rest) = pattern.strip_prefix("./") {
            pattern = format!("{}/{rest}", folder.display());
        } else if !pattern.starts_with('/') {
            pattern = format!("**/{pattern}");
        }
        let git_folder = self.git_folder.to_string_lossy();
        match kind {
            "gitdir" => path_matches(pattern.as_bytes(), git_folder.as_bytes()),
            "gitdir/i" => path_matches(
                pattern.to_ascii_lowercase().as_bytes(),
                git_folder.to_ascii_lowercase().as_bytes(),
            ),
            _ => false,
        }
    }
}

/// Without its quotes, its escapes and the comment after it.
fn unquoted(value: &str) -> String {
    let mut plain = String::new();
    let mut is_quoted = false;
    let mut characters = value.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => plain.extend(characters.next()),
            _ => plain.push(character),
        }
    }
    plain.trim().to_owned()
}

fn is_true(value: &str) -> bool {
    crate::workspace::names::is_one_of(value, &["true", "yes", "on", "1"])
}
