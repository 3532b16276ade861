//! `move_file`, through all that a change can go through; and line endings that are converted on purpose.

use crate::support::*;
use crate::tools::results;

fn moving(path: &str, to: &str) -> (&'static str, Value) {
    ("move_file", json!({"path": path, "to": to}))
}

fn editing(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    (
        "edit_file",
        json!({"path": path, "old_string": old, "new_string": new, "replace_all": true}),
    )
}

fn numbers() -> String {
    (1..=300).map(|number| format!("line {number}\n")).collect()
}

/// A folder with one of everything.
fn library() -> Project {
    let project = Project::new(&[
        ("lib/long.txt", &numbers()),
        ("lib/in/é \"x\".sh", "go\r\n"),
        ("lib/in/empty", ""),
    ]);
    project.write("lib/logo.bin", b"\0\xff\xe9");
    project.write("lib/broken.js", "f(\n");
    project
        .shell("cd lib && mkdir void && ln -s long.txt link && chmod 751 in/*.sh && chmod 600 logo.bin && chmod 700 in")
        .ok();
    project
}

#[test]
fn a_move_gives_what_mv_gives_and_undo_takes_it_back() {
    let expected = library();
    expected
        .shell("mkdir src && mv lib src/core && mv src/core/logo.bin src")
        .ok();
    let turn = [
        moving("lib", "old"),
        moving("old", "lib"),
        moving("lib/", "mid/"),
        moving("mid", "src/core"),
        moving("src/core/logo.bin", "src"),
    ];
    for mode in [&[][..], &["--yes"]] {
        let project = library();
        let before = project.snapshot();
        for result in results(&project, &turn, mode) {
            assert!(result.starts_with("Moved"), "{result}");
        }
        for _ in 0..2 {
            project.kodr(&["apply"]).ok();
            assert_eq!(project.snapshot(), expected.snapshot(), "{mode:?}");
            project.kodr(&["undo"]).ok();
            assert_eq!(project.snapshot(), before, "{mode:?}");
        }
    }
}

#[test]
fn the_diff_of_a_move_is_short_and_git_and_patch_take_it() {
    if !is_installed("git") || !is_installed("patch") {
        return;
    }
    let project = library();
    let turn = [
        moving("lib", "new lib"),
        editing("new lib/long.txt", "line 77\n", "changed\n"),
        moving("new lib/long.txt", "top.txt"),
        ("write_file", json!({"path": "added", "content": "new\n"})),
    ];
    results(&project, &turn, &[]);
    let diff = project.kodr(&["diff"]).ok().stdout;
    assert_has(
        &diff,
        &[
            "rename from lib/long.txt\nrename to top.txt\n",
            "-line 77\n+changed\n",
        ],
    );
    assert!(diff.lines().count() < 50 && !diff.contains('\0'), "{diff}");
    project
        .kodr(&["diff", "--stat"])
        .prints(&["lib/long.txt => top.txt", "+1 -1 moved"]);
    project.kodr(&["apply"]).ok();

    let files = |project: &Project| {
        let files = project
            .snapshot()
            .into_iter()
            .filter(|(_, (mode, _))| mode & 0o040000 == 0);
        files
            .map(|(path, (mode, bytes))| (path, mode & 0o100, bytes))
            .collect::<Vec<_>>()
    };
    for tool in ["git apply -p0 ../diff", "patch -p0 --binary < ../diff"] {
        let other = library();
        other.write("../diff", &diff);
        other.shell(tool).ok();
        assert_eq!(files(&other), files(&project), "{tool}");
    }
}

#[test]
fn only_takes_both_halves_of_a_move() {
    for half in ["a", "b"] {
        let project = Project::new(&[("a", "1\n"), ("c", "2\n")]);
        results(&project, &[moving("a", "b"), moving("c", "d")], &[]);
        project.kodr(&["apply", "--only", half]).ok();
        assert_eq!(
            ["a", "b", "c", "d"].map(|name| project.has(name)),
            [false, true, true, false]
        );
    }
}

#[test]
fn a_private_folder_stays_private_when_only_its_move_is_applied() {
    let project = Project::new(&[("old/in/a", "1\n"), ("c", "2\n")]);
    project.shell("chmod 700 old").ok();
    let before = project.snapshot();
    results(&project, &[moving("old", "new"), moving("c", "d")], &[]);
    project.kodr(&["apply", "--only", "new"]).ok();
    assert!(project.mode("new") == 0o700 && !project.has("old") && project.has("c"));
    project.kodr(&["undo"]).ok();
    assert_eq!(project.snapshot(), before);
}

#[test]
fn the_users_edits_follow_a_moved_file() {
    let turn = [moving("a", "b"), editing("b", "line 9\n", "model\n")];
    let with = |edits: &[(&str, &str)]| {
        edits
            .iter()
            .fold(numbers(), |text, (old, new)| text.replace(old, new))
    };
    let (model, early, late) = (
        ("line 9\n", "model\n"),
        ("line 50\n", "early\n"),
        ("line 90\n", "late\n"),
    );
    for is_continued in [false, true] {
        let project = Project::new(&[("a", &numbers())]);
        results(&project, &turn, &[]);
        project.write("a", with(&[early]));
        if is_continued {
            project
                .run(&Server::script([say("Done.")]), &["-c", "go on"])
                .ok()
                .says(&["merged with your edits in b"]);
            project.kodr(&["diff"]).prints(&["rename to b"]);
        }
        project.kodr(&["apply"]).ok();
        assert!(project.read("b") == with(&[model, early]) && !project.has("a"));

        project.write("b", with(&[model, early, late]));
        project
            .kodr(&["undo"])
            .ok()
            .says(&["your later edits are kept in a"]);
        assert!(project.read("a") == with(&[early, late]) && !project.has("b"));
    }

    for (path, text) in [
        ("a", with(&[("line 9\n", "user\n")])),
        ("b", "the user's own\n".to_owned()),
    ] {
        let project = Project::new(&[("a", &numbers())]);
        results(&project, &turn, &[]);
        project.write(path, text);
        let before = project.snapshot();
        project
            .kodr(&["apply"])
            .exits(1)
            .says(&["nothing was written"]);
        assert_eq!(project.snapshot(), before);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_rehearsal_sees_the_move() {
    for project in crate::rehearsal::projects(&[("old/in/run", "#!/bin/sh\necho ran\n")]) {
        project.prepare("chmod +x old/in/run");
        let before = project.snapshot();
        let test = ["--test", "new/in/run && ! test -e old"];
        let server = Server::script([calls(&[moving("old", "new")]), say("Done.")]);
        project.run(&server, &[&["do it"], &test[..]].concat()).ok();
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn a_fresh_attempt_takes_a_move_back() {
    for mode in [&[][..], &["--yes"]] {
        if mode.is_empty() && !cfg!(target_os = "linux") {
            continue;
        }
        let project = Project::new(&[("old/in/a", "1\n")]);
        let server = Server::script([
            calls(&[moving("old", "new")]),
            say("Done."),
            write("b", "2\n"),
            say("Done."),
        ]);
        let arguments = [
            "do it",
            "--test",
            "test -e b && test -e old/in/a && ! test -e new",
            "--attempts",
            "2",
        ];
        project
            .run(
                &server,
                &[&arguments[..], &["--heal-turns", "0"], mode].concat(),
            )
            .ok();
        project.kodr(&["apply"]).ok();
        assert!(project.has("old/in/a") && !project.has("new"));
    }
}

#[test]
fn ask_puts_one_question_for_a_whole_folder() {
    if !is_installed("tmux") {
        return;
    }
    for (answer, is_moved) in [("y", true), ("n", false)] {
        let project = library();
        let server = Server::script([calls(&[moving("lib", "core")]), say("Done.")]);
        let terminal = Terminal::start(&project, &server, &["do it", "--ask"]);
        terminal
            .sees("rename to core/logo.bin", 1)
            .sees("Write this?", 1)
            .types(&[answer])
            .sees("exit=", 1);
        assert_eq!(
            [project.has("core/long.txt"), project.has("lib")],
            [is_moved, !is_moved]
        );
    }
}

#[test]
fn nothing_is_replaced_and_nothing_secret_or_hidden_moves() {
    let project = Project::new(&[
        (".kodrignore", "/hr/pay.csv\n/vault/*.txt\n"),
        ("hr/pay.csv", "private"),
        ("app/.env", "A=1"),
        ("sub/.git/HEAD", ""),
        ("keys/deploy", "-----BEGIN RSA PRIVATE KEY-----\nprivate\n"),
        ("docs/a.txt", "a"),
        ("a.txt", "b"),
    ]);
    project
        .shell("ln app/.env hard && ln -s .. up && mkdir run && mkfifo run/pipe")
        .ok();
    let before = snapshot(&project.outside);
    let cases = [
        ("a.txt", "docs", "exists"),
        ("a.txt", "docs/a.txt", "exists"),
        ("a.txt", "up", "exists"),
        ("a.txt", "./a.txt", "itself"),
        ("docs", "docs/in", "itself"),
        ("docs", "a.txt/in", "is a file"),
        ("a.text", "b", "nearest paths"),
        (".", "b", "must each name"),
        ("a.txt", "../b", "outside"),
        ("a.txt", "up/b", "outside"),
        ("a.txt", ".git/hooks/x", ".git"),
        ("a.txt", ".env", "secret"),
        ("a.txt", "`b`", "b"),
        ("app/.env", "b", "secret"),
        ("app", "b", "secret"),
        ("hard", "b", "secret"),
        ("keys", "b", "private key"),
        ("hr", "b", ".kodrignore"),
        ("docs", "vault", ".kodrignore"),
        (".kodrignore", "b", "hidden files"),
        ("sub", "b", "internal"),
        ("run", "b", "not a regular file"),
    ];
    let turn = cases.map(|(path, to, _)| moving(path, to));
    for (result, (.., reason)) in results(&project, &turn, &["--yes"]).iter().zip(cases) {
        assert_has(result, &["Error: ", reason]);
        assert_lacks(result, &["pay.csv"]);
    }
    assert_eq!(snapshot(&project.outside), before);
}

#[test]
fn what_is_ignored_stays_and_is_named() {
    let project = Project::new(&[
        (".gitignore", "*.log\n"),
        ("pkg/a.py", "a = 1\n"),
        ("pkg/logs/x.log", ""),
        ("pkg/sub/b.py", ""),
        ("pkg/__pycache__/a.pyc", ""),
    ]);
    let server = Server::script([
        read("pkg/a.py"),
        call("rename", json!({"source": "pkg", "destination": "app"})),
        write("app/a.py", "a = 2\n"),
        say("Done."),
    ]);
    let left = "pkg/__pycache__/, pkg/logs/x.log";
    project.run(&server, &["do it", "--yes"]).ok().says(&[left]);
    assert_has(server.last_chat().results()[1], &["2 files", left]);
    assert!(
        project.read("app/a.py") == "a = 2\n"
            && project.has("pkg/logs/x.log")
            && !project.has("pkg/sub")
    );
}

#[test]
fn line_endings_change_only_when_that_is_the_whole_edit() {
    let cases = [
        ("a\r\nb\nc\r\n", "\r\n", "\n", "a\nb\nc\n"),
        ("\u{feff}a\r\nb\nc", "\n", "\r\n", "\u{feff}a\r\nb\r\nc"),
        ("a\r\nb\r\n", "\\r\\n", "\\n", "a\nb\n"),
        ("a\r\nb\r\n", "\r", "", "a\nb\n"),
        ("a\rb\r", "\r", "\n", "a\nb\n"),
        ("a\r\nb\r\n", "a\r\nb\r\n", "a\nb\n", "a\nb\n"),
        ("a\r\nb\r\n", "a\r\nb\r\n", "a\nc\n", "a\r\nc\r\n"),
        ("a\r\nb\r\n", "a\nb\n", "a\r\nb\r\n", "a\r\nb\r\n"),
        ("a\nb\n", "\r\n", "\n", "a\nb\n"),
    ];
    for (before, old, new, after) in cases {
        let project = Project::new(&[("a", before)]);
        let result = results(&project, &[editing("a", old, new)], &["--yes"]).remove(0);
        assert_eq!(project.read("a"), after, "{old:?}: {result}");
        assert_eq!(
            result.starts_with("Error"),
            before == after,
            "{old:?}: {result}"
        );
    }

    let project = Project::new(&[("a", "a\r\n")]);
    let server = Server::script([read("a"), write("a", "a\n"), say("Done.")]);
    project.run(&server, &["do it", "--yes"]).ok();
    assert_has(
        server.last_chat().last(),
        &["nothing changed", "To convert them"],
    );
}

#[test]
fn only_loses_no_moved_file_whose_path_is_used_again() {
    let project = Project::new(&[("a", "1\n"), ("b", "2\n"), ("other", "3\n")]);
    let shim = ("write_file", json!({"path": "a", "content": "shim\n"}));
    let turn = [
        moving("b", "c"),
        moving("a", "b"),
        shim,
        moving("other", "d"),
    ];
    results(&project, &turn, &[]);
    project.kodr(&["apply", "--only", "a"]).ok();
    assert_eq!(
        ["a", "b", "c"].map(|name| project.read(name)),
        ["shim\n", "1\n", "2\n"]
    );
    assert!(!project.has("d"));
}

#[test]
fn what_stays_behind_stays_ignored() {
    for mode in [&[][..], &["--yes"]] {
        let project = Project::new(&[
            ("web/.gitignore", "local.txt\n"),
            ("web/local.txt", "private words\n"),
            ("web/in/.gitignore", "*.log\n"),
        ]);
        let before = project.snapshot();
        let turn = [
            moving("web", "site"),
            ("search", json!({"pattern": "words"})),
        ];
        assert_has(&results(&project, &turn, mode)[1], &["No matches"]);
        project.kodr(&["apply"]).ok();
        assert_eq!(
            project.read("web/.gitignore"),
            project.read("site/.gitignore")
        );
        assert!(project.has("site/in/.gitignore") && !project.has("web/in"));
        project.kodr(&["undo"]).ok();
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn a_moved_file_keeps_its_hard_links_and_set_id_bits() {
    for mode in [&[][..], &["--yes"]] {
        let project = Project::new(&[("a", "1\n"), ("tool", "2\n")]);
        project.shell("ln a twin && chmod 4775 tool").ok();
        let turn = [
            moving("a", "b"),
            moving("b", "in/c"),
            moving("tool", "new"),
            editing("new", "2", "3"),
        ];
        results(&project, &turn, mode);
        project.kodr(&["apply"]).ok();
        project.shell("test in/c -ef twin && test -u new").ok();
        assert_eq!(project.mode("new") & 0o777, 0o775);
        assert_lacks(&project.kodr(&["undo"]).ok().stderr, &["later edits"]);
        project.shell("test a -ef twin && test -u tool").ok();
    }

    let project = Project::new(&[("a", "1\n")]);
    project.shell("ln a twin").ok();
    results(&project, &[moving("a", "b"), editing("b", "1", "2")], &[]);
    project
        .kodr(&["apply"])
        .ok()
        .says(&["b is a new file now, without its other hard links"]);
    assert_eq!(project.read("twin"), "1\n");
}

#[test]
fn apply_tells_of_files_that_the_user_has_deleted_or_added_in_a_moved_folder() {
    let project = Project::new(&[("old/a", "1\n"), ("old/b", "2\n")]);
    results(&project, &[moving("old", "new")], &[]);
    project.shell("mv old/a old/mine").ok();
    project
        .kodr(&["apply"])
        .exits(1)
        .says(&["old/a (it is gone)"]);
    assert!(!project.has("new"));

    project.write("old/a", "1\n");
    project
        .kodr(&["apply"])
        .ok()
        .says(&["were not moved, and stay in old/"]);
}
