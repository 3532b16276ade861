//! `kodr acp`: a turn as an editor sees it, and what it may choose.

mod buffers;
mod choices;
mod editor;
mod sessions;
mod stale;
mod stopping;

use crate::support::*;
use editor::Editor;

/// One transparent pixel.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

fn uri(project: &Project, path: &str) -> String {
    format!("file://{}/{path}", project.root.display())
}

#[test]
fn a_turn_streams_and_asks_and_is_an_ordinary_run() {
    let project = Project::new(&[("src/tax.py", "# VAT\nRATE = 19\n")]);
    let thought = deltas(vec![
        json!({"reasoning_content": "Hmm."}),
        json!({"content": "It is "}),
        json!({"content": "21."}),
    ]);
    let server = Server::script([
        read("src/tax.py"),
        edit("src/tax.py", "19", "21"),
        write("NOTES", "raised\n"),
        command("echo one; echo two >&2; cat"),
        thought,
    ]);
    let mut editor = Editor::start(&project, &server, &[]);
    editor.choices = ["allow_once", "reject_once", "allow_once"].into();
    let session = editor.session();
    editor.prompt(&session, "raise the rate");

    assert_eq!(editor.chunks("agent_thought_chunk"), "Hmm.");
    assert_eq!(editor.said(), "It is 21.");
    let calls = editor.calls();
    let outline: Vec<String> = calls
        .iter()
        .map(|call| format!("{} {}", call["kind"], call["status"]).replace('"', ""))
        .collect();
    assert_eq!(
        outline,
        [
            "read completed",
            "edit completed",
            "edit failed",
            "execute completed"
        ]
    );
    let path = project.root.join("src/tax.py");
    assert_eq!(calls[0]["locations"], json!([{"path": path}]));
    assert_eq!(calls[1]["locations"], json!([{"path": path, "line": 2}]));
    let diff = json!([{"type": "diff", "path": path, "oldText": "# VAT\nRATE = 19\n", "newText": "# VAT\nRATE = 21\n"}]);
    assert_eq!(calls[1]["content"], diff);
    assert_eq!(editor.question()["params"]["toolCall"]["content"], diff);
    assert_has(
        &calls[3]["content"].to_string(),
        &["one\\ntwo", "exit code 0"],
    );
    let usage = *editor.updates("usage_update").last().unwrap();
    assert!(usage["size"] == 100_000 && usage["used"].as_u64() > Some(0));
    assert_has(server.last_chat().results()[2], &["declined"]);
    assert!(!project.has("NOTES"));

    assert_eq!(editor.leave(), Some(0));
    project
        .kodr(&["show"])
        .ok()
        .prints(&["raise the rate", "+RATE = 21"]);
    assert_eq!(project.kodr(&["stats", "--json"]).ok().json()["runs"], 1);
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("src/tax.py"), "# VAT\nRATE = 19\n");
}

#[test]
fn always_holds_for_one_command_in_one_session_and_nothing_else_is_a_yes() {
    let project = Project::new(&[]);
    let (count, other) = (|| command("echo >> count"), || command("touch other"));
    let server = Server::script([
        count(),
        say("a"),
        count(),
        other(),
        say("b"),
        count(),
        say("c"),
    ]);
    let mut editor = Editor::start(&project, &server, &[]);
    editor.choices = ["allow_always", "no such option", "reject_once"].into();
    let (first, second) = (editor.session(), editor.session());
    editor.prompt(&first, "count");
    editor.prompt(&first, "again");
    editor.prompt(&second, "count");
    assert_eq!(editor.count("session/request_permission"), 3);
    assert_eq!(project.read("count"), "\n\n");
    assert!(!project.has("other"));
}

#[test]
fn a_refusal_or_a_limit_ends_the_turn_with_its_reason() {
    let project = Project::new(&[]);
    let server = Server::script([
        write("a", "1\n"),
        say("As you wish."),
        command("true"),
        command("true 2"),
    ]);
    let mut editor = Editor::start(&project, &server, &["--max-turns", "2"]);
    editor.choices = ["reject_once", "allow_once", "allow_once"].into();
    let session = editor.session();
    editor.prompt(&session, "write a");
    let id = editor.begin(&session, "go round");
    editor.ends(id, "max_turn_requests");
    assert_has(&editor.said(), &["stopped by --max-turns 2"]);
}

#[test]
fn output_shows_while_the_command_runs_and_the_test_is_a_call_too() {
    let project = Project::new(&[]);
    let server = Server::script([
        command("echo '``` early'; until [ -e go ]; do sleep 0.02; done"),
        say("Done."),
    ]);
    let mut editor = Editor::start(
        &project,
        &server,
        &["--yes", "--test", "echo checking; test -e go"],
    );
    let session = editor.session();
    let id = editor.begin(&session, "wait");
    let live = editor.until(|message| {
        message["params"]["update"]["content"]
            .to_string()
            .contains("early")
    });
    assert_eq!(live["params"]["update"]["status"], "in_progress");
    assert_eq!(
        live["params"]["update"]["content"][0]["content"]["text"],
        "````\n``` early\n````\n"
    );
    project.write("go", "");
    editor.ends(id, "end_turn");
    let calls = editor.calls();
    assert_has(&calls[0].to_string(), &["checking", "completed"]);
    assert_eq!(
        [&calls[2]["title"], &calls[2]["status"]],
        ["Test: echo checking; test -e go", "completed"]
    );
}

#[test]
fn the_mode_the_model_and_the_commands_are_offered_and_can_be_chosen() {
    let project = Project::new(&[("a.txt", "old\n")]);
    let models = http(200, json!({"data": [{"id": "m"}, {"id": "large"}]}));
    let server = Server::with_routes(
        vec![("/v1/models", models)],
        [edit("a.txt", "old", "new"), say("Done.")],
    );
    let mut editor = Editor::start(&project, &server, &[]);
    let opened = editor.ask(
        "session/new",
        json!({"cwd": project.root, "mcpServers": []}),
    )["result"]
        .clone();
    let session = opened["sessionId"].as_str().unwrap();
    assert_eq!(opened["modes"]["currentModeId"], "ask");
    assert_eq!(
        opened["modes"]["availableModes"].as_array().unwrap().len(),
        4
    );
    assert_eq!(opened["configOptions"][1]["options"][1]["value"], "large");
    let commands =
        editor.until(|message| message["params"]["update"]["availableCommands"].is_array());
    assert_has(&commands.to_string(), &["\"undo\"", "\"compact\""]);
    assert_lacks(&commands.to_string(), &["\"exit\"", "\"edit\""]);

    let mut choose = |option: &str, value: &str| {
        editor.ask(
            "session/set_config_option",
            json!({"sessionId": session, "configId": option, "value": value}),
        )
    };
    for (option, value) in [("mode", "wild"), ("model", "huge"), ("colour", "red")] {
        assert_eq!(choose(option, value)["error"]["code"], -32602);
    }
    assert_eq!(
        choose("model", "large")["result"]["configOptions"][1]["currentValue"],
        "large"
    );
    assert_eq!(
        choose("mode", "dry-run")["result"]["configOptions"][0]["currentValue"],
        "dry-run"
    );
    editor.prompt(session, "renew it");
    assert_eq!(server.last_chat().body["model"], "large");
    assert_eq!(project.read("a.txt"), "old\n");
    editor.prompt(session, "/apply");
    assert_eq!(project.read("a.txt"), "new\n");

    editor.prompt(session, "/mode yes");
    assert_eq!(
        editor.updates("current_mode_update").last().unwrap()["currentModeId"],
        "yes"
    );
    editor.prompt(session, "/undoo");
    assert_has(&editor.said(), &["did you mean /undo?"]);
}

#[test]
fn a_skill_is_a_command_and_what_an_editor_puts_first_is_none() {
    let skill = "---\nname: haiku\ndescription: Write a haiku\n---\nFive, seven, five.\n";
    let project = Project::new(&[(".agents/skills/haiku/SKILL.md", skill)]);
    let server = Server::script([say("Old pond."), say("No.")]);
    let mut editor = Editor::start(&project, &server, &[]);
    let session = editor.session();
    for texts in [
        ["House rules.", "/usage"],
        ["More rules.", "/haiku on ponds"],
        ["!touch ran", "is it safe?"],
    ] {
        let blocks = texts.map(|text| json!({"type": "text", "text": text}));
        let id = editor.request(
            "session/prompt",
            json!({"sessionId": session, "prompt": blocks}),
        );
        editor.ends(id, "end_turn");
    }
    let commands = editor.updates("available_commands_update")[0].to_string();
    assert_has(&commands, &["\"haiku\"", "Write a haiku"]);
    assert_has(&editor.said(), &["Tokens: "]);
    assert_has(
        server.chats()[0].last(),
        &[
            "House rules.",
            "More rules.",
            "Five, seven, five.",
            "on ponds",
        ],
    );
    assert!(!project.has("ran"));
}

#[test]
fn a_prompt_takes_links_embedded_files_and_images() {
    let project = Project::new(&[("my é.txt", "linked words\n"), ("b.txt", "saved words\n")]);
    let server = Server::script([say("Seen.")]);
    let mut editor = Editor::start(&project, &server, &["--max-context-bytes", "20000"]);
    let session = editor.session();
    let blocks = json!([
        {"type": "text", "text": "Compare "},
        {"type": "resource_link", "name": "x", "uri": uri(&project, "my%20%C3%A9.txt")},
        {"type": "text", "text": " with "},
        {"type": "resource", "resource": {"uri": uri(&project, "b.txt#L1:1"), "text": "selected words"}},
        {"type": "resource", "resource": {"uri": "scratch:1", "blob": "YmxvYiB3b3Jkcw=="}},
        {"type": "resource_link", "name": "x", "uri": "notes:later"},
        {"type": "image", "mimeType": "image/png", "data": PNG},
    ]);
    let id = editor.request(
        "session/prompt",
        json!({"sessionId": session, "prompt": blocks}),
    );
    editor.ends(id, "end_turn");
    let sent = server.last_chat().body.to_string();
    assert_has(
        &sent,
        &[
            "Compare my é.txt with b.txt#L1:1 scratch:1 notes:later",
            "linked words",
            "selected words",
            "blob words",
            PNG,
        ],
    );

    for bad in [
        json!([]),
        json!("hi"),
        json!([{"type": "audio"}]),
        json!([{"type": "image", "data": "AAAA"}]),
    ] {
        let answer = editor.ask(
            "session/prompt",
            json!({"sessionId": session, "prompt": bad}),
        );
        assert_eq!(answer["error"]["code"], -32602, "{answer}");
    }
}

#[test]
fn no_secret_file_is_sent_however_the_editor_gives_it() {
    let project = Project::new(&[
        (".env", "COLOUR=mauve\n"),
        (".kodrignore", "diary.txt\n"),
        ("diary.txt", "dear diary\n"),
    ]);
    std::os::unix::fs::symlink(".env", project.root.join("settings")).unwrap();
    std::os::unix::fs::symlink(&project.root, project.outside.join("alias")).unwrap();
    let server = Server::script([say("Nothing there.")]);
    let mut editor = Editor::start(&project, &server, &[]);
    let session = editor.session();
    let embedded = |uri: String, text: &str| json!({"type": "resource", "resource": {"uri": uri, "text": text}});
    let blocks = json!([
        {"type": "text", "text": "what is wrong?"},
        embedded(uri(&project, ".env"), "COLOUR=mauve\nUNSAVED=taupe\n"),
        embedded(uri(&project, "%2Eenv#L2"), "UNSAVED=taupe"),
        embedded(uri(&project, "settings"), "UNSAVED=taupe"),
        embedded(uri(&project, "../alias/diary.txt"), "dear diary"),
        embedded(uri(&project, "../home/.aws/config"), "taupe"),
        embedded("untitled:1".into(), "-----BEGIN OPENSSH PRIVATE KEY-----\ntaupe\n"),
        {"type": "resource_link", "name": ".env", "uri": uri(&project, ".env")},
    ]);
    let id = editor.request(
        "session/prompt",
        json!({"sessionId": session, "prompt": blocks}),
    );
    editor.ends(id, "end_turn");
    assert_lacks(&server.last_chat().raw, &["mauve", "taupe", "dear diary"]);
    assert_eq!(
        editor.said().matches("not attached").count(),
        7,
        "{}",
        editor.said()
    );
}

#[test]
fn each_fault_gets_its_error_and_the_process_lives_on() {
    let project = Project::new(&[]);
    let server = Server::script([http(500, "out of memory"), say("Back.")]);
    let mut editor = Editor::start(&project, &server, &["--retries", "0"]);
    let too_long = format!("\"{}\"\n", "x".repeat(17 << 20));
    let bad_lines: [(&[u8], i32); 5] = [
        (b"{oops\n", -32700),
        (b"\xFF\xFE\n", -32700),
        (b"[1]\n", -32600),
        (b"{\"id\": [], \"method\": \"initialize\"}\n", -32600),
        (too_long.as_bytes(), -32600),
    ];
    for (line, code) in bad_lines {
        editor.heard.clear();
        editor.send_bytes(line);
        let answer = editor.until(|_| true);
        assert_eq!(
            (&answer["id"], &answer["error"]["code"]),
            (&Value::Null, &json!(code))
        );
    }
    editor.send(json!({"method": "no/such/notification"}));
    editor.send(json!({"id": 999, "result": {}}));
    editor.send(json!({"id": "text", "method": "no/such/method"}));
    assert_eq!(
        editor.until(|message| message["id"] == "text")["error"]["code"],
        -32601
    );
    assert_eq!(editor.heard.len(), 2);
    for (method, params) in [
        ("session/new", json!({"cwd": ".", "mcpServers": []})),
        (
            "session/new",
            json!({"cwd": project.root.join("absent"), "mcpServers": []}),
        ),
        (
            "session/new",
            json!({"cwd": project.root, "mcpServers": [{"name": "old", "type": "sse"}]}),
        ),
        ("session/new", json!(7)),
        (
            "session/prompt",
            json!({"sessionId": "nobody", "prompt": []}),
        ),
    ] {
        assert_eq!(editor.ask(method, params)["error"]["code"], -32602);
    }
    assert_eq!(editor.load("../../etc")["error"]["code"], -32002);

    let session = editor.session();
    let id = editor.begin(&session, "hello there");
    let error = editor.answer_to(id)["error"].clone();
    assert_eq!(error["code"], -32603);
    assert_has(error["message"].as_str().unwrap(), &["out of memory"]);
    editor.prompt(&session, "hello again");
}
