//! Which files the model can see: git's view of the tree, the list of secret files, and .kodrignore.

use crate::support::*;
use std::collections::BTreeSet;

const COMMIT: &str = "git -c user.name=t -c user.email=t@example.invalid commit -qm x";

fn show_files(project: &Project, folder: &str) -> Output {
    project
        .run(&Server::script([]), &["--show-files", "--cwd", folder])
        .ok()
}

/// The files that are packed or listed.
fn visible(project: &Project, folder: &str) -> BTreeSet<String> {
    let lines = show_files(project, folder).stdout;
    let shown = lines.lines().filter(|line| !line.starts_with("skipped"));
    shown
        .map(|line| line.split('\t').nth(1).unwrap().to_owned())
        .collect()
}

#[track_caller]
fn assert_as_git(project: &Project, folder: &str) {
    let by_git = project
        .shell(&format!(
            "cd {folder} && git ls-files -co --exclude-standard"
        ))
        .ok()
        .stdout;
    let rules = || {
        project
            .shell("tail $(find . -name .gitignore) .git/info/exclude ~/.config/git/ignore")
            .stdout
    };
    assert_eq!(
        visible(project, folder),
        by_git.lines().map(String::from).collect(),
        "{}",
        rules()
    );
}

#[test]
fn seeded_random_trees_look_as_they_do_to_git() {
    if !is_installed("git") {
        return;
    }
    let folders = ["a/", "b/", "ab/", "a.x/", "b c/"];
    let names = ["c", "c.x", "ab.y", "C.X", "a-", "a0", "long-name.tar.x"];
    let parts = [
        "a", "b", "ab", "*", "*", "*.x", "c*", "?", "**", "[a-c].?", "[!a]*", "*name*", "b c",
        "a[-0]",
    ];
    for seed in 0..40 {
        let mut random = Random(seed);
        let project = Project::new(&[("in/kept", "x")]);
        let mut tracked = String::from("in/kept");
        for _ in 0..40 {
            let path = [
                random.pick(&["", "in/"]),
                &random.text(&folders, 3),
                random.pick(&names),
            ]
            .concat();
            project.write(&path, "x");
            if random.below(4) == 0 {
                tracked += &format!(" '{path}'");
            }
        }
        for file in [
            ".gitignore",
            "a/.gitignore",
            "in/.gitignore",
            "in/b/.gitignore",
            ".git/info/exclude",
            "../home/.config/git/ignore",
        ] {
            let mut text = String::new();
            for _ in 0..random.below(4) {
                let pattern: Vec<&str> =
                    (0..=random.below(3)).map(|_| random.pick(&parts)).collect();
                let (start, end) = (
                    random.pick(&["", "", "", "!", "/", "!/"]),
                    random.pick(&["", "", "/", " ", "\r"]),
                );
                text += &format!("{start}{}{end}\n", pattern.join("/"));
            }
            project.write(file, text);
        }
        let format = random.pick(&["sha1", "sha256"]);
        let version = random.pick(&[2, 4]);
        // A file that is only to be added needs the longer entries of version 3.
        let intent = random.pick(&["", "-N"]);
        project
            .shell(&format!(
                "git init -q --object-format={format} && git add -f {intent} {tracked} && git write-tree && \
                 {{ [ {version} = 2 ] || git update-index --index-version 4; }}"
            ))
            .ok();
        assert_as_git(&project, ".");
        if project.shell("git check-ignore --no-index in").code == Some(1) {
            assert_as_git(&project, "in");
        }
    }
}

#[test]
fn the_excludes_file_is_found_as_git_finds_it() {
    if !is_installed("git") {
        return;
    }
    let project = Project::new(&[
        ("a.one", "x"),
        ("a.two", "x"),
        ("a.three", "x"),
        ("B.TWO", "x"),
    ]);
    project.write("../home/.config/git/ignore", "*.one\n");
    project.write("../home/my rules", "*.two\n");
    project.write("../home/work", "[core]\nexcludesfile = ~/three\n");
    project.write("../home/three", "*.three\n");
    project.shell("git init -q -b main").ok();
    let own = "[user]\n\tname = x ; y\n[Core]\r\n\tExcludesFile = \"~/my rules\" # mine\n";
    for config in [
        String::new(),
        own.to_owned(),
        format!("{own}[include] path = work\n"),
        format!("{own}[includeIf \"gitdir:work/\"]\n path = ~/work\n"),
        format!("{own}[includeIf \"gitdir:~/elsewhere/\"]\n path = ~/work\n"),
        format!("{own}[includeIf \"onbranch:ma*\"]\n path = ~/work\n"),
        format!("{own}ignorecase\n"),
        "[core]\nexcludesFile = /dev/null\n".to_owned(),
    ] {
        project.write("../home/.gitconfig", config);
        assert_as_git(&project, ".");
    }
}

#[test]
fn a_linked_work_tree_and_a_submodule_have_their_own_rules_and_index() {
    if !is_installed("git") {
        return;
    }
    let project = Project::new(&[
        (".gitignore", "*.dat\nlibs/\n"),
        ("../lib/.gitignore", "*.o\n"),
        ("../lib/kept.o", "x"),
    ]);
    project
        .shell(&format!(
            "(cd ../lib && git init -q && git add -f . && {COMMIT}) && git init -q && git add . && {COMMIT} && \
             git worktree add -q ../side && echo mine.txt >> .git/info/exclude && \
             git -c protocol.file.allow=always submodule -q add -f ../lib libs/lib && \
             touch libs/stray libs/lib/new.dat libs/lib/new.o ../side/mine.txt ../side/a.dat ../side/b.dat && \
             cd ../side && git add -f b.dat"
        ))
        .ok();
    assert_as_git(&project, "../side");
    assert_as_git(&project, "libs/lib");
    assert_eq!(
        Vec::from_iter(visible(&project, ".")),
        [
            ".gitignore",
            ".gitmodules",
            "libs/lib/.gitignore",
            "libs/lib/kept.o",
            "libs/lib/new.dat"
        ]
    );
}

#[test]
fn an_index_that_cannot_be_read_is_refused_with_a_notice() {
    if !is_installed("git") {
        return;
    }
    let project = Project::new(&[(".gitignore", "*.gen\n"), ("a.gen", "x"), ("b.gen", "x")]);
    project.shell("git init -q && git add -f a.gen").ok();
    let index = std::fs::read(project.root.join(".git/index")).unwrap();
    assert!(visible(&project, ".").contains("a.gen"));
    let is_refused = |reason: &str| {
        let output = show_files(&project, ".")
            .says(&[reason])
            .prints(&["skipped\ta.gen"]);
        assert_eq!(output.stderr.matches("cannot read git's index").count(), 1);
    };
    project.shell("git update-index --split-index").ok();
    is_refused("--no-split-index");
    project.write(".git/index", [&index[..7], &[9], &index[8..]].concat());
    is_refused("its version");
    for length in (0..index.len()).step_by(9) {
        project.write(".git/index", &index[..length]);
        is_refused("damaged");
    }
}

#[test]
fn credential_files_are_secret_and_source_files_are_not() {
    let secret = [
        "ops/credentials",
        "ops/secrets.staging.yml",
        "ops/prod.auto.tfvars.json",
        "client_secret_7.apps.json",
        "my.kubeconfig",
        "old/.gem/credentials",
        ".config/gcloud/x.db",
        "example.com.key",
        ".env.local.php",
        "AuthKey_1.p8",
    ];
    let open = [
        "credentials/tls.go",
        "credentials.py",
        "secrets.ts",
        "src/.env.d.ts",
        "src/runtime.env.js",
        "id_rsa_test.go",
        "secrets.example.yaml",
        ".env.local.example",
        "sample.env",
        "locale.key/en.txt",
        ".docker/Dockerfile",
        "tokens.json",
        "locales/en/auth.json",
    ];
    let project = Project::new(&[]);
    secret
        .iter()
        .chain(&open)
        .for_each(|path| project.write(path, "x"));
    assert_eq!(visible(&project, "."), open.map(String::from).into());
    let reads: Vec<_> = secret
        .iter()
        .chain(&open)
        .map(|path| ("read_file", json!({"path": path})))
        .collect();
    let server = Server::script([calls(&reads), say("Done.")]);
    project.run(&server, &["do it"]).ok();
    for (index, result) in server.last_chat().results().iter().enumerate() {
        assert_eq!(
            result.starts_with("Error: "),
            index < secret.len(),
            "{result}"
        );
    }
}

#[test]
fn kodrignore_hides_from_every_tool_and_cannot_be_lifted() {
    let project = Project::new(&[
        (".git/HEAD", ""),
        (".kodrignore", "*.csv\n!open.csv\n/app/people/\n"),
        ("app/deep/.kodrignore", "plan.md\n"),
        ("app/deep/plan.md", "PRIVATE"),
        ("app/people/ann.txt", "PRIVATE"),
        ("app/Sales.CSV", "PRIVATE"),
        ("app/open.csv", "PUBLIC"),
    ]);
    project.shell("ln -s people/ann.txt app/link").ok();
    let before = snapshot(&project.root);
    let mut turn = vec![
        ("search", json!({"pattern": "P"})),
        ("list_files", json!({})),
    ];
    for path in [
        "deep/plan.md",
        "people/ann.txt",
        "people/new.txt",
        "people",
        "Sales.CSV",
        "link",
        "deep/.kodrignore",
    ] {
        turn.extend([
            ("read_file", json!({"path": path})),
            ("list_files", json!({"path": path})),
            ("search", json!({"path": path, "pattern": "P"})),
            ("write_file", json!({"path": path, "content": "x"})),
            (
                "edit_file",
                json!({"path": path, "old_string": "P", "new_string": "x"}),
            ),
        ]);
    }
    turn.extend(
        ["Sales.CSV", "deep/.kodrignore"].map(|path| ("delete_file", json!({"path": path}))),
    );
    let server = Server::script([calls(&turn), say("Done.")]);
    project
        .run(
            &server,
            &["see link and deep/plan.md", "--yes", "--cwd", "app"],
        )
        .ok_or_refused();
    let chat = server.last_chat();
    assert_lacks(&chat.raw, &["PRIVATE"]);
    assert_has(
        chat.results()[0],
        &["open.csv:1: PUBLIC\n[Skipped: 3 hidden by .kodrignore; link ("],
    );
    assert_eq!(
        chat.results()[1],
        "link\nopen.csv\n[Skipped: 3 hidden by .kodrignore.]"
    );
    for result in &chat.results()[2..] {
        assert_has(result, &["Error: ", ".kodrignore"]);
    }
    assert_eq!(snapshot(&project.root), before);
}

fn can_rehearse(project: &Project) -> bool {
    let output = project.run(&Server::script([say("Hi")]), &["say hi", "--rehearse"]);
    if output.stderr.contains("rehearsal is not possible") {
        skip("rehearsal is not possible here");
        return false;
    }
    is_installed("git")
}

#[test]
fn a_rehearsal_keeps_tracked_secrets_whole_and_a_pass_names_the_hidden_ones() {
    let project = Project::new(&[
        ("app/fixtures/tls.pem", "fixture\n"),
        ("app/fixtures/.aws/config", "fixture\n"),
        ("app/.npmrc", "_authToken=Jk27-tracked\n"),
    ]);
    if !can_rehearse(&project) {
        return;
    }
    project
        .shell(&format!(
            "ln -s tls.pem app/fixtures/link.pem && git init -q && git add . && {COMMIT}"
        ))
        .ok();
    project.write(".env", "x\n");
    project.write("app/fixtures/.aws/credentials", "x\n");
    let test = "cd fixtures && test -s link.pem -a -s .aws/config -a ! -s .aws/credentials -a ! -s ../../.env && \
        git -C ../.. diff --exit-code";
    let server = Server::script([command("cat .npmrc"), say("Done.")]);
    let output = project
        .run(
            &server,
            &["do it", "--cwd", "app", "--rehearse", "--test", test],
        )
        .ok();
    assert_has(server.last_chat().last(), &["_authToken=[redacted:"]);
    assert_lacks(
        &output
            .says(&["may rest on", "../.env", "fixtures/.aws/credentials"])
            .stderr,
        &["tls.pem"],
    );
}

#[test]
fn a_rehearsal_cannot_read_what_kodrignore_hides_even_through_git() {
    let project = Project::new(&[
        (".kodrignore", "*.csv\n"),
        (".gitignore", "out/\n"),
        ("tracked.csv", "PRIVATE\n"),
        ("out/ignored.csv", "PRIVATE\n"),
        ("open.txt", "PUBLIC\n"),
    ]);
    if !can_rehearse(&project) {
        return;
    }
    project
        .shell(&format!("git init -q && git add . && {COMMIT}"))
        .ok();
    let script = "cat *.csv out/*; git diff; git show HEAD:tracked.csv; cat open.txt";
    let server = Server::script([command(script), say("Done.")]);
    project.run(&server, &["do it", "--rehearse"]).ok();
    assert_has(server.last_chat().last(), &["PUBLIC"]);
    assert_lacks(&server.last_chat().raw, &["PRIVATE"]);
}

#[test]
fn a_rehearsal_hides_a_secret_known_by_its_path_its_contents_or_its_inode() {
    let project = Project::new(&[
        (".env", "A=1\n"),
        (".docker/config.json", "{}"),
        ("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nabc\n"),
        ("../home/.kaggle/kaggle.json", "{}"),
        ("open.txt", "12345"),
    ]);
    if !can_rehearse(&project) {
        return;
    }
    project.shell("ln .env hard.txt").ok();
    // Bytes are counted, because blanking would hide the text even if it could be read.
    let script =
        "cat .docker/config.json deploy hard.txt ~/.kaggle/kaggle.json open.txt 2>&- | wc -c";
    let server = Server::script([command(script), say("Done.")]);
    project.run(&server, &["do it", "--rehearse"]).ok();
    assert_eq!(server.last_chat().last(), "5\n[exit code 0]");
}
