//! Turning values into text for people. Whatever came from a model or a file is made harmless first.

use crate::message::Usage;
use crate::text::{counted, lines, thousands};
use std::borrow::Cow;

/// With its terminal code.
#[derive(Clone, Copy, PartialEq)]
pub enum Colour {
    Plain = 0,
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

/// Control characters, and the marks that reorder text, could command a terminal or hide what a diff does.
fn is_harmful(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\t'))
        || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn replace_harmful(text: &str, visible: fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_harmful) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_harmful(character) {
            safe += &visible(character)
        } else {
            safe.push(character)
        }
    }
    safe.into()
}

pub fn harmless(text: &str) -> Cow<'_, str> {
    replace_harmful(text, |character| match character as u8 {
        _ if !character.is_ascii() => character.escape_unicode().to_string(),
        b'\r' => String::new(),
        control => format!("^{}", char::from(control ^ 0x40)),
    })
}

/// JSON escapes most harmful characters by itself. This escapes the rest, which leaves the value as it is.
pub fn json_line(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default() + "\n";
    replace_harmful(&json, |character| format!("\\u{:04x}", character as u32)).into_owned()
}

/// Each line with its colour. A carriage return is shown, since it is a part of what changes.
pub fn diff_lines(diff: &[u8]) -> impl Iterator<Item = (Colour, String)> {
    let mut lines = lines(diff).peekable();
    let mut is_second_header = false;
    std::iter::from_fn(move || {
        let line = lines.next()?;
        let is_first_header =
            line.starts_with(b"--- ") && lines.peek().is_some_and(|next| next.starts_with(b"+++ "));
        let colour = match line[0] {
            _ if std::mem::replace(&mut is_second_header, is_first_header) || is_first_header => {
                Colour::Bold
            }
            b'+' => Colour::Green,
            b'-' => Colour::Red,
            b'@' => Colour::Cyan,
            _ => Colour::Plain,
        };
        let text =
            String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(line)).replace('\r', "␍");
        Some((colour, harmless(&text).into_owned()))
    })
}

pub fn bill(usage: Option<Usage>, calls_without_usage: u64) -> String {
    let Some(usage) = usage else {
        return "Tokens: not reported".to_owned();
    };
    let [total, prompt, completion] = [
        usage.total_tokens,
        usage.prompt_tokens,
        usage.completion_tokens,
    ]
    .map(thousands);
    let mut bill = format!("Tokens: {total} (prompt {prompt} / completion {completion})");
    bill.extend(usage.cost.map(|cost| format!(" Cost: {}", dollars(cost))));
    bill.extend(
        usage
            .cached_tokens
            .filter(|cached| *cached > 0)
            .map(|cached| format!("\nCached: {} of the prompt tokens", thousands(cached))),
    );
    if calls_without_usage > 0 {
        bill += &format!(
            "\nNot included: {} that reported no usage",
            counted(calls_without_usage as usize, "call")
        );
    }
    bill
}

/// A cost too small for four places gets more, so that it never reads as free.
pub fn dollars(cost: f64) -> String {
    if cost > 0.0 && cost < 0.00005 {
        format!("${cost:.6}")
    } else {
        format!("${cost:.4}")
    }
}

pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
            .min(60)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(width)
        .collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect::<String>()
    };
    rows.iter()
        .map(|row| line(row).trim_end().to_owned() + "\n")
        .collect()
}
