//! `git stash` and `git checkout` take uncommitted work out of the files, and at best keep it in .git. A rehearsal's
//! .git is thrown away, so a draft of such a command would destroy that work for good.

use super::capture::Change;
use crate::error::Result;
use crate::workspace::disk::same_contents;
use crate::workspace::walk::is_within;
use std::path::Path;

/// Lists what differs from git's index, or is not in it. What git has just written is not among that.
const NOT_FROM_GIT: &str = "git ls-files -z --modified --others --exclude-standard 2>/dev/null";
/// Lists what differs from the last commit, or is not in it.
const UNCOMMITTED: &str = "{ git diff HEAD -z --name-only --no-renames --relative && \
    git ls-files -z --others --exclude-standard; } 2>/dev/null";

/// Where a question is put to git.
pub enum Place {
    AsCommandLeftIt,
    Original,
}

/// Runs a script, confined, and gives its whole output if it succeeds.
pub type Ask<'a> = &'a dyn Fn(Place, &str) -> Result<Option<String>>;

pub fn is_in_git_folder(path: &Path) -> bool {
    path.iter().any(|name| name == ".git")
}

/// Whether `script` itself tells git to put its own version, or nothing, in place of files.
pub fn has_git_replace_files(script: &str) -> bool {
    let mut commands = script.split([';', '&', '|', '\n', '(', ')']);
    commands.any(replaces_files)
}

fn replaces_files(command: &str) -> bool {
    let mut words = command
        .split_whitespace()
        .map(|word| word.trim_matches(['"', '\'', '`']));
    if !words.any(|word| word.ends_with("git")) {
        return false;
    }
    let words: Vec<&str> = words.collect();
    let mut rest = &words[..];
    // Git's own options come before the subcommand.
    while let [option, ..] = rest
        && option.starts_with('-')
    {
        let length = if matches!(*option, "-C" | "-c") { 2 } else { 1 };
        rest = &rest[length.min(rest.len())..];
    }
    let has = |wanted: &[&str]| rest.iter().any(|word| wanted.contains(word));
    match rest.first().copied() {
        Some("clean" | "checkout-index") => true,
        Some("stash") => !has(&["list", "show"]),
        Some("checkout") => !has(&["-b", "-B"]),
        Some("reset") => has(&["--hard", "--merge"]),
        Some("switch") => has(&["-f", "--force", "--discard-changes"]),
        Some("restore") => !has(&["--staged"]) || has(&["--worktree"]),
        _ => false,
    }
}

/// The paths in which `changes` put git's version, or nothing, in place of work that the user has not committed.
pub fn wiped_work(script: &str, changes: &[Change], ask: Ask) -> Result<Vec<String>> {
    let mut suspects = Vec::new();
    for change in changes {
        let is_restored = same_contents(&change.after, &change.original);
        let is_moved = change.after.is_none()
            && changes
                .iter()
                .any(|other| same_contents(&other.after, &change.before));
        if change.original.is_some() && !is_restored && !is_moved {
            suspects.push(change);
        }
    }
    // Where git gives no answer, the safe one is assumed. After `git stash && sed -i`, a file is no longer git's own
    // version, and yet the work is gone from it.
    if !suspects.is_empty()
        && !has_git_replace_files(script)
        && let Some(listing) = ask(Place::AsCommandLeftIt, NOT_FROM_GIT)?
    {
        // A repository inside this one is listed as a whole, which says nothing of its files.
        suspects.retain(|change| {
            !listing
                .split_terminator('\0')
                .any(|listed| listed == change.path)
        });
    }
    if !suspects.is_empty()
        && let Some(listing) = ask(Place::Original, UNCOMMITTED)?
    {
        let holds = |listed: &str, path: &str| is_within(path, listed.trim_end_matches('/'));
        suspects.retain(|change| {
            listing
                .split_terminator('\0')
                .any(|listed| holds(listed, &change.path))
        });
    }
    Ok(suspects
        .into_iter()
        .map(|change| change.path.clone())
        .collect())
}
