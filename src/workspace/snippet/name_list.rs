//! A statement that lists names in brackets, as imports and exports do.

use super::outline::words;

pub struct NameList<'a> {
    /// Up to the opening bracket, and from the closing one. Each has its bracket.
    pub head: &'a str,
    pub tail: &'a str,
    inside: &'a str,
}

impl<'a> NameList<'a> {
    /// `None` if the brackets hold more than names, such as a value or a comment.
    pub fn of(code: &'a str) -> Option<NameList<'a>> {
        let (start, end) = (code.find(['{', '['])? + 1, code.rfind(['}', ']'])?);
        let inside = code.get(start..end)?;
        let is_plain = |c: char| c.is_alphanumeric() || c.is_whitespace() || "_$,:'\"".contains(c);
        // An entry over two lines, as `a:` above `b`, would be taken for two.
        let is_wrapped = inside.contains(":\n");
        (inside.chars().all(is_plain) && !is_wrapped).then(|| NameList {
            head: &code[..start],
            tail: &code[end..],
            inside,
        })
    }

    pub fn entries(&self) -> Vec<&'a str> {
        split_entries(self.inside)
    }

    /// Whether the two statements differ only in their entries and their style.
    pub fn has_frame_of(&self, other: &NameList) -> bool {
        words(self.head).eq(words(other.head)) && words(self.tail).eq(words(other.tail))
    }

    /// The statement with other entries, laid out as before.
    pub fn holding(&self, entries: &[&str]) -> String {
        let leading = &self.inside[..self.inside.len() - self.inside.trim_start().len()];
        let up_to_last = self.inside.trim_end().trim_end_matches(',');
        let trailing = &self.inside[up_to_last.len()..];
        let gap = if leading.contains('\n') { leading } else { " " };
        [
            self.head,
            leading,
            &entries.join(&format!(",{gap}")),
            trailing,
            self.tail,
        ]
        .concat()
    }
}

/// Without the comments that Python allows among them.
pub fn split_entries(list: &str) -> Vec<&str> {
    let mut entries = Vec::new();
    for line in list.lines() {
        let code = line.split_once('#').map_or(line, |(code, _)| code);
        entries.extend(
            code.split(',')
                .map(str::trim)
                .filter(|entry| !entry.is_empty()),
        );
    }
    entries
}

/// The name by which other files know an exported entry: `b` in `a as b`, but `a` in `a: b`.
pub fn outer_name(entry: &str) -> &str {
    local_name(entry.split_once(':').map_or(entry, |(key, _)| key))
}

/// The name by which the file knows an entry: `b` in `a as b`, and in `a: b`.
pub fn local_name(entry: &str) -> &str {
    words(entry).last().unwrap_or(entry)
}
