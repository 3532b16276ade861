//! `write_file`, and the guards that keep it from destroying work: the model must have seen all that it replaces, and
//! may not put a placeholder where code was.

use super::arguments::{Arguments, Kind, PATH, required};
use super::{Access, Tool, Toolbox};
use crate::error::Result;
use crate::text::{BOM, brief, count_newlines, counted, lines};
use crate::workspace::disk::{File, PLAIN};
use crate::workspace::edit::with_ending;
use crate::{fail, keys, prompt};
use std::collections::BTreeSet;

pub const TOOL: Tool = Tool {
    name: "write_file",
    aliases: "write writetofile create createfile createnewfile savefile filewrite",
    description: prompt!("tools/write_file"),
    parameters: &[PATH, required("content", Kind::Text, "contents text filetext filecontent data body code")],
    access: Access::Write,
    run,
};

fn run(tools: &mut Toolbox, arguments: &Arguments) -> Result<String> {
    let (asked, content) = (arguments.text("path"), arguments.text("content"));
    let path = tools.workspace.resolve(asked)?;
    if asked.ends_with('/') || tools.workspace.is_folder(&path) {
        fail!("\"{asked}\" is a folder; give a file's path");
    }
    if let Some(file) =
        path.match_indices('/').map(|(slash, _)| &path[..slash]).find(|above| tools.workspace.is_file(above))
    {
        fail!("{file} is a file, so nothing can be created inside it");
    }
    let current = tools.workspace.read(&path)?;
    let next = match &current {
        None => File::new(content.into(), PLAIN),
        Some(current) => File::new(replacement(tools, &path, current, content)?, current.mode),
    };
    if current.as_ref() == Some(&next) {
        return Ok(format!("{path} already has this content; nothing changed."));
    }
    let verb = if current.is_some() { "Replaced" } else { "Created" };
    tools.change(&path, current, Some(next.clone()))?;
    tools.workspace.seen.note_whole(&path, &next.bytes);
    Ok(format!("{verb} {path} ({}).", counted(content.lines().count(), "line")))
}

/// The new content in the old file's form.
fn replacement(tools: &Toolbox, path: &str, current: &File, content: &str) -> Result<Vec<u8>> {
    let old = &current.bytes[..];
    if !old.is_empty() && !tools.workspace.seen.is_whole(path, old) {
        fail!("{path} exists, and you have not seen all of it as it is now. Read it first, or use edit_file");
    }
    let Ok(old_text) = std::str::from_utf8(old) else {
        fail!("{path} is not UTF-8 (perhaps Latin-1), and replacing it would destroy characters. Use edit_file");
    };
    if keys::redact(old_text) != old_text {
        fail!("{path} holds an API key, which you were not shown. Use edit_file");
    }
    refuse_placeholder(old_text, content)?;
    let crlf_lines = lines(old).filter(|line| line.ends_with(b"\r\n")).count();
    let content = match count_newlines(old) {
        0 => content.to_owned(),
        all => with_ending(content, if 2 * crlf_lines > all { "\r\n" } else { "\n" }),
    };
    let needs_bom = old.starts_with(BOM) && !content.starts_with('\u{feff}');
    Ok([if needs_bom { BOM } else { b"" }, content.as_bytes()].concat())
}

/// Fails if `new` drops lines of `old` and has a new line such as "// ... rest unchanged".
pub fn refuse_placeholder(old: &str, new: &str) -> Result<()> {
    let mut suspects = new.lines().map(str::trim).filter(|line| is_placeholder(line)).peekable();
    if suspects.peek().is_none() {
        return Ok(());
    }
    let [old_lines, new_lines] = [old, new].map(|text| text.lines().map(str::trim).collect::<BTreeSet<_>>());
    match suspects.find(|line| !old_lines.contains(line)) {
        Some(line) if old_lines.difference(&new_lines).any(|lost| !lost.is_empty()) => {
            fail!(
                "\"{}\" is a placeholder, and would replace real code. Write the code out, or edit only what changes",
                brief(line, 80)
            )
        }
        _ => Ok(()),
    }
}

fn is_placeholder(line: &str) -> bool {
    const OPENINGS: [&str; 12] = ["//", "#", "/*", "<!--", "--", ";", "{/*", "...", "…", "(", "[", "<"];
    const SUBJECTS: [&str; 8] =
        ["rest of", "the rest", "remainder", "remaining", "existing", "previous", "original", "other"];
    const CLAIMS: [&str; 9] =
        ["unchanged", "the same", "same as", "as before", "as is", "omitted", "goes here", "code here", "not changed"];
    if line.len() > 120 || !OPENINGS.iter().any(|opening| line.starts_with(opening)) {
        return false;
    }
    let lower = line.to_lowercase();
    let words = lower.trim_matches(|c: char| !c.is_alphanumeric());
    let is_prose = !words.contains(['=', '{', '"', '`']) && (words.contains(' ') || words == "unchanged");
    let has_dots = lower.contains("...") || lower.contains('…');
    let has_subject = SUBJECTS.iter().any(|subject| words.contains(subject));
    let has_claim = CLAIMS.iter().any(|claim| words.contains(claim));
    let is_stock_phrase = [
        "rest of the code",
        "rest of code",
        "rest of the file",
        "rest of file",
        "existing code",
        "rest unchanged",
        "unchanged",
    ]
    .iter()
    .any(|phrase| words.trim_start_matches("keep ").trim_start_matches("the ") == *phrase)
        || words.contains("for brevity");
    let is_about_code = has_claim
        && (has_subject || words.contains("code") || words.contains("everything else") || words.contains("remains "));
    is_prose
        && (is_stock_phrase
            || (has_dots && (has_subject || has_claim))
            || (is_about_code && words.split(' ').count() <= 9))
}
