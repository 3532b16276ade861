//! Base64, in which an image travels inside JSON: each three bytes become four letters of six bits.

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Appends to `text`, since an image is too large to copy for the sake of a prefix.
pub fn encode(bytes: &[u8], text: &mut String) {
    text.reserve(bytes.len().div_ceil(3) * 4);
    for group in bytes.chunks(3) {
        let mut word = [0; 4];
        word[1..=group.len()].copy_from_slice(group);
        let bits = u32::from_be_bytes(word);
        for place in 0..4 {
            let letter = ALPHABET[(bits >> (18 - 6 * place)) as usize & 63];
            text.push(if place <= group.len() {
                letter as char
            } else {
                '='
            });
        }
    }
}

/// `None` if it is not base64. Line breaks, missing padding and the alphabet for URLs are all met with, and accepted.
pub fn decode(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len() / 4 * 3);
    let (mut bits, mut count) = (0u32, 0);
    for letter in text.trim_end().trim_end_matches('=').bytes() {
        let value = match letter {
            b'A'..=b'Z' => letter - b'A',
            b'a'..=b'z' => letter - b'a' + 26,
            b'0'..=b'9' => letter - b'0' + 52,
            b'+' | b'-' => 62,
            b'/' | b'_' => 63,
            b'\n' | b'\r' | b' ' => continue,
            _ => return None,
        };
        bits = bits << 6 | u32::from(value);
        count += 6;
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_goes_both_ways() {
        for (bytes, text) in [
            (&b""[..], ""),
            (b"k", "aw=="),
            (b"ko", "a28="),
            (b"kod", "a29k"),
            (b"\xFB\xFF\xFE\0", "+//+AA=="),
        ] {
            let mut encoded = String::new();
            super::encode(bytes, &mut encoded);
            assert_eq!(encoded, text);
            assert_eq!(super::decode(text).as_deref(), Some(bytes));
        }
        assert_eq!(super::decode("-__-\r\nAA"), super::decode("+//+AA=="));
        assert_eq!(super::decode("a?"), None);
    }
}
