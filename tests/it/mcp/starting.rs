//! Several servers start side by side, and one that has failed gets another try.

use super::*;

#[test]
fn no_server_waits_for_another() {
    let project = Project::new(&[]);
    let a = Fixture::new(&project, "a", json!(["look"])).with_argument("waits for b");
    let b = Fixture::new(&project, "b", json!(["look"])).with_argument("waits for a");
    configure(
        &project,
        json!({"mcpServers": {"a": a.entry, "b": b.entry}}),
    );
    let server = Server::script([say("Done.")]);
    project.run(&server, &["a task"]).ok();
    assert!(tool_names(&server.last_chat()).ends_with(&["a__look", "b__look"]));
    assert_eq!(a.received("initialize").len(), 1);
}

#[test]
fn a_server_that_failed_is_tried_again_at_the_next_message() {
    let project = Project::new(&[]);
    let wiki = Fixture::new(&project, "wiki", json!(["look"])).with_argument("unready");
    configure(&project, json!({"mcpServers": {"wiki": wiki.entry}}));
    let server = Server::new(|_| say("Done."));
    chat(
        &project,
        &server,
        &[],
        "one task\nand another\nand a third\n",
    )
    .ok()
    .says(&["not up yet", "wiki works now"]);
    let has_it = |chat: &Request| tool_names(chat).contains(&"wiki__look");
    assert_eq!(
        server.chats().iter().map(has_it).collect::<Vec<_>>(),
        [false, true, true]
    );
    assert_eq!(wiki.starts(), 2);
}

#[test]
fn a_hung_server_does_not_hold_up_every_message() {
    let project = Project::new(&[]);
    let mute = Fixture::new(&project, "mute", json!([])).with_argument("mute");
    configure(&project, json!({"mcpServers": {"mute": mute.entry}}));
    let server = Server::new(|_| say("Done."));
    chat(
        &project,
        &server,
        &["--mcp-timeout", "3"],
        "one task\nand another\n",
    )
    .ok();
    assert_eq!((server.chats().len(), mute.starts()), (2, 1));
}
