//! Real commands reach files that kodr does not save. Undo must neither delete those nor pass over them.

use super::*;

const FILES: [(&str, &str); 5] = [
    (".kodrignore", "private/\n"),
    (".gitignore", "*.db\n"),
    ("private/deep/notes", "mine\n"),
    (".aws/config", "region = x\n"),
    ("local.db", "rows\n"),
];

#[test]
fn undo_never_deletes_a_file_that_only_came_into_view() {
    for (script, named, path, contents) in [
        (
            "rm .kodrignore",
            ".kodrignore",
            "private/deep/notes",
            "mine\n",
        ),
        (
            "mv private public",
            "public/deep/notes",
            "public/deep/notes",
            "mine\n",
        ),
        ("mv local.db data", "data", "data", "rows\n"),
    ] {
        let project = Project::new(&FILES);
        // A time of birth is only as fine as the kernel's tick.
        project.shell("sleep .02").ok();
        draft(&project, [command(script)], &["--yes"]);
        project
            .kodr(&["undo"])
            .exits(1)
            .says(&[&format!("{named} (")]);
        assert_eq!(project.read(path), contents);
    }
}

#[test]
fn a_change_deep_in_a_hidden_folder_is_named() {
    for (path, folder) in [("private/deep/notes", "private/"), (".aws/config", ".aws/")] {
        let project = Project::new(&FILES);
        let script = format!("echo more >> {path}; touch new");
        draft(&project, [command(&script)], &["--yes"]);
        project
            .kodr(&["undo"])
            .exits(1)
            .says(&[&format!("not undone: {folder} (")]);
    }
}

#[test]
fn a_removed_repository_is_named() {
    let project = Project::new(&[("library/a", "a\n")]);
    project.shell("git init -q library").ok();
    draft(&project, [command("rm -rf library")], &["--yes"]);
    project
        .kodr(&["undo"])
        .exits(1)
        .says(&["not undone: library/.git ("]);
    assert_eq!(project.read("library/a"), "a\n");
}

#[test]
fn a_copy_of_kodrignore_is_an_ordinary_file() {
    let project = Project::new(&FILES);
    draft(
        &project,
        [command("cp .kodrignore .dockerignore")],
        &["--yes"],
    );
    project.kodr(&["undo"]).ok();
    assert!(!project.has(".dockerignore"));
}
