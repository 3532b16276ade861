//! The static binary for 64-bit Arm, built on x86-64 and run under qemu-user. `.ci/run` installs the tools.

use crate::packaging::{MAX_STATIC_BYTES, build_static_with};
use crate::support::*;
use std::path::PathBuf;
use std::process::Command;

fn build_for_arm() -> PathBuf {
    let mut cargo = Command::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/live/cross-cargo"
    ));
    let target = ["--target", "aarch64-unknown-linux-gnu"];
    cargo.env("CARGO_TARGET_DIR", "target/cross");
    build_static_with(cargo, &target)
}

#[test]
#[ignore = "needs a cross-compiler and qemu-user"]
fn the_arm_binary_takes_a_turn_over_tls_and_applies_and_undoes_it() {
    let binary = build_for_arm();
    let size = binary.metadata().unwrap().len();
    assert!(size <= MAX_STATIC_BYTES, "{size} bytes");

    let (server, certificate) = secure_server(vec![
        call("search", json!({"pattern": "caf[eé]+ *= *1"})),
        edit("prix é.txt", "= 1", "= 2"),
        write("new/note.txt", "made\n"),
        say("Done on Arm."),
    ]);
    let launcher = format!(
        "#!/bin/sh\nexec qemu-aarch64 '{}' \"$@\"\n",
        binary.display()
    );
    let mut project = Project::new(&[
        ("prix é.txt", "café = 1\r\n"),
        ("../ca.pem", &certificate),
        ("../kodr", &launcher),
    ])
    .with_env("SSL_CERT_FILE", "../ca.pem");
    project.shell("chmod 755 ../kodr && chmod 640 prix*").ok();
    project.program = project.outside.join("kodr");

    let run = project.run(&server, &["raise the price"]);
    run.ok().prints(&["Done on Arm.", "+café = 2"]);
    assert_has(&server.requests()[1].body.to_string(), &["1: café = 1"]);
    assert_eq!(project.read("prix é.txt"), "café = 1\r\n");

    project.kodr(&["apply"]).ok();
    assert_eq!(project.read("prix é.txt"), "café = 2\r\n");
    assert_eq!(project.read("new/note.txt"), "made\n");
    assert_eq!(project.mode("prix é.txt"), 0o640);

    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("prix é.txt"), "café = 1\r\n");
    assert!(!project.has("new"));

    // Finding what a real command has changed reads a structure of the kernel's.
    let server = Server::script([
        command("true"),
        command("printf thé | dd of='prix é.txt' conv=notrunc"),
        say("Done."),
    ]);
    project
        .run(&server, &["rename it", "--yes"])
        .ok()
        .prints(&["-café = 1"]);
    project.kodr(&["undo"]).ok();
    assert_eq!(project.read("prix é.txt"), "café = 1\r\n");
}
