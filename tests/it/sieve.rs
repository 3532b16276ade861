//! The lines that `search` keeps from the C library are never ones that match.

use crate::search::{numbers, search};
use crate::support::*;

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "a", "b", "B", "é", "_", " ", "1", ".", r"\w", r"\d", r"\s", r"\S", r"\W", r"\r", "[ab]", "[^a]", "[à-ü]", r"\p{Lu}",
    "(a|b1)", r"(\w_)", "(^|_)", "(a$)", "(?:é.)",
];
const COUNTS: &[&str] = &["", "", "", "", "*", "+", "?", "{2}", "{0,2}", "{70}"];

fn sequence(random: &mut Random) -> String {
    let mut pattern = random.pick(&["", "", "^", r"\b"]).to_owned();
    for _ in 0..=random.below(3) {
        pattern += random.pick(ATOMS);
        pattern += random.pick(COUNTS);
    }
    pattern + random.pick(&["", "", "$", r"\b"])
}

#[test]
fn a_pattern_finds_the_same_lines_when_it_has_no_outline() {
    let mut random = Random(11);
    #[rustfmt::skip]
    let pieces: &[&[u8]] = &[
        b"a", b"b", b"B", b"_", b" ", b"1", b"\r", b"\xE9", b"\x80", "é".as_bytes(), "É".as_bytes(), "数".as_bytes(),
    ];
    let project = Project::new(&[(".env", "API_TOKEN=Zq7xLm29vRt5Wk8p\n")]);
    let mut text = format!("\u{feff}ab\n{}\naZq7xLm29vRt5Wk8p_\n", "a".repeat(75)).into_bytes();
    for _ in 0..60 {
        (0..random.below(7)).for_each(|_| text.extend(random.pick(pieces)));
        text.extend(b"\n");
    }
    project.write("a", [&text[..], b"b1"].concat());

    let mut matches = 0;
    for _ in 0..12 {
        let mut patterns = Vec::new();
        for _ in 0..25 {
            let flags = random.pick(&["(?m)", "(?i)"]);
            let mut pattern = sequence(&mut random);
            if random.below(4) == 0 {
                pattern += &format!("|{flags}{}", sequence(&mut random)).replace("(?i)", "");
            }
            // A choice in brackets is optional to the sieve, and \x01 is in no line.
            patterns.extend([
                format!("{flags}{pattern}"),
                format!(r"{flags}({pattern}|[\x01])"),
            ]);
        }
        let patterns: Vec<&str> = patterns.iter().map(String::as_str).collect();
        for (results, pattern) in search(&project, &patterns)
            .chunks(2)
            .zip(patterns.chunks(2))
        {
            let found = numbers(&results[0]);
            assert_eq!(found, numbers(&results[1]), "{}", pattern[0]);
            matches += found.len();
        }
    }
    assert!(matches > 2000, "{matches}");
}
