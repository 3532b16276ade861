//! OpenRouter. The privacy settings are request fields of the model, so every request of every phase carries them.

use super::{Model, Provider, generic, lists, optional, window_in};
use crate::error::Result;
use crate::event::Front;
use crate::settings::ModelSettings;
use serde_json::json;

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
};

fn prepare(model: &mut Model, settings: &ModelSettings, _: Front) -> Result<Option<usize>> {
    let mut routing = json!({});
    if !settings.openrouter_no_zdr {
        routing["zdr"] = json!(true);
    }
    if !settings.openrouter_allow_data_collection {
        routing["data_collection"] = json!("deny");
    }
    let only = &settings.openrouter_provider_only;
    if !only.is_empty() {
        // `order` alone is only a preference.
        (
            routing["order"],
            routing["only"],
            routing["allow_fallbacks"],
        ) = (json!(only), json!(only), json!(false));
    }
    model.fields.insert("provider".to_owned(), routing);
    // Small endpoints would otherwise cut the middle out of a long prompt.
    model.fields.insert(
        "plugins".to_owned(),
        json!([{"id": "context-compression", "enabled": false}]),
    );
    model.fields.extend(
        settings
            .reasoning
            .map(|enabled| ("reasoning".to_owned(), json!({"enabled": enabled}))),
    );
    // Most models cache unasked; these two makers' do not.
    if model.name.trim_start_matches('~').starts_with("anthropic/") {
        model
            .fields
            .insert("cache_control".to_owned(), json!({"type": "ephemeral"}));
    }
    model.dialect.marks_cached_parts = model.name.starts_with("qwen/");
    model.dialect.reasoning_field = Some("reasoning");

    if settings.context_window.is_some() {
        return Ok(None);
    }
    let answer = optional(
        model
            .server
            .probe(&model.server.api(&format!("/model/{}", model.name)), None),
    )?
    .unwrap_or_default();
    let entry = answer.get("data").unwrap_or(&answer);
    model.has_tools = lists(&entry["supported_parameters"], "tools");
    Ok([
        &entry["context_length"],
        &entry["top_provider"]["context_length"],
    ]
    .into_iter()
    .filter_map(window_in)
    .min())
}
