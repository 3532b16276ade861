//! Build tools see true times, and their output lasts.

use super::*;
use std::io::Write;

/// `copy` is build output, and the test reads only that.
const MAKEFILE: (&str, &str) = (
    "Makefile",
    "test: copy\n\t@grep good copy\ncopy: source\n\tcp source copy\n",
);

#[test]
fn build_output_never_looks_fresher_than_the_draft() {
    for ignored in ["", "copy\n"] {
        for project in projects(&[MAKEFILE, ("source", "good\n"), (".gitignore", ignored)]) {
            project.prepare("make");
            let server = Server::script([
                write("source", "bad"),
                say("Done."),
                write("source", "worse"),
                say("Done."),
            ]);
            project
                .run(&server, &["do it", "--test", "make", "--heal-turns", "1"])
                .exits(1);
        }
    }
}

#[test]
fn a_file_that_is_changed_back_is_built_again() {
    for project in projects(&[MAKEFILE, ("source", "bad\n"), (".gitignore", "copy\n")]) {
        let server = Server::script([
            edit("source", "bad", "good"),
            command("make"),
            edit("source", "good", "bad"),
            say("Done."),
        ]);
        project
            .run(
                &server,
                &["do it", "--rehearse", "--test", "make", "--heal-turns", "0"],
            )
            .exits(1);
        assert_has(server.chats()[2].last(), &["good", "[exit code 0]"]);
    }
}

#[test]
fn stale_output_in_a_continued_draft_is_built_again() {
    let makefile = (
        "Makefile",
        "test: z\n\t@grep good z\nz: source\n\tcp source z\n",
    );
    for project in projects(&[makefile, ("source", "good\n")]) {
        let server = Server::script([
            command("make"),
            edit("source", "good", "bad"),
            say("Done."),
            say("Done."),
        ]);
        project.run(&server, &["do it", "--rehearse"]).ok();
        project
            .run(
                &server,
                &["check", "-c", "--test", "make", "--heal-turns", "0"],
            )
            .exits(1);
        project.kodr(&["apply"]).ok();
        project.shell("make").exits(2);
    }
}

#[test]
fn a_makefile_with_absolute_paths_does_not_pass_on_the_old_build() {
    for project in projects(&[("source", "good\n"), (".gitignore", "copy\n")]) {
        let source = project.root.join("source");
        project.write(
            "Makefile",
            MAKEFILE.1.replace("source", &source.to_string_lossy()),
        );
        project.prepare("make");
        let server = Server::script([
            edit("source", "good", "bad"),
            say("Done."),
            edit("source", "bad", "good too"),
            say("Done."),
        ]);
        let summary = project
            .run(&server, &["do it", "--test", "make", "--json"])
            .ok()
            .json();
        assert_eq!(summary["test"], json!({"passed": true, "heal_turns": 1}));
    }
}

#[test]
fn a_quick_edit_of_the_same_size_does_not_fool_pythons_cache() {
    for project in projects(&[("m.py", "X = 10\n")]) {
        let compile = command("/usr/bin/python3 -m py_compile m.py");
        let server = Server::script([
            edit("m.py", "10", "1"),
            compile,
            edit("m.py", "1", "2"),
            say("Done."),
        ]);
        let test = "/usr/bin/python3 -c 'import m; assert m.X == 1'";
        project
            .run(
                &server,
                &["do it", "--rehearse", "--test", test, "--heal-turns", "0"],
            )
            .exits(1);
    }
}

#[test]
fn build_output_lasts_across_the_turns_of_a_chat() {
    let makefile = "out: source\n\tcp source out\n\techo built >> log\n";
    for project in projects(&[
        ("Makefile", makefile),
        ("source", "1\n"),
        (".gitignore", "out\nlog\n"),
    ]) {
        let build = || command("make -s; cat log out");
        let server = Server::script([
            edit("source", "1", "22"),
            build(),
            say("One."),
            build(),
            say("Two."),
        ]);
        let mut chat = project.command(&server, &["chat", "--rehearse"]);
        let mut chat = chat.stdin(std::process::Stdio::piped()).spawn().unwrap();
        chat.stdin
            .take()
            .unwrap()
            .write_all(b"build it\nbuild it again\n")
            .unwrap();
        finish(chat).ok();
        assert_eq!(server.last_chat().last(), "built\n22\n[exit code 0]");
        assert!(!project.has("out"));
    }
}
