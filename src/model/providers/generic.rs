//! Any OpenAI-compatible server. Only /chat/completions is required of it; its list of models, and llama-server's
//! /props, are used if they are there.

use super::{Listed, Model, Provider, Server, Window, lists, optional};
use crate::error::Result;
use crate::event::Front;
use crate::fail;
use crate::model::adapt::OutputCap;
use crate::model::http::percent_encode;
use crate::model::json::{self, Loose};
use crate::settings::ModelSettings;
use serde::Deserialize;
use serde_json::value::RawValue;

pub const PROVIDER: Provider = Provider {
    name: "generic",
    default_url: || "http://localhost:8080/v1".to_owned(),
    key_variable: "KODR_API_KEY",
    model_lifecycle: false,
    context_probing: false,
    auto_detect_model: true,
    reasoning: false,
    raising_the_window: "",
    assumed_window: 8192,
    list,
    prepare,
    has_vision,
};

/// Together's types of model that cannot chat.
const OTHER_TYPES: [&str; 7] = [
    "embedding",
    "rerank",
    "moderation",
    "image",
    "audio",
    "transcribe",
    "video",
];

/// An entry of /models, with the fields of every server.
#[derive(Deserialize)]
struct Entry {
    id: String,
    aliases: Loose<Vec<String>>,
    /// llama-server. Its router has it only for a model that is loaded.
    meta: Loose<Meta>,
    /// llama-server's router.
    status: Loose<Status>,
    /// vLLM.
    max_model_len: Window,
    /// vLLM: the model that a LoRA adapter is laid over. Only that one's entry has the window.
    parent: Loose<String>,
    /// Together and OpenRouter.
    context_length: Window,
    /// Mistral.
    max_context_length: Window,
    /// Groq.
    context_window: Window,
    /// Together.
    r#type: Loose<String>,
    /// Mistral.
    capabilities: Loose<Capabilities>,
    /// OpenRouter.
    architecture: Loose<Architecture>,
}

#[derive(Deserialize)]
pub struct Architecture {
    input_modalities: Option<Vec<String>>,
}

impl Architecture {
    pub fn has_vision(&self) -> Option<bool> {
        lists(&self.input_modalities, "image")
    }
}

#[derive(Deserialize)]
struct Meta {
    n_ctx: Window,
    n_ctx_train: Window,
}

#[derive(Deserialize)]
struct Status {
    value: String,
}

#[derive(Clone, Copy, Deserialize)]
struct Capabilities {
    completion_chat: Option<bool>,
    function_calling: Option<bool>,
    vision: Option<bool>,
}

/// llama-server's /props.
#[derive(Deserialize)]
struct Properties {
    role: Option<String>,
    default_generation_settings: Option<Meta>,
    chat_template_caps: Option<TemplateCapabilities>,
    modalities: Loose<Capabilities>,
}

#[derive(Deserialize)]
struct TemplateCapabilities {
    supports_tools: Option<bool>,
    supports_tool_calls: Option<bool>,
}

impl Entry {
    fn window(&self) -> Option<usize> {
        let in_force = self.meta.0.as_ref().and_then(|meta| meta.n_ctx.tokens());
        let figures = [
            self.max_model_len,
            self.context_length,
            self.max_context_length,
            self.context_window,
        ];
        in_force.or(figures.into_iter().find_map(Window::tokens))
    }

    fn kind(&self) -> Option<&'static str> {
        let cannot_chat = self
            .capabilities
            .0
            .is_some_and(|can| can.completion_chat == Some(false));
        if let Some(kind) = OTHER_TYPES
            .into_iter()
            .find(|kind| self.r#type.0.as_deref() == Some(kind))
        {
            Some(kind)
        } else if self.id.to_lowercase().contains("embed") {
            Some("embedding")
        } else {
            cannot_chat.then_some("not for chat")
        }
    }

    fn has_other_name(&self, name: &str) -> bool {
        // Gemini lists "models/NAME", and is asked for NAME.
        let id = self.id.trim_start_matches("models/");
        id.eq_ignore_ascii_case(name) || self.aliases.0.iter().flatten().any(|alias| alias == name)
    }
}

fn entries(server: &Server) -> Result<Vec<Entry>> {
    #[derive(Deserialize)]
    struct List<'a> {
        /// Ollama has a null here when it has no models.
        #[serde(borrow)]
        data: Option<Vec<&'a RawValue>>,
    }
    let answer: Box<RawValue> = server.probe(&server.api("/models"), None)?;
    // Together sends the bare array.
    let items = match json::parse::<Vec<&RawValue>>(&answer) {
        Some(items) => items,
        None => match json::parse::<List>(&answer) {
            Some(list) => list.data.unwrap_or_default(),
            None => fail!(
                "{} sent no list of models; name one with --model",
                server.shown_url
            ),
        },
    };
    // An entry without an id is nothing that could be asked for.
    Ok(items.into_iter().filter_map(json::parse).collect())
}

fn window_of_parent(entry: &Entry, entries: &[Entry]) -> Option<usize> {
    let parent = entry.parent.0.as_ref()?;
    entries.iter().find(|other| other.id == *parent)?.window()
}

pub fn list(server: &Server) -> Result<Vec<Listed>> {
    let describe = |entry: Entry| Listed {
        // A sleeping model wakes without pushing another out.
        loaded: entry
            .status
            .0
            .as_ref()
            .map(|status| matches!(status.value.as_str(), "loaded" | "sleeping")),
        window: entry.window(),
        max_window: entry
            .meta
            .0
            .as_ref()
            .and_then(|meta| meta.n_ctx_train.tokens()),
        kind: entry.kind(),
        id: entry.id,
    };
    Ok(entries(server)?.into_iter().map(describe).collect())
}

fn prepare(model: &mut Model, settings: &ModelSettings, _: Front) -> Result<Option<usize>> {
    if settings.name.is_some() && settings.context_window.is_some() {
        return Ok(None);
    }
    if let Some(properties) = properties(&model.server, &model.name)? {
        if let Some(template) = properties.chat_template_caps {
            // llama-server drops the tools without a word if its template has no place for them.
            model.has_tools = template.supports_tools;
            model.dialect.template_drops_calls = template.supports_tool_calls == Some(false);
        }
        if let Some(window) = properties
            .default_generation_settings
            .and_then(|settings| settings.n_ctx.tokens())
        {
            // llama-server has no cap of its own, so any that a reply meets is one that its owner has set.
            model.adaptations.get_mut().output_cap = OutputCap::LeftToServer;
            model.reports_progress.set(true);
            return Ok(Some(window));
        }
    }
    window_from_list(model)
}

/// Also notes whether the model has tools, if its entry says.
pub fn window_from_list(model: &mut Model) -> Result<Option<usize>> {
    let Some(entries) = optional(entries(&model.server))? else {
        return Ok(None);
    };
    let Some(entry) = entry_named(&entries, &model.name) else {
        return Ok(None);
    };
    if let Some(capabilities) = entry.capabilities.0 {
        model.has_tools = capabilities.function_calling;
    }
    Ok(entry.window().or(window_of_parent(entry, &entries)))
}

fn entry_named<'a>(entries: &'a [Entry], name: &str) -> Option<&'a Entry> {
    let exact = entries.iter().find(|entry| entry.id == name);
    exact.or_else(|| entries.iter().find(|entry| entry.has_other_name(name)))
}

fn has_vision(model: &Model) -> Result<Option<bool>> {
    match properties(&model.server, &model.name)?.and_then(|properties| properties.modalities.0) {
        Some(modalities) => Ok(modalities.vision),
        None => vision_from_list(model),
    }
}

pub fn vision_from_list(model: &Model) -> Result<Option<bool>> {
    let entries = optional(entries(&model.server))?;
    let Some(entry) = entries
        .as_ref()
        .and_then(|entries| entry_named(entries, &model.name))
    else {
        return Ok(None);
    };
    let by_capabilities = entry.capabilities.0.and_then(|can| can.vision);
    Ok(by_capabilities.or_else(|| entry.architecture.0.as_ref()?.has_vision()))
}

/// `None` from any server but llama-server.
fn properties(server: &Server, name: &str) -> Result<Option<Properties>> {
    let own: Option<Properties> = optional(server.probe(&server.native("/props"), None))?;
    if own
        .as_ref()
        .is_none_or(|own| own.role.as_deref() != Some("router"))
    {
        return Ok(own);
    }
    // A router has no figures of its own. It passes the question on to the model, if that is loaded.
    let path = format!("/props?model={}", percent_encode(name));
    let if_loaded = server.native(&format!("{path}&autoload=false"));
    match optional(server.probe(&if_loaded, None))? {
        Some(properties) => Ok(Some(properties)),
        // This loads it, as the first chat request would do a moment later.
        None => optional(server.ask(&server.native(&path), None)),
    }
}
