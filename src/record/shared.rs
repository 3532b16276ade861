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
use std::io::{self, Read, Write};
use std::path::Path;

pub const MESSAGES: &str = "earlier-messages.jsonl";
pub const TASKS: &str = "earlier-tasks.jsonl";

/// Gives the run in `folder` a log that starts with `items`, by extending the earlier run's if that agrees with them.
pub fn write<T: Serialize>(
    folder: &Path,
    earlier_folder: &Path,
    name: &str,
    items: &[T],
) -> Result<()> {
    let path = folder.join(name);
    let mut lines = Vec::new();
    for item in items {
        super::write_json_line(&mut lines, item).cannot("write", path.display())?;
    }
    if extend(&earlier_folder.join(name), &path, &lines).is_ok() {
        return Ok(());
    }
    // There was none, or the conversation has been compacted or has branched, or the file system has no hard links.
    disk::replace(&path, &|mut file: &File| file.write_all(&lines))
}

fn extend(earlier: &Path, path: &Path, lines: &[u8]) -> io::Result<()> {
    let log = disk::open_plain(earlier)?;
    log.lock()?; // Two runs may continue the same one at once.
    let mut known = Vec::new();
    (&log).take(lines.len() as u64).read_to_end(&mut known)?;
    let Some(new) = lines.strip_prefix(&known[..]) else {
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
