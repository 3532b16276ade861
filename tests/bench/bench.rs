//! `cargo bench [FILTER]`: wall time, CPU time and peak memory of the real binary, each the median of five runs.
//! `cargo bench -- replay REPOSITORY…` measures the packer on real commits instead.
//! `KODR_UNDER_TEST` names another binary, such as the static one. GNU time must be installed.

mod acp;
mod commands;
mod conversations;
mod files;
mod growth;
mod limits;
mod mcp;
mod measure;
mod replay;
mod safeguards;
#[allow(dead_code, unused_imports)] // Shared with the tests, which use the rest.
#[path = "../it/support/mod.rs"]
mod support;
mod typing;

type Scenario = (&'static str, fn());

const SCENARIOS: &[Scenario] = &[
    ("turn", conversations::turns),
    ("stream", conversations::streams),
    ("workspace", files::workspaces),
    ("file", files::large_files),
    ("diff", files::diffs),
    ("apply", files::applies),
    ("long", conversations::long_runs),
    ("stats", conversations::many_runs),
    ("command", commands::commands),
    ("rehearsal", commands::rehearsals),
    ("merge", safeguards::merges),
    ("capture", safeguards::captures),
    ("copy", safeguards::copies),
    ("blanking", safeguards::blanking),
    ("regex", files::regular_expressions),
    ("acp", acp::acp),
    ("mcp", mcp::mcp),
    ("typing", typing::typing),
    ("limit", limits::limits),
    ("growth", growth::growth),
];

fn main() {
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with("--"))
        .collect();
    if words.first().is_some_and(|word| word == "replay") {
        return words[1..]
            .iter()
            .for_each(|repository| replay::replay(repository.as_ref()));
    }
    println!(
        "{:58}{:>10}{:>10}{:>10}",
        "", "wall ms", "CPU ms", "peak MiB"
    );
    SCENARIOS
        .iter()
        .filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name))
        .for_each(|(_, run)| run());
}
