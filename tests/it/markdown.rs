//! An answer's styles, however its chunks are cut.

use crate::support::*;
use kodr::ui::markdown::Markdown;

/// Each character, with the codes of its style.
fn cells(styled: &str) -> Vec<(char, String)> {
    let mut cells = Vec::new();
    for piece in format!("0m{styled}").split("\x1b[") {
        let (style, text) = piece.split_once('m').unwrap();
        cells.extend(text.chars().map(|character| (character, style.to_owned())));
    }
    cells
}

/// As "plain <1:bold>", after checking that a character at a time gives the same.
fn shown(text: &str) -> String {
    let mut markdown = Markdown::default();
    let streamed: String = text
        .chars()
        .map(|c| markdown.push(&c.to_string()))
        .collect();
    let whole = cells(&Markdown::styled(text));
    assert_eq!(cells(&(streamed + &markdown.release())), whole, "{text:?}");
    let runs = whole.chunk_by(|a, b| a.1 == b.1).map(|run| {
        let text: String = run.iter().map(|cell| cell.0).collect();
        if run[0].1 == "0" {
            text
        } else {
            format!("<{}:{text}>", run[0].1)
        }
    });
    runs.collect()
}

#[test]
fn headings_emphasis_and_code_get_their_styles() {
    for (text, expected) in [
        (
            "# Plan\n### Step `one`\nend",
            "<1;4:Plan>\n<1:Step ><1;36:one>\nend",
        ),
        (
            "a **bold** and *slanted* (_word_).",
            "a <1:bold> and <3:slanted> (<3:word>).",
        ),
        ("- **Note:** ***both***", "- <1:Note:> <1;3:both>"),
        (
            "**call `f(**kw)` *now* too**",
            "<1:call ><1;36:f(**kw)><1: ><1;3:now><1: too>",
        ),
        ("``a ` b`` and `*x*`", "<36:a ` b> and <36:*x*>"),
        ("这是**重要**的", "这是<1:重要>的"),
        (
            "1. step\n\n    still **prose**",
            "1. step\n\n    still <1:prose>",
        ),
        (
            "Run:\n\n    ls *a* `b`\nthen",
            "Run:\n\n<36:    ls *a* `b`>\nthen",
        ),
        (
            "```py\n# a\n\t*b* `c`\n```\n*d*",
            "<2:```py>\n<36:# a>\n<36:\t*b* `c`>\n<2:```>\n<3:d>",
        ),
        (
            "````\n```\n~~~~\n````\nx",
            "<2:````>\n<36:```>\n<36:~~~~>\n<2:````>\nx",
        ),
    ] {
        assert_eq!(shown(text), expected);
    }
}

#[test]
fn what_only_looks_like_markup_is_left_alone() {
    for text in [
        "snake_case_name, _private_name and __init__.py, größe_x_ä",
        "2*3*4 and 2 * 3 * 4 and 2**8 or 3**2",
        "f(*args, **kwargs) takes *args and **kwargs",
        "*.rs and *.py, src/*/mod.rs, **/tests/** or *.*",
        "int *a, *b; char **argv; x *= y*",
        "#include <a.h>\n#1 is # no heading\n####### seven",
        "* item\n***\n---\n\\*kept\\*",
        "a `lone tick\nand **a lone pair\nends** here`",
    ] {
        assert_eq!(shown(text), text);
    }
}

#[test]
fn a_marker_without_a_partner_holds_back_only_a_little() {
    for start in ["see *args ", "a `tick ", "```", "####", "    ", "**"] {
        for filler in ["word ", "*a ", "*", "`", " "] {
            let (mut markdown, mut count) = (Markdown::default(), 0);
            let text = start.to_owned() + &filler.repeat(2000 / filler.len());
            for character in text.chars() {
                count += cells(&markdown.push(&character.to_string())).len();
            }
            assert!(count > 1500, "{start:?} and {filler:?}: {count}");
        }
    }
}

#[test]
fn no_cut_changes_what_is_shown_and_only_markers_are_lost() {
    let pieces = [
        "*", "**", "_", "`", "```", "~~~", "#", "# ", " ", "    ", "\n", "a", "é", "字", "- ",
        "1. ", "(", ".", "\\",
    ];
    let words = |text: &str| text.replace(['*', '_', '`', '#', ' '], "");
    let mut random = Random(19);
    for _ in 0..3000 {
        let text = random.text(&pieces, 24);
        shown(&text);
        let plain: String = cells(&Markdown::styled(&text))
            .iter()
            .map(|cell| cell.0)
            .collect();
        assert_eq!(words(&plain), words(&text));
    }
}
