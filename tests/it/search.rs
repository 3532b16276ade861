//! `search` and `list_files`: how a pattern is read, what cannot go wrong with one, and what was skipped.

use crate::support::*;
use crate::tools::results;

pub fn search(project: &Project, patterns: &[&str]) -> Vec<String> {
    let turn: Vec<_> = patterns
        .iter()
        .map(|pattern| ("search", json!({"pattern": pattern})))
        .collect();
    results(project, &turn, &[])
}

/// The numbers of the lines in a result, in its order.
pub fn numbers(result: &str) -> Vec<usize> {
    let lines = result.lines().filter(|line| !line.starts_with('['));
    lines
        .map(|line| line.split(':').nth(1).unwrap().parse().expect(result))
        .collect()
}

#[track_caller]
fn assert_finds(contents: impl AsRef<[u8]>, cases: &[(&str, &[usize])]) {
    let project = Project::new(&[]);
    project.write("a", contents);
    let patterns: Vec<&str> = cases.iter().map(|case| case.0).collect();
    for (result, (pattern, lines)) in search(&project, &patterns).iter().zip(cases) {
        assert_eq!(numbers(result), *lines, "{pattern}: {result}");
    }
}

#[test]
fn text_comes_before_alternatives_and_regular_expressions() {
    let text = "age: str = ''\nname: str | None\nrows0 = rowsX\nrows[0] = open(a)\nclose(b)\nyes\nno\nyes|no\n\
                x = 42\nre = '\\d+'\nok || fail\nmap(|row| row)\n";
    assert_finds(
        text,
        &[
            ("str | None", &[2]),
            (r"\w+ \| None", &[2]),
            ("rows[0]", &[4]),
            ("rows[A-Z]", &[3]),
            ("open(|close(", &[4, 5]),
            ("close(|rows.0|x = [0-9]", &[5, 4, 9]),
            ("yes|no", &[8, 6, 7]),
            (r"age\|close", &[1, 5]),
            (r"^\(age\|name\): str", &[1, 2]),
            (r"open\(\|close\(", &[4, 5]),
            (r"\d+", &[10, 3, 4, 9]),
            ("(open|close)\\(", &[4, 5]),
            ("||", &[11]),
            ("|row|", &[12]),
            ("rows()", &[]),
            (r"yes \| no", &[]),
        ],
    );
}

#[test]
fn a_reading_that_may_surprise_is_named() {
    let project = Project::new(&[("a", "sizex\nleft right\nrows[1]\n")]);
    let results = search(
        &project,
        &["size(x)", "left | right", "rows[1]", "LEFT", "load("],
    );
    assert_has(&results[0], &["a:1", "as a regular expression"]);
    assert_has(&results[1], &["a:2", "| was read as \"or\""]);
    assert_has(&results[2], &["a:3", "Matched as text"]);
    assert_has(&results[3], &["No matches", "(?i)"]);
    assert_has(&results[4], &["No matches", "a ( is not closed"]);
}

#[test]
fn the_syntax_that_models_write_is_translated() {
    let text = "\u{feff}port = 8080\r\nd+ export\r\n\tcafé au lait\ncaf\nÉCOLE Σοφία\n数据库\n<b>x</b>\nfn f() {\n\na-]\n";
    assert_finds(
        text,
        &[
            (r"\d{4}$", &[1]),
            (r"^port\s*=", &[1]),
            (r"\bport\b", &[1]),
            (r"\Bport\z", &[2]),
            (r"\r$", &[1, 2]),
            (r"\s$", &[]),
            (r"\bcaf\b", &[4]),
            (r"\bcafé\b", &[3]),
            (r"\<caf\>", &[4]),
            (r"^\tcaf. ", &[3]),
            (r"caf\u00e9", &[3]),
            (r"(?i)école σοφΊα|PORT =", &[1, 5]),
            (r"(?si)école σοφΊα|PORT.=", &[1, 5]),
            (r"(?i)[à-ü]cole", &[5]),
            (r"^\p{Lu}{5}", &[5]),
            (r"^\w{3}$", &[4, 6]),
            (r"[\u4e00-\u9fff]", &[6]),
            (r"[^\x00-\x7F]", &[3, 5, 6]),
            (r"<(?P<tag>b|i)>.*?</(?:b)>", &[7]),
            (r"\(\) {$", &[8]),
            (r"^$", &[9]),
            (r"^a[\w-][]]", &[10]),
            (r"^[[:alpha:]|]+-[^\s\d]", &[10]),
            (r"^\s*(\b\w+ ){2}lait", &[3]),
            (r"(\b\w){2}", &[]),
        ],
    );
    assert_finds(b"caf\xe9s\n", &[("caf.s$", &[1]), ("caf\u{fffd}s", &[1])]);
    assert_finds("x\n".repeat(5000) + "a\0b\n", &[(r"a\x00b$", &[5001])]);
}

#[test]
fn what_cannot_be_translated_is_refused() {
    let project = Project::new(&[("a", "aa ab\nVec<u8>\n")]);
    let deep = format!("{}a{}", "(".repeat(900), ")".repeat(900));
    let cases = [
        (r"(a)\1", "back-references"),
        (r"a(?=b)", "look-ahead"),
        (r"(?<!a)(a|b)", "look-behind"),
        (r"a(?i)B", "at the start"),
        (r"(?x) a", "only (?:"),
        (r"a++", "nothing to repeat"),
        (r"ab\nVec", "within one line"),
        (r"\p{Han}", "Unicode classes"),
        (r"\Qa\E", "\\Q is not supported"),
        (r"[z-a]", "backwards"),
        (r"Vec\<u8\>", "start of a word"),
        (r"((a{99}){99}){99}", "too large"),
        (r"a{18446744073709551615,}", "too large"),
        (&deep, "50 deep"),
    ];
    for (result, (_, reason)) in search(&project, &cases.map(|case| case.0))
        .iter()
        .zip(cases)
    {
        assert_has(result, &[reason]);
        assert!(numbers(result).is_empty(), "{result}");
    }
}

fn coin_tosses(lines: usize, length: usize) -> String {
    let mut random = Random(7);
    let mut line = || {
        (0..length)
            .map(|_| ['a', 'b'][random.below(2)])
            .collect::<String>()
            + "\n"
    };
    (0..lines).map(|_| line()).collect()
}

#[test]
fn a_pattern_that_needs_too_much_is_stopped_and_the_run_goes_on() {
    let project = Project::new(&[("a", &coin_tosses(1, 400_000))]);
    let results = search(&project, &["[ab]*a[ab]{40}[^ab]", "^[ab]+$"]);
    assert_has(&results[0], &["over the limit of 5 seconds or 128 MiB"]);
    assert_eq!(numbers(&results[1]), [1]);
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_ends_a_slow_search_and_its_worker() {
    let project = Project::new(&[("a", &coin_tosses(4000, 900))]);
    let server = Server::script([call("search", json!({"pattern": r"\w+\W"}))]);
    let child = project
        .command(&server, &["do it", "--max-context-bytes", "0"])
        .spawn()
        .unwrap();
    let mut worker = String::new();
    wait_until(|| {
        worker =
            std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", child.id())).unwrap();
        !worker.is_empty()
    });
    signal(&child, "INT");
    finish(child).exits(130);
    assert!(!std::path::Path::new("/proc").join(worker.trim()).exists());
}

#[test]
fn a_very_long_line_is_searched_whole_or_named() {
    let line = |megabytes: usize| {
        format!(
            "start {} id=77 {}end\nlast 5\n",
            "word ".repeat(megabytes * 200_000),
            "é".repeat(500)
        )
    };
    let project = Project::new(&[("a", &line(1)), ("b", &line(17))]);
    let results = search(
        &project,
        &[r"^start.*\w+=\d+", r"^(word|last) \d?", "id=77"],
    );
    assert_has(
        &results[0],
        &["a:1: …", "id=77 é", "é…\n", "b (a line of over 16 MiB"],
    );
    assert_eq!(numbers(&results[1]), [2, 2]);
    assert_eq!(numbers(&results[2]), [1, 1]);
}

#[test]
fn text_is_found_on_each_side_of_a_blocks_edge() {
    let project = Project::new(&[]);
    let gaps = (0..6).flat_map(|step| [122_877 + step, 126_973 + step, 131_067 + step]);
    for (name, gap) in gaps.enumerate() {
        project.write(
            &format!("{name}"),
            format!("{}needle{}\nneedle", ".".repeat(gap), ".".repeat(gap)),
        );
    }
    for result in search(&project, &["needle", "ne+dle"]) {
        assert_eq!(numbers(&result), [1, 2].repeat(18));
    }
}

#[test]
fn no_search_tells_what_a_secret_holds() {
    let patterns = [
        "key = Zq7",
        "Zq7x",
        r"key = Z\w",
        "Zq7|nothing",
        r"Zq7|redacted\:",
        r"^key = \S{16}$",
        "key = [A-Z]",
        "(?i)zq7",
        "me:Hu",
        "://me:.{9}@",
        "key = ",
        r"^key = .+$",
    ];
    let [right, wrong] = [
        ("Zq7xLm29vRt5Wk8p", "Hu4ter9zz"),
        ("b81NcYe03jDs6Gf", "k3ttle88"),
    ]
    .map(|(key, password)| {
        let text = format!("key = {key}\npg://me:{password}@db\n");
        let project = Project::new(&[(".env", &format!("API_TOKEN={key}\n")), ("a", &text)]);
        search(&project, &patterns)
            .iter()
            .map(|result| numbers(result))
            .collect::<Vec<_>>()
    });
    assert_eq!(right, wrong);
    assert_eq!(right[10..], [[1], [1]]);
}

#[test]
fn a_stand_in_finds_its_secret_and_is_no_regular_expression() {
    let project = Project::new(&[("a", "pg://me:Hu4ter9zz@db\n"), ("b", "H\nq\n")]);
    let server = Server::new(|request| {
        let Some(shown) = request.results().first().copied() else {
            return read("a");
        };
        let stand_in = &shown[8..shown.find('@').unwrap()];
        match request.results().len() {
            1 => calls(
                &[stand_in.to_owned(), format!("[{stand_in}]")]
                    .map(|text| ("search", json!({"pattern": text}))),
            ),
            _ => say("Done."),
        }
    });
    project
        .run(&server, &["do it", "--max-context-bytes", "0"])
        .ok();
    let chat = server.last_chat();
    assert_eq!(numbers(chat.results()[1]), [1]);
    assert_has(chat.results()[2], &["No matches", "only as one text"]);
}

#[test]
fn a_glob_chooses_the_files() {
    let names = [
        "a.c",
        "a.h",
        "lib/b.c",
        "lib/deep/c.c",
        "lib/é x.md",
        "tests/d.c",
    ];
    let project = Project::new(&names.map(|name| (name, "hit\n")));
    let cases = [
        ("", "*.c", "a.c lib/b.c lib/deep/c.c tests/d.c"),
        ("", "*.{h,md}", "a.h lib/é x.md"),
        ("", "*.h, b.*", "a.h lib/b.c"),
        ("", "./lib/*", "lib/b.c lib/é x.md"),
        ("", "lib/**/*.c", "lib/b.c lib/deep/c.c"),
        ("", "tests/", "tests/d.c"),
        ("", "*.c,!lib", "a.c tests/d.c"),
        ("lib", "deep/*.c", "lib/deep/c.c"),
        (
            "",
            "*.rs",
            "[No file's name matches the glob, so nothing was searched.]",
        ),
        ("*.c", "", "Error"),
        ("", &"{a,b}".repeat(40), "Error"),
    ];
    let turn = cases.map(|(path, glob, _)| {
        (
            "search",
            json!({"pattern": "hit", "path": path, "glob": glob}),
        )
    });
    for (result, (_, glob, expected)) in results(&project, &turn, &[]).iter().zip(cases) {
        let found: Vec<&str> = result
            .lines()
            .filter_map(|line| line.split(':').next())
            .collect();
        assert_eq!(found.join(" "), expected, "{glob}");
    }
}

#[test]
fn search_and_list_files_say_what_they_skipped() {
    let project = Project::new(&[
        (".git/HEAD", ""),
        (".gitignore", "out/\n*.log\n"),
        (".kodrignore", "payroll.csv\n"),
        (".env", "A=1"),
        ("payroll.csv", "hit"),
        ("out/x.c", "hit"),
        ("run.log", "hit"),
        ("node_modules/y.js", "hit"),
        ("logo.png", "hit\0"),
        ("src/a.c", "hit"),
    ]);
    project.shell("ln -s src shared && mkfifo pipe").ok();
    let turn = [
        ("search", json!({"pattern": "hit"})),
        ("list_files", json!({})),
        ("search", json!({"pattern": "hit", "glob": "*.c"})),
        ("search", json!({"pattern": "hit", "path": "src"})),
        ("list_files", json!({"path": "run"})),
    ];
    let results = results(&project, &turn, &[]);
    for result in &results[..2] {
        assert_has(
            result,
            &[
                "src/a.c",
                "out/, run.log (ignored by git)",
                "node_modules/ (dep",
                "shared (link",
            ],
        );
        assert_has(
            result,
            &["1 secret", "1 hidden by .kodrignore", "pipe (not regular"],
        );
        assert_lacks(result, &["payroll", ".env", ".git/"]);
    }
    assert_has(&results[0], &["logo.png (binary)"]);
    assert_has(&results[2], &["out/ (ignored", "shared (link"]);
    assert_lacks(&results[2], &["run.log", "logo.png"]);
    assert_eq!(results[3], "src/a.c:1: hit\n");
    assert_has(&results[4], &["run.log (ignored by git)"]);
}

#[test]
fn the_vector_loops_agree_with_plain_ones() {
    use kodr::os::{Probe, count_byte, find_pair};
    let mut random = Random(5);
    for _ in 0..400 {
        let length = random.pick(&[0, 70, 300, 1500, 20_000]) + random.below(130);
        let mut bytes = vec![random.pick(b"\n."); length];
        for _ in 0..random.below(6).min(length) {
            let at = random.below(length);
            bytes[at] = random.pick(b"qQ");
        }
        let newlines = bytes.iter().filter(|byte| **byte == b'\n').count();
        assert_eq!(count_byte(&bytes, b'\n'), newlines);

        let (ignored_bits, offset) = (random.pick(&[0, 0x20]), random.below(40));
        let probes = [
            Probe {
                offset,
                byte: b'q',
                ignored_bits,
            },
            Probe {
                offset: 3,
                byte: b'.',
                ignored_bits: 0,
            },
        ];
        let holds = |at: usize, probe: &Probe| {
            bytes
                .get(at + probe.offset)
                .is_some_and(|byte| byte | probe.ignored_bits == probe.byte)
        };
        let first = (0..length).find(|at| probes.iter().all(|probe| holds(*at, probe)));
        assert_eq!(find_pair(&bytes, &probes), first);
    }
}

#[test]
fn a_failure_does_not_tell_what_a_secret_holds() {
    let project = Project::new(&[(".env", "API_TOKEN=Zq7xLm29vRt5Wk8p\n")]);
    project.write("a", format!("Zq7xLm29vRt5Wk8p {}", coin_tosses(1, 400_000)));
    let too_varied: String = ('一'..)
        .take(200)
        .map(|letter| format!("{letter}?"))
        .collect();
    for rest in [too_varied.as_str(), "[ab]*a[ab]{40}[^ab]"] {
        let results = search(&project, &[&format!("{rest}Zq7"), &format!("{rest}Zq8")]);
        assert_eq!(results[0], results[1]);
    }
}
