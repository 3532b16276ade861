//! Real llama-server and Ollama with a 135M model. Its words are not repeatable, so only shapes are asserted.

use crate::support::*;
use std::process::{Child, Command, Stdio};

pub fn free_port() -> String {
    std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
        .to_string()
}

pub struct Live {
    child: Child,
    pub root: String,
}

impl Live {
    pub fn start(kind: &str, window: &str) -> Live {
        let port = free_port();
        let mut serve = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/live/serve"));
        let child = serve
            .args([kind, &port])
            .env("CTX", window)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut live = Live {
            child,
            root: format!("http://127.0.0.1:{port}"),
        };
        while ureq::get(format!("{}/v1/models", live.root))
            .call()
            .is_err()
        {
            assert!(
                live.child.try_wait().unwrap().is_none(),
                "the server did not start; run `tests/live/serve {kind} {port}` to see why"
            );
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        live
    }

    pub fn kodr(&self, project: &Project, provider: &str, arguments: &[&str]) -> Output {
        let url = format!("{}/v1", self.root);
        let common = [
            "--provider",
            provider,
            "--base-url",
            &url,
            "--model",
            "smol",
            "--temperature",
            "0",
            "--max-output-tokens",
            "200",
        ];
        project.kodr(&[&common, arguments].concat())
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        signal(&self.child, "TERM");
        self.child.wait().unwrap();
    }
}

#[test]
#[ignore = "needs a real server"]
fn both_servers_make_a_real_tool_call() {
    for (kind, provider) in [("llama", "generic"), ("ollama", "ollama")] {
        let (live, project) = (
            Live::start(kind, "4096"),
            Project::new(&[("README.md", "# Kettle\n")]),
        );
        live.kodr(&project, provider, &["doctor"])
            .ok()
            .prints(&["Window: 4096", "Tools: supported"]);
        for streaming in ["--stream", "--no-stream"] {
            let summary = live
                .kodr(
                    &project,
                    provider,
                    &["Read README.md", streaming, "--max-turns", "2", "--json"],
                )
                .says(&["> read_file"])
                .json();
            assert!(
                summary["turns"] == 2 && summary["usage"]["total_tokens"].as_u64() > Some(0),
                "{summary}"
            );
            // llama-server closes its connection after a stream, without a word.
            assert_eq!(summary["retries"], 0);
        }
    }
}

#[test]
#[ignore = "needs a real server"]
fn llama_server_takes_no_tools_and_caches_a_continued_run() {
    let (live, project) = (Live::start("llama", "4096"), Project::new(&[]));
    // So small a model rarely writes a usable file, so only the request's being answered is asserted.
    let arguments = [
        "Write hello.txt containing hello",
        "--no-tools",
        "--max-turns",
        "1",
        "--json",
    ];
    let plain = live.kodr(&project, "generic", &arguments).json();
    assert!(
        plain["tools"] == false && plain["usage"]["completion_tokens"].as_u64() > Some(0),
        "{plain}"
    );
    live.kodr(&project, "generic", &["Read README.md", "--max-turns", "1"]);
    let sent_before = project.summary()["usage"]["prompt_tokens"].as_u64();
    let continued = live
        .kodr(
            &project,
            "generic",
            &["-c", "Read notes.md", "--max-turns", "1", "--json"],
        )
        .json();
    assert!(
        continued["usage"]["cached_tokens"].as_u64() >= sent_before,
        "{continued}"
    );
}

#[test]
#[ignore = "needs a real server"]
fn the_router_gives_a_models_window_and_loads_no_other() {
    let (live, project) = (
        Live::start("router", "3072"),
        Project::new(&[("README.md", "# Kettle\n")]),
    );
    let url = format!("{}/v1", live.root);
    let unnamed = |words: &[&str]| {
        project.kodr(&[words, &["--provider", "generic", "--base-url", &url]].concat())
    };
    unnamed(&["say hi"])
        .exits(2)
        .says(&["no chat model is loaded", "idle, smol"]);
    live.kodr(&project, "generic", &["doctor"])
        .ok()
        .prints(&["Window: 3072", "Tools: supported"]);

    let task = [
        "Read README.md",
        "--temperature",
        "0",
        "--max-output-tokens",
        "200",
        "--max-turns",
        "2",
        "--json",
    ];
    let summary = unnamed(&task).says(&["> read_file"]).json();
    assert_eq!(
        json!([summary["model"], summary["window"], summary["retries"]]),
        json!(["smol", 3072, 0])
    );
    let listed = unnamed(&["models", "--json"]).ok().json();
    assert_eq!(
        json!([listed[0]["id"], listed[0]["loaded"]]),
        json!(["idle", false])
    );
}

pub fn post(url: &str, body: &str) -> (u16, String) {
    let request = ureq::post(url).config().http_status_as_error(false).build();
    let mut response = request.send(body).unwrap();
    (
        response.status().as_u16(),
        response.body_mut().read_to_string().unwrap(),
    )
}

/// A relay makes the model read more than the window holds. Ollama itself judges each request: its native endpoint,
/// told not to truncate, refuses what /v1 would silently cut.
#[test]
#[ignore = "needs a real server"]
fn ollama_with_a_small_window_never_drops_the_task() {
    let (live, project) = (Live::start("ollama", "2048"), Project::new(&[]));
    let mut random = Random(9);
    (0..8).for_each(|n| {
        project.write(
            &format!("{n}.csv"),
            (0..80)
                .map(|_| format!("{:x},{}\n", random.below(1 << 30), random.below(999)))
                .collect::<String>(),
        )
    });
    let native = format!("{}/api/chat", live.root);
    let judge = move |mut body: Value| {
        for message in body["messages"].as_array_mut().unwrap() {
            for call in message["tool_calls"].as_array_mut().into_iter().flatten() {
                call["function"]["arguments"] =
                    serde_json::from_str(call["function"]["arguments"].as_str().unwrap()).unwrap();
            }
        }
        let request = json!({"model": "smol", "messages": body["messages"], "tools": body["tools"],
            "truncate": false, "stream": false, "options": {"num_predict": 1}});
        post(&native, &request.to_string())
    };
    assert_eq!(
        judge(json!({"messages": [{"role": "user", "content": "1 ".repeat(3000)}]})).0,
        400
    );

    let (root, mut files) = (live.root.clone(), 0..8);
    let relay = Server::new(move |request| {
        let url = format!("{root}{}", request.path);
        if request.raw.is_empty() {
            return http(
                200,
                ureq::get(url)
                    .call()
                    .unwrap()
                    .body_mut()
                    .read_to_string()
                    .unwrap(),
            );
        } else if !request.path.ends_with("/completions") {
            return http(200, post(&url, &request.raw).1);
        }
        let (status, answer) = judge(request.body.clone());
        let counted = serde_json::from_str::<Value>(&answer).unwrap()["prompt_eval_count"]
            .as_u64()
            .unwrap_or(0);
        if status != 200 || counted >= 2048 {
            return http(403, format!("Ollama would have cut this request: {answer}"));
        }
        let next = request.body["tools"]
            .is_array()
            .then(|| files.next())
            .flatten();
        next.map_or(say("Done."), |n| read(&format!("{n}.csv")))
            .usage(json!({"prompt_tokens": counted, "completion_tokens": 20}))
    });
    project
        .kodr(&[
            "add up the columns",
            "--provider",
            "ollama",
            "--base-url",
            &relay.url,
            "--model",
            "smol",
        ])
        .ok()
        .says(&["compacted"]);
    assert!(
        relay.chats().len() > 8
            && relay
                .chats()
                .iter()
                .all(|request| request.raw.contains("add up the columns"))
    );
}

#[test]
#[ignore = "needs a real server"]
fn both_servers_say_that_a_text_model_has_no_vision() {
    for (kind, provider) in [("llama", "generic"), ("ollama", "ollama")] {
        let (live, project) = (Live::start(kind, "4096"), Project::new(&[]));
        project.write("circle.png", include_bytes!("circle.png"));
        live.kodr(
            &project,
            provider,
            &["--file", "circle.png", "What is this?"],
        )
        .exits(2)
        .says(&["smol has no vision"]);
    }
}

#[test]
#[ignore = "needs a real server"]
fn a_vision_model_sees_an_image_and_a_damaged_one_costs_one_turn() {
    let (live, project) = (Live::start("vision", "8192"), Project::new(&[]));
    let circle = include_bytes!("circle.png");
    project.write("circle.png", circle);
    project.write("cut.png", &circle[..100]);
    let ask = |arguments: &[&str]| live.kodr(&project, "generic", arguments);
    let answer = ask(&["--file", "circle.png", "What colour is the circle?"])
        .ok()
        .stdout;
    assert_has(&answer.to_lowercase(), &["red"]);
    ask(&["-c", "--file", "cut.png", "And this one?"])
        .exits(1)
        .says(&["goes on without cut.png"]);
    ask(&["-c", "Is the shape round or square?"]).ok();
}
