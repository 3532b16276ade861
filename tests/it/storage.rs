//! What is stored grows with the work, and no run depends on another's folder.

use crate::support::*;
use std::io::Write;

/// As the disk counts it: in blocks, and each hard-linked file once.
fn stored_kib(project: &Project) -> usize {
    let listing = project.shell("du -sk .kodr").ok().stdout;
    listing.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn continued_runs_share_the_draft_and_outlive_the_runs_before() {
    let project = Project::new(&[(
        "big.txt",
        &("a line of text\n".repeat(140_000) + "the end\n"),
    )]);
    project
        .run(
            &Server::script([edit("big.txt", "the end", "THE END"), say("First.")]),
            &["change it"],
        )
        .ok();
    let first = stored_kib(&project);
    let server = Server::new(|request| say(&format!("Reply {}.", request.messages().len())));
    for _ in 0..10 {
        project.run(&server, &["-c", "go on"]).ok();
    }
    assert!(stored_kib(&project) - first < first / 2);

    for folder in project.run_folders().iter().rev().skip(1) {
        std::fs::remove_dir_all(folder).unwrap();
    }
    project.run(&server, &["-c", "go on"]).ok();
    assert!(
        server
            .chats()
            .windows(2)
            .all(|pair| pair[1].messages().starts_with(pair[0].messages()))
    );
    project.kodr(&["apply"]).ok();
    assert!(project.read("big.txt").ends_with("THE END\n"));
}

#[test]
fn a_long_chat_stores_its_past_once() {
    let project = Project::new(&[]);
    for number in 0..8 {
        project.write(
            &format!("f{number}.txt"),
            format!("file {number} has words\n").repeat(500),
        );
    }
    let server = Server::new(|request| {
        say(&format!(
            "Reply {}. {}",
            request.messages().len(),
            "x y z ".repeat(40)
        ))
    });
    let input = "tell me more about it\n".repeat(100);
    crate::chat::piped(&project, &server, &["chat", "--dry-run"], &input);
    assert_eq!(server.last_chat().messages().len(), 200);
    assert!(stored_kib(&project) < 4800, "{}", stored_kib(&project));
}

#[test]
fn two_runs_that_continue_the_same_one_do_not_mix() {
    let project = Project::new(&[]);
    let server = Server::new(|_| say("Yes."));
    let turn = |arguments: &[&str]| {
        let summary = project
            .run(&server, &[arguments, &["--json"]].concat())
            .ok()
            .json();
        summary["id"].as_str().unwrap().to_owned()
    };
    let root = turn(&["the root"]);
    let mut tips = [
        turn(&["-c", &root, "go left"]),
        turn(&["-c", &root, "go right"]),
    ];
    for _ in 0..2 {
        for (tip, (own, other)) in tips.iter_mut().zip([("left", "right"), ("right", "left")]) {
            *tip = turn(&["-c", tip, "go on"]);
            assert_has(&server.last_chat().raw, &["the root", own]);
            assert_lacks(&server.last_chat().raw, &[&format!("go {other}")]);
        }
    }
}

#[test]
fn a_chat_goes_on_when_its_saved_runs_are_removed() {
    let project = Project::new(&[("a", "one\n")]);
    let server = Server::script([edit("a", "one", "two"), say("First."), say("Second.")]);
    let mut child = project
        .command(&server, &["chat", "--dry-run"])
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"change it\n").unwrap();
    wait_until(|| {
        project
            .shell("ls .kodr/runs/*/summary.json && ! ls .kodr/live/*")
            .code
            == Some(0)
    });
    project.shell("rm -r .kodr/runs").ok();
    input.write_all(b"go on\n/apply\n").unwrap();
    drop(input);
    finish(child).ok();
    assert_has(&server.last_chat().raw, &["First."]);
    assert_eq!(project.read("a"), "two\n");
}

#[test]
fn each_turn_of_a_chat_can_be_continued_whatever_became_of_the_shared_log() {
    let project = Project::new(&[]);
    let root = project.root.clone();
    let mut turn = 0;
    let server = Server::new(move |_| {
        turn += 1;
        let runs = std::fs::read_dir(root.join(".kodr/runs")).unwrap();
        let run = runs.map(|run| run.unwrap().path()).max().unwrap();
        match turn {
            // The next turn's system prompt is another, and so is the start of its log.
            6 => std::fs::write(root.join("AGENTS.md"), "Be brief.\n").unwrap(),
            3 => std::fs::write(run.join("earlier-messages.jsonl"), "").unwrap(),
            _ => {}
        }
        say(&format!("Reply {turn}."))
    });
    let input: String = (1..=10).map(|n| format!("message {n}\n")).collect();
    crate::chat::piped(&project, &server, &["chat", "--dry-run"], &input);
    let sent = server.chats();
    for (turn, run) in project.run_folders().iter().enumerate().take(9).skip(3) {
        let id = run.file_name().unwrap().to_str().unwrap();
        project.run(&server, &["-c", id, "go on"]).ok();
        let (again, next) = (server.last_chat(), &sent[turn + 1]);
        let past = 1..2 * turn + 3;
        assert_eq!(again.messages()[past.clone()], next.messages()[past]);
    }
}
