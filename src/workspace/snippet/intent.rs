//! What a task says about who may use a name. A missing `export` is a slip only if the task has not asked for it.

use super::outline::words;
use crate::workspace::names::is_one_of;

const HIDING: [&str; 5] = ["private", "internal", "hide", "unexport", "visibility"];
#[rustfmt::skip]
const TAKING_AWAY: [&str; 10] = [
    "remove", "delete", "drop", "stop", "only", "longer", "instead", "replace", "rename", "without",
];
#[rustfmt::skip]
const ABOUT_EXPORTS: [&str; 8] = [
    "export", "exports", "exported", "exporting", "pub", "public", "protected", "__all__",
];

fn has_one_of(task: &str, wanted: &[&str]) -> bool {
    words(task).any(|word| is_one_of(word, wanted))
}

/// Whether the task may ask that something is no longer exported.
pub fn may_hide(task: &str) -> bool {
    has_one_of(task, &HIDING)
        || (has_one_of(task, &TAKING_AWAY) && has_one_of(task, &ABOUT_EXPORTS))
}

/// Whether the task may ask to be rid of `name`.
pub fn may_take_away(task: &str, name: &str) -> bool {
    has_one_of(task, &[name]) && (has_one_of(task, &TAKING_AWAY) || has_one_of(task, &HIDING))
}
