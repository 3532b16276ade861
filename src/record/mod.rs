//! The run folder, written as the run goes. Every event passes through here on its way to the front end, so what the
//! user was told and what was saved cannot differ.

pub mod incident;
pub mod journal;
pub mod raw;
pub mod stats;
pub mod store;
pub mod summary;

use crate::error::{Cannot, Result};
use crate::event::{Event, Front};
use crate::message::Usage;
use incident::Heartbeat;
use journal::Entry;
use raw::RawLog;
use serde::Serialize;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use store::Store;
use summary::Summary;

pub struct Record {
    pub folder: PathBuf,
    pub summary: Summary,
    pub front: Front,
    pub raw: RawLog,
    pub phase: &'static str,
    /// What `--max-tokens` holds against: the reported usage, and an estimate for replies that had none.
    pub tokens_spent: u64,
    journal: File,
    heartbeat: Heartbeat,
}

impl Record {
    pub fn start(store: &Store, mut summary: Summary, front: Front) -> Result<Record> {
        let folder = loop {
            summary.id = crate::clock::stamp();
            let folder = store.run_folder(&summary.id);
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {} // Another run, in the same microsecond.
                created => {
                    break created
                        .cannot("create", folder.display())
                        .map(|()| folder)?;
                }
            }
        };
        let create = |name: &str| {
            File::create_new(folder.join(name)).cannot("create", folder.join(name).display())
        };
        let heartbeat = Heartbeat::start(store, &summary.id)?;
        let journal = create(journal::FILE)?;
        let raw = RawLog::new(create("raw-response.json")?).cannot("write", "raw-response.json")?;
        heartbeat.name_phase("setup");
        let record = Record {
            folder,
            summary,
            front,
            raw,
            phase: "setup",
            tokens_spent: 0,
            journal,
            heartbeat,
        };
        record.append(&Entry {
            summary: Some(std::borrow::Cow::Borrowed(&record.summary)),
            ..Entry::of("run")
        })?;
        record.save("prompt.md", record.summary.prompt.as_bytes())?;
        Ok(record)
    }

    pub fn save(&self, name: &str, contents: &[u8]) -> Result<()> {
        fs::write(self.folder.join(name), contents)
            .cannot("write", self.folder.join(name).display())
    }

    /// Each line is flushed before the next is begun, so that a crash can tear only the last.
    pub fn append(&self, entry: &impl Serialize) -> Result<()> {
        write_json_line(&self.journal, entry)
            .cannot("write", self.folder.join(journal::FILE).display())
    }

    pub fn emit(&self, event: &Event) -> Result<()> {
        self.front.event(event);
        self.append(event)
    }

    pub fn notice(&self, text: &str) -> Result<()> {
        self.emit(&Event::Notice { text })
    }

    /// Returns the phase that this one replaces.
    pub fn enter_phase(&mut self, phase: &'static str) -> Result<&'static str> {
        self.heartbeat.name_phase(phase);
        self.emit(&Event::Phase { phase })?;
        Ok(std::mem::replace(&mut self.phase, phase))
    }

    pub fn charge(&mut self, model: &str, usage: Option<Usage>) -> Result<()> {
        self.summary.charge(self.phase, model, usage);
        self.emit(&Event::Usage {
            phase: self.phase,
            model,
            usage,
        })
    }
}

/// Through a small buffer, since a value may hold a whole file.
fn write_json_line(file: &File, value: &impl Serialize) -> io::Result<()> {
    let mut writer = BufWriter::new(file);
    serde_json::to_writer(&mut writer, value)?;
    writer.write_all(b"\n").and_then(|()| writer.flush())
}
