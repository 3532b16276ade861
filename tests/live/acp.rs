//! `kodr acp` under the official SDK's client, with every message held to the published schema. The model is scripted.

use crate::support::*;
use std::path::Path;
use std::process::{Command, Stdio};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/live");

#[rustfmt::skip]
const EVERY_KIND_OF_MESSAGE: &[&str] = &[
    "initialize", "session/new", "session/prompt", "session/load", "session/list", "session/resume", "session/close",
    "session/set_mode", "session/set_config_option", "session/request_permission", "fs/read_text_file",
    "fs/write_text_file", "error", "user_message_chunk", "agent_message_chunk", "agent_thought_chunk", "tool_call",
    "tool_call_update", "available_commands_update", "current_mode_update", "config_option_update", "usage_update",
];

#[test]
#[ignore = "installs the SDK from npm"]
fn the_sdks_client_confirms_refuses_cancels_and_reloads() {
    let install = Command::new(format!("{HERE}/install-acp"))
        .stdout(Stdio::piped())
        .spawn();
    let packages = finish(install.unwrap()).ok().stdout;
    let project = Project::new(&[("rate.py", "RATE = 19\n")]);
    // Node looks for a module's packages beside it.
    let script = project.outside.join("acp_client.mjs");
    std::fs::copy(format!("{HERE}/acp_client.mjs"), &script).unwrap();
    let modules = Path::new(packages.trim()).join("node_modules");
    std::os::unix::fs::symlink(modules, project.outside.join("node_modules")).unwrap();

    let priced =
        json!({"prompt_tokens": 90, "completion_tokens": 9, "total_tokens": 99, "cost": 0.002});
    let server = Server::script([
        read("rate.py"),
        edit("rate.py", "19", "21"),
        deltas(vec![
            json!({"reasoning_content": "That is all."}),
            json!({"content": "Raised."}),
        ])
        .usage(priced),
        write("NOTES", "raised\n"),
        say("Then I will not."),
        stream(
            &[&event(
                json!({"content": "Let me think about that for a while.\n"}),
                None,
            )],
            End::Hang,
        ),
        command("echo $((6 * 7))!; sleep 600"),
        http(500, "out of memory"),
        say("Still here."),
    ]);
    let kodr = project.command(&server, &["acp", "--retries", "0"]);
    let mut node = project.program("node");
    node.arg(script)
        .arg(&project.root)
        .arg(kodr.get_program())
        .args(kodr.get_args());
    let report = finish(node.spawn().unwrap()).ok().json();

    println!(
        "milliseconds from a cancel to its answer: {}",
        report["milliseconds"]
    );
    for kind in EVERY_KIND_OF_MESSAGE {
        assert!(
            report["checked"].as_array().unwrap().contains(&json!(kind)),
            "{kind}"
        );
    }
    assert_has(
        &server.last_chat().raw,
        &["raise the rate", "not saved yet", "declined"],
    );
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("rate.py"), "RATE = 19\n\n\n# not saved yet\n");
}
