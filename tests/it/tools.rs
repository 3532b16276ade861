//! The file tools, their confinement and their guards.

mod moves;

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

/// With a byte order mark.
fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(order)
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
    let skipped = "[Skipped: node_modules/ (dependencies or cache).]";
    assert_eq!(
        results[4..],
        [
            format!("dist/kept.js\nnew/a.txt\n{skipped}"),
            format!("dist/kept.js:1: pin\nnew/a.txt:2: needle\n{skipped}")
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
    project.shell("ln -s .. up && ln -s ../nowhere dangling && ln -s .env soft && ln .env hard && ln -s .git g && \
        ln -s self self && mkfifo pipe").ok();
    project.write("wide", utf16(key, u16::to_le_bytes));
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
        "wide",
        "self",
        "pipe",
        "a\0b",
    ];
    let mut turn = vec![("search", json!({"pattern": "hunter"}))];
    for path in paths {
        turn.extend([
            ("read_file", json!({"path": path})),
            ("write_file", json!({"path": path, "content": "x"})),
            (
                "edit_file",
                json!({"path": path, "old_string": "hunter", "new_string": "x"}),
            ),
            ("search", json!({"path": path, "pattern": "hunter"})),
        ]);
    }
    turn.extend(
        ["hard", "deploy", "wide", ".env", "up/away.txt"]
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
        &[
            replace(),
            page(1),
            page(3),
            ("write_file", json!({"path": "a.txt", "content": "1\n"})),
        ],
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

#[test]
fn a_note_about_a_cut_line_names_only_an_offset_that_exists() {
    let long = "word ".repeat(20_000);
    let project = Project::new(&[
        ("last", &format!("a\n{long}\n")),
        ("first", &format!("{long}\nb")),
    ]);
    let turn = [
        ("read_file", json!({"path": "last", "offset": 2})),
        ("read_file", json!({"path": "first"})),
        ("read_file", json!({"path": "first", "offset": 2})),
        ("read_file", json!({"path": "first", "offset": 3})),
    ];
    let results = results(&project, &turn, &[]);
    assert_has(&results[0], &["It is the last line"]);
    assert_lacks(&results[0], &["offset"]);
    assert_has(&results[1], &["The next line is offset 2"]);
    assert_eq!(results[2], "b");
    assert_has(&results[3], &["ends at line 2"]);
}

#[test]
fn a_command_runs_in_the_folder_that_it_names_or_not_at_all() {
    let project = Project::new(&[("x.log", ""), ("it's here/x.log", ""), ("-p/x.log", "")]);
    let turn = [
        (
            "run_command",
            json!({"command": "true; rm x.log", "cwd": "it's here"}),
        ),
        (
            "run_command",
            json!({"command": "rm x.log", "working_directory": project.root.join("-p")}),
        ),
        (
            "run_command",
            json!({"command": "rm x.log", "workdir": "missing"}),
        ),
        (
            "run_command",
            json!({"command": "rm x.log", "workdir": ".."}),
        ),
        (
            "run_command",
            json!({"command": "rm x.log", "inside": "-p"}),
        ),
        (
            "run_command",
            json!({"command": "ls x.log", "cwd": ".", "description": "Look", "env": null}),
        ),
    ];
    let results = results(&project, &turn, &["--yes"]);
    assert!(project.has("x.log") && !project.has("it's here/x.log") && !project.has("-p/x.log"));
    assert_has(&results[2], &["not a folder"]);
    assert_has(&results[3], &["outside the workspace"]);
    assert_has(&results[4], &["no argument inside", "command, workdir"]);
    assert!(results[5].starts_with("x.log\n"), "{}", results[5]);

    let server = Server::script([say("Done.")]);
    project.run(&server, &["do it", "--yes"]).ok();
    assert_lacks(&server.last_chat().raw, &["workdir"]);
}

#[test]
fn a_repeated_call_runs_once_unless_a_change_lies_between() {
    let project = Project::new(&[("list", "a\nb\n")]);
    let grow = |line: &str| {
        (
            "edit_file",
            json!({"path": "list", "old_string": line, "new_string": format!("{line}+")}),
        )
    };
    let respelled = (
        "edit_file",
        json!({"file": "list", "old": "a", "new": "a+"}),
    );
    let count = || ("run_command", json!({"command": "printf . >> runs"}));
    let turn = [
        count(),
        count(),
        grow("a"),
        grow("b"),
        respelled,
        grow("b"),
        count(),
    ];
    assert_eq!(results(&project, &turn, &["--yes"]).len(), 4);
    assert_eq!(project.read("list"), "a+\nb+\n");
    assert_eq!(project.read("runs"), "..");
}

#[test]
fn utf16_is_read_searched_and_changed_and_stays_utf16() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let project = Project::new(&[]);
        project.write("a.reg", utf16("[Größe]\r\n\"🍵\"=1\r\n", order));
        project.write("b.rc", utf16("one\r\ntwo\r\n", order));
        let damaged = [utf16("half ", order), order(0xD800).to_vec()].concat();
        project.write("c.rc", &damaged);
        let server = Server::script([
            read("a.reg"),
            call("search", json!({"pattern": "🍵"})),
            edit("a.reg", "=1", "=2\n\"é\"=3"),
            edit("c.rc", "half", "whole"),
            read("b.rc"),
            write("b.rc", "one\nzwölf\n"),
            say("Done."),
        ]);
        project
            .run(&server, &["do it", "--yes", "--max-context-bytes", "0"])
            .ok();
        let chat = server.last_chat();
        assert_eq!(
            chat.results()[..2],
            ["[Größe]\r\n\"🍵\"=1\r\n", "a.reg:2: \"🍵\"=1\n"]
        );
        let bytes = |name: &str| std::fs::read(project.root.join(name)).unwrap();
        assert_eq!(
            bytes("a.reg"),
            utf16("[Größe]\r\n\"🍵\"=2\r\n\"é\"=3\r\n", order)
        );
        assert_eq!(bytes("b.rc"), utf16("one\r\nzwölf\r\n", order));
        assert_eq!(bytes("c.rc"), damaged);

        // It is ranked and packed like any other text.
        project.write("filler.txt", "nothing to see\n".repeat(9000));
        let context = project.run(
            &server,
            &[
                "change zwölf",
                "--show-context",
                "--max-context-bytes",
                "4000",
            ],
        );
        context.ok().prints(&["one\r\nzwölf"]);
    }
}

#[test]
fn a_search_without_a_match_names_the_links_that_it_passed() {
    let project = Project::new(&[("lib/a", "needle\n"), ("app/b", "hay\n")]);
    project.shell("ln -s ../lib app/shared").ok();
    let turn =
        ["app", "app/shared"].map(|path| ("search", json!({"pattern": "needle", "path": path})));
    let results = results(&project, &turn, &[]);
    assert_has(&results[0], &["No matches", "app/shared"]);
    assert_eq!(results[1], "lib/a:1: needle\n");
}

#[test]
fn a_reviewer_reads_a_utf16_file_as_text_and_without_its_secret() {
    let token = format!("ghp_{}", "aB3dE6gH9jK2".repeat(3));
    let project = Project::new(&[]);
    project.write(
        "app.ini",
        utf16(
            &format!("size = 7\r\ntoken = {token}\r\n"),
            u16::to_le_bytes,
        ),
    );
    let server = Server::script([
        edit("app.ini", "size = 7", "size = 8"),
        say("Done."),
        say("Fine."),
    ]);
    project.run(&server, &["do it", "--review"]).ok();
    let shown = server.last_chat().last().replace('\0', "");
    assert_has(server.last_chat().last(), &["size = 8"]);
    assert_lacks(&shown, &[&token]);
}
