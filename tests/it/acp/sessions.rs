//! Several sessions in one process, and sessions that outlast it.

use super::editor::Editor;
use super::stopping::is_alive;
use crate::support::*;

#[test]
fn each_session_has_its_own_folder_and_its_own_settings() {
    let (project, other) = (Project::new(&[]), Project::new(&[]));
    let config =
        json!({"projects": {other.root.to_str().unwrap(): {"yes": true, "temperature": 0.5}}});
    project.write("../home/.config/kodr/config.json", config.to_string());
    let server = Server::script([
        command("pwd > here"),
        say("a"),
        command("pwd > here"),
        say("b"),
    ]);
    let mut editor = Editor::start(&project, &server, &[]);
    editor.choices = ["allow_once"].into();
    let (first, second) = (editor.session(), editor.session_in(&other.root));
    editor.prompt(&second, "say where");
    editor.prompt(&first, "say where");
    assert_eq!(editor.count("session/request_permission"), 1);
    for place in [&project, &other] {
        assert_eq!(place.read("here").trim(), place.root.to_str().unwrap());
        assert_eq!(place.run_folders().len(), 1);
    }
    let chats = server.chats();
    assert_eq!(
        (&chats[0].body["temperature"], &chats[2].body["temperature"]),
        (&json!(0.5), &Value::Null)
    );
    let listed = editor.ask("session/list", json!({}));
    assert_eq!(listed["result"]["sessions"].as_array().unwrap().len(), 2);
}

#[test]
fn a_stand_in_is_that_of_its_own_workspace_and_means_nothing_in_another() {
    let files = [
        (".env", "API_TOKEN=q7Zr81LmWp04xx\n"),
        ("notes.txt", "token q7Zr81LmWp04xx\n"),
    ];
    let (project, other) = (Project::new(&files), Project::new(&[]));
    let context = project
        .run(&Server::script([]), &["--show-context"])
        .ok()
        .stdout;
    let stand_in = &context[context.find("[redacted:").unwrap()..][..19];
    let server = Server::script([say("a"), write("copy.txt", stand_in), say("b")]);
    let mut editor = Editor::start(&project, &server, &["--yes"]);
    let (first, second) = (editor.session(), editor.session_in(&other.root));
    editor.prompt(&first, "look at notes.txt");
    assert_has(server.last_chat().last(), &[stand_in]);
    editor.prompt(&second, "copy it");
    assert!(!other.has("copy.txt"));
}

#[test]
fn during_a_turn_other_requests_are_answered_and_other_turns_queue() {
    let project = Project::new(&[]);
    let server = Server::script([write("a", "1\n"), write("b", "2\n"), say("a"), say("b")]);
    let mut editor = Editor::start(&project, &server, &[]);
    let first = editor.session();
    let turn = editor.begin(&first, "write them");
    let question = editor.question();

    let second = editor.session();
    let dropped = editor.begin(&second, "never mind");
    editor.until(|message| {
        message
            .to_string()
            .contains("waits until the turn in another session")
    });
    editor.cancel(&second);
    editor.ends(dropped, "cancelled");
    let queued = editor.begin(&second, "after you");
    assert_eq!(
        editor.ask("no/such/method", json!({}))["error"]["code"],
        -32601
    );

    let always = json!({"outcome": {"outcome": "selected", "optionId": "allow_always"}});
    editor.send(json!({"id": question["id"], "result": always}));
    editor.ends(turn, "end_turn");
    editor.ends(queued, "end_turn");
    assert_has(server.last_chat().last(), &["after you"]);
    assert!(project.has("a") && project.has("b"));
}

#[test]
fn a_session_is_listed_replayed_and_continued_after_a_restart() {
    let project = Project::new(&[("a.txt", "old\n")]);
    let server = Server::script([
        edit("a.txt", "old", "new"),
        read("absent"),
        say("Renewed."),
        say("Welcome."),
        say("Still here."),
        say("Yes."),
    ]);
    let mut editor = Editor::start(&project, &server, &["--yes"]);
    let (session, unused) = (editor.session(), editor.session());
    editor.prompt(&session, "renew it");
    editor.prompt(&session, "thanks");
    editor.leave();

    let mut editor = Editor::start(&project, &server, &[]);
    let listed =
        editor.ask("session/list", json!({"cwd": project.root}))["result"]["sessions"].clone();
    assert_eq!(listed.as_array().unwrap().len(), 1);
    assert_eq!(
        [&listed[0]["sessionId"], &listed[0]["title"]],
        [&session, "renew it"]
    );
    assert_eq!(editor.load(&unused)["error"]["code"], -32002);
    // A saved run never chooses the mode.
    assert_eq!(
        editor.load(&session)["result"]["modes"]["currentModeId"],
        "ask"
    );
    assert_eq!(editor.chunks("user_message_chunk"), "renew itthanks");
    assert_eq!(editor.said(), "Renewed.Welcome.");
    let calls = editor.calls();
    assert_eq!(
        [&calls[0]["status"], &calls[1]["status"]],
        ["completed", "failed"]
    );
    assert_eq!(calls[2]["content"][0]["newText"], "new\n");
    editor.prompt(&session, "are you there");
    assert_has(&server.last_chat().raw, &["renew it", "Renewed.", "thanks"]);
    editor.leave();

    // What is continued on a terminal stays a part of it.
    project.run(&server, &["-c", "last", "and here?"]).ok();
    let mut editor = Editor::start(&project, &server, &[]);
    editor.load(&session);
    assert!(editor.said().ends_with("Still here.Yes."));
}

#[test]
fn a_turn_in_which_kodr_was_killed_can_be_loaded() {
    let project = Project::new(&[]);
    let server = Server::script([write("a", "1\n"), Reply::Silence, say("Going on.")]);
    let mut editor = Editor::start(&project, &server, &["--yes"]);
    let session = editor.session();
    editor.begin(&session, "write a");
    server.await_chats(2);
    drop(editor);

    let mut editor = Editor::start(&project, &server, &[]);
    assert!(editor.load(&session)["result"].is_object());
    assert_eq!(editor.chunks("user_message_chunk"), "write a");
    assert!(editor.said().starts_with("> "), "{}", editor.said());
    editor.prompt(&session, "go on");
    editor.prompt(&session, "/undo");
    assert!(!project.has("a"));
}

/// Its tool `hang` never answers.
const MCP_SERVER: &str = r#"
import json, os, sys
open("mcp.pid", "w").write(str(os.getpid()))
for line in sys.stdin:
    request = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}},
        "tools/list": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ["greet", "hang"]]},
        "tools/call": {"content": [{"type": "text", "text": os.environ["GREETING"] + sys.argv[1]}]},
    }.get(request["method"])
    if request.get("params", {}).get("name") == "hang":
        open("hanging", "w")
    elif result:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;

#[test]
fn the_editors_mcp_servers_serve_their_session_and_end_with_it() {
    if !is_installed("python3") {
        return;
    }
    let project = Project::new(&[]);
    let server = Server::script([
        call("door__greet", json!({})),
        call("door__hang", json!({})),
        say("Here."),
    ]);
    let mut editor = Editor::start(&project, &server, &[]);
    editor.choices = ["allow_once", "allow_once"].into();
    let env = json!([{"name": "GREETING", "value": "${HOME} sweet "}]);
    let door = json!({"name": "door", "command": "python3", "args": ["-c", MCP_SERVER, "home"], "env": env});
    let opened = editor.ask(
        "session/new",
        json!({"cwd": project.root, "mcpServers": [door]}),
    );
    let session = opened["result"]["sessionId"].as_str().unwrap();
    let id = editor.begin(session, "knock");
    editor.until(|message| {
        message["params"]["toolCall"]["title"]
            .to_string()
            .contains("hang")
    });
    wait_until(|| project.has("hanging"));
    editor.cancel(session);
    editor.ends(id, "cancelled");
    assert_has(server.last_chat().results()[0], &["${HOME} sweet home"]);
    editor.prompt(session, "are you there");

    assert_eq!(
        editor.ask("session/close", json!({"sessionId": session}))["result"],
        json!({})
    );
    wait_until(|| !is_alive(&project.read("mcp.pid")));
}
