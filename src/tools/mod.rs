//! The tools: a file for each, one registry, and one dispatch. Tools reach files only through the workspace and its
//! draft, a result never outgrows its share of the window, and a tool's error is a message for the model.

pub mod arguments;
mod context;
mod dispatch;
pub mod envelope;
mod guards;
pub mod hooks;
pub mod json;
pub mod mcp;
mod outcome;
mod registry;
pub mod shell;
pub mod skill_files;
mod strict_json;

pub use crate::event::Access;
pub use context::ToolContext;
pub use dispatch::{CheckedCall, ToolResult};
pub use registry::{Tool, ToolSet};

/// Declares each tool's module, and lists the tool. `cargo fmt` does not look inside a macro, so format these files
/// with `rustfmt --edition 2024 src/tools/*.rs src/tools/*/mod.rs`.
macro_rules! built_in {
    ($($name:ident,)*) => {
        $(pub mod $name;)*

        fn built_in() -> Vec<Tool> {
            vec![$($name::tool()),*]
        }
    };
}

// The model is shown them in this order.
built_in! {
    read_file,
    write_file,
    edit_file,
    delete_file,
    move_file,
    list_files,
    search,
    run_command,
    fetch_url,
}
