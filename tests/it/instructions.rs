//! Every instruction file that applies reaches the model, once, and as it is now.

use crate::support::*;

fn system_prompt(request: &Request) -> &str {
    request.messages()[0]["content"].as_str().unwrap()
}

#[test]
fn the_users_file_and_those_from_the_top_down_are_sent_in_order_and_named() {
    let project = Project::new(&[
        ("../AGENTS.md", "Outside."),
        ("../home/dotfiles/agents", "Rule 1."),
        ("../home/.config/kodr/config.json", ""),
        (".git/HEAD", ""),
        (
            "AGENTS.md",
            &format!("Rule 2.\n{}", "Filler.\n".repeat(20_000)),
        ),
        ("CLAUDE.md", "Outranked."),
        ("apps/CLAUDE.md", "Rule 3."),
        ("docs/web.md", "Rule 4."),
        ("apps/web/a.js", "x"),
    ]);
    project
        .shell("ln -s ../../docs/web.md apps/web/AGENTS.md")
        .ok();
    project
        .shell("ln -s ~/dotfiles/agents ~/.config/kodr/AGENTS.md")
        .ok();
    let server = Server::new(|_| say("Hi"));
    project
        .run(
            &server,
            &["say hi", "--cwd", "apps/web", "--max-context-bytes", "4000"],
        )
        .ok()
        .says(&["../../AGENTS.md is cut"]);
    let chat = server.last_chat();
    let rules: Vec<&str> = system_prompt(&chat)
        .lines()
        .filter(|line| line.starts_with("Rule"))
        .collect();
    assert_eq!(rules, ["Rule 1.", "Rule 2.", "Rule 3.", "Rule 4."]);
    assert_lacks(&chat.raw, &["Outside.", "Outranked."]);

    project
        .run(&server, &["--show-files", "--cwd", "apps/web"])
        .ok()
        .prints(&[
            ".config/kodr/AGENTS.md\t7\tinstructions",
            "truncated\t../../AGENTS.md",
            "packed\t../CLAUDE.md\t7\tinstructions",
            "packed\tAGENTS.md\t7\tinstructions",
        ]);
    project
        .run(&server, &["say hi", "--cwd", "apps/web", "--no-agents-md"])
        .ok();
    assert_lacks(&server.last_chat().raw, &["Rule"]);
}

fn nested() -> Project {
    Project::new(&[
        ("lib/AGENTS.md", "Lib rule."),
        ("lib/net/CLAUDE.md", "Net rule."),
        ("lib/net/a.py", "a = 1\n"),
        ("lib/net/b.py", "b = 1\n"),
        ("docs/AGENTS.md", "Docs rule."),
        ("node_modules/x/AGENTS.md", "Stranger's rule."),
        ("node_modules/x/i.js", "x"),
    ])
}

#[test]
fn a_deeper_file_comes_with_the_first_result_for_its_folder() {
    let project = nested();
    let work = || {
        Server::script([
            read("node_modules/x/i.js"),
            read("lib/net/a.py"),
            edit("lib/net/b.py", "1", "2"),
            say("Done."),
        ])
    };
    let server = work();
    project.run(&server, &["do it"]).ok();
    let chat = server.last_chat();
    assert_has(
        chat.results()[1],
        &["a = 1", "lib/AGENTS.md", "Lib rule.\n\n", "Net rule."],
    );
    assert_eq!(chat.raw.matches(" rule.").count(), 2);
    project.run(&server, &["--show-files"]).prints(&[
        "docs/AGENTS.md\t0\tinstructions",
        "lib/net/CLAUDE.md\t0\tinstructions",
    ]);

    project.write("lib/AGENTS.md", "New rule.");
    let server = Server::script([read("lib/net/b.py"), say("Done.")]);
    project.run(&server, &["go on", "--continue"]).ok();
    assert_has(server.last_chat().last(), &["New rule."]);
    assert_lacks(server.last_chat().last(), &["Net rule."]);

    let server = work();
    project.run(&server, &["do it", "--no-agents-md"]).ok();
    assert_lacks(&server.last_chat().raw, &[" rule."]);
}

#[test]
fn without_tools_a_deeper_file_comes_before_the_files_of_its_folder() {
    let (project, server) = (nested(), Server::new(|_| say("Hi")));
    project.run(&server, &["say hi", "--no-tools"]).ok();
    project.write("lib/net/c.py", "c = 1\n");
    project
        .run(&server, &["go on", "--no-tools", "--continue"])
        .ok();
    let sent = server.last_chat().raw;
    assert_eq!(sent.matches(" rule.").count(), 2);
    assert!(sent.find("Net rule.").unwrap() < sent.find("a = 1").unwrap());
}

#[test]
fn a_continued_run_has_the_present_rules_and_its_own_base_prompt() {
    let project = Project::new(&[("AGENTS.md", "Old rule."), ("../base", "Be terse.")]);
    let server = Server::new(|_| say("Hi"));
    project
        .run(&server, &["say hi", "--system-prompt-file", "../base"])
        .ok();
    project.run(&server, &["again now", "--continue"]).ok();
    project.write("AGENTS.md", "New rule.");
    project.run(&server, &["once more", "--continue"]).ok();
    project.shell("rm AGENTS.md").ok();
    project.run(&server, &["last time", "--continue"]).ok();
    let chats = server.chats();
    let first = system_prompt(&chats[0]);
    let later: Vec<&str> = chats[1..].iter().map(system_prompt).collect();
    assert_eq!(
        later,
        [first, &first.replace("Old rule.", "New rule."), "Be terse."]
    );
}
