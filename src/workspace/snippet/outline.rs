//! Source code as a row of items: definitions, imports, statements and comments. It goes by indentation, with the help
//! of brackets where they can be followed, so it needs no parser and serves any language.

use super::header::{classify, outside_brackets};
use crate::workspace::names::ends_with_one_of;
use crate::workspace::syntax;
use std::collections::BTreeSet;
use std::ops::Range;

const COMMENT_MARKS: [&str; 5] = ["#", "//", "/*", "*", "--"];
/// These start like a comment, and are code.
const DIRECTIVES: [&str; 6] = ["#include", "#define", "#if", "#el", "#endif", "#pragma"];
/// Decorators and attributes belong to the definition below them.
const ANNOTATION_MARKS: [&str; 2] = ["@", "#["];
const IMPORT_WORDS: [&str; 7] = [
    "import", "from", "use", "using", "include", "require", "package",
];
/// A line that starts with one of these goes on with the item above it.
const CONTINUING_WORDS: [&str; 12] = [
    "else", "elif", "except", "catch", "finally", "end", "fi", "done", "esac", "then", "do",
    "where",
];
/// Definitions whose members are definitions in their turn.
const CONTAINER_WORDS: [&str; 9] = [
    "module",
    "class",
    "impl",
    "trait",
    "interface",
    "namespace",
    "mod",
    "object",
    "describe",
];
/// So are the members of an object, and of a group of Go's.
const GROUP_OPENINGS: [&str; 4] = ["= {", "export default {", "const (", "var ("];
/// Languages in which functions of one name may differ by their parameters.
const OVERLOADING: [&str; 8] = [
    ".java", ".kt", ".scala", ".cs", ".cc", ".cpp", ".cxx", ".hpp",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Comment,
    Import,
    /// A name with a body: a function, a class, a type.
    Definition,
    /// A name with a value.
    Assignment,
    Statement,
}

#[derive(Clone)]
pub struct Item<'a> {
    /// With the comments and decorators directly above it, and without the blank lines below.
    pub lines: Range<usize>,
    /// The first line that is neither.
    pub header: usize,
    pub kind: Kind,
    pub name: Option<&'a str>,
}

pub struct Source<'a> {
    pub lines: Vec<&'a str>,
    nesting: Option<Vec<usize>>,
    /// Go puts the type of a constant after its name, and C before it.
    is_go: bool,
    pub has_overloads: bool,
}

impl<'a> Source<'a> {
    pub fn new(path: &str, text: &'a str) -> Source<'a> {
        Source {
            nesting: syntax::nesting(path, text),
            ..Source::by_indentation(path, text)
        }
    }

    /// Quicker, for a reader who can bear a mistake: a line of a long string may be taken for an item.
    pub fn by_indentation(path: &str, text: &'a str) -> Source<'a> {
        Source {
            lines: text.lines().collect(),
            nesting: None,
            is_go: path.ends_with(".go"),
            has_overloads: ends_with_one_of(path, &OVERLOADING),
        }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.lines.len()
    }

    /// The item without the comments and decorators above it.
    pub fn code(&self, item: &Item) -> &[&'a str] {
        &self.lines[item.header..item.lines.end]
    }

    /// The lines above the item's header: its comments, and then its decorators.
    pub fn above(&self, item: &Item) -> (Range<usize>, Range<usize>) {
        let first_decorator = (item.lines.start..item.header)
            .find(|index| is_annotation(self.lines[*index]))
            .unwrap_or(item.header);
        (
            item.lines.start..first_decorator,
            first_decorator..item.header,
        )
    }

    /// What tells apart two items of one name: the type of a Go method, what a Rust `impl` is for, a Python setter.
    pub fn role(&self, item: &Item) -> Vec<&'a str> {
        let header = self.lines[item.header].trim();
        if let Some(rest) = header.strip_prefix("func (") {
            let receiver = rest.split([')', '[']).next().unwrap_or(rest);
            return words(receiver).last().into_iter().collect();
        }
        if first_word(header) == "impl" {
            return outside_brackets(header);
        }
        let decorators = self.lines[self.above(item).1].iter();
        decorators
            .map(|line| line.trim())
            .filter(|line| line.ends_with(".setter") || line.ends_with(".deleter"))
            .collect()
    }

    /// The items at the outermost level of `range`.
    pub fn items(&self, range: Range<usize>) -> Vec<Item<'a>> {
        let filled: Vec<usize> = range
            .filter(|index| !self.lines[*index].trim().is_empty())
            .collect();
        let Some(&first) = filled.first() else {
            return Vec::new();
        };
        let mut items: Vec<Item> = Vec::new();
        for index in filled {
            match items.last_mut() {
                Some(last) if !self.starts_item(index, first) => last.lines.end = index + 1,
                Some(last) if last.kind == Kind::Comment && last.lines.end == index => {
                    last.lines.end = index + 1;
                    last.header = index;
                    last.kind = rough_kind(self.lines[index]);
                }
                _ => items.push(Item {
                    lines: index..index + 1,
                    header: index,
                    kind: rough_kind(self.lines[index]),
                    name: None,
                }),
            }
        }
        for item in items.iter_mut().filter(|item| item.kind == Kind::Statement) {
            (item.kind, item.name) = classify(self.code(item), self.is_go);
        }
        items
    }

    /// Whether the line at `index` is at the level of the line at `first`, and begins something new.
    fn starts_item(&self, index: usize, first: usize) -> bool {
        let line = self.lines[index].trim_start();
        let is_deeper = indentation(self.lines[index]).len() > indentation(self.lines[first]).len();
        let is_inside = self
            .nesting
            .as_ref()
            .is_some_and(|nesting| nesting[index] > nesting[first]);
        let continues =
            line.starts_with([')', ']', '}', '{']) || CONTINUING_WORDS.contains(&first_word(line));
        !is_deeper && !is_inside && !continues
    }

    /// The lines between the header and the closing line of a class or its like. `None` for anything else.
    pub fn members(&self, item: &Item) -> Option<Range<usize>> {
        let header = self.lines[item.header];
        let is_object = GROUP_OPENINGS
            .iter()
            .any(|opening| header.trim_end().ends_with(opening));
        let before_parameters = header.split('(').next().unwrap_or(header);
        if !is_object && !words(before_parameters).any(|word| CONTAINER_WORDS.contains(&word)) {
            return None;
        }
        self.inside(item)
    }

    /// The lines of the item that are indented more than its header.
    pub fn inside(&self, item: &Item) -> Option<Range<usize>> {
        let header = self.lines[item.header];
        let is_deeper =
            |index: &usize| indentation(self.lines[*index]).len() > indentation(header).len();
        let first = (item.header..item.lines.end).find(is_deeper)?;
        let last = (item.header..item.lines.end).rfind(is_deeper)?;
        Some(first..last + 1)
    }
}

/// The lines of a Python definition's docstring, and the blank ones after it.
pub fn docstring(code: &[&str]) -> Option<Range<usize>> {
    let start = start_of_body(code)?;
    let opening = code.get(start)?.trim().trim_start_matches('r');
    let quotes = ["\"\"\"", "'''"]
        .into_iter()
        .find(|quotes| opening.starts_with(quotes))?;
    let last = if opening[quotes.len()..].contains(quotes) {
        start
    } else {
        (start + 1..code.len()).find(|index| code[*index].contains(quotes))?
    };
    let blank_lines = code[last + 1..]
        .iter()
        .take_while(|line| line.trim().is_empty());
    Some(start..last + 1 + blank_lines.count())
}

/// The first line under a Python header, which may itself take several.
pub fn start_of_body(code: &[&str]) -> Option<usize> {
    let is_header_end = |line: &&str| {
        line.split('#')
            .next()
            .unwrap_or(line)
            .trim_end()
            .ends_with(':')
    };
    let start = code.iter().position(is_header_end)? + 1;
    (start..code.len()).find(|index| !code[*index].trim().is_empty())
}

fn is_annotation(line: &str) -> bool {
    ANNOTATION_MARKS
        .iter()
        .any(|mark| line.trim_start().starts_with(mark))
}

/// Whether `new` has a comment that `old` has not.
pub fn has_new_comment(old: &[&str], new: &[&str]) -> bool {
    let known: BTreeSet<&str> = old.iter().map(|line| line.trim()).collect();
    new.iter()
        .any(|line| is_comment(line) && !known.contains(line.trim()))
}

pub fn is_comment(line: &str) -> bool {
    rough_kind(line) == Kind::Comment || line.trim_start().starts_with("<!--")
}

/// What one line can say. A statement may turn out to be a definition, once its other lines are known.
fn rough_kind(line: &str) -> Kind {
    let line = line.trim_start();
    let starts_with_one_of = |marks: &[&str]| marks.iter().any(|mark| line.starts_with(mark));
    let is_remark = starts_with_one_of(&COMMENT_MARKS) && !starts_with_one_of(&DIRECTIVES);
    if is_remark || is_annotation(line) {
        Kind::Comment
    } else if IMPORT_WORDS.contains(&first_word(line.trim_start_matches('#')))
        || line.contains("= require(")
    {
        Kind::Import
    } else {
        Kind::Statement
    }
}

pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

/// Empty if the line starts with a sign, or assigns to the word, as `end = 3` does.
pub fn first_word(line: &str) -> &str {
    let (word, rest) = line.split_at(
        line.find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(line.len()),
    );
    if rest.trim_start().starts_with('=') || rest.starts_with('.') {
        ""
    } else {
        word
    }
}
