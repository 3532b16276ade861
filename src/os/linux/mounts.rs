//! Namespaces, and the mounts and the loopback that a process may set up inside its own.

use super::{c_path, check, syscall};
use crate::os::sockets::{AF_INET, new_socket};
use std::ffi::{CString, c_char, c_int, c_long, c_ulong};
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

unsafe extern "C" {
    safe fn unshare(flags: c_int) -> c_int;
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
}

pub type Flags = c_ulong;
pub const MS_RDONLY: Flags = 1;
pub const MS_NOSUID: Flags = 2;
pub const MS_NODEV: Flags = 4;
pub const MS_NOEXEC: Flags = 8;
pub const MS_NOATIME: Flags = 1 << 10;
pub const MS_NODIRATIME: Flags = 1 << 11;
pub const MS_BIND: Flags = 1 << 12;
pub const MS_REC: Flags = 1 << 14;
pub const MS_PRIVATE: Flags = 1 << 18;
pub const MS_STRICTATIME: Flags = 1 << 24;

const CLONE_NEWNS: c_int = 0x2_0000;
const CLONE_NEWIPC: c_int = 0x800_0000;
const CLONE_NEWUSER: c_int = 0x1000_0000;
const CLONE_NEWPID: c_int = 0x2000_0000;
const CLONE_NEWNET: c_int = 0x4000_0000;

/// New user, mount, pid and IPC namespaces, and a new network namespace unless the host's is to be kept.
pub fn enter_new_namespaces(keep_network: bool) -> io::Result<()> {
    let network = if keep_network { 0 } else { CLONE_NEWNET };
    check(unshare(
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | network,
    ))
}

pub fn mount(from: &Path, to: &Path, kind: &str, flags: Flags, options: &str) -> io::Result<()> {
    let (from, to) = (c_path(from)?, c_path(to)?);
    let (kind, options) = (CString::new(kind)?, CString::new(options)?);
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

/// C's `struct mount_attr`.
#[derive(Default)]
#[repr(C)]
struct MountAttributes {
    set: u64,
    clear: u64,
    propagation: u64,
    user_namespace: u64,
}

const SYS_MOUNT_SETATTR: c_long = 442;
const MOUNT_ATTR_RDONLY: u64 = 1;
const AT_FDCWD: c_long = -100;
const AT_RECURSIVE: c_long = 0x8000;

/// The mount at `path`, and every mount below it.
pub fn make_read_only(path: &Path) -> io::Result<()> {
    let attributes = MountAttributes {
        set: MOUNT_ATTR_RDONLY,
        ..MountAttributes::default()
    };
    set_attributes(path, AT_RECURSIVE, &attributes)
}

/// Only the mount at `path`.
pub fn make_writable(path: &Path) -> io::Result<()> {
    let attributes = MountAttributes {
        clear: MOUNT_ATTR_RDONLY,
        ..MountAttributes::default()
    };
    set_attributes(path, 0, &attributes)
}

fn set_attributes(path: &Path, flags: c_long, attributes: &MountAttributes) -> io::Result<()> {
    let path = c_path(path)?;
    let size = size_of::<MountAttributes>();
    // SAFETY: mount_setattr reads a C string, and a struct of the stated size.
    check(unsafe {
        syscall(
            SYS_MOUNT_SETATTR,
            AT_FDCWD,
            path.as_ptr(),
            flags,
            attributes,
            size,
        )
    })
}

/// A new network namespace has a loopback, but it is down.
pub fn raise_loopback() -> io::Result<()> {
    const SIOCSIFFLAGS: c_ulong = 0x8914;
    const IFF_UP: u16 = 1;
    let mut request = [0u8; 40]; // struct ifreq: a name of 16 bytes, then the flags.
    request[..2].copy_from_slice(b"lo");
    request[16..18].copy_from_slice(&IFF_UP.to_ne_bytes());
    let socket = new_socket(AF_INET)?;
    // SAFETY: this request reads one struct ifreq.
    check(unsafe { ioctl(socket.as_raw_fd(), SIOCSIFFLAGS, request.as_ptr()) })
}

/// Whether an overlay's upper folder hides the lower folder of the same name.
pub fn is_opaque(folder: &Path) -> bool {
    let Ok(path) = c_path(folder) else {
        return false;
    };
    let mut value = 0u8;
    // SAFETY: both names are C strings, and one byte is offered for the value.
    let length = unsafe {
        getxattr(
            path.as_ptr(),
            c"user.overlay.opaque".as_ptr(),
            &mut value,
            1,
        )
    };
    length == 1 && value == b'y'
}
