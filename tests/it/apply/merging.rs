//! The user keeps working during a run.

use super::*;

#[test]
fn edits_elsewhere_are_kept_byte_for_byte_through_apply_and_undo() {
    let project = Project::new(&[("a", &POEM.replace('\n', "\r\n"))]);
    let path = project.root.join("a");
    draft(&project, [edit("a", "six", "6")], &[]);
    // In Latin-1, and with no ending.
    let mut mine = std::fs::read(&path).unwrap();
    mine.extend(b"caf\xE9");
    project.write("a", &mine);
    project.shell("chmod 600 a").ok();

    project
        .kodr(&["apply"])
        .ok()
        .says(&["merged with your edits in a"]);
    let applied = std::fs::read(&path).unwrap();
    assert_eq!(
        applied,
        [
            POEM.replace("six", "6").replace('\n', "\r\n").as_bytes(),
            b"caf\xE9"
        ]
        .concat()
    );
    project.write("a", [b"top\r\n", &applied[..]].concat());
    project.kodr(&["undo"]).ok().says(&["edits are kept in a"]);
    assert_eq!(
        std::fs::read(&path).unwrap(),
        [b"top\r\n", &mine[..]].concat()
    );
    assert_eq!(project.mode("a"), 0o600);
}

#[test]
fn an_overlap_names_the_lines_as_they_are_now() {
    let project = Project::new(&[("a", POEM), ("gone", POEM), ("data", "x\0\n1\n2\n3\n4\n")]);
    let changes = "sed -i 's/three/3/; s/ten/10/' a; rm gone; sed -i s/1/one/ data";
    draft(&project, [command(changes)], &["--yes"]);
    project.kodr(&["undo"]).ok();
    project.shell("sed -i '1i top' a; sed -i 's/three/x/; s/ten/y\\nz/' a; echo more >> gone; echo 5 >> data").ok();
    let before = project.snapshot();
    let parts = [
        "a (lines 4, 11-12)",
        "gone (it would be deleted)",
        "data (only text can be merged)",
    ];
    project.kodr(&["apply"]).exits(1).says(&parts);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_line_added_to_what_the_run_removes_is_an_overlap() {
    let project = Project::new(&[("a.py", "def f():\n    one()\n\ndef g():\n    two()\n")]);
    draft(&project, [edit("a.py", "\ndef g():\n    two()\n", "")], &[]);
    project.shell("echo '    three()' >> a.py").ok();
    project.kodr(&["apply"]).exits(1).says(&["overlap"]);
}

#[test]
fn the_same_addition_among_repeated_lines_is_made_once() {
    let project = Project::new(&[("a", "top\nkeep\nx\nx\nx\nend\n")]);
    draft(&project, [edit("a", "x\nend", "x\nx\nend")], &[]);
    project.write("a", "TOP\nkeep\nx\nx\nx\nx\nend\n");
    project.kodr(&["apply"]).ok();
    assert_eq!(project.read("a"), "TOP\nkeep\nx\nx\nx\nx\nend\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_is_not_what_was_tested_says_so() {
    for (user, arguments, is_as_tested) in [
        ("true", &["apply"][..], true),
        ("echo mine >> a", &["apply"], false),
        ("true", &["apply", "--only", "a"], false),
    ] {
        let project = Project::new(&[("a", POEM)]);
        draft(
            &project,
            [edit("a", "two", "2"), write("b", "b\n")],
            &["--test", "grep 2 a"],
        );
        project.shell(user).ok();
        let said = project.kodr(arguments).ok().stderr;
        assert_eq!(
            said.contains("not what was tested"),
            !is_as_tested,
            "{said}"
        );
    }
}

#[test]
fn continue_merges_and_tells_the_model() {
    let project = Project::new(&[("a", POEM)]);
    draft(&project, [edit("a", "two", "2")], &[]);
    user_edits(&project.root.join("a"), "ten", "mine");
    let server = Server::script([edit("a", "mine", "ours"), say("Done.")]);
    let output = project.run(&server, &["-c", "go on"]).ok();
    output
        .says(&["merged with your edits in a"])
        .prints(&["-two\n+2", "-mine\n+ours"]);
    assert_has(server.chats()[0].last(), &["read them again: a"]);
    project.kodr(&["apply"]).ok();
    assert_eq!(
        project.read("a"),
        POEM.replace("two", "2").replace("ten", "ours")
    );
}

#[test]
fn after_apply_has_refused_continue_redoes_the_work() {
    let project = Project::new(&[("a", POEM)]);
    draft(&project, [edit("a", "two", "2")], &[]);
    user_edits(&project.root.join("a"), "two", "mine");
    project.kodr(&["apply"]).exits(1).says(&["--continue"]);
    draft(&project, [edit("a", "mine", "mine 2")], &["-c"]).says(&["not carried on"]);
}

#[test]
fn part_of_a_draft_is_applied_and_the_rest_later() {
    let project = Project::new(&[
        ("src/a", POEM),
        ("src/b", "b\n"),
        ("src2", "c\n"),
        ("old", "old\n"),
    ]);
    let before = project.snapshot();
    let edits = [
        edit("src/a", "two", "2\n2"),
        edit("src/b", "b", "B"),
        edit("src2", "c", "C"),
        delete("old"),
    ];
    draft(&project, edits, &[]);
    let stat =
        "old   | +0 -1 deleted\nsrc/a | +2 -1\nsrc/b | +1 -1\nsrc2  | +1 -1\n4 files, +4 -4\n";
    assert_eq!(project.kodr(&["diff", "--stat"]).ok().stdout, stat);

    project
        .kodr(&["apply", "--only", "old", "--only", "src/aa"])
        .exits(2)
        .says(&["did you mean src/a?"]);
    assert_eq!(project.snapshot(), before);
    project
        .kodr(&["apply", "--only", "./src/"])
        .ok()
        .says(&["src/a, src/b", "other 2 files"]);
    assert_eq!(project.read("src/b") + &project.read("src2"), "B\nc\n");
    assert_eq!(project.summary()["applied"], false);

    // A failed test takes back only its own part.
    project
        .kodr(&["apply", "--only", "old", "--test", "false"])
        .exits(1);
    assert_eq!(project.read("src/b") + &project.read("old"), "B\nold\n");

    // An edit of a file that was never applied is none of undo's business.
    project.write("src2", "mine\n");
    project.kodr(&["undo"]).ok();
    project.write("src2", "c\n");
    assert_eq!(project.snapshot(), before);

    // Nor does further work on the applied part hold up the rest.
    project
        .kodr(&[
            "apply",
            "--only",
            project.root.join("src/b").to_str().unwrap(),
        ])
        .ok();
    project.write("src/b", "mine\n");
    project.kodr(&["apply"]).ok();
    assert_eq!(project.read("src/b") + &project.read("src2"), "mine\nC\n");
    assert_eq!(project.summary()["applied"], true);
}

#[test]
fn continue_carries_only_the_part_that_waits() {
    let project = Project::new(&[("a", "a\n"), ("b", "b\n")]);
    draft(&project, [write("a", "A\n"), write("b", "B\n")], &[]);
    project.kodr(&["apply", "--only", "a"]).ok();
    assert_lacks(
        &draft(&project, [], &["-c"]).prints(&["+B"]).stdout,
        &["+A"],
    );
    for (verb, expected) in [("apply", "A\nB\n"), ("undo", "A\nb\n"), ("undo", "a\nb\n")] {
        project.kodr(&[verb]).ok();
        assert_eq!(project.read("a") + &project.read("b"), expected);
    }
}

#[test]
fn a_file_that_changed_since_it_was_read_is_not_deleted() {
    let project = Project::new(&[("a", POEM)]);
    let path = project.root.join("a");
    let replies = vec![read("a"), delete("a"), write("b", "b\n")];
    let server = interrupted_by_user(replies, 1, move || user_edits(&path, "two", "mine"));
    project.run(&server, &["do it", "--yes"]).ok();
    assert_has(server.chats()[2].last(), &["changed since you read it"]);
    assert_has(&project.read("a"), &["mine"]);
}

#[test]
fn undo_owns_up_when_the_user_rewrote_the_runs_lines_in_mid_run() {
    let project = Project::new(&[("a", POEM)]);
    let path = project.root.join("a");
    let replies = vec![
        edit("a", "two", "2"),
        edit("a", "six", "6"),
        edit("a", "ten", "10"),
    ];
    let server = interrupted_by_user(replies, 2, move || user_edits(&path, "2", "2 and mine"));
    project.run(&server, &["do it", "--yes"]).ok();
    project
        .kodr(&["undo"])
        .exits(1)
        .says(&["not undone: a (you edited"]);
    assert_eq!(project.read("a"), POEM.replace("two", "2 and mine"));
}
