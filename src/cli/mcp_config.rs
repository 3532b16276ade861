//! `mcpServers`, in the config file or in a file that the user names. The format is the one that other agents read.

use super::flag::{Flag, Takes, flag};
use super::layers::{Choice, Source};
use super::text_file;
use crate::error::Result;
use crate::misuse;
use crate::settings::{McpProgram, McpServer, McpSettings, McpTransport};
use crate::text::brief;
use serde_json::Value;
use std::path::Path;

const KEY: &str = "mcpServers";
pub const FLAG: &str = "mcp-config";
#[rustfmt::skip]
const KNOWN_FIELDS: &[&str] = &[
    "command", "args", "env", "cwd", "url", "headers", "allow", "type", "disabled", "enabled", "description",
];

/// Not in the flag table, since only the config file can give it. Its value is JSON.
static SERVERS: Flag = flag(KEY, &[], Takes::RequestFields(|_, _| {}));

pub fn flag_for(key: &str) -> Option<&'static Flag> {
    (key == KEY).then_some(&SERVERS)
}

/// Takes the config file's servers out of `choices`. Unlike other settings, those of several layers add up.
pub fn take_servers(choices: &mut Vec<Choice>) -> Vec<Choice> {
    choices
        .extract_if(.., |choice| choice.flag.name == KEY)
        .collect()
}

/// Adds the config file's servers, and then those of each `--mcp-config`.
pub fn load(
    in_config: &[Choice],
    choices: &[Choice],
    workspace: &Path,
    settings: &mut McpSettings,
) -> Result<()> {
    for choice in in_config {
        let servers = serde_json::from_str(&choice.value).unwrap_or(Value::Null); // Refused below.
        add_servers(&servers, &choice.origin(), None, settings)?;
    }
    for choice in choices.iter().filter(|choice| choice.flag.name == FLAG) {
        // Every repository could have a file of that name, and so start what it likes.
        if choice.source < Source::Environment && !choice.value.starts_with('/') {
            misuse!("{} must be a path that starts with /", choice.origin());
        }
    }
    for path in settings.files.clone() {
        let file: Value = match serde_json::from_str(&text_file(&path)?) {
            Ok(file) => file,
            Err(error) => misuse!("{path} is not JSON: {error}"),
        };
        // The second is VS Code's name for it.
        let servers = file.get(KEY).unwrap_or(&file["servers"]);
        // A user who names the workspace's own file trusts the workspace, and its paths are meant from there.
        let cwd = lies_in(&path, workspace).then_some(".");
        add_servers(servers, &path, cwd, settings)?;
    }
    Ok(())
}

/// Only the file's folder is resolved, so a link counts where it is and not where it leads.
fn lies_in(file: &str, workspace: &Path) -> bool {
    let file = Path::new(".").join(file);
    let folder = file.parent().and_then(|folder| folder.canonicalize().ok());
    matches!((folder, workspace.canonicalize()), (Some(folder), Ok(workspace)) if folder.starts_with(&workspace))
}

/// `origin` is where the user would look for them. `cwd` is for those that give none.
fn add_servers(
    servers: &Value,
    origin: &str,
    cwd: Option<&str>,
    settings: &mut McpSettings,
) -> Result<()> {
    let Some(servers) = servers.as_object() else {
        misuse!(
            "{origin} needs \"{KEY}\" to be an object, with an entry for each server; see `kodr help mcp`"
        );
    };
    for (name, fields) in servers {
        let entry = Entry {
            fields,
            place: format!("{origin}: the MCP server {}", brief(name, 64)),
        };
        settings.servers.retain(|earlier| earlier.name != *name);
        if fields["disabled"] == true || fields["enabled"] == false {
            continue;
        }
        // The file may serve other agents too, so what kodr lacks is no reason to refuse all of it.
        if fields["type"] == "sse" {
            let reason = "has the older SSE transport, so it is left out. Most servers also have a /mcp, of type http";
            settings.notices.push(format!("{} {reason}", entry.place));
            continue;
        }
        settings.servers.push(McpServer {
            name: name.clone(),
            transport: entry.transport(cwd)?,
            allow: entry.list("allow")?,
            expands_variables: true,
        });
        for field in fields
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys())
        {
            if !KNOWN_FIELDS.contains(&field.as_str()) {
                let field = brief(field, 40);
                settings.notices.push(format!(
                    "{} has \"{field}\", which kodr does not use",
                    entry.place
                ));
            }
        }
    }
    Ok(())
}

/// No error quotes a value, which may be a secret.
struct Entry<'a> {
    fields: &'a Value,
    place: String,
}

impl Entry<'_> {
    fn transport(&self, usual_cwd: Option<&str>) -> Result<McpTransport> {
        match (self.fields["command"].as_str(), self.fields["url"].as_str()) {
            (Some(command), None) => Ok(McpTransport::Stdio(McpProgram {
                command: command.to_owned(),
                args: self.list("args")?,
                env: self.pairs("env")?,
                cwd: match &self.fields["cwd"] {
                    Value::Null => usual_cwd.map(String::from),
                    Value::String(cwd) => Some(cwd.clone()),
                    _ => misuse!("{} needs \"cwd\" to be a string", self.place),
                },
            })),
            (None, Some(url)) => Ok(McpTransport::Http {
                url: url.to_owned(),
                headers: self.pairs("headers")?,
            }),
            _ => misuse!(
                "{} needs either a \"command\" or a \"url\", as a string",
                self.place
            ),
        }
    }

    fn list(&self, field: &str) -> Result<Vec<String>> {
        match &self.fields[field] {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => items.iter().map(|item| self.text(field, item)).collect(),
            _ => misuse!("{} needs \"{field}\" to be a list", self.place),
        }
    }

    fn pairs(&self, field: &str) -> Result<Vec<(String, String)>> {
        let mut pairs = Vec::new();
        match &self.fields[field] {
            Value::Null => {}
            Value::Object(entries) => {
                for (name, value) in entries {
                    pairs.push((name.clone(), self.text(field, value)?));
                }
            }
            _ => misuse!("{} needs \"{field}\" to be an object", self.place),
        }
        Ok(pairs)
    }

    fn text(&self, field: &str, value: &Value) -> Result<String> {
        match value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => misuse!(
                "{} needs the values in \"{field}\" to be strings",
                self.place
            ),
        }
    }
}
