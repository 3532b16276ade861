//! Finding the model and its window, from whatever a server lists.

use crate::providers::{keyed_project, kodr, lmstudio_models, server};
use crate::support::*;

#[test]
fn without_a_name_the_loaded_chat_model_is_used() {
    for (provider, model) in [
        ("lmstudio", "smol"),
        ("ollama", "smol:latest"),
        ("generic", "smol"),
    ] {
        let server = server(provider, [say("Hi")]);
        kodr(&Project::new(&[]), provider, &server, &["say hi"]).ok();
        assert_eq!(server.last_chat().body["model"], model);
    }
    let nothing_loaded =
        Server::with_routes(vec![("/api/v0/models", lmstudio_models(&["nomic"]))], []);
    kodr(&Project::new(&[]), "lmstudio", &nothing_loaded, &["say hi"])
        .exits(2)
        .says(&["--model: big, smol"]);
    let unfit = json!({"models": [{"name": "gpt-oss:120b-cloud"}, {"name": "nomic-embed-text:latest"},
        {"name": "x:y", "remote_host": "h"}]});
    kodr(
        &Project::new(&[]),
        "ollama",
        &Server::with_routes(vec![("/api/tags", http(200, unfit))], []),
        &["say hi"],
    )
    .exits(1)
    .says(&["no local chat model"]);
}

#[test]
fn every_shape_of_list_gives_the_model_and_its_window() {
    let other = json!({"id": "other", "context_length": 999, "capabilities": ["odd"]});
    for (list, name) in [
        (
            json!({"data": [{"id": "x", "max_model_len": 40000, "meta": null}, other]}),
            "x",
        ),
        (
            json!({"data": [{"id": "x", "context_window": 40000, "max_model_len": null}, other]}),
            "x",
        ),
        (
            json!({"data": [{"id": "x", "meta": {"n_ctx": 40000, "n_ctx_train": 90000}}, 7, other]}),
            "x",
        ),
        (
            json!({"data": [{"id": "models/x", "context_length": 40000}]}),
            "x",
        ),
        (
            json!([{"id": "paint", "type": "image"}, {"id": "o/x", "type": "chat", "context_length": 40000}]),
            "o/x",
        ),
        (
            json!({"data": [
                {"id": "ocr", "max_context_length": 5, "capabilities": {"completion_chat": false}},
                {"id": "x-2501", "aliases": ["x-latest"], "max_context_length": 40000},
            ]}),
            "x-latest",
        ),
    ] {
        let server = Server::with_routes(
            vec![("/v1/models", http(200, &list))],
            [say("Hi"), say("Hi")],
        );
        for naming in [&["--model", name][..], &[]] {
            let arguments = [&["say hi", "--json"], naming].concat();
            let summary = kodr(&Project::new(&[]), "generic", &server, &arguments)
                .ok()
                .json();
            assert_eq!(summary["window"], 40000, "{list} with {naming:?}");
        }
    }
}

#[test]
fn a_router_is_asked_about_one_model_and_loads_no_other() {
    let properties = |window: u32, has_tools: bool, has_calls: bool| {
        let template = json!({"supports_tools": has_tools, "supports_tool_calls": has_calls});
        http(
            200,
            json!({"default_generation_settings": {"n_ctx": window}, "chat_template_caps": template}),
        )
    };
    let list = json!({"data": [
        {"id": "org/idle:Q4", "status": {"value": "unloaded"}},
        {"id": "ready", "status": {"value": "loaded"}, "meta": {"n_ctx": 20000}},
    ]});
    let routes = vec![
        (
            "/props",
            http(
                200,
                json!({"role": "router", "default_generation_settings": {"n_ctx": 0}}),
            ),
        ),
        ("/v1/models", http(200, list)),
        (
            "/props?model=ready&autoload=false",
            properties(20000, true, false),
        ),
        (
            "/props?model=org%2Fidle%3AQ4",
            properties(30000, false, false),
        ),
    ];
    let (project, server) = (
        Project::new(&[]),
        Server::with_routes(routes, [say("Hi"), say("Hi")]),
    );

    let found = kodr(&project, "generic", &server, &["say hi", "--json"])
        .ok()
        .says(&["drops its tool calls"])
        .json();
    assert_eq!(
        json!([found["model"], found["window"]]),
        json!(["ready", 20000])
    );
    assert!(
        server
            .requests()
            .iter()
            .all(|request| !request.path.contains("idle"))
    );

    let arguments = ["say hi", "--json", "--model", "org/idle:Q4"];
    let named = kodr(&project, "generic", &server, &arguments)
        .ok()
        .says(&["cannot call tools"])
        .json();
    assert_eq!(named["window"], 30000);
}

#[test]
fn a_failed_probe_never_ends_a_run_that_names_its_model() {
    for (provider, window) in [
        ("lmstudio", "4,096"),
        ("ollama", "4,096"),
        ("openrouter", "8,192"),
        ("generic", "8,192"),
    ] {
        let server = Server::new(|request| {
            if request.path.ends_with("completions") {
                say("Hi")
            } else {
                http(200, json!({"error": "Unexpected endpoint or method."}))
            }
        });
        kodr(
            &keyed_project(),
            provider,
            &server,
            &["say hi", "--model", "m"],
        )
        .ok()
        .says(&[&format!("assuming {window} tokens")]);
    }
}

#[test]
fn a_providers_name_may_be_in_any_case() {
    let project = Project::new(&[(
        "../home/.config/kodr/config.json",
        r#"{"provider": "GENERIC", "model": "kept"}"#,
    )]);
    let server = server("generic", [say("Hi")]);
    kodr(&project, "Generic", &server, &["say hi"]).ok();
    assert_eq!(server.last_chat().body["model"], "kept");
}

#[test]
fn a_server_that_is_still_loading_is_waited_for() {
    let loading_for = |mut requests: u32| {
        Server::new(move |request| match request.path.as_str() {
            _ if requests > 0 => {
                requests -= 1;
                http(503, crate::wire::capture("llama/loading.json"))
            }
            "/props" => http(
                200,
                json!({"default_generation_settings": {"n_ctx": 23456}}),
            ),
            "/v1/models" => http(200, json!({"data": [{"id": "m"}]})),
            _ => say("Hi"),
        })
    };
    let project = Project::new(&[]);
    let run = |server: Server, arguments: &[&str]| {
        crate::providers::kodr(&project, "generic", &server, arguments)
    };
    for arguments in [&["say hi"][..], &["say hi", "--model", "m"]] {
        run(loading_for(2), arguments)
            .ok()
            .says(&["to load its model"]);
        assert_eq!(project.summary()["window"], 23456);
    }
    run(loading_for(u32::MAX), &["say hi", "--timeout", "1"])
        .exits(1)
        .says(&["Loading model"]);
}

#[test]
fn an_adapter_has_the_window_of_its_parent() {
    let adapter = json!({"id": "sql", "parent": "base", "max_model_len": null});
    let list = json!({"data": [{"id": "base", "max_model_len": 31000}, adapter]});
    let server = Server::with_routes(vec![("/v1/models", http(200, list))], [say("Hi")]);
    let project = Project::new(&[]);
    crate::providers::kodr(&project, "generic", &server, &["say hi", "--model", "sql"]).ok();
    assert_eq!(project.summary()["window"], 31000);
}
