//! Confinement: where a command may read, write and connect. Finding what it changed is another job, which
//! `workspace::rehearsal` does. If any step of a confinement fails, the command does not run.
//!
//! There are two kinds. `namespaces` is the stronger. `landlock` needs no privilege at all.

pub mod landlock;
pub mod mount_table;
pub mod namespaces;
mod passages;

use super::child::wait_until;
use super::{CommandOutput, GRACE, GRACE_FOR_JOBS, Limits, SETTLING};
use crate::error::{Cannot, Result};
use crate::event::Front;
use crate::os::linux::processes;
use crate::{os, prompt};
use std::io::{self, Write};
use std::process::Command;

/// Harmless devices only: nothing else would stop root from writing to a disk.
const DEVICES: [&str; 5] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];

/// Changes the files that the command is about to see. It runs confined too, so no link can lead it to a real file.
pub type Setup = Box<dyn Fn() -> Result<()> + Send + Sync>;

/// `confine` runs in kodr's child, and returns only in the process that becomes the command.
fn run(command: Command, confine: Setup, limits: Limits, front: Front) -> Result<CommandOutput> {
    let prepare = move || {
        let Err(error) = confine() else {
            return Ok(());
        };
        io::stderr().write_all(error.message.as_bytes())?;
        Err(io::ErrorKind::Other.into())
    };
    super::run_prepared(command, Box::new(prepare), limits, front)
}

/// Returns in a new child. This process stays behind, and exits with what `wait` makes of the child's id.
fn continue_in_child(wait: &dyn Fn(i32) -> i32) -> Result<()> {
    match processes::fork().cannot("start", "the rehearsal's processes")? {
        Some(child) => {
            os::pass_term_to(child);
            processes::close_files_and(&|| wait(child))
        }
        None => Ok(()),
    }
}

/// Gives the command's exit code. kodr cannot reach the command's group, so this does for it what `Child::end` does.
fn wait_for_command(command: i32) -> i32 {
    let code = processes::wait_for(command);
    let mut grace = GRACE;
    // After a time-out or Ctrl-C, the group has had its TERM already.
    if !os::interrupted() && !wait_until(SETTLING, &mut || !processes::has_running_child()) {
        let _ = writeln!(io::stderr(), "\n{}", prompt!("background_ended")); // It fails only if kodr is gone.
        os::ask_group_to_end(command);
        grace = GRACE_FOR_JOBS;
    }
    wait_until(grace, &mut || {
        !processes::has_running_child() || !os::group_exists(command)
    });
    code
}
