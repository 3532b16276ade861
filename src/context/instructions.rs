//! The files of standing instructions: the user's own, and each folder's AGENTS.md, or else its CLAUDE.md.
//!
//! Those from the top of the repository down to the workspace go into the system prompt. A deeper one waits for the
//! first work in its folder, so that it costs no token until it applies, and the cached start of the prompt stays.

use super::scan::{Entry, State};
use crate::error::{Cannot, Result};
use crate::message::Message;
use crate::settings::config_folder;
use crate::text::{decode, looks_binary, thousands};
use crate::tokens::Budget;
use crate::workspace::git::read_settings;
use crate::workspace::names::{file_name, is_dependency_folder};
use crate::workspace::{MEMORY_PATH, Workspace};
use crate::{fail, prompt, redact};

/// In each folder, the first of these that exists.
const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const MAX_READ_BYTES: usize = 1 << 20;
const IN_SYSTEM_PROMPT: &str = "instructions, in the system prompt";

/// A file of instructions or lessons, read and blanked.
struct Notes {
    /// As the user and the model are told it.
    name: String,
    heading: String,
    text: String,
    size: u64,
}

/// What became of one of them.
pub struct Section {
    /// With its heading. Empty if there is nothing to say.
    pub text: String,
    pub entry: Entry,
}

impl Section {
    /// To ask the conversation itself means that it is sent once, and again after a change or a compaction.
    pub fn is_in(&self, conversation: &[Message]) -> bool {
        conversation
            .iter()
            .any(|message| message.content.contains(&self.text))
    }
}

/// An earlier system prompt without its instructions, lessons and skills.
pub fn base_of(system_prompt: &str) -> &str {
    let (before_name, _) = prompt!("instructions")
        .split_once('{')
        .expect("it has a place for the name");
    let mut base = system_prompt;
    for heading in [
        prompt!("own_instructions"),
        before_name,
        prompt!("lessons"),
        prompt!("skills/list"),
    ] {
        if let Some((before, _)) = base.split_once(&format!("\n\n{heading}")) {
            base = before;
        }
    }
    base
}

/// The path of the file that holds the instructions for `folder`, which is "" or ends in a slash.
fn file_for(workspace: &Workspace, folder: &str) -> Option<String> {
    let is_there =
        |path: &String| workspace.is_file(path) || workspace.root.join(path).is_symlink();
    NAMES
        .iter()
        .map(|name| format!("{folder}{name}"))
        .find(is_there)
}

/// Whether `path` holds the instructions for its own folder.
pub fn is_instruction_file(workspace: &Workspace, path: &str) -> bool {
    let name = file_name(path);
    NAMES.contains(&name)
        && file_for(workspace, &path[..path.len() - name.len()]).as_deref() == Some(path)
}

/// The sections of the system prompt, which share `budget`. The most specific comes last.
pub fn for_system_prompt(
    workspace: &Workspace,
    budget: Budget,
    max_file_bytes: usize,
) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut readable: Vec<Notes> = Vec::new();
    let mut heading = prompt!("instructions");
    for (name, is_users, read) in standing_files(workspace) {
        match read {
            Ok(contents) if is_users => {
                readable.push(Notes::new(name, prompt!("own_instructions"), contents))
            }
            Ok(contents) => {
                let notes = Notes::new(name, heading, contents);
                if !notes.text.trim().is_empty() {
                    heading = prompt!("more_instructions");
                }
                readable.push(notes);
            }
            Err(error) => {
                workspace.notify(format!("{name} is left out: {error}"));
                sections.push(Section {
                    text: String::new(),
                    entry: Entry::new(&name, State::Skipped, IN_SYSTEM_PROMPT),
                });
            }
        }
    }
    let mut left = budget;
    for (index, notes) in readable.iter().enumerate() {
        // A long file must not crowd out the nearer ones after it, so each of those is kept up to an equal share.
        let equal_share = left.divided_by(readable.len() - index);
        let mut share = left;
        for later in &readable[index + 1..] {
            share.spend(equal_share.head(&later.text));
        }
        let share = share.at_most(max_file_bytes);
        left.spend(share.head(&notes.text));
        sections.push(notes.fitted(share, IN_SYSTEM_PROMPT, workspace));
    }
    sections
}

/// The start of a file, and its full size.
type Contents = (Vec<u8>, u64);

/// Each with its name, and whether it is the user's own.
fn standing_files(workspace: &Workspace) -> Vec<(String, bool, Result<Contents>)> {
    let mut files = Vec::new();
    // The user's file may be a link to anywhere, such as a repository of dotfiles.
    if let Some(path) = config_folder().map(|folder| folder.join(NAMES[0]))
        && let Some(read) = read_settings(&path)
            .cannot("read", path.display())
            .transpose()
    {
        let contents = read.and_then(|bytes| as_text(bytes.len() as u64, bytes));
        files.push((path.display().to_string(), true, contents));
    }
    // A repository's files may not: they are confined to it, as a tool's paths are to the workspace.
    let repository = Workspace::new(workspace.top());
    let mut folder = String::new();
    for name in workspace.root.iter().skip(repository.root.iter().count()) {
        if let Some(path) = file_for(&repository, &folder) {
            let name = workspace.name_of(&repository.root.join(&path));
            files.push((name, false, read(&repository, &path)));
        }
        folder = format!("{folder}{}/", name.to_string_lossy());
    }
    if let Some(path) = file_for(workspace, "") {
        let contents = read(workspace, &path)
            .or_else(|error| read(&repository, &(folder + &path)).or(Err(error)));
        files.push((path, false, contents));
    }
    files
}

/// The accepted lessons. Those that wait in the draft are not among them.
pub fn lessons(workspace: &Workspace, budget: Budget) -> String {
    let disk = Workspace::new(&workspace.root);
    if !disk.is_file(MEMORY_PATH) {
        return String::new();
    }
    match read_resolved(&disk, MEMORY_PATH) {
        Ok(contents) => {
            let notes = Notes::new(MEMORY_PATH.to_owned(), prompt!("lessons"), contents);
            notes.fitted(budget, IN_SYSTEM_PROMPT, workspace).text
        }
        Err(error) => {
            workspace.notify(format!("{MEMORY_PATH} is left out: {error}"));
            String::new()
        }
    }
}

/// The instructions of the folders below the workspace that `path` is in, or is, outermost first. One that the
/// model has read for itself is left out.
pub fn for_path(workspace: &Workspace, path: &str, mut budget: Budget) -> Vec<Section> {
    let mut sections = Vec::new();
    let inside = if workspace.is_file(path) {
        path.to_owned()
    } else {
        format!("{path}/")
    };
    for (slash, _) in inside.match_indices('/').filter(|_| !path.is_empty()) {
        // What came with a dependency is a stranger's word.
        if is_dependency_folder(file_name(&inside[..slash])) {
            break;
        }
        let Some(file) = file_for(workspace, &inside[..=slash]).filter(|file| file != path) else {
            continue;
        };
        let contents = match read(workspace, &file) {
            Ok((bytes, _)) if workspace.seen.is_whole(&file, &bytes) => continue,
            Ok(contents) => contents,
            Err(error) => {
                workspace.notify(format!("{file} is left out: {error}"));
                continue;
            }
        };
        let notes = Notes::new(file, prompt!("folder_instructions"), contents);
        // Each leaves room for a deeper one, and takes the same whatever else is sent, so that it is recognised.
        budget = budget.divided_by(2);
        let section = notes.fitted(budget, "instructions for its folder", workspace);
        if !section.text.is_empty() {
            sections.push(section);
        }
    }
    sections
}

fn read(workspace: &Workspace, path: &str) -> Result<Contents> {
    read_resolved(workspace, &workspace.resolve(path)?)
}

fn read_resolved(workspace: &Workspace, path: &str) -> Result<Contents> {
    if !workspace.is_file(path) {
        fail!("it is a link to no regular file");
    }
    let mut bytes = Vec::new();
    let size = workspace.read_start(path, MAX_READ_BYTES, &mut bytes)?;
    as_text(size, bytes)
}

fn as_text(size: u64, bytes: Vec<u8>) -> Result<Contents> {
    if looks_binary(&bytes) {
        fail!("it is binary; save it as UTF-8");
    }
    Ok((bytes, size))
}

impl Notes {
    fn new(name: String, heading: &str, (bytes, size): Contents) -> Notes {
        Notes {
            heading: heading.replace("{name}", &name),
            text: redact::text(decode(&bytes)).replace("\r\n", "\n"),
            name,
            size,
        }
    }

    fn fitted(&self, budget: Budget, reason: &'static str, workspace: &Workspace) -> Section {
        let Notes { name, heading, .. } = self;
        let kept = budget.head(&self.text);
        let is_cut = kept.len() < self.text.len() || self.size > MAX_READ_BYTES as u64;
        if is_cut {
            let (kept, size) = (thousands(kept.len() as u64), thousands(self.size));
            workspace.notify(format!(
                "{name} is cut to {kept} of its {size} bytes, to fit the budget"
            ));
        }
        if kept.contains(char::REPLACEMENT_CHARACTER) {
            workspace.notify(format!(
                "{name} is not UTF-8, so the model cannot read its accented letters; save it as UTF-8"
            ));
        }
        let (state, mark) = match is_cut {
            true => (State::Truncated, "\n[truncated]"),
            false => (State::Packed, ""),
        };
        let text = match kept.trim() {
            "" => String::new(),
            _ => format!("\n\n{heading}\n{}{mark}", kept.trim_end()),
        };
        let mut entry = Entry::new(name, state, reason);
        entry.bytes = kept.len() as u32;
        Section { text, entry }
    }
}
