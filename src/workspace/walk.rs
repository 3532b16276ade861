//! The one walk over the workspace. It is sorted, it sees the draft, it follows no link and it opens no special file.

use super::ignore::{MAX_IGNORE_FILE_BYTES, Rules};
use super::{Workspace, disk, names};
use crate::os;
use std::fs;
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

/// Returns whether the walk should go on.
pub type Visit<'a> = &'a mut dyn FnMut(&str, Kind) -> bool;

impl Workspace {
    /// Visits `start` and all below it. Returns false if the visitor or Ctrl-C stopped the walk.
    pub fn walk(&self, start: &str, visit: Visit) -> bool {
        Walker {
            workspace: self,
            layer: None,
            start,
            rules: Rules::above(&self.root),
            visit,
        }
        .enter("")
    }

    /// Walks an overlay's upper folder by the workspace's rules.
    #[cfg(target_os = "linux")]
    pub(super) fn walk_layer(&self, layer: &Path, visit: Visit) -> bool {
        Walker {
            workspace: self,
            layer: Some(layer),
            start: "",
            rules: Rules::above(&self.root),
            visit,
        }
        .enter("")
    }
}

struct Walker<'a> {
    workspace: &'a Workspace,
    layer: Option<&'a Path>,
    start: &'a str,
    rules: Rules,
    visit: Visit<'a>,
}

impl Walker<'_> {
    /// `folder` is "" or ends in a slash.
    fn enter(&mut self, folder: &str) -> bool {
        let entries = match self.entries(folder) {
            Ok(entries) => entries,
            Err(reason) => return (self.visit)(folder, Kind::Skipped(reason)),
        };
        let outer_rules = self.rules.count();
        if self.layer.is_some() || entries.iter().any(|(name, _)| name == ".gitignore") {
            let path = format!("{folder}.gitignore");
            let layered = self
                .layer
                .and_then(|layer| disk::read(layer, &path).ok().flatten());
            let file = layered.or_else(|| self.workspace.read(&path).ok().flatten());
            if let Some(file) =
                file.filter(|file| !file.is_link() && file.bytes.len() <= MAX_IGNORE_FILE_BYTES)
            {
                self.rules.add(folder, &file.bytes);
            }
        }
        let is_wanted = !folder.is_empty() && is_within(folder, self.start);
        let finished = (!is_wanted || (self.visit)(&folder[..folder.len() - 1], Kind::Folder))
            && entries
                .into_iter()
                .all(|(name, kind)| !os::interrupted() && self.step(folder, &name, kind));
        self.rules.truncate(outer_rules);
        finished
    }

    fn step(&mut self, folder: &str, name: &str, kind: Kind) -> bool {
        let path = [folder, name].concat();
        let is_folder = kind == Kind::Folder;
        if !is_within(&path, self.start) && !is_within(self.start, &path) {
            return true;
        }
        let skipped = if names::is_internal(name) {
            "internal"
        } else if is_folder && names::is_dependency_folder(name) {
            "dependencies or cache"
        } else if names::is_secret(&path) {
            "secret"
        } else if self.rules.ignores(&path, is_folder) {
            "ignored by git"
        } else if is_folder {
            return self.enter(&(path + "/"));
        } else {
            return (self.visit)(&path, kind);
        };
        (self.visit)(
            &(path + if is_folder { "/" } else { "" }),
            Kind::Skipped(skipped),
        )
    }

    fn entries(&self, folder: &str) -> Result<Vec<(String, Kind)>, &'static str> {
        let on_disk = list(&self.layer.unwrap_or(&self.workspace.root).join(folder));
        let is_unreadable = on_disk
            .as_ref()
            .is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied);
        let mut entries = on_disk.unwrap_or_default();
        if self.layer.is_none() && self.workspace.pending_under(folder).next().is_some() {
            entries.retain(|(name, _)| self.workspace.pending(&[folder, name].concat()).is_none());
            for (path, change) in self.workspace.pending_under(folder) {
                let Some(file) = &change.after else { continue };
                entries.push(match path[folder.len()..].split_once('/') {
                    Some((name, _)) => (name.to_owned(), Kind::Folder),
                    None => (
                        path[folder.len()..].to_owned(),
                        if file.is_link() {
                            Kind::Link
                        } else {
                            Kind::File
                        },
                    ),
                });
            }
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries.dedup();
        let has = |mark: &&str| {
            entries.iter().any(|(name, _)| name == mark)
                || (self.layer.is_some() && self.workspace.root.join(folder).join(mark).exists())
        };
        if is_unreadable {
            Err("unreadable")
        } else if !folder.is_empty() && names::GENERATED_MARKS.iter().any(has) {
            Err("virtual environment or cache")
        } else {
            Ok(entries)
        }
    }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(super) fn list(folder: &Path) -> std::io::Result<Vec<(String, Kind)>> {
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

const UNUSABLE_NAME: Kind = Kind::Skipped("name is not printable UTF-8");
