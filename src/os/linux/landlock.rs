//! Landlock lets any process give up access to files, for itself and all that it starts.
//! A ruleset only allows: whatever no rule covers is denied.

use super::{check, new_descriptor, syscall};
use std::ffi::c_long;
use std::fs::OpenOptions;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

const SYS_CREATE_RULESET: c_long = 444;
const SYS_ADD_RULE: c_long = 445;
const SYS_RESTRICT_SELF: c_long = 446;
const ASK_VERSION: c_long = 1;
const RULE_PATH_BENEATH: c_long = 1;
const O_PATH: i32 = 0o10000000;

const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
/// Removing and making entries of each kind.
const CHANGE_FOLDER: u64 = 0b1_1111_1111 << 4;
/// Linking and renaming between folders. Before version 2 that is always denied.
const REFER: u64 = 1 << 13;
/// From version 3.
const TRUNCATE: u64 = 1 << 14;
/// From version 6: no signal to a process outside.
const SCOPE_SIGNAL: u64 = 1 << 1;

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    /// For a device.
    ReadAndWrite,
    /// For a folder.
    All,
}

pub struct Ruleset {
    fd: OwnedFd,
    /// The rights that this kernel can withhold.
    handled: u64,
}

#[repr(C, packed)]
struct PathBeneath {
    allowed: u64,
    fd: i32,
}

impl Ruleset {
    /// Listing a folder stays allowed everywhere: a right on a folder reaches all below it, so denying one folder's
    /// names would mean denying those of every folder above.
    pub fn new() -> io::Result<Ruleset> {
        // SAFETY: asking for the version reads no memory.
        let version = unsafe { syscall(SYS_CREATE_RULESET, 0 as c_long, 0 as c_long, ASK_VERSION) };
        check(version)?;
        let since = |first: c_long, right: u64| if version >= first { right } else { 0 };
        let handled = READ_FILE | WRITE_FILE | CHANGE_FOLDER | since(2, REFER) | since(3, TRUNCATE);
        // struct landlock_ruleset_attr: files, network, scopes. An older kernel accepts the fields it lacks if zero.
        let attributes: [u64; 3] = [handled, 0, since(6, SCOPE_SIGNAL)];
        let size = size_of_val(&attributes);
        // SAFETY: it reads a struct of the stated size, and returns a new descriptor.
        let fd = unsafe {
            new_descriptor(syscall(
                SYS_CREATE_RULESET,
                attributes.as_ptr(),
                size,
                0 as c_long,
            ))
        }?;
        Ok(Ruleset { fd, handled })
    }

    /// For `path` and all below it.
    pub fn allow(&self, path: &Path, access: Access) -> io::Result<()> {
        let allowed = match access {
            Access::Read => READ_FILE,
            Access::ReadAndWrite => READ_FILE | WRITE_FILE,
            Access::All => self.handled,
        };
        // O_PATH only names the file: it needs no permission, and does not block on a FIFO.
        let target = OpenOptions::new()
            .read(true)
            .custom_flags(O_PATH)
            .open(path)?;
        let rule = PathBeneath {
            allowed,
            fd: target.as_raw_fd(),
        };
        // SAFETY: it reads one struct landlock_path_beneath_attr.
        check(unsafe {
            syscall(
                SYS_ADD_RULE,
                self.raw_fd(),
                RULE_PATH_BENEATH,
                &rule,
                0 as c_long,
            )
        })
    }

    /// There is no way back. `give_up_privileges` must come first.
    pub fn enforce(self) -> io::Result<()> {
        // SAFETY: it takes two numbers.
        check(unsafe { syscall(SYS_RESTRICT_SELF, self.raw_fd(), 0 as c_long) })
    }

    fn raw_fd(&self) -> c_long {
        self.fd.as_raw_fd().into()
    }
}
