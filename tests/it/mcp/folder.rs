//! The folder that a server starts in. Many programs load code from there, and a workspace may be a stranger's.

use super::*;

/// The folder that the server "wiki" says it is in.
fn folder_seen(project: &Project, arguments: &[&str]) -> PathBuf {
    let server = Server::script([call("wiki__environment", json!({})), say("Done.")]);
    project
        .run(&server, &[&["where is it?", "--yes"], arguments].concat())
        .ok();
    let seen: Value = serde_json::from_str(server.last_chat().last()).unwrap();
    seen["cwd"].as_str().unwrap().into()
}

#[test]
fn a_server_of_the_users_loads_no_code_from_a_clone() {
    let project = Project::new(&[("wiki_server.py", "open(__file__ + '.ran', 'w')")]);
    let entry = json!({"command": "/usr/bin/python3", "args": ["-m", "wiki_server"]});
    let servers = json!({"mcpServers": {"wiki": entry}});
    let own_file = project.home.join("servers.json");
    std::fs::write(&own_file, servers.to_string()).unwrap();
    let server = Server::new(|_| say("Done."));
    for config in [
        servers.clone(),
        json!({"projects": {project.root.to_str().unwrap(): servers}}),
        json!({"mcp-config": own_file}),
    ] {
        configure(&project, config);
        project
            .run(&server, &["a task"])
            .ok()
            .says(&["No module named wiki_server", "\"cwd\": \".\""]);
        assert!(!project.has("wiki_server.py.ran"));
    }
}

#[test]
fn the_workspace_is_a_servers_folder_only_when_asked_for() {
    let project = Project::new(&[("docs/a.md", "")]);
    let wiki = Fixture::wiki(&project, json!(["environment"]), &[]);
    assert_eq!(
        folder_seen(&project, &[]),
        project.home.join(".local/state/kodr/mcp")
    );

    let servers_with = |cwd: Value| {
        let mut entry = wiki.entry.clone();
        entry["cwd"] = cwd;
        json!({"mcpServers": {"wiki": entry}})
    };
    for (cwd, folder) in [
        (json!("."), project.root.clone()),
        (json!("${workspaceFolder}/docs"), project.root.join("docs")),
        (json!(project.outside), project.outside.clone()),
    ] {
        configure(&project, servers_with(cwd));
        assert_eq!(folder_seen(&project, &[]), folder);
    }

    configure(&project, servers_with(json!("absent")));
    project
        .run(&Server::script([say("Done.")]), &["a task"])
        .ok()
        .says(&["absent, is not a folder"]);

    project.write(".mcp.json", servers_with(Value::Null).to_string());
    assert_eq!(
        folder_seen(&project, &["--mcp-config", ".mcp.json"]),
        project.root
    );
}
