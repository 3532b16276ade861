//! The encodings that kodr tells apart. It trusts a byte order mark and valid UTF-8, and guesses at nothing else.

use std::borrow::Cow;

#[derive(Clone, Copy)]
pub enum Utf16 {
    LittleEndian,
    BigEndian,
}

impl Utf16 {
    /// From the byte order mark.
    pub fn of(bytes: &[u8]) -> Option<Utf16> {
        match bytes {
            [0xFF, 0xFE, ..] => Some(Utf16::LittleEndian),
            [0xFE, 0xFF, ..] => Some(Utf16::BigEndian),
            _ => None,
        }
    }

    fn decode(self, bytes: &[u8]) -> String {
        let units = bytes.as_chunks().0.iter().map(|&pair| match self {
            Utf16::LittleEndian => u16::from_le_bytes(pair),
            Utf16::BigEndian => u16::from_be_bytes(pair),
        });
        char::decode_utf16(units)
            .map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect()
    }

    fn encode(self, text: &str) -> Vec<u8> {
        let pairs = text.encode_utf16().map(|unit| match self {
            Utf16::LittleEndian => unit.to_le_bytes(),
            Utf16::BigEndian => unit.to_be_bytes(),
        });
        pairs.flatten().collect()
    }
}

/// UTF-16 as UTF-8, with its byte order mark. Any other bytes stay as they are.
pub fn from_utf16(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Utf16::of(bytes) {
        Some(order) => order.decode(bytes).into_bytes().into(),
        None => bytes.into(),
    }
}

/// The way back from `from_utf16`, for the new text of the file that held `original`.
pub fn encoded_like(original: &[u8], text: Vec<u8>) -> Vec<u8> {
    match Utf16::of(original) {
        Some(order) => order.encode(&String::from_utf8_lossy(&text)),
        None => text,
    }
}

/// Half a character in UTF-16 would not survive the way there and back.
pub fn is_damaged_utf16(bytes: &[u8]) -> bool {
    Utf16::of(bytes).is_some_and(|order| order.encode(&order.decode(bytes)) != bytes)
}

/// Whether the ASCII byte at `position` may really be the end of a character, in a file that is not UTF-8. In
/// Shift-JIS, GBK and Big5 a backslash or a letter can be the second of two bytes, and in GB18030 a digit can be the
/// second or the last of four.
pub fn may_be_inside_character(bytes: &[u8], position: usize) -> bool {
    let is_high = |byte: &u8| *byte > 0x80;
    match bytes.split_at(position) {
        ([.., lead], [b'@'..=b'~', ..]) => is_high(lead),
        ([.., b'0'..=b'9', lead], [b'0'..=b'9', ..]) if is_high(lead) => true,
        ([.., lead], [b'0'..=b'9', next, ..]) => is_high(lead) && is_high(next),
        _ => false,
    }
}
