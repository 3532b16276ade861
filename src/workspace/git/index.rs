//! The paths in git's index, in its versions 2 to 4 (`git help gitformat-index`). Anything else is refused: a wrong
//! guess would show the model an ignored file, or a rehearsal a secret one.

use crate::os::find_byte;
use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

const MAX_BYTES: usize = 512 << 20;
/// An entry starts with times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
/// Set in an entry's flags if two more bytes of flags follow.
const HAS_MORE_FLAGS: u8 = 0x40;
const DAMAGED: &str = "it is damaged (`git status` says more)";

#[derive(Default)]
pub struct Index {
    /// All the paths, one after the other.
    names: Vec<u8>,
    /// Each path's place in `names`, in sorted order.
    paths: Vec<Range<usize>>,
}

impl Index {
    pub fn read(file: &Path, hash_bytes: usize) -> Result<Index, String> {
        match fs::metadata(file) {
            // Nothing has been added yet.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Index::default()),
            Ok(found) if !found.is_file() || found.len() > MAX_BYTES as u64 => {
                return Err(format!(
                    "it is not a file of at most {} MiB",
                    MAX_BYTES >> 20
                ));
            }
            _ => {}
        }
        let bytes = fs::read(file).map_err(|error| error.to_string())?;
        Index::parse(&bytes, hash_bytes).map_err(String::from)
    }

    fn parse(bytes: &[u8], hash_bytes: usize) -> Result<Index, &'static str> {
        let without_checksum = bytes.len().checked_sub(hash_bytes).ok_or(DAMAGED)?;
        let mut input = Input(&bytes[..without_checksum]);
        if input.take(4)? != b"DIRC" {
            return Err(DAMAGED);
        }
        let version = input.number()?;
        if !(2..=4).contains(&version) {
            return Err(
                "its version is not 2, 3 or 4 (`git update-index --index-version 2` changes it)",
            );
        }
        let mut index = Index::default();
        for _ in 0..input.number()? {
            index.read_entry(&mut input, version, hash_bytes)?;
        }
        // An extension whose name starts with a capital may be skipped. The others change what the entries mean.
        while !input.0.is_empty() {
            match input.take(4)? {
                [b'A'..=b'Z', ..] | b"sdir" => {}
                b"link" => {
                    return Err("it is split (`git update-index --no-split-index` joins it)");
                }
                _ => return Err("it has an extension that kodr does not know"),
            }
            let length = input.number()?;
            input.take(length)?;
        }
        let is_sorted = index
            .paths
            .is_sorted_by_key(|path| &index.names[path.clone()]);
        if is_sorted { Ok(index) } else { Err(DAMAGED) }
    }

    fn read_entry(
        &mut self,
        input: &mut Input,
        version: usize,
        hash_bytes: usize,
    ) -> Result<(), &'static str> {
        let left_before = input.0.len();
        input.take(STAT_BYTES + hash_bytes)?;
        if input.take(2)?[0] & HAS_MORE_FLAGS != 0 {
            input.take(2)?;
        }
        let start = self.names.len();
        if version == 4 {
            // The path is the previous one, with some bytes taken off its end and others added.
            let previous = self.paths.last().cloned().unwrap_or(0..0);
            let kept = previous
                .len()
                .checked_sub(input.variable_number()?)
                .ok_or(DAMAGED)?;
            self.names
                .extend_from_within(previous.start..previous.start + kept);
        }
        let length = find_byte(input.0, 0).ok_or(DAMAGED)?;
        self.names
            .extend_from_slice(&input.take(length + 1)?[..length]);
        self.paths.push(start..self.names.len());
        if version < 4 {
            let entry_bytes = left_before - input.0.len();
            input.take(entry_bytes.next_multiple_of(8) - entry_bytes)?;
        }
        if self.names.len() > MAX_BYTES {
            Err(DAMAGED)
        } else {
            Ok(())
        }
    }

    /// Whether it has this path, or one in this folder.
    pub fn has(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        self.first_from(path) == Some(path.as_bytes())
            || self
                .first_from(&folder)
                .is_some_and(|first| first.starts_with(folder.as_bytes()))
    }

    fn first_from(&self, start: &str) -> Option<&[u8]> {
        let position = self
            .paths
            .partition_point(|path| &self.names[path.clone()] < start.as_bytes());
        Some(&self.names[self.paths.get(position)?.clone()])
    }
}

/// What is left to read.
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], &'static str> {
        self.0.split_off(..length).ok_or(DAMAGED)
    }

    fn number(&mut self) -> Result<usize, &'static str> {
        Ok(self
            .take(4)?
            .iter()
            .fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    /// Seven bits a byte, and the top bit set if more follow. No path needs more than three.
    fn variable_number(&mut self) -> Result<usize, &'static str> {
        let mut number = 0;
        for _ in 0..3 {
            let byte = self.take(1)?[0];
            number = number << 7 | usize::from(byte & 0x7F);
            if byte & 0x80 == 0 {
                return Ok(number);
            }
            number += 1;
        }
        Err(DAMAGED)
    }
}
