//! `--after-edit`: a formatter or a linter. It may run code that the model wrote, so it runs where the test does:
//! rehearsed, unless the mode is a real one. What it changes joins the draft, and the model is shown that.

use super::is_own_answer;
use crate::error::{Error, Result};
use crate::text::{decode, some_of};
use crate::tools::ToolContext;
use crate::workspace::MEMORY_PATH;
use crate::workspace::draft::diff_of;
use crate::workspace::fork::Fork;
use crate::{os, prompt, redact};

impl ToolContext {
    pub(in crate::tools) fn note_written(&mut self, path: &str) {
        let hooks = &mut self.hooks;
        if hooks.after_edit.is_some() && path != MEMORY_PATH {
            hooks.written.insert(path.to_owned());
        }
    }

    /// After a call, which began at `start`. Returns what its result is to end with. Only Ctrl-C is an error.
    /// While `more_writes_follow` the command waits: the model wrote those for the file as it was before formatting.
    pub(in crate::tools) fn after_tool(
        &mut self,
        start: &Fork,
        more_writes_follow: bool,
    ) -> Result<String> {
        for (path, _) in self.workspace.changed_since(start) {
            self.tell_if_part_of_hook(&path);
        }
        if let Err(error) = self.check_policy_is_unchanged() {
            self.workspace.notify(error.message);
        }
        let mut report = String::new();
        if !more_writes_follow && !self.hooks.written.is_empty() {
            report = self.after_writes()?;
        }
        self.hooks
            .notices
            .append(&mut self.workspace.take_notices());
        Ok(report)
    }

    fn after_writes(&mut self) -> Result<String> {
        let mut written = std::mem::take(&mut self.hooks.written);
        written.retain(|path| self.workspace.is_file(path));
        let (start, earlier) = (self.workspace.fork(), self.workspace.draft.changes.clone());
        let mut failures = String::new();
        for path in &written {
            failures += &self.run_after_edit(path)?;
        }
        let budget = self.budget.divided_by(2);
        let failures = budget.ends(failures.trim_end());

        let (mut changed, mut diff) = (Vec::new(), String::new());
        for (path, before) in self.workspace.changed_since(&start) {
            let after = self.workspace.draft.changes[&path].after.clone();
            if let (true, Some(before), Some(after)) = (written.contains(&path), &before, &after) {
                // Or the model could not write the file again without reading it.
                let was_seen_whole = self.workspace.seen.is_whole(&path, &before.bytes);
                self.workspace
                    .seen
                    .note_edit(&path, &after.bytes, was_seen_whole);
                self.hooks.formatted.retain(|(other, ..)| *other != path);
                self.hooks
                    .formatted
                    .push((path.clone(), before.clone(), after.clone()));
            }
            if written.contains(&path) {
                diff += &decode(diff_of([(path.as_str(), &before, &after)].into_iter()).readable());
            }
            changed.push(path);
        }
        if changed.is_empty() {
            return Ok(failures);
        }
        self.tell_of_changes_since(&earlier);
        let names = some_of(&changed);
        self.hooks
            .notices
            .push(format!("--after-edit changed {names}"));
        let report = format!("\n{} {names}\n{diff}", prompt!("after_edit_changed"));
        Ok(budget.ends(redact::text(report).trim_end()) + &failures)
    }

    /// Returns its failure, blanked, or nothing.
    fn run_after_edit(&mut self, path: &str) -> Result<String> {
        let Some(hook) = &self.hooks.after_edit else {
            return Ok(String::new());
        };
        // A lone program, such as `./format.sh`, would otherwise never learn the path.
        let script = match hook.command.trim() {
            program if !program.contains([' ', '\t', '\n', '$', ';', '&']) => {
                format!("{program} \"$1\"")
            }
            script => script.to_owned(),
        };
        // Programs take `-rf` for options, `@x` for a file of options, and `+x` for a command.
        let prefix = if path.starts_with(['-', '@', '+']) {
            "./"
        } else {
            ""
        };
        let (output, verdict, code) = match self.run_hook(&script, &format!("{prefix}{path}")) {
            Ok(finished) if finished.succeeded() => return Ok(String::new()),
            Ok(finished) => (
                finished.output.trim_end().to_owned(),
                finished.verdict(),
                finished.code(),
            ),
            Err(_) if os::interrupted() => return Err(Error::interrupted()),
            Err(error) => (
                String::new(),
                redact::text(error.message).into_owned(),
                None,
            ),
        };
        // No change to the file would cure a missing formatter, so the model is not asked for one.
        let (what, heading) = if is_own_answer(code) {
            self.hooks.has_found_fault = true;
            ("fails", prompt!("after_edit_failed"))
        } else {
            ("cannot run", prompt!("after_edit_cannot_run"))
        };
        self.hooks
            .notices
            .push(format!("--after-edit {what} on {path}: {verdict}"));
        let heading = heading.replace("{path}", path);
        Ok(format!("\n{heading}\n{output}\n[{verdict}]"))
    }
}
