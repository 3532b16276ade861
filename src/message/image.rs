//! An image in a conversation. kodr never decodes one: its first bytes tell its format, and its header its size.
//! Only PNG and JPEG are taken, because every server that can see takes those.

use super::{base64, location};
use crate::error::Result;
use crate::text::{brief, fingerprint, looks_binary};
use crate::{fail, prompt};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

pub const MAX_IMAGE_BYTES: usize = 10 << 20;
/// In one task, or in one tool's result.
pub const MAX_IMAGES: usize = 16;

pub(super) const PNG: &[u8] = b"\x89PNG\r\n\x1A\n";
const JPEG: &[u8] = b"\xFF\xD8\xFF";

/// A model sees an image as patches of about 28 by 28 pixels, and servers scale it to within bounds such as these.
const PIXELS_PER_TOKEN: usize = 750;
const FEWEST_TOKENS: usize = 300;
const MOST_TOKENS: usize = 1600;

#[derive(Clone, Deserialize, Serialize)]
pub struct Image {
    /// For the user and the model, such as its path.
    pub name: String,
    /// The fingerprint of the bytes, which are saved in a file of their own and not in the journal.
    pub id: u64,
    #[serde(skip)]
    pub bytes: Rc<Vec<u8>>,
    /// The present model is not sent it. It stays in the conversation, for a model that can see.
    #[serde(skip)]
    pub is_hidden: bool,
}

impl Image {
    /// Whether a file with this start is meant as an image. `new` may still refuse its format.
    pub fn is_image(start: &[u8]) -> bool {
        start.starts_with(PNG) || start.starts_with(JPEG) || other_format(start).is_some()
    }

    /// Fails for a format or a size that is not sent.
    pub fn check(name: &str, bytes: &[u8]) -> Result<()> {
        if !bytes.starts_with(PNG) && !bytes.starts_with(JPEG) {
            let format = other_format(bytes).unwrap_or("of an unknown format");
            fail!(
                "the image {name} is {format}, and kodr sends only PNG and JPEG; convert it to one of those"
            );
        }
        if bytes.len() > MAX_IMAGE_BYTES {
            fail!(
                "the image {name} is over the limit of {} MiB; scale it down",
                MAX_IMAGE_BYTES >> 20
            );
        }
        Ok(())
    }

    pub fn new(name: &str, bytes: Vec<u8>) -> Result<Image> {
        let name = brief(name, 200);
        Image::check(&name, &bytes)?;
        let bytes = location::remove_from(&bytes).unwrap_or(bytes);
        Ok(Image {
            name,
            id: fingerprint(&bytes),
            bytes: Rc::new(bytes),
            is_hidden: false,
        })
    }

    /// As MCP servers and editors send it. The media type that they state is not needed, and not always true.
    pub fn from_base64(name: &str, text: &str) -> Result<Image> {
        let text = text.split_once(";base64,").map_or(text, |(_, rest)| rest);
        match base64::decode(text) {
            Some(bytes) => Image::new(name, bytes),
            None => fail!("the image {} is not valid base64", brief(name, 200)),
        }
    }

    /// Adds it to those of one task or result.
    pub fn add_to(self, images: &mut Vec<Image>) -> Result<()> {
        if images.len() >= MAX_IMAGES {
            fail!(
                "the image {} is over the limit of {MAX_IMAGES} images at a time",
                self.name
            );
        }
        images.push(self);
        Ok(())
    }

    fn format(&self) -> &'static str {
        if self.bytes.starts_with(PNG) {
            "png"
        } else {
            "jpeg"
        }
    }

    pub fn data_url(&self) -> String {
        let mut url = format!("data:image/{};base64,", self.format());
        base64::encode(&self.bytes, &mut url);
        url
    }

    /// What stands for it in a message's text. The image itself comes with no name.
    pub fn label(&self) -> String {
        format!("[Image: {}]", self.name)
    }

    /// A line for each.
    pub fn labels(images: &[Image]) -> String {
        images.iter().map(|image| image.label() + "\n").collect()
    }

    /// Without this, a model describes an image that it was never sent.
    pub fn note_of_absence(&self) -> String {
        format!("\n[{}: {}]", self.name, prompt!("image_left_out"))
    }

    /// An estimate. The size of the file says nothing about it.
    pub fn tokens(&self) -> usize {
        match self.width_and_height() {
            _ if self.is_hidden => 0,
            Some((width, height)) => {
                (width.saturating_mul(height) / PIXELS_PER_TOKEN).clamp(FEWEST_TOKENS, MOST_TOKENS)
            }
            None => MOST_TOKENS,
        }
    }

    fn width_and_height(&self) -> Option<(usize, usize)> {
        let number = |at, length| number_at(&self.bytes, at, length);
        if self.bytes.starts_with(PNG) {
            return number(16, 4).zip(number(20, 4));
        }
        // A JPEG is a chain of segments, each with a marker and a length. The one that starts a frame has the size.
        let mut at = 2;
        while !matches!(number(at, 2)?, 0xFFC0..=0xFFC3) {
            at += 2 + number(at + 2, 2)?;
        }
        number(at + 7, 2).zip(number(at + 5, 2))
    }
}

impl PartialEq for Image {
    fn eq(&self, other: &Image) -> bool {
        self.id == other.id
    }
}

/// The number in the `length` bytes from `at`. Both formats put its highest byte first.
pub(super) fn number_at(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    let digits = bytes.get(at..)?.get(..length)?.iter();
    Some(digits.fold(0, |sum, &digit| sum << 8 | usize::from(digit)))
}

/// The formats that users try, and that some servers cannot read.
fn other_format(bytes: &[u8]) -> Option<&'static str> {
    let has = |at: usize, mark: &str| bytes.get(at..at + mark.len()) == Some(mark.as_bytes());
    match () {
        // A text may start with the same letters.
        _ if !looks_binary(bytes) => None,
        _ if has(0, "GIF8") => Some("a GIF"),
        _ if has(0, "RIFF") && has(8, "WEBP") => Some("a WebP"),
        _ if has(4, "ftyphei") || has(4, "ftypmif1") => Some("a HEIC"),
        _ if has(4, "ftypavif") => Some("an AVIF"),
        _ => None,
    }
}
