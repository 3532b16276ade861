//! Continuing, compaction, review and memory.

use crate::support::*;

fn extends(later: &Request, earlier: &Request) -> bool {
    later.messages().starts_with(earlier.messages())
}

#[test]
fn continue_extends_the_conversation_and_the_draft() {
    let project = Project::new(&[("a", "one\n"), ("b", "b\n")]);
    let server = Server::script([
        edit("a", "one", "two"),
        say("First."),
        edit("a", "two", "three"),
        say("Second."),
        say("Third."),
        say("Fourth."),
    ]);
    project.run(&server, &["first task"]).ok();
    project.write("b", "changed\n");
    project
        .run(&server, &["--continue", "second task", "--model", "other"])
        .ok()
        .prints(&["-one\n+three"])
        .says(&["Tokens: 220"]);
    assert_has(
        server.chats()[2].last(),
        &["read them again: b.", "second task"],
    );
    project.kodr(&["apply"]).ok();
    assert_lacks(
        &project
            .run(&server, &["-c", "last", "third task"])
            .ok()
            .stdout,
        &["+three"],
    );
    assert_has(server.last_chat().last(), &["applied to a."]);
    project.kodr(&["undo"]).ok();
    project.run(&server, &["-c", "fourth task"]).ok();
    assert_has(server.last_chat().last(), &["read them again: a."]);
    assert!(
        server
            .chats()
            .windows(2)
            .all(|pair| extends(&pair[1], &pair[0]))
    );
}

#[test]
fn continue_takes_no_mode_or_command_and_drops_an_outdated_edit() {
    let project = Project::new(&[("a", "a\n")]);
    let server = Server::script([
        say("First."),
        write("a", "A\n"),
        write("b", "B\n"),
        say("Second."),
        say("Third."),
    ]);
    project
        .run(
            &server,
            &["first task", "--yes", "--test", "echo x >> ../log"],
        )
        .ok();
    project.run(&server, &["-c", "second task"]).ok();
    assert_eq!(project.read("a") + &project.read("../log"), "a\nx\nx\n");
    project.write("a", "mine\n");
    let refused = project.run(&server, &["-c", "third task", "--yes"]);
    refused.exits(1).says(&["overlap", "a (line 1)"]);
    assert!(!project.has("b"));
    project
        .run(&server, &["-c", "third task", "--yes"])
        .ok()
        .says(&["a changed on disk"]);
    assert_eq!(project.read("a") + &project.read("b"), "mine\nB\n");
}

#[test]
fn a_killed_run_becomes_an_incident_once_and_can_be_continued() {
    let (project, server) = (
        Project::new(&[]),
        Server::script([write("a", "a\n"), Reply::Silence, say("Done.")]),
    );
    let mut child = project.command(&server, &["do it"]).spawn().unwrap();
    server.await_chats(2);
    assert_eq!(project.saved("heartbeat"), "build\n");
    assert_eq!(
        project.kodr(&["stats", "--json"]).ok().json()["incidents"],
        0
    );
    project.kodr(&["apply"]).exits(1).says(&["still running"]);
    child.kill().unwrap();
    child.wait().unwrap();
    project
        .shell("for f in .kodr/runs/*/*.jsonl; do printf '{\"type\":\"mess' >> $f; done")
        .ok();
    let stats = project
        .kodr(&["stats", "--json"])
        .ok()
        .says(&["incident", "build phase", "--continue"])
        .json();
    assert_eq!(
        json!([stats["incidents"], stats["usage"]["total_tokens"]]),
        json!([1, 110])
    );
    assert_lacks(
        &project
            .run(&server, &["--continue"])
            .ok()
            .prints(&["+++ a"])
            .stderr,
        &["incident"],
    );
    assert!(extends(&server.last_chat(), &server.chats()[1]));
}

/// A server that counts a token for every three bytes, and refuses what does not fit.
fn counting_server(window: usize, mut next: impl FnMut() -> Reply + Send + 'static) -> Server {
    Server::new(move |request| {
        let tokens = request.raw.len() / 3;
        if tokens > window {
            return http(
                400,
                json!({"error": {"type": "exceed_context_size_error", "message": "too long"}}),
            );
        }
        if request.body["tools"].is_null() {
            say("The summary.")
        } else {
            next()
        }
        .usage(json!({"prompt_tokens": tokens, "completion_tokens": 5}))
    })
}

#[test]
fn a_200_turn_run_finishes_in_a_4096_token_window() {
    let project = Project::new(&[]);
    (0..200).for_each(|n| {
        project.write(
            &format!("f{n}.txt"),
            format!("file {n} has some ordinary words in it\n").repeat(1 + n % 40),
        )
    });
    let mut script = [write("changed.txt", "x\n")]
        .into_iter()
        .chain((1..199).map(|n| read(&format!("f{n}.txt"))))
        .chain([say("Done.")]);
    let server = counting_server(4096, move || script.next().unwrap());
    let summary = project
        .run(
            &server,
            &[
                "the one true task",
                "--context-window",
                "4096",
                "--max-turns",
                "200",
                "--json",
            ],
        )
        .ok()
        .json();
    assert_eq!(summary["turns"], 200);
    assert!(
        (5..70).contains(&summary["compactions"].as_u64().unwrap()),
        "{summary}"
    );
    for request in server.chats() {
        assert!(request.raw.len() / 3 < 4096 - 400, "the reply has room");
        assert_has(&request.raw, &["the one true task"]);
    }
    assert_has(
        &server.last_chat().raw,
        &[
            "Files changed so far: changed.txt",
            "The summary.",
            "file 198 has",
        ],
    );
    assert_eq!(summary["ledger"][1]["phase"], "compaction");
}

#[test]
fn dropping_old_results_needs_no_model_call() {
    let project = Project::new(&[("a", &"some words here\n".repeat(400))]);
    let server = Server::script(
        (1..8)
            .map(|n| call("read_file", json!({"path": "a", "offset": n})))
            .chain([write("b", "x"), say("Done.")]),
    );
    project
        .run(&server, &["do it", "--context-window", "12000"])
        .ok()
        .says(&["compacted"]);
    assert_eq!(server.chats().len(), 9);
    assert_lacks(&server.last_chat().raw, &["<file"]);
}

#[test]
fn a_huge_latest_turn_is_cut_and_an_impossible_task_is_refused() {
    let project = Project::new(&[(
        "a",
        &"0123456789 ".repeat(20).replace(' ', "\n").repeat(100),
    )]);
    let mut script = [
        calls(&vec![("read_file", json!({"path": "a"})); 12]),
        write("b", &"many words\n".repeat(5000)),
        say("Done."),
    ]
    .into_iter();
    project
        .run(
            &counting_server(4096, move || script.next().unwrap()),
            &["do it", "--context-window", "4096"],
        )
        .ok();
    let server = Server::script([]);
    project
        .run(
            &server,
            &[&"word ".repeat(9000), "--context-window", "4096"],
        )
        .exits(1)
        .says(&["Nothing more can be freed"]);
    assert!(server.requests().is_empty());
}

#[test]
fn a_servers_overflow_error_compacts_and_retries_once() {
    let project = Project::new(&[("a", &"some words here\n".repeat(1000))]);
    project
        .run(&counting_server(3000, || say("Done.")), &["do it"])
        .ok()
        .says(&["compacted"]);
    let hopeless = counting_server(10, || say("Done."));
    project
        .run(&hopeless, &["do it"])
        .exits(1)
        .says(&["--context-window"]);
    assert_eq!(hopeless.chats().len(), 2);
}

#[test]
fn review_is_a_fresh_read_only_conversation_with_the_whole_diff() {
    let (project, server) = (
        Project::new(&[]),
        Server::script([
            write("new.txt", "fresh\n"),
            say("Trust me."),
            write("sneaky", "x"),
            read("new.txt"),
            say("It lacks a test."),
        ]),
    );
    let summary = project
        .run(&server, &["the task", "--review", "--json"])
        .ok()
        .says(&["It lacks a test."])
        .json();
    let review = server.last_chat();
    assert_has(&review.raw, &["the task", "+fresh", "no tool write_file"]);
    assert_lacks(&review.raw, &["Trust me", "edit_file"]);
    assert_eq!(
        json!([
            summary["files"],
            summary["response"],
            project.saved("review.md")
        ]),
        json!([["new.txt"], "Trust me.", "It lacks a test."])
    );
}

#[test]
fn lessons_are_kept_only_once_accepted_and_stay_bounded() {
    let project = Project::new(&[]);
    let lessons = |text: &str| Server::script([say("Done."), say(text)]);
    project
        .run(
            &lessons("Lessons:\n- Use make check\n"),
            &["do it", "--memory"],
        )
        .ok()
        .prints(&["+++ .kodr/MEMORY.md", "+- Use make check"]);
    assert!(!project.has(".kodr/MEMORY.md"));
    project.kodr(&["apply"]).ok();
    let server = lessons("- use make check\n");
    project
        .run(&server, &["--show-context"])
        .ok()
        .prints(&["- Use make check"]);
    project
        .run(&server, &["do it", "--memory"])
        .ok()
        .says(&["no new lessons"]);
    assert_has(server.last_chat().last(), &["Use make check"]);
    for n in 0..5 {
        project
            .run(
                &lessons(
                    &["a", "b", "c", "d"]
                        .map(|letter| format!("- {n}{}\n", letter.repeat(900)))
                        .concat(),
                ),
                &["do it", "--memory", "--yes"],
            )
            .ok();
    }
    assert!(
        project.read(".kodr/MEMORY.md").len() <= 2048
            && project.read(".kodr/MEMORY.md").contains("- 4ccc")
    );
}

#[test]
fn three_continued_runs_with_every_phase_bill_exactly_what_the_server_sent() {
    let project = Project::new(&[]);
    let round = |n: u32| {
        [
            write("a", "bad"),
            say("Done."),
            write("a", &format!("good {n}")),
            say("Healed."),
            say("Fine."),
            say(&format!("- Lesson {n}")),
        ]
    };
    let priced = |(reply, n): (Reply, u64)| {
        reply.usage(
            json!({"prompt_tokens": 100 * n, "completion_tokens": n, "cost": n as f64 / 1000.0}),
        )
    };
    let server = Server::script((0..3).flat_map(round).zip(1..).map(priced));
    for (first, sum) in [(true, 21), (false, 57), (false, 93)] {
        let arguments = [
            "-c",
            "do it",
            "--yes",
            "--test",
            "grep good a",
            "--review",
            "--memory",
            "--json",
        ];
        let usage = project
            .run(&server, &arguments[usize::from(first)..])
            .ok()
            .json()["usage"]
            .clone();
        assert_eq!(
            json!([usage["total_tokens"], usage["cost"]]),
            json!([101 * sum, sum as f64 / 1000.0])
        );
    }
    let stats = project.kodr(&["stats", "--json"]).ok().json();
    assert_eq!(
        json!([
            stats["runs"],
            stats["heals_passed"],
            stats["usage"]["cost"],
            stats["by_phase"]["review"]["usage"]["completion_tokens"]
        ]),
        json!([3, 3, 0.171, 33])
    );
}
