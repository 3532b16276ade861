//! Moved files. In the draft a move is a deletion and a creation, so apply and undo need nothing new. Pairing the two
//! again keeps the diff short, keeps `--only` from taking half of a move, and lets the user's edits follow the file.

use super::apply::{self, Direction};
use super::commit::Move;
use super::disk::{File, same_contents};
use super::draft::{Change, Draft, diff_of};
use super::draft_log::Entry;
use super::merge::merge_change;
use super::walk::is_within;
use super::{Workspace, folders};
use crate::diff::{self, Diff};
use crate::error::Result;
use crate::text::encoding::{Utf16, from_utf16};
use crate::text::folders_above;
use crate::text::pieces::Pieces;
use std::collections::BTreeSet;

pub struct Rename<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub before: &'a File,
    /// It may have been edited since.
    pub after: &'a File,
}

impl Draft {
    /// The recorded moves that still hold: the old path is deleted, and the new one is created.
    pub fn renames(&self) -> Vec<Rename<'_>> {
        let mut renames = Vec::new();
        let mut sources = BTreeSet::new();
        for (to, from) in &self.moved_from {
            if let (Some(old), Some(new)) = (self.changes.get(from), self.changes.get(to))
                && let ((Some(before), None), (None, Some(after))) =
                    ((&old.before, &old.after), (&new.before, &new.after))
                && sources.insert(from.as_str())
            {
                renames.push(Rename {
                    from,
                    to,
                    before,
                    after,
                });
            }
        }
        renames
    }

    pub fn diff(&self) -> Diff {
        // `patch` could not make a folder where a file has yet to move away, and neither it nor git renames a link.
        let folders: BTreeSet<&str> = self
            .effective()
            .flat_map(|(path, _)| folders_above(path))
            .collect();
        let mut renames = self.renames();
        renames.retain(|rename| {
            !folders.contains(rename.from) && !rename.before.is_link() && !rename.after.is_link()
        });

        let renamed: BTreeSet<&str> = renames
            .iter()
            .flat_map(|rename| [rename.from, rename.to])
            .collect();
        let others = self.effective().filter(|(path, _)| !renamed.contains(path));
        let mut diff = diff_of(others.map(|(path, change)| (path, &change.before, &change.after)));
        for rename in &renames {
            diff.append(rename.diff());
        }
        diff
    }

    /// Adds to `paths` the other half of each move that they have one half of. That holds where a path is used again
    /// too, as in a swap, or the moved file would be overwritten and be nowhere.
    pub fn complete_renames(&self, paths: &mut BTreeSet<String>) {
        let is_changed = |path: &String| {
            let change = self.changes.get(path);
            change.is_some_and(|change| change.before != change.after)
        };
        loop {
            let count = paths.len();
            for (to, from) in &self.moved_from {
                if (paths.contains(from) || paths.contains(to))
                    && is_changed(from)
                    && is_changed(to)
                {
                    paths.extend([from.clone(), to.clone()]);
                }
            }
            if paths.len() == count {
                return;
            }
        }
    }

    /// Where the file at `path` was before any move.
    pub(super) fn first_place<'a>(&'a self, path: &'a String) -> &'a String {
        self.moved_from.get(path).unwrap_or(path)
    }

    /// After several moves, the first place counts.
    fn note_move(&mut self, from: &str, to: &str) -> Result<()> {
        let was_there_at_start = self
            .changes
            .get(from)
            .is_some_and(|change| change.before.is_some());
        let earlier = self.moved_from.get(from).filter(|_| !was_there_at_start);
        let from = earlier.map_or(from, String::as_str).to_owned();
        self.record(Entry::Moved {
            from,
            to: to.to_owned(),
        })
    }
}

impl Rename<'_> {
    pub fn diff(&self) -> Diff {
        let of = |before: &[u8], after: &[u8]| {
            let (before, after) = (
                Some((Pieces::one(before), self.before.git_mode())),
                Some((Pieces::one(after), self.after.git_mode())),
            );
            diff::rename(self.from, self.to, before, after)
        };
        let (before, after) = (&self.before.bytes, &self.after.bytes);
        let mut diff = of(before, after);
        if Utf16::of(before).or(Utf16::of(after)).is_some() {
            diff.decoded = Some(of(&from_utf16(before), &from_utf16(after)).text);
        }
        diff
    }
}

/// A move that is about to be made: of one file, or of all in a folder.
#[derive(Default)]
pub struct Relocation {
    /// The old path, the new one, and the file.
    pub files: Vec<(String, String, File)>,
    /// The old path and the new one. Each comes before those inside it.
    pub folders: Vec<(String, String)>,
    /// What stays where it is, and so keeps the folders above it there too.
    pub left_behind: Vec<String>,
}

impl Relocation {
    /// Whether the file at `path` is copied instead. Without its .gitignore, what stays would be sent and committed.
    pub fn keeps(&self, path: &str) -> bool {
        let folder = path.strip_suffix("/.gitignore");
        folder.is_some_and(|folder| self.leaves_something_in(folder))
    }

    fn leaves_something_in(&self, folder: &str) -> bool {
        self.left_behind.iter().any(|path| is_within(path, folder))
    }
}

impl Workspace {
    /// Where edits are written as they come, all of the files move or none.
    pub fn relocate(&mut self, relocation: &Relocation) -> Result<()> {
        let mut moves = Vec::new();
        for (from, to, file) in &relocation.files {
            moves.push(Move {
                path: to.clone(),
                from: None,
                to: Some(file.clone()),
            });
            if !relocation.keeps(from) {
                self.draft.note_move(from, to)?;
                moves.push(Move {
                    path: from.clone(),
                    from: Some(file.clone()),
                    to: None,
                });
            }
        }
        self.change_all(moves)?;
        for (from, to, _) in &relocation.files {
            self.seen.note_move(from, to);
        }

        for (from, to) in &relocation.folders {
            self.draft
                .note_move(&format!("{from}/"), &format!("{to}/"))?;
            self.draft.note_added_folder(to)?;
            let stays = relocation.leaves_something_in(from);
            if !stays && (self.root.join(from).is_dir() || self.draft.added_folders.contains(from))
            {
                self.draft.note_removed_folder(from)?;
            }
        }
        if self.writes_through {
            folders::relocate(self, &relocation.folders)?;
        }
        Ok(())
    }

    /// If the user has edited a file at the place that it is about to leave, the edit goes with it. This gives the
    /// changes that then replace the draft's, the destination's first. An edit that overlaps the draft's own is left to
    /// be reported as a conflict.
    pub fn edits_to_carry(&self, direction: Direction) -> Result<Vec<[(String, Change); 2]>> {
        let mut carried = Vec::new();
        for rename in self.draft.renames() {
            let (source, destination) = match direction {
                Direction::Apply => (rename.from, rename.to),
                Direction::Undo | Direction::Withdraw => (rename.to, rename.from),
            };
            let leaving = &self.draft.changes[source];
            let expected = apply::sides(leaving, direction).0;
            let current = self.users_file(source)?;
            let is_untouched = current == *expected || same_contents(&current, &leaving.replaced);
            if current.is_none() || is_untouched || self.users_file(destination)?.is_some() {
                continue;
            }
            let wanted = apply::sides(&self.draft.changes[destination], direction).1;
            let merged = merge_change(expected, wanted, &current);
            let change = |from, to| match direction {
                Direction::Apply => Change::new(from, to),
                Direction::Undo | Direction::Withdraw => Change::new(to, from),
            };
            if merged.conflict.is_none() {
                carried.push([
                    (destination.to_owned(), change(None, merged.file)),
                    (source.to_owned(), change(current, None)),
                ]);
            }
        }
        Ok(carried)
    }
}
