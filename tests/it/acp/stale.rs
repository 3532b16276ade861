//! The buffer and the disk each change while kodr is not looking, and neither change may be lost.

use super::editor::Editor;
use crate::support::*;

const SAVED: &str = "red\ngreen\nblue\nblack\n";
const TYPED: &str = "red\ngreen\nblue\nblack\nmine\n";
const PULLED: &str = "red\ngreen\npulled\nblack\n";

fn shout(path: &str) -> Reply {
    edit(path, "red", "RED")
}

#[test]
fn a_stale_buffer_does_not_overwrite_another_programs_change() {
    for (shown, expected) in [(SAVED, "RED\nGREEN\npulled\nblack\n"), (TYPED, PULLED)] {
        let project = Project::new(&[("a.txt", SAVED)]);
        let again = edit("a.txt", "green", "GREEN");
        let server = Server::script([say("Colours."), shout("a.txt"), again, say("Done.")]);
        let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
        editor.type_in("a.txt", shown);
        let session = editor.session();
        editor.prompt(&session, "what is in a.txt?");
        project.write("a.txt", PULLED);
        editor.prompt(&session, "shout");
        assert_eq!(
            [editor.buffer("a.txt"), &project.read("a.txt")],
            [shown, expected]
        );
        assert_has(&editor.said(), &["the editor still shows the older text"]);
    }
}

#[test]
fn what_the_disk_had_is_kept_when_unsaved_text_replaces_it() {
    let project = Project::new(&[("a.txt", PULLED)]);
    let server = Server::script([shout("a.txt"), say("Done.")]);
    let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
    editor.type_in("a.txt", TYPED);
    let session = editor.session();
    editor.prompt(&session, "shout");
    let said = editor.said();
    let copy = said
        .split_whitespace()
        .find(|word| word.starts_with(".kodr/"));
    assert_eq!(project.read(copy.expect(&said)), PULLED);
}

#[test]
fn what_is_typed_while_another_file_is_saved_is_not_overwritten() {
    let project = Project::new(&[("a.txt", SAVED), ("b.txt", SAVED)]);
    let server = Server::script([shout("a.txt"), shout("b.txt"), say("Done.")]);
    let mut editor = Editor::with_buffers(&project, &server, &["--dry-run"]);
    let session = editor.session();
    editor.prompt(&session, "shout");
    editor.typed_during_write = Some(("b.txt", TYPED));
    editor.prompt(&session, "/apply");
    assert_eq!(editor.buffer("b.txt"), TYPED);
    assert_has(&editor.said(), &["b.txt changed while"]);
    editor.prompt(&session, "/apply");
    assert_eq!(
        [project.read("a.txt"), project.read("b.txt")],
        [SAVED, TYPED].map(|text| text.replace("red", "RED"))
    );
}

#[test]
fn a_write_that_the_editor_never_takes_keeps_a_commands_earlier_change() {
    let project = Project::new(&[("a.txt", SAVED)]);
    let by_command = command("sed s/blue/pulled/ a.txt > b && mv b a.txt");
    let server = Server::script([
        by_command,
        shout("a.txt"),
        read("a.txt"),
        say("It is there."),
    ]);
    let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
    editor.type_in("a.txt", TYPED);
    let session = editor.session();
    editor.cancel_at_write(&session, "shout");
    editor.prompt(&session, "did it work?");
    assert_eq!(
        server.last_chat().last(),
        "RED\ngreen\npulled\nblack\nmine\n"
    );
}

#[test]
fn a_file_that_was_moved_can_be_typed_in_and_edited() {
    let project = Project::new(&[("a.txt", SAVED)]);
    let rename = call("move_file", json!({"path": "a.txt", "to": "b.txt"}));
    let server = Server::script([rename, say("Moved."), shout("b.txt"), say("Done.")]);
    let mut editor = Editor::with_buffers(&project, &server, &["--yes"]);
    let session = editor.session();
    editor.prompt(&session, "rename it");
    assert_eq!(editor.calls()[0]["kind"], "move");
    editor.type_in("b.txt", TYPED);
    editor.prompt(&session, "shout");
    assert_eq!(project.read("b.txt"), TYPED.replace("red", "RED"));
    assert!(!project.has("a.txt"));
}
