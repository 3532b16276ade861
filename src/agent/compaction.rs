//! Making room in the window, cheapest way first: drop packed files and old results, then summarise the old turns,
//! and only then cut the newest. The tasks, the latest turns and the list of changed files survive word for word.
//! Each compaction costs the server's prompt cache, so it goes deep, to be needed rarely.

use super::Agent;
use super::question::transcript;
use crate::error::{Kind, Result};
use crate::event::Event;
use crate::message::{Call, Message, Reasoning, Role};
use crate::model::conversation::tokens_of;
use crate::prompt;
use crate::text::brief;
use crate::tokens::Budget;
use serde_json::Value;

/// Old results and arguments shorter than this stay: they say what was done, and cost little.
const SHORT_BYTES: usize = 160;
/// In tokens.
const SHORTEST_WORTH_SUMMARY: usize = 200;
const SUMMARY_HEADING: &str = "\nSummary of the earlier turns:\n";

impl Agent<'_> {
    /// Brings the conversation well under `limit` tokens if it can. Returns whether anything was freed.
    pub fn compact(&mut self, limit: usize) -> Result<bool> {
        let tokens_before = self.conversation.tokens();
        let [system, opening, turns @ ..] = self.conversation.messages() else {
            return Ok(false);
        };
        let (system, original_size) = (system.clone(), self.size(self.conversation.messages()));
        let mut summary = self.summary_in(opening);
        let budget_after = |agent: &Agent, start: &[Message]| {
            limit.saturating_sub(
                agent.conversation.scaled(agent.conversation.tool_tokens()) + agent.size(start),
            )
        };
        let free = budget_after(self, &[system.clone(), self.opening("")]);

        let (old, latest) = turns.split_at(self.start_of_latest(turns, free / 4));
        let (mut thinned, mut latest): (Vec<Message>, Vec<Message>) =
            (old.iter().map(thin).collect(), latest.to_vec());
        let kept_size = self.size(&latest) + self.size(&[Message::new(Role::User, &*summary)]);
        if self.size(&thinned) > (free / 8).max(SHORTEST_WORTH_SUMMARY)
            && self.size(&thinned) + kept_size > free / 2
        {
            let transcript = format!("{summary}\n{}", transcript(old));
            summary = self.summarise(&transcript, (free / 6).min(1000))?;
            thinned.clear();
        }
        let mut messages = [vec![system, self.opening(&summary)], thinned].concat();
        let was_cut = self.cut_to_fit(&mut latest, budget_after(self, &messages));
        let in_view = if was_cut {
            Vec::new()
        } else {
            paths_in_calls(&latest)
        };
        messages.append(&mut latest);
        if self.size(&messages) >= original_size {
            return Ok(false);
        }
        self.toolbox
            .workspace
            .seen
            .files
            .retain(|path, _| in_view.contains(path));
        self.replace_history(messages)?;
        self.record.summary.compactions += 1;
        self.record.emit(&Event::Compaction {
            tokens_before,
            tokens_after: self.conversation.tokens(),
        })?;
        Ok(true)
    }

    fn size(&self, messages: &[Message]) -> usize {
        self.conversation
            .scaled(messages.iter().map(tokens_of).sum())
    }

    /// The first user message, without its packed files.
    fn opening(&self, summary: &str) -> Message {
        let mut text = self.tasks_text();
        let changed = self.toolbox.workspace.draft.files();
        if !changed.is_empty() {
            let budget = Budget::of_tokens(self.model.window / 3);
            text += &format!(
                "\nFiles changed so far: {}",
                budget.ends(&changed.join(", "))
            );
        }
        Message::new(
            Role::User,
            if summary.is_empty() {
                text
            } else {
                text + SUMMARY_HEADING + summary
            },
        )
    }

    /// The current task whole, and as many of the earlier ones as fit a tenth of the window, the first of them first.
    fn tasks_text(&self) -> String {
        let (current, earlier) = self
            .tasks
            .split_last()
            .map_or(("", &[][..]), |(last, rest)| (last, rest));
        let mut budget = Budget::of_tokens(self.model.window / 10);
        let mut kept: Vec<usize> = (0..earlier.len())
            .take(1)
            .chain((1..earlier.len()).rev())
            .collect();
        kept.retain(|index| budget.take(&earlier[*index]) || *index == 0);
        kept.sort_unstable();
        let earlier: String = kept
            .into_iter()
            .map(|index| format!("Earlier task:\n{}\n\n", earlier[index]))
            .collect();
        format!(
            "{earlier}{}\n{current}\n\n{}",
            prompt!("task"),
            prompt!("compacted")
        )
    }

    fn summary_in(&self, opening: &Message) -> String {
        let after_note = opening
            .content
            .rsplit_once(prompt!("compacted"))
            .map_or("", |(_, rest)| rest);
        after_note
            .split_once(SUMMARY_HEADING)
            .map_or("", |(_, summary)| summary)
            .to_owned()
    }

    /// The latest turns start at an assistant message, so that calls stay with their results. The last always counts.
    fn start_of_latest(&self, turns: &[Message], budget: usize) -> usize {
        let (mut start, mut size) = (turns.len(), 0);
        for (index, message) in turns.iter().enumerate().rev() {
            size += self.size(std::slice::from_ref(message));
            if size > budget && start < turns.len() {
                break;
            } else if message.role == Role::Assistant {
                start = index;
            }
        }
        start
    }

    fn summarise(&mut self, transcript: &str, tokens: usize) -> Result<String> {
        let limit = self
            .model
            .prompt_limit(self.settings)
            .min(self.conversation.tokens());
        let budget = Budget::of_tokens((limit * 2 / 3) * 1000 / self.conversation.scaled(1000));
        let text = budget.ends(&format!(
            "{}\n\n{transcript}",
            self.tasks
                .last()
                .map_or(String::new(), |task| brief(task, 600))
        ));
        let phase = self.record.enter_phase("compaction")?;
        let outcome = self.ask_once(prompt!("summarise"), &text, Some(tokens.max(256)));
        self.record.enter_phase(phase)?;
        let budget = Budget::of_tokens(tokens);
        match outcome {
            Ok(summary) if !summary.is_empty() => return Ok(budget.head(&summary).to_owned()),
            Err(error) if matches!(error.kind, Kind::Interrupted | Kind::Budget) => {
                return Err(error);
            }
            Ok(_) => self
                .record
                .notice("the model gave no summary; keeping the ends of the old turns instead")?,
            Err(error) => self.record.notice(&format!(
                "no summary ({error}); keeping the ends of the old turns instead"
            ))?,
        }
        Ok(budget.ends(transcript))
    }

    /// The last resort, for a latest turn that alone is too large. Returns whether anything was cut.
    fn cut_to_fit(&self, latest: &mut [Message], budget: usize) -> bool {
        if self.size(latest) <= budget {
            return false;
        }
        for message in latest
            .iter_mut()
            .filter(|message| message.role == Role::Assistant)
        {
            *message = thin(message);
        }
        // The task is never cut here: it is whole in the opening message.
        let mut share = budget;
        while self.size(latest) > budget && share > 16 {
            share = share * 2 / 3;
            for message in latest
                .iter_mut()
                .filter(|message| message.role != Role::Assistant)
            {
                message.content = Budget::of_tokens(share).ends(&message.content);
            }
        }
        true
    }
}

fn paths_in_calls(turns: &[Message]) -> Vec<String> {
    let path = |call: &Call| {
        Some(
            serde_json::from_str::<Value>(&call.arguments).ok()?["path"]
                .as_str()?
                .to_owned(),
        )
    };
    turns
        .iter()
        .flat_map(|message| &message.calls)
        .filter_map(path)
        .collect()
}

/// The message without its bulk: long results, file contents in arguments, and reasoning.
fn thin(message: &Message) -> Message {
    let content = match message.role {
        _ if message.content.len() <= SHORT_BYTES => message.content.clone(),
        Role::Tool => prompt!("dropped").to_owned(),
        _ => Budget::of_bytes(4 * SHORT_BYTES).ends(&message.content),
    };
    let mut calls = message.calls.clone();
    for call in calls
        .iter_mut()
        .filter(|call| call.arguments.len() > SHORT_BYTES)
    {
        // Long values are left out, not shortened: a model would copy a shortened file.
        let mut arguments: serde_json::Map<String, Value> =
            serde_json::from_str(&call.arguments).unwrap_or_default();
        arguments.retain(|_, value| value.to_string().len() <= SHORT_BYTES);
        call.arguments = Value::Object(arguments).to_string();
    }
    Message {
        role: message.role,
        content,
        calls,
        call_id: message.call_id.clone(),
        reasoning: Reasoning::default(),
    }
}
