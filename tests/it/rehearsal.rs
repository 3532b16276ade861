//! Rehearsal: the two confinements, and capture. Run by root, each test is repeated as an ordinary user.

mod confinement;

use crate::commands::{RUST, two_attempts};
use crate::support::*;
use std::os::unix::fs::MetadataExt;

const AS_ORDINARY_USER: &str = "setpriv --reuid 4321 --regid 4321 --clear-groups";
/// As on Ubuntu 24.04 and in a default container: no capability, and no new user namespace.
const WITHOUT_NAMESPACES: &str = "unshare --map-current-user --keep-caps sh -c \
    'echo 0 > /proc/sys/user/max_user_namespaces; exec setpriv --inh-caps=-all --ambient-caps=-all \"$0\" \"$@\"'";

/// One project for the tester, and for root a second one for an ordinary user. kodr is started through `wrapper`.
fn for_each_user(files: &[(&str, &str)], wrapper: &str) -> Vec<Project> {
    let mut own = Project::new(files);
    if own.shell("unshare -Urmnpf true").code != Some(0) || !is_installed("setpriv") {
        skip("this machine denies namespaces, which the tests need to set up either confinement");
        return vec![];
    }
    own.wrap_program(wrapper);
    if own.root.metadata().unwrap().uid() != 0 {
        return vec![own];
    }
    let mut ordinary = Project::new(files);
    ordinary.wrap_program(&format!("{AS_ORDINARY_USER} {wrapper}"));
    ordinary.shell("chown -R 4321:4321 ..").ok();
    vec![own, ordinary]
}

fn with_overlays(files: &[(&str, &str)]) -> Vec<Project> {
    for_each_user(files, "")
}

pub fn with_copies(files: &[(&str, &str)]) -> Vec<Project> {
    for_each_user(files, WITHOUT_NAMESPACES)
}

/// For each confinement and each user.
pub fn projects(files: &[(&str, &str)]) -> Vec<Project> {
    let mut all = with_overlays(files);
    all.extend(with_copies(files));
    all
}

impl Project {
    /// Runs `script` as the tester, and gives what it makes to the project's user.
    pub fn prepare(&self, script: &str) {
        let trust =
            "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*'";
        self.shell(&format!(
            "set -e; {trust}; {script}; chown -hR --reference=.. .."
        ))
        .ok();
    }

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

pub fn rehearse(project: &Project, commands: &[&str]) -> Vec<String> {
    crate::tools::results(
        project,
        &commands
            .iter()
            .map(|command| ("run_command", json!({"command": command})))
            .collect::<Vec<_>>(),
        &["--rehearse"],
    )
}

/// What `pip install -e` leaves: a path file and a launcher, each with an absolute path into the workspace.
const EDITABLE_INSTALL: &str = r#"/usr/bin/python3 -m venv --without-pip .venv
    echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/editable.pth"
    printf '#!%s\nfrom sum import add\nassert add(3, 2) == 5\n' "$PWD/.venv/bin/python" > .venv/bin/check
    chmod +x .venv/bin/check"#;

#[test]
fn a_dry_run_ends_with_a_diff_that_has_passed_and_nothing_changed() {
    let node = [
        ("sum.js", "exports.add = (a, b) => a - b;\n"),
        (
            "check.js",
            "require('assert').equal(require('./sum').add(3, 2), 5);\n",
        ),
    ];
    let python = [("src/sum.py", "def add(a, b):\n    return a - b\n")];
    let python_test = "cd / && \"$OLDPWD\"/.venv/bin/check";
    let make = [
        ("Makefile", "test: sum\n\t./sum\nsum: sum.o\n"),
        (
            "sum.c",
            "int add(int a, int b) { return a - b; }\nint main() { return add(3, 2) != 5; }\n",
        ),
    ];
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
        (&make, "sum.c", "make", "make test"),
    ] {
        for project in projects(files) {
            let project = project.with_env("PATH", &search_path);
            if !rehearse(&project, &[&format!("{tool} --version")])[0].ends_with("[exit code 0]") {
                skip(&format!("{tool} does not run for this user"));
                continue;
            }
            match tool {
                "python3" => project.prepare(EDITABLE_INSTALL),
                "make" => project.prepare("make sum"),
                _ => {}
            }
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
    let change = "echo b >> fmt; rm gone; mv old new; rm -r redo; mkdir redo; echo y > redo/y; \
        chmod +x run.sh; ln -s fmt link; echo t > temp";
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
        let copy = project
            .shell("readlink .kodr/rehearsal-*/annex || echo none")
            .stdout;
        project.kodr(&["stats"]).ok().says(&["incident"]);
        assert!(!project.has(copy.trim()));
        assert_eq!(project.shell("ls .kodr").stdout, "live\nruns\n");
    }
}
