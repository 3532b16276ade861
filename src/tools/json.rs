//! JSON as models write it: raw line breaks and stray backslashes in strings, single quotes, bare keys, trailing
//! commas, Python's literals. Nothing is ever completed: text that was cut short does not parse.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

const MAX_DEPTH: usize = 64;
/// In one document. Each takes far more memory than its text.
const MAX_VALUES: usize = 100_000;

const WINDOWS_DRIVES: [&str; 3] = ["C:\\", "c:\\", "D:\\"];
/// Opening and closing quotes. The last two are Gemma's.
const QUOTES: [&str; 6] = ["\"\"\"", "'''", "\"", "'", "<|\"|>", "<escape>"];

/// Unlike serde_json's value it keeps the order of keys and the spelling of numbers, which may end up in a file.
#[derive(Clone, PartialEq)]
pub enum Json {
    Text(String),
    /// A number, true, false or null, as valid JSON.
    Literal(String),
    List(Vec<Json>),
    Map(Vec<(String, Json)>),
}

impl Json {
    /// The whole of `text`, but for a code fence, surplus closing braces and template tokens after it.
    pub fn parse(text: &str) -> Option<Json> {
        let mut rest = text.trim().trim_start_matches("```json").trim_matches('`');
        let mut json = read(&mut rest)?;
        // Some servers open every call with an empty object, and some send the arguments twice.
        let empty = Json::Map(Vec::new());
        while rest.trim_start().starts_with('{') {
            let next = read(&mut rest)?;
            if json == empty {
                json = next;
            } else if next != json && next != empty {
                return None;
            }
        }
        let rest = rest.trim_start_matches(['}', ']', ' ', '\n', '\r', '\t']);
        // With a quote or a brace in it, the rest is more likely the end of a value that closed too early.
        let is_token =
            (rest.starts_with("<|") || rest.starts_with("</")) && !rest.contains(['"', '}']);
        (rest.is_empty() || is_token).then_some(json)
    }

    /// The value of the first of `keys` that this map has.
    pub fn get(&self, keys: &[&str]) -> Option<&Json> {
        let Json::Map(entries) = self else {
            return None;
        };
        keys.iter()
            .find_map(|key| entries.iter().find(|(name, _)| name == key))
            .map(|(_, value)| value)
    }

    pub fn text(&self) -> Option<&str> {
        if let Json::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn encoded(&self) -> String {
        crate::text::to_json(self)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Json::Text(text) => serializer.serialize_str(text),
            Json::Literal(raw) => serde_json::from_str::<&RawValue>(raw)
                .ok()
                .serialize(serializer),
            Json::List(items) => serializer.collect_seq(items),
            Json::Map(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

/// Reads one value from the front of `rest`. On failure `rest` is left where reading stopped, so that a caller can
/// tell how much was read.
pub fn read(rest: &mut &str) -> Option<Json> {
    value(rest, 0, &mut 0)
}

/// Python's `("value", key="value")`, or Gemma's `(key: "value")`. A value without a key gets an empty one.
pub fn read_call_arguments(rest: &mut &str) -> Option<Vec<(String, Json)>> {
    if !eat(rest, "(") {
        return None;
    }
    let mut count = 0;
    sequence(rest, ")", false, |rest| {
        let mut after_key = *rest;
        let mut name = key(&mut after_key)?;
        if eat(&mut after_key, "=") || eat(&mut after_key, ":") {
            *rest = after_key;
        } else {
            name.clear();
        }
        Some((name, value(rest, 1, &mut count)?))
    })
}

/// Moves past white space, and then past `token` if it is next.
pub fn eat(rest: &mut &str, token: &str) -> bool {
    *rest = rest.trim_start();
    rest.strip_prefix(token)
        .map(|after| *rest = after)
        .is_some()
}

pub fn take_while<'a>(rest: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c: char| !wanted(c)).unwrap_or(rest.len()));
    taken
}

fn value(rest: &mut &str, depth: usize, count: &mut usize) -> Option<Json> {
    *count += 1;
    if depth > MAX_DEPTH || *count > MAX_VALUES {
        return None;
    }
    if eat(rest, "{") {
        return object(rest, depth, count);
    }
    if eat(rest, "[") {
        return sequence(rest, "]", false, |rest| value(rest, depth + 1, count)).map(Json::List);
    }
    if let Some(quote) = QUOTES.into_iter().find(|quote| eat(rest, quote)) {
        return string(rest, quote).map(Json::Text);
    }
    let literal = match take_while(rest, |c| c.is_ascii_alphanumeric() || "+-.".contains(c)) {
        "True" => "true",
        "False" => "false",
        "None" => "null",
        word => word,
    };
    serde_json::from_str::<&RawValue>(literal)
        .is_ok()
        .then(|| Json::Literal(literal.to_owned()))
}

fn sequence<T>(
    rest: &mut &str,
    close: &str,
    is_outermost: bool,
    mut item: impl FnMut(&mut &str) -> Option<T>,
) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !eat(rest, close) {
        items.push(item(rest)?);
        // A call's own closing tag shows that it was not cut, even if its outermost brace is missing.
        if is_outermost && rest.trim_start().starts_with("</tool_call>") {
            break;
        }
        if !(eat(rest, ",") || rest.starts_with(close)) {
            return None;
        }
    }
    Some(items)
}

/// After the opening brace.
fn object(rest: &mut &str, depth: usize, count: &mut usize) -> Option<Json> {
    let entry = |rest: &mut &str| {
        let key = key(rest)?;
        if !eat(rest, ":") {
            return None;
        }
        Some((key, value(rest, depth + 1, count)?))
    };
    sequence(rest, "}", depth == 0, entry).map(Json::Map)
}

/// In quotes or bare.
fn key(rest: &mut &str) -> Option<String> {
    match QUOTES.into_iter().find(|quote| eat(rest, quote)) {
        Some(quote) => string(rest, quote),
        None => Some(take_while(rest, |c| c.is_alphanumeric() || c == '_').to_owned()),
    }
}

/// After the opening quote.
fn string(rest: &mut &str, quote: &str) -> Option<String> {
    let whole = std::mem::take(rest);
    if quote.starts_with('<') {
        let text;
        (text, *rest) = whole.split_once(quote)?;
        return Some(text.to_owned());
    }
    let (end, has_stray_backslash) = closing_quote(whole.as_bytes(), quote.as_bytes())?;
    let inside = &whole[..end];
    *rest = &whole[end + quote.len()..];
    // In a Windows path, nobody can tell whether `\n` is a line break or the start of a name.
    let is_ambiguous =
        has_stray_backslash && WINDOWS_DRIVES.iter().any(|drive| inside.contains(drive));
    (!is_ambiguous).then(|| unescape(inside, has_stray_backslash))
}

/// Its position, and whether a backslash before it starts no escape of JSON's.
fn closing_quote(bytes: &[u8], quote: &[u8]) -> Option<(usize, bool)> {
    let (mut at, mut has_stray_backslash) = (0, false);
    loop {
        let is_special = |byte: &u8| *byte == b'\\' || *byte == quote[0];
        at += bytes.get(at..)?.iter().position(is_special)?;
        if bytes[at..].starts_with(quote) {
            return Some((at, has_stray_backslash));
        }
        if bytes[at] == b'\\' {
            at += 1;
            has_stray_backslash |= !b"\"'\\/bfnrtu".contains(bytes.get(at)?);
        }
        at += 1;
    }
}

/// Beside a stray `\d`, a `\b` is a regular expression's too, and no backspace.
fn unescape(mut rest: &str, has_stray_backslash: bool) -> String {
    // A text with bare apostrophes needed no escapes for them, so an escaped one is meant as written.
    let has_bare_apostrophe = rest.matches('\'').count() > rest.matches("\\'").count();
    let mut text = String::with_capacity(rest.len());
    while let Some((plain, escaped)) = rest.split_once('\\') {
        text.push_str(plain);
        let (character, length) = match escaped.as_bytes().first() {
            Some(b'n') => ('\n', 1),
            Some(b'r') => ('\r', 1),
            Some(b't') => ('\t', 1),
            Some(b'b') if !has_stray_backslash => ('\u{8}', 1),
            Some(b'f') if !has_stray_backslash => ('\u{c}', 1),
            Some(b'\'') if has_bare_apostrophe => ('\\', 0),
            Some(&byte @ (b'"' | b'\'' | b'\\' | b'/')) => (char::from(byte), 1),
            Some(b'u') => code_point(escaped).unwrap_or(('\\', 0)),
            _ => ('\\', 0),
        };
        text.push(character);
        rest = &escaped[length..];
    }
    text + rest
}

/// For "uXXXX" or a surrogate pair of them: the character, and the length of its escape.
fn code_point(escaped: &str) -> Option<(char, usize)> {
    let unit = |at: usize| u16::from_str_radix(escaped.get(at..at + 4)?, 16).ok();
    let second = (escaped.get(5..7) == Some("\\u"))
        .then(|| unit(7))
        .flatten();
    let character = char::decode_utf16([unit(1)?].into_iter().chain(second))
        .next()?
        .ok()?;
    Some((character, if character.len_utf16() == 2 { 11 } else { 5 }))
}
