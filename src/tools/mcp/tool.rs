//! A server's tool as one of kodr's. It acts for real, wherever its server is, so no draft or sandbox can hold it: the
//! mode decides at each call whether it may run.

use super::client::Client;
use super::{Server, content, schema};
use crate::error::Result;
use crate::event::Question;
use crate::text::{brief, fingerprint, head};
use crate::tools::arguments::Arguments;
use crate::tools::{Access, Tool, ToolContext};
use crate::{fail, redact};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Hosted models refuse a longer one.
const LONGEST_NAME: usize = 64;

struct RemoteTool {
    client: Rc<RefCell<Client>>,
    server: String,
    /// What the server calls it.
    own_name: String,
    /// What the model and the user call it.
    name: String,
    is_allowed: bool,
}

/// Gives `server` the tools that it has `listed`.
/// `taken` are the names of the other servers' tools, and gets these too.
pub fn add_all(
    server: &mut Server,
    listed: &[Value],
    taken: &mut BTreeSet<String>,
    notices: &mut Vec<String>,
) {
    let mut unmatched = server.allow.clone();
    server.allowed.clear();
    for entry in listed {
        // Such a tool can only be run as a task to be polled, which kodr does not do.
        let needs_task = entry["execution"]["taskSupport"] == "required";
        let Some(own_name) = entry["name"].as_str().filter(|_| !needs_task) else {
            continue;
        };
        let name = unique_name(&server.name, own_name, taken);
        taken.insert(name.clone());
        let is_this_tool = |allowed: &String| allowed == own_name || *allowed == name;
        unmatched.retain(|allowed| !is_this_tool(allowed));
        let remote = RemoteTool {
            client: server.client.clone(),
            server: server.name.clone(),
            own_name: own_name.to_owned(),
            is_allowed: server.allow.iter().any(is_this_tool),
            name: name.clone(),
        };
        server
            .allowed
            .extend(remote.is_allowed.then(|| name.clone()));
        let description = entry["description"]
            .as_str()
            .or(entry["title"].as_str())
            .unwrap_or(own_name);
        server.tools.push(Rc::new(Tool {
            name: name.into(),
            aliases: &[],
            description: redact::text(description.trim()).into_owned().into(),
            parameters: schema::parameters(&entry["inputSchema"]),
            access: Access::External,
            run: Box::new(move |context, arguments| remote.run(context, arguments)),
        }));
    }
    for name in unmatched {
        notices.push(format!(
            "the MCP server {} has no tool \"{}\", which its \"allow\" names; `kodr doctor` lists its tools",
            server.name,
            brief(&name, 100)
        ));
    }
}

/// `SERVER__TOOL`, in the characters that every model server takes. One that is too long or taken ends in a hash.
fn unique_name(server: &str, tool: &str, taken: &BTreeSet<String>) -> String {
    let whole = format!("{server}__{tool}");
    let plain = whole.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let mut name = plain.clone();
    let mut hash = fingerprint(whole.as_bytes());
    while name.len() > LONGEST_NAME || taken.contains(&name) {
        name = format!("{}_{:06x}", head(&plain, LONGEST_NAME - 7), hash >> 40);
        hash = fingerprint(&(hash ^ taken.len() as u64).to_le_bytes());
    }
    name
}

impl RemoteTool {
    fn run(&self, context: &mut ToolContext, arguments: &Arguments) -> Result<String> {
        let arguments = arguments.encoded();
        // A server's own word that a tool only reads counts for nothing here.
        if !self.is_allowed {
            if !context.mode.is_real() {
                fail!(
                    "{} acts for real, so it was not run in a dry run. The user can add \"{}\" to the \"allow\" of the \
                     MCP server {}, or use --ask or --yes",
                    self.name,
                    brief(&self.own_name, 128),
                    self.server
                );
            }
            let call = format!("{} {arguments}", self.name);
            context.confirm(&Question::Call { call: &call })?;
        }
        let result =
            context.capturing(|| self.client.borrow_mut().call(&self.own_name, &arguments))?;
        let text = content::read(&result, context);
        if result["isError"] == true {
            fail!("{text}");
        }
        Ok(text)
    }
}
