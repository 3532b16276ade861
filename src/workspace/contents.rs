//! A file's bytes in memory. They never change, so a clone shares them, and so does an edit of a large file.

use crate::text::pieces::Pieces;
use std::io;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

/// Up to this size a copy costs little, and most uses of the file would need one.
const MAX_COPIED_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Contents {
    base: Arc<Vec<u8>>,
    splice: Option<Arc<Splice>>,
}

/// `text` stands where the base has `place`.
struct Splice {
    place: Range<usize>,
    text: Vec<u8>,
    /// The whole, from the first time that it is needed in one piece.
    joined: OnceLock<Arc<Vec<u8>>>,
}

impl Contents {
    pub fn new(bytes: Vec<u8>) -> Contents {
        Contents {
            base: Arc::new(bytes),
            splice: None,
        }
    }

    /// These contents, with `text` where `place` was.
    pub fn spliced(&self, place: Range<usize>, text: Vec<u8>) -> Contents {
        if self.len() <= MAX_COPIED_BYTES {
            return Contents::new(Pieces::spliced(self, place, &text).joined().into_owned());
        }
        Contents {
            base: self.whole().clone(),
            splice: Some(Arc::new(Splice {
                place,
                text,
                joined: OnceLock::new(),
            })),
        }
    }

    /// Unlike a slice of the contents, this and `len` never make a copy.
    pub fn pieces(&self) -> Pieces<'_> {
        match &self.splice {
            None => Pieces::one(&self.base),
            Some(splice) => match splice.joined.get() {
                Some(joined) => Pieces::one(joined),
                None => Pieces::spliced(&self.base, splice.place.clone(), &splice.text),
            },
        }
    }

    #[expect(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.pieces().len()
    }

    /// Makes the copy that a slice needs, at a moment when a lack of memory can be reported.
    pub fn join(&self) -> io::Result<()> {
        if let Some(splice) = &self.splice
            && splice.joined.get().is_none()
        {
            let joined = super::disk::read_sized(&mut self.pieces().reader(), self.len())?;
            splice.joined.get_or_init(|| Arc::new(joined));
        }
        Ok(())
    }

    fn whole(&self) -> &Arc<Vec<u8>> {
        let join = || Arc::new(self.pieces().joined().into_owned());
        match &self.splice {
            None => &self.base,
            Some(splice) => splice.joined.get_or_init(join),
        }
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.whole()
    }
}

impl PartialEq for Contents {
    fn eq(&self, other: &Contents) -> bool {
        let place = |contents: &Contents| contents.splice.as_ref().map(Arc::as_ptr);
        let is_clone = Arc::ptr_eq(&self.base, &other.base) && place(self) == place(other);
        is_clone || self.pieces() == other.pieces()
    }
}
