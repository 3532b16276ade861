//! A running program, which cannot be forgotten: when its `Child` is dropped, it ends with all that it has started.

use crate::os::{self, ProcessGroup};
use std::io;
use std::process::{Command, ExitStatus};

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
}

impl Drop for Child {
    fn drop(&mut self) {
        self.group = None;
        // It has been killed, so this is quick. Without it, a zombie would stay.
        let _ = self.process.wait();
    }
}
