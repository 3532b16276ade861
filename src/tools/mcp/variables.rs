//! `${VAR}` in a server's entry, and the secrets that the entry holds. A server may print its token in any result.

use crate::error::Result;
use crate::fail;
use crate::redact::{self, Scope};
use crate::settings::{McpProgram, McpServer, McpTransport};
use std::path::Path;

struct Resolver<'a> {
    server: &'a McpServer,
    folder: &'a Path,
    /// The first that has no value. The rest is still read, for its secrets.
    unset: Option<String>,
}

/// The server's transport with its variables filled in.
pub fn resolve(server: &McpServer, folder: &Path) -> Result<McpTransport> {
    let mut resolver = Resolver {
        server,
        folder,
        unset: None,
    };
    let mut transport = server.transport.clone();
    let named_values = match &mut transport {
        McpTransport::Stdio(McpProgram {
            command,
            args,
            env,
            cwd,
        }) => {
            if let Some(cwd) = cwd {
                resolver.expand("", cwd);
            }
            resolver.expand("", command);
            let mut option = String::new();
            for argument in args {
                resolver.expand(&option, argument);
                // As in `--token VALUE`, `--token=VALUE` and `--header "Authorization: Bearer VALUE"`.
                resolver.learn(&option, argument, Scope::SecretNames);
                option.clear();
                if argument.starts_with('-') && !argument.contains('=') {
                    option.clone_from(argument);
                }
            }
            env
        }
        McpTransport::Http { url, headers } => {
            resolver.expand("", url);
            resolver.learn("url", url, Scope::AllValues);
            headers
        }
    };
    for (name, value) in named_values {
        // Whatever a header is called, a variable in it is there to keep a credential out of the file.
        let is_header = matches!(server.transport, McpTransport::Http { .. });
        resolver.expand(if is_header { "secret" } else { name }, value);
        // In "Basic VALUE" and the like, the last word is the secret.
        for part in [value.as_str(), value.rsplit(' ').next().unwrap_or(value)] {
            resolver.learn(name, part, Scope::AllValues);
        }
    }
    match resolver.unset {
        Some(name) => fail!(
            "the MCP server {} needs the variable {name}; set it, or give a default as in ${{{name}:-VALUE}}",
            server.name
        ),
        None => Ok(transport),
    }
}

impl Resolver<'_> {
    /// `setting` is the name that `text` is given under, which may say that it is a secret.
    fn expand(&mut self, setting: &str, text: &mut String) {
        if !self.server.expands_variables {
            return;
        }
        let written = std::mem::take(text);
        let mut rest = written.as_str();
        while let Some((before, opened)) = rest.split_once("${")
            && let Some((inside, after)) = opened.split_once('}')
        {
            *text += before;
            *text += &self.value_of(setting, inside);
            rest = after;
        }
        *text += rest;
    }

    fn value_of(&mut self, setting: &str, inside: &str) -> String {
        // Editors write `${env:NAME}` and `${workspaceFolder}`.
        let inside = inside.strip_prefix("env:").unwrap_or(inside);
        if inside == "workspaceFolder" {
            return self.folder.to_string_lossy().into_owned();
        }
        let (name, default) = match inside.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inside, None),
        };
        match (std::env::var(name), default) {
            (Ok(value), _) if !value.is_empty() || default.is_none() => {
                self.learn(name, &value, Scope::AllValues);
                self.learn(setting, &value, Scope::SecretNames);
                value
            }
            (_, Some(default)) => default.to_owned(),
            (_, None) => {
                self.unset.get_or_insert_with(|| name.to_owned());
                String::new()
            }
        }
    }

    /// By the rules for a .env file, which spare paths, numbers and plain words such as a time zone.
    fn learn(&self, name: &str, value: &str, scope: Scope) {
        let place = format!("the MCP server {}", self.server.name);
        redact::learn_file(&place, format!("{name}={value}").as_bytes(), scope);
    }
}
