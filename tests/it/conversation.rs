//! What a chat can do between messages: /mode, /test, /review, /resume, @path and !command.

use crate::chat::piped;
use crate::support::*;

fn offers_commands(request: &Request) -> bool {
    request.body["tools"].to_string().contains("run_command")
}

#[test]
fn a_switch_of_mode_changes_the_tools_and_tells_the_model() {
    let project = Project::new(&[]);
    let server = Server::script([
        say("One."),
        command("echo real > made"),
        say("Two."),
        command("echo again > not_made"),
        write("drafted", "x\n"),
        say("Three."),
        say("Four."),
    ]);
    let input = "one\n/mode yes\ntwo\n/mode dry-run\nthree\nfour\n/mode\n/mode dry run\n";
    piped(&project, &server, &["chat", "--dry-run"], input)
        .prints(&["* dry-run", "  yes"])
        .says(&["there is no mode dry run"]);
    let chats = server.chats();
    assert!(
        !offers_commands(&chats[0]) && offers_commands(&chats[1]) && !offers_commands(&chats[3])
    );
    assert_has(chats[1].last(), &["you can run commands"]);
    assert_has(chats[3].last(), &["no longer run commands"]);
    assert_eq!(chats[6].last(), "four");
    assert!(project.has("made") && !project.has("not_made") && !project.has("drafted"));
}

#[test]
fn a_draft_is_neither_lost_nor_written_unseen_by_a_switch() {
    let project = Project::new(&[("a", "one\n")]);
    let server = Server::script([
        edit("a", "one", "two"),
        say("Done."),
        say("No fault."),
        say("Ok."),
    ]);
    let chat = |input: &str| piped(&project, &server, &["chat", "-c", "--dry-run"], input);
    project.run(&server, &["change it"]).ok();

    chat("/mode ask\ngo on\nn\n").says(&["stay unapplied"]);
    chat("/mode yes\n/compact\n/review\n")
        .prints(&["-one\n+two"])
        .says(&["written with your next message"]);
    assert_eq!(project.read("a"), "one\n");
    chat("/mode yes\ngo on\n");
    assert_eq!(project.read("a"), "two\n");
}

#[test]
fn news_outlasts_a_turn_that_has_no_message() {
    let project = Project::new(&[("a", "one\n")]);
    let server = Server::script([edit("a", "one", "two"), say("Done."), say("Ok.")]);
    piped(
        &project,
        &server,
        &["chat", "--yes"],
        "change it\n/undo\n/compact\nand now\n",
    );
    assert_has(server.last_chat().last(), &["undone your changes to a"]);
}

#[test]
fn news_that_waits_outlasts_the_chat_and_gives_way_to_newer() {
    let project = Project::new(&[("a", "one\n")]);
    let server = Server::script([
        edit("a", "one", "two"),
        say("Done."),
        say("Old finding."),
        say("New finding."),
        say("Ok."),
        say("Ok."),
    ]);
    let arguments = ["change it", "--test", "false", "--heal-turns", "0", "--yes"];
    project.run(&server, &arguments).exits(1);
    let input = "/review\n/review\n/undo\n/compact\n/test off\n";
    piped(&project, &server, &["chat", "-c"], input);

    project.run(&server, &["-c", "mend it"]).ok();
    let sent = server.last_chat().last().to_owned();
    assert_has(
        &sent,
        &["New finding.", "applied to a", "read them again: a"],
    );
    assert_lacks(&sent, &["Old finding.", "exit code"]);
    project.run(&server, &["-c", "go on"]).ok();
    assert_eq!(server.last_chat().last(), "go on");
}

#[test]
fn the_test_can_be_set_run_and_switched_off() {
    let project = Project::new(&[("a", "one\n")]);
    let server = Server::script([edit("a", "one", "two"), say("Done."), say("Ok.")]);
    let input =
        "/test\n/test echo >> runs; cat a; grep -q two a\nfix it\n/test\n/test off\nthanks\n";
    piped(&project, &server, &["chat", "--yes"], input).says(&[
        "no test yet",
        "test failed",
        "test passed",
    ]);
    assert_has(server.chats()[0].last(), &["Now it fails:\none"]);
    assert_lacks(server.last_chat().last(), &["test"]);
    assert_eq!(
        project.read("runs"),
        "\n\n\n",
        "when set, after the turn, and when asked"
    );
}

#[test]
fn the_test_of_an_unwritten_draft_is_rehearsed_in_any_mode() {
    let project = Project::new(&[("a", "one\n")]);
    let server = Server::script([edit("a", "one", "two"), say("Done.")]);
    let input = "change it\n/test touch trace; grep two a\n/mode yes\n/test\n";
    let told = piped(&project, &server, &["chat", "--dry-run"], input).stderr;
    assert_eq!(told.matches("test passed").count(), 2, "{told}");
    assert!(project.read("a") == "one\n" && !project.has("trace"));
}

#[test]
fn a_review_covers_every_turn_that_stands_and_reaches_the_next_message() {
    let project = Project::new(&[("a", "one\n")]);
    let server = Server::script([
        edit("a", "one", "two"),
        say("Done."),
        write("undone", "regret\n"),
        say("Done."),
        edit("a", "two", "three"),
        say("Done."),
        write("b", "drafted\n"),
        say("Done."),
        say("Three is odd."),
        say("Ok."),
    ]);
    let input =
        "/review\nfirst\nsecond\n/undo\nthird\n/mode dry-run\nfourth\n/review\nmend it\n/apply\n";
    piped(&project, &server, &["chat", "--yes"], input).says(&["has no changes", "Three is odd."]);
    let chats = server.chats();
    assert_has(
        chats[8].last(),
        &["first", "fourth", "-one\n+three\n", "+drafted"],
    );
    assert_lacks(chats[8].last(), &["regret", "two"]);
    assert_has(chats[9].last(), &["Three is odd.", "mend it"]);
    assert_eq!(project.read("b"), "drafted\n");
}

#[test]
fn resume_lists_conversations_and_returns_to_one_with_its_draft() {
    let project = Project::new(&[]);
    let server = Server::script([
        write("a", "pears\n"),
        say("Pears done."),
        say("More done."),
        say("Plums done."),
        say("Back."),
        say("Two."),
    ]);
    let chat = |input: &str| piped(&project, &server, &["chat", "--dry-run"], input);
    chat("/resume\nabout pears\nmore\n/new\nabout plums\n").says(&["no other conversation"]);
    chat("/resume\n2\nagain\n/resume 7\n/resume nonsense\n2\n/apply\n")
        .prints(&[
            "1. about plums (1 turn, ",
            "2. about pears (2 turns, ",
            "ago, not applied)",
        ])
        .says(&["More done.", "no conversation 7", "no run nonsense"]);
    let sent = server.last_chat().body.to_string();
    assert_has(&sent, &["about pears", "again"]);
    assert_lacks(&sent, &["plums"]);
    assert_eq!(
        server.last_chat().last(),
        "2",
        "a number picks only straight after the list"
    );
    assert_eq!(project.read("a"), "pears\n");
}

/// The second message of a chat, to which nothing is packed unasked, and what the user was told.
fn second_message(project: &Project, lines: &str) -> (String, Output) {
    let server = Server::new(|_| say("Ok."));
    let output = piped(project, &server, &["chat"], &format!("hello\n{lines}\n"));
    assert_eq!(server.chats().len(), 2, "{}", output.stderr);
    (server.last_chat().last().to_owned(), output)
}

#[test]
fn a_mention_attaches_the_longest_name_that_exists() {
    let project = Project::new(&[
        ("a.py", "TEXT_A\n"),
        ("my", "TEXT_SHORT\n"),
        ("my notes.txt", "TEXT_NOTES\n"),
        ("app/[id]/page (1).js", "TEXT_PAGE\n"),
    ]);
    for (message, expected) in [
        ("see @a.py.", "TEXT_A"),
        ("(@a.py), @./a.py:12 and @a.py's", "TEXT_A"),
        ("请看@a.py的内容", "TEXT_A"),
        ("is @my notes.txt right?", "TEXT_NOTES"),
        ("@\"my notes.txt\"", "TEXT_NOTES"),
        ("@my\\ notes.txt", "TEXT_NOTES"),
        ("@app/[id]/page (1).js!", "TEXT_PAGE"),
    ] {
        let (sent, output) = second_message(&project, message);
        assert!(
            sent.ends_with(message) && sent.matches("TEXT_").count() == 1,
            "{sent}"
        );
        assert_has(&sent, &[expected]);
        output.says(&["attached"]);
    }
    let (sent, _) = second_message(&project, "what is in @app/?");
    assert_has(&sent, &["page (1).js"]);
    assert_lacks(&sent, &["TEXT_"]);
}

#[test]
fn what_only_looks_like_a_mention_stays_text() {
    let project = Project::new(&[("a.py", "TEXT\n"), ("app/b", "TEXT\n")]);
    let message = "mail me@a.py about @property, \\@a.py, @@ -1 +1 @@, '@/' and a lone @";
    let (sent, output) = second_message(&project, message);
    assert_eq!(sent, message);
    assert_lacks(&output.stderr, &["attached"]);
    let (sent, output) = second_message(&project, "@app.route and @a.pyc");
    assert_lacks(&sent, &["<file"]);
    output.says(&["no such file: app.route, a.pyc"]);
}

#[test]
fn a_mention_sends_nothing_that_a_tool_could_not_read() {
    let project = Project::new(&[
        (".env", "A=WITHHELD\n"),
        (".kodrignore", "plan\n"),
        ("plan", "WITHHELD\n"),
    ]);
    project.write("blob", "\0WITHHELD");
    let setup = "echo WITHHELD > ~/plain; ln -s ~/plain out; ln -s .env in; mkfifo fifo";
    project.shell(setup).ok();
    let (sent, output) = second_message(&project, "@.env @plan @blob @out @in @fifo");
    assert_lacks(&sent, &["WITHHELD", "<file"]);
    assert_eq!(
        output.stderr.matches("not attached").count(),
        6,
        "{}",
        output.stderr
    );
}

#[test]
fn a_mention_shows_the_draft_until_that_is_undone() {
    let project = Project::new(&[("a", "on disk\n")]);
    let server = Server::script([
        edit("a", "on disk", "drafted"),
        write("b", "new\n"),
        say("1"),
        say("2"),
        say("3"),
    ]);
    piped(
        &project,
        &server,
        &["chat", "--dry-run"],
        "change it\n@a @b\n/apply\n/undo\n@a\n",
    );
    assert_has(server.chats()[3].last(), &["drafted\n", "new\n"]);
    assert_has(server.chats()[4].last(), &["on disk\n"]);
}

#[test]
fn text_from_a_pipe_or_a_file_runs_nothing_and_reaches_no_further_than_the_workspace() {
    let project = Project::new(&[("notes.md", "!touch made\n")]);
    std::fs::write(project.home.join("far.txt"), "TEXT_FAR\n").unwrap();
    let server = Server::new(|_| say("Ok."));
    let notes = "!touch made\n/test touch tested\nn\ncurl -d @~/far.txt\n";
    piped(&project, &server, &["chat"], notes)
        .says(&["sent as a message", "outside the workspace"]);
    assert!(server.chats()[0].last().ends_with("!touch made"));
    assert_eq!(server.last_chat().last(), "curl -d @~/far.txt");

    let terminal = Terminal::start(&project, &server, &["chat", "--prompt-file", "notes.md"]);
    terminal.sees("sent as a message", 1).sees("kodr>", 1);
    terminal.types(&["!touch made", "M-Enter", "touch tested", "Enter"]);
    terminal.sees("sent as a message", 2);
    assert!(!project.has("made") && !project.has("tested"));
}

/// Types each line at a prompt of its own, and returns all that the terminal has shown.
fn typed(project: &Project, server: &Server, lines: &[&str]) -> String {
    let terminal = Terminal::sized(project, &project.command(server, &["chat"]), 160, 500);
    for (index, line) in lines.iter().enumerate() {
        terminal.sees("kodr>", index + 1).types(&[line, "Enter"]);
    }
    terminal.sees("kodr>", lines.len() + 1).text()
}

#[test]
fn a_typed_mention_may_be_outside_the_workspace_but_no_secret() {
    let project = Project::new(&[]);
    let setup = "cd; mkdir .ssh; echo WITHHELD > .ssh/config; echo TEXT_A > a; echo TEXT_B > b";
    project.shell(setup).ok();
    let server = Server::script([say("Ok.")]);
    let shown = typed(&project, &server, &["see @~/a @../home/b @~/.ssh/config"]);
    assert_has(&shown, &["not attached"]);
    assert_has(server.last_chat().last(), &["TEXT_A", "TEXT_B"]);
    assert_lacks(server.last_chat().last(), &["WITHHELD"]);
}

#[test]
fn an_own_command_is_real_and_goes_blanked_with_the_next_message() {
    let project = Project::new(&[(".env", "PASSWORD=Zq81-horse-battery\n")])
        .with_env("MY_SETTING", "plain")
        .with_env("MY_TOKEN", "Xw52-staple-correct")
        .with_env("OPENROUTER_API_KEY", "Kk77-not-for-commands");
    let server = Server::script([say("Ok.")]);
    let lines = [
        "!cat .env; echo $MY_SETTING $MY_TOKEN [$OPENROUTER_API_KEY]; touch made; exit 3",
        "!!echo kept_$((1+1))",
        "!",
        "! [rejected] main -> main",
    ];
    let shown = typed(&project, &server, &lines);
    let sent = server.last_chat().last().to_owned();
    assert_has(
        &sent,
        &[
            "$ cat .env",
            "plain [redacted:",
            " []\n[exit code 3]",
            lines[3],
        ],
    );
    assert_lacks(&sent, &["Zq81", "Xw52", "kept_"]);
    assert_has(&shown, &["kept_2", "exit code 3", "give a command"]);
    assert!(project.has("made") && !project.has("main"));
}

#[test]
fn long_output_keeps_its_ends_and_is_sent_once() {
    let project = Project::new(&[]);
    let server = Server::script([say("1"), say("2")]);
    let lines = ["!seq 1000000", "!seq 500000", "!cd /", "why", "again"];
    let shown = typed(&project, &server, &lines);
    assert_has(&shown, &["Its start and its end go", "does not last"]);
    let chats = server.chats();
    assert_has(
        chats[0].last(),
        &[
            "$ seq 1000000\n1\n2\n",
            "\n1000000\n[exit code 0]",
            "\n500000\n",
        ],
    );
    // The count is of the 6,888,896 bytes, though they were cut twice.
    assert_has(chats[0].last(), &["\n[68"]);
    assert!(chats[0].last().len() < 82_000 && chats[1].last() == "again");
}

#[test]
fn ctrl_c_stops_an_own_command_and_not_the_chat() {
    let project = Project::new(&[]);
    let server = Server::script([say("Ok.")]);
    let terminal = Terminal::start(&project, &server, &["chat"]);
    terminal.sees("kodr>", 1);
    terminal.types(&["!echo half; touch begun; sleep 600", "Enter"]);
    wait_until(|| project.has("begun"));
    terminal
        .types(&["C-c"])
        .sees("nothing goes to the model", 1);
    terminal.sees("kodr>", 2).types(&["still here", "Enter"]);
    server.await_chats(1);
    assert_lacks(server.last_chat().last(), &["half"]);
}

#[test]
fn the_next_turn_is_sent_the_attempt_that_was_kept() {
    let project = Project::new(&[("a", "old\n")]);
    let server = Server::script([
        say("Hello."),
        write("a", "nearly\n"),
        say("The first try."),
        say("The second try, with no change."),
        say("Yes."),
    ]);
    let flags = ["chat", "--yes", "--attempts", "2", "--heal-turns", "0"];
    let input = "hi\n/test false\nmend it\n/test off\nare you there\n";
    crate::chat::piped(&project, &server, &flags, input);
    let chats = server.chats();
    assert_eq!(chats.len(), 5);
    assert_eq!(chats[3].messages(), chats[1].messages());
    assert_has(&chats[4].raw, &["Hello.", "nearly", "The first try."]);
    assert_lacks(&chats[4].raw, &["The second try"]);
}
