//! Connecting in a way that Ctrl-C can interrupt, and looking up names from a static binary.

use super::{LINUX, check};
use std::ffi::c_int;
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

unsafe extern "C" {
    safe fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int;
    fn connect(fd: c_int, address: *const u8, length: u32) -> c_int;
    fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
}

pub(super) const AF_INET: u8 = 2;
pub(super) const AF_INET6: u8 = if LINUX { 10 } else { 30 };
const SOCK_STREAM: c_int = 1;
const F_SETFD: c_int = 2;
const FD_CLOEXEC: c_int = 1;
const EINPROGRESS: i32 = if LINUX { 115 } else { 36 };

/// A TCP socket that no command will inherit.
pub(super) fn new_socket(family: u8) -> io::Result<OwnedFd> {
    let fd = socket(family.into(), SOCK_STREAM, 0);
    check(fd)?;
    // SAFETY: `fd` is a new socket that nothing else owns.
    let socket = unsafe { OwnedFd::from_raw_fd(fd) };
    // SAFETY: this command takes one number.
    check(unsafe { fcntl(fd, F_SETFD, FD_CLOEXEC) })?;
    Ok(socket)
}

/// Starts to connect without blocking, since std's own wait cannot be interrupted.
pub fn start_connecting(address: SocketAddr) -> io::Result<TcpStream> {
    let family = if address.is_ipv4() { AF_INET } else { AF_INET6 };
    let stream = TcpStream::from(new_socket(family)?);
    stream.set_nonblocking(true)?;
    let (bytes, length) = c_address(family, address);
    // SAFETY: `bytes` holds `length` bytes.
    match check(unsafe { connect(stream.as_raw_fd(), bytes.as_ptr(), length.into()) }) {
        Err(error) if error.raw_os_error() != Some(EINPROGRESS) => Err(error),
        _ => Ok(stream),
    }
}

/// A `struct sockaddr_in` or `sockaddr_in6`, and its length.
fn c_address(family: u8, address: SocketAddr) -> ([u8; 28], u8) {
    let mut bytes = [0; 28];
    let length = match address {
        SocketAddr::V4(v4) => {
            bytes[4..8].copy_from_slice(&v4.ip().octets());
            16
        }
        SocketAddr::V6(v6) => {
            bytes[8..24].copy_from_slice(&v6.ip().octets());
            bytes[24..].copy_from_slice(&v6.scope_id().to_ne_bytes());
            28
        }
    };
    let header = if LINUX {
        u16::from(family).to_ne_bytes()
    } else {
        [length, family]
    };
    bytes[..2].copy_from_slice(&header);
    bytes[2..4].copy_from_slice(&address.port().to_be_bytes());
    (bytes, length)
}

/// Keeps a static binary from loading the name-service plug-ins that the host's nsswitch.conf lists.
pub fn use_built_in_name_lookup() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::c_char;
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
        }
        // SAFETY: both arguments are C strings.
        unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
    }
}
