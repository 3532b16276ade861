//! `search`: plain text with alternatives. Files are read a block at a time, and the search ends when the room does.

use super::arguments::{Arguments, Kind, OPTIONAL_PATH, required};
use super::list_files::walk_files;
use super::{Access, Tool, ToolContext};
use crate::error::{Cannot, Result};
use crate::os::find;
use crate::text::{count_newlines, decode, line_end, line_start, looks_binary};
use crate::tokens::Budget;
use crate::workspace::names::refuse_private_key;
use crate::workspace::{Workspace, walk};
use crate::{fail, prompt};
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
        block: Vec::new(),
    };
    if tools.workspace.is_folder(&start) {
        walk_files(tools, &start, &mut |path, kind| {
            if kind == walk::Kind::File {
                let _ = search.in_file(&tools.workspace, path); // A secret or unreadable file does not end a search.
            }
            !search.is_full
        })?;
    } else {
        search.in_file(&tools.workspace, &tools.existing_file(&start)?)?;
    }
    Ok(match search.found {
        found if search.is_full => {
            found + "[There are more matches; narrow the pattern or the path.]"
        }
        found if found.is_empty() => {
            "[No matches. The pattern is plain text, not a regex, and case counts.]".to_owned()
        }
        found => found,
    })
}

struct Search<'a> {
    needles: Vec<&'a [u8]>,
    budget: Budget,
    found: String,
    is_full: bool,
    block: Vec<u8>,
}

impl Search<'_> {
    fn in_file(&mut self, workspace: &Workspace, path: &str) -> Result<()> {
        let (mut reader, mut unread) = workspace.open(path)?;
        let mut block = std::mem::take(&mut self.block);
        block.resize(BLOCK_BYTES, 0);
        let (mut kept, mut number, mut last_shown, mut is_first) = (0, 1, 0, true);
        while unread > 0 && !self.is_full && !crate::os::interrupted() {
            let filled = kept + unread.min((BLOCK_BYTES - kept) as u64) as usize;
            reader
                .read_exact(&mut block[kept..filled])
                .cannot("read", path)?;
            unread -= (filled - kept) as u64;
            let bytes = &block[..filled];
            if std::mem::take(&mut is_first)
                && (looks_binary(bytes) || refuse_private_key(path, bytes).is_err())
            {
                break;
            }
            self.in_block(path, bytes, number, &mut last_shown);
            if unread > 0 {
                // The next block starts with this one's last line, or with enough of it for a match across the border.
                let done = line_start(bytes, filled).max(filled - 2 * MAX_PATTERN_BYTES);
                number += count_newlines(&bytes[..done]);
                block.copy_within(done..filled, 0);
                kept = filled - done;
            }
        }
        self.block = block;
        Ok(())
    }

    /// `number` is that of the block's first line.
    fn in_block(&mut self, path: &str, bytes: &[u8], mut number: usize, last_shown: &mut usize) {
        let mut next: Vec<Option<usize>> = self
            .needles
            .iter()
            .map(|needle| find(bytes, needle))
            .collect();
        let mut counted = 0;
        while let Some(at) = next
            .iter()
            .flatten()
            .copied()
            .min()
            .filter(|_| !self.is_full)
        {
            let (start, end) = (line_start(bytes, at), line_end(bytes, at));
            number += count_newlines(&bytes[counted..start]);
            counted = start;
            if number > std::mem::replace(last_shown, number) {
                let text = decode(
                    &bytes[start.max(at.saturating_sub(CONTEXT_BYTES))
                        ..end.min(at + 2 * CONTEXT_BYTES)],
                );
                let line = format!("{path}:{number}: {}\n", text.trim_end());
                self.is_full = !self.budget.take(&line);
                self.found += if self.is_full { "" } else { &line };
            }
            for (position, needle) in next
                .iter_mut()
                .zip(&self.needles)
                .filter(|(position, _)| position.is_some_and(|at| at < end))
            {
                *position = find(&bytes[end..], needle).map(|offset| end + offset);
            }
        }
    }
}
