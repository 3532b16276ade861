//! Choosing the files that go into the first request. Every byte that is added is taken from one `Budget`.

use super::instructions::Section;
use super::layout::Layout;
use super::rank::{Ranking, is_test};
use super::read::{read_or_skip, regular_file};
use super::scan::{Entry, OVER_BUDGET, Requested, State};
use super::terms::Terms;
use super::{MAX_REQUESTED_BYTES, Request, excerpt, instructions};
use crate::message::Message;
use crate::settings::ContextSettings;
use crate::sort;
use crate::text::encoding::from_utf16;
use crate::text::{decode, head};
use crate::tokens::Budget;
use crate::workspace::{Workspace, secret_files};
use crate::{keys, redact};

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
    workspace: &'a mut Workspace,
    budget: Budget,
    /// For the instructions of deeper folders. It does not shrink, so that they are cut alike for every file.
    instructions_budget: Budget,
    /// The conversation so far.
    earlier: &'a [Message],
    settings: ContextSettings,
    layout: Layout,
    is_small_model: bool,
    has_test: bool,
    terms: Terms,
    /// Of each term, once the files have been ranked.
    idf: Vec<f32>,
    pub entries: Vec<Entry>,
    pub text: String,
    /// The parts of `text` that hold an attachment which no tool can read.
    pub out_of_reach: Vec<String>,
    /// Tests that are set apart, to go after the other files.
    pub tests: String,
    /// Files that match the prompt but found no room.
    pub next_best: Vec<usize>,
    pub reached_rank_limit: bool,
}

/// A file that has been read for packing.
struct Loaded<'a> {
    index: usize,
    /// Its start, or all of it.
    bytes: &'a [u8],
    size: u64,
    /// The user gave this secret file with `--file`, so its values are what they want the model to see.
    is_disclosed: bool,
}

impl<'a> Packer<'a> {
    pub fn new(
        workspace: &'a mut Workspace,
        entries: Vec<Entry>,
        budget: Budget,
        request: Request,
        query: &str,
        earlier: &'a [Message],
    ) -> Packer<'a> {
        Packer {
            workspace,
            budget,
            instructions_budget: budget,
            earlier,
            settings: request.settings,
            layout: if request.has_tools {
                Layout::Tags
            } else {
                Layout::Fences
            },
            terms: Terms::of(query),
            idf: Vec::new(),
            entries,
            text: String::new(),
            out_of_reach: Vec::new(),
            tests: String::new(),
            is_small_model: request.is_small_model,
            has_test: !request.about_test.is_empty(),
            next_best: Vec::new(),
            reached_rank_limit: false,
        }
    }

    /// Packs what the user asked for, attachments first. Each gets an equal share of the room, and the smallest go
    /// first, so that what they do not need is left to the rest.
    pub fn pack_requested(&mut self, mut requested: Vec<Requested>) {
        sort::by_key(&mut requested, |(index, attachment)| match attachment {
            Some(attachment) => (false, Some(attachment.bytes.len() as u64)),
            None => (true, self.size_of(*index)),
        });
        let mut buffer = Vec::new();
        for (position, &(index, attachment)) in requested.iter().enumerate() {
            let is_peer = |(_, other): &&Requested| other.is_some() == attachment.is_some();
            let share = self
                .budget
                .divided_by(requested[position..].iter().filter(is_peer).count());
            if let Some(attachment) = attachment {
                let file = Loaded {
                    index,
                    bytes: &attachment.bytes,
                    size: attachment.bytes.len() as u64,
                    is_disclosed: secret_files::is_secret(&attachment.name, false),
                };
                let start = self.text.len();
                self.add(file, share, "given with --file");
                let readable = regular_file(self.workspace, &attachment.name)
                    .and_then(|path| self.workspace.read_start(&path, 8192, &mut buffer));
                if readable.is_err() && self.text.len() > start {
                    self.out_of_reach.push(self.text[start..].to_owned());
                }
            } else if let Some(file) = self.load_to_send(index, MAX_REQUESTED_BYTES, &mut buffer) {
                let reason = if self.has_test {
                    "named in the prompt or by the test"
                } else {
                    "named in the prompt"
                };
                self.add(file, share, reason);
            }
        }
    }

    fn size_of(&self, index: usize) -> Option<u64> {
        let path = regular_file(self.workspace, &self.entries[index].path).ok()?;
        let (_, size) = self.workspace.open(&path).ok()?;
        Some(size)
    }

    /// Packs the rest: all of it if it fits, otherwise the best matches, or with no match the first in sorted order.
    pub fn pack_candidates(&mut self) {
        let mut candidates: Vec<usize> = (0..self.entries.len()).collect();
        candidates.retain(|index| self.entries[*index].is_candidate && self.is_unpacked(*index));
        let mut buffer = Vec::new();
        let all_fit = self.all_fit(&candidates, &mut buffer);
        let mut ranked = if all_fit {
            Vec::new()
        } else {
            self.rank(&mut buffer)
        };
        let has_match = !ranked.is_empty();
        // The files that a failure names match its words best of all, and are no measure for what the task is about.
        if self.has_test {
            ranked.retain(|(index, _)| self.is_unpacked(*index));
        }
        // Reading has shown that some are no text.
        candidates.retain(|index| self.is_unpacked(*index));

        if has_match {
            for index in candidates {
                self.entries[index].reason = "no match with the prompt".into();
            }
            return self.pack_ranked(&ranked, &mut buffer);
        }
        let reason = if all_fit {
            "the workspace fits"
        } else {
            "sorted order"
        };
        for index in candidates {
            if (all_fit || self.has_budget())
                && let Some(file) = self.load_to_send(index, MAX_RANKED_FILE_BYTES, &mut buffer)
            {
                self.add(file, self.budget, reason);
            }
        }
    }

    /// A file's share of the room follows its chance of being the right one, which falls steeply with its score.
    fn pack_ranked(&mut self, ranked: &[(usize, f32)], buffer: &mut Vec<u8>) {
        let Some(&(_, best)) = ranked.first() else {
            return;
        };
        let mut chances = Vec::new();
        for (_, score) in ranked.iter().take(MAX_RANKED_PACKED) {
            if *score >= best * RELEVANT_SHARE {
                chances.push((score / best).powi(3));
            }
        }
        for (place, &(index, _)) in ranked.iter().enumerate() {
            if !self.is_unpacked(index) {
                continue;
            }
            let is_relevant = place < chances.len();
            let reason = if is_relevant {
                OVER_BUDGET
            } else {
                "weak match with the prompt"
            };
            self.entries[index].reason = reason.into();
            if is_relevant
                && self.has_budget()
                && let Some(file) = self.load_to_send(index, MAX_RANKED_FILE_BYTES, buffer)
            {
                let by_chance = GENEROSITY * chances[place] / chances[place..].iter().sum::<f32>();
                let smallest = SMALLEST_EXCERPT as f32 / self.budget.bytes as f32;
                let share = self.budget.scaled(by_chance.max(smallest).min(1.0));
                self.add(file, share, &format!("rank {} for the prompt", place + 1));
            }
            if self.is_unpacked(index) && self.next_best.len() < NEXT_BEST {
                self.next_best.push(index);
            }
        }
    }

    fn is_unpacked(&self, index: usize) -> bool {
        self.entries[index].state == State::Listed
    }

    fn has_budget(&self) -> bool {
        self.budget.bytes.min(3 * self.budget.tokens) > SMALLEST_EXCERPT
    }

    fn all_fit(&mut self, candidates: &[usize], buffer: &mut Vec<u8>) -> bool {
        let mut budget = self.budget;
        let limit = self.settings.max_file_bytes;
        for &index in candidates {
            let Some(file) = self.load(index, MAX_RANKED_FILE_BYTES, buffer) else {
                continue;
            };
            let text = decode(file.bytes);
            let full_size = (file.size > limit as u64).then_some(file.size);
            if !budget.take(&self.layout.wrap(
                &self.entries[index].path,
                head(&text, limit),
                full_size,
            )) {
                return false;
            }
        }
        true
    }

    /// Named files are ranked too, as the measure for the others: beside a named file, weak matches are left out.
    fn rank(&mut self, buffer: &mut Vec<u8>) -> Vec<(usize, f32)> {
        if self.terms.stems.is_empty() {
            return Vec::new();
        }
        let mut ranking = Ranking::new(&self.terms);
        let mut bytes_read = 0;
        for (index, entry) in self.entries.iter_mut().enumerate() {
            if !entry.is_candidate {
                continue;
            }
            if bytes_read > MAX_RANKED_BYTES || crate::os::interrupted() {
                self.reached_rank_limit = true;
                break;
            }
            if read_or_skip(self.workspace, entry, MAX_RANKED_FILE_BYTES, buffer).is_some() {
                ranking.add(index, &entry.path, &from_utf16(buffer));
            }
            bytes_read += buffer.len();
        }
        self.idf = ranking.idf();
        ranking.best_first()
    }

    /// With an editor's unsaved text, which is too costly to ask for in the files that are only ranked.
    fn load_to_send<'b>(
        &mut self,
        index: usize,
        limit: usize,
        buffer: &'b mut Vec<u8>,
    ) -> Option<Loaded<'b>> {
        self.workspace.look_in_editor(&self.entries[index].path);
        self.load(index, limit, buffer)
    }

    fn load<'b>(
        &mut self,
        index: usize,
        limit: usize,
        buffer: &'b mut Vec<u8>,
    ) -> Option<Loaded<'b>> {
        let size = read_or_skip(self.workspace, &mut self.entries[index], limit, buffer)?;
        Some(Loaded {
            index,
            bytes: buffer,
            size,
            is_disclosed: false,
        })
    }

    /// Adds the whole file if its `share` holds it, and otherwise an excerpt.
    fn add(&mut self, file: Loaded, mut share: Budget, reason: &str) {
        let path = self.entries[file.index].path.clone();
        if self.layout == Layout::Fences {
            // In a long conversation without tools, each turn would otherwise send the same files again.
            if self.workspace.seen.is_whole(&path, file.bytes) {
                return self.entries[file.index].settle(
                    State::Packed,
                    0,
                    "already in the conversation",
                );
            }
            self.add_instructions_for(&path);
            share.bytes = share.bytes.min(self.budget.bytes);
            share.tokens = share.tokens.min(self.budget.tokens);
        }
        let text = match file.is_disclosed {
            true => keys::redact(decode(file.bytes)),
            false => redact::text(decode(file.bytes)),
        };
        let whole = self.layout.wrap(&path, &text, None);
        let is_whole = file.size <= self.settings.max_file_bytes.min(file.bytes.len()) as u64
            && share.holds(&whole);
        let wrapped = if is_whole {
            self.entries[file.index].settle(State::Packed, file.bytes.len(), reason);
            whole
        } else {
            share.spend(&self.layout.wrap(&path, "x", Some(file.size)));
            let part = self.excerpt(&text, share.at_most(self.settings.max_file_bytes));
            if part.is_empty() {
                self.entries[file.index].reason = OVER_BUDGET.into();
                return;
            }
            self.entries[file.index].settle(State::Truncated, part.len(), reason);
            self.layout.wrap(&path, &part, Some(file.size))
        };
        // An attachment may lie outside the workspace, where nothing can be written anyway.
        if let Ok(path) = self.workspace.resolve(&path) {
            self.workspace
                .seen
                .note_lines(&path, file.bytes, 0..0, is_whole);
        }
        self.budget.spend(&wrapped);
        // A model without tools copies out each file that is shown in the form of its reply, and would the tests too.
        if self.layout == Layout::Fences && self.has_test && is_test(&path) {
            self.tests += &wrapped.replacen(
                &path,
                &format!("The test {path} is right, and must not change:"),
                1,
            );
        } else {
            self.text += &wrapped;
        }
    }

    fn excerpt(&self, text: &str, budget: Budget) -> String {
        excerpt::matching(text, &self.terms, &self.idf, budget, self.is_small_model)
            .unwrap_or_else(|| budget.head(text).to_owned())
    }

    /// A model without tools gets no result that a folder's instructions could come with, so they go before its files.
    fn add_instructions_for(&mut self, path: &str) {
        let Ok(path) = self.workspace.resolve(path) else {
            return;
        };
        if self.settings.no_agents_md {
            return;
        }
        let is_sent = |section: &Section| {
            let is_packed = |entry: &Entry| entry.path == section.entry.path && entry.bytes > 0;
            self.entries.iter().any(is_packed) || section.is_in(self.earlier)
        };
        let mut sections = instructions::for_path(self.workspace, &path, self.instructions_budget);
        sections.retain(|section| !is_sent(section));
        for Section { text, entry } in sections {
            if !self.budget.take(&format!("{text}\n\n")) {
                self.workspace
                    .notify(format!("{} is left out: the budget is spent", entry.path));
                continue;
            }
            self.text += &format!("{text}\n\n");
            match self
                .entries
                .iter_mut()
                .find(|other| other.path == entry.path)
            {
                Some(other) => *other = entry,
                None => self.entries.push(entry),
            }
        }
    }
}
