//! A cancel in each kind of wait, and an editor that goes away. Each wait here would last for ever, or past the test's
//! patience, if kodr did not notice.

use super::editor::Editor;
use crate::support::*;

const ENDLESS: &str = "sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; echo half > done; wait";

pub fn is_alive(pid: &str) -> bool {
    let state = std::process::Command::new("ps")
        .args(["-o", "stat=", "-p", pid.trim()])
        .output()
        .unwrap();
    !matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
}

/// Cancels a turn once its real command has made the file `ready`. Also gives the session.
fn cancelled_when_ready(project: &Project, server: &Server) -> (Editor, String) {
    let mut editor = Editor::start(project, server, &["--yes"]);
    let session = editor.session();
    let id = editor.begin(&session, "run it");
    wait_until(|| project.has("ready"));
    editor.cancel(&session);
    editor.ends(id, "cancelled");
    (editor, session)
}

fn flood() -> Reply {
    let words: String = (0..2000)
        .map(|n| event(json!({"content": format!("w{n} ")}), None))
        .collect();
    stream(&[&words, ": still here\n\n"], End::Repeat(0))
}

#[test]
fn a_cancel_ends_each_wait_on_the_server_and_the_next_prompt_works() {
    let half = event(json!({"content": "Let me"}), None);
    let waits = [
        Reply::Silence,
        stream(&[&half], End::Hang),
        flood(),
        http(429, "slow down").header("Retry-After: 110"),
    ];
    for wait in waits {
        let project = Project::new(&[]);
        let server = Server::script([wait, say("Here.")]);
        let mut editor = Editor::start(&project, &server, &[]);
        let session = editor.session();
        let id = editor.begin(&session, "first");
        server.await_chats(1);
        editor.cancel(&session);
        // It comes in the same breath, and the cancel is not meant for it.
        let next = editor.begin(&session, "second");
        editor.ends(id, "cancelled");
        editor.ends(next, "end_turn");
        assert!(editor.said().ends_with("Here."));
        assert_has(
            &project.kodr(&["prompt-history"]).stdout,
            &["interrupted", "complete"],
        );
    }
}

#[test]
fn a_cancel_ends_a_command_whose_work_can_still_be_undone() {
    let project = Project::new(&[]);
    let server = Server::script([command(ENDLESS), say("Here.")]);
    let mut editor = Editor::start(&project, &server, &["--yes"]);
    let session = editor.session();
    editor.cancel(&session); // With no turn, it means nothing.
    let id = editor.begin(&session, "run it");
    editor.until(|message| message["params"]["update"]["kind"] == "execute");
    wait_until(|| project.has("done"));
    editor.cancel(&session);
    editor.ends(id, "cancelled");
    wait_until(|| !is_alive(&project.read("pid")));
    assert_eq!(editor.calls()[0]["status"], "failed");
    editor.prompt(&session, "/undo");
    assert!(!project.has("done"));
    editor.prompt(&session, "are you there");
}

#[test]
fn a_cancel_does_not_wait_for_a_command_that_is_slow_to_end() {
    let project = Project::new(&[]);
    // The usual two seconds between TERM and KILL would be enough for it.
    let server = Server::script([command(
        "trap 'sleep 1.7; touch late' TERM; touch ready; sleep 600 & wait",
    )]);
    let _editor = cancelled_when_ready(&project, &server);
    assert!(!project.has("late"));
}

#[test]
fn a_cancel_ends_a_question_and_a_late_yes_counts_for_nothing() {
    let project = Project::new(&[]);
    let server = Server::script([write("a", "1\n"), write("b", "2\n")]);
    let mut editor = Editor::start(&project, &server, &[]);
    let session = editor.session();
    let id = editor.begin(&session, "write a");
    let first = editor.question();
    editor.cancel(&session);
    editor.ends(id, "cancelled");

    editor.heard.clear();
    let id = editor.begin(&session, "write b");
    let second = editor.question();
    let yes = json!({"outcome": {"outcome": "selected", "optionId": "allow_once"}});
    editor.send(json!({"id": first["id"], "result": yes}));
    editor.send(json!({"id": second["id"], "result": {"outcome": {"outcome": "cancelled"}}}));
    editor.ends(id, "cancelled");
    assert!(!project.has("a") && !project.has("b"));
}

#[test]
fn an_editor_that_has_stopped_reading_can_cancel_and_loses_no_line() {
    let project = Project::new(&[]);
    let noisy = "echo $$ > pid.tmp; mv pid.tmp pid; for n in $(seq 80); do seq -f %0500g 40; sleep 0.02; done; \
                 touch full; sleep 600";
    let server = Server::script([command(noisy), say("Here.")]);
    let mut editor = Editor::start(&project, &server, &["--yes"]);
    let session = editor.session();
    let id = editor.begin(&session, "run it");
    wait_until(|| project.has("pid"));
    // The command is held up once the pipes are full. If the machine is slow, the cancel only comes before that.
    std::thread::sleep(std::time::Duration::from_secs(1));
    editor.cancel(&session);
    wait_until(|| !is_alive(&project.read("pid")));
    editor.ends(id, "cancelled");
    editor.prompt(&session, "are you there");
}

#[test]
fn when_the_editor_goes_the_run_is_saved_and_no_child_is_left() {
    for way in ["input", "TERM", "HUP"] {
        let project = Project::new(&[]);
        let server = Server::script([command(ENDLESS)]);
        let mut editor = Editor::start(&project, &server, &["--yes"]);
        let session = editor.session();
        editor.begin(&session, "run it");
        editor.begin(&session, "this one never begins");
        wait_until(|| project.has("done"));
        if way == "input" {
            assert_eq!(editor.leave(), Some(0));
        } else {
            signal(&editor.child, way);
            assert_eq!(editor.exit_code(), Some(130));
        }
        wait_until(|| !is_alive(&project.read("pid")));
        assert_eq!(project.run_folders().len(), 1);
        assert_eq!(project.summary()["status"], "interrupted");
        project.kodr(&["undo"]).ok();
        assert!(!project.has("done"));
    }
}

#[test]
fn an_editor_may_go_during_a_question_or_with_its_output_unread() {
    for reply in [write("a", "1\n"), flood()] {
        let project = Project::new(&[]);
        let server = Server::script([reply]);
        let mut editor = Editor::start(&project, &server, &[]);
        let session = editor.session();
        editor.begin(&session, "go on then");
        editor.until(|message| {
            message["method"] == "session/request_permission" || message.to_string().contains("w5 ")
        });
        assert_eq!(editor.leave(), Some(0));
        assert_eq!(project.summary()["status"], "interrupted");
        assert!(!project.has("a"));
    }
}

#[test]
fn a_session_opens_while_the_server_is_down_and_its_turn_says_so() {
    let project = Project::new(&[]);
    let mut server = Server::script([]);
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    server.url = format!("http://{closed}/v1");
    let mut editor = Editor::start(&project, &server, &["--retries", "0"]);
    let session = editor.session();
    for _ in 0..2 {
        let id = editor.begin(&session, "anyone there?");
        let error = editor.answer_to(id)["error"].clone();
        assert_eq!(error["code"], -32603);
        assert_has(error["message"].as_str().unwrap(), &[&closed.to_string()]);
    }
    assert_eq!(editor.leave(), Some(0));
}

#[test]
fn requests_are_answered_even_if_the_input_has_ended_behind_them() {
    let project = Project::new(&[]);
    let server = Server::script([]);
    let request = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": 1}});
    project.write("requests", request.to_string());
    let mut command = project.command(&server, &["acp"]);
    command.stdin(std::fs::File::open(project.root.join("requests")).unwrap());
    let answer = finish(command.spawn().unwrap()).ok().json();
    assert_eq!(
        (&answer["id"], &answer["result"]["agentInfo"]["name"]),
        (&json!(0), &json!("kodr"))
    );
}

#[test]
fn an_mcp_server_on_http_is_told_of_a_cancel_after_the_editor_is_answered() {
    let project = Project::new(&[]);
    let root = project.root.clone();
    let wiki = Server::new(move |request| {
        let result = match request.body["method"].as_str() {
            Some("initialize") => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}})
            }
            Some("tools/list") => json!({"tools": [{"name": "look"}]}),
            Some("tools/call") => return Reply::Silence,
            Some("notifications/cancelled") => {
                // A turn writes its summary as it ends. If kodr told the server first, it would be waiting here.
                let run = std::fs::read_dir(root.join(".kodr/runs"))
                    .unwrap()
                    .next()
                    .unwrap()
                    .unwrap();
                let summary = std::fs::read_to_string(run.path().join("summary.json"));
                std::fs::write(
                    root.join("when-told"),
                    summary.unwrap_or("not ended".into()),
                )
                .unwrap();
                return Reply::Silence;
            }
            _ => return http(202, ""),
        };
        http(
            200,
            json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}),
        )
    });
    let server = Server::script([call("wiki__look", json!({})), say("Here.")]);
    let mut editor = Editor::start(&project, &server, &["--yes"]);
    let headers = json!([{"name": "X-Team", "value": "blue"}]);
    let named = json!({"type": "http", "name": "wiki", "url": wiki.url, "headers": headers});
    let opened = editor.ask(
        "session/new",
        json!({"cwd": project.root, "mcpServers": [named]}),
    );
    let session = opened["result"]["sessionId"].as_str().unwrap();
    let id = editor.begin(session, "look it up");
    wait_until(|| {
        wiki.requests()
            .iter()
            .any(|request| request.body["method"] == "tools/call")
    });
    editor.cancel(session);
    editor.ends(id, "cancelled");
    wait_until(|| project.has("when-told") && !project.read("when-told").is_empty());
    assert_has(&project.read("when-told"), &["interrupted"]);
    assert_has(&wiki.requests()[0].headers, &["x-team: blue"]);
    editor.prompt(session, "are you there");
}

#[test]
fn an_editor_that_floods_kodr_ends_it_and_the_run_is_saved() {
    let project = Project::new(&[]);
    let server = Server::script([Reply::Silence]);
    let mut editor = Editor::start(&project, &server, &[]);
    let session = editor.session();
    editor.begin(&session, "first");
    server.await_chats(1);
    // The last of these is the first over the limit, so kodr has read them all before it closes its input.
    for _ in 0..4097 {
        editor.begin(&session, "more");
    }
    assert_eq!(editor.exit_code(), Some(1));
    assert_eq!(project.summary()["status"], "interrupted");
}

#[test]
fn a_cancel_is_answered_before_a_long_scan_ends_and_nothing_is_lost() {
    let project = Project::new(&[(".env", "A=1\n")]);
    for number in 0..1500 {
        project.write(
            &format!("d/{number}"),
            format!("{number}\n").repeat(number % 200),
        );
    }
    let before = project.snapshot();
    // It takes all of the time that it gets to end, and then the scan has much to read.
    let script = "trap '' TERM; mv d e; echo B=2 >> .env; touch ready; sleep 600";
    let server = Server::script([command(script)]);
    let (mut editor, session) = cancelled_when_ready(&project, &server);
    assert_eq!(editor.calls()[0]["status"], "failed");

    // This is answered once the turn has ended. No update may come between an answer and the next prompt.
    editor.heard.clear();
    editor.ask("session/list", json!({}));
    assert_eq!(editor.heard.len(), 1, "{:?}", editor.heard);
    editor.prompt(&session, "/undo");
    assert_has(
        &editor.said(),
        &["the command changed what undo cannot restore: .env"],
    );
    project.write(".env", "A=1\n");
    assert!(project.snapshot() == before);
}

#[test]
fn what_a_stopped_command_has_changed_is_shown_as_one_call() {
    let project = Project::new(&[]);
    for number in 0..1500 {
        project.write(&format!("d/{number}"), "old\n");
    }
    let script = "trap '' TERM; for f in d/*; do echo new >> $f; done; touch ready; sleep 600";
    let server = Server::script([command(script), say("Yes.")]);
    let (mut editor, session) = cancelled_when_ready(&project, &server);
    editor.prompt(&session, "are you there");
    let heard: Vec<String> = editor.heard.iter().map(ToString::to_string).collect();
    assert!(heard.len() < 50, "{}", heard.len());
    assert_has(&heard.concat(), &["more files, which /diff shows"]);
}

#[test]
fn pieces_that_arrive_together_leave_together_and_none_waits_for_the_next() {
    let project = Project::new(&[]);
    let piece = |field: &str, n| event(json!({field: format!("w{n} ")}), None);
    let thoughts = (0..1000).map(|n| piece("reasoning_content", n));
    let pieces: String = thoughts
        .chain((0..1000).map(|n| piece("content", n)))
        .collect();
    let server = Server::script([stream(&[&pieces], End::Hang)]);
    let mut editor = Editor::start(&project, &server, &[]);
    let session = editor.session();
    editor.begin(&session, "go on");
    editor.until(|message| {
        let update = &message["params"]["update"];
        update["sessionUpdate"] == "agent_message_chunk" && update.to_string().contains("w999")
    });
    let words: String = (0..1000).map(|n| format!("w{n} ")).collect();
    assert_eq!(editor.chunks("agent_thought_chunk").trim(), words.trim());
    assert_eq!(editor.said().trim(), words.trim());
    assert!(editor.heard.len() < 500, "{}", editor.heard.len());
}
