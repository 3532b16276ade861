//! Four providers, one contract. The scripted servers follow each maker's documented replies.

use crate::support::*;
use crate::wire::capture;

const KEY: &str = "sk-test-0123456789abcdef";
const KEYS: [(&str, &str); 4] = [
    ("lmstudio", "LM_API_TOKEN"),
    ("ollama", "OLLAMA_API_KEY"),
    ("openrouter", "OPENROUTER_API_KEY"),
    ("generic", "KODR_API_KEY"),
];

/// As LM Studio lists them before version 0.4.
pub fn lmstudio_models(loaded: &[&str]) -> Reply {
    let model = |(id, kind): (&str, &str)| {
        let state = if loaded.contains(&id) {
            "loaded"
        } else {
            "not-loaded"
        };
        json!({"id": id, "type": kind, "state": state, "max_context_length": 131072,
            "loaded_context_length": loaded.contains(&id).then_some(4096)})
    };
    http(
        200,
        json!({"data": ([("nomic", "embeddings"), ("big", "llm"), ("smol", "llm")].map(model))}),
    )
}

pub fn server(provider: &str, replies: impl IntoIterator<Item = Reply>) -> Server {
    let saved = |name: &str| http(200, capture(name));
    let routes = match provider {
        "lmstudio" => vec![("/api/v0/models", lmstudio_models(&["nomic", "smol"]))],
        "ollama" => [
            ("/api/tags", "tags"),
            ("/api/ps", "ps"),
            ("/api/show", "show"),
            ("/api/generate", "load"),
        ]
        .map(|(path, name)| (path, saved(&format!("ollama/{name}.json"))))
        .to_vec(),
        "openrouter" => vec![
            (
                "/v1/model/smol",
                http(200, json!({"data": {"context_length": 4096}})),
            ),
            (
                "/v1/models",
                http(
                    200,
                    json!({"data": [{"id": "smol", "context_length": 4096}]}),
                ),
            ),
        ],
        _ => vec![
            ("/props", saved("llama/props.json")),
            ("/v1/models", saved("llama/models.json")),
        ],
    };
    Server::with_routes(routes, replies)
}

pub fn keyed_project() -> Project {
    KEYS.iter()
        .fold(Project::new(&[]), |project, (provider, name)| {
            project.with_env(name, &format!("{KEY}-{provider}"))
        })
}

pub fn kodr(project: &Project, provider: &str, server: &Server, arguments: &[&str]) -> Output {
    project.kodr(
        &[
            &["--provider", provider, "--base-url", &server.url],
            arguments,
        ]
        .concat(),
    )
}

#[test]
fn every_provider_keeps_the_contract() {
    for (provider, _) in KEYS {
        let (project, server) = (
            keyed_project(),
            server(provider, [write("a.txt", "a\n"), say("Done.")]),
        );
        let summary = kodr(
            &project,
            provider,
            &server,
            &["do it", "--model", "smol", "--json"],
        )
        .ok()
        .json();
        assert_eq!(
            json!([
                summary["provider"],
                summary["window"],
                summary["files"],
                summary["usage"]["total_tokens"]
            ]),
            json!([provider, 4096, ["a.txt"], 220])
        );
        for request in server.requests() {
            assert_has(
                &request.headers,
                &[&format!("authorization: bearer {KEY}-{provider}\r\n")],
            );
            assert_ne!(request.path, "/v1/models", "the model was named");
        }
        kodr(&project, provider, &server, &["models"])
            .ok()
            .prints(&["smol", "4096"]);
        kodr(&project, provider, &server, &["doctor", "--model", "smol"])
            .ok()
            .prints(&["Model: smol", "Window: 4096", "Tools:", "Rehearsal:"]);
        assert_eq!(server.chats().len(), 2);
    }
}

#[test]
fn azure_gets_its_query_after_the_path_and_its_key_in_its_own_header() {
    let server = Server::new(|request| {
        if request.raw.is_empty() {
            http(404, "")
        } else {
            say("Hi")
        }
    });
    let deployment = server.url.replace("/v1", "/openai/deployments/mine");
    for end in ["", "/", "/chat/completions"] {
        let url = format!("{deployment}{end}?api-version=2025-01-01&sig=hush");
        let output = keyed_project()
            .run(&server, &["say hi", "--base-url", &url])
            .ok();
        let request = server.requests().pop().unwrap();
        assert_eq!(
            request.path,
            "/openai/deployments/mine/chat/completions?api-version=2025-01-01&sig=hush"
        );
        assert_has(&request.headers, &[&format!("api-key: {KEY}-generic")]);
        let doctor = keyed_project()
            .run(&server, &["doctor", "--base-url", &url])
            .ok();
        assert_lacks(&(output.stderr + &doctor.stdout), &["hush", "api-version"]);
    }
    keyed_project().run(&server, &["say hi"]).ok();
    assert_lacks(&server.last_chat().headers, &["api-key"]);
}

#[test]
fn a_cost_paid_with_the_users_own_key_is_counted_once() {
    for (is_byok, code, cost) in [(true, 1, 0.75), (false, 0, 0.25)] {
        let details = json!({"upstream_inference_cost": 0.5});
        let usage =
            json!({"total_tokens": 9, "cost": 0.25, "is_byok": is_byok, "cost_details": details});
        let server = server(
            "openrouter",
            [call("list_files", json!({})).usage(usage), say("Done.")],
        );
        let arguments = ["do it", "--model", "smol", "--max-cost", "0.6", "--json"];
        let summary = kodr(&keyed_project(), "openrouter", &server, &arguments)
            .exits(code)
            .json();
        assert_eq!(summary["usage"]["cost"], cost);
    }
}

#[test]
fn a_later_reply_without_a_cost_stops_a_run_that_has_a_cost_limit() {
    let priced = call("list_files", json!({})).usage(json!({"total_tokens": 9, "cost": 0.1}));
    let fee_only = json!({"total_tokens": 9, "cost": 0, "is_byok": true});
    let server = Server::script([priced, write("a", "a").usage(fee_only), say("Done.")]);
    Project::new(&[])
        .run(&server, &["do it", "--max-cost", "5"])
        .exits(1)
        .says(&["reports no cost"]);
    assert_eq!(server.chats().len(), 2);
}

#[test]
fn what_a_provider_lacks_is_an_error_before_any_chat_request() {
    for (provider, arguments, message) in [
        (
            "generic",
            &["say hi", "--no-reasoning"][..],
            "no switch for reasoning",
        ),
        ("ollama", &["say hi", "--reasoning"], "cannot think"),
        (
            "ollama",
            &["say hi", "--context-window", "9000"],
            "OLLAMA_CONTEXT_LENGTH",
        ),
        (
            "lmstudio",
            &["say hi", "--context-window", "9000"],
            "kodr models load",
        ),
        (
            "lmstudio",
            &["say hi", "--model", "absent"],
            "it has nomic, big, smol",
        ),
        (
            "openrouter",
            &["say hi", "--model", "smol"],
            "OPENROUTER_API_KEY",
        ),
        ("ollama", &["models", "load", "smol"], "only LM Studio"),
    ] {
        let server = server(provider, []);
        kodr(&Project::new(&[]), provider, &server, arguments)
            .exits(2)
            .says(&[message]);
        assert!(server.chats().is_empty());
    }
    let no_tools = Server::with_routes(
        vec![(
            "/props",
            http(
                200,
                json!({"chat_template_caps": {"supports_tools": false}}),
            ),
        )],
        [],
    );
    kodr(
        &Project::new(&[]),
        "generic",
        &no_tools,
        &["say hi", "--model", "m", "--tools"],
    )
    .exits(2)
    .says(&["--no-tools"]);
}

#[test]
fn ollama_gets_a_bare_load_a_capped_reply_and_the_models_own_sampling() {
    let show = json!({"parameters": "temperature    0.6\ntop_p  0.95\nstop \"x\"", "capabilities": ["completion",
        "tools", "thinking"]});
    let routes = vec![
        ("/api/show", http(200, show)),
        ("/api/generate", http(200, "{}")),
        ("/api/ps", http(200, capture("ollama/ps.json"))),
    ];
    let server = Server::with_routes(routes, [say("Hi"), say("Hi")]);
    let project = Project::new(&[]).with_env("KODR_REASONING", "1");
    kodr(&project, "ollama", &server, &["say hi", "--model", "smol"])
        .ok()
        .says(&["small window", "OLLAMA_CONTEXT_LENGTH"]);
    assert_eq!(
        server
            .requests()
            .iter()
            .map(|r| &r.path[..])
            .collect::<Vec<_>>(),
        [
            "/api/show",
            "/api/generate",
            "/api/ps",
            "/v1/chat/completions"
        ]
    );
    let body = server.last_chat().body;
    assert_eq!(
        json!([body["temperature"], body["top_p"], body["reasoning_effort"]]),
        json!([0.6, 0.95, "medium"])
    );
    assert!((2500..3700).contains(&body["max_tokens"].as_u64().unwrap()));
    kodr(
        &project,
        "ollama",
        &server,
        &["say hi", "--model", "x:120b-Cloud", "--no-reasoning"],
    )
    .ok()
    .says(&["leaves this machine"]);
    assert_eq!(server.last_chat().body["reasoning_effort"], "none");
}

#[test]
fn openrouter_carries_the_privacy_settings_in_every_phase() {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 1, "cost": 0.1,
        "prompt_tokens_details": {"cached_tokens": 60}});
    let server = server(
        "openrouter",
        [
            write("a.txt", "a\n"),
            say("Done."),
            say("Fine."),
            say("- A lesson"),
        ]
        .map(|reply| reply.usage(usage.clone())),
    );
    let arguments = [
        "do it",
        "--model",
        "anthropic/x",
        "--review-model",
        "b/y",
        "--memory",
        "--openrouter-provider-only",
        "b,a",
        "--extra-body",
        r#"{"provider":{"sort":"price"}}"#,
    ];
    kodr(&keyed_project(), "openrouter", &server, &arguments)
        .ok()
        .says(&["Cost: $0.4000", "Cached: 240"]);
    let routing = json!({"zdr": true, "data_collection": "deny", "order": ["b", "a"], "only": ["b", "a"],
        "allow_fallbacks": false, "sort": "price"});
    assert_eq!(
        server
            .chats()
            .iter()
            .map(|request| &request.body["provider"])
            .collect::<Vec<_>>(),
        [&routing; 4]
    );
    assert_eq!(
        server.last_chat().body["cache_control"],
        json!({"type": "ephemeral"})
    );

    let refusing = Server::script([http(
        404,
        json!({"error": {"message": "No endpoints found matching your data policy"}}),
    )]);
    kodr(
        &keyed_project(),
        "openrouter",
        &refusing,
        &["do it", "--model", "a/b", "--openrouter-no-zdr"],
    )
    .exits(1)
    .says(&["--openrouter-allow-data-collection"]);
    assert_eq!(
        refusing.last_chat().body["provider"],
        json!({"data_collection": "deny"})
    );
}

#[test]
fn a_placeholder_key_is_not_blanked_out_of_files() {
    let project = Project::new(&[]).with_env("LM_API_TOKEN", "lm-studio");
    project
        .run(
            &Server::script([write("a.py", "key = 'lm-studio'"), say("Done.")]),
            &["do it", "--yes"],
        )
        .ok();
    assert_eq!(project.read("a.py"), "key = 'lm-studio'");
}

#[test]
fn keys_appear_in_no_output_saved_file_or_child() {
    let project = keyed_project();
    project.write("notes.txt", format!("{KEY}-ollama"));
    let server = Server::script([
        command("env; cat /proc/$PPID/environ"),
        read("notes.txt"),
        http(401, json!({"error": format!("bad key {KEY}-generic")})),
    ]);
    let output = project
        .run(&server, &["do it", "--yes"])
        .exits(1)
        .says(&["bad key [redacted:"]);
    assert_lacks(
        &[
            output.stdout,
            output.stderr,
            server.last_chat().raw,
            project.run(&server, &["doctor"]).stdout,
        ]
        .concat(),
        &[KEY],
    );
    project.shell(&format!("grep -r {KEY} .kodr")).exits(1);
}
