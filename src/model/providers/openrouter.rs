//! OpenRouter. The privacy settings are request fields of the model, so every request of every phase carries them.

use super::{Model, Provider, Window, generic, lists, optional};
use crate::error::Result;
use crate::event::Front;
use crate::model::json::Loose;
use crate::model::wire::CacheControl;
use crate::settings::ModelSettings;
use serde::{Deserialize, Serialize};

pub const PROVIDER: Provider = Provider {
    name: "openrouter",
    default_url: || "https://openrouter.ai/api/v1".to_owned(),
    key_variable: "OPENROUTER_API_KEY",
    model_lifecycle: false,
    context_probing: false,
    auto_detect_model: false,
    reasoning: true,
    raising_the_window: "",
    assumed_window: 8192,
    list: generic::list,
    prepare,
    has_vision,
};

/// Which of its providers may see the prompt.
#[derive(Serialize)]
struct Routing<'a> {
    /// Zero data retention.
    #[serde(skip_serializing_if = "Option::is_none")]
    zdr: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data_collection: Option<&'static str>,
    #[serde(flatten)]
    chosen: Option<Chosen<'a>>,
}

/// `order` alone is only a preference.
#[derive(Serialize)]
struct Chosen<'a> {
    order: &'a [String],
    only: &'a [String],
    allow_fallbacks: bool,
}

#[derive(Serialize)]
struct Plugin {
    id: &'static str,
    enabled: bool,
}

#[derive(Serialize)]
struct Reasoning {
    enabled: bool,
}

/// The answer of /model/NAME, which may be wrapped in `data`. The limits of its `top_provider` have this shape too.
#[derive(Deserialize)]
struct Description {
    data: Option<Box<Description>>,
    context_length: Window,
    top_provider: Option<Box<Description>>,
    supported_parameters: Option<Vec<String>>,
    architecture: Loose<generic::Architecture>,
}

fn prepare(model: &mut Model, settings: &ModelSettings, _: Front) -> Result<Option<usize>> {
    let only = &settings.openrouter_provider_only[..];
    let routing = Routing {
        zdr: (!settings.openrouter_no_zdr).then_some(true),
        data_collection: (!settings.openrouter_allow_data_collection).then_some("deny"),
        chosen: (!only.is_empty()).then_some(Chosen {
            order: only,
            only,
            allow_fallbacks: false,
        }),
    };
    model.set_field("provider", routing);
    // Small endpoints would otherwise cut the middle out of a long prompt.
    model.set_field(
        "plugins",
        [Plugin {
            id: "context-compression",
            enabled: false,
        }],
    );
    if let Some(enabled) = settings.reasoning {
        model.set_field("reasoning", Reasoning { enabled });
    }
    // Most models cache unasked; these two makers' do not.
    if model.name.trim_start_matches('~').starts_with("anthropic/") {
        model.set_field("cache_control", CacheControl::Ephemeral);
    }
    model.dialect.marks_cached_parts = model.name.starts_with("qwen/");
    model.dialect.has_only_reasoning_field = true;

    if settings.context_window.is_some() {
        return Ok(None);
    }
    let Some(description) = describe(model)? else {
        return generic::window_from_list(model);
    };
    model.has_tools = lists(&description.supported_parameters, "tools");
    let of_model = description.context_length.tokens();
    let of_provider = description
        .top_provider
        .as_ref()
        .and_then(|top| top.context_length.tokens());
    Ok(of_model.into_iter().chain(of_provider).min())
}

fn describe(model: &Model) -> Result<Option<Description>> {
    let url = model.server.api(&format!("/model/{}", model.name));
    let answer = optional(model.server.probe::<Description>(&url, None))?;
    Ok(answer.map(|mut answer| answer.data.take().map_or(answer, |data| *data)))
}

fn has_vision(model: &Model) -> Result<Option<bool>> {
    match describe(model)?.and_then(|description| description.architecture.0) {
        Some(architecture) => Ok(architecture.has_vision()),
        None => generic::vision_from_list(model),
    }
}
