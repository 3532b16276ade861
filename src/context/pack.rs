//! Choosing the files that go into the first request. Every byte that is added is taken from one `Budget`.

use super::rank::Ranking;
use super::scan::{Entry, State};
use super::terms::Terms;
use super::{Attachment, MAX_REQUESTED_BYTES, excerpt};
use crate::error::Result;
use crate::fail;
use crate::text::{decode, looks_binary};
use crate::tokens::Budget;
use crate::workspace::Workspace;

/// How much of one file is ranked, and how much of all files together.
const MAX_RANKED_FILE_BYTES: usize = 1 << 20;
pub const MAX_RANKED_BYTES: usize = 512 << 20;
/// A file that scores less than this share of the best one is not worth its tokens.
const RELEVANT_SHARE: f32 = 0.2;
/// Less of a file than this tells the model nothing.
const SMALLEST_EXCERPT: usize = 600;
/// A file may take more than its share, since many of those after it are small and will not need theirs.
const GENEROSITY: f32 = 2.1;
const MAX_RANKED_PACKED: usize = 24;
const NEXT_BEST: usize = 8;

pub struct Packer<'a> {
    pub workspace: &'a mut Workspace,
    pub entries: Vec<Entry>,
    pub budget: Budget,
    pub max_file_bytes: usize,
    /// Show files in the form in which a model without tools is to write them. Small models copy what they see.
    pub in_fences: bool,
    pub terms: Terms,
    pub rarities: Vec<f32>,
    pub text: String,
    /// Files that match the prompt but found no room.
    pub next_best: Vec<usize>,
    pub reached_rank_limit: bool,
}

impl Packer<'_> {
    /// Packs what the user asked for. Each gets an equal share of the room, and leaves what it does not need to the rest.
    pub fn pack_requested(&mut self, mut requested: Vec<(usize, Option<&Attachment>)>) {
        let workspace = &*self.workspace;
        let size_of = |path: &str| {
            Some(
                workspace
                    .open(
                        &workspace
                            .resolve(path)
                            .ok()
                            .filter(|path| workspace.is_file(path))?,
                    )
                    .ok()?
                    .1,
            )
        };
        requested.sort_by_cached_key(|(index, attachment)| match attachment {
            Some(attachment) => (false, Some(attachment.bytes.len() as u64)),
            None => (true, size_of(&self.entries[*index].path)),
        });
        let mut buffer = Vec::new();
        for (position, (index, attachment)) in requested.iter().enumerate() {
            let peers = requested[position..]
                .iter()
                .filter(|(_, other)| other.is_some() == attachment.is_some())
                .count();
            let share = self.budget.divided_by(peers);
            if let Some(attachment) = attachment {
                self.add(
                    *index,
                    &attachment.bytes,
                    attachment.bytes.len() as u64,
                    share,
                    "given with --file".into(),
                );
            } else if let Some(size) = read_text(
                self.workspace,
                &mut self.entries[*index],
                MAX_REQUESTED_BYTES,
                &mut buffer,
            ) {
                self.add(*index, &buffer, size, share, "named in the prompt".into());
            }
        }
    }

    /// Packs the rest: all of it if it fits, otherwise the best matches, or with no match the first in sorted order.
    pub fn pack_candidates(&mut self) {
        let is_open = |index: &usize| {
            self.entries[*index].is_candidate && self.entries[*index].state == State::Listed
        };
        let candidates: Vec<usize> = (0..self.entries.len()).filter(is_open).collect();
        let mut buffer = Vec::new();
        let fits = self.all_fit(&candidates, &mut buffer);
        let ranked = if fits {
            Vec::new()
        } else {
            self.rank(&mut buffer)
        };
        for index in candidates {
            if self.entries[index].state != State::Listed {
                continue; // Reading it has shown that it is no text.
            } else if !ranked.is_empty() {
                self.entries[index].reason = "no match with the prompt".into();
            } else if (fits || self.has_budget())
                && let Some(size) = self.load(index, &mut buffer)
            {
                self.add(
                    index,
                    &buffer,
                    size,
                    self.budget,
                    if fits {
                        "the workspace fits"
                    } else {
                        "sorted order"
                    }
                    .into(),
                );
            }
        }
        self.pack_ranked(&ranked, &mut buffer);
    }

    /// A file's share of the room follows its chance of being the right one, which falls steeply with its score.
    fn pack_ranked(&mut self, ranked: &[(usize, f32)], buffer: &mut Vec<u8>) {
        let best = ranked.first().map_or(0.0, |(_, score)| *score);
        let relevant = ranked
            .iter()
            .take(MAX_RANKED_PACKED)
            .take_while(|(_, score)| *score >= best * RELEVANT_SHARE);
        let chances: Vec<f32> = relevant.map(|(_, score)| (score / best).powi(3)).collect();
        for (place, &(index, _)) in ranked.iter().enumerate() {
            if self.entries[index].state != State::Listed {
                continue;
            }
            self.entries[index].reason = if place < chances.len() {
                "over the budget"
            } else {
                "weak match with the prompt"
            }
            .into();
            if let Some(chance) = chances.get(place).filter(|_| self.has_budget())
                && let Some(size) = self.load(index, buffer)
            {
                let share = GENEROSITY * chance / chances[place..].iter().sum::<f32>();
                let budget = self.budget.scaled(
                    share
                        .max(SMALLEST_EXCERPT as f32 / self.budget.bytes as f32)
                        .min(1.0),
                );
                self.add(
                    index,
                    buffer,
                    size,
                    budget,
                    format!("rank {} for the prompt", place + 1),
                );
            }
            if self.entries[index].state == State::Listed && self.next_best.len() < NEXT_BEST {
                self.next_best.push(index);
            }
        }
    }

    fn has_budget(&self) -> bool {
        self.budget.bytes.min(3 * self.budget.tokens) > SMALLEST_EXCERPT
    }

    fn all_fit(&mut self, candidates: &[usize], buffer: &mut Vec<u8>) -> bool {
        let mut budget = self.budget;
        candidates.iter().all(|&index| {
            let Some(size) = self.load(index, buffer) else {
                return true;
            };
            let text = decode(buffer);
            let cut = size > self.max_file_bytes as u64;
            budget.take(&wrap(
                self.in_fences,
                &self.entries[index].path,
                crate::text::head(&text, self.max_file_bytes),
                cut.then_some(size),
            ))
        })
    }

    /// Named files are ranked too, as the measure for the others: beside a named file, weak matches are left out.
    fn rank(&mut self, buffer: &mut Vec<u8>) -> Vec<(usize, f32)> {
        if self.terms.stems.is_empty() {
            return Vec::new();
        }
        let (mut ranking, mut total) = (Ranking::new(&self.terms), 0);
        for (index, entry) in self
            .entries
            .iter_mut()
            .enumerate()
            .filter(|(_, entry)| entry.is_candidate)
        {
            if total > MAX_RANKED_BYTES || crate::os::interrupted() {
                self.reached_rank_limit = true;
                break;
            }
            if read_text(self.workspace, entry, MAX_RANKED_FILE_BYTES, buffer).is_some() {
                ranking.add(index, &entry.path, buffer);
            }
            total += buffer.len();
        }
        self.rarities = ranking.rarities();
        ranking.best_first()
    }

    fn load(&mut self, index: usize, buffer: &mut Vec<u8>) -> Option<u64> {
        read_text(
            self.workspace,
            &mut self.entries[index],
            MAX_RANKED_FILE_BYTES,
            buffer,
        )
    }

    fn add(&mut self, index: usize, bytes: &[u8], size: u64, share: Budget, reason: String) {
        let (entry, text) = (&mut self.entries[index], decode(bytes));
        // In a long conversation without tools, each turn would otherwise send the same files again.
        if self.in_fences && self.workspace.seen.is_whole(&entry.path, bytes) {
            (entry.state, entry.reason) = (State::Packed, "already in the conversation".into());
            return;
        }
        let whole = wrap(self.in_fences, &entry.path, &text, None);
        let (state, length, wrapped) =
            if size <= self.max_file_bytes.min(bytes.len()) as u64 && share.holds(&whole) {
                if let Ok(path) = self.workspace.resolve(&entry.path) {
                    self.workspace.seen.note_whole(&path, bytes);
                }
                (State::Packed, bytes.len(), whole)
            } else {
                let mut budget = share;
                budget.spend(&wrap(self.in_fences, &entry.path, "x", Some(size)));
                let budget = budget.at_most(self.max_file_bytes);
                let part = excerpt::matching(&text, &self.terms, &self.rarities, budget)
                    .unwrap_or_else(|| budget.head(&text).to_owned());
                if part.is_empty() {
                    entry.reason = "over the budget".into();
                    return;
                }
                if let Ok(path) = self.workspace.resolve(&entry.path) {
                    self.workspace.seen.note_lines(&path, bytes, 0..0, false);
                }
                (
                    State::Truncated,
                    part.len(),
                    wrap(self.in_fences, &entry.path, &part, Some(size)),
                )
            };
        self.budget.spend(&wrapped);
        self.text += &wrapped;
        (entry.state, entry.bytes, entry.reason) = (state, length as u32, reason.into());
    }
}

/// Reads the start of a file and gives its full size. If it is not text for a model, the entry says why.
fn read_text(
    workspace: &Workspace,
    entry: &mut Entry,
    limit: usize,
    buffer: &mut Vec<u8>,
) -> Option<u64> {
    let mut read = || -> Result<u64> {
        let resolved = if entry.is_candidate {
            None
        } else {
            Some(workspace.resolve(&entry.path)?)
        };
        if resolved
            .as_ref()
            .is_some_and(|path| !workspace.is_file(path))
        {
            fail!("not a regular file");
        }
        let size = workspace.read_start(resolved.as_ref().unwrap_or(&entry.path), limit, buffer)?;
        if looks_binary(buffer) {
            fail!("binary or UTF-16")
        } else {
            Ok(size)
        }
    };
    read()
        .map_err(|error| {
            (entry.state, entry.reason, entry.is_candidate) =
                (State::Skipped, error.message.into(), false)
        })
        .ok()
}

/// `full_size` is given for a file that is not whole.
fn wrap(in_fences: bool, path: &str, text: &str, full_size: Option<u64>) -> String {
    if in_fences {
        return fenced(path, text, full_size);
    }
    let flag = full_size.map_or(String::new(), |size| {
        format!(" truncated=\"only a part of its {size} bytes\"")
    });
    format!(
        "<file path=\"{path}\"{flag}>\n{text}{}</file>\n",
        if text.is_empty() || text.ends_with('\n') {
            ""
        } else {
            "\n"
        }
    )
}

fn fenced(path: &str, text: &str, full_size: Option<u64>) -> String {
    let note = full_size.map_or(String::new(), |size| {
        format!(" (only a part of its {size} bytes)")
    });
    // Longer than any fence in the file itself.
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    let ending = path.rsplit_once('.').map_or("", |(_, ending)| ending);
    let text = text.replace("\r\n", "\n");
    format!(
        "{path}{note}\n{fence}{ending}\n{}\n{fence}\n\n",
        text.trim_end()
    )
}
