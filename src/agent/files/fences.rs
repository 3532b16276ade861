//! The fenced blocks of a Markdown reply, each with whatever says which file it is.

/// What may stand around a file's name on its line.
const DECORATION: [char; 10] = ['#', '*', '`', '"', '\'', ':', '-', '>', ' ', '\t'];
const COMMENT_MARKS: [&str; 5] = ["#", "//", "/*", "--", "<!--"];

const CLOSING_TAG: &str = "</file>";

pub struct Block<'a> {
    /// What follows the opening fence, such as "python".
    pub info: &'a str,
    /// The last line of prose above it.
    pub heading: &'a str,
    pub code: String,
    /// Where it ends in the reply.
    pub end: usize,
}

#[derive(Default)]
pub struct Fenced<'a> {
    pub blocks: Vec<Block<'a>>,
    /// The reply ends inside a block, which is left out of `blocks`.
    pub is_unclosed: bool,
}

pub fn read(reply: &str) -> Fenced<'_> {
    let mut fenced = Fenced::default();
    let mut lines = reply.split_inclusive('\n');
    let mut heading = "";
    let mut end = 0;
    while let Some(line) = lines.next() {
        end += line.len();
        // A model that has been shown files in tags, as before a changeover, answers in them.
        if let Some(path) = path_in_tag(line) {
            let Some((code, rest)) = reply[end..].split_once(CLOSING_TAG) else {
                fenced.is_unclosed = true;
                break;
            };
            end = reply.len() - rest.len();
            lines = rest.split_inclusive('\n');
            fenced.blocks.push(Block {
                info: "",
                heading: path,
                code: without_fence(code),
                end,
            });
            continue;
        }
        let Some((fence, info)) = fence_of(line) else {
            if !line.trim().is_empty() {
                heading = line.trim();
            }
            continue;
        };
        // A block inside a list item is indented as a whole.
        let indent = &line[..line.len() - line.trim_start().len()];
        let mut code = String::new();
        let mut depth = 1;
        let is_document = is_markdown(info, heading);
        for line in lines.by_ref() {
            end += line.len();
            // A Markdown file has blocks of its own.
            match fence_of(line) {
                Some((inner, ""))
                    if is_document
                        && depth == 1
                        && inner == fence
                        && opens_example(&code, &reply[end..]) =>
                {
                    depth += 1
                }
                Some((inner, ""))
                    if inner.starts_with(fence)
                        && (depth > 1 || line.find(inner) <= Some(indent.len() + 3)) =>
                {
                    depth -= 1
                }
                Some((inner, _)) if inner == fence && is_document => depth += 1,
                _ => {}
            }
            if depth == 0 {
                break;
            }
            code += line
                .strip_prefix(indent)
                .unwrap_or(line)
                .trim_end_matches(['\r', '\n']);
            code.push('\n');
        }
        fenced.is_unclosed = depth > 0;
        if !fenced.is_unclosed {
            fenced.blocks.push(Block {
                info,
                heading: std::mem::take(&mut heading),
                code,
                end,
            });
        }
    }
    fenced
}

fn path_in_tag(line: &str) -> Option<&str> {
    line.trim()
        .strip_prefix("<file path=\"")?
        .strip_suffix("\">")
}

/// What is between two tags, where a model may have put a fence as well.
fn without_fence(text: &str) -> String {
    let mut lines: Vec<&str> = text.trim_end().lines().collect();
    if let [first, .., last] = lines[..]
        && fence_of(first).is_some()
        && fence_of(last).is_some()
    {
        lines = lines[1..lines.len() - 1].to_vec();
    }
    lines.join("\n") + "\n"
}

/// Whether a bare fence in a document opens a block: it is set off from the text before, and code follows at once.
fn opens_example(before: &str, after: &str) -> bool {
    let is_set_off = before.ends_with("\n\n") || before.ends_with(":\n");
    is_set_off
        && after
            .lines()
            .next()
            .is_some_and(|line| !line.trim().is_empty())
}

fn is_markdown(info: &str, heading: &str) -> bool {
    ["md", "markdown"].contains(&info) || heading.contains(".md")
}

/// The run of backticks or tildes that the line starts with, and the words after it.
fn fence_of(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line
        .chars()
        .next()
        .filter(|mark| ['`', '~'].contains(mark))?;
    let (fence, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !info.contains('`')).then_some((fence, info.trim()))
}

impl Block<'_> {
    pub fn language(&self) -> &str {
        self.info.split([' ', ':']).next().unwrap_or(self.info)
    }

    pub fn is_diff(&self) -> bool {
        let has_header = self.code.starts_with("--- ") && self.code.contains("\n+++ ");
        ["diff", "patch"].contains(&self.language())
            || has_header
            || self.code.starts_with("diff --git ")
            || self.code.starts_with("@@ ")
    }

    /// What may be a file's name on the fence or alone on the line above it, best guess first.
    pub fn titles(&self) -> [&str; 3] {
        let on_fence = self
            .info
            .rsplit([' ', ':', '='])
            .next()
            .unwrap_or(self.info);
        let above = self.heading.trim_matches(DECORATION);
        // As in "File: src/main.py" and "1. src/main.py".
        let after_label = above
            .split_once(": ")
            .or(above.split_once(". "))
            .map_or(above, |(_, rest)| rest);
        [
            on_fence.trim_matches(DECORATION),
            above,
            after_label.trim_matches(DECORATION),
        ]
    }

    /// The first line of the code without a comment's marks, which is where some models put the name.
    pub fn first_line(&self) -> &str {
        let line = self.code.lines().next().unwrap_or("").trim();
        let text = COMMENT_MARKS
            .iter()
            .find_map(|mark| line.strip_prefix(mark))
            .unwrap_or(line);
        text.trim_end_matches("*/").trim_end_matches("-->").trim()
    }
}
