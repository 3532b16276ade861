//! What Tab completes: /commands, and paths.

use std::path::Path;

pub struct Completer<'a> {
    /// Each with its slash. One with a word after it, such as "/mode ask", completes that word too.
    pub commands: &'a [&'a str],
    /// The folder that paths start from.
    pub root: &'a Path,
}
