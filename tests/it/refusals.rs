//! How replies end and what servers refuse: a row for each row of the tables in `model/`.

use crate::support::*;

pub fn refusal(status: u16, message: &str) -> Reply {
    http(status, json!({"error": {"message": message}}))
}

fn coded(status: u16, field: &str, label: &str) -> Reply {
    http(status, json!({"error": {"message": "No.", field: label}}))
}

#[test]
fn a_reply_is_finished_only_if_its_reason_says_so() {
    let finished = [
        "stop",
        "STOP",
        "tool_calls",
        "function_call",
        "eos",
        "eos_token",
        "stop_sequence",
        "end_turn",
        "tool_use",
    ];
    for reason in finished {
        let server = Server::script([say("Whole.").finish(reason)]);
        assert_eq!(
            Project::new(&[]).run(&server, &["say hi"]).ok().stdout,
            "Whole.\n"
        );
    }
    for (reasons, message) in [
        (
            &[
                "length",
                "MAX_TOKENS",
                "max_output_tokens",
                "model_length",
                "model_context_window_exceeded",
            ][..],
            "length limit",
        ),
        (
            &[
                "MALFORMED_FUNCTION_CALL",
                "function_call_filter: MALFORMED_FUNCTION_CALL",
            ],
            "broken tool call",
        ),
        (
            &[
                "content_filter",
                "SAFETY",
                "RECITATION",
                "PROHIBITED_CONTENT",
                "refusal",
            ],
            "withheld",
        ),
        (
            &[
                "error",
                "abort",
                "insufficient_system_resource",
                "newly_invented",
                "stopped by kodr",
            ],
            "does not mean finished",
        ),
    ] {
        for &reason in reasons {
            let (project, server) = (
                Project::new(&[]),
                Server::new(move |_| write("a", "a").finish(reason)),
            );
            project
                .run(&server, &["do it", "--yes", "--tools", "--retries", "0"])
                .exits(1)
                .says(&[message]);
            assert!(!project.has("a"), "{reason}");
        }
    }
    let (cut, closing) = (
        event(json!({"content": "Hal"}), Some("length")),
        event(json!({}), Some("stop")),
    );
    let server = Server::script([stream(&[&cut, &closing], End::Clean), say("Whole.")]);
    assert_eq!(
        Project::new(&[]).run(&server, &["say hi"]).ok().stdout,
        "Whole.\n"
    );
}

#[test]
fn every_overflow_message_leads_to_a_smaller_request() {
    let messages = [
        "request (9000 tokens) exceeds the available context size (8192 tokens)",
        "Your input exceeds the context window of this model.",
        "This model's maximum context length is 4096 tokens. Lower 'max_tokens'.",
        "the prompt is longer than the context length",
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
        "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4097.",
        "Context size has been exceeded.",
        "Trying to keep the first 9000 tokens when context the overflows.",
        "n_keep (9000) >= n_ctx (4096)",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "prompt is too long: 9000 tokens > 8000 maximum",
    ];
    let gemini = json!([{"error": {"message": "The input token count exceeds the maximum number of tokens allowed"}}]);
    let upstream = json!({"error": {"message": "Provider returned error",
        "metadata": {"error_type": "context_length_exceeded"}}});
    let others = [
        coded(400, "type", "exceed_context_size_error"),
        http(400, upstream),
        http(400, &gemini),
        http(200, &gemini),
        stream(
            &[
                &event(json!({"content": "So"}), None),
                "data: {\"error\":\"Reached context length of 9 tokens\"}\n\n",
            ],
            End::Clean,
        ),
    ];
    for overflow in messages
        .map(|message| refusal(400, message))
        .into_iter()
        .chain(others)
    {
        let project = Project::new(&[("big.txt", &"some words on a line\n".repeat(1000))]);
        let server = Server::script([overflow, say("Done.")]);
        project
            .run(&server, &["do it", "--file", "big.txt", "--retries", "0"])
            .ok();
        assert!(server.chats()[1].raw.len() < server.chats()[0].raw.len() / 2);
    }
}

#[test]
fn a_call_that_the_server_could_not_read_is_asked_for_again() {
    let groq = json!({"error": {"message": "Failed.", "code": "tool_use_failed", "failed_generation": "--jinja"}});
    for garbled in [
        http(400, &groq),
        stream(&[&format!("data: {groq}\n\n")], End::Clean),
        refusal(500, "error parsing tool call: raw='{'"),
    ] {
        let server = Server::script([garbled.clone(), say("Done.")]);
        Project::new(&[])
            .run(&server, &["do it", "--retries", "0"])
            .ok();
        assert_has(server.last_chat().last(), &["malformed"]);
        let endless = Server::new(move |_| garbled.clone());
        Project::new(&[])
            .run(&endless, &["do it", "--tools"])
            .exits(1)
            .says(&["broken tool call"]);
    }
}

#[test]
fn a_wait_in_the_body_is_kept() {
    let quota = |delay: &str| {
        http(
            429,
            json!([{"error": {"message": "quota", "details": [{}, {"retryDelay": delay}]}}]),
        )
    };
    let server = Server::script([
        quota("0.01s"),
        refusal(429, "Please try again in 20ms. Visit the console."),
        refusal(429, "Please try again in 0.03s."),
        quota("4000s"),
    ]);
    Project::new(&[])
        .run(&server, &["do it", "--retries", "4"])
        .exits(1)
        .says(&[
            "retry 1 in 0.01 s",
            "retry 2 in 0.02 s",
            "retry 3 in 0.03 s",
            "4000 seconds",
        ]);
}

#[test]
fn an_error_shows_its_cause_and_advice_that_fits() {
    let upstream = |raw: Value| {
        let metadata = json!({"provider_name": "Acme", "raw": raw});
        http(
            400,
            json!({"error": {"message": "Provider returned error", "metadata": metadata}}),
        )
    };
    let (wrong_url, privacy, no_image) = (
        "Check --base-url",
        "--openrouter-no-zdr",
        "Leave the image out",
    );
    for (failure, expected) in [
        (
            upstream(json!("{\"error\":{\"message\":\"Bad schema\"}}")),
            "error: Acme: Bad schema\"",
        ),
        (upstream(json!("Bad schema")), "error: Acme: Bad schema\""),
        (
            upstream(json!({"message": "Bad schema"})),
            "error: Acme: Bad schema\"",
        ),
        (
            http(404, json!({"error": "Roles must alternate"})),
            "Roles must alternate",
        ),
        (
            http(404, json!({"error": "Unknown filter in the template"})),
            "Unknown filter",
        ),
        (refusal(400, "Unknown model: coder-tools-7b"), "kodr models"),
        (http(404, "Not Found"), wrong_url),
        (http(404, "<html>Nothing here</html>"), wrong_url),
        (http(404, json!({"detail": "Not Found"})), wrong_url),
        (refusal(404, "File Not Found"), wrong_url),
        (refusal(404, "Resource not found"), wrong_url),
        (refusal(404, "404 page not found"), wrong_url),
        (refusal(404, "Invalid URL (POST /x)"), wrong_url),
        (refusal(404, "Unknown request URL: POST /x"), wrong_url),
        (
            refusal(404, "no Route matched with those values"),
            wrong_url,
        ),
        (refusal(405, "Method Not Allowed"), wrong_url),
        (refusal(404, "No endpoints found"), privacy),
        (refusal(404, "No allowed providers are available"), privacy),
        (refusal(404, "Nothing meets your data policy"), privacy),
        (coded(503, "code", "no_endpoints"), privacy),
        (
            http(
                404,
                json!({"error": {"availability": {"code": "privacy_restricted"}}}),
            ),
            privacy,
        ),
        (
            refusal(404, "No endpoints found that support image input"),
            no_image,
        ),
        (refusal(500, "image input is not supported"), no_image),
        (
            refusal(400, "x does not support multimodal requests"),
            no_image,
        ),
        (refusal(400, "x does not support images"), no_image),
        (coded(429, "code", "insufficient_quota"), "Add credit"),
        (refusal(402, "Unknown balance"), "Add credit"),
    ] {
        let server = Server::script([failure]);
        let output = Project::new(&[])
            .run(&server, &["do it"])
            .exits(1)
            .says(&[expected]);
        assert_eq!(
            output.stderr.contains("--base-url"),
            expected == wrong_url,
            "{}",
            output.stderr
        );
        assert_eq!(server.chats().len(), 1, "{expected}");
    }
}

#[test]
fn a_message_beside_a_delta_is_read_once() {
    let both = |delta: &str, message: &str, finish: Option<&str>| {
        let choice = json!({"delta": {"content": delta}, "message": {"content": message}, "finish_reason": finish});
        json!({"choices": [choice]})
    };
    let chunks = [
        both("H", "H", None),
        both("i", "Hi", None),
        both("", "Hi", Some("stop")),
    ];
    let events = chunks.map(|chunk| format!("data: {chunk}\n\n")).concat();
    for reply in [http(200, both("", "Hi", Some("stop"))), http(200, events)] {
        let output = Project::new(&[]).run(&Server::script([reply]), &["say hi"]);
        assert_eq!(output.ok().stdout, "Hi\n");
    }
}
