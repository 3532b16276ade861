//! A mode that is chosen in the middle of a turn, and the reasons that a turn gives for its end.

use super::PNG;
use super::editor::Editor;
use crate::support::*;
use std::sync::mpsc::channel;

/// Chooses `mode` while the model thinks about its first reply, which writes the file `a`.
fn change_mode(project: &Project, flag: &str, mode: &str) -> (Editor, String, u64) {
    let (go_on, held) = channel();
    let (tell, asked) = channel();
    let mut replies = [
        write("a", "1\n"),
        say("Done."),
        write("b", "2\n"),
        say("Done."),
    ]
    .into_iter();
    let server = Server::new(move |request| {
        if request.body["messages"].is_null() {
            return http(404, "");
        }
        // Once the mode is chosen, both channels are closed, and no later reply is held.
        let _ = tell.send(());
        let _ = held.recv();
        replies.next().unwrap()
    });
    let mut editor = Editor::start(project, &server, &[flag]);
    let session = editor.session();
    let id = editor.begin(&session, "write it");
    asked.recv().unwrap();
    let answer = editor.ask(
        "session/set_mode",
        json!({"sessionId": session, "modeId": mode}),
    );
    assert_eq!(answer["result"], json!({}));
    go_on.send(()).unwrap();
    (editor, session, id)
}

#[test]
fn ask_and_yes_hold_at_once_in_the_middle_of_a_turn() {
    for (flag, mode, is_written) in [("--yes", "ask", false), ("--ask", "yes", true)] {
        let project = Project::new(&[]);
        let (mut editor, _, id) = change_mode(&project, flag, mode);
        editor.choices = ["reject_once"].into();
        editor.ends(id, "end_turn");
        assert_eq!(project.has("a"), is_written);
    }
}

#[test]
fn a_mode_that_changes_nothing_stops_a_turn_that_does() {
    let project = Project::new(&[]);
    let (mut editor, session, id) = change_mode(&project, "--yes", "dry-run");
    editor.ends(id, "cancelled");
    editor.prompt(&session, "go on");
    editor.prompt(&session, "and the other");
    assert_has(
        &editor.said(),
        &["cannot go on in mode dry-run", "Nothing was written"],
    );
    assert!(!project.has("a") && !project.has("b"));
}

#[test]
fn a_dry_run_stays_one_until_its_turn_has_ended() {
    let project = Project::new(&[]);
    let (mut editor, session, id) = change_mode(&project, "--dry-run", "yes");
    editor.ends(id, "end_turn");
    assert_has(&editor.said(), &["mode yes begins with your next message"]);
    assert!(!project.has("a"));
    editor.prompt(&session, "and the other");
    assert!(project.has("a") && project.has("b"));
}

#[test]
fn replies_that_are_cut_for_length_end_the_turn_with_max_tokens() {
    let project = Project::new(&[]);
    let server = Server::script(["One", "Two", "Three"].map(|text| say(text).finish("length")));
    let mut editor = Editor::start(&project, &server, &[]);
    let session = editor.session();
    let id = editor.begin(&session, "count");
    editor.ends(id, "max_tokens");
    // Markdown sees a quotation only at the start of a line.
    assert_has(&editor.said(), &["Three\n\n> after 2 nudges"]);
}

#[test]
fn an_image_alone_gives_its_session_a_title() {
    let project = Project::new(&[]);
    let server = Server::script([say("A dot.")]);
    let mut editor = Editor::start(&project, &server, &[]);
    let session = editor.session();
    let image = json!({"type": "image", "mimeType": "image/png", "data": PNG});
    let id = editor.request(
        "session/prompt",
        json!({"sessionId": session, "prompt": [image]}),
    );
    editor.ends(id, "end_turn");
    let listed = editor.ask("session/list", json!({"cwd": project.root}));
    assert_eq!(listed["result"]["sessions"][0]["title"], "image 1");
}
