//! Reading what the user gives a run: the prompt, the attached files and the system prompt.

use super::flag::Rivals;
use super::{Invocation, open, text_file};
use crate::context::pasted::Pasted;
use crate::context::{Attachment, MAX_REQUESTED_BYTES, STANDARD_INPUT_NAME, Task, skills};
use crate::error::{Error, Result};
use crate::event::Front;
use crate::message::Image;
use crate::run::git_diff::changes_since;
use crate::settings::{InputSettings, Settings};
use crate::text::looks_binary;
use crate::{misuse, os};
use std::io::Read;
use std::path::Path;

const STANDARD_INPUT: &str = "-";

/// From the word after the command, `--prompt` or `--prompt-file`.
pub fn given_prompt(invocation: &Invocation) -> Result<Option<String>> {
    let input = &invocation.settings.input;
    if readers_of_standard_input(input) > 1 {
        misuse!("standard input can be read only once; give - to just one flag");
    }
    if let Some(word) = invocation.words.first() {
        let mut typed = invocation
            .choices
            .iter()
            .filter(|choice| choice.is_on_command_line());
        if typed.any(|choice| choice.flag.rivals == Some(Rivals::Prompt)) {
            misuse!("there are two prompts; give one, in quotes if it has spaces");
        }
        return Ok(Some(word.clone()));
    }
    let Some(path) = &input.prompt_file else {
        return Ok(input.prompt.clone());
    };
    let text = text_file(path)?;
    if text.trim().is_empty() {
        misuse!("--prompt-file {path} is empty, so there is no task");
    }
    Ok(Some(text))
}

fn readers_of_standard_input(input: &InputSettings) -> usize {
    let paths = input
        .files
        .iter()
        .chain(&input.prompt_file)
        .chain(&input.system_prompt_file);
    paths.filter(|path| *path == STANDARD_INPUT).count()
}

/// Returns whether there is any. It is left where it is, since it may belong to a loop in the calling script.
pub fn mention_unread_input(input: &InputSettings, front: Front) -> bool {
    let is_unread = readers_of_standard_input(input) == 0 && os::has_piped_input();
    if is_unread {
        front.notice("the text on standard input is not sent; --file - sends it");
    }
    is_unread
}

/// The diff that `--changes` asks for.
pub fn given_changes(settings: &Settings, front: Front) -> Result<Option<Pasted>> {
    let Some(revision) = &settings.input.changes else {
        return Ok(None);
    };
    changes_since(revision, &settings.cwd, settings.commands.timeout, front).map(Some)
}

pub fn task(prompt: String, input: &InputSettings, root: &Path) -> Result<Task> {
    let mut task = Task {
        prompt,
        ..Task::default()
    };
    for path in &input.files {
        task.attach(attachment(path, root)?)?;
    }
    for name in &input.skills {
        task.skills.push(skills::named(root, name)?);
    }
    if let Some(path) = &input.system_prompt_file {
        task.system_prompt = Some(text_file(path)?);
    }
    Ok(task)
}

/// A relative path is looked for in the workspace first, then in the current folder.
fn attachment(path: &str, root: &Path) -> Result<Attachment> {
    let in_workspace = root.join(path);
    let source = if path != STANDARD_INPUT && in_workspace.exists() {
        in_workspace.to_string_lossy().into_owned()
    } else {
        path.to_owned()
    };
    let mut bytes = Vec::new();
    let limit = MAX_REQUESTED_BYTES as u64 + 1;
    if let Err(error) = open(&source).and_then(|file| file.take(limit).read_to_end(&mut bytes)) {
        misuse!("cannot read --file {path}: {error}");
    }
    let name = if path == STANDARD_INPUT {
        STANDARD_INPUT_NAME.to_owned()
    } else {
        name_in_workspace(&source, root).unwrap_or_else(|| path.to_owned())
    };
    checked_attachment(name, bytes, &format!("--file {path}"))
}

/// Refuses what no model can be sent. `given_as` is how the user would know the file.
pub fn checked_attachment(name: String, bytes: Vec<u8>, given_as: &str) -> Result<Attachment> {
    if Image::is_image(&bytes) {
        Image::check(&name, &bytes).map_err(|error| Error::usage(error.message))?;
    } else if bytes.len() > MAX_REQUESTED_BYTES {
        misuse!(
            "{given_as} is over the limit of {} MiB; name it in the task, and the model can read parts",
            MAX_REQUESTED_BYTES >> 20
        );
    } else if looks_binary(&bytes) {
        misuse!(
            "{given_as} is binary; kodr sends only PNG, JPEG and text, in UTF-8 or in UTF-16 with a BOM"
        );
    }
    Ok(Attachment { name, bytes })
}

/// The name by which the tools know the file, so that it is not packed a second time.
fn name_in_workspace(source: &str, root: &Path) -> Option<String> {
    let real = Path::new(source).canonicalize().ok()?;
    Some(real.strip_prefix(root).ok()?.to_string_lossy().into_owned())
}
