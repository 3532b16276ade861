//! What a command runs in, how it is ended, and what the model is told of both.

use crate::support::*;
use crate::tools::results;

fn run_all(project: &Project, commands: &[&str], arguments: &[&str]) -> Vec<String> {
    let turn: Vec<_> = commands
        .iter()
        .map(|command| ("run_command", json!({"command": command})))
        .collect();
    results(project, &turn, arguments)
}

/// For real, and in each kind of rehearsal.
fn everywhere(files: &[(&str, &str)]) -> Vec<(Project, &'static str)> {
    let mut places = vec![(Project::new(files), "--yes")];
    #[cfg(target_os = "linux")]
    places.extend(
        crate::rehearsal::projects(files)
            .into_iter()
            .map(|project| (project, "--rehearse")),
    );
    places
}

#[test]
fn commands_run_in_bash() {
    if !is_installed("bash") {
        return;
    }
    for (project, mode) in everywhere(&[("setup", "words=(one two)\n")]) {
        let script = "source ./setup && [[ ${words[1]} == t* ]] && cat <(echo {a,b}) - <<< c";
        assert_eq!(
            run_all(&project, &[script], &[mode]),
            ["a b\nc\n[exit code 0]"]
        );
    }
}

#[test]
fn the_model_is_told_that_cd_and_export_do_not_last() {
    let project = Project::new(&[("sub/a", ""), ("rc", "")]);
    let lost = [
        "cd sub",
        "mkdir -p new && cd new && pwd",
        "export A='x; y'\necho $A",
        "A=1",
        ". ./rc",
        "cd sub;",
    ];
    for result in run_all(&project, &lost, &["--yes"]) {
        assert_has(&result, &["[exit code 0]", "new shell"]);
    }
    let used = [
        "cd sub && cat a",
        "A=1 true",
        "echo 'x; cd sub'",
        "cd nowhere",
        "cat > b <<E\ncd sub\nE",
        "pwd",
    ];
    for result in run_all(&project, &used, &["--yes"]) {
        assert_lacks(&result, &["new shell"]);
    }
}

/// It holds a lock, and takes a moment to give that up, while the shell that started it dies at once.
const LOCKER: &str = "trap 'sleep 0.05; rm lock; echo tidied; exit' TERM\ntouch lock\nwhile :; do sleep 0.01; done\n";

#[test]
fn a_time_out_lets_a_command_tidy_up_and_ends_one_that_will_not() {
    for (project, mode) in everywhere(&[("locker", LOCKER)]) {
        let commands = ["sh locker; echo never", "ls", "trap '' TERM; sleep 300"];
        let results = run_all(&project, &commands, &[mode, "--command-timeout", "2"]);
        assert_has(&results[0], &["tidied", "timed out"]);
        assert_lacks(&results[0], &["never", "ackground"]);
        assert_eq!(results[1], "locker\n[exit code 0]");
        assert_has(&results[2], &["timed out"]);
    }
}

#[test]
fn ctrl_c_lets_a_command_tidy_up() {
    let project = Project::new(&[("locker", LOCKER)]);
    let server = Server::script([command("sh locker; echo never")]);
    let child = project
        .command(&server, &["do it", "--yes"])
        .spawn()
        .unwrap();
    wait_until(|| project.has("lock"));
    signal(&child, "INT");
    finish(child).exits(130);
    assert!(!project.has("lock"));
}

#[test]
fn the_model_is_told_that_a_background_job_was_ended() {
    let start = "sh locker > /dev/null 2>&1 &\nuntil [ -e lock ]; do sleep 0.01; done\n";
    for (project, mode) in everywhere(&[("locker", LOCKER), ("start", start)]) {
        let results = run_all(
            &project,
            &["sh start", "ls", "true & wait; echo a | cat"],
            &[mode],
        );
        assert_has(
            &results[0],
            &["background jobs were ended", "[exit code 0]"],
        );
        assert_eq!(
            results[1..],
            ["locker\nstart\n[exit code 0]", "a\n[exit code 0]"]
        );
    }
}

#[test]
fn nothing_waits_for_an_editor_or_a_pager() {
    if !is_installed("git") {
        return;
    }
    let settings = "[user]\nname = A\nemail = a@example.com\n[core]\neditor = sleep 300 --\npager = sleep 300\n\
                    [sequence]\neditor = sleep 300 --\n";
    let project = Project::new(&[("a", "1"), ("../home/.gitconfig", settings)]);
    project
        .shell("git init -q && git add a && git commit -qm first")
        .ok();
    let commands = [
        "git commit --amend",
        "git rebase -i --root",
        "git -c core.editor=true commit --amend && git --paginate log",
        "${EDITOR:-vi} a",
        "touch b && vim b",
        "echo 'x; vim b'; cat <<E\nvim\nE",
    ];
    let results = run_all(&project, &commands, &["--yes"]);
    assert_has(&results[0], &["no editor", "[exit code 1]"]);
    assert_has(&results[1], &["no editor", "[exit code 1]"]);
    assert_has(&results[2], &["first", "[exit code 0]"]);
    assert_eq!(results[3], "[exit code 1]");
    assert_has(&results[4], &["no terminal", "edit_file"]);
    assert_eq!(results[5], "x; vim b\nvim\n[exit code 0]");
}

#[test]
fn a_redrawn_progress_bar_costs_one_line() {
    let bar = |frame: &str| {
        format!("echo start; for i in $(seq 9000); do printf '{frame}' $i; done; echo; echo end")
    };
    let commands = [
        bar(r"\r%s é"),
        bar(r"%s é\r"),
        bar(r"\033[2K\033[1G\033[32m%s é"),
        format!("echo; {}", bar(r"\r\033[K%s é")),
        r"echo start; echo; echo; for i in $(seq 9000); do printf '\033[2Aup\n%s é\n' $i; done; echo end".to_owned(),
        r"printf 'wait |\b/\b-\bok\r\nno file a\r here\r\n\033[1mbold\n'".to_owned(),
    ];
    let results = run_all(
        &Project::new(&[]),
        &commands.each_ref().map(String::as_str),
        &["--yes"],
    );
    for result in &results[..5] {
        assert!(
            result.starts_with("start\n") && result.len() < 100,
            "{result}"
        );
        assert_has(result, &["9000 é", "end\n", "redrawn"]);
    }
    assert_eq!(
        results[5],
        "wait ok\r\nno file a\r here\r\n\x1b[1mbold\n[exit code 0]"
    );
}

#[test]
fn the_count_of_cut_output_is_true() {
    for (bytes, window) in [
        (40_000, "100000"),
        (70_000, "100000"),
        (3_000_000, "100000"),
        (3_000_000, "4096"),
    ] {
        let script = format!("head -c {bytes} /dev/zero | tr '\\0' '#'");
        let result = run_all(
            &Project::new(&[]),
            &[&script],
            &["--yes", "--context-window", window],
        )
        .remove(0);
        let count = result.split(['[', ' ']).nth(1).unwrap();
        assert_eq!(
            result.matches('#').count() + count.parse::<usize>().unwrap(),
            bytes
        );
    }
}

#[test]
fn a_failure_for_want_of_a_variable_points_to_env() {
    let project = Project::new(&[("check", "test -n \"$STAGE\"\n")])
        .with_env("DATABASE_URL", "pg://db/hidden")
        .with_env("STAGE", "dev")
        .with_env("CI", "yes")
        .with_env("https_proxy", "http://proxy.invalid");
    let commands = [
        "echo \"KeyError: '$(echo database_url | tr a-z A-Z)'\"; false",
        "sh check",
        "echo 'Could not resolve host'; false",
        "echo $STAGE",
        "echo CI is red, BACKSTAGE too; STAGE=1 false",
    ];
    let results = run_all(&project, &commands, &["--yes"]);
    for (result, name) in results.iter().zip(["DATABASE_URL", "STAGE", "https_proxy"]) {
        assert_has(result, &[&format!("--env {name}")]);
    }
    assert_lacks(&results[3..].concat(), &["--env"]);
    assert_lacks(&results.concat(), &["hidden"]);

    let server = Server::new(|_| say("Done."));
    let arguments = ["do it", "--yes", "--test", "sh check"];
    let told = project.run(&server, &arguments).exits(1).stderr;
    assert_eq!(
        told.matches("that command was not given your STAGE")
            .count(),
        1,
        "{told}"
    );
    project
        .run(&server, &[&arguments[..], &["--env", "STAGE"]].concat())
        .ok();
}
