//! `list_files`, and the folding of a long listing into folders with counts, which the first request uses too.

use super::arguments::{Arguments, OPTIONAL_PATH};
use super::{Access, Tool, ToolContext};
use crate::error::Result;
use crate::text::{counted, thousands};
use crate::tokens::Budget;
use crate::workspace::walk::{Kind, is_within};
use crate::{fail, prompt};

/// Keeps a start in a home folder quick.
pub const MAX_ENTRIES: usize = 50_000;

pub fn tool() -> Tool {
    Tool {
        name: "list_files".into(),
        aliases: &["ls", "list", "listdir", "listdirectory"],
        description: prompt!("tools/list_files").into(),
        parameters: vec![OPTIONAL_PATH],
        access: Access::Read,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let asked = tools.workspace.resolve(arguments.text("path"))?;
    // What is no folder is taken as the start of a name, which lets the model page through a huge flat folder.
    let start = if tools.workspace.is_folder(&asked) {
        &asked
    } else {
        asked.rsplit_once('/').map_or("", |(folder, _)| folder)
    };
    let mut paths = Vec::new();
    let is_complete = walk_files(tools, start, &mut |path, _| {
        if path.starts_with(&asked) {
            paths.push(path.to_owned());
        }
        paths.len() < MAX_ENTRIES
    })?;
    if paths.is_empty() && start != asked {
        return tools.not_a_file(&asked);
    }
    let depth = if start.is_empty() {
        0
    } else {
        start.split('/').count()
    };
    let listing = fold(
        &paths.iter().map(String::as_str).collect::<Vec<_>>(),
        depth,
        tools.budget,
    );
    Ok(match listing.lines().count() {
        0 => "[No files.]".to_owned(),
        _ if !is_complete => format!(
            "{listing}[Stopped at the limit of {} files; give a folder as path.]",
            thousands(MAX_ENTRIES as u64)
        ),
        shown if shown < paths.len() => {
            listing + "[For the rest, give a folder or the start of a name as path.]"
        }
        _ => listing,
    })
}

/// Visits the files and links under `start`. Fails if `start` itself lies in something that is skipped.
pub(super) fn walk_files(
    tools: &ToolContext,
    start: &str,
    visit: &mut dyn FnMut(&str, Kind) -> bool,
) -> Result<bool> {
    let mut skipped = None;
    let is_complete = tools.workspace.walk(start, &mut |path, kind| match kind {
        Kind::File | Kind::Link => visit(path, kind),
        Kind::Skipped(reason)
            if !start.is_empty() && is_within(start, path.trim_end_matches('/')) =>
        {
            skipped = Some(reason);
            false
        }
        _ => true,
    });
    if let Some(reason) = skipped {
        fail!("{start} is skipped ({reason}); read_file still reads a file there by its path");
    }
    Ok(is_complete)
}

/// A line for each of the sorted `paths` if there is room; otherwise as many levels as fit, below the first `depth`.
pub fn fold(paths: &[&str], depth: usize, budget: Budget) -> String {
    let deepest = paths
        .iter()
        .map(|path| path.matches('/').count())
        .max()
        .unwrap_or(0);
    let mut fitting = None;
    for level in depth..=deepest.max(depth) {
        let mut left = budget;
        match lines_at(paths, level)
            .map(|line| left.take(&line).then_some(line))
            .collect::<Option<String>>()
        {
            Some(listing) => fitting = Some(listing),
            None => break,
        }
    }
    fitting.unwrap_or_else(|| {
        let mut lines: Vec<String> = lines_at(paths, depth).collect();
        lines.sort_by_key(|line| !line.ends_with(")\n")); // Folders first: each stands for many files.
        let mut left = budget;
        let has_budget = left.take("[and 000,000 more]\n");
        let shown = lines.iter().take_while(|line| left.take(line)).count();
        if has_budget {
            format!(
                "{}[and {} more]\n",
                lines[..shown].concat(),
                thousands((lines.len() - shown) as u64)
            )
        } else {
            String::new()
        }
    })
}

fn lines_at(paths: &[&str], level: usize) -> impl Iterator<Item = String> {
    let folder = move |path: &str| {
        path.match_indices('/')
            .nth(level)
            .map(|(slash, _)| slash + 1)
    };
    let same_folder =
        move |a: &&str, b: &&str| folder(a).is_some_and(|length| b.starts_with(&a[..length]));
    paths
        .chunk_by(same_folder)
        .map(move |group| match folder(group[0]) {
            Some(length) if group.len() > 1 => format!(
                "{} ({})\n",
                &group[0][..length],
                counted(group.len(), "file")
            ),
            _ => format!("{}\n", group[0]),
        })
}
