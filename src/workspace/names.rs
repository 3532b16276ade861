//! What a file's name says about it. Names match in any letter case, because they do on macOS.

#[rustfmt::skip]
const SOURCE_ENDINGS: &[&str] = &[
    ".rs", ".go", ".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".c", ".h", ".cc", ".cpp", ".hpp", ".java",
    ".kt", ".swift", ".rb", ".php", ".cs", ".scala", ".sh", ".lua", ".zig", ".ex", ".erl", ".hs", ".ml", ".dart",
    ".vue", ".svelte", ".m", ".pl", ".r", ".jl", ".clj",
];
const LOCK_FILES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "go.sum",
    "bun.lockb",
];

/// A file whose presence says that its folder is a virtual environment or a cache.
pub const GENERATED_MARKS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

pub fn is_one_of(name: &str, names: &[&str]) -> bool {
    names
        .iter()
        .any(|candidate| candidate.eq_ignore_ascii_case(name))
}

pub fn starts_with_one_of(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| {
        let part = name.as_bytes().get(..start.len());
        part.is_some_and(|part| part.eq_ignore_ascii_case(start.as_bytes()))
    })
}

pub fn ends_with_one_of(name: &str, ends: &[&str]) -> bool {
    let name = name.as_bytes();
    ends.iter().any(|end| {
        name.len() >= end.len()
            && name[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
    })
}

pub fn file_name(path: &str) -> &str {
    split_at_last(path, b'/').map_or(path, |(_, name)| name)
}

/// `rsplit_once` for an ASCII sign. A walk asks this of every path, and std's way is slow to start on so short a text.
pub fn split_at_last(text: &str, sign: u8) -> Option<(&str, &str)> {
    let at = text.as_bytes().iter().rposition(|byte| *byte == sign)?;
    Some((&text[..at], &text[at + 1..]))
}

/// A file's name before its first dot.
pub fn stem(name: &str) -> &str {
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

/// A file's name after its last dot. Empty if it has none.
pub fn extension(name: &str) -> &str {
    split_at_last(name, b'.').map_or("", |(_, extension)| extension)
}

pub fn is_source(path: &str) -> bool {
    ends_with_one_of(path, SOURCE_ENDINGS)
}

/// Whether the file's name, or that of a folder above it, starts with a dot.
pub fn has_dot_name(path: &str) -> bool {
    let mut names = path.as_bytes().split(|byte| *byte == b'/');
    names.any(|name| name.first() == Some(&b'.'))
}

pub fn is_internal(name: &str) -> bool {
    is_one_of(name, &[".git", ".kodr"])
}

pub fn is_dependency_folder(name: &str) -> bool {
    is_one_of(name, &["node_modules", "__pycache__"])
}

/// Usually generated, but some projects keep source there, so the tools still list and search it.
pub fn is_build_folder(name: &str) -> bool {
    is_one_of(name, &["dist", "build", "coverage"])
}

/// Why the packer leaves this file out unless the user names it.
pub fn packed_only_when_named(path: &str) -> Option<&'static str> {
    let name = file_name(path);
    if has_dot_name(path) {
        Some("dot-path: packed only when named")
    } else if is_one_of(name, LOCK_FILES) || ends_with_one_of(name, &[".lock"]) {
        Some("lock file: packed only when named")
    } else {
        None
    }
}
