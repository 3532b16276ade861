//! Ollama. It drops the oldest messages of an overlong prompt without a word, the task first. So kodr learns the
//! window that is really in force, and caps each reply at the room left.

use super::{Listed, Model, Provider, Server, items, lists, optional, window_in};
use crate::error::Result;
use crate::event::Front;
use crate::model::http;
use crate::settings::{ModelSettings, variable};
use crate::{fail, misuse};
use serde_json::{Value, json};

pub const PROVIDER: Provider = Provider {
    name: "ollama",
    default_url: || url_from_host(&variable("OLLAMA_HOST").unwrap_or_default()),
    key_variable: "OLLAMA_API_KEY",
    model_lifecycle: false,
    context_probing: true,
    auto_detect_model: true,
    reasoning: true,
    raising_the_window: "To raise it, start the server with OLLAMA_CONTEXT_LENGTH=32768, or set num_ctx in a Modelfile",
    assumed_window: 4096,
    list,
    prepare,
};

/// OLLAMA_HOST is also the server's bind address, so it may lack any part, or be 0.0.0.0.
fn url_from_host(value: &str) -> String {
    let value = value.trim().trim_matches(['"', '\'']);
    let (scheme, rest, default_port) = match value.split_once("://") {
        Some((scheme, rest)) => (scheme, rest, ""),
        None if value == "ollama.com" => ("https", value, ""),
        None => ("http", value, ":11434"),
    };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let authority = if authority.parse::<std::net::Ipv6Addr>().is_ok() {
        format!("[{authority}]")
    } else {
        authority.to_owned()
    };
    let (host, port) = match authority.rfind(':') {
        Some(colon) if !authority.ends_with(']') => authority.split_at(colon),
        _ => (authority.as_str(), default_port),
    };
    let host = if ["", "0.0.0.0", "[::]"].contains(&host) {
        "localhost"
    } else {
        host
    };
    format!(
        "{scheme}://{host}{port}{}/v1",
        path.trim_end_matches('/').trim_end_matches("/v1")
    )
}

fn is_cloud(name: &str) -> bool {
    name.to_lowercase()
        .rsplit_once(':')
        .is_some_and(|(_, tag)| tag == "cloud" || tag.ends_with("-cloud"))
}

/// The entry of /api/ps for a model. Names there always carry a tag.
fn running<'a>(processes: &'a Value, name: &str) -> Option<&'a Value> {
    let plain = |name: &str| name.to_lowercase().trim_end_matches(":latest").to_owned();
    items(&processes["models"]).find(|entry| {
        entry["name"]
            .as_str()
            .is_some_and(|other| plain(other) == plain(name))
    })
}

fn show(server: &Server, name: &str) -> Result<Value> {
    server.probe(&server.native("/api/show"), Some(json!({"model": name})))
}

fn list(server: &Server) -> Result<Vec<Listed>> {
    let tags = server.probe(&server.native("/api/tags"), None)?;
    let processes = optional(server.probe(&server.native("/api/ps"), None))?.unwrap_or_default();
    let mut models = Vec::new();
    for entry in items(&tags["models"]) {
        let Some(id) = entry["name"].as_str() else {
            continue;
        };
        let process = running(&processes, id);
        let is_remote = is_cloud(id) || entry["remote_host"].is_string();
        let shown = if is_remote {
            None
        } else {
            optional(show(server, id))?
        }
        .unwrap_or_default();
        let is_embedding = lists(&shown["capabilities"], "embedding") == Some(true)
            || id.contains("embed")
            || entry["details"]["family"]
                .as_str()
                .is_some_and(|family| family.ends_with("bert"));
        models.push(Listed {
            id: id.to_owned(),
            loaded: Some(process.is_some()),
            window: process.and_then(|process| window_in(&process["context_length"])),
            max_window: trained_window(&shown),
            kind: if is_remote {
                Some("cloud")
            } else {
                is_embedding.then_some("embedding")
            },
        });
    }
    Ok(models)
}

fn trained_window(shown: &Value) -> Option<usize> {
    shown["model_info"]
        .as_object()?
        .iter()
        .find(|(key, _)| key.ends_with(".context_length"))
        .and_then(|(_, value)| window_in(value))
}

fn prepare(model: &mut Model, settings: &ModelSettings, front: Front) -> Result<Option<usize>> {
    let (server, name) = (&model.server, model.name.as_str());
    let shown = show(server, name);
    if shown
        .as_ref()
        .is_err_and(|error| error.message.contains(&format!("'{name}' not found")))
    {
        fail!(
            "{} has no model {name}; get it with `ollama pull {name}`, or see `kodr models`",
            server.shown_url
        );
    }
    let shown = optional(shown)?.unwrap_or_default();
    if settings.reasoning == Some(true) && lists(&shown["capabilities"], "thinking") == Some(false)
    {
        misuse!("{name} cannot think; leave out --reasoning, or choose another model");
    }
    model.has_tools = lists(&shown["capabilities"], "tools");
    model.caps_replies = true;
    model.dialect.reasoning_field = Some("reasoning");
    let effort = settings
        .reasoning
        .map(|enabled| if enabled { "medium" } else { "none" });
    model
        .fields
        .extend(effort.map(|effort| ("reasoning_effort".to_owned(), json!(effort))));
    // /v1 replaces the model's own sampling settings with 1.0 unless the request repeats them.
    for line in shown["parameters"].as_str().unwrap_or_default().lines() {
        if let Some((field @ ("temperature" | "top_p"), value)) =
            line.split_once(char::is_whitespace)
        {
            model.fields.extend(
                value
                    .trim()
                    .parse::<f64>()
                    .ok()
                    .map(|value| (field.to_owned(), json!(value))),
            );
        }
    }

    if is_cloud(name) || shown["remote_host"].is_string() || http::host(&server.uri) == "ollama.com"
    {
        front.notice(&format!(
            "{name} is a cloud model: the prompt, with your files, leaves this machine for ollama.com"
        ));
        // Its window is far larger than the longest reply that it accepts a cap for.
        model.caps_replies = false;
        return Ok(trained_window(&shown));
    }
    // Load first: until then /api/ps shows no window, or the one that another client asked for.
    let loaded = server.ask(
        &server.native("/api/generate"),
        Some(json!({"model": name})),
    );
    let processes = optional(loaded.and_then(|_| server.probe(&server.native("/api/ps"), None)))?
        .unwrap_or_default();
    Ok(running(&processes, name).and_then(|process| window_in(&process["context_length"])))
}

#[cfg(test)]
mod tests {
    #[test]
    fn ollama_host_is_read_as_ollama_reads_it() {
        for (host, url) in [
            ("", "http://localhost:11434/v1"),
            ("0.0.0.0", "http://localhost:11434/v1"),
            (":9000", "http://localhost:9000/v1"),
            ("box.example:1", "http://box.example:1/v1"),
            ("::1", "http://[::1]:11434/v1"),
            ("http://box.example", "http://box.example/v1"),
            (
                "https://box.example/ollama/",
                "https://box.example/ollama/v1",
            ),
            ("ollama.com", "https://ollama.com/v1"),
        ] {
            assert_eq!(super::url_from_host(host), url);
        }
    }
}
