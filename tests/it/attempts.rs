//! The test before the work, fresh attempts after it, and what exit code 0 must have earned.

use crate::support::*;

/// It prints a line for each file that is not yet right.
const TEST: &str = "bad=0; for f in a b; do grep -q good $f || { echo error in $f: $(cat $f); bad=1; }; done; exit \
    $bad";

fn project() -> Project {
    Project::new(&[("a", "old\n"), ("b", "old\n")])
}

#[test]
fn the_model_is_told_of_the_test_and_given_the_files_that_it_names() {
    let project = Project::new(&[("deep/culprit.txt", "the culprit's text\n")]);
    for number in 0..30 {
        project.write(&format!("src/mend{number}.py"), "mend = 1\n".repeat(200));
    }
    let first_request = |test: &str| {
        let server = Server::script([say("No idea.")]);
        let limits = ["--heal-turns", "0", "--max-context-bytes", "9000"];
        let arguments = [["mend it", "--yes", "--test", test], limits].concat();
        project.run(&server, &arguments).exits(1);
        server.last_chat().last().to_owned()
    };
    let sent =
        first_request("echo \"$PWD/deep/$(ls deep):3: broken\"; seq 3000; echo last words; false");
    assert_has(&sent, &["last words", "seq 3000"]);
    assert_lacks(&sent, &["\n1500\n"]);

    let sent = first_request("echo \"error: $PWD/deep/$(ls deep):3\"; false");
    assert_has(&sent, &["error: deep/culprit.txt:3", "the culprit's text"]);
}

#[test]
fn a_pass_before_the_work_is_not_shown_as_its_verdict() {
    let server = Server::script([write("a", "broken\n"), say("Done.")]);
    let output = project()
        .run(
            &server,
            &[
                "do it",
                "--yes",
                "--test",
                "grep -q old a",
                "--heal-turns",
                "0",
            ],
        )
        .exits(1);
    assert_has(server.chats()[0].last(), &["passes now"]);
    assert_lacks(&output.stderr, &["test passed"]);
}

#[test]
fn a_fresh_attempt_has_the_users_files_and_the_same_first_request() {
    for mode in ["--yes", "--dry-run"]
        .into_iter()
        .take(if cfg!(target_os = "linux") { 2 } else { 1 })
    {
        let project = project();
        let both = calls(&[
            ("write_file", json!({"path": "a", "content": "good\n"})),
            ("write_file", json!({"path": "b", "content": "good\n"})),
        ]);
        let server = Server::script([
            write("junk/new", "x"),
            write("a", "wrong\n"),
            say("First."),
            both,
            say("Second."),
        ]);
        let output = project
            .run(
                &server,
                &[
                    "do it",
                    mode,
                    "--test",
                    TEST,
                    "--attempts",
                    "3",
                    "--heal-turns",
                    "0",
                ],
            )
            .ok();
        output.says(&["attempt 2 of 3", "Tokens: 550"]);
        let (summary, chats) = (project.summary(), server.chats());
        assert_eq!(
            json!([summary["files"], summary["attempts"], summary["response"]]),
            json!([["a", "b"], 2, "Second."])
        );
        assert_eq!(chats[0].raw, chats[3].raw);
        assert!(!project.has("junk"));
    }
}

#[test]
fn if_no_attempt_passes_the_best_is_kept_and_can_be_continued() {
    let project = project();
    let server = Server::script([
        say("Nothing to do."),
        write("a", "good\n"),
        say("Half."),
        write("b", "worse\n"),
        say("Worse."),
        say("Again."),
    ]);
    let flags = [
        "do it",
        "--yes",
        "--test",
        TEST,
        "--attempts",
        "3",
        "--heal-turns",
        "0",
    ];
    project
        .run(&server, &flags)
        .exits(1)
        .says(&["keeping attempt 2"])
        .prints(&["Half.", "+good"]);
    assert_eq!(project.read("a") + &project.read("b"), "good\nold\n");
    project.run(&server, &["-c", "go on"]).ok();
    assert_has(&server.last_chat().raw, &["Half.", "error in b: old"]);
    assert_lacks(&server.last_chat().raw, &["Worse."]);
}

#[test]
fn a_server_that_fails_in_a_later_attempt_does_not_cost_the_earlier_one() {
    let project = project();
    let server = Server::script([write("a", "good\n"), say("Half."), http(401, "no")]);
    let flags = [
        "do it",
        "--yes",
        "--test",
        TEST,
        "--attempts",
        "3",
        "--heal-turns",
        "0",
    ];
    project
        .run(&server, &flags)
        .exits(1)
        .says(&["keeping attempt 1", "401"]);
    assert_eq!(project.read("a"), "good\n");
}

#[test]
fn an_edit_of_the_users_is_never_lost_to_a_fresh_attempt() {
    let project = project();
    let file = project.root.join("a");
    let server = Server::new(move |request| {
        if request.results().is_empty() {
            return write("a", "wrong\n");
        }
        std::fs::write(&file, "the user's own\n").unwrap();
        say("Done.")
    });
    project
        .run(
            &server,
            &[
                "do it",
                "--yes",
                "--test",
                TEST,
                "--attempts",
                "2",
                "--heal-turns",
                "0",
            ],
        )
        .exits(1);
    assert_eq!(project.read("a"), "the user's own\n");
}

/// kodr finds that this server's model is a small one, unless a flag says what it is to get.
fn run_small(flags: &[&str], replies: Vec<Reply>) -> Server {
    let props = http(
        200,
        json!({"chat_template_caps": {"supports_tool_calls": false}}),
    );
    let server = Server::with_routes(vec![("/props", props)], replies);
    let project = project();
    let mut run = project.probing(&server, &[&["do it", "--yes"], flags].concat());
    finish(run.spawn().unwrap()).exits(1);
    server
}

#[test]
fn only_a_small_model_that_costs_nothing_gets_more_attempts_unasked() {
    let priced = json!({"prompt_tokens": 9, "completion_tokens": 1, "cost": 0.01});
    for (flags, reply, requests) in [
        (&[][..], say("Done."), 8),
        (&[], say("Done.").usage(priced), 1),
        (&["--no-tools"], say("Done."), 1),
        (&["--tools"], say("Done."), 1),
    ] {
        let flags = [flags, &["--test", TEST, "--heal-turns", "0"]].concat();
        assert_eq!(run_small(&flags, vec![reply; 9]).chats().len(), requests);
    }
}

#[test]
fn a_small_model_heals_only_a_failure_that_points_into_its_change() {
    let replies = || {
        (0..9)
            .map(|n| say(&format!("a\n```\ntry {n}\n```")))
            .collect()
    };
    for (test, is_healed) in [
        ("echo \"./a:1: $(cat a)\"; false", true),
        ("echo got $(cat a); false", false),
    ] {
        let server = run_small(
            &["--test", test, "--attempts", "2", "--heal-turns", "1"],
            replies(),
        );
        assert_eq!(server.chats()[1].messages().len() > 2, is_healed);
    }
}

#[test]
fn healing_keeps_the_first_answer_and_stops_when_it_circles() {
    let project = project();
    let round = |content: &str, answer: &str| [write("a", content), say(answer)];
    let server = Server::script(
        [
            round("one\n", "Why."),
            round("two\n", "Oops."),
            round("one\n", "Oops."),
        ]
        .concat(),
    );
    project
        .run(
            &server,
            &["do it", "--yes", "--test", TEST, "--heal-turns", "9"],
        )
        .exits(1)
        .says(&["circles"]);
    assert_eq!(project.summary()["response"], "Why.\n\nOops.");
}

#[test]
fn a_failed_last_edit_fails_the_run_unless_something_was_changed() {
    let miss = || edit("a", "absent", "x");
    project()
        .run(
            &Server::script([miss(), read("a"), say("Done!")]),
            &["do it"],
        )
        .exits(1)
        .says(&["last edit failed"]);
    project()
        .run(
            &Server::script([write("b", "new\n"), miss(), say("Done!")]),
            &["do it"],
        )
        .ok()
        .says(&["may not be complete"]);
}

#[test]
fn a_file_that_stops_balancing_is_reported_and_fails_the_run() {
    for (path, sound, broken, problem) in [
        (
            "a.py",
            "s = '''it's\n(''' # (\n",
            "s = '''it's\n('' # (\n",
            "line 1: the quote '''",
        ),
        (
            "a.js",
            "x = /[(']/.test(`${f({})} {`) / 2; // '\n",
            "x = f(`${a}`;\n",
            "the bracket `(` is never closed",
        ),
        (
            "a.rs",
            "fn f<'a>() { ('(', '\\'', r#\"\")\"#); /* /* ( */ */ }\n",
            "fn f() {\n (]\n}\n",
            "line 2: the bracket `]`",
        ),
        (
            "a.c",
            "#define OPEN {\nint a = 1'000; char *s = \"\\\"(\";\n",
            "int f() {}\n}\n",
            "closes nothing",
        ),
        ("a.go", "var s = `\\`\n", "/* open\n", "a comment"),
    ] {
        let project = Project::new(&[]);
        let server = Server::script([write(path, sound), write(path, broken), say("Done.")]);
        project
            .run(&server, &["do it"])
            .exits(1)
            .says(&[path, "syntax error"]);
        let request = server.last_chat();
        assert_lacks(request.results()[0], &["syntax"]);
        assert_has(request.results()[1], &[problem]);
    }
}

#[test]
fn the_syntax_check_is_silent_where_it_cannot_know() {
    for (path, old, new) in [
        ("was_broken.py", "f(\n", "f((\n"),
        ("page.jsx", "x = 1;\n", "x = <p>it's :)</p>;\n"),
        (
            "both.c",
            "int x;\n",
            "#if A\nf() {\n#else\ng() {\n#endif\n}\n",
        ),
        ("run.sh", "true\n", "case $1 in a) true;; esac\n"),
    ] {
        let server = Server::script([write(path, new), say("Done.")]);
        Project::new(&[(path, old)]).run(&server, &["do it"]).ok();
        assert_lacks(server.last_chat().last(), &["syntax"]);
    }
    // A break that the model mends costs nothing.
    let server = Server::script([write("a.py", "f(\n"), write("a.py", "f()\n"), say("Done.")]);
    Project::new(&[]).run(&server, &["do it"]).ok();
}
