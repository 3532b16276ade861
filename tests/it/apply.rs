//! Apply and undo, also of run folders that cannot be trusted.

mod commands;
mod crashes;
mod format_1;
mod hidden;
mod identity;
mod merging;
mod properties;

use crate::support::*;

/// Twelve lines: far enough apart for edits that do not touch.
const POEM: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\neleven\ntwelve\n";

fn delete(path: &str) -> Reply {
    call("delete_file", json!({"path": path}))
}

/// Replaces `old`, which must be there, as the user would in an editor.
fn user_edits(file: &std::path::Path, old: &str, new: &str) {
    let text = std::fs::read_to_string(file).unwrap();
    assert_has(&text, &[old]);
    std::fs::write(file, text.replacen(old, new, 1)).unwrap();
}

/// Gives `replies` in order. While the model thinks about the one with this `index`, the user does `action`.
fn interrupted_by_user(
    replies: Vec<Reply>,
    index: usize,
    action: impl Fn() + Send + 'static,
) -> Server {
    let mut replies = replies.into_iter().enumerate();
    Server::new(move |_| match replies.next() {
        Some((number, reply)) => {
            if number == index {
                action();
            }
            reply
        }
        None => say("Done."),
    })
}

/// A run that makes these calls, and succeeds.
fn draft(
    project: &Project,
    replies: impl IntoIterator<Item = Reply>,
    arguments: &[&str],
) -> Output {
    // File times are coarse, so kodr takes a file made this very moment for one that a command may have changed.
    std::thread::sleep(std::time::Duration::from_millis(40));
    let server = Server::script(replies.into_iter().chain([say("Done.")]));
    project.run(&server, &[&["do it"], arguments].concat()).ok()
}

#[test]
fn apply_then_undo_keeps_modes_links_and_folders() {
    let project = Project::new(&[
        ("run.sh", "echo a\n"),
        ("gone.txt", "bye\n"),
        ("was-a-file", "x\n"),
    ]);
    project
        .shell("chmod 750 run.sh && chmod 666 gone.txt && ln -s run.sh link && ln -s run.sh spare")
        .ok();
    let before = project.snapshot();
    draft(
        &project,
        [
            edit("link", "echo a", "echo b"),
            delete("gone.txt"),
            delete("spare"),
            delete("was-a-file"),
            write("was-a-file/new/é b.txt", "new\n"),
        ],
        &[],
    );
    for _ in 0..2 {
        project.kodr(&["apply"]).ok().says(&["5 files"]);
        assert_eq!(
            (
                project.read("link"),
                project.mode("run.sh"),
                project.has("gone.txt"),
                project.has("spare")
            ),
            ("echo b\n".into(), 0o750, false, false)
        );
        assert!(
            project.root.join("link").is_symlink()
                && project.has("was-a-file/new/é b.txt")
                && project.summary()["applied"] == true
        );
        project.kodr(&["apply"]).ok().says(&["already applied"]);
        project.kodr(&["undo"]).ok();
        assert_eq!(
            (project.snapshot(), &project.summary()["applied"]),
            (before.clone(), &json!(false))
        );
    }
    project.kodr(&["undo"]).exits(1).says(&["nothing to undo"]);
}

#[test]
fn a_file_that_changed_since_stops_apply_and_undo_entirely() {
    let project = Project::new(&[("a", "a\n"), ("b", "b\n")]);
    draft(&project, [write("a", "A\n"), write("b", "B\n")], &[]);
    project.write("b", "mine\n");
    project
        .kodr(&["apply"])
        .exits(1)
        .says(&["nothing was written", "in b (line 1)"]);
    assert_eq!(project.read("a"), "a\n");
    project.write("b", "b\n");
    project.kodr(&["apply"]).ok();
    project.write("b", "mine\n");
    project
        .kodr(&["undo"])
        .exits(1)
        .says(&["nothing was undone", "in b (line 1)"]);
    assert_eq!(project.read("a") + &project.read("b"), "A\nmine\n");
}

#[test]
fn undo_goes_back_run_by_run() {
    let project = Project::new(&[("a", "0\n")]);
    draft(&project, [write("a", "x\n"), write("a", "1\n")], &["--yes"]);
    draft(
        &project,
        [
            write("a", "2\n"),
            command("echo formatted >> a; touch other"),
        ],
        &["--yes"],
    );
    draft(&project, [write("a", "never applied\n")], &[]);
    draft(
        &project,
        [write("temporary", "x"), delete("temporary")],
        &["--yes"],
    );
    project
        .kodr(&["undo"])
        .ok()
        .says(&["changed in a, other while commands ran"]);
    assert_eq!(project.read("a"), "1\n");
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("a"), "0\n");
}

#[test]
fn the_users_edit_during_a_run_survives_undo() {
    let project = Project::new(&[("a", "one\n")]);
    let (path, mut turn) = (project.root.join("a"), 0);
    let server = Server::new(move |_| {
        turn += 1;
        if turn == 2 {
            std::fs::write(&path, "two\nmine\n").unwrap();
        }
        [
            edit("a", "one", "two"),
            edit("a", "two", "three"),
            say("Done."),
        ][turn - 1]
            .clone()
    });
    project.run(&server, &["do it", "--yes"]).ok();
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("a"), "one\nmine\n");
}

#[test]
fn an_edit_made_while_the_test_runs_is_not_taken_for_kodrs() {
    let project = Project::new(&[("a", "old\n")]);
    draft(
        &project,
        [write("a", "new\n")],
        &["--yes", "--test", "grep new a && echo mine >> a"],
    );
    project.kodr(&["undo"]).ok().says(&["edits are kept in a"]);
    assert_eq!(project.read("a"), "old\nmine\n");
}

#[test]
fn apply_with_a_test_undoes_if_it_fails() {
    let project = Project::new(&[("a", "old\n")]);
    draft(&project, [write("a", "new\n")], &[]);
    project
        .kodr(&["apply", "--test", "cat a; echo $((6 * 7)); false"])
        .exits(1)
        .says(&["new", "was undone"]);
    assert_eq!(project.read("a"), "old\n");
    let server = Server::script([say("Done.")]);
    project
        .run(&server, &["--continue"])
        .ok()
        .prints(&["-old\n+new"]);
    assert_has(
        server.last_chat().last(),
        &["The last test run failed", "new\n42"],
    );
    project.kodr(&["apply", "--test", "grep new a"]).ok();
    assert_eq!(project.read("a"), "new\n");
}

#[test]
fn a_standing_test_setting_is_not_run_for_real_by_apply() {
    let project = Project::new(&[]);
    draft(&project, [write("a", "a")], &[]);
    let project = project.with_env("KODR_TEST", "touch ran");
    project.kodr(&["apply"]).ok();
    assert!(project.has("a") && !project.has("ran"));
}

#[test]
fn a_run_folder_from_a_clone_is_not_trusted() {
    for path in [
        "../escape",
        ".git/hooks/pre-commit",
        "up/escape",
        ".env",
        "/tmp/../x",
        ".kodr/runs/x",
    ] {
        let project = Project::new(&[]);
        project.shell("ln -s .. up").ok();
        draft(&project, [write("harmless", "x\n")], &[]);
        let (log, before) = (
            project.saved("draft.jsonl").replace("harmless", path),
            snapshot(&project.outside),
        );
        std::fs::write(project.run_folders()[0].join("draft.jsonl"), log).unwrap();
        project.kodr(&["diff"]).ok().prints(&[path]);
        project.kodr(&["apply"]).exits(1).says(&[path]);
        project
            .run(&Server::script([]), &["--continue", "--yes"])
            .exits(1)
            .says(&[path]);
        assert_eq!(snapshot(&project.outside), before);
    }
    let project = Project::new(&[("../secret", "x\n")]);
    draft(&project, [write("real", "x\n")], &[]);
    let plant = "cd .kodr/runs; future=29990101-000000-000000
        cp -r 2* $future; sed s/real/planted/ 20*/draft.jsonl > $future/draft.jsonl";
    project.shell(plant).ok();
    project.kodr(&["diff"]).ok().prints(&["+++ real"]);
    project
        .shell("cd .kodr/runs/20*/after && ln -sf ../../../../../secret 1")
        .ok();
    project.kodr(&["diff"]).exits(1).says(&["damaged"]);
    project
        .shell("mv .kodr ../store && ln -s ../store .kodr")
        .ok();
    project.kodr(&["apply"]).exits(1).says(&["is a link"]);
}
