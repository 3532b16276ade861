//! Telling the user what a call has done: each file that it changed, and a few words for the whole.

use super::ToolContext;
use crate::diff;
use crate::error::Kind;
use crate::event::{Event, FileChange, Live};
use crate::text::{count_newlines, counted};
use crate::workspace::draft::{Change, file_change};
use std::collections::BTreeMap;

/// The words for a call whose tool has left none in `ToolContext::outcome`.
pub fn from_result(tool: &str, text: &str, error: Option<Kind>) -> String {
    // A line in brackets is kodr's remark, and nothing that was found.
    let is_finding = |line: &&str| !(line.starts_with('[') && line.ends_with(']'));
    let findings = text.lines().filter(is_finding).count();
    match (error, tool) {
        (Some(Kind::Declined), _) => "declined".to_owned(),
        (Some(_), _) => "failed".to_owned(),
        (None, "search") if findings == 0 => "no matches".to_owned(),
        (None, "search") => counted(findings, "matching line"),
        (None, "list_files") => counted(findings, "name"),
        (None, _) => counted(findings, "line"),
    }
}

pub fn of_change(change: FileChange) -> String {
    match (change.before, change.after) {
        (_, None) => "deleted".to_owned(),
        (None, Some(new)) => format!("new, {}", counted(count_lines(&new.joined()), "line")),
        (Some(old), Some(new)) => {
            let (added, removed) = diff::count_changed_lines(old, new);
            format!("+{added} -{removed}")
        }
    }
}

fn count_lines(bytes: &[u8]) -> usize {
    count_newlines(bytes) + usize::from(bytes.last().is_some_and(|last| *last != b'\n'))
}

impl ToolContext {
    /// A command's changes reach the draft in several ways, so they are found by comparing it with `earlier`.
    pub(super) fn tell_of_changes_since(&self, earlier: &BTreeMap<String, Change>) {
        for (path, change) in &self.workspace.draft.changes {
            let before = earlier.get(path).map_or(&change.before, |old| &old.after);
            if *before != change.after {
                let change = file_change(path, before, &change.after);
                self.front.event(&Event::Live(Live::Change(change)));
            }
        }
    }
}
