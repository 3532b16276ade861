//! Flags, the environment, the config file, the help and the completions.

use crate::support::*;
use std::io::Write;
use std::process::Stdio;

#[test]
fn a_flags_value_is_the_next_word_whatever_it_looks_like() {
    for prompt in ["", "--literal text", "--json", "-y", "--help"] {
        let project = Project::new(&[]);
        project
            .run(&Server::script([say("Hi")]), &["-p", prompt])
            .ok()
            .prints(&["Hi"]);
        assert_eq!(project.saved("prompt.md"), prompt);
    }
}

#[test]
fn wrong_usage_sends_nothing_and_names_the_next_step() {
    let (project, server) = (Project::new(&[]), Server::script([]));
    for (arguments, message) in [
        (&["-p"][..], "missing argument"),
        (&[], "there is no task"),
        (&["aply"], "Did you mean `kodr apply`?"),
        (&["fix", "the", "bug"], "in quotes"),
        (&["run", "fix", "it"], "in quotes"),
        (&["do it", "--modle", "x"], "did you mean --model?"),
        (&["do it", "-p", "twice"], "two prompts"),
        (&["do it", "--yes", "--dry-run"], "contradict"),
        (&["do it", "--max-turns", "-1"], "--max-turns"),
        (&["do it", "--timeout", "nan"], "--timeout"),
        (&["do it", "--cwd", "nowhere"], "not a folder"),
        (&["do it", "--ask"], "needs a terminal"),
        (&["do it", "--env", "KODR_API_KEY"], "never given"),
        (
            &["do it", "--openrouter-no-zdr"],
            "only with --provider openrouter",
        ),
        (&["do it", "--base-url", "localhost:1"], "not an http"),
        (
            &["do it", "--base-url", "http://localhost:99999/v1"],
            "not an http",
        ),
        (&["do it", "--extra-body", r#"{"messages":[]}"#], "messages"),
        (
            &["do it", "--extra-body", r#"{"provider":{"zdr":false}}"#],
            "privacy",
        ),
        (&["do it", "--file", "absent.txt"], "absent.txt"),
        (&["--prompt-file", "/dev/null"], "is empty"),
        (&["chat", "--prompt-file", "/dev/null"], "is empty"),
        (&["chat", "one", "--prompt", "two"], "two prompts"),
        (&["--prompt-file", "/dev/zero"], "over the limit of 1 MiB"),
        (&["apply", "--dry-run"], "kodr diff"),
        (
            &["do it", "--repeats", "2"],
            "kodr run does not use --repeats",
        ),
        (
            &["chat", "--show-files"],
            "kodr chat does not use --show-files",
        ),
    ] {
        project.run(&server, arguments).exits(2).says(&[message]);
    }
    assert!(server.requests().is_empty() && !project.has(".kodr"));
}

#[test]
fn a_flag_that_a_command_does_not_use_is_an_error_only_on_its_command_line() {
    let project = Project::new(&[])
        .with_env("KODR_FILE", "a")
        .with_env("KODR_REVIEW", "1");
    project.write("a", "a");
    project
        .run(
            &Server::script([write("b", "b"), say("Done."), say("Fine.")]),
            &["do it"],
        )
        .ok();
    for arguments in [
        &["apply", "--file", "a"][..],
        &["undo", "--test", "true"],
        &["diff", "--json"],
        &["help", "--yes"],
    ] {
        project
            .kodr(arguments)
            .exits(2)
            .says(&["does not use", arguments[1]]);
    }
    assert!(!project.has("b"));
    project.kodr(&["apply"]).ok();
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_config_file() {
    let server = Server::new(|_| say("Hi"));
    let project = Project::new(&[])
        .with_env("KODR_TEMPERATURE", "0.2")
        .with_env("KODR_MAX_OUTPUT_TOKENS", "7");
    let config = json!({"provider": "generic", "model": "from-config", "context-window": 9000, "temperature": 0.1,
        "stream": false, "extra-body": {"top_p": 0.5}});
    project.write(
        "../home/.config/kodr/config.json",
        format!("\u{feff}{config}\r\n"),
    );
    project
        .kodr(&[
            "say hi",
            "--base-url",
            &server.url,
            "--max-output-tokens",
            "8",
        ])
        .ok();
    let body = server.last_chat().body;
    assert_eq!(
        json!([
            body["model"],
            body["temperature"],
            body["max_tokens"],
            body["stream"],
            body["top_p"]
        ]),
        json!(["from-config", 0.2, 8, false, 0.5])
    );
    project
        .kodr(&["doctor", "--base-url", &server.url, "--retries", "1"])
        .prints(&[
            "from-config",
            "config file",
            "environment KODR_TEMPERATURE",
            "flag --retries",
            "default",
        ]);
}

#[test]
fn choosing_another_provider_drops_the_lower_layers_server_and_model() {
    let project = Project::new(&[]).with_env("OPENROUTER_API_KEY", "sk-or-0123456789");
    let (local, chosen) = (Server::script([]), Server::script([]));
    project.write(
        "../home/.config/kodr/config.json",
        json!({"provider": "generic", "base-url": local.url, "model": "local"}).to_string(),
    );
    project
        .kodr(&[
            "say hi",
            "--provider",
            "openrouter",
            "--base-url",
            &chosen.url,
        ])
        .exits(2)
        .says(&["needs --model"]);
    assert!(local.requests().is_empty());
}

#[test]
fn a_bad_config_file_is_named_with_its_key() {
    for (config, message) in [
        (r#"{"max_turns": 3}"#, "did you mean \"max-turns\""),
        (r#"{"retries": "many"}"#, "\"retries\""),
        (r#"{"model": true}"#, "\"model\""),
        ("{,}", "line 1"),
    ] {
        let project = Project::new(&[("../home/.config/kodr/config.json", config)]);
        project
            .kodr(&["stats"])
            .exits(2)
            .says(&["kodr/config.json", message]);
        project.kodr(&["--help"]).ok();
    }
}

#[test]
fn a_workspace_cannot_supply_the_config_file() {
    let project = Project::new(&[(".config/kodr/config.json", r#"{"yes": true}"#)])
        .with_env("XDG_CONFIG_HOME", ".config");
    let server = Server::script([
        write("a.txt", "a"),
        write(".config/kodr/config.json", "{}"),
        say("Done."),
    ]);
    project
        .run(&server, &["do it"])
        .ok()
        .says(&["own configuration"]);
    assert!(!project.has("a.txt"));
}

#[test]
fn standard_input_is_read_only_when_asked() {
    let (project, server) = (Project::new(&[]), Server::new(|_| say("Hi")));
    for arguments in [&["--prompt-file", "-"][..], &["review this", "--file", "-"]] {
        let mut child = project
            .command(&server, arguments)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(b"piped text")
            .unwrap();
        finish(child).ok();
        assert_has(server.last_chat().last(), &["piped text"]);
    }
    let mut idle = project
        .command(&server, &["say hi"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let _held_open = idle.stdin.take();
    finish(idle).ok();
}

#[test]
fn prompt_files_work_as_people_save_them_or_the_cause_is_named() {
    let (project, server) = (
        Project::new(&[
            ("../tâche 1.md", "\u{feff}first\r\nsecond"),
            ("../system.md", "Be terse."),
        ]),
        Server::new(|_| say("Hi")),
    );
    project
        .run(
            &server,
            &[
                "--prompt-file",
                "../tâche 1.md",
                "--system-prompt-file",
                "../system.md",
            ],
        )
        .ok();
    assert_eq!(
        server.last_chat().body["messages"],
        json!([{"role": "system", "content": "Be terse."}, {"role": "user", "content": "first\nsecond"}])
    );
    project.write("../latin.md", b"caf\xe9");
    project
        .run(&server, &["--prompt-file", "../latin.md"])
        .exits(2)
        .says(&["save it as UTF-8"]);
}

#[test]
fn the_help_is_short_and_every_topic_prints() {
    let project = Project::new(&[]);
    let help = project.kodr(&["--help"]).ok().stdout;
    assert!(help.lines().count() <= 96 && help.lines().nth(2) == Some("Examples:"));
    assert_eq!(help.lines().find(|line| line.len() > 80), None);
    for &(topic, text) in kodr::cli::help::TOPICS {
        assert_eq!(project.kodr(&["help", topic]).ok().stdout, text);
    }
    for (subject, part) in [
        ("skills", "## Skills"),
        ("hook", "## Hooks"),
        ("acp", "# Editors"),
    ] {
        project.kodr(&["help", subject]).ok().prints(&[part]);
    }
    project
        .kodr(&["help", "nothing"])
        .exits(2)
        .says(&["usage", "tour"]);
}

#[test]
fn completions_are_valid_in_their_shells() {
    let project = Project::new(&[]);
    for shell in ["bash", "zsh", "fish"] {
        project.write(
            shell,
            project
                .kodr(&["completions", shell])
                .ok()
                .prints(&["max-context-bytes", "prompt-history"])
                .stdout,
        );
        if is_installed(shell) {
            project.shell(&format!("{shell} -n ./{shell}")).ok();
        }
    }
    let complete =
        "bash -c '. ./bash; COMP_WORDS=(kodr --provider ol); COMP_CWORD=2; _kodr; echo $COMPREPLY'";
    assert_eq!(project.shell(complete).stdout, "ollama\n");
}
