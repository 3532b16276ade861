//! The view as a private copy of the workspace, for machines that deny namespaces. Landlock keeps a command from
//! writing anywhere else, and from reading the real workspace: a test that reached that would judge the old code.
//!
//! The copy lies outside the workspace, since Cargo, Node and git all search the folders above them.

use super::relocation::{Relocation, holds_paths};
use super::scratch::{Scratch, entry, make_way, remove_tree};
use super::snapshot::{HIDDEN, Snapshot};
use super::view::{Area, Layer, View};
use crate::error::{Cannot, Error, Result};
use crate::event::Front;
use crate::process::confinement::Setup;
use crate::process::confinement::landlock::Landlock;
use crate::process::confinement::mount_table::MountTable;
use crate::process::{CommandOutput, Limits};
use crate::settings::variable;
use crate::sort;
use crate::{fail, os};
use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

/// The caches that a build cannot do without writing to, each with its place in the private cache folder.
const CACHES: [(&str, &str); 3] = [
    ("XDG_CACHE_HOME", ""),
    ("GOCACHE", "go"),
    ("npm_config_cache", "npm"),
];

pub struct PrivateCopy {
    relocation: Relocation,
    temporary: PathBuf,
    cache: PathBuf,
    /// The user's files as they were when they were copied.
    copied: Snapshot,
    /// Nothing has been built in the copy, so files can keep their own times.
    is_fresh: bool,
    /// With links resolved.
    hidden: Vec<PathBuf>,
    allow_network: bool,
}

impl PrivateCopy {
    /// It is empty until `catch_up`.
    pub fn new(root: &Path, scratch: &Scratch, allow_network: bool) -> Result<PrivateCopy> {
        Landlock::check_available()?;
        let annex = create_annex(root, scratch)?;
        let from_top = root
            .strip_prefix("/")
            .expect("the workspace's path is absolute");
        let view = PrivateCopy {
            relocation: Relocation {
                original: root.to_owned(),
                copy: annex.join("root").join(from_top),
            },
            temporary: annex.join("tmp"),
            cache: annex.join("cache"),
            copied: Snapshot::default(),
            is_fresh: true,
            hidden: Vec::new(),
            allow_network,
        };
        view.create_folders()?;
        Ok(view)
    }

    fn writable(&self) -> Vec<PathBuf> {
        vec![
            self.relocation.copy.clone(),
            self.temporary.clone(),
            self.cache.clone(),
        ]
    }

    fn create_folders(&self) -> Result<()> {
        for folder in self.writable() {
            fs::create_dir_all(&folder).cannot("create", folder.display())?;
        }
        Ok(())
    }

    /// Surrounds the copy with links to what surrounds the workspace, so that `../library` is still found.
    fn link_neighbours(&self) {
        let Relocation { original, copy } = &self.relocation;
        for (real_folder, folder) in original.ancestors().zip(copy.ancestors()).skip(1) {
            for neighbour in fs::read_dir(real_folder).into_iter().flatten().flatten() {
                // This fails for the folder that leads to the copy, and for a link that an earlier turn made.
                let _ = symlink(neighbour.path(), folder.join(neighbour.file_name()));
            }
        }
    }

    /// A folder that holds something that a command made stays.
    fn remove(&self, path: &Path) {
        let target = self.relocation.copy.join(path);
        let _ = match entry(&self.relocation.copy, path) {
            Some(found) if found.is_dir() => fs::remove_dir(target),
            Some(_) => fs::remove_file(target),
            None => Ok(()),
        };
    }

    fn copy_entry(
        &self,
        path: &Path,
        found: &Metadata,
        is_hidden: bool,
        modified: SystemTime,
    ) -> io::Result<()> {
        let Relocation { original, copy } = &self.relocation;
        let (source, target) = (original.join(path), copy.join(path));
        make_way(copy, path)?;
        if found.is_dir() && !is_hidden && entry(copy, path).is_some_and(|old| old.is_dir()) {
            return Ok(());
        }
        remove_tree(&target);
        if found.is_dir() {
            fs::create_dir(&target)?;
            return fs::set_permissions(&target, Permissions::from_mode(found.mode() | 0o700));
        }
        if found.is_symlink() {
            let leads_to = self
                .relocation
                .inward(source.read_link()?.as_os_str().as_bytes());
            return symlink(OsString::from_vec(leads_to), &target);
        }
        // Opening a FIFO would block, and a socket cannot be copied.
        if !found.is_file() {
            return Ok(());
        }
        if is_hidden {
            fs::write(&target, "")?;
        } else if holds_paths(&source, found.len()) {
            fs::write(&target, self.relocation.inward(&fs::read(&source)?))?;
            fs::set_permissions(&target, found.permissions())?;
        } else {
            // This asks the kernel, which makes a reflink where the file system has them.
            fs::copy(&source, &target)?;
        }
        fs::File::open(&target)?.set_modified(modified)
    }

    fn redirect(&self, command: &mut Command) {
        let mut values = Vec::new();
        for (name, value) in command.get_envs() {
            if let Some(value) = value {
                values.push((
                    name.to_owned(),
                    OsString::from_vec(self.relocation.inward(value.as_bytes())),
                ));
            }
        }
        for (name, value) in values {
            // A build folder that several projects share cannot be written.
            let is_shared = Path::new(&value).is_absolute()
                && !Path::new(&value).starts_with(&self.relocation.copy);
            if name == "CARGO_TARGET_DIR" && is_shared {
                command.env(name, self.cache.join("cargo"));
            } else {
                command.env(name, value);
            }
        }
        for (name, folder) in CACHES {
            command.env(name, self.cache.join(folder));
        }
        command
            .env("TMPDIR", &self.temporary)
            .current_dir(&self.relocation.copy);
    }
}

impl View for PrivateCopy {
    fn layer(&self) -> Layer<'_> {
        Layer {
            upper: &self.relocation.copy,
            lower: None,
        }
    }

    fn relocation(&self) -> Option<&Relocation> {
        Some(&self.relocation)
    }

    fn areas(&self) -> Vec<Area> {
        let area = |upper: &PathBuf, is_cache| Area {
            folder: None,
            upper: upper.clone(),
            is_cache,
        };
        vec![area(&self.temporary, false), area(&self.cache, true)]
    }

    fn hide(&mut self, paths: Vec<PathBuf>) {
        self.hidden = paths
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        // A user who works inside such a folder has chosen to show it.
        self.hidden
            .retain(|path| !self.relocation.original.starts_with(path));
        self.link_neighbours();
    }

    fn catch_up(&mut self, front: Front) -> Result<bool> {
        let started = Instant::now();
        let original = Snapshot::of(&self.relocation.original, &self.hidden, &|_, _| ());
        let changed = original.differences_from(&self.copied);
        let mut arrivals = Vec::new();
        for (path, stamp) in &changed {
            match entry(&self.relocation.original, path) {
                Some(found) if stamp.is_some() => {
                    arrivals.push((path, found, *stamp == Some(HIDDEN)))
                }
                _ => self.remove(path),
            }
        }
        // A file must look newer than what the copy has built from its last version. Among themselves, files keep
        // their order, or the user's own stale build output would look fresh.
        sort::by_key(&mut arrivals, |(_, found, _)| {
            (!found.is_dir(), found.mtime(), found.mtime_nsec())
        });
        let mut next_time = SystemTime::now();
        for (path, found, is_hidden) in arrivals {
            if os::interrupted() {
                return Err(Error::interrupted());
            }
            front.waiting(started.elapsed());
            next_time += Duration::from_micros(1);
            let own_time = found.modified().cannot("read", path.display())?;
            let modified = if self.is_fresh { own_time } else { next_time };
            match self.copy_entry(path, &found, is_hidden, modified) {
                // It has vanished, or no command of the user's could read it either.
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::NotFound | ErrorKind::PermissionDenied
                    ) => {}
                other => other.cannot("copy to", self.relocation.copy.join(path).display())?,
            }
        }
        self.copied = original;
        self.is_fresh = false;
        Ok(!changed.is_empty())
    }

    fn run(
        &self,
        mut command: Command,
        setup: Setup,
        limits: Limits,
        front: Front,
    ) -> Result<CommandOutput> {
        self.redirect(&mut command);
        let mut hidden = self.hidden.clone();
        hidden.push(self.relocation.original.clone());
        let landlock = Landlock {
            writable: self.writable(),
            hidden,
            allow_network: self.allow_network,
        };
        landlock.run(command, setup, limits, front)
    }

    fn run_on_original(
        &self,
        command: Command,
        limits: Limits,
        front: Front,
    ) -> Result<CommandOutput> {
        let landlock = Landlock {
            writable: Vec::new(),
            hidden: self.hidden.clone(),
            allow_network: false,
        };
        landlock.run(command, Box::new(|| Ok(())), limits, front)
    }

    fn reset(&mut self, written: &mut dyn Iterator<Item = &Path>) -> Result<()> {
        let copy = &self.relocation.copy;
        for path in written {
            if entry(copy, path).is_some() {
                remove_tree(&copy.join(path));
            }
        }
        // What is no longer there as it was copied, the next `catch_up` copies again.
        self.copied.keep_those_in(&Snapshot::of_layer(copy));
        self.is_fresh = true;
        remove_tree(&self.temporary);
        remove_tree(&self.cache);
        self.create_folders()
    }
}

fn create_annex(root: &Path, scratch: &Scratch) -> Result<PathBuf> {
    // The user's own folders come first: above a shared one, another user could plant a node_modules or a .cargo.
    let home_cache = variable("HOME").map(|home| home + "/.cache");
    let shared = ["/var/tmp", "/tmp"].map(|place| Some(place.to_owned()));
    let named = [variable("XDG_CACHE_HOME"), home_cache, variable("TMPDIR")]
        .into_iter()
        .chain(shared);
    let table = MountTable::read()?;
    for place in named
        .flatten()
        .filter_map(|place| fs::canonicalize(place).ok())
    {
        if !place.starts_with(root)
            && !table.has_option(&place, "noexec")
            && let Ok(annex) = scratch.create_annex(&place)
        {
            return Ok(annex);
        }
    }
    fail!("no folder outside the workspace can hold a copy of it; name one in XDG_CACHE_HOME")
}
