//! One tool call as the editor shows it: a title, a kind, the files that it concerns, and its diffs or its output.

use super::markup::{fenced, text_block};
use super::object::{Object, object};
use crate::diff;
use crate::event::{Access, FileChange};
use crate::text::{brief, count_newlines, counted, decode, head, tail};
use crate::ui::render::harmless;
use crate::workspace::disk::PLAIN;
use std::path::{Component, Path};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The editor is sent each changed file whole, before and after. Past this in one call, it gets only the hunks.
const MAX_WHOLE_BYTES: usize = 2 << 20;
const MAX_HUNK_BYTES: usize = 32 * 1024;
const MAX_FILES: usize = 200;
/// Each update replaces the one before, so all that is kept of a running command's output is sent again.
const MAX_OUTPUT_BYTES: usize = 8 * 1024;

/// The model's own ids repeat from turn to turn, and an editor would update the wrong call.
static CALLS_SHOWN: AtomicU64 = AtomicU64::new(0);

pub struct Call {
    id: String,
    pub title: String,
    kind: &'static str,
    locations: Vec<Object>,
    changes: Vec<Object>,
    files_changed: usize,
    bytes_in_changes: usize,
    /// It shows the changes that a question was about, and they have yet to be made.
    is_proposal: bool,
    pub output: String,
}

impl Call {
    pub fn new(title: &str, kind: &'static str) -> Call {
        Call {
            id: format!("call-{}", CALLS_SHOWN.fetch_add(1, Relaxed)),
            title: harmless(&brief(title, 200)).into_owned(),
            kind,
            locations: Vec::new(),
            changes: Vec::new(),
            files_changed: 0,
            bytes_in_changes: 0,
            is_proposal: false,
            output: String::new(),
        }
    }

    pub fn to_tool(name: &str, subject: &str, access: Option<Access>) -> Call {
        let (verb, kind) = match (name, access) {
            ("list_files", _) => ("List", "search"),
            ("search", _) => ("Search for", "search"),
            ("write_file", _) => ("Write", "edit"),
            ("delete_file", _) => ("Delete", "delete"),
            ("move_file", _) => ("Move", "move"),
            ("read_file", _) => ("Read", "read"),
            ("edit_file", _) => ("Edit", "edit"),
            ("run_command", _) => ("", "execute"),
            ("fetch_url", _) => ("Fetch", "fetch"),
            (_, Some(Access::Read)) => (name, "read"),
            (_, Some(Access::Write)) => (name, "edit"),
            (_, Some(Access::Command)) => (name, "execute"),
            _ => (name, "other"),
        };
        Call::new(format!("{verb} {subject}").trim(), kind)
    }

    /// `path` is the model's, and an editor that follows the agent would open whatever it names.
    pub fn locate(&mut self, root: &Path, path: &Path) {
        if path
            .strip_prefix(root)
            .is_ok_and(|inside| inside.components().all(|part| part != Component::ParentDir))
        {
            let path: std::path::PathBuf = path.components().collect();
            self.locations = vec![object().text("path", &path.to_string_lossy())];
        }
    }

    pub fn propose(&mut self, root: &Path, changes: &[FileChange]) {
        for change in changes {
            self.add_change(root, change);
        }
        self.is_proposal = true;
    }

    pub fn add_change(&mut self, root: &Path, change: &FileChange) {
        if std::mem::take(&mut self.is_proposal) || self.files_changed == 0 {
            self.locations.clear();
            self.changes.clear();
            (self.files_changed, self.bytes_in_changes) = (0, 0);
        }
        self.files_changed += 1;
        if self.files_changed > MAX_FILES {
            return;
        }
        let path = root.join(change.path);
        let place = || object().text("path", &path.to_string_lossy());
        let [before, after] = [change.before, change.after].map(|side| side.unwrap_or_default());
        let line = count_newlines(&before.get(0..before.equal_at_start(&after))) + 1;
        self.locations.push(place().with("line", &line));

        let bytes = self.bytes_in_changes + before.len() + after.len();
        if bytes > MAX_WHOLE_BYTES || before.looks_binary() || after.looks_binary() {
            return self.changes.push(hunks(change));
        }
        self.bytes_in_changes = bytes;
        // Some editors would draw a carriage return on every line. They are kept where they may be the whole change.
        let as_saved = [before, after].map(|bytes| decode(&bytes.joined()).into_owned());
        let plain = as_saved.each_ref().map(|text| text.replace("\r\n", "\n"));
        let [old, new] = if plain[0] == plain[1] {
            &as_saved
        } else {
            &plain
        };
        let diff = place().text("type", "diff").text("newText", new);
        self.changes.push(match change.before {
            Some(_) => diff.text("oldText", old),
            None => diff.with("oldText", &"null"),
        });
    }

    pub fn add_output(&mut self, skipped: usize, lines: &str) {
        if skipped > 0 {
            self.output += &format!("[{} not shown]\n", counted(skipped, "line"));
        }
        self.output += lines;
        if self.output.len() > MAX_OUTPUT_BYTES {
            self.output = format!("[…]\n{}", tail(&self.output, MAX_OUTPUT_BYTES));
        }
    }

    /// An edit's diff says all that its result would.
    pub fn speaks_for_itself(&self) -> bool {
        self.files_changed > 0 && matches!(self.kind, "edit" | "delete" | "move")
    }

    /// The fields of an update, or of the call's first mention. `text` comes before the diffs.
    pub fn fields(&self, status: &str, text: &str) -> Object {
        let mut content = Vec::new();
        if !text.is_empty() {
            content.push(text_content(&fenced("", text)));
        }
        content.extend(self.changes.iter().map(|change| object().and(change)));
        if self.files_changed > MAX_FILES {
            let rest = counted(self.files_changed - MAX_FILES, "more file");
            content.push(text_content(&format!("And {rest}, which /diff shows.")));
        }
        object()
            .text("toolCallId", &self.id)
            .text("title", &self.title)
            .text("kind", self.kind)
            .text("status", status)
            .list("locations", &self.locations)
            .list("content", &content)
    }
}

fn text_content(text: &str) -> Object {
    object()
        .text("type", "content")
        .with("content", &text_block(text))
}

fn hunks(change: &FileChange) -> Object {
    let [before, after] =
        [change.before, change.after].map(|side| side.map(|bytes| (bytes, PLAIN)));
    if diff::is_binary(before) || diff::is_binary(after) {
        return text_content(&fenced(
            "",
            &format!("{} is binary, and changes", change.path),
        ));
    }
    let diff = diff::unified([(change.path, before, after)].iter().copied());
    let text = String::from_utf8_lossy(&diff.text);
    let mut shown = fenced("diff", head(&text, MAX_HUNK_BYTES));
    if text.len() > MAX_HUNK_BYTES {
        shown += &format!(
            "That is only the first {} KiB of this diff.",
            MAX_HUNK_BYTES >> 10
        );
    }
    text_content(&shown)
}
