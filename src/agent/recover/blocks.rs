//! Finding the stretches of call markup in a reply, outside code, comments and thoughts. No text is read twice.

use super::markup::{Block, OPENING_BYTES, opens_bare_call, opens_call, read_block};
use crate::text::tail;
use crate::tools::ToolSet;
use std::ops::Range;

/// What lies between one of these pairs is never a call.
const ASIDES: [(&str, &str); 5] = [
    ("~~~", "~~~"),
    ("<!--", "-->"),
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
];

pub fn blocks(text: &str, tools: &ToolSet) -> Vec<(Range<usize>, Block)> {
    let (mut blocks, mut in_inline_code) = (Vec::new(), false);
    let first = text.len() - text.trim_start().len();
    let mut at = first;
    while at < text.len() {
        let rest = &text[at..];
        let ticks = rest.bytes().take_while(|byte| *byte == b'`').count();
        let is_fence = ticks >= 3
            && (tail(&text[..at], 16)
                .trim_end_matches(' ')
                .ends_with(['\n', ':'])
                || at == first);
        let fence = is_fence.then(|| (&rest[..ticks], &rest[..ticks]));
        let aside = fence.or_else(|| {
            ASIDES
                .into_iter()
                .find(|(open, _)| !in_inline_code && rest.starts_with(open))
        });
        let is_opening = OPENING_BYTES.contains(&rest.as_bytes()[0]) && opens_call(rest, tools);
        let mut length = 0;
        if !in_inline_code && (is_opening || (at == first && opens_bare_call(rest, tools))) {
            let block;
            (block, length) = read_block(rest, tools);
            if block.calls.is_some() || block.is_marked || block.names_tool {
                blocks.push((at..at + length, block));
                at = next_candidate(text, at + length.max(1));
                continue;
            }
        }
        match aside {
            Some((open, close)) => {
                length = length.max(
                    rest[open.len()..]
                        .find(close)
                        .map_or(rest.len(), |inside| open.len() + inside + close.len()),
                );
            }
            None => in_inline_code = !rest.starts_with('\n') && (in_inline_code != (ticks > 0)),
        }
        at = next_candidate(text, at + length.max(ticks).max(1));
    }
    blocks
}

fn next_candidate(text: &str, from: usize) -> usize {
    let is_candidate = |byte: &u8| b"\n~".contains(byte) || OPENING_BYTES.contains(byte);
    text.as_bytes()[from..]
        .iter()
        .position(is_candidate)
        .map_or(text.len(), |offset| from + offset)
}
