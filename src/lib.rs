//! kodr, a coding agent for the terminal. To follow one task through the source, start with `manual/tour.md`.
//! A module imports only from those below it in this list.

pub mod cli;

pub mod ui;

pub mod run;

pub mod agent;

pub mod context;

pub mod tools;

pub mod model;

pub mod record;

pub mod workspace;

pub mod process;

pub mod diff;

// Plain data and small helpers, for all of the above.
pub mod clock;
pub mod error;
pub mod event;
pub mod jsonrpc;
pub mod keys;
pub mod message;
pub mod os;
mod prefilter;
mod prompts;
pub mod redact;
pub mod settings;
mod sort;
pub mod text;
pub mod tokens;
