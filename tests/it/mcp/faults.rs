//! Servers that misbehave. Each gives a clear error, the run goes on, and no process is left.

use super::*;

#[test]
fn a_server_that_cannot_start_costs_only_its_own_tools() {
    let project = Project::new(&[]);
    let faulty = |fault: &str| Fixture::new(&project, fault, json!(["look"])).with_argument(fault);
    let fixtures = ["crash", "ancient", "endless", "expired", "noisy"].map(faulty);
    let mut servers = json!({"missing": {"command": "no-such-mcp-server"}});
    for fixture in &fixtures {
        servers[fixture.folder.file_name().unwrap().to_str().unwrap()] = fixture.entry.clone();
    }
    configure(&project, json!({"mcpServers": servers}));
    let large = json!({"text": "x".repeat(300_000)});
    let server = Server::script([call("noisy__look", large), say("Done."), say("Done.")]);
    let arguments = ["--yes", "--context-window", "1000000"];
    let output = chat(&project, &server, &arguments, "look it up\nand again\n")
        .ok()
        .says(&[
            "missing cannot be started: no-such-mcp-server",
            "crash exited (exit status: 1)",
            "No module named wiki",
            "1999-01-01",
            "see the log",
            "the token has expired",
            "endless lists more than the limit",
        ]);
    assert_eq!(output.stderr.matches("No module named wiki").count(), 1);
    assert_has(server.chats()[1].last(), &["look got"]);
    for fixture in fixtures {
        assert!(fixture.starts() <= 2, "at most once a message");
        fixture.assert_gone();
    }
}

#[test]
fn a_server_that_never_shakes_hands_is_given_up() {
    let project = Project::new(&[]);
    let mute = Fixture::new(&project, "mute", json!([])).with_argument("mute");
    configure(&project, json!({"mcpServers": {"mute": mute.entry}}));
    let server = Server::script([say("Done.")]);
    project
        .run(&server, &["a task", "--mcp-timeout", "0.3"])
        .ok()
        .says(&["mute timed out", "--mcp-timeout"]);
    assert!(mute.received("notifications/cancelled").is_empty());
}

#[test]
fn a_server_that_fails_in_a_call_is_started_afresh_for_the_next() {
    for (tool, arguments, cause) in [
        ("die", json!({}), "out of memory"),
        ("garble", json!({}), "not JSON"),
        ("flood", json!({"with": "no newline "}), "limit of 16 MiB"),
        ("flood", json!({"with": "y\n"}), "limit of 100000 lines"),
    ] {
        let project = Project::new(&[]);
        let wiki = Fixture::wiki(&project, json!([tool, "look"]), &[]);
        let both = calls(&[
            (&format!("wiki__{tool}"), arguments),
            ("wiki__look", json!({})),
        ]);
        let server = Server::script([both, say("Done.")]);
        project
            .run(&server, &["try it", "--yes"])
            .ok()
            .says(&["starting afresh"]);
        let chat = server.last_chat();
        assert_has(chat.results()[0], &["Error: the MCP server wiki", cause]);
        assert!(chat.results()[0].len() < 2000);
        assert_has(chat.results()[1], &["look got"]);
        assert_eq!((wiki.starts(), wiki.received("tools/call").len()), (2, 2));
        wiki.assert_gone();
    }
}

#[test]
fn a_call_that_times_out_is_cancelled_and_only_a_stuck_server_is_replaced() {
    for (tool, starts) in [("ignore", 1), ("hang", 2)] {
        let project = Project::new(&[]);
        let wiki = Fixture::wiki(&project, json!([tool, "look"]), &[]);
        let both = calls(&[
            (&format!("wiki__{tool}"), json!({})),
            ("wiki__look", json!({})),
        ]);
        let server = Server::script([both, say("Done.")]);
        project
            .run(&server, &["try it", "--yes", "--command-timeout", "3"])
            .ok();
        let chat = server.last_chat();
        assert_has(chat.results()[0], &["timed out", "--command-timeout"]);
        assert_has(chat.results()[1], &["look got"]);
        assert_eq!(
            (
                wiki.starts(),
                wiki.received("notifications/cancelled").len()
            ),
            (starts, 2 - starts)
        );
        wiki.assert_gone();
    }
}

#[test]
fn ctrl_c_ends_the_wait_and_even_a_stubborn_server() {
    for (fault, awaited) in [("stubborn", "tools/call"), ("mute", "initialize")] {
        let project = Project::new(&[]);
        let wiki = Fixture::new(&project, "wiki", json!(["ignore"])).with_argument(fault);
        configure(&project, json!({"mcpServers": {"wiki": wiki.entry}}));
        let server = Server::script([call("wiki__ignore", json!({}))]);
        let kodr = project
            .command(&server, &["try it", "--yes"])
            .spawn()
            .unwrap();
        wait_until(|| !wiki.received(awaited).is_empty());
        signal(&kodr, "INT");
        finish(kodr).exits(130);
        wiki.assert_gone();
        if fault == "stubborn" {
            assert_eq!(
                wiki.received("notifications/cancelled"),
                [json!({"requestId": 3})]
            );
            assert_eq!(wiki.received("SIGTERM").len(), 1);
        }
    }
}

#[test]
fn a_json_log_an_answered_notification_and_an_empty_last_cursor_do_no_harm() {
    let project = Project::new(&[]);
    let names: Vec<String> = (0..9).map(|n| format!("t{n}")).collect();
    let wiki = Fixture::new(&project, "wiki", json!(names)).with_argument("careless");
    configure(&project, json!({"mcpServers": {"wiki": wiki.entry}}));
    let server = Server::script([call("wiki__t8", json!({})), say("Done.")]);
    project.run(&server, &["try it", "--yes"]).ok();
    let chat = server.last_chat();
    assert_has(chat.last(), &["t8 got"]);
    let of_wiki = tool_names(&chat)
        .into_iter()
        .filter(|name| name.starts_with("wiki__"));
    assert_eq!(of_wiki.count(), 9);
}

#[test]
fn an_answer_in_a_batch_or_in_a_shape_of_its_own_reaches_the_model() {
    let project = Project::new(&[]);
    let wiki = Fixture::new(&project, "wiki", json!(["result"])).with_argument("batching");
    configure(&project, json!({"mcpServers": {"wiki": wiki.entry}}));
    let own_shape = json!({"result": {"toolResult": 42}});
    let server = Server::script([call("wiki__result", own_shape), say("Done.")]);
    project.run(&server, &["try it", "--yes"]).ok();
    assert_eq!(server.last_chat().last(), r#"{"toolResult":42}"#);
}
