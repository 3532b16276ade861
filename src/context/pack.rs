//! Choosing the files that go into the first request. Every byte that is added is taken from one `Budget`.

mod ranked;

use super::excerpt::{self, Excerpt, Reader};
use super::instructions::Section;
use super::layout::Layout;
use super::matches::Matches;
use super::rank::is_test;
use super::read::{read_or_skip, regular_file};
use super::scan::{Entry, OVER_BUDGET, Requested, State};
use super::terms::Terms;
use super::{Attachment, MAX_REQUESTED_BYTES, Request, instructions, pointers};
use crate::message::Message;
use crate::settings::ContextSettings;
use crate::sort;
use crate::text::{decode, head};
use crate::tokens::Budget;
use crate::workspace::{Workspace, secret_files};
use crate::{keys, redact};
use std::borrow::Cow;

/// How much of one file is ranked, and how much of all files together.
const MAX_RANKED_FILE_BYTES: usize = 1 << 20;
pub const MAX_RANKED_BYTES: usize = 512 << 20;
/// Less of a file than this tells the model nothing.
const SMALLEST_EXCERPT: usize = 600;
/// Of each term, until ranking has shown how rare it is.
const USUAL_WEIGHT: f32 = 2.0;

pub struct Packer<'a> {
    workspace: &'a mut Workspace,
    budget: Budget,
    /// For the instructions of deeper folders. It does not shrink, so that they are cut alike for every file.
    instructions_budget: Budget,
    /// The conversation so far.
    earlier: &'a [Message],
    settings: ContextSettings,
    reader: Reader,
    has_test: bool,
    /// The prompt, and what the test printed, with `/` for each `\`, as in a path from Windows.
    query: String,
    terms: Terms,
    /// What each term says about a file that has it.
    weights: Vec<f32>,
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

impl<'a> Loaded<'a> {
    /// As the model may see it.
    fn text(&self) -> Cow<'a, str> {
        self.without_cut_end(match self.is_disclosed {
            true => keys::redact(decode(self.bytes)),
            false => redact::text(decode(self.bytes)),
        })
    }

    /// Where reading stopped early, the text may end in half of a secret, which nothing would recognise.
    fn without_cut_end(&self, blanked: Cow<'a, str>) -> Cow<'a, str> {
        if self.size <= self.bytes.len() as u64 {
            return blanked;
        }
        let kept = head(&blanked, blanked.len().saturating_sub(redact::MARGIN));
        kept.to_owned().into()
    }
}

fn holds_excerpt(budget: Budget) -> bool {
    budget.bytes.min(3 * budget.tokens) > SMALLEST_EXCERPT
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
        let terms = Terms::of(query);
        Packer {
            workspace,
            budget,
            instructions_budget: budget,
            earlier,
            settings: request.settings,
            reader: Reader {
                layout: if request.has_tools {
                    Layout::Tags
                } else {
                    Layout::Fences
                },
                is_small_model: request.is_small_model,
            },
            query: query.replace('\\', "/"),
            weights: terms.weights(&|_| USUAL_WEIGHT),
            terms,
            entries,
            text: String::new(),
            out_of_reach: Vec::new(),
            tests: String::new(),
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
        let mut is_crowded = false;
        for (position, &(index, attachment)) in requested.iter().enumerate() {
            let is_peer = |(_, other): &&Requested| other.is_some() == attachment.is_some();
            let peers = requested[position..].iter().filter(is_peer).count();
            let share = self.budget.divided_by(peers);
            // A long traceback names so many files that each would get a scrap. Ranking chooses among them.
            if attachment.is_none() && self.entries[index].is_candidate {
                is_crowded |= peers > 1
                    && !holds_excerpt(share)
                    && self.size_of(index) > Some(share.bytes as u64);
                if is_crowded {
                    continue;
                }
            }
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
    pub fn pack_candidates(&mut self, attachments: &[Attachment]) {
        let mut candidates: Vec<usize> = (0..self.entries.len()).collect();
        candidates.retain(|index| self.entries[*index].is_candidate && self.is_unpacked(*index));
        let mut buffer = Vec::new();
        let all_fit = self.all_fit(&candidates, &mut buffer);
        if !all_fit {
            self.add_logs_to_query(attachments);
            self.choose_terms_for_ranking();
            let shortlist = self.rank();
            if !shortlist.is_empty() {
                return self.pack_ranked(shortlist);
            }
        }
        // Reading has shown that some are no text.
        candidates.retain(|index| self.is_unpacked(*index));
        let reason = if all_fit {
            "the workspace fits"
        } else {
            "sorted order"
        };
        for index in candidates {
            if (all_fit || holds_excerpt(self.budget))
                && let Some(file) = self.load_to_send(index, MAX_RANKED_FILE_BYTES, &mut buffer)
            {
                self.add(file, self.budget, reason);
            }
        }
    }

    fn is_unpacked(&self, index: usize) -> bool {
        self.entries[index].state == State::Listed
    }

    fn all_fit(&mut self, candidates: &[usize], buffer: &mut Vec<u8>) -> bool {
        let mut budget = self.budget;
        let limit = self.settings.file_limit();
        for &index in candidates {
            let Some(file) = self.load(index, MAX_RANKED_FILE_BYTES, buffer) else {
                continue;
            };
            let text = decode(file.bytes);
            if !budget.take(&self.wrap(&file, head(&text, limit), file.size <= limit as u64)) {
                return false;
            }
        }
        true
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
        if self.is_in_conversation(&file) {
            return;
        }
        self.add_instructions_for(file.index);
        share.bytes = share.bytes.min(self.budget.bytes);
        share.tokens = share.tokens.min(self.budget.tokens);
        let (text, limit) = (file.text(), self.settings.file_limit());
        if file.size <= limit.min(file.bytes.len()) as u64
            && share.holds(&self.wrap(&file, &text, true))
        {
            return self.put(&file, &text, true, reason);
        }
        share.spend(&self.wrap(&file, "x", false));
        let part = self.excerpt(file.index, &text, share.at_most(limit));
        if part.is_empty() {
            self.entries[file.index].reason = OVER_BUDGET.into();
        } else {
            self.put(&file, &part, false, reason);
        }
    }

    /// In a long conversation without tools, each turn would otherwise send the same files again.
    fn is_in_conversation(&mut self, file: &Loaded) -> bool {
        let entry = &mut self.entries[file.index];
        let is_there = self.reader.layout == Layout::Fences
            && self.workspace.seen.is_whole(&entry.path, file.bytes);
        if is_there {
            entry.settle(State::Packed, 0, "already in the conversation");
        }
        is_there
    }

    fn wrap(&self, file: &Loaded, text: &str, is_whole: bool) -> String {
        let full_size = (!is_whole).then_some(file.size);
        self.reader
            .layout
            .wrap(&self.entries[file.index].path, text, full_size)
    }

    /// Writes `text`, which is the file or a part of it, into the request.
    fn put(&mut self, file: &Loaded, text: &str, is_whole: bool, reason: &str) {
        let wrapped = self.wrap(file, text, is_whole);
        let entry = &mut self.entries[file.index];
        match is_whole {
            true => entry.settle(State::Packed, file.bytes.len(), reason),
            false => entry.settle(State::Truncated, text.len(), reason),
        }
        let path = entry.path.clone();
        // An attachment may lie outside the workspace, where nothing can be written anyway.
        if let Ok(path) = self.workspace.resolve(&path) {
            self.workspace
                .seen
                .note_lines(&path, file.bytes, 0..0, is_whole);
        }
        self.budget.spend(&wrapped);
        // A model without tools copies out each file that is shown in the form of its reply, and would the tests too.
        if self.reader.layout == Layout::Fences && self.has_test && is_test(&path) {
            self.tests += &wrapped.replacen(
                &path,
                &format!("The test {path} is right, and must not change:"),
                1,
            );
        } else {
            self.text += &wrapped;
        }
    }

    fn matches<'b>(&self, index: usize, text: &'b str) -> Matches<'b> {
        let path = &self.entries[index].path;
        let lines = pointers::lines_of(path, &self.query);
        Matches::new(path, text, &self.terms, &self.weights, &lines)
    }

    /// The stretches that match best. If none matches or fits, the start of the text.
    fn excerpt(&self, index: usize, text: &str, budget: Budget) -> String {
        let matches = self.matches(index, text);
        if !matches.is_empty() {
            let mut only = [Excerpt::new(matches, 1.0, String::new(), budget.bytes)];
            excerpt::choose(&mut only, self.reader, 0.0, &mut { budget });
            if !only[0].is_empty() {
                return only[0].text();
            }
        }
        budget.head(text).to_owned()
    }

    /// A model without tools gets no result that a folder's instructions could come with, so they go before its files.
    fn add_instructions_for(&mut self, index: usize) {
        if self.reader.layout != Layout::Fences || self.settings.no_agents_md {
            return;
        }
        let Ok(path) = self.workspace.resolve(&self.entries[index].path) else {
            return;
        };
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
