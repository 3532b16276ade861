//! A server that kodr runs, with a message a line on its standard input and output. Its three pipes are served in one
//! wait: a server that is blocked on any of them would never answer.

use super::Surroundings;
use super::transport::{Fault, Outcome, TURN, Transport, Wait};
use crate::error::{Cannot, Result};
use crate::event::Front;
use crate::jsonrpc::Lines;
use crate::os::{self, Ready, Watch};
use crate::process::{self, child::Child};
use crate::settings::{self, McpProgram};
use crate::{fail, redact};
use std::collections::VecDeque;
use std::fs::DirBuilder;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// A pipe that is ready takes this much without blocking, on every system.
const SAFE_WRITE_BYTES: usize = 512;
const SHOWN_LOG_BYTES: usize = 800;
/// For a server to stop by itself, and then again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);

/// Each pipe is `None` once it is closed.
pub struct Stdio {
    child: Child,
    input: Option<PipeWriter>,
    output: Option<PipeReader>,
    errors: Option<PipeReader>,
    unsent: VecDeque<u8>,
    lines: Lines,
    /// The end of its standard error, with the lines of its output that were no messages.
    log: Vec<u8>,
    hung_up_at: Option<Instant>,
    front: Front,
}

impl Stdio {
    /// It gets the variables that a command gets, and `env`.
    pub fn start(program: &McpProgram, around: &Surroundings) -> Outcome<Stdio> {
        let folder = folder_for(program, &around.workspace).map_err(|error| {
            Fault::Broken(format!(
                "cannot be started: {error}. Give it a \"cwd\" that exists"
            ))
        })?;
        let McpProgram {
            command: program,
            args,
            env,
            ..
        } = program;
        let mut command = process::restricted(program, &folder, &around.commands);
        command.args(args);
        for (name, value) in env {
            command.env(name, value);
        }
        Stdio::spawn(command, around.front).map_err(|cause| {
            Fault::Broken(format!(
                "cannot be started: {program}: {cause}. Check that it is installed, and that only the program is \
                 in \"command\""
            ))
        })
    }

    fn spawn(mut command: Command, front: Front) -> io::Result<Stdio> {
        let (its_input, input) = io::pipe()?;
        let (output, its_output) = io::pipe()?;
        let (errors, its_errors) = io::pipe()?;
        command
            .stdin(its_input)
            .stdout(its_output)
            .stderr(its_errors);
        Ok(Stdio {
            child: Child::spawn(command, Box::new(|| Ok(())))?,
            input: Some(input),
            output: Some(output),
            errors: Some(errors),
            unsent: VecDeque::new(),
            lines: Lines::default(),
            log: Vec::new(),
            hung_up_at: None,
            front,
        })
    }

    /// Waits once, and serves each pipe that is ready. Returns how many bytes of output came.
    fn exchange(&mut self, limit: Duration) -> usize {
        // `poll` passes over a negative descriptor.
        let reading = |pipe: &Option<PipeReader>| {
            Watch::new(pipe.as_ref().map_or(-1, AsRawFd::as_raw_fd), Ready::ToRead)
        };
        let input = self.input.as_ref().filter(|_| !self.unsent.is_empty());
        let writing = Watch::new(input.map_or(-1, AsRawFd::as_raw_fd), Ready::ToWrite);
        let mut watches = [writing, reading(&self.errors), reading(&self.output)];
        os::wait_any(&mut watches, limit);
        let [can_write, has_errors, has_output] = watches.map(|watch| watch.is_ready());

        let mut buffer = [0; 64 * 1024];
        if can_write {
            self.write_some();
        }
        if has_errors {
            let bytes = read_some(&mut self.errors, &mut buffer);
            self.add_to_log(bytes);
        }
        if !has_output {
            return 0;
        }
        let bytes = read_some(&mut self.output, &mut buffer);
        // After the hang-up, output is read only so that the server is not blocked.
        if self.hung_up_at.is_none() {
            self.lines.feed(bytes);
        }
        bytes.len()
    }

    fn write_some(&mut self) {
        let next = self.unsent.make_contiguous();
        let piece = &next[..next.len().min(SAFE_WRITE_BYTES)];
        match self.input.as_mut().map(|input| input.write(piece)) {
            Some(Ok(count)) => drop(self.unsent.drain(..count)),
            // It has closed its input, and will most likely exit. Its status and its log then say more than this error.
            _ => self.input = None,
        }
    }

    fn add_to_log(&mut self, bytes: &[u8]) {
        self.log.extend_from_slice(bytes);
        // The margin lets a secret be recognised that the shown part starts in the middle of.
        let excess = self
            .log
            .len()
            .saturating_sub(SHOWN_LOG_BYTES + redact::MARGIN);
        self.log.drain(..excess);
    }

    /// Serves the pipes until the server has exited or `deadline` has passed. Gives its status if it has exited.
    fn await_exit(&mut self, deadline: Instant) -> Option<String> {
        loop {
            match self.child.status() {
                Ok(Some(status)) => return Some(status.to_string()),
                Ok(None) if Instant::now() < deadline => {
                    _ = self.exchange(Duration::from_millis(2))
                }
                _ => return None,
            }
        }
    }
}

/// `python -m`, `npx` and their like load code from the current folder. In the workspace, that would be a clone's code,
/// run for real in a dry run. At home or in `/`, a server that is told to serve "." would offer far too much.
fn folder_for(program: &McpProgram, workspace: &Path) -> Result<PathBuf> {
    if let Some(cwd) = &program.cwd {
        let folder = workspace.join(cwd);
        if !folder.is_dir() {
            fail!("its \"cwd\", {}, is not a folder", folder.display());
        }
        return Ok(folder);
    }
    let folder = settings::state_folder()?.join("mcp");
    let made = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder);
    made.cannot("create", folder.display())?;
    Ok(folder)
}

/// Closes the pipe at its end.
fn read_some<'a>(pipe: &mut Option<PipeReader>, buffer: &'a mut [u8]) -> &'a [u8] {
    match pipe.as_mut().map(|pipe| pipe.read(buffer)) {
        Some(Ok(count)) if count > 0 => &buffer[..count],
        _ => {
            *pipe = None;
            &[]
        }
    }
}

impl Transport for Stdio {
    /// What does not fit the pipe is written while the answer is awaited.
    fn send(&mut self, line: &str, _: bool, _: &mut Wait) -> Outcome<()> {
        self.unsent.extend(line.as_bytes());
        if self
            .input
            .as_ref()
            .is_some_and(|input| os::wait(input.as_raw_fd(), Ready::ToWrite, Duration::ZERO))
        {
            self.write_some();
        }
        Ok(())
    }

    fn receive(&mut self, wait: &mut Wait) -> Outcome<Vec<u8>> {
        loop {
            if let Some(line) = self
                .lines
                .next_line()
                .map_err(|error| Fault::Broken(format!("failed: {error}")))?
            {
                return Ok(line);
            }
            wait.check()?;
            wait.check_turn()?;
            self.front.waiting(wait.started.elapsed());
            // It is asked, since a process that it has started may keep its pipes open.
            let has_exited = self.has_ended();
            let bytes = self.exchange(TURN);
            wait.count(bytes)?;
            // The pipe is read once more after the exit, since the answer may have come just before it.
            if bytes == 0 && (has_exited || self.output.is_none() || self.input.is_none()) {
                self.hang_up();
                return Err(Fault::Broken(
                    match self.await_exit(Instant::now() + GRACE) {
                        Some(status) => format!("exited ({status})"),
                        None => "closed its standard input or output".to_owned(),
                    },
                ));
            }
        }
    }

    fn note(&mut self, line: &[u8]) {
        self.add_to_log(line);
        self.add_to_log(b"\n");
    }

    fn last_words(&mut self) -> String {
        self.exchange(Duration::ZERO);
        let shown = self.log.len().saturating_sub(SHOWN_LOG_BYTES)..self.log.len();
        redact::part(&self.log, shown).trim().to_owned()
    }

    fn hang_up(&mut self) {
        self.input = None;
        self.hung_up_at.get_or_insert_with(Instant::now);
    }

    fn receive_now(&mut self) -> Option<Vec<u8>> {
        // An overlong line is dropped, since it answers no request.
        self.lines.next_line().ok()?.or_else(|| {
            self.exchange(Duration::ZERO);
            self.lines.next_line().ok()?
        })
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.child.status(), Ok(None))
    }
}

impl Drop for Stdio {
    /// A server may have a browser to close or a file to save. What is left after this, the `Child` kills.
    fn drop(&mut self) {
        self.hang_up();
        let deadline = self.hung_up_at.expect("it has just been set") + os::grace(GRACE);
        if self.await_exit(deadline).is_none() {
            self.child.ask_to_end();
            self.await_exit(Instant::now() + os::grace(GRACE));
        }
    }
}
