//! The values that are known to be secret, and the search for all of them at once.

use super::{Found, starts_word, values};
use crate::prefilter::Prefilter;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::rc::Rc;

/// A shorter value counts only as a whole word, since it may be a part of an innocent one.
const SHORTEST_INSIDE_A_WORD: usize = 12;
/// Programs cut long values short when they print them. This much of the start is a secret too.
const SHORTEST_START: usize = 16;
/// A value is recognised by at most this much, so that comparing it everywhere cannot take quadratic time.
const LONGEST: usize = 16 * 1024;

#[derive(Default)]
pub struct KnownValues {
    /// Each value with its label.
    values: BTreeMap<Vec<u8>, Rc<str>>,
    prefilter: Prefilter,
}

impl KnownValues {
    pub fn add(&mut self, value: &[u8], label: Rc<str>) {
        let value = &value[..value.len().min(LONGEST)];
        if value.len() >= values::SHORTEST && !self.values.contains_key(value) {
            self.prefilter.add(usize::from(value[0]), value);
            self.values.insert(value.to_owned(), label);
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &Vec<u8>> {
        self.values.keys()
    }

    pub fn find(&self, text: &[u8], found: &mut Vec<Found>) {
        if self.values.is_empty() {
            return;
        }
        let mut done = 0;
        self.prefilter.scan(text, &mut |_, at| {
            // Only the end of a secret is searched again, for another that starts there and reaches further.
            if at + SHORTEST_START >= done
                && let Some(secret) = self.longest_at(text, at)
            {
                done = done.max(secret.range.end);
                found.push(secret);
            }
        });
    }

    /// In sorted order, the value that shares most with the text is next to where the text would stand.
    fn longest_at(&self, text: &[u8], at: usize) -> Option<Found> {
        let rest = &text[at..];
        let found = |length: usize, label: &Rc<str>| Found {
            range: at..at + length,
            label: label.clone(),
        };
        let mut best: Option<Found> = None;
        if let Some((value, label)) = self
            .values
            .range::<[u8], _>((Excluded(rest), Unbounded))
            .next()
        {
            let length = shared_length(value, rest);
            best = (length >= SHORTEST_START).then(|| found(length, label));
        }
        // A value that fails may itself start with a shorter one, so the search goes on with what they share.
        let mut start = rest;
        while let Some((value, label)) = self
            .values
            .range::<[u8], _>((Unbounded, Included(start)))
            .next_back()
        {
            let length = shared_length(value, start);
            if length < values::SHORTEST
                || best.as_ref().is_some_and(|best| best.range.len() >= length)
            {
                break;
            }
            let is_whole_word = || {
                starts_word(text, at) && !rest.get(length).is_some_and(u8::is_ascii_alphanumeric)
            };
            let is_whole = length == value.len();
            if length >= SHORTEST_START
                || (is_whole && (length >= SHORTEST_INSIDE_A_WORD || is_whole_word()))
            {
                return Some(found(length, label));
            }
            start = &rest[..length - usize::from(is_whole)];
        }
        best
    }
}

/// It never ends in the middle of a character.
fn shared_length(value: &[u8], text: &[u8]) -> usize {
    let mut length = value.iter().zip(text).take_while(|(a, b)| a == b).count();
    while length > 0
        && text.get(length).is_some_and(|byte| byte & 0xC0 == 0x80)
        && length < value.len()
    {
        length -= 1;
    }
    length
}
