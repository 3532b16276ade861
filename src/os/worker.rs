//! A forked copy of kodr, for work that cannot be interrupted and may take any time or memory. The kernel ends it at
//! its limits, and kodr sees only that its socket has closed.

use super::check;
use super::signals::{_exit, SIGKILL, kill};
use std::ffi::{c_int, c_ulong};
use std::io;
use std::os::unix::net::UnixStream;

unsafe extern "C" {
    fn fork() -> c_int;
    safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    safe fn setrlimit(resource: c_int, soft_and_hard: &[c_ulong; 2]) -> c_int;
}

const RLIMIT_CPU: c_int = 0;
const RLIMIT_CORE: c_int = 4;

/// The process is killed when this is dropped.
pub struct Worker {
    pid: c_int,
    pub socket: UnixStream,
}

impl Worker {
    /// `serve` runs in the new process, with the other end of the socket.
    pub fn start(
        cpu_seconds: c_ulong,
        memory_bytes: c_ulong,
        serve: &dyn Fn(UnixStream) -> io::Result<()>,
    ) -> io::Result<Worker> {
        let (socket, other_end) = UnixStream::pair()?;
        // SAFETY: kodr has one thread.
        let pid = unsafe { fork() };
        check(pid)?;
        if pid != 0 {
            return Ok(Worker { pid, socket });
        }
        drop(socket);
        // Each of these fails only if the limit is lower already.
        setrlimit(RLIMIT_CPU, &[cpu_seconds; 2]);
        setrlimit(RLIMIT_CORE, &[0; 2]);
        let served = limit_growth(memory_bytes).and_then(|()| serve(other_end));
        // No destructor may run here: what this process holds is still kodr's.
        _exit(served.is_err().into())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        kill(self.pid, SIGKILL);
        waitpid(self.pid, &mut 0, 0);
    }
}

/// The kernel's limit also counts the memory that came with the fork, so that is added.
#[cfg(target_os = "linux")]
fn limit_growth(bytes: c_ulong) -> io::Result<()> {
    const RLIMIT_DATA: c_int = 2;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let mut words = status
        .split_whitespace()
        .skip_while(|word| *word != "VmData:");
    let kilobytes = words.nth(1).and_then(|word| word.parse::<c_ulong>().ok());
    let inherited = kilobytes.ok_or(io::ErrorKind::InvalidData)? * 1024;
    setrlimit(RLIMIT_DATA, &[inherited + bytes; 2]);
    Ok(())
}

/// macOS enforces no limit on memory.
#[cfg(not(target_os = "linux"))]
fn limit_growth(_: c_ulong) -> io::Result<()> {
    Ok(())
}
