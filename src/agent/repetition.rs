//! Whether a reply has fallen into a loop. A small model that starts one never leaves it, and on a CPU the way to the
//! output cap takes minutes.

use crate::os::find;

/// Text is a loop if the span at its end is a single piece, three or more times over. Longer spans find longer pieces.
const PROSE_SPAN: usize = 768;
/// Code may rightly repeat a line for a while, as a table of zeros does.
const CODE_SPAN: usize = 2560;
const LONGEST_SPAN: usize = 16 * 1024;
const REPEATS: usize = 3;
const LAST_WORDS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// It may have code in fences.
    Prose,
    /// A call, which may hold a whole file of data.
    Markup,
}

/// `checked` is how long the text was at the last call.
pub fn has_begun_to_repeat(text: &str, checked: usize, content: Content) -> bool {
    let loops = |span: usize| {
        is_due(span, checked, text.len()) && is_periodic(&text.as_bytes()[text.len() - span..])
    };
    let is_in_fence = || text.matches("```").count() % 2 == 1;
    loops(LONGEST_SPAN)
        || (content == Content::Prose
            && (loops(CODE_SPAN) || (loops(PROSE_SPAN) && !is_in_fence())))
}

/// Each span is looked at twice in its own length, which keeps the work linear.
fn is_due(span: usize, checked: usize, length: usize) -> bool {
    let step = span / 2;
    length >= span && length / step > checked / step
}

fn is_periodic(end: &[u8]) -> bool {
    // A loop's last words have been said before, which is far cheaper to rule out than a period.
    let (earlier, last_words) = (&end[..end.len() - 1], &end[end.len() - LAST_WORDS..]);
    find(earlier, last_words).is_some() && shortest_period(end) <= end.len() / REPEATS
}

/// By the Knuth-Morris-Pratt table: `borders[i]` is the longest proper prefix of `bytes[..=i]` that also ends it.
fn shortest_period(bytes: &[u8]) -> usize {
    let mut borders = vec![0u16; bytes.len()];
    let mut border = 0;
    for (index, byte) in bytes.iter().enumerate().skip(1) {
        while border > 0 && bytes[border] != *byte {
            border = usize::from(borders[border - 1]);
        }
        if bytes[border] == *byte {
            border += 1;
        }
        borders[index] = border as u16;
    }
    bytes.len() - border
}
