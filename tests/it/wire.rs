//! What servers really send, and what they do when they misbehave.

use crate::support::*;

pub fn capture(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/tests/it/data/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn in_pieces(body: &str, size: usize) -> Reply {
    Reply::Http {
        status: 200,
        headers: String::new(),
        parts: body.as_bytes().chunks(size).map(<[u8]>::to_vec).collect(),
        end: End::Clean,
    }
}

/// The first reply as it enters the history.
fn assembled(reply: Reply, arguments: &[&str]) -> Value {
    let server = Server::script([reply, say("Done.")]);
    Project::new(&[])
        .run(&server, &[&["do it"], arguments].concat())
        .ok();
    server.last_chat().messages()[2].clone()
}

#[test]
fn captured_tool_calls_are_the_same_wherever_the_bytes_are_split() {
    for server in ["llama", "ollama"] {
        for (name, count) in [("tool.sse", 1), ("tool-two.sse", 2), ("tool-plain.json", 1)] {
            let body = capture(&format!("{server}/{name}"));
            let whole = assembled(in_pieces(&body, body.len()), &[]);
            assert_eq!(whole["tool_calls"].as_array().unwrap().len(), count);
            assert_eq!(whole["tool_calls"][0]["function"]["name"], "read_file");
            for (ending, size) in [("\n", 1), ("\r\n", 1), ("\r\n", 7), ("\r", 3)] {
                assert_eq!(
                    assembled(in_pieces(&body.replace('\n', ending), size), &[]),
                    whole,
                    "{server}/{name}"
                );
            }
        }
    }
}

#[test]
fn captured_text_replies_are_answers() {
    for server in ["llama", "ollama"] {
        for (name, has_usage) in [
            ("text.sse", true),
            ("text-no-usage.sse", false),
            ("plain.json", true),
            ("reasoning.sse", true),
        ] {
            let summary = Project::new(&[])
                .run(
                    &Server::script([http(200, capture(&format!("{server}/{name}")))]),
                    &["say hi", "--json", "--max-turns", "1"],
                )
                .json();
            assert_eq!(summary["usage"].is_object(), has_usage, "{server}/{name}");
            assert!(
                summary["status"] == "complete" || summary["status"] == "budget",
                "{server}/{name}: {summary}"
            );
        }
    }
}

#[test]
fn captured_failures_are_never_answers_and_run_no_tool() {
    for (name, status, message) in [
        ("llama/tool-length.sse", 200, "length limit"),
        ("llama/context-full.sse", 200, "length limit"),
        ("ollama/tool-length.sse", 200, "length limit"),
        ("ollama/tool-unknown-name.sse", 200, "no answer and no call"),
        ("ollama/runner-crash.sse", 200, "without a finish reason"),
        ("llama/loading.json", 503, "Loading model"),
        ("llama/overflow-history.json", 400, "--context-window"),
        ("ollama/no-tool-support.json", 400, "--no-tools"),
        ("ollama/unknown-model.json", 404, "kodr models"),
    ] {
        let output = Project::new(&[])
            .run(
                &Server::new(move |_| http(status, capture(name))),
                &["do it", "--retries", "0", "--tools"],
            )
            .exits(1)
            .says(&[message]);
        assert_eq!(output.stdout, "", "{name}");
        assert_lacks(&output.stderr, &["> read_file"]);
    }
}

#[test]
fn the_sse_reader_follows_the_standard() {
    let body = "\u{feff}data: {\"choices\":\ndata:[{\"delta\":{\"content\":\"茶\"}}]}\n\n\
        : comment\n\nid: 1\nData: x\nevent: ping\n\n\
        data:{\"choices\":[{\"delta\":{\"content\":\"!\"},\"finish_reason\":\"stop\"}],\
        \"usage\":{\"total_tokens\":9}}\n\ndata: [DONE]";
    for size in [1, 2, 1000] {
        assert_eq!(
            Project::new(&[])
                .run(&Server::script([in_pieces(body, size)]), &["say hi"])
                .ok()
                .says(&["Tokens: 9"])
                .stdout,
            "茶!\n"
        );
    }
}

#[test]
fn streamed_and_whole_replies_agree() {
    let reply = || {
        deltas(vec![
            json!({"reasoning_content": "Hm"}),
            json!({"content": "Look"}),
            json!({"content": "ing", "tool_calls": [{"id": "a", "function": {"name": "list_files",
                "arguments": "{}"}}]}),
        ])
    };
    assert_eq!(
        assembled(reply(), &[]),
        assembled(reply(), &["--no-stream"])
    );
}

#[test]
fn a_chunk_that_looks_like_the_one_before_still_says_all_that_it_has() {
    let chunk = |inside: &str| {
        format!("data: {{\"choices\":[{{\"delta\":{{\"content\":{inside}}}}}]}}\n\n")
    };
    let call = r#""","tool_calls":[{"id":"a","function":{"name":"list_files","arguments":"{}"}}],"refusal":"""#;
    let insides = [
        r#""a""#,
        r#""\"b\u00e9\\""#,
        "null",
        r#""c""#,
        r#""d","refusal":"e""#,
        r#""f","refusal":"e""#,
        r#""g""#,
        r#"[{"text":"h"}]"#,
        r#""i","signature":"1""#,
        r#""j","signature":"2""#,
        r#""k","signature":"2""#,
        r#""l""#,
        call,
    ];
    let body = insides.map(chunk).concat() + &event(json!({}), Some("tool_calls"));
    let message = assembled(in_pieces(&body, 4096), &[]);
    assert_eq!(message["content"], "a\"bé\\cdefeghijkl");
    assert_eq!(message["signature"], "122");
    assert_eq!(message["tool_calls"][0]["id"], "a");
}

#[test]
fn fragments_accumulate_by_index_and_a_new_id_starts_a_new_call() {
    let piece = |index: u32, id: Value, name: &str, arguments: &str| {
        json!({"tool_calls": [{"index": index,
        "id": id, "function": {"name": name, "arguments": arguments}}]})
    };
    let none = || json!(null);
    for pieces in [
        vec![
            piece(0, json!("a"), "read_", "{\"path\":"),
            piece(1, json!("b"), "read_file", "{\"path\":\"y\"}"),
            piece(0, none(), "file", "\"x\"}"),
        ],
        vec![
            piece(0, json!("a"), "read_file", "{\"path\":\"x\"}"),
            piece(0, json!("b"), "read_file", "{\"path\":"),
            piece(0, none(), "", "\"y\"}"),
        ],
        vec![
            piece(0, none(), "read_file", "{\"path\":\"x\"}"),
            piece(0, none(), "read_file", "{\"path\":\"y\"}"),
        ],
    ] {
        let functions: Vec<Value> = assembled(deltas(pieces), &[])["tool_calls"]
            .as_array()
            .unwrap()
            .iter()
            .map(|call| call["function"].clone())
            .collect();
        assert_eq!(
            functions,
            ["x", "y"].map(
                |path| json!({"name": "read_file", "arguments": json!({"path": path}).to_string()})
            )
        );
    }
}

#[test]
fn transient_failures_are_retried_and_no_tool_runs_twice() {
    let call = event(
        json!({"content": "partial", "tool_calls": [{"id": "a", "function": {"name": "run_command",
            "arguments": "{\"command\":\"echo x >> log\"}"}}]}),
        None,
    );
    for failure in [
        http(408, "").header("Retry-After: 0"),
        http(429, "slow down").header("Retry-After: 0"),
        http(502, "<html>").header("Retry-After: 0"),
        http(200, json!({"error": "busy"})),
        stream(&[&call], End::Reset),
        stream(&[&call, "data: [DONE]\n\n"], End::Clean),
        stream(
            &[
                &call,
                "data: {\"error\":{\"message\":\"oops\",\"code\":null}}\n\ndata: [DONE]\n\n",
            ],
            End::Clean,
        ),
        stream(&[&call, "error: {\"message\":\"oops\"}\n\n"], End::Clean),
    ] {
        let (project, server) = (
            Project::new(&[]),
            Server::script([failure, command("echo x >> log"), say("Done.")]),
        );
        assert_eq!(
            project
                .run(&server, &["do it", "--yes"])
                .ok()
                .says(&["retry 1"])
                .stdout,
            "Done.\n--- /dev/null\n+++ log\n@@ -0,0 +1 @@\n+x\n"
        );
        assert_eq!(
            (project.read("log"), &project.summary()["retries"]),
            ("x\n".into(), &json!(1))
        );
        assert_eq!(
            serde_json::from_str::<Vec<Value>>(&project.saved("raw-response.json"))
                .unwrap()
                .len(),
            3
        );
    }
}

#[test]
fn lasting_failures_are_not_retried_and_name_the_next_step() {
    let elsewhere = Server::script([]);
    for (failure, message) in [
        (
            http(401, json!({"error": {"message": "who?"}})),
            "KODR_API_KEY",
        ),
        (
            http(307, "").header(&format!("Location: {}/chat/completions", elsewhere.url)),
            "no redirect",
        ),
        (
            http(429, "later").header("Retry-After: 86400"),
            "86400 seconds",
        ),
        (http(200, "<!doctype html>"), "web page"),
    ] {
        let server = Server::script([failure]);
        Project::new(&[])
            .run(&server, &["do it"])
            .exits(1)
            .says(&[message]);
        assert_eq!(server.requests().len(), 1);
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn endless_and_deep_input_is_refused() {
    let arguments = event(
        json!({"tool_calls": [{"index": 0, "function": {"arguments": "x".repeat(60_000)}}]}),
        None,
    );
    let [small_values, more_values] =
        [1, 2].map(|n| event(json!({"odd": vec![json!({"a": n}); 1000]}), None));
    let deep = format!(
        "data: {{\"choices\":[{{\"delta\":{{\"odd\":{}\n\n",
        "[".repeat(40_000)
    );
    for (reply, message) in [
        (
            stream(&["data: ", &"x".repeat(60_000)], End::Repeat(0)),
            "limit of 10 MiB",
        ),
        (
            stream(&["{\"a\":\"", &"x".repeat(60_000)], End::Repeat(0)),
            "limit of 10 MiB",
        ),
        (stream(&[&arguments], End::Repeat(0)), "limit of 10 MiB"),
        (
            stream(&[&small_values, &more_values], End::Repeat(0)),
            "limit of 10 MiB",
        ),
        (stream(&[&deep], End::Clean), "recursion limit"),
        (
            http(
                200,
                format!("{{\"choices\":[{}{{}}]}}", "{},".repeat(60_000)),
            ),
            "limit of 50000 values",
        ),
    ] {
        Project::new(&[])
            .run(&Server::script([reply]), &["do it", "--retries", "0"])
            .exits(1)
            .says(&[message]);
    }
}
