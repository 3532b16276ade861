//! Confinement: where a command may read, write and connect. Finding what it changed is another job, which
//! `workspace::rehearsal` does. If any step of a confinement fails, the command does not run.
//!
//! There are two kinds. `namespaces` is the stronger. `landlock` needs no privilege at all.

pub mod landlock;
pub mod mount_table;
pub mod namespaces;
mod passages;

use super::{CommandOutput, Limits};
use crate::error::{Cannot, Result};
use crate::event::Front;
use crate::os::linux::processes;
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
        Some(child) => processes::close_files_and(&|| wait(child)),
        None => Ok(()),
    }
}
