//! Landlock keeps a command from opening a real file, but not from asking whether it exists, or for its size or time.
//! Nor can kodr see that happen. So a pass in a private copy names each place where a way to the real files is written.

use super::relocation::{has_path, holds_paths};
use crate::workspace::Workspace;
use crate::workspace::walk::Kind;
use std::fs;
use std::path::{Path, PathBuf};

/// A larger file is no script and no list of settings.
const MAX_SEARCHED_BYTES: u64 = 1 << 20;
const WAYS_TO_WRITE_HOME: [&str; 3] = ["~", "$HOME", "${HOME}"];

/// The places that have the real workspace's path: the test's command or output, a script that the command names, or a
/// file of the project.
pub fn places_with_real_path(workspace: &Workspace, script: &str, output: &str) -> Vec<String> {
    let root = &workspace.root;
    let spellings = spellings_of(root);
    let has_real_path = |text: &[u8]| spellings.iter().any(|path| has_path(text, path));
    let file_has_it = |file: &Path| {
        let is_small = file
            .metadata()
            .is_ok_and(|found| found.is_file() && found.len() <= MAX_SEARCHED_BYTES);
        is_small && fs::read(file).is_ok_and(|text| has_real_path(&text))
    };

    let mut places = Vec::new();
    if has_real_path(script.as_bytes()) || has_real_path(output.as_bytes()) {
        places.push(root.display().to_string());
    }
    for word in script.split(|c: char| c.is_whitespace() || "\"'`;&|<>()=:".contains(c)) {
        let path = Path::new(word);
        let leads_in = || {
            path.ancestors().any(|above| {
                above
                    .canonicalize()
                    .is_ok_and(|real| real.starts_with(root))
            })
        };
        if path.is_absolute() && !path.starts_with(root) && (leads_in() || file_has_it(path)) {
            places.push(word.to_owned());
        }
    }
    workspace.walk("", &mut |path, kind| {
        let full_path = root.join(path);
        // In the files that are known to hold paths, it has been changed to the copy's.
        if kind == Kind::File && !holds_paths(&full_path, 0) {
            let has_it = match workspace
                .pending(path)
                .and_then(|change| change.after.as_ref())
            {
                Some(file) => has_real_path(&file.bytes),
                None => file_has_it(&full_path),
            };
            places.extend(has_it.then(|| path.to_owned()));
        }
        true
    });
    places
}

fn spellings_of(root: &Path) -> Vec<PathBuf> {
    let mut spellings = vec![root.to_owned()];
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    if let Some(from_home) = home.and_then(|home| root.strip_prefix(home).ok()) {
        spellings.extend(WAYS_TO_WRITE_HOME.map(|home| Path::new(home).join(from_home)));
    }
    spellings
}
