//! Reasoning that a server has left in the answer's text, such as `<think>…</think>`, moved to where it belongs as it
//! streams in. Only a block at the very start counts: later on, the same tags are just text.

use crate::message::{Message, ReasoningForm};

/// Opening and closing marks: Qwen and DeepSeek, Mistral, Gemma, gpt-oss.
const BLOCKS: [(&str, &str); 4] = [
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
];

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
    Thinking(&'static str),
    AfterThinking,
    Answer,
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
            State::Start => {
                let seen = std::mem::take(&mut self.undecided) + text;
                let start = seen.trim_start();
                if let Some((open, close)) = BLOCKS.iter().find(|(open, _)| start.starts_with(open))
                {
                    self.state = State::Thinking(close);
                    if *open == "<think>" {
                        message.reasoning.form = Some(ReasoningForm::ThinkTags);
                    }
                    self.push(&start[open.len()..], message);
                } else if seen.len() < 256 && BLOCKS.iter().any(|(open, _)| open.starts_with(start))
                {
                    self.undecided = seen;
                } else {
                    self.state = State::Answer;
                    message.content.push_str(&seen);
                }
            }
            State::Thinking(close) => {
                let seen = std::mem::take(&mut self.undecided) + text;
                if let Some((thought, rest)) = seen.split_once(close) {
                    message.reasoning.text.push_str(thought);
                    self.state = State::AfterThinking;
                    return self.push(rest, message);
                }
                let held = (1..close.len())
                    .rev()
                    .find(|&length| seen.ends_with(&close[..length]))
                    .unwrap_or(0);
                message.reasoning.text.push_str(&seen[..seen.len() - held]);
                self.undecided = seen[seen.len() - held..].to_owned();
            }
        }
    }

    pub fn finish(self, message: &mut Message) {
        match self.state {
            State::Thinking(_) => message.reasoning.text.push_str(&self.undecided),
            _ => message.content.push_str(&self.undecided),
        }
        // Some templates put the opening tag in the prompt, so that only the closing one arrives.
        if message.reasoning.text.is_empty()
            && let Some((thought, answer)) = message.content.split_once("</think>")
            && (thought.is_empty() || thought.ends_with('\n') || answer.starts_with('\n'))
            && !has_open_markup(thought)
        {
            (message.reasoning.text, message.reasoning.form) =
                (thought.to_owned(), Some(ReasoningForm::ThinkTags));
            message.content = answer.trim_start().to_owned();
        }
    }
}

/// Inside a code fence or a call's argument, a closing tag is just text.
fn has_open_markup(text: &str) -> bool {
    let count = |mark: &str| text.matches(mark).count();
    let is_open = |name: &&str| count(&format!("<{name}")) > count(&format!("</{name}"));
    count("```") % 2 == 1
        || count("<|\"|>") % 2 == 1
        || ["think", "tool_call", "parameter", "arg_value", "content"]
            .iter()
            .any(is_open)
}
