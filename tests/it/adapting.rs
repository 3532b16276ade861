//! Learning from a refusal: the request is changed once, the user is told, and the change lasts.

use crate::refusals::refusal;
use crate::support::*;

fn list() -> Reply {
    call("list_files", json!({}))
}

#[test]
fn a_refusal_of_tools_leads_to_plain_code_unless_the_user_wants_tools() {
    for refused in [
        refusal(400, "library/x:latest does not support tools"),
        refusal(404, "No endpoints found that support tool use."),
        http(
            400,
            json!({"object": "error", "message": "\"auto\" tool choice requires --enable-auto-tool-choice"}),
        ),
        refusal(500, "tools param requires --jinja flag"),
        refusal(400, "x does not support Function Calling"),
        refusal(400, "Function calling is not enabled for models/x"),
        refusal(400, "`tool calling` is not supported with this model"),
        refusal(400, "Unrecognized request argument supplied: tools"),
    ] {
        let server = Server::new(move |request| match request.body["tools"] {
            Value::Null => say("a.py\n```python\nx = 1\n```\n"),
            _ => refused.clone(),
        });
        let project = Project::new(&[]);
        project
            .run(&server, &["make a.py", "--tools"])
            .exits(1)
            .says(&["Use --no-tools"]);
        assert_eq!(server.chats().len(), 1);
        project
            .run(&server, &["make a.py", "--yes", "--test", "test -e a.py"])
            .ok()
            .says(&["plain code"]);
        assert_eq!(
            (server.chats().len(), project.read("a.py")),
            (3, "x = 1\n".into())
        );
    }
}

#[test]
fn a_refused_field_is_changed_once_with_a_notice() {
    let pydantic = |path: Value| {
        let detail =
            json!({"type": "extra_forbidden", "loc": path, "input": "maximum context length"});
        http(
            422,
            json!({"object": "error", "message": {"detail": [detail]}}),
        )
    };
    let openai = json!({"error": {"message": "Use 'max_completion_tokens'.", "param": "max_tokens",
        "code": "unsupported_parameter"}});
    for (field, refused) in [
        ("max_tokens", http(400, openai)),
        ("stream_options", refusal(400, "Ungültig: stream_options")),
        ("stream_options", refusal(200, "bad field `stream_options`")),
        (
            "stream_options",
            pydantic(json!(["body", "stream_options", "include_usage"])),
        ),
        (
            "stream_options",
            refusal(
                400,
                "Unrecognized request argument supplied: stream_options",
            ),
        ),
        (
            "stream_options",
            http(
                400,
                json!([{"error": {"message": "Unknown name \"stream_options\""}}]),
            ),
        ),
        (
            "temperature",
            refusal(400, "'temperature' does not support 0.5 with this model"),
        ),
        ("top_p", refusal(400, "unexpected keyword argument 'top_p'")),
        (
            "reasoning_content",
            pydantic(json!([
                "body",
                "messages",
                2,
                "assistant",
                "reasoning_content"
            ])),
        ),
        (
            "mood",
            refusal(400, "messages.2: property 'mood' is not allowed"),
        ),
        (
            "seal",
            http(
                422,
                json!({"detail": "seal: Extra inputs are not permitted"}),
            ),
        ),
    ] {
        let sealed = json!([{"id": "a", "function": {"name": "list_files", "arguments": "{}"}, "seal": "S"}]);
        let first = deltas(vec![
            json!({"reasoning_content": "Hm", "mood": "calm", "tool_calls": sealed}),
        ]);
        let mut script = [first, write("a", "a"), say("Done."), say("Fine.")].into_iter();
        let has_field = move |request: &Request| request.raw.contains(&format!("\"{field}\":"));
        let server = Server::new(move |request| {
            if has_field(request) {
                refused.clone()
            } else {
                script.next().unwrap()
            }
        });
        let tuning = [
            "--max-output-tokens",
            "700",
            "--temperature",
            "0.5",
            "--extra-body",
            "{\"top_p\":0.9}",
        ];
        let output = Project::new(&[])
            .run(
                &server,
                &[&["do it", "--review", "--retries", "0"], &tuning[..]].concat(),
            )
            .ok();
        assert_eq!(
            output
                .stderr
                .matches(&format!("does not take {field}"))
                .count(),
            1,
            "{}",
            output.stderr
        );
        assert_eq!(server.chats().len(), 5, "{field}");
        let cap = if field == "max_tokens" {
            "max_completion_tokens"
        } else {
            "max_tokens"
        };
        assert_eq!(server.last_chat().body[cap], 700);
    }
}

#[test]
fn what_was_learnt_lasts_for_a_chat_and_reaches_the_reviewer() {
    let mut files = 0..;
    let server = Server::new(move |request| {
        let is_reviewer = request.body["model"] == "judge";
        if request.body["stream_options"].is_object() {
            refusal(400, "unsupported: stream_options")
        } else if is_reviewer && request.body["temperature"].is_number() {
            refusal(400, "unsupported: temperature")
        } else if is_reviewer || request.messages().last().unwrap()["role"] == "tool" {
            say("Done.")
        } else {
            write(&files.next().unwrap().to_string(), "x")
        }
    });
    let project = Project::new(&[("../typed", "first task\nsecond task\n")]);
    let mut chat = project.command(
        &server,
        &[
            "chat",
            "--dry-run",
            "--review-model",
            "judge",
            "--temperature",
            "1",
        ],
    );
    chat.stdin(std::fs::File::open(project.outside.join("typed")).unwrap());
    let output = finish(chat.spawn().unwrap()).ok();
    assert_eq!(
        output.stderr.matches("does not take").count(),
        2,
        "{}",
        output.stderr
    );
    let chats = server.chats();
    assert_eq!(
        (chats.len(), &chats[6].body["temperature"]),
        (8, &json!(1.0))
    );
}

#[test]
fn a_server_that_will_not_stream_is_asked_for_whole_replies() {
    let unverified = json!({"error": {"message": "Verify your organization.", "param": "stream",
        "code": "unsupported_value"}});
    let server = Server::script([http(400, unverified), say("Hi")]);
    Project::new(&[])
        .run(&server, &["say hi"])
        .ok()
        .says(&["asked for whole"]);
    let body = server.last_chat().body;
    assert_eq!(
        json!([body["stream"], body["stream_options"]]),
        json!([false, null])
    );
}

#[test]
fn adapting_comes_to_an_end_and_spares_the_users_own_fields() {
    let run = |message: &'static str, arguments: &[&str]| {
        let server = Server::new(move |_| refusal(400, message));
        Project::new(&[])
            .run(&server, &[&["do it"], arguments].concat())
            .exits(1)
            .says(&[message]);
        server.chats().len()
    };
    assert_eq!(run("unsupported: stream_options", &[]), 2);
    assert_eq!(
        run(
            "unsupported: max_tokens, max_completion_tokens",
            &["--max-output-tokens", "99"]
        ),
        2
    );
    assert_eq!(
        run("unsupported: store", &["--extra-body", "{\"store\":false}"]),
        1
    );
    assert_eq!(
        run("temperature must be under 2", &["--temperature", "1"]),
        1
    );
}

#[test]
fn a_missing_reasoning_field_is_supplied() {
    for message in [
        "The `reasoning_content` must be passed back",
        "Missing `reasoning_content` field",
    ] {
        let server = Server::script([list(), refusal(400, message), say("Done.")]);
        Project::new(&[])
            .run(&server, &["do it"])
            .ok()
            .says(&["wants reasoning_content"]);
        assert_eq!(server.last_chat().messages()[2]["reasoning_content"], "");
    }
}

#[test]
fn a_small_default_cap_is_raised_but_no_other() {
    let cut = |tokens: u32| {
        say("Hal")
            .finish("length")
            .usage(json!({"prompt_tokens": 600, "completion_tokens": tokens}))
    };
    let caps = |server: &Server| -> Value {
        server
            .chats()
            .iter()
            .map(|chat| chat.body["max_tokens"].clone())
            .collect()
    };
    for tokens in [128, 256, 512, 1024, 2048, 4096] {
        let server = Server::script([cut(tokens), list(), say("Done.")]);
        Project::new(&[])
            .run(&server, &["do it", "--retries", "0"])
            .ok()
            .says(&[&format!("at {tokens} tokens")]);
        assert_eq!(caps(&server), json!([null, 8192, 8192]));
        assert_eq!(server.chats()[0].messages(), server.chats()[1].messages());
    }
    for (script, arguments, expected) in [
        (vec![cut(700)], &[][..], json!([null, null])),
        (
            vec![cut(512)],
            &["--max-output-tokens", "512"],
            json!([512, 512]),
        ),
        (
            vec![cut(512), refusal(400, "max_tokens is over 512"), cut(512)],
            &[],
            json!([null, 8192, null, null]),
        ),
    ] {
        let server = Server::script(script.into_iter().chain([say("Done.")]));
        Project::new(&[])
            .run(&server, &[&["do it"], arguments].concat())
            .ok()
            .says(&["length limit"]);
        assert_eq!(caps(&server), expected);
    }
}

#[test]
fn the_prompt_for_plain_code_has_no_path_to_copy() {
    let server = Server::script([say("Hi")]);
    Project::new(&[])
        .run(&server, &["say hi", "--no-tools"])
        .ok();
    let chat = server.last_chat();
    let mut words = chat.messages()[0]["content"]
        .as_str()
        .unwrap()
        .split_whitespace();
    assert_eq!(
        words.find(|word| word.trim_end_matches('.').contains(['/', '.'])),
        None
    );
}

#[test]
fn a_refusal_is_remembered_when_a_chat_changes_its_model() {
    let server = Server::new(|request| match request.body["stream_options"] {
        Value::Null => say("Hi"),
        _ => refusal(400, "Unknown field stream_options"),
    });
    crate::chat::piped(
        &Project::new(&[]),
        &server,
        &["chat"],
        "say hi\n/model other\nagain\n",
    );
    assert_eq!(server.last_chat().body["model"], "other");
    assert_eq!(server.chats().len(), 3);
}
