//! Whether a task asks for words or for a change. An answer shows code too, and that code must not land in a file.

use crate::context::Task;
use crate::workspace::snippet::words;

/// A question that opens with one of these asks for facts. "Can you…?" asks for work.
const QUESTION_WORDS: [&str; 22] = [
    "what",
    "why",
    "how",
    "where",
    "which",
    "who",
    "when",
    "does",
    "is",
    "are",
    "qué",
    "cómo",
    "dónde",
    "pourquoi",
    "comment",
    "où",
    "was",
    "warum",
    "wie",
    "wo",
    "почему",
    "как",
];
const REQUESTS_FOR_WORDS: [&str; 9] = [
    "explain",
    "describe",
    "summarize",
    "summarise",
    "tell",
    "explica",
    "explique",
    "erkläre",
    "объясни",
];
/// Such a request may go on, as in "Explain and fix it", or want its words in a document.
const SIGNS_OF_MORE: [&str; 11] = [
    ",",
    " and ",
    " then ",
    " y ",
    " et ",
    " und ",
    " и ",
    ".md",
    "README",
    "comment",
    "docstring",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Change,
    /// Only a block under a file's name is a change.
    Either,
    /// No block is a change.
    Answer,
}

pub fn wanted_by(task: &str) -> Wanted {
    let opening = words(task).next().unwrap_or("").to_lowercase();
    let opens_as_question = QUESTION_WORDS.contains(&opening.as_str());
    // "Why does it fail? Can you fix it?" goes on to ask for more.
    let is_one_sentence = !["? ", ". ", "\n"]
        .iter()
        .any(|end| task.trim().contains(end));
    if Task::is_question(task) {
        return if opens_as_question && is_one_sentence {
            Wanted::Answer
        } else {
            Wanted::Either
        };
    }
    if REQUESTS_FOR_WORDS.contains(&opening.as_str()) {
        // "Tell the user when it fails" asks for a feature.
        let is_about_others = opening == "tell" && words(task).nth(1) != Some("me");
        let may_ask_more = is_about_others || SIGNS_OF_MORE.iter().any(|sign| task.contains(sign));
        return if is_one_sentence && !may_ask_more {
            Wanted::Answer
        } else {
            Wanted::Either
        };
    }
    if opens_as_question && task.contains('?') {
        return Wanted::Either;
    }
    Wanted::Change
}
