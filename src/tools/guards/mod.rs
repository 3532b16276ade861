//! The guards between a model's text and a file. Each looks at the shape of a change, never at its words, and says
//! what is wrong with it. What is only probably wrong is refused once: sent again unchanged, it is written.

mod copied;
mod lost_lines;
mod stand_in;

use super::ToolContext;
use crate::error::Result;
use crate::fail;
use crate::text::pieces::Pieces;
use crate::text::{fingerprint, without_bom};
use crate::workspace::names::ends_with_one_of;
use serde_json::value::RawValue;

/// A change as text: all of a file, or for an edit the lines that it touches.
pub struct Replacement<'a> {
    pub path: &'a str,
    pub old: &'a str,
    pub new: &'a str,
    /// The number of the first line, if this is an edit.
    pub edited_line: Option<usize>,
    /// The whole file before the change.
    pub file: &'a [u8],
}

impl Replacement<'_> {
    /// Of the whole file, without the blank ones. Counting stops at `most`, since the file may be huge.
    fn lines_in_file(&self, most: usize) -> usize {
        let filled = crate::text::lines(self.file).filter(|line| !line.trim_ascii().is_empty());
        filled.take(most).count()
    }
}

/// Why a change is probably a mistake, and what the model should do instead.
pub struct Doubt {
    pub problem: String,
    pub advice: &'static str,
}

impl ToolContext {
    pub(super) fn guard(&mut self, change: &Replacement) -> Result<()> {
        let path = change.path;
        let id = || fingerprint([path, change.old, change.new].join("\0").as_bytes());
        if let Some(Doubt { problem, advice }) = copied::unwritable_character(change) {
            self.workspace.seen.note_refusal(id());
            fail!("{path} was not changed: {problem}. {advice}");
        }
        let doubts: Vec<Doubt> = copied::doubt(change)
            .into_iter()
            .chain(lost_lines::doubt(change))
            .collect();
        if doubts.is_empty() {
            return Ok(());
        }
        let problems: Vec<&str> = doubts.iter().map(|doubt| doubt.problem.as_str()).collect();
        self.refuse_once(id(), path, &problems.join(", and "), doubts[0].advice)
    }

    /// `id` tells this change from every other.
    pub(super) fn refuse_once(
        &mut self,
        id: u64,
        path: &str,
        problem: &str,
        advice: &str,
    ) -> Result<()> {
        if self.workspace.seen.knows_refusal(id) {
            self.front.notice(&format!(
                "the model insists on its change to {path}, though {problem}"
            ));
            return Ok(());
        }
        self.workspace.seen.note_refusal(id);
        fail!(
            "{path} was not changed: {problem}. {advice} Only if you do mean it, send the same again"
        )
    }
}

/// Jupyter cannot open a notebook with one raw line break in a string. `before` is `None` for a new file.
pub fn keep_notebook_json(path: &str, before: Option<&[u8]>, after: Pieces) -> Result<()> {
    let is_json = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(without_bom(bytes));
        serde_json::from_str::<&RawValue>(&text).is_ok()
    };
    // A notebook that is broken already may be mended a step at a time.
    if ends_with_one_of(path, &[".ipynb"])
        && !is_json(&after.joined())
        && before.is_none_or(is_json)
    {
        fail!(
            "{path} was not changed: a notebook must stay valid JSON. Each line of code is one JSON string, \
             with \\n for its line break and \\\" for a quote"
        );
    }
    Ok(())
}
