//! Seeded fuzzing of the readers of untrusted text. `KODR_FUZZ_ROUNDS` makes a long run of it.

use crate::support::*;
use crate::wire::capture;
use kodr::message::{Call, Message, Role};

fn rounds() -> usize {
    std::env::var("KODR_FUZZ_ROUNDS").map_or(5000, |rounds| rounds.parse().unwrap())
}

/// Cuts, repeats and splices the seeds.
fn mutated(random: &mut Random, seeds: &[String]) -> String {
    let mut text = seeds[random.below(seeds.len())].clone();
    for _ in 0..random.below(5) {
        let span = |random: &mut Random, text: &str| {
            let start = random.below(text.len() + 1);
            text.floor_char_boundary(start)..text.floor_char_boundary(start + random.below(60))
        };
        let other = &seeds[random.below(seeds.len())];
        let (hole, piece) = (span(random, &text), &other[span(random, other)]);
        text.replace_range(hole, &piece.repeat(random.below(3)));
    }
    text
}

#[test]
fn the_sse_reader_gives_the_same_events_for_any_split() {
    let mut random = Random(11);
    for _ in 0..rounds() {
        let text = random.text(
            &[
                "data:",
                "data: x",
                "\n",
                "\n",
                "\r",
                "\r\n",
                ":",
                " ",
                "é",
                "\u{feff}",
                "event: error",
                "error: y",
            ],
            30,
        );
        let events = |size: usize| {
            let (mut parser, mut events) = (kodr::model::sse::Parser::default(), Vec::new());
            for piece in text.as_bytes().chunks(size) {
                parser
                    .feed(piece, &mut |data, is_error| {
                        events.push((data.to_vec(), is_error));
                        Ok(())
                    })
                    .unwrap();
            }
            events
        };
        assert_eq!(events(1 + random.below(6)), events(10_000), "{text:?}");
    }
}

#[test]
fn call_recovery_always_leaves_a_valid_history() {
    let cases = capture("toolcalls.jsonl");
    let mut seeds: Vec<String> = cases
        .lines()
        .filter_map(|line| {
            serde_json::from_str::<Value>(line).unwrap()["content"]
                .as_str()
                .map(String::from)
        })
        .collect();
    seeds.push(
        "```json\n[read_file(path='\\u00e9\\ud83c\\udf75', x=[1, None])]\n```<|é|>\"\"\"[CALL_ID]é"
            .into(),
    );
    let mut random = Random(12);
    let tools = kodr::tools::ToolSet::new(&[kodr::tools::Access::Write]);
    for _ in 0..rounds() {
        let mut message = Message::new(Role::Assistant, mutated(&mut random, &seeds));
        kodr::agent::recover::from_text(&mut message, &tools);
        message.calls.push(Call {
            name: mutated(&mut random, &seeds),
            arguments: mutated(&mut random, &seeds),
            ..Call::default()
        });
        for mut call in message.calls {
            kodr::agent::recover::check(&mut call, &tools);
            assert!(
                serde_json::from_str::<Value>(&call.arguments)
                    .unwrap()
                    .is_object()
                    && !call.name.is_empty()
            );
        }
    }
}

#[test]
fn the_edit_matcher_never_loses_words_that_it_was_not_given() {
    let pieces = [
        "a", "b", " ", "  ", "\t", "\n", "\n", "\r\n", "\r", "”", "\"", "\\n", "1: ", "\u{feff}",
        "\u{c}",
    ];
    let mut random = Random(13);
    for _ in 0..rounds() * 4 {
        let body = random.text(&pieces, 14);
        let file = format!(
            "{}{body}{}",
            random.pick(&["", "KEEP\n"]),
            random.pick(&["", "\nKEEP"])
        );
        let (old, new) = (
            mutated(&mut random, &[body, " \n\t".into()]),
            random.text(&pieces, 6),
        );
        if let Ok(edited) =
            kodr::workspace::edit::apply(file.as_bytes(), &old, &new, random.below(2) == 0)
        {
            assert_eq!(
                String::from_utf8(edited.within(file.as_bytes()).joined().into_owned())
                    .unwrap()
                    .matches("KEEP")
                    .count(),
                file.matches("KEEP").count(),
                "{file:?} {old:?} {new:?}"
            );
        }
    }
}

const CODE_SEEDS: [&str; 6] = [
    crate::plain_code::CART,
    "\"\"\"é\"\"\"\nimport a\n\n# Why.\n@b\nclass C:\n    x = {\n        'k': 1,\n    }\n\n    @x.setter\n    def \
     f(self):\n        pass\n\nC().f()\n",
    "package p\n\nimport (\n\t\"os\"\n)\n\nconst (\n\tA = '('\n)\n\nfunc (a *A) F() int {\n\treturn `\n}`\n}\n",
    "use a::{b, c};\n#[test]\nimpl<T> S<T> {\n    /* /* */ */\n    fn f<'a>() { r#\"}\"# }\n\n    fn g() {}\n}\n",
    "#include <a.h>\n#define N \\\n 1 /* é */\ntypedef struct {\n    int a;\n} A;\nint f(void)\n{\n    return \
     '\\'';\n}\n",
    "describe('a', () => {\n  it(`${/[/]/}`, () => {\n\u{a0}x();\n  });\n});\nexport default {\n  a() {\n  },\n};\n",
];

#[test]
fn a_snippet_and_the_syntax_check_take_any_text() {
    use kodr::workspace::{snippet, syntax};
    let seeds = CODE_SEEDS.map(String::from);
    let mut random = Random(14);
    for _ in 0..rounds() {
        let path = random.pick(&[
            "a.py", "a.js", "a.go", "a.rs", "a.c", "a.java", "a.rb", "a.json",
        ]);
        let file = mutated(&mut random, &seeds);
        let code = mutated(&mut random, &[file.clone(), file.clone(), seeds[1].clone()]);
        assert_eq!(
            syntax::newly_broken(path, file.as_bytes(), file.as_bytes()),
            None
        );
        syntax::newly_broken(path, file.as_bytes(), code.as_bytes());
        let Ok(landed) = snippet::land(path, path != "a.json", &file, &code) else {
            continue;
        };
        let seams = snippet::Seams::new(path, &file, &code);
        if let Ok(mended) = seams.mend("", &landed.text) {
            seams.lost_use(&mended);
            let shown: Vec<&str> = snippet::words(&mended).collect();
            let is_kept = |word| shown.contains(&word) || code.contains(word);
            assert!(
                snippet::words(&landed.text).all(is_kept),
                "{path} {file:?} {code:?}"
            );
        }
        // The check that the model has seen what it replaces rests on this.
        for line in file.lines() {
            let is_reported = landed.replaced.iter().any(|replaced| replaced == line);
            assert!(
                is_reported || landed.text.contains(line),
                "{path} {file:?} {code:?}"
            );
        }
    }
}

#[test]
fn any_reply_in_plain_code_ends_the_run_in_order() {
    let titles = [
        "cart.js\n```js",
        "```diff\n--- a/cart.js\n+++ b/cart.js\n@@\n-",
        "a.md\n~~~",
        "<file path=\"é.py\">",
    ];
    let seeds: Vec<String> = (titles.iter().zip(CODE_SEEDS))
        .map(|(title, code)| format!("{title}\n{code}```\n</file>\n~~~\n{{\"files\":[]}}"))
        .collect();
    let mut random = Random(15);
    for _ in 0..rounds() / 100 {
        let server = Server::script([
            say(&mutated(&mut random, &seeds)),
            say("Done."),
            say("Done."),
        ]);
        let project = crate::plain_code::project();
        let output = project.run(&server, &["fix it", "--no-tools", "--yes"]);
        assert!(matches!(output.code, Some(0 | 1)), "{}", output.stderr);
        assert_eq!(project.read("geo/shapes.py"), crate::plain_code::SHAPES);
    }
}
