//! HTML as readable text, in one pass: tags go, blocks become lines, and scripts and styles vanish.

use crate::text::is_among;

const INVISIBLE: [&str; 5] = ["script", "style", "svg", "noscript", "template"];
const BLOCKS: &str = "p div br li tr h1 h2 h3 h4 h5 h6 pre ul ol dt dd table section article header footer nav title blockquote hr";

pub fn to_text(html: &str) -> String {
    let lower = html.to_ascii_lowercase(); // The same offsets, for matching names in any case.
    let past = |from: usize, mark: &str| {
        lower[from..]
            .find(mark)
            .map_or(html.len(), |offset| from + offset + mark.len())
    };
    let (mut text, mut at, mut in_pre) = (String::new(), 0, false);
    while at < html.len() {
        let is_tag = |(offset, _): &(usize, &str)| {
            lower[at + offset + 1..]
                .starts_with(|c: char| c.is_ascii_lowercase() || "/!?".contains(c))
        };
        let open = lower[at..]
            .match_indices('<')
            .find(is_tag)
            .map_or(html.len(), |(offset, _)| at + offset);
        push_words(&mut text, &html[at..open], in_pre);
        let tag = &lower[open..];
        let is_closing = tag.starts_with("</");
        let name = tag
            .get(1 + usize::from(is_closing)..)
            .and_then(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next());
        let name = name.unwrap_or_default();
        at = past(open, if tag.starts_with("<!--") { "-->" } else { ">" });
        if INVISIBLE.contains(&name) && !is_closing && !lower[..at].ends_with("/>") {
            at = past(past(at, &format!("</{name}")), ">");
        }
        in_pre = if name == "pre" { !is_closing } else { in_pre };
        if is_among(name, BLOCKS) && !text.ends_with('\n') {
            text.truncate(text.trim_end().len());
            text.push('\n');
        }
        match name {
            "li" if !is_closing => text.push_str("- "),
            "td" | "th" if is_closing => text.push('\t'),
            _ => {}
        }
    }
    text.trim().to_owned()
}

fn push_words(text: &mut String, mut words: &str, keep_space: bool) {
    while let Some(next) = words.chars().next() {
        let (character, length) =
            if next == '&' { entity(words) } else { None }.unwrap_or((next, next.len_utf8()));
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
    let (name, _) = crate::text::head(&text[1..], 10).split_once(';')?;
    let character = match name {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" | "ldquo" | "rdquo" => '"',
        "apos" | "lsquo" | "rsquo" => '\'',
        "nbsp" => ' ',
        "ndash" | "mdash" => '-',
        _ => {
            let number = name.strip_prefix('#')?;
            char::from_u32(
                number
                    .strip_prefix(['x', 'X'])
                    .map_or(number.parse(), |hex| u32::from_str_radix(hex, 16))
                    .ok()?,
            )?
        }
    };
    Some((character, name.len() + 2))
}
