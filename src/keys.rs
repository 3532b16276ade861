//! API keys. They come only from the environment, and are blanked out of any text that is shown, saved or sent.

use crate::settings::variable;
use std::borrow::Cow;
use std::sync::LazyLock;

pub const VARIABLES: [&str; 4] = [
    "OPENROUTER_API_KEY",
    "OLLAMA_API_KEY",
    "LM_API_TOKEN",
    "KODR_API_KEY",
];

/// Local servers accept any key, so people set these. They are no secret, and blanking them would mangle ordinary text.
const PLACEHOLDERS: &str =
    "lm-studio lmstudio not-needed not_needed sk-no-key-required placeholder";
const SHORTEST_REAL_KEY: usize = 8;

static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let is_real =
        |key: &String| key.len() >= SHORTEST_REAL_KEY && !crate::text::is_among(key, PLACEHOLDERS);
    VARIABLES
        .into_iter()
        .filter_map(key)
        .filter(is_real)
        .collect()
});

pub fn key(variable_name: &str) -> Option<String> {
    variable(variable_name).map(|key| key.trim().to_owned())
}

pub fn redact<'a>(text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    KEYS.iter().fold(text.into(), |text, key| {
        if text.contains(key) {
            text.replace(key, "[key]").into()
        } else {
            text
        }
    })
}
