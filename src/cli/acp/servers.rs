//! The MCP servers that an editor names for a session.

use crate::error::Result;
use crate::misuse;
use crate::settings::{McpProgram, McpServer, McpTransport};
use crate::ui::acp::blocks::field;
use serde_json::Value;

pub fn add(named: &Value, servers: &mut Vec<McpServer>) -> Result<()> {
    for server in list(named, "mcpServers")? {
        let name = field(server, "name")?.to_owned();
        let transport = match server["type"].as_str() {
            None | Some("stdio") => McpTransport::Stdio(McpProgram {
                command: field(server, "command")?.to_owned(),
                args: arguments(&server["args"])?,
                env: pairs(&server["env"], "env")?,
                // The editor names it for this very folder, and the protocol has no way to ask for one.
                cwd: Some(".".to_owned()),
            }),
            Some("http") => McpTransport::Http {
                url: field(server, "url")?.to_owned(),
                headers: pairs(&server["headers"], "headers")?,
            },
            Some(other) => misuse!(
                "the MCP server {name} is of type {other}, and kodr speaks only stdio and http"
            ),
        };
        servers.push(McpServer {
            name,
            transport,
            allow: Vec::new(),
            expands_variables: false,
        });
    }
    Ok(())
}

fn list<'a>(value: &'a Value, name: &str) -> Result<&'a [Value]> {
    match value {
        Value::Array(items) => Ok(items),
        Value::Null => Ok(&[]),
        // In Lua, an empty list and an empty object are the same thing.
        Value::Object(fields) if fields.is_empty() => Ok(&[]),
        _ => misuse!("\"{name}\" must be a list"),
    }
}

fn arguments(value: &Value) -> Result<Vec<String>> {
    let mut arguments = Vec::new();
    for item in list(value, "args")? {
        match item.as_str() {
            Some(argument) => arguments.push(argument.to_owned()),
            None => misuse!("\"args\" must be a list of strings"),
        }
    }
    Ok(arguments)
}

fn pairs(value: &Value, name: &str) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for item in list(value, name)? {
        pairs.push((
            field(item, "name")?.to_owned(),
            field(item, "value")?.to_owned(),
        ));
    }
    Ok(pairs)
}
