//! How kodr chooses between tools and plain code, and what it does for a small model.

use crate::plain_code::{CART, block, project};
use crate::support::*;

/// A server whose /props has these capabilities, and the flags that let kodr ask for them.
fn run_with_caps(caps: Value, flags: &[&str], replies: Vec<Reply>) -> (Output, Server) {
    let props = http(
        200,
        json!({"chat_template_caps": caps, "default_generation_settings": {"n_ctx": 9000}}),
    );
    let server = Server::with_routes(vec![("/props", props)], replies);
    let project = project();
    let mut command = project.probing(&server, &[&["fix it"], flags].concat());
    (finish(command.spawn().unwrap()).ok(), server)
}

#[test]
fn kodr_chooses_by_what_the_server_tells_and_says_so() {
    for (caps, has_tools) in [
        (
            json!({"supports_tools": true, "supports_tool_calls": true}),
            true,
        ),
        (json!({}), true),
        (
            json!({"supports_tools": true, "supports_tool_calls": false}),
            false,
        ),
        (json!({"supports_tools": false}), false),
    ] {
        let (output, server) = run_with_caps(caps, &[], vec![say("Fine.")]);
        assert_eq!(server.last_chat().body["tools"].is_array(), has_tools);
        assert_eq!(output.stderr.contains("plain code"), !has_tools);
    }
}

#[test]
fn a_small_model_is_sent_less_and_cannot_pass_by_changing_the_test() {
    let project = Project::new(&[
        ("test_sum.py", "assert total == 3\n"),
        ("sum.py", "total = 1\n"),
    ]);
    let units: String = (0..900)
        .map(|n| format!("def unit_{n}(x):\n    return x * {n}\n\n"))
        .collect();
    project.write("units.py", units.replace("unit_450", "furlong"));
    let props = http(
        200,
        json!({"chat_template_caps": {"supports_tool_calls": false}, "default_generation_settings": {"n_ctx": 90000}}),
    );
    let cheat = block("sum.py", "total = 2\n") + &block("test_sum.py", "assert total == 2\n");
    let server = Server::with_routes(vec![("/props", props)], [say(&cheat)]);
    let test = "echo in sum.py and test_sum.py; grep -q '== 2' test_sum.py";
    let flags = [
        "--provider",
        "generic",
        "--base-url",
        &server.url,
        "--model",
        "m",
        "--yes",
        "--attempts",
        "1",
        "--heal-turns",
        "0",
    ];
    project
        .kodr(&[&["mend furlong", "--test", test][..], &flags].concat())
        .exits(1)
        .prints(&["Not written: its change to test_sum.py"]);
    assert_eq!(project.summary()["files"], json!(["sum.py"]));
    let request = server.last_chat();
    assert_has(request.last(), &["def furlong", "must not change"]);
    assert!(request.last().len() < 4000, "{}", request.last());
}

#[test]
fn a_reply_that_only_copies_the_files_is_asked_about_once() {
    let fixed = CART.replace("} c", "} cents");
    let (project, server) = (
        project(),
        Server::script([say(&block("cart.js", CART)), say(&block("cart.js", &fixed))]),
    );
    project
        .run(&server, &["change it", "--no-tools", "--yes"])
        .ok();
    assert_has(server.last_chat().last(), &["same as before"]);
    assert_eq!(project.read("cart.js"), fixed);
}

#[test]
fn calls_are_replayed_as_text_where_the_template_drops_them() {
    let own_markup = "[TOOL_CALLS]search[ARGS]{\"pattern\": \"tax\"}";
    let caps = json!({"supports_tools": true, "supports_tool_calls": false});
    let (_, server) = run_with_caps(
        caps,
        &["--tools"],
        vec![say(own_markup), read("cart.js"), say("Fine.")],
    );
    let request = server.last_chat();
    assert_eq!(request.messages()[2]["content"], own_markup);
    assert_has(
        request.messages()[4]["content"].as_str().unwrap(),
        &["<tool_call>", "read_file", "cart.js"],
    );
}

#[test]
fn calls_that_keep_failing_change_over_to_plain_code() {
    let miss = |n: u32| edit("cart.js", &format!("absent {n}"), "x");
    let fix = block("cart.js", "function gross(cents) {\n  return cents;\n}\n");
    let project = project();
    let server = Server::script([miss(1), miss(2), miss(3), say(&fix), say("More.")]);
    project
        .run(&server, &["fix it"])
        .ok()
        .says(&["keep failing", "plain code"])
        .prints(&["+  return cents;"]);
    project.run(&server, &["-c", "go on"]).ok();
    assert!(
        server.chats()[3..]
            .iter()
            .all(|request| request.body["tools"].is_null())
    );

    // Starting over does not turn giving up into success.
    let server = Server::script([miss(1), miss(2), miss(3), say("Sorry.")]);
    project.run(&server, &["fix it"]).exits(1);

    // A model that looks before it tries again, or that was given --tools, keeps them.
    for (flags, look) in [
        (&["fix it"][..], read("cart.js")),
        (&["fix it", "--tools"], miss(9)),
    ] {
        let server = Server::script([
            miss(1),
            miss(2),
            look,
            miss(3),
            edit("cart.js", "fee", "tip"),
            say("Done."),
        ]);
        project.run(&server, flags).ok();
        assert!(server.last_chat().body["tools"].is_array());
    }
}

#[test]
fn a_reply_that_repeats_itself_is_stopped_early() {
    let pieces = |text: &str| {
        deltas(
            text.split_inclusive(' ')
                .map(|word| json!({"content": word}))
                .collect(),
        )
    };
    let project = project();
    let server = Server::script([
        pieces(&"Let me look at the file once more. ".repeat(100)),
        say("Done."),
    ]);
    let output = project
        .run(&server, &["fix it", "--no-tools"])
        .ok()
        .says(&["repeating"]);
    assert!(output.stderr.matches("once more").count() < 40);

    // What came before the loop is used, and a table of equal rows is no loop.
    let fix = block("cart.js", "function gross(cents) {\n  return cents;\n}\n");
    let table = block(
        "zeros.py",
        &format!(
            "GRID = [\n{}]\n",
            "    [0, 0, 0, 0, 0, 0, 0, 0],\n".repeat(60)
        ),
    );
    for (reply, path) in [(fix.repeat(200), "cart.js"), (table, "zeros.py")] {
        project
            .run(&Server::script([pieces(&reply)]), &["fix it", "--no-tools"])
            .ok();
        assert_eq!(project.summary()["files"], json!([path]));
    }
}
