//! Everything that the user can choose, as plain data. `cli::flags` fills it in; no workspace file has a say.
//!
//! The settings come in groups, and each part of kodr is handed only the group that concerns it.

use crate::error::Result;
use crate::fail;
use serde_json::{Map, Value};
use std::path::PathBuf;

pub const DEFAULT_CONTEXT_BYTES: usize = 81_920;
const DEFAULT_FILE_BYTES: usize = 20_480;

/// The defaults that users see are in the flag table, which is applied over `Settings::default()`.
#[derive(Clone, Default)]
pub struct Settings {
    /// The workspace: absolute, and free of links.
    pub cwd: PathBuf,
    pub input: InputSettings,
    pub output: OutputSettings,
    pub model: ModelSettings,
    pub context: ContextSettings,
    pub commands: CommandSettings,
    pub work: WorkSettings,
    pub mcp: McpSettings,
    pub eval: EvalSettings,
}

/// Where the task comes from.
#[derive(Clone, Default)]
pub struct InputSettings {
    pub prompt: Option<String>,
    pub prompt_file: Option<String>,
    pub system_prompt_file: Option<String>,
    pub files: Vec<String>,
    pub skills: Vec<String>,
    /// A revision of git's, or a range.
    pub changes: Option<String>,
    /// A run's id, or "last".
    pub continue_run: Option<String>,
    /// The files and folders of a saved run that are to be applied. None is all.
    pub only: Vec<String>,
}

/// What is printed.
#[derive(Clone, Copy, Default)]
pub struct OutputSettings {
    pub json: bool,
    pub events: bool,
    pub quiet: bool,
    pub show_files: bool,
    pub show_context: bool,
    pub stat: bool,
}

/// Which model is asked, how, and how much may be spent on it.
#[derive(Clone, Default)]
pub struct ModelSettings {
    pub provider: String,
    pub base_url: Option<String>,
    /// `None` is the model that the server has ready.
    pub name: Option<String>,
    pub context_window: Option<usize>,
    pub stream: bool,
    pub reasoning: Option<bool>,
    pub temperature: Option<f64>,
    pub extra_body: Map<String, Value>,
    pub openrouter_provider_only: Vec<String>,
    pub openrouter_no_zdr: bool,
    pub openrouter_allow_data_collection: bool,
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
    pub max_output_tokens: Option<usize>,
    /// Seconds of silence from the server.
    pub timeout: f64,
    pub retries: u32,
}

/// What the first request may hold.
#[derive(Clone, Copy, Default)]
pub struct ContextSettings {
    pub no_agents_md: bool,
    pub max_file_bytes: Option<usize>,
    pub max_context_bytes: usize,
}

impl ContextSettings {
    /// Not for a ranked file: each stretch of that must earn its place, so only the flag limits it.
    pub fn file_limit(&self) -> usize {
        self.max_file_bytes.unwrap_or(DEFAULT_FILE_BYTES)
    }
}

/// How the model's commands, the test and the hooks are run.
#[derive(Clone, Default)]
pub struct CommandSettings {
    /// Names of variables to pass on, beside the usual ones.
    pub env: Vec<String>,
    /// In seconds.
    pub timeout: f64,
    /// For rehearsed commands. Real ones always have the network.
    pub allow_network: bool,
    pub after_edit: Option<String>,
    pub before_tool: Option<String>,
}

/// What a turn may do, and which steps it has.
#[derive(Clone, Default)]
pub struct WorkSettings {
    pub mode: Mode,
    /// `None` leaves it to kodr.
    pub tools: Option<bool>,
    pub allow_fetch: bool,
    pub max_turns: u32,
    pub test: Option<String>,
    pub heal_turns: u32,
    /// `None` leaves it to kodr.
    pub attempts: Option<u32>,
    pub review: bool,
    pub review_model: Option<String>,
    pub memory: bool,
}

/// Where more tools come from.
#[derive(Clone, Default)]
pub struct McpSettings {
    /// Of two with the same name, the later one counts.
    pub servers: Vec<McpServer>,
    /// From `--mcp-config`. Their servers are among the `servers`.
    pub files: Vec<String>,
    /// Seconds for a server to start and list its tools.
    pub timeout: f64,
    /// What the user should know of the servers' entries.
    pub notices: Vec<String>,
}

/// A server of the Model Context Protocol.
#[derive(Clone)]
pub struct McpServer {
    pub name: String,
    pub transport: McpTransport,
    /// The server's own names for the tools that may run without a question, in a dry run too.
    pub allow: Vec<String>,
    /// It comes from a file, where `${VAR}` stands for a variable. An editor's values are taken as they are.
    pub expands_variables: bool,
}

#[derive(Clone)]
pub enum McpTransport {
    Stdio(McpProgram),
    Http {
        url: String,
        headers: Vec<(String, String)>,
    },
}

#[derive(Clone)]
pub struct McpProgram {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Where it starts, counted from the workspace. `None` for a folder of kodr's own.
    pub cwd: Option<String>,
}

#[derive(Clone, Default)]
pub struct EvalSettings {
    /// Every model that was named. Other commands take only the last.
    pub models: Vec<String>,
    pub repeats: u32,
}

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

/// An environment variable, where empty counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// `path` with the home folder in the place of a leading `~`, if there is a home folder.
pub fn with_home(path: &str) -> String {
    match (path.strip_prefix("~/"), variable("HOME")) {
        (Some(rest), Some(home)) => format!("{}/{rest}", home.trim_end_matches('/')),
        _ => path.to_owned(),
    }
}

/// kodr's own folder of settings.
pub fn config_folder() -> Option<PathBuf> {
    own_folder("XDG_CONFIG_HOME", ".config")
}

/// For what kodr keeps outside any workspace. It may not exist yet.
pub fn state_folder() -> Result<PathBuf> {
    match own_folder("XDG_STATE_HOME", ".local/state") {
        Some(folder) => Ok(folder),
        None => fail!("neither HOME nor XDG_STATE_HOME names a folder by its full path"),
    }
}

fn own_folder(named_by: &str, in_home: &str) -> Option<PathBuf> {
    // A relative folder would let the current directory, and so a repository, supply the settings.
    let absolute = |name: &str| {
        variable(name)
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute())
    };
    let base = match absolute(named_by) {
        Some(folder) => folder,
        None => absolute("HOME")?.join(in_home),
    };
    Some(base.join("kodr"))
}
