//! The one walk over the workspace. It is sorted, it sees the draft, it follows no link and it opens no special file.
//! It leaves out what git ignores, what is secret, and what .kodrignore hides.

use super::git::{GitIgnore, MAX_SETTINGS_BYTES};
use super::kodrignore::{self, KodrIgnore};
use super::{Workspace, disk, names, secret_files};
use crate::os;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Link,
    /// Comes before what is in it.
    Folder,
    /// A FIFO, a socket or a device.
    Special,
    /// With the reason. A skipped folder's path ends in a slash.
    Skipped(&'static str),
}

/// The reasons for skipping that others act on.
pub const INTERNAL: &str = "internal";
pub const DEPENDENCIES: &str = "dependencies or cache";
pub const GENERATED: &str = "virtual environment or cache";
pub const SECRET: &str = "secret";
pub const IGNORED: &str = "ignored by git";
pub const HIDDEN: &str = "hidden by .kodrignore";

const UNUSABLE_NAME: Kind = Kind::Skipped("name is not printable UTF-8");

/// Returns whether the walk should go on.
pub type Visit<'a> = &'a mut dyn FnMut(&str, Kind) -> bool;

type Entries = Vec<(String, Kind)>;

impl Workspace {
    /// Visits `start` and all below it. Returns false if the visitor or Ctrl-C stopped the walk.
    pub fn walk(&self, start: &str, visit: Visit) -> bool {
        self.walk_from(None, start, visit)
    }

    /// Walks an overlay's upper folder by the workspace's rules.
    #[cfg(target_os = "linux")]
    pub(super) fn walk_layer(&self, layer: &Path, visit: Visit) -> bool {
        self.walk_from(Some(layer), "", visit)
    }

    fn walk_from<'a>(&'a self, layer: Option<&'a Path>, start: &'a str, visit: Visit<'a>) -> bool {
        let mut walker = Walker {
            workspace: self,
            layer,
            start,
            git: GitIgnore::above(self),
            kodrignore: KodrIgnore::between(self.top(), &self.root),
            visit,
        };
        let is_complete = walker.enter("", false);
        for notice in walker.kodrignore.notices {
            self.notify(notice);
        }
        is_complete
    }
}

struct Walker<'a> {
    workspace: &'a Workspace,
    layer: Option<&'a Path>,
    start: &'a str,
    git: GitIgnore,
    kodrignore: KodrIgnore,
    visit: Visit<'a>,
}

impl Walker<'_> {
    /// `folder` is "" or ends in a slash. One that `is_ignored` is entered only for the files that git tracks in it.
    fn enter(&mut self, folder: &str, mut is_ignored: bool) -> bool {
        let entries = match self.entries(folder) {
            Ok(entries) => entries,
            Err(reason) => return (self.visit)(folder, Kind::Skipped(reason)),
        };
        let mut outer_repository = None;
        if !folder.is_empty() && self.has(folder, &entries, ".git") {
            let nested = GitIgnore::nested(folder, self.workspace);
            outer_repository = Some(std::mem::replace(&mut self.git, nested));
            is_ignored = false;
        }
        let git_depth = self.git.rules.depth();
        let kodrignore_depth = self.kodrignore.rules.depth();
        if self.has(folder, &entries, ".gitignore") {
            self.add_gitignore(folder);
        }
        if self.has(folder, &entries, kodrignore::NAME) {
            self.kodrignore.enter(folder);
        }

        let is_complete = self.visit_all(folder, entries, is_ignored);

        self.kodrignore.rules.truncate(kodrignore_depth);
        self.git.rules.truncate(git_depth);
        if let Some(outer) = outer_repository {
            self.git = outer;
        }
        is_complete
    }

    fn visit_all(&mut self, folder: &str, entries: Entries, is_ignored: bool) -> bool {
        // The folders on the way down to the start are entered for their rules alone.
        if let Some(path) = folder.strip_suffix('/')
            && is_within(path, self.start)
            && !(self.visit)(path, Kind::Folder)
        {
            return false;
        }
        for (name, kind) in entries {
            if os::interrupted() || !self.step(folder, &name, kind, is_ignored) {
                return false;
            }
        }
        true
    }

    fn step(&mut self, folder: &str, name: &str, kind: Kind, is_in_ignored_folder: bool) -> bool {
        let mut path = [folder, name].concat();
        if !is_within(&path, self.start) && !is_within(self.start, &path) {
            return true;
        }
        let is_folder = kind == Kind::Folder;
        let is_ignored = is_in_ignored_folder || self.git.matches(&path, is_folder);
        let skipped = self.reason_to_skip(&path, name, is_folder, is_ignored);
        if is_folder {
            path.push('/');
        }
        match skipped {
            Some(reason) => (self.visit)(&path, Kind::Skipped(reason)),
            None if is_folder => self.enter(&path, is_ignored),
            None => (self.visit)(&path, kind),
        }
    }

    fn reason_to_skip(
        &self,
        path: &str,
        name: &str,
        is_folder: bool,
        is_ignored: bool,
    ) -> Option<&'static str> {
        if names::is_internal(name) || kodrignore::is_its_name(name) {
            Some(INTERNAL)
        } else if is_folder && names::is_dependency_folder(name) {
            Some(DEPENDENCIES)
        } else if secret_files::is_secret(path, is_folder) {
            Some(SECRET)
        } else if self.kodrignore.matches(path, is_folder) {
            Some(HIDDEN)
        } else if is_ignored && !self.git.tracks(path, self.workspace) {
            Some(IGNORED)
        } else {
            None
        }
    }

    /// A layer has only what has changed, so there the workspace is asked too.
    fn has(&self, folder: &str, entries: &Entries, name: &str) -> bool {
        entries
            .binary_search_by(|(other, _)| other.as_str().cmp(name))
            .is_ok()
            || (self.layer.is_some() && self.exists_below_layer(&[folder, name].concat()))
    }

    fn exists_below_layer(&self, path: &str) -> bool {
        self.workspace.pending(path).is_some() || self.workspace.root.join(path).exists()
    }

    fn add_gitignore(&mut self, folder: &str) {
        let path = format!("{folder}.gitignore");
        let read = match self.layer.map(|layer| disk::read(layer, &path)) {
            Some(Ok(Some(file))) => Ok(Some(file)),
            _ => self.workspace.read_saved(&path),
        };
        let problem = match read {
            Ok(Some(file)) if file.bytes.len() > MAX_SETTINGS_BYTES => {
                format!("it is over the limit of {} MiB", MAX_SETTINGS_BYTES >> 20)
            }
            // Git does not follow a link here either.
            Ok(Some(file)) if !file.is_link() => return self.git.add(folder, &file.bytes),
            Ok(_) => return,
            Err(error) => error.message,
        };
        self.workspace
            .notify(format!("the rules in {path} do not apply: {problem}"));
    }

    /// Sorted by name. The error is the reason to skip the folder.
    fn entries(&self, folder: &str) -> Result<Entries, &'static str> {
        let mut entries = match list(&self.layer.unwrap_or(&self.workspace.root).join(folder)) {
            Ok(_) if self.layer.is_none() && self.workspace.is_behind_removed_link(folder) => {
                Vec::new()
            }
            Ok(entries) => entries,
            // So far only the draft has this folder.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Vec::new()
            }
            Err(_) => return Err("unreadable"),
        };
        if self.layer.is_none() && self.workspace.pending_under(folder).next().is_some() {
            self.lay_draft_over(folder, &mut entries);
        }
        sort(&mut entries);
        entries.dedup();
        let is_generated = names::GENERATED_MARKS
            .iter()
            .any(|mark| self.has(folder, &entries, mark));
        if is_generated && !folder.is_empty() {
            return Err(GENERATED);
        }
        Ok(entries)
    }

    fn lay_draft_over(&self, folder: &str, entries: &mut Entries) {
        entries.retain(|(name, _)| self.workspace.pending(&[folder, name].concat()).is_none());
        for (path, change) in self.workspace.pending_under(folder) {
            let Some(file) = &change.after else { continue };
            let rest = &path[folder.len()..];
            let (name, kind) = match rest.split_once('/') {
                Some((name, _)) => (name, Kind::Folder),
                None if file.is_link() => (rest, Kind::Link),
                None => (rest, Kind::File),
            };
            entries.push((name.to_owned(), kind));
        }
    }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    let ends_a_name = |rest: &str| rest.is_empty() || rest.starts_with('/');
    folder.is_empty() || path.strip_prefix(folder).is_some_and(ends_a_name)
}

pub(super) fn sort(entries: &mut Entries) {
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
}

pub(super) fn list(folder: &Path) -> std::io::Result<Entries> {
    let describe = |entry: fs::DirEntry| {
        let kind = match entry.file_type() {
            Ok(kind) if kind.is_file() => Kind::File,
            Ok(kind) if kind.is_dir() => Kind::Folder,
            Ok(kind) if kind.is_symlink() => Kind::Link,
            _ => Kind::Special,
        };
        match entry.file_name().into_string() {
            Ok(name) if name.contains(char::is_control) => {
                (name.escape_debug().to_string(), UNUSABLE_NAME)
            }
            Ok(name) => (name, kind),
            Err(name) => (name.to_string_lossy().into_owned(), UNUSABLE_NAME),
        }
    };
    Ok(fs::read_dir(folder)?.flatten().map(describe).collect())
}
