//! Freeing space in the window, cheapest way first: drop packed files and old results, then summarise the old turns,
//! and only then cut the newest. The tasks, the latest turns, the list of changed files, the user's images, the
//! skills in use and the attachments that no tool can read survive word for word.
//! Each compaction costs the server's prompt cache, so it goes deep, to be needed rarely.

use super::Agent;
use super::history::transcript;
use crate::error::{Kind, Result};
use crate::event::{Event, Live, Phase};
use crate::message::{Call, Image, Message, Role};
use crate::model::conversation::tokens_of;
use crate::prompt;
use crate::text::brief;
use crate::tokens::Budget;
use crate::tools::json::Json;

/// Old results and arguments shorter than this stay: they say what was done, and cost little.
const SHORT_BYTES: usize = 160;
/// In tokens. Less than this is not worth a request.
const SHORTEST_WORTH_SUMMARY: usize = 200;
const LONGEST_SUMMARY: usize = 1000;
const SUMMARY_HEADING: &str = "\nSummary of the earlier turns:\n";

impl Agent<'_> {
    /// Brings the conversation well under `limit` tokens if it can. Returns whether anything was freed.
    pub fn compact(&mut self, limit: usize) -> Result<bool> {
        let tokens_before = self.conversation.tokens();
        let original = self.conversation.messages();
        let original_size = self.size(original);
        let [system, opening, turns @ ..] = original else {
            return Ok(false);
        };
        let system = system.clone();
        let mut summary = summary_in(opening).to_owned();
        // For `/compact`, `limit` is only the present size. What the user gave goes only if the window is full.
        let real_limit = self
            .env
            .model
            .prompt_limit()
            .min(self.conversation.ceiling)
            .max(limit);
        let attachments = self.attachments_to_keep(real_limit);
        let free = self.left_after(
            &[system.clone(), self.opening("", &attachments, &[])],
            limit,
        );

        // First way: the old turns lose their bulk.
        let (old, latest) = turns.split_at(self.start_of_latest(turns, free / 4));
        let room = (real_limit / 2).min((free + real_limit - limit) * 3 / 4);
        let images = self.images_to_keep(&original[..original.len() - latest.len()], latest, room);
        let free = free.saturating_sub(images.iter().map(Image::tokens).sum());
        let mut thinned: Vec<Message> = old
            .iter()
            .map(|message| thin(&without_attachments(message)))
            .collect();
        let mut latest: Vec<Message> = latest
            .iter()
            .map(|message| self.copy_of_latest(message, limit))
            .collect();

        // Second way: they become a summary.
        let kept_size = self.size(&latest) + self.size(&[Message::new(Role::User, &*summary)]);
        let is_worth_summary = self.size(&thinned) > (free / 8).max(SHORTEST_WORTH_SUMMARY);
        if is_worth_summary && self.size(&thinned) + kept_size > free / 2 {
            let transcript = format!("{summary}\n{}", transcript(old));
            summary = self.summarise(&transcript, (free / 6).min(LONGEST_SUMMARY))?;
            thinned.clear();
        }

        // Third way: the latest turns are cut too.
        let mut messages = vec![system, self.opening(&summary, &attachments, &images)];
        messages.append(&mut thinned);
        self.cut_to_fit(&mut latest, self.left_after(&messages, limit));
        messages.append(&mut latest);
        if self.size(&messages) >= original_size {
            return Ok(false);
        }

        self.forget_files_not_in(&messages);
        self.replace_messages(messages)?;
        self.env.record.summary.compactions += 1;
        let tokens_after = self.conversation.tokens();
        self.env.front().event(&Event::Compaction {
            tokens_before,
            tokens_after,
        });
        let (used, size) = (tokens_after, self.env.model.window);
        self.env
            .front()
            .event(&Event::Live(Live::Window { used, size }));
        Ok(true)
    }

    /// A reply that is larger than the whole window cannot stay, so its bulk is not even copied.
    fn copy_of_latest(&self, message: &Message, limit: usize) -> Message {
        if message.role == Role::Assistant && self.conversation.scaled(tokens_of(message)) > limit {
            return thin(message);
        }
        without_attachments(message)
    }

    /// A model must not rewrite a file from what it can no longer see. A last page does not count for those before it.
    fn forget_files_not_in(&mut self, messages: &[Message]) {
        let mut in_view: Vec<String> = Vec::new();
        for message in messages {
            in_view.push(message.content.clone());
            in_view.extend(message.calls.iter().filter_map(written_content));
        }
        let workspace = &mut self.env.context.workspace;
        let mut files = std::mem::take(&mut workspace.seen.files);
        files.retain(|path, _| match workspace.read(path) {
            Ok(Some(file)) => {
                let text = file.text();
                in_view.iter().any(|shown| shown.contains(&*text))
            }
            _ => false,
        });
        workspace.seen.files = files;
    }

    fn size(&self, messages: &[Message]) -> usize {
        self.conversation
            .scaled(messages.iter().map(tokens_of).sum())
    }

    /// What is left of `limit` after the tool schemas and `start`.
    fn left_after(&self, start: &[Message], limit: usize) -> usize {
        let schemas = self.conversation.scaled(self.conversation.tool_tokens());
        limit.saturating_sub(schemas + self.size(start))
    }

    /// Oldest first. They get half of the space at most, and the newest come first to that.
    fn attachments_to_keep(&self, limit: usize) -> Vec<String> {
        let mut budget = Budget::of_tokens(limit / 2);
        let mut kept: Vec<String> = Vec::new();
        let messages = self.conversation.messages().iter();
        for attachment in messages.flat_map(|message| &message.attachments).rev() {
            if kept.contains(attachment) {
                continue; // A chat sends its files again with each turn.
            }
            if budget.take(attachment) {
                kept.insert(0, attachment.clone());
            } else {
                let heading = brief(attachment.lines().next().unwrap_or(attachment), 200);
                self.env.front().notice(&format!(
                    "compaction drops {heading}, for lack of room; give it again with --file or --skill"
                ));
            }
        }
        kept
    }

    /// The first user message, without the packed files that can be read again.
    fn opening(&self, summary: &str, attachments: &[String], images: &[Image]) -> Message {
        let mut text = attachments.concat() + &Image::labels(images) + &self.tasks_text();
        let changed = self.env.context.workspace.draft.files();
        if !changed.is_empty() {
            let budget = Budget::of_tokens(self.env.model.window / 3);
            text += &format!(
                "\nFiles changed so far: {}",
                budget.ends(&changed.join(", "))
            );
        }
        if !summary.is_empty() {
            text = text + SUMMARY_HEADING + summary;
        }
        Message {
            attachments: attachments.to_vec(),
            images: images.to_vec(),
            ..Message::new(Role::User, text)
        }
    }

    /// The current task and the first one whole, and as many of the latest others as fit a tenth of the window.
    fn tasks_text(&self) -> String {
        let (current, earlier) = match self.tasks.split_last() {
            Some((current, earlier)) => (current.as_str(), earlier),
            None => ("", &[][..]),
        };
        let mut kept: Vec<&String> = Vec::new();
        if let Some((first, others)) = earlier.split_first() {
            let mut budget = Budget::of_tokens(self.env.model.window / 10);
            budget.take(first);
            kept.extend(others.iter().rev().filter(|task| budget.take(task)));
            kept.push(first);
        }
        let mut text = String::new();
        for task in kept.into_iter().rev() {
            text += &format!("Earlier task:\n{task}\n\n");
        }
        format!(
            "{text}{}\n{current}\n\n{}",
            prompt!("task"),
            prompt!("compacted")
        )
    }

    /// The latest turns start at an assistant message, so that calls stay with their results. The last always counts.
    fn start_of_latest(&self, turns: &[Message], tokens: usize) -> usize {
        let mut start = turns.len();
        let mut size = 0;
        for (index, message) in turns.iter().enumerate().rev() {
            size += self.size(std::slice::from_ref(message));
            if size > tokens && start < turns.len() {
                break;
            }
            if message.role == Role::Assistant {
                start = index;
            }
        }
        start
    }

    fn summarise(&mut self, transcript: &str, tokens: usize) -> Result<String> {
        // The question must fit the window that has just proved too small, by the server's way of counting.
        let limit = self
            .env
            .model
            .prompt_limit()
            .min(self.conversation.tokens());
        let question_budget =
            Budget::of_tokens((limit * 2 / 3) * 1000 / self.conversation.scaled(1000));
        let task = self
            .tasks
            .last()
            .map_or(String::new(), |task| brief(task, 600));
        let question = question_budget.ends(&format!("{task}\n\n{transcript}"));

        let phase = self.env.record.enter_phase(Phase::Compaction);
        let outcome = self
            .env
            .ask_once(prompt!("summarise"), &question, Some(tokens.max(256)));
        self.env.record.enter_phase(phase);

        let budget = Budget::of_tokens(tokens);
        let trouble = match outcome {
            Ok(summary) if !summary.is_empty() => return Ok(budget.head(&summary).to_owned()),
            Err(error) if matches!(error.kind, Kind::Interrupted | Kind::Budget) => {
                return Err(error);
            }
            Ok(_) => "the model gave no summary".to_owned(),
            Err(error) => format!("no summary ({error})"),
        };
        self.env.front().notice(&format!(
            "{trouble}; keeping the ends of the old turns instead"
        ));
        Ok(budget.ends(transcript))
    }

    /// The last resort, for a latest turn that alone is too large.
    fn cut_to_fit(&self, latest: &mut [Message], tokens: usize) {
        if self.size(latest) <= tokens {
            return;
        }
        for message in latest
            .iter_mut()
            .filter(|message| message.role == Role::Assistant)
        {
            *message = thin(message);
        }
        // An image cannot be cut, and its cost must not be made up for by cutting all text away.
        let mut room = tokens * 2 / 3;
        for result in latest
            .iter_mut()
            .rev()
            .filter(|message| message.role == Role::Tool)
        {
            for image in std::mem::take(&mut result.images) {
                if let Some(rest) = room.checked_sub(image.tokens()) {
                    room = rest;
                    result.images.push(image);
                } else {
                    result.content += &image.note_of_absence();
                    self.env.front().notice(&format!(
                        "the window has no room for the image {}",
                        image.name
                    ));
                }
            }
        }
        // The task is never cut here: it is whole in the opening message.
        let mut share = tokens;
        while self.size(latest) > tokens && share > 16 {
            share = share * 2 / 3;
            for message in latest
                .iter_mut()
                .filter(|message| message.role != Role::Assistant)
            {
                message.content = Budget::of_tokens(share).ends(&message.content);
            }
        }
    }
}

/// The summary that an earlier compaction left, if any. It is looked for after kodr's note, since a task could hold
/// the same heading.
fn summary_in(opening: &Message) -> &str {
    let Some((_, after_note)) = opening.content.rsplit_once(prompt!("compacted")) else {
        return "";
    };
    after_note
        .split_once(SUMMARY_HEADING)
        .map_or("", |(_, summary)| summary)
}

/// They move to the opening message, where nothing cuts them.
fn without_attachments(message: &Message) -> Message {
    let mut message = message.clone();
    for attachment in std::mem::take(&mut message.attachments) {
        message.content = message.content.replacen(&attachment, "", 1);
        // Some servers refuse an empty result.
        if message.content.is_empty() {
            message.content = prompt!("moved_up").to_owned();
        }
    }
    message
}

/// The whole file that a call holds, if it does.
fn written_content(call: &Call) -> Option<String> {
    let arguments = Json::parse(&call.arguments)?;
    Some(arguments.get(&["content"])?.text()?.to_owned())
}

/// The message without its bulk: long results, file contents in arguments, and reasoning.
fn thin(message: &Message) -> Message {
    let content = match message.role {
        Role::Tool if !message.images.is_empty() => prompt!("dropped").to_owned(),
        _ if message.content.len() <= SHORT_BYTES => message.content.clone(),
        Role::Tool => prompt!("dropped").to_owned(),
        _ => Budget::of_bytes(4 * SHORT_BYTES).ends(&message.content),
    };
    let arguments: Vec<String> = message.calls.iter().map(short_arguments).collect();
    let mut thinned = message.shortened_to(content);
    for (call, arguments) in thinned.calls.iter_mut().zip(arguments) {
        call.arguments = arguments;
    }
    thinned
}

/// Long values are left out, not shortened: a model would copy a shortened file.
fn short_arguments(call: &Call) -> String {
    if call.arguments.len() > SHORT_BYTES
        && let Some(Json::Map(mut arguments)) = Json::parse(&call.arguments)
    {
        arguments.retain(|(_, value)| match value.text() {
            Some(text) => text.len() <= SHORT_BYTES,
            None => value.encoded().len() <= SHORT_BYTES,
        });
        return Json::Map(arguments).encoded();
    }
    call.arguments.clone()
}
