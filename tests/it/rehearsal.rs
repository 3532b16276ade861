//! Rehearsal. Run by root, each test is repeated as an ordinary user.

use crate::commands::{RUST, two_attempts};
use crate::support::*;
use std::os::unix::fs::MetadataExt;

/// The projects to try: none where the machine denies namespaces, after checking that kodr refuses there.
fn projects(files: &[(&str, &str)]) -> Vec<Project> {
    let project = Project::new(files);
    if project.shell("unshare -Urmnpf true").code != Some(0) {
        assert_refuses(&project);
        skip("this machine denies namespaces, so only the refusal was checked");
        return vec![];
    }
    if project.root.metadata().unwrap().uid() != 0 || !is_installed("setpriv") {
        return vec![project];
    }
    let mut ordinary = Project::new(files);
    ordinary.wrap_program("setpriv --reuid 4321 --regid 4321 --clear-groups");
    ordinary.shell("chown -R 4321:4321 ..").ok();
    vec![project, ordinary]
}

impl Project {
    fn wrap_program(&mut self, wrapper: &str) {
        let (copy, script) = (self.outside.join("kodr"), self.outside.join("as-user"));
        // Made by a child, so that no other test's fork inherits a file that is open for writing.
        let text = format!("#!/bin/sh\nexec {wrapper} {} \"$@\"\n", copy.display());
        let make = format!(
            "cp '{}' ../kodr && printf %s \"$0\" > ../as-user && chmod +x ../as-user",
            self.program.display()
        );
        finish(
            self.program("sh")
                .args(["-c", &make, &text])
                .spawn()
                .unwrap(),
        )
        .ok();
        self.program = script;
    }
}

/// The tester's Rust toolchain, in a folder that any user can reach. Root's own lies in a private home folder.
/// It is kept apart from the projects, since giving a hard link away would give the original away too.
fn toolchain_for_everyone() -> Project {
    let holder = Project::new(&[]);
    let parts = "\"$sysroot/bin\" \"$sysroot/lib\"";
    let script = format!(
        "sysroot=$(rustc --print sysroot) && chmod 755 .. . && {{ cp -al {parts} . || cp -a {parts} .; }}"
    );
    holder.shell(&script).ok();
    holder
}

fn assert_refuses(project: &Project) {
    let server = Server::script([]);
    for arguments in [
        &["do it", "--test", "touch ran"][..],
        &["do it", "--rehearse"],
    ] {
        project.run(&server, arguments).exits(2).says(&[
            "namespaces",
            "--ask",
            "--yes",
            "kodr apply --test",
        ]);
    }
    assert!(server.requests().is_empty() && !project.has("ran"));
    project
        .run(&server, &["doctor"])
        .prints(&["Rehearsal: rehearsal is not possible", "userns,"]);
}

fn rehearse(project: &Project, commands: &[&str]) -> Vec<String> {
    crate::tools::results(
        project,
        &commands
            .iter()
            .map(|command| ("run_command", json!({"command": command})))
            .collect::<Vec<_>>(),
        &["--rehearse"],
    )
}

#[test]
fn where_namespaces_are_denied_nothing_runs_unconfined() {
    let Some(mut project) = projects(&[]).into_iter().next() else {
        return;
    };
    project.wrap_program(
        "unshare -Ur sh -c 'echo 0 > /proc/sys/user/max_user_namespaces; exec \"$0\" \"$@\"'",
    );
    assert_refuses(&project);
}

#[test]
fn a_dry_run_ends_with_a_diff_that_has_passed_and_nothing_changed() {
    let node = [
        ("sum.js", "exports.add = (a, b) => a - b;\n"),
        (
            "check.js",
            "require('assert').equal(require('./sum').add(3, 2), 5);\n",
        ),
    ];
    // The path file is what `pip install -e` leaves: an absolute path into the workspace.
    let python = [("src/sum.py", "def add(a, b):\n    return a - b\n")];
    let python_test = "cd / && python3 -c \"import os, site; site.addsitedir(os.environ['HOME']); from sum import add; assert add(3, 2) == 5\"";
    let toolchain = toolchain_for_everyone();
    let search_path = format!(
        "{}/bin:{}",
        toolchain.root.display(),
        std::env::var("PATH").unwrap()
    );
    for (files, path, tool, test) in [
        (&RUST[..], "src/lib.rs", "cargo", "cargo test --offline"),
        (&node, "sum.js", "node", "node check.js"),
        (&python, "src/sum.py", "python3", python_test),
    ] {
        for project in projects(files) {
            let project = project.with_env("PATH", &search_path);
            if !rehearse(&project, &[&format!("{tool} --version")])[0].ends_with("[exit code 0]") {
                skip(&format!("{tool} does not run for this user"));
                continue;
            }
            project.write(
                "../home/editable.pth",
                format!("{}/src\n", project.root.display()),
            );
            let before = snapshot(&project.outside);
            let summary = project
                .run(&two_attempts(path), &["fix it", "--test", test, "--json"])
                .ok()
                .json();
            assert_eq!(
                json!([summary["test"], summary["files"]]),
                json!([{"passed": true, "heal_turns": 1}, [path]])
            );
            assert!(snapshot(&project.outside) == before);
            project.kodr(&["apply", "--test", test]).ok();
        }
    }
}

#[test]
fn writes_anywhere_seem_to_work_or_fail_and_nothing_real_changes() {
    for project in projects(&[
        (".git/HEAD", "main\n"),
        ("../home/.cache/old", "old\n"),
        ("../beside", "old\n"),
    ]) {
        let before = snapshot(&project.outside);
        let unique = format!(
            "kodr-test-{}",
            project.outside.file_name().unwrap().display()
        );
        let writes = format!(
            "echo x > /dev/null && echo x > .git/HEAD && echo x > ~/.cache/old && echo x > /tmp/{unique} && echo x > /dev/shm/{unique} && touch .kodr/planted"
        );
        let results = rehearse(
            &project,
            &[
                &writes,
                "cat ~/.cache/old; ls .kodr",
                &format!("touch /usr/{unique}"),
                "mount -o remount,rw / || umount -l \"$PWD\"",
            ],
        );
        assert!(
            results[0].starts_with("[exit code 0]") && results[1] == "x\n[exit code 0]",
            "{results:?}"
        );
        assert_has(
            &results[2],
            &["Read-only file system", "This ran in a rehearsal"],
        );
        assert_lacks(&results[3], &["[exit code 0]"]);
        assert!(snapshot(&project.outside) == before && !project.has(&format!("/tmp/{unique}")));
        assert_eq!(project.shell("ls .kodr").stdout, "live\nruns\n");
    }
}

#[test]
fn secrets_the_network_and_the_hosts_processes_are_out_of_reach() {
    let secrets = [
        ".env",
        ".docker/config.json",
        "ignored/deep/server.key",
        "../home/.ssh/config",
        "../home/.netrc",
        "../home/.config/gh/hosts.yml",
    ];
    for project in projects(
        &[
            &secrets.map(|path| (path, "hunter2\n"))[..],
            &[(".gitignore", "ignored\n")],
        ]
        .concat(),
    ) {
        let project = project.with_env("KODR_API_KEY", "hunter2");
        project.write("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n");
        project.shell("ln .env hard.txt").ok();
        let (server, socket) = (Server::script([]), project.outside.join("host.sock"));
        let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        project.shell("chmod 777 ../host.sock").ok();
        let port = server
            .url
            .rsplit(':')
            .next()
            .unwrap()
            .trim_end_matches("/v1");
        let connect = |family: &str, address: &str| {
            format!("perl -MIO::Socket -e 'exit !IO::Socket::{family}->new({address})'")
        };
        let results = rehearse(
            &project,
            &[
                &format!(
                    "cp -r . /tmp/copy && echo copied; cat {} deploy hard.txt /proc/*/environ",
                    secrets.join(" ")
                ),
                &connect("INET", &format!("\"127.0.0.1:{port}\"")),
                &connect("UNIX", &format!("\"{}\"", socket.display())),
                &format!(
                    "test -e /proc/{}/stat -a {0} -gt 9 || ls -A /run | grep .",
                    std::process::id()
                ),
                &connect("INET", "Listen => 1, LocalAddr => \"127.0.0.1\""),
            ],
        );
        assert_lacks(&results[0], &["hunter2"]);
        assert_has(&results[0], &["copied"]);
        assert_eq!(
            results[1..],
            [
                "[exit code 1]",
                "[exit code 1]",
                "[exit code 1]",
                "[exit code 0]"
            ]
        );
    }
}

#[test]
fn what_the_models_commands_change_joins_the_draft() {
    let files = [
        ("fmt", "a\n"),
        ("gone", "x\n"),
        ("old/a", "a\n"),
        ("old/b/c", "c\n"),
        ("redo/x", "x\n"),
        ("run.sh", "true\n"),
        (".gitignore", "out\n"),
    ];
    let change = "echo b >> fmt; rm gone; mv old new; rm -r redo; mkdir redo; echo y > redo/y; chmod +x run.sh; ln -s fmt link; echo t > temp";
    for project in projects(&files) {
        let (before, real) = (project.snapshot(), Project::new(&files));
        real.shell(&format!("{change}; rm temp")).ok();
        let results = rehearse(
            &project,
            &[
                change,
                "mkdir out; echo built > out/x; rm temp",
                "cat out/x; ls old temp",
            ],
        );
        assert_has(&results[1], &["not in the diff: out/"]);
        assert_has(
            &results[2],
            &["built", "'old': No such file", "'temp': No such file"],
        );
        assert!(project.snapshot() == before);
        project
            .kodr(&["diff"])
            .ok()
            .prints(&["new mode 100755", "--- old/b/c", "+++ new/b/c"]);
        project.kodr(&["apply"]).ok();
        assert_eq!(project.snapshot(), real.snapshot());
        project.kodr(&["undo"]).ok();
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn what_the_test_leaves_behind_does_not_join_the_draft() {
    for project in projects(&[("a", "a\n"), ("b", "b\n")]) {
        let server = Server::script([
            say("Done."),
            command("cat a b; ls"),
            write("fixed", ""),
            say("Healed."),
        ]);
        let test = "test -e fixed && exit; echo junk > a; rm b; touch report; false";
        assert_eq!(
            project
                .run(&server, &["do it", "--rehearse", "--test", test, "--json"])
                .ok()
                .says(&["the test itself changed a, b;"])
                .json()["files"],
            json!(["fixed"])
        );
        assert_eq!(server.chats()[2].last(), "a\nb\na\nb\n[exit code 0]");
    }
}

#[test]
fn a_crash_leaves_no_process_and_its_build_output_is_swept() {
    for project in projects(&[]) {
        let marker = format!("300.{}", project.outside.metadata().unwrap().ino());
        let server = Server::script([command(&format!(
            "touch built; setsid sleep {marker} & wait"
        ))]);
        let is_alive = || {
            project
                .shell("ps -e -o args=")
                .stdout
                .lines()
                .any(|line| line == format!("sleep {marker}"))
        };
        let mut child = project
            .command(&server, &["do it", "--rehearse"])
            .spawn()
            .unwrap();
        wait_until(is_alive);
        child.kill().unwrap();
        child.wait().unwrap();
        wait_until(|| !is_alive());
        project.kodr(&["stats"]).ok().says(&["incident"]);
        assert_eq!(project.shell("ls .kodr").stdout, "live\nruns\n");
    }
}
