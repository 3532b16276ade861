//! Lines that do nothing, and so can only stand in for code: comments, dots, and remarks in plain words.

use crate::workspace::names::ends_with_one_of;

/// In these, `#` is a heading, `*` is a bullet, and a sentence is the content.
const PROSE_ENDINGS: [&str; 6] = [".md", ".markdown", ".txt", ".rst", ".adoc", ".tex"];
const COMMENT_MARKS: [&str; 13] = [
    "//", "/*", "{/*", "<!--", "{#", "(*", "{-", "\"\"\"", "'''", "-- ", "% ", "; ", "REM ",
];
/// Where a comment can follow something on its line.
const TRAILING_MARKS: [&str; 4] = [" # ", " //", " /*", "<!--"];

pub fn is_prose(path: &str) -> bool {
    ends_with_one_of(path, &PROSE_ENDINGS)
}

/// `line` is trimmed.
pub fn can_stand_in(line: &str, is_prose: bool) -> bool {
    let is_bracketed = line.starts_with(['[', '(', '（']) && line.ends_with([']', ')', '）']);
    let is_remark =
        is_words(line) && (is_bracketed && has_several_words(line) || starts_with_dots(line));
    // `...other` is JavaScript.
    if is_remark && !line.strip_prefix("...").is_some_and(is_identifier) {
        return true;
    }
    if is_prose {
        return line.starts_with("<!--");
    }
    let is_sentence = is_words(line) && has_several_words(line) && line.ends_with(['.', '。', '…']);
    // `#include`, `#!`, `#[test]` and `#header {` are code.
    let is_hash_comment = line.strip_prefix('#').is_some_and(|rest| {
        !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "![".contains(c))
    });
    // A sign and then only words is a comment in some language, as in `' unchanged` or `--unchanged`.
    let is_signed_remark = line
        .strip_prefix(['#', ';', '\'', '!', '%'])
        .or(line.strip_prefix("--"))
        .is_some_and(is_words)
        && line.ends_with(|c: char| c.is_alphabetic() || c == '.');
    is_sentence
        || is_signed_remark
        || is_hash_comment
        || COMMENT_MARKS.iter().any(|mark| line.starts_with(mark))
        || is_empty_body(line)
}

/// Whether the words of `line`, if it has any, start after an ellipsis. That is a sign of omission in any language.
pub fn starts_with_dots(line: &str) -> bool {
    let signs = line.split(char::is_alphanumeric).next().unwrap_or(line);
    signs.contains("...") || signs.contains('…')
}

/// As in `pass  # the same` or `fn area() { /* as before */ }`.
fn is_empty_body(line: &str) -> bool {
    let Some(comment) = TRAILING_MARKS
        .iter()
        .filter_map(|mark| line.find(mark))
        .min()
    else {
        return line.ends_with(": ...") || line.ends_with("{ ... }");
    };
    let code = line[..comment].trim_end();
    code == "pass" || code.ends_with("...") || (code.ends_with('{') && line.ends_with("*/ }"))
}

fn is_words(line: &str) -> bool {
    line.chars()
        .all(|c| !c.is_ascii_punctuation() || ".,()[]'-_*".contains(c))
}

/// Some scripts put no space between words.
fn has_several_words(line: &str) -> bool {
    line.split(", ").any(|part| part.contains(' ')) || !line.is_ascii()
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && !text.trim_end_matches(',').contains(' ')
}
