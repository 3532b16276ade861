//! LM Studio. Models are listed, loaded and unloaded through its REST API, and only the ones that were asked for.
//! Before version 0.4 that API can only list, and the rest is left to `lms`.

mod commands;

pub use commands::{ensure_loaded, unload_named};

use super::{Listed, Model, Provider, Server, Window, lms, optional};
use crate::error::Result;
use crate::event::Front;
use crate::settings::ModelSettings;
use crate::text::{some_of, thousands, to_json};
use crate::{fail, misuse, os};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

pub const PROVIDER: Provider = Provider {
    name: "lmstudio",
    default_url: || "http://localhost:1234/v1".to_owned(),
    key_variable: "LM_API_TOKEN",
    model_lifecycle: true,
    context_probing: true,
    auto_detect_model: true,
    reasoning: true,
    raising_the_window: "To raise it, run `kodr models unload MODEL`, then `kodr models load MODEL \
        --context-window 32768`",
    assumed_window: 4096,
    list,
    prepare,
    has_vision,
};

/// The answer of /api/v1/models.
#[derive(Deserialize)]
struct Library {
    models: Vec<Downloaded>,
}

#[derive(Default, Deserialize)]
struct Downloaded {
    key: String,
    r#type: Option<String>,
    max_context_length: Window,
    /// A model can be loaded more than once. Each copy has an id, which need not be the key.
    #[serde(default)]
    loaded_instances: Vec<Instance>,
    /// Its quantizations, as "KEY@q4_k_m".
    variants: Option<Vec<String>>,
    selected_variant: Option<String>,
    capabilities: Option<Capabilities>,
    /// The server is too old to load it.
    #[serde(skip)]
    needs_lms: bool,
}

#[derive(Deserialize)]
struct Instance {
    id: String,
    config: Option<Config>,
}

#[derive(Deserialize)]
struct Config {
    context_length: Window,
}

#[derive(Deserialize)]
struct Capabilities {
    reasoning: Option<ReasoningOptions>,
    vision: Option<bool>,
}

#[derive(Deserialize)]
struct ReasoningOptions {
    #[serde(default)]
    allowed_options: Vec<String>,
}

/// The answer of /api/v0/models, which has an entry for each copy.
#[derive(Deserialize)]
struct OldLibrary {
    data: Vec<OldEntry>,
}

#[derive(Deserialize)]
struct OldEntry {
    id: String,
    r#type: Option<String>,
    state: Option<String>,
    max_context_length: Window,
    loaded_context_length: Window,
}

impl From<OldEntry> for Downloaded {
    fn from(old: OldEntry) -> Downloaded {
        let mut loaded_instances = Vec::new();
        if old.state.as_deref() == Some("loaded") {
            let config = Some(Config {
                context_length: old.loaded_context_length,
            });
            loaded_instances.push(Instance {
                id: old.id.clone(),
                config,
            });
        }
        Downloaded {
            key: old.id,
            r#type: old.r#type,
            max_context_length: old.max_context_length,
            loaded_instances,
            needs_lms: true,
            ..Downloaded::default()
        }
    }
}

impl Instance {
    fn window(&self) -> Option<usize> {
        self.config.as_ref()?.context_length.tokens()
    }
}

impl Downloaded {
    /// The server's own spelling of `name`, if that is the key or a variant. Only those can be loaded.
    fn loadable_name(&self, name: &str) -> Option<&String> {
        let mut names = self.variants.iter().flatten().chain([&self.key]);
        names.find(|known| known.eq_ignore_ascii_case(name))
    }

    fn instance_with_id(&self, name: &str) -> Option<&Instance> {
        self.loaded_instances
            .iter()
            .find(|instance| instance.id.eq_ignore_ascii_case(name))
    }

    /// The copy that a request for `name` reaches.
    fn instance(&self, name: &str) -> Option<&Instance> {
        self.instance_with_id(name)
            .or(self.loaded_instances.first())
    }
}

fn library(server: &Server) -> Result<Vec<Downloaded>> {
    let error = match server.probe::<Library>(&server.native("/api/v1/models"), None) {
        Ok(library) => return Ok(library.models),
        Err(error) => error,
    };
    match optional(server.probe::<OldLibrary>(&server.native("/api/v0/models"), None))? {
        Some(old) => Ok(old.data.into_iter().map(Downloaded::from).collect()),
        None => Err(error),
    }
}

fn list(server: &Server) -> Result<Vec<Listed>> {
    let mut rows = Vec::new();
    for model in library(server)? {
        let is_embedding = matches!(model.r#type.as_deref(), Some("embedding" | "embeddings"));
        let row = |id: &str, instance: Option<&Instance>| Listed {
            id: id.to_owned(),
            loaded: Some(instance.is_some()),
            window: instance.and_then(Instance::window),
            max_window: model.max_context_length.tokens(),
            kind: is_embedding.then_some("embedding"),
        };
        if model.loaded_instances.is_empty() {
            rows.push(row(&model.key, None));
        }
        for instance in &model.loaded_instances {
            rows.push(row(&instance.id, Some(instance)));
        }
    }
    Ok(rows)
}

/// Given a wrong name, LM Studio would answer with whichever model is loaded, and `lms` would load the nearest.
fn pick(mut models: Vec<Downloaded>, name: &str, server: &Server) -> Result<Downloaded> {
    let by_id = models
        .iter()
        .position(|model| model.instance_with_id(name).is_some());
    let by_key = models
        .iter()
        .position(|model| model.loadable_name(name).is_some());
    match by_id.or(by_key) {
        Some(position) => Ok(models.swap_remove(position)),
        None if models.is_empty() => misuse!(
            "{} has no models; download one in LM Studio",
            server.shown_url
        ),
        None => {
            let choices = some_of(models.iter().map(|model| &model.key));
            misuse!("{} has no model {name}; it has {choices}", server.shown_url)
        }
    }
}

/// `None` if the server will not say.
fn find(server: &Server, name: &str) -> Result<Option<Downloaded>> {
    match optional(library(server))? {
        Some(models) if !models.is_empty() => pick(models, name, server).map(Some),
        _ => Ok(None),
    }
}

fn prepare(model: &mut Model, settings: &ModelSettings, front: Front) -> Result<Option<usize>> {
    model.set_reasoning_effort(settings.reasoning);
    let (server, name) = (&model.server, model.name.as_str());
    let mut found = find(server, name)?;
    if let Some(downloaded) = &found {
        check_reasoning_switch(downloaded, settings.reasoning)?;
        if downloaded.loaded_instances.is_empty() {
            if let Err(error) = load(server, downloaded, name, settings.context_window, front) {
                front.notice(&format!("{error}; leaving it to LM Studio to load {name}"));
            }
            found = find(server, name)?;
        }
    }
    let Some(found) = found else { return Ok(None) };
    let Some(window) = found.instance(name).and_then(Instance::window) else {
        return Ok(None);
    };
    if let Some(largest) = found
        .max_context_length
        .tokens()
        .filter(|largest| largest / 4 >= window)
    {
        let [window, largest] = [window, largest].map(|tokens| thousands(tokens as u64));
        front.notice(&format!(
            "{name} is loaded with {window} tokens, and could have up to {largest} (`kodr models load \
             --context-window`)"
        ));
    }
    Ok(Some(window))
}

fn has_vision(model: &Model) -> Result<Option<bool>> {
    let found = find(&model.server, &model.name)?;
    Ok(found.and_then(|found| found.capabilities?.vision))
}

/// LM Studio passes over a setting that the model does not have.
fn check_reasoning_switch(model: &Downloaded, wanted: Option<bool>) -> Result<()> {
    let reasoning = model
        .capabilities
        .as_ref()
        .and_then(|can| can.reasoning.as_ref());
    let (Some(wanted), Some(ReasoningOptions { allowed_options })) = (wanted, reasoning) else {
        return Ok(());
    };
    if allowed_options.is_empty()
        || allowed_options
            .iter()
            .any(|option| (option != "off") == wanted)
    {
        return Ok(());
    }
    let (verb, flag) = if wanted {
        ("think", "--reasoning")
    } else {
        ("stop thinking", "--no-reasoning")
    };
    misuse!(
        "{} cannot {verb}; leave out {flag}, or choose another model",
        model.key
    )
}

fn load(
    server: &Server,
    model: &Downloaded,
    name: &str,
    window: Option<usize>,
    front: Front,
) -> Result<()> {
    #[derive(Serialize)]
    struct Load<'a> {
        model: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        context_length: Option<usize>,
    }
    let key = model.loadable_name(name).unwrap_or(&model.key);
    front.notice(&format!("loading {key}"));
    if model.needs_lms {
        return lms::load(server, key, window, front);
    }
    let body = to_json(&Load {
        model: key,
        context_length: window,
    });
    server.ask::<IgnoredAny>(&server.native("/api/v1/models/load"), Some(&body))?;
    if pick(library(server)?, key, server)?
        .loaded_instances
        .is_empty()
    {
        fail!(
            "{} did not load {key}; look at LM Studio's log",
            server.shown_url
        );
    }
    Ok(())
}

fn unload(server: &Server, model: &Downloaded, instance: &Instance, front: Front) -> Result<()> {
    #[derive(Serialize)]
    struct Unload<'a> {
        instance_id: &'a str,
    }
    let id = &instance.id;
    front.notice(&format!("unloading {id}"));
    if model.needs_lms {
        lms::unload(server, id, front)?;
    } else {
        let body = to_json(&Unload { instance_id: id });
        server.ask::<IgnoredAny>(&server.native("/api/v1/models/unload"), Some(&body))?;
    }
    // `lms` reports a miss as a success, and the API documents no error for one. So only the list is believed.
    if is_loaded(server, id)? {
        fail!(
            "{id} is still loaded at {}; unload it in LM Studio",
            server.shown_url
        );
    }
    Ok(())
}

fn is_loaded(server: &Server, id: &str) -> Result<bool> {
    Ok(library(server)?
        .iter()
        .any(|model| model.instance_with_id(id).is_some()))
}

/// Runs `work` with `guest` loaded in the place of the user's model, which comes back with its window whatever happens.
pub fn with_guest(
    own: &Model,
    guest: &str,
    front: Front,
    work: &mut dyn FnMut() -> Result<String>,
) -> Result<String> {
    let server = &own.server;
    let Some(guest_model) = find(server, guest)?.filter(|model| model.loaded_instances.is_empty())
    else {
        return work();
    };
    let own_model = pick(library(server)?, &own.name, server)?;
    // A copy that goes by an id of its own would come back under another, and be lost to the session. So it stays.
    let displaced = own_model
        .instance(&own.name)
        .filter(|_| own_model.loadable_name(&own.name).is_some());
    let mut swap_and_work = || {
        if let Some(instance) = displaced {
            unload(server, &own_model, instance, front)?;
        }
        load(server, &guest_model, guest, None, front)?;
        work()
    };
    let result = swap_and_work();

    // That may have stopped at any step, so the server is asked what there is to undo.
    let remove_guest = || match find(server, guest)? {
        Some(model) if !model.loaded_instances.is_empty() => unload_named(server, guest, front),
        _ => Ok(()),
    };
    let restore_own = || match displaced {
        Some(instance) if !is_loaded(server, &instance.id)? => {
            load(server, &own_model, &own.name, instance.window(), front)
        }
        _ => Ok(()),
    };
    os::despite_interrupt(|| {
        for step in [remove_guest(), restore_own()] {
            if let Err(error) = step {
                front.notice(&error.message);
            }
        }
    });
    result
}
