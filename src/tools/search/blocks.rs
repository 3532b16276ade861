//! A file, a block of lines at a time, so that one of any size costs little memory.
//!
//! A pattern sees a block as the model would. If it could match inside a secret, the model could guess that secret
//! letter by letter, from which searches find its line.

use super::needle::Needle;
use crate::error::{Cannot, Error, Result};
use crate::text::encoding::{Utf16, from_utf16};
use crate::text::{count_newlines, line_end, line_start, looks_binary};
use crate::tools::read_file::utf16_file;
use crate::workspace::secret_files::refuse_private_key;
use crate::workspace::{Workspace, walk};
use crate::{os, redact};
use std::cell::OnceCell;
use std::io::Read;
use std::ops::Range;

/// Small enough to stay in the processor's cache between the read, the search and the count of lines.
pub const BLOCK_BYTES: usize = 128 * 1024;
/// On each side of a cut in a line: room for the longest pattern, the text shown around it, and a secret's margin.
const OVERLAP: usize = 4096;

pub struct Block<'a> {
    pub bytes: &'a [u8],
    /// The number of its first line.
    pub first_line: usize,
    /// Where a match may start. It is all of the block, unless a long line was cut.
    pub own: Range<usize>,
    /// Looked for only in a block that has a match.
    secrets: OnceCell<Vec<Range<usize>>>,
}

/// Returns whether the reading should go on.
pub type Visit<'a> = &'a mut dyn FnMut(&Block) -> Result<bool>;

/// Visits the blocks of a text file. For any other file, it gives the reason to skip it.
/// A line of over `longest_line` bytes comes in pieces.
pub fn read(
    workspace: &Workspace,
    path: &str,
    buffer: &mut Vec<u8>,
    longest_line: usize,
    visit: Visit,
) -> Result<Option<&'static str>> {
    let (mut reader, size) = workspace.open(path)?;
    let mut unread = size;
    // The buffer starts with `kept` bytes of the block before, of which the first `searched` need no second look.
    let (mut kept, mut searched, mut first_line) = (0, 0, 1);
    while unread > 0 {
        if os::interrupted() {
            return Err(Error::interrupted());
        }
        // A long line doubles the buffer, so that it is not looked through again and again.
        let wanted = BLOCK_BYTES.max(2 * kept).min(longest_line) - kept;
        let filled = kept + unread.min(wanted as u64) as usize;
        buffer.resize(filled.max(buffer.len()), 0);
        reader
            .read_exact(&mut buffer[kept..filled])
            .cannot("read", path)?;
        let bytes = &buffer[..filled];
        if unread == size {
            if refuse_private_key(path, &from_utf16(bytes)).is_err() {
                return Ok(Some(walk::SECRET));
            }
            if looks_binary(bytes) {
                return Ok(Some("binary"));
            }
            if Utf16::of(bytes).is_some() {
                let text = utf16_file(workspace, path)?;
                return visit(&Block::new(&text, 1, 0..text.len())).map(|_| None);
            }
        }
        unread -= (filled - kept) as u64;

        let whole_lines = if unread == 0 {
            filled
        } else {
            line_start(bytes, filled)
        };
        let is_cut = whole_lines == 0 && filled == longest_line;
        let (block, done) = if is_cut {
            (
                Block::new(bytes, first_line, searched..filled - OVERLAP),
                filled - 2 * OVERLAP,
            )
        } else {
            (
                Block::new(&bytes[..whole_lines], first_line, searched..whole_lines),
                whole_lines,
            )
        };
        if (done > 0 && !visit(&block)?) || unread == 0 {
            break;
        }
        if done > 0 {
            searched = if is_cut { OVERLAP } else { 0 };
        }
        first_line += count_newlines(&bytes[..done]);
        buffer.copy_within(done..filled, 0);
        kept = filled - done;
    }
    Ok(None)
}

impl Block<'_> {
    fn new(bytes: &[u8], first_line: usize, own: Range<usize>) -> Block<'_> {
        Block {
            bytes,
            first_line,
            own,
            secrets: OnceCell::new(),
        }
    }

    pub fn is_cut(&self) -> bool {
        self.own != (0..self.bytes.len())
    }

    /// The secrets that end after `position`, in order.
    fn secrets_from(&self, position: usize) -> &[Range<usize>] {
        let secrets = self.secrets.get_or_init(|| redact::places(self.bytes));
        &secrets[secrets.partition_point(|secret| secret.end <= position)..]
    }

    pub fn has_secret_in(&self, line: &Range<usize>) -> bool {
        let next = self.secrets_from(line.start).first();
        next.is_some_and(|secret| secret.start < line.end)
    }

    /// The first place in each line that has the text. It may hold a whole secret, as a stand-in does, but no part.
    pub fn find_text(&self, needle: &Needle) -> Vec<usize> {
        let splits_secret = |at| {
            self.secrets_from(at)
                .first()
                .is_some_and(|secret| secret.start < at)
        };
        let mut positions = Vec::new();
        let mut from = self.own.start;
        while let Some(at) = needle
            .find(self.bytes, from)
            .filter(|at| *at < self.own.end)
        {
            from = at + 1;
            if !splits_secret(at) && !splits_secret(at + needle.length()) {
                positions.push(at);
                from = line_end(self.bytes, at);
            }
        }
        positions
    }

    /// Each with its position. A secret is one U+FFFD, whatever its length, and so is a byte that is not UTF-8.
    pub fn characters(&self, line: Range<usize>) -> impl Iterator<Item = (usize, char)> {
        let mut secrets = self.secrets_from(line.start);
        let mut next = line.start;
        std::iter::from_fn(move || {
            let at = next;
            let (character, length) = match (secrets, self.bytes.get(at..line.end)?) {
                (_, []) => return None,
                ([secret, later @ ..], _) if secret.start <= at => {
                    secrets = later;
                    (char::REPLACEMENT_CHARACTER, secret.end.saturating_sub(at))
                }
                (_, [byte @ ..0x80, ..]) => (char::from(*byte), 1),
                (_, rest) => first_character(rest),
            };
            next += length;
            Some((at, character))
        })
    }
}

/// With its length. The high bits of the first byte give that.
fn first_character(bytes: &[u8]) -> (char, usize) {
    let length = bytes[0].leading_ones() as usize;
    let text = bytes
        .get(..length)
        .and_then(|bytes| str::from_utf8(bytes).ok());
    match text.and_then(|text| text.chars().next()) {
        Some(character) => (character, length),
        None => (char::REPLACEMENT_CHARACTER, 1),
    }
}
