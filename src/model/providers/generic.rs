//! Any OpenAI-compatible server, such as llama-server or vLLM. Only /chat/completions is required of it.

use super::{Listed, Model, Provider, Server, items, optional, window_in};
use crate::error::Result;
use crate::event::Front;
use crate::settings::ModelSettings;
use serde_json::Value;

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
};

pub fn list(server: &Server) -> Result<Vec<Listed>> {
    let describe = |model: &Value| {
        let id = model["id"].as_str()?.to_owned();
        let window = [
            &model["meta"]["n_ctx"],
            &model["max_model_len"],
            &model["context_length"],
        ]
        .into_iter()
        .find_map(window_in);
        let kind = id.to_lowercase().contains("embed").then_some("embedding");
        Some(Listed {
            id,
            loaded: None,
            window,
            max_window: window_in(&model["meta"]["n_ctx_train"]),
            kind,
        })
    };
    Ok(items(&server.probe(&server.api("/models"), None)?["data"])
        .filter_map(describe)
        .collect())
}

fn prepare(model: &mut Model, settings: &ModelSettings, _: Front) -> Result<Option<usize>> {
    if settings.name.is_some() && settings.context_window.is_some() {
        return Ok(None);
    }
    let properties =
        optional(model.server.probe(&model.server.native("/props"), None))?.unwrap_or_default();
    // llama-server drops the tools without a word if its template has no place for them.
    model.has_tools = properties["chat_template_caps"]["supports_tools"].as_bool();
    model.dialect.template_drops_calls =
        properties["chat_template_caps"]["supports_tool_calls"] == false;
    Ok(window_in(
        &properties["default_generation_settings"]["n_ctx"],
    ))
}
