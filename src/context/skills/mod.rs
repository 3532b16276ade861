//! Skills: folders of instructions that cost only a line each until one is wanted. The system prompt lists them, and
//! the model reads a SKILL.md as it would any file. A skill is only text: nothing in it is run, or changes a setting.

mod find;
mod front_matter;

pub use find::{all, look_up, named};

use super::scan::{Entry, State};
use super::{Context, Request};
use crate::error::Result;
use crate::message::Message;
use crate::text::{brief, counted, thousands};
use crate::tokens::Budget;
use crate::tools::skill_files::Skill;
use crate::workspace::Workspace;
use crate::{prompt, redact, sort};

/// In bytes. The descriptions are all cut to the first of these at which the list fits.
const DESCRIPTION_LIMITS: [usize; 5] = [1024, 500, 250, 120, 60];
const MAX_LIST_BYTES: usize = 16 << 10;
/// For a window that is not known.
const MAX_BODY_TOKENS: usize = 25_000;

impl Context {
    /// Adds the list to the system prompt. `entries` are the workspace's files, of which the skills' are left out.
    pub(super) fn list_skills(
        &mut self,
        workspace: &Workspace,
        request: Request,
        entries: &mut [Entry],
        budget: &mut Budget,
    ) {
        self.skills = all(workspace);
        for entry in entries {
            if entry.state == State::Listed && find::is_skills_file(&entry.path) {
                *entry = Entry::new(
                    &entry.path,
                    State::Skipped,
                    "part of a skill, sent when it is asked for",
                );
            }
        }
        let mut offered: Vec<&Skill> = self
            .skills
            .iter()
            .filter(|skill| skill.is_for_model)
            .collect();
        // A repository's many skills must not crowd out the user's own.
        sort::by_key(&mut offered, |skill| !skill.is_users);
        let share = budget.divided_by(4).at_most(MAX_LIST_BYTES);
        let (list, count) = fitted_list(&offered, request.has_tools, share);
        if count < offered.len() {
            workspace.notify(format!(
                "the model is told of only {count} of {}, to fit the budget; --skill takes any",
                counted(offered.len(), "skill")
            ));
        }
        if count > 0 {
            let how = match request.has_tools {
                true => prompt!("skills/by_tool"),
                false => prompt!("skills/by_reply"),
            };
            let section = format!("\n\n{} {how}{list}", prompt!("skills/list"));
            budget.spend(&section);
            self.notes += &section;
        }
    }

    /// The text of the skills that go with the task. `entries` gains their lines of `--show-files`.
    pub(super) fn send_skills(
        &mut self,
        workspace: &Workspace,
        request: Request,
        earlier: &[Message],
        entries: &mut Vec<Entry>,
    ) -> Vec<String> {
        let mut wanted = request.task.skills.clone();
        // A small model seldom thinks to ask.
        for skill in self
            .skills
            .iter()
            .filter(|skill| skill.is_for_model && !request.has_tools)
        {
            let words = request.task.prompt.split_whitespace();
            let mut words = words.map(|word| word.trim_matches(|c| !find::is_part_of_name(c)));
            if words.any(|word| word.eq_ignore_ascii_case(&skill.name)) {
                workspace.notify(format!(
                    "the task names the skill {}, so it is sent",
                    skill.name
                ));
                wanted.push(skill.clone());
            }
        }
        sort::by_key(&mut wanted, |skill| skill.folder.clone());
        wanted.dedup_by(|a, b| a.folder == b.folder);

        let tokens = request.window.map_or(MAX_BODY_TOKENS, |window| window / 3);
        let mut texts = Vec::new();
        for skill in &wanted {
            match text_of(skill, workspace, Budget::of_tokens(tokens / wanted.len())) {
                // It is paid for once, but the model must know that it is meant for this task too.
                Ok(text)
                    if earlier
                        .iter()
                        .any(|message| message.content.contains(&text)) =>
                {
                    self.reminders += &(order_to_follow(&skill.name) + "\n")
                }
                Ok(text) => {
                    let mut entry =
                        Entry::new(&skill.path(), State::Packed, "a skill, sent with the task");
                    entry.bytes = text.len() as u32;
                    entries.push(entry);
                    texts.push(text);
                }
                Err(error) => {
                    workspace.notify(format!("the skill {} is left out: {error}", skill.name))
                }
            }
        }
        // One past the limit on their number has files to read too.
        self.skills.append(&mut wanted);
        texts
    }
}

/// For a task that is no more than a skill, or whose skill has been sent before.
pub fn order_to_follow(name: &str) -> String {
    prompt!("skills/follow").replace("{name}", name)
}

/// A line for each skill, and how many there was room for.
fn fitted_list(skills: &[&Skill], with_paths: bool, budget: Budget) -> (String, usize) {
    let mut fitted = (String::new(), 0);
    for limit in DESCRIPTION_LIMITS {
        let mut left = budget;
        let lines = skills.iter().map(|skill| line(skill, with_paths, limit));
        let lines: Vec<String> = lines.take_while(|line| left.take(line)).collect();
        fitted = (lines.concat(), lines.len());
        if lines.len() == skills.len() {
            break;
        }
    }
    fitted
}

fn line(skill: &Skill, with_path: bool, limit: usize) -> String {
    // Blanked before it is cut, or half of a secret would pass for no secret.
    let description = brief(&redact::text(&skill.description), limit);
    let line = match with_path {
        true => format!("\n- {} ({}): {description}", skill.name, skill.path()),
        false => format!("\n- /{}: {description}", skill.name),
    };
    redact::text(line).into_owned()
}

fn text_of(skill: &Skill, workspace: &Workspace, budget: Budget) -> Result<String> {
    let whole = skill.heading() + &find::body(skill, &workspace.root)?;
    let whole = redact::text(whole);
    let kept = budget.head(&whole);
    if kept.len() == whole.len() {
        return Ok(format!("{kept}\n\n"));
    }
    workspace.notify(format!(
        "the skill {} is cut to {} of its {} bytes, to fit the window",
        skill.name,
        thousands(kept.len() as u64),
        thousands(whole.len() as u64)
    ));
    Ok(format!(
        "{kept}\n[truncated]\n[The rest is in {}.]\n\n",
        redact::text(skill.path())
    ))
}
