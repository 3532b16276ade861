//! A program whose output kodr parses. Its two streams stay apart and whole, so past a limit it is an error, not a cut.

use super::CHECK_INTERVAL;
use super::child::Child;
use crate::os::{self, Ready, Watch};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

/// As `Command::output`. The error is `TimedOut` after `seconds`, and `FileTooLarge` for a stream over `max_bytes`.
pub fn output(mut command: Command, seconds: f64, max_bytes: usize) -> io::Result<Output> {
    let (out_pipe, out_end) = io::pipe()?;
    let (error_pipe, error_end) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(out_end)
        .stderr(error_end);
    let mut child = Child::spawn(command, Box::new(|| Ok(())))?;

    let started = Instant::now();
    let mut pipes = [out_pipe, error_pipe];
    let mut streams = [Vec::new(), Vec::new()];
    let mut buffer = [0; 32 * 1024];
    while started.elapsed().as_secs_f64() < seconds {
        if os::interrupted() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        // Asked first, so that all which it wrote before its exit is read below.
        let status = child.status()?;
        // Both are read as they fill, or many warnings would block the program.
        let mut watches = [0, 1].map(|index| Watch::new(pipes[index].as_raw_fd(), Ready::ToRead));
        os::wait_any(&mut watches, CHECK_INTERVAL);
        let mut has_read = false;
        for index in (0..2).filter(|index| watches[*index].is_ready()) {
            let count = pipes[index].read(&mut buffer)?;
            if streams[index].len() + count > max_bytes {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            streams[index].extend_from_slice(&buffer[..count]);
            has_read |= count > 0;
        }
        if has_read {
            continue;
        }
        if let Some(status) = status {
            let [stdout, stderr] = streams;
            return Ok(Output {
                status,
                stdout,
                stderr,
            });
        }
        // A closed pipe is always ready, and the exit is then a moment away.
        os::sleep(Duration::from_millis(1));
    }
    Err(io::ErrorKind::TimedOut.into())
}
