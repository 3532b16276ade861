//! A running program, which cannot be forgotten: when its `Child` is dropped, it ends with all that it has started.

use super::{GRACE, GRACE_FOR_JOBS, SETTLING};
use crate::os::{self, ProcessGroup};
use std::io;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

/// Runs in the new process, before its program does.
pub type Prepare = Box<dyn Fn() -> io::Result<()> + Send + Sync>;

/// Several may be alive at a time, and `os::wait_any` can watch all of their pipes.
pub struct Child {
    process: std::process::Child,
    /// `None` once it has been ended.
    group: Option<ProcessGroup>,
}

impl Child {
    /// `command` is used up, since it holds the child's ends of the pipes, and they would never be seen to close.
    pub fn spawn(mut command: Command, prepare: Prepare) -> io::Result<Child> {
        os::detach(&mut command, prepare);
        let mut child = Child {
            process: command.spawn()?,
            group: None,
        };
        child.group = Some(ProcessGroup::led_by(&child.process)?);
        Ok(child)
    }

    /// `None` while the program runs. It does not wait.
    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.process.try_wait()?;
        if status.is_some() {
            // The group is ended now, since its number may soon be given to a stranger's process.
            self.group = None;
        }
        Ok(status)
    }

    /// Sends SIGTERM to it, and to all that it has started.
    pub fn ask_to_end(&self) {
        if let Some(group) = &self.group {
            group.ask_to_end();
        }
    }

    /// Like `status`, but what the program has started lives on. `end` must come next.
    pub(super) fn status_of_leader(&mut self) -> io::Result<Option<ExitStatus>> {
        self.process.try_wait()
    }

    /// Sends TERM, and KILL to whatever that has not ended in time. Returns whether there was anything to end.
    pub(super) fn end(mut self, has_exited: bool, meanwhile: &mut dyn FnMut()) -> bool {
        let leader = self.process.id() as i32;
        // The shell may die at once while git, below it, still tidies up. So it is the whole group that is awaited.
        let mut is_gone = || {
            // Until it is reaped, a process that has ended is still in its group.
            let _ = self.process.try_wait();
            meanwhile();
            !os::group_exists(leader)
        };
        if has_exited && wait_until(SETTLING, &mut is_gone) {
            return false;
        }
        os::ask_group_to_end(leader);
        wait_until(
            if has_exited { GRACE_FOR_JOBS } else { GRACE },
            &mut is_gone,
        );
        true
    }
}

/// Returns whether `is_done` came true in time.
pub(super) fn wait_until(limit: Duration, is_done: &mut dyn FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() >= os::grace(limit) {
            return false;
        }
        os::sleep(Duration::from_millis(2));
    }
    true
}

impl Drop for Child {
    fn drop(&mut self) {
        self.group = None;
        // It has been killed, so this is quick. Without it, a zombie would stay.
        let _ = self.process.wait();
    }
}
