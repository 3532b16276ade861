//! Plain code whose imports and exports are written as if it were the whole file.

use crate::plain_code::block;
use crate::plain_parts::after;

fn landed(path: &str, file: &str, code: &str) -> String {
    after(path, file, "change it", &block(path, code), 1)
}

const OLD: &str = "function old(x) {\n  return a(x) + b(x);\n}\n";
const NEW: &str = "function fresh(x) {\n  return c(x);\n}\n";

#[test]
fn a_list_of_only_the_snippets_own_names_keeps_the_files_others() {
    for (had, sent, expected) in [
        ("{ old }", "{ fresh }", "{ old, fresh }"),
        ("{\n  old,\n}", "{\n  fresh,\n}", "{\n  old,\n  fresh,\n}"),
        ("{ old }", "{ fresh, old }", "{ fresh, old }"),
        ("{ LIMIT: 3, old }", "{ fresh }", "{ LIMIT: 3, old, fresh }"),
    ] {
        let exports = |list: &str| format!("\nmodule.exports = {list};\n");
        assert_eq!(
            landed(
                "a.js",
                &format!("{OLD}{}", exports(had)),
                &format!("{NEW}{}", exports(sent))
            ),
            format!("{OLD}\n{NEW}{}", exports(expected))
        );
    }
    let python = landed(
        "a.py",
        "__all__ = [\"f\", \"g\"]\n\n\ndef f():\n    return 1\n\n\ndef g():\n    return 2\n",
        "__all__ = [\"g\"]\n\n\ndef g():\n    return 3\n",
    );
    assert_eq!(
        python,
        "__all__ = [\"f\", \"g\"]\n\n\ndef f():\n    return 1\n\n\ndef g():\n    return 3\n"
    );
}

#[test]
fn an_export_can_still_be_removed_alone_or_with_its_function() {
    let file = format!("{OLD}\n{NEW}\nmodule.exports = {{ old, fresh }};\n");
    let exports = "module.exports = { fresh };\n";
    assert_eq!(
        landed("a.js", &file, exports),
        format!("{OLD}\n{NEW}\n{exports}")
    );
    let copy = format!("{NEW}\n{exports}");
    assert_eq!(
        after("a.js", &file, "hide the first", &block("a.js", &copy), 2),
        format!("{OLD}\n{copy}")
    );
    assert_eq!(
        after("a.js", &file, "delete old", &block("a.js", &copy), 2),
        copy
    );
}

#[test]
fn a_function_loses_its_last_use_outside_functions_only_if_the_model_insists() {
    for (had, sent) in [
        ("module.exports = { old };\n", "module.exports = fresh;\n"),
        (
            "module.exports = { old };\n",
            "module.exports = { fresh, /* the others */ };\n",
        ),
        (
            "module.exports = { twice: (x) => old(old(x)) };\n",
            "module.exports = { fresh };\n",
        ),
    ] {
        let (file, reply) = (
            format!("{OLD}\n{had}"),
            block("a.js", &format!("{NEW}\n{sent}")),
        );
        assert_eq!(after("a.js", &file, "add it", &reply, 1), file);
        assert_eq!(
            after("a.js", &file, "add it", &reply, 2),
            format!("{OLD}\n{NEW}\n{sent}")
        );
    }
    let script = "def main():\n    print(1)\n\n\nif __name__ == \"__main__\":\n    main()\n";
    let with_example =
        "def two():\n    return 2\n\n\nif __name__ == \"__main__\":\n    print(two())\n";
    assert_eq!(landed("a.py", script, with_example), script);
}

#[test]
fn a_mended_function_stays_visible_unless_that_is_the_change() {
    let mended = OLD.replace('+', "-");
    for opening in ["export ", "export default "] {
        let file = format!("{opening}{OLD}\n{NEW}");
        assert_eq!(landed("a.js", &file, &mended), file.replace('+', "-"));
        assert_eq!(landed("a.js", &file, OLD), format!("{OLD}\n{NEW}"));
    }
    let file = "impl A {\n    pub fn a() -> u8 {\n        1\n    }\n\n    pub fn b() {}\n}\n";
    assert_eq!(
        landed("a.rs", file, "fn a() -> u8 {\n    2\n}\n"),
        file.replace('1', "2")
    );
    let file = "public class A {\n    public int a() {\n        return 1;\n    }\n\n    void b() {\n    }\n}\n";
    assert_eq!(
        landed(
            "A.java",
            file,
            "class A {\n    int a() {\n        return 2;\n    }\n}\n"
        ),
        file.replace('1', "2")
    );
    assert_eq!(
        landed(
            "A.java",
            file,
            "    private int a() {\n        return 2;\n    }\n"
        ),
        file.replace('1', "2").replace("public int", "private int")
    );
}

#[test]
fn no_name_is_imported_twice() {
    for (had, sent, expected) in [
        (
            "const { a, b } = require(\"./m\");",
            "const { b, c } = require('./m')",
            "const { a, b, c } = require(\"./m\");",
        ),
        (
            "import {a} from 'm';\nimport {b} from 'm';",
            "import {a, b, c} from 'm';",
            "import {a, c} from 'm';\nimport {b} from 'm';",
        ),
        (
            "import a, { b } from 'm';",
            "import { b, c } from 'm';",
            "import a, { b, c } from 'm';",
        ),
        (
            "import a, { b } from 'm';",
            "import a from 'm';",
            "import a, { b } from 'm';",
        ),
        (
            "import {\n  a,\n  b,\n} from 'm';",
            "import { b, c } from 'm';",
            "import {\n  a,\n  b,\n  c,\n} from 'm';",
        ),
        (
            "import { a, b } from './m';",
            "import { c } from '../m';",
            "import { a, b } from './m';\nimport { c } from '../m';",
        ),
    ] {
        let result = landed(
            "a.js",
            &format!("{had}\n\n{OLD}"),
            &format!("{sent}\n\n{NEW}"),
        );
        assert_eq!(result, format!("{expected}\n\n{OLD}\n{NEW}"));
    }
    let (old, new) = (
        "fn old() -> A {\n    B::make()\n}\n",
        "fn fresh() -> B {\n    B\n}\n",
    );
    for (sent, expected) in [
        ("use m::B;", "use m::{A, B};"),
        ("use m::{B, C};", "use m::{A, B, C};"),
    ] {
        let result = landed(
            "a.rs",
            &format!("use m::{{A, B}};\n\n{old}"),
            &format!("{sent}\n\n{new}"),
        );
        assert_eq!(result, format!("{expected}\n\n{old}\n{new}"));
    }
}

#[test]
fn a_name_is_not_both_imported_and_defined() {
    let file = format!("{OLD}\n{NEW}");
    let code = format!(
        "const {{ old }} = require(\"./a\");\n\n{}",
        OLD.replace("+", "-")
    );
    assert_eq!(landed("a.js", &file, &code), file);
    let file = "def f():\n    return 1\n\n\ndef g():\n    return f()\n";
    assert_eq!(
        landed(
            "a.py",
            file,
            "from b import f\n\n\ndef g():\n    return f() + 1\n"
        ),
        file
    );
}

#[test]
fn a_function_can_move_out_of_a_file_or_into_it() {
    let user = "function user() {\n  return old(1);\n}\n";
    let with_own = format!("{OLD}\n{user}");
    for import in ["import { old } from './b';", "const old = require('./b');"] {
        let with_import = format!("{import}\n\n{user}");
        for (file, sent) in [(&with_own, &with_import), (&with_import, &with_own)] {
            let reply = block("a.js", sent);
            assert_eq!(&after("a.js", file, "move it", &reply, 1), file);
            assert_eq!(&after("a.js", file, "move it", &reply, 2), sent);
        }
    }
    // Neither a part of the file, nor a file that imports from itself, is such a move.
    for (file, from) in [(format!("{with_own}\n{NEW}"), "./b"), (with_own, "./a")] {
        let reply = block(
            "a.js",
            &format!("import {{ old }} from '{from}';\n\n{user}"),
        );
        assert_eq!(after("a.js", &file, "move it", &reply, 2), file);
    }
}

#[test]
fn a_comment_on_an_import_names_nothing() {
    let file = "def f():\n    return 1\n";
    let (import, new) = ("from m import h  # for g\n", "def g():\n    return h()\n");
    let result = landed("a.py", file, &format!("{import}\n\n{new}"));
    assert!(
        result.starts_with(import) && result.ends_with(new),
        "{result}"
    );
}

#[test]
fn only_a_list_of_exports_gets_its_entries_back() {
    let kept = "LOW = 1\n\n\ndef f():\n    return 1\n\n\n";
    let new = "def g():\n    return 2\n\n\n";
    for (had, sent) in [("LEVELS[LOW]", "LEVELS[g]"), ("[f]", "[g]")] {
        let reply = block("a.py", &format!("{new}CHOSEN = {sent}\n"));
        assert_eq!(
            after(
                "a.py",
                &format!("{kept}CHOSEN = {had}\n"),
                "use g",
                &reply,
                2
            ),
            format!("{kept}{new}CHOSEN = {sent}\n")
        );
    }
}

#[test]
fn an_export_that_is_replaced_or_that_the_task_takes_away_does_not_come_back() {
    for (task, had, sent, expected) in [
        (
            "speed it up",
            "{ run: old, z }",
            "{ run: fresh }",
            "{ z, run: fresh }",
        ),
        (
            "Replace old with fresh",
            "{ old, z }",
            "{ fresh }",
            "{ z, fresh }",
        ),
        (
            "add fresh, and export only that",
            "{ old, z }",
            "{ fresh }",
            "{ fresh }",
        ),
        (
            "add fresh after old, and export it",
            "{ old, z }",
            "{ fresh }",
            "{ old, z, fresh }",
        ),
    ] {
        let exports = |list: &str| format!("\nmodule.exports = {list};\n");
        let reply = block("a.js", &format!("{NEW}{}", exports(sent)));
        assert_eq!(
            after("a.js", &format!("{OLD}{}", exports(had)), task, &reply, 2),
            format!("{OLD}\n{NEW}{}", exports(expected))
        );
    }
    let passed_on = format!("{OLD}\nexport {{ z }} from './z';\n");
    assert_eq!(
        landed("a.js", &passed_on, &format!("{NEW}\nexport {{ fresh }};\n")),
        format!("{OLD}\n{NEW}\nexport {{ z }} from './z';\nexport {{ fresh }};\n")
    );
}

#[test]
fn a_function_is_hidden_if_and_only_if_that_is_meant() {
    let file = "impl A {\n    pub fn a() -> u8 {\n        1\n    }\n\n    pub fn b() {}\n}\n";
    let hidden = file.replace("pub fn a", "fn a");
    assert_eq!(landed("a.rs", file, "fn a() -> u8 {\n    1\n}\n"), hidden);
    let mended = block("a.rs", "fn a() -> u8 {\n    2\n}\n");
    for task in ["Make a private and return 2", "return 2, and drop the pub"] {
        assert_eq!(
            after("a.rs", file, task, &mended, 1),
            hidden.replace('1', "2")
        );
    }

    let file = format!("export {OLD}\nexport {NEW}");
    let both = format!("{}\n{NEW}", OLD.replace('+', "-"));
    assert_eq!(landed("a.js", &file, &both), file.replace('+', "-"));

    let arrow = "const old = (x) => {\n  return a(x);\n};\n";
    assert_eq!(
        landed("a.js", &format!("export default {OLD}"), arrow),
        format!("{arrow}export default old;\n")
    );
    let internal = "internal fun a(): Int {\n    return 2\n}\n";
    assert_eq!(
        landed("a.kt", "public fun a(): Int {\n    return 1\n}\n", internal),
        internal
    );
}

#[test]
fn a_scripts_last_lines_can_move_into_a_function() {
    let run = "def run():\n    print(1)\n\n\n";
    let code = "def main():\n    run()\n\n\nif __name__ == \"__main__\":\n    main()\n";
    let file = format!("{run}if __name__ == \"__main__\":\n    run()\n");
    let result = landed("a.py", &file, code);
    assert!(
        result.starts_with(run.trim_end()) && result.ends_with(code),
        "{result}"
    );
}

#[test]
fn an_import_repeats_none_of_another_form() {
    let file =
        "package m\n\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n\nfunc A() {\n\tfmt.Println(os.Args)\n}\n";
    let new = "func B() {\n\tfmt.Println()\n}\n";
    assert_eq!(
        landed("a.go", file, &format!("import \"fmt\"\n\n{new}")),
        format!("{file}\n{new}")
    );

    let had = "import { a, b } from 'm';\n";
    assert_eq!(
        landed(
            "a.js",
            &format!("{had}\n{OLD}"),
            &format!("import M, {{ b, c }} from 'm';\n\n{NEW}")
        ),
        format!("{had}import M, {{ c }} from 'm';\n\n{OLD}\n{NEW}")
    );

    let (had, old) = (
        "use m::A;\nuse m::B;\n",
        "fn old() -> A {\n    B::make()\n}\n",
    );
    let new = "fn fresh() -> C {\n    C\n}\n";
    assert_eq!(
        landed(
            "a.rs",
            &format!("{had}\n{old}"),
            &format!("use m::{{A, B, C}};\n\n{new}")
        ),
        format!("{had}use m::{{C}};\n\n{old}\n{new}")
    );
}

#[test]
fn exports_of_constants_of_types_and_of_single_names_are_not_lost() {
    let file = format!("{OLD}\nmodule.exports = {{ old }};\n");
    let result = landed(
        "a.js",
        &file,
        "const MAX = 3;\n\nmodule.exports = { MAX };\n",
    );
    assert!(
        result.ends_with("module.exports = { old, MAX };\n"),
        "{result}"
    );

    let file = "type A = string;\n\nexport type { A };\n";
    let result = landed("a.ts", file, "type B = number;\n\nexport type { B };\n");
    assert!(result.ends_with("export type { A, B };\n"), "{result}");

    let file = format!("{OLD}\nexports.old = old;\n");
    assert_eq!(
        landed(
            "a.js",
            &file,
            &format!("{NEW}\nmodule.exports = {{ fresh }};\n")
        ),
        file
    );
}
