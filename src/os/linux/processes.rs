//! Forking, waiting and privileges, for the processes that stand between kodr and a confined command.

use super::{check, new_descriptor, set_process_option, syscall};
use crate::os::signals::{_exit, SIGKILL, kill, setsid};
use std::ffi::{c_int, c_long, c_ulong};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

unsafe extern "C" {
    safe fn geteuid() -> u32;
    safe fn getegid() -> u32;
    safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    safe fn capget(header: &mut CapabilityHeader, sets: &mut [CapabilitySets; 2]) -> c_int;
    safe fn capset(header: &mut CapabilityHeader, sets: &[CapabilitySets; 2]) -> c_int;
    #[link_name = "fork"]
    fn c_fork() -> c_int;
}

const PR_SET_PDEATHSIG: c_int = 1;
const PR_SET_CHILD_SUBREAPER: c_int = 36;
const PR_SET_NO_NEW_PRIVS: c_int = 38;
const SYS_PIDFD_OPEN: c_long = 434;
const SYS_CLOSE_RANGE: c_long = 436;
const ANY_CHILD: c_int = -1;

pub fn user_and_group() -> (u32, u32) {
    (geteuid(), getegid())
}

pub fn die_with_parent() -> io::Result<()> {
    set_process_option(PR_SET_PDEATHSIG, SIGKILL as c_ulong)
}

/// Descendants that lose their parent become this process's children, instead of process 1's.
pub fn adopt_orphans() -> io::Result<()> {
    set_process_option(PR_SET_CHILD_SUBREAPER, 1)
}

pub fn new_session() -> io::Result<()> {
    check(setsid())
}

/// The child's id in the parent, and `None` in the child.
pub fn fork() -> io::Result<Option<i32>> {
    // SAFETY: kodr has one thread.
    let pid = unsafe { c_fork() };
    check(pid)?;
    Ok((pid != 0).then_some(pid))
}

/// Runs no destructor: a forked process must not clean up what is still kodr's.
pub fn exit(code: i32) -> ! {
    _exit(code)
}

/// Reaps children until `pid` ends, and gives its exit code as a shell would.
pub fn wait_for(pid: i32) -> i32 {
    let mut status = 0;
    loop {
        match waitpid(ANY_CHILD, &mut status, 0) {
            -1 => return 1, // No child is left, and a lost result must not count as success.
            ended if ended == pid => break,
            _ => {}
        }
    }
    let status = ExitStatus::from_raw(status);
    let signal_code = status.signal().map(|signal| 128 + signal);
    status
        .code()
        .or(signal_code)
        .expect("a process that has ended has a code or a signal")
}

/// Reaps the children that have ended. Returns whether any is still running.
pub fn has_running_child() -> bool {
    const WNOHANG: c_int = 1;
    loop {
        match waitpid(ANY_CHILD, &mut 0, WNOHANG) {
            0 => return true,
            -1 => return false,
            _ => {}
        }
    }
}

/// Kills a child, and waits for it.
pub fn end_child(pid: i32) {
    // Waiting for a child that may not be killed would take for ever.
    if kill(pid, SIGKILL) == 0 {
        waitpid(pid, &mut 0, 0);
    }
}

/// A descriptor that becomes ready to read when the process ends.
pub fn end_of(pid: i32) -> io::Result<OwnedFd> {
    // SAFETY: pidfd_open takes two numbers, and returns a new descriptor.
    unsafe { new_descriptor(syscall(SYS_PIDFD_OPEN, c_long::from(pid), 0 as c_long)) }
}

/// Closes all but the standard streams, so that nobody waits on this process's copy of a pipe or a lock. Then exits
/// with `wait`'s code.
pub fn close_files_and(wait: &dyn Fn() -> i32) -> ! {
    // SAFETY: this never returns to the code that owns the files.
    unsafe {
        syscall(
            SYS_CLOSE_RANGE,
            3 as c_long,
            c_long::from(c_int::MAX),
            0 as c_long,
        )
    };
    exit(wait())
}

#[repr(C)]
struct CapabilityHeader {
    version: u32,
    pid: c_int,
}

/// The effective, permitted and inheritable sets, for 32 capabilities.
type CapabilitySets = [u32; 3];

const CAPABILITY_VERSION_3: u32 = 0x2008_0522;
/// What root needs to work on other users' files, and to drop to another user.
const KEPT_CAPABILITIES: u32 = 1 // CAP_CHOWN
    | 1 << 1 // CAP_DAC_OVERRIDE
    | 1 << 3 // CAP_FOWNER
    | 1 << 4 // CAP_FSETID
    | 1 << 5 // CAP_KILL
    | 1 << 6 // CAP_SETGID
    | 1 << 7 // CAP_SETUID
    | 1 << 10; // CAP_NET_BIND_SERVICE

/// From now on even root cannot undo a mount or load a module, and no program, not even sudo, gives more back.
pub fn give_up_privileges() -> io::Result<()> {
    let mut header = CapabilityHeader {
        version: CAPABILITY_VERSION_3,
        pid: 0,
    };
    let mut sets = [[0; 3]; 2];
    check(capget(&mut header, &mut sets))?;
    let kept = [sets[0].map(|set| set & KEPT_CAPABILITIES), [0; 3]];
    check(capset(&mut header, &kept))?;
    set_process_option(PR_SET_NO_NEW_PRIVS, 1)
}
