//! What git ignores in one repository, as a walk goes down its folders.

use super::{Repository, read_settings, top_of};
use crate::workspace::Workspace;
use crate::workspace::ignore::Rules;
use std::path::Path;

#[derive(Default)]
pub struct GitIgnore {
    /// Without one, .gitignore files still count.
    repository: Option<Repository>,
    pub rules: Rules,
    /// The way from the top of the repository down to the workspace, such as "crates/cli/".
    prefix: String,
    /// For a repository inside the workspace: how much of a path is the way down to its top.
    top_length: usize,
}

impl GitIgnore {
    /// With the rules that come from outside the workspace's own .gitignore files.
    pub fn above(workspace: &Workspace) -> GitIgnore {
        let Some(top) = top_of(&workspace.root) else {
            return GitIgnore::default();
        };
        let mut ignore = GitIgnore::at_top(top, workspace);
        for name in workspace.root.iter().skip(top.iter().count()) {
            let file = top.join(&ignore.prefix).join(".gitignore");
            if !file.is_symlink() {
                ignore.add_file(&file, workspace);
            }
            let name = name.to_string_lossy();
            if ignore.rules.ignores(&ignore.prefix, &name, true) {
                return ignore.disowned();
            }
            ignore.prefix = format!("{}{name}/", ignore.prefix);
        }
        ignore
    }

    /// For a submodule, or any other repository inside the workspace. The rules around it do not reach into it.
    pub fn nested(folder: &str, workspace: &Workspace) -> GitIgnore {
        GitIgnore {
            top_length: folder.len(),
            ..GitIgnore::at_top(&workspace.root.join(folder), workspace)
        }
    }

    fn at_top(top: &Path, workspace: &Workspace) -> GitIgnore {
        let repository = Repository::open(top);
        let mut ignore = GitIgnore {
            rules: Rules::new(repository.ignores_case()),
            ..GitIgnore::default()
        };
        match repository.global_ignore_file() {
            Some(file) => ignore.add_file(&file, workspace),
            None => ignore.rules.push("", b""),
        }
        ignore.add_file(&repository.exclude_file(), workspace);
        ignore.repository = Some(repository);
        ignore
    }

    /// The repository ignores the very folder that the user has chosen to work in, so its rules would hide all of it.
    /// Those of the user's own file, which comes first, still hold.
    fn disowned(mut self) -> GitIgnore {
        self.rules.truncate(1);
        GitIgnore {
            rules: self.rules,
            ..GitIgnore::default()
        }
    }

    fn add_file(&mut self, file: &Path, workspace: &Workspace) {
        let contents = read_settings(file).unwrap_or_else(|error| {
            workspace.notify(format!(
                "the rules in {} do not apply: {error}",
                file.display()
            ));
            None
        });
        self.rules
            .push(&self.prefix, contents.as_deref().unwrap_or(b""));
    }

    /// Adds the .gitignore of one of the workspace's folders.
    pub fn add(&mut self, folder: &str, contents: &[u8]) {
        let from_top = [&self.prefix, &folder[self.top_length..]].concat();
        self.rules.push(&from_top, contents);
    }

    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        self.rules
            .ignores(&self.prefix, &path[self.top_length..], is_folder)
    }

    /// Whether git tracks this path of the workspace, or anything in it.
    pub fn tracks(&self, path: &str, workspace: &Workspace) -> bool {
        let Some(repository) = &self.repository else {
            return false;
        };
        let from_top = [&self.prefix, &path[self.top_length..]].concat();
        repository.tracks(&from_top).unwrap_or_else(|notice| {
            workspace.notify(notice.to_owned());
            false
        })
    }
}
