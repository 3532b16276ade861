//! `move_file`, for a file or a folder. The bytes never pass through the model, so any file can be moved, and none is
//! changed on the way. Nothing is ever replaced.

use super::arguments::{Arguments, Kind, PATH, Parameter, required};
use super::{Access, Tool, ToolContext};
use crate::diff::Diff;
use crate::error::{Error, Result};
use crate::event::{Event, FileChange, Live, Question};
use crate::text::encoding::from_utf16;
use crate::text::{counted, folders_above, some_of, thousands};
use crate::workspace::Workspace;
use crate::workspace::disk::MAX_FILE_BYTES;
use crate::workspace::draft::diff_of;
use crate::workspace::names::file_name;
use crate::workspace::renames::{Relocation, Rename};
use crate::workspace::secret_files::refuse_private_key;
use crate::workspace::walk::{self, is_within};
use crate::{fail, prompt};

/// A move is held in memory and saved in the run's folder, like any other change.
const MAX_ENTRIES: usize = 5000;

#[rustfmt::skip]
const SOURCE_ALIASES: &[&str] =
    &["from", "source", "src", "sourcepath", "frompath", "old", "oldpath", "oldname", "file", "filepath"];
#[rustfmt::skip]
const DESTINATION_ALIASES: &[&str] =
    &["destination", "dest", "dst", "destinationpath", "topath", "new", "newpath", "newname", "target", "targetpath"];

pub fn tool() -> Tool {
    Tool {
        name: "move_file".into(),
        aliases: &["move", "mv", "rename", "renamefile", "movepath"],
        description: prompt!("tools/move_file").into(),
        parameters: vec![
            Parameter {
                aliases: SOURCE_ALIASES,
                ..PATH
            },
            required("to", Kind::Name, DESTINATION_ALIASES),
        ],
        access: Access::Write,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let workspace = &tools.workspace;
    let from = workspace.resolve_entry(arguments.text("path"))?;
    if from.is_empty() || arguments.text("to").is_empty() {
        fail!("path and to must each name something inside the workspace");
    }
    let is_folder = workspace.is_folder(&from);
    if !is_folder && workspace.read(&from)?.is_none() {
        return tools.not_a_file(&from);
    }
    let to = destination(workspace, &from, arguments.text("to"), is_folder)?;
    let mut relocation = Relocation::default();
    if is_folder {
        add_folder(workspace, &from, &to, &mut relocation)?;
    } else {
        add_file(workspace, &from, &to, &mut relocation)?;
    }
    tools.relocate(&relocation)?;

    tools.outcome = Some(format!("moved to {to}"));
    if !is_folder {
        return Ok(format!("Moved {from} to {to}."));
    }
    let mut result = format!(
        "Moved {from}/ to {to}/ ({}).",
        counted(relocation.files.len(), "file")
    );
    if !relocation.left_behind.is_empty() {
        let note = format!(
            "not moved, as ignored or generated: {}",
            some_of(&relocation.left_behind)
        );
        tools.front.notice(&note);
        result += &format!("\n[These were {note}]");
    }
    Ok(result)
}

/// As with `mv`, a folder that is given as the destination takes the thing in.
pub(super) fn destination(
    workspace: &Workspace,
    from: &str,
    asked: &str,
    is_folder: bool,
) -> Result<String> {
    let mut to = workspace.resolve_entry(asked)?;
    if to != from && (workspace.is_folder(&to) || (asked.ends_with('/') && !is_folder)) {
        to = workspace.resolve_entry(&format!("./{to}/{}", file_name(from)))?;
    }
    if is_within(&to, from) {
        fail!("{from} cannot be moved onto or into itself");
    }
    if workspace.is_folder(&to) || workspace.read(&to)?.is_some() {
        fail!(
            "{to} exists, and move_file replaces nothing. Choose another name, or delete that first"
        );
    }
    if let Some(file) = folders_above(&to).find(|above| workspace.is_file(above)) {
        fail!("{file} is a file, so nothing can be moved inside it");
    }
    workspace.refuse_misspelled(&to)?;
    Ok(to)
}

fn add_folder(
    workspace: &Workspace,
    from: &str,
    to: &str,
    relocation: &mut Relocation,
) -> Result<()> {
    let mut entries = Vec::new();
    let is_complete = workspace.walk(from, &mut |path, kind| {
        entries.push((path.to_owned(), kind));
        entries.len() <= MAX_ENTRIES
    });
    if entries.len() > MAX_ENTRIES {
        fail!(
            "{from}/ is over the limit of {} files and folders for a move",
            thousands(MAX_ENTRIES as u64)
        );
    } else if !is_complete {
        return Err(Error::interrupted());
    }
    // An empty folder that only the draft has is in no walk.
    for folder in &workspace.draft.added_folders {
        if is_within(folder, from) && !workspace.writes_through && !workspace.is_folder(folder) {
            let new_path = format!("{to}{}", &folder[from.len()..]);
            relocation.folders.push((folder.clone(), new_path));
        }
    }

    let mut bytes = 0;
    for (path, kind) in entries {
        let new_path = format!("{to}{}", path.get(from.len()..).unwrap_or(""));
        match kind {
            walk::Kind::Folder if workspace.is_folder(&path) => {
                relocation
                    .folders
                    .push((path, workspace.resolve_entry(&new_path)?));
            }
            walk::Kind::Folder => {}
            walk::Kind::File | walk::Kind::Link | walk::Kind::Special => {
                bytes += add_file(workspace, &path, &new_path, relocation)?;
            }
            walk::Kind::Skipped(reason) if is_within(from, path.trim_end_matches('/')) => {
                fail!("{from}/ is skipped ({reason}), so only a command can move it")
            }
            walk::Kind::Skipped(walk::IGNORED | walk::DEPENDENCIES | walk::GENERATED) => {
                relocation.left_behind.push(path);
            }
            // Elsewhere, the rule that hides such a file might no longer hold. Its name is not for the model either.
            walk::Kind::Skipped(reason) => {
                fail!(
                    "nothing was moved: {from}/ holds something that tools leave alone ({reason}). Move the rest singly"
                )
            }
        }
        if bytes as u64 > MAX_FILE_BYTES {
            fail!(
                "{from}/ is over the limit of {} MiB for a move",
                MAX_FILE_BYTES >> 20
            );
        }
    }
    Ok(())
}

/// Gives the file's size.
fn add_file(
    workspace: &Workspace,
    from: &str,
    to: &str,
    relocation: &mut Relocation,
) -> Result<usize> {
    // A rule about secret or hidden paths may hold for one file of a folder alone.
    let (from, to) = (workspace.resolve_entry(from)?, workspace.resolve_entry(to)?);
    let Some(file) = workspace.read(&from)? else {
        fail!("{from} has just been removed");
    };
    // A secret is known by its contents too, and by its inode, which a move does not keep.
    refuse_private_key(&from, &from_utf16(&file.bytes))?;
    if !file.is_link() {
        workspace.open(&from)?;
    }
    let size = file.bytes.len();
    relocation.files.push((from, to, file));
    Ok(size)
}

impl ToolContext {
    /// What `change` is for one file: under `--ask`, the user sees the whole move first, and answers once.
    fn relocate(&mut self, relocation: &Relocation) -> Result<()> {
        let mut diff = Diff::default();
        let mut changes = Vec::new();
        for (from, to, file) in &relocation.files {
            let bytes = Some(file.bytes.pieces());
            if relocation.keeps(from) {
                diff.append(diff_of(
                    [(to.as_str(), &None, &Some(file.clone()))].into_iter(),
                ));
            } else {
                let (before, after) = (file, file);
                diff.append(
                    Rename {
                        from,
                        to,
                        before,
                        after,
                    }
                    .diff(),
                );
                changes.push(FileChange {
                    path: from,
                    before: bytes,
                    after: None,
                });
            }
            changes.push(FileChange {
                path: to,
                before: None,
                after: bytes,
            });
        }
        if let ([], [(from, to), ..]) = (&relocation.files[..], &relocation.folders[..]) {
            diff.text = format!("rename from {from}/\nrename to {to}/\n").into_bytes();
        }
        for change in &changes {
            self.refuse_change_to_policy(change.path)?;
        }
        self.confirm(&Question::Change {
            diff: diff.readable(),
            files: &changes,
        })?;
        self.workspace.relocate(relocation)?;
        for (_, to, _) in &relocation.files {
            self.note_written(to);
        }
        for change in changes {
            self.front.event(&Event::Live(Live::Change(change)));
        }
        Ok(())
    }
}
