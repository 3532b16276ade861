//! The user's terminal: its size, and the modes in which kodr reads single keys from it. However kodr ends or stops,
//! the shell gets the terminal back as it was.

use super::signals::{SIG_IGN, SIGINT, interrupted, kill, raise, signal};
use super::{LINUX, Ready, wait};
use std::cell::Cell;
use std::ffi::{c_int, c_ulong};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

#[cfg(target_os = "linux")]
type Flags = u32;
#[cfg(not(target_os = "linux"))]
type Flags = u64;

/// C's `struct termios`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Termios {
    input: Flags,
    output: Flags,
    control: Flags,
    local: Flags,
    /// More than enough for the fields that kodr never touches.
    rest: [u64; 16],
}

unsafe extern "C" {
    safe fn tcflush(fd: c_int, queue: c_int) -> c_int;
    safe fn tcgetattr(fd: c_int, settings: &mut Termios) -> c_int;
    safe fn tcsetattr(fd: c_int, when: c_int, settings: &Termios) -> c_int;
    safe fn cfmakeraw(settings: &mut Termios);
    safe fn tcgetpgrp(fd: c_int) -> c_int;
    safe fn getpgrp() -> c_int;
    fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
    fn write(fd: c_int, bytes: *const std::ffi::c_void, count: usize) -> isize;
}

const STDIN: c_int = 0;
const STDERR: c_int = 2;
const TIOCGWINSZ: c_ulong = if LINUX { 0x5413 } else { 0x4008_7468 };
const TCSANOW: c_int = 0;
const TCIFLUSH: c_int = if LINUX { 0 } else { 1 };
const IXON: Flags = if LINUX { 0x400 } else { 0x200 };
const ISIG: Flags = if LINUX { 0x1 } else { 0x80 };
const NOFLSH: Flags = if LINUX { 0x80 } else { 0x8000_0000 };

const SIGQUIT: c_int = 3;
const SIGABRT: c_int = 6;
const SIGALRM: c_int = 14;
const SIGXCPU: c_int = 24;
const SIGUSR1: c_int = if LINUX { 10 } else { 30 };
const SIGUSR2: c_int = if LINUX { 12 } else { 31 };
const SIGTSTP: c_int = if LINUX { 20 } else { 18 };
const SIGCONT: c_int = if LINUX { 18 } else { 19 };
const SIG_DFL: usize = 0;

/// With this on, the terminal marks where a paste starts and ends.
const BRACKETED_PASTE_ON: &str = "\x1b[?2004h";
const BRACKETED_PASTE_OFF: &str = "\x1b[?2004l";
const ERASE_BELOW: &str = "\x1b[J";

#[derive(Clone, Copy, PartialEq)]
pub enum TerminalMode {
    /// As the shell left it.
    Usual,
    /// While the model works: keys can be read at once and are not echoed, but Ctrl-C and Ctrl-Z are still signals.
    Quiet,
    /// Every key is only a key.
    Raw,
}

thread_local! {
    static WANTED: Cell<TerminalMode> = const { Cell::new(TerminalMode::Usual) };
}
/// Signal handlers use these three.
static USUAL_SETTINGS: OnceLock<Termios> = OnceLock::new();
static IS_CHANGED: AtomicBool = AtomicBool::new(false);
/// The shell has had the terminal since the mode was set.
static IS_LOST: AtomicBool = AtomicBool::new(false);

/// Brings back the mode before it when it is dropped.
pub struct ModeGuard(TerminalMode);

impl TerminalMode {
    pub fn enter(self) -> ModeGuard {
        let before = WANTED.replace(self);
        apply_mode();
        ModeGuard(before)
    }

    pub fn current() -> TerminalMode {
        WANTED.get()
    }
}

impl Drop for ModeGuard {
    fn drop(&mut self) {
        WANTED.set(self.0);
        apply_mode();
    }
}

fn apply_mode() {
    if WANTED.get() == TerminalMode::Usual {
        return restore_terminal();
    }
    if is_in_background() {
        return IS_LOST.store(true, SeqCst);
    }
    let usual = USUAL_SETTINGS.get_or_init(current_settings);
    let mut settings = *usual;
    cfmakeraw(&mut settings);
    // Only the reading of keys changes. A serial line needs its parity and its flow control as they are.
    settings.output = usual.output;
    settings.control = usual.control;
    settings.input |= usual.input & IXON;
    if WANTED.get() == TerminalMode::Quiet {
        settings.local |= ISIG | NOFLSH;
    }
    IS_CHANGED.store(true, SeqCst);
    tcsetattr(STDIN, TCSANOW, &settings);
    send(BRACKETED_PASTE_ON);
}

/// Safe in a signal handler.
pub(super) fn restore_terminal() {
    if IS_CHANGED.swap(false, SeqCst)
        && let Some(usual) = USUAL_SETTINGS.get()
        && !is_in_background()
    {
        send(BRACKETED_PASTE_OFF);
        tcsetattr(STDIN, TCSANOW, usual);
    }
}

/// Sets the mode again if kodr has been stopped and is back in the foreground. Returns whether it did.
pub fn regain_terminal() -> bool {
    let is_back = IS_LOST.load(SeqCst) && !is_in_background();
    if is_back {
        IS_LOST.store(false, SeqCst);
        apply_mode();
    }
    is_back
}

/// There the keys are the shell's, and touching the terminal would stop kodr.
pub fn is_in_background() -> bool {
    let foreground = tcgetpgrp(STDIN);
    foreground > 0 && foreground != getpgrp()
}

/// These end or stop kodr without running a destructor. SIGABRT is how a panic ends.
pub fn catch_parting_signals() {
    for number in [
        SIGTSTP, SIGQUIT, SIGABRT, SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2,
    ] {
        // SAFETY: the handler uses only atomics and async-signal-safe calls.
        if unsafe { signal(number, on_parting as *const () as usize) } == SIG_IGN {
            // SAFETY: no handler is involved.
            unsafe { signal(number, SIG_IGN) };
        }
    }
    // SAFETY: as above.
    unsafe { signal(SIGCONT, on_continuing as *const () as usize) };
}

extern "C" fn on_parting(number: c_int) {
    // The status rows lie below the cursor, where the shell is about to write.
    send(ERASE_BELOW);
    restore_terminal();
    IS_LOST.store(true, SeqCst);
    // SAFETY: no handler is involved. The signal has its usual effect as soon as this one returns.
    unsafe { signal(number, SIG_DFL) };
    raise(number);
}

extern "C" fn on_continuing(_: c_int) {
    IS_LOST.store(true, SeqCst);
    catch_parting_signals(); // For the next Ctrl-Z.
}

/// What Ctrl-Z does outside raw mode. Returns when kodr goes on.
pub fn suspend() {
    // First, because a script that started kodr stops too, and then the shell takes the terminal.
    restore_terminal();
    IS_LOST.store(true, SeqCst);
    if tcgetpgrp(STDIN) == getpgrp() {
        kill(0, SIGTSTP);
    }
}

/// What a first Ctrl-C does outside raw mode. It never counts as the second, which would end kodr.
pub fn interrupt() {
    if !interrupted() {
        raise(SIGINT);
    }
}

/// A terminal that has stalled must not keep kodr from ending.
fn send(code: &str) {
    if wait(STDERR, Ready::ToWrite, Duration::from_millis(500)) {
        // SAFETY: the pointer and the count describe `code`.
        unsafe { write(STDERR, code.as_ptr().cast(), code.len()) };
    }
}

fn current_settings() -> Termios {
    let mut settings = Termios::default();
    tcgetattr(STDIN, &mut settings);
    settings
}

/// What was typed before a question appeared is no answer to it.
pub fn discard_typed_input() {
    tcflush(STDIN, TCIFLUSH);
}

/// Runs `read` while the terminal hands over even an unfinished line. It sends no code, so it suits a dumb terminal.
pub fn without_line_editing<T>(read: impl FnOnce() -> T) -> T {
    let saved = current_settings();
    let mut raw = saved;
    cfmakeraw(&mut raw);
    tcsetattr(STDIN, TCSANOW, &raw);
    let result = read();
    tcsetattr(STDIN, TCSANOW, &saved);
    result
}

#[derive(Clone, Copy, PartialEq)]
pub struct TerminalSize {
    pub columns: usize,
    pub rows: usize,
}

/// Of the terminal on standard error, as it is now. One that does not say, such as a serial line, counts as 80 by 24.
pub fn terminal_size() -> TerminalSize {
    let mut size = [0u16; 4];
    // SAFETY: this is `struct winsize`: rows, columns and two sizes in pixels. A failure leaves the zeros.
    unsafe { ioctl(STDERR, TIOCGWINSZ, size.as_mut_ptr()) };
    let or_usual = |told: u16, usual| if told == 0 { usual } else { usize::from(told) };
    TerminalSize {
        columns: or_usual(size[1], 80),
        rows: or_usual(size[0], 24),
    }
}
