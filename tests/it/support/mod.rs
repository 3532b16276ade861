//! What the tests and the benchmarks share: a scripted server, and a throwaway project that runs the real binary.

mod history;
mod project;
mod random;
mod server;
mod terminal;
#[cfg(feature = "tls")]
mod tls;

pub use project::*;
pub use random::Random;
pub use serde_json::{Value, json};
pub use server::*;
pub use terminal::Terminal;
#[cfg(feature = "tls")]
pub use tls::secure_server;
