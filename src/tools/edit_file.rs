//! `edit_file`. `workspace::edit` finds the place. The result shows the edited lines, so that no re-read is needed.

use super::arguments::{Arguments, Kind, PATH, optional, required};
use super::guards::{Replacement, keep_notebook_json};
use super::{Access, Tool, ToolContext};
use crate::error::{self, Error, Result};
use crate::text::encoding::{Utf16, encoded_like, from_utf16, is_damaged_utf16};
use crate::text::{
    count_newlines, counted, decode, line_end, line_start, lines, looks_binary, numbered_line,
};
use crate::workspace::contents::Contents;
use crate::workspace::disk::File;
use crate::workspace::edit::{self, Edited};
use crate::{fail, prompt, redact};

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
    // A refusal would show lines, so secrets are refused first.
    let mut start = Vec::new();
    tools.workspace.read_start(&path, 8192, &mut start)?;
    let Some(current) = tools.workspace.read(&path)? else {
        return tools.not_a_file(&path);
    };
    if looks_binary(&start) || is_damaged_utf16(&current.bytes) {
        fail!("{path} is binary, not text that kodr can edit");
    }

    // The model may quote its own text, which `--after-edit` has since reformatted, and will again.
    let takes_edit = |file: &File| {
        edit::apply(
            &from_utf16(&file.bytes),
            old,
            new,
            arguments.is_set("replace_all"),
        )
        .is_ok()
    };
    let unformatted = tools.hooks.before_formatting(&path, &current);
    let base = unformatted
        .filter(|file| !takes_edit(&current) && takes_edit(file))
        .unwrap_or(current.clone());
    let before = from_utf16(&base.bytes);
    redact::learn_private_keys(&before);
    if arguments.is_set("replace_all") && redact::is_part_of_a_secret(old, &before) {
        fail!(
            "old_string is also inside a secret in {path}, which replace_all would damage. Give a longer text"
        );
    }
    let edited = edit::apply(&before, old, new, arguments.is_set("replace_all"));
    // A model that cannot copy text does better without tools, so a miss counts as a bad call.
    let edited = edited.map_err(|miss| Error::new(error::Kind::BadCall, miss.message))?;
    if edited.lines == before[edited.place.clone()] {
        fail!("the file already reads so; nothing changed");
    }
    keep_notebook_json(&path, Some(&before), edited.within(&before))?;
    let lines_above = count_newlines(&before[..edited.place.start]);
    guard_first_place(tools, &path, &before, &edited, lines_above)?;
    let places = counted(edited.replacements, "place");
    let result = format!(
        "Edited {path} in {places}:\n{}",
        edited_lines(&edited, lines_above)
    );

    let bytes = match Utf16::of(&base.bytes) {
        Some(_) => Contents::new(encoded_like(
            &base.bytes,
            edited.within(&before).joined().into_owned(),
        )),
        None => base.bytes.spliced(edited.place, edited.lines),
    };
    let next = File::holding(bytes, current.mode);
    let was_seen_whole = tools.workspace.seen.is_whole(&path, &current.bytes);
    tools.change(&path, Some(current), Some(next.clone()))?;
    tools
        .workspace
        .seen
        .note_edit(&path, &next.bytes, was_seen_whole);
    Ok(result)
}

/// The guards see whole lines as they will be in the file, because `\n` is right inside a string and wrong outside it.
fn guard_first_place(
    tools: &mut ToolContext,
    path: &str,
    file: &[u8],
    edited: &Edited,
    lines_above: usize,
) -> Result<()> {
    let (old, new) = (&file[edited.place.clone()], &edited.lines);
    let start = line_start(new, edited.first.start);
    let (mut old_end, mut new_end) = (edited.first_replaced_until, edited.first.end);
    let ends_with_line = old_end == line_start(old, old_end) && new_end == line_start(new, new_end);
    if !ends_with_line {
        (old_end, new_end) = (line_end(old, old_end), line_end(new, new_end));
    }
    tools.guard(&Replacement {
        path,
        old: &decode(&old[start..old_end]),
        new: &decode(&new[start..new_end]),
        edited_line: Some(lines_above + count_newlines(&old[..start]) + 1),
        file,
    })
}

/// The first replacement, with a line on each side.
fn edited_lines(edited: &Edited, lines_above: usize) -> String {
    let end = line_end(&edited.lines, line_end(&edited.lines, edited.first.end));
    let shown = lines(&edited.lines[..end])
        .take(MAX_SHOWN_LINES)
        .enumerate();
    shown
        .map(|(index, line)| numbered_line(lines_above + index + 1, line))
        .collect()
}
