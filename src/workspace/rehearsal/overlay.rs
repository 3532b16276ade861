//! The view through overlays: the user's files show through at their own paths, and nothing is copied until it is
//! written. So absolute paths, editable installs and build caches all see the draft.

use super::relocation::Relocation;
use super::scratch::remove_tree;
use super::view::{Area, Layer, View};
use crate::error::{Cannot, Result};
use crate::event::Front;
use crate::fail;
use crate::process::confinement::Setup;
use crate::process::confinement::mount_table::MountTable;
use crate::process::confinement::namespaces::{Namespaces, Overlay};
use crate::process::{CommandOutput, Limits};
use crate::settings::variable;
use crate::sort;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

const SOCKET_FOLDERS: [&str; 2] = ["/run", "/var/run"];
const TEMPORARY_FOLDERS: [&str; 2] = ["/tmp", "/var/tmp"];
/// Where tools keep caches, if not under the home folder.
const CACHE_VARIABLES: [&str; 6] = [
    "XDG_CACHE_HOME",
    "CARGO_HOME",
    "CARGO_TARGET_DIR",
    "GOPATH",
    "GOCACHE",
    "GOMODCACHE",
];

pub struct Overlays {
    namespaces: Namespaces,
    scratch: PathBuf,
}

impl Overlays {
    pub fn new(root: &Path, scratch: &Path, allow_network: bool) -> Result<Overlays> {
        let table = MountTable::read()?;
        // The kernel refuses an overlay on a folder with a mount below it, since that would uncover what it hides.
        if let Some(point) = table.first_below(root) {
            fail!(
                "{} is a mount point inside the workspace, which an overlay cannot span",
                point.display()
            );
        }
        let mut emptied = existing(&SOCKET_FOLDERS);
        let mut wanted = Vec::new();
        for folder in existing(&TEMPORARY_FOLDERS) {
            match table.first_below(&folder) {
                Some(_) => emptied.push(folder),
                None => wanted.push(folder),
            }
        }
        let home = named_by(&["HOME"]);
        for folder in [
            named_by(&CACHE_VARIABLES),
            named_by(&["TMPDIR"]),
            home.clone(),
        ]
        .concat()
        {
            if !emptied.contains(&folder) {
                wanted.extend(parts_without_mounts(folder, &table));
            }
        }

        let mut folders: Vec<PathBuf> = Vec::new();
        sort::ascending(&mut wanted);
        for folder in wanted {
            // The home folder keeps an overlay of its own: a folder above it may belong to a user who is not mapped.
            let is_covered =
                !home.contains(&folder) && folders.iter().any(|outer| folder.starts_with(outer));
            if !is_covered && !folders.contains(&folder) && !folder.starts_with(root) {
                folders.push(folder);
            }
        }
        folders.push(root.to_owned());

        let overlays = overlays_in(&scratch.join("layers"), &mut folders.iter());
        let namespaces = Namespaces {
            workspace: root.to_owned(),
            overlays,
            emptied,
            hidden: Vec::new(),
            allow_network,
        };
        Ok(Overlays {
            namespaces,
            scratch: scratch.to_owned(),
        })
    }

    fn workspace_and_others(&self) -> (&Overlay, &[Overlay]) {
        self.namespaces
            .overlays
            .split_last()
            .expect("the workspace has the last overlay")
    }
}

impl View for Overlays {
    fn layer(&self) -> Layer<'_> {
        let (workspace, _) = self.workspace_and_others();
        Layer {
            upper: &workspace.upper,
            lower: Some(&workspace.folder),
        }
    }

    fn relocation(&self) -> Option<&Relocation> {
        None
    }

    fn areas(&self) -> Vec<Area> {
        let caches = named_by(&CACHE_VARIABLES);
        let (_, others) = self.workspace_and_others();
        let area = |overlay: &Overlay| Area {
            folder: Some(overlay.folder.clone()),
            upper: overlay.upper.clone(),
            is_cache: caches.contains(&overlay.folder),
        };
        others.iter().map(area).collect()
    }

    fn hide(&mut self, paths: Vec<PathBuf>) {
        self.namespaces.hidden = paths;
    }

    fn catch_up(&mut self, _: Front) -> Result<bool> {
        Ok(false)
    }

    fn run(
        &self,
        command: Command,
        setup: Setup,
        limits: Limits,
        front: Front,
    ) -> Result<CommandOutput> {
        prepare_folders(&self.namespaces.overlays)?;
        self.namespaces.clone().run(command, setup, limits, front)
    }

    fn run_on_original(
        &self,
        command: Command,
        limits: Limits,
        front: Front,
    ) -> Result<CommandOutput> {
        let fresh_layers = self.scratch.join("original");
        remove_tree(&fresh_layers);
        let mut folders = self
            .namespaces
            .overlays
            .iter()
            .map(|overlay| &overlay.folder);
        let overlays = overlays_in(&fresh_layers, &mut folders);
        prepare_folders(&overlays)?;
        let namespaces = Namespaces {
            overlays,
            ..self.namespaces.clone()
        };
        namespaces.run(command, Box::new(|| Ok(())), limits, front)
    }

    fn reset(&mut self, _: &mut dyn Iterator<Item = &Path>) -> Result<()> {
        for overlay in &self.namespaces.overlays {
            remove_tree(&overlay.upper);
            if overlay.upper.exists() {
                fail!(
                    "cannot remove what commands left in {}",
                    overlay.upper.display()
                );
            }
        }
        Ok(())
    }
}

/// The real paths of those that exist, each once.
fn existing(paths: &[&str]) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = paths
        .iter()
        .filter_map(|path| fs::canonicalize(path).ok())
        .collect();
    found.dedup();
    found
}

/// Some containers have / for a home, and an overlay there would cover everything.
fn named_by(variables: &[&str]) -> Vec<PathBuf> {
    let values = variables.iter().filter_map(|name| variable(name));
    let folders = values.filter_map(|path| fs::canonicalize(path).ok());
    folders
        .filter(|folder| folder.is_dir() && folder.parent().is_some())
        .collect()
}

/// `folder` itself if it can have an overlay, and else those of the folders in it that can.
fn parts_without_mounts(folder: PathBuf, table: &MountTable) -> Vec<PathBuf> {
    if table.first_below(&folder).is_none() {
        return vec![folder];
    }
    let mut parts = Vec::new();
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder && !table.is_mount_point(&path) && table.first_below(&path).is_none() {
            parts.push(path);
        }
    }
    parts
}

fn overlays_in(layers: &Path, folders: &mut dyn Iterator<Item = &PathBuf>) -> Vec<Overlay> {
    let overlay = |(number, folder): (usize, &PathBuf)| Overlay {
        folder: folder.clone(),
        upper: layers.join(format!("{number}.upper")),
        work: layers.join(format!("{number}.work")),
    };
    folders.enumerate().map(overlay).collect()
}

fn prepare_folders(overlays: &[Overlay]) -> Result<()> {
    for Overlay {
        folder,
        upper,
        work,
    } in overlays
    {
        fs::create_dir_all(upper).cannot("create", upper.display())?;
        // A volatile overlay refuses a work folder that has been used.
        remove_tree(work);
        fs::create_dir(work).cannot("create", work.display())?;
        // The overlay's top takes its mode from the upper folder, and /tmp must stay open to all.
        let mode = folder.metadata().cannot("read", folder.display())?.mode();
        fs::set_permissions(upper, Permissions::from_mode(mode | 0o700))
            .cannot("prepare", upper.display())?;
    }
    Ok(())
}
