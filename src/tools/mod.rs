//! The tools: one table, and a file for each. Tools reach files only through the workspace and its draft, a result
//! never outgrows its share of the window, and a tool's error is a message for the model.

pub mod arguments;
mod delete_file;
mod edit_file;
pub mod fetch_url;
pub mod json;
pub mod list_files;
mod placeholder;
mod read_file;
mod run_command;
mod search;
pub mod shell;
mod write_file;

use crate::error::Result;
use crate::event::{Answer, Front, Question};
use crate::settings::{Mode, Settings};
use crate::text::{brief, edit_distance};
use crate::tokens::Budget;
use crate::workspace::Workspace;
use crate::workspace::disk::File;
use crate::workspace::draft::diff_of;
use crate::workspace::names::file_name;
use crate::workspace::walk::Kind;
use crate::{fail, keys};
use arguments::{Arguments, Parameter};
use serde_json::{Map, Value, json};
use shell::Shell;

const MAX_RESULT_BYTES: usize = 32 * 1024;

pub struct Tool {
    pub name: &'static str,
    /// Names that models learned from other agents, without case or punctuation.
    aliases: &'static str,
    description: &'static str,
    parameters: &'static [Parameter],
    access: Access,
    run: fn(&mut ToolContext, &Arguments) -> Result<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    Command,
    Network,
}

const TOOLS: [&Tool; 8] = [
    &read_file::TOOL,
    &write_file::TOOL,
    &edit_file::TOOL,
    &delete_file::TOOL,
    &list_files::TOOL,
    &search::TOOL,
    &run_command::TOOL,
    &fetch_url::TOOL,
];

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS
        .into_iter()
        .find(|tool| arguments::goes_by(name, tool.name, tool.aliases))
}

/// The tools of one conversation.
pub struct ToolSet(Vec<&'static Tool>);

impl ToolSet {
    pub fn for_task(settings: &Settings) -> ToolSet {
        ToolSet::of(settings, |access| match access {
            Access::Read | Access::Write => true,
            Access::Command => settings.mode != Mode::DryRun,
            Access::Network => settings.allow_fetch,
        })
    }

    pub fn read_only(settings: &Settings) -> ToolSet {
        ToolSet::of(settings, |access| access == Access::Read)
    }

    /// For the files of a `--no-tools` reply.
    pub fn writing_only() -> ToolSet {
        ToolSet(vec![&write_file::TOOL])
    }

    fn of(settings: &Settings, allows: impl Fn(Access) -> bool) -> ToolSet {
        ToolSet(
            TOOLS
                .into_iter()
                .filter(|tool| settings.tools && allows(tool.access))
                .collect(),
        )
    }

    /// The request's `tools` array.
    pub fn schemas(&self) -> Option<String> {
        let schema = |tool: &&Tool| {
            let properties: Map<String, Value> = tool
                .parameters
                .iter()
                .map(|p| (p.name.to_owned(), json!({"type": p.kind.name()})))
                .collect();
            let required: Vec<&str> = tool
                .parameters
                .iter()
                .filter(|p| p.required)
                .map(|p| p.name)
                .collect();
            // Written by hand so that the name comes first, as models were trained to see it.
            format!(
                r#"{{"type":"function","function":{{"name":"{}","description":{},"parameters":{{"type":"object","properties":{},"required":{}}}}}}}"#,
                tool.name,
                json!(tool.description),
                in_declared_order(tool.parameters, &properties),
                json!(required)
            )
        };
        (!self.0.is_empty()).then(|| {
            format!(
                "[{}]",
                self.0.iter().map(schema).collect::<Vec<_>>().join(",")
            )
        })
    }

    pub fn find(&self, name: &str) -> Result<&'static Tool> {
        if let Some(tool) = self.0.iter().find(|tool| tool.name == name) {
            return Ok(tool);
        }
        let names = self
            .0
            .iter()
            .map(|tool| tool.name)
            .collect::<Vec<_>>()
            .join(", ");
        fail!(
            "there is no tool {} in this run. The tools are {names}",
            brief(name, 60)
        )
    }
}

/// Servers make a model write arguments in the schema's order, and old_string must come before new_string.
fn in_declared_order(parameters: &[Parameter], values: &Map<String, Value>) -> String {
    let pairs = parameters.iter().filter_map(|p| {
        values
            .get(p.name)
            .map(|value| format!("\"{}\":{value}", p.name))
    });
    format!("{{{}}}", pairs.collect::<Vec<_>>().join(","))
}

/// What the tools work with.
pub struct ToolContext {
    pub workspace: Workspace,
    pub shell: Shell,
    pub settings: Settings,
    pub front: Front,
    /// For one result.
    pub budget: Budget,
    commands_run: usize,
}

impl ToolContext {
    pub fn new(
        workspace: Workspace,
        shell: Shell,
        settings: &Settings,
        front: Front,
    ) -> ToolContext {
        let budget = Budget {
            bytes: MAX_RESULT_BYTES,
            tokens: MAX_RESULT_BYTES,
        };
        ToolContext {
            workspace,
            shell,
            settings: settings.clone(),
            front,
            budget,
            commands_run: 0,
        }
    }

    pub fn fit_results_to(&mut self, window: usize) {
        self.budget.tokens = window / 4;
    }

    pub fn run(&mut self, tool: &Tool, arguments: &Arguments) -> Result<String> {
        let result = (tool.run)(self, arguments)?;
        // A tool keeps within the room by itself, to say how to get the rest. This is the net under that.
        let allowance = Budget {
            bytes: self.budget.bytes + 1024,
            tokens: self.budget.tokens + 100,
        };
        Ok(keys::redact(allowance.ends(&result)).into_owned())
    }

    /// The one way to change a file: under `--ask`, the user sees it first.
    pub fn change(&mut self, path: &str, current: Option<File>, next: Option<File>) -> Result<()> {
        if self.settings.mode == Mode::Ask {
            self.confirm(&Question::Change {
                diff: &diff_of([(path, &current, &next)].into_iter()).text,
            })?;
        }
        self.workspace.change(path, current, next)
    }

    fn confirm(&self, question: &Question) -> Result<()> {
        if self.settings.mode != Mode::Ask {
            return Ok(());
        }
        match self.front.approve(question)? {
            Answer::Yes => Ok(()),
            Answer::No(reason) if reason.is_empty() => fail!("declined by the user"),
            Answer::No(reason) => fail!("declined by the user, who said: {reason}"),
        }
    }

    /// Resolves the path of a file that must exist.
    fn existing_file(&self, path: &str) -> Result<String> {
        let resolved = self.workspace.resolve(path)?;
        if self.workspace.is_file(&resolved) {
            Ok(resolved)
        } else {
            self.not_a_file(&resolved)
        }
    }

    fn not_a_file<T>(&self, path: &str) -> Result<T> {
        if self.workspace.is_folder(path) {
            fail!("{path}/ is a folder; list_files shows what is in it");
        }
        if self.workspace.read(path)?.is_some() {
            fail!("{path} is not a regular file");
        }
        fail!("{path} does not exist. {}", self.nearest_paths(path))
    }

    fn nearest_paths(&self, wanted: &str) -> String {
        let (name, mut near, mut visited) = (file_name(wanted), Vec::new(), 0);
        let stem = |name: &str| name.split('.').next().unwrap_or(name).to_ascii_lowercase();
        self.workspace.walk("", &mut |path, kind| {
            let other = file_name(path);
            if matches!(kind, Kind::File | Kind::Folder) && other.len().abs_diff(name.len()) <= 5 {
                let distance = edit_distance(name, other);
                if distance <= (name.len() / 3).clamp(1, 3)
                    || (!name.starts_with('.') && stem(name) == stem(other))
                {
                    near.push((distance, edit_distance(wanted, path), path.to_owned()));
                }
            }
            visited += 1;
            visited < list_files::MAX_ENTRIES
        });
        near.sort();
        match near
            .into_iter()
            .take(3)
            .map(|(.., path)| path)
            .collect::<Vec<_>>()
            .join(", ")
        {
            paths if paths.is_empty() => "list_files shows what does".to_owned(),
            paths => format!("The nearest paths are: {paths}"),
        }
    }
}
