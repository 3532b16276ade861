//! Takes the place of `rehearsal` on systems other than Linux, where no rehearsal can exist.

use super::Workspace;
use crate::error::{Error, Result};
use crate::event::Front;
use crate::process::{CommandOutput, Limits};
use crate::settings::CommandSettings;
use std::path::Path;
use std::process::Command;

pub enum Rehearsal {}

impl Rehearsal {
    pub fn start(_: &Path, _: &Path, _: &CommandSettings, _: Front) -> Result<Rehearsal> {
        Err(super::cannot_rehearse(Error::failed(
            "it needs Linux namespaces",
        )))
    }

    pub fn find_secrets(&mut self, _: &Path, _: &Path) -> Result<()> {
        match *self {}
    }

    pub fn run(&mut self, _: Command, _: &Workspace, _: Limits, _: Front) -> Result<CommandOutput> {
        match *self {}
    }

    pub fn secrets(&self) -> &[String] {
        match *self {}
    }

    pub fn left_out(&self) -> &std::collections::BTreeSet<String> {
        match *self {}
    }

    pub fn discard_changes(&mut self, _: &Workspace) -> Vec<String> {
        match *self {}
    }

    pub fn keep_changes(&mut self, _: &mut Workspace) -> Result<Vec<String>> {
        match *self {}
    }
}

pub fn sweep(_: &Path) {}
