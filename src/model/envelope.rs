//! Most chunks of a stream differ only in their few letters of text. Comparing the rest with the chunk before costs far
//! less than parsing it again, and the same bytes can only mean the same.

use super::chunk::{Chunk, Content};

/// The JSON on both sides of the text, in a chunk that has nothing else to say.
pub struct Envelope {
    before: String,
    after: String,
}

impl Envelope {
    /// `chunk` was parsed from `data`.
    pub fn of(data: &str, chunk: &Chunk) -> Option<Envelope> {
        // The text is a slice of the data, so its address tells where it stands.
        let text = chunk.only_text()?;
        let start = text.as_ptr().addr().checked_sub(data.as_ptr().addr())?;
        Some(Envelope {
            before: data.get(..start)?.strip_suffix('"')?.to_owned(),
            after: data
                .get(start + text.len()..)?
                .strip_prefix('"')?
                .to_owned(),
        })
    }

    /// The content of a chunk that comes in this envelope.
    pub fn open<'a>(&self, data: &'a str) -> Option<Content<'a>> {
        let inside = data.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        serde_json::from_str(inside).ok()
    }
}
