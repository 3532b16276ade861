//! Turning values into text for people. Whatever came from a model or a file is made harmless first.

use super::width;
use crate::message::Usage;
use crate::text::{counted, lines, thousands, to_json};
use std::borrow::Cow;

/// One long cell must not push the other columns off the screen.
const WIDEST_COLUMN: usize = 60;
pub const TAB_STOP: usize = 8;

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

impl Colour {
    pub fn around(self, text: &str) -> String {
        format!("\x1b[{}m{text}\x1b[0m", self as u8)
    }
}

/// Control characters, and the marks that reorder text, could command a terminal or hide what a diff does.
fn is_harmful(character: char) -> bool {
    let is_control = character.is_control() && !matches!(character, '\n' | '\t');
    is_control || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn replace_harmful(text: &str, visible: fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_harmful) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_harmful(character) {
            safe += &visible(character);
        } else {
            safe.push(character);
        }
    }
    safe.into()
}

pub fn harmless(text: &str) -> Cow<'_, str> {
    replace_harmful(text, |character| match character {
        '\r' => String::new(),
        // Caret notation, in which Escape is ^[.
        '\0'..='\x7f' => format!("^{}", char::from(character as u8 ^ 0x40)),
        _ => character.escape_unicode().to_string(),
    })
}

/// One harmless line without tabs, cut to `columns` with a mark if it is wider.
pub fn fitted(line: &str, columns: usize) -> String {
    if width::of_text(line) <= columns {
        return line.to_owned();
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += width::of_char(*character);
        used < columns
    };
    line.chars().take_while(fits).chain(['…']).collect()
}

/// Keeps the columns lined up, wherever on the screen the line starts.
pub fn without_tabs(line: &str) -> String {
    let (mut spaced, mut column) = (String::new(), 0);
    for piece in line.split_inclusive('\t') {
        let text = piece.trim_end_matches('\t');
        spaced += text;
        column += width::of_text(text);
        if text.len() < piece.len() {
            let gap = TAB_STOP - column % TAB_STOP;
            spaced += &" ".repeat(gap);
            column += gap;
        }
    }
    spaced
}

/// JSON escapes most harmful characters by itself. This escapes the rest, which leaves the value as it is.
pub fn json_line(value: &impl serde::Serialize) -> String {
    let json = to_json(value) + "\n";
    replace_harmful(&json, |character| format!("\\u{:04x}", character as u32)).into_owned()
}

/// Each line with its colour. A carriage return is shown, since it is a part of what changes.
pub fn diff_lines(diff: &[u8]) -> impl Iterator<Item = (Colour, String)> {
    let mut lines = lines(diff).peekable();
    let mut is_second_header = false;
    std::iter::from_fn(move || {
        let line = lines.next()?;
        // A removed line may start with dashes too, so a header is known by the pair.
        let is_first_header =
            line.starts_with(b"--- ") && lines.peek().is_some_and(|next| next.starts_with(b"+++ "));
        let colour = match line[0] {
            _ if is_first_header || is_second_header => Colour::Bold,
            b'+' => Colour::Green,
            b'-' => Colour::Red,
            b'@' => Colour::Cyan,
            _ => Colour::Plain,
        };
        is_second_header = is_first_header;
        let text = String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(line));
        Some((colour, harmless(&text.replace('\r', "␍")).into_owned()))
    })
}

pub fn bill(usage: Option<Usage>, calls_without_usage: u64) -> String {
    let Some(usage) = usage else {
        return "Tokens: not reported".to_owned();
    };
    let mut bill = format!(
        "Tokens: {} (prompt {} / completion {})",
        thousands(usage.total_tokens),
        thousands(usage.prompt_tokens),
        thousands(usage.completion_tokens)
    );
    if let Some(cost) = usage.cost {
        bill += &format!(" Cost: {}", dollars(cost));
    }
    if let Some(cached @ 1..) = usage.cached_tokens {
        bill += &format!("\nCached: {} of the prompt tokens", thousands(cached));
    }
    if calls_without_usage > 0 {
        let calls = counted(calls_without_usage as usize, "call");
        bill += &format!("\nNot included: {calls} that reported no usage");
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

/// Rows of cells, lined up in columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let mut widths: Vec<usize> = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().clamp(*width, WIDEST_COLUMN);
        }
    }
    let mut text = String::new();
    for row in rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(&widths) {
            line += &format!("{cell:width$}  ");
        }
        text += line.trim_end();
        text.push('\n');
    }
    text
}
