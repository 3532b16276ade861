//! The calls that only Linux has. Most are behind rehearsal: `process::confinement` says what for, and in what order.
//! The numbers are the same on x86-64 and aarch64, except where `seccomp` says otherwise.

pub mod landlock;
pub mod mounts;
pub mod processes;
pub mod seccomp;
pub mod status;

use super::check;
use std::ffi::{CString, c_int, c_long, c_ulong};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

unsafe extern "C" {
    fn prctl(option: c_int, ...) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn set_process_option(option: c_int, value: c_ulong) -> io::Result<()> {
    // SAFETY: the options used here take one number and no pointer.
    check(unsafe { prctl(option, value, 0 as c_ulong, 0 as c_ulong, 0 as c_ulong) })
}

/// # Safety
/// `result` must come from a call that returns a new descriptor.
unsafe fn new_descriptor(result: c_long) -> io::Result<OwnedFd> {
    check(result)?;
    // SAFETY: the caller has promised that nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(result as c_int) })
}
