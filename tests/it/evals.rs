//! `kodr eval`, and the tasks that come with kodr.

use crate::support::*;
use std::fs;

const TASKS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/evals");

#[test]
fn each_check_fails_before_the_reference_fix_and_passes_after_it() {
    let tasks: Vec<_> = fs::read_dir(TASKS)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(tasks.len() >= 20);
    for task in tasks {
        let language = task
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .split('-')
            .next()
            .unwrap();
        let needs = [("python", "python3"), ("javascript", "node")]
            .into_iter()
            .find(|(name, _)| *name == language);
        if needs.is_some_and(|(_, program)| !is_installed(program)) {
            continue;
        }
        let solution = fs::read_to_string(task.join("solution.jsonl")).unwrap();
        let edits: Vec<_> = solution
            .lines()
            .map(|line| ("edit_file", serde_json::from_str(line).unwrap()))
            .collect();
        let server = Server::script([say("It is fine as it is."), calls(&edits), say("Fixed.")]);
        let scores = Project::new(&[])
            .run(
                &server,
                &[
                    "eval",
                    task.to_str().unwrap(),
                    "--repeats",
                    "2",
                    "--heal-turns",
                    "0",
                    "--json",
                ],
            )
            .ok()
            .json();
        let trials = &scores["models"][0]["trials"];
        assert_eq!(
            json!([trials[0]["passed"], trials[1]["passed"]]),
            json!([false, true]),
            "{}",
            task.display()
        );
        assert_lacks(&server.last_chat().raw, &["check.", "solution"]);
    }
}

#[test]
fn models_stand_side_by_side_and_a_failing_server_is_a_failure() {
    let project = Project::new(&[
        ("t/prompt.md", "make a"),
        ("t/workspace/x", ""),
        ("t/check/check.sh", "test -e a"),
    ]);
    let server = Server::new(|request| match request.body["model"].as_str().unwrap() {
        "m" if request.results().is_empty() => write("a", "a"),
        "down" => http(403, "no"),
        _ => say("Done."),
    });
    let table = project
        .run(
            &server,
            &[
                "eval",
                ".",
                "--model",
                "idle,down",
                "--system-prompt-file",
                "t/prompt.md",
            ],
        )
        .exits(1)
        .says(&["[1/1] m t: pass", "down t: FAIL", "count as failed"])
        .stdout;
    let words = table.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(
        &words,
        &[
            "m idle down",
            "pass rate 1/1 (100%) 0/1 (0%) 0/1 (0%)",
            "tokens 220 110 -",
        ],
    );
    assert_eq!(server.last_chat().messages()[0]["content"], "make a");
    assert!(!project.has("t/workspace/a") && !project.has(".kodr"));
    project
        .run(&server, &["eval", "t/check"])
        .exits(2)
        .says(&["prompt.md"]);
}
