//! The diff turns before into after, byte for byte.

use crate::support::*;

type File = Option<(Vec<u8>, u32)>;

fn diff(files: &[(&str, File, File)]) -> kodr::diff::Diff {
    fn side(file: &File) -> kodr::diff::Side<'_> {
        file.as_ref()
            .map(|(bytes, mode)| (kodr::text::pieces::Pieces::one(bytes), *mode))
    }
    kodr::diff::unified(
        files
            .iter()
            .map(|(path, before, after)| (*path, side(before), side(after))),
    )
}

fn project_with(files: &[(&str, File)]) -> Project {
    let project = Project::new(&[]);
    for (path, (bytes, mode)) in files
        .iter()
        .filter_map(|(path, file)| Some((path, file.as_ref()?)))
    {
        project.write(path, bytes);
        std::fs::set_permissions(
            project.root.join(path),
            std::os::unix::fs::PermissionsExt::from_mode(*mode),
        )
        .unwrap();
    }
    project
}

#[test]
fn git_apply_and_patch_turn_before_into_after() {
    let pieces = [
        "a\n",
        "b\n",
        "c\r\n",
        "\n",
        "-- x\n",
        "++ y\n",
        "é",
        "\\ z\n",
        "a longer line, so that equal ends reach past a block or two\n",
    ];
    let tools: Vec<&str> = ["git apply -p0", "patch -s -p0 --binary -i"]
        .into_iter()
        .filter(|tool| is_installed(tool.split(' ').next().unwrap()))
        .collect();
    let mut random = Random(1);
    for round in 0..80 {
        let mut files = Vec::new();
        for path in ["a.txt", "with space.txt", "café.txt", "quo\"te", "z"] {
            let most = random.pick(&[0, 3, 20, 400]);
            let lines: Vec<String> = (0..random.below(most + 1))
                .map(|n| {
                    if random.below(3) == 0 {
                        format!("{n}\n")
                    } else {
                        random.text(&pieces, 2)
                    }
                })
                .collect();
            let rarity = random.pick(&[2, 10, 150]);
            let edited: String = lines
                .iter()
                .map(|line| {
                    if random.below(rarity) == 0 {
                        random.text(&pieces, 3)
                    } else {
                        line.clone()
                    }
                })
                .collect();
            let mut file = |text: String| {
                (random.below(6) > 0).then(|| {
                    (
                        text.into_bytes(),
                        if random.below(8) == 0 {
                            0o100755
                        } else {
                            0o100644
                        },
                    )
                })
            };
            files.push((path, file(lines.concat()), file(edited)));
        }
        files.retain(|(_, before, after)| before != after);
        let expected = project_with(
            &files
                .iter()
                .map(|(path, _, after)| (*path, after.clone()))
                .collect::<Vec<_>>(),
        )
        .snapshot();
        for tool in tools.iter().filter(|_| !files.is_empty()) {
            let project = project_with(
                &files
                    .iter()
                    .map(|(path, before, _)| (*path, before.clone()))
                    .collect::<Vec<_>>(),
            );
            project.write("../d.diff", diff(&files).text);
            let output = project.shell(&format!("umask 022; {tool} ../d.diff"));
            assert!(
                output.code == Some(0) && project.snapshot() == expected,
                "round {round}, {tool}: {}{}\n{}",
                output.stdout,
                output.stderr,
                project.read("../d.diff")
            );
        }
    }
}

#[test]
fn two_small_edits_in_50000_lines_give_two_small_hunks() {
    let project = Project::new(&[(
        "big.txt",
        &(0..50_000)
            .map(|n| format!("line {n}.\n"))
            .collect::<String>(),
    )]);
    let server = Server::script([
        edit("big.txt", "line 100.", "first"),
        edit("big.txt", "line 49000.", "second"),
        say("Done."),
    ]);
    let output = project
        .run(&server, &["do it"])
        .ok()
        .prints(&["@@ -98,7 +98,7 @@", "@@ -48998,7 +48998,7 @@"]);
    assert_eq!(output.stdout.lines().count(), 1 + 2 + 2 * 9);
    assert_lacks(&output.stderr, &["2,000"]);
}

#[test]
fn a_stretch_over_2000_lines_falls_back_with_a_notice() {
    for (pairs, falls_back) in [(999, false), (1001, true)] {
        let project = Project::new(&[("a.txt", &format!("x\n{}x\n", "a\nb\n".repeat(pairs)))]);
        let server = Server::script([
            write("a.txt", &format!("y\n{}y\n", "a\nb\n".repeat(pairs))),
            say("Done."),
        ]);
        let output = project.run(&server, &["do it"]).ok();
        assert_eq!(
            (
                output.stderr.contains("limit of 2,000 lines"),
                output.stdout.contains("\n-a\n")
            ),
            (falls_back, falls_back)
        );
    }
}
