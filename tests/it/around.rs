//! Around a run: piped input, what `--continue` brings and mentions, and the config file's `projects`.

use crate::chat::piped;
use crate::support::*;

#[test]
fn piped_input_that_is_not_read_is_mentioned_and_left_alone() {
    let project = Project::new(&[("log", "the log\n")]);
    let server = Server::new(|_| say("Done."));
    let kodr = format!(
        "{} 'say why' --provider generic --base-url {} --model m --context-window 9000",
        project.program.display(),
        server.url
    );
    let mentions = |script: &str| project.shell(&script.replace("KODR", &kodr)).ok();
    mentions("{ KODR; cat; } < log")
        .says(&["--file -"])
        .prints(&["the log"]);
    let told = piped(&project, &server, &["say why"], "text\n").stderr;
    assert_eq!(told.matches("--file -").count(), 1, "{told}");
    for script in ["KODR", "true | KODR", "echo text | KODR --file -"] {
        assert_lacks(&mentions(script).stderr, &["standard input"]);
    }
}

#[test]
fn a_reviews_findings_are_told_once() {
    let project = Project::new(&[]);
    let server = Server::script([
        write("a", "1\n"),
        say("Done."),
        say("It lacks a test."),
        say("Ok."),
        say("Ok."),
    ]);
    project.run(&server, &["make it", "--review"]).ok();
    project.run(&server, &["-c", "-p", "mend that"]).ok();
    assert_has(server.last_chat().last(), &["reviewer", "It lacks a test."]);
    project.run(&server, &["-c", "-p", "thanks"]).ok();
    assert_eq!(server.last_chat().last(), "thanks");
}

#[test]
fn continuing_says_when_the_earlier_test_is_not_run() {
    let project = Project::new(&[]);
    let server = Server::new(|_| say("Done."));
    let go_on = |more: &[&str]| {
        project
            .run(&server, &[&["-c", "--yes"], more].concat())
            .ok()
            .stderr
    };
    project
        .run(&server, &["do it", "--yes", "--test", "echo >> ran"])
        .ok();
    assert_lacks(&go_on(&["--test", "echo >> ran"]), &["not being run"]);
    let ran = project.read("ran");
    assert_has(
        &go_on(&["--test", "true"]),
        &["(echo >> ran) is not being run"],
    );
    assert_has(&go_on(&[]), &["--test of run", "(true) is not being run"]);
    assert_lacks(&go_on(&[]), &["not being run"]);
    assert_eq!(project.read("ran"), ran);

    // A run that stopped before its verdict had the test all the same.
    let failing = Server::new(|_| http(400, "no"));
    project
        .run(&failing, &["do it", "--yes", "--test", "true"])
        .exits(1);
    assert_has(&go_on(&[]), &["(true) is not being run"]);
}

fn configure(project: &Project, config: Value) {
    let folder = project.home.join(".config/kodr");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("config.json"), config.to_string()).unwrap();
}

#[test]
fn the_deepest_project_wins_under_any_spelling_of_its_folder() {
    let project = Project::new(&[("app/src/a", ""), ("apple/a", "")]);
    project.shell("ln -s \"$PWD/app\" ~/link").ok();
    configure(
        &project,
        json!({"test": "true top", "temperature": 1, "dry-run": true, "projects": {
            "~/link": {"test": "true inner"},
            format!("{}/", project.root.display()): {"test": "true outer", "temperature": 0.5, "yes": true},
            "/not/here": {"test": "false"},
        }}),
    );
    let server = Server::new(|_| say("Done."));
    let used = |arguments: &[&str]| {
        let summary = project
            .run(&server, &[&["do it", "--json"], arguments].concat())
            .ok()
            .json();
        format!(
            "{} {}",
            summary["test_command"].as_str().unwrap(),
            server.last_chat().body["temperature"]
        )
    };
    assert_eq!(used(&[]), "true outer 0.5");
    assert_eq!(used(&["--cwd", "app/src"]), "true inner 0.5");
    assert_eq!(used(&["--cwd", "apple"]), "true outer 0.5");
    assert_eq!(
        used(&["--cwd", "app", "--test", "true typed"]),
        "true typed 0.5"
    );
    assert_eq!(used(&["--cwd", "../home", "--yes"]), "true top 1.0");
}

#[test]
fn a_projects_model_is_dropped_with_the_provider_that_it_was_meant_for() {
    let project = Project::new(&[]);
    let root = project.root.display().to_string();
    configure(
        &project,
        json!({"provider": "ollama", "projects": {root: {"model": "for-ollama", "max-turns": 7}}}),
    );
    let server = Server::new(|_| http(404, "no"));
    let shown = |provider| {
        project
            .kodr(&["doctor", "--provider", provider, "--base-url", &server.url])
            .stdout
    };
    assert_has(&shown("ollama"), &["for-ollama", "config file, project /"]);
    assert_lacks(&shown("generic"), &["for-ollama"]);
}

#[test]
fn a_bad_project_is_named() {
    let project = Project::new(&[]);
    let root = project.root.display().to_string();
    let server = Server::script([]);
    for (projects, message) in [
        (json!(["/a"]), "\"projects\" takes an object"),
        (json!({"/a": "make"}), "project /a: give it an object"),
        (json!({".": {"yes": true}}), "must start with / or ~/"),
        (
            json!({"/a": {"tset": "x"}}),
            "project /a: there is no setting \"tset\"",
        ),
        (json!({"/a": {"test": 1}}), "\"test\" cannot be 1"),
        (json!({"/a": {"cwd": "/b"}}), "cannot set \"cwd\""),
        (json!({&root: {"max-turns": 0}}), "\"max-turns\" for /"),
        (json!({&root: {"yes": true, "ask": true}}), "contradict"),
    ] {
        configure(&project, json!({"projects": projects}));
        project
            .run(&server, &["do it"])
            .exits(2)
            .says(&[message, "config.json"]);
    }
}

#[test]
fn a_killed_run_keeps_its_test_and_can_be_resumed() {
    let project = Project::new(&[]);
    let server = Server::script([command(
        "touch begun; while kill -0 $PPID; do sleep 0.05; done",
    )]);
    let child = project
        .command(&server, &["long job", "--yes", "--test", "true"])
        .spawn()
        .unwrap();
    wait_until(|| project.has("begun"));
    signal(&child, "KILL");
    finish(child);
    piped(&project, &server, &["chat", "-c"], "").says(&["(true) is not being run"]);
    piped(&project, &server, &["chat"], "/resume\n").prints(&["1. long job"]);
}
