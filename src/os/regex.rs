//! The C library's extended regular expressions. kodr sets no locale, so they match bytes.
//! Nothing bounds the time or the memory that they take, so use them in a `Worker`.

use super::LINUX;
use std::ffi::{CStr, c_char, c_int};
use std::io;

/// C's `regex_t`, which has 64 bytes in glibc and fewer elsewhere. Only the library looks inside.
#[repr(C)]
struct Compiled([usize; 16]);

#[cfg(target_env = "gnu")]
type Offset = c_int;
#[cfg(not(target_env = "gnu"))]
type Offset = i64;

unsafe extern "C" {
    fn regcomp(compiled: &mut Compiled, pattern: *const c_char, flags: c_int) -> c_int;
    fn regexec(
        compiled: *const Compiled,
        text: *const c_char,
        places: usize,
        place: &mut [Offset; 2],
        flags: c_int,
    ) -> c_int;
}

const REG_EXTENDED: c_int = 1;
/// macOS knows `\b` only with this.
const REG_ENHANCED: c_int = if LINUX { 0 } else { 0o400 };
const REG_NOMATCH: c_int = 1;

/// It is never freed: its memory goes with the worker.
pub struct PosixRegex(Box<Compiled>);

impl PosixRegex {
    pub fn compile(pattern: &CStr) -> io::Result<PosixRegex> {
        let mut compiled = Box::new(Compiled([0; 16]));
        // SAFETY: `compiled` has room for a regex_t, and the pattern ends in a NUL.
        match unsafe { regcomp(&mut compiled, pattern.as_ptr(), REG_EXTENDED | REG_ENHANCED) } {
            0 => Ok(PosixRegex(compiled)),
            _ => Err(io::ErrorKind::InvalidInput.into()),
        }
    }

    /// Where the first match ends.
    pub fn end_of_match(&self, text: &CStr) -> io::Result<Option<usize>> {
        let mut place = [0; 2];
        // SAFETY: regcomp has filled `self.0`, the text ends in a NUL, and `place` is one regmatch_t.
        let code = unsafe { regexec(&*self.0, text.as_ptr(), 1, &mut place, 0) };
        // When memory runs out, glibc answers "no match". Only errno tells the two apart.
        let cause = io::Error::last_os_error();
        match code {
            0 => Ok(Some(place[1] as usize)),
            REG_NOMATCH if cause.kind() != io::ErrorKind::OutOfMemory => Ok(None),
            _ => Err(cause),
        }
    }
}
