//! `run_command`. `shell` decides whether the command is real or rehearsed.

use super::arguments::{Arguments, Kind, required};
use super::{Access, Tool, Toolbox};
use crate::error::Result;
use crate::event::Question;
use crate::settings::Mode;
use crate::text::some_of;
use crate::{fail, prompt};

pub const TOOL: Tool = Tool {
    name: "run_command",
    aliases: "bash shell sh run exec execute execcommand executecommand runshellcommand runterminalcmd terminal",
    description: prompt!("tools/run_command"),
    parameters: &[required("command", Kind::Text, "cmd script")],
    access: Access::Command,
    run,
};

fn run(tools: &mut Toolbox, arguments: &Arguments) -> Result<String> {
    let command = arguments.text("command");
    if command.trim().is_empty() {
        fail!("command is empty");
    }
    if tools.settings.mode == Mode::Ask {
        tools.confirm(&Question::Command { command })?;
    }
    let (finished, changed) = tools.run_for_model(command)?;
    let changes = match changed {
        Ok(paths) if paths.is_empty() => String::new(),
        Ok(paths) => format!("\nIt changed: {}", some_of(&paths)),
        Err(error) => {
            tools.front.notice(&format!("a rehearsed command ran, but {error}"));
            format!("\nIt ran, but {error}")
        }
    };
    let status = format!("[{}]{changes}", finished.verdict());
    let mut room = tools.room;
    room.spend(&status);
    Ok(format!("{}\n{status}", room.ends(finished.output.trim_end())).trim_start().to_owned())
}
