//! `read_file`. It reads a page at a time, so a file of any size costs little memory. Lines carry no numbers: those
//! cost tokens, and small models copy them into their edits.

use super::arguments::{Arguments, Kind, PATH, optional};
use super::{Access, Tool, ToolContext};
use crate::error::{Cannot, Result};
use crate::text::{count_newlines, decode, looks_binary};
use crate::workspace::seen::MAX_TRACKED_BYTES;
use crate::{fail, prompt};
use std::io::{BufRead, BufReader, Read};

pub fn tool() -> Tool {
    Tool {
        name: "read_file".into(),
        aliases: &[
            "read", "view", "viewfile", "cat", "open", "openfile", "getfile", "fileread",
        ],
        description: prompt!("tools/read_file").into(),
        parameters: vec![
            PATH,
            optional(
                "offset",
                Kind::Integer,
                &["startline", "linestart", "start", "line"],
            ),
            optional(
                "limit",
                Kind::Integer,
                &["lines", "maxlines", "numlines", "count"],
            ),
        ],
        access: Access::Read,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let path = tools.existing_file(arguments.text("path"))?;
    let size = tools.workspace.open(&path)?.1;
    let is_tracked = size <= MAX_TRACKED_BYTES as u64;
    let mut contents = Vec::new();
    tools.workspace.read_start(
        &path,
        if is_tracked { MAX_TRACKED_BYTES } else { 8192 },
        &mut contents,
    )?;
    if looks_binary(&contents) {
        fail!("{path} is binary or UTF-16, not text that kodr can show");
    }
    let mut reader: Box<dyn BufRead> = if is_tracked {
        Box::new(&contents[..])
    } else {
        Box::new(BufReader::with_capacity(
            1 << 16,
            tools.workspace.open(&path)?.0,
        ))
    };
    let first = arguments.number("offset").unwrap_or(1).max(1);
    let skipped = skip_lines(&mut reader, first - 1).cannot("read", &path)?;

    let mut page = Vec::new();
    reader
        .take(tools.budget.bytes as u64 + 1)
        .read_to_end(&mut page)
        .cannot("read", &path)?;
    if page.is_empty() && first > 1 {
        fail!("{path} ends at line {skipped}, before offset {first}");
    }
    let page = decode(&page);
    let limit = arguments
        .number("limit")
        .filter(|limit| *limit > 0)
        .unwrap_or(usize::MAX);
    let fitting = tools.budget.at_most(tools.budget.bytes - 4).head(&page);
    let is_whole_line = |line: &&str| line.ends_with('\n') || fitting.len() == page.len();
    let lines: Vec<&str> = fitting
        .split_inclusive('\n')
        .take(limit)
        .filter(is_whole_line)
        .collect();
    let (shown, last) = (lines.concat(), first - 1 + lines.len());
    let is_rest = shown.len() == page.len();
    if is_tracked {
        tools
            .workspace
            .seen
            .note_lines(&path, &contents, first - 1..last, is_rest);
    }
    Ok(match lines.len() {
        0 if is_rest => "[The file is empty.]".to_owned(),
        _ if is_rest => shown,
        0 => format!(
            "{fitting}\n[Line {first} is too long to show whole; search finds text in it. The next line is offset {}.]",
            first + 1
        ),
        _ => format!(
            "{shown}[Lines {first}-{last} of a {size}-byte file. For more, use offset {}.]",
            last + 1
        ),
    })
}

/// Returns how many lines there were to skip.
fn skip_lines(reader: &mut impl BufRead, wanted: usize) -> std::io::Result<usize> {
    let mut skipped = 0;
    while skipped < wanted {
        let buffer = reader.fill_buf()?;
        let (length, newlines) = (buffer.len(), count_newlines(buffer));
        if length == 0 {
            break;
        } else if skipped + newlines < wanted {
            reader.consume(length);
            skipped += newlines;
        } else {
            (skipped..wanted).try_for_each(|_| reader.skip_until(b'\n').map(drop))?;
            skipped = wanted;
        }
    }
    Ok(skipped)
}
