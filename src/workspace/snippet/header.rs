//! What an item's first line says: its kind, and its name. A wrong name would let one item replace another.

use super::outline::{Kind, first_word, words};

/// These look like a definition, as in `if (x) {`, and are not.
const CONTROL_WORDS: [&str; 13] = [
    "if", "for", "while", "switch", "match", "try", "with", "return", "assert", "case", "loop",
    "until", "raise",
];
/// The name comes right after these, and more may follow it: `class Cat extends Pet`, `type Size struct`.
const NAMING_WORDS: [&str; 5] = ["class", "interface", "trait", "type", "var"];
const FUNCTION_WORDS: [&str; 4] = ["def", "fn", "func", "function"];

/// The name is the last word before the parameters, the body or the value: `static int is_leap(`, `exports.price =`.
pub fn classify<'a>(code: &[&'a str], is_go: bool) -> (Kind, Option<&'a str>) {
    let header = without_qualifiers(code[0].trim());
    let has_qualifier = header.len() < code[0].trim().len();
    match (words(header).nth(1), first_word(header)) {
        (Some(name), _) if header.starts_with("#define") => return (Kind::Assignment, Some(name)),
        // Ruby needs no sign after the name.
        (Some(_), "def" | "class" | "module")
            if !header.contains(['(', '=', '{', ':', '<', '[']) =>
        {
            return (Kind::Definition, header.split_whitespace().nth(1));
        }
        (_, "impl") => return (Kind::Definition, outside_brackets(header).pop()),
        // C puts the name last.
        (_, "typedef") if header.ends_with('{') => {
            return (
                Kind::Definition,
                code.last().and_then(|line| words(line).last()),
            );
        }
        _ => {}
    }
    let Some(end) = end_of_name(header) else {
        return (Kind::Statement, None);
    };
    let (before, after) = header.split_at(end);
    let outside = outside_brackets(before);
    // With parameters, `type` and its like may be part of a return type.
    let is_naming = |word: &&str| {
        if after.starts_with('(') {
            FUNCTION_WORDS.contains(word)
        } else {
            NAMING_WORDS.contains(word) || (is_go && *word == "const")
        }
    };
    let after_keyword = outside
        .iter()
        .copied()
        .skip_while(|word| !is_naming(word))
        .nth(1);
    let name = after_keyword.or(outside.last().copied());
    let is_name = |name: &&str| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "_.$:~".contains(c))
            // `const { a } = b` has no one name.
            && !["const", "let", "var"].contains(name)
    };
    let Some(name) = name
        .filter(is_name)
        .filter(|_| !CONTROL_WORDS.contains(&first_word(header)))
    else {
        return (Kind::Statement, None);
    };
    let has_keyword = has_qualifier || outside.len() > 1;
    // `area(r) {` is a method, and `test("area", () => {` is a call.
    let opens_body = code
        .iter()
        .take(2)
        .any(|line| line.trim_end().ends_with(") {") || line.trim() == "{");
    // So is `area(r): number {`.
    let opens_body =
        opens_body || (after.contains("): ") && after.ends_with('{') && !after.contains("=>"));
    let is_call =
        after.starts_with('(') && !has_keyword && (!opens_body || after.contains(['"', '\'']));
    if is_call || (before.contains('[') && !has_keyword) {
        return (Kind::Statement, None);
    }
    let kind = match after.split_once('=') {
        _ if after.starts_with('(') => Kind::Definition,
        Some((_, value)) if is_function(value) => Kind::Definition,
        None if has_keyword => Kind::Definition,
        _ => Kind::Assignment,
    };
    (kind, Some(name))
}

/// Where the parameters, the body or the value begin. Brackets before that belong to a type, as in `List<int[]> all(`.
fn end_of_name(header: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, sign) in header.char_indices() {
        // C++ writes `Box::area`, and Lua `function Box:area`.
        let is_in_name = || {
            header[at + 1..].starts_with(':')
                || header[..at].ends_with(':')
                || header.starts_with("function ")
        };
        match sign {
            '<' | '[' => depth += 1,
            '>' | ']' => depth = depth.saturating_sub(1),
            ':' if is_in_name() => {}
            '(' | '=' | '{' | ':' if depth == 0 => return Some(at),
            _ => {}
        }
    }
    // A bracket that stays open on this line, as in Ruby's `class Cat < Pet`.
    header
        .find(['<', '['])
        .filter(|_| depth > 0 || header.starts_with("var "))
}

/// JavaScript defines many of its functions by assignment.
fn is_function(value: &str) -> bool {
    let value = value.trim_start().trim_start_matches("async").trim_start();
    let is_arrow = value
        .split_once("=>")
        .is_some_and(|(parameters, _)| value.starts_with('(') || !parameters.contains('('));
    is_arrow || value.starts_with("function")
}

/// Past the parentheses that come before a name: Rust's `pub(crate)`, and the receiver of a Go method.
fn without_qualifiers(header: &str) -> &str {
    let has_qualifier = header.starts_with("pub(") || header.starts_with("func (");
    match header.split_once(')') {
        Some((_, rest)) if has_qualifier => rest.trim_start(),
        _ => header,
    }
}

/// The text's pieces between spaces, without what it has in `<>` and `[]`.
pub fn outside_brackets(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let mut found = Vec::new();
    for piece in text.split_inclusive(['<', '>', '[', ']']) {
        if depth == 0 {
            found.extend(
                piece
                    .split([' ', '\t', '*', '&', '{', '<', '>', '[', ']'])
                    .filter(|word| !word.is_empty()),
            );
        }
        depth = if piece.ends_with(['<', '[']) {
            depth + 1
        } else {
            depth.saturating_sub(1)
        };
    }
    found
}
