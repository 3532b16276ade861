//! A question that one key answers. It may come up while the user is typing the next message, whose letters must not
//! be taken for answers. So a key counts only if it comes after the question, and stands alone.

use super::Console;
use super::keys::Key;
use super::painter::Frame;
use crate::error::Result;
use crate::os;
use std::time::Duration;

/// Within a word, the next letter comes sooner than this.
const NEXT_LETTER: Duration = Duration::from_millis(300);
/// In the middle of a sentence, "a" may be a whole word.
const NEXT_WORD: Duration = Duration::from_secs(1);
const NO_ANSWER: &str = "That was no answer. Pause, then press one of the keys.";

impl Console<'_> {
    /// Returns the one of `answers` whose first letter is pressed. Enter, Escape and Ctrl-D are "no".
    pub fn choose(&mut self, question: &str, answers: &[&'static str]) -> Result<&'static str> {
        let mut note = String::new();
        self.keyboard.set_all_aside();
        let answer = loop {
            let frame = Frame {
                prompt: question,
                text: "",
                cursor: 0,
                note: &note,
            };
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
                    note = format!(
                        "{NO_ANSWER}\n{}",
                        self.keyboard.preview(os::terminal_size().columns)
                    );
                }
            }
        };
        self.painter.finish(&Frame {
            prompt: question,
            text: answer,
            cursor: 0,
            note: "",
        });
        Ok(answer)
    }

    /// Whether the first letter of `word` was meant as that word. "add a test" must not allow anything for good.
    fn stands_alone(&mut self, word: &str) -> bool {
        let rest = &word[1..];
        let pause = match (word.starts_with('a'), self.keyboard.has_unfinished_text()) {
            (false, false) => Duration::ZERO,
            (true, true) => NEXT_WORD,
            _ => NEXT_LETTER,
        };
        // A loop, because "also" starts as "always" does.
        while self.keyboard.has_only(rest) && self.keyboard.listen(pause) {}
        self.keyboard.has_only(rest)
    }
}
