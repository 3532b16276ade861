//! A file cut into blocks of a few lines, the unit in which it is judged and packed. No block lies in two definitions.

use crate::text::{count_newlines, line_end};
use crate::workspace::names::is_source;
use crate::workspace::snippet::outline::{Item, Kind, Source};
use std::ops::Range;

/// A block is whole lines of about this size. Only a very long line is split.
const BLOCK_BYTES: usize = 160;
const LONGEST_BLOCK: usize = 960;
/// Imports, constants and their like are grouped into parts of about this size.
const GROUP_BYTES: usize = 400;
/// As in a method of a class of a class of a module.
const MAX_DEPTH: usize = 3;
/// A larger file is data, and its outline would take several times its size in memory.
const MAX_OUTLINED_BYTES: usize = 1 << 20;

pub struct Block {
    pub bytes: Range<usize>,
    /// Counting from 1.
    pub first_line: usize,
    /// The index of the part that it lies in.
    pub part: usize,
}

/// A definition with the comments above it, or a stretch between two. A class ends where its first member starts.
pub struct Part {
    start: usize,
    pub kind: Kind,
    /// Where a definition's name is in the text. Empty for anything else.
    pub name: Range<usize>,
    pub blocks: Range<usize>,
}

/// The blocks cover the text, and so do the parts.
pub struct Blocks<'a> {
    pub text: &'a str,
    /// Otherwise it is prose or data, and all one part.
    pub is_code: bool,
    pub list: Vec<Block>,
    pub parts: Vec<Part>,
}

impl<'a> Blocks<'a> {
    pub fn of(path: &str, text: &'a str) -> Blocks<'a> {
        let is_code = is_source(path) && text.len() <= MAX_OUTLINED_BYTES;
        let mut parts = parts_of(path, text, is_code);
        let mut list = Vec::new();
        let (mut start, mut first_line) = (0, 1);
        for part in 0..parts.len() {
            let part_end = parts.get(part + 1).map_or(text.len(), |next| next.start);
            let first_block = list.len();
            while start < part_end {
                let end = end_of_block(&text[..part_end], start);
                list.push(Block {
                    bytes: start..end,
                    first_line,
                    part,
                });
                first_line += count_newlines(&text.as_bytes()[start..end]);
                start = end;
            }
            parts[part].blocks = first_block..list.len();
        }
        Blocks {
            text,
            is_code,
            list,
            parts,
        }
    }

    /// The text of one or more blocks in a row.
    pub fn text_of(&self, blocks: &Range<usize>) -> &'a str {
        &self.text[self.list[blocks.start].bytes.start..self.list[blocks.end - 1].bytes.end]
    }

    pub fn part_of(&self, block: usize) -> &Part {
        &self.parts[self.list[block].part]
    }
}

/// `text` ends where the part does. A last line or two, such as a closing brace, stay with the block before them.
fn end_of_block(text: &str, start: usize) -> usize {
    if text.len() - start <= BLOCK_BYTES * 3 / 2 {
        return text.len();
    }
    let furthest = text.floor_char_boundary(start + LONGEST_BLOCK);
    line_end(&text.as_bytes()[..furthest], start + BLOCK_BYTES - 1)
}

fn parts_of(path: &str, text: &str, is_code: bool) -> Vec<Part> {
    let part = |start, kind, name| Part {
        start,
        kind,
        name,
        blocks: 0..0,
    };
    let mut parts: Vec<Part> = Vec::new();
    if is_code {
        let source = Source::by_indentation(path, text);
        let mut items = Vec::new();
        flatten(&source, source.all(), 0, &mut items);
        // The outline's lines and names are slices of the text.
        let offset = |slice: &str| slice.as_ptr().addr() - text.as_ptr().addr();
        for item in items {
            let start = offset(source.lines[item.lines.start]);
            let name = match item.name.filter(|_| item.kind == Kind::Definition) {
                Some(name) => offset(name)..offset(name) + name.len(),
                None => 0..0,
            };
            match parts.last() {
                None => parts.push(part(0, item.kind, name)),
                Some(last)
                    if name.is_empty()
                        && last.kind == item.kind
                        && start < last.start + GROUP_BYTES => {}
                Some(_) => parts.push(part(start, item.kind, name)),
            }
        }
    }
    if parts.is_empty() {
        parts.push(part(0, Kind::Statement, 0..0));
    }
    parts
}

/// Each item, and after it its members.
fn flatten<'a>(source: &Source<'a>, lines: Range<usize>, depth: usize, items: &mut Vec<Item<'a>>) {
    for item in source.items(lines) {
        let members = source.members(&item).filter(|_| depth < MAX_DEPTH);
        items.push(item);
        if let Some(members) = members {
            flatten(source, members, depth + 1, items);
        }
    }
}
