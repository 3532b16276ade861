//! Shapes that are rarely anything but a secret: a token with a well-known prefix, and a password in a URL.

use super::{Found, starts_word, values};
use crate::prefilter::{BUCKETS, Prefilter};
use std::ops::Range;

/// What follows a token's prefix.
#[derive(Clone, Copy, PartialEq)]
enum Alphabet {
    Alphanumeric,
    Capitals,
    /// Letters, digits, `-` and `_`.
    Dashed,
    /// As `Dashed`, in parts with dots between them.
    Dotted,
}
use Alphabet::{Alphanumeric, Capitals, Dashed, Dotted};

/// The prefix, the alphabet and the least length of the rest, and what it is.
const TOKENS: &[(&str, Alphabet, usize, &str)] = &[
    ("ghp_", Alphanumeric, 20, "a GitHub token"),
    ("gho_", Alphanumeric, 20, "a GitHub token"),
    ("ghu_", Alphanumeric, 20, "a GitHub token"),
    ("ghs_", Alphanumeric, 20, "a GitHub token"),
    ("ghr_", Alphanumeric, 20, "a GitHub token"),
    ("github_pat_", Dashed, 30, "a GitHub token"),
    ("glpat-", Dotted, 20, "a GitLab token"),
    ("glrt-", Dotted, 20, "a GitLab token"),
    ("xoxb-", Dashed, 20, "a Slack token"),
    ("xoxp-", Dashed, 20, "a Slack token"),
    ("xoxa-", Dashed, 20, "a Slack token"),
    ("xoxs-", Dashed, 20, "a Slack token"),
    ("xapp-", Dashed, 20, "a Slack token"),
    ("AKIA", Capitals, 16, "an AWS key"),
    ("ASIA", Capitals, 16, "an AWS key"),
    ("AIza", Dashed, 35, "a Google key"),
    ("GOCSPX-", Dashed, 24, "a Google key"),
    ("ya29.", Dotted, 30, "a Google token"),
    ("sk-", Dashed, 24, "an API key"),
    ("gsk_", Alphanumeric, 40, "an API key"),
    ("xai-", Alphanumeric, 40, "an API key"),
    ("hf_", Alphanumeric, 30, "a Hugging Face token"),
    ("sk_live_", Alphanumeric, 16, "a Stripe key"),
    ("sk_test_", Alphanumeric, 16, "a Stripe key"),
    ("rk_live_", Alphanumeric, 16, "a Stripe key"),
    ("whsec_", Alphanumeric, 24, "a Stripe key"),
    ("npm_", Alphanumeric, 30, "an npm token"),
    ("pypi-AgE", Dashed, 30, "a PyPI token"),
    ("dckr_pat_", Dashed, 20, "a Docker token"),
    ("dop_v1_", Alphanumeric, 40, "a DigitalOcean token"),
    ("shpat_", Alphanumeric, 30, "a Shopify token"),
    ("SG.", Dotted, 60, "a SendGrid key"),
    ("hvs.", Dashed, 24, "a Vault token"),
    ("AGE-SECRET-KEY-", Capitals, 50, "an age key"),
];
const SCHEME_END: &[u8] = b"://";
const LONGEST_AUTHORITY: usize = 512;

pub struct Shapes {
    prefilter: Prefilter,
}

impl Shapes {
    pub fn new() -> Shapes {
        let mut prefilter = Prefilter::default();
        for (index, (prefix, ..)) in TOKENS.iter().enumerate() {
            prefilter.add(index, prefix.as_bytes());
        }
        prefilter.add(0, SCHEME_END);
        Shapes { prefilter }
    }

    pub fn find(&self, text: &[u8], found: &mut Vec<Found>) {
        let mut done = 0;
        self.prefilter.scan(text, &mut |bucket, at| {
            let mut secret = |range: Range<usize>, label: &str| {
                found.push(Found {
                    range,
                    label: label.into(),
                })
            };
            if text[at..].starts_with(SCHEME_END) {
                if let Some(password) = url_password(text, at) {
                    secret(password, "a password in a URL");
                }
                return;
            }
            if at < done || !starts_word(text, at) {
                return;
            }
            for &(prefix, alphabet, shortest, label) in TOKENS[bucket..].iter().step_by(BUCKETS) {
                let Some(rest) = text[at..].strip_prefix(prefix.as_bytes()) else {
                    continue;
                };
                let rest = word_at_start(rest, alphabet);
                if rest.len() < shortest {
                    continue;
                }
                // No word is judged twice, or sk-sk-sk-… would take quadratic time.
                done = at + prefix.len() + rest.len();
                if !is_name_or_example(rest, alphabet) {
                    secret(at..done, label);
                }
            }
        });
    }
}

fn word_at_start(text: &[u8], alphabet: Alphabet) -> &[u8] {
    let belongs = |byte: &&u8| match byte {
        b'-' | b'_' => matches!(alphabet, Dashed | Dotted),
        b'.' => alphabet == Dotted,
        _ => byte.is_ascii_alphanumeric(),
    };
    let mut word = &text[..text.iter().take_while(belongs).count()];
    // A full stop after it ends the sentence.
    while let [start @ .., b'.'] = word {
        word = start;
    }
    word
}

/// For what follows a prefix.
fn is_name_or_example(rest: &[u8], alphabet: Alphabet) -> bool {
    let is_example = rest.ends_with(b"xxxxxxxx") || rest.ends_with(b"XXXXXXXX");
    let is_name = match alphabet {
        Alphanumeric => false,
        Capitals => rest.iter().any(u8::is_ascii_lowercase),
        // Such as the CSS class sk-toggleable__label-arrow-open.
        Dashed | Dotted => rest
            .split(|byte| !byte.is_ascii_alphanumeric())
            .all(is_plain_word),
    };
    is_example || is_name
}

fn is_plain_word(word: &[u8]) -> bool {
    let is_small_number = word.len() <= 2 && word.iter().all(u8::is_ascii_digit);
    is_small_number || (word.len() < 16 && word.iter().all(u8::is_ascii_lowercase))
}

/// For the `://` at `at`: the place of the password in `user:password@host`.
pub fn url_password(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = at + SCHEME_END.len();
    let is_in_authority = |byte: &&u8| **byte > b' ' && !b"/\"'`\\<>".contains(byte);
    let length = text[start..]
        .iter()
        .take(LONGEST_AUTHORITY)
        .take_while(is_in_authority)
        .count();
    let authority = &text[start..start + length];
    // People leave an @ in a password unescaped, so the last one counts.
    let host = authority.iter().rposition(|byte| *byte == b'@')?;
    let colon = authority[..host].iter().position(|byte| *byte == b':')?;
    let password = String::from_utf8_lossy(&authority[colon + 1..host]);
    // In host:8080?to=a@b it is a port, and in [::1] or a stand-in no password either.
    let after_digits = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_digits.len() < password.len() && after_digits.starts_with(['?', '#', ',']);
    let is_bracketed = authority[0] == b'[' || password.contains(super::stand_in::OPENING);
    let is_secret = !is_port && !is_bracketed && values::may_be_password(&password);
    is_secret.then_some(start + colon + 1..start + host)
}
