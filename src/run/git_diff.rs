//! `--changes REV`: git's diff from a revision to the work tree, without what the model may not see.
//!
//! A repository may have arrived as an archive, with a config of its own, and git runs what that names. So only git's
//! plumbing is used, which takes no pager, external diff or textconv from it, and the rest is switched off by name.

use crate::context::pasted::{Kind, Part, Pasted};
use crate::error::{Error, Result};
use crate::event::Front;
use crate::text::{counted, decode, folders_above, looks_binary, some_of};

use crate::workspace::draft::diff_of;
use crate::workspace::{Workspace, disk, git, names};
use crate::{misuse, process, prompt, redact};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Output};

/// An untracked file over this size is only named.
const MAX_NEW_FILE_BYTES: usize = 1 << 20;
/// So is each one after this much of them. No window holds it.
const MAX_NEW_BYTES: usize = 16 << 20;

#[rustfmt::skip]
const DIFF_OPTIONS: &[&str] = &[
    "--patch", "--find-renames", "--no-ext-diff", "--no-textconv",
    // The paths are then those that the tools take.
    "--no-prefix", "--relative",
    // To see whether a submodule is dirty, git would run in it, under its config.
    "--ignore-submodules=dirty", "--submodule=short",
];

pub fn changes_since(revision: &str, root: &Path, front: Front) -> Result<Pasted> {
    let git = Git::open(root)?;
    let (from, to) = git.ends_of(revision)?;
    let mut found = Found {
        workspace: Workspace::new(root),
        parts: Vec::new(),
        withheld: Vec::new(),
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

struct Git<'a> {
    root: &'a Path,
    top: &'a Path,
    /// Arguments for `-c`, which switch the filters off. Their names need not be UTF-8.
    no_filters: Vec<Vec<u8>>,
}

impl<'a> Git<'a> {
    fn open(root: &'a Path) -> Result<Git<'a>> {
        let Some(top) = git::top_of(root) else {
            misuse!(
                "--changes needs a git repository, and {} is in none; give a saved diff with --file",
                root.display()
            );
        };
        let mut git = Git {
            root,
            top,
            no_filters: Vec::new(),
        };
        // Git passes a changed file through its filter before it compares, and has no switch for all filters.
        for key in git
            .read(&["config", "-z", "--list", "--name-only"])?
            .split(|byte| *byte == 0)
        {
            if !key.starts_with(b"filter.") {
                continue;
            }
            if key.contains(&b'=') {
                misuse!(
                    "--changes cannot switch off {} in git's config; rename that filter",
                    decode(key)
                );
            }
            git.no_filters.push([key, b"="].concat());
        }
        Ok(git)
    }

    fn command(&self) -> Command {
        let mut command = process::trusted("git");
        command.current_dir(self.root);
        // The config could otherwise name any folder as the work tree.
        command.arg("--work-tree").arg(self.top);
        // A partial clone fetches what it lacks, through commands that its config names.
        command
            .env("GIT_ALLOW_PROTOCOL", "none")
            .env("GIT_NO_LAZY_FETCH", "1");
        for setting in [
            "core.fsmonitor=",
            "core.hooksPath=/dev/null",
            "core.quotePath=false",
        ] {
            command.args(["-c", setting]);
        }
        for setting in &self.no_filters {
            command.arg("-c").arg(OsStr::from_bytes(setting));
        }
        command
    }

    fn run(&self, arguments: &[&str]) -> Result<Output> {
        let output = self.command().args(arguments).output();
        output.map_err(|cause| {
            Error::usage(format!("--changes cannot start git: {cause}; install git"))
        })
    }

    fn read(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.run(arguments)?;
        if !output.status.success() {
            return Err(failure(arguments, &output));
        }
        Ok(output.stdout)
    }

    /// The name of the object that git prints, or `None` if it says that there is none.
    fn find(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.run(arguments)?;
        match output.status.code() {
            Some(0) => Ok(Some(decode(&output.stdout).trim().to_owned())),
            Some(1) => Ok(None),
            _ => Err(failure(arguments, &output)),
        }
    }

    fn diff(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.read(&[arguments, DIFF_OPTIONS, &["--"]].concat())
    }

    /// The two sides of `A`, `A..B` or `A...B`. Without a second one, the diff ends at the work tree.
    fn ends_of(&self, revision: &str) -> Result<(String, Option<String>)> {
        let since_fork = revision.split_once("...");
        let (first, second) = since_fork
            .or(revision.split_once(".."))
            .unwrap_or((revision, ""));
        let mut from = self.object(first)?;
        let to = match second {
            "" => None,
            name => Some(self.object(name)?),
        };
        if since_fork.is_some() {
            let Some(fork) = self.find(&["merge-base", &from, to.as_deref().unwrap_or("HEAD")])?
            else {
                misuse!(
                    "--changes {revision}: the two have no commit in common; a shallow clone may lack it"
                );
            };
            from = fork;
        }
        Ok((from, to))
    }

    fn object(&self, name: &str) -> Result<String> {
        let name = if name.is_empty() { "HEAD" } else { name };
        // Git would take it for an option, and some of those write files.
        if name.starts_with(['-', '^']) {
            misuse!("--changes takes a revision, such as HEAD or main..., and {name} is none");
        }
        let mut found = self.find(&["rev-parse", "--verify", "--quiet", name])?;
        if found.is_none() && name == "HEAD" {
            // Before the first commit, everything is new.
            found = self.find(&["hash-object", "-t", "tree", "/dev/null"])?;
        }
        match found {
            Some(object) => Ok(object),
            None => misuse!(
                "--changes: git knows no revision {name}; `git branch -a` and `git log` list them"
            ),
        }
    }
}

fn failure(arguments: &[&str], output: &Output) -> Error {
    let cause = decode(&output.stderr);
    Error::usage(format!(
        "--changes: git {} failed: {}",
        arguments[0],
        cause.trim()
    ))
}

/// The changed files so far.
struct Found {
    workspace: Workspace,
    parts: Vec<Part>,
    withheld: Vec<String>,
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
