//! A question that one key answers. A letter may also be the start of a reason, or a part of the next message, which
//! the user was typing when the question came up. So a key counts only if it follows the question, and stands alone.

use super::Console;
use super::keys::Key;
use super::painter::Frame;
use crate::error::Result;
use crate::os;
use std::time::{Duration, Instant};

/// Within a word, the next letter comes sooner than this.
const NEXT_LETTER: Duration = Duration::from_millis(400);
/// "a" is also a whole word, and what it allows lasts.
const NEXT_WORD: Duration = Duration::from_secs(1);
/// So soon after an answer, Enter is only a habit, and not meant for the next question.
const ENTER_BY_HABIT: Duration = Duration::from_secs(1);
const NO_ANSWER: &str = "That was no answer. Pause, then press one of the keys.";

impl Console<'_> {
    /// Returns the one of `words` whose first letter is pressed alone, or else the line that is typed.
    pub fn ask(&mut self, question: &str, words: &[&'static str]) -> Result<String> {
        let showing = |text, note| Frame {
            prompt: question,
            text,
            cursor: str::len(text),
            note,
        };
        let mut note = String::new();
        self.keyboard.set_all_aside();
        let word = loop {
            let frame = Frame {
                note: &note,
                ..showing("", "")
            };
            let key = self.next_key(&frame)?;
            match key {
                Key::CtrlC => return Err(self.interrupt(&frame)),
                Key::HangUp | Key::Escape | Key::CtrlD => break "no",
                // An arrow or a turn of the mouse's wheel would recall old messages into the next one.
                Key::Up | Key::Down => {}
                _ if self.keyboard.is_typing() => note = self.keep_for_message(key),
                Key::Enter | Key::Newline if self.has_just_answered() => {}
                Key::Enter | Key::Newline => break "no",
                Key::Char(_) | Key::Paste(_) => {
                    if let Some(word) = word_for(&key, words) {
                        self.painter.draw(&showing(&word[..1], ""));
                        if self.stands_alone(word) {
                            break word;
                        }
                    }
                    // From here on, only Enter decides. Escape leads back to the question.
                    self.keyboard.put_back(key);
                    if let Some(line) = self.read_answer(question)? {
                        return Ok(line);
                    }
                }
                _ => note = self.keep_for_message(key),
            }
        };
        self.keyboard.last_answer = Some(Instant::now());
        self.painter.finish(&showing(word, ""));
        Ok(word.to_owned())
    }

    /// Returns the note that tells the user so.
    fn keep_for_message(&mut self, key: Key) -> String {
        self.keyboard.set_aside(key);
        self.keyboard.set_all_aside();
        let typed = self.keyboard.preview(os::terminal_size().columns);
        format!("{NO_ANSWER}\n{typed}")
    }

    fn has_just_answered(&self) -> bool {
        self.keyboard
            .last_answer
            .is_some_and(|time| time.elapsed() < ENTER_BY_HABIT)
    }

    /// Whether the first letter of `word` was meant as that word. "you forgot the test" must not approve anything.
    fn stands_alone(&mut self, word: &str) -> bool {
        if !word.starts_with('a') {
            return self.keyboard.stays_silent(NEXT_LETTER);
        }
        // In the middle of a sentence, people stop to think after "a" for any length of time.
        !self.keyboard.has_unfinished_text() && self.keyboard.stays_silent(NEXT_WORD)
    }
}

fn word_for(key: &Key, words: &[&'static str]) -> Option<&'static str> {
    let Key::Char(letter) = key else {
        return None;
    };
    let is_meant = |word: &&str| word.starts_with(letter.to_ascii_lowercase());
    words.iter().copied().find(is_meant)
}
