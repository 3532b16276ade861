//! Packing a workspace that does not fit: rank its files, look closer at the best, and send their best stretches.

use super::{Loaded, MAX_RANKED_BYTES, MAX_RANKED_FILE_BYTES, Packer, USUAL_WEIGHT};
use crate::context::excerpt::{self, Excerpt};
use crate::context::layout::Layout;
use crate::context::pasted::HINT_BYTES;
use crate::context::rank::{Ranked, Ranking, short_name};
use crate::context::read::read_or_skip;
use crate::context::scan::{Mentions, OVER_BUDGET, State, with_paths_apart};
use crate::context::terms::Terms;
use crate::context::{Attachment, STANDARD_INPUT_NAME};
use crate::settings::DEFAULT_CONTEXT_BYTES;
use crate::text::encoding::from_utf16;
use crate::text::{decode, tail};
use crate::{redact, sort};
use std::borrow::Cow;

/// The least chance of being the place to change that a byte must have: about 1% for 2.5 KB. So a clear task
/// gets its few files and a vague one gets a glimpse of many, and neither fills the budget with long shots.
const FLOOR: f32 = 4.2e-6;
/// A model without tools cannot open what is left out, so its floor is lower by this much. A small one is better off
/// without the long shots all the same.
const WITHOUT_TOOLS: f32 = 4.0;
/// The files of the shortlist are in memory together.
const MAX_SHORTLIST_BYTES: usize = 6 << 20;
const MAX_PACKED: usize = 24;
const NEXT_BEST: usize = 8;

/// A file of the shortlist, once it has been read.
struct Finalist {
    ranked: Ranked,
    bytes: Vec<u8>,
    size: u64,
}

impl Finalist {
    fn loaded(&self) -> Loaded<'_> {
        Loaded {
            index: self.ranked.id,
            bytes: &self.bytes,
            size: self.size,
            is_disclosed: false,
        }
    }
}

impl Packer<'_> {
    /// In `make 2>&1 | kodr --file - "fix this"`, only the output says what the task is about.
    pub(super) fn add_logs_to_query(&mut self, attachments: &[Attachment]) {
        for Attachment { name, bytes } in attachments {
            if name == STANDARD_INPUT_NAME || name.ends_with(".log") {
                self.query.push('\n');
                self.query += &tail(&decode(bytes), HINT_BYTES).replace('\\', "/");
            }
        }
    }

    /// A path that has found its file has done its work. Its folders, such as the package's name, are words of every
    /// file around it, and would bring those all in.
    pub(super) fn choose_terms_for_ranking(&mut self) {
        let mut query = self.query.clone();
        for entry in self.entries.iter().filter(|entry| entry.bytes > 0) {
            query = query.replace(&entry.path, short_name(&entry.path));
        }
        self.terms = Terms::of(&query);
        self.weights = self.terms.weights(&|_| USUAL_WEIGHT);
    }

    /// Gives the shortlist, which is empty if nothing matches. Named files are ranked too, as the measure for the
    /// others: beside a named file, weak matches are left out.
    pub(super) fn rank(&mut self) -> Vec<Ranked> {
        if self.terms.stems.is_empty() {
            return Vec::new();
        }
        let mut ranking = Ranking::new(&self.terms);
        let query = with_paths_apart(&self.query);
        let mentions = Mentions::new(&query, self.workspace);
        let mut buffer = Vec::new();
        let mut bytes_read = 0;
        let _root = self.workspace.hold_root();
        for (index, entry) in self.entries.iter_mut().enumerate() {
            if !entry.is_candidate {
                continue;
            }
            if bytes_read > MAX_RANKED_BYTES || crate::os::interrupted() {
                self.reached_rank_limit = true;
                break;
            }
            if read_or_skip(self.workspace, entry, MAX_RANKED_FILE_BYTES, &mut buffer).is_some() {
                let is_mentioned = entry.state == State::Listed && mentions.has_end_of(&entry.path);
                ranking.add(index, &entry.path, &from_utf16(&buffer), is_mentioned);
            }
            bytes_read += buffer.len();
        }
        let mut matching = ranking.ids().peekable();
        if matching.peek().is_none() {
            return Vec::new();
        }
        let mut packed = 0;
        for index in 0..self.entries.len() {
            let reason = match matching.next_if_eq(&index) {
                Some(_) => "weak match with the prompt",
                None => "no match with the prompt",
            };
            if self.entries[index].is_candidate && self.is_unpacked(index) {
                self.entries[index].reason = reason.into();
            }
            packed += usize::from(self.entries[index].bytes > 0);
        }
        self.weights = ranking.weights();
        ranking.shortlist(&self.weights, packed)
    }

    pub(super) fn pack_ranked(&mut self, shortlist: Vec<Ranked>) {
        let finalists = self.read_finalists(shortlist);
        // Secrets are blanked before any cut, which could split one and leave a half that nothing would recognise.
        let texts: Vec<Cow<str>> = finalists
            .iter()
            .map(|file| {
                file.loaded()
                    .without_cut_end(redact::text_untold(decode(&file.bytes)))
            })
            .collect();

        let mut judged = Vec::new();
        let mut all_odds = 0.0;
        for (file, text) in finalists.iter().zip(&texts) {
            let index = file.ranked.id;
            let (path, is_packed) = (&self.entries[index].path, !self.is_unpacked(index));
            let matches = self.matches(index, text);
            let odds = file.ranked.odds(path, &self.query, &matches, is_packed);
            all_odds += odds;
            if !is_packed && !self.is_in_conversation(&file.loaded()) {
                judged.push((file, matches, odds));
            }
        }
        sort::by(&mut judged, |a, b| b.2.total_cmp(&a.2));

        let max_bytes = self.settings.max_file_bytes.unwrap_or(usize::MAX);
        let (mut files, mut excerpts) = (Vec::new(), Vec::new());
        for (file, matches, odds) in judged.into_iter().take(MAX_PACKED) {
            let wrapping = self.wrap(&file.loaded(), "x", false);
            excerpts.push(Excerpt::new(matches, odds / all_odds, wrapping, max_bytes));
            files.push(file.loaded());
        }
        let mut budget = self.budget;
        excerpt::choose(&mut excerpts, self.reader, self.floor(), &mut budget);

        for (place, (file, mut excerpt)) in files.into_iter().zip(excerpts).enumerate() {
            excerpt.round_up(&mut budget);
            let index = file.index;
            if !excerpt.is_empty() {
                self.add_chosen(
                    file,
                    &excerpt,
                    &format!("rank {} for the prompt", place + 1),
                );
            } else if excerpt.is_relevant {
                self.entries[index].reason = OVER_BUDGET.into();
            }
            if self.is_unpacked(index) && self.next_best.len() < NEXT_BEST {
                self.next_best.push(index);
            }
        }
    }

    fn read_finalists(&mut self, shortlist: Vec<Ranked>) -> Vec<Finalist> {
        let mut finalists = Vec::new();
        let mut bytes_held = 0;
        for ranked in shortlist {
            // The files that a failure names match its words best of all, and are no measure for the others.
            if bytes_held > MAX_SHORTLIST_BYTES || (self.has_test && !self.is_unpacked(ranked.id)) {
                continue;
            }
            let mut bytes = Vec::new();
            if let Some(Loaded { size, .. }) =
                self.load_to_send(ranked.id, MAX_RANKED_FILE_BYTES, &mut bytes)
            {
                bytes_held += bytes.len();
                finalists.push(Finalist {
                    ranked,
                    bytes,
                    size,
                });
            }
        }
        finalists
    }

    /// One who raises `--max-context-bytes` wants more to be sent, so the floor falls with it.
    fn floor(&self) -> f32 {
        let raised_by =
            (self.settings.max_context_bytes as f32 / DEFAULT_CONTEXT_BYTES as f32).max(1.0);
        if self.reader.layout == Layout::Fences && !self.reader.is_small_model {
            FLOOR / raised_by / WITHOUT_TOOLS
        } else {
            FLOOR / raised_by
        }
    }

    fn add_chosen(&mut self, file: Loaded, excerpt: &Excerpt, reason: &str) {
        self.add_instructions_for(file.index);
        let is_whole = excerpt.is_whole() && file.size == file.bytes.len() as u64;
        // Blanked once more, so that the user is told of this file's secrets.
        let whole = file.text();
        let text = if is_whole {
            whole
        } else {
            excerpt.text().into()
        };
        if self.budget.holds(&self.wrap(&file, &text, is_whole)) {
            self.put(&file, &text, is_whole, reason);
        } else {
            // Instructions have taken some of the room that it was promised.
            self.add(file, self.budget, reason);
        }
    }
}
