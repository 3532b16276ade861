//! Small models abbreviate: they write "// ... rest unchanged" where code was. Such a line is known by its wording and
//! by the code that goes missing around it; the vaguer the wording, the more must be missing.

use crate::error::Result;
use crate::fail;
use crate::text::brief;
use std::collections::BTreeSet;

const COMMENT_MARKS: [&str; 9] = ["//", "#", "/*", "<!--", "-- ", "\"\"\"", "% ", "* ", "; "];
const SUBJECTS: [&str; 9] = [
    "rest",
    "remain",
    "existing",
    "previous",
    "original",
    "other",
    "more",
    "everything else",
    "no changes",
];
const CLAIMS: [&str; 9] = [
    "unchanged",
    "the same",
    "same as",
    "as before",
    "as is",
    "omitted",
    "goes here",
    "code here",
    "not changed",
];
const ALONE: [&str; 8] = [
    "unchanged",
    "snip",
    "truncated",
    "omitted",
    "same as before",
    "rest of code",
    "rest of the code",
    "existing code",
];
const LOST_IF_VAGUE: usize = 4;

pub fn refuse_placeholder(old: &str, new: &str) -> Result<()> {
    let mut suspects = new
        .lines()
        .map(str::trim)
        .filter_map(|line| Some((line, lost_lines_that_convict(line)?)))
        .peekable();
    if suspects.peek().is_none() {
        return Ok(());
    }
    let [old_lines, new_lines] = [old, new].map(|text| {
        text.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect::<BTreeSet<_>>()
    });
    let lost = old_lines.difference(&new_lines).count();
    let shrinkage = old_lines.len().saturating_sub(new_lines.len() - 1);
    match suspects.find(|(line, enough)| {
        !old_lines.contains(line)
            && if *enough == 1 {
                lost > 0
            } else {
                shrinkage >= *enough
            }
    }) {
        Some((line, _)) => fail!(
            "\"{}\" is a placeholder, and would replace real code. Write the code out, or edit only what changes",
            brief(line, 80)
        ),
        None => Ok(()),
    }
}

/// `None` for a line that does not read like a placeholder.
fn lost_lines_that_convict(line: &str) -> Option<usize> {
    let line = Some(line).filter(|line| line.len() <= 120)?;
    let comment = COMMENT_MARKS
        .iter()
        .filter_map(|mark| line.find(mark))
        .min()
        .map(|start| &line[start..]);
    let is_prose = |line: &&str| {
        (line.contains(' ') || *line == "...")
            && line
                .chars()
                .all(|c| c.is_alphabetic() || " .…()[]_'".contains(c))
    };
    let text = comment.or(Some(line).filter(is_prose))?.to_lowercase();
    let has_dots = text.contains("...") || text.contains('…');
    let words = text.trim_matches(|c: char| !c.is_alphanumeric());
    let words = ["todo: ", "keep ", "your ", "all ", "the "]
        .iter()
        .fold(words, |words, filler| words.trim_start_matches(filler));
    let has_subject = SUBJECTS.iter().any(|subject| words.starts_with(subject));
    let has_claim = CLAIMS.iter().any(|claim| words.contains(claim));
    let is_plain = ALONE.contains(&words)
        || words.contains("for brevity")
        || words.ends_with("unchanged") && comment.is_some();
    if is_plain || (has_subject && has_claim) || (has_dots && (has_subject || has_claim)) {
        Some(1)
    } else if words.is_empty() && has_dots {
        Some(if comment.is_some() { 2 } else { LOST_IF_VAGUE })
    } else {
        (has_claim
            || (comment.is_some()
                && (has_subject
                    || text
                        .trim_start_matches(['/', '#', '*', ' '])
                        .starts_with("..."))))
        .then_some(LOST_IF_VAGUE)
    }
}
