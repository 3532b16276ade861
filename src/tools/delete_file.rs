//! `delete_file`. One file at a time, never a folder. For a link, the link goes and its target stays.

use super::arguments::{Arguments, PATH};
use super::{Access, Tool, ToolContext};
use crate::error::Result;
use crate::text::encoding::from_utf16;
use crate::text::fingerprint;
use crate::workspace::secret_files::refuse_private_key;
use crate::{fail, prompt};

pub fn tool() -> Tool {
    Tool {
        name: "delete_file".into(),
        aliases: &["delete", "remove", "removefile", "rm"],
        description: prompt!("tools/delete_file").into(),
        parameters: vec![PATH],
        access: Access::Write,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let path = tools.workspace.resolve_entry(arguments.text("path"))?;
    let Some(current) = tools.workspace.read(&path)? else {
        return tools.not_a_file(&path);
    };
    // The diff would show a secret's text, and the reviewer is given the diff.
    refuse_private_key(&path, &from_utf16(&current.bytes))?;
    if !current.is_link() {
        tools.workspace.open(&path)?;
    }
    // The model has judged the file by what it read, and the user may have added to it since.
    if let Some(seen) = tools.workspace.seen.files.get(&path)
        && seen.fingerprint != fingerprint(&current.bytes)
    {
        fail!("{path} has changed since you read it. Read it again before you delete it");
    }
    // A move is a write and then a delete. Without the write, the file would just be gone.
    if tools.workspace.seen.has_refusal_on_its_way() {
        fail!("{path} was not deleted, because a change before it was refused");
    }
    tools.change(&path, Some(current), None)?;
    Ok(format!("Deleted {path}."))
}
