//! The YAML between the `---` lines that open a SKILL.md. Only keys at the top level with text as their value are
//! needed, so this reads no more of YAML than that. It also takes an unquoted `: ` in a value, as skills often have.

/// The front matter and the body. `None` if there is no front matter, or it is not closed.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (first_line, rest) = text.trim_start().split_once('\n')?;
    if first_line.trim_end() != "---" {
        return None;
    }
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if line.trim_end() == "---" {
            return Some((&rest[..length], &rest[length + line.len()..]));
        }
        length += line.len();
    }
    None
}

/// The value of `key`, on one line. Empty if there is none.
pub fn value(front_matter: &str, key: &str) -> String {
    let mut lines = front_matter.lines();
    let Some(first) = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))
    else {
        return String::new();
    };
    let first = first.trim();
    // `>` and `|` say how the indented lines are to be joined. Here they all are by a space.
    let is_block = first.starts_with(['>', '|']);
    let mut text = if is_block {
        String::new()
    } else {
        first.to_owned()
    };
    for line in lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t'])) {
        text = text + " " + line.trim();
    }
    let text = match text.trim() {
        block if is_block => block.to_owned(),
        scalar => unquoted(scalar),
    };
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn unquoted(scalar: &str) -> String {
    let inside = |quote: char| {
        let (inside, after) = scalar.strip_prefix(quote)?.rsplit_once(quote)?;
        (after.is_empty() || after.trim_start().starts_with('#')).then_some(inside)
    };
    if let Some(inside) = inside('"') {
        // The escapes that people use are JSON's.
        return serde_json::from_str(&format!("\"{inside}\"")).unwrap_or(inside.to_owned());
    }
    match inside('\'') {
        Some(inside) => inside.replace("''", "'"),
        None => scalar
            .split_once(" # ")
            .map_or(scalar, |(text, _comment)| text)
            .to_owned(),
    }
}
