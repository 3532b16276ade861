//! Sessions and their turns. A turn is saved as a run, and its pipeline is: build, verify and heal, review, memory.
//! However it ends, the run folder is completed and the summary tells the truth, whatever the model claimed.

mod attempts;
mod catch_up;
pub mod changes;
pub mod eval;
mod failure;
pub mod first_request;
mod format;
pub mod git_diff;
mod memory;
mod mode;
mod outcome;
mod pipeline;
mod resume;
mod review;
mod session;
mod test_files;
mod verify;

pub use outcome::Outcome;
pub use session::{Job, Session};
