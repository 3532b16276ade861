//! The line editor.

mod completion;
mod history;

pub use completion::Completer;
pub use history::History;
