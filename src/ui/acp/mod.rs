//! An editor as the front end, by the Agent Client Protocol, version 1. Events become updates, and questions become
//! requests for permission. `cli::acp` holds the sessions.

pub mod blocks;
pub mod buffers;
mod call;
pub mod connection;
mod markup;
pub mod object;
mod outbox;
pub mod panel;
mod permission;
mod replay;
