//! Real MCP servers, over both transports. The model is scripted, except where llama-server or Ollama reads the schemas.

use crate::servers::{Live, free_port};
use crate::support::*;
use std::process::{Child, Command, Stdio};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/live");

/// Each server's program and arguments, for stdio.
struct Partners {
    everything: Vec<String>,
    sdk: Vec<String>,
    time: Vec<String>,
}

impl Partners {
    fn install() -> Partners {
        let output = finish(
            Command::new(format!("{HERE}/install-mcp"))
                .stdout(Stdio::piped())
                .spawn()
                .unwrap(),
        )
        .ok();
        let folder = output.stdout.trim();
        Partners {
            everything: vec![format!(
                "{folder}/node/node_modules/.bin/mcp-server-everything"
            )],
            sdk: vec![
                format!("{folder}/python/bin/python"),
                format!("{HERE}/sdk_server.py"),
            ],
            time: vec![format!("{folder}/python/bin/mcp-server-time")],
        }
    }
}

fn over_stdio(words: &[String]) -> Value {
    json!({"command": words[0], "args": words[1..]})
}

struct OverHttp {
    child: Child,
    entry: Value,
}

impl OverHttp {
    /// One server takes its port as an argument, and the other as a variable.
    fn start(words: &[String], argument: Option<&str>) -> OverHttp {
        let port = free_port();
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .arg(argument.unwrap_or(&port))
            .env_clear();
        command
            .env("PORT", &port)
            .env("PATH", std::env::var_os("PATH").unwrap());
        let server = OverHttp {
            child: command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
            entry: json!({"type": "http", "url": format!("http://127.0.0.1:{port}/mcp")}),
        };
        wait_until(|| std::net::TcpStream::connect(format!("127.0.0.1:{port}")).is_ok());
        server
    }
}

impl Drop for OverHttp {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

fn project_with(servers: Value) -> Project {
    let project = Project::new(&[(".mcp.json", &json!({"mcpServers": servers}).to_string())]);
    project.with_env("KODR_MCP_CONFIG", ".mcp.json")
}

/// The request that holds the results.
fn after_calls(project: &Project, made: &[(&str, Value)]) -> Request {
    let model = Server::script([calls(made), say("Done.")]);
    project.run(&model, &["try them", "--yes"]).ok();
    model.last_chat()
}

#[test]
#[ignore = "needs real servers"]
fn server_everything_works_over_both_transports() {
    let partners = Partners::install();
    let http = OverHttp::start(&partners.everything, Some("streamableHttp"));
    for entry in [over_stdio(&partners.everything), http.entry.clone()] {
        let project = project_with(json!({"all": entry}));
        let request = after_calls(
            &project,
            &[
                ("all__echo", json!({"message": "größe \"1\"\n"})),
                ("all__get-sum", json!({"a": -2.5, "b": "40"})),
                ("all__get-resource-links", json!({"count": 2})),
                (
                    "all__trigger-long-running-operation",
                    json!({"duration": 1, "steps": 2}),
                ),
                (
                    "all__get-structured-content",
                    json!({"location": "Atlantis"}),
                ),
                ("all__get-tiny-image", json!({})),
            ],
        );
        let expected = [
            "größe \"1\"",
            "37.5",
            "](demo://",
            "completed",
            "Error:",
            "[Image:",
        ];
        assert_eq!(request.results().len(), expected.len());
        for (result, expected) in request.results().iter().zip(expected) {
            assert_has(result, &[expected]);
        }
        assert_has(&request.raw, &["data:image/png;base64,iVBOR"]);
    }
}

#[test]
#[ignore = "needs real servers"]
fn a_server_on_the_python_sdk_works_over_both_transports() {
    let partners = Partners::install();
    let http = OverHttp::start(&partners.sdk, None);
    for entry in [over_stdio(&partners.sdk), http.entry.clone()] {
        let items = json!([{"code": "123-nut", "count": 4, "parts": [{"code": "456-pin"}]}]);
        let request = after_calls(
            &project_with(json!({"shop": entry})),
            &[
                (
                    "shop__order",
                    json!({"items": items, "speed": "fast", "day": "2030-01-02"}),
                ),
                ("shop__order", json!({"items": [{"code": "nut"}]})),
            ],
        );
        assert_eq!(request.results()[0], "5 pieces, fast, on 2030-01-02");
        assert_has(request.results()[1], &["Error:", "pattern"]);
        assert_lacks(
            &request.body["tools"].to_string(),
            &["$ref", "\\\\d", "\"format\""],
        );
    }
}

#[test]
#[ignore = "needs real servers"]
fn the_time_server_fits_a_small_window_without_the_finder() {
    let mut entry = over_stdio(&Partners::install().time);
    entry["allow"] = json!(["convert_time"]);
    let arguments =
        json!({"source_timezone": "UTC", "time": "10:00", "target_timezone": "Asia/Tokyo"});
    let model = Server::script([call("time__convert_time", arguments), say("At 19:00.")]);
    project_with(json!({"time": entry}))
        .run(
            &model,
            &["When is that in Tokyo?", "--context-window", "8192"],
        )
        .ok();
    assert_has(model.last_chat().last(), &["T19:00:00+09:00"]);
    assert_has(&model.chats()[0].raw, &["time__get_current_time"]);
}

#[test]
#[ignore = "needs real servers"]
fn llama_server_takes_the_cleaned_schemas() {
    takes_the_cleaned_schemas("llama");
}

#[test]
#[ignore = "needs real servers"]
fn ollama_takes_the_cleaned_schemas() {
    takes_the_cleaned_schemas("ollama");
}

fn takes_the_cleaned_schemas(kind: &str) {
    let partners = Partners::install();
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(
        format!("{HERE}/../it/mcp/odd_tools.json"),
        folder.path().join("tools.json"),
    )
    .unwrap();
    let odd = json!({"command": "/usr/bin/python3", "args": [format!("{HERE}/../it/mcp/server.py"), folder.path()]});
    let [all, shop, time] =
        [&partners.everything, &partners.sdk, &partners.time].map(|words| over_stdio(words));
    let project = project_with(json!({"all": all, "shop": shop, "time": time, "odd": odd}));
    let live = Live::start(kind, "8192");
    // The larger window is only claimed, so that the schemas are sent in place of the finder. The provider
    // "ollama" would refuse that claim, and sends the same request to the same address.
    for (window, sent) in [
        (
            "200000",
            [
                "all__echo",
                "shop__order",
                "time__convert_time",
                "odd__loose",
            ],
        ),
        ("8192", ["find_tool"; 4]),
    ] {
        let task = [
            "Say hello.",
            "--context-window",
            window,
            "--tools",
            "--max-context-bytes",
            "0",
        ];
        live.kodr(
            &project,
            "generic",
            &[&task[..], &["--show-context"]].concat(),
        )
        .ok()
        .prints(&sent);
        let one_turn = ["--max-turns", "1", "--max-output-tokens", "8", "--json"];
        let summary = live
            .kodr(&project, "generic", &[&task[..], &one_turn].concat())
            .json();
        assert!(
            summary["turns"] == 1 && summary["usage"]["prompt_tokens"].as_u64() > Some(500),
            "{summary}"
        );
    }
}
