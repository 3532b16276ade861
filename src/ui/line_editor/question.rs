//! A question that one key answers. It may come up while the user is typing the next message, whose letters must not
//! be taken for answers. So a key counts only if it comes after the question, and stands alone.

use super::Console;
use super::keys::Key;
use super::painter::Frame;
use crate::error::Result;
use std::time::Duration;

/// Within a word, the next letter comes sooner than this.
const NEXT_LETTER: Duration = Duration::from_millis(300);
const NO_ANSWER: &str = "That was no answer. Pause, then press one of the keys.";

impl Console<'_> {
    /// Returns the one of `answers` whose first letter is pressed. Enter, Escape and Ctrl-D are "no".
    pub fn choose(&mut self, question: &str, answers: &[&'static str]) -> Result<&'static str> {
        let mut frame = Frame {
            prompt: question,
            text: "",
            cursor: 0,
            note: "",
        };
        self.keyboard.set_all_aside();
        let answer = loop {
            let key = self.next_key(&frame)?;
            let answer = match key {
                Key::CtrlC => return Err(self.interrupt(&frame)),
                Key::HangUp | Key::Escape | Key::CtrlD => break "no",
                _ if self.keyboard.is_typing() => None,
                Key::Enter => break "no",
                Key::Char(letter) => answers
                    .iter()
                    .find(|word| word.starts_with(letter.to_ascii_lowercase())),
                _ => None,
            };
            match answer {
                // The reason itself follows.
                Some(&"reason") => break "reason",
                Some(word) if self.stands_alone(word) => {
                    self.keyboard.expect_rest_of_answer(&word[1..]);
                    break word;
                }
                _ => {
                    // An arrow or a turn of the mouse's wheel would recall old messages into the next one.
                    if !matches!(key, Key::Up | Key::Down) {
                        self.keyboard.set_aside(key);
                    }
                    self.keyboard.set_all_aside();
                    frame.note = NO_ANSWER;
                }
            }
        };
        frame.text = answer;
        self.painter.finish(&frame);
        Ok(answer)
    }

    /// Whether the first letter of `word` was meant as that word. "add a test" must not allow anything for good.
    fn stands_alone(&mut self, word: &str) -> bool {
        let rest = &word[1..];
        if word.starts_with('a') || self.keyboard.has_unfinished_text() {
            // Up to a pause, because "also" starts as "always" does.
            while self.keyboard.has_only(rest) && self.keyboard.listen(NEXT_LETTER) {}
        }
        self.keyboard.has_only(rest)
    }
}
