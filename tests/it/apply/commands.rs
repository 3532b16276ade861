//! Undo covers what real commands change.

use super::*;

#[test]
fn whatever_a_command_does_to_files_and_folders_is_undone_and_redone() {
    for script in [
        "rm -r tree",
        "chmod -R g+w tree",
        "mv tree moved && mkdir -p empty/too",
        "rm -r tree && echo flat > tree",
        "rm top && mkdir top && echo in > top/in",
        "rm link && cp -r tree link",
        "rm -r tree && ln -s top tree",
        "chmod 700 top && printf '\\0\\377' >> 'tree/é b'",
        // With the same size and time, only the inode's own time tells.
        "cp -p top ../was && echo TOP > top && touch -r ../was top",
    ] {
        let project = Project::new(&[
            ("top", "top\n"),
            ("tree/é b", "b\n"),
            ("tree/deep/c", "c\n"),
        ]);
        project
            .shell("mkdir tree/empty && chmod 710 tree/deep && ln -s tree link")
            .ok();
        let before = project.snapshot();
        draft(&project, [command("true"), command(script)], &["--yes"]);
        let after = project.snapshot();
        assert_ne!(after, before);
        for _ in 0..2 {
            project.kodr(&["undo"]).ok();
            assert_eq!(project.snapshot(), before, "{script}");
            project.kodr(&["apply"]).ok();
            assert!(project.snapshot().keys().eq(after.keys()), "{script}");
        }
    }
}

#[test]
fn what_the_user_saves_between_commands_is_not_taken_back() {
    let project = Project::new(&[("a", POEM), ("b", "b\n")]);
    let root = project.root.clone();
    let replies = vec![
        command("sed -i s/two/2/ a"),
        command("sed -i s/six/6/ a; rm b"),
    ];
    let server = interrupted_by_user(replies, 1, move || {
        user_edits(&root.join("a"), "ten", "mine");
        user_edits(&root.join("b"), "b", "B");
        std::fs::write(root.join("c"), "mine\n").unwrap();
    });
    assert_lacks(
        &project.run(&server, &["do it", "--yes"]).ok().stdout,
        &["+mine"],
    );
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("a"), POEM.replace("ten", "mine"));
    assert_eq!(project.read("b") + &project.read("c"), "B\nmine\n");
}

#[test]
fn a_command_that_removes_the_saved_runs_is_still_undone() {
    let project = Project::new(&[("a", "a\n"), ("untracked", "only copy\n")]);
    let before = project.snapshot();
    let replies = [
        write("a", "A\n"),
        write("new/b", "b\n"),
        command("rm -r .kodr untracked"),
        write("c", "c\n"),
    ];
    draft(&project, replies, &["--yes"]).says(&["removed kodr's saved runs"]);
    project.kodr(&["undo"]).ok();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_change_of_the_ignore_rules_neither_makes_nor_removes_files() {
    let project = Project::new(&[
        (".gitignore", "data/\n"),
        ("data/precious", "p\n"),
        ("notes", "n\n"),
    ]);
    let before = project.snapshot();
    let output = draft(&project, [command("echo notes > .gitignore")], &["--yes"]);
    assert_lacks(&output.stdout, &["precious", "--- notes"]);
    project.kodr(&["undo"]).ok();
    assert_eq!(project.snapshot(), before);

    draft(
        &project,
        [command("echo x > data/built"), edit("notes", "n", "N")],
        &["--yes"],
    );
    assert_eq!(project.summary()["files"], json!(["notes"]));
}

#[test]
fn no_secret_reaches_the_diff_or_the_reviewer() {
    let key = "-----BEGIN OPENSSH PRIVATE KEY-----\nkeybody\n-----END OPENSSH PRIVATE KEY-----\n";
    let project = Project::new(&[
        (".env", "plain words\n"),
        ("a.pem", "pembody\n"),
        ("deploy", key),
    ]);
    project.shell("ln a.pem twin").ok();
    let script =
        "cp .env copy.txt; mv a.pem moved.txt; echo more >> .env; rm deploy twin; echo x > made";
    let server = Server::script([
        command(script),
        command("echo x >> copy.txt"),
        say("Done."),
        say("Fine."),
    ]);
    project
        .run(&server, &["do it", "--yes", "--review"])
        .ok()
        .prints(&["+++ made"]);
    assert_has(&server.last_chat().raw, &["+++ made"]);
    assert_lacks(
        &server.last_chat().raw,
        &["plain words", "pembody", "keybody"],
    );
    project
        .shell("grep -r -e 'plain words' -e pembody -e keybody .kodr")
        .exits(1);

    let names = [
        ".env (it is secret",
        "a.pem (",
        "copy.txt (",
        "deploy (",
        "moved.txt (",
    ];
    project.kodr(&["undo"]).exits(1).says(&names);
    assert!(!project.has("made") && project.has("moved.txt"));
}

#[test]
fn a_template_that_a_secret_was_copied_from_is_no_secret() {
    let project = Project::new(&[(".env", "PORT=1\n"), (".env.example", "PORT=1\n")]);
    draft(
        &project,
        [command("echo HOST= >> .env.example")],
        &["--yes"],
    )
    .prints(&["+HOST="]);
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read(".env.example"), "PORT=1\n");
}

#[test]
fn a_file_too_large_to_save_is_named_and_its_run_is_not_skipped() {
    let project = Project::new(&[("a", "a\n")]);
    project.shell("truncate -s 17M large").ok();
    draft(&project, [write("a", "A\n"), command("true")], &["--yes"]);
    draft(&project, [command("echo x >> large")], &["--yes"])
        .says(&["large (it is over the 16 MiB"]);
    project
        .kodr(&["undo"])
        .exits(1)
        .says(&["not undone: large"]);
    assert_eq!(project.read("a"), "A\n");
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("a"), "a\n");
}

#[test]
fn undo_passes_over_no_run_that_is_damaged_or_was_killed_in_a_command() {
    let project = Project::new(&[("a", "a\n"), ("b", "b\n")]);
    draft(&project, [write("a", "A\n")], &["--yes"]);
    let server = Server::script([command("rm b; kill -9 $PPID")]);
    assert_eq!(project.run(&server, &["do it", "--yes"]).code, None);
    project.kodr(&["undo"]).exits(1).says(&["killed during it"]);

    draft(&project, [write("c", "c\n")], &["--yes"]);
    std::fs::write(project.run_folders()[2].join("draft.jsonl"), "nonsense\n").unwrap();
    project.kodr(&["undo"]).exits(1).says(&["is damaged"]);
    assert_eq!(project.read("a"), "A\n");
}

const FORMATTER: &str = "sed -i 's/ *= */ = /' *.py";

#[test]
fn a_test_that_formats_blocks_neither_undo_nor_the_roll_back() {
    let project = Project::new(&[("a.py", "x=1\ny=1\n"), ("other.py", "z=1\n")]);
    let before = project.snapshot();
    draft(
        &project,
        [write("a.py", "x=2\ny=1\n"), write("new.py", "n=1\n")],
        &["--yes", "--test", FORMATTER],
    );
    assert_eq!(
        project.read("a.py") + &project.read("other.py"),
        "x = 2\ny = 1\nz = 1\n"
    );
    project.kodr(&["undo"]).ok();
    assert_eq!(project.snapshot(), before);

    for test in [FORMATTER, "sed -i s/x/renamed/ a.py"] {
        draft(&project, [edit("a.py", "x=1", "x=3")], &[]);
        project
            .kodr(&["apply", "--test", &format!("{test}; false")])
            .exits(1)
            .says(&["was undone"]);
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn what_else_changes_during_the_test_is_left_and_named() {
    let project = Project::new(&[("a", "a\n"), ("b", "b\n")]);
    draft(&project, [write("a", "A\n")], &[]);
    let output = project
        .kodr(&["apply", "--test", "echo mine >> b; false"])
        .exits(1);
    output.says(&["b changed while the test ran"]);
    assert_eq!(project.read("a") + &project.read("b"), "a\nb\nmine\n");
}

const TWO_ATTEMPTS: [&str; 7] = [
    "do it",
    "--yes",
    "--attempts",
    "2",
    "--heal-turns",
    "0",
    "--test",
];

#[test]
fn a_fresh_attempt_takes_commands_back_and_keeps_the_users_edit() {
    let project = Project::new(&[("a", POEM), ("tree/b", "b\n")]);
    let path = project.root.join("a");
    let wrong = command("sed -i s/two/wrong/ a; rm -r tree; mkdir stray");
    let replies = vec![wrong, say("Done."), edit("a", "two", "right")];
    let server = interrupted_by_user(replies, 1, move || user_edits(&path, "ten", "mine"));
    let output = project
        .run(&server, &[&TWO_ATTEMPTS[..], &["grep right a"]].concat())
        .ok();
    output.says(&["attempt 2", "dropped-"]);
    assert_eq!(
        project.read("a"),
        POEM.replace("two", "right").replace("ten", "mine")
    );
    assert!(project.has("tree/b") && !project.has("stray"));
    project
        .shell("grep +wrong .kodr/runs/*/dropped-*.diff")
        .ok();
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("a"), POEM.replace("ten", "mine"));
    assert!(project.has("tree/b"));
}

#[test]
fn going_back_to_an_earlier_attempt_keeps_an_edit_saved_since() {
    let project = Project::new(&[("a", POEM)]);
    let path = project.root.join("a");
    let replies = vec![
        edit("a", "two", "first"),
        say("Done."),
        edit("a", "six", "second"),
    ];
    let server = interrupted_by_user(replies, 2, move || user_edits(&path, "ten", "mine"));
    let output = project
        .run(&server, &[&TWO_ATTEMPTS[..], &["false"]].concat())
        .exits(1);
    output.says(&["keeping attempt 1"]);
    assert_eq!(
        project.read("a"),
        POEM.replace("two", "first").replace("ten", "mine")
    );
}
