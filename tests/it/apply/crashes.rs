//! Apply and undo when they are killed, when a call fails, when the disk is full, and when a file is saved meanwhile.
//! strace stops or fails a chosen system call, so that each of these lands at a known moment.

use super::*;
use std::process::Child;
use std::time::{Duration, Instant};

fn many_files(count: usize) -> Project {
    let project = Project::new(&[]);
    let mut turn = Vec::new();
    for n in 0..count {
        let path = format!("d{}/f{n}", n % 7);
        if n % 5 > 0 {
            project.write(&path, format!("old {n}\n"));
        }
        turn.push(match n % 5 {
            0 => (
                "write_file",
                json!({"path": format!("new/{path}"), "content": "new\n".repeat(3000)}),
            ),
            1 => ("delete_file", json!({"path": path})),
            _ => (
                "edit_file",
                json!({"path": path, "old_string": "old", "new_string": "new"}),
            ),
        });
    }
    draft(&project, [calls(&turn)], &[]);
    project
}

/// Runs `verb` while strace does `what` to `calls`.
fn tampered(project: &Project, verb: &str, calls: &str, what: &str) -> Child {
    let mut strace = project.program("strace");
    strace.args([
        "-f",
        "-o",
        "../trace",
        "-e",
        &format!("trace={calls}"),
        "-e",
        &format!("inject={calls}:{what}"),
    ]);
    strace.arg(&project.program).arg(verb).spawn().unwrap()
}

/// The files of both sides, and which of them the next command is to reach.
struct Sides {
    old: Snapshot,
    new: Snapshot,
    is_applied: bool,
}

impl Sides {
    fn verb_to_cross(&self) -> &'static str {
        if self.is_applied { "undo" } else { "apply" }
    }

    /// Checks that each file is whole, and that either command finishes. Returns whether the kill had left a mix.
    fn recover(&mut self, project: &Project, random: &mut Random) -> bool {
        let mut now = project.snapshot();
        now.retain(|path, _| path.extension().is_none_or(|extension| extension != "tmp"));
        for path in self.old.keys().chain(self.new.keys()).chain(now.keys()) {
            assert!(
                [self.old.get(path), self.new.get(path)].contains(&now.get(path)),
                "{path:?}"
            );
        }
        let is_mixed = now != self.old && now != self.new;

        self.is_applied = random.below(2) == 0;
        let (verb, wanted) = if self.is_applied {
            ("apply", &self.new)
        } else {
            ("undo", &self.old)
        };
        let output = project.kodr(&[verb]);
        assert!(
            output.code == Some(0) || output.stderr.contains("nothing to undo"),
            "{}",
            output.stderr
        );
        assert!(project.snapshot() == *wanted);
        is_mixed
    }
}

#[test]
fn after_200_kills_every_file_is_whole_and_either_command_finishes() {
    let project = many_files(40);
    let old = project.snapshot();
    let started = Instant::now();
    project.kodr(&["apply"]).ok();
    let span = started.elapsed().as_micros() as usize;
    let mut sides = Sides {
        old,
        new: project.snapshot(),
        is_applied: true,
    };
    let mut random = Random(5);
    for _ in 0..150 {
        let mut child = project
            .program(&project.program)
            .arg(sides.verb_to_cross())
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_micros(random.below(span) as u64));
        child.kill().unwrap();
        child.wait().unwrap();
        sides.recover(&project, &mut random);
    }
    if !is_installed("strace") {
        return;
    }
    // The swap takes so little of the time that chance alone may never hit it.
    for round in 0..50 {
        let (calls, count) = if round % 5 == 0 {
            ("write", 30)
        } else {
            ("renameat2", 30)
        };
        let what = format!("signal=KILL:when={}", 2 + random.below(count));
        let killed = finish(tampered(&project, sides.verb_to_cross(), calls, &what));
        assert_ne!(killed.code, Some(0), "{}", killed.stderr);
        let is_mixed = sides.recover(&project, &mut random);
        assert_eq!(is_mixed, calls == "renameat2", "a kill at {calls}, {what}");
    }
}

#[test]
fn a_write_that_fails_half_way_is_rolled_back() {
    if !is_installed("strace") {
        return;
    }
    let project = many_files(10);
    let contents = |project: &Project| {
        let mut files = project.snapshot();
        files.retain(|_, (_, bytes)| !bytes.is_empty());
        files
    };
    let before = contents(&project);
    let output = finish(tampered(
        &project,
        "apply",
        "renameat2",
        "error=EACCES:when=5",
    ));
    output.exits(1).says(&["cannot write", "permissions"]);
    assert_eq!(contents(&project), before);
}

#[test]
fn apply_and_undo_work_on_a_file_system_with_only_the_plain_rename() {
    if !is_installed("strace") {
        return;
    }
    let project = many_files(10);
    let before = project.snapshot();
    finish(tampered(&project, "apply", "renameat2", "error=EINVAL")).ok();
    assert_eq!(project.read("d2/f2"), "new 2\n");
    finish(tampered(&project, "undo", "renameat2", "error=EINVAL")).ok();
    assert_eq!(project.snapshot(), before);
}

/// Stops apply at its first use of `calls`, lets the user do `action`, and lets it go on.
fn apply_with_a_pause(project: &Project, calls: &str, action: impl FnOnce()) -> Output {
    let child = tampered(project, "apply", calls, "signal=STOP:when=1");
    let trace = || std::fs::read_to_string(project.outside.join("trace")).unwrap_or_default();
    wait_until(|| trace().contains("stopped by SIGSTOP"));
    action();
    let pid = trace().split(' ').next().unwrap().to_owned();
    project.shell(&format!("kill -CONT {pid}")).ok();
    finish(child)
}

#[test]
fn an_edit_saved_while_apply_stages_or_swaps_is_merged_or_refused() {
    if !is_installed("strace") {
        return;
    }
    for calls in ["fsync", "renameat2"] {
        for (line, merges) in [("ten", true), ("two", false)] {
            let project = Project::new(&[("a", POEM), ("z", POEM)]);
            draft(
                &project,
                [edit("a", "two", "2"), edit("z", "two", "2")],
                &[],
            );
            let output = apply_with_a_pause(&project, calls, || {
                user_edits(&project.root.join("z"), line, "mine")
            });
            let expected = if merges {
                POEM.replace("two", "2")
            } else {
                POEM.to_owned()
            };
            output.exits(i32::from(!merges));
            assert_eq!(project.read("a"), expected);
            assert_eq!(project.read("z"), expected.replace(line, "mine"));
            assert_eq!(project.snapshot().len(), 2);
        }
    }
}

#[test]
fn a_file_made_or_edited_at_the_last_instant_is_neither_replaced_nor_deleted() {
    if !is_installed("strace") {
        return;
    }
    for (calls, path) in [("renameat2", "new"), ("rename,renameat", "z")] {
        let project = Project::new(&[("a", POEM), ("y", "y\n"), ("z", "z\n")]);
        draft(
            &project,
            [
                edit("a", "two", "2"),
                write("new", "new\n"),
                delete("y"),
                delete("z"),
            ],
            &[],
        );
        let mut expected = project.snapshot();
        let output = apply_with_a_pause(&project, calls, || project.write(path, "mine\n"));
        output.exits(1).says(&["nothing was written", path]);
        assert_eq!(project.read(path), "mine\n");
        expected.insert(
            path.into(),
            project.snapshot()[std::path::Path::new(path)].clone(),
        );
        assert_eq!(project.snapshot(), expected);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_changes_nothing_and_apply_finishes_once_there_is_room() {
    let project = many_files(40);
    if project.shell("unshare -Urm mount -t tmpfs none .").code != Some(0) {
        return skip("this machine denies the namespaces that a small disk needs");
    }
    let script = r#"
        mkdir ../disk && mount -t tmpfs -o size=2m none ../disk && cp -a . ../disk/w && cd ../disk/w || exit
        for pages in 0 1 9 30; do
            cat /dev/zero > ../filler; truncate -s -$((pages * 4))K ../filler
            "$KODR" apply && exit 1
            diff -r -x .kodr . ../../work || exit
        done
        rm ../filler; "$KODR" apply || exit
        cat /dev/zero > ../filler; "$KODR" undo && exit 1
        rm ../filler; "$KODR" undo && diff -r -x .kodr . ../../work"#;
    let child = project
        .program("unshare")
        .args(["-Urm", "sh", "-c", script])
        .env("KODR", &project.program)
        .spawn();
    finish(child.unwrap()).ok().says(&["free some disk space"]);
}
