//! Which files a prompt is about: BM25 over their text, with bonuses for words in the path and in a definition.
//! There is no index and no cache, so the same workspace and prompt always give the same order.

use super::terms::{MAX_TERMS, Terms, has};
use crate::sort;
use crate::workspace::names::file_name;
pub use crate::workspace::names::is_source;

/// BM25's k1: how soon repeats stop counting.
const K1: f32 = 1.2;
/// BM25's b: how much a long file's counts are discounted.
const B: f32 = 0.4;
/// For a word in the file's name, and again for one in its folders.
const PATH_BONUS: f32 = 2.0;
const DEFINITION_BONUS: f32 = 0.3;
/// Added to a word's IDF for the path bonus, since a common word in a path still says much.
const PATH_IDF: f32 = 0.8;
/// For tests, and again for what is not source code.
const SECONDARY_WEIGHT: f32 = 0.25;
/// A definition is looked for at only so many occurrences of a term, since each look costs time.
const MAX_DEFINITION_CHECKS: u8 = 50;

const TEST_WORDS: [&str; 6] = ["test", "tests", "spec", "specs", "testdata", "fixtures"];
const DEFINING_WORDS: [&[u8]; 12] = [
    b"fn",
    b"def",
    b"func",
    b"function",
    b"class",
    b"struct",
    b"enum",
    b"trait",
    b"type",
    b"interface",
    b"impl",
    b"module",
];

pub fn is_test(path: &str) -> bool {
    let mut words = path.split(['/', '.', '_', '-']);
    words.any(|word| TEST_WORDS.contains(&word))
        || path.contains("Test.")
        || path.contains("Tests.")
}

/// A file that has at least one of the terms.
struct Document {
    id: u32,
    length: u32,
    weight: f32,
    /// A bit for each term.
    in_name: u64,
    in_folder: u64,
    defined: u64,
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

    pub fn add(&mut self, id: usize, path: &str, text: &[u8]) {
        self.files += 1;
        self.bytes += text.len();
        let mut counts = [0u8; MAX_TERMS];
        let mut defined = 0;
        self.terms.scan(text, &mut |term, at| {
            counts[term] = counts[term].saturating_add(1);
            if !has(defined, term)
                && counts[term] < MAX_DEFINITION_CHECKS
                && is_in_definition(text, at)
            {
                defined |= 1 << term;
            }
        });
        let name_start = path.len() - file_name(path).len();
        let (mut in_name, mut in_folder) = (0, 0);
        self.terms.scan(path.as_bytes(), &mut |term, at| {
            if at < name_start {
                in_folder |= 1 << term;
            } else {
                in_name |= 1 << term;
            }
        });
        if counts == [0; MAX_TERMS] && in_name | in_folder == 0 {
            return;
        }
        let demotions = i32::from(is_test(path)) + i32::from(!is_source(path));
        self.documents.push(Document {
            id: id as u32,
            length: text.len() as u32,
            weight: SECONDARY_WEIGHT.powi(demotions),
            in_name,
            in_folder,
            defined,
        });
        self.counts
            .extend_from_slice(&counts[..self.terms.stems.len()]);
    }

    /// Each document with its counts.
    fn rows(&self) -> impl Iterator<Item = (&Document, &[u8])> {
        let counts = self.counts.chunks(self.terms.stems.len().max(1));
        self.documents.iter().zip(counts)
    }

    /// Each term's inverse document frequency: the fewer files have it, the more it says.
    pub fn idf(&self) -> Vec<f32> {
        let of_term = |term: usize| {
            let having = self.rows().filter(|(_, counts)| counts[term] > 0).count() as f32;
            (1.0 + (self.files as f32 - having + 0.5) / (having + 0.5)).ln()
        };
        (0..self.terms.stems.len()).map(of_term).collect()
    }

    /// The ids of the files that match at all, with their scores, best first. Equal scores stay in sorted order.
    pub fn best_first(&self) -> Vec<(usize, f32)> {
        let idf = self.idf();
        let mean_length = (self.bytes as f32 / self.files as f32).max(1.0);
        let mut scores = Vec::new();
        for (document, counts) in self.rows() {
            scores.push((
                document.id as usize,
                document.score(counts, &idf, mean_length),
            ));
        }
        sort::by(&mut scores, |a, b| b.1.total_cmp(&a.1));
        scores
    }
}

impl Document {
    fn score(&self, counts: &[u8], idf: &[f32], mean_length: f32) -> f32 {
        let damping = K1 * (1.0 - B + B * self.length as f32 / mean_length);
        let mut score = 0.0;
        for (term, count) in counts.iter().enumerate() {
            let bonus = |terms: u64, bonus: f32| if has(terms, term) { bonus } else { 0.0 };
            let count = f32::from(*count);
            let in_text =
                count * (K1 + 1.0) / (count + damping) + bonus(self.defined, DEFINITION_BONUS);
            let in_path = bonus(self.in_name, PATH_BONUS) + bonus(self.in_folder, PATH_BONUS);
            score += idf[term] * (in_text + in_path) + PATH_IDF * in_path;
        }
        self.weight * score
    }
}

/// Whether the identifier around `at` follows a word such as `fn` or `class`.
fn is_in_definition(text: &[u8], at: usize) -> bool {
    let mut words = text[at.saturating_sub(48)..at]
        .rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    words
        .nth(1)
        .is_some_and(|word| DEFINING_WORDS.contains(&word))
}
