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
