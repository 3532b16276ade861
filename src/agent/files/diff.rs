//! A block that is a diff, read as edits. It is how a model without tools removes code. Line numbers are passed over,
//! since models get them wrong; each edit is placed by its lines.

/// The file that the diff's own header names.
pub fn path_in(diff: &str) -> Option<&str> {
    let header = diff.lines().find_map(|line| line.strip_prefix("+++ "))?;
    let path = header.split('\t').next()?.trim();
    Some(path.strip_prefix("b/").unwrap_or(path))
}

/// Each hunk as the text to find and the text to put there. `None` if it changes more than one file.
pub fn edits(diff: &str) -> Option<Vec<(String, String)>> {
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
