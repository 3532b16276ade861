//! What commands have left in a rehearsal that `apply` does not deliver: ignored files, a changed .git, writes outside
//! the workspace. It stays, since builds need it. But a test can pass because of it, so a pass names it.

use super::snapshot::Snapshot;
use super::view::{Area, Layer};
use crate::workspace::names::{GENERATED_MARKS, file_name, is_dependency_folder};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct Leftover {
    /// As the user knows it. A folder's name ends in a slash.
    pub name: String,
    /// While something is at this path, the view differs from the user's files.
    evidence: PathBuf,
    /// A tool's own store, which it checks and makes again as it needs.
    pub is_cache: bool,
}

impl Leftover {
    pub fn in_workspace(name: &str, root: &Path, layer: Layer) -> Leftover {
        let path = name.trim_end_matches('/');
        let (original, written) = (root.join(path), layer.upper.join(path));
        let is_marked = |mark: &&str| original.join(mark).exists() || written.join(mark).exists();
        let is_cache =
            is_dependency_folder(file_name(path)) || GENERATED_MARKS.iter().any(is_marked);
        // A file of the user's differs whether it was changed or removed.
        let evidence = if original.exists() { original } else { written };
        Leftover {
            name: name.to_owned(),
            evidence,
            is_cache,
        }
    }

    /// `None` for a folder that is in the layer only for the sake of what is in it.
    fn in_area(area: &Area, path: &Path) -> Option<Leftover> {
        let written = area.upper.join(path).symlink_metadata().ok()?;
        let is_new = |path: &Path| {
            !area
                .folder
                .as_ref()
                .is_some_and(|folder| folder.join(path).exists())
        };
        if written.is_dir() && !is_new(path) {
            return None;
        }
        // A tool's folder is named once, and not by its thousand files.
        let shown_folder = area
            .folder
            .as_deref()
            .unwrap_or(Path::new(if area.is_cache {
                "$XDG_CACHE_HOME"
            } else {
                "$TMPDIR"
            }));
        let tools_folder = path
            .ancestors()
            .find(|above| is_tools_folder(&shown_folder.join(above)));
        let outermost_new = path
            .ancestors()
            .filter(|above| above.parent().is_some() && is_new(above))
            .last();
        let named = tools_folder.or(outermost_new).unwrap_or(path);

        let evidence = area.upper.join(named);
        let slash = if evidence.is_dir() { "/" } else { "" };
        let name = format!("{}{slash}", shown_folder.join(named).display());
        Some(Leftover {
            name,
            evidence,
            is_cache: area.is_cache || tools_folder.is_some(),
        })
    }
}

/// Such as ~/.cache, ~/.cargo and ~/.npm.
fn is_tools_folder(path: &Path) -> bool {
    let is_dotted = path
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    is_dotted && path.parent() == std::env::home_dir().as_deref() && !path.is_file()
}

/// A writable place outside the workspace, and how it looked after the last command.
pub struct WatchedArea {
    area: Area,
    snapshot: Snapshot,
}

impl WatchedArea {
    pub fn new(area: Area) -> WatchedArea {
        WatchedArea {
            area,
            snapshot: Snapshot::default(),
        }
    }

    /// The paths in it that the last command wrote.
    pub fn take_writes(&mut self) -> Vec<PathBuf> {
        let earlier = std::mem::replace(&mut self.snapshot, Snapshot::of_layer(&self.area.upper));
        self.snapshot.changed_since(&earlier)
    }

    pub fn leftovers(&self, written: &[PathBuf]) -> Vec<Leftover> {
        let mut leftovers: Vec<Leftover> = Vec::new();
        for leftover in written
            .iter()
            .filter_map(|path| Leftover::in_area(&self.area, path))
        {
            if leftovers
                .last()
                .is_none_or(|last| last.name != leftover.name)
            {
                leftovers.push(leftover);
            }
        }
        leftovers
    }
}

/// Those of one author: the model's commands, or the test.
#[derive(Default)]
pub struct Leftovers {
    all: Vec<Leftover>,
    known: BTreeSet<String>,
}

impl Leftovers {
    /// Returns whether it is news.
    pub fn add(&mut self, leftover: Leftover) -> bool {
        let is_new = self.known.insert(leftover.name.clone());
        if is_new {
            self.all.push(leftover);
        }
        is_new
    }

    /// Those that no later command has removed again.
    pub fn present(&self) -> impl Iterator<Item = &Leftover> {
        self.all
            .iter()
            .filter(|leftover| leftover.evidence.symlink_metadata().is_ok())
    }
}
