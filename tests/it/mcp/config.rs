//! Where servers come from, what they are given, and what the user is shown of them.

use super::*;

const PASS: &str = "plum tree sky";
const TOKEN: &str = "q7Zr2mX9vB4kLp";

#[test]
fn a_workspaces_file_starts_nothing_unless_it_is_named() {
    let project = Project::new(&[]);
    let wiki = Fixture::new(&project, "wiki", json!(["look"]));
    let file = json!({"mcpServers": {"wiki": wiki.entry}});
    project.write(".mcp.json", format!("\u{FEFF}{file}\r\n"));
    let server = Server::new(|_| say("Done."));
    let output = chat(&project, &server, &["--yes"], "one task\nand another\n").ok();
    assert_eq!(output.stderr.matches(".mcp.json").count(), 1);
    assert_lacks(&project.run(&server, &["-c"]).ok().stderr, &[".mcp.json"]);

    configure(&project, json!({"mcp-config": ".mcp.json"}));
    project
        .run(&server, &["a task"])
        .exits(2)
        .says(&["starts with /"]);
    assert_eq!(wiki.starts(), 0);

    let output = project
        .run(&server, &["a task", "--mcp-config", ".mcp.json"])
        .ok();
    assert_lacks(&output.stderr, &["not started"]);
    assert!(tool_names(&server.last_chat()).contains(&"wiki__look"));
}

#[test]
fn layers_add_up_and_the_stronger_one_wins_a_name() {
    let project = Project::new(&[]);
    let entry = |name: &str| Fixture::new(&project, name, json!([name])).entry;
    let own = json!({"mcpServers": {"b": entry("of_project")}});
    let other = json!({"mcpServers": {"e": entry("elsewhere")}});
    configure(
        &project,
        json!({
            "mcpServers": {"a": entry("global"), "b": entry("outranked"), "c": entry("switched_off")},
            "projects": {project.root.to_str().unwrap(): own, project.home.to_str().unwrap(): other},
        }),
    );
    let mut named = entry("named");
    named["autoApprove"] = json!(["named"]);
    let old = json!({"type": "sse", "url": "unused"});
    project.write(
        "more.json",
        json!({"servers": {"c": {"disabled": true}, "d": named, "old": old}}).to_string(),
    );
    let server = Server::script([say("Done.")]);
    project
        .run(&server, &["a task", "--mcp-config", "more.json"])
        .ok()
        .says(&["\"autoApprove\"", "older SSE"]);
    let chat = server.last_chat();
    let external: Vec<&str> = tool_names(&chat)
        .into_iter()
        .filter(|name| name.contains("__"))
        .collect();
    assert_eq!(external, ["a__global", "b__of_project", "d__named"]);
}

#[test]
fn a_slip_in_an_entry_is_named() {
    let (project, server) = (Project::new(&[]), Server::script([]));
    for (file, cause) in [
        ("{", "is not JSON"),
        ("[]", "\"mcpServers\""),
        (r#"{"mcpServers": {"a": 1}}"#, "server a needs either"),
        (
            r#"{"mcpServers": {"a": {"command": "x", "url": "y"}}}"#,
            "needs either",
        ),
        (
            r#"{"mcpServers": {"a": {"command": "x", "args": "-v"}}}"#,
            "\"args\" to be a list",
        ),
        (
            r#"{"mcpServers": {"a": {"command": "x", "env": {"A": []}}}}"#,
            "in \"env\"",
        ),
        (
            r#"{"mcpServers": {"a": {"command": "x", "cwd": true}}}"#,
            "\"cwd\" to be a string",
        ),
    ] {
        project.write("m.json", file);
        project
            .run(&server, &["a task", "--mcp-config", "m.json"])
            .exits(2)
            .says(&["m.json", cause]);
    }
    project
        .run(&server, &["a task", "--mcp-config", "absent.json"])
        .exits(2)
        .says(&["absent.json"]);
}

#[test]
fn a_server_gets_its_variables_and_no_others_and_their_secrets_are_blanked() {
    let project = Project::new(&[("notes.txt", &format!("{PASS} and {TOKEN}\n"))])
        .with_env("ONE", PASS)
        .with_env("TWO", TOKEN)
        .with_env("ZONE", "Asia/Tokyo")
        .with_env("UNRELATED", "x")
        .with_env("KODR_API_KEY", "k");
    let mut wiki = Fixture::new(&project, "wiki", json!(["environment", "die"]))
        .with_argument("${UNSET:-plain} $ONE ${")
        .with_argument("${TWO}");
    wiki.entry["env"] = json!({"WIKI_PASS": "${ONE}", "WIKI_ZONE": "${env:ZONE}", "PORT": 80});
    let lacking = json!({"command": "${UNSET}"});
    configure(
        &project,
        json!({"mcpServers": {"wiki": wiki.entry, "lacking": lacking}}),
    );
    let server = Server::script([
        call("wiki__environment", json!({})),
        call("wiki__die", json!({})),
        say("Done."),
    ]);
    let output = project
        .run(&server, &["read notes.txt", "--yes"])
        .ok()
        .says(&["lacking needs the variable UNSET"]);
    let chat = server.last_chat();
    let seen: Value = serde_json::from_str(chat.results()[0]).unwrap();
    assert_eq!(
        (&seen["env"]["WIKI_ZONE"], &seen["env"]["PORT"]),
        (&json!("Asia/Tokyo"), &json!("80"))
    );
    assert_eq!(seen["argv"][1], "plain $ONE ${");
    assert_lacks(chat.results()[0], &["UNRELATED", "KODR_API_KEY"]);
    assert_has(chat.results()[1], &["out of memory [redacted:"]);
    for text in [&chat.raw, &output.stderr, &project.saved("journal.jsonl")] {
        assert_lacks(text, &[PASS, TOKEN]);
    }
}

#[test]
fn a_stand_in_never_becomes_a_secret_for_a_server() {
    let project = Project::new(&[(".env", &format!("TOKEN={TOKEN}\n")), ("a.txt", TOKEN)]);
    let wiki = Fixture::wiki(&project, json!(["look"]), &["look"]);
    let server = Server::new(|request| match request.results()[..] {
        [] => read("a.txt"),
        [file] => call("wiki__look", json!({"deep": [{"down": file}]})),
        _ => say("Done."),
    });
    project.run(&server, &["look it up", "--yes"]).ok();
    assert_has(server.last_chat().last(), &["stands for a secret"]);
    assert!(wiki.received("tools/call").is_empty());
}

#[test]
fn the_doctor_and_the_preview_show_the_tools_and_call_none() {
    let project = Project::new(&[]);
    let wiki = Fixture::wiki(&project, json!([page_tool(), "look"]), &["look"]);
    let server = Server::with_routes(
        vec![("/v1/models", http(200, json!({"data": [{"id": "m"}]})))],
        [],
    );
    project.run(&server, &["a task", "--show-files"]).ok();
    assert_eq!(wiki.starts(), 0);
    project
        .run(&server, &["a task", "--show-context"])
        .ok()
        .prints(&["wiki__page_add", "Adds a page."]);
    project.run(&server, &["doctor"]).ok().prints(&[
        "MCP server wiki: 2 tools",
        "tokens",
        "wiki__look",
        "allowed",
    ]);

    let broken = Fixture::new(&project, "broken", json!([])).with_argument("crash");
    configure(
        &project,
        json!({"mcpServers": {"broken": broken.entry, "wiki": wiki.entry}}),
    );
    project.run(&server, &["doctor"]).exits(1).prints(&[
        "FAILED",
        "No module named wiki",
        "wiki__page_add",
    ]);
    assert!(wiki.received("tools/call").is_empty() && server.chats().is_empty());
    wiki.assert_gone();
}
