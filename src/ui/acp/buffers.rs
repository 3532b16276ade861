//! The editor's buffers, by `fs/read_text_file` and `fs/write_text_file`. `workspace::unsaved` decides when to ask.

use super::connection;
use super::object::{Object, object};
use super::panel::Panel;
use crate::error::Result;
use crate::fail;
use crate::text::brief;
use crate::workspace::unsaved::Editor;
use serde_json::Value;
use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

const PATIENCE_FOR_READING: Duration = Duration::from_secs(10);
/// Saving may run a formatter, or ask the user something.
const PATIENCE_FOR_WRITING: Duration = Duration::from_secs(30);

/// This client answers a read from the disk, and yet replaces the buffer on a write, which loses what is typed there.
/// Where it shows no unsaved text, kodr writes to the disk, and Neovim then asks which version to keep.
const HIDES_UNSAVED_TEXT: &str = "CodeCompanion.nvim";

#[derive(Default)]
pub struct Buffers {
    can_read: Cell<bool>,
    can_write: Cell<bool>,
    hides_unsaved_text: Cell<bool>,
    /// A read has gone unanswered in this turn, and each further one would cost the same wait.
    is_silent: Cell<bool>,
    /// Whose turn it is.
    panel: Cell<Option<&'static Panel>>,
}

impl Buffers {
    /// From the parameters of `initialize`.
    pub fn learn(&self, params: &Value) {
        let offered = &params["clientCapabilities"]["fs"];
        self.hides_unsaved_text
            .set(params["clientInfo"]["name"] == HIDES_UNSAVED_TEXT);
        self.can_read.set(offered["readTextFile"] == true);
        self.can_write.set(offered["writeTextFile"] == true);
    }

    /// An editor that only writes is of no use: kodr would replace text that it has never seen.
    pub fn for_turn(&'static self, panel: &'static Panel) -> Option<&'static dyn Editor> {
        self.is_silent.set(false);
        self.panel.set(Some(panel));
        self.can_read.get().then_some(self)
    }

    fn about(&self, path: &Path) -> Object {
        let panel = self.panel.get().expect("the buffers are lent for a turn");
        object().text("path", &panel.in_editor(path).to_string_lossy())
    }
}

impl Editor for Buffers {
    fn read(&self, path: &Path) -> Result<String> {
        if self.is_silent.get() {
            fail!("the editor does not answer");
        }
        let answer = connection::ask("fs/read_text_file", &self.about(path), PATIENCE_FOR_READING);
        self.is_silent
            .set(answer.is_err() && !crate::os::interrupted());
        match answer? {
            Ok(result) => match result["content"].as_str() {
                Some(text) => Ok(text.to_owned()),
                None => fail!("the editor's answer has no text"),
            },
            Err(failure) => fail!(
                "the editor cannot read it: {}",
                brief(&failure.message, 200)
            ),
        }
    }

    fn can_write(&self, has_unsaved_text: bool) -> bool {
        self.can_write.get() && (has_unsaved_text || !self.hides_unsaved_text.get())
    }

    fn write(&self, path: &Path, text: &str) -> Result<bool> {
        let fields = self.about(path).text("content", text);
        match connection::ask("fs/write_text_file", &fields, PATIENCE_FOR_WRITING) {
            Ok(Err(failure)) => fail!("the editor says: {}", brief(&failure.message, 200)),
            answer => Ok(answer.is_ok()),
        }
    }
}
