//! A long file is shown in parts, each under a heading such as `[lines 12-40]`. A small model answers in kind: it sends
//! every part back, headings and all, with its change in one of them.

/// The parts of `code` that are not in `file` as they stand. `None` if `code` has no such heading.
pub fn changed_parts(code: &str, file: &str) -> Option<Vec<String>> {
    let mut parts = vec![String::new()];
    for line in code.lines() {
        // A file may have such a line of its own.
        if is_heading(line.trim()) && !file.contains(line.trim()) {
            parts.push(String::new());
        } else if let Some(part) = parts.last_mut() {
            part.extend([line, "\n"]);
        }
    }
    if parts.len() == 1 {
        return None;
    }
    let trimmed = parts.iter().map(|part| part.trim_matches('\n'));
    let changed = trimmed.filter(|part| !file.contains(part.trim_end()));
    Some(changed.map(|part| format!("{part}\n")).collect())
}

fn is_heading(line: &str) -> bool {
    let range = line
        .strip_prefix("[lines ")
        .and_then(|rest| rest.strip_suffix(']'));
    range.is_some_and(|range| range.split('-').all(|end| end.parse::<usize>().is_ok()))
}
