//! Large workspaces, files and changes.

use crate::measure::*;
use crate::support::*;
use std::process::Command;

pub fn workspaces() {
    for files in [3000, 30_000] {
        let (project, unused) = (tree(files, 8000), Server::script([]));
        project.write("m7/kettle.rs", "fn whistle() {}\n");
        for (words, prompt) in [
            ("rare", "the kettle should whistle sooner"),
            (
                "common",
                "the kettle should parse its config before a request",
            ),
        ] {
            measure(
                &format!("rank {files} files of 8 KB, {words} words"),
                &project,
                0,
                || (project.command(&unused, &[prompt, "--show-context"]), ()),
            );
        }
        program(
            "  rg -j1 -c, one word",
            &project,
            0,
            &["rg", "-j1", "-c", "whistle", "."],
        );
        program(
            "  rg -j1 -c, the common words",
            &project,
            0,
            &["rg", "-j1", "-c", "kettle|parse|config|request", "."],
        );
        run("  a turn that only lists them", &project, 0, &[], &[]);
        run(
            "  that and search",
            &project,
            0,
            &[call("search", json!({"pattern": "whistle"}))],
            &[],
        );
        run(
            "  that and list_files",
            &project,
            0,
            &[call("list_files", json!({}))],
            &[],
        );
    }
}

pub fn large_files() {
    for megabytes in [10, 100] {
        let project = Project::new(&[(
            "big",
            &(code(&mut Random(3), megabytes << 20) + "the end\n"),
        )]);
        run(
            &format!("{megabytes} MB file: read near the end"),
            &project,
            0,
            &[call(
                "read_file",
                json!({"path": "big", "offset": megabytes * 22_000}),
            )],
            &[],
        );
        run(
            "  search",
            &project,
            0,
            &[call("search", json!({"pattern": "the end"}))],
            &[],
        );
        program(
            "  rg -j1 -n",
            &project,
            0,
            &["rg", "-j1", "-n", "the end", "big"],
        );
        // The last sample's copies go first. On a virtual machine, memory that has never been used costs several times
        // all the rest of this job, for `cp` too.
        let remove_copies = || project.shell("rm -rf .kodr ../one ../two").ok();
        measure("  edit, and diff", &project, 0, || {
            remove_copies();
            let server = Server::script([edit("big", "the end", "fin"), say("Done.")]);
            (
                project.command(&server, &["do it", "--max-context-bytes", "0"]),
                server,
            )
        });
        measure("  cp, twice", &project, 0, || {
            remove_copies();
            let mut command = Command::new("sh");
            command.args(["-c", "cp big ../one && cp big ../two"]);
            (command, ())
        });
        run(
            "  an edit that misses",
            &project,
            1,
            &[edit("big", "the value ends", "fin")],
            &[],
        );
    }
    let project = Project::new(&[(
        "line",
        &(code(&mut Random(3), 10 << 20).replace('\n', " ") + "the end"),
    )]);
    run(
        "one-line 10 MB file: read, search, edit",
        &project,
        0,
        &[
            read("line"),
            call("search", json!({"pattern": "the end"})),
            edit("line", "the end", "fin"),
        ],
        &[],
    );
}

pub fn diffs() {
    for lines in [5000, 50_000, 500_000] {
        let old = code(&mut Random(4), lines * 46);
        let project = Project::new(&[("old", &old), ("../new", &old.replace(", 77)", ", 78)"))]);
        let edit = call(
            "edit_file",
            json!({"path": "old", "old_string": ", 77)", "new_string": ", 78)", "replace_all": true}),
        );
        project
            .run(&Server::script([edit, say("Done.")]), &["do it"])
            .ok();
        program(
            &format!("kodr diff, {lines} lines, 1% changed"),
            &project,
            0,
            &["kodr", "diff"],
        );
        program(
            "  git diff --no-index",
            &project,
            1,
            &["git", "diff", "--no-index", "old", "../new"],
        );
    }
}

pub fn applies() {
    for files in [150, 1500] {
        let project = Project::new(&[]);
        (0..files).for_each(|n| {
            project.write(
                &format!("d{}/f{n}", n % 20),
                code(&mut Random(n), 4000) + "old\n",
            )
        });
        let edits: Vec<_> = (0..files)
            .map(|n| {
                ("edit_file", json!({"path": format!("d{}/f{n}", n % 20), "old_string": "old", "new_string": "new"}))
            })
            .collect();
        run(
            &format!("edit {files} files"),
            &project,
            0,
            &[calls(&edits)],
            &["--context-window", "1000000"],
        );
        for (first, timed) in [("undo", "apply"), ("apply", "undo")] {
            measure(&format!("  {timed}"), &project, 0, || {
                project.kodr(&[first]);
                let mut command = Command::new(&project.program);
                command.arg(timed);
                (command, ())
            });
        }
        project.write("../patch", project.kodr(&["diff"]).stdout);
        measure("  git apply, and one sync", &project, 0, || {
            project.shell("git apply -p0 -R ../patch; sync -f .");
            let mut command = Command::new("sh");
            command.args(["-c", "git apply -p0 ../patch && sync -f ."]);
            (command, ())
        });
    }
}

pub fn regular_expressions() {
    for files in [3000, 30_000] {
        let project = tree(files, 8000);
        project.write("m7/kettle.rs", "fn whistle_2024() {}\n");
        for pattern in [
            r"fn whistle_\d+\(",
            r"(kettle|whistle)_\d+",
            r"[a-z]{7}_\d{4}\(",
        ] {
            let search = [call("search", json!({"pattern": pattern}))];
            run(
                &format!("search {files} files for {pattern}"),
                &project,
                0,
                &search,
                &[],
            );
            program(
                "  rg -j1 -n",
                &project,
                0,
                &["rg", "-j1", "-n", pattern, "."],
            );
        }
    }
}
