//! What has yet to be written to the editor, in order.

use super::markup::text_block;
use super::object::{Object, object};
use crate::jsonrpc;

#[derive(Default)]
pub struct Outbox {
    bytes: Vec<u8>,
    /// How many of them have been written.
    sent: usize,
    is_closed: bool,
    /// Text that is no message yet, since more of it may be about to come.
    gathered: Option<Gathered>,
    /// A session whose updates go to `kept`.
    pub paused: Option<String>,
    /// Each line with its session.
    kept: Vec<(String, String)>,
}

struct Gathered {
    session: String,
    kind: &'static str,
    text: String,
}

impl Outbox {
    pub fn post(&mut self, line: &str) {
        self.post_gathered();
        if !self.is_closed {
            self.bytes.extend_from_slice(line.as_bytes());
        }
    }

    pub fn update(&mut self, session: &str, kind: &str, fields: &Object) {
        self.post_gathered();
        let update = object().text("sessionUpdate", kind).and(fields);
        let params = object().text("sessionId", session).with("update", &update);
        let line = jsonrpc::notification("session/update", &params.to_string());
        if self.paused.as_deref() == Some(session) {
            self.kept.push((session.to_owned(), line));
        } else {
            self.post(&line);
        }
    }

    pub fn gather(&mut self, session: &str, kind: &'static str, text: &str) {
        match &mut self.gathered {
            Some(so_far) if so_far.session == session && so_far.kind == kind => so_far.text += text,
            _ if text.is_empty() => {}
            _ => {
                self.post_gathered();
                self.gathered = Some(Gathered {
                    session: session.to_owned(),
                    kind,
                    text: text.to_owned(),
                });
            }
        }
    }

    fn post_gathered(&mut self) {
        if let Some(gathered) = self.gathered.take() {
            let fields = object().with("content", &text_block(&gathered.text));
            self.update(&gathered.session, gathered.kind, &fields);
        }
    }

    /// Returns whether there was one. What it has kept waits for `resume`.
    pub fn end_pause(&mut self) -> bool {
        self.post_gathered();
        self.paused.take().is_some()
    }

    pub fn resume(&mut self, session: &str) {
        for (owner, line) in std::mem::take(&mut self.kept) {
            if owner == session {
                self.post(&line);
            } else {
                self.kept.push((owner, line));
            }
        }
    }

    pub fn unsent(&mut self) -> &[u8] {
        self.post_gathered();
        &self.bytes[self.sent..]
    }

    pub fn mark_sent(&mut self, count: usize) {
        self.sent += count;
        if self.sent == self.bytes.len() {
            (self.bytes, self.sent) = (Vec::new(), 0);
        }
    }

    /// Nobody reads any more, so nothing is kept for them.
    pub fn close(&mut self) {
        (self.bytes, self.sent, self.is_closed) = (Vec::new(), 0, true);
    }
}
