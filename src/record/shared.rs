//! Logs that the runs of one conversation share, so that a long chat does not save its past again with every turn.
//!
//! Each run's folder has a hard link to the same file, which only ever grows, and its journal says how many of the
//! lines are its own past. So any run can be removed without harm to another, and the last one frees the space.

use super::journal::read_lines;
use crate::error::{Cannot, Result};
use crate::fail;
use crate::workspace::disk;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

pub const MESSAGES: &str = "earlier-messages.jsonl";
pub const TASKS: &str = "earlier-tasks.jsonl";

/// The start of a log.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    items: usize,
    bytes: u64,
}

/// Gives the run in `folder` a log that starts with `items`, by extending the earlier run's if that agrees with them.
/// As far as `known`, it is known to agree, so a long chat does not spell out its whole past at every turn either.
pub fn write<T: Serialize>(
    folder: &Path,
    earlier_folder: &Path,
    name: &str,
    items: &[T],
    known: Extent,
) -> Result<Extent> {
    let spell = |index: usize, lines: &mut Vec<u8>| super::write_json_line(lines, &items[index]);
    let (earlier, path) = (earlier_folder.join(name), folder.join(name));
    write_lines(&earlier, &path, items.len(), &spell, known)
}

fn write_lines(
    earlier: &Path,
    path: &Path,
    count: usize,
    spell: &dyn Fn(usize, &mut Vec<u8>) -> io::Result<()>,
    known: Extent,
) -> Result<Extent> {
    let mut lines = Vec::new();
    for index in known.items..count {
        spell(index, &mut lines).cannot("write", path.display())?;
    }
    // It fails if there was no log, or the conversation has been compacted or has branched, or the file system has no
    // hard links.
    if extend(earlier, path, known.bytes, &lines).is_err() {
        if known.items > 0 {
            return write_lines(earlier, path, count, spell, Extent::default());
        }
        disk::replace(path, &|mut file: &File| file.write_all(&lines))?;
    }
    Ok(Extent {
        items: count,
        bytes: known.bytes + lines.len() as u64,
    })
}

/// `lines` belong at `offset`.
fn extend(earlier: &Path, path: &Path, offset: u64, lines: &[u8]) -> io::Result<()> {
    let mut log = disk::open_plain(earlier)?;
    log.lock()?; // Two runs may continue the same one at once.
    let is_whole = log.metadata()?.len() >= offset;
    let mut present = Vec::new();
    log.seek(SeekFrom::Start(offset))?;
    (&log).take(lines.len() as u64).read_to_end(&mut present)?;
    let Some(new) = lines.strip_prefix(&present[..]).filter(|_| is_whole) else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    fs::hard_link(earlier, path)?;
    OpenOptions::new().append(true).open(path)?.write_all(new)
}

/// The first `count` items of a run's log.
pub fn read<T: DeserializeOwned>(folder: &Path, name: &str, count: usize) -> Result<Vec<T>> {
    let path = folder.join(name);
    let mut items = Vec::new();
    if count == 0 {
        return Ok(items); // A run that continues none has no such log.
    }
    read_lines(&path, count, &mut |item| items.push(item))?;
    if items.len() < count {
        fail!(
            "{} is damaged: it has {} of its {count} lines",
            path.display(),
            items.len()
        );
    }
    Ok(items)
}

/// Saves a file that is never rewritten, as a link to the earlier run's if that is the same.
pub fn save_whole(
    folder: &Path,
    earlier_folder: Option<&Path>,
    name: &str,
    contents: &[u8],
) -> Result<()> {
    let path = folder.join(name);
    if let Some(earlier) = earlier_folder.map(|folder| folder.join(name))
        && let Ok(file) = disk::open_plain(&earlier)
        && let Ok(Some(earlier_contents)) = crate::text::read_bounded(file, contents.len())
        && earlier_contents == contents
        && fs::hard_link(&earlier, &path).is_ok()
    {
        return Ok(());
    }
    fs::write(&path, contents).cannot("write", path.display())
}
