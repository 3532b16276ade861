//! Curly and straight quotes, which models put in each other's place.

const CURLY_BYTES: usize = 3;

/// The straight form of the quote that `bytes` starts with, if that is a curly one.
fn curly_quote(bytes: &[u8]) -> Option<u8> {
    match bytes {
        [0xE2, 0x80, 0x98 | 0x99, ..] => Some(b'\''),
        [0xE2, 0x80, 0x9C | 0x9D, ..] => Some(b'"'),
        _ => None,
    }
}

/// Each byte with curly quotes made straight, and the offset that it came from.
pub fn straightened(bytes: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (start, quote) = (at, curly_quote(bytes.get(at..)?));
        at += if quote.is_some() { CURLY_BYTES } else { 1 };
        Some((start, quote.or(bytes.get(start).copied())?))
    })
}

pub fn has_curly_quotes(bytes: &[u8]) -> bool {
    straightened(bytes).count() < bytes.len()
}

/// If a changed line has the same quotes as the old one that the model sent, each becomes the file's own.
pub fn with_files_quotes(new: &[u8], sent: &[u8], real: &[u8]) -> Option<Vec<u8>> {
    let (in_new, in_sent) = (quotes(new), quotes(sent));
    let text = |(_, quote): &(usize, &[u8])| quote.to_vec();
    if !in_new.iter().map(text).eq(in_sent.iter().map(text)) {
        return None;
    }
    let (mut line, mut copied) = (Vec::new(), 0);
    for ((at, quote), (_, own)) in in_new.into_iter().zip(quotes(real)) {
        line.extend_from_slice(&new[copied..at]);
        line.extend_from_slice(own);
        copied = at + quote.len();
    }
    line.extend_from_slice(&new[copied..]);
    Some(line)
}

/// Each quote of either kind, with its offset.
fn quotes(line: &[u8]) -> Vec<(usize, &[u8])> {
    let mut quotes = Vec::new();
    for (at, byte) in straightened(line) {
        if b"'\"".contains(&byte) {
            let length = if line[at] == byte { 1 } else { CURLY_BYTES };
            quotes.push((at, &line[at..at + length]));
        }
    }
    quotes
}
