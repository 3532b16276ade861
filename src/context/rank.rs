//! Which files a prompt is about: BM25 over their text, with a bonus for words in the path. That gives a shortlist,
//! whose files then get a closer look. There is no index and no cache, so the same input always gives the same order.

use super::matches::Matches;
use super::terms::{MAX_TERMS, Terms, has, spells, sum_of};
pub use crate::workspace::names::is_source;
use crate::workspace::names::{file_name, stem};

/// BM25's k1: how soon repeats stop counting.
const K1: f32 = 2.5;
/// BM25's b: how much a long file's counts are discounted.
const B: f32 = 0.7;
/// A prompt's rarest word is often chance, so rarity counts for less than BM25 has it.
const IDF_POWER: f32 = 0.7;
/// Past so many terms, each counts for less. Any long file has most words of a long prompt, and would otherwise
/// outweigh the file whose name or definition the prompt gives.
const SHORT_PROMPT_TERMS: f32 = 6.0;
const LONG_PROMPT_POWER: f32 = 0.7;
/// For a word in the file's name, and in its folders. They multiply the word's rarity among the paths.
const NAME_WEIGHT: f32 = 1.0;
const FOLDER_WEIGHT: f32 = 2.0;
/// A word in the name counts again by its rarity in all text: "config" is in one name, but any task may say it.
const RARE_NAME_WEIGHT: f32 = 1.75;
/// A label such as "parser:" is there to say where.
const LABEL_FACTOR: f32 = 2.0;
/// For the words that stand together in one block, in one definition, and for those that spell a definition's name.
const TOGETHER_WEIGHT: f32 = 1.5;
const PART_WEIGHT: f32 = 0.5;
const DEFINITION_WEIGHT: f32 = 1.8;
/// For all of the file's name, and for all of an identifier that it defines.
const WHOLE_NAME_SCORE: f32 = 5.0;
/// For a file whose path the prompt gives, and again if it gives a line of it.
const MENTION_SCORE: f32 = 25.0;
/// For tests, and again for what is not source code.
const SECONDARY_FACTOR: f32 = 0.35;
const SIDE_FOLDER_FACTOR: f32 = 0.6;
/// In the place of those, if the prompt names the kind, as in "fix the docs" or "add a test".
const NAMED_KIND_FACTOR: f32 = 0.6;
/// Code with a line this long in its middle is minified or generated, and hardly ever the place to change.
const MINIFIED_LINE_BYTES: usize = 2048;
const MINIFIED_FACTOR: f32 = 0.15;
/// A longer file is more often the one to change, and so is one with much logic for its length.
const LENGTH_POWER: f32 = 0.14;
const LOGIC_POWER: f32 = 0.3;
/// Added to the length, so that a file of a few lines is not written off.
const SHORT_FILE_BYTES: f32 = 1000.0;
/// A score is measured against this one. Far below it a match may be chance, and the best file is little likelier than
/// the next. Far above it, the odds rise steeply.
const TELLING_SCORE: f32 = 22.0;
/// How steeply the odds follow the score, and the prior.
const SCORE_POWER: i32 = 11;
const PRIOR_POWER: i32 = 4;
const SHORTLIST: usize = 32;

/// It compares bytes, since it is asked of every file of the workspace.
#[rustfmt::skip]
pub fn is_test(path: &str) -> bool {
    let is_sign = |byte: &u8| matches!(byte, b'/' | b'.' | b'_' | b'-');
    path.as_bytes().split_inclusive(is_sign).any(|piece| {
        let word = if piece.last().is_some_and(is_sign) { &piece[..piece.len() - 1] } else { piece };
        matches!(word, b"test" | b"tests" | b"spec" | b"specs" | b"testdata" | b"fixtures")
            || matches!(piece, [.., b'T', b'e', b's', b't', b'.'] | [.., b'T', b'e', b's', b't', b's', b'.'])
    })
}

/// Whether the file lies in a folder that is about the product, or comes with it, and is not the product itself.
#[rustfmt::skip]
pub fn is_side_folder(path: &str) -> bool {
    path.as_bytes().split(|byte| *byte == b'/').any(|folder| matches!(
        folder,
        b"doc" | b"docs" | b"example" | b"examples" | b"samples" | b"bench" | b"benchmarks" | b"vendor" | b"third_party"
    ))
}

fn factor_of_kind(path: &str) -> f32 {
    let demotions = i32::from(is_test(path)) + i32::from(!is_source(path));
    let by_folder = if is_side_folder(path) {
        SIDE_FOLDER_FACTOR
    } else {
        1.0
    };
    SECONDARY_FACTOR.powi(demotions) * by_folder
}

/// The name that people know a file by. For `parser/mod.rs` it is the folder's.
pub fn short_name(path: &str) -> &str {
    let name = stem(file_name(path));
    match (name, path.rsplit_once('/')) {
        ("mod" | "lib" | "main" | "index" | "__init__", Some((folder, _))) => file_name(folder),
        _ => name,
    }
}

fn is_minified(text: &[u8]) -> bool {
    let middle = text[text.len() / 2..].get(..MINIFIED_LINE_BYTES);
    middle.is_some_and(|middle| !middle.contains(&b'\n') && !middle.contains(&b'\r'))
}

/// A file that has at least one of the terms.
struct Document {
    id: u32,
    length: u32,
    /// By its kind and size, before any word is counted.
    prior: f32,
    is_mentioned: bool,
    /// A bit for each term.
    in_name: u64,
    in_folder: u64,
}

/// A file of the shortlist.
#[derive(Clone, Copy)]
pub struct Ranked {
    pub id: usize,
    prior: f32,
    score: f32,
}

impl Ranked {
    /// After the closer look. It is to be measured against that of the other files.
    pub fn odds(self, path: &str, prompt: &str, matches: &Matches, is_packed: bool) -> f32 {
        let mut score = self.score
            + TOGETHER_WEIGHT * matches.best_block()
            + PART_WEIGHT * matches.best_part()
            + DEFINITION_WEIGHT * matches.best_name();
        if spells(prompt, short_name(path)) {
            score += WHOLE_NAME_SCORE;
        }
        if matches.defines_identifier() {
            score += WHOLE_NAME_SCORE;
        }
        if !is_packed && matches.is_pointed_to() {
            score += MENTION_SCORE;
        }
        (1.0 + score / TELLING_SCORE).powi(SCORE_POWER)
            * self.prior.powi(PRIOR_POWER)
            * matches.logic().powf(LOGIC_POWER)
    }
}

pub struct Ranking<'a> {
    terms: &'a Terms,
    documents: Vec<Document>,
    /// For each document in turn, how often each term occurs.
    counts: Vec<u8>,
    files: usize,
    bytes: usize,
}

impl<'a> Ranking<'a> {
    pub fn new(terms: &'a Terms) -> Ranking<'a> {
        Ranking {
            terms,
            documents: Vec::new(),
            counts: Vec::new(),
            files: 0,
            bytes: 0,
        }
    }

    pub fn add(&mut self, id: usize, path: &str, text: &[u8], is_mentioned: bool) {
        self.files += 1;
        self.bytes += text.len();
        let mut counts = [0u8; MAX_TERMS];
        self.terms.scan(text, &mut |term, _| {
            counts[term] = counts[term].saturating_add(1)
        });
        let name_start = path.len() - file_name(path).len();
        let (mut in_name, mut in_folder, mut is_kind_named) = (0, 0, false);
        self.terms.scan(path.as_bytes(), &mut |term, at| {
            let rest = &path[at..];
            if at < name_start {
                in_folder |= 1 << term;
                let folder = rest.split('/').next().unwrap_or("");
                is_kind_named |= is_test(folder) || is_side_folder(folder);
            } else {
                in_name |= 1 << term;
                is_kind_named |=
                    matches!(&*self.terms.stems[term], "test" | "spec") && is_test(rest);
            }
        });
        if counts == [0; MAX_TERMS] && in_name | in_folder == 0 && !is_mentioned {
            return;
        }
        let by_kind = if is_mentioned {
            1.0
        } else if is_minified(text) {
            MINIFIED_FACTOR
        } else if is_kind_named {
            NAMED_KIND_FACTOR
        } else {
            factor_of_kind(path)
        };
        let by_length = (text.len() as f32 + SHORT_FILE_BYTES).powf(LENGTH_POWER);
        self.documents.push(Document {
            id: id as u32,
            length: text.len() as u32,
            prior: by_kind * by_length,
            is_mentioned,
            in_name,
            in_folder: in_folder & !in_name,
        });
        self.counts
            .extend_from_slice(&counts[..self.terms.stems.len()]);
    }

    /// The files that match at all.
    pub fn ids(&self) -> impl Iterator<Item = usize> {
        self.documents.iter().map(|document| document.id as usize)
    }

    /// Each document with its counts.
    fn rows(&self) -> impl Iterator<Item = (&Document, &[u8])> {
        let counts = self.counts.chunks(self.terms.stems.len().max(1));
        self.documents.iter().zip(counts)
    }

    /// What each term says about a file whose text has it.
    pub fn weights(&self) -> Vec<f32> {
        self.terms
            .weights(&|term| self.idf(&|_, counts| counts[term] > 0).powf(IDF_POWER))
    }

    /// A term's inverse document frequency: the fewer files have it, the more it says.
    fn idf(&self, has_term: &dyn Fn(&Document, &[u8]) -> bool) -> f32 {
        let rows = self
            .rows()
            .filter(|(document, counts)| has_term(document, counts));
        let having = rows.count() as f32;
        (1.0 + (self.files as f32 - having + 0.5) / (having + 0.5)).ln()
    }

    /// The best files, best first, and `more` for those that are packed already. Equal scores stay in sorted order.
    pub fn shortlist(&self, weights: &[f32], more: usize) -> Vec<Ranked> {
        let mut in_paths = Vec::new();
        for term in 0..weights.len() {
            let idf = self.idf(&|document, _| has(document.in_name | document.in_folder, term));
            let is_label = has(self.terms.in_label, term);
            in_paths.push(idf * if is_label { LABEL_FACTOR } else { 1.0 });
        }
        let mean_length = (self.bytes as f32 / self.files as f32).max(1.0);
        // Words that no file has, such as those of another language, make the prompt no longer.
        let is_found = |term: &usize| self.rows().any(|(_, counts)| counts[*term] > 0);
        let terms_found = (0..weights.len()).filter(is_found).count();
        let text_weight = (SHORT_PROMPT_TERMS / terms_found as f32)
            .min(1.0)
            .powf(LONG_PROMPT_POWER);
        let mut best: Vec<Ranked> = Vec::new();
        for (document, counts) in self.rows() {
            let damping = K1 * (1.0 - B + B * document.length as f32 / mean_length);
            let mut score = NAME_WEIGHT * sum_of(document.in_name, &in_paths)
                + RARE_NAME_WEIGHT * sum_of(document.in_name, weights)
                + FOLDER_WEIGHT * sum_of(document.in_folder, &in_paths);
            if document.is_mentioned {
                score += MENTION_SCORE;
            }
            for (count, weight) in counts.iter().zip(weights) {
                let count = f32::from(*count);
                score += text_weight * weight * count * (K1 + 1.0) / (count + damping);
            }
            let ranked = Ranked {
                id: document.id as usize,
                prior: document.prior,
                score,
            };
            best.insert(
                best.partition_point(|other| other.prior * other.score >= ranked.prior * score),
                ranked,
            );
            best.truncate(SHORTLIST + more);
        }
        best
    }
}
