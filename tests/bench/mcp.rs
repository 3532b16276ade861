//! The MCP client, each job at a usual size and at ten times that. The tests' Python server is a child of kodr, so its
//! time and memory are in every figure: the first row shows them.

use crate::measure::*;
use crate::support::*;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/mcp/server.py");

pub fn mcp() {
    with_server("an MCP server with 1 tool", 1, &[]);
    for tools in [20, 200, 1400] {
        let search = call("find_tool", json!({"query": "buffer length"}));
        with_server(
            &format!("  with {tools} tools, and a search"),
            tools,
            &[search],
        );
    }
    for count in [50, 500] {
        let replies: Vec<Reply> = (0..count)
            .map(|n| call("wiki__long", json!({"words": n % 50, "n": n})))
            .collect();
        with_server(&format!("  {count} calls, among 200 tools"), 200, &replies);
    }
    for megabytes in [1, 10] {
        let words = megabytes * 1_000_000 / "filler ".len();
        let reply = call("wiki__long", json!({"words": words}));
        with_server(&format!("  a result of {megabytes} MB"), 1, &[reply]);
    }
}

fn with_server(label: &str, tools: usize, replies: &[Reply]) {
    let (project, mut random) = (Project::new(&[]), Random(3));
    let mut listed = vec![json!({"name": "long"})];
    listed.extend((1..tools).map(|n| tool(n, &mut random)));
    std::fs::write(
        project.outside.join("tools.json"),
        json!(listed).to_string(),
    )
    .unwrap();
    let entry = json!({"command": "/usr/bin/python3", "args": [SCRIPT, project.outside], "allow": ["long"]});
    project.write(
        ".mcp.json",
        json!({"mcpServers": {"wiki": entry}}).to_string(),
    );
    let arguments = [
        "--mcp-config",
        ".mcp.json",
        "--context-window",
        "8192",
        "--tools",
    ];
    run(label, &project, 0, replies, &arguments);
    assert_lacks(&project.read("../out"), &["going on without", ": failed"]);
}

/// About as large as a real server's.
fn tool(number: usize, random: &mut Random) -> Value {
    let text = json!({"type": "string", "description": code(random, 60)});
    let author = json!({"type": "object", "properties": {"name": text, "id": {"type": "integer"}}});
    let properties = json!({"title": text, "tags": {"type": "array", "items": text}, "author": {"$ref": "#/$defs/Author"}});
    let schema = json!({"type": "object", "properties": properties, "required": ["title"], "$defs": {"Author": author}});
    json!({"name": format!("tool_{number}"), "description": code(random, 200), "inputSchema": schema})
}
