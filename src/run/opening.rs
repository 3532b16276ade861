//! The messages of a run's first request. A run and `--show-context` both get them here, so they cannot differ.

use super::resume::ResumedRun;
use crate::agent::history::closing;
use crate::context::scan::Entry;
use crate::context::{self, Task};
use crate::message::{Message, Reasoning, Role};
use crate::settings::Settings;
use crate::workspace::Workspace;
use crate::{keys, prompt};

pub struct FirstRequest {
    pub messages: Vec<Message>,
    pub tasks: Vec<String>,
    pub files: Vec<Entry>,
    pub notices: Vec<String>,
}

impl FirstRequest {
    /// `model` is its name and its window, if they are known. Without a task, the earlier conversation is all there is.
    pub fn new(
        task: Option<&Task>,
        earlier: ResumedRun,
        workspace: &mut Workspace,
        settings: &Settings,
        model: Option<(&str, usize)>,
    ) -> FirstRequest {
        let ResumedRun {
            mut messages,
            mut tasks,
            news,
            ..
        } = earlier;
        if model.is_some_and(|(name, _)| earlier.model.as_deref() != Some(name)) {
            // One model's signed reasoning is an error to another.
            messages
                .iter_mut()
                .filter(|message| message.reasoning.details.is_some())
                .for_each(|message| message.reasoning = Reasoning::default());
        }
        messages.extend(closing(&messages));
        let Some(task) = task else {
            return FirstRequest {
                messages,
                tasks,
                files: Vec::new(),
                notices: Vec::new(),
            };
        };

        // A model with tools can look for itself at what has changed. One without must be shown the files again.
        let knows_workspace = !messages.is_empty() && settings.tools;
        let context = context::gather(
            workspace,
            task,
            settings,
            model.map(|(_, window)| window),
            knows_workspace,
        );
        let system = Message::new(Role::System, keys::redact(context.system));
        match messages.first_mut() {
            None => messages.push(system),
            Some(first) if earlier.had_tools != settings.tools || task.system_prompt.is_some() => {
                *first = system
            }
            Some(_) => {} // Left as it was, byte for byte, so that the server's cache still holds.
        }
        let mut text = context.files;
        if !news.is_empty() {
            text += &format!("{} {}\n", prompt!("since"), news.join(" "));
        }
        // The task comes last, where a small model heeds it most.
        if !text.is_empty() || task.prompt.is_empty() {
            text += &format!("\n{}\n", prompt!("task"));
        }
        tasks.push(keys::redact(&task.prompt).into_owned());
        messages.push(Message::new(Role::User, keys::redact(text + &task.prompt)));
        FirstRequest {
            messages,
            tasks,
            files: context.entries,
            notices: context.notices,
        }
    }

    /// Everything in the messages but the task.
    pub fn context_text(&self) -> String {
        let mut text = self
            .messages
            .iter()
            .map(|message| message.content.as_str())
            .collect::<Vec<_>>()
            .join("\n\n");
        text.truncate(
            text.strip_suffix(self.tasks.last().map_or("", String::as_str))
                .map_or(text.len(), str::len),
        );
        text
    }
}
