//! Chat and the prompts, through a pipe and on a real terminal (tmux).

use crate::support::*;
use std::io::Write;

pub fn piped(project: &Project, server: &Server, arguments: &[&str], input: &str) -> Output {
    let mut child = project
        .command(server, arguments)
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    finish(child).ok()
}

#[test]
fn chats_commands_act_only_on_its_present_changes() {
    let project = Project::new(&[("a", "one\n")]);
    let server = Server::script([
        write("other", "x"),
        say("Done."),
        edit("a", "one", "two"),
        say("Done."),
        edit("a", "two", "one"),
        say("Done."),
    ]);
    project.run(&server, &["unrelated work", "--yes"]).ok();
    piped(
        &project,
        &server,
        &["chat", "--dry-run"],
        "change it\n/undo that change\n/apply\n/undo\n",
    )
    .says(&["has no changes", "nothing to undo"]);
    assert_eq!(project.read("a") + &project.read("other"), "one\nx");
}

#[test]
fn chat_runs_turns_and_commands_on_one_conversation() {
    let editor = "sh -c 'echo from the editor > $0'";
    let project = Project::new(&[("a", "one\n")]).with_env("EDITOR", editor);
    let server = Server::script([
        edit("a", "one", "two"),
        say("First."),
        say("Second."),
        say("Fresh."),
        say("Back."),
    ]);
    let chat = |arguments: &[&str], input: &str| piped(&project, &server, arguments, input);
    let input = "change it\n/diff\n/apply\n/undo\n/model other\n/edit\n/context\n/compact\n/usage\n/hepl\n/help\n\
        /new\nhello\n";
    chat(&["chat", "--dry-run"], input)
        .prints(&[
            "-one\n+two",
            "## assistant\nSecond.",
            "Tokens: 330",
            "/compact",
        ])
        .says(&[
            "tokens/s",
            "% full",
            "applied run",
            "undid run",
            "did you mean /help?",
        ]);
    let chats = server.chats();
    assert_has(
        chats[2].last(),
        &["undone your changes to a", "from the editor"],
    );
    assert_eq!(
        (&chats[2].body["model"], chats[3].messages().len()),
        (&json!("other"), 2)
    );
    chat(&["chat", "-c"], "again\n");
    assert_has(&server.last_chat().raw, &["Fresh."]);
}

#[test]
fn on_a_terminal_a_dry_run_shows_a_coloured_diff_and_asks() {
    if is_installed("tmux") {
        let (project, server) = (
            Project::new(&[]),
            Server::script([write("a", "new\u{1b}[2J\n"), say("Done.")]),
        );
        let terminal = Terminal::start(&project, &server, &["do it"]);
        terminal
            .sees("\u{1b}[32m+new^[[2J", 1)
            .sees("Apply this diff?", 1)
            .types(&["y"])
            .sees("exit=0", 1);
        assert!(project.has("a"));
    }
}

#[test]
fn ask_confirms_each_step_and_always_covers_one_exact_command() {
    if is_installed("tmux") {
        let script = [
            write("a", "a\n"),
            write("b", "b\n"),
            command("echo x >> log"),
            command("echo x >> log"),
            command("echo y >> log"),
            say("Done."),
        ];
        let (project, server) = (Project::new(&[]), Server::script(script));
        let terminal = Terminal::start(
            &project,
            &server,
            &["do it", "--ask", "--test", "echo x >> log; true"],
        );
        // The test runs first, and the user may skip that.
        terminal.sees("Run this?", 1).types(&["n"]);
        terminal
            .sees("Write this?", 1)
            .types(&["call it b", "Enter"])
            .sees("Write this?", 2)
            .types(&["y"]);
        terminal
            .sees("Run this?", 2)
            .types(&["a"])
            .sees("Run this?", 3)
            .types(&["Escape"]);
        terminal
            .sees("Run this?", 4)
            .types(&["y"])
            .sees("exit=0", 1);
        assert_eq!(
            (project.has("a"), project.has("b"), project.read("log")),
            (false, true, "x\nx\nx\n".into())
        );
        assert_has(server.chats()[1].last(), &["declined", "call it b"]);
    }
}

#[test]
fn chat_takes_a_paste_as_one_message_and_survives_ctrl_c() {
    if is_installed("tmux") {
        let (project, server) = (
            Project::new(&[]),
            Server::script([say("Got it."), Reply::Silence, say("Back.")]),
        );
        let terminal = Terminal::start(&project, &server, &["chat"]);
        terminal
            .sees("kodr>", 1)
            .pastes("one\ntwo\nthree")
            .sees("three", 1)
            .types(&["Enter"])
            .sees("kodr>", 2);
        assert_eq!(server.last_chat().last(), "one\ntwo\nthree");
        terminal
            .types(&["slow", "Enter"])
            .sees("[waiting 1s]", 1)
            .types(&["C-c"])
            .sees("kodr>", 3);
        terminal
            .types(&["again", "Enter"])
            .sees("kodr>", 4)
            .types(&["C-d"])
            .sees("exit=0", 1);
        assert_has(&server.last_chat().raw, &["Got it.", "slow", "again"]);
    }
}

#[test]
fn why_a_model_has_no_tools_is_said_once_in_a_chat() {
    let project = Project::new(&[]);
    let server = Server::script([say("One."), say("Two."), say("Three.")]);
    project.run(&server, &["is it?", "--no-tools"]).ok();
    let chat = piped(&project, &server, &["chat", "-c"], "and now?\nand then?\n");
    assert_eq!(
        chat.stderr.matches("plain code").count(),
        1,
        "{}",
        chat.stderr
    );
}
