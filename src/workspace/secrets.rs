//! Finding the secret files of the workspace and its repository, also in ignored folders, which is where they usually
//! are. The tools refuse a secret when they meet it; this is for learning its values, and for hiding it from commands.

use super::kodrignore::{self, KodrIgnore};
use super::walk::{self, Kind, is_within, list};
use super::{Workspace, names, secret_files};
use crate::os;
use crate::redact::{self, Scope};
use crate::text::{looks_binary, thousands};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
pub use super::hidden::{Hidden, hidden_from_commands};

/// Keeps a start quick in a home folder, or in a corner of a huge repository.
const MAX_ENTRIES: usize = 200_000;
const MAX_LEARNT_FILE_BYTES: u64 = 1 << 20;
/// A secret folder may be a whole browser profile.
const MAX_LEARNT_IN_FOLDER: usize = 100;
/// In the other secret folders, such as .aws, most values are ordinary settings.
const FOLDERS_OF_VALUES: &[&str] = &[".secret", ".env", ".credentials"];

pub(super) struct Search<'a> {
    workspace: &'a Workspace,
    /// The workspace's own path from the top of the repository.
    inner: String,
    /// For a rehearsal: all of the workspace is searched, and private keys are found under any name.
    is_thorough: bool,
    /// The folders that a walk of the workspace has left out, if there was one. The rest need not be listed again.
    unwalked: Option<&'a [String]>,
    entries_left: usize,
    kodrignore: KodrIgnore,
    pub secrets: Vec<PathBuf>,
    /// By a .kodrignore.
    pub hidden: Vec<PathBuf>,
}

impl Workspace {
    /// From now on, the values in the secret files are blanked wherever they turn up.
    pub fn learn_secrets(&self) {
        Search::new(self).run().learn();
    }

    /// The same, after a whole walk. `skipped` are the paths that it left out, with its reasons.
    pub fn learn_secrets_after_walk(&self, skipped: &mut dyn Iterator<Item = (&str, &str)>) {
        let mut secrets = Vec::new();
        let mut unwalked = Vec::new();
        for (path, reason) in skipped {
            match (reason, path.strip_suffix('/')) {
                (walk::SECRET, folder) => secrets.push(self.root.join(folder.unwrap_or(path))),
                (walk::IGNORED | walk::HIDDEN, Some(folder)) => unwalked.push(folder.to_owned()),
                _ => {}
            }
        }
        let search = Search {
            unwalked: Some(&unwalked),
            secrets,
            ..Search::new(self)
        };
        search.run().learn();
    }

    /// For the paths that a real command has changed: it may have made a secret file, and printed it.
    /// Returns whether any is secret.
    pub fn learn_secrets_among(&self, paths: &[String]) -> bool {
        let mut has_secret = false;
        for path in paths {
            let path = path.trim_end_matches('/');
            if secret_files::is_secret(path, self.is_folder(path)) {
                self.learn_secret(&self.root.join(path));
                has_secret = true;
            }
        }
        has_secret
    }

    /// `git diff` and `git log -p` print values that a secret file no longer has.
    /// Returns whether there was such a diff.
    pub fn learn_secrets_in_diffs(output: &str) -> bool {
        let mut has_secret = false;
        for diff in output.split("diff --git ").skip(1) {
            let mut lines = diff.lines();
            let path = lines
                .next()
                .and_then(|header| header.rsplit(' ').next())
                .unwrap_or("");
            let name = names::file_name(path.trim_matches('"'));
            if !secret_files::is_secret(path.trim_matches('"'), false)
                || secret_files::is_history(name)
            {
                continue;
            }
            let in_hunks = lines.skip_while(|line| !line.starts_with("@@"));
            let mut contents = String::new();
            for line in in_hunks.take_while(|line| line.starts_with(['@', '+', '-', ' ', '\\'])) {
                if !line.starts_with(['@', '\\']) && redact::first_stand_in(line).is_none() {
                    contents += &line[1..];
                    contents.push('\n');
                }
            }
            redact::learn_file(name, contents.as_bytes(), scope_of(name));
            has_secret = true;
        }
        has_secret
    }

    fn learn_secret(&self, path: &Path) {
        let name = path
            .file_name()
            .unwrap_or(path.as_os_str())
            .to_string_lossy();
        // A history is commands or code, whose words are no secrets.
        if secret_files::is_history(&name) {
            return;
        }
        if path.is_dir() {
            let has_only_values = names::starts_with_one_of(&name, FOLDERS_OF_VALUES);
            let scope = if has_only_values {
                Scope::AllValues
            } else {
                Scope::SecretNames
            };
            self.learn_folder(path, scope);
        } else {
            self.learn_file(path, scope_of(&name));
        }
    }

    fn learn_folder(&self, folder: &Path, scope: Scope) {
        if is_generated(folder) {
            return;
        }
        // Breadth first, since what matters is near the top.
        let mut paths = vec![folder.to_owned()];
        let mut next = 0;
        while let Some(path) = paths
            .get(next)
            .filter(|_| next < MAX_LEARNT_IN_FOLDER)
            .cloned()
        {
            match sorted(&path) {
                Some(entries) => paths.extend(entries.iter().map(|(name, _)| path.join(name))),
                None => self.learn_file(&path, scope),
            }
            next += 1;
        }
    }

    fn learn_file(&self, path: &Path, scope: Scope) {
        let name = self.name_of(path);
        let Some(found) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
            return;
        };
        // What kodr cannot read, no command of its own can print.
        let Some(start) =
            start_of(path, MAX_LEARNT_FILE_BYTES).filter(|start| !looks_binary(start))
        else {
            return;
        };
        if found.len() > MAX_LEARNT_FILE_BYTES {
            let limit = MAX_LEARNT_FILE_BYTES >> 20;
            self.notify(format!(
                "only the values in the first {limit} MiB of {name} are blanked"
            ));
        }
        redact::learn_file(&name, &start, scope);
    }

    /// An absolute path as it is seen from the workspace, such as ../.env.
    pub fn name_of(&self, path: &Path) -> String {
        let mut name = String::new();
        for folder in self.root.ancestors() {
            if let Ok(rest) = path.strip_prefix(folder) {
                return name + &rest.to_string_lossy();
            }
            name += "../";
        }
        path.display().to_string()
    }
}

impl<'a> Search<'a> {
    fn new(workspace: &'a Workspace) -> Search<'a> {
        let top = workspace.top();
        let inner = workspace
            .root
            .strip_prefix(top)
            .expect("the top is found among the root's ancestors");
        Search {
            workspace,
            inner: inner.to_string_lossy().into_owned(),
            is_thorough: false,
            unwalked: None,
            entries_left: MAX_ENTRIES,
            kodrignore: KodrIgnore::between(top, top),
            secrets: Vec::new(),
            hidden: Vec::new(),
        }
    }

    pub fn thorough(workspace: &'a Workspace) -> Search<'a> {
        let search = Search {
            is_thorough: true,
            ..Search::new(workspace)
        };
        search.run()
    }

    fn run(mut self) -> Search<'a> {
        self.enter(self.workspace.top(), "");
        if self.entries_left == 0 {
            self.workspace.notify(format!(
                "the search for secret files stopped at its limit of {} entries, so the values in those beyond it are \
                 not blanked",
                thousands(MAX_ENTRIES as u64)
            ));
        }
        self
    }

    pub fn learn(&self) {
        for path in &self.secrets {
            self.workspace.learn_secret(path);
        }
    }

    /// `path` is `folder` as seen from the top of the repository.
    fn enter(&mut self, folder: &Path, path: &str) {
        if folder == self.workspace.root
            && let Some(unwalked) = self.unwalked.take()
        {
            for name in unwalked {
                self.enter(&folder.join(name), &joined(path, name));
            }
            return;
        }
        let is_on_the_way = is_within(&self.inner, path);
        let is_needed = is_on_the_way || (self.is_thorough && is_within(path, &self.inner));
        let is_limited = !is_needed;
        if (is_limited && self.entries_left == 0) || os::interrupted() {
            return;
        }
        let Some(entries) = sorted(folder) else {
            return;
        };
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        if !is_on_the_way && names::GENERATED_MARKS.into_iter().any(has) {
            return;
        }
        if is_limited {
            self.entries_left = self.entries_left.saturating_sub(entries.len());
        }
        let depth = self.kodrignore.rules.depth();
        if self.is_thorough && has(kodrignore::NAME) {
            self.kodrignore.enter(&joined(path, ""));
        }
        // The workspace comes first, so that the limit falls on what lies furthest from it.
        let leads_in = |name: &str| is_on_the_way && is_within(&self.inner, &joined(path, name));
        let first = entries
            .iter()
            .position(|(name, _)| leads_in(name))
            .unwrap_or(0);
        for (name, kind) in entries[first..].iter().chain(&entries[..first]) {
            self.judge(folder, &joined(path, name), *kind);
        }
        self.kodrignore.rules.truncate(depth);
    }

    fn judge(&mut self, folder: &Path, path: &str, kind: Kind) {
        let name = names::file_name(path);
        let is_folder = kind == Kind::Folder;
        // A folder on the way to the workspace cannot itself be hidden from a command, so what is in it is.
        if is_within(&self.inner, path) {
            let outside = self.kodrignore.hides_all;
            self.kodrignore.hides_all = self.kodrignore.matches(path, true);
            self.enter(&folder.join(name), path);
            self.kodrignore.hides_all = outside;
            return;
        }
        if names::is_internal(name) || kodrignore::is_its_name(name) {
            return;
        }
        let is_hidden = self.kodrignore.matches(path, is_folder);
        if is_hidden {
            self.hidden.push(folder.join(name));
        }
        if is_secret_entry(folder, path, kind, self.is_thorough) {
            self.secrets.push(folder.join(name));
        } else if is_folder && !is_hidden && !names::is_dependency_folder(name) {
            self.enter(&folder.join(name), path);
        }
    }
}

/// `path` ends in the name of an entry of `folder`. With `may_open`, a private key is known by its contents too.
pub(super) fn is_secret_entry(folder: &Path, path: &str, kind: Kind, may_open: bool) -> bool {
    let name = names::file_name(path);
    if secret_files::is_secret(path, kind == Kind::Folder) {
        // A virtual environment may be called .env, and is no secret.
        return kind == Kind::File || !is_generated(&folder.join(name));
    }
    if !may_open || kind != Kind::File || !secret_files::may_hold_key(name) {
        return false;
    }
    let start = start_of(&folder.join(name), secret_files::KEY_SEARCH_BYTES as u64);
    start.is_some_and(|start| secret_files::refuse_private_key(name, &start).is_err())
}

fn scope_of(file_name: &str) -> Scope {
    if file_name.contains(".tfstate") {
        Scope::SecretNames
    } else {
        Scope::AllValues
    }
}

fn is_generated(folder: &Path) -> bool {
    names::GENERATED_MARKS
        .iter()
        .any(|mark| folder.join(mark).exists())
}

fn joined(folder: &str, name: &str) -> String {
    match folder {
        "" => name.to_owned(),
        _ => [folder, "/", name].concat(),
    }
}

/// `None` for what cannot be listed, by kodr or by a command.
pub(super) fn sorted(folder: &Path) -> Option<Vec<(String, Kind)>> {
    let mut entries = list(folder).ok()?;
    walk::sort(&mut entries);
    Some(entries)
}

fn start_of(file: &Path, bytes: u64) -> Option<Vec<u8>> {
    let mut start = Vec::with_capacity(secret_files::KEY_SEARCH_BYTES);
    fs::File::open(file)
        .ok()?
        .take(bytes)
        .read_to_end(&mut start)
        .ok()?;
    Some(start)
}
