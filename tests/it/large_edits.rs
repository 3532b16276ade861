//! An edit of a large file shares the old file's memory. Nothing else about it may differ.

use crate::support::*;
use kodr::text::pieces::Pieces;

fn numbered_lines(count: usize) -> String {
    (0..count).map(|n| format!("line {n};\n")).collect()
}

#[test]
fn pieces_behave_as_the_bytes_that_they_join() {
    let mut random = Random(22);
    let long = "x".repeat(5000);
    for _ in 0..2000 {
        let old = random
            .text(&["a\n", "a\n", "b\n", "a", &long], 30)
            .into_bytes();
        let text = random.text(&["a\n", "b\n", "a"], 3).into_bytes();
        let start = random.below(old.len() + 1);
        let end = (start + random.below(5)).min(old.len());
        let new = [&old[..start], &text, &old[end..]].concat();
        let (before, after) = (Pieces::one(&old), Pieces::spliced(&old, start..end, &text));

        let from = random.below(new.len() + 1);
        let to = from + random.below(20);
        assert_eq!(after.get(from..to), &new[from..to.min(new.len())]);
        assert_eq!(before == after, old == new);
        let equal = old.iter().zip(&new).take_while(|(a, b)| a == b);
        assert_eq!(after.equal_at_start(&before), equal.count());
        let equal = old
            .iter()
            .rev()
            .zip(new.iter().rev())
            .take_while(|(a, b)| a == b);
        assert_eq!(
            after.equal_at_end(&before, old.len().min(new.len())),
            equal.count()
        );
    }
}

#[test]
fn a_large_file_is_read_searched_edited_again_applied_and_undone() {
    let before = format!("\u{feff}{}", numbered_lines(500_000));
    let after = before
        .replace("line 0;", "first")
        .replace("line 250000;\n", "middle\nand more\n")
        .replace("line 499999;\n", "");
    for flags in [&["do it"][..], &["do it", "--yes"]] {
        let project = Project::new(&[("big.py", &before)]);
        let server = Server::script([
            edit("big.py", "line 250000;", "middle\nand more"),
            call("search", json!({"pattern": "and more"})),
            call("read_file", json!({"path": "big.py", "offset": 250_003})),
            edit("big.py", "line 0;", "first"),
            edit("big.py", "line 499999;\n", ""),
            say("Done."),
        ]);
        project.run(&server, flags).ok().prints(&[
            "@@ -249998,7 +249998,8 @@",
            "+and more\n line 250001;\n line 250002;\n line 250003;\n",
        ]);
        let chat = server.last_chat();
        let results = chat.results();
        assert_has(
            results[0],
            &["250000: line 249999;\n250001: middle\n250002: and more\n250003: line 250001;\n"],
        );
        assert_has(results[1], &["big.py:250002:"]);
        assert_has(results[2], &["line 250001;\n"]);
        assert_eq!(
            project.kodr(&["diff"]).stdout,
            project.saved("changes.diff")
        );
        if flags.len() == 1 {
            project.kodr(&["apply"]).ok();
        }
        assert!(project.read("big.py") == after);
        project.kodr(&["undo"]).ok();
        assert!(project.read("big.py") == before);
    }
}

#[test]
fn a_file_that_fits_in_memory_once_can_be_edited_once() {
    for flags in [&[][..], &["--yes"]] {
        let project = Project::new(&[]);
        project
            .shell("yes 'some text' | head -c 60M > big.py; echo 'the end' >> big.py")
            .ok();
        let server = Server::script([
            edit("big.py", "the end", "fin"),
            edit("big.py", "fin", "finis"),
            say("Done."),
        ]);
        let kodr = project.command(
            &server,
            &[&["do it", "--max-context-bytes", "0"], flags].concat(),
        );
        project
            .within_memory(115_000, &kodr)
            .prints(&["-the end\n+fin\n"]);
        let chat = server.last_chat();
        assert_has(chat.results()[0], &["Edited big.py"]);
        assert_has(chat.results()[1], &["out of memory"]);
    }
}
