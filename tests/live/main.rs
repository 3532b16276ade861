//! Tests that need the network or a long build, and so run only when asked for:
//! `cargo test --test live -- --ignored --test-threads 1`.

mod acp;
#[cfg(feature = "tls")]
mod arm;
mod cache;
mod mcp;
mod packaging;
mod servers;
#[allow(dead_code, unused_imports)] // Shared with the other tests, which use the rest.
#[path = "../it/support/mod.rs"]
mod support;
mod system_numbers;
