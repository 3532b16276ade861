//! Seeded random work: no byte that the user wrote is lost, and the merge agrees with git's.

use super::*;
use std::collections::BTreeSet;

const FILES: [&str; 3] = ["a", "b", "dir/c"];

/// What `git merge-file` makes of the three, if it accepts.
fn merged_by_git(project: &Project, [base, ours, theirs]: [&str; 3]) -> Option<String> {
    for (name, text) in [("../base", base), ("../ours", ours), ("../theirs", theirs)] {
        project.write(name, text);
    }
    let arguments = ["merge-file", "-p", "../ours", "../base", "../theirs"];
    let output = finish(project.program("git").args(arguments).spawn().unwrap());
    (output.code == Some(0)).then_some(output.stdout)
}

/// Like code: most lines are unique, and some come again and again.
fn random_line(random: &mut Random) -> String {
    match random.below(4) {
        0 => random.pick(&["\n", "}\n", "end\r\n"]).to_owned(),
        _ => format!("line {}\n", random.below(1_000_000)),
    }
}

fn randomly_edited(lines: &[String], random: &mut Random) -> Vec<String> {
    let mut lines = lines.to_vec();
    for _ in 0..=random.below(3) {
        let start = random.below(lines.len() + 1);
        let end = (start + random.below(3)).min(lines.len());
        let new: Vec<String> = (0..random.below(3)).map(|_| random_line(random)).collect();
        lines.splice(start..end, new);
    }
    lines
}

#[test]
fn the_merge_agrees_with_git_wherever_both_accept() {
    if !is_installed("git") {
        return;
    }
    let (project, mut random) = (Project::new(&[]), Random(3));
    let (mut by_both, mut by_git) = (0, 0);
    for round in 0..400 {
        let length = random.pick(&[3, 15, 40, 200]);
        let base: Vec<String> = (0..length).map(|_| random_line(&mut random)).collect();
        let ours = randomly_edited(&base, &mut random);
        // Sometimes one side already has the other's edits.
        let theirs = randomly_edited(if round % 5 == 0 { &ours } else { &base }, &mut random);
        let mut texts = [base.concat(), ours.concat(), theirs.concat()];
        for text in texts.iter_mut().filter(|_| random.below(10) == 0) {
            text.pop();
        }
        let [base, ours, theirs] = &texts;
        let merged = kodr::diff::merge::merge(base.as_bytes(), ours.as_bytes(), theirs.as_bytes());
        let Some(expected) = merged_by_git(&project, [base, ours, theirs]) else {
            continue;
        };
        by_git += 1;
        if merged.conflicts.is_empty() {
            by_both += 1;
            assert_eq!(
                String::from_utf8(merged.bytes).unwrap(),
                expected,
                "round {round}: {texts:?}"
            );
        }
    }
    assert!(
        by_git > 150 && by_both * 100 >= by_git * 95,
        "{by_both} of git's {by_git}"
    );
}

/// One workspace's history. Each line is unique, and starts with who wrote it: "base", "user" or "model".
struct Story {
    project: Project,
    random: Random,
    lines_made: usize,
    /// Every line that the user has written and not rewritten.
    users_lines: BTreeSet<String>,
    /// The user has rewritten a line, so not all of the first lines will be back in the end.
    has_rewritten_line: bool,
}

impl Story {
    fn new(seed: u64) -> Story {
        let project = Project::new(&[]);
        for path in FILES {
            project.write(
                path,
                (0..12)
                    .map(|n| format!("base {path} {n}.\n"))
                    .collect::<String>(),
            );
        }
        Story {
            project,
            random: Random(seed),
            lines_made: 0,
            users_lines: BTreeSet::new(),
            has_rewritten_line: false,
        }
    }

    fn new_line(&mut self, author: &str) -> String {
        self.lines_made += 1;
        format!("{author} {}.", self.lines_made)
    }

    fn lines(&self, path: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.project.root.join(path)).unwrap_or_default();
        text.lines().map(String::from).collect()
    }

    fn all_lines(&self) -> Vec<String> {
        FILES.iter().flat_map(|path| self.lines(path)).collect()
    }

    /// Adds a line or rewrites one. Returns the new text, for the caller to save.
    fn users_edit(&mut self, path: &str) -> String {
        let (mut lines, line) = (self.lines(path), self.new_line("user"));
        let position = self.random.below(lines.len() + 1);
        if position < lines.len() && self.random.below(3) == 0 {
            self.users_lines.remove(&lines.remove(position));
            self.has_rewritten_line = true;
        }
        self.users_lines.insert(line.clone());
        lines.insert(position, line);
        lines.join("\n") + "\n"
    }

    /// The model may change any line but the user's, and with a command it may remove whole files.
    fn models_step(&mut self, is_real: bool) -> Reply {
        let path = self.random.pick(&FILES);
        let mut lines = self.lines(path);
        lines.retain(|line| !line.starts_with("user"));
        let new = self.new_line("model");
        let Some(old) = lines.get(self.random.below(lines.len())) else {
            return read(path);
        };
        match self.random.below(if is_real { 12 } else { 7 }) {
            0..3 => edit(path, old, &new),
            3..5 => edit(path, old, &format!("{old}\n{new}")),
            5 => edit(path, &format!("{old}\n"), ""),
            6 => write(&format!("new/{}", self.lines_made), &new),
            7..11 => command(&format!("sed -i 's|^{old}$|{new}|' {path}")),
            _ => command("rm -rf dir"),
        }
    }

    fn run(&mut self, is_real: bool, continues: bool) {
        let replies: Vec<Reply> = (0..=self.random.below(3))
            .map(|_| self.models_step(is_real))
            .collect();
        // The user appends a line while the model thinks.
        let (path, line) = (
            self.project.root.join(self.random.pick(&FILES[..2])),
            self.new_line("user"),
        );
        let (moment, appended) = (self.random.below(replies.len() + 1), line.clone());
        let server = interrupted_by_user(replies, moment, move || {
            std::fs::write(
                &path,
                std::fs::read_to_string(&path).unwrap() + &appended + "\n",
            )
            .unwrap()
        });
        let mut arguments = vec!["do it"];
        arguments.extend(is_real.then_some("--yes"));
        arguments.extend(continues.then_some("-c"));
        self.project.run(&server, &arguments);
        if server.chats().len() > moment + 1 {
            self.users_lines.insert(line);
        }
    }

    /// A command that fails must have changed nothing, unless it says that it did a part.
    fn shift(&self, arguments: &[&str]) -> Output {
        let before = self.project.snapshot();
        let output = self.project.kodr(arguments);
        if output.code != Some(0) && !output.stderr.contains("undid part") {
            assert_eq!(self.project.snapshot(), before, "{}", output.stderr);
        }
        output
    }

    /// A fresh draft, an edit by the user, and then apply, whose result must be git's. Returns whether both accepted.
    fn apply_beside_git(&mut self) -> bool {
        let base = self.project.read("a");
        let old = format!(
            "{}\n",
            self.lines("a")[self.random.below(self.lines("a").len())]
        );
        let new = format!("{old}{}\n", self.new_line("model"));
        draft(&self.project, [edit("a", &old, &new)], &[]);
        let ours = self.users_edit("a");
        self.project.write("a", &ours);
        let expected = merged_by_git(&self.project, [&base, &ours, &base.replace(&old, &new)]);
        let both_accept = self.shift(&["apply"]).code == Some(0) && expected.is_some();
        assert!(!both_accept || Some(self.project.read("a")) == expected);
        both_accept
    }

    /// A line may be off the disk only while a run that removed its folder is in place.
    fn assert_nothing_is_lost(&self, is_all_undone: bool) {
        let lines = self.all_lines();
        assert_eq!(
            lines.iter().collect::<BTreeSet<_>>().len(),
            lines.len(),
            "a line is doubled: {lines:?}"
        );
        for line in self.users_lines.iter().filter(|line| !lines.contains(line)) {
            assert!(!is_all_undone, "{line} is lost");
            let saved = format!(
                "grep -qxF '{line}' .kodr/runs/*/before/* && grep -l 'rm -rf' .kodr/runs/*/journal*"
            );
            self.project.shell(&saved).ok();
            assert!(
                !self.project.has("dir/c") || !self.project.read("dir/c").contains("base"),
                "{line} is lost"
            );
        }
    }
}

#[test]
fn random_runs_edits_commands_applies_and_undos_lose_nothing() {
    if !is_installed("git") {
        return;
    }
    let (mut merges, mut full_undos) = (0, 0);
    for seed in 0..20 {
        println!("seed {seed}");
        let mut story = Story::new(seed);
        for _ in 0..12 {
            let path = story.random.pick(&FILES);
            match story.random.below(10) {
                0 | 1 => {
                    let text = story.users_edit(path);
                    story.project.write(path, text);
                }
                choice @ 2..6 => story.run(choice % 2 == 0, choice > 3),
                6 => _ = story.shift(&["apply"]),
                7 => _ = story.shift(&["apply", "--only", path]),
                8 => _ = story.shift(&["undo"]),
                _ => merges += usize::from(story.apply_beside_git()),
            }
            story.assert_nothing_is_lost(false);
        }

        // If every undo has said that it was whole, nothing of the model's may be left.
        let last = std::iter::repeat_with(|| story.shift(&["undo"]))
            .find(|output| output.code != Some(0))
            .unwrap();
        let is_all_undone = last.stderr.contains("no changes are in place");
        story.assert_nothing_is_lost(is_all_undone);
        let owned_up = story
            .project
            .shell("grep -q irreversible .kodr/runs/*/draft.jsonl")
            .code
            == Some(0);
        if is_all_undone && !owned_up {
            full_undos += 1;
            let lines = story.all_lines();
            assert!(
                !lines.iter().any(|line| line.starts_with("model")) && !story.project.has("new"),
                "{lines:?}"
            );
            let base_lines = lines.iter().filter(|line| line.starts_with("base")).count();
            assert!(story.has_rewritten_line || base_lines == 36, "{lines:?}");
        }
    }
    assert!(
        merges >= 10 && full_undos >= 10,
        "{merges} merges, {full_undos} undone in full"
    );
}
