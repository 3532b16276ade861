//! Child processes. A child has no terminal, no API key, a deadline and bounded output, and
//! its whole process group is gone when `run` returns.

pub mod child;
#[cfg(target_os = "linux")]
pub mod confinement;
pub mod exact;
mod live;
mod output;
mod redraws;
mod withheld;

use crate::error::{Cannot, Error, Result};
use crate::event::Front;
use crate::os::{self, Ready};
use crate::settings::CommandSettings;
use crate::{fail, keys, prompt};
use child::{Child, Prepare};
use live::LiveOutput;
use output::BoundedOutput;
use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use withheld::Withheld;

/// What common tools need. Credentials are not among them, nor proxies, whose addresses may hold passwords.
#[rustfmt::skip]
const ALLOWED_VARIABLES: &[&str] = &[
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "XDG_CACHE_HOME",
    "SSL_CERT_FILE", "SSL_CERT_DIR",
    "CARGO_HOME", "CARGO_TARGET_DIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN",
    "NODE_PATH", "NVM_DIR",
    "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH",
    "GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOFLAGS",
    "JAVA_HOME",
];

/// With no terminal, an editor or a pager would wait until the time-out. So git's own choice of editor is overridden,
/// in the way that `git -c` and GIT_EDITOR can override again. Git quotes the failed editor, and so shows the advice.
const NO_TERMINAL: &[(&str, &str)] = &[
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("EDITOR", "false"),
    ("HGEDITOR", "false"),
    (
        "GIT_CONFIG_PARAMETERS",
        "'core.editor=false # no editor here; GIT_EDITOR=true takes the text as it is' \
         'sequence.editor=false # no editor here; set GIT_SEQUENCE_EDITOR to a command'",
    ),
];
/// Not from the PATH, which may lead into the workspace.
const PLACES_OF_BASH: &[&str] = &["/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"];
pub const POSIX_SHELL: &str = "/bin/sh";

/// The time between TERM and KILL, in which git removes its lock.
const GRACE: Duration = Duration::from_secs(2);
/// The same for what a finished command has left running. It is shorter, since it may come after every command.
const GRACE_FOR_JOBS: Duration = Duration::from_millis(500);
/// A helper that outlasts its command by less than this, as git's maintenance does, is no background job.
const SETTLING: Duration = Duration::from_millis(100);
/// How often a quiet command is asked whether it has ended. A background process may keep its pipe open.
const CHECK_INTERVAL: Duration = Duration::from_millis(20);
/// Enough to empty the largest pipe. A process that has escaped its group may go on writing for ever.
const MAX_FINAL_READS: usize = 64;

#[derive(Clone, Copy)]
pub struct Limits {
    seconds: f64,
    /// From each end of the output.
    pub kept_bytes: usize,
    /// The user sees the output as it comes.
    is_shown: bool,
}

impl Limits {
    pub fn lasting(seconds: f64) -> Limits {
        Limits {
            seconds,
            kept_bytes: 32 * 1024,
            is_shown: false,
        }
    }

    pub fn for_command(settings: &CommandSettings) -> Limits {
        Limits {
            is_shown: true,
            ..Limits::lasting(settings.timeout)
        }
    }

    /// For a command that kodr runs for its own ends.
    pub fn unshown(self) -> Limits {
        Limits {
            is_shown: false,
            ..self
        }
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

    /// `None` if it timed out, or a signal ended it.
    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }

    /// On a line of its own.
    pub fn add_note(&mut self, note: &str) {
        self.output = format!("{}\n{note}", self.output.trim_end());
    }

    pub fn verdict(&self) -> String {
        let Some(status) = self.status else {
            return "timed out, and was ended (--command-timeout)".to_owned();
        };
        match status.code() {
            Some(code) => format!("exit code {code}"),
            None => format!("ended by {status}"),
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
    in_shell(usual_shell(), script, folder, settings)
}

pub fn in_shell(shell: &str, script: &str, folder: &Path, settings: &CommandSettings) -> Command {
    let mut command = restricted(shell, folder, settings);
    // The last is `$0`, so that an argument which the caller adds is `$1`.
    command.args(["-c", "--", script, shell]);
    command
}

/// Bash where there is one, since that is what models write.
pub fn usual_shell() -> &'static str {
    let bash = PLACES_OF_BASH.iter().find(|path| Path::new(path).is_file());
    bash.unwrap_or(&POSIX_SHELL)
}

/// A program that does what a model asks of it. It too gets only the allowed variables.
pub fn restricted(program: &str, folder: &Path, settings: &CommandSettings) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder);
    command.env_clear().envs(NO_TERMINAL.iter().copied());
    // Python trusts its cache if a file has the same size and second, which a quick edit can have.
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    let asked_for = settings.env.iter().map(String::as_str);
    for name in ALLOWED_VARIABLES.iter().copied().chain(asked_for) {
        if let Some(value) = std::env::var_os(name) {
            command.env(name, value);
        }
    }
    command
}

pub fn run(command: Command, limits: Limits, front: Front) -> Result<CommandOutput> {
    run_prepared(command, Box::new(|| Ok(())), limits, front)
}

pub fn run_with_input(
    mut command: Command,
    input: File,
    limits: Limits,
    front: Front,
) -> Result<CommandOutput> {
    command.stdin(input);
    run_to_end(command, Box::new(|| Ok(())), limits, front)
}

fn run_prepared(
    mut command: Command,
    prepare: Prepare,
    limits: Limits,
    front: Front,
) -> Result<CommandOutput> {
    command.stdin(Stdio::null());
    run_to_end(command, prepare, limits, front)
}

/// If `prepare` fails, what it wrote to standard error is the cause: only an error's number can cross a fork.
fn run_to_end(
    mut command: Command,
    prepare: Prepare,
    limits: Limits,
    front: Front,
) -> Result<CommandOutput> {
    let name = command.get_program().to_string_lossy().into_owned();
    let mut pipe = merge_output(&mut command).cannot("make a pipe for", &name)?;
    let withheld = limits.is_shown.then(|| Withheld::from(&command));
    let started = Child::spawn(command, prepare);
    if started.is_err()
        && let Ok(cause) = io::read_to_string(&mut pipe)
        && !cause.is_empty()
    {
        fail!("{cause}");
    }
    let mut child = started.cannot("start", &name)?;

    let mut output = BoundedOutput::new(limits.kept_bytes);
    output.live = limits.is_shown.then(|| LiveOutput::new(front));
    // What kodr reads for its own ends must stay exact.
    output.screen = limits.is_shown.then(Default::default);
    let status = supervise(&mut child, &mut pipe, &mut output, limits.seconds, front)
        .cannot("wait for", &name)?;
    // The pipe is emptied meanwhile, or last words could block. If that fails, it does so again below.
    let had_processes = child.end(status.is_some(), &mut || {
        _ = read_what_is_left(&mut pipe, &mut output)
    });
    read_what_is_left(&mut pipe, &mut output).cannot("read the output of", &name)?;
    if let Some(live) = &mut output.live {
        live.finish();
    }
    if os::interrupted() {
        return Err(Error::interrupted());
    }
    let mut finished = CommandOutput {
        status,
        output: output.into_text(),
    };
    if limits.is_shown && had_processes && status.is_some() {
        finished.add_note(prompt!("background_ended"));
    }
    if !finished.succeeded()
        && let Some(note) = withheld.and_then(|withheld| withheld.explain(&finished.output, front))
    {
        finished.add_note(&note);
    }
    Ok(finished)
}

/// One pipe takes both streams, so that their lines keep their order.
fn merge_output(command: &mut Command) -> io::Result<PipeReader> {
    let (reader, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    Ok(reader)
}

/// Gathers output until `child` exits, its time is up, or the user interrupts.
fn supervise(
    child: &mut Child,
    pipe: &mut PipeReader,
    output: &mut BoundedOutput,
    seconds: f64,
    front: Front,
) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    let mut is_open = true;
    while !os::interrupted() && started.elapsed().as_secs_f64() < seconds {
        if let Some(status) = child.status_of_leader()? {
            return Ok(Some(status));
        }
        if let Some(live) = &mut output.live {
            live.send_if_due();
        }
        front.waiting(started.elapsed());
        if !is_open {
            // A closed pipe usually means that the exit is a moment away.
            os::sleep(Duration::from_millis(1));
        } else if os::wait(pipe.as_raw_fd(), Ready::ToRead, CHECK_INTERVAL) {
            is_open = output.read_from(pipe)?;
        }
    }
    Ok(None)
}

/// It does not wait for the end of the stream, which a process that has escaped its group may hold open.
fn read_what_is_left(pipe: &mut PipeReader, output: &mut BoundedOutput) -> io::Result<()> {
    for _ in 0..MAX_FINAL_READS {
        let has_more = os::wait(pipe.as_raw_fd(), Ready::ToRead, Duration::ZERO);
        if !has_more || !output.read_from(pipe)? {
            break;
        }
    }
    Ok(())
}
