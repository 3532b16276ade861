//! Hearing an editor in the middle of a turn, with no thread. Every wait watches its input too, and so does every loop
//! that asks whether it has been interrupted. A cancel then stops the work by the same path as Ctrl-C.

use super::check;
use super::poll::{Ready, wait};
use std::cell::Cell;
use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::time::{Duration, Instant};

unsafe extern "C" {
    safe fn dup2(from: c_int, to: c_int) -> c_int;
}

/// How often work that never waits, such as a search or a fast stream, looks at the input.
const GLANCE_INTERVAL: Duration = Duration::from_millis(10);
/// An editor is promised the answer to a cancel within twice this.
const PATIENCE_AFTER_CANCEL: Duration = Duration::from_millis(50);
/// Work on fewer files than this, or on fewer bytes than they stand for, is as good as done and is always waited for.
const FEW_FILES: u64 = 100;
const BYTES_FOR_A_FILE: u64 = 8192;

#[derive(Clone, Copy)]
pub(super) struct Listener {
    pub fd: RawFd,
    pub on_input: fn(),
    last_glance: Instant,
}

thread_local! {
    static LISTENER: Cell<Option<Listener>> = const { Cell::new(None) };
    /// When the turn was cancelled, and on how many files kodr has worked since.
    static CANCEL: Cell<Option<(Instant, u64)>> = const { Cell::new(None) };
    static ANSWER: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

/// From now on `on_input` is called whenever `fd` can be read. It runs in the middle of any work, so it may only read,
/// note what it has read, and `set_cancelled`.
pub fn listen(fd: RawFd, on_input: fn()) {
    LISTENER.set(Some(Listener {
        fd,
        on_input,
        last_glance: Instant::now(),
    }));
}

pub fn stop_listening() {
    LISTENER.set(None);
}

pub(super) fn current() -> Option<Listener> {
    LISTENER.get()
}

/// Takes in whatever has arrived, without waiting.
pub(super) fn glance() {
    if let Some(listener) = current()
        && listener.last_glance.elapsed() >= GLANCE_INTERVAL
    {
        listen(listener.fd, listener.on_input);
        wait(-1, Ready::ToRead, Duration::ZERO);
    }
}

pub(super) fn note_cancel(is_cancelled: bool) {
    CANCEL.set(is_cancelled.then(|| CANCEL.get().unwrap_or((Instant::now(), 0))));
}

/// Says how to answer a cancel before its turn has ended.
pub fn answer_cancel_with(answer: Option<Box<dyn FnOnce()>>) {
    ANSWER.set(answer);
}

/// Work that a cancel must not stop, such as finding what a command has changed, calls this before each file, with
/// the `bytes` that it will read. The editor then has its answer in time, and the work goes on.
pub fn answer_cancel_if_late(bytes: u64) {
    glance();
    let Some((cancelled_at, files)) = CANCEL.get() else {
        return;
    };
    let files = files.saturating_add(1 + bytes / BYTES_FOR_A_FILE);
    CANCEL.set(Some((cancelled_at, files)));
    if files > FEW_FILES
        && cancelled_at.elapsed() > PATIENCE_AFTER_CANCEL
        && let Some(answer) = ANSWER.take()
    {
        answer();
    }
}

/// Moves standard input and output to descriptors that no child inherits. In their old places, input is empty and
/// output goes to standard error, so nothing can disturb a protocol by mistake.
pub fn take_standard_streams() -> io::Result<(File, File)> {
    let take = |fd: RawFd, substitute: RawFd| -> io::Result<File> {
        // SAFETY: std makes sure that the standard descriptors are open.
        let own = unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned()?;
        check(dup2(substitute, fd))?;
        Ok(own.into())
    };
    let nothing = File::open("/dev/null")?;
    Ok((take(0, nothing.as_raw_fd())?, take(1, 2)?))
}
