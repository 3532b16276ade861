//! The list of the files that are not packed, so that the model knows what it can ask for.

use super::rank::{is_side_folder, is_source, is_test};
use super::scan::{self, Entry, State};
use crate::tokens::Budget;
use crate::tools::list_files::fold;

const TAGS: &str = "<unopened_files>\n</unopened_files>\n";
const SIDE_HEADING: &str = "Tests, docs and the rest:\n";

/// What is left of `budget` once the listing's room is set aside, which is at most `cap`.
pub fn leave_room(entries: &[Entry], cap: Budget, budget: Budget) -> Budget {
    let unused = left_by_all(&paths_of(entries), cap).unwrap_or(cap.scaled(0.0));
    Budget {
        bytes: budget.bytes - (cap.bytes - unused.bytes),
        tokens: budget.tokens - (cap.tokens - unused.tokens),
    }
}

fn paths_of(entries: &[Entry]) -> Vec<&str> {
    let is_listed =
        |entry: &&Entry| entry.state == State::Listed || entry.reason == scan::BUILD_OUTPUT;
    entries
        .iter()
        .filter(is_listed)
        .map(|entry| entry.path.as_str())
        .collect()
}

/// `None` if there is no room for a line for each path.
fn left_by_all(paths: &[&str], mut budget: Budget) -> Option<Budget> {
    let fit = paths.is_empty()
        || (budget.take(TAGS) && paths.iter().all(|path| budget.take(&format!("{path}\n"))));
    fit.then_some(budget)
}

/// `next_best` are the indexes of the files that match the prompt but found no room.
pub fn unopened(entries: &[Entry], next_best: &[usize], mut budget: Budget) -> String {
    let paths = paths_of(entries);
    let all_fit = left_by_all(&paths, budget).is_some();
    if paths.is_empty() || !budget.take(TAGS) {
        return String::new();
    }
    let lines = if all_fit {
        fold(&paths, 0, budget)
    } else {
        // A folded listing hides the very names that the model is most likely to want.
        let hint = hint(entries, next_best, budget.divided_by(3));
        budget.spend(&hint);
        source_first(&paths, budget) + &hint
    };
    format!("<unopened_files>\n{lines}</unopened_files>\n")
}

/// Tests, docs and data fold first, and unfold only into the room that the source leaves.
fn source_first(paths: &[&str], budget: Budget) -> String {
    let is_side = |path: &&str| {
        (path.contains('/') && !is_source(path)) || is_test(path) || is_side_folder(path)
    };
    let (side, source): (Vec<&str>, Vec<&str>) = paths.iter().copied().partition(is_side);
    let mut left = budget;
    if side.is_empty() || source.is_empty() || !left.take(SIDE_HEADING) {
        return fold(paths, 0, budget);
    }
    let mut for_source = left;
    for_source.spend(&fold(&side, 0, left.divided_by(5)));
    let source = fold(&source, 0, for_source);
    left.spend(&source);
    format!("{source}{SIDE_HEADING}{}", fold(&side, 0, left))
}

fn hint(entries: &[Entry], next_best: &[usize], mut budget: Budget) -> String {
    let mut hint = String::new();
    for &index in next_best {
        let opening = if hint.is_empty() {
            "Next best matches:"
        } else {
            ""
        };
        let name = format!("{opening} {}\n", entries[index].path);
        if !budget.take(&name) {
            break;
        }
        hint.pop();
        hint += &name;
    }
    hint
}
