//! Memory: the model proposes lessons, which join the draft like any other change. So they are shown as a diff, and
//! reach .kodr/MEMORY.md only as the user accepts them.

use crate::agent::Environment;
use crate::agent::history::{History, transcript};
use crate::context::MAX_MEMORY_BYTES;
use crate::error::Result;
use crate::text::{brief, tail};
use crate::tokens::Budget;
use crate::workspace::MEMORY_PATH;
use crate::workspace::disk::{File, PLAIN};
use crate::{fail, prompt, redact};

const MAX_NEW_LESSONS: usize = 3;
const MAX_LESSON_BYTES: usize = 240;
const MAX_TRANSCRIPT_BYTES: usize = 16_000;

pub fn propose(env: &mut Environment, work: &History) -> Result<()> {
    let current = env.context.workspace.read(MEMORY_PATH)?;
    let (kept, mode) = match &current {
        Some(file) if file.is_link() => fail!("{MEMORY_PATH} is a link; remove it"),
        Some(file) => (file.text().into_owned(), file.mode),
        None => (String::new(), PLAIN),
    };
    let reply = env.ask_once(
        prompt!("memory"),
        &question(&redact::text(&kept), work, env.model.window),
        None,
    )?;

    let mut lessons: Vec<String> = kept.lines().map(String::from).collect();
    let known = lessons.len();
    for lesson in reply.lines().filter_map(list_item) {
        let line = format!("- {}", brief(lesson, MAX_LESSON_BYTES));
        let is_new = !lessons.iter().any(|old| old.eq_ignore_ascii_case(&line));
        // A stand-in means nothing to a later run, and the secret itself has no place in a lesson.
        let has_secret = redact::first_stand_in(&line).is_some();
        if is_new && !has_secret && lessons.len() < known + MAX_NEW_LESSONS {
            lessons.push(line);
        }
    }
    if lessons.len() == known {
        env.front().notice("the model proposed no new lessons");
        return Ok(());
    }
    let next = File::new(newest_that_fit(&lessons).into_bytes(), mode);
    env.context.change(MEMORY_PATH, current, Some(next))
}

fn question(kept: &str, work: &History, window: usize) -> String {
    // The first two messages are the system prompt and the packed files, which teach nothing.
    let turns = work.messages.get(2..).unwrap_or(&[]);
    let story = format!("{}\n{}", work.tasks.join("\n"), transcript(turns));
    let budget = Budget {
        bytes: MAX_TRANSCRIPT_BYTES,
        tokens: window / 3,
    };
    let already = if kept.is_empty() {
        "(none)"
    } else {
        tail(kept, MAX_MEMORY_BYTES)
    };
    format!(
        "Already kept:\n{already}\n\nThe work:\n{}",
        budget.ends(&story)
    )
}

/// The text after "- ", "* " or "1. ". Any other line is the model's own chatter.
fn list_item(line: &str) -> Option<&str> {
    let after_number = line.trim().trim_start_matches(|c: char| c.is_ascii_digit());
    after_number
        .strip_prefix(['-', '*', '.'])?
        .strip_prefix(' ')
}

/// The oldest lessons give way, which the diff shows.
fn newest_that_fit(lessons: &[String]) -> String {
    let mut text = String::new();
    for lesson in lessons.iter().rev() {
        if text.len() + lesson.len() + 1 > MAX_MEMORY_BYTES {
            break;
        }
        text = format!("{lesson}\n{text}");
    }
    text
}
