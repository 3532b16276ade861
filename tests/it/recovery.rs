//! Small models: recovered calls, loops, false endings and `--no-tools`.

use crate::support::*;
use crate::wire::capture;

/// Runs one reply, in deltas of `size` characters, and checks that exactly the expected file is written.
fn check(case: &Value, size: usize) {
    let split = |field: &str| {
        let characters: Vec<char> = case[field].as_str().unwrap_or_default().chars().collect();
        characters
            .chunks(size)
            .map(|piece| json!({field: piece.iter().collect::<String>()}))
            .collect::<Vec<_>>()
    };
    let native = case["tool_calls"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|function| json!({"tool_calls": [{"index": 0, "function": function}]}));
    let (project, server) = (
        Project::new(&[]),
        Server::script([
            deltas([split("reasoning"), split("content"), native.collect()].concat()),
            say("Done."),
        ]),
    );
    let output = project.run(&server, &["do it", "--yes"]).ok_or_refused();
    let (summary, name) = (project.summary(), &case["name"]);
    assert_eq!(
        summary["files"],
        json!(Vec::from_iter(case["expect"]["file"].as_str())),
        "{name}: {}",
        output.stderr
    );
    if let Some(file) = case["expect"]["file"].as_str() {
        assert_eq!(project.read(file), case["expect"]["text"], "{name}");
        let id = server.last_chat().messages()[2]["tool_calls"][0]["id"]
            .as_str()
            .unwrap()
            .to_owned();
        assert!(id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        if case["content"]
            .as_str()
            .is_some_and(|content| !content.is_empty())
        {
            assert_eq!(summary["recovered_calls"], 1, "{name}");
            // Reasoning is shown as it is, and so is a call that starts like prose.
            let content = case["content"].as_str().unwrap();
            if !content.contains("think>") && !content.contains("write_file\n") {
                assert_lacks(&output.stderr, &["<", "{", "[TOOL", "```"]);
            }
        }
    }
}

#[test]
fn every_shared_call_case_passes_however_it_is_split() {
    for case in capture("toolcalls.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        [1, 5, 10_000]
            .into_iter()
            .for_each(|size| check(&case, size));
    }
}

const CALL: &str = r#"{"name": "write_file", "arguments": {"path": "a.txt", "content": "hi\n"}}"#;
const ARGUMENTS: &str = r#"{"path": "a.txt", "content": "hi\n"}"#;

fn filled(form: &str) -> String {
    form.replace("$CALL", CALL).replace("$ARGS", ARGUMENTS)
}

#[test]
fn other_forms_of_the_same_kinds_are_recovered() {
    for form in [
        "[TOOL_REQUEST]$CALL[END_TOOL_REQUEST]",
        "```\n$CALL\n```\n",
        "```xml\n<tool_call>\n$CALL\n</tool_call>\n```",
        "Creating it now.<tool_call>$CALL",
        "<tool_call>\n$CALL}\n</tool_call>",
        "<think>Hm.</think>\n<tool_call>$CALL</tool_call><|im_end|>",
        "<think>Hm.\n<tool_call>$CALL</tool_call>",
        "Hm.\n</think>\n\n<tool_call>$CALL</tool_call>",
        "[$CALL]",
        "I'll fix the unquoted variable.\n<tool_call>$CALL</tool_call>",
        "The file should not be empty, so I'll write it:\n<tool_call>$CALL</tool_call>",
        "The cleanest fix would be a new file.\n<tool_call>$CALL</tool_call> ",
        "I will write it[TOOL_CALLS]write_file[ARGS]$ARGS",
        "好的，我来创建文件：<tool_call>$CALL</tool_call>",
        "```JSON\n$CALL\n```",
        "```tool_code\nprint(default_api.write_file(path='a.txt', content='''hi\n'''))\n```",
        "<write_to_file><path>a.txt</path><content>hi\n</content></write_to_file>",
        "write_file[ARGS]$ARGS",
        "<tool_call>{\"name\": \"write_file\", \"arguments\": $ARGS\n</tool_call>",
        "<|tool_call_start|>[write_file(path=\"a.txt\", content=\"hi\\n\")]<|tool_call_end|>",
        "<|tool_call_start|>[write_file('a.txt', 'hi\\n')]<|tool_call_end|><|im_end|>",
        "Noted.<function_calls>\nwrite_file($ARGS)\n</function_calls>",
        "<TOOLCALL>[$CALL]</TOOLCALL>",
        "<|START_ACTION|>[{\"tool_call_id\": \"3\", \"tool_name\": \"write_file\", \"parameters\": $ARGS}]<|\
         END_ACTION|>",
        "<|tool_call>call:write_file(path: <|\"|>a.txt<|\"|>, content: <|\"|>hi\n<|\"|>)<tool_call|>",
        "<|tool_call_begin|>call_01f<|tool_call_argument_begin|>$ARGS<|tool_call_end|>",
        "<|tool_call_begin|>functions:2<|tool_call_argument_begin|>$ARGS<|tool_call_end|>",
        "<|tool_call_begin|><|tool_call_argument_begin|>$ARGS<|tool_call_end|>",
        "<function=write_file$ARGS</function>",
        "<function=write_file $ARGS></function>",
        "<function=write_file($ARGS)</function>",
        "write_file\n$ARGS",
        "write_file\n```json\n$ARGS\n```",
        "<tool_call>write_file\n$ARGS</tool_call>",
        "Action: write_file\nAction Input: $ARGS\nObservation: written",
        "<tool_call><function=write_file><parameter=path>a.txt</parameter><parameter=content>\nhi\n\n</function>\
         </tool_call>",
        "<tool_call><name>write_file</name><arguments>$ARGS</arguments></tool_call>",
        "<tool_call>{\"name\": \"write_file\", \"arguments\": [$ARGS]}</tool_call>",
        "<tool_call>{\"name\": \"write_file\", \"path\": \"a.txt\", \"arguments\": {\"content\": \"hi\\n\
         \"}}</tool_call>",
        "<tool_call>{\"name\": \"write_file<|channel|>\", \"arguments\": $ARGS}</tool_call>",
        "{\"use\": \"write_file\", \"params\": $ARGS}",
        "{\"write_file\": $ARGS}",
        "<longcat_tool_call>$CALL</longcat_tool_call>",
        "<tool_call>$CALL</tool_call><tool_call>$CALL</tool_call>",
        " to=functions.write_file<|channel|>commentary json<|message|>$ARGS",
        "{\"type\": \"function\", \"function\": $CALL}",
        "{\"tool\": \"write_file\", \"args\": $ARGS}",
        "<function=write_file>$ARGS</function>",
        "<function_call>$CALL</function_call>",
        "<|tool_call|>[$CALL]",
        "[TOOL_CALLS]write_file[CALL_ID]a1b2c3d4e[ARGS]$ARGS",
        "<|start|>assistant to=functions.write_file<|channel|>commentary json<|message|>$ARGS<|call|>",
        "<|channel|>commentary to=functions.write_file json<|message|>$ARGS",
        "<tool_call>write_file\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n<arg_key>content</arg_key>\n\
         <arg_value>hi\n</arg_value>\n</tool_call>",
        "<seed:tool_call><function=write_file><parameter=path>a.txt</parameter><parameter=content>hi\n\n\
         </parameter></function></seed:tool_call>",
        "<start_function_call>call:write_file{path:<escape>a.txt<escape>,content:<escape>hi\n<escape>\
         }<end_function_call>",
        "[write_file(path=\"a.txt\", content='hi\\n')]",
        "```tool_code\nwrite_file(path=\"a.txt\", content=\"hi\\n\")\n```",
        "<tool_call>{'name': 'create_file', 'arguments': {'filename': 'a.txt', 'text': 'hi\\n',},}</tool_call>",
    ] {
        [1, 10_000].into_iter().for_each(|size| {
            check(&json!({"name": form, "content": filled(form), "expect": {"file": "a.txt", "text": "hi\n"}}), size)
        });
    }
    for name in [
        "write_file<|channel|>commentary",
        "functions.write_file:0",
        "write_<|constrain|>file",
        "call_9",
        "<tool_call>write_file",
        "[TOOL_CALLS]write_file",
        " writeFile\n",
        "assistant<|channel|>commentary to=functions.write_file",
    ] {
        check(
            &json!({"name": name, "tool_calls": [{"name": name, "arguments": ARGUMENTS}],
                "expect": {"file": "a.txt", "text": "hi\n"}}),
            1,
        );
    }
    for form in [
        "$ARGS$ARGS",
        "{}$ARGS",
        "$ARGS\n{}",
        "[$ARGS]",
        "[$ARGS, $ARGS]",
        "$CALL",
    ] {
        let call = json!({"name": "write_file", "arguments": filled(form)});
        check(
            &json!({"name": form, "tool_calls": [call], "expect": {"file": "a.txt", "text": "hi\n"}}),
            1,
        );
    }
}

#[test]
fn markup_inside_a_tagged_argument_is_data() {
    let call = |content: &str| {
        format!(
            "<tool_call>\n<function=write_file>\n<parameter=path>\na.txt\n</parameter>\n<parameter=content>\n\
             {content}\n</parameter>\n</function>\n</tool_call>"
        )
    };
    for text in [
        &call("INNER"),
        "use <parameter name=\"x\"> here",
        "ends with </parameter> here",
        "{\"a\": 1}",
        "42",
        "a\n</think>\n\nb",
        "```\ncode\n```",
    ] {
        check(
            &json!({"name": text, "content": call(text), "expect": {"file": "a.txt", "text": text}}),
            3,
        );
    }
}

#[test]
fn a_call_that_is_quoted_discussed_rejected_or_cut_never_runs() {
    for form in [
        "A call would look like this:\n```json\n$CALL\n```",
        "```json\n$CALL\n```\nThat is the format of a call.",
        "```xml\n<tool_call>$CALL</tool_call>\n```\nThis is how it is written.",
        "```python\nx = '''\n<tool_call>$CALL</tool_call>\n'''\n```",
        "> <tool_call>$CALL</tool_call>",
        "<tool_call>$CALL</tool_call>\nOops, wrong file.",
        "The earlier model sent:\n\n<tool_call>$CALL</tool_call>\n\nThat erased your file.",
        "For example:\n<tool_call>$CALL</tool_call>\nAnd for a second file:\n<tool_call>$CALL</tool_call>",
        "~~~\n<tool_call>$CALL</tool_call>\n~~~",
        "Text.\n\n    <tool_call>$CALL</tool_call>",
        "<thinking>\nMaybe:\n<tool_call>$CALL</tool_call>\n</thinking>\nIt is seven.",
        "The test fixture is:\n```json\n$CALL\n```",
        "```json\n$CALL\n```\nThat is one.",
        "<tool_call>{\"name\": \"write_file\", \"arguments\": {\"path\": \"a\", \
         \"content\": \"C:\\Users\\new\"}}</tool_call>",
        "The README says \"<tool_call>$CALL</tool_call>\"",
        "<tool_call>$CALL</tool_call>\nActually, no: that is not needed.",
        "<tool_call>$CALL</tool_call>\nShall I run it?",
        "<think><tool_call>$CALL</tool_call></think>It is seven.",
        "<think><tool_call>$CALL</tool_call>\nThat is too rash.</think>",
        "<tool_call>$CALL</tool_call>\nToo rash.\n</think>\n\nIt is seven.",
        "<tool_call>{\"name\": \"write_file\", \"arguments\": {\"path\": \"a.txt\", \"content\": \"hi",
        "<tool_call><function=write_file><parameter=path>a.txt</parameter><parameter=content>hi",
        "<function=write_file><parameter=path>a.txt</parameter><parameter=content>a</parameter></function> \
         b</parameter></function>",
        "<function=write_file><parameter=path>a.txt<parameter=content>a</parameter></function>",
        "<function=write_file><parameter=path>a.txt</parameter><parameter=content>a</function> b",
        "<write_file append=\"true\"><path>a.txt</path><content>a</content></write_file>",
        "<tool_call>{\"name\": \"write_file\", \"arguments\": $ARGS, \"dry_run\": true}</tool_call>",
        "<tool_call>{\"name\": \"write_file\", \"arguments\": [$ARGS, {\"path\": \"b\"}]}</tool_call>",
        "{\"name\": \"teapot\", \"arguments\": $ARGS}",
        "<tool_call>{\"name\": \"write_file\", \"arguments\": {\"path\": \"a.txt\", \"content\": \"x\", \
         \"append\": true}}</tool_call>",
    ] {
        check(&json!({"name": form, "content": filled(form)}), 4);
    }
    let project = Project::new(&[]);
    project
        .run(
            &Server::script([
                write("a.txt", "a").finish("length"),
                say(&filled("<tool_call>$CALL</tool_call>")).finish("length"),
                say("Done."),
            ]),
            &["do it", "--yes"],
        )
        .ok();
    assert!(!project.has("a.txt"));
}

#[test]
fn an_unescaped_quote_never_shortens_a_file() {
    check(
        &json!({"tool_calls": [{"name": "write_file",
            "arguments": r#"{"path":"a.jsx","content":"<b>{ok ? "}</b>"}"#}]}),
        1,
    );
}

#[test]
fn several_text_calls_all_run_in_order() {
    let second = CALL.replace("a.txt", "b.txt");
    for text in [
        format!("Both:\n<tool_call>{CALL}</tool_call>\n<tool_call>{second}</tool_call>"),
        format!("{CALL}\n{second}"),
        format!("{CALL}; {second}"),
        "<function_calls>write_file(path='a.txt', content='')\nwrite_file(path='b.txt', \
         content='')</function_calls>"
            .into(),
        format!(
            "[TOOL_CALLS]write_file[ARGS]{ARGUMENTS}[TOOL_CALLS]write_file[ARGS]{}",
            ARGUMENTS.replace("a.txt", "b.txt")
        ),
    ] {
        let summary = Project::new(&[])
            .run(
                &Server::script([say(&text), say("Done.")]),
                &["do it", "--json"],
            )
            .ok()
            .json();
        assert_eq!(summary["files"], json!(["a.txt", "b.txt"]), "{text}");
    }
}

#[test]
fn an_answer_that_only_looks_like_markup_is_shown_whole() {
    for text in [
        "Use a[0] < b and `{x}`.",
        "```json\n{\"name\": \"teapot\"}\n```\nis the file.",
        "<search> is an HTML element.",
        "Qwen wraps calls in <tool_call> tags.",
        "read_file(path) gives the text.",
        "{\"name\": \"tea_pot\", \"args\": [1]}",
        "Send it {\"name\": \"get_tea\", \"arguments\": {}}",
    ] {
        let output = Project::new(&[])
            .run(
                &Server::script([deltas(
                    text.chars().map(|c| json!({"content": c})).collect(),
                )]),
                &["do it"],
            )
            .ok()
            .says(&[text]);
        assert_eq!(output.stdout, format!("{text}\n"));
    }
}

#[test]
fn a_streamed_answer_is_shown_once_whatever_is_taken_off_its_ends() {
    for (text, shown) in [
        ("Hello world<|im_end|>", "Hello world\n"),
        ("\nUse a[0] here<|im_end|>", "\nUse a[0] here\n"),
        ("Hm [so]\n</think>\n\nSeven.", "Hm Seven.\n"),
    ] {
        let server = Server::script([deltas(
            text.chars().map(|c| json!({"content": c})).collect(),
        )]);
        let live = Project::new(&[]).run(&server, &["do it"]).ok().stderr;
        assert_eq!(live.split("Tokens:").next(), Some(shown));
    }
}

#[test]
fn a_loop_is_nudged_once_and_then_stopped() {
    let babble = deltas(vec![
        json!({"content": "I will check the file again. "});
        400
    ]);
    for (cycle, requests) in [
        (vec![read("a")], 6),
        (vec![read("a"), read("b")], 8),
        (vec![command("echo failed in process $$; false")], 6),
        (vec![babble], 2),
        (
            vec![deltas(vec![
                json!({"content": filled("<tool_call>$CALL</tool_call>")});
                400
            ])],
            2,
        ),
    ] {
        let (project, server) = (
            Project::new(&[("a", "a"), ("b", "b")]),
            Server::script(cycle.into_iter().cycle().take(20)),
        );
        project
            .run(&server, &["do it", "--yes"])
            .exits(1)
            .says(&["nudging", "keeps repeating"]);
        assert_eq!(
            (server.chats().len(), &project.summary()["status"]),
            (requests, &json!("stuck"))
        );
        assert_eq!(
            server.last_chat().raw.matches("You are repeating").count(),
            1
        );
    }
    let changing = Server::script(
        vec![command("printf x >> log; cat log"); 9]
            .into_iter()
            .chain([say("Done.")]),
    );
    assert_lacks(
        &Project::new(&[])
            .run(&changing, &["do it", "--yes"])
            .ok()
            .stderr,
        &["repeating"],
    );
}

#[test]
fn a_false_ending_is_nudged_a_bounded_number_of_times() {
    for reply in [
        say(""),
        deltas(vec![json!({"reasoning": "Hm."})]),
        say("Half an ans").finish("length"),
        say("<|im_end|>"),
        say(&CALL[..60]),
        say("write_file(path='a', content='it"),
        say(&CALL.replace("hi", "say \"hi\" now")),
    ] {
        Project::new(&[])
            .run(&Server::script([reply.clone(), say("Done.")]), &["do it"])
            .ok()
            .prints(&["Done."]);
        let server = Server::script(vec![reply; 9]);
        assert_eq!(
            Project::new(&[])
                .run(&server, &["do it", "--tools"])
                .exits(1)
                .stdout,
            ""
        );
        assert_eq!(server.chats().len(), 3);
    }
}

#[test]
fn no_tools_takes_files_from_json_in_any_wrapping() {
    let files = r#"{"files":[{"path":"a.txt","content":"new {\n"}]}"#;
    for reply in [
        say(files),
        say(&format!(
            "I changed the \"{{\" case. {files} That follows {{\"files\":[{{\"path\":\"...\"}}]}}"
        )),
        say(&format!(
            "Use {{braces}}. Here:\n```json\n{files}\n```\nDone."
        )),
        deltas(vec![json!({"reasoning_content": files})]),
    ] {
        let server = Server::script([reply]);
        Project::new(&[("a.txt", "old\n")])
            .run(&server, &["do it", "--no-tools"])
            .ok()
            .prints(&["-old\n+new {"]);
        assert_eq!(server.last_chat().body["tools"], json!(null));
    }
    Project::new(&[])
        .run(
            &Server::script([say(r#"{"files":[],"answer":"Fixed!"}"#)]),
            &["do it", "--no-tools"],
        )
        .ok()
        .prints(&["No change"]);
}

#[test]
fn no_tools_meets_the_same_guards_and_heals() {
    let file = |path: &str, content: &str| {
        say(&json!({"files": [{"path": path, "content": content}]}).to_string())
    };
    let (project, server) = (
        Project::new(&[]),
        Server::script([
            say("{\"files\": [{\"path\": \"a"),
            file("../out", "x"),
            file("a", "bad"),
            file("a", "good"),
        ]),
    );
    project
        .run(
            &server,
            &["do it", "--no-tools", "--yes", "--test", "grep good a"],
        )
        .ok();
    assert_has(server.chats()[2].last(), &["outside the workspace"]);
    assert_eq!(
        project.summary()["test"],
        json!({"passed": true, "heal_turns": 1})
    );
}
