//! The layout of the source, and the docs, kept in step with the code.

use crate::support::*;
use std::path::Path;

const TOP: &str = env!("CARGO_MANIFEST_DIR");

/// Paths from `folder`, with their text.
fn rust_files(folder: &str) -> Vec<(String, String)> {
    let files = snapshot(&Path::new(TOP).join(folder))
        .into_iter()
        .filter(|(path, _)| path.extension().is_some_and(|e| e == "rs"));
    files
        .map(|(path, (_, bytes))| {
            (
                path.display().to_string(),
                String::from_utf8(bytes).unwrap(),
            )
        })
        .collect()
}

fn read_top(path: &str) -> String {
    std::fs::read_to_string(Path::new(TOP).join(path)).unwrap()
}

#[test]
fn imports_point_only_down() {
    let layers = [
        "main",
        "cli",
        "ui",
        "run",
        "agent",
        "context",
        "tools",
        "model",
        "record",
        "workspace",
        "process",
        "diff",
    ];
    for (path, text) in rust_files("src") {
        let own = layers
            .iter()
            .position(|layer| path.starts_with(layer))
            .unwrap_or(layers.len());
        let named: Vec<&str> = text
            .split("crate::")
            .skip(1)
            .flat_map(|rest| {
                let end = if rest.starts_with('{') {
                    rest.find('}')
                } else {
                    rest.find(|c: char| !c.is_alphanumeric())
                };
                rest[..end.unwrap()].split(['{', ',', ' '])
            })
            .collect();
        assert_eq!(
            layers[..own].iter().find(|above| named.contains(above)),
            None,
            "{path}"
        );
    }
}

#[test]
fn each_module_states_its_job_and_keeps_to_its_place() {
    for (path, text) in rust_files("src") {
        assert!(
            text.starts_with("//! ") && text.lines().count() <= 500,
            "{path}"
        );
        assert!(
            path.starts_with("os/") || !text.contains("unsafe"),
            "{path}"
        );
        assert!(
            path.starts_with("ui/")
                || !["println!", "print!", "stdout()"]
                    .iter()
                    .any(|call| text.contains(call)),
            "{path}"
        );
        assert_lacks(
            &text,
            &["thread::", "async ", ".unwrap()", "panic!", "todo!"],
        );
    }
    assert!(
        read_top("src/agent/mod.rs").lines().count() <= 120,
        "the loop reads on two screens"
    );
    let manifest = read_top("Cargo.toml");
    let dependencies = manifest
        .split("[dependencies]\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty());
    let names: Vec<&str> = dependencies
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert_eq!(names, ["lexopt", "serde", "serde_json", "ureq"]);
}

/// rustfmt wraps neither comments nor strings, and gives up on the code around a long string.
#[test]
fn lines_stay_within_120_columns() {
    for (path, text) in rust_files("src") {
        let long = text.lines().find(|line| line.chars().count() > 120);
        assert_eq!(long, None, "{path}");
    }
}

#[test]
fn each_failure_names_the_test_that_guards_it() {
    let tests: String = rust_files("tests")
        .into_iter()
        .map(|(_, text)| text)
        .collect();
    for line in read_top("failures.jsonl").lines() {
        let failure: Value = serde_json::from_str(line).unwrap();
        assert_eq!(
            failure.as_object().unwrap().keys().collect::<Vec<_>>(),
            ["cause", "fix", "symptom", "test"]
        );
        assert!(
            tests.contains(&format!("]\nfn {}()", failure["test"].as_str().unwrap())),
            "{line}"
        );
    }
}

#[test]
fn the_flags_and_the_manual_are_in_step() {
    let page = read_top("src/manual/settings.md");
    for flag in kodr::cli::flags::all() {
        let row = page.lines().find(|line| {
            line.starts_with("| ")
                && [" ", "`"].iter().any(|end| {
                    line.split(" | ")
                        .next()
                        .unwrap()
                        .contains(&format!("`--{}{end}", flag.name))
                })
        });
        assert!(
            row.is_some_and(|row| flag.takes.is_switch()
                || flag.default.is_none_or(|value| row.contains(value))),
            "--{}",
            flag.name
        );
    }
    let other_programs = [
        "help",
        "version",
        "context-length",
        "no-default-features",
        "target",
        "path",
        "git",
        "locked",
        "test",
        "ignored",
        "release",
        "no-index",
        "nocapture",
        "verbose",
        "metrics",
        "reasoning",
    ];
    let docs = kodr::cli::help::TOPICS
        .iter()
        .map(|(_, text)| *text)
        .collect::<String>()
        + &read_top("README.md");
    for rest in docs
        .split(" --")
        .chain(docs.split("`--"))
        .filter(|rest| rest.starts_with(char::is_lowercase))
    {
        let name = rest
            .split(|c: char| !c.is_ascii_lowercase() && c != '-')
            .next()
            .unwrap();
        assert!(
            kodr::cli::flags::named(name).is_some()
                || other_programs.contains(&name)
                || name == "literal",
            "--{name}"
        );
    }
    kodr::cli::COMMANDS.iter().for_each(|command| {
        assert_has(
            &read_top("src/manual/usage.md"),
            &[&format!("`kodr {}", command.name)],
        )
    });
}

#[test]
fn the_tour_names_only_files_that_exist() {
    let tour = read_top("src/manual/tour.md");
    for path in tour
        .split('`')
        .skip(1)
        .step_by(2)
        .filter(|word| word.ends_with(".rs") || word.ends_with('/'))
    {
        assert!(
            ["src", "."]
                .iter()
                .any(|folder| Path::new(TOP).join(folder).join(path).exists()),
            "{path}"
        );
    }
}
