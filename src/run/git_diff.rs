//! `--changes REV`: git's diff from a revision to the work tree, without what the model may not see.

mod program;

use crate::context::pasted::{Kind, Part, Pasted};
use crate::error::Result;
use crate::event::Front;
use crate::text::{counted, folders_above, looks_binary, some_of};
use crate::workspace::draft::diff_of;
use crate::workspace::{Workspace, disk, names};
use crate::{misuse, prompt, redact};
use program::Git;
use std::path::Path;

/// An untracked file over this size is only named.
const MAX_NEW_FILE_BYTES: usize = 1 << 20;
/// So is each one after this much of them. No window holds it.
const MAX_NEW_BYTES: usize = 16 << 20;

/// Each call of git may take `seconds`.
pub fn changes_since(revision: &str, root: &Path, seconds: f64, front: Front) -> Result<Pasted> {
    let git = Git::open(root, seconds)?;
    let (from, to) = git.ends_of(revision)?;
    let mut found = Found {
        workspace: Workspace::new(root),
        parts: Vec::new(),
        withheld: Vec::new(),
        patched: Vec::new(),
    };
    match &to {
        Some(to) => found.add_patches(&git.diff(&["diff-tree", "-r", &from, to])?),
        None => {
            found.add_patches(&git.diff(&["diff-index", &from])?);
            found.add_untracked(&git.read(&[
                "ls-files",
                "-z",
                "--others",
                "--exclude-standard",
            ])?);
        }
    }

    let patched: Vec<&str> = found.patched.iter().map(String::as_str).collect();
    for end in [Some(&from), to.as_ref()].into_iter().flatten() {
        git.learn_private_keys(end, &patched)?;
    }

    let Found {
        parts, withheld, ..
    } = found;
    if !withheld.is_empty() {
        front.notice(&format!(
            "left out of the diff, as secret, hidden or unreadable: {}",
            some_of(&withheld)
        ));
    }
    let scope = if git.top == root {
        ""
    } else {
        " in this folder of the repository"
    };
    if parts.is_empty() {
        misuse!(
            "--changes {revision}: git's diff has nothing to send{scope}; name an earlier revision, such as HEAD~1"
        );
    }
    front.notice(&format!(
        "--changes {revision}: {}{scope}",
        counted(parts.len(), "changed file")
    ));
    let mut heading = prompt!("git_diff").replace("{revision}", revision);
    if !withheld.is_empty() {
        heading += &format!(" Withheld from it: {}.", counted(withheld.len(), "file"));
    }
    Ok(Pasted {
        kind: Kind::Diff,
        heading,
        parts,
    })
}

/// The changed files so far.
struct Found {
    workspace: Workspace,
    parts: Vec<Part>,
    withheld: Vec<String>,
    /// The paths whose patch is sent, with both of a rename.
    patched: Vec<String>,
}

impl Found {
    fn add_patches(&mut self, diff: &[u8]) {
        let diff = format!("\n{}", String::from_utf8_lossy(diff));
        // What a secret file once held may be in another file's diff too.
        Workspace::learn_secrets_in_diffs(&diff);
        // Every line of a file's own starts with a sign or a space, so none can pass for this header.
        let diff = diff.strip_suffix('\n').unwrap_or(&diff);
        for patch in diff.split("\ndiff --git ").skip(1) {
            let text = format!("diff --git {patch}\n");
            match paths_of(patch) {
                Some([old, new]) if self.may_be_sent(&old) && self.may_be_sent(&new) => {
                    self.patched.extend((old != new).then_some(old));
                    self.patched.push(new.clone());
                    self.parts.push(Part { name: new, text });
                }
                Some([_, new]) => self.withheld.push(new),
                None => self.withheld.extend(patch.lines().next().map(String::from)),
            }
        }
    }

    fn add_untracked(&mut self, list: &[u8]) {
        let mut bytes_added = 0;
        let mut last_name = "";
        let list = String::from_utf8_lossy(list);
        for path in list.split_terminator('\0') {
            // Dependencies that no rule ignores yet are thousands of files, and none is the user's work.
            let dependencies = folders_above(path)
                .find(|folder| names::is_dependency_folder(names::file_name(folder)));
            let name = dependencies.unwrap_or(path);
            if std::mem::replace(&mut last_name, name) == name {
                continue;
            }
            let text = match dependencies {
                _ if !self.may_be_sent(name) => None,
                Some(folder) => Some(not_shown(folder, "a folder of dependencies")),
                None => self.new_file(path, bytes_added < MAX_NEW_BYTES),
            };
            let name = name.to_owned();
            match text {
                Some(text) => {
                    bytes_added += text.len();
                    self.parts.push(Part { name, text });
                }
                None => self.withheld.push(name),
            }
        }
    }

    /// `None` if it cannot be read.
    fn new_file(&self, path: &str, has_room: bool) -> Option<String> {
        if path.ends_with('/') {
            return Some(not_shown(path, "a repository of its own"));
        }
        let size = disk::entry(&self.workspace.root, path).ok()??.len();
        if size > MAX_NEW_FILE_BYTES as u64 || !has_room {
            return Some(not_shown(path, &counted(size as usize, "byte")));
        }
        let file = disk::read(&self.workspace.root, path).ok()??;
        if looks_binary(&file.bytes) {
            return Some(not_shown(path, "binary"));
        }
        let diff = diff_of([(path, &None, &Some(file))].into_iter());
        Some(String::from_utf8_lossy(diff.readable()).into_owned())
    }

    /// By the rules of the tools: not secret by its name or its contents, and not hidden by .kodrignore.
    fn may_be_sent(&self, path: &str) -> bool {
        let Ok(path) = self.workspace.resolve_entry(path) else {
            return false;
        };
        let mut start = Vec::new();
        if self.workspace.is_file(&path)
            && self
                .workspace
                .read_start(&path, MAX_NEW_FILE_BYTES, &mut start)
                .is_err()
        {
            return false;
        }
        // A hunk may show only the middle of a key, where nothing says what it is.
        redact::learn_private_keys(&start);
        true
    }
}

fn not_shown(path: &str, reason: &str) -> String {
    format!("New, and not shown ({reason}): {path}\n")
}

/// The old and the new path of a patch that starts after "diff --git ". `None` for a name that is not UTF-8.
fn paths_of(patch: &str) -> Option<[String; 2]> {
    let header = patch.lines().next()?;
    let after = |label: &str| {
        patch
            .lines()
            .take(6)
            .find_map(|line| line.strip_prefix(label))
    };
    // A name may hold spaces, but without a rename the header has the same one twice.
    let same = header.get(..header.len() / 2);
    let unquoted = |name: Option<&str>| match name.or(same)? {
        name if name.contains(char::REPLACEMENT_CHARACTER) => None,
        // Git quotes as C does, which for the names that tools accept is as JSON does.
        name if name.starts_with('"') => serde_json::from_str(name).ok(),
        name => Some(name.to_owned()),
    };
    Some([
        unquoted(after("rename from "))?,
        unquoted(after("rename to "))?,
    ])
}
