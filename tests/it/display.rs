//! What the user sees while a run works: calls, output, the status line, styles and the chat's prompt.

use crate::support::*;

/// Runs until the test writes the file `go`.
const AWAIT_GO: &str = "until [ -e ../go ]; do sleep 0.05; done";

fn open<'a>(
    project: &'a Project,
    server: &Server,
    arguments: &[&str],
    size: (usize, usize),
) -> Terminal<'a> {
    Terminal::sized(project, &project.command(server, arguments), size.0, size.1)
}

fn letter_by_letter(text: &str) -> Reply {
    deltas(text.chars().map(|c| json!({"content": c})).collect())
}

fn llama_server(replies: impl IntoIterator<Item = Reply>) -> Server {
    let properties = json!({"default_generation_settings": {"n_ctx": 16000}});
    Server::with_routes(vec![("/props", http(200, properties))], replies)
}

#[test]
fn each_call_is_one_line_with_its_outcome_and_a_pipe_stays_plain() {
    let project = Project::new(&[("a.txt", "one\ntwo\nthree\n"), ("old", "x\n")]);
    let server = Server::script([
        read("a.txt"),
        edit("a.txt", "two", "2\nII"),
        write("b.txt", "b\nb"),
        call("search", json!({"pattern": "absent"})),
        call("delete_file", json!({"path": "old"})),
        read("gone.txt"),
        command(r"seq 20; printf '\033[31mred\033[0m\t1\r\n10%%\r99%%\033]0;title\007'; exit 3"),
        say("# Done\n**all** of `it`"),
    ]);
    let output = project.run(&server, &["do it", "--yes"]).ok().says(&[
        "> read_file a.txt: 3 lines\n> edit_file a.txt: +2 -1\n> write_file b.txt: new, 2 lines\n",
        "> search absent: no matches\n> delete_file old: deleted\n",
        "> read_file gone.txt: failed\n  gone.txt does not exist",
        "exit 3: exit code 3\n  | … 17 earlier lines\n  | 18\n  | 19\n  | 20\n  | red     1\n  | 99%^[]0;title^G\n",
    ]);
    assert!(output.stdout.starts_with("# Done\n**all** of `it`\n--- "));
    assert_lacks(&(output.stdout + &output.stderr), &["\x1b", "\r"]);
}

#[test]
fn events_and_the_journal_gain_only_small_fields() {
    let project = Project::new(&[("a.txt", "BODY\n")]);
    let server = Server::script([read("a.txt"), command("echo $((6 * 7))00"), say("Done.")]);
    let printed = project
        .run(&server, &["do it", "--yes", "--events"])
        .ok()
        .stdout;
    assert_lacks(&printed, &["BODY", "4200"]);
    for lines in [printed, project.saved("journal.jsonl")] {
        let events: Vec<Value> = lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        for expected in [
            json!({"type": "tool_call", "name": "read_file", "subject": "a.txt", "id": "call_0", "access": "read", "path": "a.txt"}),
            json!({"type": "tool_result", "name": "read_file", "error": null, "id": "call_0", "outcome": "1 line"}),
        ] {
            assert!(events.contains(&expected), "{lines}");
        }
    }
}

#[test]
fn output_scrolls_while_it_runs_and_folds_on_any_size_of_terminal() {
    if !is_installed("tmux") {
        return;
    }
    for size in [(120, 30), (40, 12), (24, 5), (40, 2)] {
        let project = Project::new(&[]);
        let wide = "字".repeat(100);
        let script = format!(
            "for i in $(seq 30); do echo row$i {wide}; sleep 0.01; done; printf '1/3\\r2/3'; {AWAIT_GO}; echo"
        );
        project.write("job", script);
        // A resize pushes the top rows out of the screen, and out of anyone's reach. These are there to take that.
        let remark = json!({"content": "Wait.\n".repeat(12)});
        let function = json!({"name": "run_command", "arguments": r#"{"command": "sh job"}"#});
        let run = deltas(vec![
            remark,
            json!({"tool_calls": [{"index": 0, "id": "1", "function": function}]}),
        ]);
        let server = Server::script([run, say("Done.")]);
        let terminal = open(&project, &server, &["do it", "--yes"], size);
        terminal.sees("[running ", 1);
        if size.1 > 2 {
            terminal.sees("| 2/3", 1).sees("> run_command sh job", 1);
        }
        if size.1 > 20 {
            terminal.sees("| row22 ", 1);
            // The rows are wrapped by this, and must still all go.
            terminal.tmux(&["resize-window", "-x", "100"]);
        }
        project.write("../go", "");
        wait_until(|| terminal.text().contains("exit=0"));
        let text = terminal.text();
        let starts: Vec<&str> = text
            .lines()
            .skip(12)
            .map(|line| line.trim_end_matches([' ', '字', '…']))
            .collect();
        assert!(
            starts[0].starts_with("> run_command sh") && starts[0].ends_with(": exit code 0"),
            "{text}"
        );
        let folded = [
            "  | … 26 earlier lines",
            "  | row27",
            "  | row28",
            "  | row29",
            "  | row30",
            "  | 2/3",
            "Done.",
        ];
        assert_eq!(starts[1..8], folded, "{size:?}: {text}");
        assert_lacks(&text, &["running"]);
    }
}

#[test]
fn a_flood_is_counted_truly_and_a_stopped_command_keeps_its_last_lines() {
    if is_installed("tmux") {
        let project = Project::new(&[]);
        let server = Server::script([command(&format!("seq 2000000; {AWAIT_GO}"))]);
        let terminal = open(&project, &server, &["do it", "--yes"], (120, 30));
        terminal
            .sees("| 2000000", 1)
            .types(&["C-c"])
            .sees("exit=130", 1);
        assert_has(
            &terminal.text(),
            &["done: stopped\n  | … 1,999,995 earlier lines\n  | 1999996\n"],
        );
        assert_eq!(terminal.text().matches("| 2000000").count(), 1);
    }
}

#[test]
fn live_output_is_blanked_and_a_tests_output_is_shown_too() {
    if is_installed("tmux") {
        let project = Project::new(&[(".env", "API_TOKEN=f3Kq9zLm2Xv7Rt5w\n")]);
        project.write(
            "check",
            format!("printf 'has f3Kq9zLm'; sleep 0.2; echo 2Xv7Rt5w; {AWAIT_GO}"),
        );
        let server = Server::script([write("a", "a\n"), say("Done.")]);
        let terminal = open(
            &project,
            &server,
            &["do it", "--yes", "--test", "sh check"],
            (80, 40),
        );
        terminal.sees("| has [redacted:", 1).sees("[testing ", 1);
        project.write("../go", "");
        terminal.sees("exit=0", 1);
        assert_has(&terminal.text(), &["]\ntest passed: sh check"]);
        assert_lacks(&terminal.text(), &["f3Kq9zLm", "testing"]);
    }
}

#[test]
fn the_status_line_gives_prompt_progress_and_then_the_speed_of_a_long_call() {
    if is_installed("tmux") {
        let progress = json!({
            "choices": [{"index": 0, "delta": {"content": "\n"}}], // As SmolLM3's template has it.
            "prompt_progress": {"total": 2000, "cache": 100, "processed": 900, "time_ms": 5},
        });
        let fragment = |function| {
            event(
                json!({"tool_calls": [{"index": 0, "function": function}]}),
                None,
            )
        };
        let server = llama_server([
            stream(&[&format!("data: {progress}\n\n")], End::Hang),
            stream(
                &[
                    &event(json!({"content": "I will write it."}), None),
                    &fragment(json!({"name": "write_file", "arguments": "{\"content\": \""})),
                    &fragment(json!({"arguments": "abc "})),
                ],
                End::Repeat(60),
            ),
            say("Over."),
        ]);
        let project = Project::new(&[]);
        let terminal = Terminal::sized(&project, &project.probing(&server, &["chat"]), 60, 30);
        terminal
            .sees("kodr>", 1)
            .types(&["one", "Enter"])
            .sees("[reading 45% of 2,000 tokens, ", 1);
        terminal
            .types(&["C-c"])
            .sees("kodr>", 2)
            .types(&["two", "Enter"]);
        terminal
            .sees(" tokens/s, ", 1)
            .sees(" tokens of write_file]", 1);
        terminal.types(&["C-c"]).sees("kodr>", 3);
        assert_has(&terminal.text(), &["I will write it."]);
        assert_lacks(&terminal.text(), &["[reading", "write_file"]);
    }
}

#[test]
fn the_status_line_under_a_streaming_answer_costs_it_no_letter() {
    if is_installed("tmux") {
        let project = Project::new(&[]);
        let piece = |text: &str| event(json!({"content": text}), None);
        // Its length is prime to the width, so the pauses fall on every column, the last one too.
        let server = Server::script([stream(
            &[&piece("```\n"), &piece("ab字cde")],
            End::Repeat(30),
        )]);
        let terminal = open(&project, &server, &["do it"], (24, 6));
        wait_until(|| terminal.text().contains("tokens/s"));
        wait_until(|| terminal.text().matches("ab字cde").count() > 70);
        terminal.types(&["C-c"]);
        wait_until(|| terminal.text().contains("exit="));
        let text = terminal.text();
        let answer = text.lines().nth(1).unwrap().replace(' ', "");
        assert!(answer.starts_with(&"ab字cde".repeat(70)), "{text}");
        assert_lacks(&text, &["tokens/s"]);
    }
}

#[test]
fn only_llama_server_is_asked_for_progress_and_only_while_it_takes_that() {
    let project = Project::new(&[("a", "a")]);
    let asked = |server: Server, arguments: &[&str]| {
        finish(project.probing(&server, arguments).spawn().unwrap()).ok();
        let chats = server.chats();
        chats
            .iter()
            .map(|chat| chat.raw.matches("return_progress").count())
            .collect::<Vec<_>>()
    };
    assert_eq!(asked(Server::script([say("Hi.")]), &["do it"]), [0]);
    assert_eq!(
        asked(llama_server([say("Hi.")]), &["do it", "--no-stream"]),
        [0]
    );
    assert_eq!(
        asked(
            llama_server([say("Hi.")]),
            &["do it", "--extra-body", r#"{"return_progress": false}"#]
        ),
        [1]
    );
    let refusal = http(
        400,
        json!({"error": {"message": "return_progress? Never heard of it"}}),
    );
    assert_eq!(
        asked(llama_server([refusal, read("a"), say("Hi.")]), &["do it"]),
        [1, 0, 0]
    );
}

#[test]
fn llama_server_is_known_by_its_first_reply_where_nothing_was_probed() {
    for (name, expected) in [("llama.cpp", [false, true]), ("uvicorn", [false, false])] {
        let project = Project::new(&[("a", "a")]);
        let first = read("a").encoded(true).header(&format!("Server: {name}"));
        let server = Server::script([first, say("Hi.")]);
        finish(project.command(&server, &["do it"]).spawn().unwrap()).ok();
        let requests = server.requests();
        let asked: Vec<bool> = requests
            .iter()
            .map(|request| request.raw.contains("return_progress"))
            .collect();
        assert_eq!(asked, expected);
    }
}

#[test]
fn a_terminal_gets_styles_and_marked_words_unless_it_is_to_be_plain() {
    if !is_installed("tmux") {
        return;
    }
    let answer =
        "## Fixed\nThe **limit** in `max_size`:\n```py\n\tsize = 2*3*4 # *why*\n```\nSee `a.py`";
    for variable in ["PLAIN=no", "NO_COLOR=1", "TERM=dumb"] {
        let project = Project::new(&[("a.py", "size = old_limit + 1\nfirst\n")]);
        let change = edit(
            "a.py",
            "old_limit + 1\nfirst",
            "new_limit + 1\nquite another",
        );
        let server = Server::script([change, letter_by_letter(answer)]);
        let mut kodr = project.program("env");
        kodr.arg(variable)
            .arg(&project.program)
            .args(project.command(&server, &["do it", "--yes"]).get_args());
        let terminal = Terminal::sized(&project, &kodr, 80, 40);
        terminal.sees("exit=0", 1);
        if variable == "PLAIN=no" {
            let marked = [
                "\x1b[1mlimit",
                "\x1b[36mmax_size",
                "\x1b[7mold_limit\x1b[",
                "\x1b[7mnew_limit\x1b[",
                "+quite another",
            ];
            assert_has(&terminal.styled(), &marked);
            assert_has(
                &terminal.text(),
                &[
                    "\nFixed\nThe limit in max_size:\n",
                    " size = 2*3*4 # *why*\n```\nSee a.py\n",
                ],
            );
        } else {
            assert_lacks(&terminal.styled(), &["\x1b"]);
            assert_has(
                &terminal.text(),
                &["> edit_file a.py: +2 -2\n## Fixed\nThe **limit** in `max_size`:\n"],
            );
        }
    }
}

#[test]
fn the_chats_prompt_gives_the_model_the_mode_and_the_window_in_40_columns() {
    if is_installed("tmux") {
        let project = Project::new(&[]);
        let server = Server::script([say(&"Some more words. ".repeat(12))]);
        let arguments = [
            "chat",
            "--model",
            "/models/Qwen2.5-Coder-14B-Instruct-Q4_K_M.gguf",
            "--context-window",
            "4000",
        ];
        let terminal = open(&project, &server, &arguments, (40, 40));
        terminal
            .sees("Qwen2.5-Coder-14B-Inst… | ask | 0% full", 1)
            .sees("kodr>", 1);
        terminal.types(&["hello", "Enter"]).sees("kodr>", 2);
        let percent = project.summary()["context_tokens"].as_u64().unwrap() / 40;
        assert!(percent > 0);
        terminal
            .types(&["/mode dry-run", "Enter"])
            .sees(&format!("… | dry-run | {percent}% full"), 1);
        terminal
            .types(&["/new", "Enter"])
            .sees("… | dry-run | 0% full", 1);
    }
}

#[test]
fn changed_words_are_marked_when_lines_come_go_or_change_only_their_ending() {
    if is_installed("tmux") {
        let project = Project::new(&[(
            "a",
            "call(first, second)\nsame\nend of line\r\nsame\n配置文件错误",
        )]);
        project.write(
            "../new",
            "call(first,\n     third word)\nsame\nend of line\nsame\n配置文件正确",
        );
        let server = Server::script([command("cp ../new a"), say("Done.")]);
        let terminal = open(&project, &server, &["do it", "--yes"], (80, 40));
        let screen = terminal.sees("exit=0", 1).styled();
        let marks = screen.split("\x1b[7m").skip(1);
        let marked: Vec<&str> = marks
            .map(|rest| rest.split('\x1b').next().unwrap().trim())
            .collect();
        assert_eq!(marked, ["second", "␍", "错误", "正确"], "{screen}");
    }
}

#[test]
fn a_secret_that_a_command_makes_is_blanked_in_its_folded_output() {
    let project = Project::new(&[]);
    project.write("../made", "API_TOKEN=f3Kq9zLm2Xv7Rt5w\n");
    let server = Server::script([command("cp ../made .env; cut -d= -f2 .env"), say("Done.")]);
    let output = project
        .run(&server, &["do it", "--yes"])
        .ok()
        .says(&["  | [redacted:"]);
    assert_lacks(&output.stderr, &["f3Kq9zLm"]);
}

#[test]
fn after_a_question_in_a_pipe_the_outcome_is_not_put_on_the_questions_line() {
    let project = Project::new(&[]);
    project.write("../typed", "make it\ny\n");
    let server = Server::script([write("a", "a\n"), say("Done.")]);
    let typed = std::fs::File::open(project.outside.join("typed")).unwrap();
    let chat = project.command(&server, &["chat"]).stdin(typed).spawn();
    finish(chat.unwrap())
        .ok()
        .says(&["\n> write_file a: new, 1 line\n"]);
}

#[test]
fn a_private_key_that_is_printed_slowly_is_blanked_to_its_last_line() {
    if is_installed("tmux") {
        let project = Project::new(&[]);
        let mut random = Random(7);
        let mut key = "-----BEGIN RSA PRIVATE KEY-----\n".to_owned();
        for _ in 0..40 {
            key.extend(
                "MIIkey"
                    .chars()
                    .chain((0..58).map(|_| random.pick(&['a', 'Q', '7', 'z', '+', 'K']))),
            );
            key.push('\n');
        }
        project.write("../key", key);
        let script = format!("head -36 ../key; sleep 0.2; tail -5 ../key; echo last; {AWAIT_GO}");
        let server = Server::script([command(&script), say("Done.")]);
        let terminal = open(&project, &server, &["do it", "--yes"], (80, 30));
        terminal.sees("| last", 1).sees("| [redacted:", 9);
        assert_lacks(&terminal.text(), &["MIIkey"]);
        project.write("../go", "");
        terminal.sees("exit=0", 1);
    }
}
