//! Writing a set of files, all or none: the only code that writes to the user's files.
//!
//! New contents are staged beside their places and made durable, with the way back. Then each trades places with the
//! old file, in one step. So every file is wholly old or wholly new at every moment. The old files are deleted only
//! after a last look at them, so an edit that was saved at the last instant is noticed, and is still there.

use super::disk::{self, File};
use super::draft::Draft;
use super::place;
use crate::error::{Cannot, Error, Result, describe};
use crate::fail;
use crate::sort;
use crate::text::{fingerprint, folders_above};
use std::collections::BTreeMap;
use std::fs::{self, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// A path, what it holds now, and what it is to hold.
pub struct Move {
    pub path: String,
    pub from: Option<File>,
    pub to: Option<File>,
}

pub enum Failure {
    /// Someone saved this path meanwhile. Nothing is changed, and it is worth planning again.
    Raced(String),
    /// Nothing is changed.
    Refused(Error),
    /// Some files are old and some new.
    HalfDone(Error),
}

struct Step<'a> {
    wanted: &'a Move,
    destination: PathBuf,
    /// Holds the new file before the swap, and the old one after it.
    spare: PathBuf,
    /// The old file, if no new one can stand in for it: it has other hard links, or another owner.
    irreplaceable: Option<Metadata>,
    /// The new file has the owner, group and attributes that it should.
    has_identity: bool,
    /// It is a copy of a moved file, whose other hard links stay with the old one.
    has_lost_links: bool,
}

/// What the user must be told is added to `notices`.
pub fn commit(
    root: &Path,
    draft: &mut Draft,
    moves: &[Move],
    notices: &mut Vec<String>,
) -> std::result::Result<(), Failure> {
    let mut steps = Vec::new();
    let prepared = stage(root, draft, moves, &mut steps).map_err(Failure::Refused);
    if let Err(failure) = prepared.and_then(|()| check_unchanged(root, &steps)) {
        steps.iter().for_each(Step::remove_spare);
        return Err(failure);
    }
    sort::by_key(&mut steps, |step| {
        draft.age_rank(&step.wanted.path, &step.wanted.to)
    });
    swap_all(root, &steps, notices)?;

    let mut rewritten = BTreeMap::new();
    for step in &steps {
        if step.has_lost_links {
            notices.push(format!(
                "{} is a new file now, without its other hard links",
                step.wanted.path
            ));
        }
        match &step.irreplaceable {
            Some(original) => step.restore_inode(original, &mut rewritten, notices),
            None if !step.has_identity => {
                step.remove_spare();
                notices.push(format!(
                    "{} could not be given its owner, group or attributes",
                    step.wanted.path
                ));
            }
            None => step.remove_spare(),
        }
    }
    Ok(())
}

impl Draft {
    /// Files that are written together are written in this order, which is the one that the work made them in. A draft
    /// may hold stale build output that nobody has ignored, and that must not come out newer than its source.
    /// Deletions come first, since a file may stand where a folder is wanted. Then binary files, which are seldom
    /// sources, so that at worst they are built again.
    pub(super) fn age_rank(&self, path: &str, file: &Option<File>) -> Option<(bool, usize)> {
        let is_text = !file.as_ref()?.bytes.pieces().has_byte(0);
        let saved = self
            .changes
            .get(path)
            .and_then(|change| change.after_blob.as_ref());
        Some((is_text, saved.map_or(0, |blob| blob.number)))
    }
}

fn stage<'a>(
    root: &Path,
    draft: &mut Draft,
    moves: &'a [Move],
    steps: &mut Vec<Step<'a>>,
) -> Result<()> {
    let mut targets = place::Targets::new();
    for step in moves {
        targets.insert(&step.path, &step.to);
    }
    // The two halves of a move have the same first place.
    let mut deleted = BTreeMap::new();
    for Move { path, .. } in moves.iter().filter(|step| step.to.is_none()) {
        deleted.insert(draft.first_place(path).clone(), path.clone());
    }
    for wanted in moves {
        let path = &wanted.path;
        let folder = place::staging_folder(root, path, &targets);
        steps.push(Step {
            wanted,
            destination: root.join(path),
            spare: root.join(folder).join(spare_name(path)),
            irreplaceable: None,
            has_identity: true,
            has_lost_links: false,
        });
        let Some(target) = &wanted.to else {
            continue;
        };
        if wanted.from.is_none() {
            place::check_free(root, path, &targets)?;
        }
        for missing in folders_above(path).filter(|above| above.len() > folder.len()) {
            draft.note_created_folder(missing)?;
        }
        let step = steps.last_mut().expect("one has just been added");
        let written = match deleted.get(draft.first_place(path)) {
            Some(source) if wanted.from.is_none() => step.take_moved(&root.join(source), target),
            _ => step.write_spare(target, wanted.from.as_ref()),
        };
        written.cannot("write", path)?;
    }
    let mut durable = draft.saved_files(&mut targets.keys().copied());
    durable.extend(steps.iter().map(|step| step.spare.clone()));
    disk::sync_all(&durable)
}

/// Staging takes long enough for a person to save a file.
fn check_unchanged(root: &Path, steps: &[Step]) -> std::result::Result<(), Failure> {
    for step in steps {
        let Move { path, from, .. } = step.wanted;
        let is_unchanged = match from {
            Some(file) => disk::holds(&step.destination, file),
            None => {
                disk::entry(root, path).is_ok_and(|entry| entry.is_none_or(|entry| entry.is_dir()))
            }
        };
        if !is_unchanged {
            return Err(Failure::Raced(path.clone()));
        }
    }
    Ok(())
}

fn swap_all(
    root: &Path,
    steps: &[Step],
    notices: &mut Vec<String>,
) -> std::result::Result<(), Failure> {
    let mut failure = None;
    let mut done = 0;
    for step in steps {
        let Move { path, from, to } = step.wanted;
        if let Err(error) = step.swap(root, from, to) {
            failure = Some(match error.kind() {
                ErrorKind::AlreadyExists | ErrorKind::NotFound => Failure::Raced(path.clone()),
                _ => Failure::Refused(describe("write", path, &error)),
            });
            break;
        }
        done += 1;
    }
    let (swapped, waiting) = steps.split_at(done);
    let saved_late = || {
        swapped
            .iter()
            .find(|step| !step.spare_holds(&step.wanted.from))
    };
    let Some(failure) =
        failure.or_else(|| saved_late().map(|step| Failure::Raced(step.wanted.path.clone())))
    else {
        return Ok(());
    };

    waiting.iter().for_each(Step::remove_spare);
    for step in swapped.iter().rev() {
        let Move { path, from, to } = step.wanted;
        step.swap(root, to, from)
            .map_err(|error| Failure::HalfDone(describe("write", path, &error)))?;
        step.discard_or_rescue_spare(notices);
    }
    Err(failure)
}

impl Step<'_> {
    /// A file that is only moved stays the same file, as with `mv`. One that is edited too is written anew, and so is
    /// one that the file system cannot link.
    fn take_moved(&mut self, source: &Path, target: &File) -> io::Result<()> {
        // If it has just gone, the last look before the swap finds that out.
        let Ok(metadata) = fs::symlink_metadata(source) else {
            return self.write_spare(target, None);
        };
        let moved = disk::read_found(source, &metadata)?;
        if moved == *target && fs::hard_link(source, &self.spare).is_ok() {
            return Ok(());
        }
        self.has_lost_links = metadata.nlink() > 1;
        self.write_spare(target, Some(&moved))
    }

    /// The `original`, which is replaced or moved, passes on its identity and its set-id bits. A draft, which may be a
    /// stranger's, can add no such bit.
    fn write_spare(&mut self, target: &File, original: Option<&File>) -> io::Result<()> {
        const SET_ID_BITS: u32 = 0o7000;
        let mut file = target.clone();
        let original = original.filter(|original| !original.is_link() && !target.is_link());
        file.mode &= !SET_ID_BITS | original.map_or(0, |original| original.mode);
        if let Some(original) = original {
            file.identity = original.identity.clone();
        }
        self.has_identity = disk::create_new(&self.spare, &file)?;
        if original.is_some() && self.wanted.from.is_some() {
            let metadata = fs::symlink_metadata(&self.destination).ok();
            self.irreplaceable =
                metadata.filter(|metadata| metadata.nlink() > 1 || !self.has_identity);
        }
        Ok(())
    }

    /// Puts the spare, which holds `to`, in the place of `from`. With the two turned round, it takes that back.
    fn swap(&self, root: &Path, from: &Option<File>, to: &Option<File>) -> io::Result<()> {
        if to.as_ref().is_some_and(|file| !file.is_link()) {
            place::stamp_as_new(&self.spare, &self.destination);
        }
        match (from, to) {
            (_, None) => fs::rename(&self.destination, &self.spare),
            (None, _) => place::move_to_new(&self.spare, root, &self.wanted.path),
            _ => place::exchange(&self.spare, &self.destination),
        }
    }

    /// Writes the new contents into the old file too, and puts that back. Writing in place is not atomic, so it is
    /// done while the old file is out of the way. `rewritten` has what this commit has written to each inode.
    fn restore_inode(
        &self,
        original: &Metadata,
        rewritten: &mut BTreeMap<(u64, u64), File>,
        notices: &mut Vec<String>,
    ) {
        let Move {
            path,
            from: Some(from),
            to: Some(to),
        } = self.wanted
        else {
            return;
        };
        let mut restore = || -> Result<()> {
            if *rewritten
                .entry((original.dev(), original.ino()))
                .or_insert(to.clone())
                != *to
            {
                fail!("another of its names gets other contents");
            }
            let mode = fs::symlink_metadata(&self.destination)
                .cannot("read", path)?
                .mode();
            overwrite(&self.spare, from, to, mode).cannot("write", "the original")?;
            place::stamp_as_new(&self.spare, &self.destination);
            place::exchange(&self.spare, &self.destination).cannot("write", path)
        };
        let has_links = original.nlink() > 1;
        match restore() {
            Ok(()) => {
                self.discard_or_rescue_spare(notices);
                if has_links {
                    notices.push(format!("{path} has other hard links, which change with it"));
                }
            }
            Err(error) => {
                self.remove_spare();
                let loss = if has_links {
                    "its other hard links"
                } else {
                    "its owner, group or attributes"
                };
                notices.push(format!("{path} is a new file now, without {loss}: {error}"));
            }
        }
    }

    fn spare_holds(&self, expected: &Option<File>) -> bool {
        expected
            .as_ref()
            .is_none_or(|file| disk::holds(&self.spare, file))
    }

    /// For new contents that have stood in the file's place for a moment, where someone may have written to them.
    fn discard_or_rescue_spare(&self, notices: &mut Vec<String>) {
        if self.spare_holds(&self.wanted.to) {
            return self.remove_spare();
        }
        let rescued = self
            .spare
            .with_file_name(crate::clock::unique_name("kodr-saved"));
        let kept = if fs::rename(&self.spare, &rescued).is_ok() {
            &rescued
        } else {
            &self.spare
        };
        notices.push(format!(
            "{} was saved while kodr wrote it; that version is in {}",
            self.wanted.path,
            kept.display()
        ));
    }

    fn remove_spare(&self) {
        let _ = fs::remove_file(&self.spare); // A new file's has become the file.
    }
}

fn overwrite(path: &Path, old: &File, new: &File, mode: u32) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    let mut write = |contents: &File| {
        file.rewind()?;
        contents.bytes.pieces().write_to(&mut file)?;
        file.set_len(contents.bytes.len() as u64)
    };
    if let Err(error) = write(new) {
        let _ = write(old); // On a full disk, the old contents still fit.
        return Err(error);
    }
    if file.metadata()?.mode() != mode {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    file.sync_all()
}

/// It depends only on the path, so that what a killed attempt left can be found.
fn spare_name(path: &str) -> String {
    format!(".kodr-{:016x}.tmp", fingerprint(path.as_bytes()))
}

pub fn clear_leftovers(root: &Path, path: &str) {
    let name = spare_name(path);
    for folder in [""].into_iter().chain(folders_above(path)) {
        let _ = fs::remove_file(root.join(folder).join(&name)); // Nearly always there is none.
    }
}
