//! `@path` in a message. Only what exists is attached, so a decorator or a package's name stays text.
//!
//! A message is often pasted from elsewhere, so unlike `--file`, a mention cannot send a secret or hidden file.

use crate::cli::task::checked_attachment;
use crate::context::{Attachment, MAX_REQUESTED_BYTES};
use crate::error::Result;
use crate::event::Front;
use crate::fail;
use crate::settings::with_home;
use crate::text::{head, some_of};
use crate::tokens::Budget;
use crate::tools::list_files::{MAX_ENTRIES, fold};
use crate::workspace::{Workspace, walk};
use std::path::{Component, Path, PathBuf};

const MAX_PATH_BYTES: usize = 1000;
/// A name with more spaces than this needs quotes.
const MAX_BARE_SPACES: usize = 4;
/// A run of signs, or a sentence in Chinese, could end a name at each character, and each try asks the disk.
const MAX_READINGS: usize = 64;
const MAX_LISTING_BYTES: usize = 4096;

/// What `message` mentions. The user is told what is attached, and why anything is not.
pub fn attachments(
    message: &str,
    workspace: &Workspace,
    is_typed: bool,
    front: Front,
) -> Vec<Attachment> {
    let (mut found, mut missing): (Vec<String>, Vec<String>) = Default::default();
    for rest in after_each_sign(message) {
        let mut readings = readings(rest);
        match readings.iter().rposition(|path| exists(workspace, path)) {
            Some(longest) => found.push(readings.swap_remove(longest)),
            None => missing.extend(
                readings
                    .into_iter()
                    .take(1)
                    .filter(|name| name.contains(['/', '.', ' '])),
            ),
        }
    }
    if !missing.is_empty() {
        front.notice(&format!(
            "not attached, since there is no such file: {}",
            some_of(&missing)
        ));
    }

    let mut attached: Vec<Attachment> = Vec::new();
    let mut tried = std::collections::BTreeSet::new();
    for path in found.iter().filter(|path| tried.insert(path.as_str())) {
        // A piped text may well hold "curl -d @/tmp/customers.json".
        if !is_typed && !absolute(&workspace.root, path).starts_with(&workspace.root) {
            front.notice(&format!(
                "not attached: {path} is outside the workspace; type its name at the prompt, or give --file"
            ));
            continue;
        }
        match read(workspace, path) {
            Ok(attachment) => attached.push(attachment),
            Err(error) => front.notice(&format!("not attached: {error}")),
        }
    }
    if !attached.is_empty() {
        front.notice(&format!(
            "attached {}",
            some_of(attached.iter().map(|file| &file.name))
        ));
    }
    attached
}

/// The rest of the line after each `@` that starts a word, outside fenced code. That of a mail address does not.
fn after_each_sign(message: &str) -> Vec<&str> {
    let mut rests = Vec::new();
    let mut is_in_code = false;
    for line in message.lines() {
        if line.trim_start().starts_with("```") && line.matches("```").count() == 1 {
            is_in_code = !is_in_code;
        }
        for (at, _) in line.match_indices('@').filter(|_| !is_in_code) {
            let is_inside_word =
                line[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || "._-+/\\@".contains(c));
            let rest = head(&line[at + 1..], MAX_PATH_BYTES);
            // The "@@" of a diff and the "@/" of an import name nothing.
            let first_word = rest.split(char::is_whitespace).next();
            if !is_inside_word
                && first_word.is_some_and(|word| word.contains(char::is_alphanumeric))
            {
                rests.push(rest);
            }
        }
    }
    rests
}

/// The paths that `rest` could start with, the shortest first. Nothing but the disk can say whether the comma in
/// "@a,b" or the space in "@my notes.txt" belongs to the name.
fn readings(rest: &str) -> Vec<String> {
    let quote = rest.chars().next().filter(|c| ['"', '\''].contains(c));
    let mut characters = rest.chars().skip(usize::from(quote.is_some())).peekable();
    let (mut readings, mut path, mut spaces) = (Vec::new(), String::new(), 0);
    while let Some(c) = characters.next()
        && Some(c) != quote
    {
        if c == '\\' {
            path.extend(characters.next());
            continue;
        }
        if quote.is_none() && may_end_name(c, characters.peek()) {
            readings.push(path.clone());
            spaces += usize::from(c.is_whitespace());
            if spaces > MAX_BARE_SPACES || readings.len() == MAX_READINGS {
                break;
            }
        }
        path.push(c);
    }
    readings.push(path);
    readings.retain(|path| path.contains(char::is_alphanumeric));
    readings
}

/// Not at the dot of "@app.route" or the bracket of "@test(1)", where a folder of that name would be attached.
fn may_end_name(c: char, next: Option<&char>) -> bool {
    match c {
        '.' => !next.is_some_and(|next| next.is_alphanumeric()),
        '/' | '_' | '-' | '(' => false,
        _ => !c.is_ascii_alphanumeric(),
    }
}

/// With `~` and `..` taken as a shell's `cd` takes them.
fn absolute(root: &Path, typed: &str) -> PathBuf {
    let joined = root.join(with_home(typed));
    let mut path = PathBuf::new();
    for part in joined.components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

fn exists(workspace: &Workspace, typed: &str) -> bool {
    let path = absolute(&workspace.root, typed);
    let in_workspace = path
        .strip_prefix(&workspace.root)
        .ok()
        .and_then(Path::to_str);
    path.symlink_metadata().is_ok()
        || in_workspace.is_some_and(|path| workspace.is_file(path) || workspace.is_folder(path))
}

pub fn read(workspace: &Workspace, typed: &str) -> Result<Attachment> {
    let resolved = resolve(workspace, typed)?;
    let Some(from_root) = resolved.strip_prefix('/') else {
        return read_resolved(workspace, &resolved, &resolved);
    };
    let (folder, name) = from_root.rsplit_once('/').unwrap_or(("", from_root));
    read_resolved(&Workspace::new(&Path::new("/").join(folder)), name, typed)
}

/// Fails for a secret or hidden file. The result is absolute only for a file outside the workspace.
pub fn resolve(workspace: &Workspace, typed: &str) -> Result<String> {
    let path = absolute(&workspace.root, typed);
    if let Ok(inside) = path.strip_prefix(&workspace.root) {
        return workspace.resolve(&inside.to_string_lossy());
    }
    // Seen from the root of the file system, every name on the way is judged as a tool would judge it.
    let from_root = Workspace::new(Path::new("/")).resolve(&path.to_string_lossy())?;
    Ok(format!("/{from_root}"))
}

/// A file is read through the draft, or the model would be shown what it has already changed.
fn read_resolved(workspace: &Workspace, path: &str, name: &str) -> Result<Attachment> {
    if workspace.is_folder(path) {
        return Ok(Attachment {
            name: format!("{}/", name.trim_end_matches('/')),
            bytes: listing(workspace, path).into_bytes(),
        });
    }
    if !workspace.is_file(path) {
        fail!("{name} is not a regular file");
    }
    workspace.look_in_editor(path);
    let mut bytes = Vec::new();
    workspace.read_start(path, MAX_REQUESTED_BYTES + 1, &mut bytes)?;
    checked_attachment(name.to_owned(), bytes, name)
}

fn listing(workspace: &Workspace, folder: &str) -> String {
    let mut paths = Vec::new();
    let is_complete = workspace.walk(folder, &mut |path, kind| {
        if matches!(kind, walk::Kind::File | walk::Kind::Link) {
            paths.push(path.to_owned());
        }
        paths.len() < MAX_ENTRIES
    });
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let depth = Path::new(folder).components().count();
    let rest = if is_complete { "" } else { "[and more]\n" };
    fold(&paths, depth, Budget::of_bytes(MAX_LISTING_BYTES)) + rest
}
