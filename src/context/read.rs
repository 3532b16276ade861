//! Reading a file for the first request. What is no text for a model is skipped, with the reason.

use super::scan::{Entry, State};
use crate::error::Result;
use crate::fail;
use crate::text::looks_binary;
use crate::workspace::Workspace;

/// Reads the start of a file and gives its full size. If it is not text for a model, the entry says why.
pub fn read_or_skip(
    workspace: &Workspace,
    entry: &mut Entry,
    limit: usize,
    buffer: &mut Vec<u8>,
) -> Option<u64> {
    match read_text(workspace, entry, limit, buffer) {
        Ok(size) => Some(size),
        Err(error) => {
            entry.settle(State::Skipped, 0, &error.message);
            entry.is_candidate = false;
            None
        }
    }
}

fn read_text(
    workspace: &Workspace,
    entry: &Entry,
    limit: usize,
    buffer: &mut Vec<u8>,
) -> Result<u64> {
    // The walk has vouched for a candidate. Anything else may be a link.
    let size = match entry.is_candidate {
        true => workspace.read_start(&entry.path, limit, buffer)?,
        false => workspace.read_start(&regular_file(workspace, &entry.path)?, limit, buffer)?,
    };
    if looks_binary(buffer) {
        fail!("binary");
    }
    Ok(size)
}

/// To open a link to a FIFO would block for ever.
pub fn regular_file(workspace: &Workspace, path: &str) -> Result<String> {
    let resolved = workspace.resolve(path)?;
    if !workspace.is_file(&resolved) {
        fail!("not a regular file");
    }
    Ok(resolved)
}
