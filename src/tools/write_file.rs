//! `write_file`. The model must have seen all that it replaces, and the file keeps its encoding and line endings.

use super::arguments::{Arguments, Kind, PATH, required};
use super::guards::{Replacement, keep_notebook_json};
use super::{Access, Tool, ToolContext};
use crate::error::Result;
use crate::text::encoding::{encoded_like, from_utf16, is_damaged_utf16};
use crate::text::pieces::Pieces;
use crate::text::{BOM, count_newlines, counted, fingerprint, folders_above};
use crate::workspace::disk::{File, PLAIN};
use crate::workspace::edit::with_ending;
use crate::{fail, prompt};

pub fn tool() -> Tool {
    Tool {
        name: "write_file".into(),
        aliases: &[
            "write",
            "writetofile",
            "create",
            "createfile",
            "createnewfile",
            "savefile",
            "filewrite",
        ],
        description: prompt!("tools/write_file").into(),
        parameters: vec![
            PATH,
            required(
                "content",
                Kind::Text,
                &[
                    "contents",
                    "text",
                    "filetext",
                    "filecontent",
                    "data",
                    "body",
                    "code",
                ],
            ),
        ],
        access: Access::Write,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let (asked, content) = (arguments.text("path"), arguments.text("content"));
    let path = tools.workspace.resolve(asked)?;
    if asked.ends_with('/') || tools.workspace.is_folder(&path) {
        fail!("\"{asked}\" is a folder; give a file's path");
    }
    let current = tools.workspace.read(&path)?;
    let next = match &current {
        None => File::new(creation(tools, &path, content)?, PLAIN),
        Some(current) => File::new(
            replacement(tools, &path, &current.bytes, content)?,
            current.mode,
        ),
    };
    if current.as_ref() == Some(&next) {
        let (old, new) = match (next.text().contains("\r\n"), content.contains("\r\n")) {
            (true, false) => ("\r\n", "\n"),
            (false, true) => ("\n", "\r\n"),
            _ => return Ok(format!("{path} already has this content; nothing changed.")),
        };
        return Ok(format!(
            "{path} already has this text, and write_file keeps line endings; nothing changed. To convert them, call \
             edit_file with old_string {old:?}, new_string {new:?} and replace_all."
        ));
    }
    let verb = if current.is_some() {
        "Replaced"
    } else {
        "Created"
    };
    tools.change(&path, current, Some(next.clone()))?;
    tools.workspace.seen.note_whole(&path, &next.bytes);
    Ok(format!(
        "{verb} {path} ({}).",
        counted(content.lines().count(), "line")
    ))
}

fn creation(tools: &mut ToolContext, path: &str, content: &str) -> Result<Vec<u8>> {
    if let Some(file) = folders_above(path).find(|above| tools.workspace.is_file(above)) {
        fail!("{file} is a file, so nothing can be created inside it");
    }
    tools.workspace.refuse_misspelled(path)?;
    if let Some(meant) = tools.workspace.lookalike(path) {
        let problem = format!("that is a new path, and you probably mean {meant}");
        tools.refuse_once(
            fingerprint(path.as_bytes()),
            path,
            &problem,
            "Use that path.",
        )?;
    }
    keep_notebook_json(path, None, Pieces::one(content.as_bytes()))?;
    tools.guard(&whole_file(path, "", content))?;
    Ok(content.into())
}

/// The new content in the old file's form.
fn replacement(
    tools: &mut ToolContext,
    path: &str,
    current: &[u8],
    content: &str,
) -> Result<Vec<u8>> {
    let old = from_utf16(current);
    let old_text = str::from_utf8(&old)
        .ok()
        .filter(|_| !is_damaged_utf16(current));
    let Some(old_text) = old_text else {
        fail!(
            "{path} is not UTF-8 (perhaps Latin-1), and replacing it would destroy characters. Use edit_file"
        );
    };
    if !current.is_empty() && !tools.workspace.seen.is_whole(path, current) {
        fail!(
            "{path} exists, and you have not seen all of it as it is now. Read it first, or use edit_file"
        );
    }
    keep_notebook_json(path, Some(&old), Pieces::one(content.as_bytes()))?;
    let [old_words, new_words] =
        [old_text, content].map(|text| text.trim_start_matches('\u{feff}'));
    tools.guard(&whole_file(path, old_words, new_words))?;

    let crlf_lines = old_text.matches("\r\n").count();
    let content = match count_newlines(&old) {
        0 => content.to_owned(),
        all if 2 * crlf_lines > all => with_ending(content, "\r\n"),
        _ => with_ending(content, "\n"),
    };
    let needs_bom = old.starts_with(BOM) && !content.starts_with('\u{feff}');
    let bom = if needs_bom { BOM } else { b"" };
    Ok(encoded_like(current, [bom, content.as_bytes()].concat()))
}

fn whole_file<'a>(path: &'a str, old: &'a str, new: &'a str) -> Replacement<'a> {
    Replacement {
        path,
        old,
        new,
        edited_line: None,
        file: old.as_bytes(),
    }
}
