//! Looks for input on which a reader of untrusted text takes more than linear time: random fragments, each repeated.

use crate::support::Random;
use kodr::message::{Message, Role};
use std::time::Instant;

pub fn growth() {
    let stream = "data:|x|\n|\r|\n\n|:|error: y";
    let markup = "<tool_call>|</tool_call>|<function=write_file>|<parameter=a>|</parameter>|<search>|<a>|```|\
        ```json\n|`|\n| |{|}|[|\
        \"name\":|\"read_file\"|{\"name\":\"read_file\",\"arguments\":{}}|[TOOL_CALLS]|read_file|(|\"|\\|<think>|\
        ~~~|<!--|,|x";
    let code = "a|b| |\t|\n|\r\n|”|\"|1: |\\n";
    worst("the SSE reader", stream, |text, _| {
        let mut parser = kodr::model::sse::Parser::default();
        text.as_bytes()
            .chunks(4096)
            .for_each(|piece| drop(parser.feed(piece, &mut |_, _| Ok(()))));
    });
    worst("call recovery", markup, |text, _| {
        kodr::agent::recover::from_text(
            &mut Message::new(Role::Assistant, text),
            &kodr::tools::ToolSet::new(&[]),
        );
    });
    let source = "def a():|import a|class A:|x = {|\n|\n| |(|)|{|}|/|/*|\"|'|`|${|#|\\|r#|@a|é";
    let endings = ["a.py", "a.js", "a.rs", "a.c"];
    worst("the syntax check", source, |text, other| {
        kodr::workspace::syntax::nesting(endings[other.len() % 4], text);
    });
    worst("merging a snippet", source, |text, other| {
        let part = kodr::text::head(text, text.len() / 8);
        drop(kodr::workspace::snippet::land(
            endings[other.len() % 4],
            true,
            text,
            &format!("{other}{part}"),
        ));
    });
    worst(
        "the reader of plain code",
        "```|```md|~~~|\n|\n\n|a.py|:|<file path=\"a\">|</file>|x| ",
        |text, _| {
            kodr::agent::files::keep_first_round(&mut Message::new(Role::Assistant, text));
        },
    );
    worst("the edit matcher", code, |text, other| {
        let part = kodr::text::head(
            text,
            if other.len() % 2 == 0 {
                text.len() / 4
            } else {
                5
            },
        );
        drop(kodr::workspace::edit::apply(
            text.as_bytes(),
            &format!("{other}{part}"),
            "x\ny",
            other.len() % 3 == 0,
        ));
    });
}

fn worst(label: &str, pieces: &str, read: impl Fn(&str, &str)) {
    let (pieces, mut random): (Vec<&str>, _) = (pieces.split('|').collect(), Random(8));
    let mut slowest = (0.0, 0.0, String::new());
    for _ in 0..1500 {
        let (unit, other) = (
            random.pick(&pieces).to_owned() + &random.text(&pieces, 3),
            random.text(&pieces, 2),
        );
        let [small, large] = [25_000, 200_000].map(|bytes| {
            let (text, started) = (
                other.clone() + &unit.repeat(bytes / unit.len()),
                Instant::now(),
            );
            read(&text, &other);
            started.elapsed().as_secs_f64() * 1e3
        });
        if large > slowest.0 {
            slowest = (large, small, format!("{other:?} {unit:?}"));
        }
    }
    println!(
        "{label}, slowest of 1,500: {:.1} ms for 200 KB, {:.1} ms for 25 KB, on {}",
        slowest.0, slowest.1, slowest.2
    );
}
