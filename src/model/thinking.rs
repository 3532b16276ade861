//! Reasoning that a server has left in the answer's text, such as `<think>…</think>`, moved to where it belongs as it
//! streams in. Only a block at the very start counts: later on, the same tags are just text.

use crate::message::{Message, ReasoningForm};

struct Marks {
    open: &'static str,
    close: &'static str,
    /// When the closing mark counts by itself. Some templates put the opening one in the prompt.
    alone: Alone,
}

#[derive(Clone, Copy)]
enum Alone {
    Never,
    /// Answers speak of such tags, but in the middle of a line.
    AtLineBreak,
    /// The model writes it straight after its last word.
    UnlessQuoted,
}

const THINK: &str = "<think>";

#[rustfmt::skip]
const MARKS: [Marks; 6] = [
    Marks { open: THINK, close: "</think>", alone: Alone::AtLineBreak },                   // Qwen, DeepSeek
    Marks { open: "<seed:think>", close: "</seed:think>", alone: Alone::AtLineBreak },     // Seed-OSS
    Marks { open: "[THINK]", close: "[/THINK]", alone: Alone::Never },                     // Mistral
    Marks { open: "<thought>", close: "</thought>", alone: Alone::Never },                 // Gemma 4 on Gemini
    Marks { open: "<|channel>thought", close: "<channel|>", alone: Alone::UnlessQuoted },  // Gemma 4
    Marks { open: "<|channel|>analysis<|message|>", close: "<|end|>", alone: Alone::Never }, // gpt-oss
];

/// Tags of a call's markup. Between them is a file's text, which may hold any mark.
const CALL_TAGS: [&str; 4] = ["tool_call", "parameter", "arg_value", "content"];

/// In bytes. A reply that starts with more blank space than this is not held back any longer.
const MAX_UNDECIDED: usize = 256;

#[derive(Default)]
pub struct Splitter {
    state: State,
    /// Text that may yet turn out to be a mark.
    undecided: String,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Start,
    Thinking {
        close: &'static str,
    },
    AfterThinking,
    Answer,
}

impl Marks {
    /// Only `<think>` goes back as text. The other marks are for the chat template to write.
    fn note_form(&self, message: &mut Message) {
        if self.open == THINK {
            message.reasoning.form = Some(ReasoningForm::ThinkTags);
        }
    }
}

impl Splitter {
    pub fn push(&mut self, text: &str, message: &mut Message) {
        match self.state {
            State::Answer => message.content.push_str(text),
            State::AfterThinking if text.trim_start().is_empty() => {}
            State::AfterThinking => {
                self.state = State::Answer;
                message.content.push_str(text.trim_start());
            }
            State::Start => self.push_at_start(text, message),
            State::Thinking { close } => self.push_thought(text, close, message),
        }
    }

    fn push_at_start(&mut self, text: &str, message: &mut Message) {
        let seen = std::mem::take(&mut self.undecided) + text;
        let start = seen.trim_start();
        if let Some(marks) = MARKS.iter().find(|marks| start.starts_with(marks.open)) {
            self.state = State::Thinking { close: marks.close };
            marks.note_form(message);
            self.push(&start[marks.open.len()..], message);
        } else if seen.len() < MAX_UNDECIDED
            && MARKS.iter().any(|marks| marks.open.starts_with(start))
        {
            self.undecided = seen;
        } else {
            self.state = State::Answer;
            message.content.push_str(&seen);
        }
    }

    fn push_thought(&mut self, text: &str, close: &str, message: &mut Message) {
        let seen = std::mem::take(&mut self.undecided) + text;
        if let Some((thought, rest)) = seen.split_once(close) {
            message.reasoning.text.push_str(thought);
            self.state = State::AfterThinking;
            return self.push(rest, message);
        }
        // The mark may be split between two chunks, so an end that could be its start is held back.
        let is_start_of_mark = |length: &usize| seen.ends_with(&close[..*length]);
        let held = (1..close.len()).rfind(is_start_of_mark).unwrap_or(0);
        let (thought, undecided) = seen.split_at(seen.len() - held);
        message.reasoning.text.push_str(thought);
        self.undecided = undecided.to_owned();
    }

    pub fn finish(self, message: &mut Message) {
        match self.state {
            State::Thinking { .. } => message.reasoning.text.push_str(&self.undecided),
            _ => message.content.push_str(&self.undecided),
        }
        if !message.reasoning.text.is_empty() {
            return;
        }
        for marks in &MARKS {
            if let Some((thought, answer)) = split_at_lone_close(&message.content, marks) {
                message.reasoning.text = thought.to_owned();
                message.content = answer.trim_start().to_owned();
                return marks.note_form(message);
            }
        }
    }
}

/// The thought and the answer, if `text` has a closing mark whose opening one was in the prompt.
fn split_at_lone_close<'a>(text: &'a str, marks: &Marks) -> Option<(&'a str, &'a str)> {
    let split = || text.split_once(marks.close);
    let is_at_line_break = |(thought, answer): &(&str, &str)| {
        thought.is_empty() || thought.ends_with('\n') || answer.starts_with('\n')
    };
    let (thought, answer) = match marks.alone {
        Alone::Never => None,
        Alone::AtLineBreak => split().filter(is_at_line_break),
        Alone::UnlessQuoted => split().filter(|halves| {
            is_at_line_break(halves) || !halves.0.ends_with([' ', '`', '"', '\''])
        }),
    }?;
    let is_just_text = thought.contains(marks.open) || has_open_markup(thought);
    (!is_just_text).then_some((thought, answer))
}

/// Inside a code fence or a call's argument, a closing mark is just text.
fn has_open_markup(text: &str) -> bool {
    let count = |mark: &str| text.matches(mark).count();
    let is_in_fence = count("```") % 2 == 1;
    let is_in_gemma_string = count("<|\"|>") % 2 == 1;
    let is_open = |tag: &&str| count(&format!("<{tag}")) > count(&format!("</{tag}"));
    is_in_fence || is_in_gemma_string || CALL_TAGS.iter().any(is_open)
}
