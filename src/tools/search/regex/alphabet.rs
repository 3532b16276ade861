//! Unicode for a library that matches bytes. Characters that a pattern cannot tell apart share one byte, their symbol.
//! The pattern and each line are both rewritten in symbols, so `.` is one character and `é` is part of a word.

use super::parse::{Parsed, Token};
use super::set::{CATEGORIES, Category, Set, fold_case};
use crate::error::Result;
use crate::{fail, sort};

/// The library finds the edge of a word by these bytes, so under `\b` they are the symbols of a word's characters.
const WORD_SYMBOLS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
/// The others start here, and so mean nothing in a pattern.
const FIRST_OTHER_SYMBOL: u8 = 0x80;
/// No character has it, so it stands for a set that is empty.
const UNUSED_SYMBOL: u8 = b'!';

pub struct Alphabet {
    ascii: Vec<u8>,
    /// Beyond ASCII, stretches in which no range of the pattern starts or ends. Each has a symbol for each category.
    stretches: Vec<(usize, [u8; CATEGORIES.len()])>,
    symbols: Vec<Symbol>,
    ignores_case: bool,
}

struct Symbol {
    byte: u8,
    is_in_word: bool,
    /// For each set of the pattern, whether it holds these characters.
    is_in_set: Vec<bool>,
}

impl Alphabet {
    pub fn of(parsed: &Parsed) -> Result<Alphabet> {
        let mut alphabet = Alphabet {
            ascii: Vec::new(),
            stretches: Vec::new(),
            symbols: Vec::new(),
            ignores_case: parsed.ignores_case,
        };
        let word = Set::named("word").expect("it is among the classes");
        let mut symbol_for = |character: char, category: Category| {
            let is_in_word = parsed.has_word_edge && word.holds(character, category);
            let sets = parsed.sets.iter();
            let is_in_set = sets.map(|set| set.holds(character, category)).collect();
            find_or_add(&mut alphabet.symbols, is_in_word, is_in_set)
        };
        for mut character in '\0'..='\x7f' {
            if parsed.ignores_case {
                character.make_ascii_lowercase();
            }
            alphabet.ascii.push(symbol_for(character, Category::Other)?);
        }
        for (first, last) in stretches(&parsed.sets) {
            let mut symbols = [0; CATEGORIES.len()];
            for category in CATEGORIES {
                // A single character has one category, and symbols are too few to spend on the others.
                let real = if first == last {
                    Category::of(first)
                } else {
                    category
                };
                symbols[category as usize] = symbol_for(first, real)?;
            }
            alphabet.stretches.push((first as usize, symbols));
        }
        Ok(alphabet)
    }

    pub fn symbol(&self, mut character: char) -> u8 {
        if let Some(&symbol) = self.ascii.get(character as usize) {
            return symbol;
        }
        if self.ignores_case {
            character = fold_case(character);
        }
        let after = self
            .stretches
            .partition_point(|(first, _)| *first <= character as usize);
        self.stretches[after - 1].1[Category::of(character) as usize]
    }

    /// The pattern in POSIX's syntax.
    pub fn spell(&self, tokens: &[Token]) -> Vec<u8> {
        let mut pattern = Vec::new();
        for token in tokens {
            match *token {
                Token::Syntax(syntax) => pattern.extend_from_slice(syntax.as_bytes()),
                Token::Set(index) => {
                    let members = self.symbols.iter().filter(|symbol| symbol.is_in_set[index]);
                    pattern.extend_from_slice(&[b'[', UNUSED_SYMBOL]);
                    pattern.extend(members.map(|symbol| symbol.byte));
                    pattern.push(b']');
                }
            }
        }
        pattern
    }
}

fn find_or_add(symbols: &mut Vec<Symbol>, is_in_word: bool, is_in_set: Vec<bool>) -> Result<u8> {
    let mut taken = 0;
    for symbol in symbols
        .iter()
        .filter(|symbol| symbol.is_in_word == is_in_word)
    {
        if symbol.is_in_set == is_in_set {
            return Ok(symbol.byte);
        }
        taken += 1;
    }
    let free = if is_in_word {
        WORD_SYMBOLS.get(usize::from(taken)).copied()
    } else {
        FIRST_OTHER_SYMBOL.checked_add(taken)
    };
    let Some(byte) = free else {
        fail!("it has too many different characters; search for a part of it");
    };
    symbols.push(Symbol {
        byte,
        is_in_word,
        is_in_set,
    });
    Ok(byte)
}

/// The first and the last character of each, in order.
fn stretches(sets: &[Set]) -> Vec<(char, char)> {
    let mut borders = vec![0x80, char::MAX as usize + 1];
    for &(first, last) in sets.iter().flat_map(|set| &set.ranges) {
        borders.extend([first as usize, last as usize + 1]);
    }
    sort::ascending(&mut borders);
    let mut stretches = Vec::new();
    for pair in borders.windows(2) {
        // Some numbers are no characters.
        let mut characters = (pair[0] as u32..pair[1] as u32).filter_map(char::from_u32);
        if let Some(first) = characters.next() {
            stretches.push((first, characters.next_back().unwrap_or(first)));
        }
    }
    stretches
}
