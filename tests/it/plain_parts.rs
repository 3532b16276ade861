//! Plain code that could cost a file something: namesakes, parts of a group, examples, and answers to questions.

use crate::plain_code::block;
use crate::support::*;

/// The file's text after the model has sent `reply` so many times.
pub fn after(path: &str, file: &str, task: &str, reply: &str, times: usize) -> String {
    let project = Project::new(&[(path, file)]);
    let server = Server::script((0..times).map(|_| say(reply)).chain([say("That is all.")]));
    project
        .run(&server, &[task, "--no-tools", "--yes"])
        .ok_or_refused();
    assert_eq!(project.snapshot().len(), 1, "{reply}");
    project.read(path)
}

#[test]
fn a_namesake_is_added_beside_the_item_and_does_not_replace_it() {
    for (path, file, code) in [
        (
            "a.rs",
            "enum Door {\n    Open,\n}\n",
            "impl Door {\n    fn shut(&self) {}\n}\n",
        ),
        (
            "a.rs",
            "impl<T> Stack<T> {\n    fn pop(&self) {}\n}\n",
            "impl<T> Drop for Stack<T> {\n    fn drop(&mut self) {}\n}\n",
        ),
        (
            "a.go",
            "func (c *Cat) Say() string {\n\treturn \"mew\"\n}\n",
            "func (d *Dog) Say() string {\n\treturn \"woof\"\n}\n",
        ),
        (
            "a.c",
            "typedef struct {\n    int x;\n} Point;\n",
            "typedef struct {\n    int w;\n} Size;\n",
        ),
        (
            "a.py",
            "class T:\n    @property\n    def c(self):\n        return 1\n",
            "    @c.setter\n    def c(self, v):\n        pass\n",
        ),
    ] {
        assert_eq!(
            after(path, file, "add it", &block(path, code), 1),
            format!("{file}\n{code}")
        );
    }
}

#[test]
fn a_part_of_a_group_keeps_the_rest_of_it() {
    for (path, file, code) in [
        (
            "a.rb",
            "class A\n  def x\n    1\n  end\n\n  def y\n    OLD\n  end\nend\n",
            "class A\n  def y\n    NEW\n  end\nend\n",
        ),
        (
            "a.ts",
            "class A {\n  x(): T {\n    return 1;\n  }\n  y(): T {\n    return OLD;\n  }\n}\n",
            "class A {\n  y(): T {\n    return NEW;\n  }\n}\n",
        ),
        (
            "A.java",
            "class A {\n  A() {\n    x();\n  }\n  A(int n) {\n    OLD();\n  }\n}\n",
            "class A {\n  A(int n) {\n    NEW();\n  }\n}\n",
        ),
        (
            "a.js",
            "export default {\n  id: 1,\n  go() {\n    OLD();\n  },\n};\n",
            "export default {\n  go() {\n    NEW();\n  },\n};\n",
        ),
        (
            "a.js",
            "describe('a', () => {\n  it('x', () => {\n    x();\n  });\n  it('y', () => {\n    OLD();\n  });\n});\n",
            "describe('a', () => {\n  it('y', () => {\n    NEW();\n  });\n});\n",
        ),
        (
            "a.go",
            "const (\n\tA = 1\n\tB = OLD\n)\n",
            "const (\n\tB = NEW\n)\n",
        ),
        (
            "a.go",
            "import (\n\t\"os\"\n\t\"OLD\"\n)\n\nfunc A() {\n\tos.X()\n}\n\nfunc B() {\n\tOLD.X()\n}\n",
            "import (\n\t\"NEW\"\n)\n\nfunc B() {\n\tNEW.X()\n}\n",
        ),
        (
            "a.c",
            "#define SIZE OLD\n\nint f(void) {\n    return SIZE;\n}\n",
            "#define SIZE NEW\n",
        ),
        (
            "a.py",
            "class A:\n    def go(self):\n        OLD()\n\ndef go():\n    A().go()\n",
            "def go(self):\n    NEW()\n",
        ),
        (
            "a.py",
            "# Runs.\n@route(OLD)\ndef go():\n    pass\n",
            "@route(NEW)\ndef go():\n    pass\n",
        ),
    ] {
        assert_eq!(
            after(path, file, "fix it", &block(path, code), 1),
            file.replace("OLD", "NEW")
        );
    }
    let (file, code) = (
        "#[test]\nfn a() {\n    x();\n}\n",
        "// Mended.\nfn a() {\n    y();\n}\n",
    );
    assert_has(
        &after("a.rs", file, "fix it", &block("a.rs", code), 1),
        &["#[test]", "y();"],
    );
}

#[test]
fn a_part_that_cannot_be_merged_never_lands_however_often_it_is_sent() {
    for (path, file, code) in [
        (
            "a.py",
            "T = {\n    'a': 1,\n    'b': 2,\n    'c': 3,\n}\n",
            "T = {\n    'b': 5,\n}\n",
        ),
        (
            "a.js",
            "function o() {\n  function a() {\n    x();\n  }\n  return a;\n}\n",
            "function o() {\n  function a() {\n    y();\n  }\n}\n",
        ),
        (
            "a.yml",
            "a: 1\nb:\n  c: 2\n  d: 3\ne: 4\nf: 5\ng: 6\n",
            "a: 1\nb:\n  # wie zuvor\ne: 7\nf: 5\ng: 6\n",
        ),
        (
            "a.json",
            "{\"host\":\"a\",\"port\":1,\"paths\":[\"x\",\"y\"]}\n",
            "{\"port\":2}\n",
        ),
        (
            "a.py",
            "def a():\n    x()\n",
            "<<<<<<< SEARCH\ndef a():\n    x()\n=======\ndef a():\n    y()\n>>>>>>> REPLACE\n",
        ),
    ] {
        assert_eq!(after(path, file, "fix it", &block(path, code), 2), file);
    }
    assert_eq!(
        after(
            "a.py",
            "subtotal = 1\n",
            "fix it",
            "a.py\n```diff\n-total = 1\n+sum = 2\n```",
            1
        ),
        "subtotal = 1\n"
    );
}

#[test]
fn a_removal_or_a_rewrite_lands_when_the_model_is_asked_and_means_it() {
    let kept = "def a():\n    return 1\n\n\ndef b():\n    return 2\n";
    let code = format!("def old():\n    return 0\n\n\n{kept}");
    for (path, file, new, task) in [
        ("a.py", code.as_str(), kept, "old() löschen"),
        (
            "a.txt",
            "One day.\nIt rained.\nWe left.\nThe end.\n",
            "Un jour.\nIl a plu.\nOn partit.\nLa fin.\n",
            "translate it",
        ),
        (
            "a.txt",
            "flask\nnumpy\n",
            "rich\nscipy\n",
            "change the packages",
        ),
    ] {
        assert_eq!(after(path, file, task, &block(path, new), 1), file);
        assert_eq!(after(path, file, task, &block(path, new), 2), new);
    }
    assert_eq!(
        after("a.py", &code, "tidy it", &block("a.py", kept), 2),
        code
    );
}

#[test]
fn an_example_or_an_answer_is_not_written() {
    let (file, fixed) = (
        "def half(n):\n    return n\n",
        "def half(n):\n    return n / 2\n",
    );
    for (task, reply) in [
        (
            "How would half look if it were right?",
            block("a.py", fixed),
        ),
        ("Warum ist half falsch?", block("a.py", fixed)),
        ("How do I call half?", block("demo.py", "print(half(2))\n")),
        (
            "What is wrong with half? Be brief.",
            block("It should be:", fixed),
        ),
        ("Explain half", block("It should be:", fixed)),
        ("describe how half works", block("a.py", fixed)),
        (
            "fix it",
            "In JS:\n```js\nfunction half(n) {\n  return n / 2;\n}\n```".to_owned(),
        ),
    ] {
        assert_eq!(after("a.py", file, task, &reply, 2), file, "{task}");
    }
    let with_example = block("a.py", fixed) + &block("Use it so:", "def demo():\n    half(2)\n");
    assert_eq!(
        after("a.py", file, "Can you fix half?", &block("a.py", fixed), 1),
        fixed
    );
    assert_eq!(after("a.py", file, "fix half", &with_example, 1), fixed);
    let named = block("a.py", fixed);
    assert_eq!(
        after("a.py", file, "Explain and fix half", &named, 1),
        fixed
    );
}

#[test]
fn a_new_file_has_all_of_its_block_and_nothing_else() {
    let guide = "# Guide\n\nType:\n\n```\nmake\n```\n\nThat is all.\n";
    for (path, text) in [("guide.md", guide), ("hi.py", "print('hi')\n")] {
        let reply = block(path, text) + &block("To see it:", &format!("cat {path}\n"));
        let (project, server) = (Project::new(&[]), Server::script([say(&reply)]));
        project
            .run(&server, &[&format!("write {path}"), "--no-tools", "--yes"])
            .ok();
        assert_eq!(project.read(path), text);
    }
}

#[test]
fn a_diff_lands_under_any_label_and_after_a_block_for_its_file() {
    let file = "def a():\n    return 1\n\ndef b():\n    return 2\n";
    let hunk = "-    return 2\n+    return 3\n";
    for reply in [
        format!("a.py\n```patch\n{hunk}```"),
        format!("```\n--- a/a.py\n+++ b/a.py\n@@ -5 +5 @@\n{hunk}```"),
        block("a.py", "def b():\n    return 9\n")
            + "a.py\n```diff\n-    return 9\n+    return 3\n```",
    ] {
        assert_eq!(
            after("a.py", file, "fix it", &reply, 1),
            file.replace('2', "3")
        );
    }
    let reply = block(
        "new.py",
        "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+x = 1\n",
    );
    let project = Project::new(&[]);
    project
        .run(
            &Server::script([say(&reply)]),
            &["add it", "--no-tools", "--yes"],
        )
        .ok();
    assert_eq!(project.read("new.py"), "x = 1\n");
}

#[test]
fn many_imports_and_functions_are_merged_and_too_many_blocks_are_refused() {
    let each = |line: &str| {
        (0..400)
            .map(|n| line.replace('#', &n.to_string()))
            .collect::<String>()
    };
    let file = each("import m#\n") + &each("def f#():\n    return m#\n");
    let code = each("def f#():\n    return #\n");
    assert_eq!(
        kodr::workspace::snippet::land("a.py", true, &file, &code)
            .unwrap()
            .text,
        code
    );

    let server = Server::script([say(&each("a.py\n```\nx# = #\n```\n")), say("No.")]);
    Project::new(&[])
        .run(&server, &["add them", "--no-tools"])
        .exits(1);
    assert_has(server.last_chat().last(), &["limit of 200 blocks"]);
}

#[test]
fn a_type_or_an_owner_in_a_header_is_not_taken_for_the_name() {
    for (path, item) in [
        (
            "A.java",
            "public Map<K, List<V>> NAME() {\n    return VALUE;\n}\n",
        ),
        ("A.java", "static int[] NAME() {\n    return VALUE;\n}\n"),
        ("a.js", "class NAME extends Base {\n  x = VALUE;\n}\n"),
        ("a.go", "type NAME struct {\n\tVALUE int\n}\n"),
        ("a.cpp", "std::string Box::NAME() {\n    return VALUE;\n}\n"),
        ("a.rs", "fn NAME<F: Fn() -> u8>(f: F) {\n    VALUE\n}\n"),
        ("a.lua", "function Box:NAME()\n  return VALUE\nend\n"),
        ("a.rb", "class NAME < Base\n  x VALUE\nend\n"),
    ] {
        let with = |name: &str, value: &str| item.replace("NAME", name).replace("VALUE", value);
        let (file, added, changed) = (with("One", "a"), with("Two", "b"), with("One", "c"));
        let both = format!("{file}\n{added}");
        assert_eq!(after(path, &file, "add it", &block(path, &added), 1), both);
        assert_eq!(
            after(path, &both, "fix it", &block(path, &changed), 1),
            format!("{changed}\n{added}")
        );
    }
}

#[test]
fn some_entries_or_a_local_variable_replace_nothing() {
    for (path, file, code) in [
        (
            "a.rs",
            "enum E {\n    A,\n    B,\n}\n",
            "enum E {\n    // 同上\n    C,\n}\n",
        ),
        (
            "a.sh",
            "case $1 in\n  a) x;;\n  b) y;;\n  c) z;;\nesac\necho done\n",
            "case $1 in\n  b) w;;\nesac\n",
        ),
        (
            "a.py",
            "n = 0\n\ndef f(x):\n    n = x\n    return n\n",
            "    n = x + 1\n",
        ),
    ] {
        assert_eq!(after(path, file, "fix it", &block(path, code), 2), file);
    }
}

#[test]
fn a_docstring_that_the_block_leaves_out_stays() {
    for docstring in [
        "    \"\"\"Twice.\"\"\"\n",
        "    r'''Twice.\n\n    Args:\n        n: any.\n    '''\n\n",
    ] {
        let file = format!("def twice(n):\n{docstring}    return n * 3\n");
        let reply = block("a.py", "def twice(n):\n    return n * 2\n");
        assert_eq!(
            after("a.py", &file, "fix it", &reply, 1),
            file.replace("* 3", "* 2")
        );
        let rewritten = file.replace("Twice", "Double");
        assert_eq!(
            after("a.py", &file, "fix it", &block("a.py", &rewritten), 1),
            rewritten
        );
    }
}

#[test]
fn an_overload_that_calls_its_namesake_is_added_beside_it() {
    let old = "  int add(int a, int b) {\n    return a + b;\n  }\n";
    let file = format!("class A {{\n{old}}}\n");
    let overload = "  int add(int a) {\n    return add(a, 1);\n  }\n";
    let text = after("A.java", &file, "add it", &block("A.java", overload), 1);
    assert!(text.contains(old) && text.contains(overload), "{text}");

    let wider = "  long add(long a, long b) {\n    return a + b;\n  }\n";
    assert_eq!(
        after("A.java", &file, "widen it", &block("A.java", wider), 1),
        file.replace(old, wider)
    );
}

#[test]
fn a_heading_that_names_a_product_makes_no_file() {
    let file = "function one() {\n  return 0;\n}\n";
    let mended = file.replace('0', "1");
    assert_eq!(
        after("a.js", file, "fix it", &block("Node.js", &mended), 1),
        mended
    );
}

#[test]
fn parts_that_come_back_under_their_headings_are_placed_one_by_one() {
    let file = "import os\n\n\ndef a():\n    return 1\n\n\ndef b():\n    return 2\n\n\ndef c():\n    return 3\n";
    let sent = |last: &str| {
        let code = format!(
            "[lines 1-1]\nimport os\n\n[lines 4-5]\ndef a():\n    return 10\n\n[lines 12-13]\n{last}"
        );
        after("a.py", file, "change them", &block("a.py", &code), 1)
    };
    let both = file.replace("n 1", "n 10").replace("n 3", "n 30");
    assert_eq!(sent("def c():\n    return 30\n"), both);
    assert_eq!(sent("def c():\n    return (30\n"), file);

    let notes = "[lines 1-2]\nfirst\nsecond\nthird\n";
    let changed = notes.replace("second", "2nd");
    assert_eq!(
        after("a.txt", notes, "change it", &block("a.txt", &changed), 1),
        changed
    );
}

#[test]
fn a_function_under_the_name_of_a_file_that_was_never_shown_goes_where_it_lives() {
    let (old, new) = (
        "def shorten(text):\n    cut = text[:9]\n    return cut\n",
        "def shorten(text):\n    cut = text[:7]\n    return cut\n",
    );
    let other = "FLAG = 1\n".repeat(400);
    for (task, is_slip) in [
        ("shorten should keep 7", true),
        ("copy shorten, with 7, to the _text module", false),
    ] {
        let project = Project::new(&[("text.py", old), ("_text.py", &other)]);
        let server = Server::script([say(&block("_text.py", new))]);
        project
            .run(
                &server,
                &[task, "--no-tools", "--yes", "--max-context-bytes", "1000"],
            )
            .ok();
        assert_eq!(project.read("text.py"), if is_slip { new } else { old });
        assert_eq!(project.read("_text.py") == other, is_slip);
    }
}

#[test]
fn after_a_failed_test_a_polite_request_takes_a_function_under_no_name() {
    let reply = "Like this:\n```python\ndef add(a, b):\n    return a + b\n```";
    for (test, sign) in [("grep -F 'a + b' calc.py", '+'), ("true", '-')] {
        let project = Project::new(&[("calc.py", "def add(a, b):\n    return a - b\n")]);
        let task = "Sums are off. Can you fix it?";
        project
            .run(
                &Server::script([say(reply)]),
                &[task, "--no-tools", "--yes", "--test", test],
            )
            .ok();
        assert!(project.read("calc.py").contains(sign));
    }
}
