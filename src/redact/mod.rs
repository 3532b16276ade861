//! Blanking secrets out of text on its way to the model, and putting them back into what the model writes.
//!
//! A secret is a known value or a well-known shape, and becomes a stand-in such as `[redacted:1f3a9c02]`. None spans
//! two lines, so line numbers stay true. Text is blanked before it is cut, since half a secret is not recognised.
//! What is known is kept for the whole process, because a secret must stay one in every part of it.

mod known;
mod private_key;
mod shapes;
mod stand_in;
mod values;

pub use stand_in::{bytes_in_stand_ins, first_mangled, first_stand_in};
pub use values::{Scope, is_common, secret_in};

use crate::error::Result;
use crate::settings::variable;
use crate::sort;
use crate::text::{counted, decode, some_of};
use crate::{fail, keys, os};
use known::KnownValues;
use shapes::Shapes;
use stand_in::StandIns;
use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

/// How much text is needed beyond a cut to recognise a secret that lies across it.
pub const MARGIN: usize = 1024;

/// A secret's place in a text, and what the user is told that it is.
struct Found {
    range: Range<usize>,
    label: Rc<str>,
}

struct Redactor {
    known: KnownValues,
    shapes: Shapes,
    stand_ins: StandIns,
}

thread_local! {
    static REDACTOR: RefCell<Redactor> = RefCell::new(Redactor::new());
}

/// Once, when the settings are known. `passed` are the names of the variables that commands are given.
pub fn start(root: &Path, passed: &[String]) {
    REDACTOR.with_borrow_mut(|redactor| redactor.stand_ins.salt_with(root));
    learn_variables(passed);
}

/// Takes the values of those variables as secrets whose names say that they are.
pub fn learn_variables(passed: &[String]) {
    REDACTOR.with_borrow_mut(|redactor| {
        for name in passed {
            let Some(value) = variable(name) else {
                continue;
            };
            for line in value.lines() {
                if let Some(secret) = values::secret_in(name, line, Scope::SecretNames) {
                    redactor.known.add(secret.as_bytes(), name.as_str().into());
                }
            }
        }
    });
}

/// What is known of one workspace's secrets, where a process serves several. Each has stand-ins of its own, so that
/// they are the same as in any other run there, and mean nothing in another workspace.
pub struct Secrets(Redactor);

impl Secrets {
    /// It takes what `start` takes.
    pub fn of(root: &Path, passed: &[String]) -> Secrets {
        let mut secrets = Secrets(Redactor::new());
        secrets.swap();
        start(root, passed);
        secrets.swap();
        secrets
    }

    /// Trades places with the secrets that are in force. A second call puts those back.
    pub fn swap(&mut self) {
        REDACTOR.with_borrow_mut(|redactor| std::mem::swap(redactor, &mut self.0));
    }
}

/// Takes the values in a secret file as secrets, wherever else they may turn up.
pub fn learn_file(name: &str, contents: &[u8], scope: Scope) {
    learn_private_keys(contents);
    REDACTOR.with_borrow_mut(|redactor| {
        values::in_file(&decode(contents), scope, &mut |setting, secret| {
            let label = match setting {
                "" => format!("a value in {name}"),
                _ => format!("{setting} in {name}"),
            };
            redactor.known.add(secret.as_bytes(), label.into());
        });
    });
}

/// For a file of which only some lines will be shown: nothing in a line from the middle of a key says what it is.
pub fn learn_private_keys(contents: &[u8]) {
    REDACTOR.with_borrow_mut(|redactor| redactor.private_keys(contents));
}

/// The text with a stand-in for each secret.
pub fn text<'a>(text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    blanked(text.into(), true)
}

/// The same for a text that may never be sent, so the user is not told of its secrets.
pub fn text_untold(text: Cow<str>) -> Cow<str> {
    blanked(text, false)
}

fn blanked(text: Cow<str>, is_told: bool) -> Cow<str> {
    let blanked = REDACTOR
        .with_borrow_mut(|redactor| redactor.blank(text.as_bytes(), 0..text.len(), is_told));
    blanked.map_or(text, Cow::Owned)
}

/// `bytes[range]` as blanked text. A secret that is only partly in the range is blanked too.
pub fn part(bytes: &[u8], range: Range<usize>) -> Cow<'_, str> {
    let from = range.start.saturating_sub(MARGIN);
    let window = &bytes[from..bytes.len().min(range.end + MARGIN)];
    let in_window = range.start - from..range.end - from;
    match REDACTOR.with_borrow_mut(|redactor| redactor.blank(window, in_window, true)) {
        Some(blanked) => Cow::Owned(blanked),
        None => String::from_utf8_lossy(&bytes[range]),
    }
}

/// Where the secrets in `text` lie, in order.
pub fn places(text: &[u8]) -> Vec<Range<usize>> {
    let secrets = REDACTOR.with_borrow_mut(|redactor| redactor.find(text));
    secrets.into_iter().map(|found| found.range).collect()
}

/// Whether `text` has the value of a stand-in. Out of its place, as a password without its URL, nothing else shows it.
pub fn holds_withheld_value(text: &str) -> bool {
    REDACTOR.with_borrow(|redactor| redactor.stand_ins.has_value_in(text))
}

pub fn stand_in_for(value: &str) -> String {
    REDACTOR.with_borrow_mut(|redactor| redactor.stand_ins.issue(value.as_bytes(), None))
}

/// What the model wrote, with each stand-in turned back. `current` is the file that it is meant for.
pub fn restore(written: &str, current: &str) -> Result<String> {
    REDACTOR.with_borrow_mut(|redactor| {
        let mut restored = String::new();
        let mut rest = written;
        let mut has_recalled = false;
        while let Some(place) = first_stand_in(rest) {
            let stand_in = &rest[place.clone()];
            if !has_recalled && redactor.stand_ins.value_of(stand_in).is_none() {
                redactor.recall(current.as_bytes());
                has_recalled = true;
            }
            restored += &rest[..place.start];
            match redactor.stand_ins.value_of(stand_in) {
                Some(value) => restored += value,
                // The file really has this text.
                None if current.contains(stand_in) => restored += stand_in,
                None => fail!(
                    "{stand_in} stands for no secret that is known now, so nothing was done. Read the file that has \
                     the secret again, and copy its stand-in exactly"
                ),
            }
            rest = &rest[place.end..];
        }
        Ok(restored + rest)
    })
}

/// Whether some secret in `text` has `part` inside it, where the model cannot see it.
pub fn is_part_of_a_secret(part: &str, text: &[u8]) -> bool {
    places(text).into_iter().any(|range| {
        (1..range.len()).contains(&part.len()) && os::find(&text[range], part.as_bytes()).is_some()
    })
}

/// For the user: the secrets that have been blanked, and that no earlier call has told of.
pub fn take_notice() -> Option<String> {
    let mut labels =
        REDACTOR.with_borrow_mut(|redactor| std::mem::take(&mut redactor.stand_ins.untold));
    if labels.is_empty() {
        return None;
    }
    sort::ascending(&mut labels);
    let mut names = Vec::new();
    for same in labels.chunk_by(|a, b| a == b) {
        names.push(match same.len() {
            1 => same[0].clone(),
            count => format!("{} ({count})", same[0]),
        });
    }
    Some(format!(
        "withheld {} from the model: {}",
        counted(labels.len(), "secret"),
        some_of(&names)
    ))
}

impl Redactor {
    fn new() -> Redactor {
        let mut known = KnownValues::default();
        for (name, key) in keys::REAL_KEYS.iter() {
            known.add(key.as_bytes(), (*name).into());
        }
        Redactor {
            known,
            shapes: Shapes::new(),
            stand_ins: StandIns::default(),
        }
    }

    /// `None` if there is no secret in `range`, which is the usual case and copies nothing.
    fn blank(&mut self, text: &[u8], range: Range<usize>, is_told: bool) -> Option<String> {
        let mut secrets = self.find(text);
        secrets.retain(|found| found.range.start < range.end && found.range.end > range.start);
        if secrets.is_empty() {
            return None;
        }
        let mut blanked = String::with_capacity(range.len());
        let mut done = range.start;
        for found in secrets {
            blanked += &String::from_utf8_lossy(&text[done..found.range.start.max(done)]);
            done = found.range.end.min(range.end);
            blanked += &self
                .stand_ins
                .issue(&text[found.range], is_told.then_some(&found.label));
        }
        blanked += &String::from_utf8_lossy(&text[done..range.end]);
        Some(blanked)
    }

    /// In order, and with those that overlap joined, so that no end of one sticks out from under another.
    fn find(&mut self, text: &[u8]) -> Vec<Found> {
        let mut all = self.private_keys(text);
        self.known.find(text, &mut all);
        self.shapes.find(text, &mut all);
        // Of two at one place the earlier is kept, since a known value has the more telling label.
        let mut order: Vec<(usize, usize)> =
            all.iter().map(|found| found.range.start).zip(0..).collect();
        sort::ascending(&mut order);
        let mut joined: Vec<Found> = Vec::new();
        for (_, index) in order {
            let Found { range, label } = &all[index];
            match joined.last_mut() {
                Some(last) if range.start < last.range.end => {
                    last.range.end = last.range.end.max(range.end)
                }
                _ => joined.push(Found {
                    range: range.clone(),
                    label: label.clone(),
                }),
            }
        }
        joined
    }

    /// Also learns their lines.
    fn private_keys(&mut self, text: &[u8]) -> Vec<Found> {
        let mut found = Vec::new();
        for range in private_key::lines_in(text) {
            let label: Rc<str> = "a line of a private key".into();
            self.known.add(&text[range.clone()], label.clone());
            found.push(Found { range, label });
        }
        found
    }

    /// A continued conversation has stand-ins from an earlier process. The same value gives the same one again.
    fn recall(&mut self, file: &[u8]) {
        for found in self.find(file) {
            self.stand_ins.issue(&file[found.range], None);
        }
        for value in self.known.values() {
            self.stand_ins.issue(value, None);
        }
    }
}

/// Whether a word may start at `at`. In a log, a written-out `\n`, `%3D` or a colour's code may be what comes before.
fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'[' | b'0'..=b'9', b'm'] => true,
        [.., 0x1B, b'[', b'K'] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
        [] => true,
    }
}
