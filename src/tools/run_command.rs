//! `run_command`. `shell` decides whether the command is real or rehearsed.

use super::arguments::{Arguments, Kind, required};
use super::{Access, Tool, ToolContext};
use crate::error::Result;
use crate::{fail, prompt};

pub fn tool() -> Tool {
    Tool {
        name: "run_command".into(),
        aliases: &[
            "bash",
            "shell",
            "sh",
            "run",
            "exec",
            "execute",
            "execcommand",
            "executecommand",
            "runshellcommand",
            "runterminalcmd",
            "terminal",
        ],
        description: prompt!("tools/run_command").into(),
        parameters: vec![required("command", Kind::Text, &["cmd", "script"])],
        access: Access::Command,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let command = arguments.text("command");
    if command.trim().is_empty() {
        fail!("command is empty");
    }
    let (finished, changes) = tools.run_for_model(command)?;
    let status = format!("[{}]{changes}", finished.verdict());
    let mut budget = tools.budget;
    budget.spend(&status);
    Ok(
        format!("{}\n{status}", budget.ends(finished.output.trim_end()))
            .trim_start()
            .to_owned(),
    )
}
