//! Streamable HTTP, against a scripted server.

use super::*;

const TOKEN: &str = "maple-river-stone";

fn answer(request: &Request, result: Value) -> String {
    json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}).to_string()
}

fn words(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

fn events(text: &str, end: End) -> Reply {
    stream(&[text], end).header("Content-Type: text/event-stream")
}

/// It has the tool `look`. `other` answers its calls, and every GET.
fn wiki(project: &Project, mut other: impl FnMut(&Request) -> Reply + Send + 'static) -> Server {
    let mut sessions = 0;
    let server = Server::new(move |request| match request.body["method"].as_str() {
        Some("initialize") => {
            sessions += 1;
            let result = json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}});
            http(200, answer(request, result)).header(&format!("Mcp-Session-Id: s{sessions}"))
        }
        Some("tools/list") => http(200, answer(request, json!({"tools": [{"name": "look"}]}))),
        Some("tools/call") => other(request),
        _ if request.headers.starts_with("get ") => other(request),
        _ => http(202, ""),
    });
    let entry =
        json!({"type": "http", "url": server.url, "headers": {"X-Wiki": "Token ${WIKI:-none}"}});
    configure(project, json!({"mcpServers": {"wiki": entry}}));
    server
}

/// What the model is told of one call.
fn look(project: &Project, arguments: &[&str]) -> String {
    let model = Server::script([call("wiki__look", json!({})), say("Done.")]);
    project
        .run(&model, &[&["look it up", "--yes"], arguments].concat())
        .ok();
    model.last_chat().last().to_owned()
}

#[test]
fn a_session_has_its_headers_answers_a_ping_and_is_ended() {
    let project = Project::new(&[]).with_env("WIKI", TOKEN);
    let wiki = wiki(&project, |request| {
        let ping = json!({"jsonrpc": "2.0", "id": "p", "method": "ping"});
        let result = answer(request, words(&format!("you sent {TOKEN}")));
        events(
            &format!(": hello\r\n\r\ndata:\r\n\r\ndata: {ping}\r\n\r\ndata: {result}\r\n\r\n"),
            End::Hang,
        )
    });
    assert_has(&look(&project, &[]), &["you sent [redacted:"]);
    let requests = wiki.requests();
    assert_lacks(&requests[0].headers, &["mcp-"]);
    for request in &requests[1..] {
        let accept = "application/json, text/event-stream";
        assert_has(
            &request.headers,
            &[
                "mcp-session-id: s1",
                "mcp-protocol-version: 2025-06-18",
                accept,
                TOKEN,
            ],
        );
    }
    assert_eq!(
        requests[4].body,
        json!({"jsonrpc": "2.0", "id": "p", "result": {}})
    );
    assert!(requests[5].headers.starts_with("delete "));
}

#[test]
fn a_forgotten_session_is_begun_again_and_a_cut_stream_is_resumed() {
    let project = Project::new(&[]);
    let mut rest = String::new();
    let _wiki = wiki(&project, move |request| {
        if request.headers.contains("mcp-session-id: s1") {
            http(404, "")
        } else if request.headers.contains("last-event-id: e1\r\n") {
            events(&rest, End::Clean)
        } else {
            rest = format!("id: e2\ndata: {}\n\n", answer(request, words("found")));
            events(&format!("id: e1\ndata:\n\n{}", &rest[..20]), End::Reset)
        }
    });
    assert_eq!(look(&project, &[]), "found");
}

#[test]
fn a_failed_call_is_explained_and_never_sent_twice() {
    let moved = http(307, "").header("Location: /elsewhere");
    for (reply, cause) in [
        (http(401, "expired"), "OAuth"),
        (http(500, "disk full"), "disk full"),
        (moved, "/elsewhere"),
        (http(200, "<html>"), "without an answer"),
        (events("data: {", End::Reset), "without an answer"),
        (
            events(&"x".repeat(1 << 16), End::Repeat(0)),
            "over the limit",
        ),
        (
            stream(&[&" ".repeat(1 << 16)], End::Repeat(0)),
            "over the limit",
        ),
        (events(": still here\n\n", End::Repeat(100)), "timed out"),
        (Reply::Silence, "timed out"),
    ] {
        let project = Project::new(&[]);
        let wiki = wiki(&project, move |_| reply.clone());
        let seconds = if cause == "timed out" { "2" } else { "60" };
        assert_has(
            &look(&project, &["--command-timeout", seconds]),
            &["Error: the MCP server wiki", cause],
        );
        let count = |method: &str| {
            wiki.requests()
                .iter()
                .filter(|request| request.body["method"] == method)
                .count()
        };
        assert_eq!(count("tools/call"), 1, "{cause}");
        assert_eq!(
            count("notifications/cancelled"),
            usize::from(cause == "timed out")
        );
    }
}

#[test]
fn a_wrong_address_or_header_is_named_without_its_secret() {
    let project = Project::new(&[]).with_env("WIKI", "one\r\nInjected: two");
    let wiki = wiki(&project, |_| http(500, ""));
    let model = Server::with_routes(vec![], [say("Done."), say("Done.")]);
    project
        .run(&model, &["a task"])
        .ok()
        .says(&["\"headers\" that cannot be sent"]);
    assert!(wiki.requests().is_empty());

    let url = format!("{}/sse?key=short", model.url);
    configure(
        &project,
        json!({"mcpServers": {"a": {"url": url}, "b": {"url": "wiki/mcp"}}}),
    );
    let output = project.run(&model, &["a task"]).ok().says(&[
        "404",
        "ends in /mcp",
        "wiki/mcp is not an http",
    ]);
    assert_lacks(&output.stderr, &["short"]);
}

#[test]
fn hung_servers_share_one_time_out() {
    let project = Project::new(&[]);
    let hung = Server::new(|_| Reply::Silence);
    let entry = json!({"url": hung.url});
    configure(&project, json!({"mcpServers": {"a": entry, "b": entry}}));
    project
        .run(
            &Server::script([say("Done.")]),
            &["a task", "--mcp-timeout", "4"],
        )
        .ok()
        .says(&["a timed out", "b timed out: it did not answer in 3 s"]);
}

#[cfg(feature = "tls")]
#[test]
fn https_gets_the_token_only_with_a_trusted_certificate() {
    let reply =
        |id: u64, result: Value| http(200, json!({"jsonrpc": "2.0", "id": id, "result": result}));
    let (wiki, certificate) = secure_server(vec![
        reply(1, json!({"protocolVersion": "2025-11-25"})),
        http(202, ""),
        reply(2, json!({"tools": [{"name": "look"}]})),
        reply(3, words("found")),
    ]);
    let project = Project::new(&[("../ca.pem", &certificate)]);
    let entry = json!({"url": wiki.url, "headers": {"Authorization": format!("Bearer {TOKEN}")}});
    configure(&project, json!({"mcpServers": {"wiki": entry}}));
    project
        .run(&Server::script([say("Done.")]), &["a task"])
        .ok()
        .says(&["wiki cannot be reached", "SSL_CERT_FILE"]);
    assert!(wiki.requests().is_empty());

    assert_eq!(
        look(&project.with_env("SSL_CERT_FILE", "../ca.pem"), &[]),
        "found"
    );
    assert_has(&wiki.requests()[3].headers, &[TOKEN]);
}

#[test]
fn too_many_requests_cost_the_call_but_not_the_session() {
    let project = Project::new(&[]);
    let wiki = wiki(&project, |_| http(429, "slow down"));
    let twice = calls(&[
        ("wiki__look", json!({"n": 1})),
        ("wiki__look", json!({"n": 2})),
    ]);
    let model = Server::script([twice, say("Done.")]);
    project.run(&model, &["look it up", "--yes"]).ok();
    assert_has(model.last_chat().last(), &["429", "slow down"]);
    assert_has(
        &wiki.requests().last().unwrap().headers,
        &["mcp-session-id: s1"],
    );
}
