//! Signals, and the process groups that must not outlive kodr. A signal only sets a flag, so that the draft and the
//! summary are saved by ordinary code.

use super::{check, listener};
use std::cell::RefCell;
use std::ffi::c_int;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::time::Duration;

unsafe extern "C" {
    pub(super) safe fn kill(pid: c_int, signal: c_int) -> c_int;
    pub(super) safe fn setsid() -> c_int;
    pub(super) safe fn _exit(code: c_int) -> !;
    pub(super) safe fn raise(signal: c_int) -> c_int;
    pub(super) fn signal(signal: c_int, handler: usize) -> usize;
}

const SIGHUP: c_int = 1;
pub(super) const SIGINT: c_int = 2;
pub(super) const SIGKILL: c_int = 9;
const SIGTERM: c_int = 15;
pub(super) const SIG_IGN: usize = 1;

const MAX_GROUPS: usize = 64;

static CAUGHT_SIGNAL: AtomicI32 = AtomicI32::new(0);
/// An editor has asked to stop the turn. Unlike a signal, that leaves the process alive and no clean-up undone.
static IS_CANCELLED: AtomicBool = AtomicBool::new(false);
static IS_CLEANING_UP: AtomicBool = AtomicBool::new(false);
/// The leader of each live group, or 0. It is a fixed array because a signal handler may neither lock nor allocate.
static GROUPS: [AtomicI32; MAX_GROUPS] = [const { AtomicI32::new(0) }; MAX_GROUPS];

thread_local! {
    static PUT_OFF: RefCell<Vec<Box<dyn FnOnce()>>> = RefCell::default();
}

extern "C" fn on_signal(number: c_int) {
    let is_repeated = CAUGHT_SIGNAL.swap(number, SeqCst) != 0;
    if is_repeated && number == SIGINT {
        // No destructor runs after `_exit`.
        GROUPS.iter().for_each(end_group);
        super::terminal::restore_terminal();
        _exit(130);
    }
}

/// From now on Ctrl-C, SIGTERM and SIGHUP only set a flag, which every wait looks at. A second Ctrl-C exits at once.
pub fn catch_signals() {
    for number in [SIGINT, SIGTERM, SIGHUP] {
        // SAFETY: the handler uses only atomics and async-signal-safe calls.
        let previous = unsafe { signal(number, on_signal as *const () as usize) };
        // Whoever started kodr with nohup wants it to outlive the terminal.
        if number == SIGHUP && previous == SIG_IGN {
            // SAFETY: no handler is involved.
            unsafe { signal(SIGHUP, SIG_IGN) };
        }
    }
}

pub fn interrupted() -> bool {
    listener::glance();
    CAUGHT_SIGNAL.load(SeqCst) != 0 || (IS_CANCELLED.load(SeqCst) && !IS_CLEANING_UP.load(SeqCst))
}

pub fn set_cancelled(is_cancelled: bool) {
    IS_CANCELLED.store(is_cancelled, SeqCst);
    listener::note_cancel(is_cancelled);
}

/// How long a program gets to end by itself. An editor's cancel must take effect within 100 ms, so then it is short.
pub fn grace(usual: Duration) -> Duration {
    match IS_CANCELLED.load(SeqCst) {
        true => usual.min(Duration::from_millis(40)),
        false => usual,
    }
}

/// Forgets a Ctrl-C that has been dealt with. SIGTERM and SIGHUP stay in force.
pub fn forget_ctrl_c() {
    let _ = CAUGHT_SIGNAL.compare_exchange(SIGINT, 0, SeqCst, SeqCst);
}

/// Runs clean-up that an interrupt must not skip. A further Ctrl-C still stops it.
pub fn despite_interrupt(clean_up: impl FnOnce()) {
    let caught = CAUGHT_SIGNAL.swap(0, SeqCst);
    let was_cleaning_up = IS_CLEANING_UP.swap(true, SeqCst);
    clean_up();
    IS_CLEANING_UP.store(was_cleaning_up, SeqCst);
    CAUGHT_SIGNAL.fetch_max(caught, SeqCst);
}

/// The same, for clean-up that waits on a server and that nothing else depends on. After an editor's cancel, it is put
/// off until `finish_clean_up`, so that the editor has its answer first.
pub fn clean_up_soon(clean_up: Box<dyn FnOnce()>) {
    match IS_CANCELLED.load(SeqCst) {
        true => PUT_OFF.with_borrow_mut(|waiting| waiting.push(clean_up)),
        false => despite_interrupt(clean_up),
    }
}

pub fn finish_clean_up() {
    for clean_up in PUT_OFF.take() {
        despite_interrupt(clean_up);
    }
}

/// Gives the child a process group of its own and no terminal, then runs `prepare` in it just before exec.
pub fn detach(command: &mut Command, prepare: Box<dyn Fn() -> io::Result<()> + Send + Sync>) {
    let before_exec = move || {
        // What the child read of an editor's input would be lost to kodr.
        listener::stop_listening();
        check(setsid())?;
        #[cfg(target_os = "linux")]
        super::linux::processes::die_with_parent()?;
        prepare()
    };
    // SAFETY: with one thread, no lock can be held across the fork.
    unsafe { command.pre_exec(before_exec) };
}

/// Every process in it is killed when this is dropped, or when a second Ctrl-C ends kodr.
pub struct ProcessGroup {
    slot: &'static AtomicI32,
}

impl ProcessGroup {
    /// For a child that was started with `detach`. If there is no room to watch its group, that is ended at once.
    pub fn led_by(child: &std::process::Child) -> io::Result<ProcessGroup> {
        let leader = child.id() as i32;
        for slot in &GROUPS {
            if slot.compare_exchange(0, leader, SeqCst, SeqCst).is_ok() {
                return Ok(ProcessGroup { slot });
            }
        }
        kill(-leader, SIGKILL);
        Err(io::Error::other(format!(
            "{MAX_GROUPS} programs are running already, which is the limit"
        )))
    }

    pub fn ask_to_end(&self) {
        // The slot holds its leader for as long as this lives.
        ask_group_to_end(self.slot.load(SeqCst));
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        end_group(self.slot);
    }
}

fn end_group(slot: &AtomicI32) {
    let leader = slot.swap(0, SeqCst);
    // To `kill`, group 0 is kodr's own.
    if leader != 0 {
        kill(-leader, SIGKILL);
    }
}

pub fn ask_group_to_end(leader: i32) {
    kill(-leader, SIGTERM);
}

pub fn group_exists(leader: i32) -> bool {
    kill(-leader, 0) == 0
}

#[cfg(target_os = "linux")]
static HEIR: AtomicI32 = AtomicI32::new(0);

/// For a forked process that only waits for `child`: SIGTERM goes on to that child's group, and counts as an interrupt.
#[cfg(target_os = "linux")]
pub fn pass_term_to(child: i32) {
    extern "C" fn pass_on(number: c_int) {
        CAUGHT_SIGNAL.store(number, SeqCst);
        ask_group_to_end(HEIR.load(SeqCst));
    }
    HEIR.store(child, SeqCst);
    // SAFETY: the handler uses only atomics and an async-signal-safe call.
    unsafe { signal(SIGTERM, pass_on as *const () as usize) };
}
