//! What is packed of a workspace that does not fit.

mod clues;

use crate::support::*;
use std::collections::BTreeMap;

fn show(project: &Project, arguments: &[&str]) -> String {
    let arguments = [arguments, &["--show-context"]].concat();
    project.run(&Server::script([]), &arguments).ok().stdout
}

/// Functions of six lines and two blank ones, with nothing that a prompt asks for.
fn filler(name: &str, functions: std::ops::Range<usize>) -> String {
    let function = |n| {
        format!(
            "def {name}_{n}(rows):\n    total = 0\n    for row in rows:\n        total += row * {n}\n    # Plain.\n    return total\n\n\n"
        )
    };
    functions.map(function).collect()
}

/// Over the default budget, without the files that a test adds.
fn large_project() -> Project {
    let project = Project::new(&[]);
    for n in 0..30 {
        project.write(&format!("shop/part{n}.py"), filler("sum", 0..40));
    }
    project
}

/// The lines that are shown of a truncated file, by their numbers.
fn shown_lines<'a>(context: &'a str, path: &str) -> BTreeMap<usize, &'a str> {
    let (_, rest) = context
        .split_once(&format!("<file path=\"{path}\" truncated"))
        .unwrap();
    let (mut lines, mut next) = (BTreeMap::new(), 0);
    for line in rest.split("</file>\n").next().unwrap().lines().skip(1) {
        if let Some(heading) = line.strip_prefix("[lines ") {
            next = heading.split('-').next().unwrap().parse().unwrap();
        } else {
            lines.insert(next, line);
            next += 1;
        }
    }
    lines
}

#[test]
fn a_clear_task_leaves_the_budget_unspent_and_a_larger_budget_sends_more() {
    let project = large_project();
    project.write(
        "shop/voucher.py",
        "def redeem_voucher(code):\n    return code\n",
    );
    project.write(
        "shop/notes.py",
        filler("sum", 0..200) + "# A voucher, at most.\n",
    );
    let task = "redeem_voucher should refuse an empty code";
    let usual = show(&project, &[task, "--context-window", "1000000"]);
    assert_has(&usual, &["<file path=\"shop/voucher.py\">"]);
    assert!(usual.len() < 4000, "{usual}");

    let vague = |more: &[&str]| {
        show(
            &project,
            &[&["the rows are wrong", "--context-window", "1000000"], more].concat(),
        )
    };
    project.write("shop/long.py", filler("rows", 0..4000));
    assert!(vague(&["--max-context-bytes", "400000"]).len() > vague(&[]).len());
}

#[test]
fn a_definition_outranks_its_callers_and_an_example() {
    let project = large_project();
    let definition = "def apply_discount(price):\n    return price\n";
    project.write("examples/a.py", definition);
    project.write(
        "shop/a.py",
        "apply_discount(1)\napply_discount(2)\napply_discount(3)\n",
    );
    project.write("shop/z.py", definition);
    let context = show(&project, &["apply the discount only once"]);
    assert_eq!(
        context.split("<file path=").nth(1).unwrap().lines().next(),
        Some("\"shop/z.py\">")
    );
}

#[test]
fn docs_come_first_only_for_a_prompt_that_names_their_folder() {
    let project = large_project();
    project.write("docs/vouchers.md", "A voucher is spent once.\n");
    project.write("shop/pay.py", "# A voucher is spent once.\n");
    let first = |task: &str| {
        show(&project, &[task])
            .split('"')
            .nth(1)
            .unwrap()
            .to_owned()
    };
    assert_eq!(first("a voucher is spent twice"), "shop/pay.py");
    assert_eq!(
        first("the docs say that a voucher is spent twice"),
        "docs/vouchers.md"
    );
}

#[test]
fn a_ranked_file_is_limited_only_by_the_flag() {
    let project = large_project();
    project.write("shop/kettle.py", filler("kettle", 0..250));
    let task = ["the kettle is wrong", "--context-window", "1000000"];
    assert_has(&show(&project, &task), &["<file path=\"shop/kettle.py\">"]);
    let limited = show(
        &project,
        &[&task[..], &["--max-file-bytes", "3000"]].concat(),
    );
    let bytes: usize = shown_lines(&limited, "shop/kettle.py")
        .values()
        .map(|line| line.len() + 1)
        .sum();
    assert!((2000..=3000).contains(&bytes), "{bytes}");
}

#[test]
fn a_line_that_a_traceback_points_to_is_packed() {
    let project = large_project();
    project.write("shop/books/ledger.py", filler("sum", 0..900));
    let has_line = |pointer: &str| {
        let context = show(
            &project,
            &[
                "-p",
                &format!("It fails:\n{pointer}"),
                "--context-window",
                "8192",
            ],
        );
        shown_lines(&context, "shop/books/ledger.py").contains_key(&4004)
    };
    for pointer in [
        "  File \"/home/ci/checkout/shop/books/ledger.py\", line 4004, in <module>",
        "shop/books/ledger.py:4004:9: error",
        "    at Books.post(ledger.py:4004)",
        "books/ledger.py(4004,2): error",
        "see shop/books/ledger.py#L4004",
        "  File \"C:\\ci\\shop\\books\\ledger.py\", line 4004, in <module>",
        "  File \"/venv/site-packages/books/ledger.py\", line 4004, in <module>",
        " --> ../books/ledger.py:4004:9",
        "line 4004 of ledger.py is wrong",
        "Fehler in “ledger.py”, Zeile 4004",
        "请修复shop/books/ledger.py第4004行的错误",
    ] {
        assert!(has_line(pointer), "{pointer}");
    }
    assert!(!has_line(
        "shop/books/ledger.py calls /usr/lib/bank/ledger.py:4004 and old_ledger.py:4004"
    ));
    assert!(!has_line("ledger.py misses the deadline 4004 times"));
    assert!(!has_line(
        "shop/books/ledger.py:0 shop/books/ledger.py:99999999999999999999999"
    ));

    let server = Server::new(|_| say("No idea."));
    let test = "echo 'shop/books/ledger.py:4004: failed'; exit 1";
    project.run(
        &server,
        &["mend it", "--yes", "--test", test, "--max-turns", "1"],
    );
    assert!(shown_lines(server.chats()[0].last(), "shop/books/ledger.py").contains_key(&4004));
}

fn show_in_small_window(project: &Project, task: &str) -> String {
    show(project, &["-p", task, "--context-window", "8192"])
}

#[test]
fn a_range_of_lines_is_packed_from_its_start() {
    let project = large_project();
    project.write("shop/ledger.py", filler("sum", 0..900));
    for task in [
        "explain shop/ledger.py:4000-4200",
        "explain shop/ledger.py#L4000-L4200",
        "explain lines 4000 to 4200 of ledger.py",
        "explain ledger.py:4000-7000",
    ] {
        let context = show_in_small_window(&project, task);
        let shown = shown_lines(&context, "shop/ledger.py");
        assert_eq!(shown.range(4000..=4200).count(), 201, "{task}");
    }
}

#[test]
fn a_path_outranks_its_words_whatever_stands_around_it() {
    let project = large_project();
    project.write("docs/ledger.md", "Nothing yet.\n");
    project.write("shop/ledger.py", "def ledger_docs():\n    pass\n");
    for task in [
        "请修改docs/ledger.md的内容",
        "mend «ledger.md»",
        "mend ..\\docs\\ledger.md",
    ] {
        let context = show_in_small_window(&project, task);
        assert_eq!(
            context
                .split("<file path=\"")
                .nth(1)
                .unwrap()
                .split('"')
                .next(),
            Some("docs/ledger.md"),
            "{task}"
        );
    }
}

#[test]
fn a_traceback_through_many_files_gets_its_lines_and_no_scraps() {
    let project = large_project();
    let frames: String = (0..30)
        .map(|n| format!("  at run(part{n}.py:204)\n"))
        .collect();
    let context = show_in_small_window(&project, &format!("It fails:\n{frames}"));
    let paths: Vec<&str> = context
        .split("<file path=\"")
        .skip(1)
        .map(|file| file.split('"').next().unwrap())
        .collect();
    assert!(paths.len() > 5, "{context}");
    for path in paths {
        assert!(shown_lines(&context, path).contains_key(&204), "{context}");
    }
}

#[test]
fn a_log_that_is_given_says_what_to_pack() {
    let project = large_project();
    project.write("shop/zoo.py", filler("sum", 0..900));
    project.write(
        "run.log",
        "  File \"/app/shop/zoo.py\", line 4004, in sum\n",
    );
    let context = show(
        &project,
        &["fix this", "--file", "run.log", "--context-window", "8192"],
    );
    assert!(shown_lines(&context, "shop/zoo.py").contains_key(&4004));
}

#[test]
fn a_prompt_without_spaces_finds_the_comments_in_its_language() {
    let project = large_project();
    project.write("shop/y.py", "# 注文の送料を計算する\nx = 1\n");
    project.write("shop/z.py", "# 计算订单的运费\nx = 1\n");
    assert_has(&show_in_small_window(&project, "运费算错了"), &["订单"]);
    assert_has(
        &show_in_small_window(&project, "送料が間違っています"),
        &["注文"],
    );
}

#[test]
fn minified_code_comes_after_its_source() {
    let project = large_project();
    project.write(
        "web/bundle.js",
        "function q(a){return parrot(a)};".repeat(9000),
    );
    project.write("web/bird.js", "export const fed = parrot(1);\n");
    let context = show_in_small_window(&project, "the parrot is silent");
    assert!(
        context
            .split("<file path=")
            .nth(1)
            .unwrap()
            .starts_with("\"web/bird.js"),
        "{context}"
    );
}

#[test]
fn a_runner_up_is_a_glimpse_only_for_a_model_that_can_open_it() {
    let project = large_project();
    project.write("shop/kettle.py", filler("kettle", 0..250));
    let around = filler("sum", 0..90);
    project.write(
        "shop/stove.py",
        format!("{around}def kettle_on():\n    pass\n\n\n{around}"),
    );
    let bytes_of_runner_up = |more: &[&str]| {
        let arguments = [
            &["the kettle", "--context-window", "8192", "--show-files"],
            more,
        ]
        .concat();
        let files = project.run(&Server::script([]), &arguments).ok().stdout;
        let (_, rest) = files.split_once("shop/stove.py\t").unwrap();
        rest.split('\t').next().unwrap().parse::<usize>().unwrap()
    };
    assert!((100..450).contains(&bytes_of_runner_up(&[])));
    assert!(bytes_of_runner_up(&["--no-tools"]) >= 450);
}

#[test]
fn a_secret_across_the_end_of_what_is_ranked_is_not_sent_in_part() {
    let project = large_project();
    project.write(".env", "TOKEN=Zq81kfXw02LmPa77RtYu3\n");
    let end = "kettle('Zq81kfXw02";
    let start = "\n".repeat((1 << 20) - end.len());
    project.write("shop/huge.py", format!("{start}{end}LmPa77RtYu3')\n"));
    assert_lacks(&show_in_small_window(&project, "the kettle"), &["Zq81"]);
}

#[test]
fn a_model_without_tools_is_shown_whole_functions_and_can_replace_one() {
    let project = large_project();
    let steps: String = (0..30)
        .map(|n| format!("    step_{n} = plain({n})\n"))
        .collect();
    let function = format!("def brew(pot):\n{steps}    return whistle(1)\n");
    let file = format!(
        "{}{function}\n\n{}",
        filler("sum", 0..300),
        filler("sum", 300..600)
    );
    project.write("shop/tea.py", &file);
    let changed = function.replace("whistle(1)", "whistle(2)");
    let server = Server::script([say(&format!("shop/tea.py\n```py\n{changed}```\n"))]);
    project
        .run(
            &server,
            &[
                "whistle twice",
                "--no-tools",
                "--yes",
                "--max-context-bytes",
                "2000",
            ],
        )
        .ok();
    assert_has(server.chats()[0].last(), &["only a part", &function]);
    assert_eq!(
        project.read("shop/tea.py"),
        file.replace(&function, &changed)
    );
}

#[test]
fn a_secret_is_blanked_before_a_long_line_is_cut() {
    let project = large_project();
    project.write(".env", "TOKEN=Zq81kfXw02LmPa77RtYu3\n");
    let line: String = (0..900)
        .map(|n| format!("kettle{n}('Zq81kfXw02LmPa77RtYu3');"))
        .collect();
    project.write("shop/min.js", line);
    let context = show(&project, &["the kettle", "--context-window", "16000"]);
    assert_has(&context, &["shop/min.js\" truncated"]);
    assert_lacks(&context, &["Zq81", "tYu3"]);
}

#[test]
fn only_the_secrets_of_files_that_are_sent_are_told_of() {
    let project = large_project();
    project.write(
        "shop/voucher.py",
        "def redeem_voucher(code):\n    return code\n",
    );
    project.write(
        "docs/old.md",
        "The code is at postgres://shop:Xk29fLq0Zp@db/shop\n",
    );
    let notices = |task| {
        project
            .run(&Server::script([]), &[task, "--show-context"])
            .ok()
            .stderr
    };
    assert_lacks(
        &notices("redeem_voucher takes an empty code"),
        &["withheld"],
    );
    assert_has(&notices("move off postgres"), &["withheld 1 secret"]);
}

#[test]
fn the_listing_folds_docs_and_fixtures_before_source() {
    let project = large_project();
    for n in 0..150 {
        project.write(&format!("docs/page{n}.md"), "Words.\n");
        project.write(&format!("tests/fixtures/case{n}.py"), "x = 1\n");
    }
    let context = show(&project, &["any task", "--max-context-bytes", "0"]);
    assert_has(
        &context,
        &[
            "\nshop/part0.py\n",
            "\nshop/part29.py\n",
            "\ndocs/ (150 files)\n",
        ],
    );
    assert_lacks(&context, &["page1.md", "case1.py"]);
}

#[test]
fn any_text_keeps_to_the_budget_and_to_its_line_numbers() {
    #[rustfmt::skip]
    let pieces = [
        "\n", "\n", "\r\n", "\n\n", "    ", "\t", "class Kettle:\n", "def boil_é(pot):\n", "fn kettle() {\n", "}\n",
        "impl A for B {\n", "import tea\n", "# kettle\n", "@pot\n", "茶茶茶", "x = {\n", "(", "\"\"\"", "plain words ",
    ];
    let mut random = Random(3);
    let base = show(&Project::new(&[]), &[]).len();
    for _ in 0..25 {
        let project = Project::new(&[]);
        let names = ["a.py", "b.rs", "c.txt", "d.go"];
        let texts = names.map(|_| random.text(&pieces, 3000));
        names
            .iter()
            .zip(&texts)
            .for_each(|(name, text)| project.write(name, text));
        let budget = 700 + random.below(9000);
        let context = show(
            &project,
            &[
                "boil the kettle",
                "--max-context-bytes",
                &budget.to_string(),
            ],
        );
        assert!(context.len() <= base + budget + "\nTask:\n".len());
        for (name, text) in names.iter().zip(&texts) {
            if context.contains(&format!("{name}\" truncated")) && context.contains("[lines ") {
                let lines: Vec<&str> = text.lines().collect();
                for (number, line) in shown_lines(&context, name) {
                    assert_eq!(lines[number - 1], line);
                }
            }
        }
    }
}

/// The vector code and the plain loop each take a part of a text, and neither may miss a word at their border.
#[test]
fn a_word_is_found_at_every_offset() {
    let project = large_project();
    for offset in 0..80 {
        project.write(
            &format!("at/{offset}.py"),
            format!("{}Kettle{}", " ".repeat(offset), "é".repeat(offset % 23)),
        );
    }
    let files = project
        .run(&Server::script([]), &["the kettle", "--show-files"])
        .ok()
        .stdout;
    let unmatched = files.lines().filter(|line| line.contains("no match"));
    assert_eq!(unmatched.count(), 30);
}
