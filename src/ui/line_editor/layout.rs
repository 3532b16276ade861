//! Breaking a text into the rows of a screen. kodr does not leave that to the terminal: terminals disagree about the
//! width of some emoji, and one miscounted row would make the next redraw erase a line of the conversation.

use super::clusters;
use crate::ui::render::harmless;
use crate::ui::width;
use std::ops::Range;

/// As it is drawn. A tab's own width would depend on its column.
pub fn visible(text: &str) -> String {
    harmless(text).replace('\t', "    ")
}

pub fn width_of(text: &str) -> usize {
    match text.as_bytes() {
        [b' '..=b'~'] => 1,
        _ if text.contains('\t') => width::of_text(&visible(text)),
        _ => width::of_text(&harmless(text)),
    }
}

/// Each row's part of `text`, without line breaks. There is at least one. The last column is left for the cursor.
pub fn rows(text: &str, columns: usize) -> Vec<Range<usize>> {
    let room = columns.saturating_sub(1).max(2);
    let mut rows = Vec::new();
    let (mut row_start, mut row_width) = (0, 0);
    let (mut word_start, mut word_width) = (0, 0);
    let mut position = 0;
    while position < text.len() {
        let end = clusters::end(text, position);
        let cluster = &text[position..end];
        let width = width_of(cluster);
        let is_full = row_width + width > room;
        if cluster == "\n" || (cluster == " " && is_full) {
            rows.push(row_start..if cluster == " " { end } else { position });
            (row_start, row_width) = (end, 0);
        } else if is_full && row_width > 0 {
            // A short word moves down whole. A long one would leave a hole, and Chinese may break anywhere.
            if word_width + width > room / 2 || width > 1 {
                (word_start, word_width) = (position, 0);
            }
            rows.push(row_start..word_start);
            (row_start, row_width) = (word_start, word_width + width);
        } else {
            row_width += width;
        }
        word_width += width;
        if cluster == " " || cluster == "\n" {
            (word_start, word_width) = (end, 0);
        }
        position = end;
    }
    rows.push(row_start..text.len());
    rows
}

pub fn row_of(rows: &[Range<usize>], position: usize) -> usize {
    rows.partition_point(|row| row.start <= position) - 1
}

/// The place in row `index` that is at `column`, or as near as that row goes.
pub fn position_at(text: &str, rows: &[Range<usize>], index: usize, column: usize) -> usize {
    let (mut position, mut width) = (rows[index].start, 0);
    while position < rows[index].end {
        let next = clusters::end(text, position);
        width += width_of(&text[position..next]);
        if width > column || row_of(rows, next) != index {
            break;
        }
        position = next;
    }
    position
}
