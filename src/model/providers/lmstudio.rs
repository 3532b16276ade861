//! LM Studio. Models are loaded and unloaded through its `lms` program, and only the ones that were asked for.

use super::{Listed, Model, Provider, Server, items, optional, window_in};
use crate::error::Result;
use crate::event::Front;
use crate::model::http;
use crate::settings::ModelSettings;
use crate::text::{brief, some_of, tail, thousands};
use crate::{fail, misuse, os, process};
use serde_json::Value;

pub const PROVIDER: Provider = Provider {
    name: "lmstudio",
    default_url: || "http://localhost:1234/v1".to_owned(),
    key_variable: "LM_API_TOKEN",
    model_lifecycle: true,
    context_probing: true,
    auto_detect_model: true,
    reasoning: false,
    raising_the_window: "To raise it, run `kodr models unload MODEL`, then `lms load MODEL --context-length 32768`",
    assumed_window: 4096,
    list,
    prepare,
};

fn list(server: &Server) -> Result<Vec<Listed>> {
    let describe = |model: &Value| {
        Some(Listed {
            id: model["id"].as_str()?.to_owned(),
            loaded: Some(model["state"] == "loaded"),
            window: window_in(&model["loaded_context_length"]),
            max_window: window_in(&model["max_context_length"]),
            kind: (model["type"] == "embeddings").then_some("embedding"),
        })
    };
    Ok(
        items(&server.probe(&server.native("/api/v0/models"), None)?["data"])
            .filter_map(describe)
            .collect(),
    )
}

/// `None` if the server will not say.
fn find(server: &Server, name: &str) -> Result<Option<Listed>> {
    let models = optional(list(server))?.unwrap_or_default();
    let choices = some_of(models.iter().map(|model| &model.id));
    match models
        .into_iter()
        .find(|model| model.id.eq_ignore_ascii_case(name))
    {
        // LM Studio would answer with whichever model is loaded, and `lms` would load the nearest name.
        None if !choices.is_empty() => {
            misuse!("{} has no model {name}; it has {choices}", server.shown_url)
        }
        found => Ok(found),
    }
}

fn prepare(model: &mut Model, settings: &ModelSettings, front: Front) -> Result<Option<usize>> {
    let (server, name) = (&model.server, model.name.as_str());
    let mut found = find(server, name)?;
    if found
        .as_ref()
        .is_some_and(|found| found.loaded == Some(false))
    {
        if let Err(error) = lms(
            server,
            "load",
            name,
            settings.context_window,
            settings,
            front,
        ) {
            front.notice(&format!("{error}; leaving it to LM Studio to load {name}"));
        }
        found = find(server, name)?;
    }
    let Some(Listed {
        window: Some(window),
        max_window,
        ..
    }) = found
    else {
        return Ok(None);
    };
    if let Some(largest) = max_window.filter(|largest| *largest >= 4 * window) {
        let [window, largest] = [window, largest].map(|tokens| thousands(tokens as u64));
        front.notice(&format!(
            "{name} is loaded with {window} tokens, and could have up to {largest} (`lms load --context-length`)"
        ));
    }
    Ok(Some(window))
}

/// For `kodr models load` and `unload`.
pub fn set_loaded(
    server: &Server,
    name: &str,
    loaded: bool,
    settings: &ModelSettings,
    front: Front,
) -> Result<()> {
    // `lms` would load a second copy.
    if loaded
        && let Some(Listed {
            loaded: Some(true),
            window,
            ..
        }) = find(server, name)?
    {
        if settings
            .context_window
            .is_some_and(|wanted| Some(wanted) != window)
        {
            fail!(
                "{name} is already loaded with another window; first run `kodr models unload {name}`"
            );
        }
        return Ok(());
    }
    lms(
        server,
        if loaded { "load" } else { "unload" },
        name,
        settings.context_window.filter(|_| loaded),
        settings,
        front,
    )
}

/// Runs `work` with `guest` loaded in the place of the user's model, which comes back with its window whatever happens.
pub fn with_guest<T>(
    own: &Model,
    guest: &str,
    settings: &ModelSettings,
    front: Front,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let server = &own.server;
    if find(server, guest)?.is_none_or(|found| found.loaded == Some(true)) {
        return work();
    }
    let own_window = find(server, &own.name)?.and_then(|found| found.window);
    lms(server, "unload", &own.name, None, settings, front)?;
    let result = lms(server, "load", guest, None, settings, front).and_then(|()| work());
    os::despite_interrupt(|| {
        for (verb, name, window) in [("unload", guest, None), ("load", &own.name, own_window)] {
            if let Err(error) = lms(server, verb, name, window, settings, front) {
                front.notice(&error.message);
            }
        }
    });
    result
}

fn lms(
    server: &Server,
    verb: &str,
    name: &str,
    window: Option<usize>,
    settings: &ModelSettings,
    front: Front,
) -> Result<()> {
    if name.starts_with('-') {
        misuse!("{name} is not a model's id; `kodr models` lists them");
    }
    let mut command = process::trusted("lms");
    command
        .args([verb, name])
        .args((verb == "load").then_some("-y"));
    command.args(
        window
            .into_iter()
            .flat_map(|window| ["--context-length".to_owned(), window.to_string()]),
    );
    if !http::is_loopback(&server.uri) {
        command.args([
            "--host",
            http::host(&server.uri),
            "--port",
            &http::port(&server.uri).to_string(),
        ]);
    }
    front.notice(&format!("lms {verb} {name}"));
    let finished = process::run(command, process::Limits::lasting(settings.timeout), front)
        .map_err(|mut error| {
            error.message += " (`lms` comes with LM Studio, and must be on the PATH)";
            error
        })?;
    if !finished.succeeded() {
        fail!(
            "`lms {verb} {name}` failed with {}: {}",
            finished.verdict(),
            brief(tail(&finished.output, 400), 400)
        );
    }
    Ok(())
}
