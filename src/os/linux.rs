//! The Linux calls behind rehearsal. `process::sandbox` says what they are used for, and in what order.

use super::check;
use super::signals::{_exit, SIGKILL, setsid};
use super::sockets::{AF_INET, new_socket};
use std::ffi::{CString, c_char, c_int, c_long, c_ulong};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

unsafe extern "C" {
    safe fn geteuid() -> u32;
    safe fn getegid() -> u32;
    safe fn unshare(flags: c_int) -> c_int;
    safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    #[link_name = "fork"]
    fn c_fork() -> c_int;
    #[link_name = "mount"]
    fn c_mount(
        from: *const c_char,
        to: *const c_char,
        kind: *const c_char,
        flags: c_ulong,
        data: *const c_char,
    ) -> c_int;
    fn getxattr(path: *const c_char, name: *const c_char, value: *mut u8, size: usize) -> isize;
    fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
}

pub const READ_ONLY: c_ulong = 1;
pub const NO_PROGRAMS_OR_DEVICES: c_ulong = 2 | 4 | 8;
pub const BIND: c_ulong = 0x1000;
pub const ALL_PRIVATE: c_ulong = 0x4000 | 0x40000;

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn set_process_option(option: c_int, value: c_ulong) -> io::Result<()> {
    // SAFETY: the options used here take one number and no pointer.
    check(unsafe { prctl(option, value, 0 as c_ulong, 0 as c_ulong, 0 as c_ulong) })
}

pub fn user_and_group() -> (u32, u32) {
    (geteuid(), getegid())
}

pub fn die_with_parent() -> io::Result<()> {
    set_process_option(1, SIGKILL as c_ulong) // PR_SET_PDEATHSIG
}

/// New user, mount, pid, network and IPC namespaces.
pub fn enter_new_namespaces() -> io::Result<()> {
    check(unshare(
        0x1000_0000 | 0x2_0000 | 0x2000_0000 | 0x4000_0000 | 0x800_0000,
    ))
}

/// The child's id in the parent, and `None` in the child.
pub fn fork() -> io::Result<Option<i32>> {
    // SAFETY: kodr has one thread.
    let pid = unsafe { c_fork() };
    check(pid).map(|()| (pid != 0).then_some(pid))
}

pub fn exit(code: i32) -> ! {
    _exit(code)
}

/// Reaps children until `pid` ends, and gives its exit code as a shell would.
pub fn wait_for(pid: i32) -> i32 {
    let mut status = 0;
    while ![pid, -1].contains(&waitpid(-1, &mut status, 0)) {}
    let status = ExitStatus::from_raw(status);
    status.code().unwrap_or(128 + status.signal().unwrap_or(0))
}

/// Closes every file, so that nobody waits on this process's copy of a pipe or a lock, and ends when `pid` does.
pub fn follow(pid: i32) -> ! {
    // SAFETY: close_range; this process never touches a file again.
    unsafe { syscall(436, 0 as c_long, c_long::from(c_int::MAX), 0 as c_long) };
    exit(wait_for(pid))
}

pub fn mount(from: &Path, to: &Path, kind: &str, flags: c_ulong, options: &str) -> io::Result<()> {
    let (from, to, kind, options) = (
        c_path(from)?,
        c_path(to)?,
        CString::new(kind)?,
        CString::new(options)?,
    );
    // SAFETY: every pointer is a live C string.
    check(unsafe {
        c_mount(
            from.as_ptr(),
            to.as_ptr(),
            kind.as_ptr(),
            flags,
            options.as_ptr(),
        )
    })
}

/// Makes the mount at `path` and all below it read-only, or that one mount writable again.
pub fn set_read_only(path: &Path, read_only: bool) -> io::Result<()> {
    const AT_FDCWD: c_long = -100;
    let (attributes, recursive): ([u64; 4], c_long) = if read_only {
        ([1, 0, 0, 0], 0x8000)
    } else {
        ([0, 1, 0, 0], 0)
    };
    let path = c_path(path)?;
    // SAFETY: mount_setattr reads a C string and a struct mount_attr of the stated size.
    check(unsafe {
        syscall(
            442,
            AT_FDCWD,
            path.as_ptr(),
            recursive,
            attributes.as_ptr(),
            size_of_val(&attributes),
        )
    })
}

pub fn raise_loopback() -> io::Result<()> {
    let mut request = [0u8; 40]; // struct ifreq
    request[..2].copy_from_slice(b"lo");
    request[16..18].copy_from_slice(&1u16.to_ne_bytes()); // IFF_UP
    let socket = new_socket(AF_INET)?;
    // SAFETY: `fd` is a new socket, and SIOCSIFFLAGS reads one struct ifreq.
    check(unsafe { ioctl(socket.as_raw_fd(), 0x8914, request.as_ptr()) })
}

/// After exec, even root keeps only its power over file ownership and user ids: it cannot undo a mount.
pub fn give_up_privileges() -> io::Result<()> {
    const KEPT: [c_ulong; 8] = [0, 1, 3, 4, 5, 6, 7, 10]; // chown, dac_override, fowner, fsetid, kill, setgid, setuid, net_bind
    const PR_CAPBSET_DROP: c_int = 24;
    for capability in (0..64).filter(|capability| !KEPT.contains(capability)) {
        match set_process_option(PR_CAPBSET_DROP, capability) {
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => break, // Past this kernel's last one.
            other => other?,
        }
    }
    check(setsid())?;
    set_process_option(38, 1) // PR_SET_NO_NEW_PRIVS
}

/// Whether an overlay's upper folder hides the lower folder of the same name.
pub fn is_opaque(folder: &Path) -> bool {
    let mut value = 0u8;
    // SAFETY: both names are C strings, and one byte is offered for the value.
    c_path(folder)
        .is_ok_and(|path| unsafe { getxattr(path.as_ptr(), c"user.overlay.opaque".as_ptr(), &mut value, 1) } == 1)
        && value == b'y'
}
