//! The one error type. Its message names the cause and the next step; its kind decides the status and the exit code.

use std::fmt::{self, Display};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Wrong usage or settings: nothing was asked of a model.
    Usage,
    Failed,
    /// The server refused the request as malformed, so sending it again cannot help.
    Rejected,
    /// The server refused a request with images, and may take it without them.
    RefusedImages,
    /// The request does not fit the model's window.
    Overflow,
    /// A limit on turns, tokens or cost was reached.
    Budget,
    /// The model is going nowhere.
    Stuck,
    /// The model got a call's form wrong: its tool, its arguments, or the text that an edit is to find.
    BadCall,
    /// Someone else has edited the lines that a draft changes.
    Conflict,
    /// The user said no, under `--ask`.
    Declined,
    Interrupted,
}

#[derive(Debug)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
}

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Error {
        Error {
            kind,
            message: message.into(),
        }
    }

    pub fn usage(message: impl Into<String>) -> Error {
        Error::new(Kind::Usage, message)
    }

    pub fn failed(message: impl Into<String>) -> Error {
        Error::new(Kind::Failed, message)
    }

    pub fn interrupted() -> Error {
        Error::new(Kind::Interrupted, "interrupted")
    }

    pub fn exit_code(&self) -> u8 {
        match self.kind {
            Kind::Usage => 2,
            Kind::Interrupted => 130,
            _ => 1,
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

/// Returns early with a formatted [`Kind::Failed`] error.
#[macro_export]
macro_rules! fail {
    ($($format:tt)*) => { return Err($crate::error::Error::failed(format!($($format)*))) };
}

/// Returns early with a formatted [`Kind::Usage`] error.
#[macro_export]
macro_rules! misuse {
    ($($format:tt)*) => { return Err($crate::error::Error::usage(format!($($format)*))) };
}

pub trait Cannot<T> {
    /// Turns a system error into "cannot ACTION SUBJECT: cause", so that no error lacks its path or command.
    fn cannot(self, action: &str, subject: impl Display) -> Result<T>;
}

impl<T> Cannot<T> for std::io::Result<T> {
    fn cannot(self, action: &str, subject: impl Display) -> Result<T> {
        self.map_err(|cause| describe(action, &subject, &cause))
    }
}

/// The same, for an error that is already in hand.
pub fn describe(action: &str, subject: &dyn Display, cause: &std::io::Error) -> Error {
    use std::io::ErrorKind::*;
    let next_step = match cause.kind() {
        StorageFull | QuotaExceeded => "; free some disk space and try again",
        PermissionDenied | ReadOnlyFilesystem => "; check its owner and permissions",
        _ => "",
    };
    Error::failed(format!("cannot {action} {subject}: {cause}{next_step}"))
}
