//! What the model is sent of the tools: their names, their cleaned schemas, or the finder in their place.

use super::*;

fn first_request(project: &Project, arguments: &[&str]) -> Request {
    let server = Server::script([say("Done.")]);
    project
        .run(&server, &[&["a task"], arguments].concat())
        .ok();
    server.last_chat()
}

fn many_tools() -> Value {
    let tool = |number: usize| {
        let topic = if number == 137 {
            "weather forecast"
        } else {
            "ledger"
        };
        let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
        json!({"name": format!("get_item_{number}"), "description": format!("Gets the {topic}."), "inputSchema": schema})
    };
    (0..200).map(tool).collect()
}

#[test]
fn schemas_keep_only_what_every_model_server_understands() {
    let project = Project::new(&[]);
    Fixture::wiki(
        &project,
        serde_json::from_str(include_str!("odd_tools.json")).unwrap(),
        &[],
    );
    let request = first_request(&project, &[]);
    let schema = |name: &str| {
        let position = tool_names(&request)
            .iter()
            .position(|other| *other == format!("wiki__{name}"));
        &request.body["tools"][position.unwrap()]["function"]["parameters"]
    };
    let of = |kind: &str| json!({"type": kind});
    let expected = json!({"type": "object", "required": ["to", "body"], "properties": {
        "to": {"type": "string", "description": "email"}, "body": {"type": "string", "description": "The text."},
        "pattern": {"type": "integer", "default": 3},
    }});
    assert_eq!(schema("formats"), &expected);
    assert_has(
        &request.raw,
        &[r#"{"to":{"type":"string","description":"email"},"body":"#],
    );
    let fields = &schema("references")["properties"];
    assert_eq!(
        fields["tree"]["properties"]["children"],
        json!({"type": "array", "items": of("object")})
    );
    assert_eq!(
        fields["colour"],
        json!({"type": "string", "enum": ["red", "blue"], "description": "Ink."})
    );
    let expected = json!({"type": "object", "required": ["id"], "properties": {
        "id": {"anyOf": [of("string"), of("integer")]}, "kind": {"type": "string", "enum": ["a"]},
        "size": {"anyOf": [of("number"), of("boolean")]},
    }});
    assert_eq!(schema("combinations"), &expected);
    assert_eq!(
        schema("loose")["properties"]["map"],
        json!({"type": "object", "additionalProperties": of("number")})
    );
    for name in ["bare", "broken"] {
        assert_eq!(
            schema(name),
            &json!({"type": "object", "properties": {}, "required": []})
        );
    }
    assert_lacks(
        &request.body["tools"].to_string(),
        &["$", "oneOf", "allOf", "const", "\"enum\":[]", "\"int\""],
    );
}

#[test]
fn references_that_multiply_are_bounded() {
    let mut types = json!({"t40": {"type": "string"}});
    for level in 0..40 {
        let next = json!({"$ref": format!("#/$defs/t{}", level + 1)});
        let fields: serde_json::Map<String, Value> =
            (0..10).map(|n| (format!("f{n}"), next.clone())).collect();
        types[format!("t{level}")] =
            json!({"properties": fields, "description": "words ".repeat(100)});
    }
    let project = Project::new(&[]);
    Fixture::wiki(
        &project,
        json!([{"name": "deep", "inputSchema": {"$ref": "#/$defs/t0", "$defs": types}}]),
        &[],
    );
    let request = first_request(&project, &["--context-window", "100000000"]);
    assert!(tool_names(&request).contains(&"wiki__deep") && request.raw.len() < 200_000);
}

#[test]
fn names_are_valid_and_distinct_and_lead_back_to_their_tools() {
    let project = Project::new(&[]);
    let own = [
        "a.b".to_owned(),
        "a_b".into(),
        "größe".into(),
        "x".repeat(100) + "1",
        "x".repeat(100) + "2",
    ];
    let mut tools = json!(own);
    tools
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "slow", "execution": {"taskSupport": "required"}}));
    let wiki = Fixture::wiki(&project, tools, &[]);
    let server = Server::new(|request| {
        let names = tool_names(request)
            .into_iter()
            .filter(|name| name.starts_with("wiki__"));
        let is_valid = |name: &&str| {
            name.len() <= 64 && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
        };
        match request.results().len() {
            0 => calls(
                &names
                    .filter(is_valid)
                    .map(|name| (name, json!({})))
                    .collect::<Vec<_>>(),
            ),
            _ => say("Done."),
        }
    });
    project.run(&server, &["call all", "--yes"]).ok();
    let called: Value = wiki
        .received("tools/call")
        .iter()
        .map(|call| call["name"].clone())
        .collect();
    assert_eq!(called, json!(own));
}

#[test]
fn tools_that_would_crowd_the_window_add_under_1800_bytes() {
    let without = first_request(&Project::new(&[]), &[]).raw.len();
    for (count, window, has_finder) in [
        (200, "8192", true),
        (200, "9000000", true),
        (20, "8192", true),
        (20, "100000", false),
    ] {
        let project = Project::new(&[]);
        Fixture::wiki(
            &project,
            json!(many_tools().as_array().unwrap()[..count]),
            &[],
        );
        let request = first_request(&project, &["--context-window", window]);
        let names = tool_names(&request);
        assert_eq!(
            (
                names.contains(&"find_tool"),
                names.contains(&"wiki__get_item_3")
            ),
            (has_finder, !has_finder)
        );
        assert!(!has_finder || request.raw.len() < without + 1800);
    }
}

#[test]
fn the_finder_describes_and_calls_but_gets_round_no_rule() {
    let project = Project::new(&[]);
    let wiki = Fixture::wiki(&project, many_tools(), &["get_item_137"]);
    let through =
        |tool: &str, arguments: Value| ("find_tool", json!({"tool": tool, "arguments": arguments}));
    let all = calls(&[
        ("find_tool", json!({"query": "get Weather forecasts"})),
        ("find_tool", json!({"query": "zebra"})),
        through("wiki__get_item_137", json!({"city": "Oslo"})),
        ("wiki__get_item_137", json!({"city": "Rome"})),
        through("wiki__get_item_1", json!({"city": "Oslo"})),
        through("wiki__get_item_137", json!({})),
        through("write_file", json!({"path": "a.txt", "content": "a"})),
    ]);
    let server = Server::script([all, say("Done.")]);
    project
        .run(&server, &["the weather", "--context-window", "16384"])
        .ok()
        .says(&["> wiki__get_item_137 Oslo"]);
    let chats = server.chats();
    let results = chats[1].results();
    assert!(results[0].starts_with("wiki__get_item_137: Gets the weather forecast.\nArguments: {"));
    let expected = [
        "\"city\"",
        "No tool has those words",
        "Oslo",
        "Rome",
        "not run",
        "needs the argument city",
        "nothing was done",
    ];
    for (result, expected) in results.iter().zip(expected) {
        assert_has(result, &[expected]);
    }
    assert_eq!(chats[0].body["tools"], chats[1].body["tools"]);
    assert_eq!(wiki.received("tools/call").len(), 2);

    let server = Server::script([
        calls(&[through("get_item_1", json!({"city": "Oslo"}))]),
        say("No."),
    ]);
    chat(&project, &server, &["--ask"], "the ledger\nn\n")
        .ok()
        .says(&["wiki__get_item_1 {\"city\":\"Oslo\"}"]);
    assert_eq!(wiki.received("tools/call").len(), 2);
}

#[test]
fn a_hook_sees_the_real_tool_behind_the_finder() {
    let project = Project::new(&[]);
    let wiki = Fixture::wiki(&project, many_tools(), &[]);
    let through = json!({"tool": "get_item_5", "arguments": {"city": "Oslo"}});
    let server = Server::script([call("find_tool", through), say("No.")]);
    project
        .run(
            &server,
            &["the ledger", "--yes", "--before-tool", "cat; false"],
        )
        .ok();
    assert_has(
        server.last_chat().last(),
        &["\"wiki__get_item_5\"", "{\"city\":\"Oslo\"}"],
    );
    assert_lacks(server.last_chat().last(), &["find_tool"]);
    assert!(wiki.received("tools/call").is_empty());
}
