//! Files keep what they are, and get true times.

use super::*;
use std::os::unix::fs::MetadataExt;

const NOBODY: u32 = 65534;

fn is_root(project: &Project) -> bool {
    let is_root = project.root.metadata().unwrap().uid() == 0;
    if !is_root {
        skip("only root can give files away");
    }
    is_root
}

fn owner_and_mode(project: &Project, path: &str) -> String {
    project
        .shell(&format!("stat -c %u:%g:%a {path}"))
        .ok()
        .stdout
}

#[test]
fn a_deleted_file_comes_back_with_its_owner_and_its_exact_mode() {
    let project = Project::new(&[("shared", "x\n"), ("plain", "x\n")]);
    project.shell("chmod 666 shared && chmod 644 plain").ok();
    if is_root(&project) {
        project.shell("chown 4321:4322 shared plain").ok();
    }
    let before = owner_and_mode(&project, "shared plain");
    draft(&project, [delete("shared"), delete("plain")], &["--yes"]);
    project
        .shell(&format!("umask 077; '{}' undo", project.program.display()))
        .ok();
    assert_eq!(owner_and_mode(&project, "shared plain"), before);
}

#[cfg(target_os = "linux")]
#[test]
fn acls_and_attributes_are_kept_and_none_is_gained() {
    if !is_installed("python3") {
        return;
    }
    let project = Project::new(&[
        ("d/edited", "a\n"),
        ("d/deleted", "a\n"),
        ("d/removed", "a\n"),
        ("d/bare", "a\n"),
    ]);
    let set_up = "import os, struct
entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
acl = struct.pack('<I', 2) + b''.join(struct.pack('<HHi', *entry) for entry in entries)
for name in ['edited', 'deleted', 'removed']:
    os.setxattr('d/' + name, 'system.posix_acl_access', acl)
    os.setxattr('d/' + name, 'user.origin', bytes([0, 255]))
os.setxattr('d', 'system.posix_acl_default', acl)";
    let python = |code: &str, files: &[&str]| {
        finish(
            project
                .program("python3")
                .args(["-c", code])
                .args(files)
                .spawn()
                .unwrap(),
        )
    };
    if python(set_up, &[]).code != Some(0) {
        return skip("this file system has no ACLs or attributes");
    }
    let list = "import os, sys
for f in sys.argv[1:]: print(os.stat(f).st_mode, sorted((name, os.getxattr(f, name)) for name in os.listxattr(f)))";
    let (kept, all) = (
        ["d/edited", "d/bare"],
        ["d/edited", "d/bare", "d/deleted", "d/removed"],
    );
    let before = [
        python(list, &kept).ok().stdout,
        python(list, &all).ok().stdout,
    ];

    let replies = [
        edit("d/edited", "a", "b"),
        edit("d/bare", "a", "b"),
        delete("d/deleted"),
        command("rm d/removed"),
    ];
    draft(&project, replies, &["--yes"]);
    assert_eq!(python(list, &kept).stdout, before[0]);
    project.kodr(&["undo"]).ok();
    assert_eq!(python(list, &all).stdout, before[1]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_ordinary_user_keeps_anothers_ownership_or_is_told() {
    let project = Project::new(&[("writable", "a\n"), ("locked", "a\n")]);
    if !is_root(&project) || !is_installed("setpriv") {
        return;
    }
    draft(
        &project,
        [edit("writable", "a", "b"), edit("locked", "a", "b")],
        &[],
    );
    std::fs::copy(&project.program, project.outside.join("kodr")).unwrap();
    let script = format!(
        "chown -R {NOBODY} .. && chown 4321:4322 writable locked && chmod 664 writable && chmod 644 locked &&
         setpriv --reuid {NOBODY} --regid {NOBODY} --groups 4322 ../kodr apply"
    );
    let output = project
        .shell(&script)
        .ok()
        .says(&["locked is a new file now, without its owner"]);
    assert_lacks(&output.stderr, &["writable is"]);
    assert_eq!(
        owner_and_mode(&project, "writable locked"),
        format!("4321:4322:664\n{NOBODY}:4322:644\n")
    );
    assert_eq!(project.read("writable") + &project.read("locked"), "b\nb\n");
}

#[test]
fn hard_links_stay_linked() {
    let project = Project::new(&[("a", POEM)]);
    project.shell("ln a twin && ln a ../far").ok();
    let inode = |path: &str| project.root.join(path).metadata().unwrap().ino();
    draft(&project, [edit("a", "two\nthree", "2")], &[]);
    project
        .kodr(&["apply"])
        .ok()
        .says(&["a has other hard links"]);
    assert_eq!(project.read("../far"), POEM.replace("two\nthree", "2"));
    project.kodr(&["undo"]).ok();
    assert_eq!(
        (project.read("twin"), inode("a")),
        (POEM.to_owned(), inode("twin"))
    );

    // Here both names are in the draft.
    draft(&project, [command("echo more >> a")], &["--yes"]);
    project.kodr(&["undo"]).ok();
    assert_eq!(
        (project.read("../far"), inode("a")),
        (POEM.to_owned(), inode("twin"))
    );

    draft(
        &project,
        [edit("a", "two", "2"), edit("twin", "two", "II")],
        &[],
    );
    project
        .kodr(&["apply"])
        .ok()
        .says(&["twin is a new file now, without its other hard links"]);
    assert_eq!(project.read("a"), POEM.replace("two", "2"));
    assert_eq!(project.read("twin"), POEM.replace("two", "II"));
}

#[test]
fn a_read_only_file_is_named_and_stays_read_only() {
    let project = Project::new(&[("generated", "a\n")]);
    project.shell("chmod 444 generated").ok();
    draft(&project, [edit("generated", "a", "b")], &[]).says(&["generated is read-only"]);
    project
        .kodr(&["apply"])
        .ok()
        .says(&["read-only, and changed all the same: generated"]);
    assert_eq!(project.mode("generated"), 0o444);
}

#[test]
fn links_that_change_their_kind_are_in_the_diff_for_git_apply() {
    if !is_installed("git") {
        return;
    }
    for script in [
        "rm to-file && echo own > to-file",
        "rm to-folder && cp -r folder to-folder",
        "rm -r folder && ln -s file folder",
        "rm file && ln -s folder file",
        "ln -sfn folder to-file",
    ] {
        let project = Project::new(&[("file", "f\n"), ("folder/in", "in\n")]);
        project
            .shell("ln -s file to-file && ln -s folder to-folder")
            .ok();
        let diff = draft(&project, [command(script)], &["--yes"]).stdout;
        let after = project.snapshot();
        project.kodr(&["undo"]).ok();
        project.write("../d.diff", diff.strip_prefix("Done.\n").unwrap());
        project.shell("git apply -p0 ../d.diff").ok();
        assert_eq!(project.snapshot(), after, "{script}");
    }
}

#[test]
fn a_link_that_the_draft_removes_leads_nowhere() {
    let project = Project::new(&[
        ("../elsewhere/private", "not for the model\n"),
        ("../elsewhere/unlisted", ""),
    ]);
    project.shell("ln -s ../elsewhere link").ok();
    let before = snapshot(&project.outside.join("elsewhere"));
    let replies = [
        delete("link"),
        read("link/private"),
        write("link/private", "new\n"),
        call("list_files", json!({"path": "link"})),
        say("Done."),
    ];
    let server = Server::script(replies);
    project.run(&server, &["do it"]).ok();
    assert_lacks(&server.last_chat().raw, &["not for the model", "unlisted"]);
    project
        .kodr(&["apply", "--only", "link/private"])
        .exits(1)
        .says(&["link is in the way"]);
    project.kodr(&["apply"]).ok();
    assert_eq!(project.read("link/private"), "new\n");
    assert_eq!(snapshot(&project.outside.join("elsewhere")), before);
}

#[test]
fn a_written_file_is_newer_than_what_was_built_before() {
    let project = Project::new(&[("source", "a\n"), ("gone", "a\n")]);
    project.shell("touch -d 2001-01-01 source gone").ok();
    draft(&project, [edit("source", "a", "b"), delete("gone")], &[]);
    let time = |path: &str| {
        project
            .root
            .join(path)
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    for (verb, path) in [
        ("apply", "source"),
        ("undo", "gone"),
        ("apply", "source"),
        ("undo", "source"),
    ] {
        project.write("built", verb);
        project.kodr(&[verb]).ok();
        assert!(time(path) > time("built") && time(path) <= std::time::SystemTime::now());
    }
}

#[test]
fn python_never_runs_the_cached_code_of_the_other_side() {
    if !is_installed("python3") {
        return;
    }
    let project = Project::new(&[("m.py", "X = 1\n")]);
    draft(&project, [edit("m.py", "1", "2")], &[]);
    for (verb, value) in [
        ("apply", "2\n"),
        ("undo", "1\n"),
        ("apply", "2\n"),
        ("undo", "1\n"),
    ] {
        project.kodr(&[verb]).ok();
        assert_eq!(
            project
                .shell("python3 -c 'import m; print(m.X)'")
                .ok()
                .stdout,
            value
        );
    }
}
