//! Whether the calls in a reply were meant. Only their place decides: a rule that rests on the words around them
//! fails in the next language. A model that means a call stops after it, to wait for the result.

use super::blocks::{Block, Setting, blocks};
use super::markers::runs_on;
use crate::message::Call;
use crate::tools::ToolSet;
use std::ops::Range;

pub enum Intent {
    NoCall,
    /// The calls, and their place. What follows that place is invented.
    Meant(Vec<Call>, Range<usize>),
    /// A call that may or may not be meant ends here. What follows may be its invented result.
    Unclear(usize),
    Quoted,
    Broken,
}

pub fn of_reply(text: &str, tools: &ToolSet) -> Intent {
    let (quoted, mut made): (Vec<Block>, Vec<Block>) = blocks(text, tools)
        .into_iter()
        .partition(|block| block.setting == Setting::Quoted);
    if made.iter().any(|block| block.calls.is_none()) {
        return Intent::Broken;
    }
    match &made[..] {
        [] if quoted.is_empty() => Intent::NoCall,
        [] => Intent::Quoted,
        [only] if is_meant(only, text) => meant(made.remove(0)),
        // Words between two calls may take the first one back.
        [first, ..] => Intent::Unclear(first.range.end),
    }
}

/// In reasoning a model tries calls out, so only one that ends it counts.
pub fn of_reasoning(text: &str, tools: &ToolSet) -> Intent {
    match blocks(text, tools).pop() {
        Some(last) if is_meant(&last, text) => meant(last),
        _ => Intent::NoCall,
    }
}

fn is_meant(block: &Block, text: &str) -> bool {
    let (before, after) = (&text[..block.range.start], &text[block.range.end..]);
    let ends_reply = after.trim().is_empty() || runs_on(after);
    match block.setting {
        Setting::Marked => ends_reply,
        Setting::Plain => ends_reply && before.trim().is_empty(),
        Setting::Quoted => false,
    }
}

fn meant(block: Block) -> Intent {
    match block.calls {
        Some(calls) => Intent::Meant(calls, block.range),
        None => Intent::Broken,
    }
}
