//! A model that cannot make a test pass is tempted to change the test. That is sometimes right, so kodr allows it,
//! but the verdict must not hide it.

use crate::context::rank::is_test;
use crate::text::some_of;
use crate::workspace::Workspace;
use crate::workspace::fork::Fork;
use crate::workspace::names::ends_with_one_of;
use std::collections::BTreeSet;

/// Programs that take the test's real command from a file, which the user's command then does not name.
const RECIPES: [(&str, &str); 7] = [
    ("make", "Makefile"),
    ("just", "justfile"),
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
    ("pytest", "conftest.py"),
    ("pytest", "pytest.ini"),
];
/// A command that builds a test lists the code under test beside it, as in `cc calendar.c test.c`.
const COMPILED: [&str; 5] = [".c", ".cc", ".cpp", ".cxx", ".java"];

/// Names the user's test files that the draft changes or deletes. A test file of the model's own counts too if it was
/// written after one of `failures`, since by then the model knew what stood in its way.
pub fn changed_tests(workspace: &Workspace, command: &str, failures: &[Fork]) -> Option<String> {
    let mut paths = workspace.draft.files();
    paths.retain(|path| workspace.draft.changes[path].before.is_some());
    for failure in failures {
        paths.extend(
            workspace
                .changed_since(failure)
                .into_iter()
                .map(|(path, _)| path),
        );
    }

    let is_compiled = |path: &str| ends_with_one_of(path, &COMPILED);
    let builds_test = command
        .split_whitespace()
        .any(|word| is_compiled(word) && is_test(word));
    let mut named = BTreeSet::new();
    for path in paths {
        let is_under_test = builds_test && is_compiled(&path);
        if is_test(&path) || (is_named_by(command, &path) && !is_under_test) {
            let is_deleted = workspace.draft.changes[&path].after.is_none();
            named.insert(if is_deleted {
                format!("{path} (deleted)")
            } else {
                path
            });
        }
    }
    (!named.is_empty()).then(|| {
        format!(
            "this work changes files that the test is made of: {}",
            some_of(&named)
        )
    })
}

fn is_named_by(command: &str, path: &str) -> bool {
    // As in `sh ./check.sh`, `pytest a.py::one` and `--config=ci.toml`.
    let is_separator =
        |character: char| character.is_whitespace() || "\"'`;&|<>()=:".contains(character);
    let is_end_of_path = |word: &str| path == word || path.ends_with(&format!("/{word}"));
    let mut words = command
        .split(is_separator)
        .map(|word| word.trim_start_matches("./"));
    let is_named = words.any(|word| {
        let has_recipe = |(program, file): &(&str, &str)| *program == word && is_end_of_path(file);
        is_end_of_path(word)
            || word.ends_with(&format!("/{path}"))
            || RECIPES.iter().any(has_recipe)
    });
    // A name with a space in it is no single word.
    is_named || (path.contains(' ') && command.contains(path))
}
