//! The heartbeat, and what becomes of it after a crash. The system releases a lock when its process dies, so a
//! heartbeat that can be locked belongs to a dead run: no timer and no guess at process ids is needed.

use super::journal::{self, Entry};
use super::store::Store;
use super::summary::{FORMAT, Summary};
use crate::error::{Cannot, Result};
use crate::event::{Front, Phase};
use crate::message::Role;
use crate::workspace::disk;
use crate::workspace::draft::Draft;
use serde::Serialize;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

pub const INCIDENT_FILE: &str = "incident.json";

pub struct Heartbeat {
    file: File,
    paths: [PathBuf; 2],
}

fn paths(store: &Store, id: &str) -> [PathBuf; 2] {
    [
        store.run_folder(id).join("heartbeat"),
        store.live().join(id),
    ]
}

impl Heartbeat {
    pub fn start(store: &Store, id: &str) -> Result<Heartbeat> {
        let paths = paths(store, id);
        let start = || -> io::Result<File> {
            let file = File::create_new(&paths[0])?;
            let _ = file.lock(); // Without locks, as on some network file systems, no run is ever taken for dead.
            File::create_new(&paths[1]).map(|_| file)
        };
        Ok(Heartbeat {
            file: start().cannot("create", paths[0].display())?,
            paths,
        })
    }

    fn phase(&self) -> String {
        match io::read_to_string((&self.file).take(40)) {
            Ok(name) if !name.trim().is_empty() => name.trim().to_owned(),
            _ => "unknown".to_owned(),
        }
    }

    /// A failure here costs only the phase's name in a later incident, which is no reason to stop the run.
    pub fn name_phase(&self, phase: Phase) {
        let line = format!("{}\n", phase.name());
        let _ = self.file.write_all_at(line.as_bytes(), 0);
        let _ = self.file.set_len(line.len() as u64);
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        self.paths
            .iter()
            .for_each(|path| drop(fs::remove_file(path)));
    }
}

pub fn is_running(store: &Store, id: &str) -> bool {
    disk::open_plain(&paths(store, id)[0])
        .is_ok_and(|file| matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)))
}

/// Turns each dead run into an incident, and tells the user, once.
pub fn report_new(store: &Store, front: Front) {
    crate::workspace::rehearsal::sweep(&store.folder);
    // Before the first run there is no such folder.
    let Ok(live_runs) = fs::read_dir(store.live()) else {
        return;
    };
    for entry in live_runs.flatten() {
        let id = entry.file_name().to_string_lossy().into_owned();
        let Some(heartbeat) = claim_if_dead(store, &id) else {
            continue;
        };
        // With a summary, the run had finished, and died only while it tidied up.
        if store.summary(&id).is_ok() {
            continue;
        }
        let phase = heartbeat.phase();
        let trouble = match record(store, &id, &phase) {
            Ok(()) => String::new(),
            Err(error) => format!(" ({error})"),
        };
        front.notice(&format!(
            "incident: run {id} died in its {phase} phase{trouble}. To pick it up: kodr --continue {id} \"go on\""
        ));
    }
}

/// The heartbeat of a dead run, locked so that only one kodr reports it. Dropping it removes it.
fn claim_if_dead(store: &Store, id: &str) -> Option<Heartbeat> {
    let paths = paths(store, id);
    let [in_run_folder, in_live_folder] = &paths;
    let Ok(file) = disk::open_plain(in_run_folder) else {
        let _ = fs::remove_file(in_live_folder); // The user has removed the run.
        return None;
    };
    if store.run_folder(id).is_symlink() || file.try_lock().is_err() {
        return None;
    }
    // Looked for again under the lock: its run, or another reporter, may just have removed it.
    in_run_folder.exists().then(|| Heartbeat { file, paths })
}

#[derive(Serialize)]
struct Incident<'a> {
    format: u32,
    id: &'a str,
    phase: &'a str,
}

/// Writes the summary that the run could not, from its journal and its draft.
fn record(store: &Store, id: &str, phase: &str) -> Result<()> {
    let folder = store.run_folder(id);
    let incident = Incident {
        format: FORMAT,
        id,
        phase,
    };
    disk::replace(&folder.join(INCIDENT_FILE), &|file| {
        super::write_json_line(file, &incident)
    })?;

    let mut summary = Summary {
        format: FORMAT,
        id: id.to_owned(),
        ..Summary::default()
    };
    journal::read(&folder, &mut |entry| match entry {
        Entry::Run { summary: at_start } => summary = *at_start,
        Entry::Start { model } => summary.model = Some(model),
        Entry::Usage {
            phase,
            model,
            usage,
        } => summary.charge(phase, &model, usage),
        Entry::Message { message } | Entry::Aside { message }
            if message.role == Role::Assistant =>
        {
            summary.turns += 1
        }
        _ => {}
    })?;
    let draft = Draft::load(&folder)?;
    summary.files = draft.files();
    summary.applied = draft.is_applied();
    summary.error = Some(format!("the run died in its {phase} phase"));
    disk::replace(&folder.join("changes.diff"), &|mut file| {
        file.write_all(&draft.diff().text)
    })?;
    store.save_summary(id, &summary)
}

pub fn refuse_running(store: &Store, id: &str) -> Result<()> {
    if is_running(store, id) {
        crate::fail!("run {id} is still running; wait for it, or name another run");
    }
    Ok(())
}
