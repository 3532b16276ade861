//! `cargo bench [FILTER]`: wall time, CPU time and peak memory of the real binary, each the median of five runs.
//! `cargo bench -- replay REPOSITORY…` measures the packer on real commits instead.
//! `KODR_UNDER_TEST` names another binary, such as the static one. GNU time must be installed.

mod growth;
mod replay;
#[allow(dead_code, unused_imports)] // Shared with the tests, which use the rest.
#[path = "../it/support/mod.rs"]
mod support;

use std::process::{Command, Stdio};
use support::*;

type Scenario = (&'static str, fn());

const SCENARIOS: [Scenario; 12] = [
    ("turn", turns),
    ("stream", streams),
    ("workspace", workspaces),
    ("file", large_files),
    ("diff", diffs),
    ("apply", applies),
    ("long", long_runs),
    ("stats", many_runs),
    ("command", commands),
    ("rehearsal", rehearsals),
    ("limit", limits),
    ("growth", growth::growth),
];

fn main() {
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with("--"))
        .collect();
    if words.first().is_some_and(|word| word == "replay") {
        return words[1..]
            .iter()
            .for_each(|repository| replay::replay(repository.as_ref()));
    }
    println!(
        "{:58}{:>10}{:>10}{:>10}",
        "", "wall ms", "CPU ms", "peak MiB"
    );
    SCENARIOS
        .iter()
        .filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name))
        .for_each(|(_, run)| run());
}

/// Wall and CPU time come from bash, which counts milliseconds, and peak memory from GNU time.
const TIMED: &str = r#"TIMEFORMAT='%3R %3U %3S'; { time command time -q -f %M -o ../rss "$@" >../out 2>&1; } 2>../cpu"#;

/// `prepare` gives the command and whatever must outlive it. Returns the median wall time.
fn measure<T>(
    label: &str,
    project: &Project,
    code: i32,
    mut prepare: impl FnMut() -> (Command, T),
) -> f64 {
    let mut samples: [Vec<f64>; 3] = Default::default();
    for _ in 0..5 {
        let (command, _server) = prepare();
        let mut timed = project.program("bash");
        timed
            .args(["-c", TIMED, "bash"])
            .arg(command.get_program())
            .args(command.get_args())
            .stdout(Stdio::null());
        let status = timed.status().unwrap();
        assert_eq!(
            status.code(),
            Some(code),
            "{label}: {}",
            kodr::text::tail(&project.read("../out"), 2000)
        );
        let report = project.read("../cpu") + &project.read("../rss");
        let numbers: Vec<f64> = report
            .split_whitespace()
            .map(|number| number.parse().unwrap())
            .collect();
        samples[0].push(numbers[0] * 1e3);
        samples[1].push((numbers[1] + numbers[2]) * 1e3);
        samples[2].push(numbers[3] / 1024.0);
    }
    let [wall, cpu, memory] = samples.map(|mut values| {
        values.sort_by(f64::total_cmp);
        values[2]
    });
    println!("{label:58}{wall:>10.0}{cpu:>10.0}{memory:>10.1}");
    wall
}

fn program(label: &str, project: &Project, code: i32, words: &[&str]) {
    let name = if words[0] == "kodr" {
        project.program.to_str().unwrap()
    } else {
        words[0]
    };
    if is_installed(name) {
        measure(label, project, code, || {
            let mut command = Command::new(name);
            command.args(&words[1..]);
            (command, ())
        });
    }
}

fn run(label: &str, project: &Project, code: i32, replies: &[Reply], arguments: &[&str]) -> f64 {
    let replies: Vec<Reply> = replies
        .iter()
        .cloned()
        .chain([say("Done.")])
        .map(|reply| reply.encoded(true))
        .collect();
    measure(label, project, code, || {
        let server = Server::script(replies.clone());
        (
            project.command(
                &server,
                &[
                    &["do it", "--max-context-bytes", "0", "--max-turns", "2000"],
                    arguments,
                ]
                .concat(),
            ),
            server,
        )
    })
}

/// Like source code, and never repeating itself.
fn code(random: &mut Random, bytes: usize) -> String {
    let words = [
        "value", "index", "buffer", "result", "parse", "config", "handle", "request", "length",
        "state", "token", "write",
    ];
    let mut text = String::new();
    while text.len() < bytes {
        let [a, b, c] = [(); 3].map(|()| random.pick(&words));
        text += &format!(
            "    let {a}_{} = self.{b}({c}, {});\n",
            random.below(100_000),
            random.below(100)
        );
    }
    text
}

fn tree(files: usize, bytes: usize) -> Project {
    let (project, mut random) = (Project::new(&[]), Random(1));
    for n in 0..files {
        let size = random.below(2 * bytes);
        project.write(
            &format!("m{}/p{}/f{n}.rs", n % 40, n % 1000),
            code(&mut random, size),
        );
    }
    project
}

fn turns() {
    let project = Project::new(&[]);
    program("the method's floor: true", &project, 0, &["true"]);
    run("one turn", &project, 0, &[], &[]);
    (0..30).for_each(|n| project.write(&format!("f{n}"), code(&mut Random(n), 4096)));
    run(
        "30 turns, each reading 4 KB",
        &project,
        0,
        &(0..30).map(|n| read(&format!("f{n}"))).collect::<Vec<_>>(),
        &[],
    );
}

fn streams() {
    let (project, mut random) = (Project::new(&[]), Random(2));
    for count in [50_000, 500_000] {
        let words = deltas(
            (0..count)
                .map(|n| json!({"content": format!(" w{}{}", random.below(97), if n % 12 == 11 { "\n" } else { "" })}))
                .collect(),
        );
        run(
            &format!("{count} streamed chunks"),
            &project,
            0,
            std::slice::from_ref(&words),
            &[],
        );
        if count == 50_000 && is_installed("script") {
            let words = words.encoded(true);
            measure("  to a terminal, with script(1)", &project, 0, || {
                let (server, mut script) =
                    (Server::script([words.clone()]), Command::new("script"));
                let kodr = project.command(&server, &["-p", "hi"]);
                let line: Vec<_> = [kodr.get_program()]
                    .into_iter()
                    .chain(kodr.get_args())
                    .map(|word| word.to_str().unwrap())
                    .collect();
                script.args(["-qec", &line.join(" "), "/dev/null"]);
                (script, server)
            });
        }
    }
    let arguments = json!({"path": "big", "content": code(&mut random, 5_000_000)}).to_string();
    let piece = |bytes: &[u8]| {
        let function = json!({"name": "write_file", "arguments": str::from_utf8(bytes).unwrap()});
        json!({"tool_calls": [{"index": 0, "function": function}]})
    };
    run(
        "a 5 MB write_file call in 64-byte chunks",
        &project,
        0,
        &[deltas(arguments.as_bytes().chunks(64).map(piece).collect())],
        &[],
    );
}

fn workspaces() {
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

fn large_files() {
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
        run(
            "  edit, and diff",
            &project,
            0,
            &[edit("big", "the end", "fin")],
            &[],
        );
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

fn diffs() {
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

fn applies() {
    for files in [50, 500] {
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
            &[],
        );
        for (first, timed) in [("undo", "apply"), ("apply", "undo")] {
            measure(&format!("  {timed}"), &project, 0, || {
                project.kodr(&[first]);
                let mut command = Command::new(&project.program);
                command.arg(timed);
                (command, ())
            });
        }
    }
}

fn long_runs() {
    for turns in [100, 1000] {
        let project = Project::new(&[("f", &code(&mut Random(5), 100_000))]);
        let reads: Vec<Reply> = (1..=turns)
            .map(|n| call("read_file", json!({"path": "f", "offset": n, "limit": 5})))
            .collect();
        run(
            &format!("{turns} turns in one run"),
            &project,
            0,
            &reads,
            &["--context-window", "1000000"],
        );
        run(
            "  continue it",
            &project,
            0,
            &[],
            &["--continue", "--context-window", "1000000"],
        );
        program("  kodr show", &project, 0, &["kodr", "show"]);
        measure(
            "  the same turns in a 4,096-token window",
            &project,
            0,
            || {
                let mut reads = reads.clone().into_iter();
                let server = Server::new(move |request| {
                    reads
                        .next()
                        .filter(|_| request.body["tools"].is_array())
                        .unwrap_or(say("Done."))
                });
                (
                    project.command(
                        &server,
                        &["do it", "--context-window", "4096", "--max-turns", "2000"],
                    ),
                    server,
                )
            },
        );
    }
}

fn many_runs() {
    for runs in [1000, 10_000] {
        let project = Project::new(&[]);
        project.run(&Server::script([say("Hi")]), &["say hi"]).ok();
        let summary = project.saved("summary.json");
        (1..runs).for_each(|n| {
            project.write(
                &format!(".kodr/runs/20200101-000000-{n:06}/summary.json"),
                &summary,
            )
        });
        program(
            &format!("stats over {runs} runs"),
            &project,
            0,
            &["kodr", "stats"],
        );
        program("  prompt-history", &project, 0, &["kodr", "prompt-history"]);
        run("  one new turn", &project, 0, &[], &[]);
    }
}

fn commands() {
    for size in ["10K", "1G"] {
        run(
            &format!("a command that prints {size}B (with its own time)"),
            &Project::new(&[]),
            0,
            &[command(&format!("head -c {size} /dev/zero"))],
            &["--yes"],
        );
    }
}

fn rehearsals() {
    for files in [100, 100_000] {
        let project = tree(files, 20);
        if project.shell("unshare -Urm true").code != Some(0) {
            return skip("this machine denies namespaces");
        }
        let none = run(
            &format!("--rehearse in {files} files, no command"),
            &project,
            0,
            &[write("a", "a")],
            &["--rehearse"],
        );
        let commands: Vec<Reply> = [write("a", "a")]
            .into_iter()
            .chain((0..50).map(|n| command(&format!("echo {n}"))))
            .collect();
        let fifty = run(
            "  with 50 commands",
            &project,
            0,
            &commands,
            &["--rehearse"],
        );
        println!(
            "{:58}{:>10.1}",
            "  so, for each command",
            (fifty - none) / 50.0
        );
    }
}

/// Each must end in a refusal, under a cap of 64 MiB on the address space.
fn limits() {
    let project = Project::new(&[]);
    project
        .shell("truncate -s 2G ../huge; yes 'some text' | head -c 100M > big")
        .ok();
    let arguments = event(
        json!({"tool_calls": [{"index": 0, "function": {"arguments": "x".repeat(60_000)}}]}),
        None,
    );
    let text = event(json!({"content": code(&mut Random(6), 60_000)}), None);
    for (label, code, reply, flags) in [
        (
            "an endless line",
            1,
            stream(&["data: ", &"x".repeat(60_000)], End::Repeat(0)),
            &["do it"][..],
        ),
        (
            "an endless answer",
            1,
            stream(&[&text], End::Repeat(0)),
            &["do it"],
        ),
        (
            "an endless call",
            1,
            stream(&[&arguments], End::Repeat(0)),
            &["do it"],
        ),
        (
            "endless comments",
            1,
            stream(&[&": wait\n\n".repeat(1000)], End::Repeat(0)),
            &["do it"],
        ),
        (
            "deep JSON",
            1,
            http(200, format!("{{\"usage\":{}", "[".repeat(5_000_000))),
            &["do it"],
        ),
        (
            "wide JSON",
            1,
            http(200, format!("{{\"usage\":[{}0]}}", "0,".repeat(4_000_000))),
            &["do it"],
        ),
        (
            "a 2 GB prompt file",
            2,
            Reply::Silence,
            &["--prompt-file", "../huge"],
        ),
        (
            "a 2 GB --file",
            2,
            Reply::Silence,
            &["do it", "--file", "../huge"],
        ),
        (
            "an edit in 100 MB, told to the model",
            1,
            edit("big", "some", "any"),
            &["do it"],
        ),
    ] {
        measure(&format!("refuse {label}"), &project, code, || {
            let (server, mut capped) = (
                Server::script([reply.clone(), say("Done.")]),
                Command::new("sh"),
            );
            let kodr = project.command(&server, &[flags, &["--retries", "0"]].concat());
            capped
                .args(["-c", "ulimit -v 65536; exec \"$0\" \"$@\""])
                .arg(kodr.get_program())
                .args(kodr.get_args());
            (capped, server)
        });
    }
}
