//! Sets of characters. Everything in a pattern that matches one character is such a set: `a`, `.`, `\w` or `[^é]`.

/// What a character beyond ASCII is, as far as a class such as `\w` cares.
#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Capital,
    Small,
    OtherLetter,
    Number,
    Space,
    Other,
}
use Category::{Capital, Number, Other, OtherLetter, Small, Space};

pub const CATEGORIES: [Category; 6] = [Capital, Small, OtherLetter, Number, Space, Other];

impl Category {
    pub fn of(character: char) -> Category {
        match character {
            c if c.is_uppercase() => Capital,
            c if c.is_lowercase() => Small,
            // An accent that is saved apart from its letter belongs to the word.
            c if c.is_alphabetic() || ('\u{300}'..='\u{36f}').contains(&c) => OtherLetter,
            c if c.is_numeric() => Number,
            c if c.is_whitespace() => Space,
            _ => Other,
        }
    }
}

/// Each class's name, its ASCII ranges as pairs of first and last, and what it holds beyond ASCII.
const CLASSES: &[(&str, &str, &[Category])] = &[
    ("digit", "09", &[]),
    ("xdigit", "09afAF", &[]),
    ("word", "09azAZ__", &[Capital, Small, OtherLetter, Number]),
    ("alnum", "09azAZ", &[Capital, Small, OtherLetter, Number]),
    ("alpha", "azAZ", &[Capital, Small, OtherLetter]),
    ("upper", "AZ", &[Capital]),
    ("lower", "az", &[Small]),
    ("space", "\t\r  ", &[Space]),
    ("blank", "\t\t  ", &[]),
    ("punct", "!/:@[`{~", &[]),
    ("cntrl", "\0\x1f\x7f\x7f", &[]),
    ("ascii", "\0\x7f", &[]),
    ("print", " ~", &CATEGORIES),
    ("graph", "!~", &[Capital, Small, OtherLetter, Number, Other]),
];

/// A longer range has both cases of its letters already.
const LONGEST_FOLDED_RANGE: usize = 1000;

#[derive(Clone, Default, PartialEq)]
pub struct Set {
    /// A bit for each ASCII character.
    ascii: u128,
    /// A bit for each category.
    categories: u8,
    /// The first and the last of each range beyond ASCII.
    pub ranges: Vec<(char, char)>,
    pub is_negated: bool,
}

impl Set {
    pub fn named(name: &str) -> Option<Set> {
        let (_, ranges, categories) = CLASSES.iter().find(|class| class.0 == name)?;
        let mut set = Set::default();
        for &[first, last] in ranges.as_bytes().as_chunks().0 {
            set.add_range(first.into(), last.into());
        }
        for &category in *categories {
            set.categories |= 1 << category as u8;
        }
        Some(set)
    }

    pub fn add_range(&mut self, first: char, last: char) {
        for code in u32::from(first)..=u32::from(last).min(127) {
            self.ascii |= 1 << code;
        }
        if !last.is_ascii() {
            self.ranges.push((first.max('\u{80}'), last));
        }
    }

    /// Adds a named class, or all but that class.
    pub fn add_class(&mut self, class: &Set) {
        let (ascii, categories) = (class.ascii, class.categories);
        self.ascii |= if class.is_negated { !ascii } else { ascii };
        self.categories |= if class.is_negated {
            !categories
        } else {
            categories
        };
    }

    /// To ignore case, a line is matched in small letters. So the set needs the small form of each of its capitals.
    pub fn add_small_letters(&mut self) {
        const ASCII_CAPITALS: u128 = ((1 << 26) - 1) << b'A';
        self.ascii |= (self.ascii & ASCII_CAPITALS) << (b'a' - b'A');
        if self.categories & 1 << Capital as u8 != 0 {
            self.categories |= 1 << Small as u8;
        }
        for (first, last) in self.ranges.clone() {
            for small in (first..=last).take(LONGEST_FOLDED_RANGE).map(fold_case) {
                match self.ranges.last_mut() {
                    _ if (first..=last).contains(&small) => {}
                    Some((_, end)) if *end as u32 + 1 == small as u32 => *end = small,
                    _ => self.ranges.push((small, small)),
                }
            }
        }
    }

    pub fn goes_beyond_ascii(&self) -> bool {
        self.is_negated || self.categories != 0 || !self.ranges.is_empty()
    }

    /// `category` counts only beyond ASCII.
    pub fn holds(&self, character: char, category: Category) -> bool {
        let is_listed = if character.is_ascii() {
            self.ascii >> character as u32 & 1 == 1
        } else {
            let is_within = |&(first, last): &(char, char)| (first..=last).contains(&character);
            self.categories >> category as u8 & 1 == 1 || self.ranges.iter().any(is_within)
        };
        is_listed != self.is_negated
    }
}

/// The small letter. None crosses into ASCII, as the Kelvin sign would, since the prefilter would miss it.
pub fn fold_case(character: char) -> char {
    match character.to_lowercase().next() {
        Some('ς') => 'σ',
        Some(small) if small.is_ascii() == character.is_ascii() => small,
        _ => character,
    }
}
