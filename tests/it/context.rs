//! What the model is shown first.

use crate::support::*;

fn show(project: &Project, arguments: &[&str]) -> Output {
    let server = Server::script([]);
    let output = project.run(&server, arguments).ok();
    assert!(server.requests().is_empty() && !project.has(".kodr"));
    output
}

/// State and path.
fn states(project: &Project, arguments: &[&str]) -> Vec<String> {
    let lines = show(project, &[arguments, &["--show-files"]].concat()).stdout;
    lines
        .lines()
        .map(|line| line.split('\t').take(2).collect::<Vec<_>>().join(" "))
        .collect()
}

fn filler(lines: usize) -> String {
    (0..lines)
        .map(|n| format!("let ordinary_{n} = plain(value);\n"))
        .collect()
}

#[test]
fn what_is_skipped_listed_and_packed() {
    let names = [
        ".env",
        ".env.example",
        ".git/HEAD",
        ".gitignore",
        "Cargo.lock",
        "a.log",
        "dist/x.js",
        "id_RSA",
        "node_modules/x/y.js",
        "src/a.rs",
        "target/CACHEDIR.TAG",
        "venv/pyvenv.cfg",
    ];
    let project = Project::new(&names.map(|name| (name, "*.log\n")));
    project.write("image.png", b"\x89PNG\0\0");
    project.write("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nabc\n");
    project
        .shell(
            "mkfifo pipe && ln -s pipe to-pipe && ln -s . loop && ln -s .env link && ln .env hard",
        )
        .ok();
    let expected = "skipped .env,listed .env.example,skipped .git/,listed .gitignore,listed Cargo.lock,skipped \
        a.log,skipped deploy,skipped dist/,\
        skipped hard,skipped id_RSA,skipped image.png,listed link,listed loop,skipped node_modules/,skipped pipe,\
        packed src/a.rs,skipped target/,listed to-pipe,skipped venv/";
    assert_eq!(states(&project, &[]).join(","), expected);
    let named = states(
        &project,
        &["see to-pipe, .env, link, hard, deploy, dist/x.js, `Cargo.lock` and .env.example."],
    )
    .join(",");
    assert_has(
        &named,
        &[
            "skipped .env,",
            "skipped link",
            "skipped hard",
            "skipped deploy",
            "packed dist/x.js",
            "packed Cargo.lock",
            "packed .env.example",
        ],
    );
    assert_has(
        &states(&project, &["--file", ".env"]).join(","),
        &["packed .env,"],
    );
}

#[test]
fn ignore_rules_agree_with_git() {
    if !is_installed("git") {
        return;
    }
    let patterns = [
        "a",
        "b",
        "*",
        "*.x",
        "a*",
        "?",
        "**",
        "/",
        "/",
        "[ab]",
        "[!a]",
        "[a-c].x",
        "c.x",
        "\\#",
        " ",
        "[[:alpha:]]",
    ];
    let mut random = Random(7);
    let project = Project::new(&[]);
    project.shell("git init -q").ok();
    let folders = ["", "a/", "b/", "a/b/", "a/b/a/", "b/ab/"];
    let files: Vec<String> = folders
        .iter()
        .flat_map(|folder| ["c", "c.x", "ab.x", "#"].map(|name| format!("{folder}{name}")))
        .collect();
    files.iter().for_each(|file| project.write(file, "x"));
    for _ in 0..150 {
        let mut rules = String::new();
        for file in [".gitignore", "a/.gitignore", ".git/info/exclude"] {
            let mut line = || {
                format!(
                    "{}{}{}",
                    random.pick(&["", "", "!"]),
                    random.text(&patterns, 4),
                    random.pick(&["\n", "\r\n"])
                )
            };
            // Git reads "a**" before a slash in a way that its own manual does not describe.
            let text: String = (0..3)
                .map(|_| line())
                .filter(|line| {
                    line.split('/')
                        .all(|part| !part.contains("**") || part.trim() == "**")
                })
                .collect();
            project.write(file, &text);
            rules += &format!("{file}:\n{text}");
        }
        let ignored = project
            .shell(&format!("git check-ignore '{}'", files.join("' '")))
            .stdout;
        let by_git: Vec<String> = files
            .iter()
            .filter(|file| !ignored.lines().any(|line| line == *file))
            .map(|file| format!("packed {file}"))
            .collect();
        let by_kodr: Vec<String> = states(&project, &[])
            .into_iter()
            .filter(|line| line.starts_with("packed"))
            .collect();
        assert_eq!(
            std::collections::BTreeSet::from_iter(by_kodr),
            by_git.into_iter().collect(),
            "{rules}"
        );
    }
}

#[test]
fn a_subfolder_of_a_repository_obeys_the_rules_above_it() {
    let project = Project::new(&[
        (".git/HEAD", ""),
        (".gitignore", "*.log\n/sub/gone\n"),
        ("sub/a.log", "x"),
        ("sub/gone", "x"),
        ("sub/kept", "x"),
    ]);
    assert_eq!(
        states(&project, &["--cwd", "sub"]),
        ["skipped a.log", "skipped gone", "packed kept"]
    );
}

#[test]
fn the_budgets_hold_and_cuts_fall_on_character_boundaries() {
    let project = Project::new(&[
        ("AGENTS.md", &"règle\n".repeat(6000)),
        ("a.txt", &"茶".repeat(30_000)),
    ]);
    (0..300).for_each(|n| project.write(&format!("src/m{n}/f.rs"), filler(40)));
    let base = show(&Project::new(&[]), &["--show-context"]).stdout.len();
    for (arguments, budget) in [
        (&["--context-window", "1000000"][..], 81_920),
        (&["--context-window", "4096"], 4096),
        (&["--max-context-bytes", "5000"], 5000),
    ] {
        let output = show(&project, &[arguments, &["--show-context"]].concat())
            .says(&["AGENTS.md is cut"])
            .prints(&["<file path=\"a.txt\" truncated"]);
        assert!(
            output.stdout.len() <= base + budget && !output.stdout.contains('\u{fffd}'),
            "{} for {budget}",
            output.stdout.len()
        );
    }
    assert_lacks(
        &show(&project, &["--show-context", "--max-context-bytes", "0"])
            .prints(&["règle", "a.txt\n"])
            .stdout,
        &["<file "],
    );
}

#[test]
fn agents_md_is_in_the_system_prompt_which_depends_on_nothing_else() {
    let (project, server) = (
        Project::new(&[("AGENTS.md", "\u{feff}Use tabs.\r\n")]),
        Server::new(|_| say("Hi")),
    );
    project.run(&server, &["first task"]).ok();
    project.write("new.txt", "x");
    project.run(&server, &["second task"]).ok();
    project.run(&server, &["second task"]).ok();
    project.run(&server, &["third task", "--no-agents-md"]).ok();
    let chats = server.chats();
    assert_has(
        chats[0].messages()[0]["content"].as_str().unwrap(),
        &["the user's task wins.\nUse tabs."],
    );
    assert_eq!(
        (chats[0].last(), &chats[0].messages()[0], &chats[1].raw),
        ("first task", &chats[1].messages()[0], &chats[2].raw)
    );
    assert_lacks(&chats[3].raw, &["Use tabs"]);
}

#[test]
fn agents_md_cannot_be_a_way_to_a_secret() {
    let project = Project::new(&[(".env", "TOKEN=hunter2")]);
    project.shell("ln -s .env AGENTS.md").ok();
    assert_lacks(
        &show(&project, &["--show-context"])
            .says(&["AGENTS.md is left out"])
            .stdout,
        &["hunter2"],
    );
}

#[test]
fn a_large_workspace_is_ranked_and_the_budget_is_not_filled_with_the_rest() {
    let project = Project::new(&[
        ("zz/net.rs", "fn parseRetryHeader() {}\n"),
        ("zz/net_test.rs", "parseRetryHeader();\n"),
        ("zz/wanted.txt", "named\n"),
    ]);
    (0..400).for_each(|n| project.write(&format!("aa/f{n}.rs"), filler(30)));
    let packed = |prompt: &str| {
        states(&project, &[prompt])
            .into_iter()
            .filter(|line| !line.starts_with("listed"))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        packed("Parsing the retry header is wrong, see wanted.txt")[0],
        "packed zz/net.rs"
    );
    assert!(packed("Parsing the retry header is wrong, see wanted.txt").len() <= 3);
    assert_eq!(packed("修复retry的错误")[0], "packed zz/net.rs");
    assert_eq!(packed("nothing matches here")[0], "packed aa/f0.rs");
    show(&project, &["fix the retry header", "--show-files"])
        .prints(&["zz/net.rs\t25\trank 1 for the prompt", "no match"]);
    show(&project, &["fix the retry header", "--show-context"]).prints(&["aa/ (400 files)"]);
}

#[test]
fn a_file_over_its_cap_gives_the_stretches_that_match() {
    let project = Project::new(&[(
        "big.rs",
        &format!("{}fn kettle_whistle() {{}}\n{}", filler(3000), filler(500)),
    )]);
    let context = show(
        &project,
        &["the kettle whistle is too loud", "--show-context"],
    )
    .prints(&["truncated", "kettle_whistle"])
    .stdout;
    let (heading, stretch) = context[..context.find("kettle_whistle").unwrap() + 6]
        .rsplit_once("[lines ")
        .unwrap()
        .1
        .split_once("]\n")
        .unwrap();
    let first: usize = heading.split('-').next().unwrap().parse().unwrap();
    assert_eq!(
        first
            + stretch
                .lines()
                .position(|line| line.contains("kettle"))
                .unwrap(),
        3001
    );
}

#[test]
fn without_a_server_the_byte_budgets_apply_and_it_says_so() {
    let server = Server::new(|_| http(500, ""));
    Project::new(&[("a.txt", "a")])
        .kodr(&["--show-files", "--base-url", &server.url])
        .ok()
        .prints(&["packed\ta.txt\t1\t"])
        .says(&["only the byte budgets"]);
}
