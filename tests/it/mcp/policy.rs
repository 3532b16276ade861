//! `--before-tool` and a server's tools.

use super::*;

#[test]
fn the_policy_sees_the_real_tool_behind_the_finder_and_outranks_allow() {
    let project = Project::new(&[]);
    let tools = (0..200).map(|number| json!(format!("tool_{number}")));
    let wiki = Fixture::wiki(&project, tools.collect(), &["tool_1", "tool_2"]);
    let nested = json!({"path": "./a/../b", "page": {"tags": ["x"]}});
    let all = calls(&[
        ("wiki__tool_1", json!({})),
        (
            "find_tool",
            json!({"tool": "tool_1", "arguments": {"id": 1}}),
        ),
        (
            "find_tool",
            json!({"tool": "wiki__tool_2", "arguments": nested}),
        ),
    ]);
    let server = Server::script([all, say("Done.")]);
    let policy = r#"! tee ../last | grep -q '"tool":"wiki__tool_1"'"#;
    project
        .run(
            &server,
            &[
                "--context-window",
                "16384",
                "--before-tool",
                policy,
                "do it",
            ],
        )
        .ok();

    for result in &server.last_chat().results()[..2] {
        assert_has(result, &["refused by the user's policy"]);
    }
    assert_eq!(wiki.received("tools/call").len(), 1);
    let last: Value = project.read("../last").parse().unwrap();
    assert_eq!(last, json!({"tool": "wiki__tool_2", "arguments": nested}));
}
