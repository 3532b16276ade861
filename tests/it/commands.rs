//! Real commands, and verify and heal.

use crate::support::*;
use crate::tools::results;

pub const RUST: [(&str, &str); 3] = [
    (
        "Cargo.toml",
        "[package]\nname = \"sum\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
    ),
    (
        "src/lib.rs",
        "pub fn add(a: u8, b: u8) -> u8 { a - b }\n#[test]\nfn adds() { assert_eq!(add(3, 2), 5); }\n",
    ),
    (".gitignore", "Cargo.lock\n"),
];

/// A wrong fix, and after the failure the right one.
pub fn two_attempts(path: &str) -> Server {
    Server::script([
        edit(path, "a - b", "a * b"),
        say("Fixed."),
        edit(path, "a * b", "a + b"),
        say("Really fixed."),
    ])
}

fn result(project: &Project, command: &str, arguments: &[&str]) -> String {
    results(
        project,
        &[("run_command", json!({"command": command}))],
        &[&["--yes"], arguments].concat(),
    )
    .remove(0)
}

/// Waits until the process whose id is in the file is gone, or only a zombie.
fn await_end(project: &Project, pid_file: &str) {
    wait_until(|| {
        !project
            .shell(&format!("ps -o stat= -p $(cat {pid_file})"))
            .stdout
            .trim()
            .starts_with(['S', 'R'])
    });
}

#[test]
fn a_command_has_no_input_and_only_allowed_variables() {
    let project = Project::new(&[])
        .with_env("AWS_SECRET", "hidden")
        .with_env("WANTED", "shown");
    let output = result(
        &project,
        "cat; env; echo oops >&2; exit 3",
        &["--env", "WANTED"],
    );
    assert_has(&output, &["PATH=", "WANTED=shown", "oops", "[exit code 3]"]);
    assert_lacks(&output, &["hidden"]);
}

#[test]
fn a_time_out_ends_the_whole_group_and_a_background_child_causes_no_hang() {
    let project = Project::new(&[]);
    assert_has(
        &result(
            &project,
            "sleep 300 & echo $! > pid; echo begun; wait",
            &["--command-timeout", "0.5"],
        ),
        &["begun", "timed out"],
    );
    await_end(&project, "pid");
    assert_has(
        &result(&project, "sleep 300 & echo $! > pid; echo left", &[]),
        &["left\n", "[exit code 0]"],
    );
    await_end(&project, "pid");
}

#[test]
fn the_start_and_the_end_of_huge_output_are_kept() {
    let project = Project::new(&[]);
    let output = result(
        &project,
        "echo first; yes | head -c 100000000; echo last",
        &[],
    );
    assert!(
        output.starts_with("first")
            && output.ends_with("last\n[exit code 0]")
            && output.len() < 34_000
            && output.contains("left out")
    );
    assert!(project.saved("journal.jsonl").len() < 100_000);
}

#[test]
fn files_that_commands_change_are_named() {
    let (project, server) = (
        Project::new(&[("a", "a"), ("b", "b"), ("c", "c")]),
        Server::script([command("echo x > a; rm b; touch d"), say("Done.")]),
    );
    project
        .run(&server, &["do it", "--yes"])
        .ok()
        .prints(&["+++ a", "--- b", "diff --git d d"]);
    assert_has(server.last_chat().last(), &["It changed: a, b, d"]);
    assert_eq!(
        project.summary()["changed_by_commands"],
        json!(["a", "b", "d"])
    );
}

#[test]
fn an_interrupt_ends_the_command_and_the_run_can_be_continued() {
    let two = calls(&[
        (
            "run_command",
            json!({"command": "sleep 300 & echo $! > pid; wait"}),
        ),
        ("list_files", json!({})),
    ]);
    let (project, server) = (Project::new(&[]), Server::script([two, say("Done.")]));
    let child = project
        .command(&server, &["do it", "--yes"])
        .spawn()
        .unwrap();
    wait_until(|| project.has("pid") && project.read("pid").ends_with('\n'));
    signal(&child, "INT");
    finish(child).exits(130);
    await_end(&project, "pid");
    project.run(&server, &["-c", "go on"]).ok();
    assert_eq!(server.last_chat().results().len(), 2);
}

#[test]
fn a_scripted_model_heals_a_cargo_project_and_a_python_project() {
    let python = [
        ("sum.py", "def add(a, b):\n    return a - b\n"),
        ("check.py", "from sum import add\nassert add(3, 2) == 5\n"),
    ];
    for (files, path, test, failure) in [
        (&RUST[..], "src/lib.rs", "cargo test --offline", "left: 6"),
        (&python, "sum.py", "python3 check.py", "AssertionError"),
    ] {
        if is_installed(test.split(' ').next().unwrap()) {
            let (project, server) = (Project::new(files), two_attempts(path));
            let summary = project
                .run(&server, &["fix it", "--yes", "--test", test, "--json"])
                .ok()
                .json();
            assert_eq!(
                json!([summary["test"], summary["usage"]["total_tokens"]]),
                json!([{"passed": true, "heal_turns": 1}, 440])
            );
            assert_has(server.chats()[2].last(), &[failure]);
        }
    }
}

#[test]
fn a_failing_test_decides_the_outcome_whatever_the_model_claims() {
    let busy = (0..9)
        .flat_map(|n| [write("a", &n.to_string()), say("All tests pass!")])
        .collect();
    for (script, limit, rounds) in [
        (vec![say("All tests pass!"); 9], "3", 1),
        (busy, "2", 2),
        (vec![say("Done.")], "0", 0),
    ] {
        let summary = Project::new(&[])
            .run(
                &Server::script(script),
                &[
                    "fix it",
                    "--yes",
                    "--test",
                    "false",
                    "--heal-turns",
                    limit,
                    "--json",
                ],
            )
            .exits(1)
            .json();
        assert_eq!(
            json!([summary["status"], summary["test"]]),
            json!(["test_failed", {"passed": false, "heal_turns": rounds}])
        );
    }
}

#[test]
fn the_work_of_a_spent_budget_is_tested_too() {
    let arguments = [
        "fix it",
        "--yes",
        "--test",
        "test -e a",
        "--max-turns",
        "1",
        "--json",
    ];
    let summary = Project::new(&[])
        .run(&Server::script([write("a", "a")]), &arguments)
        .exits(1)
        .json();
    assert_eq!(
        json!([summary["status"], summary["test"]["passed"]]),
        json!(["budget", true])
    );
}

#[test]
fn a_long_failure_is_cut_to_the_part_that_matters() {
    let server = Server::new(|_| say("Done."));
    let test = "seq 60000; echo 'AssertionError: 4 is not' 5; seq 60000; echo one failed; false";
    Project::new(&[])
        .run(&server, &["fix it", "--yes", "--test", test])
        .exits(1);
    let request = server.last_chat();
    assert!(request.last().len() < 7000);
    assert_has(request.last(), &["4 is not 5", "\none failed"]);
}
