//! The MCP client, against a scripted server: who may run a tool, and what reaches the server and the model.

mod config;
mod faults;
mod folder;
mod http;
mod policy;
mod schemas;
mod starting;

use crate::support::*;
use std::path::PathBuf;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/mcp/server.py");
/// One pixel.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// A scripted server, with a folder of its own outside the workspace.
struct Fixture {
    folder: PathBuf,
    /// Its entry in `mcpServers`.
    entry: Value,
}

impl Fixture {
    fn new(project: &Project, name: &str, tools: Value) -> Fixture {
        let folder = project.outside.join(name);
        std::fs::create_dir(&folder).unwrap();
        let as_tool = |tool: &Value| match tool {
            Value::String(name) => json!({"name": name, "inputSchema": {"type": "object"}}),
            whole => whole.clone(),
        };
        let tools: Value = tools.as_array().unwrap().iter().map(as_tool).collect();
        std::fs::write(folder.join("tools.json"), tools.to_string()).unwrap();
        let entry = json!({"command": "/usr/bin/python3", "args": [SCRIPT, folder]});
        Fixture { folder, entry }
    }

    /// The only server of the config file, under the name "wiki".
    fn wiki(project: &Project, tools: Value, allow: &[&str]) -> Fixture {
        let mut fixture = Fixture::new(project, "wiki", tools);
        fixture.entry["allow"] = json!(allow);
        configure(project, json!({"mcpServers": {"wiki": fixture.entry}}));
        fixture
    }

    fn with_argument(mut self, argument: &str) -> Fixture {
        self.entry["args"]
            .as_array_mut()
            .unwrap()
            .push(argument.into());
        self
    }

    fn lines_of(&self, file: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.folder.join(file)).unwrap_or_default();
        let whole_lines = text
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        whole_lines.map(|line| line.trim_end().to_owned()).collect()
    }

    /// The `params` of each such message.
    fn received(&self, method: &str) -> Vec<Value> {
        let messages = self
            .lines_of("received")
            .into_iter()
            .map(|line| serde_json::from_str::<Value>(&line).unwrap());
        messages
            .filter(|message| message["method"] == method)
            .map(|message| message["params"].clone())
            .collect()
    }

    fn starts(&self) -> usize {
        self.lines_of("pids").len()
    }

    fn assert_gone(&self) {
        assert!(self.starts() > 0);
        for pid in self.lines_of("pids") {
            let stat = format!("/proc/{pid}/stat");
            wait_until(|| {
                std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z "))
            });
        }
    }
}

fn configure(project: &Project, config: Value) {
    let folder = project.home.join(".config/kodr");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("config.json"), config.to_string()).unwrap();
}

fn tool_names(request: &Request) -> Vec<&str> {
    let tools = request.body["tools"].as_array().into_iter().flatten();
    tools
        .map(|tool| tool["function"]["name"].as_str().unwrap())
        .collect()
}

fn chat(project: &Project, server: &Server, arguments: &[&str], typed: &str) -> Output {
    let mut command = project.command(server, &[&["chat"], arguments].concat());
    let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), typed.as_bytes()).unwrap();
    finish(child)
}

fn page_tool() -> Value {
    let author = json!({"type": "object", "properties": {"id": {"type": "integer"}}});
    let properties = json!({
        "title": {"type": "string"}, "author": author, "tags": {"type": "array", "items": {"type": "string"}},
        "shift": {"type": "number"}, "parent": {"type": ["string", "null"]},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["title"]});
    json!({"name": "page.add", "description": "Adds a page.", "inputSchema": schema, "annotations": {"readOnlyHint": true}})
}

#[test]
fn nested_arguments_arrive_whole_however_the_call_is_written() {
    let project = Project::new(&[]);
    let wiki = Fixture::wiki(&project, json!([page_tool()]), &[]);
    let sent = json!({"title": "7", "author": {"id": 9007199254740993u64}, "tags": ["a"], "shift": -1.5, "parent": null, "reason": "x"});
    let tagged = "<tool_call>\n<function=wiki__page_add>\n<parameter=title>\n7\n</parameter>\n<parameter=author>\n\
        {\"id\": 9007199254740993}\n</parameter>\n<parameter=tags>\n[\"a\"]\n</parameter>\n<parameter=shift>\n-1.5\n\
        </parameter>\n<parameter=reason>\nx\n</parameter>\n</function>\n</tool_call>";
    let mut without_null = sent.clone();
    without_null.as_object_mut().unwrap().remove("parent");
    for (reply, expected) in [
        (call("wiki__page_add", sent.clone()), &sent),
        (call("mcp__wiki__page_add", sent.clone()), &sent),
        (call("pageAdd", sent.clone()), &sent),
        (
            say(&format!(
                "<tool_call>{}</tool_call>",
                json!({"name": "wiki__page_add", "arguments": sent})
            )),
            &sent,
        ),
        (
            say(
                "[wiki__page_add(title=7, author={'id': 9007199254740993}, tags=['a'], shift=-1.5, parent=None, reason='x')]",
            ),
            &sent,
        ),
        (say(tagged), &without_null),
    ] {
        let before = wiki.received("tools/call").len();
        let server = Server::script([reply, say("Added.")]);
        project.run(&server, &["add a page", "--yes"]).ok();
        assert_eq!(
            wiki.received("tools/call")[before..],
            [json!({"name": "page.add", "arguments": expected})]
        );
        assert_has(server.last_chat().last(), &["page.add got"]);
    }
    assert_eq!(wiki.received("end of input").len(), 6);
    wiki.assert_gone();
}

#[test]
fn a_dry_run_or_rehearsal_runs_only_what_is_allowed() {
    let project = Project::new(&[]);
    let wiki = Fixture::wiki(&project, json!([page_tool(), "look"]), &["look", "lok"]);
    for mode in ["--dry-run", "--rehearse"] {
        let both = calls(&[
            ("wiki__page_add", json!({"title": "t"})),
            ("wiki__look", json!({})),
        ]);
        let server = Server::script([both, say("Done.")]);
        project
            .run(&server, &["add a page", mode])
            .ok()
            .says(&["has no tool \"lok\"", "not run"]);
        let chat = server.last_chat();
        assert_has(
            chat.results()[0],
            &["Error:", "\"page.add\"", "\"allow\"", "--yes"],
        );
        assert_has(chat.results()[1], &["look got"]);
    }
    assert!(
        wiki.received("tools/call")
            .iter()
            .all(|call| call["name"] == "look")
    );
}

#[test]
fn ask_shows_the_whole_arguments_and_a_change_of_mode_keeps_the_tools() {
    let project = Project::new(&[]);
    let wiki = Fixture::wiki(&project, json!([page_tool(), "look"]), &["look"]);
    let add = |title: &str| {
        call(
            "wiki__page_add",
            json!({"title": title, "tags": ["x".repeat(3000), "the end"]}),
        )
    };
    let replies = [
        add("one"),
        add("two"),
        call("wiki__look", json!({})),
        say("Done."),
        add("three"),
        say("No."),
    ];
    let server = Server::script(replies);
    let output = chat(
        &project,
        &server,
        &["--ask"],
        "add pages\nn\ny\n/mode dry-run\nadd more\n",
    )
    .ok();
    assert_has(
        &output.stderr,
        &[
            "wiki__page_add {\"title\":\"one\"",
            &"x".repeat(3000),
            "the end",
        ],
    );
    let called = wiki.received("tools/call");
    assert_eq!(
        (called.len(), &called[0]["arguments"]["title"]),
        (2, &json!("two"))
    );
    let chats = server.chats();
    assert_has(chats[5].results()[0], &["declined"]);
    assert_has(chats[5].results()[3], &["not run"]);
    assert!(
        chats
            .iter()
            .all(|chat| tool_names(chat).ends_with(&["wiki__page_add", "wiki__look"]))
    );
    assert_eq!((wiki.starts(), wiki.received("tools/list").len()), (1, 1));
}

#[test]
fn what_a_tool_does_to_the_workspace_is_in_the_diff_and_can_be_undone() {
    let project = Project::new(&[("notes.txt", "old\n")]);
    Fixture::wiki(&project, json!(["save"]), &[]);
    let path = project.root.join("notes.txt");
    let server = Server::script([
        call("wiki__save", json!({"path": path, "text": "new\n"})),
        say("Saved."),
    ]);
    project
        .run(&server, &["save it", "--yes"])
        .ok()
        .prints(&["-old", "+new"]);
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("notes.txt"), "old\n");
}

#[test]
fn each_kind_of_result_reaches_the_model() {
    let project = Project::new(&[]);
    Fixture::wiki(&project, json!(["result", "long", "refuse", "ask"]), &[]);
    let result = |result: Value| ("wiki__result", json!({"result": result}));
    let parts = json!([
        {"type": "resource_link", "name": "Home", "uri": "wiki://home"},
        {"type": "resource", "resource": {"uri": "wiki://a", "text": "Page A"}},
        {"type": "resource", "resource": {"uri": "wiki://b.zip", "blob": "AAAA"}},
        {"type": "audio", "mimeType": "audio/wav", "data": "AAAA"},
        {"type": "image", "mimeType": "image/png", "data": "!"},
    ]);
    let all = calls(&[
        result(json!({"content": parts})),
        result(json!({"content": [], "structuredContent": {"rows": 3}})),
        result(
            json!({"content": [{"type": "text", "text": "3 rows"}], "structuredContent": {"rows": 3}}),
        ),
        result(json!({"content": [{"type": "text", "text": "locked"}], "isError": true})),
        result(json!({})),
        ("wiki__long", json!({})),
        ("wiki__refuse", json!({})),
        ("wiki__ask", json!({})),
    ]);
    let image = calls(&[result(
        json!({"content": [{"type": "image", "mimeType": "image/png", "data": PNG}]}),
    )]);
    let server = Server::script([all, image, say("Done.")]);
    project.run(&server, &["try them", "--yes"]).ok();
    let chat = &server.chats()[1];
    let results = chat.results();
    assert_has(
        results[0],
        &[
            "[Home](wiki://home)",
            "Page A",
            "Left out: wiki://b.zip",
            "audio/wav",
            "not valid base64",
        ],
    );
    assert_eq!(
        results[1..5],
        [
            "{\"rows\":3}",
            "3 rows",
            "Error: locked",
            "[The tool returned nothing.]"
        ]
    );
    assert!(results[5].len() < 40_000);
    assert_has(results[5], &["first", "bytes left out", "last"]);
    assert_has(results[6], &["Error:", "-32602", "no such city"]);
    assert_has(results[7], &["\"result\": {}", "-32601"]);
    assert_has(
        &server.last_chat().raw,
        &[&format!("data:image/png;base64,{PNG}")],
    );
}

#[test]
fn a_reviewer_gets_no_tool_of_a_server() {
    let project = Project::new(&[]);
    let wiki = Fixture::wiki(&project, json!(["look"]), &["look"]);
    let look = call("wiki__look", json!({}));
    let server = Server::script([
        write("a.txt", "a\n"),
        say("Done."),
        look,
        say("Fine."),
        say("None."),
    ]);
    project
        .run(&server, &["write a", "--yes", "--review", "--memory"])
        .ok();
    let chats = server.chats();
    assert_eq!(chats.len(), 5);
    assert!(
        chats[2..]
            .iter()
            .all(|chat| !tool_names(chat).contains(&"wiki__look"))
    );
    assert!(wiki.received("tools/call").is_empty());
}

#[test]
fn a_changed_list_is_fetched_again_for_the_next_turn() {
    let project = Project::new(&[]);
    Fixture::wiki(&project, json!(["grow"]), &[]);
    let server = Server::script([call("wiki__grow", json!({})), say("Done."), say("Yes.")]);
    chat(&project, &server, &["--yes"], "grow one\nand now\n").ok();
    let has_it = |chat: &Request| tool_names(chat).contains(&"wiki__grown");
    assert_eq!(
        server.chats().iter().map(has_it).collect::<Vec<_>>(),
        [false, false, true]
    );
}

#[test]
fn a_small_model_has_the_servers_tools_beside_plain_code() {
    let project = Project::new(&[("zone.py", "ZONE = 'UTC'\n")]);
    let wiki = Fixture::wiki(&project, json!(["look"]), &["look"]);
    let caps = json!({"supports_tools": true, "supports_tool_calls": false});
    let props = json!({"default_generation_settings": {"n_ctx": 8192}, "chat_template_caps": caps});
    let look = say(
        "<tool_call>\n{\"name\": \"wiki__look\", \"arguments\": {\"for\": \"zone\"}}\n</tool_call>",
    );
    let built_in = say(
        "<tool_call>\n{\"name\": \"delete_file\", \"arguments\": {\"path\": \"zone.py\"}}\n</tool_call>",
    );
    let code = say("zone.py\n```python\nZONE = 'CET'\n```");
    let server = Server::with_routes(
        vec![("/props", http(200, props))],
        [look, built_in, code, say("No.")],
    );
    let run = |flags: &[&str]| {
        let arguments = [&["set the zone in zone.py"], flags].concat();
        finish(project.probing(&server, &arguments).spawn().unwrap())
    };
    let output = run(&[]).ok().prints(&["+ZONE = 'CET'"]);
    assert_lacks(&output.stdout, &["tool_call"]);
    assert!(
        server
            .chats()
            .iter()
            .all(|chat| tool_names(chat) == ["wiki__look"])
    );
    assert_has(&server.chats()[1].raw, &["<tool_call>", "look got"]);

    run(&["--no-tools"]).says(&["MCP servers are not used"]);
    assert!(tool_names(&server.last_chat()).is_empty() && wiki.starts() == 1);
}

#[test]
fn always_for_a_call_does_not_cover_a_command_of_the_same_words() {
    let project = Project::new(&[]);
    let wiki = Fixture::wiki(&project, json!(["look"]), &[]);
    let arguments = json!({"for": "$(touch made)"});
    let look = call("wiki__look", arguments.clone());
    let server = Server::script([
        look.clone(),
        command(&format!("wiki__look {arguments}")),
        look,
        say("Done."),
    ]);
    chat(&project, &server, &["--ask"], "look it up\na\nn\n").ok();
    assert_has(server.last_chat().results()[1], &["declined"]);
    assert!(!project.has("made") && wiki.received("tools/call").len() == 2);
}
