//! Takes the place of `rehearsal` on systems other than Linux, where no rehearsal can exist.

use super::Workspace;
use crate::error::{Error, Result};
use crate::event::Front;
use crate::process::CommandOutput;
use crate::settings::CommandSettings;
use std::path::Path;

/// It has no values, so the compiler knows that none of its methods can be reached.
pub enum Rehearsal {}

pub struct Captured {
    pub changed: Vec<String>,
    pub warnings: Vec<String>,
}

impl Rehearsal {
    pub fn start(_: &Path, _: &Path, _: &CommandSettings, _: Front) -> Result<Rehearsal> {
        Err(super::cannot_rehearse(Error::failed("it needs Linux")))
    }

    pub fn reason_for_copy(&self) -> Option<&str> {
        match *self {}
    }

    pub fn find_secrets(&mut self) -> Result<()> {
        match *self {}
    }

    pub fn reset(&mut self) -> Result<()> {
        match *self {}
    }

    pub fn run_for_model(
        &mut self,
        _: &str,
        _: &[&str],
        _: &mut Workspace,
        _: Front,
    ) -> Result<(CommandOutput, Captured)> {
        match *self {}
    }

    pub fn run_test(&mut self, _: &str, _: &Workspace, _: Front) -> Result<CommandOutput> {
        match *self {}
    }

    pub fn caveats(&self) -> &[String] {
        match *self {}
    }
}

pub fn sweep(_: &Path) {}
