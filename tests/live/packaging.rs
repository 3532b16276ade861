//! The static binary, the build without TLS, and each way to install.

use crate::support::*;
use std::path::{Path, PathBuf};
use std::process::Command;

const TOP: &str = env!("CARGO_MANIFEST_DIR");
pub const MAX_STATIC_BYTES: u64 = 4608 * 1024; // 4.5 MiB

fn cargo(arguments: &[&str]) -> String {
    output_of(Command::new("cargo"), arguments)
}

fn output_of(mut cargo: Command, arguments: &[&str]) -> String {
    let output = cargo.args(arguments).current_dir(TOP).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn build_static(arguments: &[&str]) -> PathBuf {
    build_static_with(Command::new("cargo"), arguments)
}

pub fn build_static_with(cargo: Command, arguments: &[&str]) -> PathBuf {
    let messages = output_of(
        cargo,
        &[
            &["static", "--locked", "--message-format", "json"],
            arguments,
        ]
        .concat(),
    );
    messages
        .lines()
        .find_map(|line| {
            serde_json::from_str::<Value>(line).unwrap()["executable"]
                .as_str()
                .map(PathBuf::from)
        })
        .unwrap()
}

fn does_a_task(program: &Path) -> Project {
    let mut project = Project::new(&[]);
    project.program = program.to_owned();
    project
        .run(
            &Server::script([write("a", "a\n"), say("Done.")]),
            &["do it"],
        )
        .ok()
        .prints(&["+++ a"]);
    project.kodr(&["help", "tour"]).ok().prints(&["main.rs"]);
    project
}

#[test]
#[ignore = "needs a release build, root and strace"]
fn the_static_binary_is_small_and_works_alone_in_a_chroot() {
    let program = build_static(&[]);
    let size = program.metadata().unwrap().len();
    assert!(size <= MAX_STATIC_BYTES, "{size} bytes");
    let project = Project::new(&[
        ("w/a", "old\n"),
        ("etc/hosts", "127.0.0.1 models.test\n"),
        (
            "etc/nsswitch.conf",
            "hosts: myhostname mdns4 resolve files\n",
        ),
    ]);
    project
        .shell(&format!(
            "cp '{}' kodr && chown -R 4321 w",
            program.display()
        ))
        .ok();
    // First with a name to look up, then with nothing but the binary and the workspace.
    for (host, afterwards) in [("models.test", "rm -r etc"), ("localhost", "true")] {
        let server = Server::script([write("a", &format!("{host}\n")), say("Done.")]);
        let kodr = format!(
            "/kodr 'do it' --cwd /w --yes --provider generic --model m --base-url {}",
            server.url.replace("127.0.0.1", host)
        );
        project
            .shell(&format!(
                "strace -f -o ../trace env -u HOME prlimit --as=33554432 chroot \
            --userspec=4321:4321 . {kodr} && {afterwards}"
            ))
            .ok();
        assert_eq!(project.read("w/a"), format!("{host}\n"));
        assert_lacks(
            project
                .read("../trace")
                .split("execve(\"/kodr\"")
                .nth(1)
                .unwrap(),
            &[".so", "clone", "fork"],
        );
    }
    let secure = Server::script([]);
    let mut project = project;
    project.program = program;
    assert_lacks(
        &project
            .run(
                &secure,
                &[
                    "do it",
                    "--base-url",
                    &secure.url.replace("http", "https"),
                    "--timeout",
                    "1",
                ],
            )
            .exits(1)
            .stderr,
        &["without TLS"],
    );
}

#[test]
#[ignore = "needs a release build"]
fn without_tls_an_https_url_gets_a_clear_error() {
    let project = does_a_task(&build_static(&[
        "--no-default-features",
        "--target-dir",
        "target/no-tls",
    ]));
    let server = Server::script([]);
    project
        .run(
            &server,
            &["do it", "--base-url", &server.url.replace("http", "https")],
        )
        .exits(2)
        .says(&["built without TLS"]);
}

#[test]
#[ignore = "needs the network and git"]
fn each_way_to_install_gives_a_working_kodr() {
    let scratch = Project::new(&[]);
    cargo(&[
        "package",
        "--locked",
        "--allow-dirty",
        "--no-verify",
        "--target-dir",
        scratch.root.to_str().unwrap(),
    ]);
    scratch
        .shell("tar xzf package/kodr-*.crate && mv kodr-* unpacked")
        .ok();
    let (unpacked, url) = (scratch.root.join("unpacked"), format!("file://{TOP}"));
    for source in [
        ["--path", TOP],
        ["--git", &url],
        ["--path", unpacked.to_str().unwrap()],
    ] {
        let common = [
            "install",
            "--locked",
            "--force",
            "--debug",
            "--target-dir",
            "target/installs",
            "--root",
            scratch.home.to_str().unwrap(),
        ];
        cargo(
            &[
                &common[..],
                &source,
                &["kodr"][..usize::from(source[0] == "--git")],
            ]
            .concat(),
        );
        does_a_task(&scratch.home.join("bin/kodr"));
    }
}
