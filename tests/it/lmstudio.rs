//! LM Studio's loading and unloading, against a simulation of its REST API, and of `lms` for versions before 0.4.

use crate::providers::{kodr, lmstudio_models};
use crate::support::*;

/// A loaded copy: its model's key, its own id and its window.
type Instance = (String, String, u64);

fn library(loaded: &[Instance]) -> Reply {
    let model = |key: &str, options: Value| {
        let copies = loaded.iter().filter(|(of, ..)| of == key);
        let copies: Vec<Value> = copies
            .map(|(_, id, size)| json!({"id": id, "config": {"context_length": size}}))
            .collect();
        let capabilities = json!({"reasoning": {"allowed_options": options}});
        json!({"key": key, "type": "llm", "max_context_length": 131072, "loaded_instances": copies,
            "capabilities": capabilities})
    };
    let embedder =
        json!({"key": "nomic", "type": "embedding", "loaded_instances": [{"id": "nomic"}]});
    http(
        200,
        json!({"models": [embedder, model("big", json!(["on"])), model("smol", json!(["off", "on"]))]}),
    )
}

/// A copy whose id is "stuck" is never unloaded, though the answer says that it is.
fn studio(loaded: &[(&str, &str)], mut replies: Vec<Reply>) -> Server {
    let mut loaded: Vec<Instance> = loaded
        .iter()
        .map(|(key, id)| (key.to_string(), id.to_string(), 12000))
        .collect();
    Server::new(move |request| match request.path.as_str() {
        "/api/v1/models" => library(&loaded),
        "/api/v1/models/load" => {
            let key = request.body["model"].as_str().unwrap().to_owned();
            loaded.push((
                key.clone(),
                key.clone(),
                request.body["context_length"].as_u64().unwrap_or(8192),
            ));
            http(200, json!({"instance_id": key, "status": "loaded"}))
        }
        "/api/v1/models/unload" => {
            loaded.retain(|(_, id, _)| request.body["instance_id"] != *id || id == "stuck");
            http(200, &request.raw)
        }
        "/v1/chat/completions" => replies.remove(0),
        _ => http(200, json!({"error": "Unexpected endpoint or method."})),
    })
}

/// The bodies of the requests to load and to unload.
fn changes(server: &Server) -> Value {
    let requests = server.requests().into_iter();
    requests
        .filter(|request| request.path.ends_with("load"))
        .map(|request| request.body)
        .collect()
}

#[test]
fn lmstudio_loads_a_named_model_and_unloads_no_other() {
    let (project, server) = (
        Project::new(&[]),
        studio(&[("big", "big")], vec![say("Hi")]),
    );
    let run = |arguments: &[&str]| kodr(&project, "lmstudio", &server, arguments);
    run(&["say hi", "--model", "SMOL", "--context-window", "20000"])
        .ok()
        .says(&["131,072"]);
    assert_eq!(project.summary()["window"], 20000);
    run(&["models", "load", "big"]).ok();
    run(&["models", "load", "big", "--context-window", "9000"])
        .exits(1)
        .says(&["another window"]);
    run(&["models", "load", "bug"])
        .exits(2)
        .says(&["it has nomic, big, smol"]);
    assert_eq!(
        changes(&server),
        json!([{"model": "smol", "context_length": 20000}])
    );
}

#[test]
fn unloading_goes_by_exact_id_and_a_miss_is_no_success() {
    let server = studio(
        &[
            ("smol", "smol:2"),
            ("smol", "smol:3"),
            ("smol", "mine"),
            ("big", "stuck"),
        ],
        vec![],
    );
    let run = |arguments: &[&str]| kodr(&Project::new(&[]), "lmstudio", &server, arguments);
    run(&["models"])
        .ok()
        .prints(&["smol:2", "mine", "12000", "embedding"]);
    run(&["models", "unload", "MINE"]).ok();
    assert_eq!(changes(&server), json!([{"instance_id": "mine"}]));
    run(&["models", "unload", "smol"]).ok();
    assert_eq!(changes(&server)[2], json!({"instance_id": "smol:3"}));
    for (name, code, message) in [
        ("smol", 1, "not loaded"),
        ("smo", 2, "no model smo"),
        ("stuck", 1, "still loaded"),
    ] {
        assert_eq!(
            run(&["models", "unload", name])
                .exits(code)
                .says(&[message])
                .stdout,
            ""
        );
    }
}

#[test]
fn a_load_that_the_list_does_not_show_is_no_success() {
    let routes = vec![
        ("/api/v1/models", library(&[])),
        ("/api/v1/models/load", http(200, "{}")),
    ];
    let server = Server::with_routes(routes, []);
    kodr(
        &Project::new(&[]),
        "lmstudio",
        &server,
        &["models", "load", "big"],
    )
    .exits(1)
    .says(&["did not load big"]);
}

#[test]
fn the_users_model_is_restored_even_after_a_failed_review() {
    let server = studio(
        &[("smol", "smol:2")],
        vec![write("a.txt", "a\n"), say("Done."), http(403, "no")],
    );
    let project = Project::new(&[]);
    kodr(
        &project,
        "lmstudio",
        &server,
        &["do it", "--model", "Smol", "--review-model", "big"],
    )
    .ok()
    .prints(&["+++ a.txt"])
    .says(&["the review step did not finish"]);
    assert_has(
        &project.summary()["unfinished"].to_string(),
        &["review", "403"],
    );
    assert_eq!(
        changes(&server),
        json!([{"instance_id": "smol:2"}, {"model": "big"}, {"instance_id": "big"}, {"model": "smol",
            "context_length": 12000}])
    );
}

#[test]
fn reasoning_is_switched_where_the_model_allows() {
    let server = studio(&[("smol", "smol")], vec![say("Hi"); 3]);
    let run = |arguments: &[&str]| kodr(&Project::new(&[]), "lmstudio", &server, arguments);
    for (flag, effort) in [
        ("--reasoning", json!("medium")),
        ("--no-reasoning", json!("none")),
        ("--json", json!(null)),
    ] {
        run(&["say hi", flag]).ok();
        assert_eq!(server.last_chat().body["reasoning_effort"], effort);
    }
    run(&["say hi", "--model", "big", "--no-reasoning"])
        .exits(2)
        .says(&["cannot stop thinking"]);
    assert_eq!(changes(&server), json!([]));
}

#[test]
fn an_old_server_is_driven_through_lms_at_its_own_port() {
    // The loaded models are the files that this makes and removes. Like the real one, it never fails.
    let lms = "#!/bin/sh\necho \"$@\" >> ~/lms.log\ncase $1 in load) touch ~/$2;; unload) rm ~/$2;; esac\nexit 0\n";
    let project = Project::new(&[("../bin/lms", lms), ("../home/big/cannot-be-removed", "")]);
    project.shell("chmod +x ../bin/lms").ok();
    let path = format!(
        "{}/bin:{}",
        project.outside.display(),
        std::env::var("PATH").unwrap()
    );
    let (home, project) = (project.home.clone(), project.with_env("PATH", &path));
    let server = Server::new(move |request| match request.path.as_str() {
        "/api/v0/models" => {
            let loaded: Vec<&str> = ["big", "smol"]
                .into_iter()
                .filter(|id| home.join(id).exists())
                .collect();
            lmstudio_models(&loaded)
        }
        "/v1/chat/completions" => say("Hi"),
        _ => http(200, json!({"error": "Unexpected endpoint or method."})),
    });
    let run = |arguments: &[&str]| kodr(&project, "lmstudio", &server, arguments);
    run(&["say hi", "--model", "smol", "--context-window", "4096"]).ok();
    run(&["models", "unload", "smol"]).ok();
    let address = server
        .url
        .replace("http://", "--host ")
        .replace(':', " --port ")
        .replace("/v1", "");
    assert_eq!(
        project.read("../home/lms.log"),
        format!("load smol -y --context-length 4096 {address}\nunload smol {address}\n")
    );
    run(&["models", "unload", "big"])
        .exits(1)
        .says(&["still loaded"]);
}

#[test]
fn another_variant_or_a_smaller_window_is_not_what_was_asked_for() {
    let mut copies = json!([]);
    let server = Server::new(move |request| {
        if request.path.ends_with("/load") {
            copies = json!([{"id": "q", "config": {"context_length": 4096}}]);
        }
        let model = json!({"key": "q", "variants": ["q@q4", "q@q8"], "selected_variant": "q@q4",
            "loaded_instances": copies});
        http(200, json!({"models": [model]}))
    });
    let run = |arguments: &[&str]| kodr(&Project::new(&[]), "lmstudio", &server, arguments);
    run(&["models", "load", "q", "--context-window", "9000"])
        .exits(1)
        .says(&["4096, not 9000"]);
    run(&["models", "load", "q@q4"]).ok();
    run(&["models", "load", "q@q8"])
        .exits(1)
        .says(&["another variant"]);
    run(&["models", "unload", "q@q8"])
        .exits(1)
        .says(&["not loaded"]);
    assert_eq!(
        changes(&server),
        json!([{"model": "q", "context_length": 9000}])
    );
}
