//! What to tell a model whose old_string is not in the file. Similarity only ever chooses what to show.

use super::MAX_DRIFT_BYTES;
use crate::text::{brief, lines, numbered_line};
use std::collections::BTreeSet;

const MOST_LINES_SHOWN: usize = 20;
const LONGEST_LINE_WEIGHED: usize = 400;

/// A model cannot see that these differ from a space, or from nothing.
pub const INVISIBLE: [(char, &str); 8] = [
    ('\u{a0}', "no-break space"),
    ('\u{202f}', "narrow no-break space"),
    ('\u{2007}', "no-break figure space"),
    ('\u{2009}', "thin space"),
    ('\u{3000}', "wide space"),
    ('\u{200b}', "zero-width space"),
    ('\u{2060}', "word joiner"),
    ('\u{ad}', "soft hyphen"),
];

/// As in JSON, so that a model that copies it into a call sends the character itself.
pub fn escape_of(character: char) -> String {
    format!("\\u{:04x}", u32::from(character))
}

pub fn advice(body: &[u8], old: &str) -> String {
    let Some(mut shown) = nearest_lines(body, old) else {
        return format!(
            "Nothing in it is like \"{}\"; read the file again.",
            brief(old, 40)
        );
    };
    let mut notes = String::new();
    for (character, name) in INVISIBLE {
        let escape = escape_of(character);
        if shown.contains(character) {
            shown = shown.replace(character, &escape);
            notes += &format!("The file has a {name}, shown as {escape}. ");
        } else if old.contains(character) {
            notes += &format!("old_string has a {name} ({escape}), and the file has none there. ");
        }
    }
    format!(
        "{notes}The nearest lines are below; copy from them exactly, without the numbers.\n{shown}"
    )
}

/// The stretch of the file that shares most words with `old`, with a line on each side.
fn nearest_lines(body: &[u8], old: &str) -> Option<String> {
    let wanted: BTreeSet<&str> = words(old).collect();
    let weight = |line: &[u8]| -> usize {
        let line = String::from_utf8_lossy(&line[..line.len().min(LONGEST_LINE_WEIGHED)]);
        words(&line)
            .filter(|word| wanted.contains(word))
            .map(str::len)
            .sum()
    };
    let weights: Vec<usize> = lines(&body[..body.len().min(MAX_DRIFT_BYTES)])
        .map(weight)
        .collect();
    let height = old
        .lines()
        .count()
        .min(MOST_LINES_SHOWN)
        .min(weights.len())
        .max(1);

    let (mut first, mut best_weight) = (0_usize, 0);
    for (start, stretch) in weights.windows(height).enumerate() {
        let weight: usize = stretch.iter().sum();
        if weight > best_weight {
            (first, best_weight) = (start, weight);
        }
    }
    let stretch = lines(body)
        .enumerate()
        .skip(first.saturating_sub(1))
        .take(height + 2);
    (best_weight > 0).then(|| {
        stretch
            .map(|(index, line)| numbered_line(index + 1, line))
            .collect()
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}
