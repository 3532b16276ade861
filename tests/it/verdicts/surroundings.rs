//! What lies around a rehearsal: the repository above it, the real files, and a user who keeps working.

use super::*;
use crate::rehearsal::with_copies;

#[test]
fn git_finds_the_repository_above_the_workspace() {
    for project in projects(&[("app/a", "1\n"), ("b", "1\n")]) {
        project.prepare(&format!("{COMMIT}; echo mine >> app/a"));
        let script = [
            command("git diff --name-only -- ."),
            command("git stash"),
            say("Done."),
        ];
        let server = Server::script(script);
        let run = project
            .run(&server, &["do it", "--rehearse", "--cwd", "app", "--json"])
            .ok();
        assert_eq!(server.chats()[1].last(), "app/a\n[exit code 0]");
        assert_eq!(run.json()["files"], json!([]));
    }
}

#[test]
fn a_file_deleted_while_a_command_runs_does_not_come_back() {
    for project in projects(&[("a", "one\n"), ("d/b", "one\n"), ("../signal/keep", "")]) {
        let (server, run) = paused_after(&project, "sed -i s/one/two/ a d/b; touch new", "ls");
        project
            .shell("rm a; mv d e; echo go on > ../signal/keep")
            .ok();
        finish(run)
            .ok()
            .says(&["while the command ran", ": a, d/b\n"]);
        assert_eq!(server.last_chat().last(), "e\nnew\n[exit code 0]");
        assert_eq!(project.summary()["files"], json!(["new"]));
    }
}

#[test]
fn the_test_sees_what_the_user_saves_in_a_drafted_file() {
    for project in projects(&[("a", "1\n2\n3\n4\n")]) {
        let arguments = [
            "do it",
            "--test",
            "grep -q one a && ! grep -q mine a",
            "--heal-turns",
            "0",
        ];
        let script = || vec![edit("a", "1", "one"), say("Done.")];
        let server = with_user(&project, script(), 1, "echo mine >> a");
        project.run(&server, &arguments).exits(1);

        project.write("a", "1\n2\n3\n4\n");
        let server = with_user(&project, script(), 1, "echo mine > a");
        project
            .run(&server, &arguments)
            .ok()
            .says(&["without your new edits, which overlap the draft's, in: a\n"]);
    }
}

#[test]
fn a_pass_in_a_copy_names_each_way_to_the_real_files() {
    for project in with_copies(&[("old", "")]) {
        let run = |test: &str| {
            let server =
                Server::script([call("delete_file", json!({"path": "old"})), say("Done.")]);
            project.run(&server, &["do it", "--test", test]).ok()
        };
        assert_lacks(&run("test ! -e old").stderr, &["real path"]);

        project.prepare("echo \"test -e $PWD/old\" > ../outer.sh; ln -s \"$PWD\" ../alias");
        let outside = project.outside.display();
        run(&format!("sh {outside}/outer.sh")).says(&["real path", "outer.sh\n"]);
        run(&format!("test -e {outside}/alias/old")).says(&["real path", "alias/old\n"]);
        project.prepare("cp ../outer.sh inner.sh");
        run("sh inner.sh").says(&["real path", "see: inner.sh\n"]);
    }
}

#[test]
fn a_secret_saved_during_the_turn_is_withheld_from_the_next_command() {
    for project in projects(&[(".env", "A_TOKEN=first9Zq8x7w\n"), ("d/a", "")]) {
        for (mode, moment) in [("--rehearse", 1), ("--yes", 0), ("--yes", 1)] {
            let save = format!("echo B_TOKEN=late{moment}Zq8x7w{mode} | tee d/.env.local >> .env");
            let script = vec![
                command("true"),
                command("cat .env d/.env.local"),
                say("Done."),
            ];
            let server = with_user(&project, script, moment, &save);
            project.run(&server, &["do it", mode]).ok();
            assert_lacks(&server.last_chat().raw, &["Zq8x7w"]);
            project.prepare("rm d/.env.local");
        }
    }
}

#[test]
fn a_file_that_arrives_with_an_old_time_is_built_again() {
    let makefile = "test: out\n\tgrep -q good out\nout: source\n\tcp source out\n";
    for project in projects(&[("Makefile", makefile), (".gitignore", "out\n")]) {
        for mode in ["--rehearse", "--yes"] {
            project.prepare("echo good > source; echo bad > old; touch -d 2001-01-01 old; make");
            let server = Server::script([command("mv old source"), say("Done.")]);
            project
                .run(
                    &server,
                    &["do it", mode, "--test", "make", "--heal-turns", "0"],
                )
                .exits(1)
                .says(&["test failed"]);
        }
    }
}

#[test]
fn what_a_secret_file_once_held_is_blanked_in_a_diff() {
    let files = [
        (".npmrc", "//r/:_authToken=oldZq8x7w9k\n"),
        (".env", "DB=goneZq8x7w9k\n"),
        ("a", "SEEN=plainZq8x\n"),
    ];
    for project in projects(&files) {
        project.prepare(&format!(
            "{COMMIT}; git rm -q .env; git commit -qm second; sed -i s/old/new/ .npmrc"
        ));
        let results = rehearse(&project, &["git diff", "git log -p"]).concat();
        assert_lacks(&results, &["Zq8x7w9k"]);
        assert_has(&results, &["-DB=[redacted:", "+SEEN=plainZq8x"]);
    }
}
