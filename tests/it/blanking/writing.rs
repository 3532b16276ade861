//! Blanking never changes what is written.

use super::*;

/// Each step makes its reply from the newest message.
fn steps(steps: Vec<fn(&str) -> Reply>) -> Server {
    let mut steps = steps.into_iter();
    Server::new(move |request| {
        steps
            .next()
            .map_or(say("Done."), |step| step(request.last()))
    })
}

#[test]
fn secrets_survive_a_rewrite_an_edit_and_a_copy() {
    let text = format!(
        "port = 1\r\ntoken = {}\r\n{}\r\n",
        token("ghs_"),
        key("\r\n")
    );
    let project = Project::new(&[("app.cfg", &text)]);
    let server = steps(vec![
        |_| read("app.cfg"),
        |shown| write("app.cfg", &shown.replace("port = 1", "port = 2")),
        |_| read("app.cfg"),
        |shown| {
            let stand_in = &stand_ins(shown)[0];
            let [old, new] = ["token", "auth"].map(|name| format!("{name} = {stand_in}"));
            calls(&[
                (
                    "edit_file",
                    json!({"path": "app.cfg", "old_string": old, "new_string": new}),
                ),
                (
                    "write_file",
                    json!({"path": "new.cfg", "content": stand_in}),
                ),
            ])
        },
    ]);
    project.run(&server, &["do it", "--yes"]).ok();
    assert_eq!(
        project.read("app.cfg"),
        text.replace("port = 1", "port = 2")
            .replace("token =", "auth =")
    );
    assert_eq!(project.read("new.cfg"), token("ghs_"));
    assert_no_part_of(&[key_lines(), vec![token("")]].concat(), &server);
}

#[test]
fn plain_code_with_a_stand_in_lands_with_the_real_value() {
    let text = format!(
        "import os\n\n\ndef connect():\n    auth = \"{}\"\n    pem = \"\"\"{}\"\"\"\n    \
         return dial(auth, pem, 1)\n\n\ndef close():\n    pass\n",
        token("ghu_"),
        key("\n")
    );
    let project = Project::new(&[("net.py", &text)]);
    let server = steps(vec![|shown| {
        let function =
            &shown[shown.find("def connect").unwrap()..shown.find("\n\n\ndef close").unwrap()];
        say(&format!(
            "net.py\n```python\n{}\n```",
            function.replace("pem, 1", "pem, 2")
        ))
    }]);
    project
        .run(&server, &["dial twice", "--yes", "--no-tools"])
        .ok();
    assert_eq!(project.read("net.py"), text.replace("pem, 1", "pem, 2"));
    assert_no_part_of(&[key_lines(), vec![token("")]].concat(), &server);
}

#[test]
fn a_continued_run_turns_back_the_stand_ins_of_the_last() {
    let project = Project::new(&[("a.cfg", &format!("n = 1\nt = {}\n", token("hf_")))]);
    let first = Server::script([say("Seen.")]);
    project.run(&first, &["look here"]).ok();
    let stand_in = &stand_ins(&first.last_chat().raw)[0];
    let second = Server::script([
        write("a.cfg", &format!("n = 2\nt = {stand_in}\n")),
        say("Done."),
    ]);
    project
        .run(&second, &["change it", "--continue", "--yes"])
        .ok();
    assert_eq!(
        project.read("a.cfg"),
        format!("n = 2\nt = {}\n", token("hf_"))
    );
}

#[test]
fn a_stand_in_is_never_written_to_a_file() {
    let project = Project::new(&[
        ("a.cfg", &token("ghr_")),
        ("doc.md", "Such as [redacted:0badcafe].\n"),
    ]);
    let server = steps(vec![
        |shown| {
            let stand_in = &stand_ins(shown)[0];
            calls(&[
                (
                    "write_file",
                    json!({"path": "b", "content": "[redacted:12345678]"}),
                ),
                (
                    "write_file",
                    json!({"path": "b", "content": format!("{}]", &stand_in[..16])}),
                ),
                (
                    "run_command",
                    json!({"command": format!("echo {stand_in} > b")}),
                ),
                (
                    "write_file",
                    json!({"path": "doc.md", "content": "As in [redacted:0badcafe].\n"}),
                ),
            ])
        },
        |_| say("Done."),
        |_| say("- The token is [redacted:12345678].\n- Run the tests."),
    ]);
    project.run(&server, &["do it", "--yes", "--memory"]).ok();
    let chat = &server.chats()[1];
    assert!(
        chat.results()[..3]
            .iter()
            .all(|result| result.starts_with("Error: "))
            && !project.has("b")
    );
    assert_eq!(project.read("doc.md"), "As in [redacted:0badcafe].\n");
    assert_eq!(project.read(".kodr/MEMORY.md"), "- Run the tests.\n");
}

#[test]
fn text_that_equals_the_api_key_is_written_as_it_came() {
    let project = Project::new(&[]).with_env("KODR_API_KEY", "local-dev-key");
    let server = Server::script([write("a.py", "key = 'local-dev-key'\n"), say("Done.")]);
    project.run(&server, &["do it", "--yes"]).ok();
    assert_eq!(project.read("a.py"), "key = 'local-dev-key'\n");
}

#[test]
fn replace_all_does_not_reach_into_a_secret() {
    let text = format!("Xc9 = {}\n", token("ghp_"));
    let project = Project::new(&[("a.cfg", &text)]);
    let arguments =
        json!({"path": "a.cfg", "old_string": "Xc9", "new_string": "x", "replace_all": true});
    let server = Server::script([call("edit_file", arguments), say("Done.")]);
    project
        .run(&server, &["do it", "--yes"])
        .says(&["inside a secret"]);
    assert_eq!(project.read("a.cfg"), text);
}
