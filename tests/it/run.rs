//! One run from end to end: the diff, the bill, the record and the budgets.

use crate::support::*;

#[test]
fn a_dry_run_prints_the_answer_then_the_diff_and_writes_nothing() {
    let project = Project::new(&[("a.txt", "one\ntwo\n")]);
    let before = project.snapshot();
    let usage = json!({"prompt_tokens": 800, "completion_tokens": 324, "total_tokens": 1124, "cost": 0.0021});
    let server = Server::script([edit("a.txt", "two", "2"), say("Changed it.").usage(usage)]);
    let output = project.run(&server, &["change two"]).ok();
    assert_eq!(
        output.stdout,
        "Changed it.\n--- a.txt\n+++ a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
    );
    output.says(&[
        "> edit_file a.txt: +1 -1\n",
        "Tokens: 1,234 (prompt 900 / completion 334) Cost: $0.0021\n",
        "kodr apply 2",
    ]);
    assert_eq!(project.snapshot(), before);
    assert_eq!(
        server.requests().len(),
        2,
        "chat requests are the only requests"
    );
    assert_eq!(
        server.last_chat().body["stream_options"],
        json!({"include_usage": true})
    );
    assert_lacks(
        &server.last_chat().raw,
        &["run_command", "fetch_url", "temperature", "max_tokens"],
    );
}

#[test]
fn the_run_folder_has_every_file_of_the_contract() {
    let project = Project::new(&[("a.txt", "one\n")]);
    let server = Server::script([write("b.txt", "new\n"), say("Done.")]);
    let summary = project.run(&server, &["make b", "--json"]).ok().json();
    assert_eq!(summary, project.summary());
    for (field, value) in [
        ("format", json!(1)),
        ("status", json!("complete")),
        ("applied", json!(false)),
        ("files", json!(["b.txt"])),
        ("turns", json!(2)),
        ("test", json!(null)),
    ] {
        assert_eq!(summary[field], value);
    }
    assert_eq!(
        summary["usage"],
        json!({"prompt_tokens": 200, "completion_tokens": 20, "total_tokens": 220, "cached_tokens": null, "cost": null})
    );
    assert_eq!(
        [project.saved("prompt.md"), project.saved("response.md")],
        ["make b", "Done."]
    );
    assert_eq!(
        project.saved("context.md"),
        project
            .run(&server, &["make b", "--show-context"])
            .ok()
            .stdout
    );
    assert_eq!(
        project.saved("changes.diff"),
        project.kodr(&["diff"]).ok().stdout
    );
    assert_eq!(
        serde_json::from_str::<Vec<Value>>(&project.saved("raw-response.json"))
            .unwrap()
            .len(),
        2
    );
    assert!(
        project
            .saved("journal.jsonl")
            .lines()
            .all(|line| serde_json::from_str::<Value>(line).is_ok())
    );
    assert!(!project.run_folders()[0].join("heartbeat").exists());
    assert_eq!(
        (project.mode(".kodr"), project.read(".kodr/.gitignore")),
        (0o700, "*\n".into())
    );
    project.kodr(&["show"]).ok().prints(&[
        "## user\nmake b",
        "> write_file",
        "Created b.txt",
        "Done.",
        "+new",
        "Tokens: 220",
    ]);
    project
        .kodr(&["prompt-history"])
        .ok()
        .prints(&["complete", "tokens=220", "make b"]);
}

#[test]
fn a_failed_run_is_recorded_too() {
    let project = Project::new(&[]);
    project
        .run(
            &Server::script([http(400, json!({"error": {"message": "bad idea"}}))]),
            &["do it"],
        )
        .exits(1)
        .says(&["bad idea", "Tokens: not reported"]);
    assert_eq!(project.summary()["status"], "error");
    assert_has(&project.saved("raw-response.json"), &["400", "bad idea"]);
    assert_eq!(
        project.saved("response.md") + &project.saved("changes.diff"),
        ""
    );
}

#[test]
fn missing_or_zero_usage_is_null() {
    for usage in [
        json!(null),
        json!({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}),
    ] {
        let output = Project::new(&[])
            .run(
                &Server::script([say("Hi").usage(usage)]),
                &["say hi", "--json"],
            )
            .ok()
            .says(&["Tokens: not reported"]);
        assert_eq!(output.json()["usage"], json!(null));
    }
}

#[test]
fn each_request_extends_the_one_before_it_byte_for_byte() {
    let server = Server::script([
        read("a.txt"),
        write("b.txt", "b"),
        read("b.txt"),
        say("Done."),
    ]);
    Project::new(&[("a.txt", "a")])
        .run(&server, &["do it"])
        .ok();
    for pair in server.chats().windows(2) {
        assert!(
            pair[1]
                .raw
                .starts_with(pair[0].raw.strip_suffix("]}").unwrap())
        );
    }
}

#[test]
fn the_prompt_and_all_tool_schemas_fit_2600_bytes() {
    let server = Server::script([say("Hi")]);
    Project::new(&[])
        .run(&server, &["say hi", "--yes", "--allow-fetch"])
        .ok();
    let request = server.last_chat();
    assert_has(
        &request.body["tools"].to_string(),
        &["run_command", "fetch_url"],
    );
    assert!(
        request.body["tools"].to_string().len()
            + request.messages()[0]["content"].as_str().unwrap().len()
            <= 2600
    );
}

#[test]
fn a_budget_stops_the_run_and_keeps_the_draft() {
    let costly = json!({"prompt_tokens": 100, "completion_tokens": 10, "cost": 0.3});
    for (flag, limit, usage, requests, message) in [
        ("--max-turns", "2", costly.clone(), 2, "--max-turns 2"),
        ("--max-tokens", "200", costly.clone(), 2, "220 are spent"),
        ("--max-tokens", "200", json!(null), 1, "by estimate"),
        ("--max-cost", "0.5", costly, 2, "$0.6000"),
        (
            "--max-cost",
            "0.5",
            json!({"total_tokens": 5}),
            1,
            "reports no cost",
        ),
    ] {
        let (project, server) = (
            Project::new(&[]),
            Server::script((0..9).map(|n| write(&format!("{n}.txt"), "x\n").usage(usage.clone()))),
        );
        project
            .run(&server, &["do it", flag, limit])
            .exits(1)
            .says(&[message])
            .prints(&["+++ 0.txt"]);
        assert_eq!(
            (server.chats().len(), &project.summary()["status"]),
            (requests, &json!("budget"))
        );
    }
}

#[test]
fn control_characters_from_the_model_are_made_harmless() {
    let server = Server::script([
        read("\u{1b}[2J"),
        say("a\u{1b}]0;title\u{7}b\u{9b}c\u{202e}d"),
    ]);
    let project = Project::new(&[]);
    let output = project
        .run(&server, &["do it"])
        .ok()
        .prints(&["a^[]0;title^Gb"]);
    let everything = [
        output.stdout,
        output.stderr,
        project.kodr(&["show"]).stdout,
        project.kodr(&["show", "--json"]).stdout,
    ]
    .concat();
    assert_lacks(&everything, &["\u{1b}", "\u{7}", "\u{9b}", "\u{202e}"]);
}

#[test]
fn a_closed_pipe_is_no_failure_but_a_full_output_is() {
    let (project, server) = (Project::new(&[]), Server::new(|_| say("Hello")));
    let mut child = project.command(&server, &["say hi"]).spawn().unwrap();
    drop(child.stdout.take());
    finish(child).ok();
    if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
        finish(
            project
                .command(&server, &["say hi"])
                .stdout(full)
                .spawn()
                .unwrap(),
        )
        .exits(1)
        .says(&["cannot write standard output"]);
    }
}

#[test]
fn quiet_leaves_only_the_result_and_events_are_json_lines() {
    let project = Project::new(&[]);
    let script = || Server::script([write("a.txt", "a\n"), say("Done.")]);
    assert_eq!(
        project
            .run(&script(), &["do it", "--quiet"])
            .ok()
            .prints(&["Done.\n--- /dev/null"])
            .stderr,
        ""
    );
    let lines = project.run(&script(), &["do it", "--events"]).ok().stdout;
    let types: Vec<Value> = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["type"].clone())
        .collect();
    assert_eq!(
        types,
        [
            "start",
            "phase",
            "usage",
            "tool_call",
            "tool_result",
            "text",
            "usage",
            "diff",
            "summary"
        ]
    );
}

#[test]
fn signals_keep_the_draft_write_the_summary_and_show_the_bill() {
    for name in ["INT", "TERM", "HUP"] {
        let (project, server) = (
            Project::new(&[]),
            Server::script([write("a.txt", "a\n"), Reply::Silence]),
        );
        let child = project.command(&server, &["do it"]).spawn().unwrap();
        server.await_chats(2);
        signal(&child, name);
        finish(child)
            .exits(130)
            .prints(&["+++ a.txt"])
            .says(&["Tokens: 110"]);
        assert_eq!(project.summary()["status"], "interrupted");
        assert!(!project.run_folders()[0].join("heartbeat").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_has_one_thread() {
    let (project, server) = (
        Project::new(&[]),
        Server::script([command("ls /proc/$PPID/task | wc -l"), say("Done.")]),
    );
    project
        .run(
            &server,
            &[
                "do it",
                "--yes",
                "--base-url",
                &server.url.replace("127.0.0.1", "localhost"),
            ],
        )
        .ok();
    assert_eq!(server.last_chat().last(), "1\n[exit code 0]");
}
