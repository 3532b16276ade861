//! src/os/ spells out numbers that C programs take from headers. Each is checked against the real headers, by the C
//! compilers for x86-64 and for aarch64. A new constant there must have its C name, or a line here.

use crate::support::Project;
use std::fs;
use std::path::Path;

const COMPILERS: [&str; 2] = ["x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc"];
/// The headers, what kodr's own names stand for, and the layout of each structure.
const EXPECTED: &str = include_str!("system_numbers.h");
/// Choices of kodr's, one flag of macOS, and one that Debian 12's headers are too old for.
const UNCHECKED: &[&str] = &[
    "LINUX",
    "IS_MACOS",
    "IS_X86_64",
    "WIDTH",
    "FEW_FILES",
    "BYTES_FOR_A_FILE",
    "BRACKETED_PASTE_ON",
    "BRACKETED_PASTE_OFF",
    "REG_ENHANCED",
    "SCOPE_SIGNAL",
];

fn sources(folder: &Path) -> String {
    let mut text = String::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        text += &match path.is_dir() {
            true => sources(&path),
            false => fs::read_to_string(path).unwrap(),
        };
    }
    text
}

/// The name and the value of each constant that is a number.
fn constants(source: &str) -> Vec<(String, String)> {
    let without_comments: Vec<&str> = source
        .lines()
        .map(|line| line.split("//").next().unwrap())
        .collect();
    let mut found = Vec::new();
    for statement in without_comments.join(" ").split("const ").skip(1) {
        let statement = statement.split(';').next().unwrap();
        let Some((name, rest)) = statement.split_once(": ") else {
            continue;
        };
        let is_constant = name
            .chars()
            .all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
        let is_kodrs = name == "_"
            || name.starts_with("MAX_")
            || rest.starts_with("Duration")
            || rest.starts_with('&');
        if is_constant && !is_kodrs && !UNCHECKED.contains(&name) {
            found.push((name.to_owned(), in_c(rest.split_once('=').unwrap().1)));
        }
    }
    found
}

fn in_c(value: &str) -> String {
    let words = value.split_whitespace().map(|word| match word {
        "if" | "}" => String::new(),
        "{" => "?".to_owned(),
        "else" => ":".to_owned(),
        _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
            word.replace('_', "").replace("0o", "0")
        }
        _ => word.to_owned(),
    });
    let text: Vec<String> = words.collect();
    text.join(" ").replace(": ?", ":")
}

#[test]
#[ignore = "needs a cross-compiler"]
fn every_system_number_and_structure_is_right_on_both_processors() {
    let constants = constants(&sources(Path::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/src/os"
    ))));
    assert!(constants.len() > 60, "{constants:?}");
    let mut program = EXPECTED.to_owned();
    for (name, value) in constants {
        program += &format!("_Static_assert((long)({name}) == (long)({value}), \"{name}\");\n");
    }
    let project = Project::new(&[("check.c", &program)]);
    for compiler in COMPILERS {
        project
            .shell(&format!("{compiler} -fsyntax-only check.c"))
            .ok();
    }
}
