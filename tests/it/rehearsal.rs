//! Rehearsal: the two confinements, and capture. Run by root, each test is repeated as an ordinary user.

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

#[test]
fn where_no_confinement_works_nothing_runs_unconfined() {
    if !is_installed("strace") {
        return;
    }
    let without_landlock = "strace -f -o /dev/null -e inject=landlock_create_ruleset:error=ENOSYS";
    for project in for_each_user(&[], &format!("{WITHOUT_NAMESPACES} {without_landlock}")) {
        let server = Server::script([]);
        for arguments in [
            &["do it", "--test", "touch ran"][..],
            &["do it", "--rehearse"],
        ] {
            let refusal = [
                "namespaces",
                "Landlock",
                "--ask",
                "--yes",
                "kodr apply --test",
            ];
            project.run(&server, arguments).exits(2).says(&refusal);
        }
        assert!(server.requests().is_empty() && !project.has("ran"));
        project
            .run(&server, &["doctor"])
            .prints(&["Rehearsal: rehearsal is not possible", "userns,"]);
    }
}

#[test]
fn the_doctor_says_which_confinement_is_used_and_what_it_lacks() {
    let server = Server::script([]);
    for project in with_overlays(&[]) {
        project
            .run(&server, &["doctor"])
            .prints(&["Rehearsal: works, in namespaces"]);
    }
    for project in with_copies(&[]) {
        project
            .run(&server, &["doctor"])
            .prints(&["works, in a private copy", "chmod", "userns,"]);
    }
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
fn writes_anywhere_seem_to_work_or_fail_and_nothing_real_changes() {
    for project in with_overlays(&[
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
                    "cp -r . ${{TMPDIR:-/tmp}}/copy && echo copied; cat {} deploy hard.txt /proc/$PPID/environ",
                    secrets.join(" ")
                ),
                &connect("INET", &format!("\"127.0.0.1:{port}\"")),
                &connect("UNIX", &format!("\"{}\"", socket.display())),
            ],
        );
        assert_lacks(&results[0], &["hunter2"]);
        assert_has(&results[0], &["copied"]);
        assert_eq!(results[1..], ["[exit code 1]", "[exit code 1]"]);
        // Only namespaces hide the host's processes, and give a loopback of one's own.
        if !project.read("../as-user").contains("max_user_namespaces") {
            let pid = std::process::id();
            let look_around =
                format!("test -e /proc/{pid}/stat -a {pid} -gt 9 || ls -A /run | grep .");
            let listen = connect("INET", "Listen => 1, LocalAddr => \"127.0.0.1\"");
            assert_eq!(
                rehearse(&project, &[&look_around, &listen]),
                ["[exit code 1]", "[exit code 0]"]
            );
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
        let copy = project
            .shell("readlink .kodr/rehearsal-*/annex || echo none")
            .stdout;
        project.kodr(&["stats"]).ok().says(&["incident"]);
        assert!(!project.has(copy.trim()));
        assert_eq!(project.shell("ls .kodr").stdout, "live\nruns\n");
    }
}

#[test]
fn a_daemon_does_not_outlive_its_command() {
    for project in projects(&[]) {
        let marker = format!("301.{}", project.outside.metadata().unwrap().ino());
        let start = format!(
            "setsid sh -c 'touch up; exec sleep {marker}' & until [ -e up ]; do :; done; rm up"
        );
        let results = rehearse(
            &project,
            &[
                &start,
                &format!("ps -e -o args= | grep -c '^sleep {marker}'"),
            ],
        );
        assert_eq!(results, ["[exit code 0]", "0\n[exit code 1]"]);
    }
}

#[test]
fn from_a_private_copy_nothing_real_is_written_and_the_old_code_is_not_read() {
    for project in with_copies(&[
        ("a", "old\n"),
        ("../beside", "near\n"),
        ("../home/.cache/x", ""),
    ]) {
        project.prepare("ln -s \"$PWD/a\" absolute");
        let (root, before) = (project.root.display(), snapshot(&project.outside));
        let results = rehearse(
            &project,
            &[
                "echo new > a; cat ../beside absolute; pwd; pwd > where; touch \"$TMPDIR/t\" \"$XDG_CACHE_HOME/c\" || ls",
                &format!("cat {root}/a"),
                &format!(
                    "echo x > {root}/a || echo x > ../beside || touch ~/b || rm {root}/a || truncate -s0 ../beside"
                ),
            ],
        );
        assert_has(&results[0], &[&format!("near\nnew\n{root}\n[exit code 0]")]);
        assert_has(&results[1], &["Permission denied", "private copy"]);
        assert_lacks(&results[2], &["[exit code 0]"]);
        project.kodr(&["diff"]).prints(&[&format!("+{root}\n")]);

        let server = Server::script([write("d/f", "1"), edit("a", "old", "new"), say("Done.")]);
        // Staging must not write through the link that this leaves.
        let test = format!("rm -r d; ln -s {root} d; grep -q old {root}/a");
        project
            .run(&server, &["do it", "--test", &test])
            .exits(1)
            .says(&["absolute path cannot be read"]);
        let negated = format!("! grep -q old {root}/a");
        project
            .run(
                &Server::script([say("Done.")]),
                &["do it", "--test", &negated],
            )
            .says(&["could not read"]);
        assert!(snapshot(&project.outside) == before);
    }
}

#[test]
fn the_network_is_given_on_request_and_its_lack_is_explained() {
    for project in projects(&[("a", "a\n")]) {
        let database = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let port = database.local_addr().unwrap().port();
        let test = format!(
            "echo b > {}/a; node -e \"require('net').connect({port}, '127.0.0.1', () => process.exit(0))\"",
            project.root.display()
        );
        let server = Server::script([say("Done."), say("Done."), say("Done.")]);
        project
            .run(&server, &["do it", "--test", &test])
            .exits(1)
            .says(&["may come from the rehearsal"]);
        assert_has(server.last_chat().last(), &["--allow-network"]);
        project
            .run(&server, &["do it", "--test", &test, "--allow-network"])
            .ok();
        assert_eq!(project.read("a"), "a\n");
    }
}

#[test]
fn programs_under_run_are_found_whatever_the_options_of_proc() {
    let setup = "mount -t tmpfs none /run; mkdir -p /run/store/v1/bin /run/store/lib /run/user/7; touch /run/user/7/bus; \
        cp /bin/true /run/store/lib/real; ln -s ../../lib/real /run/store/v1/bin/checker; \
        ln -s /run/store/v1 /run/user/7/shell; PATH=/run/user/7/shell/bin:$PATH";
    for options in ["noatime", "strictatime,nodiratime"] {
        let mut project = Project::new(&[]);
        let is_root = project.root.metadata().unwrap().uid() == 0;
        // Only root may change how the host's /proc keeps times, even in a namespace of one's own.
        let (unshare, remount) = match is_root {
            true => (
                "unshare -m",
                format!("mount -o remount,bind,{options} /proc"),
            ),
            false => ("unshare -Urm", "true".to_owned()),
        };
        project.wrap_program(&format!(
            "{unshare} sh -ec '{setup}; {remount}; exec \"$0\" \"$@\"'"
        ));
        assert_eq!(
            rehearse(&project, &["checker && ls /run/user/7"]),
            ["shell\n[exit code 0]"]
        );
    }
}
