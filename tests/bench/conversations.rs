//! Turns, streams and long runs.

use crate::measure::*;
use crate::support::*;
use std::process::Command;

pub fn turns() {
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

pub fn streams() {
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

pub fn long_runs() {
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

pub fn many_runs() {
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
