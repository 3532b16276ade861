//! The one wait. The model's socket, the user's input and the output of commands all go through `wait_any`, which is
//! why kodr needs no thread. A signal or an editor's message ends it early, so that the caller can look at
//! `interrupted`.

use super::listener;
use std::ffi::{c_int, c_short, c_ulong};
use std::os::fd::RawFd;
use std::time::Duration;

unsafe extern "C" {
    fn poll(watches: *mut Watch, count: c_ulong, milliseconds: c_int) -> c_int;
}

/// Keeps the milliseconds within a C int. Whoever waits longer does so in a loop.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Ready {
    ToRead = 1,  // POLLIN
    ToWrite = 4, // POLLOUT
}

/// One descriptor, and what is awaited of it. This is C's `struct pollfd`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Watch {
    fd: RawFd,
    awaited: c_short,
    happened: c_short,
}

impl Watch {
    pub fn new(fd: RawFd, ready: Ready) -> Watch {
        Watch {
            fd,
            awaited: ready as c_short,
            happened: 0,
        }
    }

    /// After `wait_any`. A closed or broken descriptor counts too: the next read or write will say what happened.
    pub fn is_ready(&self) -> bool {
        self.happened != 0
    }
}

/// Waits until one of `watches` is ready, a signal arrives, or `limit` passes. Returns whether one is ready.
pub fn wait_any(watches: &mut [Watch], limit: Duration) -> bool {
    let Some(listener) = listener::current() else {
        return poll_for(watches, limit);
    };
    let mut all = vec![Watch::new(listener.fd, Ready::ToRead)];
    all.extend_from_slice(watches);
    poll_for(&mut all, limit);
    watches.copy_from_slice(&all[1..]);
    if all[0].is_ready() {
        (listener.on_input)();
    }
    watches.iter().any(Watch::is_ready)
}

fn poll_for(watches: &mut [Watch], limit: Duration) -> bool {
    let milliseconds = limit.min(LONGEST_WAIT).as_millis() as c_int;
    // SAFETY: the pointer and the count describe one live slice of `struct pollfd`.
    unsafe { poll(watches.as_mut_ptr(), watches.len() as c_ulong, milliseconds) > 0 }
}

/// `wait_any`, for one descriptor.
pub fn wait(fd: RawFd, ready: Ready, limit: Duration) -> bool {
    wait_any(&mut [Watch::new(fd, ready)], limit)
}

/// Unlike std's sleep, it ends when a signal arrives.
pub fn sleep(limit: Duration) {
    wait_any(&mut [], limit);
}
