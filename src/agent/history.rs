//! A conversation apart from any agent, and changes to an agent's. Each change reaches the journal first, so that a
//! run can be continued from any point.

use super::files::Wanted;
use super::progress::Progress;
use super::{Agent, Environment};
use crate::context::instructions;
use crate::error::Result;
use crate::message::{Message, Role};
use crate::model::conversation::Conversation;
use crate::prompt;
use crate::record::Record;
use crate::record::journal::Entry;
use crate::redact;
use crate::text::brief;
use crate::tokens::Budget;
use crate::tools::ToolSet;
use crate::workspace::seen::SeenFiles;
use std::borrow::Cow;

/// How the model is asked to make its changes.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ReplyFormat {
    #[default]
    ToolCalls,
    /// It has no tools, and writes the files into its reply.
    Files,
}

/// What an agent starts from, and what it leaves.
#[derive(Clone, Default)]
pub struct History {
    pub messages: Vec<Message>,
    /// What the user has asked for, oldest first.
    pub tasks: Vec<String>,
    pub format: ReplyFormat,
}

impl History {
    pub fn of_question(instructions: &str, question: &str) -> History {
        let question: &str = &redact::text(question);
        History {
            messages: vec![
                Message::new(Role::System, instructions),
                Message::new(Role::User, question),
            ],
            tasks: vec![question.to_owned()],
            format: ReplyFormat::ToolCalls,
        }
    }

    /// Adds what a stopped conversation lacks before the user can speak again: a result for every call, and a last
    /// word from the assistant. Strict templates refuse a history without them.
    pub fn close(&mut self) {
        let messages = &mut self.messages;
        let results = messages
            .iter()
            .rev()
            .take_while(|message| message.role == Role::Tool)
            .count();
        if let Some(caller) = messages.iter().nth_back(results) {
            let unanswered = caller.calls.iter().skip(results);
            let missing: Vec<Message> = unanswered
                .map(|call| Message::result(&call.id, prompt!("not_run")))
                .collect();
            messages.extend(missing);
        }
        if messages
            .last()
            .is_some_and(|last| matches!(last.role, Role::User | Role::Tool))
        {
            messages.push(Message::new(Role::Assistant, prompt!("stopped")));
        }
    }
}

impl<'a> Agent<'a> {
    pub fn new(env: Environment<'a>, tools: ToolSet, history: History) -> Agent<'a> {
        let History {
            messages,
            tasks,
            format,
        } = history;
        let schemas = match format {
            ReplyFormat::ToolCalls => tools.schemas(),
            ReplyFormat::Files => tools.external_schemas(),
        };
        let conversation = Conversation::new(env.model.dialect, schemas, messages);
        Agent {
            env,
            tools,
            format,
            conversation,
            tasks,
            progress: Progress::default(),
            may_change_over: false,
            guards_tests: false,
            wanted: Wanted::Answer,
        }
    }

    pub fn add(&mut self, mut message: Message) -> Result<()> {
        // A result was blanked by the dispatch. kodr's own messages may quote a file or a test too.
        if message.role == Role::User {
            message.content = redact::text(message.content).into_owned();
        }
        self.env.record.add_message(&message)?;
        self.conversation.push(message);
        save_seen(self.env.record, &mut self.env.context.workspace.seen)
    }

    /// What goes with the result of a call about `path`: the instructions for its folders that the model lacks.
    pub(super) fn instructions_for(&mut self, path: Option<&str>) -> String {
        let context = &mut *self.env.context;
        let path = path.filter(|_| context.sends_instructions);
        let Some(Ok(path)) = path.map(|path| context.workspace.resolve(path)) else {
            return String::new();
        };
        let mut text = String::new();
        for section in instructions::for_path(&context.workspace, &path, context.budget) {
            if !section.is_in(self.conversation.messages()) {
                text += &section.text;
            }
        }
        context.workspace.deliver_notices(context.front);
        text
    }

    pub(super) fn replace_messages(&mut self, messages: Vec<Message>) -> Result<()> {
        save_history(
            self.env.record,
            0,
            &messages,
            &mut self.env.context.workspace.seen,
        )?;
        self.conversation.replace(messages);
        Ok(())
    }

    pub fn format(&self) -> ReplyFormat {
        self.format
    }

    /// An estimate of the conversation's size.
    pub fn tokens(&self) -> usize {
        self.conversation.tokens()
    }

    /// `earlier` is what `into_history` gave with the history that this agent's starts with.
    pub fn go_on_from(&mut self, earlier: Conversation) {
        self.conversation.go_on_from(earlier);
    }

    pub fn into_history(mut self) -> (History, Conversation) {
        let history = History {
            messages: self.conversation.take_messages(),
            tasks: self.tasks,
            format: self.format,
        };
        (history, self.conversation)
    }
}

/// Saves a whole conversation, whose first `earlier` messages the run's shared log has already.
pub fn save_history(
    record: &Record,
    earlier: usize,
    messages: &[Message],
    seen: &mut SeenFiles,
) -> Result<()> {
    for message in messages {
        record.save_images(message)?;
    }
    let messages = Cow::Borrowed(&messages[earlier..]);
    record.add_for_continuing(&Entry::History { earlier, messages })?;
    // What the model has seen belongs to a conversation, so it is saved anew with it.
    seen.mark_all_unsaved();
    save_seen(record, seen)
}

fn save_seen(record: &Record, seen: &mut SeenFiles) -> Result<()> {
    for path in std::mem::take(&mut seen.unsaved) {
        let entry = seen
            .files
            .get(&path)
            .map(|file| (Cow::from(path.as_str()), *file));
        record.add_for_continuing(&Entry::Seen { seen: entry })?;
    }
    Ok(())
}

/// The turns as plain text for another agent to read, with each piece kept short.
pub fn transcript(turns: &[Message]) -> String {
    let mut text = String::new();
    for message in turns {
        text += &format!(
            "{:?}: {}",
            message.role,
            Budget::of_bytes(600).ends(&message.content)
        );
        for call in &message.calls {
            text += &format!(" [{} {}]", call.name, brief(&call.arguments, 200));
        }
        text.push('\n');
    }
    text
}
