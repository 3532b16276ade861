//! Edits land despite drift in form, and never by similarity.

use crate::support::*;
use crate::tools::results;
use crate::wire::capture;

fn check(name: &str, before: &[u8], old: &str, new: &str, after: Option<&[u8]>) -> String {
    let project = Project::new(&[]);
    project.write("f", before);
    let result = results(
        &project,
        &[(
            "edit_file",
            json!({"path": "f", "old_string": old, "new_string": new}),
        )],
        &["--yes"],
    )
    .remove(0);
    let written = std::fs::read(project.root.join("f")).unwrap();
    assert_eq!(
        written.escape_ascii().to_string(),
        after.unwrap_or(before).escape_ascii().to_string(),
        "{name}: {result}"
    );
    assert_eq!(
        result.starts_with("Error"),
        after.is_none(),
        "{name}: {result}"
    );
    result
}

#[test]
fn every_shared_edit_case_passes() {
    for case in capture("edits.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        let unhex = |hex: &str| {
            (0..hex.len())
                .step_by(2)
                .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
                .collect::<Vec<u8>>()
        };
        let bytes = |key: &str| {
            case[key]
                .as_str()
                .map(|text| text.as_bytes().to_vec())
                .or(case[format!("{key}_hex")].as_str().map(unhex))
        };
        let text = |key: &str| case[key].as_str().unwrap();
        check(
            text("name"),
            &bytes("before").unwrap(),
            text("old_string"),
            text("new_string"),
            bytes("after").as_deref(),
        );
    }
}

#[test]
fn other_drift_of_the_same_kinds_is_forgiven_or_refused() {
    for (name, before, old, new, after) in [
        (
            "CRLF sent for LF",
            "a\nb\nc\n",
            "a\r\nb",
            "x\r\ny",
            Some("x\ny\nc\n"),
        ),
        (
            "partial lines in CRLF",
            "let a = 1;\r\nlet b = 2;\r\n",
            "1;\nlet b",
            "3;\nlet c",
            Some("let a = 3;\r\nlet c = 2;\r\n"),
        ),
        (
            "whole lines removed from CRLF",
            "a\r\nb\r\nc\r\nd\r\n",
            "b\nc\n",
            "",
            Some("a\r\nd\r\n"),
        ),
        (
            "leading newline in CRLF",
            "a\r\nb\r\n",
            "\nb",
            "\nc\nd",
            Some("a\r\nc\r\nd\r\n"),
        ),
        (
            "tabs sent for spaces",
            "if a:\n    b()\n    c()\n",
            "\tb()\n\tc()",
            "\tif d:\n\t\tb()",
            Some("if a:\n    if d:\n        b()\n"),
        ),
        (
            "two spaces for a tab",
            "f {\n\ta\n}\n",
            "f {\n  a\n}",
            "f {\n  a\n  g {\n    b\n  }\n}",
            Some("f {\n\ta\n\tg {\n\t\tb\n\t}\n}\n"),
        ),
        (
            "too much indentation",
            "a\n  b\n",
            "    a\n      b",
            "    a\n      c\n    d",
            Some("a\n  c\nd\n"),
        ),
        (
            "first line sent bare",
            "  a {  \n    b\n  }\n",
            "a {\n    b\n  }",
            "a {\n    c\n  }",
            Some("  a {  \n    c\n  }\n"),
        ),
        (
            "trailing space sent",
            "a\nb\n",
            "a \nb ",
            "c\nd",
            Some("c\nd\n"),
        ),
        (
            "blank line with spaces",
            "a\n  \nb\n",
            "a\n\nb",
            "a\n\nc",
            Some("a\n  \nc\n"),
        ),
        (
            "straight quotes for curly",
            "say “hi”\nx\n",
            "say \"hi\"\nx",
            "say \"hi\"\ny",
            Some("say “hi”\ny\n"),
        ),
        (
            "curly quotes in both",
            "x = \"a\"\n",
            "x = “a”",
            "x = “b”",
            Some("x = \"b\"\n"),
        ),
        (
            "numbers with tabs",
            "a\n\tb\n",
            "  1\ta\n  2\t\tb",
            "a\n\tc",
            Some("a\n\tc\n"),
        ),
        (
            "numbers that are data",
            "1: a\n2: b\n",
            "2: b",
            "2: c",
            Some("1: a\n2: c\n"),
        ),
        (
            "escaped quotes",
            "p(\"a\")\n",
            "p(\\\"a\\\")",
            "p(\\\"b\\\")",
            Some("p(\"b\")\n"),
        ),
        (
            "a real backslash-n",
            "p(\"a\\n\")\n",
            "a\\n",
            "b\\n",
            Some("p(\"b\\n\")\n"),
        ),
        (
            "newline sent for a file without",
            "a\nb",
            "b\n",
            "c\n",
            Some("a\nc"),
        ),
        (
            "part of the indentation",
            "        x = 1\n",
            "    x = 1",
            "    x = 1\n    y = 2",
            Some("        x = 1\n        y = 2\n"),
        ),
        (
            "the file's own quotes",
            "m = 'it’s ok'\n",
            "m = 'it's ok'",
            "m = 'it's fine'",
            Some("m = 'it’s fine'\n"),
        ),
        (
            "mixed endings copied",
            "a\r\nb\nc\r\n",
            "a\r\nb\nc",
            "a\r\nb\nd",
            Some("a\r\nb\nd\r\n"),
        ),
        (
            "CRLF, ending in a space",
            "a\r\nreturn 1\r\n",
            "a\nreturn ",
            "b\nreturn -",
            Some("b\r\nreturn -1\r\n"),
        ),
        (
            "escaped quotes on two lines",
            "p(\"a\")\nq\n",
            "p(\\\"a\\\")\nq",
            "p(\\\"b\\\")\nq",
            Some("p(\"b\")\nq\n"),
        ),
        (
            "a port is no line number",
            "  - 8080:80\n",
            "9090:80\n",
            "9090:81\n",
            None,
        ),
        (
            "a key is no line number",
            "    2: two,\n",
            "    3: two,",
            "    3: deux,",
            None,
        ),
        (
            "ending inside a number",
            "\tlimit = 100\n",
            "    limit = 10",
            "    limit = 20",
            None,
        ),
        ("overlapping matches", "aaa\n", "aa", "b", None),
        (
            "uneven indentation",
            "a\n    b\nc\n",
            "a\n    b\n    c",
            "x",
            None,
        ),
        ("inside a word", "max = 10\n", "  x = 1 ", "  y", None),
        ("space inside a line", "a  b\n", "a b", "c", None),
        ("another case", "Tea\n", "tea", "milk", None),
    ] {
        check(name, before.as_bytes(), old, new, after.map(str::as_bytes));
    }
}

#[test]
fn a_refusal_shows_the_nearest_lines_and_a_success_the_edited_ones() {
    let before = b"a\nb\nc\nlet night = 2;\nd\ne\n";
    assert_has(
        &check("near", before, "let night = 7;", "x", None),
        &["3: c\n4: let night = 2;\n5: d"],
    );
    assert_has(
        &check(
            "hit",
            before,
            "night",
            "day",
            Some(b"a\nb\nc\nlet day = 2;\nd\ne\n"),
        ),
        &["4: let day = 2;"],
    );
    let project = Project::new(&[("f", "a a\r\na\n")]);
    results(
        &project,
        &[(
            "edit_file",
            json!({"path": "f", "old_string": "a", "new_string": "b\nc", "replace_all": "true"}),
        )],
        &["--yes"],
    );
    assert_eq!(project.read("f"), "b\r\nc b\r\nc\r\nb\nc\n");
}

#[test]
fn an_edit_changes_nothing_outside_its_match() {
    let mut random = Random(3);
    for _ in 0..3000 {
        let mut line = |n: usize| {
            (
                random.pick(&["", "\t", "\t\t"]),
                format!("w{n}w \"q\""),
                random.pick(&["\n", "\r\n", " \n", "\t\r\n"]),
            )
        };
        let lines: Vec<(&str, String, &str)> = (0..8).map(&mut line).collect();
        let text = |range: std::ops::Range<usize>| {
            lines[range]
                .iter()
                .map(|(indent, words, end)| format!("{indent}{words}{end}"))
                .collect::<String>()
        };
        let (start, length) = (random.below(5), 1 + random.below(3));
        let (tab, extra, quote) = (
            random.pick(&["\t", "    "]),
            random.pick(&["", "    "]),
            random.pick(&["\"", "”"]),
        );
        let drifted = |(indent, words, _): &(&str, String, &str)| {
            format!(
                "{extra}{}{}",
                indent.replace('\t', tab),
                words.replace('"', quote)
            )
        };
        let old = lines[start..start + length]
            .iter()
            .map(drifted)
            .collect::<Vec<_>>()
            .join("\n");
        let (head, tail) = (
            [b"\xEF\xBB\xBF", text(0..start).as_bytes()].concat(),
            text(start + length..8),
        );
        let before = [
            &head,
            text(start..start + length).as_bytes(),
            tail.as_bytes(),
        ]
        .concat();
        let after = kodr::workspace::edit::apply(&before, &old, &old.replace('w', "v"), false)
            .unwrap_or_else(|error| panic!("{old:?}: {error}"));
        let after = after.within(&before).joined();
        assert!(
            after.starts_with(&head) && after.ends_with(tail.as_bytes()),
            "{old:?}"
        );
        let words = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes)
                .split_whitespace()
                .collect::<String>()
        };
        assert_eq!(
            words(&after[head.len()..after.len() - tail.len()]),
            words(text(start..start + length).replace('w', "v").as_bytes())
        );
    }
}

#[test]
fn an_edit_never_splits_a_character_of_a_legacy_encoding() {
    // In Big5, 0xB3 0x5C is one character. In GBK, 0x81 0x40 is, and in GB18030, 0x81 0x30 0x81 0x30.
    for (before, old) in [
        (&b"\xB3\x5C = 1\n"[..], "\\ = 1"),
        (b"\x81@x\n", "@x"),
        (b"\x81\x30\x81\x30x\n", "0x"),
    ] {
        assert_has(
            &check(old, before, old, "y", None),
            &["half of a character"],
        );
    }
    check(
        "beside it",
        b"\xB3\x5C = 1\n",
        "= 1",
        "= 2",
        Some(b"\xB3\x5C = 2\n"),
    );
}

#[test]
fn a_space_that_cannot_be_seen_is_shown_and_can_be_copied() {
    let before = "Prix\u{202f}: 3\n".as_bytes();
    let refusal = check("sent plain", before, "Prix : 3", "Prix : 4", None);
    assert_has(&refusal, &["narrow no-break space", "1: Prix\\u202f: 3"]);
    let after = "Prix\u{202f}: 4\n".as_bytes();
    check(
        "copied",
        before,
        "Prix\\u202f: 3",
        "Prix\\u202f: 4",
        Some(after),
    );
    let refusal = check("sent odd", b"ten kg\n", "ten\u{a0}kg", "x", None);
    assert_has(&refusal, &["old_string has a no-break space"]);
}

#[test]
fn a_file_that_does_not_fit_in_memory_is_an_error_and_no_abort() {
    let project = Project::new(&[]);
    project.shell("yes 'some text' | head -c 120M > big").ok();
    let server = Server::script([edit("big", "some", "any"), say("Done.")]);
    let kodr = project.command(&server, &["do it", "--max-context-bytes", "0"]);
    project
        .within_memory(100_000, &kodr)
        .exits(1)
        .says(&["out of memory"]);
}
