//! Runs a command in Linux namespaces where every write lands in a scratch folder. If any step of the confinement
//! fails, the command does not run.
//!
//! kodr's child enters the namespaces and waits; its child is process 1 there, builds the mounts and waits; and that
//! one's child is the command. When process 1 ends, the kernel ends everything else inside.

use super::{CommandOutput, Limits};
use crate::error::{Cannot, Result};
use crate::event::Front;
use crate::fail;
use crate::os::linux::{self, ALL_PRIVATE, BIND, NO_PROGRAMS_OR_DEVICES, READ_ONLY, mount};
use crate::settings::variable;
use crate::text::fingerprint;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where tools keep caches, if not under the home folder.
const CACHE_VARIABLES: [&str; 7] = [
    "TMPDIR",
    "XDG_CACHE_HOME",
    "CARGO_HOME",
    "CARGO_TARGET_DIR",
    "GOPATH",
    "GOCACHE",
    "GOMODCACHE",
];

#[derive(Clone)]
pub struct Sandbox {
    workspace: PathBuf,
    scratch: PathBuf,
    /// Folders that look writable, outermost first. The workspace is among them.
    overlaid: Vec<PathBuf>,
    /// Folders that start empty, where the host keeps its sockets.
    emptied: Vec<PathBuf>,
    /// Files and folders that read as empty.
    hidden: Vec<PathBuf>,
}

impl Sandbox {
    pub fn new(workspace: &Path, scratch: &Path, hidden: Vec<PathBuf>) -> Result<Sandbox> {
        let mount_points = mount_points()?;
        // The kernel refuses an overlay on a folder with a mount below it, since that would uncover what it hides.
        let mount_below = |folder: &Path| {
            mount_points
                .iter()
                .find(|point| *point != folder && point.starts_with(folder))
        };
        if let Some(point) = mount_below(workspace) {
            fail!(
                "{} is a mount point inside the workspace, which an overlay cannot span",
                point.display()
            );
        }
        let existing = |path: String| fs::canonicalize(path).ok();
        let mut emptied: Vec<PathBuf> = ["/run", "/var/run"]
            .map(String::from)
            .into_iter()
            .filter_map(existing)
            .collect();
        let mut overlaid = Vec::new();
        for folder in ["/tmp", "/var/tmp"]
            .map(String::from)
            .into_iter()
            .filter_map(existing)
        {
            if mount_below(&folder).is_some() {
                emptied.push(folder)
            } else {
                overlaid.push(folder)
            }
        }
        let home = variable("HOME")
            .and_then(existing)
            .filter(|home| home.parent().is_some());
        for folder in CACHE_VARIABLES
            .into_iter()
            .filter_map(variable)
            .filter_map(existing)
            .chain(home.clone())
        {
            if mount_below(&folder).is_none() {
                overlaid.push(folder);
            } else if !emptied.contains(&folder) {
                let children = fs::read_dir(&folder)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.path());
                let is_plain =
                    |child: &PathBuf| mount_below(child).is_none() && !mount_points.contains(child);
                overlaid.extend(
                    children
                        .filter(|child| child.is_dir() && !child.is_symlink())
                        .filter(is_plain),
                );
            }
        }
        overlaid.retain(|folder| !folder.starts_with(workspace));
        overlaid.sort();
        // The home folder keeps an overlay of its own: a folder above it may belong to a user who is not mapped.
        overlaid.dedup_by(|inner, outer| {
            inner == outer || (inner.starts_with(outer) && Some(&*inner) != home.as_ref())
        });
        overlaid.push(workspace.to_owned());
        emptied.dedup();
        Ok(Sandbox {
            workspace: workspace.to_owned(),
            scratch: scratch.to_owned(),
            overlaid,
            emptied,
            hidden,
        })
    }

    /// Where the writes to `folder` really go. They last from one command to the next.
    pub fn upper(&self, folder: &Path) -> PathBuf {
        self.scratch.join(format!(
            "{:016x}",
            fingerprint(folder.as_os_str().as_encoded_bytes())
        ))
    }

    /// Runs `command`, after `furnish` has made its changes to the overlaid workspace.
    pub fn run(
        &self,
        command: Command,
        furnish: impl Fn() -> Result<()> + Send + Sync + 'static,
        limits: Limits,
        front: Front,
    ) -> Result<CommandOutput> {
        for folder in &self.overlaid {
            let (upper, work) = (
                self.upper(folder),
                self.upper(folder).with_extension("work"),
            );
            remove_scratch(&work); // A volatile overlay refuses a work folder that has been used.
            fs::create_dir_all(&upper)
                .and_then(|()| fs::create_dir(&work))
                .cannot("create", work.display())?;
            let mode = fs::metadata(folder)
                .cannot("read", folder.display())?
                .permissions()
                .mode();
            fs::set_permissions(&upper, Permissions::from_mode(mode | 0o700))
                .cannot("prepare", upper.display())?;
        }
        let sandbox = self.clone();
        let prepare = move || {
            sandbox.confine(&furnish).map_err(|error| {
                let _ = io::stderr().write_all(error.message.as_bytes());
                io::ErrorKind::Other.into()
            })
        };
        super::run_prepared(command, Box::new(prepare), limits, front)
    }

    /// Returns only in the process that becomes the command.
    fn confine(&self, furnish: &dyn Fn() -> Result<()>) -> Result<()> {
        enter_namespaces()?;
        continue_in_child()?;
        linux::die_with_parent().cannot("tie", "the rehearsal to kodr")?;
        self.build_mounts()?;
        furnish()?;
        self.hide_secrets()?;
        linux::raise_loopback().cannot("raise", "a private loopback")?;
        std::env::set_current_dir(&self.workspace).cannot("enter", self.workspace.display())?;
        continue_in_child()?;
        linux::give_up_privileges().cannot("give up", "privileges")
    }

    fn build_mounts(&self) -> Result<()> {
        let (root, none) = (Path::new("/"), Path::new("none"));
        mount(none, root, "", ALL_PRIVATE, "").cannot("make private", "the mounts")?;
        // Everything is opened before anything is mounted, since one mount may cover the source of the next.
        let open = |path: PathBuf| File::open(&path).cannot("open", path.display());
        let mut layers = Vec::new();
        for folder in &self.overlaid {
            let upper = self.upper(folder);
            layers.push([
                open(folder.clone())?,
                open(upper.clone())?,
                open(upper.with_extension("work"))?,
            ]);
        }
        let mut devices = Vec::new();
        for name in ["null", "zero", "full", "random", "urandom"] {
            devices.push((
                Path::new("/dev").join(name),
                open(Path::new("/dev").join(name))?,
            ));
        }
        let mut writable: Vec<&Path> = ["/dev", "/dev/shm"].map(Path::new).to_vec();
        writable.extend(self.emptied.iter().map(PathBuf::as_path));
        // Not the default mode, which is sticky: there, `> /dev/null` is denied to all but the device's owner.
        for folder in &writable {
            fs::create_dir_all(folder)
                .and_then(|()| mount(none, folder, "tmpfs", 0, "mode=755"))
                .cannot("empty", folder.display())?;
        }
        furnish_dev(&devices).cannot("build", "a private /dev")?;
        for (folder, layer) in self.overlaid.iter().zip(&layers) {
            let [lower, upper, work] = layer.each_ref().map(name_of);
            let options =
                format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile");
            let mounted = fs::create_dir_all(folder)
                .and_then(|()| mount(none, folder, "overlay", 0, &options));
            mounted.cannot("mount an overlay on", folder.display())?;
            writable.push(folder);
        }
        // Read-only, because root could otherwise change the host's kernel settings through it.
        mount(
            none,
            Path::new("/proc"),
            "proc",
            READ_ONLY | NO_PROGRAMS_OR_DEVICES,
            "",
        )
        .cannot("mount", "/proc")?;
        linux::set_read_only(root, true).cannot("make read-only", "the host's mounts")?;
        writable.iter().try_for_each(|folder| {
            linux::set_read_only(folder, false).cannot("unlock", folder.display())
        })
    }

    fn hide_secrets(&self) -> Result<()> {
        let empty = Path::new("/dev/empty");
        File::create(empty).cannot("create", empty.display())?;
        for path in &self.hidden {
            let covered = match fs::metadata(path) {
                Ok(_) if self.workspace.starts_with(path) => Ok(()),
                Ok(found) if found.is_dir() => mount(Path::new("none"), path, "tmpfs", 0, ""),
                Ok(_) => {
                    mount(empty, path, "", BIND, "").and_then(|()| linux::set_read_only(path, true))
                }
                Err(_) => Ok(()),
            };
            covered.cannot("hide", path.display())?;
        }
        Ok(())
    }
}

fn name_of(open_file: &File) -> String {
    format!("/proc/self/fd/{}", open_file.as_raw_fd())
}

/// Harmless devices only: a read-only mount would not stop root from writing to a disk.
fn furnish_dev(devices: &[(PathBuf, File)]) -> io::Result<()> {
    for (path, device) in devices {
        File::create(path)?;
        mount(Path::new(&name_of(device)), path, "", BIND, "")?;
    }
    fs::create_dir("/dev/pts")?;
    mount(
        Path::new("none"),
        Path::new("/dev/pts"),
        "devpts",
        0,
        "newinstance,ptmxmode=0666",
    )?;
    let links = [
        ("ptmx", "pts/ptmx"),
        ("fd", "/proc/self/fd"),
        ("stdin", "fd/0"),
        ("stdout", "fd/1"),
        ("stderr", "fd/2"),
    ];
    links
        .into_iter()
        .try_for_each(|(name, target)| symlink(target, Path::new("/dev").join(name)))
}

fn continue_in_child() -> Result<()> {
    match linux::fork().cannot("start", "the rehearsal's processes")? {
        Some(child) => linux::follow(child),
        None => Ok(()),
    }
}

/// A helper stays outside to write the id maps. Only from there can root map every user, and so work on their files.
fn enter_namespaces() -> Result<()> {
    let pid = std::process::id();
    let (mut entered, announce) = io::pipe().cannot("make", "a pipe")?;
    let Some(helper) = linux::fork().cannot("start", "the rehearsal's processes")? else {
        drop(announce);
        let _ = entered.read(&mut [0]);
        linux::exit(
            write_id_maps(pid).map_or_else(|error| error.raw_os_error().unwrap_or(1), |()| 0),
        );
    };
    let unshared = linux::enter_new_namespaces();
    drop(announce);
    let errno = linux::wait_for(helper);
    unshared.cannot("create", "user namespaces")?;
    if errno == 0 {
        Ok(())
    } else {
        Err(io::Error::from_raw_os_error(errno)).cannot("map ids in", "user namespaces")
    }
}

fn write_id_maps(pid: u32) -> io::Result<()> {
    let (user, group) = linux::user_and_group();
    fs::write(format!("/proc/{pid}/setgroups"), "deny")?;
    for (map, own_id) in [("uid_map", user), ("gid_map", group)] {
        let mut ranges = format!("{own_id} {own_id} 1\n");
        if user == 0 {
            let as_itself = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [first, _, count] => format!("{first} {first} {count}\n"),
                _ => String::new(),
            };
            ranges = fs::read_to_string(format!("/proc/self/{map}"))?
                .lines()
                .map(as_itself)
                .collect();
        }
        fs::write(format!("/proc/{pid}/{map}"), ranges)?;
    }
    Ok(())
}

fn mount_points() -> Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mountinfo").cannot("read", "/proc/self/mountinfo")?;
    let point = |line: &str| {
        line.split(' ')
            .nth(4)
            .map(|point| point.replace("\\040", " ").into())
    };
    Ok(String::from_utf8_lossy(&table)
        .lines()
        .filter_map(point)
        .collect())
}

/// Like `rm -rf`, and also for the folders that overlays and Go leave without permissions.
pub fn remove_scratch(folder: &Path) {
    fn open_up(folder: &Path) {
        let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .for_each(|entry| open_up(&entry.path()));
    }
    if fs::remove_dir_all(folder)
        .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    {
        open_up(folder);
        let _ = fs::remove_dir_all(folder);
    }
}
