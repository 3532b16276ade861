//! `search`: plain text with alternatives. Files are read a block at a time, and the search ends when its budget does.

use super::arguments::{Arguments, Kind, OPTIONAL_PATH, required};
use super::list_files::walk_files;
use super::read_file::utf16_file;
use super::{Access, Tool, ToolContext};
use crate::error::{Cannot, Result};
use crate::os::find;
use crate::text::encoding::{Utf16, from_utf16};
use crate::text::{count_newlines, line_end, line_start, looks_binary, some_of};
use crate::tokens::Budget;
use crate::workspace::secret_files::refuse_private_key;
use crate::workspace::{Workspace, walk};
use crate::{fail, prompt, redact};
use std::io::Read;

const BLOCK_BYTES: usize = 128 * 1024;
const MAX_PATTERN_BYTES: usize = 2000;
/// Shown on each side of a match in a long line.
const CONTEXT_BYTES: usize = 120;

pub fn tool() -> Tool {
    Tool {
        name: "search".into(),
        aliases: &[
            "grep",
            "rg",
            "ripgrep",
            "searchfiles",
            "searchcode",
            "searchtext",
            "grepsearch",
            "findinfiles",
        ],
        description: prompt!("tools/search").into(),
        parameters: vec![
            required(
                "pattern",
                Kind::Text,
                &["query", "text", "regex", "search", "term"],
            ),
            OPTIONAL_PATH,
        ],
        access: Access::Read,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let pattern = arguments.text("pattern").replace("\\|", "|"); // As grep spells it.
    let needles: Vec<&[u8]> = pattern
        .split('|')
        .filter(|part| !part.trim().is_empty())
        .map(str::as_bytes)
        .collect();
    if needles.is_empty() || pattern.contains('\n') || pattern.len() > MAX_PATTERN_BYTES {
        fail!("pattern must be some text on one line, of at most {MAX_PATTERN_BYTES} bytes");
    }
    let start = tools.workspace.resolve(arguments.text("path"))?;
    let mut search = Search {
        needles,
        budget: tools.budget,
        found: String::new(),
        is_full: false,
        last_shown: 0,
    };
    // One buffer serves every file.
    let mut block = vec![0; BLOCK_BYTES];
    let mut links = Vec::new();
    if tools.workspace.is_folder(&start) {
        walk_files(tools, &start, &mut |path, kind| {
            if kind == walk::Kind::File {
                // A secret, binary or unreadable file does not end a search.
                let _ = search.in_file(&tools.workspace, path, &mut block);
            } else if kind == walk::Kind::Link {
                links.push(path.to_owned());
            }
            !search.is_full
        })?;
    } else {
        search.in_file(&tools.workspace, &tools.existing_file(&start)?, &mut block)?;
    }
    let mut result = search.found;
    if search.is_full {
        return Ok(result + "[There are more matches; narrow the pattern or the path.]");
    }
    if result.is_empty() {
        result += "[No matches. The pattern is plain text, not a regex, and case counts.]";
        // Otherwise the model concludes that the text is nowhere.
        if !links.is_empty() {
            result += &format!(
                "\n[Links were not followed; give one as path: {}]",
                some_of(&links)
            );
        }
    }
    Ok(result)
}

struct Search<'a> {
    needles: Vec<&'a [u8]>,
    budget: Budget,
    found: String,
    is_full: bool,
    /// The number of the last line that was shown of the current file. Blocks overlap, and must not show it again.
    last_shown: usize,
}

impl Search<'_> {
    fn in_file(&mut self, workspace: &Workspace, path: &str, block: &mut [u8]) -> Result<()> {
        let (mut reader, size) = workspace.open(path)?;
        self.last_shown = 0;
        let mut unread = size;
        // The block starts with `kept` bytes of the one before it, in the line with this number.
        let (mut kept, mut number) = (0, 1);
        while unread > 0 && !self.is_full && !crate::os::interrupted() {
            let is_first = unread == size;
            let length = unread.min((BLOCK_BYTES - kept) as u64) as usize;
            let filled = kept + length;
            reader
                .read_exact(&mut block[kept..filled])
                .cannot("read", path)?;
            unread -= length as u64;
            let bytes = &block[..filled];
            if is_first {
                refuse_private_key(path, &from_utf16(bytes))?;
                if looks_binary(bytes) {
                    fail!("{path} is binary, not text that kodr can search");
                }
                if Utf16::of(bytes).is_some() {
                    self.in_block(path, &utf16_file(workspace, path)?, 1);
                    break;
                }
            }
            self.in_block(path, bytes, number);
            if unread > 0 {
                // The next block starts with this one's last line, or with enough of it for a match across the border.
                let done = line_start(bytes, filled).max(filled - 2 * MAX_PATTERN_BYTES);
                number += count_newlines(&bytes[..done]);
                block.copy_within(done..filled, 0);
                kept = filled - done;
            }
        }
        Ok(())
    }

    /// `number` is that of the block's first line.
    fn in_block(&mut self, path: &str, bytes: &[u8], mut number: usize) {
        // Where each needle is next found. Each is looked for again only once that place has been passed.
        let mut next: Vec<Option<usize>> = self
            .needles
            .iter()
            .map(|needle| find(bytes, needle))
            .collect();
        if next.iter().any(Option::is_some) {
            redact::learn_private_keys(bytes);
        }
        let mut counted = 0;
        while !self.is_full
            && let Some(at) = next.iter().flatten().copied().min()
        {
            let (start, end) = (line_start(bytes, at), line_end(bytes, at));
            number += count_newlines(&bytes[counted..start]);
            counted = start;
            let around =
                start.max(at.saturating_sub(CONTEXT_BYTES))..end.min(at + 2 * CONTEXT_BYTES);
            self.show(path, number, &redact::part(bytes, around));
            for (position, needle) in next.iter_mut().zip(&self.needles) {
                if position.is_some_and(|at| at < end) {
                    *position = find(&bytes[end..], needle).map(|offset| end + offset);
                }
            }
        }
    }

    fn show(&mut self, path: &str, number: usize, text: &str) {
        if number <= self.last_shown {
            return;
        }
        self.last_shown = number;
        let line = format!(
            "{path}:{number}: {}\n",
            text.trim_start_matches('\u{feff}').trim_end()
        );
        if self.budget.take(&line) {
            self.found += &line;
        } else {
            self.is_full = true;
        }
    }
}
