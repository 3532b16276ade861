//! The nameless file that holds a snapshot's contents, one after another.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

const MAX_BYTES: u64 = 512 << 20;
/// A write for each small file would cost more than reading it.
const BUFFER_BYTES: usize = 128 * 1024;

pub struct Pack {
    file: File,
    written: u64,
    /// What comes after that. On a full disk it stays here, so contents that were once taken are never lost.
    unwritten: Vec<u8>,
}

impl Pack {
    pub fn create(path: &Path) -> io::Result<Pack> {
        let file = OpenOptions::new()
            .read(true)
            .write(true)
            .create_new(true)
            .open(path)?;
        fs::remove_file(path)?;
        Ok(Pack {
            file,
            written: 0,
            unwritten: Vec::new(),
        })
    }

    pub fn born(&self) -> Option<SystemTime> {
        self.file.metadata().and_then(|file| file.created()).ok()
    }

    /// Returns where the bytes are, or `None` if there is no room.
    pub fn add(&mut self, bytes: &[u8]) -> Option<u64> {
        let offset = self.written + self.unwritten.len() as u64;
        let end = offset + bytes.len() as u64;
        if end > MAX_BYTES {
            return None;
        }
        if self.unwritten.len() + bytes.len() <= BUFFER_BYTES {
            self.unwritten.extend_from_slice(bytes);
        } else {
            self.file.write_all_at(&self.unwritten, self.written).ok()?;
            self.file.write_all_at(bytes, offset).ok()?;
            self.written = end;
            self.unwritten.clear();
        }
        Some(offset)
    }

    pub fn read(&self, offset: u64, size: usize) -> io::Result<Vec<u8>> {
        if let Some(start) = offset.checked_sub(self.written) {
            return Ok(self.unwritten[start as usize..][..size].to_vec());
        }
        let mut bytes = vec![0; size];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }
}
