//! A model without tools: code in fences, and how kodr chooses that way.

use crate::support::*;

const SHAPES: &str = "\"\"\"Areas.\"\"\"
import math

LIMIT = 10


# In square metres.
def circle(r):
    return math.pi * r


class Box:
    def __init__(self, side):
        self.side = side

    def area(self):
        return self.side


register(Box)
";

const CART: &str = "const { tax, fee } = require(\"./rates\");

/** @param {number} cents */
function gross(cents) {
  return cents + tax(cents);
}

function label(cents) {
  return `${gross(cents)} c`;
}

module.exports = { gross, label };
";

fn project() -> Project {
    Project::new(&[("geo/shapes.py", SHAPES), ("cart.js", CART)])
}

fn block(title: &str, code: &str) -> String {
    format!("{title}\n```\n{code}```\n")
}

/// Runs one reply, and gives what kodr said to the model about it, if anything.
fn reply_to(project: &Project, task: &str, reply: &str) -> Option<String> {
    let server = Server::script([say(reply), say("I give up.")]);
    project
        .run(&server, &[task, "--no-tools", "--yes"])
        .ok_or_refused();
    server
        .chats()
        .get(1)
        .map(|request| request.last().to_owned())
}

#[test]
fn a_block_lands_under_any_usual_form_of_its_name() {
    let code = "def circle(r):\n    return math.pi * r * r\n";
    for reply in [
        block("geo/shapes.py", code),
        block("### `geo/shapes.py`:", code),
        block("**File: geo/shapes.py**", code),
        block("shapes.py", code),
        block("circle.py", code),
        block("", "geo/shapes.py\n") + &block("", code),
        format!("<file path=\"geo/shapes.py\">\n{code}</file>\nThat is all."),
        format!("<file path=\"geo/shapes.py\">\n```python\n{code}```\n</file>"),
        block("Voici le code corrigé :", code),
        block("", &format!("# geo/shapes.py\n{code}")),
        format!("```python title=\"geo/shapes.py\"\n{code}```"),
        format!(
            "1. Fix it:\n   ~~~python\n   {}\n   ~~~\n",
            code.trim().replace('\n', "\n   ")
        ),
        block("geo/shapes.py", code).replace('\n', "\r\n"),
        block("geo/shapes.py", code)
            + &block(
                "Before, it was:",
                "def circle(r):\n    return math.pi * r\n",
            ),
        block("geo/shapes.py", code) + "Try it:\n```sh\npython3 geo/shapes.py\n```",
    ] {
        let project = project();
        assert_eq!(reply_to(&project, "fix it", &reply), None, "{reply}");
        assert_eq!(
            project.read("geo/shapes.py"),
            SHAPES.replace("pi * r", "pi * r * r"),
            "{reply}"
        );
        assert_eq!(project.summary()["files"], json!(["geo/shapes.py"]));
    }
}

#[test]
fn a_part_replaces_only_that_part() {
    let squared = SHAPES.replace("return self.side", "return self.side ** 2");
    let without_math = SHAPES.replace("import math\n", "").replace("math.pi", "3");
    let renamed = CART.replace("gross", "total");
    for (path, code, expected) in [
        (
            "geo/shapes.py",
            "def area(self):\n    return self.side ** 2\n",
            squared.clone(),
        ),
        (
            "geo/shapes.py",
            "    def area(self):\n        return self.side ** 2\n",
            squared.clone(),
        ),
        (
            "geo/shapes.py",
            "class Box:\n    # 其余不变\n\n    def area(self):\n        return self.side ** 2\n",
            squared,
        ),
        (
            "geo/shapes.py",
            "LIMIT = 20\n",
            SHAPES.replace("= 10", "= 20"),
        ),
        (
            "geo/shapes.py",
            "import cmath\n\ndef circle(r):\n    return cmath.pi * r\n",
            SHAPES
                .replace("math.pi", "cmath.pi")
                .replace("import math\n", "import math\nimport cmath\n"),
        ),
        (
            "geo/shapes.py",
            "def sphere(r):\n    return math.pi * r * 4\n",
            SHAPES.replace(
                "register",
                "def sphere(r):\n    return math.pi * r * 4\n\n\nregister",
            ),
        ),
        (
            "cart.js",
            "function gross(cents) {\n  return cents;\n}\n\n// ... rest unchanged\n",
            CART.replace(" + tax(cents)", ""),
        ),
        (
            "cart.js",
            "function net(cents) {\n  return cents;\n}\n\nmodule.exports = { gross, label, net };\n",
            CART.replace(
                "module",
                "function net(cents) {\n  return cents;\n}\n\nmodule",
            )
            .replace("label }", "label, net }"),
        ),
        ("cart.js", &renamed, renamed.clone()),
        ("geo/shapes.py", &without_math, without_math.clone()),
        (
            "cart.js",
            &CART.replace("tax", "vat"),
            CART.replace("tax", "vat"),
        ),
    ] {
        let project = project();
        assert_eq!(
            reply_to(&project, "change it", &block(path, code)),
            None,
            "{code}"
        );
        assert_eq!(project.read(path), expected, "{code}");
    }
}

#[test]
fn a_part_with_no_sure_place_is_refused_and_the_run_fails() {
    let notes = "# Notes\n\nOne.\nTwo.\nThree.\nFour.\n";
    let settings = "{\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": 3,\n  \"d\": 4\n}\n";
    for (path, code, reason) in [
        (
            "geo/shapes.py",
            "    return math.pi * r * r\n",
            "unclear where",
        ),
        ("geo/shapes.py", "register(Ball)\n", "unclear where"),
        (
            "cart.js",
            "  const parts = {\n    cents,\n  };\n",
            "unclear where",
        ),
        (
            "cart.js",
            "  const twice = (cents) => 2 * cents;\n  return twice(cents);\n",
            "unclear where",
        ),
        (
            "geo/shapes.py",
            "def circle(r):\n    # ... as before\n    return r\n",
            "left out",
        ),
        (
            "geo/shapes.py",
            "def circle(r):\n    return (r\n",
            "syntax error",
        ),
        (
            "geo/shapes.py",
            "import math\n\ndef circle(r):\n    return math.pi * r\n",
            "send a diff",
        ),
        (
            "notes.md",
            "## More\n\nFive.\nSix.\nSeven.\nEight.\nNine.\n",
            "unclear where",
        ),
        ("settings.json", "{\n  \"b\": 5\n}\n", "unclear where"),
        ("../away.py", "x = 1\n", "outside the workspace"),
    ] {
        let project = project();
        project.write("notes.md", notes);
        project.write("settings.json", settings);
        let before = project.snapshot();
        assert_has(
            &reply_to(&project, "change it", &block(path, code)).expect(code),
            &[reason],
        );
        assert_eq!(
            (project.snapshot(), &project.summary()["status"]),
            (before, &json!("stuck")),
            "{code}"
        );
    }
}

#[test]
fn whatever_part_is_sent_the_other_definitions_stay() {
    let mut random = Random(21);
    let styles = [
        ("m.py", "def f#(x):\n    return x + @\n"),
        ("m.c", "int f#(int x)\n{\n    return x + @;\n}\n"),
        ("m.rb", "def f#(x)\n  x + @\nend\n"),
    ];
    for _ in 0..300 {
        let (path, style) = random.pick(&styles);
        let function = |number: usize, value: usize| {
            style
                .replace('#', &number.to_string())
                .replace('@', &value.to_string())
        };
        let count = 1 + random.below(6);
        let file: Vec<String> = (0..count).map(|number| function(number, number)).collect();
        let sent: Vec<usize> = (0..count + 2).filter(|_| random.below(3) == 0).collect();
        let snippet: Vec<String> = sent.iter().map(|number| function(*number, 99)).collect();
        let Ok(landed) =
            kodr::workspace::snippet::land(path, true, &file.join("\n"), &snippet.join("\n"))
        else {
            assert!(sent.is_empty(), "{file:?} {snippet:?}");
            continue;
        };
        for number in (0..count).chain(sent.iter().copied()) {
            let value = if sent.contains(&number) { 99 } else { number };
            assert_eq!(
                landed.text.matches(&function(number, value)).count(),
                1,
                "{file:?} {snippet:?}"
            );
            assert_eq!(landed.text.matches(&format!("f{number}(")).count(), 1);
        }
    }
}

#[test]
fn a_file_keeps_its_line_endings_and_its_other_bytes() {
    let project = Project::new(&[]);
    project.write("mon café.c", b"\xEF\xBB\xBFint a(void)\r\n{\r\n    return 1;\r\n}\r\n\r\nint b(void)\r\n{\r\n    return 1;\r\n}");
    project.write("old.py", b"# caf\xE9\ndef a():\n    return 1\n");
    let reply = block("mon café.c", "int b(void)\n{\n    return 2;\n}\n")
        + &block("old.py", "def a():\n    return 2\n");
    assert_eq!(reply_to(&project, "change it", &reply), None);
    assert_eq!(
        project.read("mon café.c"),
        "\u{feff}int a(void)\r\n{\r\n    return 1;\r\n}\r\n\r\nint b(void)\r\n{\r\n    return 2;\r\n}"
    );
    assert_eq!(
        std::fs::read(project.root.join("old.py")).unwrap(),
        b"# caf\xE9\ndef a():\n    return 2\n"
    );
}

#[test]
fn a_name_can_be_taken_off_an_import_and_code_moved_to_a_new_file() {
    let wrong = "from typing import List, float\n\n\ndef first(x: List[float]):\n    return x[0]\n";
    let (project, right) = (
        Project::new(&[("a.py", wrong)]),
        wrong.replace(", float", ""),
    );
    assert_eq!(reply_to(&project, "fix it", &block("a.py", &right)), None);
    assert_eq!(project.read("a.py"), right);

    let moved = block("first.py", &right) + &block("a.py", "def second(x):\n    return x[1]\n");
    assert_eq!(reply_to(&project, "split it", &moved), None);
    assert_eq!(project.read("first.py"), right);
}

#[test]
fn new_files_and_diffs_land() {
    let project = project();
    let readme = "# Cart\n\n```sh\nnode cart.js\n```\n";
    let diff = "```diff\n--- a/cart.js\n+++ b/cart.js\n@@ -1,9 +1,9 @@\n-module.exports = { gross, label };\n+module.exports = { label };\n```\n";
    assert_eq!(
        reply_to(
            &project,
            "add notes",
            &(block("docs/cart.md", readme) + diff)
        ),
        None
    );
    assert_eq!(project.read("docs/cart.md"), readme);
    assert_eq!(
        project.read("cart.js"),
        CART.replace("{ gross, label }", "{ label }")
    );

    let empty = Project::new(&[]);
    assert_eq!(
        reply_to(&empty, "Write hi.txt containing hi", "```\nhi\n```"),
        None
    );
    assert_eq!(empty.read("hi.txt"), "hi\n");
}

#[test]
fn a_question_gets_an_answer_and_no_file() {
    let better = block(
        "It could be:",
        "def circle(r):\n    return math.pi * r * r\n",
    );
    for (task, reply) in [
        ("What does circle do?", better.as_str()),
        ("circle 做什么？", &better),
        (
            "Explain circle",
            &block("It is this:", "def circle(r):\n    return math.pi * r\n"),
        ),
        ("Explain circle", "It gives half a circumference."),
    ] {
        let (project, server) = (project(), Server::script([say(reply)]));
        project
            .run(&server, &[task, "--no-tools", "--yes"])
            .ok()
            .prints(&[reply.trim()]);
        assert_eq!(project.summary()["files"], json!([]), "{task}");
    }
    // An example might be a change, so the model is asked, once.
    let example = block("Call it so:", "print(circle(2))\n");
    let server = Server::script([say(&example), say(&example)]);
    project()
        .run(&server, &["Explain circle", "--no-tools"])
        .ok()
        .prints(&["print(circle(2))", "Not written: 1 block"]);
}

#[test]
fn code_that_the_model_was_not_shown_is_not_replaced() {
    let project = project();
    let reply = block("geo/shapes.py", "def circle(r):\n    return r\n");
    let server = Server::script([say(&reply), say(&reply)]);
    project
        .run(
            &server,
            &["fix it", "--no-tools", "--max-context-bytes", "0"],
        )
        .ok()
        .prints(&["+    return r"]);
    assert_has(
        server.last_chat().last(),
        &["not shown", "return math.pi * r"],
    );
}

#[test]
fn a_later_turn_is_sent_only_the_files_that_changed() {
    let (project, server) = (project(), Server::script([say("One."), say("Two.")]));
    project.run(&server, &["look at it", "--no-tools"]).ok();
    project.write("cart.js", "let fresh;\n");
    project
        .run(&server, &["-c", "look again", "--no-tools"])
        .ok();
    assert_has(server.last_chat().last(), &["let fresh"]);
    assert_lacks(server.last_chat().last(), &["math.pi"]);
}

/// A server whose /props has these capabilities, and the flags that let kodr ask for them.
fn run_with_caps(caps: Value, flags: &[&str], replies: Vec<Reply>) -> (Output, Server) {
    let props = http(
        200,
        json!({"chat_template_caps": caps, "default_generation_settings": {"n_ctx": 9000}}),
    );
    let server = Server::with_routes(vec![("/props", props)], replies);
    let arguments = [
        "fix it",
        "--provider",
        "generic",
        "--base-url",
        &server.url,
        "--model",
        "m",
    ];
    (project().kodr(&[&arguments, flags].concat()).ok(), server)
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
