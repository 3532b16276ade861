//! As much of each language as it takes to tell code from comments and strings. A language that is not here is never
//! judged: in shell, Ruby or YAML a lone bracket or quote is often right.

use crate::workspace::names::ends_with_one_of;

pub struct Language {
    endings: &'static [&'static str],
    pub line_comment: &'static str,
    pub block_comments: BlockComments,
    /// The longest first, so that `"""` is not read as an empty string.
    pub quotes: &'static [Quote],
    pub dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BlockComments {
    None,
    Flat,
    Nested,
}

/// What a table cannot say.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Plain,
    /// Character literals such as `'('`.
    Characters,
    /// Those, and a preprocessor.
    C,
    /// Those, and raw strings.
    Rust,
    /// Regular expressions, templates and JSX.
    JavaScript,
}

pub struct Quote {
    pub mark: &'static str,
    pub spans_lines: bool,
    pub has_escapes: bool,
}

const fn one_line(mark: &'static str) -> Quote {
    Quote {
        mark,
        spans_lines: false,
        has_escapes: true,
    }
}

const fn many_lines(mark: &'static str) -> Quote {
    Quote {
        spans_lines: true,
        ..one_line(mark)
    }
}

const LIKE_C: Language = Language {
    endings: &[".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"],
    line_comment: "//",
    block_comments: BlockComments::Flat,
    quotes: &[one_line("\"")],
    dialect: Dialect::C,
};

const LANGUAGES: &[Language] = &[
    LIKE_C,
    Language {
        endings: &[".py", ".pyi"],
        line_comment: "#",
        block_comments: BlockComments::None,
        quotes: &[
            many_lines("\"\"\""),
            many_lines("'''"),
            one_line("\""),
            one_line("'"),
        ],
        dialect: Dialect::Plain,
    },
    Language {
        endings: &[".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"],
        quotes: &[one_line("\""), one_line("'")],
        dialect: Dialect::JavaScript,
        ..LIKE_C
    },
    Language {
        endings: &[".rs"],
        block_comments: BlockComments::Nested,
        quotes: &[many_lines("\"")],
        dialect: Dialect::Rust,
        ..LIKE_C
    },
    Language {
        endings: &[".go"],
        quotes: &[
            one_line("\""),
            Quote {
                has_escapes: false,
                ..many_lines("`")
            },
        ],
        dialect: Dialect::Characters,
        ..LIKE_C
    },
    Language {
        endings: &[".java"],
        quotes: &[many_lines("\"\"\""), one_line("\"")],
        dialect: Dialect::Characters,
        ..LIKE_C
    },
    // Many files of settings are JSON with comments.
    Language {
        endings: &[".json", ".jsonc"],
        dialect: Dialect::Plain,
        ..LIKE_C
    },
];

pub fn of(path: &str) -> Option<&'static Language> {
    LANGUAGES
        .iter()
        .find(|language| ends_with_one_of(path, language.endings))
}
