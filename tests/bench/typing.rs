//! The time from a key to its picture, on a pseudo-terminal. It includes the two trips through script(1).

use crate::support::*;
use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Instant;

/// The editor's last code in each redraw.
const END_OF_FRAME: &[u8] = b"\x1b[?7h";
const PRESSES: usize = 200;

pub fn typing() {
    if !is_installed("script") {
        return;
    }
    for (label, unit, characters, first_keys) in [
        ("at the end of 10,000 characters", "some words ", 10_000, ""),
        (
            "at the start of 10,000 characters",
            "some words ",
            10_000,
            "\x01",
        ),
        (
            "at the start of 10,000 wide and combined ones",
            "漢字e\u{301}👩‍👧",
            10_000,
            "\x01",
        ),
        (
            "at the start of 1,000,000 characters",
            "some words ",
            1_000_000,
            "\x01",
        ),
    ] {
        let text: String = unit.chars().cycle().take(characters).collect();
        let times = milliseconds_per_key(&format!("\x1b[200~{text}\x1b[201~{first_keys}"));
        let (median, slow) = (times[PRESSES / 2], times[PRESSES * 99 / 100]);
        println!("a key {label}: median {median:.2} ms, 99th percentile {slow:.2} ms");
    }
}

/// Sorted.
fn milliseconds_per_key(first_input: &str) -> Vec<f64> {
    let (project, server) = (Project::new(&[]), Server::script([]));
    let kodr = project.command(&server, &["chat"]);
    let words: Vec<&str> = kodr.get_args().map(|word| word.to_str().unwrap()).collect();
    let line = format!(
        "stty cols 120 rows 40; exec '{}' {}",
        project.program.display(),
        words.join(" ")
    );
    let mut script = project.program("script");
    let mut script = script
        .args(["-qfc", &line, "/dev/null"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keyboard, mut screen) = (script.stdin.take().unwrap(), script.stdout.take().unwrap());
    let mut press = |keys: &str, awaited: &str| {
        let (started, mut shown) = (Instant::now(), Vec::new());
        keyboard.write_all(keys.as_bytes()).unwrap();
        while !shown.ends_with(END_OF_FRAME) || !String::from_utf8_lossy(&shown).contains(awaited) {
            let mut piece = [0; 65536];
            let length = screen.read(&mut piece).unwrap();
            assert!(
                length > 0,
                "kodr has ended: {}",
                String::from_utf8_lossy(&shown)
            );
            shown.extend(&piece[..length]);
        }
        started.elapsed().as_secs_f64() * 1e3
    };
    press("", "kodr>");
    press(&format!("{first_input}#"), "#");
    let mut times: Vec<f64> = (0..PRESSES).map(|_| press("x", "x")).collect();
    keyboard.write_all(b"\x03\x04").unwrap();
    script.wait().unwrap();
    times.sort_by(f64::total_cmp);
    times
}
