//! `read_file`. It reads a page at a time, so a file of any size costs little memory. Lines carry no numbers: those
//! cost tokens, and small models copy them into their edits.

use super::arguments::{Arguments, Kind, PATH, optional};
use super::{Access, Tool, ToolContext};
use crate::error::{Cannot, Result};
use crate::message::Image;
use crate::message::image::MAX_IMAGE_BYTES;
use crate::text::encoding::{Utf16, from_utf16};
use crate::text::{count_newlines, decode, line_start, looks_binary};
use crate::tokens::Budget;
use crate::workspace::Workspace;
use crate::workspace::seen::MAX_TRACKED_BYTES;
use crate::{fail, prompt, redact};
use std::io::{self, BufRead, BufReader, Cursor, Read};

/// Enough to tell whether a file is text.
const START_BYTES: usize = 8192;
const BUFFER_BYTES: usize = 1 << 16;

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

/// The lines that one result shows.
struct Page {
    text: String,
    /// Whole lines. If there are none, `text` is the start of a line that is too long, or the file is empty.
    lines: usize,
    /// Another line comes after it.
    has_next_line: bool,
    is_cut: bool,
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    tools.reading_skills_too(arguments.text("path"), &|tools, path| {
        read(tools, path, arguments)
    })
}

fn read(tools: &mut ToolContext, path: &str, arguments: &Arguments) -> Result<String> {
    let path = tools.existing_file(path)?;
    let first = arguments.number("offset").unwrap_or(1).max(1);
    let limit = arguments.number("limit").filter(|limit| *limit > 0);

    let size = tools.workspace.open(&path)?.1;
    // Of a skill that is too long to keep whole, the later pages must not push out the first, which matters most.
    tools.keeps_result &= first == 1 || size <= 4 * tools.budget.tokens as u64;

    // To know later that the file has not changed since, all of it is needed. A larger one is only streamed.
    let is_tracked = size <= MAX_TRACKED_BYTES as u64;
    let wanted = if is_tracked {
        MAX_TRACKED_BYTES
    } else {
        START_BYTES
    };
    let mut start = Vec::new();
    tools.workspace.read_start(&path, wanted, &mut start)?;
    if Image::is_image(&start) {
        tools
            .workspace
            .read_start(&path, MAX_IMAGE_BYTES + 1, &mut start)?;
        return tools.show_image(Image::new(&path, start)?);
    }
    if looks_binary(&start) {
        fail!("{path} is binary, not text that kodr can show");
    }
    let mut reader: Box<dyn BufRead> = if Utf16::of(&start).is_some() {
        Box::new(Cursor::new(utf16_file(&tools.workspace, &path)?))
    } else if is_tracked {
        Box::new(&start[..])
    } else {
        Box::new(BufReader::with_capacity(
            BUFFER_BYTES,
            tools.workspace.open(&path)?.0,
        ))
    };

    redact::learn_private_keys(&from_utf16(&start));
    let skipped = skip_lines(&mut reader, first - 1).cannot("read", &path)?;
    let page = read_page(reader, tools.budget, limit).cannot("read", &path)?;
    if page.text.is_empty() && first > 1 {
        fail!("{path} ends at line {skipped}, before offset {first}");
    }
    let last = first - 1 + page.lines;
    if is_tracked {
        let is_to_the_end = !page.has_next_line && !page.is_cut;
        tools
            .workspace
            .seen
            .note_lines(&path, &start, first - 1..last, is_to_the_end);
    }

    let text = page.text;
    Ok(if page.is_cut {
        let next = if page.has_next_line {
            format!("The next line is offset {}", first + 1)
        } else {
            "It is the last line".to_owned()
        };
        format!(
            "{text}\n[Line {first} is too long to show whole; search finds text in it. {next}.]"
        )
    } else if page.has_next_line {
        format!(
            "{text}[Lines {first}-{last} of a {size}-byte file. For more, use offset {}.]",
            last + 1
        )
    } else if text.is_empty() {
        "[The file is empty.]".to_owned()
    } else {
        text
    })
}

/// All of a UTF-16 file, as UTF-8. Such files are rare and small, so they are not streamed.
pub(super) fn utf16_file(workspace: &Workspace, path: &str) -> Result<Vec<u8>> {
    match workspace.read(path)? {
        Some(file) => Ok(from_utf16(&file.bytes).into_owned()),
        None => fail!("{path} has just been removed"),
    }
}

fn read_page(
    mut reader: Box<dyn BufRead + '_>,
    budget: Budget,
    limit: Option<usize>,
) -> io::Result<Page> {
    // A little more than can be shown, so that a full page is not taken for the end of the file, and a secret
    // at its edge is recognised.
    let mut bytes = Vec::new();
    reader
        .by_ref()
        .take((budget.bytes + redact::MARGIN) as u64)
        .read_to_end(&mut bytes)?;
    let text = decode(&bytes);
    let fitting = budget.head(&text);

    let is_whole = |line: &&str| line.ends_with('\n') || fitting.len() == text.len();
    let wanted = fitting
        .split_inclusive('\n')
        .take(limit.unwrap_or(usize::MAX));
    let lines: Vec<&str> = wanted.filter(is_whole).collect();
    if !lines.is_empty() || text.is_empty() {
        let shown = lines.concat();
        return Ok(Page {
            has_next_line: shown.len() < text.len(),
            text: shown,
            lines: lines.len(),
            is_cut: false,
        });
    }
    let mut rest = bytes.as_slice().chain(reader);
    rest.skip_until(b'\n')?;
    Ok(Page {
        text: redact::part(text.as_bytes(), 0..fitting.len()).into_owned(),
        lines: 0,
        has_next_line: !rest.fill_buf()?.is_empty(),
        is_cut: true,
    })
}

/// Returns how many lines there were to skip.
fn skip_lines(reader: &mut dyn BufRead, wanted: usize) -> io::Result<usize> {
    let mut skipped = 0;
    // Whole buffers first, because counting newlines is much faster than stopping at each.
    loop {
        let buffer = reader.fill_buf()?;
        let (newlines, last_line) = (count_newlines(buffer), line_start(buffer, buffer.len()));
        if buffer.is_empty() || skipped + newlines >= wanted {
            break;
        }
        reader.consume(last_line);
        skipped += newlines;
        // The line that the buffer ends in counts even if the file ends before its newline.
        skipped += usize::from(reader.skip_until(b'\n')? > 0);
    }
    while skipped < wanted && reader.skip_until(b'\n')? > 0 {
        skipped += 1;
    }
    Ok(skipped)
}
