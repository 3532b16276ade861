//! Confinement by Landlock and seccomp, for machines that deny namespaces. It cannot redirect a write, only refuse it,
//! so the caller gives the command a folder of its own.
//!
//! kodr's child waits; its child is the reaper, which stands in for a pid namespace; and that one's child is the
//! command.

use super::{DEVICES, Setup, continue_in_child, wait_for_command};
use crate::error::{Cannot, Error, Result};
use crate::event::Front;
use crate::os::linux::landlock::{Access, Ruleset};
use crate::os::linux::{processes, seccomp};
use crate::os::{self, Ready, Watch};
use crate::process::{CommandOutput, Limits};
use std::fs;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// A process that the reaper may not kill must not keep it going for ever.
const MAX_REAPING_ROUNDS: usize = 100;

pub struct Landlock {
    /// The only folders that can be changed.
    pub writable: Vec<PathBuf>,
    /// Files and folders whose contents cannot be read.
    pub hidden: Vec<PathBuf>,
    pub allow_network: bool,
}

impl Landlock {
    /// Asked first, so that no workspace is copied in vain.
    pub fn check_available() -> Result<()> {
        new_ruleset().map(drop)
    }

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
        continue_under_reaper()?;
        let rules = new_ruleset()?;
        self.allow_reading(&rules);
        for device in DEVICES {
            rules
                .allow(Path::new(device), Access::ReadAndWrite)
                .cannot("allow", device)?;
        }
        for folder in &self.writable {
            rules
                .allow(folder, Access::All)
                .cannot("allow", folder.display())?;
        }
        processes::give_up_privileges().cannot("give up", "privileges")?;
        rules.enforce().cannot("enforce", "Landlock's rules")?;
        seccomp::deny_sockets(self.allow_network).cannot("install", "a seccomp filter")?;
        setup()
    }

    /// A rule can only allow. So to hide a path, each folder above it is listed, and all its other entries are allowed.
    fn allow_reading(&self, rules: &Ruleset) {
        let mut hidden = vec![PathBuf::from("/dev")];
        hidden.extend(
            self.hidden
                .iter()
                .filter_map(|path| path.canonicalize().ok()),
        );
        let is_hidden = |path: &Path| hidden.iter().any(|other| path.starts_with(other));
        let mut above: Vec<&Path> = Vec::new();
        for folder in hidden.iter().flat_map(|path| path.ancestors()) {
            if !above.contains(&folder) && !is_hidden(folder) {
                above.push(folder);
            }
        }
        // A rule holds for an inode, whatever its name, so one for a hard link would uncover the secret too.
        let inode_of = |path: &Path| {
            path.symlink_metadata()
                .ok()
                .map(|entry| (entry.dev(), entry.ino()))
        };
        let hidden_inodes: Vec<_> = hidden.iter().map(|path| inode_of(path)).collect();

        for folder in &above {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = entry.path();
                // A link needs no rule: what counts is where it leads.
                if !path.is_symlink()
                    && !above.contains(&path.as_path())
                    && !hidden_inodes.contains(&inode_of(&path))
                {
                    // What has vanished, or cannot be reached, stays denied.
                    let _ = rules.allow(&path, Access::Read);
                }
            }
        }
    }
}

fn new_ruleset() -> Result<Ruleset> {
    Ruleset::new().map_err(|cause| Error::failed(format!("Landlock is not available ({cause})")))
}

/// A daemon leaves its process group, and so would outlive the command and go on changing its files.
fn continue_under_reaper() -> Result<()> {
    let leader = std::process::id() as i32;
    continue_in_child(&processes::wait_for)?;
    // Outside the group that kodr kills, the reaper lives on to do its work.
    processes::new_session().cannot("start", "a session")?;
    processes::adopt_orphans().cannot("watch", "the rehearsal's processes")?;
    continue_in_child(&|command| reap(command, leader))?;
    processes::new_session().cannot("start", "a session")
}

/// Returns the command's exit code, once nothing that it started is left.
fn reap(command: i32, leader: i32) -> i32 {
    let code = match ends_first(command, leader) {
        Ok(true) => wait_for_command(command),
        _ => 1,
    };
    // Each child that is ended hands its own children over, for the next round.
    for _ in 0..MAX_REAPING_ROUNDS {
        let children = match fs::read_to_string("/proc/thread-self/children") {
            Ok(children) if !children.is_empty() => children,
            _ => break,
        };
        for child in children.split(' ').filter_map(|id| id.parse().ok()) {
            processes::end_child(child);
        }
    }
    code
}

/// Whether `command` ends before `leader`, which dies when kodr gives up on the command, or dies itself.
fn ends_first(command: i32, leader: i32) -> io::Result<bool> {
    let ends = [processes::end_of(command)?, processes::end_of(leader)?];
    let mut watches = ends
        .each_ref()
        .map(|end| Watch::new(end.as_raw_fd(), Ready::ToRead));
    while !os::wait_any(&mut watches, Duration::MAX) {}
    Ok(watches[0].is_ready())
}
