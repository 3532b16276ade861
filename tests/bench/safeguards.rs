//! What safety costs, at a usual size and at ten times that: merges, capture, the private copy, blanking, git's index.

use crate::measure::*;
use crate::support::*;
use std::process::Command;

const COMMANDS: usize = 10;

fn some_commands() -> Vec<Reply> {
    (0..COMMANDS)
        .map(|n| command(&format!("echo {n}")))
        .collect()
}

fn committed_tree(files: usize) -> Project {
    let project = tree(files, 200);
    project
        .shell("git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm all")
        .ok();
    project
}

pub fn merges() {
    for lines in [5000, 50_000] {
        let base = code(&mut Random(7), lines * 46) + "the end\n";
        let yours = format!("// yours\n{}", base.replace(", 11)", ", 12)"));
        let project = Project::new(&[
            ("../base", &base),
            ("../yours", &yours),
            ("../runs", &base.replace("the end", "fin")),
        ]);
        measure(
            &format!("apply that merges, {lines} lines, 1% edited since"),
            &project,
            0,
            || {
                project.write("f", &base);
                project
                    .run(
                        &Server::script([edit("f", "the end", "fin"), say("Done.")]),
                        &["do it"],
                    )
                    .ok();
                project.write("f", &yours);
                let mut command = Command::new(&project.program);
                command.arg("apply");
                (command, ())
            },
        );
        program(
            "  git merge-file",
            &project,
            0,
            &["git", "merge-file", "-p", "../yours", "../base", "../runs"],
        );
    }
}

pub fn captures() {
    for files in [3000, 30_000] {
        let project = committed_tree(files);
        run(
            &format!("a turn in a repository of {files} files"),
            &project,
            0,
            &[],
            &["--yes"],
        );
        program(
            "  git ls-files -co",
            &project,
            0,
            &["git", "ls-files", "-co", "--exclude-standard"],
        );
        run(
            "  with one real command",
            &project,
            0,
            &some_commands()[..1],
            &["--yes"],
        );
        run(
            &format!("  with {COMMANDS}"),
            &project,
            0,
            &some_commands(),
            &["--yes"],
        );
        program("  git status", &project, 0, &["git", "status", "--short"]);
    }
}

pub fn copies() {
    let denied = "echo 0 > /proc/sys/user/max_user_namespaces; exec setpriv --inh-caps=-all --ambient-caps=-all \"$0\" \"$@\"";
    for files in [2000, 20_000] {
        let project = tree(files, 200);
        if project.shell("unshare -Ur true").code != Some(0) {
            return skip("this machine denies namespaces, so their denial cannot be staged");
        }
        for count in [1, COMMANDS] {
            measure(
                &format!("a private copy of {files} files, commands: {count}"),
                &project,
                0,
                || {
                    let server = Server::script(
                        some_commands()
                            .into_iter()
                            .take(count)
                            .chain([say("Done.")]),
                    );
                    let kodr = project.command(
                        &server,
                        &["do it", "--rehearse", "--max-context-bytes", "0"],
                    );
                    let mut unshare = Command::new("unshare");
                    unshare
                        .args(["-Ur", "sh", "-c", denied])
                        .arg(kodr.get_program())
                        .args(kodr.get_args());
                    (unshare, server)
                },
            );
        }
        program(
            "  cp -a, and rm -r",
            &project,
            0,
            &[
                "sh",
                "-c",
                "cp -a m* $(mktemp -d ../copy.XXX) && rm -r ../copy.*",
            ],
        );
    }
}

pub fn blanking() {
    for secrets in [0, 20, 200] {
        let (project, mut random) = (Project::new(&[]), Random(8));
        let mut secret = |n| {
            format!(
                "KEY_{n}_TOKEN=x{}y{}z\n",
                random.below(1 << 40),
                random.below(1 << 40)
            )
        };
        project.write(".env", (0..secrets).map(&mut secret).collect::<String>());
        (0..100).for_each(|n| project.write(&format!("f{n}"), code(&mut Random(n), 20_000)));
        let reads: Vec<_> = (0..100)
            .map(|n| ("read_file", json!({"path": format!("f{n}")})))
            .collect();
        run(
            &format!("read 2 MB in 100 files, with {secrets} secrets to blank"),
            &project,
            0,
            &[calls(&reads)],
            &["--context-window", "2000000"],
        );
    }
}
