//! Replays a repository's history: a commit's subject is the prompt, its parent the workspace, and the question is
//! whether the file that it changed was packed. The repository may be bare, and is not changed.

use crate::support::*;
use kodr::context::rank::{is_source, is_test};
use std::path::Path;

const TASKS: usize = 100;

#[derive(Default)]
struct Tally {
    file: usize,
    lines: usize,
    bytes: usize,
}

pub fn replay(repository: &Path) {
    let project = Project::new(&[]);
    let git = |arguments: &[&str]| {
        finish(
            project
                .program("git")
                .args(["-c", "safe.directory=*"])
                .args(arguments)
                .spawn()
                .unwrap(),
        )
        .ok()
        .stdout
    };
    git(&[
        "clone",
        "-q",
        "--shared",
        "--no-checkout",
        repository.canonicalize().unwrap().to_str().unwrap(),
        ".",
    ]);
    let log = git(&[
        "log",
        "--no-merges",
        "--min-parents=1",
        "--no-renames",
        "-3000",
        "--name-status",
        "--format=%x00%H %s",
    ]);
    let (unused, mut tasks) = (Server::script([]), 0);
    let mut tallies = [("1000000", Tally::default()), ("8192", Tally::default())];
    for (commit, subject, path) in log.split('\0').filter_map(task) {
        // A snapshot may lack a large file, and with it some commits.
        if project.shell(&format!("git checkout -q -f {commit}^")).code != Some(0) {
            continue;
        }
        let changed = changed_lines(&git(&[
            "diff",
            "-U0",
            &format!("{commit}^"),
            commit,
            "--",
            path,
        ]));
        for (window, tally) in &mut tallies {
            let context = project
                .run(
                    &unused,
                    &["-p", subject, "--show-context", "--context-window", window],
                )
                .ok()
                .stdout;
            let shown = shown_lines(&context, path);
            tally.file += usize::from(!shown.is_empty());
            tally.lines += usize::from(
                !shown.is_empty()
                    && changed
                        .iter()
                        .all(|line| shown.iter().any(|range| range.contains(line))),
            );
            tally.bytes += context.len();
        }
        tasks += 1;
        if tasks == TASKS {
            break;
        }
    }
    for ((_, tally), label) in tallies.iter().zip(["default budget", "8,192-token window"]) {
        let Tally { file, lines, bytes } = tally;
        println!(
            "{}: {label}: of {tasks} tasks, file {file}, all changed lines {lines}, mean bytes {}",
            repository.display(),
            bytes / tasks.max(1)
        );
    }
}

/// A commit that touches at most four files, of which exactly one is a modified source file that is no test, with a
/// subject of five words or more.
fn task(entry: &str) -> Option<(&str, &str, &str)> {
    let mut lines = entry.lines().filter(|line| !line.is_empty());
    let (commit, subject) = lines.next()?.split_once(' ')?;
    let files: Vec<(&str, &str)> = lines.filter_map(|line| line.split_once('\t')).collect();
    let sources: Vec<_> = files
        .iter()
        .filter(|(status, path)| *status == "M" && is_source(path) && !is_test(path))
        .collect();
    (files.len() <= 4 && sources.len() == 1 && subject.split_whitespace().count() >= 5)
        .then(|| (commit, subject, sources[0].1))
}

/// In the parent's numbering. An insertion counts as the line that it follows.
fn changed_lines(diff: &str) -> Vec<usize> {
    let hunk = |line: &str| {
        let span = line.strip_prefix("@@ -")?.split(' ').next()?;
        let (start, count) = span.split_once(',').unwrap_or((span, "1"));
        let start = start.parse::<usize>().ok()?.max(1);
        Some(start..start + count.parse::<usize>().ok()?.max(1))
    };
    diff.lines().filter_map(hunk).flatten().collect()
}

fn shown_lines(context: &str, path: &str) -> Vec<std::ops::RangeInclusive<usize>> {
    let Some((_, rest)) = context.split_once(&format!("<file path=\"{path}\"")) else {
        return vec![];
    };
    let body = rest.split("\n</file>\n").next().unwrap();
    let stretch = |line: &str| {
        let (first, last) = line
            .strip_prefix("[lines ")?
            .strip_suffix(']')?
            .split_once('-')?;
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    let stretches: Vec<_> = body.lines().filter_map(stretch).collect();
    if stretches.is_empty() {
        vec![1..=body.lines().count()]
    } else {
        stretches
    }
}
