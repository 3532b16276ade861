//! An editor's sessions. Each turn is a run of its own, and a small file in its folder names the session. Any other
//! conversation counts as a session too, under the id of its first run, so an editor can take up a terminal's work.

use super::stats::each_summary;
use super::store::Store;
use crate::clock;
use crate::error::Result;
use crate::sort;
use crate::text::{brief, read_bounded};
use crate::workspace::disk;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

const FILE: &str = "session";

pub struct SavedSession {
    pub id: String,
    /// The start of its first prompt.
    pub title: String,
    /// The run to go on from.
    pub last_run: String,
}

pub fn mark(root: &Path, run: &str, session: &str) -> Result<()> {
    let path = Store::open(root)?.run_folder(run).join(FILE);
    disk::replace(&path, &|mut file| file.write_all(session.as_bytes()))
}

fn marked(store: &Store, run: &str) -> Option<String> {
    let file = disk::open_plain(&store.run_folder(run).join(FILE)).ok()?;
    let id = String::from_utf8(read_bounded(file, 100).ok()??).ok()?;
    clock::is_stamp(&id).then_some(id)
}

/// The latest first. It also returns a sentence for each run that cannot be read.
pub fn list(store: &Store) -> (Vec<SavedSession>, Vec<String>) {
    let mut sessions: Vec<SavedSession> = Vec::new();
    // From the id of a session, or of any of its runs, to its place in the list.
    let mut places: BTreeMap<String, usize> = BTreeMap::new();
    let now = clock::stamp();
    let damaged = each_summary(store, &mut |run, summary| {
        // A run dated in the future was not made here, and must never pass for the last one.
        if !clock::is_stamp(run) || *run > *now || !store.has_conversation(run) {
            return;
        }
        let mark = marked(store, run);
        let known = mark
            .as_ref()
            .or(summary.continues.as_ref())
            .and_then(|id| places.get(id));
        let place = known.copied().unwrap_or(sessions.len());
        if place == sessions.len() {
            let id = mark.unwrap_or_else(|| run.to_owned());
            places.insert(id.clone(), place);
            sessions.push(SavedSession {
                id,
                title: brief(&summary.prompt, 80),
                last_run: String::new(),
            });
        }
        places.insert(run.to_owned(), place);
        sessions[place].last_run = run.to_owned();
    });
    sort::by_key(&mut sessions, |session| session.last_run.clone());
    sessions.reverse();
    (sessions, damaged)
}
