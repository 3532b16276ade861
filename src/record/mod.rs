//! The run folder, written as the run goes, so that a run that is killed at any moment can be read and continued.

pub mod images;
pub mod incident;
pub mod journal;
pub mod raw;
pub mod sessions;
pub mod shared;
pub mod sink;
pub mod stats;
pub mod store;
pub mod summary;

use crate::error::{Cannot, Result};
use crate::event::{Event, Front, Phase};
use crate::message::{Message, Usage};
use incident::Heartbeat;
use journal::Entry;
use raw::RawLog;
use serde::Serialize;
use sink::Sink;
use std::borrow::Cow;
use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::PathBuf;
use store::Store;
use summary::Summary;

/// The run that is under way.
pub struct Record {
    pub folder: PathBuf,
    pub summary: Summary,
    pub raw: RawLog,
    /// What `--max-tokens` holds against: the reported usage, and an estimate for replies that had none.
    pub tokens_spent: u64,
    /// A whole reply came without its cost, so the sum that `--max-cost` holds against is too low.
    pub has_unpriced_reply: bool,
    /// How many of the conversation's messages are still those of the shared log.
    pub inherited: Cell<usize>,
    sink: &'static Sink,
    heartbeat: Heartbeat,
}

impl Record {
    /// Until the record is dropped, the events that pass through `sink` go to its journal.
    pub fn start(store: &Store, mut summary: Summary, sink: &'static Sink) -> Result<Record> {
        summary.id = create_run_folder(store)?;
        let folder = store.run_folder(&summary.id);
        let create = |name: &str| {
            let path = folder.join(name);
            File::create_new(&path).cannot("create", path.display())
        };
        let heartbeat = Heartbeat::start(store, &summary.id)?;
        heartbeat.name_phase(Phase::Setup);
        let journal = create(journal::FILE)?;
        let raw = RawLog::new(create("raw-response.json")?).cannot("write", "raw-response.json")?;
        sink.set_journal(Some(journal));

        let record = Record {
            folder,
            summary,
            raw,
            tokens_spent: 0,
            has_unpriced_reply: false,
            inherited: Cell::new(0),
            sink,
            heartbeat,
        };
        record.append(&Entry::Run {
            summary: Box::new(record.summary.clone()),
        })?;
        record.save("prompt.md", record.summary.prompt.as_bytes())?;
        Ok(record)
    }

    /// Where events go.
    pub fn front(&self) -> Front {
        self.sink
    }

    pub fn save(&self, name: &str, contents: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        fs::write(&path, contents).cannot("write", path.display())
    }

    pub fn append(&self, entry: &Entry) -> Result<()> {
        self.sink
            .append(entry)
            .cannot("write", self.folder.join(journal::FILE).display())
    }

    /// Fails if an event could not be saved.
    pub fn check_journal(&self) -> Result<()> {
        self.sink
            .take_failure()
            .cannot("write", self.folder.join(journal::FILE).display())
    }

    /// The phase says whose conversation the message belongs to, so an agent need not know its own role.
    pub fn add_message(&self, message: &Message) -> Result<()> {
        self.save_images(message)?;
        let message = Cow::Borrowed(message);
        if self.phase().is_users_conversation() {
            self.append(&Entry::Message { message })
        } else {
            self.append(&Entry::Aside { message })
        }
    }

    /// Saves what only `--continue` needs. Other agents' conversations are never continued.
    pub fn add_for_continuing(&self, entry: &Entry) -> Result<()> {
        if self.phase().is_users_conversation() {
            self.append(entry)?;
            if let Entry::History { earlier, .. } = entry {
                self.inherited.set(*earlier);
            }
        }
        Ok(())
    }

    pub fn phase(&self) -> Phase {
        self.sink.phase()
    }

    /// Returns the phase that this one replaces.
    pub fn enter_phase(&self, phase: Phase) -> Phase {
        let previous = self.phase();
        self.heartbeat.name_phase(phase);
        self.front().event(&Event::Phase { phase });
        previous
    }

    /// Puts one request on the bill.
    pub fn charge(&mut self, model: &str, usage: Option<Usage>) {
        let phase = self.phase();
        self.summary.charge(phase, model, usage);
        self.front().event(&Event::Usage {
            phase,
            model,
            usage,
        });
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        self.sink.set_journal(None);
    }
}

/// Returns the new run's id.
fn create_run_folder(store: &Store) -> Result<String> {
    loop {
        let id = crate::clock::stamp();
        let folder = store.run_folder(&id);
        match fs::create_dir(&folder) {
            Ok(()) => return Ok(id),
            // Another run began in the same microsecond.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error).cannot("create", folder.display()),
        }
    }
}

/// Through a small buffer, since a value may hold a whole file.
fn write_json_line(mut file: impl Write, value: &impl Serialize) -> io::Result<()> {
    // One writer type for all callers keeps serde's code in the binary once.
    let mut writer = BufWriter::new(&mut file as &mut dyn Write);
    serde_json::to_writer(&mut writer, value)?;
    writer.write_all(b"\n")?;
    writer.flush()
}
