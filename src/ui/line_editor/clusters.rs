//! What a person takes for one character: a letter with its accents, a flag, or emoji that are joined into one. The
//! cursor moves over such a cluster whole, and a row never ends inside one.

use crate::ui::width::is_combining;

const JOINER: char = '\u{200D}';

/// Where the cluster that starts at `start` ends.
pub fn end(text: &str, start: usize) -> usize {
    let mut characters = text[start..].chars();
    let Some(first) = characters.next() else {
        return start;
    };
    let mut end = start + first.len_utf8();
    let mut previous = first;
    for (index, next) in characters.enumerate() {
        if next.is_ascii() || first.is_control() {
            break;
        }
        let is_flag = index == 0 && is_flag_letter(first) && is_flag_letter(next);
        let is_joined = previous == JOINER && is_picture(next);
        if !(is_combining(next) || is_skin_tone(next) || is_flag || is_joined) {
            break;
        }
        end += next.len_utf8();
        previous = next;
    }
    end
}

/// Where the cluster that ends at `position`, or lies across it, starts.
pub fn start(text: &str, position: usize) -> usize {
    // Flags can be paired up only from the front. An ASCII character is always the start of a cluster.
    let mut start = text.as_bytes()[..position]
        .iter()
        .rposition(u8::is_ascii)
        .unwrap_or(0);
    loop {
        let next = end(text, start);
        if next >= position {
            return start;
        }
        start = next;
    }
}

fn is_flag_letter(character: char) -> bool {
    matches!(character, '\u{1F1E6}'..='\u{1F1FF}')
}

fn is_skin_tone(character: char) -> bool {
    matches!(character, '\u{1F3FB}'..='\u{1F3FF}')
}

fn is_picture(character: char) -> bool {
    matches!(character, '\u{2190}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}')
}
