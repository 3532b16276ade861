//! Whether call markup in a reply was meant. A call that is quoted, discussed or taken back never runs. The words
//! around it decide; where they leave a doubt, the model is asked.

use super::blocks::blocks;
use super::markup::Block;
use crate::message::Call;
use crate::text::{head, tail};
use crate::tools::ToolSet;

/// In the sentence before a call, these settle that it is an illustration, or refused.
const DISOWNING: &str = "for example| for instance| an example of| example call|hypothetical| look like | looks like this\
    | will not | won't | not going to | decided against| do not run| do not exec| don't run| don't exec| show you| explain\
    |exemple|ejemplo|beispiel|например|例如|示例";
/// These announce that the model is acting.
const ACTING: &str = " i'll | i will | i am | i'm | i need | let me | let's | now | creating | writing | fixing | this will | this creates ";
/// Without that, these show that a sentence which points at a call only presents it.
const PRESENTING: &str = " not |n't | never | avoid| example| e g | sample| would | could | might | can | contain| says \
    | said | reads | sent | show| written | format| syntax| schema| fixture| like | such as | quot";
/// After a call, these take it back.
const RETRACTING: &str =
    " actually | but wait | wait no| scratch | oops | ignore | instead | second thought|think>";
/// At the end of a reply, these doubt or discuss it.
const DOUBTING: &str = " not |n't | never | no | cannot | nothing | would | could | example| however | but | format \
    | syntax | is how | that call | this call |?";

const PLEASANTRIES: &str = "anything else| no other | no further ";

/// Closing tags left over after a call show that a value ended too early.
const STRAY_CLOSINGS: [&str; 3] = ["parameter>", "</arg_value>", "</content>"];

#[derive(Default)]
pub struct Reading {
    pub calls: Vec<Call>,
    /// The text without them.
    pub prose: String,
    /// A call seems meant, but is broken or in doubt.
    pub is_unclear: bool,
    /// A readable call was passed over as not meant.
    pub has_quotation: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Introduction {
    Acting,
    Neutral,
    Quoting,
}

/// With `only_at_the_end`, for reasoning, a call counts only if nothing follows it.
pub fn read(text: &str, only_at_the_end: bool, tools: &ToolSet) -> Reading {
    let blocks = blocks(text, tools);
    let (mut reading, mut copied, mut previous_end) = (Reading::default(), 0, 0);
    let mut is_illustrating = false;
    for (index, (range, block)) in blocks.iter().enumerate() {
        let next = blocks.get(index + 1);
        let before = &text[std::mem::replace(&mut previous_end, range.end)..range.start];
        let after = &text[range.end..next.map_or(text.len(), |(range, _)| range.start)];
        // One illustration is usually followed by another, until the model says that it is acting.
        let introduction = match introduced_as(before, block) {
            Introduction::Neutral if is_illustrating => Introduction::Quoting,
            introduction => introduction,
        };
        is_illustrating = introduction == Introduction::Quoting && block.calls.is_some();
        let is_last_word = after.trim().is_empty() && (next.is_none() || !only_at_the_end);
        let is_disowned = introduction == Introduction::Quoting
            || (!is_last_word && (only_at_the_end || is_taken_back(after, next.is_none())));
        // Bare or fenced JSON is also how people show data, so it takes more to believe in it.
        let is_certain = block.is_marked
            || is_last_word
            || next.is_some()
            || introduction == Introduction::Acting
            || mentions(head(after, 20), ACTING);
        match &block.calls {
            Some(_)
                if introduction != Introduction::Quoting
                    && STRAY_CLOSINGS.iter().any(|closing| after.contains(closing)) =>
            {
                reading.is_unclear = true
            }
            Some(_) if is_disowned => reading.has_quotation = true,
            Some(calls) if is_certain => {
                reading.prose += &text[std::mem::replace(&mut copied, range.end)..range.start];
                reading.calls.extend_from_slice(calls);
            }
            // What follows an unreadable call is the rest of that call, and says nothing of intent.
            None if block.names_tool => {
                reading.is_unclear |= introduction != Introduction::Quoting && !only_at_the_end
            }
            _ => reading.is_unclear |= !is_disowned && !only_at_the_end,
        }
    }
    if !reading.calls.is_empty() {
        reading.prose = (reading.prose + &text[copied..]).trim_end().to_owned();
    }
    reading
}

/// `phrases` has bars between them. Punctuation counts as space, so that a phrase can ask for whole words.
fn mentions(text: &str, phrases: &str) -> bool {
    let words = text
        .to_lowercase()
        .replace('’', "'")
        .replace(['\n', ',', '.', ';', ':', '!', '*', '('], " ");
    let words = format!(
        " {} ",
        words.split_whitespace().collect::<Vec<_>>().join(" ")
    );
    phrases.split('|').any(|phrase| words.contains(phrase))
}

fn introduced_as(before: &str, block: &Block) -> Introduction {
    let before = tail(before, 300);
    let on_its_line = before.rsplit('\n').next().unwrap_or(before);
    let is_inline = !on_its_line.trim().is_empty();
    let is_set_as_quotation = on_its_line.starts_with('>')
        || on_its_line.ends_with(['"', '\'', '“', '(', '='])
        || (before.contains('\n') && on_its_line.starts_with("    "))
        || (is_inline
            && (!block.is_marked || block.calls.is_none())
            && !on_its_line.trim_end().ends_with(['.', ':']));
    let last_line = before.trim_end().rsplit('\n').next().unwrap_or(before);
    let sentence = last_line.rsplit(". ").next().unwrap_or(last_line);
    let points_at_call = !sentence.ends_with(['.', '!']) || !block.is_marked;
    if is_set_as_quotation || sentence.ends_with('?') || mentions(sentence, DISOWNING) {
        Introduction::Quoting
    } else if mentions(sentence, ACTING)
        && !mentions(
            sentence,
            " i'll not | i am not | i'm not | let's not | never ",
        )
    {
        Introduction::Acting
    } else if points_at_call && mentions(sentence, PRESENTING) {
        Introduction::Quoting
    } else {
        Introduction::Neutral
    }
}

fn is_taken_back(after: &str, ends_reply: bool) -> bool {
    let after = head(after, 300);
    let sentence_goes_on = after
        .trim_start_matches(' ')
        .starts_with(|c: char| c.is_lowercase() || ",\")".contains(c));
    sentence_goes_on
        || mentions(after, RETRACTING)
        || (ends_reply
            && after
                .split_inclusive(['.', '?'])
                .any(|sentence| mentions(sentence, DOUBTING) && !mentions(sentence, PLEASANTRIES)))
}
