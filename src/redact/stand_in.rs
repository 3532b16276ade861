//! Stand-ins, and the way back from each to its secret. No secret is saved: a stand-in is a hash of its value, so a
//! later process that meets the value again can still turn the stand-in back.

use crate::os::find_byte;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub const OPENING: &str = "[redacted:";
/// A stand-in has eight digits. One that a model has mangled must be noticed too, and `list[redacted:10]` must not.
const DIGITS: Range<usize> = 4..17;

struct Secret {
    value: String,
    has_been_withheld: bool,
}

#[derive(Default)]
pub struct StandIns {
    secrets: BTreeMap<String, Secret>,
    /// A hasher that has been fed the salt.
    salted: DefaultHasher,
    /// The label of each secret that has been withheld, until the user is told.
    pub untold: Vec<String>,
}

impl StandIns {
    /// With a plain hash, whoever reads the conversation could test guesses at a password. The salt is what only this
    /// machine knows and yet stays the same from run to run: the workspace's inode, and the instant of its creation.
    pub fn salt_with(&mut self, root: &Path) {
        if let Ok(folder) = root.metadata() {
            (folder.ino(), folder.created().ok()).hash(&mut self.salted);
        }
    }

    /// With a `label`, the value is being withheld from the model.
    pub fn issue(&mut self, value: &[u8], label: Option<&str>) -> String {
        let value = String::from_utf8_lossy(value);
        let mut hasher = self.salted.clone();
        loop {
            hasher.write(value.as_bytes());
            let stand_in = format!("{OPENING}{:08x}]", hasher.finish() as u32);
            let secret = self
                .secrets
                .entry(stand_in.clone())
                .or_insert_with(|| Secret {
                    value: value.to_string(),
                    has_been_withheld: false,
                });
            // Two values with one stand-in would put the wrong one into a file, so the second hashes again.
            if secret.value != value {
                continue;
            }
            if let Some(label) = label
                && !secret.has_been_withheld
            {
                secret.has_been_withheld = true;
                self.untold.push(label.to_owned());
            }
            return stand_in;
        }
    }

    pub fn has_value_in(&self, text: &str) -> bool {
        self.secrets
            .values()
            .any(|secret| text.contains(&secret.value))
    }

    pub fn value_of(&self, stand_in: &str) -> Option<&str> {
        self.secrets
            .get(stand_in)
            .map(|secret| secret.value.as_str())
    }
}

/// The place of the first thing in `text` that has the form of a stand-in.
pub fn first_stand_in(text: &str) -> Option<Range<usize>> {
    let mut from = 0;
    while let Some(offset) = find_byte(&text.as_bytes()[from..], b'[') {
        let start = from + offset;
        from = start + 1;
        let Some(rest) = text.as_bytes()[start..].strip_prefix(OPENING.as_bytes()) else {
            continue;
        };
        let digits = rest
            .iter()
            .take_while(|byte| byte.is_ascii_hexdigit())
            .count();
        if DIGITS.contains(&digits) && rest.get(digits) == Some(&b']') {
            return Some(start..start + OPENING.len() + digits + 1);
        }
    }
    None
}

/// The first stand-in that has lost its form, such as `<REDACTED: 1f3a9c02>`. It would reach the file as it is.
pub fn first_mangled(text: &str) -> Option<&str> {
    const WORD: &str = "redacted:";
    for (start, _) in text.to_ascii_lowercase().match_indices(WORD) {
        let after_word = &text[start + WORD.len()..];
        let from_digits = after_word.trim_start_matches(' ');
        let rest = from_digits.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        let is_whole = text[..start].ends_with('[')
            && text[start..].starts_with(&OPENING[1..])
            && after_word.len() == from_digits.len()
            && rest.starts_with(']');
        if from_digits.len() - rest.len() == 8 && !is_whole {
            return Some(&text[start..text.len() - rest.len()]);
        }
    }
    None
}

pub fn bytes_in_stand_ins(mut text: &str) -> usize {
    let mut bytes = 0;
    while let Some(place) = first_stand_in(text) {
        bytes += place.len();
        text = &text[place.end..];
    }
    bytes
}
