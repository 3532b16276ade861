//! `--changes`: what of git's diff reaches the model, and that a repository's config gets nothing run.

use crate::support::*;

const COMMIT: &str = "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm next";

fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project
        .shell(&format!("git init -q -b main && {COMMIT}"))
        .ok();
    project
}

/// With no file packed, so that all of what was sent is the diff.
fn send(project: &Project, arguments: &[&str]) -> (String, Output) {
    let server = Server::script([say("Fine.")]);
    let common = ["review it", "--max-context-bytes", "0", "--changes"];
    let output = project.run(&server, &[&common, arguments].concat());
    let sent = server.chats().pop().map(|chat| chat.last().to_owned());
    (sent.unwrap_or_default(), output)
}

#[test]
fn every_kind_of_change_is_sent() {
    let moved = "a line that stays the same\n".repeat(20);
    let project = repository(&[
        ("staged", "s1\n"),
        ("my café.txt", "c1\n"),
        ("say \"hi\"", "q1\n"),
        ("gone", "g1\n"),
        ("before", &moved),
        ("touched", "t\n"),
        ("logo.bin", "\0one"),
        (".gitignore", "*.log\n"),
    ]);
    project.write("staged", "s2\n");
    project.shell("git add staged && git mv before after && rm gone && touch touched && ln -s /etc/passwd link").ok();
    project.write("my café.txt", b"c2 \xe9\r\n");
    project.write("say \"hi\"", "q2\n");
    project.write("logo.bin", "\0two");
    project.write("new/file.py", "diff --git .env .env\nfresh\n");
    project.write("new.bin", "\0three");
    project.write("huge.txt", "x\n".repeat(600_000));
    project.write("run.log", "ignored text\n");
    project.write("node_modules/a/index.js", "vendored\n");
    project.write("node_modules/b/index.js", "vendored\n");
    let before = project.snapshot();

    let (sent, output) = send(&project, &["HEAD"]);
    output.ok().says(&["--changes HEAD: 11 changed files"]);
    assert_has(
        &sent,
        &[
            "-s1\n+s2\n",
            "-c1\n+c2",
            "-q1\n+q2\n",
            "-g1\n",
            "rename from before\nrename to after\n",
            "Binary files logo.bin and logo.bin differ",
            "+++ new/file.py\n",
            "+fresh\n",
            "+/etc/passwd",
            "(binary): new.bin",
            "(1,200,000 bytes): huge.txt",
            "(a folder of dependencies): node_modules\n",
        ],
    );
    assert_lacks(
        &sent,
        &[
            "ignored text",
            "vendored",
            "stays the same",
            "root:",
            "--git touched",
        ],
    );
    assert!(
        project.snapshot() == before,
        "not even git's index is written"
    );
}

#[test]
fn a_range_ends_at_the_work_tree_only_if_its_end_is_open() {
    let project = repository(&[("a", "base\n")]);
    let script = format!(
        "git checkout -qb topic && echo on_topic > t && {COMMIT} && git checkout -q main && echo on_main > m && \
         {COMMIT} && git checkout -q topic && echo unsaved > u"
    );
    project.shell(&script).ok();
    for (revision, has, lacks) in [
        ("main...", &["+on_topic", "+unsaved"][..], &["on_main"][..]),
        ("main", &["+on_topic", "+unsaved", "-on_main"], &[]),
        ("main...HEAD", &["+on_topic"], &["on_main", "+unsaved"]),
        ("HEAD~1..main", &["+on_main"], &["on_topic", "+unsaved"]),
    ] {
        let (sent, _) = send(&project, &[revision]);
        assert_has(&sent, has);
        assert_lacks(&sent, lacks);
    }
}

#[test]
fn what_cannot_give_a_diff_is_refused_before_any_request() {
    let project = repository(&[("a", "1\n")]);
    let without_git = repository(&[("a", "1\n")]);
    let empty_path = without_git.home.display().to_string();
    let without_git = without_git.with_env("PATH", &empty_path);
    for (project, revision, message) in [
        (&project, "HEAD", "nothing to send"),
        (&project, "mian", "no revision mian"),
        (&project, "a", "no revision a"),
        (&project, "--output=made", "--output=made is none"),
        (&project, "HEAD..--output=made", "--output=made is none"),
        (&Project::new(&[]), "HEAD", "needs a git repository"),
        (&without_git, "HEAD", "install git"),
    ] {
        let (sent, output) = send(project, &[revision]);
        output.exits(2).says(&[message]);
        assert!(sent.is_empty() && !project.has("made") && !project.has(".kodr"));
    }
}

#[test]
fn before_the_first_commit_everything_is_new() {
    let project = Project::new(&[("added", "one\n"), ("loose", "two\n")]);
    project.shell("git init -q && git add added").ok();
    assert_has(&send(&project, &["HEAD"]).0, &["+one", "+two"]);
}

#[test]
fn a_workspace_below_the_top_sends_only_its_own_changes() {
    let project = repository(&[("app/a", "in1\n"), ("lib/b", "out1\n")]);
    project
        .shell("echo in2 > app/a; echo in3 > app/new; echo out2 > lib/b; echo out3 > lib/new")
        .ok();
    let (sent, output) = send(&project, &["HEAD", "--cwd", "app"]);
    output.says(&["2 changed files in this folder"]);
    assert_has(&sent, &["+++ a\n", "+in2", "+++ new\n", "+in3"]);
    assert_lacks(&sent, &["out1", "out2", "out3"]);
}

#[test]
fn secret_and_hidden_files_stay_out_of_the_diff() {
    let project = repository(&[
        (".env", "DB_PASSWORD=old-Zq81-horse-battery\n"),
        (".kodrignore", "private/\n"),
        ("private/plan", "plan one\n"),
        ("private/moved", "a hidden text\nof some\nlines\n"),
        ("app.py", "password = 'old-Zq81-horse-battery'\n"),
    ]);
    project.write(".env", "DB_PASSWORD=new-Xw52-staple-correct\n");
    project.write("app.py", "password = 'new-Xw52-staple-correct'\n");
    project.write("private/plan", "plan two\n");
    project.write("private/new", "plan three\n");
    project.write("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nshort\n");
    project
        .shell("git mv private/moved open && echo more >> open")
        .ok();

    let (sent, output) = send(&project, &["HEAD"]);
    output.ok().says(&[
        "left out of the diff",
        ".env",
        "private/plan",
        "private/new",
        "deploy",
    ]);
    assert_has(
        &sent,
        &["+password = '[redacted:", "Withheld from it: 5 files"],
    );
    assert_lacks(
        &sent,
        &["Zq81", "Xw52", "plan", "hidden text", "private", "short"],
    );
}

#[test]
fn a_huge_diff_is_cut_aloud_and_small_changes_stay_whole() {
    let project = repository(&[("a.lock", ""), ("z.py", "small_before\n")]);
    let token = format!("ghp_{}", "Ab3dE6gH9".repeat(4));
    project.write("a.lock", format!("{token}\n").repeat(30_000));
    project.write("z.py", "small_after\n");
    let (sent, output) = send(&project, &["HEAD"]);
    output.ok().says(&["git's diff has 1,2", "cut: a.lock"]);
    assert_has(&sent, &["-small_before\n+small_after\n", "bytes left out]"]);
    assert_lacks(&sent, &["Ab3d", "6gH9"]);
    assert!(sent.len() < 82_000);

    for number in 0..300 {
        project.write(&format!("many/{number}"), "some words\n".repeat(40));
    }
    let (sent, output) = send(&project, &["HEAD"]);
    output.ok().says(&["left out: a.lock, many/"]);
    assert_has(&sent, &["+small_after", "more had no room: a.lock, many/"]);
    assert!(sent.len() < 82_000);
}

#[test]
fn a_repositorys_config_gets_no_command_run() {
    let attributes = "a filter=one diff=one\nb filter=Two.words\n";
    let project = repository(&[
        ("a", "1\n"),
        ("b", "1\n"),
        ("c", "1\n"),
        (".gitattributes", attributes),
    ]);
    let (mark, program) = (project.outside.join("ran"), project.outside.join("program"));
    let (mark, program) = (mark.display(), program.display());
    let mut script = format!(
        "git init -q inner && (cd inner && echo 1 > d && {COMMIT}) && {COMMIT} && \
         printf '#!/bin/sh\\necho $0 $* >> {mark}\\n' > {program} && chmod +x {program} && \
         cp {program} .git/hooks/post-index-change && git config filter.one.required true && \
         git -C inner config core.fsmonitor {program} && git config core.worktree {}",
        project.home.display()
    );
    for key in [
        "diff.external",
        "diff.one.command",
        "diff.one.textconv",
        "filter.one.clean",
        "filter.Two.words.process",
        "core.fsmonitor",
        "core.pager",
    ] {
        script += &format!(" && git config -f .git/config {key} {program}");
    }
    project
        .shell(&format!("{script} && echo 2 | tee a b inner/d && touch c"))
        .ok();
    std::fs::write(project.home.join("outside"), "from home\n").unwrap();

    let (sent, output) = send(&project, &["HEAD"]);
    output.ok();
    assert_eq!(sent.matches("-1\n+2\n").count(), 2, "{sent}");
    assert_lacks(&sent, &["outside"]);
    assert!(!project.outside.join("ran").exists());
    project.shell("git --work-tree=. diff HEAD");
    assert!(
        project.outside.join("ran").exists(),
        "the trap works on git itself"
    );
}

#[test]
fn a_chat_sends_the_diff_once() {
    let project = repository(&[("a", "old\n")]);
    project.write("a", "new\n");
    let server = Server::script([say("One."), say("Two.")]);
    crate::chat::piped(
        &project,
        &server,
        &["chat", "--changes", "HEAD"],
        "/usage\nfirst\nsecond\n",
    );
    assert_has(server.chats()[0].last(), &["-old\n+new"]);
    assert_eq!(server.chats()[1].last(), "second");
}

#[test]
fn a_large_diff_leaves_no_scraps_of_many_files() {
    let project = repository(&[("a", "1\n")]);
    for number in 0..30 {
        project.write(&format!("src/part{number}.py"), "value = 1\n".repeat(400));
    }
    let server = Server::script([]);
    let shown = project
        .run(&server, &["review it", "--changes", "HEAD", "--show-files"])
        .ok();
    assert_has(&shown.stdout, &["truncated\t(git's diff)"]);
    assert_lacks(&shown.stdout, &["named in the prompt"]);
}

#[test]
fn a_plain_code_answer_about_the_diff_is_neither_nudged_nor_written() {
    let project = repository(&[("calc.py", "def add(a, b):\n    return a + b\n")]);
    let changed = "def add(a, b):\n    return a - b\n";
    project.write("calc.py", changed);
    let ask = |task: &str, reply: &str| {
        let server = Server::script([say(reply)]);
        let arguments = [task, "--changes", "HEAD", "--no-tools", "--yes"];
        let output = project.run(&server, &arguments).ok();
        assert_eq!(server.chats().len(), 1, "{task}");
        output.stdout
    };
    let unnamed = "Better:\n```python\ndef add(a, b):\n    return b + a\n```";
    let named = unnamed.replace("Better:", "calc.py");
    let quoted = "calc.py\n```python\n    return a * b\n```";
    for (task, reply) in [
        ("review my branch", named.as_str()),
        ("Review my branch, briefly", quoted),
        ("prüfe meine Änderungen", unnamed),
        (
            "write a commit message for this",
            "message.txt\n```\nSubtract\n```",
        ),
    ] {
        assert_has(&ask(task, reply), &[reply]);
        assert_eq!(project.summary()["files"], json!([]), "{task}");
    }
    let message = "```\nSubtract in add\n```\n";
    assert_eq!(ask("write the commit message", message), message);

    ask("fix the commit message parser", &named);
    assert_has(&project.read("calc.py"), &["b + a"]);
}

#[test]
fn beside_the_diff_a_failed_test_calls_for_usable_code() {
    let project = repository(&[("calc.py", "")]);
    project.write("calc.py", "def add(a, b):\n    return a - b\n");
    let code = "```python\ndef add(a, b):\n    return a + b\n```";
    let server = Server::script([say(code), say(code), say(&format!("calc.py\n{code}"))]);
    let flags = ["--no-tools", "--yes", "--test", "grep -F 'a + b' calc.py"];
    let arguments = [&["mend this", "--changes", "HEAD"], &flags[..]].concat();
    project.run(&server, &arguments).ok().says(&["test passed"]);
}

#[test]
fn a_git_that_misbehaves_is_ended() {
    let project = repository(&[("a", "1\n")]);
    let path = format!("{}:/usr/bin:/bin", project.home.display());
    let project = project.with_env("PATH", &path);
    for (script, seconds, code, message) in [
        ("exec sleep 600", "0.2", 1, "timed out"),
        ("exec yes", "600", 2, "over the limit of 32 MiB"),
        ("seq 100000 >&2; exit 9", "600", 2, "git config failed: 1\n"),
    ] {
        let install = format!("printf '#!/bin/sh\\n{script}\\n' > ~/git; chmod +x ~/git");
        project.shell(&install).ok();
        let (sent, output) = send(&project, &["HEAD", "--command-timeout", seconds]);
        output.exits(code).says(&[message]);
        assert_eq!(sent, "");
    }
}

#[test]
fn a_huge_tracked_file_is_only_named() {
    let project = repository(&[("a", "1\n"), ("dump.sql", "")]);
    project.write("a", "2\n");
    project.write("dump.sql", "a row of data\n".repeat(700_000));
    let (sent, _) = send(&project, &["HEAD"]);
    assert_has(&sent, &["-1\n+2\n", "dump.sql differ"]);
}

#[test]
fn the_middle_of_a_key_that_only_a_revision_has_is_blanked() {
    let lines: String = (0..20)
        .map(|number| format!("  MIIEowIBAAKCAQEA{number:048}\n"))
        .collect();
    let key = format!(
        "key: |\n  -----BEGIN RSA PRIVATE KEY-----\n{lines}  -----END RSA PRIVATE KEY-----\n"
    );
    let project = repository(&[("app[1].yml", &format!("{key}port: 1\n"))]);
    // Far from both of its marks, so that the hunk has neither.
    let mended = key.replace("010\n", "099\n");
    project.write("app[1].yml", format!("{mended}port: 1\n"));
    project
        .shell(&format!(
            "{COMMIT} && rm app* && git config grep.lineNumber true"
        ))
        .ok();
    let (sent, _) = send(&project, &["HEAD~1..HEAD"]);
    assert_has(&sent, &["app[1].yml\n@@", "[redacted"]);
    assert_lacks(&sent, &["MIIEow"]);
}

#[test]
fn beside_the_diff_go_the_changed_places_and_for_a_commit_message_nothing() {
    let function = |n: usize| {
        format!(
            "def step_{n}(a):\n    b = a + {n}\n    c = b * 2\n    d = c - 1\n    return d  # end {n}\n\n\n"
        )
    };
    let file = "def review_message():\n    pass\n".to_owned()
        + &(0..900).map(function).collect::<String>();
    let project = repository(&[("steps.py", &file)]);
    project.write("steps.py", file.replace("a + 611", "a - 611"));
    for (task, has_code) in [("review it", true), ("write the commit message", false)] {
        let server = Server::script([say("Fine.")]);
        project
            .run(
                &server,
                &[task, "--changes", "HEAD", "--context-window", "8192"],
            )
            .ok();
        let sent = server.chats()[0].last().to_owned();
        assert_has(&sent, &["+    b = a - 611"]);
        assert_eq!(sent.contains("\n    b = a - 611"), has_code, "{sent}");
        assert_eq!(sent.contains("[lines "), has_code, "{sent}");
    }
}
