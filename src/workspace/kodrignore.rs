//! .kodrignore: what the user hides from the model altogether, whether or not git tracks it.
//!
//! The rules come from the disk and never from the draft, and no tool can reach their file, or a model could lift them.

use super::git::read_settings;
use super::ignore::Rules;
use super::names::is_one_of;
use std::path::{Path, PathBuf};

pub const NAME: &str = ".kodrignore";

pub fn is_its_name(name: &str) -> bool {
    is_one_of(name, &[NAME])
}

/// The rules in force in one folder, as a walk goes down.
pub struct KodrIgnore {
    root: PathBuf,
    pub rules: Rules,
    /// The way from the top of the repository down to the root.
    prefix: String,
    /// A file above hides the root itself.
    pub hides_all: bool,
    /// For the user, about files that could not be read.
    pub notices: Vec<String>,
}

impl KodrIgnore {
    /// With the files from `top` down to `root`, but not yet the root's own.
    pub fn between(top: &Path, root: &Path) -> KodrIgnore {
        let mut ignore = KodrIgnore {
            root: top.to_owned(),
            // On macOS, another letter case would otherwise be a way around a rule.
            rules: Rules::new(true),
            prefix: String::new(),
            hides_all: false,
            notices: Vec::new(),
        };
        for name in root.iter().skip(top.iter().count()) {
            ignore.enter("");
            let text = name.to_string_lossy();
            ignore.hides_all = ignore.matches(&text, true);
            ignore.prefix = format!("{}{text}/", ignore.prefix);
            ignore.root.push(name);
        }
        if ignore.hides_all {
            ignore
                .notices
                .push(format!("a {NAME} above the workspace hides all of it"));
        }
        ignore
    }

    /// Adds the file in `folder`, if there is one. `folder` is "" or ends in a slash.
    pub fn enter(&mut self, folder: &str) {
        let file = self.root.join(folder).join(NAME);
        let contents = match read_settings(&file) {
            Ok(Some(contents)) => contents,
            Ok(None) => return,
            // Nobody knows what it was meant to hide.
            Err(error) => {
                let file = file.display();
                self.notices.push(format!(
                    "cannot read {file}, so all of its folder is hidden: {error}"
                ));
                b"*".to_vec()
            }
        };
        self.rules.push(&[&self.prefix, folder].concat(), &contents);
    }

    /// Judges the last name of `path`, whose folders have been entered.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        self.hides_all || self.rules.ignores(&self.prefix, path, is_folder)
    }

    /// Whether `path` or any folder above it is hidden. `is_folder` is asked only if there are rules.
    pub fn hides(mut self, path: &str, is_folder: &dyn Fn() -> bool) -> bool {
        self.enter("");
        for (slash, _) in path.match_indices('/') {
            if self.matches(&path[..slash], true) {
                return true;
            }
            self.enter(&path[..=slash]);
        }
        !path.is_empty() && self.matches(path, self.rules.depth() > 0 && is_folder())
    }
}
