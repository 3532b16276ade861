//! The smallest parts of a regular expression: a character, an escape such as `\d`, and a list in brackets.

use super::parse::{Atom, Parser};
use super::set::Set;
use crate::error::Result;
use crate::fail;

impl Parser<'_> {
    pub fn atom(&mut self) -> Result<Atom> {
        if self.rest.starts_with(['*', '+', '?']) || self.count_in_braces().is_some() {
            fail!("a *, +, ? or count has nothing to repeat; put \\ before it for the character");
        }
        Ok(
            match self.next().expect("the caller has seen a character") {
                '^' => Atom::Anchor("^"),
                '$' => Atom::Anchor("$"),
                '.' => Atom::Set(negated(Set::default(), true)),
                '[' => Atom::Set(self.brackets()?),
                '\\' => self.escape()?,
                character => Atom::Character(character),
            },
        )
    }

    fn escape(&mut self) -> Result<Atom> {
        let Some(letter) = self.next() else {
            fail!("it ends in a \\; write \\\\ for the character");
        };
        let class = |name| {
            Ok(Atom::Set(negated(
                class_named(name)?,
                letter.is_ascii_uppercase(),
            )))
        };
        self.parsed.has_word_edge |= "bB<>".contains(letter);
        Ok(match letter {
            'd' | 'D' => return class("digit"),
            'w' | 'W' => return class("word"),
            's' | 'S' => return class("space"),
            'h' | 'H' => return class("blank"),
            'p' | 'P' if self.take("{Lu}") => return class("upper"),
            'p' | 'P' if self.take("{Ll}") => return class("lower"),
            'p' | 'P' if self.take("{L}") || self.take("L") => return class("alpha"),
            'p' | 'P' => {
                fail!("of the Unicode classes, only L, Lu and Ll are supported; give a range")
            }
            'b' => Atom::Anchor("\\b"),
            'B' => Atom::Anchor("\\B"),
            '<' => Atom::Anchor("\\<"),
            '>' => Atom::Anchor("\\>"),
            'A' => Atom::Anchor("^"),
            'z' | 'Z' => Atom::Anchor("$"),
            't' => Atom::Character('\t'),
            'n' => Atom::Character('\n'),
            'r' => Atom::Character('\r'),
            'f' => Atom::Character('\x0c'),
            'v' => Atom::Character('\x0b'),
            'e' => Atom::Character('\x1b'),
            'x' => Atom::Character(self.code_point(2)?),
            'u' => Atom::Character(self.code_point(4)?),
            'U' => Atom::Character(self.code_point(8)?),
            '1'..='9' | 'k' => fail!("back-references are not supported; write the text out"),
            _ if letter.is_ascii_alphanumeric() => fail!("\\{letter} is not supported"),
            _ => Atom::Character(letter),
        })
    }

    /// So many hexadecimal digits, or any number of them in braces.
    fn code_point(&mut self, length: usize) -> Result<char> {
        let parts = match self.rest.strip_prefix('{') {
            Some(rest) => rest.split_once('}'),
            None => self.rest.split_at_checked(length),
        };
        if let Some((digits, rest)) = parts
            && let Some(character) = u32::from_str_radix(digits, 16)
                .ok()
                .and_then(char::from_u32)
        {
            self.rest = rest;
            return Ok(character);
        }
        fail!("\\x or \\u needs the hexadecimal number of a character")
    }

    /// What follows a `[`.
    fn brackets(&mut self) -> Result<Set> {
        let is_negated = self.take("^");
        let mut set = Set::default();
        // A ] that comes first is a member.
        loop {
            match self.member()? {
                Atom::Character(first) => set.add_range(first, self.end_of_range(first)?),
                Atom::Set(class) => set.add_class(&class),
                Atom::Anchor("\\<") => set.add_range('<', '<'),
                Atom::Anchor("\\>") => set.add_range('>', '>'),
                Atom::Anchor(anchor) => fail!("{anchor} cannot stand inside [ ]"),
            }
            if self.take("]") {
                return Ok(negated(set, is_negated));
            }
        }
    }

    fn member(&mut self) -> Result<Atom> {
        if let Some((name, rest)) = self
            .rest
            .strip_prefix("[:")
            .and_then(|rest| rest.split_once(":]"))
        {
            self.rest = rest;
            return Ok(Atom::Set(class_named(name)?));
        }
        if self.take("&&[") {
            fail!("&& between classes is not supported");
        }
        match self.next() {
            None => fail!("a [ is not closed; write \\[ for the character"),
            Some('\\') => self.escape(),
            Some(character) => Ok(Atom::Character(character)),
        }
    }

    /// `first` itself, unless a dash and another character follow.
    fn end_of_range(&mut self, first: char) -> Result<char> {
        if self.rest.starts_with("-]") || !self.take("-") {
            return Ok(first);
        }
        match self.member()? {
            Atom::Character(last) if last >= first => Ok(last),
            _ => fail!("a range in [ ] runs backwards or ends in a class; put a plain - last"),
        }
    }
}

fn class_named(name: &str) -> Result<Set> {
    match Set::named(name) {
        Some(class) => Ok(class),
        None => fail!("[:{name}:] is no class"),
    }
}

fn negated(mut set: Set, is_negated: bool) -> Set {
    set.is_negated = is_negated;
    set
}
