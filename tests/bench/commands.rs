//! Commands, real and rehearsed.

use crate::measure::*;
use crate::support::*;

pub fn commands() {
    for size in ["10K", "1G"] {
        run(
            &format!("a command that prints {size}B (with its own time)"),
            &Project::new(&[]),
            0,
            &[command(&format!("head -c {size} /dev/zero"))],
            &["--yes"],
        );
    }
}

pub fn rehearsals() {
    for files in [100, 100_000] {
        let project = tree(files, 20);
        if project.shell("unshare -Urm true").code != Some(0) {
            return skip("this machine denies namespaces");
        }
        let none = run(
            &format!("--rehearse in {files} files, no command"),
            &project,
            0,
            &[write("a", "a")],
            &["--rehearse"],
        );
        let commands: Vec<Reply> = [write("a", "a")]
            .into_iter()
            .chain((0..50).map(|n| command(&format!("echo {n}"))))
            .collect();
        let fifty = run(
            "  with 50 commands",
            &project,
            0,
            &commands,
            &["--rehearse"],
        );
        println!(
            "{:58}{:>10.1}",
            "  so, for each command",
            (fifty - none) / 50.0
        );
    }
}
