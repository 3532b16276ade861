//! What a server gets back of its own replies: parts, reasoning, signatures, and fields that kodr does not know.

use crate::providers::{keyed_project, kodr, server};
use crate::support::*;

fn reading(n: usize, mut delta: Value, mut call: Value) -> Reply {
    call["id"] = json!(format!("call{n}"));
    call["function"]["name"] = json!("read_file");
    call["function"]["arguments"] = json!(format!("{{\"path\":\"{n}.txt\"}}"));
    delta["tool_calls"] = json!([call]);
    deltas(vec![delta]).usage(json!(null))
}

/// Reads enough to need compaction, and then goes on with `-c`. Returns every request.
fn long_conversation(provider: &str, reply: fn(usize) -> Reply) -> Vec<Request> {
    let project = keyed_project();
    for n in 0..8 {
        project.write(
            &format!("{n}.txt"),
            format!("line of file {n} with a few words\n").repeat(200),
        );
    }
    let mut turns = 0..8;
    let server = Server::new(move |request| {
        let turn = request.body.get("tools").and_then(|_| turns.next());
        turn.map_or(say("Done.").usage(json!(null)), reply)
    });
    let run = |task: &[&str]| {
        kodr(
            &project,
            provider,
            &server,
            &[task, &["--model", "m", "--context-window", "16000"]].concat(),
        )
    };
    run(&["do it"]).ok().says(&["compacted"]);
    run(&["-c", "go on"]).ok();
    server.chats()
}

fn callers(request: &Request) -> impl Iterator<Item = &Value> {
    request
        .messages()
        .iter()
        .filter(|message| message["tool_calls"].is_array())
}

#[test]
fn signatures_on_calls_and_empty_reasoning_survive_compaction_and_continuing() {
    let chats = long_conversation("generic", |n| {
        let thought = if n % 2 == 0 { "" } else { "Next one." };
        let call =
            json!({"extra_content": {"maker": {"seal": [n, null]}}, "function": {"stamp": "S"}});
        reading(
            n,
            json!({"reasoning_content": thought, "memo": {"a": 1}}),
            call,
        )
    });
    assert!(callers(chats.last().unwrap()).count() > 1);
    for message in chats.iter().flat_map(callers) {
        let call = &message["tool_calls"][0];
        let n: usize = call["id"].as_str().unwrap()[4..].parse().unwrap();
        assert_eq!(call["extra_content"], json!({"maker": {"seal": [n, null]}}));
        assert_eq!(
            json!([call["function"]["stamp"], message["memo"]]),
            json!(["S", {"a": 1}])
        );
        assert!(message["reasoning_content"].is_string(), "{message}");
    }
}

fn signed(n: usize) -> Reply {
    let block = json!({"type": "reasoning.text", "text": "Hm.", "signature": format!("sig{n}"), "id": null});
    reading(
        n,
        json!({"reasoning_details": [block], "thinking_blocks": [block]}),
        json!({}),
    )
}

#[test]
fn a_signed_block_goes_back_exactly_while_its_prefix_is_unchanged() {
    let mut chats = long_conversation("openrouter", signed);
    chats.retain(|chat| chat.body["tools"].is_array());
    let mut counts = [0, 0];
    for chat in &chats {
        for (at, message) in chat.messages().iter().enumerate() {
            let Some(id) = message["tool_calls"][0]["id"].as_str() else {
                continue;
            };
            let signed_after = chats[id[4..].parse::<usize>().unwrap()].messages();
            let holds = chat.messages()[..at] == *signed_after;
            assert_eq!(
                message["reasoning_details"][0].is_object(),
                holds,
                "{message}"
            );
            assert_eq!(message["thinking_blocks"].is_array(), holds, "{message}");
            counts[usize::from(holds)] += 1;
        }
    }
    assert!(counts[0] > 0 && counts[1] > 0);
}

#[test]
fn other_tools_instructions_or_models_end_a_signed_block() {
    for (change, holds) in [
        (&[][..], true),
        (&["--allow-fetch"], false),
        (&["--system-prompt-file", "0.txt"], false),
        (&["--model", "other"], false),
    ] {
        let sealed = reading(1, json!({}), json!({"seal": "SEAL"}));
        let server = Server::script([signed(0), sealed, say("Done."), say("Done.")]);
        let project = Project::new(&[("0.txt", "Be brief."), ("1.txt", "")]);
        project.run(&server, &["do it"]).ok();
        project
            .run(&server, &[&["-c", "go on"], change].concat())
            .ok();
        let sent = server.last_chat().raw;
        assert_eq!(sent.contains("sig0"), holds, "{change:?}");
        assert_eq!(
            sent.contains("SEAL"),
            !change.contains(&"--model"),
            "{change:?}"
        );
    }
}

#[test]
fn geminis_signature_in_reasoning_details_stays_with_its_call() {
    let chats = long_conversation("openrouter", |n| {
        let block = json!({"type": "reasoning.encrypted", "data": "zz", "id": format!("call{n}")});
        reading(n, json!({"reasoning_details": [block]}), json!({}))
    });
    for message in chats.iter().flat_map(callers) {
        assert_eq!(
            message["reasoning_details"][0]["id"],
            message["tool_calls"][0]["id"]
        );
    }
}

#[test]
fn unknown_fields_are_joined_and_mere_labels_are_not_sent_back() {
    let labels = json!({"role": "assistant", "type": "t", "index": 0, "tool_call_id": "", "annotations": [],
        "audio": {},
        "channel": "final", "token_id": 7, "logprobs": {}, "function_call": {"name": ""}, "other": null,
            "refusal": null});
    let call =
        json!([{"index": 0, "id": "a", "function": {"name": "list_files", "arguments": "{}"}}]);
    let pieces = vec![
        labels,
        json!({"tool_calls": call, "memo": {"text": "ab", "list": [1], "same": "x"}}),
        json!({"tool_calls": [{"index": 0, "late": true}], "memo": {"text": "c", "list": [2], "same": "x"}}),
    ];
    let server = Server::script([deltas(pieces), say("Done.")]);
    Project::new(&[]).run(&server, &["do it"]).ok();
    // As text, since the order of the keys counts too.
    let expected = concat!(
        r#"{"role":"assistant","content":"","tool_calls":[{"id":"a","type":"function","#,
        r#""function":{"name":"list_files","arguments":"{}"},"late":true}],"#,
        r#""memo":{"list":[1,2],"same":"x","text":"abc"}},{"role":"tool","content":"#
    );
    assert_has(&server.last_chat().raw, &[expected]);
}

#[test]
fn content_in_parts_is_read_and_goes_back_in_parts() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let thinking = |thought: &str| json!({"type": "thinking", "thinking": [text(thought)]});
    let reply = deltas(vec![
        json!({"content": [thinking("Pon")]}),
        json!({"content": [thinking("der"), text("Ans")]}),
        json!({"content": "wer."}),
    ]);
    let (project, server) = (Project::new(&[]), Server::script([reply, say("Yes.")]));
    assert_eq!(project.run(&server, &["say hi"]).ok().stdout, "Answer.\n");
    project.run(&server, &["-c", "sure?"]).ok();
    assert_eq!(
        server.last_chat().messages()[2]["content"],
        json!([thinking("Ponder"), text("Answer.")])
    );
}

#[test]
fn each_kind_of_reasoning_mark_is_kept_out_of_the_answer() {
    let answer = |text: &str| {
        let letters = text
            .chars()
            .map(|letter| json!({"content": letter.to_string()}));
        Project::new(&[])
            .run(&Server::script([deltas(letters.collect())]), &["say hi"])
            .ok()
            .stdout
    };
    for thought in [
        "<think>Hm</think>",
        "<seed:think>Hm</seed:think>\n",
        "[THINK]Hm[/THINK]",
        "\n<thought>Hm</thought>",
        "<|channel>thought\nHm<channel|>",
        "<|channel|>analysis<|message|>Hm<|end|>",
        "Hm\n</think>\n\n",
        "Hm</seed:think>\n",
        "Hm.<channel|>",
    ] {
        assert_eq!(answer(&format!("{thought}Seven.")), "Seven.\n", "{thought}");
    }
    for prose in [
        "Use <thought>x</thought> here.",
        "It ends in `<channel|>`.",
        "See:\n```\nx\n<channel|>\n```",
    ] {
        assert_eq!(answer(prose), format!("{prose}\n"));
    }
}

#[test]
fn reasoning_stays_apart_and_goes_back_in_the_form_that_the_server_needs() {
    let text = |text: &str, signature: Value| {
        json!({"type": "reasoning.text", "text": text,
        "signature": signature, "format": "anthropic-claude-v1"})
    };
    let encrypted = json!({"type": "reasoning.encrypted", "data": "zz"});
    for (provider, thoughts, field, expected) in [
        (
            "generic",
            vec![json!({"reasoning_content": "Ponder"})],
            "reasoning_content",
            json!("Ponder"),
        ),
        (
            "ollama",
            vec![json!({"reasoning": "Pon"}), json!({"reasoning": "der"})],
            "reasoning",
            json!("Ponder"),
        ),
        (
            "lmstudio",
            ["<thi", "nk>Ponder</th", "ink>\n"]
                .map(|part| json!({"content": part}))
                .to_vec(),
            "content",
            json!("<think>Ponder</think>\n\n"),
        ),
        (
            "openrouter",
            vec![
                json!({"reasoning": "Ponder", "reasoning_details": [text("Pon", json!(null))]}),
                json!({"reasoning_details": [text("der", json!("sig")), encrypted]}),
            ],
            "reasoning_details",
            json!([text("Ponder", json!("sig")), encrypted]),
        ),
    ] {
        let with = |last: Value| deltas([thoughts.clone(), vec![last]].concat());
        let listing = json!({"tool_calls": [{"id": "a", "function": {"name": "list_files", "arguments": "{}"}}]});
        let (project, server) = (
            keyed_project(),
            server(
                provider,
                [with(listing), with(json!({"content": "Answer."}))],
            ),
        );
        assert_eq!(
            kodr(&project, provider, &server, &["do it", "--model", "smol"])
                .ok()
                .says(&["Ponder"])
                .stdout,
            "Answer.\n"
        );
        assert_eq!(server.last_chat().messages()[2][field], expected);
        assert_has(&project.saved("journal.jsonl"), &["Ponder"]);
    }
}
