//! Cutting a test's output down to what explains its failure. Every line that the model must read costs the user time.

use crate::text::head;
use crate::tokens::Budget;
use std::path::Path;

/// What test runners print, whatever language the user speaks. They only choose lines, and never the verdict.
const SIGNS_OF_FAILURE: [&str; 8] = [
    "error",
    "fail",
    "panicked",
    "assert",
    "expected",
    "traceback",
    "exception",
    "not ok",
];
const SIGNS_OF_SUCCESS: [&str; 5] = ["... ok", "passed", "--- pass", "✓", "✔"];
const LINES_AFTER_SIGN: usize = 8;
const LONGEST_LINE: usize = 300;
/// A runner ends with its summary.
const LAST_LINES_ALWAYS: usize = 5;
const LAST_LINES_IF_ROOM: usize = 40;

/// The first failures with the lines that explain them, and the closing summary. `root` is the workspace.
pub fn what_matters(output: &str, root: &Path, budget: Budget) -> String {
    // Relative paths are shorter, and are the ones that the model must use.
    let output = output.replace(&format!("{}/", root.display()), "");
    let lines: Vec<&str> = output
        .trim()
        .lines()
        .filter(|line| !is_noise(line))
        .collect();
    let whole = lines.join("\n");
    if budget.holds(&whole) {
        return whole;
    }

    let lines: Vec<&str> = lines
        .into_iter()
        .map(|line| head(line, LONGEST_LINE))
        .collect();
    let from_the_end = || (0..lines.len()).rev();
    let signs = (0..lines.len()).filter(|index| is_sign_of_failure(lines[*index]));
    let explained =
        signs.flat_map(|sign| sign.saturating_sub(1)..lines.len().min(sign + LINES_AFTER_SIGN));
    let best_first = from_the_end()
        .take(LAST_LINES_ALWAYS)
        .chain(explained)
        .chain(from_the_end().take(LAST_LINES_IF_ROOM));

    let mut is_kept = vec![false; lines.len()];
    let mut left = budget;
    for index in best_first {
        // Each line pays for the mark of a gap that it may need.
        is_kept[index] = is_kept[index] || left.take(&format!("{}\n…\n", lines[index]));
    }
    let mut kept: Vec<&str> = Vec::new();
    for (line, is_kept) in lines.into_iter().zip(is_kept) {
        if is_kept {
            kept.push(line);
        } else if kept.last() != Some(&"…") {
            kept.push("…");
        }
    }
    kept.join("\n")
}

/// Blank lines, rules and underlines, and what Node says of itself, which is most of what it prints.
fn is_noise(line: &str) -> bool {
    const NODES_OWN: [&str; 9] = [
        "node:",
        "Node.js v",
        "generatedMessage:",
        "code: 'ERR_",
        "operator:",
        "duration_ms",
        "# duration_ms",
        "failureType:",
        "throw new AssertionError",
    ];
    let line = line.trim();
    let is_rule = line.len() >= 8 && line.chars().all(|c| "=-~^_".contains(c));
    let is_nodes_own = NODES_OWN.iter().any(|start| line.starts_with(start))
        || line.contains("(node:")
        || line.contains("at node:");
    line.is_empty() || is_rule || is_nodes_own
}

/// Numbers with a point do not count, since they are mostly timings.
pub fn is_same(earlier: &str, later: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        let is_timing =
            |word: &str| word.contains('.') && word.starts_with(|c: char| c.is_ascii_digit());
        text.split([' ', '\n', '('])
            .filter(move |word| !is_timing(word))
    }
    words(earlier).eq(words(later))
}

fn is_sign_of_failure(line: &str) -> bool {
    let line = line.to_lowercase();
    let has = |signs: &[&str]| signs.iter().any(|sign| line.contains(sign));
    has(&SIGNS_OF_FAILURE) && !has(&SIGNS_OF_SUCCESS)
}

/// A rough measure of how much is wrong, to choose between two drafts that both fail.
pub fn severity(output: &str) -> usize {
    output
        .lines()
        .filter(|line| is_sign_of_failure(line))
        .count()
}
