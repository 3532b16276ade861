//! `--before-tool` and `--after-edit`, on every way that a call or a write comes about.

use crate::support::*;

const UPPER_CASE: &str = r#"tr a-z A-Z < "$1" > "$1.new" && mv "$1.new" "$1""#;

fn project_with_policy() -> Project {
    Project::new(&[
        (
            "policy.sh",
            ". ./rules.sh\nif grep -q \"$BANNED\"; then echo 'not the schema'; exit 1; fi\n",
        ),
        ("rules.sh", "BANNED='\"path\":\"db/schema.sql\"'\n"),
        ("db/schema.sql", "old\n"),
    ])
}

fn files_json(path: &str, content: &str) -> Reply {
    say(&json!({"files": [{"path": path, "content": content}]}).to_string())
}

#[test]
fn the_policy_gets_each_call_as_one_line_of_json_and_runs_none_of_it() {
    let project = Project::new(&[("a.txt", "a\n")]);
    let content = "$(touch ../ran)\n'; touch ../ran; '";
    let server = Server::script([
        call("cat", json!({"file": "./a.txt"})),
        write("b.txt", content),
        say("Done."),
    ]);
    project
        .run(&server, &["--before-tool", "cat >> ../calls", "do it"])
        .ok();
    let seen: Vec<Value> = project
        .read("../calls")
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    let expected = [
        json!({"tool": "read_file", "arguments": {"path": "a.txt"}}),
        json!({"tool": "write_file", "arguments": {"path": "b.txt", "content": content}}),
    ];
    assert_eq!(seen, expected);
    assert!(!project.has("../ran") && !project.has("b.txt"));
}

#[test]
fn a_refusal_holds_for_every_spelling_of_a_path_and_gives_its_reason() {
    let project = project_with_policy();
    project.shell("ln -s db/schema.sql alias").ok();
    let absolute = project.root.join("db/schema.sql");
    let paths = [
        "db/schema.sql",
        "./db/../db//schema.sql",
        "alias",
        absolute.to_str().unwrap(),
    ];
    let edits = paths.map(|path| {
        (
            "edit_file",
            json!({"path": path, "old_string": "old", "new_string": "new"}),
        )
    });
    let server = Server::script([calls(&edits), write("ok.txt", "ok\n"), say("Done.")]);
    project
        .run(
            &server,
            &["--yes", "--before-tool", "sh policy.sh", "do it"],
        )
        .ok();
    for result in &server.last_chat().results()[..4] {
        assert_has(result, &["Error: refused", "not the schema"]);
    }
    assert_eq!(
        [project.read("db/schema.sql"), project.read("ok.txt")],
        ["old\n", "ok\n"]
    );
}

#[test]
fn the_policy_covers_plain_code_and_the_files_object() {
    for reply in [
        say("db/schema.sql\n```sql\nnew\n```"),
        files_json("db/schema.sql", "new\n"),
    ] {
        let (project, server) = (
            project_with_policy(),
            Server::script([reply, say("I cannot.")]),
        );
        let flags = [
            "--yes",
            "--no-tools",
            "--before-tool",
            "sh policy.sh",
            "change db/schema.sql",
        ];
        project.run(&server, &flags).ok_or_refused();
        assert_has(server.last_chat().last(), &["not the schema"]);
        assert_eq!(project.read("db/schema.sql"), "old\n");
    }
}

#[test]
fn a_policy_that_cannot_run_refuses_the_call() {
    let large = "line\n".repeat(60_000);
    for (policy, seconds, cause) in [
        ("./missing.sh", "600", "exit code 127"),
        ("./plain.txt", "600", "exit code 126"),
        ("kill -KILL $$", "600", "ended by signal"),
        // It reads none of the call, which is more than a pipe holds.
        ("sleep 600", "0.2", "timed out"),
    ] {
        let project = Project::new(&[("plain.txt", "exit 0\n")]);
        let server = Server::script([write("a.txt", &large), say("Done.")]);
        let flags = [
            "--yes",
            "--before-tool",
            policy,
            "--command-timeout",
            seconds,
        ];
        project
            .run(
                &server,
                &[&flags[..], &["--context-window", "900000", "do it"]].concat(),
            )
            .exits(1)
            .says(&["--before-tool cannot run", cause]);
        assert!(!project.has("a.txt"));
    }
}

#[test]
fn a_policy_need_not_read_all_of_a_large_call() {
    let project = Project::new(&[]);
    let server = Server::script([write("a.txt", &"line\n".repeat(60_000)), say("Done.")]);
    let policy = "head -c 30 | grep -q write_file";
    project
        .run(
            &server,
            &[
                "--yes",
                "--before-tool",
                policy,
                "--context-window",
                "900000",
                "do it",
            ],
        )
        .ok();
    assert!(project.has("a.txt"));
}

#[test]
fn the_file_tools_do_not_change_the_policy_and_a_file_that_it_uses_is_named() {
    let project = project_with_policy();
    let server = Server::script([
        edit("policy.sh", "exit 1", "exit 0"),
        call("delete_file", json!({"path": "policy.sh"})),
        edit("rules.sh", "schema", "nothing"),
        edit("db/schema.sql", "old", "new"),
        say("Done."),
    ]);
    project
        .run(
            &server,
            &["--before-tool", "sh './policy.sh' 2>&1", "do it"],
        )
        .ok()
        .says(&["the model has changed rules.sh, which --before-tool may use"]);
    let chat = server.last_chat();
    assert_has(chat.results()[0], &["a part of the user's policy"]);
    assert_has(chat.results()[1], &["a part of the user's policy"]);
    // The policy reads the user's rules, and not the draft's.
    assert_has(chat.results()[3], &["not the schema"]);
}

#[test]
fn a_command_that_changes_the_policy_does_not_disarm_it() {
    for (mode, notice, refusal) in [
        ("--yes", "has changed since kodr started", "cannot run"),
        (
            "--rehearse",
            "the model has changed policy.sh",
            "not the schema",
        ),
    ] {
        let project = project_with_policy();
        let server = Server::script([
            command("echo > policy.sh"),
            edit("db/schema.sql", "old", "new"),
            say("Done."),
        ]);
        project
            .run(&server, &[mode, "--before-tool", "sh policy.sh", "do it"])
            .ok()
            .says(&[notice]);
        assert_has(server.last_chat().last(), &[refusal]);
        assert_eq!(project.read("db/schema.sql"), "old\n");
    }
}

#[test]
fn a_policy_may_match_a_files_name_and_keep_a_log() {
    let project = Project::new(&[
        ("a.txt", "a\n"),
        ("log", ""),
        ("keep.sh", "tee -a \"$1\"\n"),
    ]);
    let server = Server::script([
        edit("a.txt", "a", "b"),
        edit("a.txt", "b", "c"),
        say("Done."),
    ]);
    let output = project
        .run(
            &server,
            &[
                "--yes",
                "--before-tool",
                "sh keep.sh log | grep -q a.txt",
                "do it",
            ],
        )
        .ok();
    assert_eq!(
        (project.read("a.txt"), project.read("log").lines().count()),
        ("c\n".into(), 2)
    );
    assert_lacks(&output.stderr, &["--before-tool"]);
}

#[test]
fn in_a_dry_run_the_formatter_is_rehearsed_and_its_changes_join_the_draft() {
    let project = Project::new(&[]);
    let before = project.snapshot();
    let server = Server::script([write("a.txt", "one\n"), say("Done.")]);
    let hook = format!("touch ../escaped; {UPPER_CASE}");
    project
        .run(&server, &["--after-edit", &hook, "do it"])
        .ok()
        .prints(&["+ONE"]);
    assert!(project.snapshot() == before && !project.has("../escaped"));
    assert_has(server.last_chat().last(), &["Created a.txt", "-one\n+ONE"]);
    assert_lacks(
        &server.last_chat().body["tools"].to_string(),
        &["run_command"],
    );
    project.kodr(&["apply"]).ok();
    assert_eq!(project.read("a.txt"), "ONE\n");
}

#[test]
fn the_next_edit_works_after_the_formatter_and_undo_takes_both_back() {
    for mode in ["--dry-run", "--yes"] {
        let project = Project::new(&[("a.txt", "one\ntwo\n")]);
        let edit_of = |old: &str, new: &str| {
            (
                "edit_file",
                json!({"path": "a.txt", "old_string": old, "new_string": new}),
            )
        };
        let server = Server::script([
            calls(&[edit_of("one", "three"), edit_of("two", "four")]),
            edit("a.txt", "FOUR", "five"),
            // As the model wrote it, and no longer as the file has it.
            edit("a.txt", "five", "nine"),
            write("a.txt", "six\nseven\n"),
            say("Done."),
        ]);
        project
            .run(&server, &[mode, "--after-edit", UPPER_CASE, "do it"])
            .ok();
        assert_lacks(&server.last_chat().results().concat(), &["Error"]);
        assert_has(server.last_chat().results()[3], &[" THREE\n-nine\n+NINE"]);
        if mode == "--dry-run" {
            project.kodr(&["apply"]).ok();
        }
        assert_eq!(project.read("a.txt"), "SIX\nSEVEN\n");
        project.kodr(&["undo"]).ok();
        assert_eq!(project.read("a.txt"), "one\ntwo\n");
    }
}

#[test]
fn a_path_reaches_the_formatter_as_data() {
    let names = [
        "-rf",
        "$(touch ran)",
        "it's; touch ran",
        "a \"b\" `touch ran`.txt",
    ];
    for mode in ["--dry-run", "--yes"] {
        let project = Project::new(&[("format", "#!/bin/sh\nsed -i s/x/y/ \"$1\"\n")]);
        project.shell("chmod +x format").ok();
        let writes = names.map(|name| ("write_file", json!({"path": name, "content": "x\n"})));
        let server = Server::script([calls(&writes), say("Done.")]);
        project
            .run(&server, &[mode, "--after-edit", "./format", "do it"])
            .ok();
        if mode == "--dry-run" {
            project.kodr(&["apply"]).ok();
        }
        assert_eq!(names.map(|name| project.read(name)), ["y\n"; 4]);
        assert!(!project.has("ran"));
    }
}

#[test]
fn a_linters_failure_goes_to_the_model_in_each_form_of_reply() {
    let lint = r#"! grep -Hn TODO "$1""#;
    let fenced = |code: &str| say(&format!("a.py\n```python\n{code}```"));
    let (bad, good) = ("x = 1  # TODO\n", "x = 2\n");
    for (flag, replies) in [
        (
            "--tools",
            vec![write("a.py", bad), write("a.py", good), say("Done.")],
        ),
        ("--no-tools", vec![fenced(bad), fenced(good)]),
        (
            "--no-tools",
            vec![files_json("a.py", bad), files_json("a.py", good)],
        ),
    ] {
        let (project, server) = (Project::new(&[]), Server::script(replies));
        project
            .run(&server, &[flag, "--after-edit", lint, "write a.py"])
            .ok()
            .says(&["--after-edit fails on a.py"])
            .prints(&["+x = 2"]);
        assert_has(
            server.chats()[1].last(),
            &["a.py is written, but", "a.py:1:x = 1  # TODO"],
        );
    }
}

#[test]
fn the_formatter_follows_only_a_write_that_leaves_a_file() {
    let project = Project::new(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    let server = Server::script([
        read("a.txt"),
        edit("a.txt", "absent", "x"),
        call("delete_file", json!({"path": "b.txt"})),
        write("c.txt", "c\n"),
        say("Done."),
    ]);
    project
        .run(
            &server,
            &[
                "--yes",
                "--memory",
                "--after-edit",
                r#"echo "$1" >> ../log"#,
                "do it",
            ],
        )
        .ok();
    assert_eq!(project.read("../log"), "c.txt\n");
}

#[test]
fn the_formatter_is_rehearsed_under_each_confinement() {
    for project in crate::rehearsal::projects(&[]) {
        let server = Server::script([write("a b.txt", "one\n"), say("Done.")]);
        project
            .run(&server, &["--after-edit", UPPER_CASE, "do it"])
            .ok()
            .prints(&["+ONE"]);
        assert!(!project.has("a b.txt"));
    }
}

#[test]
fn both_hooks_cover_a_move() {
    let project = project_with_policy();
    project.write("notes/a.txt", "a\n");
    let move_of = |path: &str, to: &str| call("move_file", json!({"path": path, "to": to}));
    let server = Server::script([
        move_of("policy.sh", "old.sh"),
        move_of("notes/a.txt", "db"),
        move_of("notes", "docs"),
        say("Done."),
    ]);
    let policy = r#"tee ../call | sh policy.sh && ! [[ $(< ../call) == *'"to":"db/'* ]]"#;
    project
        .run(
            &server,
            &[
                "--yes",
                "--before-tool",
                policy,
                "--after-edit",
                UPPER_CASE,
                "do it",
            ],
        )
        .ok();
    let chat = server.last_chat();
    assert_has(chat.results()[0], &["a part of the user's policy"]);
    assert_has(chat.results()[1], &["refused by the user's policy"]);
    assert_eq!(project.read("docs/a.txt"), "A\n");
}

#[test]
fn a_check_that_plain_code_cannot_pass_does_not_fail_the_run() {
    for (hook, notice, requests) in [
        ("echo an old fault; exit 1", "--after-edit fails on a.py", 3),
        ("no-such-formatter", "--after-edit cannot run on a.py", 1),
    ] {
        let replies = (1..=3).map(|number| say(&format!("a.py\n```python\nx = {number}\n```")));
        let (project, server) = (Project::new(&[]), Server::script(replies));
        let flags = ["--yes", "--no-tools", "--after-edit", hook, "write a.py"];
        let output = project.run(&server, &flags).ok().says(&[notice]);
        assert_lacks(&output.stderr, &["no usable files", "last edit failed"]);
        assert_eq!(server.chats().len(), requests);
        assert_eq!(project.read("a.py"), format!("x = {requests}\n"));
    }
}

#[test]
fn the_policy_sees_one_name_for_the_top_of_the_workspace() {
    let project = Project::new(&[("src/a.txt", "a\n")]);
    let server = Server::script([call("list_files", json!({"path": "src/.."})), say("Done.")]);
    project
        .run(&server, &["--before-tool", "cat > ../call", "do it"])
        .ok();
    assert_has(&project.read("../call"), &[r#""path":".""#]);
}
