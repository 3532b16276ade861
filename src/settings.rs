//! Everything that the user can choose, as plain data. `cli::flags` fills it in; no workspace file has a say.

use serde_json::{Map, Value};
use std::path::PathBuf;

pub const DEFAULT_CONTEXT_BYTES: usize = 81_920;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    DryRun,
    Rehearse,
    Ask,
    Yes,
}

impl Mode {
    /// Whether edits and commands reach the real workspace.
    pub fn is_real(self) -> bool {
        matches!(self, Mode::Ask | Mode::Yes)
    }
}

/// The defaults that users see are in the flag table, which is applied over `Settings::default()`.
#[derive(Clone, Default)]
pub struct Settings {
    pub prompt: Option<String>,
    pub prompt_file: Option<String>,
    pub cwd: PathBuf,
    pub mode: Mode,
    pub continue_run: Option<String>,

    pub json: bool,
    pub events: bool,
    pub quiet: bool,

    pub provider: String,
    pub base_url: Option<String>,
    pub model: Option<String>,
    pub context_window: Option<usize>,
    pub stream: bool,
    pub tools: bool,
    pub reasoning: Option<bool>,
    pub temperature: Option<f64>,
    pub extra_body: Map<String, Value>,
    pub system_prompt_file: Option<String>,
    pub openrouter_provider_only: Vec<String>,
    pub openrouter_no_zdr: bool,
    pub openrouter_allow_data_collection: bool,

    pub show_files: bool,
    pub show_context: bool,
    pub files: Vec<String>,
    pub no_agents_md: bool,
    pub max_file_bytes: usize,
    pub max_context_bytes: usize,

    pub max_turns: u32,
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
    pub max_output_tokens: Option<usize>,
    pub timeout: f64,
    pub retries: u32,
    pub command_timeout: f64,

    pub test: Option<String>,
    pub heal_turns: u32,
    pub env: Vec<String>,
    pub allow_fetch: bool,
    pub review: bool,
    pub review_model: Option<String>,
    pub memory: bool,
    pub repeats: u32,
}

/// An environment variable, where empty counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
