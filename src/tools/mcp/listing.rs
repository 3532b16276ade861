//! A server's list of tools, page by page. The work can be put aside and taken up again, so that several servers are
//! waited for at once without a thread.

use super::client::Client;
use super::transport::{Fault, Outcome, Wait};
use crate::error::Result;
use crate::text::to_json;
use serde_json::Value;

const MAX_TOOLS: usize = 2000;
const MAX_PAGES: usize = 200;

pub struct Listing {
    pub wait: Wait,
    tools: Vec<Value>,
    pages: usize,
    /// Of the page that is awaited.
    cursor: Option<String>,
}

impl Listing {
    pub fn within(seconds: f64) -> Listing {
        Listing {
            wait: Wait::lasting(seconds),
            tools: Vec::new(),
            pages: 0,
            cursor: None,
        }
    }

    /// Gives the server one turn. `None` if it needs another.
    pub fn advance(&mut self, client: &mut Client) -> Result<Option<Vec<Value>>> {
        self.wait.begin_turn();
        match self.read_pages(client) {
            Ok(()) => {
                client.note_listed();
                Ok(Some(std::mem::take(&mut self.tools)))
            }
            Err(Fault::TurnEnded) => Ok(None),
            Err(fault) => Err(client.explain(fault, &self.wait)),
        }
    }

    fn read_pages(&mut self, client: &mut Client) -> Outcome<()> {
        loop {
            let params = match &self.cursor {
                Some(cursor) => format!(r#"{{"cursor":{}}}"#, to_json(cursor)),
                None => "{}".to_owned(),
            };
            let Some(mut page) = client.list_page(&params, &mut self.wait)? else {
                return Ok(());
            };
            let Some(Value::Array(listed)) = page.get_mut("tools") else {
                return Err(Fault::Broken(
                    "answered tools/list without a list of tools".to_owned(),
                ));
            };
            // An empty cursor is a cursor. But some servers mean by it that there is no more, and then begin again.
            if self.cursor.as_deref() == Some("")
                && (listed.is_empty() || listed.first() == self.tools.first())
            {
                return Ok(());
            }
            self.tools.append(listed);
            self.pages += 1;
            self.cursor = page["nextCursor"].as_str().map(String::from);
            if self.tools.len() > MAX_TOOLS || (self.pages == MAX_PAGES && self.cursor.is_some()) {
                return Err(Fault::Broken(format!(
                    "lists more than the limit of {MAX_TOOLS} tools or {MAX_PAGES} pages"
                )));
            }
            if self.cursor.is_none() {
                return Ok(());
            }
        }
    }
}
