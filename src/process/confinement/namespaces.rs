//! Confinement by Linux namespaces. The command sees every path where it always is, but its writes land in a scratch
//! folder, through overlays.
//!
//! kodr's child enters the namespaces and waits; its child is process 1 there, builds the mounts and waits; and that
//! one's child is the command. When process 1 ends, the kernel ends everything else inside.

use super::mount_table::MountTable;
use super::passages::{self, Passage, path_of};
use super::{DEVICES, Setup, continue_in_child, wait_for_command};
use crate::error::{Cannot, Result};
use crate::event::Front;
use crate::os::linux::mounts::{self, Flags, mount};
use crate::os::linux::processes;
use crate::process::{CommandOutput, Limits};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The links that programs expect in /dev, with their targets.
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
];

#[derive(Clone)]
pub struct Namespaces {
    pub workspace: PathBuf,
    /// Outermost first. The workspace has one of them.
    pub overlays: Vec<Overlay>,
    /// Folders that start empty, where the host keeps its sockets.
    pub emptied: Vec<PathBuf>,
    /// Files and folders that read as empty.
    pub hidden: Vec<PathBuf>,
    pub allow_network: bool,
}

/// A folder that seems writable.
#[derive(Clone)]
pub struct Overlay {
    pub folder: PathBuf,
    /// Where the writes really go.
    pub upper: PathBuf,
    /// An empty folder beside `upper`, for the kernel's own use.
    pub work: PathBuf,
}

impl Namespaces {
    pub fn run(
        self,
        command: Command,
        setup: Setup,
        limits: Limits,
        front: Front,
    ) -> Result<CommandOutput> {
        super::run(
            command,
            Box::new(move || self.confine(&setup)),
            limits,
            front,
        )
    }

    fn confine(&self, setup: &Setup) -> Result<()> {
        enter_namespaces(self.allow_network)?;
        continue_in_child(&processes::wait_for)?;
        processes::die_with_parent().cannot("tie", "the rehearsal to kodr")?;
        self.build_mounts()?;
        setup()?;
        self.hide_secrets()?;
        if !self.allow_network {
            mounts::raise_loopback().cannot("raise", "a private loopback")?;
        }
        // The old working folder is the real one, under the overlay.
        std::env::set_current_dir(&self.workspace).cannot("enter", self.workspace.display())?;
        continue_in_child(&wait_for_command)?;
        // Otherwise `kill 0` in a script would reach the waiting processes too.
        processes::new_session().cannot("start", "a session")?;
        processes::give_up_privileges().cannot("give up", "privileges")
    }

    fn build_mounts(&self) -> Result<()> {
        let root = Path::new("/");
        let private = mounts::MS_PRIVATE | mounts::MS_REC;
        mount_new("", root, private, "").cannot("make private", "the mounts")?;

        // Everything is opened before anything is mounted, since one mount may cover the source of the next.
        let open = |path: &Path| File::open(path).cannot("open", path.display());
        let mut layers = Vec::new();
        for overlay in &self.overlays {
            layers.push([
                open(&overlay.folder)?,
                open(&overlay.upper)?,
                open(&overlay.work)?,
            ]);
        }
        let mut passages = passages::needed(&self.emptied, self.allow_network);
        for device in DEVICES {
            passages.push(Passage::to(Path::new(device)).cannot("open", device)?);
        }
        let proc_flags = flags_for_proc(&MountTable::read()?);

        let mut writable = vec![Path::new("/dev"), Path::new("/dev/shm")];
        writable.extend(self.emptied.iter().map(PathBuf::as_path));
        for folder in &writable {
            // Not the default mode, which is sticky: there, `> /dev/null` is denied to all but the device's owner.
            mount_new("tmpfs", folder, 0, "mode=755").cannot("empty", folder.display())?;
        }
        build_rest_of_dev().cannot("build", "a private /dev")?;
        for passage in &passages {
            passage
                .put_back()
                .cannot("put back", "the devices and the folders on the PATH")?;
        }
        for (overlay, layers) in self.overlays.iter().zip(&layers) {
            mount_overlay(&overlay.folder, layers)
                .cannot("mount an overlay on", overlay.folder.display())?;
            writable.push(&overlay.folder);
        }
        mount_new("proc", Path::new("/proc"), proc_flags, "").cannot("mount", "/proc")?;

        mounts::make_read_only(root).cannot("make read-only", "the host's mounts")?;
        for folder in writable {
            mounts::make_writable(folder).cannot("unlock", folder.display())?;
        }
        Ok(())
    }

    fn hide_secrets(&self) -> Result<()> {
        // A regular file, since git and cp refuse a device such as /dev/null.
        let empty = Path::new("/dev/empty");
        File::create(empty).cannot("create", empty.display())?;
        let cover = |path: &Path| -> io::Result<()> {
            if path.is_dir() {
                return mount_new("tmpfs", path, 0, "");
            }
            mount(empty, path, "", mounts::MS_BIND, "")?;
            mounts::make_read_only(path)
        };
        for path in &self.hidden {
            // A user who works inside such a folder has chosen to show it.
            if path.exists() && !self.workspace.starts_with(path) {
                cover(path).cannot("hide", path.display())?;
            }
        }
        Ok(())
    }
}

/// Mounts a file system that has no source.
fn mount_new(kind: &str, folder: &Path, flags: Flags, options: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    mount(Path::new("none"), folder, kind, flags, options)
}

fn mount_overlay(folder: &Path, layers: &[File; 3]) -> io::Result<()> {
    // These names also keep a comma or a colon in a real path from being read as part of the options.
    let [lower, upper, work] = layers.each_ref().map(path_of);
    let (lower, upper, work) = (lower.display(), upper.display(), work.display());
    // `volatile` skips every wait for the disk, which files that will be thrown away do not need.
    let options = format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile");
    mount_new("overlay", folder, 0, &options)
}

/// Read-only, because root could otherwise change the host's kernel settings through it.
fn flags_for_proc(table: &MountTable) -> Flags {
    let mut flags = mounts::MS_RDONLY | mounts::MS_NOSUID | mounts::MS_NODEV | mounts::MS_NOEXEC;
    // The kernel refuses a new /proc whose handling of access times differs from the host's.
    let host_has = |option| table.has_option(Path::new("/proc"), option);
    if host_has("noatime") {
        flags |= mounts::MS_NOATIME;
    } else if !host_has("relatime") {
        flags |= mounts::MS_STRICTATIME;
    }
    if host_has("nodiratime") {
        flags |= mounts::MS_NODIRATIME;
    }
    flags
}

fn build_rest_of_dev() -> io::Result<()> {
    mount_new(
        "devpts",
        Path::new("/dev/pts"),
        0,
        "newinstance,ptmxmode=0666",
    )?;
    for (link, target) in DEVICE_LINKS {
        symlink(target, link)?;
    }
    Ok(())
}

/// A second process stays outside to write the id maps. Only from there can root map every user, and so work on
/// their files.
fn enter_namespaces(keep_network: bool) -> Result<()> {
    let pid = std::process::id();
    let (mut entered, announce) = io::pipe().cannot("make", "a pipe")?;
    let Some(mapper) = processes::fork().cannot("start", "the rehearsal's processes")? else {
        drop(announce);
        // This read ends when the other process closes its end of the pipe.
        let mapped = entered.read(&mut [0]).and_then(|_| write_id_maps(pid));
        processes::exit(match mapped {
            Ok(()) => 0,
            Err(error) => error.raw_os_error().unwrap_or(1),
        });
    };
    let unshared = mounts::enter_new_namespaces(keep_network);
    drop(announce);
    let errno = processes::wait_for(mapper);
    // Not through `cannot`, whose advice is about files. A limit of zero namespaces reads as "no space left".
    match (unshared, errno) {
        (Ok(()), 0) => Ok(()),
        _ => crate::fail!("user namespaces are denied"),
    }
}

/// Every id stays what it is outside, so that files keep their owners.
fn write_id_maps(pid: u32) -> io::Result<()> {
    let (user, group) = processes::user_and_group();
    fs::write(format!("/proc/{pid}/setgroups"), "deny")?;
    for (map, own_id) in [("uid_map", user), ("gid_map", group)] {
        let ranges = match user {
            0 => each_range_as_itself(&fs::read_to_string(format!("/proc/self/{map}"))?),
            _ => format!("{own_id} {own_id} 1\n"),
        };
        fs::write(format!("/proc/{pid}/{map}"), ranges)?;
    }
    Ok(())
}

/// In a container, root has only some ranges of ids, and may pass on only those.
fn each_range_as_itself(own_map: &str) -> String {
    let mut ranges = String::new();
    for line in own_map.lines() {
        let fields: Vec<&str> = line.split_whitespace().collect();
        if let [first, _, count] = fields[..] {
            ranges += &format!("{first} {first} {count}\n");
        }
    }
    ranges
}
