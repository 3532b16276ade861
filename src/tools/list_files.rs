//! `list_files`, and the folding of a long listing into folders with counts, which the first request uses too.

mod skipped;

pub(super) use skipped::Skipped;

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
    tools.reading_skills_too(arguments.text("path"), &list)
}

fn list(tools: &mut ToolContext, path: &str) -> Result<String> {
    let asked = tools.workspace.resolve(path)?;
    // What is no folder is taken as the start of a name, which lets the model page through a huge flat folder.
    let start = if tools.workspace.is_folder(&asked) {
        &asked
    } else {
        asked.rsplit_once('/').map_or("", |(folder, _)| folder)
    };
    let (mut paths, mut skipped) = (Vec::new(), Skipped::default());
    let is_complete = walk_files(tools, start, &mut |path, kind| {
        if path.starts_with(&asked) {
            if matches!(kind, Kind::File | Kind::Link) {
                paths.push(path.to_owned());
            }
            // A link to a file is listed, and so nothing of it is missing.
            if let Some(reason) = Skipped::reason_for(kind)
                && (kind != Kind::Link || is_link_to_folder(tools, path, kind))
            {
                skipped.add(path, reason);
            }
        }
        paths.len() < MAX_ENTRIES
    })?;
    let note = skipped.note().unwrap_or_default();
    if paths.is_empty() && start != asked {
        // If the file is there and was left out, this says why.
        walk_files(tools, &asked, &mut |_, _| false)?;
        if note.is_empty() {
            return tools.not_a_file(&asked);
        }
    }
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let mut budget = tools.budget;
    budget.spend(&note);
    let listing = fold(&paths, start.split_terminator('/').count(), budget);
    let advice = match listing.lines().count() {
        0 => "[No files.]".to_owned(),
        _ if !is_complete => format!(
            "[Stopped at the limit of {} files; give a folder as path.]",
            thousands(MAX_ENTRIES as u64)
        ),
        shown if shown < paths.len() => {
            "[For the rest, give a folder or the start of a name as path.]".to_owned()
        }
        _ => String::new(),
    };
    Ok(listing + format!("{advice}\n{note}").trim())
}

/// Visits what is under `start`, skipped or not. Fails if `start` itself lies in something that is skipped.
pub(super) fn walk_files(
    tools: &ToolContext,
    start: &str,
    visit: &mut dyn FnMut(&str, Kind) -> bool,
) -> Result<bool> {
    let mut skipped = None;
    let is_complete = tools.workspace.walk(start, &mut |path, kind| match kind {
        Kind::Folder => true,
        Kind::Skipped(reason)
            if !start.is_empty() && is_within(start, path.trim_end_matches('/')) =>
        {
            skipped = Some(reason);
            false
        }
        _ => visit(path, kind),
    });
    if let Some(reason) = skipped {
        fail!(
            "{start} is skipped ({reason}); read_file and search still take a file there by its path"
        );
    }
    Ok(is_complete)
}

pub(super) fn is_link_to_folder(tools: &ToolContext, path: &str, kind: Kind) -> bool {
    kind == Kind::Link && tools.workspace.root.join(path).is_dir()
}

/// A line for each of the sorted `paths` if there is room; otherwise as many levels as fit, below the first `depth`.
pub fn fold(paths: &[&str], depth: usize, budget: Budget) -> String {
    let Some(mut listing) = whole_level(paths, depth, budget) else {
        return part_of_level(paths, depth, budget);
    };
    let deepest = paths
        .iter()
        .map(|path| crate::os::count_byte(path.as_bytes(), b'/'))
        .max();
    for level in depth + 1..=deepest.unwrap_or(0) {
        match whole_level(paths, level, budget) {
            Some(deeper) => listing = deeper,
            None => break,
        }
    }
    listing
}

/// `None` if it does not fit.
fn whole_level(paths: &[&str], level: usize, mut budget: Budget) -> Option<String> {
    let mut listing = String::new();
    for line in lines_at(paths, level) {
        if !budget.take(&line) {
            return None;
        }
        listing += &line;
    }
    Some(listing)
}

fn part_of_level(paths: &[&str], level: usize, mut budget: Budget) -> String {
    if !budget.take("[and 000,000 more]\n") {
        return String::new();
    }
    // Folders first: each stands for many files.
    let (mut lines, files): (Vec<String>, Vec<String>) =
        lines_at(paths, level).partition(|line| line.ends_with(")\n"));
    lines.extend(files);
    let shown = lines.iter().take_while(|line| budget.take(line)).count();
    let more = thousands((lines.len() - shown) as u64);
    format!("{}[and {more} more]\n", lines[..shown].concat())
}

/// A line for each file down to `level` folders deep, and one with a count for each folder below that.
fn lines_at(paths: &[&str], level: usize) -> impl Iterator<Item = String> {
    let are_in_one_folder =
        move |a: &&str, b: &&str| folder_at(a, level).is_some_and(|folder| b.starts_with(folder));
    let groups = paths.chunk_by(are_in_one_folder);
    groups.map(move |group| match folder_at(group[0], level) {
        Some(folder) if group.len() > 1 => format!("{folder} ({})\n", counted(group.len(), "file")),
        _ => format!("{}\n", group[0]),
    })
}

/// The start of `path`, through the slash that ends its folder at `level`.
fn folder_at(path: &str, level: usize) -> Option<&str> {
    let (slash, _) = path.match_indices('/').nth(level)?;
    Some(&path[..=slash])
}
