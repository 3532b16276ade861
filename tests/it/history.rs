//! Many runs in one workspace, and runs that an earlier release saved.

use crate::support::*;

#[test]
fn twenty_runs_at_once_do_not_disturb_each_other() {
    let project = Project::new(&[]);
    let servers: Vec<Server> = (0..20)
        .map(|n| Server::script([write(&format!("d/{n}"), "x"), say("Done.")]))
        .collect();
    let children: Vec<_> = servers
        .iter()
        .map(|server| {
            project
                .command(server, &["do it", "--yes", "--json"])
                .spawn()
                .unwrap()
        })
        .collect();
    for (n, child) in children.into_iter().enumerate() {
        assert_eq!(
            finish(child).ok().json()["files"],
            json!([format!("d/{n}")])
        );
    }
    let stats = project.kodr(&["stats", "--json"]).ok().json();
    assert_eq!(
        json!([
            stats["runs"],
            stats["incidents"],
            stats["usage"]["total_tokens"]
        ]),
        json!([20, 0, 4400])
    );
}

#[test]
fn stats_keep_unknown_usage_unknown_and_name_a_damaged_run() {
    let project = Project::new(&[]);
    assert_eq!(project.kodr(&["stats", "--json"]).ok().json()["runs"], 0);
    for _ in 0..2 {
        project
            .run(&Server::script([say("Hi").usage(json!(null))]), &["say hi"])
            .ok();
    }
    std::fs::write(project.run_folders()[0].join("summary.json"), "{").unwrap();
    let id = project.run_folders()[0]
        .file_name()
        .unwrap()
        .to_str()
        .unwrap()
        .to_owned();
    let stats = project
        .kodr(&["stats", "--json"])
        .ok()
        .says(&[&id, "damaged"])
        .json();
    assert_eq!(
        json!([stats["runs"], stats["usage"], stats["calls_without_usage"]]),
        json!([1, null, 1])
    );
    project
        .kodr(&["stats"])
        .ok()
        .prints(&["Runs: 1, 1 complete", "(build)"]);
}

#[test]
fn a_failed_set_up_leaves_no_heartbeat_and_does_not_hide_the_last_conversation() {
    let (project, server) = (
        Project::new(&[]),
        Server::script([say("First."), say("Second.")]),
    );
    project.run(&server, &["first task"]).ok();
    project.kodr(&["do it", "--base-url", &server.url]).exits(1);
    project
        .shell("test -z \"$(find .kodr -name heartbeat; ls .kodr/live)\"")
        .ok();
    project.run(&server, &["-c", "go on"]).ok();
    assert_has(&server.last_chat().raw, &["First."]);
}

#[test]
fn a_run_saved_in_format_1_still_opens_whole() {
    let project = Project::new(&[("a.txt", "one\n")]);
    project
        .shell(&format!(
            "mkdir .kodr && cp -r '{}/tests/it/data/format-1' .kodr/runs",
            env!("CARGO_MANIFEST_DIR")
        ))
        .ok();
    project
        .kodr(&["show"])
        .ok()
        .prints(&["change one", "-one\n+two", "Tokens: 220"]);
    let server = Server::script([write("a.txt", "three\n"), say("Done.")]);
    project.run(&server, &["-c", "go on"]).ok();
    project.kodr(&["apply"]).ok();
    assert_eq!(
        (project.read("a.txt"), server.chats()[0].messages().len()),
        ("three\n".into(), 6)
    );
}
