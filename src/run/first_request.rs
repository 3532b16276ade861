//! The messages of a run's first request. A run and `--show-context` both get them here, so they cannot differ.

use crate::agent::files::{Wanted, asks_for_commit_message};
use crate::agent::history::{History, ReplyFormat};
use crate::context::scan::{Entry, State};
use crate::context::{self, Request, Task, instructions};
use crate::message::{Image, Message, Role};
use crate::settings::DEFAULT_CONTEXT_BYTES;
use crate::tools::skill_files::Skill;
use crate::workspace::Workspace;
use crate::{prompt, redact};

pub struct FirstRequest {
    pub history: History,
    /// How many of its messages are the earlier conversation's, unchanged.
    pub inherited: usize,
    /// The text of the other messages, without the task.
    pub new_context: String,
    after_task: String,
    /// Only for a preview.
    pub mcp_schemas: Option<String>,
    /// What became of each file of the workspace.
    pub files: Vec<Entry>,
    pub notices: Vec<String>,
    pub skills: Vec<Skill>,
}

impl FirstRequest {
    /// `news` is what the model must be told has happened since the `earlier` conversation.
    pub fn new(
        earlier: &History,
        news: &[String],
        mut request: Request,
        workspace: &mut Workspace,
    ) -> FirstRequest {
        let Task {
            prompt,
            system_prompt,
            ..
        } = request.task;
        let format = if request.has_tools {
            ReplyFormat::ToolCalls
        } else {
            ReplyFormat::Files
        };
        // The diff says it all. Shown code as well, a small model sets about mending that.
        if asks_for_commit_message(request.task)
            && request.settings.max_context_bytes == DEFAULT_CONTEXT_BYTES
        {
            request.settings.max_context_bytes = 0;
        }
        let mut context = context::gather(workspace, request, &earlier.messages);

        let mut messages = earlier.messages.clone();
        let mut inherited = messages.len();
        let mut new_context = String::new();
        // A conversation keeps the base prompt that it began with, but the instructions are always the present ones.
        let base = match messages.first() {
            Some(system) if earlier.format == format && system_prompt.is_none() => {
                instructions::base_of(&system.content)
            }
            _ => &context.base_prompt,
        };
        let system = Message::new(Role::System, format!("{base}{}", context.notes));
        // While it stays the same, byte for byte, the server's cache still holds.
        if messages.first() != Some(&system) {
            new_context = format!("{}\n\n", system.content);
            messages.splice(..messages.len().min(1), [system]);
            inherited = 0;
        }

        let mut text = context.files;
        let images = &request.task.images;
        text += &Image::labels(images);
        for image in images {
            let mut entry = Entry::new(&image.name, State::Packed, "sent as an image");
            entry.bytes = image.bytes.len() as u32;
            context.entries.retain(|other| other.path != image.name);
            context.entries.push(entry);
        }
        if !news.is_empty() {
            text += &format!("{} {}\n", prompt!("since"), redact::text(news.join(" ")));
        }
        if !request.about_test.is_empty() {
            text += &format!("\n{}\n", redact::text(request.about_test));
        }
        // The task comes last, where a small model heeds it most.
        if !text.is_empty() || prompt.is_empty() {
            text += &format!("\n{}\n", prompt!("task"));
        }
        let task = redact::text(prompt).into_owned();
        new_context += &text;
        // A small model has forgotten the system prompt by the end of the files.
        let wants_code = !request.has_tools
            && system_prompt.is_none()
            && Wanted::by(request.task) == Wanted::Change;
        let after_task = if wants_code {
            format!("\n\n{}", prompt!("reply_with_code"))
        } else {
            String::new()
        };
        new_context += &after_task;
        // An image that is given again is paid for once.
        let is_new = |image: &&Image| {
            !messages.iter().any(|earlier| {
                earlier.role == Role::User && earlier.shown_images().any(|other| other == *image)
            })
        };
        let images = images.iter().filter(is_new).cloned().collect();
        messages.push(Message {
            images,
            attachments: context.out_of_reach,
            ..Message::new(Role::User, format!("{text}{task}{after_task}"))
        });

        let mut tasks = earlier.tasks.clone();
        tasks.push(task);
        FirstRequest {
            history: History {
                messages,
                tasks,
                format,
            },
            inherited,
            new_context,
            after_task,
            mcp_schemas: None,
            files: context.entries,
            notices: context.notices,
            skills: context.skills,
        }
    }

    /// Everything in the messages but the task.
    pub fn whole_context(&self) -> String {
        let contents: Vec<&str> = self
            .history
            .messages
            .iter()
            .map(|message| message.content.as_str())
            .collect();
        let mut text = contents.join("\n\n");
        let task_end = text.len() - self.after_task.len();
        let task_length = self.history.tasks.last().map_or(0, String::len);
        text.replace_range(task_end - task_length..task_end, "");
        text
    }
}
