//! Small models abbreviate: they write "rest unchanged" where code was, in any language, or just stop early. Either
//! shows in the shape of the change: many lines go, and only a comment or nothing takes their place.

use super::stand_in::{can_stand_in, is_prose, starts_with_dots};
use super::{Doubt, Replacement};
use crate::text::{counted, edit_distance};
use std::collections::{BTreeMap, BTreeSet};

/// Losing fewer lines than this is an ordinary edit, unless they are much of the file.
const SEVERAL: usize = 4;
/// Losing this many is much, however long the file is.
const MANY: usize = 30;
/// Longer lines are not compared for likeness, which takes quadratic time.
const LONGEST_COMPARED: usize = 200;

#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    /// The next line is blank, or ends the block, or there is none. A real comment comes right before its code.
    stands_alone: bool,
}

/// A stretch of the change between two lines that stay. A line that has only moved is in neither list.
#[derive(Default)]
struct Gap<'a> {
    removed: Vec<&'a str>,
    added: Vec<Line<'a>>,
}

/// How many lines would go, by what takes their place.
#[derive(Default)]
struct Loss {
    to_dots: usize,
    to_comment: usize,
    to_nothing: usize,
}

pub fn doubt(change: &Replacement) -> Option<Doubt> {
    if change.old.is_empty() {
        return None;
    }
    // No rule below asks about less than a third of the file.
    let total = change.lines_in_file(3 * change.old.lines().count() + 1);
    let mut loss = Loss::default();
    for gap in gaps(change.old, change.new) {
        loss.add(&gap, change, total);
    }
    let to_comment = loss.to_dots + loss.to_comment;
    let is_abbreviated =
        loss.to_dots > 0 || to_comment >= SEVERAL || (to_comment >= 2 && 3 * to_comment >= total);
    let is_half = 2 * loss.to_nothing >= total;
    let is_cut_short = match change.edited_line {
        // In an edit the model spells out what goes, so it can hardly have overlooked it.
        Some(_) => is_half && loss.to_nothing >= MANY,
        None => (is_half && loss.to_nothing >= SEVERAL) || loss.to_nothing >= MANY,
    };
    let is_emptied = total > 0 && loss.to_nothing == total;
    let place = if is_abbreviated {
        "only a comment"
    } else if is_cut_short || is_emptied {
        "nothing"
    } else {
        return None;
    };
    let lost = counted(to_comment + loss.to_nothing, "line");
    Some(Doubt {
        problem: format!("{lost} would be lost, with {place} in their place"),
        advice: "Write out every line that stays.",
    })
}

impl Loss {
    fn add(&mut self, gap: &Gap, change: &Replacement, lines_in_file: usize) {
        // A whole file that loses most of its lines in one place has hardly been rewritten.
        let is_whole_file = change.edited_line.is_none();
        let is_most = is_whole_file && 3 * gap.removed.len() >= 2 * lines_in_file;
        // So there, even a document's last line or two may be a remark to the reader.
        let is_document = is_prose(change.path);
        let as_prose = is_document && !(is_most && gap.added.len() <= 2);
        let is_stand_in = |line: &Line| can_stand_in(line.text, as_prose);
        let (removed, added) = without_reworded(gap, &is_stand_in);
        let comments: Vec<&Line> = added.iter().filter(|line| is_stand_in(line)).collect();
        let code = added.len() - comments.len();
        // No code is lost where a comment is rewritten, or where code is commented out.
        let in_comments: BTreeSet<&str> = comments
            .iter()
            .map(|line| without_signs(line.text))
            .collect();
        let is_lost = |line: &&&str| {
            !can_stand_in(line, is_document) && !in_comments.contains(without_signs(line))
        };
        let lost = removed.iter().filter(is_lost).count();
        let removed = removed.len();
        let ends_in_comment = added
            .last()
            .is_some_and(|last| last.stands_alone && is_stand_in(last));
        let is_long = (is_whole_file && removed >= MANY) || (is_most && removed >= 2 * MANY / 3);
        let has_collapsed = is_long && 5 * code <= removed;

        if added.is_empty() {
            self.to_nothing += removed;
        } else if comments.iter().any(|line| starts_with_dots(line.text)) {
            self.to_dots += lost;
        } else if code == 0 || ends_in_comment {
            self.to_comment += lost;
        } else if comments
            .iter()
            .any(|line| line.stands_alone || has_collapsed)
        {
            self.to_comment += lost.saturating_sub(code);
        }
    }
}

fn without_signs(line: &str) -> &str {
    line.trim_matches(|c: char| !c.is_alphanumeric())
}

/// The removed and the added lines of the gap, without those at its ends that were only reworded.
fn without_reworded<'g, 'a>(
    gap: &'g Gap<'a>,
    is_stand_in: &dyn Fn(&Line) -> bool,
) -> (&'g [&'a str], &'g [Line<'a>]) {
    let is_reworded = |old: &str, new: &Line| {
        let length = old.len().max(new.text.len());
        length <= LONGEST_COMPARED
            && !is_stand_in(new)
            && 3 * edit_distance(old, new.text) <= length
    };
    let (mut removed, mut added) = (&gap.removed[..], &gap.added[..]);
    while let ([old, other_old @ ..], [new, other_new @ ..]) = (removed, added)
        && is_reworded(old, new)
    {
        (removed, added) = (other_old, other_new);
    }
    while let ([other_old @ .., old], [other_new @ .., new]) = (removed, added)
        && is_reworded(old, new)
    {
        (removed, added) = (other_old, other_new);
    }
    (removed, added)
}

/// Lines are compared without their indentation, so that wrapping code in a block removes nothing.
fn gaps<'a>(old: &'a str, new: &'a str) -> Vec<Gap<'a>> {
    #[derive(Default)]
    struct Uses {
        in_old: usize,
        in_new: usize,
        /// Of the last use in the old text.
        position: usize,
    }
    let old: Vec<&str> = old
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let new = filled_lines(new);
    let mut uses: BTreeMap<&str, Uses> = BTreeMap::new();
    for (position, line) in old.iter().enumerate() {
        let uses = uses.entry(line).or_default();
        (uses.in_old, uses.position) = (uses.in_old + 1, position);
    }
    for line in &new {
        uses.entry(line.text).or_default().in_new += 1;
    }

    // A line that each text has just once shows which stretches belong together.
    let mut gaps = vec![Gap::default()];
    let mut gap_ends = Vec::new();
    for line in new {
        let Uses {
            in_old,
            in_new,
            position,
        } = uses[line.text];
        if in_old == 0 {
            gaps[gap_ends.len()].added.push(line);
        } else if in_old == 1 && in_new == 1 && gap_ends.last().is_none_or(|end| *end < position) {
            gap_ends.push(position);
            gaps.push(Gap::default());
        }
    }
    for (position, line) in old.into_iter().enumerate() {
        let kept = &mut uses.entry(line).or_default().in_new;
        if *kept > 0 {
            *kept -= 1;
        } else {
            gaps[gap_ends.partition_point(|end| *end < position)]
                .removed
                .push(line);
        }
    }
    gaps
}

fn filled_lines(text: &str) -> Vec<Line<'_>> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut filled = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let is_followed = lines.peek().is_some_and(|next| {
            let text = next.trim();
            let closes = text.starts_with(['}', ')', ']']) || text.starts_with("</");
            !text.is_empty() && !closes && indent(next) >= indent(line)
        });
        if !line.trim().is_empty() {
            filled.push(Line {
                text: line.trim(),
                stands_alone: !is_followed,
            });
        }
    }
    filled
}
