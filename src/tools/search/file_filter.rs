//! The `glob` argument: git's wildcards, with `{a,b}` or commas between several, and `!` before one that excludes.

use crate::error::Result;
use crate::fail;
use crate::text::folders_above;
use crate::workspace::glob::path_matches;

const MAX_BYTES: usize = 1000;
const MAX_GLOBS: usize = 100;

#[derive(Default)]
pub struct FileFilter {
    wanted: Vec<String>,
    excluded: Vec<String>,
}

impl FileFilter {
    /// A glob with a slash may start at the root or at `folder`, since models mean either.
    pub fn new(argument: &str, folder: &str) -> Result<FileFilter> {
        let Some(globs) = expand(argument).filter(|_| argument.len() <= MAX_BYTES) else {
            fail!("glob is over the limit of {MAX_BYTES} bytes or {MAX_GLOBS} alternatives");
        };
        let mut filter = FileFilter::default();
        for glob in globs.iter().flat_map(|glob| glob.split(',')).map(str::trim) {
            let (list, glob) = match glob.strip_prefix('!') {
                Some(glob) => (&mut filter.excluded, glob),
                None => (&mut filter.wanted, glob),
            };
            let glob = glob.trim_end_matches('/');
            if glob.contains('/') {
                let glob = glob.trim_start_matches("./").trim_start_matches('/');
                list.extend([glob.to_owned(), format!("{folder}/{glob}")]);
            } else if !glob.is_empty() {
                list.push(format!("**/{glob}"));
            }
        }
        Ok(filter)
    }

    /// The path of a folder ends in a slash. It passes unless it is excluded, since a wanted file may be in it.
    pub fn passes(&self, path: &str) -> bool {
        let is_wanted = self.wanted.is_empty() || path.ends_with('/') || self.wants(path);
        is_wanted
            && !folders_above(path)
                .chain([path])
                .any(|place| matches_any(&self.excluded, place))
    }

    /// A folder's plain name stands for all in it. `src/*` does not reach into the folders that it matches.
    fn wants(&self, path: &str) -> bool {
        let names_folder = |glob: &String| {
            let name = crate::workspace::names::file_name(glob);
            !name.contains(['*', '?', '['])
                && folders_above(path)
                    .any(|folder| path_matches(glob.as_bytes(), folder.as_bytes()))
        };
        matches_any(&self.wanted, path) || self.wanted.iter().any(names_folder)
    }
}

fn matches_any(globs: &[String], path: &str) -> bool {
    globs
        .iter()
        .any(|glob| path_matches(glob.as_bytes(), path.as_bytes()))
}

/// `*.{c,h}` gives `*.c` and `*.h`. `None` if that makes too many.
fn expand(glob: &str) -> Option<Vec<String>> {
    let (mut expanded, mut waiting) = (Vec::new(), vec![glob.to_owned()]);
    while let Some(glob) = waiting.pop() {
        // The first braces to close have no others inside.
        if let Some((start, after)) = glob.split_once('}')
            && let Some((before, choices)) = start.rsplit_once('{')
        {
            waiting.extend(
                choices
                    .split(',')
                    .map(|choice| format!("{before}{choice}{after}")),
            );
        } else {
            expanded.push(glob);
        }
        if expanded.len() + waiting.len() > MAX_GLOBS {
            return None;
        }
    }
    Some(expanded)
}
