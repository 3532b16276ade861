//! Ollama. It drops the oldest messages of an overlong prompt without a word, the task first. So kodr learns the
//! window that is really in force, and caps each reply at the room left.

use super::{Listed, Model, Provider, Server, Window, lists, optional};
use crate::error::Result;
use crate::event::Front;
use crate::message::Fields;
use crate::model::http;
use crate::model::json::Loose;
use crate::settings::{ModelSettings, variable};
use crate::text::to_json;
use crate::{fail, misuse};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

pub const PROVIDER: Provider = Provider {
    name: "ollama",
    default_url: || url_from_host(&variable("OLLAMA_HOST").unwrap_or_default()),
    key_variable: "OLLAMA_API_KEY",
    model_lifecycle: false,
    context_probing: true,
    auto_detect_model: true,
    reasoning: true,
    raising_the_window: "To raise it, start the server with OLLAMA_CONTEXT_LENGTH=32768, or set num_ctx in a \
        Modelfile",
    assumed_window: 4096,
    list,
    prepare,
    has_vision,
};

/// The body of /api/show, and of an /api/generate that only loads.
#[derive(Serialize)]
struct Named<'a> {
    model: &'a str,
}

/// The answer of /api/tags, which has the downloaded models, and of /api/ps, which has the loaded ones.
#[derive(Deserialize)]
struct Models {
    models: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    remote_host: Option<String>,
    details: Option<Details>,
    context_length: Window,
}

#[derive(Deserialize)]
struct Details {
    family: Option<String>,
}

/// The answer of /api/show. The default is a model of which nothing is known.
#[derive(Default, Deserialize)]
struct Description {
    capabilities: Option<Vec<String>>,
    /// Lines of a name and a value.
    parameters: Option<String>,
    remote_host: Option<String>,
    /// Only the window is wanted, but its key starts with the name of the model's architecture.
    model_info: Option<Fields>,
}

impl Description {
    fn can(&self, capability: &str) -> Option<bool> {
        lists(&self.capabilities, capability)
    }

    fn trained_window(&self) -> Option<usize> {
        let mut facts = self.model_info.iter().flatten();
        let (_, window) = facts.find(|(key, _)| key.ends_with(".context_length"))?;
        Window(Loose(window.as_u64())).tokens()
    }
}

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

/// A tag such as these makes a local server forward the prompt to ollama.com.
fn is_cloud(name: &str) -> bool {
    match name.to_lowercase().rsplit_once(':') {
        Some((_, tag)) => tag == "cloud" || tag.ends_with("-cloud"),
        None => false,
    }
}

fn models_at(server: &Server, path: &str) -> Result<Vec<Entry>> {
    let answer: Models = server.probe(&server.native(path), None)?;
    Ok(answer.models.unwrap_or_default()) // Go writes an empty list as null.
}

/// None at all if the server will not say.
fn loaded_models(server: &Server) -> Result<Vec<Entry>> {
    Ok(optional(models_at(server, "/api/ps"))?.unwrap_or_default())
}

/// The server's names always carry a tag, and the user's need not.
fn find<'a>(entries: &'a [Entry], name: &str) -> Option<&'a Entry> {
    let plain = |name: &str| name.to_lowercase().trim_end_matches(":latest").to_owned();
    entries
        .iter()
        .find(|entry| plain(&entry.name) == plain(name))
}

fn describe(server: &Server, model: &str) -> Result<Description> {
    server.probe(
        &server.native("/api/show"),
        Some(&to_json(&Named { model })),
    )
}

fn list(server: &Server) -> Result<Vec<Listed>> {
    let downloaded = models_at(server, "/api/tags")?;
    let loaded = loaded_models(server)?;
    let mut models = Vec::new();
    for entry in downloaded {
        let running = find(&loaded, &entry.name);
        let mut listed = Listed {
            id: entry.name,
            loaded: Some(running.is_some()),
            window: running.and_then(|running| running.context_length.tokens()),
            ..Listed::default()
        };
        if is_cloud(&listed.id) || entry.remote_host.is_some() {
            listed.kind = Some("cloud");
        } else {
            let description = optional(describe(server, &listed.id))?.unwrap_or_default();
            // Old servers list no capabilities, so the name and the family count too.
            let family = entry.details.and_then(|details| details.family);
            let is_embedding = description.can("embedding") == Some(true)
                || listed.id.contains("embed")
                || family.is_some_and(|family| family.ends_with("bert"));
            listed.kind = is_embedding.then_some("embedding");
            listed.max_window = description.trained_window();
        }
        models.push(listed);
    }
    Ok(models)
}

fn prepare(model: &mut Model, settings: &ModelSettings, front: Front) -> Result<Option<usize>> {
    let name = model.name.clone();
    let description = match describe(&model.server, &name) {
        Err(error) if error.message.contains(&format!("'{name}' not found")) => fail!(
            "{} has no model {name}; get it with `ollama pull {name}`, or see `kodr models`",
            model.server.shown_url
        ),
        answer => optional(answer)?.unwrap_or_default(),
    };
    if settings.reasoning == Some(true) && description.can("thinking") == Some(false) {
        misuse!("{name} cannot think; leave out --reasoning, or choose another model");
    }
    model.has_tools = description.can("tools");
    model.dialect.has_only_reasoning_field = true;
    model.set_reasoning_effort(settings.reasoning);
    if let Some(parameters) = &description.parameters {
        repeat_sampling(model, parameters);
    }

    let is_hosted = http::host(&model.server.uri) == "ollama.com";
    if is_cloud(&name) || description.remote_host.is_some() || is_hosted {
        front.notice(&format!(
            "{name} is a cloud model: the prompt, with your files, leaves this machine for ollama.com"
        ));
        // Its replies get no cap: its window is far larger than the longest cap that it accepts.
        return Ok(description.trained_window());
    }
    model.caps_replies = true;
    window_in_force(&model.server, &name)
}

fn has_vision(model: &Model) -> Result<Option<bool>> {
    let description = optional(describe(&model.server, &model.name))?;
    Ok(description.and_then(|description| description.can("vision")))
}

/// /v1 replaces the model's own sampling settings with 1.0 unless the request repeats them.
fn repeat_sampling(model: &mut Model, parameters: &str) {
    for line in parameters.lines() {
        if let Some((field @ ("temperature" | "top_p"), value)) =
            line.split_once(char::is_whitespace)
            && let Ok(value) = value.trim().parse::<f64>()
        {
            model.set_field(field, value);
        }
    }
}

/// Loads the model first: until then /api/ps shows no window, or the one that another client asked for.
fn window_in_force(server: &Server, model: &str) -> Result<Option<usize>> {
    let load = server.ask::<IgnoredAny>(
        &server.native("/api/generate"),
        Some(&to_json(&Named { model })),
    );
    if optional(load)?.is_none() {
        return Ok(None);
    }
    let loaded = loaded_models(server)?;
    Ok(find(&loaded, model).and_then(|running| running.context_length.tokens()))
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
