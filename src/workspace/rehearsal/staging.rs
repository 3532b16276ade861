//! Staging: before each command, every path that the draft or an earlier command has touched is set to what `apply`
//! would make of it. Ignored build output stays, and keeps builds incremental.
//!
//! Build tools go by file times, so those must be true. A new version of a file is newer than all that was built
//! before it. A file that is only put back gets its old time back, or stale output would look fresh.

use super::scratch::{entry, make_way, remove_tree};
use super::view::{Layer, View};
use crate::error::{Cannot, Result};
use crate::os;
use crate::process::confinement::Setup;
use crate::sort;
use crate::text::folders_above;
use crate::workspace::capture::Purpose;
use crate::workspace::disk::{self, File, same_contents};
use crate::workspace::merge::merge_change;
use crate::workspace::walk::Kind;
use crate::workspace::{MEMORY_PATH, Workspace};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Default)]
pub struct Staging {
    /// What each tracked path is meant to hold.
    versions: BTreeMap<String, Version>,
    /// Folders that are made or removed, to agree with the draft.
    pub folders: BTreeSet<String>,
    /// Real folders that a command has removed. What the user saves in them no longer shows through an overlay.
    pub covered: BTreeSet<String>,
    /// A command gave these new contents and an old time, by which what was built before would look up to date.
    pub backdated: BTreeSet<String>,
    /// The path, second and size of each version that may be from this very second.
    recent: Vec<(String, u64, usize)>,
    /// A file that only the draft had is gone again, but what was built from it may not be.
    pub has_dropped_a_file: bool,
    /// Drafted files in which the user has since edited the same lines, as the last test found them.
    pub overlapped: Vec<String>,
}

#[derive(Clone)]
pub struct Version {
    pub file: Option<File>,
    modified: SystemTime,
}

struct Step {
    path: String,
    version: Version,
    /// It is written even if the contents are right, for the sake of its time.
    is_new: bool,
}

impl Staging {
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.versions.keys()
    }

    pub fn is_tracked(&self, path: &str) -> bool {
        self.versions.contains_key(path)
    }

    /// What the last command found at `path`, which is tracked from now on. Until now, that was the user's own file.
    pub fn track(&mut self, root: &Path, path: &str) -> Result<Option<File>> {
        if !self.is_tracked(path) {
            let modified = modified_at(root, path);
            self.set(path, disk::read(root, path)?, modified);
            self.folders.extend(folders_above(path).map(String::from));
        }
        Ok(self.versions[path].file.clone())
    }

    pub fn set(&mut self, path: &str, file: Option<File>, modified: SystemTime) {
        if let Some(file) = &file {
            self.recent
                .push((path.to_owned(), second_of(modified), file.bytes.len()));
        }
        self.versions
            .insert(path.to_owned(), Version { file, modified });
    }

    /// `has_news` says that files of the user's have just arrived in the view.
    pub fn plan(
        &mut self,
        workspace: &Workspace,
        purpose: Purpose,
        has_news: bool,
        view: &dyn View,
    ) -> Result<Setup> {
        self.track_all(workspace)?;
        let renewed = self.renew(workspace, purpose, has_news, view.layer())?;
        let relocation = view.relocation();
        let mut steps = Vec::new();
        for (path, version) in &self.versions {
            let mut version = version.clone();
            if let Some(relocation) = relocation {
                version.file = version
                    .file
                    .map(|file| relocation.file_inward(Path::new(path), file));
            }
            steps.push(Step {
                path: path.clone(),
                version,
                is_new: renewed.contains(path),
            });
        }
        let mut folders = Vec::new();
        for folder in &self.folders {
            folders.push((folder.clone(), will_be_folder(workspace, folder)));
        }
        let top = relocation
            .map_or(&workspace.root, |relocation| &relocation.copy)
            .clone();
        Ok(Box::new(move || carry_out(&top, &steps, &folders)))
    }

    fn track_all(&mut self, workspace: &Workspace) -> Result<()> {
        let draft = &workspace.draft;
        self.folders
            .extend(draft.added_folders.union(&draft.removed_folders).cloned());
        let mut paths = draft.files();
        for folder in &self.covered {
            workspace.walk(folder, &mut |path, kind| {
                if matches!(kind, Kind::File | Kind::Link) {
                    paths.push(path.to_owned());
                }
                true
            });
        }
        for path in paths {
            self.track(&workspace.root, &path)?;
        }
        Ok(())
    }

    /// Gives a new time to each file that has a new version, and returns those paths.
    fn renew(
        &mut self,
        workspace: &Workspace,
        purpose: Purpose,
        mut has_news: bool,
        layer: Layer,
    ) -> Result<BTreeSet<String>> {
        let root = &workspace.root;
        let mut renewed = Vec::new();
        for (path, version) in &self.versions {
            if drafted(workspace, path).is_none() {
                let file = disk::read(root, path)?;
                if file != version.file || self.backdated.contains(path) {
                    has_news |= file.is_some();
                    self.has_dropped_a_file |= file.is_none();
                    renewed.push((Age::Saved(modified_at(root, path)), path.clone(), file));
                }
            }
        }
        self.overlapped.clear();
        for (path, change) in workspace
            .draft
            .effective()
            .filter(|(path, _)| *path != MEMORY_PATH)
        {
            let mut file = change.after.clone();
            // The test judges what `apply` would write. The model's commands work on the draft that the model knows.
            if purpose == Purpose::Test
                && let Ok(on_disk) = disk::read(root, path)
                && !same_contents(&on_disk, &change.before)
            {
                let merged = merge_change(&change.before, &change.after, &on_disk);
                match merged.conflict {
                    None => file = merged.file,
                    Some(_) => self.overlapped.push(path.to_owned()),
                }
            }
            // The user's news may be build output, made without the draft.
            if has_news || file != self.versions[path].file || self.backdated.contains(path) {
                let age = Age::Drafted(workspace.draft.age_rank(path, &change.after));
                renewed.push((age, path.to_owned(), file));
            }
        }
        self.backdated.clear();
        sort::by_key(&mut renewed, |(age, ..)| *age);

        let mut now = SystemTime::now();
        self.recent
            .retain(|(_, second, _)| *second == second_of(now));
        let looks_as_before = |path: &String, file: &Option<File>| {
            let size = file.as_ref().map(|file| file.bytes.len());
            let is_changed = *file != self.versions[path].file;
            is_changed
                && self
                    .recent
                    .iter()
                    .any(|(other, _, length)| other == path && Some(*length) == size)
        };
        if renewed
            .iter()
            .any(|(_, path, file)| has_python_cache(path, layer) && looks_as_before(path, file))
        {
            now = wait_for_next_second(now);
        }
        let mut paths = BTreeSet::new();
        for (_, path, file) in renewed {
            now += Duration::from_micros(1);
            self.set(&path, file, now);
            paths.insert(path);
        }
        Ok(paths)
    }
}

/// The order of files that arrive together, oldest first.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Age {
    Saved(SystemTime),
    Drafted(Option<(bool, usize)>),
}

fn has_python_cache(path: &str, layer: Layer) -> bool {
    let cache = Path::new(path).with_file_name("__pycache__");
    path.ends_with(".py") && layer.is_folder(&cache.to_string_lossy())
}

/// Python trusts a compiled file if its source has the same size and the same second as before.
fn wait_for_next_second(now: SystemTime) -> SystemTime {
    while second_of(SystemTime::now()) == second_of(now) && !os::interrupted() {
        os::sleep(Duration::from_millis(10));
    }
    SystemTime::now()
}

fn second_of(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH)
        .map_or(0, |elapsed| elapsed.as_secs())
}

/// The epoch for a file that is not there, which needs no time.
pub fn modified_at(top: &Path, path: &str) -> SystemTime {
    let modified = top
        .join(path)
        .symlink_metadata()
        .and_then(|found| found.modified());
    modified.unwrap_or(UNIX_EPOCH)
}

/// What the draft makes of `path`, if it changes it. One that was changed back is the user's again.
pub fn drafted<'a>(workspace: &'a Workspace, path: &str) -> Option<&'a Option<File>> {
    let change = workspace.draft.changes.get(path)?;
    (change.before != change.after).then_some(&change.after)
}

/// Whether there is a folder at `path` once the draft is applied, even if no file goes into it.
pub fn will_be_folder(workspace: &Workspace, path: &str) -> bool {
    let is_there = entry(&workspace.root, Path::new(path)).is_some_and(|found| found.is_dir());
    let is_drafted_file = |path: &str| matches!(drafted(workspace, path), Some(Some(_)));
    if is_drafted_file(path) || folders_above(path).any(is_drafted_file) {
        return false;
    }
    workspace.draft.added_folders.contains(path)
        || (is_there && !workspace.draft.removed_folders.contains(path))
}

/// Runs inside the confinement, where `top` is the view.
fn carry_out(top: &Path, steps: &[Step], folders: &[(String, bool)]) -> Result<()> {
    // Deletions go first, since a file may stand where a folder is wanted.
    let deletions = steps.iter().filter(|step| step.version.file.is_none());
    let writes = steps.iter().filter(|step| step.version.file.is_some());
    for step in deletions.chain(writes) {
        put(top, step).cannot("put into the rehearsal", &step.path)?;
    }
    // Backwards, so that a folder is emptied before it is removed.
    for (folder, is_wanted) in folders.iter().rev() {
        let is_there = entry(top, Path::new(folder)).is_some_and(|found| found.is_dir());
        if *is_wanted && !is_there {
            make_way(top, &Path::new(folder).join("any"))
                .cannot("put into the rehearsal", folder)?;
        } else if is_there && !is_wanted {
            // It stays if anything is in it.
            let _ = fs::remove_dir(top.join(folder));
        }
    }
    Ok(())
}

fn put(top: &Path, step: &Step) -> io::Result<()> {
    let (path, full_path) = (Path::new(&step.path), top.join(&step.path));
    let found = entry(top, path);
    let Some(file) = &step.version.file else {
        let is_in_the_way = found.is_some_and(|found| !found.is_dir());
        return if is_in_the_way {
            fs::remove_file(full_path)
        } else {
            Ok(())
        };
    };
    // A file that is right is left alone, so that nothing is built again because of it.
    let is_right =
        || disk::read(top, &step.path).is_ok_and(|current| current.as_ref() == Some(file));
    if found.is_some() && !step.is_new && is_right() {
        return Ok(());
    }
    make_way(top, path)?;
    remove_tree(&full_path);
    disk::create(&full_path, file)?;
    if file.is_link() {
        return Ok(());
    }
    fs::File::open(full_path)?.set_modified(step.version.modified)
}
