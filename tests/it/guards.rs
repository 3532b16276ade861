//! What stands between a model's text and a file: lost lines, copied marks and slips in a path.

use crate::support::*;
use crate::tools::results;

/// Sends one change to a workspace that the model has been shown. Gives the refusal, if there was one.
fn refusal(files: &[(&str, &str)], change: Reply) -> Option<String> {
    let (project, server) = (Project::new(files), Server::script([change, say("Done.")]));
    let before = project.snapshot();
    project.run(&server, &["do it", "--yes"]).ok_or_refused();
    let result = server.last_chat().last().to_owned();
    assert_eq!(
        result.starts_with("Error"),
        project.snapshot() == before,
        "{result}"
    );
    result.starts_with("Error").then_some(result)
}

#[track_caller]
fn assert_refused(files: &[(&str, &str)], change: Reply, reason: &str) {
    assert_has(&refusal(files, change).expect("it was written"), &[reason]);
}

fn functions(numbers: std::ops::Range<usize>) -> String {
    numbers
        .map(|n| format!("def f{n}():\n    return {n}\n\n"))
        .collect()
}

#[test]
fn a_placeholder_never_replaces_real_code() {
    let code = functions(0..9);
    for line in [
        "# ... rest of the file unchanged ...",
        "// el resto sigue igual",
        "/* остальное без изменений */",
        "#以下同じ",
        "<!-- unverändert -->",
        "(autres fonctions comme avant)",
        "... (remaining methods omitted)",
        "...",
        "pass  # idem",
        "--inchangé",
        "' Rest bleibt",
        "Rest of the file unchanged.",
    ] {
        for content in [
            format!("def brand_new(x):\n    yield x\n{line}\n"),
            format!("{}{line}\n\n{}", functions(0..1), functions(8..9)),
            format!("{line}\n\nclass Added:\n    size = 1\n"),
        ] {
            let refusal = refusal(&[("a.py", &code)], write("a.py", &content));
            assert_has(
                &refusal.expect(&content),
                &["lines would be lost, with only a comment"],
            );
        }
    }
    let files = [("a.py", code.as_str())];
    assert_refused(
        &files,
        edit("a.py", &functions(2..4), "def f2():\n    # …\n"),
        "only a comment",
    );
    let hollow: String = (0..9)
        .map(|n| format!("def f{n}():\n    # samma\n\n"))
        .collect();
    assert_refused(&files, write("a.py", &hollow), "9 lines");
    let items: String = (0..22).map(|n| format!("<li>{n}</li>\n")).collect();
    let page = format!("<ul>\n{items}</ul>\n");
    for inside in ["<b>New</b>\n<!-- resto -->", "<!-- 既存 -->\n<b>New</b>"] {
        assert_refused(
            &[("a.html", &page)],
            write("a.html", &format!("<ul>\n{inside}\n</ul>\n")),
            "only a comment",
        );
    }
    let story: String = (0..12).map(|n| format!("Day {n} was dry.\n")).collect();
    assert_refused(
        &[("a.md", &story)],
        write("a.md", "Day 0 was wet.\n\n[Rest wie zuvor]\n"),
        "12 lines",
    );
    assert_refused(
        &[("a.md", &story)],
        write("a.md", "Day 0 was wet.\nDe rest blijft gelijk.\n"),
        "only a comment",
    );
}

#[test]
fn a_file_that_is_emptied_or_cut_short_is_refused_once() {
    let code = functions(0..9);
    for (content, lost) in [(String::new(), "18 lines"), (functions(0..2), "14 lines")] {
        let project = Project::new(&[("a.py", &code)]);
        let respelled = json!({"path": "./a.py", "content": content});
        let in_one_breath = calls(&[
            ("write_file", json!({"path": "a.py", "content": content})),
            ("write_file", respelled),
        ]);
        let server = Server::script([in_one_breath, write("a.py", &content), say("Done.")]);
        project
            .run(&server, &["do it", "--yes"])
            .ok()
            .says(&["insists"]);
        for result in &server.last_chat().results()[..2] {
            assert_has(result, &["Error", lost, "with nothing"]);
        }
        assert_eq!(project.read("a.py"), content);
    }
    assert_refused(
        &[("a", "only line\n")],
        edit("a", "only line\n", ""),
        "1 line",
    );
}

#[test]
fn honest_changes_that_shrink_a_file_are_written() {
    let steps: String = (0..14)
        .map(|n| format!("    total += row[{n}]\n"))
        .collect();
    let body = format!("    total = 0\n{steps}    return total\n");
    let code = format!("def add(row):\n{body}\n{}", functions(0..3));
    let commented_out: String = steps
        .lines()
        .map(|line| format!("    # {}\n", line.trim()))
        .collect();
    for (old, new) in [
        (body.as_str(), "    return sum(row)\n"),
        (
            &body,
            "    # The rest of the row is unchanged, as before\n    return sum(row[:14])\n",
        ),
        (&steps, "    total = sum(row)  # remaining items\n"),
        (&steps, &commented_out),
        (
            &functions(1..3),
            "def g(rest, other):\n    return [*rest, *other]\n",
        ),
        (&functions(2..3), ""),
    ] {
        let files = [("a.py", code.as_str())];
        assert_eq!(refusal(&files, edit("a.py", old, new)), None, "{new}");
        assert_eq!(
            refusal(&files, write("a.py", &code.replace(old, new))),
            None,
            "{new}"
        );
    }
    assert_eq!(refusal(&[("a.py", &code)], edit("a.py", &steps, "")), None);
    let notes = format!("# One.\n# Two.\n# Three.\n# Four.\n# Five.\n\n{code}");
    assert_eq!(
        refusal(
            &[("a.py", &notes)],
            write("a.py", &format!("# In short\n\n{code}"))
        ),
        None
    );
    let spread = "const all = {\n  a: 1,\n  b: 2,\n  c: 3,\n  d: 4,\n};\n";
    assert_eq!(
        refusal(
            &[("a.js", spread)],
            write("a.js", "const all = {\n  ...defaults,\n};\n")
        ),
        None
    );
}

#[test]
fn no_note_that_kodr_shows_is_written_to_a_file() {
    let rows: String = (0..3000).map(|n| format!("row {n}\n")).collect();
    let project = Project::new(&[
        ("rows", &rows),
        ("wide", &"x ".repeat(9000)),
        ("empty", ""),
        ("sub/a", "a\n"),
        ("sub/AGENTS.md", "Be brief.\n"),
    ]);
    for tool_call in [
        ("read_file", json!({"path": "rows"})),
        ("read_file", json!({"path": "wide"})),
        ("read_file", json!({"path": "empty"})),
        ("read_file", json!({"path": "sub/a"})),
        ("search", json!({"pattern": "row"})),
        ("run_command", json!({"command": "cat rows"})),
    ] {
        let shown = results(
            &project,
            &[tool_call],
            &["--yes", "--context-window", "4096"],
        )
        .remove(0);
        assert_refused(&[], write("copy", &shown), "a note from kodr");
    }
    assert_refused(
        &[("a", "x\ny\n")],
        edit("a", "y", "y\n[dropped to save room]"),
        "a note from kodr",
    );
}

#[test]
fn copied_line_numbers_are_not_written_but_numbered_data_is() {
    let files = [("a.sh", "set -e\ncd out\nmake\nmake test\n")];
    for change in [
        write("a.sh", "1: set -e\n2: cd build\n3: make\n4: make test\n"),
        write("a.sh", "set -e\n2| cd out\n3| make\n4| make check\n"),
        write("b.sh", "  7→set -e\n  8→cd out\n  9→ls\n"),
        edit("a.sh", "cd out", "2: cd build"),
    ] {
        assert_refused(&files, change, "line numbers");
    }
    for change in [
        write(
            "days.py",
            "DAYS = {\n    1: 'Mon',\n    2: 'Tue',\n    3: 'Wed',\n}\n",
        ),
        write("days.tsv", "1\tMon\n2\tTue\n3\tWed\n"),
    ] {
        assert_eq!(refusal(&files, change), None);
    }
}

#[test]
fn content_that_was_escaped_twice_does_not_replace_a_file() {
    let files = [("a", "a = 1\nsay(\"b\")\n")];
    for change in [
        write("a", "c\\nd\\n"),
        write("new.py", "import os\\nprint(\\\"it's\\\")"),
        write("new.py", "import os\nprint(\\\"hi\\\")\n"),
        edit("a", "a = 1", "a = 1\\nc = 2"),
    ] {
        assert_refused(&files, change, "escaped twice");
    }
    for change in [
        write("new.sh", "printf 'a\\nb\\n'\n"),
        write("new.js", "text.split(/\\n/)"),
        write("new.js", "text.split(/\\r?\\n|\\r\\n/)"),
        edit("a", "a = 1", "print(f'{a}\\nend')"),
        write("new.bat", "cd C:\\Users\\nina"),
        edit("a", "b", "b\\n\\\"c\\\"\\n"),
    ] {
        assert_eq!(refusal(&files, change), None);
    }
}

#[test]
fn a_nul_or_a_lost_letter_is_never_written_and_the_original_stays() {
    assert_refused(
        &[("a.c", "char end = 0;\n")],
        edit("a.c", "0", "'\0'"),
        "NUL",
    );
    let project = Project::new(&[]);
    project.write("old.ini", b"stadt=K\xf6ln\n");
    let turn = [
        (
            "write_file",
            json!({"path": "new.ini", "content": "stadt=K\u{fffd}ln\n"}),
        ),
        ("delete_file", json!({"path": "old.ini"})),
    ];
    assert_has(&results(&project, &turn, &["--yes"])[0], &["not UTF-8"]);
    assert!(project.has("old.ini") && !project.has("new.ini"));
}

#[test]
fn a_notebook_stays_json() {
    let files = [("a.ipynb", "{\"cells\": [{\"source\": [\"plot(x)\"]}]}\n")];
    assert_refused(
        &files,
        edit("a.ipynb", "plot(x)", "plot(x, \"red\")"),
        "valid JSON",
    );
    assert_refused(&files, write("b.ipynb", "import numpy\n"), "valid JSON");
    assert_eq!(
        refusal(&files, edit("a.ipynb", "plot(x)", "x = 1\\nplot(x)")),
        None
    );
}

#[test]
fn a_slip_in_a_path_makes_no_second_file() {
    let files = [
        ("lib/Cart.rb", "x\n"),
        ("Übung.md", "x\n"),
        ("\u{1112}\u{1161}\u{11ab}.md", "x\n"),
        ("ガイド.md", "x\n"),
    ];
    for (path, reason) in [
        ("~/notes.md", "home folder"),
        ("$HOME/.profile", "home folder"),
        ("**lib/Cart.rb**", "Markdown"),
        ("[Cart.rb](lib/Cart.rb)", "Markdown"),
        ("\"new.rb\"", "quotes"),
        ("a/lib/Cart.rb", "mean lib/Cart.rb"),
        ("b/lib/new.rb", "mean lib/new.rb"),
        ("work/lib/Cart.rb", "mean lib/Cart.rb"),
        ("lib\\Cart.rb", "mean lib/Cart.rb"),
        ("lib/cart.rb", "mean lib/Cart.rb"),
        ("LIB/new.rb", "mean lib/new.rb"),
        ("U\u{308}bung.md", "mean Übung.md"),
        ("한.md", "mean \u{1112}"),
        ("カ\u{3099}イト\u{3099}.md", "mean ガイド.md"),
    ] {
        assert_refused(&files, write(path, "y\n"), reason);
    }
    for path in [
        "pages/[id].tsx",
        "__init__.py",
        "backup/lib/Cart.rb",
        "work/new.rb",
        "Ubung.md",
        "~lock",
    ] {
        assert_eq!(refusal(&files, write(path, "y\n")), None, "{path}");
    }
    let project = Project::new(&[]);
    let server = Server::script([
        write("Notes", "a"),
        write("notes", "b"),
        write("notes", "b"),
        say("Done."),
    ]);
    let output = project.run(&server, &["do it", "--json"]).ok();
    assert_has(server.last_chat().results()[1], &["mean Notes"]);
    assert_eq!(output.json()["files"], json!(["Notes", "notes"]));
}

#[test]
fn after_compaction_only_a_file_that_is_still_in_view_may_be_replaced() {
    let rows: String = (0..1500).map(|n| format!("row number {n}\n")).collect();
    let project = Project::new(&[("long", &rows), ("short", "old\n")]);
    let page = |n: usize| {
        (
            "read_file",
            json!({"path": "long", "offset": 1 + 100 * n, "limit": 100}),
        )
    };
    let with_short = move |n: usize| calls(&[page(n), ("read_file", json!({"path": "short"}))]);
    let rewrites = calls(&[
        (
            "write_file",
            json!({"path": "long", "content": "row number 1499\n"}),
        ),
        ("write_file", json!({"path": "short", "content": "new\n"})),
    ]);
    let mut script = (0..15).map(with_short).chain([rewrites]);
    let server = Server::new(move |request| match request.body["tools"].is_null() {
        true => say("The summary."),
        false => script.next().unwrap_or(say("Done.")),
    });
    let arguments = [
        "do it",
        "--yes",
        "--context-window",
        "6000",
        "--max-context-bytes",
        "0",
    ];
    project
        .run(&server, &arguments)
        .ok()
        .says(&["compacted", "have not seen all of it"]);
    assert_eq!(
        (project.read("long"), project.read("short")),
        (rows, "new\n".to_owned())
    );
}

#[test]
fn an_attachment_that_no_tool_can_read_survives_every_compaction() {
    let rows: String = (0..4000).map(|n| format!("row number {n}\n")).collect();
    let project = Project::new(&[
        ("long", &rows),
        ("inside.md", "CAN_BE_READ\n"),
        ("../brief.md", "FROM_OUTSIDE\n"),
    ]);
    let files = ["--file", "../brief.md", "--file", "inside.md"];
    // The second run has only what the first one saved.
    for arguments in [&files[..], &["--continue"]] {
        let mut pages =
            (0..8).map(|n| call("read_file", json!({"path": "long", "offset": 1 + 400 * n})));
        let server = Server::new(move |request| match request.body["tools"].is_null() {
            true => say("The summary."),
            false => pages.next().unwrap_or(say("Done.")),
        });
        project
            .run(
                &server,
                &[&["-p", "do it", "--context-window", "6000"], arguments].concat(),
            )
            .ok();
        assert!(project.summary()["compactions"].as_u64() > Some(1));
        let sent = server.last_chat().raw;
        assert_eq!(sent.matches("FROM_OUTSIDE").count(), 1);
        assert_lacks(&sent, &["CAN_BE_READ"]);
    }
}
