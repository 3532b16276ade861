//! Which file a block is for. A name over it decides. Without one, the block must show that only one file can be meant.

use super::diff;
use super::fences::Block;
use crate::context::rank::is_source;
use crate::sort;
use crate::workspace::names::{ends_with_one_of, file_name, stem};
use crate::workspace::{Workspace, snippet};

/// Blocks in these languages show how to run something, or what it printed, unless they are under a file's name.
const NOT_FILES: [&str; 8] = [
    "bash",
    "sh",
    "shell",
    "console",
    "text",
    "plaintext",
    "output",
    "log",
];
/// What a fence may be labelled, and the endings of that language's files.
const LANGUAGES: [(&[&str], &[&str]); 7] = [
    (&["python", "py"], &[".py", ".pyi"]),
    (
        &["javascript", "js", "typescript", "ts"],
        &[".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"],
    ),
    (&["c", "cpp"], &[".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"]),
    (&["rust"], &[".rs"]),
    (&["go"], &[".go"]),
    (&["java"], &[".java"]),
    (&["ruby"], &[".rb"]),
];
const NAMES_WITHOUT_ENDING: [&str; 4] = ["Makefile", "Dockerfile", "Gemfile", "LICENSE"];
/// Prose has these, and they only look like files.
const NOT_NAMES: [&str; 6] = ["e.g", "i.e", "Node.js", "node.js", "Next.js", "Vue.js"];
const LONGEST_ENDING: usize = 5;

pub struct Targets<'a> {
    pub workspace: &'a Workspace,
    pub task: &'a str,
}

fn is_other_language(block: &Block, path: &str) -> bool {
    let of_block = LANGUAGES
        .iter()
        .position(|(labels, _)| labels.contains(&block.language()));
    let of_file = LANGUAGES
        .iter()
        .position(|(_, endings)| ends_with_one_of(path, endings));
    of_block.is_some() && of_file.is_some() && of_block != of_file
}

impl Targets<'_> {
    /// The file that the block is under, if any. A name on the code's own first line is taken off it.
    pub fn named(&self, block: &mut Block) -> Option<String> {
        let in_diff = diff::path_in(&block.code).filter(|_| block.is_diff());
        let title = in_diff
            .into_iter()
            .chain(block.titles())
            .find_map(|title| self.as_path(title));
        // A line such as `os.sync` in the code is no name of a new file.
        let is_comment = block.code.trim_start().starts_with(['#', '/', '-', '<']);
        let inside = self
            .as_path(block.first_line())
            .filter(|path| is_comment || self.workspace.is_file(path));
        if let Some(path) = inside
            .as_ref()
            .filter(|path| title.is_none() || title.as_ref() == Some(path))
        {
            let (name_line, rest) = block.code.split_once('\n').unwrap_or((&block.code, ""));
            let is_files_own = self
                .text_of(path)
                .is_some_and(|text| text.starts_with(name_line));
            if !is_files_own {
                block.code = rest.trim_start_matches('\n').to_owned();
            }
        }
        title.or(inside)
    }

    /// A small model may head a function with the function's name, as `slugify.py`. So a file that neither exists nor
    /// was asked for gives way to the file that has that function.
    pub fn meant_by(&self, name: String, block: &Block) -> String {
        let stem = stem(file_name(&name));
        let is_invented = !self.workspace.is_file(&name) && !self.task.contains(file_name(&name));
        if is_invented && snippet::words(&block.code).any(|word| word == stem) {
            return self.with_twins(block).unwrap_or(name);
        }
        name
    }

    /// It may also slip to a name in the listing, as `_utils.py` for `utils.py`. That shows in a file that it was never
    /// shown, that the task does not speak of, and that has none of the block's definitions.
    pub fn mistaken_for(&self, name: &str, block: &Block) -> Option<String> {
        let is_asked_for = snippet::words(self.task).any(|word| word == stem(file_name(name)));
        if is_asked_for || self.workspace.seen.files.contains_key(name) {
            return None;
        }
        let landed = snippet::land(name, is_source(name), &self.text_of(name)?, &block.code);
        if landed.is_ok_and(|landed| landed.evidence > 0) {
            return None;
        }
        self.with_twins(block)
    }

    /// The file that has more of the block's definitions than any other has.
    fn with_twins(&self, block: &Block) -> Option<String> {
        let mut matches: Vec<(usize, &String)> = Vec::new();
        for path in self.workspace.seen.files.keys() {
            if !is_other_language(block, path)
                && let Some(text) = self.text_of(path)
                && let Ok(landed) = snippet::land(path, is_source(path), &text, &block.code)
                && landed.evidence > 0
            {
                matches.push((landed.evidence, path));
            }
        }
        sort::ascending(&mut matches);
        match matches[..] {
            [.., (second, _), (best, _)] if second == best => self
                .mentioned_in(block.heading)
                .filter(|path| self.workspace.is_file(path)),
            [.., (_, best)] => Some(best.clone()),
            [] => None,
        }
    }

    /// The one file that a block without a name can be for.
    pub fn implied(&self, block: &Block) -> Option<String> {
        if let Some(path) = self.with_twins(block) {
            return Some(path);
        }
        let shown: Vec<&String> = self.workspace.seen.files.keys().collect();
        // Nothing in the block is in a file yet, so it is a new definition, or a new file.
        let only_source = match shown
            .iter()
            .filter(|path| is_source(path))
            .collect::<Vec<_>>()[..]
        {
            [only] => Some(only.to_string()),
            _ => None,
        };
        let path = self
            .mentioned_in(block.heading)
            .or_else(|| self.mentioned_in(self.task))
            .or(only_source)?;
        let is_new_text = !self.workspace.is_file(&path)
            && !is_source(&path)
            && !["bash", "sh", "shell"].contains(&block.language());
        let is_new_code = !NOT_FILES.contains(&block.language())
            && (!self.workspace.is_file(&path) || snippet::has_definition(&path, &block.code));
        ((is_new_text || is_new_code) && !is_other_language(block, &path)).then_some(path)
    }

    /// Whether the block could be code for a file at all.
    pub fn may_be_file(block: &Block) -> bool {
        !NOT_FILES.contains(&block.language())
    }

    /// The file's text with plain newlines. `None` if there is no such file, or if the model may not see it.
    pub fn text_of(&self, path: &str) -> Option<String> {
        let path = self
            .workspace
            .resolve(path)
            .ok()
            .filter(|path| self.workspace.is_file(path))?;
        self.workspace
            .read_start(&path, 8192, &mut Vec::new())
            .ok()?;
        // As the model was shown it. The stand-ins are turned back when the calls run.
        let file = self.workspace.read(&path).ok()??;
        Some(crate::redact::text(file.text()).replace("\r\n", "\n"))
    }

    /// The one file that a sentence names.
    fn mentioned_in(&self, sentence: &str) -> Option<String> {
        let words = sentence.split(|c: char| c.is_whitespace() || "`'\"*(),:;".contains(c));
        let mut paths: Vec<String> = words
            .filter_map(|word| self.as_path(word.trim_end_matches('.')))
            .collect();
        sort::ascending(&mut paths);
        paths.dedup();
        if paths.len() == 1 { paths.pop() } else { None }
    }

    /// `name` as a path, if it is a file's or looks like a new one's.
    fn as_path(&self, name: &str) -> Option<String> {
        if let Ok(path) = self.workspace.resolve(name)
            && self.workspace.is_file(&path)
        {
            return Some(path);
        }
        // Models drop the folders of a file that they were shown.
        let ending = format!("/{name}");
        let mut namesakes = self
            .workspace
            .seen
            .files
            .keys()
            .filter(|path| path.ends_with(&ending));
        if let (Some(only), None) = (namesakes.next(), namesakes.next()) {
            return Some(only.clone());
        }
        let has_ending = name.rsplit_once('.').is_some_and(|(start, ending)| {
            let is_ending = ending.starts_with(|c: char| c.is_ascii_lowercase())
                && ending.chars().all(|c| c.is_ascii_alphanumeric());
            // ".gitignore" is all ending.
            is_ending
                && !NOT_NAMES.contains(&name)
                && (ending.len() <= LONGEST_ENDING || start.is_empty())
        });
        let is_plain = name
            .chars()
            .all(|c| c.is_alphanumeric() || "./_-+@~".contains(c));
        (is_plain && (has_ending || NAMES_WITHOUT_ENDING.contains(&name))).then(|| name.to_owned())
    }
}
