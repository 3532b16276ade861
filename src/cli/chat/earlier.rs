//! The earlier conversations of a workspace, for `/resume`. A conversation is a chain of runs, and goes by its last.

use crate::clock;
use crate::record::store::Store;
use crate::record::summary::Summary;
use crate::text::{brief, counted};
use std::collections::BTreeSet;
use std::time::Duration;

/// The last run of each conversation, newest first, and no more than `most`.
pub fn latest_runs(store: &Store, most: usize) -> Vec<String> {
    let mut latest = Vec::new();
    let mut continued = BTreeSet::new();
    let now = clock::stamp();
    for id in store.ids().into_iter().rev() {
        if latest.len() == most {
            break;
        }
        // A run from the future was not made here. One that never reached the model has no conversation.
        if id <= now
            && let Ok(summary) = store.summary(&id)
            && store.has_conversation(&id)
        {
            continued.extend(summary.continues);
            if !continued.contains(&id) {
                latest.push(id);
            }
        }
    }
    latest
}

/// The run `last` and those that it continues, newest first.
pub fn turns(store: &Store, last: Option<&str>) -> Vec<Summary> {
    let mut turns = Vec::new();
    let mut next = last.map(String::from);
    while let Some(id) = next
        && let Ok(mut turn) = store.summary(&id)
    {
        // Only ever backwards, or a run from a clone could make this a loop.
        next = turn.continues.clone().filter(|earlier| *earlier < id);
        turn.id = id;
        turns.push(turn);
    }
    turns
}

/// How it began, how long it is, and when it ended.
pub fn describe(store: &Store, last: &str) -> String {
    let turns = turns(store, Some(last));
    let opening = turns
        .last()
        .map_or(String::new(), |first| brief(&first.prompt, 60));
    let mut facts = counted(turns.len(), "turn");
    let journal = store.run_folder(last).join(crate::record::journal::FILE);
    if let Ok(Ok(age)) = journal
        .metadata()
        .and_then(|file| file.modified())
        .map(|time| time.elapsed())
    {
        facts += &format!(", {} ago", roughly(age));
    }
    if turns
        .first()
        .is_some_and(|turn| !turn.applied && !turn.files.is_empty())
    {
        facts += ", not applied";
    }
    format!("{opening} ({facts})")
}

fn roughly(age: Duration) -> String {
    match age.as_secs() as usize / 60 {
        minutes @ ..120 => counted(minutes.max(1), "minute"),
        minutes @ ..2880 => counted(minutes / 60, "hour"),
        minutes => counted(minutes / 1440, "day"),
    }
}
