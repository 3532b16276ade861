//! Tags as models write them. This is not XML: nothing in it is escaped, and a tag may be `<parameter=path>`.

use crate::text::head;

const LONGEST_TAG: usize = 120;
/// Control tokens are set off by one of these. DeepSeek has the wide one.
const BARS: [char; 2] = ['|', '｜'];

pub struct Tag<'a> {
    /// As written, with any prefix.
    full_name: &'a str,
    pub name: &'a str,
    /// From `<parameter=VALUE>` or `<invoke name="VALUE">`.
    pub value: Option<&'a str>,
    pub has_attributes: bool,
    pub is_closing: bool,
    /// Written as `<parameter=VALUE>`.
    pub is_qwen_style: bool,
    pub length: usize,
}

impl<'a> Tag<'a> {
    /// The tag that `text` starts with.
    pub fn at(text: &'a str) -> Option<Tag<'a>> {
        let (inside, _) = head(text.strip_prefix('<')?, LONGEST_TAG).split_once('>')?;
        let body = inside.trim_start_matches('/');
        let (full_name, attributes) = body.split_at(body.find(['=', ' ']).unwrap_or(body.len()));
        if full_name.is_empty() || inside.contains(['<', '\n']) {
            return None;
        }
        let value = match attributes.split_once("name=") {
            _ if attributes.starts_with('=') => Some(&attributes[1..]),
            Some((_, after)) => after.split(' ').next(),
            None => None,
        };
        let mut parts = full_name.trim_matches(BARS).rsplit([':', '|', '｜']);
        Some(Tag {
            full_name,
            name: parts.next()?,
            value: value.map(|value| value.trim().trim_matches(['"', '\''])),
            has_attributes: !attributes.trim().is_empty(),
            is_closing: body.len() < inside.len(),
            is_qwen_style: attributes.starts_with('='),
            length: inside.len() + 2,
        })
    }

    /// Such as `<|channel|>`.
    pub fn is_control_token(&self) -> bool {
        !self.has_attributes && (self.full_name.starts_with(BARS) || self.full_name.ends_with('|'))
    }

    /// Splits `text`, which follows this tag, into the element's value and what follows its closing tag. Markup in a
    /// value is data, so nested pairs are passed over.
    pub fn element<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        let mut depth = 0;
        for (at, tag) in tags(text).filter(|(_, tag)| tag.full_name == self.full_name) {
            let (through_tag, after) = text.split_at(at + tag.length);
            if !tag.is_closing {
                let is_nested = tag.is_qwen_style == self.is_qwen_style;
                depth += usize::from(is_nested && !through_tag.ends_with("/>"));
            } else if depth > 0 {
                depth -= 1;
            } else if ends_value(after) {
                return Some((&text[..at], after));
            }
        }
        None
    }

    /// The same for a last parameter that Qwen has left open. The call's own closing tag shows that it was not cut.
    pub fn unclosed_element<'t>(&self, text: &'t str) -> Option<(&'t str, &'t str)> {
        for (at, tag) in tags(text) {
            // With another parameter's tag in it, nobody can tell where the value ends.
            if tag.full_name == self.full_name {
                return None;
            }
            let closes_call = tag.is_closing && ["function", "tool_call"].contains(&tag.name);
            if closes_call && ends_value(&text[at + tag.length..]) {
                return Some(text.split_at(at));
            }
        }
        None
    }
}

/// Each tag in `text`, with its position.
pub fn tags(text: &str) -> impl Iterator<Item = (usize, Tag<'_>)> {
    text.match_indices('<')
        .filter_map(|(at, _)| Some((at, Tag::at(&text[at..])?)))
}

/// A closing tag that words follow is a part of the value.
fn ends_value(after_tag: &str) -> bool {
    let after = after_tag.trim_start();
    after.is_empty() || after.starts_with('<')
}
