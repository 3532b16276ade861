//! The words of a prompt, and a scanner that finds them all in one pass over a file.

use crate::prefilter::{BUCKETS, Prefilter};
use crate::text::head;

/// One bit for each in a `u64`.
pub const MAX_TERMS: usize = 64;
const SHORTEST_TERM: usize = 3;
const LONGEST_TERM: usize = 64;

/// Words that most tasks have, and that say nothing about which file is meant.
#[rustfmt::skip]
const STOP_WORDS: &[&str] = &[
    "the", "and", "for", "with", "that", "this", "from", "when", "not", "are", "was", "were", "has", "have", "had",
    "but", "can", "will", "should", "would", "could", "into", "than", "then", "them", "they", "there", "their", "its",
    "our", "you", "your", "all", "any", "also", "only", "just", "more", "some", "such", "what", "which", "where",
    "why", "how", "does", "did", "don", "doesn", "use", "using", "used", "add", "adds", "added", "fix", "fixes",
    "fixed", "make", "makes", "please", "instead", "now", "via", "out", "about", "after", "before", "feat", "chore",
];

/// Words that mostly say what to do, and only now and then where: "remove" may be a function's name.
const WEAK_WORDS: &str = "allow always avoid been being better bug case change check clarify clean cleanup code \
    comment correct docs document drop ensure get handle implement improve issue keep minor missing move never new one \
    prevent properly provide refactor remove rename replace return revert set simplify skip small support two typo \
    unnecessary unused update work wrong";
const WEAK_WORD_FACTOR: f32 = 0.4;
/// One of these in the prompt's first line makes comments the likeliest lines to change.
const COMMENT_WORDS: &str =
    "comment doc docblock docstring document godoc javadoc jsdoc phpdoc spelling typo";
/// How far into the prompt a file's name is looked for.
const MAX_SPELLING_BYTES: usize = 4096;

pub struct Terms {
    /// Lower-case stems. Each matches any word, or part of an identifier, that starts with it.
    pub stems: Vec<String>,
    /// The set of those in a label at the prompt's start, as in "parser: keep tabs" or "fix(parser): keep tabs".
    pub in_label: u64,
    pub is_about_comments: bool,
    prefilter: Prefilter,
}

impl Terms {
    pub fn of(prompt: &str) -> Terms {
        let stems = stems_of(prompt);
        let mut prefilter = Prefilter::default();
        for (index, stem) in stems.iter().enumerate() {
            prefilter.add(index, stem.as_bytes());
            prefilter.add(index, stem.to_ascii_uppercase().as_bytes());
        }
        let first_line = prompt.lines().next().unwrap_or("");
        let mut terms = Terms {
            stems,
            in_label: 0,
            is_about_comments: stems_of(first_line)
                .iter()
                .any(|stem| is_among(stem, COMMENT_WORDS)),
            prefilter,
        };
        if let Some((label, _)) = first_line.split_once(": ")
            && label.matches(' ').count() <= 1
        {
            let mut in_label = 0;
            terms.scan(label.as_bytes(), &mut |term, _| in_label |= 1 << term);
            terms.in_label = in_label;
        }
        terms
    }

    /// What each term says about a text that has it.
    pub fn weights(&self, rarity_of: &dyn Fn(usize) -> f32) -> Vec<f32> {
        let mut weights = Vec::new();
        for (term, stem) in self.stems.iter().enumerate() {
            let is_weak = is_among(stem, WEAK_WORDS);
            weights.push(rarity_of(term) * if is_weak { WEAK_WORD_FACTOR } else { 1.0 });
        }
        weights
    }

    /// Calls `found` with a term's index and its offset, for each occurrence, in order.
    pub fn scan(&self, text: &[u8], found: &mut dyn FnMut(usize, usize)) {
        self.prefilter.scan(text, &mut |bucket, start| {
            if !starts_part(text, start) {
                return;
            }
            let mut index = bucket;
            while let Some(stem) = self.stems.get(index) {
                if starts_with_stem(&text[start..], stem.as_bytes()) {
                    found(index, start);
                }
                index += BUCKETS;
            }
        });
    }
}

/// Whether `term` is in a set of terms, which has a bit for each.
pub fn has(set: u64, term: usize) -> bool {
    set & 1 << term != 0
}

pub fn sum_of(mut set: u64, weights: &[f32]) -> f32 {
    let mut sum = 0.0;
    while set != 0 {
        sum += weights[set.trailing_zeros() as usize];
        set &= set - 1;
    }
    sum
}

/// Whether the prompt has all of `name`, from the start of a word on and however it is written: "tree builder"
/// spells `TreeBuilder`, and "configuration" spells `config`.
pub fn spells(prompt: &str, name: &str) -> bool {
    fn letters(text: &[u8]) -> impl Iterator<Item = u8> {
        text.iter()
            .map(u8::to_ascii_lowercase)
            .filter(u8::is_ascii_alphanumeric)
    }
    let (prompt, name) = (head(prompt, MAX_SPELLING_BYTES).as_bytes(), name.as_bytes());
    let starts_word = |at: &usize| {
        prompt[*at].is_ascii_alphanumeric()
            && !prompt[..*at].last().is_some_and(u8::is_ascii_alphanumeric)
    };
    letters(name).count() >= SHORTEST_TERM
        && (0..prompt.len()).filter(starts_word).any(|at| {
            let mut written = letters(&prompt[at..]);
            letters(name).all(|letter| written.next() == Some(letter))
        })
}

fn is_among(wanted_stem: &str, words: &str) -> bool {
    words.split(' ').any(|word| stem(word) == wanted_stem)
}

fn stems_of(prompt: &str) -> Vec<String> {
    let words = || {
        prompt
            .split(is_separator)
            .map(|word| word.trim_matches(['-', '_']))
    };
    let mut stems: Vec<String> = Vec::new();
    let mut add = |stem: &str| {
        if stems.len() < MAX_TERMS && !stems.iter().any(|other| other == stem) {
            stems.push(stem.to_owned());
        }
        stems.len() < MAX_TERMS
    };
    // A whole identifier says more than its parts, so those come first in a long prompt.
    let is_identifier = |word: &&str| word.len() <= LONGEST_TERM && parts(word).len() > 1;
    for identifier in words().filter(is_identifier).take(MAX_TERMS / 2) {
        add(&identifier.to_ascii_lowercase());
    }
    for part in words().flat_map(parts) {
        let part = part.to_ascii_lowercase();
        let is_useful = (SHORTEST_TERM..=LONGEST_TERM).contains(&part.len())
            && !STOP_WORDS.contains(&part.as_str());
        if is_useful && !add(stem(&part)) {
            break;
        }
    }
    // Where no space parts the words, each two characters in a row stand for one.
    let mut previous = None;
    for (at, character) in prompt.char_indices() {
        let is_letter = is_unspaced(character) && character.is_alphanumeric();
        if let (Some(start), true) = (previous, is_letter)
            && !add(&prompt[start..at + character.len_utf8()])
        {
            break;
        }
        previous = is_letter.then_some(at);
    }
    stems
}

fn starts_with_stem(text: &[u8], stem: &[u8]) -> bool {
    if !text
        .get(..stem.len())
        .is_some_and(|word| word.eq_ignore_ascii_case(stem))
    {
        return false;
    }
    // Three letters start too many unrelated words, so such a term must be the whole word, or its plural.
    let goes_on = text
        .get(SHORTEST_TERM)
        .is_some_and(|next| next.is_ascii_lowercase() && *next != b's');
    stem.len() > SHORTEST_TERM || !goes_on
}

/// Whether a word, or a part of an identifier such as parseHTTPHeader, starts here.
fn starts_part(text: &[u8], at: usize) -> bool {
    let Some(before) = at.checked_sub(1).map(|before| text[before]) else {
        return true;
    };
    let ends_acronym = || text.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    !before.is_ascii_alphabetic()
        || (text[at].is_ascii_uppercase() && (before.is_ascii_lowercase() || ends_acronym()))
}

/// Chinese, Japanese and Korean put no space before or after an identifier, nor always between their own words.
pub fn is_unspaced(character: char) -> bool {
    character >= '\u{2E80}'
}

fn is_separator(character: char) -> bool {
    !(character.is_alphanumeric() || "_-".contains(character)) || is_unspaced(character)
}

/// The words of snake_case, kebab-case and camelCase.
fn parts(identifier: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for word in identifier.split(['_', '-']) {
        let mut from = 0;
        for at in 1..word.len() {
            if word.as_bytes()[at].is_ascii_uppercase() && starts_part(word.as_bytes(), at) {
                parts.push(&word[from..at]);
                from = at;
            }
        }
        parts.push(&word[from..]);
    }
    parts
}

/// Cuts off an English ending, so that "parsing" finds "parse" and "parser".
fn stem(word: &str) -> &str {
    const ENDINGS: [&str; 13] = [
        "ations", "ation", "ions", "ion", "ing", "ies", "ers", "er", "ed", "es", "ly", "s", "e",
    ];
    for ending in ENDINGS {
        let shortest = if ending == "s" { 3 } else { 4 };
        if let Some(stem) = word
            .strip_suffix(ending)
            .filter(|stem| stem.len() >= shortest)
        {
            return stem;
        }
    }
    word
}
