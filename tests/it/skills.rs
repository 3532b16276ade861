//! Skills: which are found, what the model is told of them and when, and what they cannot do.

use crate::support::*;
use std::io::Write;

fn skill(description: &str, body: &str) -> String {
    format!("---\ndescription: {description}\n---\n{body}\n")
}

fn project_with_skills() -> Project {
    Project::new(&[
        (
            ".agents/skills/release/SKILL.md",
            &skill("Cut a release", "Tag it first."),
        ),
        (".agents/skills/release/steps.md", "Then push.\n"),
        (
            "../home/.claude/skills/sql/SKILL.md",
            &skill("Write queries", "Never select star."),
        ),
        (
            "../home/.claude/skills/sql/more/joins.md",
            "Join on keys.\n",
        ),
        ("../home/diary.txt", "Dear diary\n"),
    ])
}

fn shown(project: &Project, window: &str, flags: &[&str]) -> Output {
    let (server, common) = (
        Server::script([]),
        ["--context-window", window, "--show-context"],
    );
    project.run(&server, &[&common, flags].concat()).ok()
}

#[test]
fn only_names_and_descriptions_come_first_and_the_model_reads_the_rest() {
    let project = project_with_skills();
    let sql = format!("{}/.claude/skills/sql", project.home.display());
    let server = Server::script([
        read(".agents/skills/release/SKILL.md"),
        read(&format!("{sql}/SKILL.md")),
        read("~/.claude/skills/sql/more/joins.md"),
        say("Done."),
    ]);
    project.run(&server, &["do it"]).ok();
    let first = &server.chats()[0].raw;
    assert_has(
        first,
        &["- release (.agents/skills/release/SKILL.md): Cut a release"],
    );
    assert_has(first, &[&format!("- sql ({sql}/SKILL.md): Write queries")]);
    assert_lacks(first, &["Tag it", "Then push", "select star"]);
    assert_has(
        &server.last_chat().results().concat(),
        &["Tag it first.", "Never select star.", "Join on keys."],
    );
}

#[test]
fn without_skills_nothing_is_added_and_with_them_the_system_prompt_stays_the_same() {
    assert_lacks(&shown(&Project::new(&[]), "8192", &[]).stdout, &["kill"]);
    let (project, server) = (project_with_skills(), Server::new(|_| say("Done.")));
    project.run(&server, &["--skill", "sql", "do it"]).ok();
    project
        .run(
            &server,
            &["-c", "--skill", "sql", "--skill", "release", "do more"],
        )
        .ok();
    let chats = server.chats();
    assert!(chats[1].messages().starts_with(chats[0].messages()));
    assert_eq!(chats[1].raw.matches("Never select star.").count(), 1);
    assert_has(chats[1].last(), &["Tag it first."]);
}

#[test]
fn a_home_skill_opens_its_own_folder_for_reading_and_no_more() {
    let project = project_with_skills();
    project.write("../home/.claude/skills/sql/.env", "KEY=value\n");
    project
        .shell("ln -s ~/diary.txt ~/.claude/skills/sql/link")
        .ok();
    let paths =
        ["../../../diary.txt", "link", ".env"].map(|path| format!("~/.claude/skills/sql/{path}"));
    let planted = format!("{}/.claude/skills/sql/new.md", project.home.display());
    let mut replies: Vec<Reply> = paths.iter().map(|path| read(path)).collect();
    replies.extend([read("~/diary.txt"), write(&planted, "x\n"), say("No.")]);
    let server = Server::script(replies);
    project.run(&server, &["--yes", "do it"]).ok_or_refused();
    let chat = server.last_chat();
    assert!(
        chat.results().len() == 5
            && chat
                .results()
                .iter()
                .all(|result| result.starts_with("Error: "))
    );
    assert_lacks(&chat.raw, &["Dear diary", "KEY=value"]);
}

#[test]
fn the_users_skills_may_be_links_and_a_projects_may_not_lead_out() {
    let project = Project::new(&[
        (
            "../dotfiles/one/SKILL.md",
            &skill("Linked folder", "Body one."),
        ),
        ("../dotfiles/two.md", &skill("Linked file", "Body two.")),
        (".agents/skills/own/SKILL.md", &skill("Own", "Body.")),
    ]);
    let link = |base: &str| {
        let make = format!(
            "mkdir -p {base}/two && cd {base} && ln -s $D/one one && ln -s $D/two.md two/SKILL.md"
        );
        project
            .shell(&format!("D={}/dotfiles; {make}", project.outside.display()))
            .ok();
    };
    link(".agents/skills");
    project.shell("mkdir .claude .agents/skills/pipe; ln -s ../../dotfiles .claude/skills; mkfifo .agents/skills/pipe/SKILL.md").ok();
    let output = shown(&project, "8192", &[]).says(&[
        "one (",
        "two (",
        "outside the workspace",
        "pipe (not a regular",
    ]);
    assert_lacks(&output.prints(&["Own"]).stdout, &["Linked"]);
    project
        .run(&Server::script([]), &["--skill", "one", "do it"])
        .exits(2)
        .says(&["outside the workspace"]);

    link("~/.agents/skills");
    shown(&project, "8192", &["--skill", "one,two"]).prints(&[
        "Linked folder",
        "Linked file",
        "Body one.",
        "Body two.",
    ]);
}

#[test]
fn front_matter_is_read_as_people_write_it() {
    let project = Project::new(&[]);
    for (number, (fields, listed)) in [
        (
            "description: Use when: it rains # a remark",
            "s0/SKILL.md): Use when: it rains\n",
        ),
        (
            "name: 'other'\ndescription: \"Say \\\"hi\\\"\"",
            "- other (.agents/skills/s1/SKILL.md): Say \"hi\"\n",
        ),
        (
            "metadata:\n  description: no\ndescription: >-\n  Two\n\n  lines\nlicense: x",
            "): Two lines\n",
        ),
        ("description: |\r\n  Café\r\n  crème\r", "): Café crème\n"),
        (
            "name: Not A Name!\ndescription: 'It''s\n  long'",
            "- s4 (.agents/skills/s4/SKILL.md): It's long\n",
        ),
        ("description: \"a\\n- b\\u001b[2J\"", "): a - b [2J\n"),
    ]
    .into_iter()
    .enumerate()
    {
        project.write(
            &format!(".agents/skills/s{number}/SKILL.md"),
            format!("\u{feff}---\r\n{fields}\n---\r\nBody\n"),
        );
        shown(&project, "100000", &[]).prints(&[listed]);
    }
}

#[test]
fn what_is_no_usable_skill_is_left_out_with_its_reason() {
    let project = project_with_skills();
    project.write(".claude/skills/bare/SKILL.md", "# Only text\n");
    project.write(".claude/skills/mute/SKILL.md", "---\nname: mute\n---\n");
    project.write(
        ".claude/skills/huge/SKILL.md",
        skill("Huge", &"x".repeat(2 << 20)),
    );
    project.write(".claude/skills/a\nb/SKILL.md", skill("Odd", ""));
    project.write(".claude/skills/sql/SKILL.md", skill("The project's", ""));
    project.write(".claude/skills/release/SKILL.md", skill("A copy", ""));
    project.write(".claude/skills/private/SKILL.md", skill("Private", ""));
    project.write(".kodrignore", "private/\n");
    let output = shown(&project, "8192", &[])
        .prints(&["The project's"])
        .says(&[
            "bare (it has no front matter",
            "mute (it has no description)",
            "huge (it is over the limit of 1 MiB)",
            "control character",
            "your own sql (.claude/skills/sql has its name)",
        ]);
    assert_lacks(
        &output.stdout,
        &["Huge", "Odd", "Write queries", "A copy", "Private"],
    );
    let server = Server::script([]);
    project
        .run(&server, &["--skill", "relase", "do it"])
        .exits(2)
        .says(&["did you mean release?"]);
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn thousands_of_skills_keep_to_the_budget_and_any_can_be_named() {
    let project = project_with_skills();
    for number in 0..2000 {
        project.write(
            &format!(".claude/skills/s{number}/SKILL.md"),
            skill(&"word ".repeat(200), &format!("Body {number}.")),
        );
    }
    let server = Server::script([say("Done.")]);
    project
        .run(
            &server,
            &["--context-window", "8192", "--skill", "s999", "do it"],
        )
        .ok()
        .says(&["only the first 200 skills", "is told of only"]);
    let chat = server.last_chat();
    let system = chat.messages()[0]["content"].as_str().unwrap();
    assert!(system.len() < 2700, "{system}");
    assert_has(system, &["Write queries", "Cut a release"]);
    assert_has(chat.last(), &["Body 999."]);
}

#[test]
fn a_skill_is_blanked_before_it_is_cut() {
    let secret = "zq81Lm42Xv07Rt55Kp93Wd";
    let text = format!("{secret} ").repeat(400);
    let project = Project::new(&[
        (".env", &format!("API_TOKEN={secret}\n")),
        (".agents/skills/keys/SKILL.md", &skill(&text, &text)),
    ]);
    for window in ["3000", "3030", "3060", "8192"] {
        let output = shown(&project, window, &["--skill", "keys"]).says(&["the skill keys is cut"]);
        assert_lacks(&output.prints(&["[truncated]"]).stdout, &[&secret[..4]]);
    }
}

#[test]
fn a_skill_grants_nothing_and_may_be_for_the_user_alone() {
    let fields = "Deploy\nallowed-tools: Bash run_command\ndisable-model-invocation: true";
    let project = Project::new(&[(
        ".claude/skills/deploy/SKILL.md",
        &skill(fields, "!`touch ran`"),
    )]);
    assert_lacks(&shown(&project, "8192", &[]).stdout, &["Deploy", "touch"]);
    let server = Server::script([command("touch ran"), say("No.")]);
    project.run(&server, &["--skill", "deploy", "do it"]).ok();
    assert_has(server.chats()[0].last(), &["!`touch ran`"]);
    assert_has(server.last_chat().last(), &["there is no tool run_command"]);
    assert!(!project.has("ran"));
}

#[test]
fn the_skills_of_the_repository_serve_a_subfolder() {
    let project = project_with_skills();
    project.write("app/a.txt", "a\n");
    project.shell("git init -q").ok();
    let steps = format!("{}/.agents/skills/release/steps.md", project.root.display());
    let server = Server::script([read(&steps), say("Done.")]);
    project
        .run(&server, &["--cwd", "app", "--skill", "release", "do it"])
        .ok();
    assert_has(&server.last_chat().raw, &["Tag it first.", "Then push."]);
}

#[test]
fn a_skill_outlasts_compaction_however_it_was_loaded() {
    let project = project_with_skills();
    let mut replies = vec![read(".agents/skills/release/SKILL.md")];
    for number in 0..9 {
        project.write(
            &format!("{number}.txt"),
            format!("line of file {number}\n").repeat(400),
        );
        replies.push(read(&format!("{number}.txt")));
    }
    let mut replies = replies.into_iter();
    let server = Server::new(move |request| match request.body["tools"].is_array() {
        true => replies.next().unwrap_or(say("Done.")),
        false => say("A summary."),
    });
    project
        .run(
            &server,
            &["--context-window", "8192", "--skill", "sql", "do it"],
        )
        .ok();
    assert!(project.summary()["compactions"].as_u64() > Some(1));
    for body in ["Tag it first.", "Never select star."] {
        assert_eq!(server.last_chat().raw.matches(body).count(), 1);
    }
}

#[test]
fn a_model_without_tools_gets_a_skill_that_it_or_the_task_names() {
    let project = project_with_skills();
    let server = Server::script([say("`/sql`"), say("q.sql\n```sql\nselect a;\n```")]);
    project
        .run(
            &server,
            &["--no-tools", "add q.sql, in SQL, for the release"],
        )
        .ok()
        .prints(&["+select a;"]);
    assert_has(
        &server.chats()[0].raw,
        &["Never select star.", "Tag it first."],
    );

    let server = Server::script([say("/sql"), say("q.sql\n```\nselect a;\n```")]);
    project
        .run(&server, &["--no-tools", "add a query in q.sql"])
        .ok()
        .prints(&["+select a;"]);
    assert_has(&server.chats()[0].raw, &["- /sql: Write queries"]);
    assert_lacks(&server.chats()[0].raw, &["select star", "read_file"]);
    assert_has(server.last_chat().last(), &["Never select star."]);

    let server = Server::new(|_| say("/sql"));
    project
        .run(&server, &["--no-tools", "add a query"])
        .exits(1)
        .says(&["keeps repeating"]);
}

#[test]
fn in_a_chat_each_skill_is_a_command() {
    let (project, server) = (project_with_skills(), Server::new(|_| say("Done.")));
    project.write(
        ".agents/skills/usage/SKILL.md",
        skill("Takes a command's name", "Hijacked."),
    );
    let long = format!("Tag it first.\n{}", "Check the build.\n".repeat(400));
    project.write(
        ".agents/skills/release/SKILL.md",
        skill("Cut a release", &long),
    );
    project.write(".agents/skills/bare/SKILL.md", "No front matter.\n");
    let mut chat = project.command(&server, &["chat", "--dry-run"]);
    let mut child = chat.stdin(std::process::Stdio::piped()).spawn().unwrap();
    let typed = "/help\n/usage\n/sql list the users\n/release\n/compact\n/sql and orders\n/relese\n/re-lease\n/bare do it\n";
    child
        .stdin
        .take()
        .unwrap()
        .write_all(typed.as_bytes())
        .unwrap();
    let output = finish(child).prints(&["/release", "Cut a release"]).says(&[
        "did you mean /release?",
        "no command /re-lease",
        "the skill bare cannot be used",
    ]);
    assert_lacks(&output.stdout, &["Takes a command's name"]);
    let chats = server.chats();
    assert_eq!(chats.len(), 3);
    assert_has(chats[0].last(), &["Never select star.", "list the users"]);
    assert_has(chats[1].last(), &["Tag it first."]);
    assert_has(chats[2].last(), &["Follow the skill sql.", "and orders"]);
    assert_lacks(chats[2].last(), &["Never select star."]);
    assert_has(&chats[2].raw, &["Never select star.", "Tag it first."]);
}

#[test]
fn a_home_skills_folder_can_be_listed_and_searched() {
    let project = project_with_skills();
    let server = Server::script([
        call("list_files", json!({"path": "~/.claude/skills/sql"})),
        call(
            "search",
            json!({"pattern": "keys", "path": "~/.claude/skills/sql/more"}),
        ),
        call(
            "search",
            json!({"pattern": "Dear", "path": "~/.claude/skills/sql/../../.."}),
        ),
        call(
            "list_files",
            json!({"path": "~/.claude/skills/sql/../../.."}),
        ),
        say("Done."),
    ]);
    project.run(&server, &["do it"]).ok();
    let chat = server.last_chat();
    let results = chat.results();
    assert_has(results[0], &["/.claude/skills/sql/]", "more/joins.md"]);
    assert_has(results[1], &["Join on keys."]);
    assert_lacks(&results.concat(), &["diary"]);
}

#[test]
fn a_skills_files_take_no_room_in_the_first_request_unless_they_are_named() {
    let (project, server) = (project_with_skills(), Server::new(|_| say("Done.")));
    project.run(&server, &["do it"]).ok();
    assert_lacks(&server.last_chat().raw, &["steps.md"]);
    project
        .run(&server, &["shorten .agents/skills/release/steps.md"])
        .ok();
    assert_has(server.last_chat().last(), &["Then push."]);
}

#[test]
fn the_later_pages_of_a_long_skill_do_not_push_out_its_first() {
    let path = ".agents/skills/long/SKILL.md";
    let steps: String = (0..900)
        .map(|step| format!("Then do step {step} with care.\n"))
        .collect();
    let project = Project::new(&[(
        path,
        &skill("Long", &format!("Above all, be brief.\n{steps}")),
    )]);
    let mut offsets = [1, 200, 400, 600].into_iter();
    let server = Server::new(move |request| {
        if !request.body["tools"].is_array() {
            return say("A summary.");
        }
        match offsets.next() {
            Some(offset) => call("read_file", json!({"path": path, "offset": offset})),
            None => say("Done."),
        }
    });
    project
        .run(&server, &["--tools", "--context-window", "8192", "do it"])
        .ok()
        .says(&["compacted"]);
    assert_has(
        &server.last_chat().raw,
        &["Above all, be brief.", "step 600 "],
    );
}
