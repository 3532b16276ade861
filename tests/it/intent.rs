//! Whether a call was meant, and whether a reply is the end. The place of a call decides, and no word does.

use crate::support::*;

const JSON: &str = r#"{"name": "write_file", "arguments": {"path": "a.txt", "content": "hi"}}"#;

fn marked() -> String {
    format!("<tool_call>{JSON}</tool_call>")
}

#[test]
fn no_text_around_a_call_makes_it_vanish() {
    let pieces = [
        "No. ",
        "не надо ",
        "例如：",
        "for example ",
        "\n",
        "\n",
        "\n\n    ",
        "> ",
        "`",
        "```",
        "```json\n",
        "```c\n",
        "~~~",
        "\"",
        "'",
        "{",
        "{\"",
        "{\"name\": \"",
        "[",
        "(",
        "}",
        "<",
        "<!--",
        "-->",
        "<thinking>",
        "</thinking>",
        "<search>",
        "<tool_call>",
        "</tool_call>",
        "<function=",
        "<parameter=x>",
        "<|im_end|>",
        "<tool_response>",
        "\\",
        "?",
        ":",
    ];
    let forms = [
        marked(),
        JSON.to_owned(),
        "<function=write_file><parameter=path>a.txt</parameter><parameter=content>hi</parameter></function>".into(),
        "[TOOL_CALLS]write_file[ARGS]{\"path\": \"a.txt\", \"content\": \"hi\"}".into(),
        "<|tool_call_start|>[write_file(path='a.txt', content='hi')]<|tool_call_end|>".into(),
    ];
    let tools = kodr::tools::ToolSet::new(&[kodr::tools::Access::Write]);
    let mut random = Random(21);
    for round in 0..20_000 {
        let form = &forms[random.below(forms.len())];
        let text = format!(
            "{}{form}{}",
            random.text(&pieces, 5),
            random.text(&pieces, 5)
        );
        let mut message = kodr::message::Message::new(kodr::message::Role::Assistant, &*text);
        let found = kodr::agent::recover::from_text(&mut message, &tools);
        assert_ne!(found, kodr::agent::recover::Found::Nothing, "{text:?}");

        // Some also go through the binary, with a model that sends the call alone when it is asked again.
        if round % 200 == 0 {
            let (project, server) = (
                Project::new(&[]),
                Server::script([say(&text), say(form), say("Done.")]),
            );
            project.run(&server, &["do it", "--yes"]).ok();
            assert!(project.has("a.txt"), "{text:?}");
        }
    }
}

#[test]
fn a_call_that_ends_the_reply_runs_whatever_words_come_before() {
    for words in [
        "For example, the missing schema:\n",
        "Non, ça n'existe pas. ",
        "Qwen writes `<tool_call>`.\n",
    ] {
        let (project, server) = (
            Project::new(&[]),
            Server::script([say(&format!("{words}{}", marked())), say("Done.")]),
        );
        project.run(&server, &["do it", "--yes"]).ok();
        assert!(project.has("a.txt"), "{words}");
    }
}

#[test]
fn a_doubtful_call_is_asked_about_once_and_is_never_a_success() {
    for text in [
        format!("{}\nDat doe ik liever niet.", marked()),
        format!("Ecco:\n```json\n{JSON}\n```"),
    ] {
        let (project, server) = (Project::new(&[]), Server::script(vec![say(&text); 5]));
        project
            .run(&server, &["do it", "--yes", "--tools"])
            .exits(1)
            .says(&["not run"]);
        assert_eq!(server.chats().len(), 2);
        assert_has(server.last_chat().last(), &["send the call alone"]);
        assert!(!project.has("a.txt"));

        // Left to choose, kodr takes plain code from such a model.
        let server = Server::script([say(&text), say(&text), say("a.txt\n```\nhi\n```")]);
        project
            .run(&server, &["do it", "--yes"])
            .ok()
            .says(&["plain code"]);
        assert!(project.has("a.txt"));
    }
}

#[test]
fn an_answer_may_quote_a_call_once_the_model_has_been_asked() {
    let text = format!("The fixture holds `{}` as its input.", marked());
    let (project, server) = (Project::new(&[]), Server::script(vec![say(&text); 5]));
    project
        .run(&server, &["do it", "--yes"])
        .ok()
        .prints(&[&text])
        .says(&["quotes a tool call"]);
    assert!(server.chats().len() == 2 && !project.has("a.txt"));
}

#[test]
fn an_invented_result_is_cut_off() {
    let read = r#"{"name": "read_file", "arguments": {"path": "n"}}"#;
    for (text, runs) in [
        (
            format!(
                "<tool_call>{read}</tool_call>\n<tool_response>FAKE</tool_response>{}",
                marked()
            ),
            true,
        ),
        (
            format!("[TOOL_CALLS][{read}][TOOL_RESULTS]FAKE[/TOOL_RESULTS]It is FAKE."),
            true,
        ),
        (
            format!("<|python_tag|>{read}<|eom_id|><|start_header_id|>ipython FAKE"),
            true,
        ),
        (
            format!("<tool_call>{read}</tool_call>\nErgebnis: FAKE"),
            false,
        ),
    ] {
        let server = Server::script([say(&text), say("Done.")]);
        let project = Project::new(&[("n", "REAL")]);
        let output = project.run(&server, &["do it", "--yes"]).ok();
        assert_eq!(server.last_chat().last() == "REAL", runs, "{text}");
        assert_lacks(
            &format!(
                "{}{}{}",
                output.stdout,
                output.stderr,
                server.last_chat().raw
            ),
            &["FAKE"],
        );
        assert!(!project.has("a.txt"));

        let mut message = kodr::message::Message::new(kodr::message::Role::Assistant, text);
        kodr::agent::recover::from_text(&mut message, &kodr::tools::ToolSet::new(&[]));
        assert_eq!(
            message.as_written.map(|text| text.contains("FAKE")),
            runs.then_some(false)
        );
    }
}

#[test]
fn a_call_beside_one_that_the_server_parsed_runs_unless_it_is_a_copy() {
    for (path, results) in [("a.txt", 1), ("b.txt", 2)] {
        let arguments = json!({"path": path, "content": "hi\n"});
        let parsed =
            json!({"index": 0, "function": {"name": "write_file", "arguments": arguments}});
        let reply = deltas(vec![
            json!({"content": marked()}),
            json!({"tool_calls": [parsed]}),
        ]);
        let server = Server::script([reply, say("Done.")]);
        Project::new(&[]).run(&server, &["do it"]).ok();
        assert_eq!(server.last_chat().results().len(), results);
    }
}

#[test]
fn a_reply_that_only_announces_a_step_is_asked_once_to_go_on() {
    for (text, if_repeated) in [
        ("次にファイルを書きます：", 1),
        ("**Nächster Schritt:**\n", 1),
        ("Voyons voir...", 0),
    ] {
        let (project, server) = (
            Project::new(&[]),
            Server::script([say(text), write("a", "x"), say("Done.")]),
        );
        project.run(&server, &["do it", "--yes"]).ok();
        assert!(project.has("a"), "{text}");

        let server = Server::script(vec![say(text); 5]);
        project.run(&server, &["do it"]).exits(if_repeated);
        assert_eq!(server.chats().len(), 2);
    }
}

#[test]
fn a_bare_call_to_a_tool_that_does_not_exist_is_no_answer() {
    let server = Server::script([
        say(&JSON.replace("write_file", "append_file")),
        say("Done."),
    ]);
    Project::new(&[]).run(&server, &["do it"]).ok();
    assert_has(server.last_chat().last(), &["no tool append_file"]);
}

#[test]
fn a_flood_of_unclosed_calls_is_given_up_on() {
    let project = Project::new(&[]);
    let flood: String = (0..6000)
        .map(|n| format!("<search><parameter=pattern>{n}</tool_call>"))
        .collect();
    let server = Server::script([say(&flood).encoded(false), say("Done.")]);
    let outcome = project.run(&server, &["do it", "--no-stream"]);
    assert!(!outcome.stderr.contains("> search"), "{}", outcome.stderr);
    outcome.ok().prints(&["Done."]);
}
