//! The calls to ordinary tools that write a reply's files.

use crate::message::Call;
use crate::text::to_json;
use serde::Serialize;

/// The lines that differ, before and after, with enough lines around them to be found only once. An edit, unlike a
/// rewrite, leaves every other byte of the file as it is, in whatever encoding and with whatever line endings.
pub fn changed_stretch<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    // Whether the file ends in a newline is the file's own business.
    let (old, new) = (old.trim_end_matches('\n'), new.trim_end_matches('\n'));
    let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new.split_inclusive('\n').collect();
    let front = old_lines
        .iter()
        .zip(&new_lines)
        .take_while(|(a, b)| a == b)
        .count();
    let backwards = old_lines[front..]
        .iter()
        .rev()
        .zip(new_lines[front..].iter().rev());
    let back = backwards.take_while(|(a, b)| a == b).count();

    let mut margin = 0;
    loop {
        let start: usize = old_lines[..front.saturating_sub(margin)]
            .iter()
            .map(|line| line.len())
            .sum();
        let tail: usize = old_lines
            .iter()
            .rev()
            .take(back.saturating_sub(margin))
            .map(|line| line.len())
            .sum();
        let stretch = &old[start..old.len() - tail];
        let is_unique = !stretch.trim().is_empty() && old.find(stretch) == old.rfind(stretch);
        if is_unique || stretch.len() == old.len() {
            return (stretch, &new[start..new.len() - tail]);
        }
        margin = 2 * margin + 1;
    }
}

pub fn write_call(path: &str, content: &str) -> Call {
    #[derive(Serialize)]
    struct Arguments<'a> {
        path: &'a str,
        content: &'a str,
    }
    super::call("write_file", to_json(&Arguments { path, content }))
}

pub fn edit_call(path: &str, old_string: &str, new_string: &str) -> Call {
    #[derive(Serialize)]
    struct Arguments<'a> {
        path: &'a str,
        old_string: &'a str,
        new_string: &'a str,
    }
    super::call(
        "edit_file",
        to_json(&Arguments {
            path,
            old_string,
            new_string,
        }),
    )
}
