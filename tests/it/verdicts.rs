//! A pass in a rehearsal is a pass of the diff, under each confinement.

mod builds;
mod surroundings;

use crate::rehearsal::{projects, rehearse};
use crate::support::*;

const COMMIT: &str = "git init -q; git config user.name T; git config user.email t@example.invalid; \
    git add .; git commit -qm first";

/// A server whose replies are `script`. Before it sends reply number `moment`, the user runs `save`.
fn with_user(project: &Project, script: Vec<Reply>, moment: usize, save: &str) -> Server {
    let mut user = project.program("sh");
    user.args(["-c", save]);
    let mut replies = script.into_iter().enumerate();
    Server::new(move |_| {
        let (number, reply) = replies.next().unwrap();
        assert!(number != moment || user.status().unwrap().success());
        reply
    })
}

/// Starts a rehearsal of two commands. It returns once the `first` has done its work, and is waiting for something to
/// be written to ../signal/keep.
fn paused_after(project: &Project, first: &str, second: &str) -> (Server, std::process::Child) {
    // The command says so by the name of a process, which is the one thing that gets out.
    let marker = format!("paused-{}", project.outside.file_name().unwrap().display());
    let wait = "until [ -s \"$1\" ]; do sleep .01; done";
    let script = format!("{first}; name={marker}; sh -c '{wait}' \"$name!\" ../signal/keep");
    let server = Server::script([command(&script), command(second), say("Done.")]);
    let mut run = project.command(&server, &["do it", "--rehearse"]);
    let run = run.spawn().unwrap();
    wait_until(|| {
        let processes = project.shell("ps -ww -e -o args=").stdout;
        processes.contains(&format!("{marker}!"))
    });
    (server, run)
}

#[test]
fn a_failure_that_no_repair_changes_is_given_the_rehearsals_limits() {
    for project in projects(&[("a", "one\n")]) {
        let run = |test| {
            let server = Server::script([edit("a", "one", "two"), say("Done.")]);
            project
                .run(&server, &["do it", "--test", test, "--heal-turns", "0"])
                .exits(1)
        };
        run("date +%N; false").says(&["if the test passes outside kodr", "--allow-network"]);
        assert_lacks(&run("cat a; false").stderr, &["--allow-network"]);
    }
}

#[test]
fn a_pass_names_what_apply_would_not_deliver() {
    let cases = [
        ("mkdir out; touch out/flag", "test -e out/flag", "out/"),
        ("git tag v1", "git rev-parse v1", ".git/"),
        ("rm lock", "test ! -e lock", "lock"),
        ("mkfifo pipe", "test -p pipe", "pipe"),
        (
            "touch \"${TMPDIR:-$HOME}/flag\"",
            "test -e \"${TMPDIR:-$HOME}/flag\"",
            "/flag",
        ),
    ];
    for project in projects(&[(".gitignore", "out/\nlock\n"), ("lock", "")]) {
        project.prepare(COMMIT);
        for (script, test, name) in cases {
            let server = Server::script([command(script), say("Done.")]);
            let run = project
                .run(&server, &["do it", "--rehearse", "--test", test, "--json"])
                .ok();
            let caveat = run.json()["caveats"][0].as_str().unwrap().to_owned();
            assert!(
                caveat.contains("apply does not deliver") && caveat.ends_with(name),
                "{caveat}"
            );
            run.says(&[&caveat]);
        }
        // Nothing is named that is gone again, or that only looked.
        let server = Server::script([
            command("git status; mkdir out; touch out/a"),
            command("rm -r out"),
            say("Done."),
        ]);
        let run = project
            .run(&server, &["do it", "--rehearse", "--test", "true"])
            .ok();
        assert_lacks(&run.stderr, &["may rest"]);
    }
}

#[test]
fn an_empty_folder_that_the_test_needs_is_delivered() {
    for project in projects(&[("a", "1\n")]) {
        let (make, remove) = (command("mkdir -p logs/today spare"), command("rmdir spare"));
        let server = Server::script([
            make,
            remove,
            edit("a", "1", "2"),
            say("Done."),
            say("Done."),
        ]);
        let test = "test -d logs/today -a ! -e spare";
        project
            .run(&server, &["do it", "--rehearse", "--test", test])
            .ok();
        project.run(&server, &["again", "-c", "--test", test]).ok();
        project.kodr(&["apply", "--test", test]).ok();
    }
}

#[test]
fn a_pass_on_what_an_earlier_run_of_the_test_left_says_so() {
    for project in projects(&[(".gitignore", "flag\nlog\n")]) {
        let server = Server::script([say("Done."), say("Done.")]);
        let test = "date > log; test -e flag || { touch flag; false; }";
        project
            .run(&server, &["do it", "--test", test])
            .ok()
            .says(&["does not deliver: flag\n"]);
        // A folder or a file that is not ignored is simply taken away.
        project
            .run(
                &server,
                &[
                    "do it",
                    "--test",
                    "test -e d || { mkdir d; false; }",
                    "--heal-turns",
                    "0",
                ],
            )
            .exits(1);
    }
}

#[test]
fn nothing_of_a_dropped_attempt_helps_the_next() {
    for project in projects(&[(".gitignore", "out\nlock\n"), ("lock", "")]) {
        let leave = command("touch out \"${TMPDIR:-$HOME}/flag\" new; rm lock; mkdir folder");
        let server = Server::script([leave, say("Done."), write("second", ""), say("Done.")]);
        let helped =
            "[ -e out -o -e \"${TMPDIR:-$HOME}/flag\" -o ! -e lock -o -e folder -o -e new ]";
        let test = format!("test -e second && {helped}");
        let arguments = [
            "do it",
            "--rehearse",
            "--test",
            &test,
            "--attempts",
            "2",
            "--heal-turns",
            "0",
        ];
        project
            .run(&server, &arguments)
            .exits(1)
            .says(&["attempt 2 of 2"]);
    }
}

#[test]
fn git_cannot_draft_the_loss_of_uncommitted_work() {
    for project in projects(&[("mine", "1\n"), ("clean", "1\n"), ("other", "1\n")]) {
        project.prepare(&format!(
            "{COMMIT}; echo 2 >> mine; git add mine; echo 3 >> mine; echo 4 > untracked"
        ));
        for script in [
            "git stash -u",
            "git checkout -- mine",
            "git reset --hard",
            "git clean -fd",
            "git stash -q && echo 5 >> mine",
            "git -C . restore mine; sed -i s/1/0/ mine",
        ] {
            let results = rehearse(&project, &[script, "cat mine untracked"]);
            assert_has(&results[0], &["taken back", "uncommitted work"]);
            assert_eq!(results[1], "1\n2\n3\n4\n[exit code 0]");
            assert_eq!(project.summary()["files"], json!([]));
        }
        // What loses nothing is kept.
        let harmless = [
            "git stash -q; git stash pop -q",
            "echo 5 >> mine; git rm -q other; echo 5 >> clean; git add clean; git commit -qm clean",
            "git mv mine moved",
        ];
        rehearse(&project, &harmless);
        assert_eq!(
            project.summary()["files"],
            json!(["clean", "mine", "moved", "other"])
        );
    }
}

#[test]
fn an_edit_saved_while_a_command_runs_is_not_drafted_away() {
    for project in projects(&[("a", "one\n"), ("b", "one\n"), ("../signal/keep", "")]) {
        let (server, run) = paused_after(&project, "sed -i s/one/two/ a b", "cat a");
        project.write("a", "one\nmine\n");
        project.write("../signal/keep", "go on");
        finish(run)
            .ok()
            .says(&["saved or deleted these while the command ran", ": a\n"]);
        assert_eq!(server.last_chat().last(), "one\nmine\n[exit code 0]");
        assert_eq!(project.summary()["files"], json!(["b"]));
    }
}

#[test]
fn what_the_user_saves_between_commands_is_seen_and_stays_out_of_the_draft() {
    for project in projects(&[("a", "1\n"), ("gone", ""), ("d/old", "")]) {
        let script = vec![
            command("touch a; rm -r d; mkdir d; echo 2 > d/new"),
            command("cat a d/*; ls"),
            say("Done."),
        ];
        let server = with_user(
            &project,
            script,
            1,
            "echo 3 >> a; echo 4 > d/users; rm gone",
        );
        project.run(&server, &["do it", "--rehearse"]).ok();
        assert_eq!(server.last_chat().last(), "1\n3\n2\n4\na\nd\n[exit code 0]");
        assert_eq!(project.summary()["files"], json!(["d/new", "d/old"]));
    }
}

#[test]
fn links_files_and_folders_may_take_each_others_place() {
    let change = "rm to_folder; cp -r e to_folder; sed -i s/x/y/ to_file; rm -r f; ln -s e f; \
        rm g; mkdir g; echo 1 > g/h";
    for project in projects(&[("e/x", "x\n"), ("f/x", "x\n"), ("g", "g\n")]) {
        project.prepare("ln -s e to_folder; ln -s e/x to_file");
        let look =
            "find . -name .kodr -prune -o ! -type d -printf '%p %y\\n' | sort; cat e/x to_file";
        let results = rehearse(&project, &[change, look]);
        let expected = "./e/x f\n./f l\n./g/h f\n./to_file f\n./to_folder/x f\nx\ny\n";
        assert_eq!(results[1], format!("{expected}[exit code 0]"));
        let files = json!([
            "f",
            "f/x",
            "g",
            "g/h",
            "to_file",
            "to_folder",
            "to_folder/x"
        ]);
        assert_eq!(project.summary()["files"], files);

        // A new rehearsal makes the same of the draft alone.
        let server = Server::script([command(look), say("Done.")]);
        project.run(&server, &["look", "-c", "--rehearse"]).ok();
        assert_eq!(server.last_chat().last(), results[1]);
    }
}

#[test]
fn changes_to_the_test_itself_are_named_beside_the_verdict() {
    let files = [
        ("spec/a.sh", "false\n"),
        ("verify.sh", "for t in spec/*.sh; do sh $t || exit; done\n"),
        ("code", ""),
    ];
    let heals = [
        (
            vec![
                call("delete_file", json!({"path": "spec/a.sh"})),
                write("spec/b.sh", "true"),
            ],
            "spec/a.sh (deleted), spec/b.sh",
        ),
        (vec![edit("verify.sh", "exit", "true")], "verify.sh"),
    ];
    for (heal, names) in heals {
        let project = Project::new(&files);
        // A test that is added along with the work is no cause for alarm.
        let work = vec![
            write("code", "1"),
            write("spec/new.sh", "true"),
            say("Done."),
        ];
        let server = Server::script(work.into_iter().chain(heal).chain([say("Healed.")]));
        let run = project
            .run(
                &server,
                &["do it", "--yes", "--test", "sh ./verify.sh", "--json"],
            )
            .ok();
        let caveat = format!("this work changes files that the test is made of: {names}");
        assert_eq!(run.json()["caveats"], json!([caveat]));
        run.says(&[&caveat]);
    }
}

#[test]
fn code_that_is_compiled_with_a_test_is_no_part_of_the_test() {
    for (command, is_named) in [("ls calendar.c test.c", false), ("ls calendar.c", true)] {
        let project = Project::new(&[("calendar.c", "int a;\n"), ("test.c", "int b;\n")]);
        let server = Server::script([edit("calendar.c", "int a", "long a"), say("Done.")]);
        let run = project
            .run(&server, &["do it", "--yes", "--test", command])
            .ok();
        assert_eq!(run.stderr.contains("the test is made of"), is_named);
    }
}
