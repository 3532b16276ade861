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
    let body = "\u{feff}data: {\"choices\":\ndata:[{\"delta\":{\"content\":\"茶\"}}]}\n\n: comment\n\nid: 1\nData: x\nevent: ping\n\n\
        data:{\"choices\":[{\"delta\":{\"content\":\"!\"},\"finish_reason\":\"stop\"}],\"usage\":{\"total_tokens\":9}}\n\ndata: [DONE]";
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
            json!({"content": "ing", "tool_calls": [{"id": "a", "function": {"name": "list_files", "arguments": "{}"}}]}),
        ])
    };
    assert_eq!(
        assembled(reply(), &[]),
        assembled(reply(), &["--no-stream"])
    );
}

#[test]
fn fragments_accumulate_by_index_and_a_new_id_starts_a_new_call() {
    let piece = |index: u32, id: Value, name: &str, arguments: &str| json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]});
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
        json!({"content": "partial", "tool_calls": [{"id": "a", "function": {"name": "run_command", "arguments": "{\"command\":\"echo x >> log\"}"}}]}),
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
fn a_kept_connection_that_the_server_has_closed_is_reopened_in_silence() {
    use std::io::{self, Read, Write};
    /// Answers once, and hangs up when the next request has begun: too late for any check beforehand to see.
    struct OneAnswer(std::net::TcpStream, bool);
    impl Read for OneAnswer {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let count = self.0.read(buffer)?;
            Ok(if self.1 { 0 } else { count })
        }
    }
    impl Write for OneAnswer {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.1 = true;
            self.0.write(bytes)
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut script = [write("a", "a"), write("b", "b"), say("Done.")].into_iter();
    let server = Server::wrapped(
        "http",
        |socket| OneAnswer(socket, false),
        move |_| script.next().unwrap(),
    );
    let project = Project::new(&[]);
    let output = project.run(&server, &["do it", "--retries", "0"]).ok();
    assert_lacks(&output.stderr, &["retry", "cut"]);
    assert_eq!(server.chats().len(), 3);

    // A new connection that is closed is a real failure.
    let rude = Server::wrapped("http", |socket| OneAnswer(socket, true), |_| say("Unsent."));
    project
        .run(&rude, &["do it", "--retries", "0"])
        .exits(1)
        .says(&["was cut"]);
}

#[test]
fn a_refused_connection_and_a_missing_v1_are_explained() {
    let (project, server) = (
        Project::new(&[]),
        Server::new(|_| http(200, json!({"error": "Unexpected endpoint or method."}))),
    );
    project
        .run(
            &server,
            &["do it", "--base-url", server.url.trim_end_matches("/v1")],
        )
        .exits(1)
        .says(&[&format!("--base-url {}", server.url)]);
    // A connected socket holds its port, and nothing listens there.
    let holder = std::net::TcpStream::connect(
        server
            .url
            .trim_start_matches("http://")
            .trim_end_matches("/v1"),
    )
    .unwrap();
    let closed = format!("http://{}/v1", holder.local_addr().unwrap());
    project
        .run(&server, &["do it", "--base-url", &closed])
        .exits(1)
        .says(&["refused", "--provider", "kodr doctor"]);
}

#[test]
fn the_timeout_limits_silence_and_keep_alives_are_not_progress() {
    let project = Project::new(&[]);
    for (reply, message) in [
        (Reply::Silence, "silent"),
        (
            stream(&[&event(json!({"content": "a"}), None)], End::Hang),
            "silent",
        ),
        (stream(&[": wait\n\n"], End::Repeat(10)), "--timeout"),
    ] {
        project
            .run(&Server::script([reply]), &["do it", "--timeout", "0.2"])
            .exits(1)
            .says(&[message]);
    }
    let finished = event(json!({"content": "Hi"}), Some("stop"));
    project
        .run(
            &Server::script([stream(&[&finished, "data: [DONE]\n\n"], End::Hang)]),
            &["do it"],
        )
        .ok()
        .prints(&["Hi"]);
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

#[cfg(feature = "tls")]
#[test]
fn https_trusts_a_private_authority_only_through_ssl_cert_file() {
    use rustls::{ServerConfig, ServerConnection, StreamOwned};
    let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(certified.signing_key.serialize_der());
    let config = std::sync::Arc::new(
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certified.cert.der().clone()], key.into())
            .unwrap(),
    );
    let server = Server::wrapped(
        "https",
        move |socket| StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket),
        |_| say("Secure."),
    );
    let project = Project::new(&[("../ca.pem", &certified.cert.pem())]);
    project
        .run(&server, &["say hi"])
        .exits(1)
        .says(&["SSL_CERT_FILE"]);
    assert!(server.requests().is_empty());
    project
        .with_env("SSL_CERT_FILE", "../ca.pem")
        .run(&server, &["say hi"])
        .ok()
        .prints(&["Secure."]);
}

#[test]
fn a_proxy_is_used_but_never_for_loopback() {
    let (proxy, server) = (
        Server::new(|_| say("Via proxy.")),
        Server::new(|_| say("Direct.")),
    );
    let project = Project::new(&[]).with_env("http_proxy", proxy.url.trim_end_matches("/v1"));
    project.run(&server, &["say hi"]).ok().prints(&["Direct."]);
    assert!(proxy.requests().is_empty());
    // The name is the proxy's to resolve, so nothing but the proxy is contacted.
    project.run(
        &server,
        &[
            "say hi",
            "--base-url",
            "http://models.invalid/v1",
            "--retries",
            "0",
        ],
    );
    assert_has(&proxy.requests()[0].path, &["models.invalid"]);
}
