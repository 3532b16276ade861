//! `edit_file`. `workspace::edit` finds the place. The result shows the edited lines, so that no re-read is needed.

use super::arguments::{Arguments, Kind, PATH, optional, required};
use super::placeholder::refuse_placeholder;
use super::{Access, Tool, ToolContext};
use crate::error::{self, Error, Result};
use crate::text::{
    count_newlines, counted, line_end, line_start, lines, looks_binary, numbered_line,
};
use crate::workspace::disk::File;
use crate::workspace::edit;
use crate::{fail, prompt};

const MAX_SHOWN_LINES: usize = 20;

pub fn tool() -> Tool {
    Tool {
        name: "edit_file".into(),
        aliases: &[
            "edit",
            "replace",
            "strreplace",
            "replaceinfile",
            "searchreplace",
            "searchandreplace",
            "replacetext",
            "modifyfile",
            "fileedit",
        ],
        description: prompt!("tools/edit_file").into(),
        parameters: vec![
            PATH,
            required(
                "old_string",
                Kind::Text,
                &["oldstr", "oldtext", "old", "oldcontent", "search", "find"],
            ),
            required(
                "new_string",
                Kind::Text,
                &[
                    "newstr",
                    "newtext",
                    "new",
                    "newcontent",
                    "replace",
                    "replacement",
                ],
            ),
            optional("replace_all", Kind::Boolean, &["all"]),
        ],
        access: Access::Write,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let path = tools.existing_file(arguments.text("path"))?;
    let (old, new) = (arguments.text("old_string"), arguments.text("new_string"));
    let mut start = Vec::new();
    tools.workspace.read_start(&path, 8192, &mut start)?; // A refusal would show lines, so secrets are refused first.
    if looks_binary(&start) {
        fail!("{path} is binary or UTF-16, not text that kodr can edit");
    }
    refuse_placeholder(old, new)?;
    let Some(current) = tools.workspace.read(&path)? else {
        return tools.not_a_file(&path);
    };
    let edited = edit::apply(&current.bytes, old, new, arguments.is_set("replace_all")).map_err(
        |error| Error {
            kind: error::Kind::BadCall,
            ..error
        },
    )?;
    let next = File::new(edited.bytes, current.mode);
    if next == current {
        fail!("the file already reads so; nothing changed");
    }
    let was_seen_whole = tools.workspace.seen.is_whole(&path, &current.bytes);
    tools.change(&path, Some(current), Some(next.clone()))?;
    tools
        .workspace
        .seen
        .note_lines(&path, &next.bytes, 0..0, was_seen_whole);

    let bytes = &next.bytes[..];
    let from = line_start(
        bytes,
        line_start(bytes, edited.first.start).saturating_sub(1),
    );
    let shown = lines(&bytes[from..line_end(bytes, line_end(bytes, edited.first.end))])
        .take(MAX_SHOWN_LINES);
    let shown: String = (count_newlines(&bytes[..from]) + 1..)
        .zip(shown)
        .map(|(number, line)| numbered_line(number, line))
        .collect();
    Ok(format!(
        "Edited {path} in {}:\n{shown}",
        counted(edited.replacements, "place")
    ))
}
