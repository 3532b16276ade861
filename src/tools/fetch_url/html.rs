//! HTML as readable text, in one pass: tags go, blocks become lines, and scripts and styles vanish.

use crate::text::head;

const INVISIBLE: [&str; 5] = ["script", "style", "svg", "noscript", "template"];
/// Each of these starts and ends a line.
#[rustfmt::skip]
const BLOCKS: &[&str] = &[
    "p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "ul", "ol", "dt", "dd", "table", "section",
    "article", "header", "footer", "nav", "title", "blockquote", "hr",
];
const LONGEST_ENTITY: usize = 10;

struct Tag<'a> {
    /// Empty for a comment or a doctype.
    name: &'a str,
    is_closing: bool,
    start: usize,
    /// For an invisible element, the end of all that is in it.
    end: usize,
}

pub fn to_text(html: &str) -> String {
    let lower = html.to_ascii_lowercase(); // The same offsets, for matching names in any case.
    let mut text = String::new();
    let mut at = 0;
    let mut is_in_pre = false;
    while let Some(tag) = next_tag(&lower, at) {
        push_words(&mut text, &html[at..tag.start], is_in_pre);
        at = tag.end;
        if BLOCKS.contains(&tag.name) && !text.ends_with('\n') {
            text.truncate(text.trim_end().len());
            text.push('\n');
        }
        match tag.name {
            "pre" => is_in_pre = !tag.is_closing,
            "li" if !tag.is_closing => text.push_str("- "),
            "td" | "th" if tag.is_closing => text.push('\t'),
            _ => {}
        }
    }
    push_words(&mut text, &html[at..], is_in_pre);
    text.trim().to_owned()
}

fn next_tag(html: &str, from: usize) -> Option<Tag<'_>> {
    // In "a < b" the sign is text.
    let opens_tag = |at: &usize| {
        html[at + 1..].starts_with(|c: char| c.is_ascii_lowercase() || "/!?".contains(c))
    };
    let start = html[from..]
        .match_indices('<')
        .map(|(offset, _)| from + offset)
        .find(opens_tag)?;
    let inside = &html[start + 1..];
    let is_closing = inside.starts_with('/');
    let name = &inside[usize::from(is_closing)..];
    let name = &name[..name.bytes().take_while(u8::is_ascii_alphanumeric).count()];

    // What is never closed runs to the end of the page.
    let past = |from: usize, mark: &str| {
        html[from..]
            .find(mark)
            .map_or(html.len(), |at| from + at + mark.len())
    };
    let mut end = past(
        start,
        if inside.starts_with("!--") {
            "-->"
        } else {
            ">"
        },
    );
    if INVISIBLE.contains(&name) && !is_closing && !html[..end].ends_with("/>") {
        end = past(past(end, &format!("</{name}")), ">");
    }
    Some(Tag {
        name,
        is_closing,
        start,
        end,
    })
}

fn push_words(text: &mut String, mut words: &str, keep_space: bool) {
    while let Some(next) = words.chars().next() {
        let (character, length) = entity(words).unwrap_or((next, next.len_utf8()));
        words = &words[length..];
        if keep_space || !character.is_whitespace() {
            text.push(character);
        } else if !text.ends_with(char::is_whitespace) {
            text.push(' ');
        }
    }
}

/// The character that the entity at the front stands for, and the entity's length.
fn entity(text: &str) -> Option<(char, usize)> {
    let (name, _) = head(text.strip_prefix('&')?, LONGEST_ENTITY).split_once(';')?;
    let character = match name {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" | "ldquo" | "rdquo" => '"',
        "apos" | "lsquo" | "rsquo" => '\'',
        "nbsp" => ' ',
        "ndash" | "mdash" => '-',
        _ => numbered(name.strip_prefix('#')?)?,
    };
    Some((character, name.len() + 2))
}

fn numbered(number: &str) -> Option<char> {
    let code = match number.strip_prefix(['x', 'X']) {
        Some(hex) => u32::from_str_radix(hex, 16),
        None => number.parse(),
    };
    char::from_u32(code.ok()?)
}
