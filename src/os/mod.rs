//! The only `unsafe` in kodr: the few C calls that std lacks, each behind a safe function.
//! kodr has one thread, so the code that runs between fork and exec may allocate and use files freely.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
pub mod linux;

use std::ffi::{c_int, c_short, c_ulong, c_void};
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::Duration;

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: c_short,
    returned: c_short,
}

/// Room for any system's `struct termios`, whose fields kodr never touches.
type Termios = [u64; 32];

unsafe extern "C" {
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
    safe fn setsid() -> c_int;
    safe fn _exit(code: c_int) -> !;
    safe fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int;
    safe fn tcflush(fd: c_int, queue: c_int) -> c_int;
    safe fn tcgetattr(fd: c_int, settings: &mut Termios) -> c_int;
    safe fn tcsetattr(fd: c_int, when: c_int, settings: &Termios) -> c_int;
    safe fn cfmakeraw(settings: &mut Termios);
    fn signal(signal: c_int, handler: usize) -> usize;
    fn poll(fds: *mut PollFd, count: c_ulong, milliseconds: c_int) -> c_int;
    fn connect(fd: c_int, address: *const u8, length: u32) -> c_int;
    fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    fn memchr(haystack: *const c_void, byte: c_int, length: usize) -> *const c_void;
    fn memmem(
        haystack: *const c_void,
        length: usize,
        needle: *const c_void,
        needle_length: usize,
    ) -> *const c_void;
}

const LINUX: bool = cfg!(target_os = "linux");
const SIGHUP: c_int = 1;
const SIGINT: c_int = 2;
const SIGKILL: c_int = 9;
const SIGTERM: c_int = 15;
const SIG_IGN: usize = 1;

fn check(result: impl Into<i64>) -> io::Result<()> {
    if result.into() < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

static CAUGHT_SIGNAL: AtomicI32 = AtomicI32::new(0);
static CHILD_GROUP: AtomicI32 = AtomicI32::new(0);

extern "C" fn on_signal(number: c_int) {
    if CAUGHT_SIGNAL.swap(number, SeqCst) != 0 && number == SIGINT {
        end_child_group();
        _exit(130);
    }
}

/// From now on Ctrl-C, SIGTERM and SIGHUP only set a flag, which every wait looks at. A second Ctrl-C exits at once.
pub fn catch_signals() {
    for number in [SIGINT, SIGTERM, SIGHUP] {
        // SAFETY: the handler uses only atomics and async-signal-safe calls.
        unsafe {
            if signal(number, on_signal as *const () as usize) == SIG_IGN && number == SIGHUP {
                signal(SIGHUP, SIG_IGN); // Started by nohup.
            }
        }
    }
}

pub fn interrupted() -> bool {
    CAUGHT_SIGNAL.load(SeqCst) != 0
}

/// Forgets a Ctrl-C that has been dealt with. SIGTERM and SIGHUP stay in force.
pub fn forget_ctrl_c() {
    let _ = CAUGHT_SIGNAL.compare_exchange(SIGINT, 0, SeqCst, SeqCst);
}

/// Runs clean-up that an interrupt must not skip. A further Ctrl-C still stops it.
pub fn despite_interrupt(clean_up: impl FnOnce()) {
    let caught = CAUGHT_SIGNAL.swap(0, SeqCst);
    clean_up();
    CAUGHT_SIGNAL.fetch_max(caught, SeqCst);
}

pub fn watch_child_group(leader: u32) {
    CHILD_GROUP.store(leader as i32, SeqCst);
}

pub fn end_child_group() {
    match CHILD_GROUP.swap(0, SeqCst) {
        0 => {}
        leader => drop(kill(-leader, SIGKILL)),
    }
}

/// Gives the child a process group of its own and no terminal, then runs `prepare` in it just before exec.
pub fn detach(command: &mut Command, prepare: impl Fn() -> io::Result<()> + Send + Sync + 'static) {
    // SAFETY: with one thread, no lock can be held across the fork.
    unsafe {
        command.pre_exec(move || {
            check(setsid())?;
            #[cfg(target_os = "linux")]
            linux::die_with_parent()?;
            prepare()
        });
    }
}

#[derive(Clone, Copy)]
pub enum Ready {
    ToRead = 1,
    ToWrite = 4,
}

/// Waits until `fd` is ready, a signal arrives, or `limit` passes. A negative `fd` makes it a plain sleep.
pub fn wait(fd: RawFd, ready: Ready, limit: Duration) -> bool {
    let mut request = PollFd {
        fd,
        events: ready as c_short,
        returned: 0,
    };
    // SAFETY: one valid entry is passed, with a count of one.
    unsafe { poll(&mut request, 1, limit.as_millis().min(60_000) as c_int) > 0 }
}

/// Starts to connect without blocking, since std's own wait cannot be interrupted.
pub fn start_connecting(address: SocketAddr) -> io::Result<TcpStream> {
    const EINPROGRESS: i32 = if LINUX { 115 } else { 36 };
    let mut raw = [0u8; 28]; // struct sockaddr_in or sockaddr_in6
    let (family, length): (u8, u8) = match address {
        SocketAddr::V4(v4) => {
            raw[4..8].copy_from_slice(&v4.ip().octets());
            (2, 16)
        }
        SocketAddr::V6(v6) => {
            raw[8..24].copy_from_slice(&v6.ip().octets());
            raw[24..].copy_from_slice(&v6.scope_id().to_ne_bytes());
            (if LINUX { 10 } else { 30 }, 28)
        }
    };
    raw[..2].copy_from_slice(&if LINUX {
        u16::from(family).to_ne_bytes()
    } else {
        [length, family]
    });
    raw[2..4].copy_from_slice(&address.port().to_be_bytes());
    let fd = socket(family.into(), 1, 0);
    check(fd)?;
    // SAFETY: `fd` is a new socket that nothing else owns, and `raw` holds `length` bytes.
    unsafe {
        let stream = TcpStream::from_raw_fd(fd);
        check(fcntl(fd, 2, 1))?; // F_SETFD, FD_CLOEXEC
        stream.set_nonblocking(true)?;
        match check(connect(stream.as_raw_fd(), raw.as_ptr(), length.into())) {
            Err(error) if error.raw_os_error() != Some(EINPROGRESS) => Err(error),
            _ => Ok(stream),
        }
    }
}

/// Keeps a static binary from loading the name-service plug-ins that the host's nsswitch.conf lists.
pub fn use_built_in_name_lookup() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            fn __nss_configure_lookup(
                database: *const std::ffi::c_char,
                services: *const std::ffi::c_char,
            ) -> c_int;
        }
        // SAFETY: both arguments are C strings.
        unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
    }
}

pub fn discard_typed_input() {
    tcflush(0, if LINUX { 0 } else { 1 }); // TCIFLUSH
}

/// Runs `read` while the terminal hands over even an unfinished line.
pub fn without_line_editing<T>(read: impl FnOnce() -> T) -> T {
    let mut saved: Termios = [0; 32];
    tcgetattr(0, &mut saved);
    let mut raw = saved;
    cfmakeraw(&mut raw);
    tcsetattr(0, 0, &raw);
    let result = read();
    tcsetattr(0, 0, &saved);
    result
}

pub fn find_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    // SAFETY: the pointer and the length describe one live slice.
    let found = unsafe { memchr(haystack.as_ptr().cast(), byte.into(), haystack.len()) };
    (!found.is_null()).then(|| found.addr() - haystack.as_ptr().addr())
}

/// std can search text, but not bytes.
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    // SAFETY: each pointer and length describe one live slice.
    let found = unsafe {
        memmem(
            haystack.as_ptr().cast(),
            haystack.len(),
            needle.as_ptr().cast(),
            needle.len(),
        )
    };
    (!found.is_null()).then(|| found.addr() - haystack.as_ptr().addr())
}
