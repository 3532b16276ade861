//! `run_command`. `shell` decides whether the command is real or rehearsed.

use super::arguments::{Arguments, Kind, Parameter, optional, required};
use super::{Access, Tool, ToolContext};
use crate::error::Result;
use crate::workspace::names::file_name;
use crate::{fail, process, prompt};

/// Between a script's statements.
const SEPARATORS: [char; 3] = [';', '&', '\n'];
const FOLDER_ALIASES: &[&str] = &[
    "cwd",
    "workingdirectory",
    "workingdir",
    "directory",
    "dir",
    "dirpath",
    "folder",
    "path",
];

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
        description: prompt!("tools/run_command")
            .replace("SHELL", file_name(process::usual_shell()))
            .into(),
        parameters: vec![
            required("command", Kind::Text, &["cmd", "script"]),
            Parameter {
                is_hidden: true,
                ..optional("workdir", Kind::Name, FOLDER_ALIASES)
            },
        ],
        access: Access::Command,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let command = arguments.text("command");
    if command.trim().is_empty() {
        fail!("command is empty");
    }
    if opens_editor(command) {
        fail!("there is no terminal for an editor, so nothing was run. Use edit_file");
    }
    let script = in_folder(tools, arguments.text("workdir"), command)?;
    let (finished, changes) = tools.run_for_model(&script)?;
    tools.outcome = Some(finished.verdict());
    let mut status = format!("[{}]{changes}", finished.verdict());
    if finished.succeeded() && only_prepares(command) {
        status = format!("{status}\n{}", prompt!("new_shell"));
    }
    let mut budget = tools.budget;
    budget.spend(&status);
    Ok(
        format!("{}\n{status}", budget.ends(finished.output.trim_end()))
            .trim_start()
            .to_owned(),
    )
}

/// The folder becomes a part of the script, so that under `--ask` the user sees it too.
fn in_folder(tools: &ToolContext, folder: &str, command: &str) -> Result<String> {
    let resolved = tools.workspace.resolve(folder)?;
    if resolved.is_empty() {
        return Ok(command.to_owned());
    }
    if !tools.workspace.is_folder(&resolved) {
        fail!("workdir {folder} is not a folder, so nothing was run");
    }
    // With `&&`, whatever follows a `;` in the command would run in the root if `cd` failed.
    let quoted = resolved.replace('\'', "'\\''");
    Ok(format!("cd './{quoted}' || exit; {command}"))
}

/// Other editors give up without a terminal, but vi waits. With an option or with input, it may be following a script.
fn opens_editor(script: &str) -> bool {
    let opens = |statement: &str| {
        let mut words = statement.split_whitespace();
        matches!(words.next(), Some("vi" | "vim" | "nvim" | "view"))
            && !words.any(|word| word.starts_with(['-', '+']))
    };
    !script.contains('<') && without_quotes(script).split(SEPARATORS).any(opens)
}

/// Whether the script ends by setting its shell up, which is of use only if the model expects that shell to last.
pub fn only_prepares(script: &str) -> bool {
    const SETTING: &[&str] = &[
        "cd", "pushd", "export", "unset", "source", ".", "alias", "umask", "ulimit", "set",
    ];
    const LOOKING: &[&str] = &["echo", "pwd", "ls", "which", "printenv"];
    for statement in without_quotes(script).rsplit(SEPARATORS) {
        match statement.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            [first, ..] if LOOKING.contains(&first) => {}
            [first, ..] if SETTING.contains(&first) => return true,
            [assignment] => return assignment.contains('='),
            [_, "activate", ..] | ["nvm", "use", ..] => return true,
            _ => return false,
        }
    }
    false
}

fn without_quotes(script: &str) -> String {
    let mut open = None;
    let is_outside = |character: &char| {
        let was_outside = open.is_none();
        match (open, *character) {
            (None, '"' | '\'') => open = Some(*character),
            (Some(quote), _) if quote == *character => open = None,
            _ => {}
        }
        was_outside
    };
    script.chars().filter(is_outside).collect()
}
