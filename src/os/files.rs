//! The calls on files that std lacks: opening from a folder, renames that destroy nothing, and extended attributes.
//! All go through the C library, so no number here depends on the processor.

use super::check;
use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

// macOS has the same calls, with a position or options at the end.
unsafe extern "C" {
    fn openat(folder: c_int, path: *const c_char, flags: c_int, ...) -> c_int;
    #[cfg_attr(target_os = "macos", link_name = "renameatx_np")]
    fn renameat2(
        from_folder: c_int,
        from: *const c_char,
        to_folder: c_int,
        to: *const c_char,
        flags: c_uint,
    ) -> c_int;
    fn flistxattr(
        fd: c_int,
        names: *mut u8,
        size: usize,
        #[cfg(target_os = "macos")] options: c_int,
    ) -> isize;
    fn fgetxattr(
        fd: c_int,
        name: *const c_char,
        value: *mut u8,
        size: usize,
        #[cfg(target_os = "macos")] position: u32,
        #[cfg(target_os = "macos")] options: c_int,
    ) -> isize;
    fn fsetxattr(
        fd: c_int,
        name: *const c_char,
        value: *const u8,
        size: usize,
        #[cfg(target_os = "macos")] position: u32,
        flags: c_int,
    ) -> c_int;
    fn fremovexattr(
        fd: c_int,
        name: *const c_char,
        #[cfg(target_os = "macos")] options: c_int,
    ) -> c_int;
    #[cfg(target_os = "linux")]
    safe fn syncfs(fd: c_int) -> c_int;
}

const IS_MACOS: bool = cfg!(target_os = "macos");
const AT_FDCWD: c_int = if IS_MACOS { -2 } else { -100 };
const O_CLOEXEC: c_int = if IS_MACOS { 0x100_0000 } else { 0o2000000 };
const RENAME_NOREPLACE: c_uint = if IS_MACOS { 4 } else { 1 };
const RENAME_EXCHANGE: c_uint = 2;
const ENOTSUP: i32 = if IS_MACOS { 45 } else { 95 };

/// Opens `path` for reading. The kernel is spared the way from the top of the file system down to `folder`.
pub fn open_in(folder: &File, path: &str) -> io::Result<File> {
    let path = CString::new(path)?;
    // SAFETY: the path is a live C string.
    let fd = unsafe { openat(folder.as_raw_fd(), path.as_ptr(), O_CLOEXEC) };
    check(fd)?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(fd) })
}

/// Makes two files trade places, in one step.
pub fn exchange(first: &Path, second: &Path) -> io::Result<()> {
    rename(first, second, RENAME_EXCHANGE)
}

/// Fails, in the same step, if `to` exists.
pub fn rename_to_new(from: &Path, to: &Path) -> io::Result<()> {
    rename(from, to, RENAME_NOREPLACE)
}

/// The error is `Unsupported` on a file system that has only the plain rename, such as NFS.
fn rename(from: &Path, to: &Path, flags: c_uint) -> io::Result<()> {
    let from = CString::new(from.as_os_str().as_bytes())?;
    let to = CString::new(to.as_os_str().as_bytes())?;
    // SAFETY: both pointers are live C strings.
    let result = check(unsafe { renameat2(AT_FDCWD, from.as_ptr(), AT_FDCWD, to.as_ptr(), flags) });
    result.map_err(|error| {
        if error.kind() == io::ErrorKind::InvalidInput || error.raw_os_error() == Some(ENOTSUP) {
            return io::ErrorKind::Unsupported.into();
        }
        error
    })
}

/// Returns once all that was written to this file's file system would survive a power cut.
#[cfg(target_os = "linux")]
pub fn sync_file_system(file: &File) -> io::Result<()> {
    check(syncfs(file.as_raw_fd()))
}

/// None, on a file system that has no attributes.
pub fn attribute_names(file: &File) -> Vec<CString> {
    // SAFETY: the pointer and the length describe one live slice.
    let list = read_sized(&|buffer| unsafe {
        flistxattr(
            file.as_raw_fd(),
            buffer.as_mut_ptr(),
            buffer.len(),
            #[cfg(target_os = "macos")]
            0,
        )
    });
    let Ok(list) = list else {
        return Vec::new();
    };
    let names = list.split_inclusive(|&byte| byte == 0);
    names
        .filter_map(|name| CString::from_vec_with_nul(name.to_vec()).ok())
        .collect()
}

pub fn attribute(file: &File, name: &CStr) -> io::Result<Vec<u8>> {
    // SAFETY: the name is a C string, and the pointer and the length describe one live slice.
    read_sized(&|buffer| unsafe {
        fgetxattr(
            file.as_raw_fd(),
            name.as_ptr(),
            buffer.as_mut_ptr(),
            buffer.len(),
            #[cfg(target_os = "macos")]
            0,
            #[cfg(target_os = "macos")]
            0,
        )
    })
}

pub fn set_attribute(file: &File, name: &CStr, value: &[u8]) -> io::Result<()> {
    // SAFETY: the name is a C string, and the pointer and the length describe one live slice.
    check(unsafe {
        fsetxattr(
            file.as_raw_fd(),
            name.as_ptr(),
            value.as_ptr(),
            value.len(),
            #[cfg(target_os = "macos")]
            0,
            0,
        )
    })
}

pub fn remove_attribute(file: &File, name: &CStr) -> io::Result<()> {
    // SAFETY: the name is a C string.
    check(unsafe {
        fremovexattr(
            file.as_raw_fd(),
            name.as_ptr(),
            #[cfg(target_os = "macos")]
            0,
        )
    })
}

/// For a call that tells the size when it is given no room.
fn read_sized(call: &dyn Fn(&mut [u8]) -> isize) -> io::Result<Vec<u8>> {
    let length_of = |result: isize| usize::try_from(result).map_err(|_| io::Error::last_os_error());
    let mut buffer = vec![0; length_of(call(&mut []))?];
    if !buffer.is_empty() {
        let length = length_of(call(&mut buffer))?;
        buffer.truncate(length);
    }
    Ok(buffer)
}
