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
const REQUESTS_FOR_WORDS: [&str; 10] = [
    "explain",
    "review",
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
    /// A block under no name goes to the one file that it can be for.
    Change,
    /// Only a block under a file's name is a change. If the reply has only others, the model is asked again.
    AnswerAndChange,
    /// Only a block under a file's name is a change, and a reply without one is as good.
    Either,
    /// No block is a change.
    Answer,
}

impl Wanted {
    pub fn by(task: &Task) -> Wanted {
        match by_words(task.prompt.trim()) {
            Wanted::Answer => Wanted::Answer,
            wanted if !task.has_diff() => wanted,
            _ if asks_for_commit_message(task) => Wanted::Answer,
            // In any language, a task beside git's diff is as often a review, whose blocks quote and suggest.
            _ => Wanted::Either,
        }
    }

    /// Whether a reply whose code is of no use has failed.
    pub fn needs_change(self) -> bool {
        matches!(self, Wanted::Change | Wanted::AnswerAndChange)
    }
}

fn by_words(task: &str) -> Wanted {
    let lower_case = task.to_lowercase();
    let mut opening = words(&lower_case).skip_while(|word| *word == "please");
    let (first, second) = (opening.next().unwrap_or(""), opening.next());
    let opens_as_question = QUESTION_WORDS.contains(&first);
    // "Why does it fail? Can you fix it?" goes on to ask for more.
    let is_one_sentence = !["? ", ". ", "\n"].iter().any(|end| task.contains(end));
    // The last sign holds in any language.
    if task.ends_with(['?', '？', '؟']) {
        return if opens_as_question && is_one_sentence {
            Wanted::Answer
        } else {
            Wanted::Either
        };
    }
    if REQUESTS_FOR_WORDS.contains(&first) {
        // "Tell the user when it fails" asks for a feature.
        let is_about_others = first == "tell" && second != Some("me");
        let may_ask_more = is_about_others || SIGNS_OF_MORE.iter().any(|sign| task.contains(sign));
        return if is_one_sentence && !may_ask_more {
            Wanted::Answer
        } else {
            Wanted::AnswerAndChange
        };
    }
    if opens_as_question && task.contains('?') {
        return Wanted::AnswerAndChange;
    }
    Wanted::Change
}

/// "Write the commit message" does, and "fix the commit message parser" does not.
pub fn asks_for_commit_message(task: &Task) -> bool {
    let prompt = task.prompt.to_lowercase();
    let Some((before, after)) = prompt.split_once("commit message") else {
        return false;
    };
    let ends_the_phrase = matches!(words(after).next(), None | Some("for" | "in" | "from"));
    task.has_diff() && ends_the_phrase && !SIGNS_OF_MORE.iter().any(|sign| before.contains(sign))
}
