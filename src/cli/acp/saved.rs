//! `session/list` and `session/load`: the conversations that a folder's saved runs make up.

use super::session::EditorSession;
use super::{Server, folder};
use crate::error::Result;
use crate::event::Frontend;
use crate::jsonrpc::Failure;
use crate::record::sessions::{self, SavedSession};
use crate::record::{incident, store::Store};
use crate::text::brief;
use crate::ui::acp::blocks::field;
use crate::ui::acp::connection::Answer;
use crate::ui::acp::object::{Object, object};
use serde_json::Value;
use std::path::{Path, PathBuf};

const NOT_FOUND: i64 = -32002;

impl Server {
    pub(super) fn list(&self, params: &Value) -> Result<Object> {
        let mut listed = Vec::new();
        if params["cwd"].is_null() {
            for root in self.known_folders() {
                self.list_in(&root, &root.to_string_lossy(), &mut listed)?;
            }
        } else {
            // The editor may know the folder by a link, and compares the names.
            self.list_in(&folder(params)?, field(params, "cwd")?, &mut listed)?;
        }
        Ok(object().list("sessions", &listed))
    }

    /// Runs are kept in their own workspaces, and nothing lists those.
    fn known_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.started_in.clone()];
        for session in self.sessions.borrow().iter() {
            if !folders.contains(&session.panel.root) {
                folders.push(session.panel.root.clone());
            }
        }
        folders
    }

    fn list_in(&self, root: &Path, known_as: &str, listed: &mut Vec<Object>) -> Result<()> {
        for session in self.saved_in(root)? {
            listed.push(
                object()
                    .text("sessionId", &session.id)
                    .text("cwd", known_as)
                    .text("title", &session.title)
                    .text("updatedAt", &as_iso_8601(&session.last_run)),
            );
        }
        Ok(())
    }

    fn saved_in(&self, root: &Path) -> Result<Vec<SavedSession>> {
        let store = Store::open(root)?;
        // An editor may kill kodr as it closes. This gives such a run its summary.
        incident::report_new(&store, self.log);
        let (sessions, damaged) = sessions::list(&store);
        for damage in &damaged {
            self.log.notice(damage);
        }
        Ok(sessions)
    }

    pub(super) fn load(&self, params: &Value, replays: bool) -> Answer<Object> {
        let id = field(params, "sessionId")?;
        let mut settings = self.settings_for(params)?;
        let mut saved = self.saved_in(&settings.cwd)?.into_iter();
        settings.input.continue_run = saved
            .find(|session| session.id == id)
            .map(|session| session.last_run);

        // One that has had no turn yet is in no run.
        let is_open = self
            .session(params)
            .is_ok_and(|open| open.panel.root == settings.cwd);
        if settings.input.continue_run.is_none() && !is_open {
            let message = format!(
                "there is no session {} in {}",
                brief(id, 60),
                settings.cwd.display()
            );
            return Err(Failure::new(NOT_FOUND, message));
        }
        let session =
            EditorSession::open(id.to_owned(), field(params, "cwd")?, settings, self.log)?;
        if replays {
            session.replay()?;
        }
        Ok(self.keep(session))
    }
}

/// `run` is an id such as 20270102-154717-123456.
fn as_iso_8601(run: &str) -> String {
    let [year, month, day, hour, minute, second] =
        [0..4, 4..6, 6..8, 9..11, 11..13, 13..15].map(|part| &run[part]);
    format!("{year}-{month}-{day}T{hour}:{minute}:{second}Z")
}
