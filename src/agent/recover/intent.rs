//! Whether call markup in a reply was meant. A call that is quoted, discussed or taken back never runs; where the
//! words around it leave a doubt, it does not run either.

use super::markup::{Block, OPENING_BYTES, opens_call, read_block};
use crate::message::Call;
use crate::text::{head, tail};
use std::ops::Range;

/// In the sentence before any call, these present it as an illustration or refuse it.
const BEFORE_ANY: &str = "for example|for instance|an example of|example call|example:|look like|looks like:|like this:|\
    would be|would look|would read|would send|would call|would use|would run|could send|could call|could use|could run|\
    syntax is|syntax:|format is|format:|hypothetical|will not run|will not send|will not call|won't run|won't send|\
    won't call|not going to|do not run|don't run|should not|shouldn't|must not|never run|refuse|not run this|quote";
/// Bare or fenced JSON is also how people show data, so there a mere hint is enough.
const BEFORE_UNMARKED: &str =
    "example|e.g|sample|would|could|might|syntax|format|schema|you can|such as|contains|says|reads";
/// After a call, these take it back or ask first.
const AFTER: &str = " not |n't | never | no | cannot | would | could | example| instead| wait | actually | however | but | if you | nothing | only |?|</think>";

/// Closing tags left over after a call show that a value ended too early.
const STRAY_CLOSINGS: [&str; 3] = ["parameter>", "</arg_value>", "</content>"];

/// The calls that were meant, and the text without them. `None` if one was meant, but is broken.
pub fn meant_calls(text: &str, only_at_the_end: bool) -> Option<(Vec<Call>, String)> {
    let blocks = blocks(text);
    let mut meant: Vec<(Range<usize>, Vec<Call>)> = Vec::new();
    let (mut next_start, mut next_is_meant) = (text.len(), false);
    let starts: Vec<usize> = std::iter::once(0).chain(blocks.iter().map(|(range, _)| range.end)).collect();
    for (index, (range, block)) in blocks.into_iter().enumerate().rev() {
        let (before, after) = (&text[starts[index]..range.start], &text[range.end..next_start]);
        let is_last_word = after.trim().is_empty() && (next_start == text.len() || next_is_meant);
        let may_be_followed = !only_at_the_end && (block.is_marked || next_is_meant || block.calls.is_none());
        let own_line = after.split('\n').next().is_none_or(|rest| rest.trim().is_empty());
        let is_withdrawn = mentions(&format!(" {} ", head(after, 300).replace(['\n', ',', '.', ';'], " ")), AFTER);
        let is_introduced = is_introduced_as_meant(before, &block);
        next_start = range.start;
        next_is_meant = is_introduced && (is_last_word || (may_be_followed && own_line && !is_withdrawn));
        let ended_early = STRAY_CLOSINGS.iter().any(|closing| after.contains(closing));
        match block.calls {
            Some(_) if is_introduced && ended_early => return None,
            Some(calls) if next_is_meant => meant.push((range, calls)),
            None if is_introduced && block.is_marked && !only_at_the_end && !(block.is_complete && is_withdrawn) => {
                return None;
            }
            _ => next_is_meant = false,
        }
    }
    let (mut calls, mut prose, mut copied) = (Vec::new(), String::new(), 0);
    for (range, mut more) in meant.into_iter().rev() {
        prose += &text[copied..range.start];
        copied = range.end;
        calls.append(&mut more);
    }
    Some((calls, (prose + &text[copied..]).trim_end().to_owned()))
}

fn mentions(text: &str, phrases: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    phrases.split('|').any(|phrase| text.contains(phrase))
}

fn is_introduced_as_meant(before: &str, block: &Block) -> bool {
    let before = tail(before, 300);
    let on_its_line = before.rsplit('\n').next().unwrap_or(before).trim();
    let stands_alone = on_its_line.is_empty()
        || (block.is_marked && on_its_line.ends_with(['.', ':', '!', '。']) && !on_its_line.starts_with('>'));
    let last_line = before.trim_end().rsplit('\n').next().unwrap_or(before);
    let sentence = last_line.rsplit(". ").next().unwrap_or(last_line);
    stands_alone && !mentions(sentence, BEFORE_ANY) && (block.is_marked || !mentions(sentence, BEFORE_UNMARKED))
}

/// Every stretch of call markup outside inline code and ordinary code fences. No text is read twice.
fn blocks(text: &str) -> Vec<(Range<usize>, Block)> {
    let (mut blocks, mut at, mut in_inline_code) = (Vec::new(), 0, false);
    while let Some(offset) =
        text.as_bytes()[at..].iter().position(|byte| *byte == b'\n' || OPENING_BYTES.contains(byte))
    {
        at += offset;
        let rest = &text[at..];
        let ticks = rest.bytes().take_while(|byte| *byte == b'`').count();
        if !in_inline_code && !rest.starts_with('\n') && opens_call(rest) {
            let (block, length) = read_block(rest);
            if block.calls.is_some() || block.is_marked {
                blocks.push((at..at + length, block));
                at += length.max(1);
                continue;
            } else if ticks < 3 {
                at += length.max(1);
                continue;
            }
        }
        if ticks >= 3 {
            at += rest[ticks..].find(&rest[..ticks]).map_or(rest.len(), |inside| inside + 2 * ticks);
        } else {
            in_inline_code = !rest.starts_with('\n') && (in_inline_code != (ticks > 0));
            at += ticks.max(1);
        }
    }
    blocks
}
