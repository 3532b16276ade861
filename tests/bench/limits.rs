//! Input past a limit.

use crate::measure::*;
use crate::support::*;
use std::process::Command;

/// Each must end in a refusal, under a cap of 64 MiB on the address space.
pub fn limits() {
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
