//! Memory: the model proposes lessons, which join the draft like any other change. So they are shown as a diff, and
//! reach .kodr/MEMORY.md only as the user accepts them.

use crate::agent::Agent;
use crate::agent::question::transcript;
use crate::context::MAX_MEMORY_BYTES;
use crate::error::Result;
use crate::text::brief;
use crate::tokens::Budget;
use crate::workspace::MEMORY_PATH;
use crate::workspace::disk::{File, PLAIN};
use crate::{fail, prompt};

const MAX_NEW_LESSONS: usize = 3;
const MAX_LESSON_BYTES: usize = 240;

pub fn propose(agent: &mut Agent) -> Result<()> {
    let current = agent.toolbox.workspace.read(MEMORY_PATH)?;
    if current.as_ref().is_some_and(File::is_link) {
        fail!("{MEMORY_PATH} is a link; remove it");
    }
    let kept = current
        .as_ref()
        .map(|file| file.text().into_owned())
        .unwrap_or_default();
    let budget = Budget {
        bytes: 16_000,
        tokens: agent.model.window / 3,
    };
    let work = format!(
        "{}\n{}",
        agent.tasks.join("\n"),
        transcript(agent.conversation.messages().get(2..).unwrap_or_default())
    );
    let already = if kept.is_empty() {
        "(none)"
    } else {
        crate::text::tail(&kept, MAX_MEMORY_BYTES)
    };
    let reply = agent.ask_once(
        prompt!("memory"),
        &format!(
            "Already kept:\n{already}\n\nThe work:\n{}",
            budget.ends(&work)
        ),
        None,
    )?;

    let mut lessons: Vec<String> = kept.lines().map(String::from).collect();
    let known = lessons.len();
    let unmarked = |line: &'_ str| {
        line.trim()
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix(['-', '*', '.'])
            .map(String::from)
    };
    for lesson in reply
        .lines()
        .filter_map(unmarked)
        .filter(|lesson| lesson.starts_with(' '))
    {
        let line = format!("- {}", brief(&lesson, MAX_LESSON_BYTES));
        if lessons.len() < known + MAX_NEW_LESSONS
            && !lessons.iter().any(|old| old.eq_ignore_ascii_case(&line))
        {
            lessons.push(line);
        }
    }
    if lessons.len() == known {
        return agent.record.notice("the model proposed no new lessons");
    }
    // The oldest give way, which the diff shows.
    let mut size: usize = lessons.iter().map(|lesson| lesson.len() + 1).sum();
    lessons.retain(|lesson| {
        size <= MAX_MEMORY_BYTES || {
            size -= lesson.len() + 1;
            false
        }
    });
    let next = File::new(
        (lessons.join("\n") + "\n").into_bytes(),
        current.as_ref().map_or(PLAIN, |file| file.mode),
    );
    agent.toolbox.change(MEMORY_PATH, current, Some(next))
}
