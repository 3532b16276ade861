//! The user's own commands around a tool: `--before-tool` may refuse a call, and `--after-edit` follows a write.
//! Both are run by the dispatch, which every call passes, so a reply in plain code or an MCP tool meets them too.

mod after_edit;
mod before_tool;
mod scripts;

use crate::settings::CommandSettings;
use crate::workspace::disk::File;
use scripts::Script;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Hooks {
    before_tool: Option<Hook>,
    after_edit: Option<Hook>,
    /// The files that have been written, and that `--after-edit` has yet to be run for.
    written: BTreeSet<String>,
    /// Each file that it has changed, with the model's version and its own.
    formatted: Vec<(String, File, File)>,
    /// It has failed after the call that is running.
    pub(super) has_found_fault: bool,
    /// For the user, once the call's own line is complete.
    pub(super) notices: Vec<String>,
    /// In seconds.
    timeout: f64,
    root: PathBuf,
}

struct Hook {
    command: String,
    /// The files that the command names, as they were when the session began.
    scripts: Vec<Script>,
}

impl Hooks {
    fn new(settings: &CommandSettings, root: &Path) -> Hooks {
        let hook = |command: &String| Hook {
            command: command.clone(),
            scripts: scripts::named_by(command, root),
        };
        Hooks {
            before_tool: settings.before_tool.as_ref().map(hook),
            after_edit: settings.after_edit.as_ref().map(hook),
            timeout: settings.timeout,
            root: root.to_owned(),
            ..Hooks::default()
        }
    }

    pub fn are_in_use(&self) -> bool {
        self.before_tool.is_some() || self.after_edit.is_some()
    }

    /// The model's own version of a file, if `current` is what `--after-edit` made of that.
    pub(super) fn before_formatting(&self, path: &str, current: &File) -> Option<File> {
        let (_, own, formatted) = self.formatted.iter().find(|(other, ..)| other == path)?;
        (formatted == current).then(|| own.clone())
    }

    /// Before each turn. Returns whether the turn needs a place to run `--after-edit` in.
    pub(super) fn prepare(&mut self, settings: &CommandSettings, root: &Path) -> bool {
        // Not each time, or what a command did to a script in one turn would pass in the next.
        if self.root != root {
            *self = Hooks::new(settings, root);
        }
        self.written.clear();
        self.has_found_fault = false;
        self.after_edit.is_some()
    }
}

/// Whether a hook chose its exit code. The higher ones are the shell's, for a program that it could not start or that
/// a signal ended, and after a time-out there is none.
fn is_own_answer(code: Option<i32>) -> bool {
    code.is_some_and(|code| code < 126)
}
