//! Child processes. A child has no input, no API key, a deadline and bounded output, and
//! its whole process group is gone when `run` returns.

#[cfg(target_os = "linux")]
pub mod sandbox;

use crate::error::{Cannot, Error, Result};
use crate::event::Front;
use crate::os::{self, Ready};
use crate::settings::CommandSettings;
use crate::{fail, keys};
use std::collections::VecDeque;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// What cargo, npm, pytest and go need. Credentials and proxies, which may hold passwords, are not among them.
const ALLOWED_VARIABLES: &str = "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR XDG_CACHE_HOME \
    SSL_CERT_FILE SSL_CERT_DIR CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN NODE_PATH NVM_DIR VIRTUAL_ENV \
    CONDA_PREFIX PYENV_ROOT PYENV_VERSION PYTHONPATH GOROOT GOPATH GOCACHE GOMODCACHE GOFLAGS JAVA_HOME";

#[derive(Clone, Copy)]
pub struct Limits {
    seconds: f64,
    /// From each end of the output.
    kept_bytes: usize,
}

impl Limits {
    pub fn lasting(seconds: f64) -> Limits {
        Limits {
            seconds,
            kept_bytes: 32 * 1024,
        }
    }

    pub fn for_command(settings: &CommandSettings) -> Limits {
        Limits::lasting(settings.timeout)
    }

    /// More is kept, since the failure that matters may lie deep in the output.
    pub fn for_test(settings: &CommandSettings) -> Limits {
        Limits {
            kept_bytes: 512 * 1024,
            ..Limits::for_command(settings)
        }
    }
}

pub struct CommandOutput {
    /// `None` if the deadline passed.
    status: Option<ExitStatus>,
    /// Standard output and standard error, interleaved.
    pub output: String,
}

impl CommandOutput {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    pub fn verdict(&self) -> String {
        match self.status.map(|status| (status.code(), status)) {
            Some((Some(code), _)) => format!("exit code {code}"),
            Some((None, status)) => format!("ended by {status}"),
            None => "timed out, and was ended (--command-timeout)".to_owned(),
        }
    }
}

/// The user's own program, such as an editor. It gets all of the environment but the keys.
pub fn trusted(name: &str) -> Command {
    let mut command = Command::new(name);
    for variable in keys::VARIABLES {
        command.env_remove(variable);
    }
    command
}

/// A script that a model may have written, or may have changed the code of. It gets only the allowed variables.
pub fn shell(script: &str, folder: &Path, settings: &CommandSettings) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "--", script]).current_dir(folder);
    // Python trusts its cache if a file has the same size and second, which a quick edit can have.
    command.env_clear().envs([
        ("TERM", "dumb"),
        ("NO_COLOR", "1"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
    ]);
    for name in ALLOWED_VARIABLES
        .split(' ')
        .chain(settings.env.iter().map(String::as_str))
    {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command
}

pub fn run(command: Command, limits: Limits, front: Front) -> Result<CommandOutput> {
    run_prepared(command, || Ok(()), limits, front)
}

/// `prepare` runs in the child before its program does. If it fails, what it wrote to standard error is the cause.
fn run_prepared(
    mut command: Command,
    prepare: impl Fn() -> io::Result<()> + Send + Sync + 'static,
    limits: Limits,
    front: Front,
) -> Result<CommandOutput> {
    let name = command.get_program().to_string_lossy().into_owned();
    let (mut pipe, writer) = io::pipe().cannot("make a pipe for", &name)?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone().cannot("make a pipe for", &name)?)
        .stderr(writer);
    os::detach(&mut command, prepare);
    let started = command.spawn();
    drop(command); // It holds the pipe's other end.
    if started.is_err()
        && let Ok(cause) = io::read_to_string(&mut pipe)
        && !cause.is_empty()
    {
        fail!("{cause}");
    }
    let mut child = started.cannot("start", &name)?;
    os::watch_child_group(child.id());
    let mut output = Output {
        kept_bytes: limits.kept_bytes,
        ..Output::default()
    };
    let status = supervise(&mut child, &mut pipe, &mut output, limits.seconds, front);
    os::end_child_group();
    child.wait().cannot("wait for", &name)?;
    // Take what is left, but do not wait for the end: a process that escaped the group may hold the pipe for ever.
    for _ in 0..64 {
        if !os::wait(pipe.as_raw_fd(), Ready::ToRead, Duration::ZERO)
            || !output.read_from(&mut pipe)
        {
            break;
        }
    }
    if os::interrupted() {
        return Err(Error::interrupted());
    }
    Ok(CommandOutput {
        status,
        output: keys::redact(output.into_text()).into_owned(),
    })
}

fn supervise(
    child: &mut Child,
    pipe: &mut PipeReader,
    output: &mut Output,
    limit: f64,
    front: Front,
) -> Option<ExitStatus> {
    let started = Instant::now();
    let mut is_open = true;
    while !os::interrupted() && started.elapsed().as_secs_f64() < limit {
        if let Ok(Some(status)) = child.try_wait() {
            return Some(status);
        }
        front.waiting(started.elapsed());
        // A closed pipe usually means that the exit is a moment away.
        let (fd, slice) = if is_open {
            (pipe.as_raw_fd(), 20)
        } else {
            (-1, 1)
        };
        if os::wait(fd, Ready::ToRead, Duration::from_millis(slice)) {
            is_open = output.read_from(pipe);
        }
    }
    None
}

/// The start and the end of a stream of any length.
#[derive(Default)]
struct Output {
    kept_bytes: usize,
    start: Vec<u8>,
    end: VecDeque<u8>,
    total: u64,
}

impl Output {
    /// Returns false at the end of the stream.
    fn read_from(&mut self, pipe: &mut PipeReader) -> bool {
        let mut buffer = [0; 32 * 1024];
        let count = pipe.read(&mut buffer).unwrap_or(0);
        let (first, rest) = buffer[..count].split_at(count.min(self.kept_bytes - self.start.len()));
        self.start.extend_from_slice(first);
        self.end
            .drain(..(self.end.len() + rest.len()).saturating_sub(self.kept_bytes));
        self.end.extend(rest);
        self.total += count as u64;
        count > 0
    }

    fn into_text(mut self) -> String {
        let missing = self.total - (self.start.len() + self.end.len()) as u64;
        if missing > 0 {
            self.start
                .extend(format!("\n[{missing} bytes left out]\n").bytes());
        }
        self.start.extend(self.end);
        String::from_utf8_lossy(&self.start).into_owned()
    }
}
