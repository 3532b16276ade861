//! What a rehearsed command can reach, and what it cannot.

use super::*;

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
            "echo x > /dev/null && echo x > .git/HEAD && echo x > ~/.cache/old && echo x > /tmp/{unique} && \
             echo x > /dev/shm/{unique} && touch .kodr/planted"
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
        "../home/.local/state/kodr/.chat_history",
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
        assert_has(
            &results[0],
            &["background jobs were ended", "[exit code 0]"],
        );
        assert_eq!(results[1], "0\n[exit code 1]");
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
                "echo new > a; cat ../beside absolute; pwd; pwd > where; touch \"$TMPDIR/t\" \"$XDG_CACHE_HOME/c\" \
                 || ls",
                &format!("cat {root}/a"),
                &format!(
                    "echo x > {root}/a || echo x > ../beside || touch ~/b || \
                     rm {root}/a || truncate -s0 ../beside"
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
    let setup = "mount -t tmpfs none /run; mkdir -p /run/store/v1/bin /run/store/lib /run/user/7; \
        touch /run/user/7/bus; \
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
