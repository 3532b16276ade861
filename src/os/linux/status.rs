//! Asking about a file by its name in an open folder. std takes only whole paths, which cost the kernel a third more.

use super::check;
use std::ffi::{CString, c_char, c_int, c_uint};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

unsafe extern "C" {
    fn statx(
        folder: c_int,
        name: *const c_char,
        flags: c_int,
        mask: c_uint,
        found: &mut Status,
    ) -> c_int;
}

const AT_SYMLINK_NOFOLLOW: c_int = 0x100;
const STATX_BASIC_STATS: c_uint = 0x7FF;

/// C's `struct statx`, which is the same on every processor.
#[derive(Default)]
#[repr(C)]
pub struct Status {
    _kind_and_owner: [u64; 4],
    pub inode: u64,
    pub size: u64,
    _blocks_and_earlier_times: [u64; 6],
    pub changed_seconds: i64,
    pub changed_nanoseconds: u32,
    _rest: [u64; 18],
}

const _: () = assert!(size_of::<Status>() == 256);

/// A link is not followed.
pub fn status_in(folder: &File, name: &str) -> io::Result<Status> {
    let (name, mut found) = (CString::new(name)?, Status::default());
    let (fd, flags) = (folder.as_raw_fd(), AT_SYMLINK_NOFOLLOW);
    // SAFETY: the name is a C string, and `found` has the size of the structure that the call fills.
    check(unsafe { statx(fd, name.as_ptr(), flags, STATX_BASIC_STATS, &mut found) })?;
    Ok(found)
}
