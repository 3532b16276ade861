//! A model without tools: code in fences.

use crate::support::*;

pub const SHAPES: &str = "\"\"\"Areas.\"\"\"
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

pub const CART: &str = "const { tax, fee } = require(\"./rates\");

/** @param {number} cents */
function gross(cents) {
  return cents + tax(cents);
}

function label(cents) {
  return `${gross(cents)} c`;
}

module.exports = { gross, label };
";

pub fn project() -> Project {
    Project::new(&[("geo/shapes.py", SHAPES), ("cart.js", CART)])
}

pub fn block(title: &str, code: &str) -> String {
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
    project.write(
        "mon café.c",
        b"\xEF\xBB\xBFint a(void)\r\n{\r\n    return 1;\r\n}\r\n\r\nint b(void)\r\n\
        {\r\n    return 1;\r\n}",
    );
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
    let diff = "```diff\n--- a/cart.js\n+++ b/cart.js\n@@ -1,9 +1,9 @@\n-module.exports = { gross, label };\n\
        +module.exports = { label };\n```\n";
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
        (
            "Please explain circle",
            &block("Call it so:", "print(circle(2))\n"),
        ),
    ] {
        let (project, server) = (project(), Server::script([say(reply)]));
        project
            .run(&server, &[task, "--no-tools", "--yes"])
            .ok()
            .prints(&[reply.trim()]);
        assert_eq!(project.summary()["files"], json!([]), "{task}");
        let request = server.requests()[0].body.to_string();
        assert!(!request.contains("Do not explain"), "{task}");
    }
    // Where the task asks for more than words, an example might be a change, so the model is asked, once.
    let example = block("Call it so:", "print(circle(2))\n");
    let server = Server::script([say(&example), say(&example)]);
    project()
        .run(&server, &["Explain and mend circle", "--no-tools"])
        .ok()
        .prints(&["print(circle(2))", "Not written: 1 block"]);
    assert_eq!(server.chats().len(), 2);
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
