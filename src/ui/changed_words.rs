//! Marking, in a diff's removed and added lines, the words that differ. The comparison is the one that found the
//! lines, given words in their place.

use super::render::Colour::{self, Green, Red};
use crate::diff::lcs;

/// In bytes, a side. More is a rewrite, in which marks would be no help.
const LONGEST_COMPARED: usize = 16 * 1024;
const MARK: &str = "\x1b[7m";
const UNMARK: &str = "\x1b[27m";

struct Word<'a> {
    text: &'a str,
    /// Among the lines that are compared.
    line: usize,
    is_changed: bool,
}

/// `lines` are one stretch of changes, each with its sign, and harmless.
pub fn mark(lines: &mut [(Colour, String)]) {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for (colour, text) in lines {
        match colour {
            Red => removed.push(text),
            Green => added.push(text),
            _ => {}
        }
    }
    if removed.len() == added.len() {
        // Nearly always each line has become the one in its place, however many there are.
        for (old, new) in removed.chunks_mut(1).zip(added.chunks_mut(1)) {
            compare(old, new);
        }
    } else if !removed.is_empty() && !added.is_empty() {
        compare(&mut removed, &mut added);
    }
}

fn compare<'a>(old: &mut [&'a mut String], new: &mut [&'a mut String]) {
    let is_long = |lines: &[&mut String]| {
        lines.iter().map(|line| line.len()).sum::<usize>() > LONGEST_COMPARED
    };
    if is_long(old) || is_long(new) {
        return;
    }
    let (mut old_words, mut new_words) = (words(old), words(new));
    let comparison = lcs::compare(&as_bytes(&old_words), &as_bytes(&new_words));
    for replacement in comparison.replacements {
        for word in old_words[replacement.old]
            .iter_mut()
            .chain(&mut new_words[replacement.new])
        {
            word.is_changed = true;
        }
    }
    let (old_marked, new_marked) = (marked_lines(&old_words), marked_lines(&new_words));
    for (lines, marked) in [(old, old_marked), (new, new_marked)] {
        for (line, text) in lines.iter_mut().zip(marked) {
            line.replace_range(1.., &text);
        }
    }
}

fn marked_lines(words: &[Word]) -> Vec<String> {
    words
        .chunk_by(|a, b| a.line == b.line)
        .map(with_marks)
        .collect()
}

/// A word is a name, a number, a run of spaces or any other one character. Each line ends with an empty one.
fn words<'a>(lines: &'a [&mut String]) -> Vec<Word<'a>> {
    // Scripts without spaces, which are the wide ones, would make a sentence one word.
    let is_in_name = |c: char| {
        c == '_'
            || (c.is_alphanumeric() && super::width::of_char(c) < 2)
            || super::width::is_combining(c)
    };
    let mut words = Vec::new();
    for (line, text) in lines.iter().enumerate() {
        let mut rest = &text[1..];
        loop {
            let after = match rest.chars().next() {
                Some(first) if is_in_name(first) => rest.trim_start_matches(is_in_name),
                Some(' ') => rest.trim_start_matches(' '),
                Some(first) => &rest[first.len_utf8()..],
                None => rest,
            };
            let text = &rest[..rest.len() - after.len()];
            words.push(Word {
                text,
                line,
                is_changed: false,
            });
            if text.is_empty() {
                break;
            }
            rest = after;
        }
    }
    words
}

fn as_bytes<'a>(words: &[Word<'a>]) -> Vec<&'a [u8]> {
    words.iter().map(|word| word.text.as_bytes()).collect()
}

/// One line. If little of it is kept, its colour says enough, and it gets no marks.
fn with_marks(words: &[Word]) -> String {
    let (mut kept, mut all) = (0, 0);
    for word in words {
        let length = word.text.trim().len();
        all += length;
        kept += if word.is_changed { 0 } else { length };
    }
    let is_alike = 4 * kept >= all;

    let mut text = String::new();
    let mut is_marking = false;
    for (index, word) in words.iter().enumerate() {
        // A space between two changed words would break one change into many.
        let is_bridge = is_marking && word.text == " " && words[index + 1].is_changed;
        let is_marked = is_alike && !word.text.is_empty() && (word.is_changed || is_bridge);
        if is_marked != is_marking {
            text += if is_marked { MARK } else { UNMARK };
            is_marking = is_marked;
        }
        text += word.text;
    }
    text
}
