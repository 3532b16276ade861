//! The list of the files that are not packed, so that the model knows what it can ask for.

use super::scan::{self, Entry, State};
use crate::tokens::Budget;
use crate::tools::list_files::fold;

/// `next_best` are the indexes of the files that match the prompt but found no room.
pub fn unopened(entries: &[Entry], next_best: &[usize], mut budget: Budget) -> String {
    let mut paths = Vec::new();
    for entry in entries {
        if entry.state == State::Listed || entry.reason == scan::BUILD_OUTPUT {
            paths.push(entry.path.as_str());
        }
    }
    if paths.is_empty() || !budget.take("<unopened_files>\n</unopened_files>\n") {
        return String::new();
    }
    let mut lines = fold(&paths, 0, budget);
    // A folded listing hides the very names that the model is most likely to want.
    let is_folded = lines.lines().count() < paths.len();
    if is_folded
        && let Some(hint) = hint(entries, next_best, budget.divided_by(3))
        && budget.take(&hint)
    {
        lines = fold(&paths, 0, budget) + &hint;
    }
    format!("<unopened_files>\n{lines}</unopened_files>\n")
}

fn hint(entries: &[Entry], next_best: &[usize], mut budget: Budget) -> Option<String> {
    let mut names = String::new();
    for &index in next_best {
        let name = format!(" {}", entries[index].path);
        if !budget.take(&name) {
            break;
        }
        names += &name;
    }
    (!names.is_empty()).then(|| format!("Next best matches:{names}\n"))
}
