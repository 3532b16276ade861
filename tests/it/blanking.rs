//! No secret reaches the model.

mod settings;
mod writing;

use crate::support::*;

/// Built here, so that no scanner takes this file for a leak.
fn token(prefix: &str) -> String {
    format!("{prefix}{}", "Zq7Lm2Xc9".repeat(5))
}

fn key_lines() -> Vec<String> {
    let letters = b"ABCDEFGHJKLMNPabcdefghijkmnop0123456789+/";
    let mut random = Random(11);
    let mut line = |length| {
        (0..length)
            .map(|_| char::from(random.pick(letters)))
            .collect()
    };
    [64, 64, 64, 64, 64, 64, 64, 64, 24].map(&mut line).to_vec()
}

fn key(separator: &str) -> String {
    let (begin, end) = (
        "-----BEGIN EC PRIVATE KEY-----",
        "-----END EC PRIVATE KEY-----",
    );
    format!(
        "{begin}{separator}{}{separator}{end}",
        key_lines().join(separator)
    )
}

/// Not even eight characters of any of them.
#[track_caller]
fn assert_no_part_of(secrets: &[String], server: &Server) {
    let sent: String = server.chats().into_iter().map(|chat| chat.raw).collect();
    for secret in secrets {
        for part in secret.as_bytes().windows(8) {
            let part = str::from_utf8(part).unwrap();
            assert!(
                !sent.contains(part),
                "{part} of {secret} in {}",
                server.last_chat().raw
            );
        }
    }
}

fn stand_ins(text: &str) -> Vec<String> {
    let starts = text.match_indices("[redacted:");
    starts
        .map(|(start, _)| text[start..start + 19].to_owned())
        .collect()
}

#[test]
fn shapes_are_blanked_in_the_task_the_files_the_instructions_and_the_review() {
    let mut secrets = ["gho_", "xoxb-", "sk-ant-", "npm_", "glpat-"]
        .map(token)
        .to_vec();
    secrets.extend(["AKIAQ2W3E4R5T6Y7U8I9".into(), "Tr0ub4@dor-3".into()]);
    let project = Project::new(&[
        ("AGENTS.md", &format!("Publish with {}.\n", secrets[3])),
        (
            "a.ini",
            &format!(
                "{}\ndb = amqp://app:{}@mq/\nport = 1\n",
                secrets.join("\n").replace("Tr0ub4@dor-3", ""),
                secrets[6]
            ),
        ),
        ("block.yml", &format!("tls: |\r\n  {}\r\n", key("\r\n  "))),
        (
            "escaped.js",
            &format!("const key = \"{}\\n\";\n", key("\\n")),
        ),
        (
            "joined.py",
            &format!("KEY = (\n    \"{}\"\n)\n", key("\\n\"\n    \"")),
        ),
    ]);
    let server = Server::script([
        edit("a.ini", "port = 1", "port = 2"),
        say("Done."),
        say("Fine."),
    ]);
    let output = project
        .run(&server, &[&format!("use {}", secrets[0]), "--review"])
        .ok();
    secrets.extend(key_lines());
    assert_no_part_of(&secrets, &server);
    assert_has(
        &server.chats()[0].raw,
        &["amqp://app:[redacted:", "BEGIN EC PRIVATE KEY", "port = 1"],
    );
    assert_eq!(
        output.stderr.matches("withheld").count(),
        1,
        "{}",
        output.stderr
    );
    output.says(&[
        "withheld 16 secrets",
        "a Slack token",
        "a line of a private key (9)",
    ]);
}

#[test]
fn what_only_resembles_a_secret_is_left_alone() {
    let text = "http://user:password@host http://u:${PASS}@h http://{u}:{password}@h http://[::1]:8080/a@b \
        http://host:8080?to=me@x.org task-1234567890123456789012345678 sk-toggleable__label-arrow-open \
        ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx npm_config_registry ASIAN 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b\n\
        if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") { strip(pem, \"-----END PRIVATE KEY-----\") }\n\
        development localhost my-application 127.0.0.1:5432 https://api.example.com/v1 postgres true unhunter22 \
        Acme Shop us-east-1 360000\n";
    let dotenv = "NODE_ENV=development\nHOST=localhost\nAPP=my-application\nADDR=127.0.0.1:5432\n\
        AUTH_URL=https://api.example.com/v1\nDB_PASSWORD=postgres\nUSE_TOKEN=true\nPW=hunter22\n\
        TITLE=\"Acme Shop\"\nREGION=us-east-1\nMAX_TOKENS=360000\n";
    let project = Project::new(&[("notes.txt", text), (".env", dotenv)]);
    let server = Server::script([say("Hi")]);
    assert_lacks(
        &project.run(&server, &["say hi"]).ok().stderr,
        &["withheld"],
    );
    assert_has(server.last_chat().last(), &[text]);
}

#[test]
fn values_are_learnt_from_each_kind_of_secret_file_in_the_repository() {
    let files = [
        (".env", "\u{feff}export A_TOKEN=\"@\" # why\r\n"),
        ("api/.env.local", "# OLD_SECRET=@\n"),
        (
            "api/ignored/deep/prod.env",
            "DATABASE_URL=postgres://app:@@db/main\n",
        ),
        ("api/build/.npmrc", "//registry.example/:_authToken=@\n"),
        ("web/secrets.prod.yaml", "db:\n  password: '@'\n"),
        (
            "web/token.json",
            "{\"installed\":{\"refresh_token\":\"@\"}}",
        ),
        ("api/.netrc", "machine h login me password @\n"),
        ("api/.pgpass", "h:5432:db:me:@\n"),
        (
            "api/.m2/settings.xml",
            "<server>\n  <password>@</password>\n</server>\n",
        ),
        ("api/.env.test", "STRIPE=@\n"),
        ("api/.secrets/db", "@\n"),
        (
            "api/.aws/credentials",
            "[default]\naws_secret_access_key = @\n",
        ),
    ];
    let project = Project::new(&[(".git/HEAD", ""), (".gitignore", "ignored/\n")]);
    let secrets: Vec<String> = (10..)
        .take(files.len())
        .map(|n| format!("v{n}Qx!{n}wZ"))
        .collect();
    for ((path, text), secret) in files.iter().zip(&secrets) {
        project.write(path, text.replacen('@', secret, 1));
    }
    project.write("api/copied.txt", secrets.join(" "));
    for arguments in [
        &["look here"][..],
        &["look again", "--continue"],
        &["look here", "--yes", "--test", "cat copied.txt; false"],
    ] {
        let server = Server::script([read("copied.txt"), say("Seen."), say("No.")]);
        let output = project.run(&server, &[arguments, &["--cwd", "api"]].concat());
        assert_no_part_of(&secrets, &server);
        assert_eq!(
            stand_ins(server.last_chat().results().last().unwrap()).len(),
            files.len()
        );
        assert_lacks(
            &output
                .says(&["A_TOKEN in ../.env", "password in .netrc"])
                .stderr,
            &["Qx!"],
        );
    }
}

#[test]
fn a_secret_is_blanked_before_every_cut() {
    let secret = "Wv83nTq5Rb61xKp07Ldz94Hs";
    let project = Project::new(&[(".env", &format!("SIGNING_KEY={secret}\n"))]);
    // Whatever the place of a cut, it falls into one of these.
    let wide = format!("needle{}\n", format!(" {secret}").repeat(9000));
    project.write("wide.txt", &wide);
    project.write(
        "lines.txt",
        (0..40)
            .map(|n| format!("{}{wide:.500}\n", "x".repeat(n)))
            .collect::<String>()
            .replace(&format!("{:.18}\n", secret), "\n"),
    );
    project.write("conf.yml", format!("a: 1\ntls: |\n  {}\n", key("\n  ")));
    let lines = key_lines();
    for reply in [
        read("wide.txt"),
        call("search", json!({"pattern": "needle"})),
        call(
            "search",
            json!({"pattern": "^  [^-]+$", "path": "conf.yml"}),
        ),
        call(
            "read_file",
            json!({"path": "conf.yml", "offset": 7, "limit": 2}),
        ),
        edit("wide.txt", "needle", "pin"),
        edit(
            "lines.txt",
            "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxneedle",
            "pin",
        ),
        edit(
            "conf.yml",
            "-----END EC PRIVATE KEY-----",
            "-----END EC PRIVATE KEY-----\nb: 2",
        ),
        command("cat wide.txt"),
        command("head -n 6 conf.yml"),
        command("tail -n 5 conf.yml | grep -v '^.\\{26\\}$'"),
        command("head -c 32 .env"),
    ] {
        let server = Server::script([reply, say("Done.")]);
        project
            .run(&server, &["go on", "--yes", "--max-context-bytes", "0"])
            .ok();
        assert_no_part_of(&[&lines[..], &[secret.to_owned()]].concat(), &server);
        assert_has(server.last_chat().last(), &["[redacted:"]);
    }
    let server = Server::new(|_| say("No."));
    project
        .run(
            &server,
            &[
                "find the needle",
                "--yes",
                "--test",
                "cat wide.txt wide.txt wide.txt wide.txt wide.txt; false",
            ],
        )
        .exits(1);
    assert_no_part_of(&[secret.to_owned()], &server);
}

#[test]
fn passed_variables_and_a_secret_file_that_a_command_makes_are_blanked() {
    let project = Project::new(&[])
        .with_env("RELEASE_PASSWORD", "Pq81-zzTop")
        .with_env("GIT_AUTHOR_NAME", "Augusta Lovelace 1815");
    let server = Server::script([
        command("env; echo NEW_KEY=k$((6 * 7))Jv9Xw$((5 * 5)) | tee .env"),
        say("Done."),
    ]);
    project
        .run(
            &server,
            &[
                "do it",
                "--yes",
                "--env",
                "RELEASE_PASSWORD,GIT_AUTHOR_NAME",
            ],
        )
        .says(&["RELEASE_PASSWORD", "NEW_KEY in .env"]);
    assert_no_part_of(&["Pq81-zzTop".into(), "k42Jv9Xw25".into()], &server);
    assert_has(server.last_chat().last(), &["Augusta Lovelace 1815"]);
}

#[test]
fn a_secret_file_that_the_user_gives_is_sent_and_any_other_is_blanked() {
    let project = Project::new(&[
        (".env", "A_KEY=Mn45-given\n"),
        ("../log.txt", &token("whsec_")),
    ]);
    let server = Server::script([say("Hi")]);
    project
        .run(
            &server,
            &["why so", "--file", ".env", "--file", "../log.txt"],
        )
        .ok();
    assert_has(server.last_chat().last(), &["Mn45-given"]);
    assert_no_part_of(&[token("")], &server);
}

#[test]
fn any_text_is_blanked_without_a_panic_and_comes_back_whole() {
    let (github, lines) = (token("ghp_"), key_lines());
    let pieces = [
        "-----BEGIN PRIVATE KEY-----",
        "-----END PRIVATE KEY-----",
        "-----",
        "VATE KEY-----",
        "\n",
        "\n",
        "\r\n",
        "\\n",
        "\\",
        " ",
        "é",
        "茶",
        "://",
        "u:",
        "Hunt3r2x",
        "@",
        "\"",
        "=",
        ": ",
        "KEY",
        "<a>",
        "</",
        "'",
        &github,
        &lines[0],
        "Ünï-códe-välue-5-länger",
        "Ünï-códe-välue-5-lá",
    ];
    let mut random = Random(3);
    for round in 0..3000 {
        let text = random.text(&pieces, 14);
        if round % 30 == 0 {
            kodr::redact::learn_file(".env", text.as_bytes(), kodr::redact::Scope::AllValues);
        }
        let blanked = kodr::redact::text(&text);
        assert_eq!(blanked.lines().count(), text.lines().count());
        assert_eq!(kodr::redact::restore(&blanked, "").unwrap(), text);
        let start = random.below(text.len());
        kodr::redact::part(
            text.as_bytes(),
            start..start + random.below(text.len() - start),
        );
    }
}

#[test]
fn the_lessons_and_a_failure_of_apply_are_blanked_for_a_later_run() {
    let secret = "Wv83nTq5Rb61x";
    let project = Project::new(&[(".env", &format!("KEY={secret}\n"))]);
    project.write(".kodr/MEMORY.md", format!("- Log in with {secret}.\n"));
    let server = Server::script([write("a", "x"), say("Done."), say("None."), say("Oh.")]);
    project.run(&server, &["do it", "--memory"]).ok();
    // The long lines of a long failure are cut, here in the middle of the value.
    let test = ". ./.env; for n in $(seq 40); do printf 'error %283d %s\\n' $n $KEY; done; false";
    project.kodr(&["apply", "--test", test]).exits(1);
    project.run(&server, &["--continue"]).ok();
    assert_has(server.last_chat().last(), &["error"]);
    assert_no_part_of(&[secret.to_owned()], &server);
}

#[test]
fn a_placeholder_key_is_no_secret() {
    let project =
        Project::new(&[("a.py", "key = 'lm-studio'\n")]).with_env("LM_API_TOKEN", "lm-studio");
    let server = Server::script([say("Hi")]);
    project.run(&server, &["say hi"]).ok();
    assert_has(server.last_chat().last(), &["key = 'lm-studio'"]);
}
