//! `session/prompt`: the files that come with a message, its turn, and the reason that the turn has stopped.

use super::EditorSession;
use crate::agent::guard::WAS_CUT;
use crate::cli::chat::conversation::Conversation;
use crate::cli::chat::mentions;
use crate::cli::task::checked_attachment;
use crate::context::Attachment;
use crate::error::{Error, Kind, Result};
use crate::event::Frontend;
use crate::os;
use crate::ui::acp::blocks::{self, Given};
use crate::ui::acp::object::{Object, object};
use crate::workspace::Workspace;
use crate::workspace::secret_files::refuse_private_key;
use serde_json::Value;

impl EditorSession {
    pub fn prompt(&self, blocks: &Value) -> Result<Object> {
        let read = blocks::read(blocks, &self.panel.root);
        let mut prompt = read.map_err(|error| Error::usage(error.message))?;
        self.mode_of_turn.set(Some(self.mode.get()));
        let result = self.work(&mut |conversation| {
            self.attach(std::mem::take(&mut prompt.files), conversation)?;
            match prompt.is_typed {
                true => conversation.respond(&prompt.text),
                false => conversation.send(&prompt.text),
            }
        });
        self.mode_of_turn.set(None);
        let reason = self.stop_reason(result, prompt.is_typed && prompt.text.starts_with('/'));
        self.panel.end_prompt();
        reason.map(stopped)
    }

    fn stop_reason(&self, result: Result<()>, is_command: bool) -> Result<&'static str> {
        let failure = self.panel.take_failure();
        if os::interrupted() {
            return Ok("cancelled");
        }
        // What is no fault of kodr's or of the server's is said in the conversation, as chat says it.
        let (reason, error) = match (result, failure) {
            (Ok(()), None) => return Ok("end_turn"),
            (Err(error), _) if is_command => ("end_turn", error),
            (Err(error), _) | (_, Some(error)) => match error.kind {
                Kind::Budget if error.message.contains("--max-turns") => {
                    ("max_turn_requests", error)
                }
                Kind::Budget => ("max_tokens", error),
                Kind::Stuck if error.message.contains(WAS_CUT) => ("max_tokens", error),
                Kind::Stuck => ("end_turn", error),
                _ => return Err(error),
            },
        };
        self.panel.notice(&error.message);
        Ok(reason)
    }

    fn attach(&self, files: Vec<Given>, conversation: &mut Conversation) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let workspace = conversation.session.workspace_now()?;
        for file in files {
            match as_attachment(file, &workspace) {
                Ok(attachment) => add_under_own_name(attachment, &mut conversation.attachments),
                Err(error) => self.panel.notice(&format!("not attached: {error}")),
            }
        }
        Ok(())
    }
}

/// Only the first of two with one name would be sent, and two selections from a file may have the same.
fn add_under_own_name(mut new: Attachment, attachments: &mut Vec<Attachment>) {
    if attachments
        .iter()
        .any(|other| other.name == new.name && other.bytes != new.bytes)
    {
        new.name = format!("{} ({})", new.name, attachments.len() + 1);
    }
    attachments.push(new);
}

/// An editor may attach whichever file is open, so the rules are those of `@path`, and no secret file is sent.
fn as_attachment(file: Given, workspace: &Workspace) -> Result<Attachment> {
    let path = file.path.map(|path| path.to_string_lossy().into_owned());
    let Some(bytes) = file.bytes else {
        return mentions::read(
            workspace,
            &path.expect("a link without a path is only named"),
        );
    };
    if let Some(path) = path {
        mentions::resolve(workspace, &path)?;
    }
    refuse_private_key(&file.name, &bytes)?;
    checked_attachment(file.name.clone(), bytes, &file.name)
}

pub fn stopped(reason: &str) -> Object {
    object().text("stopReason", reason)
}
