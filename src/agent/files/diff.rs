//! A block that is a diff, read as edits. It is how a model without tools removes code. Line numbers are passed over,
//! since models get them wrong; each edit is placed by its lines.

use crate::workspace::edit;

/// The file that the diff's own header names.
pub fn path_in(diff: &str) -> Option<&str> {
    let header = diff.lines().find_map(|line| line.strip_prefix("+++ "))?;
    let path = header.split('\t').next()?.trim();
    Some(path.strip_prefix("b/").unwrap_or(path))
}

/// The file's text after the diff. `file` is `None` if there is no such file yet.
pub fn apply(diff: &str, file: Option<&str>) -> Result<String, String> {
    let mut text = file.unwrap_or("").to_owned();
    for (old, new) in edits(diff).ok_or("send one diff for each file")? {
        if text.is_empty() && old.is_empty() {
            text = new;
            continue;
        }
        if old.trim().is_empty() {
            return Err(
                "a hunk has no line of the file to place it by. Send it with the lines around it"
                    .to_owned(),
            );
        }
        // An edit may start within a line, and a hunk may not.
        let starts_line = |(at, _): (usize, &str)| {
            at == 0 || text[..at].trim_end_matches([' ', '\t']).ends_with('\n')
        };
        if text.contains(&old) && !text.match_indices(&old).any(starts_line) {
            return Err(format!(
                "it has no such line: {}",
                old.lines().next().unwrap_or(&old)
            ));
        }
        let edited =
            edit::apply(text.as_bytes(), &old, &new, false).map_err(|miss| miss.to_string())?;
        text = String::from_utf8_lossy(&edited.within(text.as_bytes()).joined()).into_owned();
    }
    Ok(text)
}

/// Each hunk as the text to find and the text to put there. `None` if it changes more than one file.
fn edits(diff: &str) -> Option<Vec<(String, String)>> {
    let mut edits = vec![(String::new(), String::new())];
    let mut files = 0;
    let mut lines = diff.lines().peekable();
    while let Some(line) = lines.next() {
        if line.starts_with("--- ") && lines.next_if(|next| next.starts_with("+++ ")).is_some() {
            files += 1;
            edits = vec![(String::new(), String::new())]; // What came before was git's own header.
            continue;
        }
        if line.starts_with("@@") {
            edits.push((String::new(), String::new()));
            continue;
        }
        let (old, new) = edits.last_mut()?;
        if let Some(removed) = line.strip_prefix('-') {
            *old += &format!("{removed}\n");
        } else if let Some(added) = line.strip_prefix('+') {
            *new += &format!("{added}\n");
        } else if !line.starts_with('\\') {
            let kept = format!("{}\n", line.strip_prefix(' ').unwrap_or(line));
            *old += &kept;
            *new += &kept;
        }
    }
    edits.retain(|(old, new)| old != new);
    (files <= 1).then_some(edits)
}
