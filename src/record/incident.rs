//! The heartbeat, and what becomes of it after a crash. The system releases a lock when its process dies, so a
//! heartbeat that can be locked belongs to a dead run: no timer and no guess at process ids is needed.

use super::journal;
use super::store::Store;
use super::summary::Summary;
use crate::error::{Cannot, Result};
use crate::event::Front;
use crate::workspace::disk;
use crate::workspace::draft::Draft;
use std::fs::{self, File};
use std::io::{self, Write};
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

    pub fn name_phase(&self, phase: &str) {
        let line = format!("{phase}\n");
        let _ = self
            .file
            .write_all_at(line.as_bytes(), 0)
            .and_then(|()| self.file.set_len(line.len() as u64));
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
    for entry in fs::read_dir(store.live()).into_iter().flatten().flatten() {
        let id = entry.file_name().to_string_lossy().into_owned();
        let paths = paths(store, &id);
        let Ok(file) = disk::open_plain(&paths[0]) else {
            let _ = fs::remove_file(entry.path());
            continue;
        };
        // The heartbeat is looked for again under the lock: its run, or another reporter, may just have removed it.
        if store.run_folder(&id).is_symlink() || file.try_lock().is_err() || !paths[0].exists() {
            continue;
        }
        let heartbeat = Heartbeat { file, paths };
        let phase = io::read_to_string(io::Read::take(&heartbeat.file, 40)).unwrap_or_default();
        if store.summary(&id).is_err() {
            let saved = record(store, &id, phase.trim())
                .map_or_else(|error| format!(" ({error})"), |()| String::new());
            front.notice(&format!(
                "incident: run {id} died in its {} phase{saved}. To pick it up: kodr --continue {id} \"go on\"",
                phase.trim()
            ));
        }
    }
}

/// Writes the summary that the run could not, from its journal and its draft.
fn record(store: &Store, id: &str, phase: &str) -> Result<()> {
    let folder = store.run_folder(id);
    let incident = serde_json::json!({"format": super::summary::FORMAT, "id": id, "phase": phase});
    disk::replace(&folder.join(INCIDENT_FILE), &|file| {
        super::write_json_line(file, &incident)
    })?;
    let mut summary = Summary {
        format: super::summary::FORMAT,
        id: id.to_owned(),
        ..Summary::default()
    };
    journal::read(&folder, &mut |entry| match &*entry.kind {
        "run" => summary = entry.summary.unwrap_or_default().into_owned(),
        "start" => summary.model = entry.model,
        "usage" => summary.charge(&entry.phase, &entry.model.unwrap_or_default(), entry.usage),
        _ => {
            summary.turns += u32::from(
                entry
                    .message
                    .is_some_and(|message| message.role == crate::message::Role::Assistant),
            )
        }
    })?;
    let draft = Draft::load(&folder)?;
    (summary.files, summary.applied) = (draft.files(), draft.is_applied());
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
