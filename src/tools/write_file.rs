//! `write_file`, and the guards that keep it from destroying work: the model must have seen all that it replaces, and
//! may not put a placeholder where code was.

use super::arguments::{Arguments, Kind, PATH, required};
use super::placeholder::refuse_placeholder;
use super::{Access, Tool, ToolContext};
use crate::error::Result;
use crate::text::{BOM, count_newlines, counted, lines};
use crate::workspace::disk::{File, PLAIN};
use crate::workspace::edit::with_ending;
use crate::{fail, keys, prompt};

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
    if let Some(file) = path
        .match_indices('/')
        .map(|(slash, _)| &path[..slash])
        .find(|above| tools.workspace.is_file(above))
    {
        fail!("{file} is a file, so nothing can be created inside it");
    }
    let current = tools.workspace.read(&path)?;
    let next = match &current {
        None => File::new(content.into(), PLAIN),
        Some(current) => File::new(replacement(tools, &path, current, content)?, current.mode),
    };
    if current.as_ref() == Some(&next) {
        return Ok(format!("{path} already has this content; nothing changed."));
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

/// The new content in the old file's form.
fn replacement(tools: &ToolContext, path: &str, current: &File, content: &str) -> Result<Vec<u8>> {
    let old = &current.bytes[..];
    let Ok(old_text) = std::str::from_utf8(old) else {
        fail!(
            "{path} is not UTF-8 (perhaps Latin-1), and replacing it would destroy characters. Use edit_file"
        );
    };
    if !old.is_empty() && !tools.workspace.seen.is_whole(path, old) {
        fail!(
            "{path} exists, and you have not seen all of it as it is now. Read it first, or use edit_file"
        );
    }
    if keys::redact(old_text) != old_text {
        fail!("{path} holds an API key, which you were not shown. Use edit_file");
    }
    refuse_placeholder(old_text, content)?;
    if count_newlines(old) > 1 && !content.contains('\n') && content.matches("\\n").count() > 1 {
        fail!(
            "content is one line with \\n written out in it: it was escaped twice. Send it with real line breaks"
        );
    }
    let crlf_lines = lines(old).filter(|line| line.ends_with(b"\r\n")).count();
    let content = match count_newlines(old) {
        0 => content.to_owned(),
        all => with_ending(content, if 2 * crlf_lines > all { "\r\n" } else { "\n" }),
    };
    let needs_bom = old.starts_with(BOM) && !content.starts_with('\u{feff}');
    Ok([if needs_bom { BOM } else { b"" }, content.as_bytes()].concat())
}
