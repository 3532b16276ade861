//! API keys. They come only from the environment, and are blanked out of any text that is shown, saved or sent.

use crate::redact;
use crate::settings::variable;
use std::borrow::Cow;
use std::sync::LazyLock;

pub const VARIABLES: [&str; 4] = [
    "OPENROUTER_API_KEY",
    "OLLAMA_API_KEY",
    "LM_API_TOKEN",
    "KODR_API_KEY",
];

const SHORTEST_REAL_KEY: usize = 8;

/// Each variable with its key. Local servers accept any key, so people set words such as `lm-studio`: those are no
/// secret, and blanking them would mangle ordinary text.
pub static REAL_KEYS: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let mut keys = Vec::new();
    for name in VARIABLES {
        if let Some(key) = key(name)
            && key.len() >= SHORTEST_REAL_KEY
            && !redact::is_common(&key)
        {
            keys.push((name, key));
        }
    }
    keys
});

pub fn key(variable_name: &str) -> Option<String> {
    variable(variable_name).map(|key| key.trim().to_owned())
}

/// For what comes from the server, which may echo its key. Text on its way to the model goes through `redact::text`.
pub fn redact<'a>(text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    let mut text = text.into();
    for (_, key) in REAL_KEYS.iter() {
        if text.contains(key) {
            text = text.replace(key, &redact::stand_in_for(key)).into();
        }
    }
    text
}
