//! What code looks like before any word is counted. Changes go to logic far more often than to comments and
//! declarations, so a block's shape says how likely it is to change whatever the task is.

use super::blocks::Blocks;
use crate::text::count_newlines;
use crate::workspace::snippet::outline::{Kind, first_word, is_comment};

/// New code often needs an import, and often goes at the end of the file.
const IMPORT_FACTOR: f32 = 2.8;
const LAST_BLOCK_FACTOR: f32 = 2.2;
/// A definition has its name to match by, which fields, constants and tables lack.
const DEFINITION_FACTOR: f32 = 0.55;
/// For a block that is all comment, and in its place if the task is about comments.
const COMMENT_FACTOR: f32 = 0.5;
const WANTED_COMMENT_FACTOR: f32 = 6.5;
const BRANCH_WORDS: [&str; 11] = [
    "if", "else", "elif", "elsif", "unless", "for", "while", "switch", "match", "case", "when",
];
/// Usual code has a branch in so many bytes.
const BYTES_PER_BRANCH: f32 = 500.0;
/// Around a docstring of Python's.
const QUOTES: &str = "\"\"\"";

#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// Of the block's bytes.
    pub comment_share: f32,
    branches: usize,
    /// The mean of its lines, in spaces.
    indentation: f32,
}

/// One for each block. Prose and data have no shape.
pub fn shapes_of(blocks: &Blocks) -> Vec<Shape> {
    let mut shapes = vec![Shape::default(); blocks.list.len()];
    if !blocks.is_code {
        return shapes;
    }
    let mut is_in_docstring = false;
    for (block, shape) in blocks.list.iter().zip(&mut shapes) {
        let (mut lines, mut spaces, mut comment_bytes) = (0, 0, 0);
        for line in blocks.text[block.bytes.clone()].lines() {
            let code = line.trim_ascii();
            if code.is_empty() {
                continue;
            }
            lines += 1;
            let margin = line.bytes().take_while(u8::is_ascii_whitespace);
            spaces += margin
                .map(|byte| if byte == b'\t' { 4 } else { 1 })
                .sum::<usize>();
            let quotes = match code.as_bytes().contains(&b'"') {
                true => code.matches(QUOTES).count(),
                false => 0,
            };
            let starts_with_sign = code.as_bytes()[0].is_ascii_punctuation();
            if is_in_docstring || quotes > 0 || (starts_with_sign && is_comment(code)) {
                comment_bytes += line.len() + 1;
            } else if BRANCH_WORDS.contains(&first_word(code.strip_prefix("} ").unwrap_or(code))) {
                shape.branches += 1;
            }
            is_in_docstring ^= quotes % 2 == 1;
        }
        shape.comment_share = (comment_bytes as f32 / block.bytes.len() as f32).min(1.0);
        shape.indentation = spaces as f32 / lines.max(1) as f32;
    }
    shapes
}

/// How much logic a file has for its size: 1 is usual, a header or a table has less, and a parser more.
pub fn logic_of(blocks: &Blocks, shapes: &[Shape]) -> f32 {
    if !blocks.is_code {
        return 1.0;
    }
    let branches: usize = shapes.iter().map(|shape| shape.branches).sum();
    // With something added, a short file counts as usual.
    (2.0 + branches as f32) / (2.0 + blocks.text.len() as f32 / BYTES_PER_BRANCH)
}

impl Shape {
    /// The odds that the block at `index` is changed, to be measured against those of the file's other blocks.
    pub fn odds(self, blocks: &Blocks, index: usize, is_about_comments: bool) -> f32 {
        let text = blocks.text_of(&(index..index + 1));
        let lines = 1 + count_newlines(text.as_bytes());
        // They grow with its lines, and more slowly with its bytes and its depth.
        let by_size =
            (lines as f32).sqrt() * (text.len() as f32 * (1.0 + self.indentation)).powf(0.25);
        let by_kind = match blocks.part_of(index).kind {
            Kind::Import => IMPORT_FACTOR,
            Kind::Definition => DEFINITION_FACTOR,
            _ => 1.0,
        };
        let by_comment = match is_about_comments {
            true => WANTED_COMMENT_FACTOR,
            false => COMMENT_FACTOR,
        };
        let is_last = index + 1 == blocks.list.len();
        let by_place = if is_last { LAST_BLOCK_FACTOR } else { 1.0 };
        by_size * by_kind * by_comment.powf(self.comment_share) * by_place
    }
}
