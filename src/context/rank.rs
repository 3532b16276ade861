//! Which files a prompt is about: BM25 over their text, with bonuses for words in the path and in a definition.
//! There is no index and no cache, so the same workspace and prompt always give the same order.

use super::terms::Terms;
use crate::workspace::names::{ends_with_one_of, file_name};

/// BM25's constants: how soon repeats stop counting, and how much a long file's counts are discounted.
const SATURATION: f32 = 1.2;
const LENGTH_DISCOUNT: f32 = 0.4;
/// For a word in the file's name, and again for one in its folders.
const PATH_BONUS: f32 = 2.0;
const DEFINITION_BONUS: f32 = 0.3;
/// Added to a word's rarity for the path bonus, since a common word in a path still says much.
const PATH_RARITY: f32 = 0.8;
/// For tests, and again for what is not source code.
const SECONDARY_WEIGHT: f32 = 0.25;

const SOURCE_ENDINGS: [&str; 36] = [
    ".rs", ".go", ".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".c", ".h", ".cc", ".cpp",
    ".hpp", ".java", ".kt", ".swift", ".rb", ".php", ".cs", ".scala", ".sh", ".lua", ".zig", ".ex",
    ".erl", ".hs", ".ml", ".dart", ".vue", ".svelte", ".m", ".pl", ".r", ".jl", ".clj",
];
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

pub fn is_source(path: &str) -> bool {
    ends_with_one_of(path, &SOURCE_ENDINGS)
}

pub fn is_test(path: &str) -> bool {
    let is_test_word =
        |word: &str| ["test", "tests", "spec", "specs", "testdata", "fixtures"].contains(&word);
    path.split(['/', '.', '_', '-']).any(is_test_word)
        || path.contains("Test.")
        || path.contains("Tests.")
}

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
        (self.files, self.bytes) = (self.files + 1, self.bytes + text.len());
        let mut counts = [0u8; super::terms::MAX_TERMS];
        let (mut in_name, mut in_folder, mut defined) = (0, 0, 0);
        self.terms.scan(text, &mut |term, at| {
            counts[term] = counts[term].saturating_add(1);
            if defined & 1 << term == 0 && counts[term] < 50 && is_in_definition(text, at) {
                defined |= 1 << term;
            }
        });
        let name_start = path.len() - file_name(path).len();
        self.terms.scan(path.as_bytes(), &mut |term, at| {
            *(if at < name_start {
                &mut in_folder
            } else {
                &mut in_name
            }) |= 1 << term
        });
        if counts.iter().any(|count| *count > 0) || in_name | in_folder != 0 {
            let weight =
                SECONDARY_WEIGHT.powi(i32::from(is_test(path)) + i32::from(!is_source(path)));
            self.documents.push(Document {
                id: id as u32,
                length: text.len() as u32,
                weight,
                in_name,
                in_folder,
                defined,
            });
            self.counts
                .extend_from_slice(&counts[..self.terms.stems.len()]);
        }
    }

    fn rows(&self) -> impl Iterator<Item = (&Document, &[u8])> {
        self.documents
            .iter()
            .zip(self.counts.chunks(self.terms.stems.len().max(1)))
    }

    /// How much each term says: the fewer files have it, the more.
    pub fn rarities(&self) -> Vec<f32> {
        let rarity = |term: usize| {
            let having = self.rows().filter(|(_, counts)| counts[term] > 0).count() as f32;
            (1.0 + (self.files as f32 - having + 0.5) / (having + 0.5)).ln()
        };
        (0..self.terms.stems.len()).map(rarity).collect()
    }

    /// The ids of the files that match at all, with their scores, best first. Equal scores stay in sorted order.
    pub fn best_first(&self) -> Vec<(usize, f32)> {
        let rarities = self.rarities();
        let usual_length = (self.bytes as f32 / self.files as f32).max(1.0);
        let score = |(document, counts): (&Document, &[u8])| {
            let damping = SATURATION
                * (1.0 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * document.length as f32 / usual_length);
            let of_term = |term: usize| {
                let count = f32::from(counts[term]);
                let bonus = |bits: u64, bonus: f32| if bits & 1 << term != 0 { bonus } else { 0.0 };
                let in_path =
                    bonus(document.in_name, PATH_BONUS) + bonus(document.in_folder, PATH_BONUS);
                rarities[term]
                    * (count * (SATURATION + 1.0) / (count + damping)
                        + bonus(document.defined, DEFINITION_BONUS)
                        + in_path)
                    + PATH_RARITY * in_path
            };
            (
                document.id as usize,
                document.weight * (0..counts.len()).map(of_term).sum::<f32>(),
            )
        };
        let mut scores: Vec<(usize, f32)> = self.rows().map(score).collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        scores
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
