//! A phone writes into each photo where it was taken. No model sees that, but whoever runs the server would, so such a
//! photo loses its metadata. The pixels are not touched, and any other image stays as it is, byte for byte.

use super::image::{PNG, number_at};
use crate::os::find;

const EXIF: &[u8] = b"Exif\0\0";
const ORIENTATION_TAG: usize = 0x0112;
const GPS_TAG: usize = 0x8825;

/// `None` if the PNG or JPEG names no place.
pub fn remove_from(image: &[u8]) -> Option<Vec<u8>> {
    if image.starts_with(PNG) {
        remove_from_png(image)
    } else {
        remove_from_jpeg(image)
    }
}

/// A JPEG is a chain of segments, each a marker, a length and its data. The pixels follow the last.
fn remove_from_jpeg(jpeg: &[u8]) -> Option<Vec<u8>> {
    const START_OF_PIXELS: usize = 0xFFDA;
    const END_OF_PIXELS: &[u8] = b"\xFF\xD9";
    let (mut kept, mut at, mut names_place) = (jpeg.get(..2)?.to_vec(), 2, false);
    while let Some(marker) = number_at(jpeg, at, 2).filter(|marker| *marker != START_OF_PIXELS)
        && let Some(length) = number_at(jpeg, at + 2, 2)
        && let Some(data) = jpeg.get(at + 4..at + 2 + length)
    {
        match marker {
            // Exif or XMP, IPTC, and a comment.
            0xFFE1 | 0xFFED | 0xFFFE => {
                let exif = data.strip_prefix(EXIF).unwrap_or(&[]);
                names_place |= exif_value(exif, GPS_TAG).is_some() || find(data, b":GPS").is_some();
                // Without this, a photo that was taken upright would lie on its side.
                if let Some(orientation) = exif_value(exif, ORIENTATION_TAG) {
                    kept.extend(
                        b"\xFF\xE1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0",
                    );
                    kept.extend([orientation as u8, 0, 0, 0, 0, 0, 0]);
                }
            }
            // The index of the further pictures, which are cut off below.
            0xFFE2 if data.starts_with(b"MPF") => {}
            _ => kept.extend(&jpeg[at..at + 2 + length]),
        }
        at += 2 + length;
    }
    if !names_place {
        return None;
    }
    // Phones append further pictures or a short film, each with the place in it again.
    let pixels = &jpeg[at..];
    let length = find(pixels, END_OF_PIXELS).map_or(pixels.len(), |end| end + END_OF_PIXELS.len());
    kept.extend(&pixels[..length]);
    Some(kept)
}

/// A PNG is a chain of chunks, each a length, a type, its data and a checksum. A converted photo brings its metadata.
fn remove_from_png(png: &[u8]) -> Option<Vec<u8>> {
    let (mut kept, mut at, mut names_place) = (PNG.to_vec(), PNG.len(), false);
    while let Some(length) = number_at(png, at, 4)
        && let Some(chunk) = png[at..].get(..length.saturating_add(12))
    {
        let data = &chunk[8..8 + length];
        match &chunk[4..8] {
            b"eXIf" => names_place |= exif_value(data, GPS_TAG).is_some(),
            // A "raw profile" is Exif or XMP in a form that kodr cannot look into.
            b"tEXt" | b"iTXt" | b"zTXt" => {
                names_place |= find(data, b":GPS").is_some() || data.starts_with(b"Raw profile")
            }
            _ => kept.extend(chunk),
        }
        at += chunk.len();
    }
    kept.extend(&png[at..]);
    names_place.then_some(kept)
}

/// The first two bytes of the value of `tag`, if Exif's first directory has that tag. An entry is twelve bytes long.
fn exif_value(exif: &[u8], tag: usize) -> Option<usize> {
    let number = |at: usize, length: usize| {
        let mut digits = exif.get(at..)?.get(..length)?.to_vec();
        // Intel's byte order.
        if exif.starts_with(b"II") {
            digits.reverse();
        }
        number_at(&digits, 0, length)
    };
    let directory = number(4, 4)?;
    let mut entries = (0..number(directory, 2)?).map(|index| directory + 2 + 12 * index);
    let entry = entries.find(|entry| number(*entry, 2) == Some(tag))?;
    number(entry + 8, 2)
}
