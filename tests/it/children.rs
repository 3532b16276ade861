//! The `Child` guard and the one wait, as a library: no command of kodr's has two children at once.

use crate::support::*;
use kodr::os::{Ready, Watch, wait_any};
use kodr::process::child::Child;
use std::io::{BufRead, BufReader, PipeReader};
use std::os::fd::AsRawFd;
use std::time::Duration;

/// A shell with a background process, which holds the pipe open for as long as it lives.
fn start(project: &Project) -> (Child, PipeReader) {
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = project.program("sh");
    command
        .args(["-c", "sleep 300 & echo started; wait"])
        .stdout(writer);
    let child = Child::spawn(command, Box::new(|| Ok(()))).unwrap();
    let mut line = String::new();
    BufReader::new(&reader).read_line(&mut line).unwrap();
    assert_eq!(line, "started\n");
    (child, reader)
}

#[test]
fn a_dropped_child_ends_its_own_group_and_no_other() {
    let project = Project::new(&[]);
    let (mut first, first_pipe) = start(&project);
    let (second, second_pipe) = start(&project);
    let closed_pipes = |limit| {
        let mut watches =
            [&first_pipe, &second_pipe].map(|pipe| Watch::new(pipe.as_raw_fd(), Ready::ToRead));
        wait_any(&mut watches, limit);
        watches.map(|watch| watch.is_ready())
    };
    assert_eq!(closed_pipes(Duration::ZERO), [false, false]);
    drop(second);
    assert_eq!(closed_pipes(Duration::from_secs(60)), [false, true]);
    assert!(first.status().unwrap().is_none());
    drop(first);
    wait_until(|| closed_pipes(Duration::ZERO) == [true, true]);
}
