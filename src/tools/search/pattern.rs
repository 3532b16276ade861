//! What a pattern may mean. A model sends code such as `int | None`, alternatives such as `open(|close(`, and regular
//! expressions, and does not say which. So the whole text is tried first, and then each alternative by itself.

use super::needle::Needle;
use super::regex::{self, Sieve};
use crate::error::Result;

/// Without one of these, a regular expression matches only its own text.
const SPECIAL: &[char] = &[
    '\\',
    '.',
    '^',
    '$',
    '*',
    '+',
    '?',
    '(',
    '[',
    '{',
    char::REPLACEMENT_CHARACTER,
];
/// These are rare in code, while `items[0]` and `self.size` are regular expressions only by accident.
const SIGNS_OF_A_REGEX: &[&str] = &["\\", ".*", ".+", "^", "|", "(?", "]+", "]*", "]{"];

pub struct Alternative<'a> {
    pub text: &'a str,
    pub needle: Needle,
    /// `None` if it is only text.
    pub regex: Option<Result<Sieve>>,
    pub is_found_as_text: bool,
}

impl Alternative<'_> {
    /// If so, a line that happens to hold its text must not hide the lines that it matches.
    pub fn is_meant_as_regex(&self) -> bool {
        let has_sign = SIGNS_OF_A_REGEX.iter().any(|sign| self.text.contains(sign));
        matches!(self.regex, Some(Ok(_))) && (has_sign || self.text.ends_with('$'))
    }

    /// Whether `lines` are worth another reading, once they have been searched for the whole `pattern` as text.
    pub fn may_match(&self, lines: &[u8], pattern: &str) -> bool {
        (self.text != pattern && self.needle.find(lines, 0).is_some())
            || matches!(&self.regex, Some(Ok(sieve)) if sieve.passes(lines))
    }
}

pub fn alternatives(pattern: &str) -> Vec<Alternative<'_>> {
    // A flag at the start holds for all alternatives.
    let has_flag =
        pattern.starts_with("(?i") || regex::parse(pattern).is_ok_and(|parsed| parsed.ignores_case);
    let texts = match split_outside_brackets(pattern) {
        _ if has_flag => vec![pattern],
        Some(texts) => texts,
        None => pattern.split('|').collect(),
    };
    let mut alternatives = Vec::new();
    for text in texts.into_iter().filter(|text| !text.trim().is_empty()) {
        let sieve = || regex::parse(text).map(|parsed| Sieve::of(&parsed));
        alternatives.push(Alternative {
            text,
            needle: Needle::new(text, false),
            regex: text.contains(SPECIAL).then(sieve),
            is_found_as_text: false,
        });
    }
    alternatives
}

/// `None` if the brackets do not pair up, so that they must be text.
fn split_outside_brackets(pattern: &str) -> Option<Vec<&str>> {
    let mut texts = Vec::new();
    let (mut start, mut depth, mut is_in_list) = (0, 0usize, false);
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'[' => is_in_list = true,
            b']' if is_in_list => is_in_list = is_inside_list(&pattern[..at], &pattern[at + 1..]),
            _ if is_in_list => {}
            b'(' => depth += 1,
            b')' => depth = depth.checked_sub(1)?,
            b'|' if depth == 0 => {
                texts.push(&pattern[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    texts.push(&pattern[start..]);
    (depth == 0 && !is_in_list).then_some(texts)
}

/// For the text on each side of a `]`: whether its list goes on, as in `[^]]` and `[[:alpha:]_]`.
fn is_inside_list(before: &str, after: &str) -> bool {
    let ends_class = before.ends_with(':') && before.contains("[:");
    (ends_class || before.ends_with("[^")) && after.contains(']')
}

/// Whether each bar looks like code, as in `int | None`, `a || b`, `x |= 1` or the `|x|` of a closure.
pub fn has_only_operators(pattern: &str) -> bool {
    let is_closure = pattern.starts_with('|') || pattern.ends_with('|');
    let without_operators = [" | ", "||", "|=", "|>"]
        .iter()
        .fold(pattern.to_owned(), |rest, operator| {
            rest.replace(operator, "")
        });
    pattern.contains('|') && (is_closure || !without_operators.contains('|'))
}

/// grep spells "or" as `\|`, and a group around it as `\( \)`. This is the pattern as it would then be meant.
pub fn as_grep_means_it(pattern: &str) -> Option<String> {
    let mut plain = pattern.replace("\\|", "|");
    let (first, _) = plain.split_once('|')?;
    let open_groups =
        |text: &str| text.matches("\\(").count() as isize - text.matches("\\)").count() as isize;
    if open_groups(first) > 0 && open_groups(&plain) == 0 {
        plain = plain.replace("\\(", "(").replace("\\)", ")");
    }
    let has_no_other_bar = pattern.matches("\\|").count() == pattern.matches('|').count();
    (plain != pattern && has_no_other_bar && !has_only_operators(&plain)).then_some(plain)
}
