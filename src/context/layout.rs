//! The two forms in which a file is shown to the model.

use crate::workspace::names::{extension, file_name};

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Tags,
    /// The form in which a model without tools is to write files. Small models copy what they see.
    Fences,
}

impl Layout {
    /// `full_size` is given for a file that is not whole.
    pub fn wrap(self, path: &str, text: &str, full_size: Option<u64>) -> String {
        match self {
            Layout::Tags => tagged(path, text, full_size),
            Layout::Fences => fenced(path, text, full_size),
        }
    }
}

fn tagged(path: &str, text: &str, full_size: Option<u64>) -> String {
    let note = match full_size {
        Some(size) => format!(" truncated=\"only a part of its {size} bytes\""),
        None => String::new(),
    };
    let ends_a_line = text.is_empty() || text.ends_with('\n');
    let newline = if ends_a_line { "" } else { "\n" };
    format!("<file path=\"{path}\"{note}>\n{text}{newline}</file>\n")
}

fn fenced(path: &str, text: &str, full_size: Option<u64>) -> String {
    let note = match full_size {
        Some(size) => format!(" (only a part of its {size} bytes)"),
        None => String::new(),
    };
    // Longer than any fence in the file itself.
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    let language = extension(file_name(path));
    let text = text.replace("\r\n", "\n");
    format!(
        "{path}{note}\n{fence}{language}\n{}\n{fence}\n\n",
        text.trim_end()
    )
}
