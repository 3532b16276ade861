//! Editors show text as Markdown. What came from a file, a command or a server must stay text there.

use super::object::{Object, object};
use crate::ui::render::harmless;

pub fn text_block(text: &str) -> Object {
    object().text("type", "text").text("text", text)
}

/// The fence is longer than any run of backticks inside, so nothing can close it early.
pub fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let text = harmless(text.trim_end_matches('\n'));
    format!("{fence}{language}\n{text}\n{fence}\n")
}

/// kodr's own words, as a quotation, so that they are not taken for the model's. They may have `code` in them.
pub fn remark(text: &str) -> String {
    let mut quoted = String::new();
    for line in harmless(text.trim_end()).lines() {
        quoted += "> ";
        for (index, part) in line.split('`').enumerate() {
            if index > 0 {
                quoted.push('`');
            }
            // A name with backticks in it could make kodr and the editor disagree on what is code.
            let is_code = index % 2 == 1 && !part.contains(['[', '<']);
            for character in part.chars() {
                if !is_code && "\\[<*_".contains(character) {
                    quoted.push('\\');
                }
                quoted.push(character);
            }
        }
        quoted.push('\n');
    }
    quoted
}
