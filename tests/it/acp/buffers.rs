//! Unsaved text in the editor: neither it nor an edit may overwrite the other.

use super::editor::{Editor, Saving};
use crate::support::*;

const SAVED: &str = "one\ntwo\nthree\nfour\n";
const TYPED: &str = "one\ntwo\nthree\nfour\nmine\n";
const BOTH: &str = "ONE\ntwo\nthree\nfour\nmine\n";

fn shout() -> Reply {
    edit("a.txt", "one", "ONE")
}

fn bytes(project: &Project, path: &str) -> Vec<u8> {
    std::fs::read(project.root.join(path)).unwrap()
}

#[test]
fn an_edit_starts_from_unsaved_text_and_undo_keeps_that_text() {
    for saving in [Saving::AsSent, Saving::Never] {
        let project = Project::new(&[("a.txt", SAVED)]);
        let server = Server::script([
            read("a.txt"),
            shout(),
            write("new/b.txt", "b\n"),
            command("cat a.txt"),
            say("Done."),
        ]);
        let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
        editor.saving = saving;
        editor.type_in("a.txt", TYPED);
        let session = editor.session();
        editor.prompt(&session, "shout in a.txt");
        assert_has(server.chats()[0].last(), &["mine"]);
        let last = server.last_chat();
        assert_eq!(last.results()[0], TYPED);
        assert_has(last.results()[3], &[BOTH]);
        assert_eq!([editor.buffer("a.txt"), &project.read("a.txt")], [BOTH; 2]);
        assert_eq!(
            [editor.buffer("new/b.txt"), &project.read("new/b.txt")],
            ["b\n"; 2]
        );
        assert_has(&editor.said(), &["your unsaved text in a.txt is saved"]);
        assert_lacks(
            &project.kodr(&["diff"]).ok().prints(&["+ONE"]).stdout,
            &["+mine"],
        );

        editor.type_in("a.txt", &format!("{BOTH}more\n"));
        editor.prompt(&session, "/undo");
        assert_eq!(
            [editor.buffer("a.txt"), &project.read("a.txt")],
            [&format!("{TYPED}more\n"); 2]
        );
        assert!(!project.has("new"));
    }
}

#[test]
fn a_folder_that_is_opened_through_a_link_keeps_that_name() {
    let project = Project::new(&[("a.txt", SAVED)]);
    let alias = project.outside.join("alias");
    std::os::unix::fs::symlink(&project.root, &alias).unwrap();
    let server = Server::script([shout(), say("Done.")]);
    let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
    editor.buffers.insert(alias.join("a.txt"), TYPED.into());
    let session = editor.session_in(&alias);
    editor.prompt(&session, "shout");
    assert_eq!(
        [
            &editor.buffers[&alias.join("a.txt")],
            &project.read("a.txt")
        ],
        [BOTH; 2]
    );
    assert_eq!(
        editor.calls()[0]["content"][0]["path"],
        json!(alias.join("a.txt"))
    );
}

#[test]
fn what_is_typed_while_a_question_waits_is_not_overwritten() {
    let project = Project::new(&[("a.txt", SAVED)]);
    let server = Server::script([shout(), shout(), say("Done.")]);
    let mut editor = Editor::with_buffers(&project, &server, &[]);
    let session = editor.session();
    let id = editor.begin(&session, "shout");
    let question = editor.question();
    editor.type_in("a.txt", TYPED);
    let always = json!({"outcome": {"outcome": "selected", "optionId": "allow_always"}});
    editor.send(json!({"id": question["id"], "result": always}));
    editor.ends(id, "end_turn");
    assert_has(server.last_chat().results()[0], &["changed a moment ago"]);
    assert_eq!([editor.buffer("a.txt"), &project.read("a.txt")], [BOTH; 2]);
}

#[test]
fn a_draft_is_applied_to_the_text_as_it_is_by_then() {
    let project = Project::new(&[("a.txt", SAVED)]);
    let server = Server::script([shout(), say("Done."), say("Yes.")]);
    let mut editor = Editor::with_buffers(&project, &server, &["--dry-run"]);
    editor.type_in("a.txt", TYPED);
    let session = editor.session();
    editor.prompt(&session, "shout");
    editor.prompt(&session, "is that all?");
    assert_eq!(
        (editor.count("fs/write_text_file"), project.read("a.txt")),
        (0, SAVED.into())
    );
    editor.type_in("a.txt", &format!("{TYPED}more\n"));
    editor.prompt(&session, "/apply");
    assert_eq!(
        [editor.buffer("a.txt"), &project.read("a.txt")],
        [&format!("{BOTH}more\n"); 2]
    );
}

#[test]
fn a_file_keeps_its_bytes_whatever_the_editor_makes_of_them() {
    let utf16 = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let cases: [(&[u8], Option<&str>, &[u8]); 6] = [
        (b"one\r\ntwo\r\n", None, b"ONE\r\ntwo\r\n"),
        (
            b"\xEF\xBB\xBFone\r\ntwo\nthree\r\n",
            Some("one\ntwo\nthree\nmine"),
            b"\xEF\xBB\xBFONE\r\ntwo\nthree\r\nmine\r\n",
        ),
        (b"one\ntwo", Some("one\ntwo\n"), b"ONE\ntwo"),
        (b"one\ncaf\xE9 noir\n", None, b"ONE\ncaf\xE9 noir\n"),
        (
            b"one\ncaf\xE9 noir\n",
            Some("one\ncafé noir\n"),
            b"ONE\ncaf\xE9 noir\n",
        ),
        (
            &utf16("\u{feff}one\r\né\r\n"),
            Some("one\né\nmine\n"),
            &utf16("\u{feff}ONE\r\né\r\nmine\r\n"),
        ),
    ];
    for (before, typed, after) in cases {
        let project = Project::new(&[]);
        project.write("a.txt", before);
        let server = Server::script([shout(), say("Done.")]);
        let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
        typed.inspect(|text| editor.type_in("a.txt", text));
        let session = editor.session();
        editor.prompt(&session, "shout");
        assert_eq!(bytes(&project, "a.txt"), after, "{}", editor.said());
        project.kodr(&["undo"]).ok();
        if !typed.is_some_and(|text| text.contains("mine")) {
            assert_eq!(bytes(&project, "a.txt"), before);
        }
    }
}

#[test]
fn what_the_editor_formats_as_it_saves_is_in_the_diff_and_can_be_undone() {
    let project = Project::new(&[("a.txt", "one\r\ntwo\r\n")]);
    let server = Server::script([shout(), say("Done.")]);
    let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
    editor.saving = Saving::Formatted(|text| text.replace("ONE", "ONE;"));
    let session = editor.session();
    editor.prompt(&session, "shout");
    assert_eq!(project.read("a.txt"), "ONE;\r\ntwo\r\n");
    project.kodr(&["diff"]).ok().prints(&["+ONE;"]);
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("a.txt"), "one\r\ntwo\r\n");
}

#[test]
fn a_buffer_that_lags_behind_a_command_does_not_take_its_work_back() {
    for (typed, expected) in [
        (SAVED, "ONE\ntwo\n3\nfour\n"),
        (TYPED, "ONE\ntwo\n3\nfour\nmine\n"),
    ] {
        let project = Project::new(&[("a.txt", SAVED)]);
        let by_command = command("sed s/three/3/ a.txt > b && mv b a.txt");
        let server = Server::script([by_command, say("Done."), shout(), say("Done.")]);
        let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
        editor.type_in("a.txt", typed);
        let session = editor.session();
        editor.prompt(&session, "use a digit");
        editor.prompt(&session, "shout");
        assert_eq!(
            [editor.buffer("a.txt"), &project.read("a.txt")],
            [expected; 2]
        );
    }
}

#[test]
fn unsaved_text_that_kodr_cannot_change_in_the_editor_stops_the_change() {
    let delete = call("delete_file", json!({"path": "a.txt"}));
    let cases: [(bool, &[u8], Reply, &str); 5] = [
        (
            true,
            SAVED.as_bytes(),
            call("move_file", json!({"path": "a.txt", "to": "b.txt"})),
            "a.txt",
        ),
        (false, SAVED.as_bytes(), shout(), "a.txt"),
        (true, b"one\ncaf\xE9\n", shout(), "a.txt"),
        (true, SAVED.as_bytes(), delete, "a.txt"),
        (
            true,
            SAVED.as_bytes(),
            write("never-saved.md", "theirs\n"),
            "never-saved.md",
        ),
    ];
    for (can_write, before, change, typed_in) in cases {
        let project = Project::new(&[]);
        project.write("a.txt", before);
        let files = project.snapshot();
        let server = Server::script([change, say("I cannot.")]);
        let fs = json!({"readTextFile": true, "writeTextFile": can_write});
        let mut editor = Editor::offering(&project, &server, &["--yes"], fs);
        editor.type_in(typed_in, TYPED);
        let session = editor.session();
        editor.prompt(&session, "change it");
        assert_has(
            server.last_chat().results()[0],
            &["unsaved text", "save it first"],
        );
        assert_eq!(
            (editor.buffer(typed_in), project.snapshot()),
            (TYPED, files)
        );
        assert_eq!(project.summary()["files"], json!([]));
    }
}

#[test]
fn an_editor_that_refuses_a_write_leaves_nothing_behind() {
    let project = Project::new(&[("a.txt", SAVED)]);
    let files = project.snapshot();
    let server = Server::script([shout(), write("new/b.txt", "b\n"), say("I cannot.")]);
    let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
    editor.saving = Saving::Refused;
    let session = editor.session();
    editor.prompt(&session, "shout");
    assert_has(
        server.last_chat().results()[0],
        &["a.txt was not written", "not today"],
    );
    assert_eq!(project.snapshot(), files);
    assert_eq!(project.summary()["applied"], false);
}

#[test]
fn a_write_that_is_cancelled_on_its_way_is_on_record_and_is_not_lost() {
    let project = Project::new(&[("a.txt", SAVED)]);
    let server = Server::script([shout(), read("a.txt"), say("It is there.")]);
    let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
    editor.type_in("a.txt", TYPED);
    let session = editor.session();
    editor.cancel_at_write(&session, "shout");
    assert_eq!(project.read("a.txt"), BOTH);
    editor.prompt(&session, "did it work?");
    assert_eq!(server.last_chat().results()[1], BOTH);
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("a.txt"), TYPED);
}

#[test]
fn a_buffer_that_kodr_has_not_seen_is_never_replaced() {
    for can_read in [true, false] {
        let project = Project::new(&[("a.txt", SAVED)]);
        let server = Server::script([shout(), say("Done.")]);
        let fs = json!({"readTextFile": can_read, "writeTextFile": true});
        let mut editor = Editor::offering(&project, &server, &["--yes"], fs);
        editor.fails_to_read = true;
        editor.type_in("a.txt", TYPED);
        let session = editor.session();
        editor.prompt(&session, "shout");
        assert_eq!(
            [editor.buffer("a.txt"), &project.read("a.txt")],
            [TYPED, "ONE\ntwo\nthree\nfour\n"]
        );
        assert_eq!(
            editor.said().contains("a.txt is used as it is on disk"),
            can_read
        );
        assert_eq!(editor.count("fs/read_text_file") > 0, can_read);
    }
}

#[test]
fn a_client_that_reads_the_disk_and_writes_the_buffer_is_sent_no_write() {
    let project = Project::new(&[("a.txt", SAVED)]);
    let server = Server::script([shout(), say("Done.")]);
    let mut editor = Editor::start(&project, &server, &["--yes"]);
    let (fs, info) = (
        json!({"readTextFile": true, "writeTextFile": true}),
        json!({"name": "CodeCompanion.nvim"}),
    );
    editor.ask(
        "initialize",
        json!({"protocolVersion": 1, "clientCapabilities": {"fs": fs}, "clientInfo": info}),
    );
    let session = editor.session();
    editor.prompt(&session, "shout");
    assert_eq!(project.read("a.txt"), "ONE\ntwo\nthree\nfour\n");
    assert_eq!(editor.count("fs/write_text_file"), 0);
}

#[test]
fn the_editor_is_asked_for_no_secret_and_not_for_every_file() {
    let project = Project::new(&[(".env", "A=1\n"), (".gitignore", "x\n")]);
    for number in 0..200 {
        project.write(&format!("f{number}.txt"), "filler words\n".repeat(100));
    }
    let server = Server::script([
        call("search", json!({"pattern": "needle"})),
        read(".env"),
        say("None."),
    ]);
    let mut editor = Editor::with_buffers(&project, &server, &[]);
    let session = editor.session();
    editor.prompt(&session, "is there a needle in f7.txt?");
    assert!((1..100).contains(&editor.count("fs/read_text_file")));
    assert!(
        !editor
            .heard
            .iter()
            .any(|message| message["params"]["path"].to_string().contains(".env"))
    );
}
