//! The file tools, their confinement and their guards.

use crate::support::*;

/// The results of one turn's calls, with no file packed beforehand.
pub fn results(project: &Project, turn: &[(&str, Value)], arguments: &[&str]) -> Vec<String> {
    let server = Server::script([calls(turn), say("Done.")]);
    project
        .run(
            &server,
            &[&["do it", "--max-context-bytes", "0"], arguments].concat(),
        )
        .ok_or_refused();
    server
        .last_chat()
        .results()
        .into_iter()
        .map(String::from)
        .collect()
}

#[test]
fn every_tool_sees_the_draft() {
    let project = Project::new(&[
        ("old.txt", "needle\n"),
        ("dist/kept.js", "pin\n"),
        ("node_modules/x.js", "needle\n"),
    ]);
    let turn = [
        (
            "write_file",
            json!({"path": "new/a.txt", "content": "hay\nneedle\n"}),
        ),
        ("delete_file", json!({"path": "old.txt"})),
        (
            "read_file",
            json!({"path": "./new/../new/a.txt", "offset": "2"}),
        ),
        ("read_file", json!({"path": "old.txt"})),
        ("list_files", json!({})),
        ("search", json!({"pattern": "needle|pin"})),
    ];
    let results = results(&project, &turn, &[]);
    assert_eq!(results[2], "needle\n");
    assert_has(&results[3], &["does not exist"]);
    assert_eq!(
        results[4..],
        [
            "dist/kept.js\nnew/a.txt\n",
            "dist/kept.js:1: pin\nnew/a.txt:2: needle\n"
        ]
    );
}

#[test]
fn no_tool_reaches_outside_or_internal_or_secret_files() {
    let key = "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n";
    let project = Project::new(&[
        ("../away.txt", "hunter2"),
        (".git/config", "hunter2"),
        (".env", "hunter2"),
        ("sub/.NetRC", "hunter2"),
        ("deploy", &format!("# For the deploy job\n{key}")),
        (".env~", "hunter2"),
        ("tls.key.bak", "hunter2"),
    ]);
    project.shell("ln -s .. up && ln -s ../nowhere dangling && ln -s .env soft && ln .env hard && ln -s .git g && ln -s self self && mkfifo pipe").ok();
    let (before, absolute) = (snapshot(&project.outside), project.outside.join("away.txt"));
    let paths = [
        "../away.txt",
        absolute.to_str().unwrap(),
        "up/away.txt",
        "dangling",
        ".git/config",
        ".GIT/x",
        "g/config",
        ".kodr/x",
        ".env",
        ".ENV.local",
        "sub/.NetRC",
        "soft",
        "hard",
        "deploy",
        "self",
        "pipe",
        "a\0b",
    ];
    let mut turn = vec![("search", json!({"pattern": "hunter"}))];
    for path in paths {
        let arguments = json!({"path": path, "content": "x", "old_string": "hunter", "new_string": "x", "pattern": "hunter"});
        turn.extend(
            ["read_file", "write_file", "edit_file", "search"]
                .map(|tool| (tool, arguments.clone())),
        );
    }
    turn.extend(
        ["hard", "deploy", ".env", "up/away.txt"]
            .map(|path| ("delete_file", json!({"path": path}))),
    );
    for (result, call) in results(&project, &turn, &["--yes"]).iter().zip(&turn) {
        assert!(
            (result.starts_with("Error: ") || result.starts_with("[No matches"))
                && !result.contains("hunter2"),
            "{call:?}: {result}"
        );
    }
    assert_eq!(snapshot(&project.outside), before);
}

#[test]
fn a_result_fits_the_window_and_says_how_to_get_the_rest() {
    let long: String = (1..=5000).map(|n| format!("line {n}\n")).collect();
    let project = Project::new(&[
        ("long.txt", &long),
        (
            "wide.txt",
            &("x".repeat(300_000) + "needle" + &"y".repeat(9000)),
        ),
    ]);
    (0..900).for_each(|n| project.write(&format!("many/file{n}.txt"), ""));
    for (call, advice) in [
        (("read_file", json!({"path": "long.txt"})), "use offset"),
        (("read_file", json!({"path": "wide.txt"})), "too long"),
        (("search", json!({"pattern": "line"})), "narrow the pattern"),
        (("search", json!({"pattern": "needle"})), "xneedley"),
        (
            ("list_files", json!({"path": "many"})),
            "the start of a name",
        ),
        (
            ("list_files", json!({"path": "many/file89"})),
            "many/file899.txt",
        ),
        (
            (
                "read_file",
                json!({"path": "long.txt", "offset": 4999, "limit": 1}),
            ),
            "line 4999\n[Lines 4999-4999",
        ),
        (
            ("read_file", json!({"path": "src/lnog.txt"})),
            "nearest paths are: long.txt",
        ),
        (
            ("run_command", json!({"command": "ls"})),
            "no tool run_command",
        ),
    ] {
        let result = &results(&project, &[call], &["--context-window", "4096"])[0];
        assert!(result.len() < 4096);
        assert_has(result, &[advice]);
    }
}

#[test]
fn search_and_read_agree_on_line_numbers_in_a_large_file() {
    let text: String = (1..=400_000).map(|n| format!("row {n} here\n")).collect();
    let turn = [
        ("search", json!({"pattern": "row 9363 |row 399999 "})),
        ("read_file", json!({"path": "big.txt", "offset": 399_999})),
    ];
    let expected = [
        "big.txt:9363: row 9363 here\nbig.txt:399999: row 399999 here\n",
        "row 399999 here\nrow 400000 here\n",
    ];
    assert_eq!(
        results(&Project::new(&[("big.txt", &text)]), &turn, &[]),
        expected
    );
}

#[test]
fn write_file_replaces_only_what_the_model_has_seen_whole_as_it_is_now() {
    let project = Project::new(&[("a.txt", "\u{feff}one\r\ntwo\r\nthree\r\n")]);
    let replace = || ("write_file", json!({"path": "a.txt", "content": "1\n2\n"}));
    let page = |offset: u32| {
        (
            "read_file",
            json!({"path": "a.txt", "offset": offset, "limit": 2}),
        )
    };
    let change = (
        "run_command",
        json!({"command": "printf 'four\\r\\n' >> a.txt"}),
    );
    let turns = [
        &[replace(), page(1)][..],
        &[replace(), page(3), change],
        &[replace(), page(1), page(3), replace()],
        &[replace()],
    ];
    let server = Server::script(turns.map(calls).into_iter().chain([say("Done.")]));
    project
        .run(&server, &["do it", "--max-context-bytes", "0", "--yes"])
        .ok();
    [0, 2, 5, 8].iter().for_each(|index| {
        assert_has(
            server.last_chat().results()[*index],
            &["have not seen all of it"],
        )
    });
    assert_eq!(project.read("a.txt"), "\u{feff}1\r\n2\r\n");
}

#[test]
fn a_placeholder_never_replaces_real_code() {
    let code = (0..9)
        .map(|n| format!("def f{n}():\n    return {n}\n"))
        .collect::<String>();
    let placeholders = [
        "# ... rest of the file unchanged ...",
        "// rest of the code remains the same",
        "/* ... existing code ... */",
        "<!-- unchanged -->",
        "# (other functions as before)",
        "... (remaining methods omitted)",
        "# Rest of code",
        "# ... and so on",
        "# ...",
        "...",
        "/* snip */",
        "# TODO: rest of the functions",
        "pass  # rest unchanged",
        "Rest of the file unchanged.",
    ];
    let honest = [
        "# Skip the rest of the line",
        "<p>Loading remaining items...</p>",
        "...other.slice(0, 3),",
        "# Returns the existing entry",
        "x = [...rest, other]",
        "...other,",
    ];
    for (line, is_refused) in placeholders
        .map(|line| (line, true))
        .into_iter()
        .chain(honest.map(|line| (line, false)))
    {
        let project = Project::new(&[("a.py", &code)]);
        project
            .run(
                &Server::script([
                    write("a.py", &format!("def a():\n    return 3\n{line}\n")),
                    say("Done."),
                ]),
                &["do it", "--yes"],
            )
            .ok_or_refused();
        assert_eq!(project.read("a.py") == code, is_refused, "{line}");
    }
}

#[test]
fn content_that_was_escaped_twice_does_not_replace_a_file() {
    let (project, server) = (
        Project::new(&[("a", "a\nb\n")]),
        Server::script([write("a", "c\\nd\\n"), say("Done.")]),
    );
    project
        .run(&server, &["do it", "--yes"])
        .ok_or_refused()
        .says(&["escaped twice"]);
    assert_eq!(project.read("a"), "a\nb\n");
}

#[test]
fn a_latin1_file_is_never_mangled() {
    let project = Project::new(&[]);
    project.write("a.txt", b"caf\xe9\nx\n");
    let turn = [
        ("read_file", json!({"path": "a.txt"})),
        ("write_file", json!({"path": "a.txt", "content": "y"})),
        (
            "edit_file",
            json!({"path": "a.txt", "old_string": "x", "new_string": "é"}),
        ),
    ];
    results(&project, &turn, &["--yes"])[1..]
        .iter()
        .for_each(|result| assert_has(result, &["not UTF-8"]));
}
